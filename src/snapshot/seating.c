/* What the scheduler's arithmetic needs: the nodes, who sits on them, and what the others wish for.
 */
#include "embedded.h"
#include "facts.h"

static void add_wish(const struct scanned *scanned, const json_t *body)
{
    if (body)
        db_run(scanned->db, sql_snapshot_wish, ARG(kind, scanned->kind->id),
               ARGS(object_meta, &scanned->meta), ARG(body, body));
}

static void add_wish_of(const struct scanned *scanned, json_t *template)
{
    struct wish wish = wish_of(scanned->pool, template);
    add_wish(scanned, pool_json(scanned->pool, TO_JSON(wish, &wish, NULL)));
}

static bool record_pod(const struct scanned *scanned)
{
    json_t *pod = scanned->object;
    if (field_is(pod, "status.phase", "Succeeded") || field_is(pod, "status.phase", "Failed"))
        return false;
    if (!*field_string(pod, "spec.nodeName")) {
        add_wish_of(scanned, pod);
        return field_is(condition_get(pod, "PodScheduled"), "reason", "Unschedulable");
    }
    struct occupant occupant = occupant_of(scanned->pool, pod);
    db_run(scanned->db, sql_snapshot_occupant, ARGS(occupant, &occupant));
    return false;
}

bool seating_record(const struct scanned *scanned, bool for_check)
{
    const struct kind *kind = scanned->kind;
    json_t *object = scanned->object;
    if (kind_is(kind, &kind_pod))
        return record_pod(scanned);
    if (kind_is(kind, &kind_node)) {
        struct node_facts node = node_facts_of(scanned->pool, object);
        db_run(scanned->db, sql_snapshot_node, ARGS(node_facts, &node));
    } else if (kind_is(kind, &kind_volume) || kind_is(kind, &kind_storage_class)) {
        /* A class with no provisioner can use only the volumes that happen to be there. */
        bool is_pool = field_is(object, "provisioner", "kubernetes.io/no-provisioner");
        add_wish(scanned, pool_json(scanned->pool,
                                    is_pool ? json_object() : placement_volume_terms(object)));
    } else if (kind_is(kind, &kind_stateful_set) || kind_is(kind, &kind_deployment) ||
               kind_is(kind, &kind_notebook)) {
        bool is_short = !kind_is(kind, &kind_notebook) && field_int(object, "status.replicas", 0) <
                                                              field_int(object, "spec.replicas", 1);
        if (for_check || is_short)
            add_wish_of(scanned, field(object, "spec.template"));
        return is_short;
    }
    return false;
}
