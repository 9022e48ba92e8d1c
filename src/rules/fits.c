/* How many replicas would run, on the nodes and under the quotas; and what keeps the next from it.
 */
#include "symptom.h"

/* One attempt for a workload or a pod. */
struct attempt {
    const struct object *object;
    struct pool *pool;
    const struct wish *wish;
    const struct pod_spec *pod;
    const struct constraints *constraints;
    struct placement *placement;
    json_t *volumes;        /* of the pod that was tried last */
    const char *own_suffix; /* of the claims that only the pod which gave the wish has */
    const char *unknown;
    bool single_pod, single_node;
};

static struct node_map *nodes_of(const struct object *object)
{
    struct node_cache *cache = object->evaluation->nodes;
    struct db *db = object->evaluation->db;
    if (cache->loaded)
        return cache->map;
    cache->loaded = true;
    if (!row_flag(db_row(&cache->pool, db, sql_placement_coverage), "whole"))
        return NULL;
    db_run(db, sql_placement_drop_repeats);
    db_run(db, sql_placement_prepare);
    cache->map = node_map_new(&cache->pool);
    for_each_row (row, db, sql_placement_nodes)
        node_map_add(cache->map, FROM_ROW(node_facts, row));
    for_each_row (row, db, sql_placement_occupants)
        node_map_occupy(cache->map, FROM_ROW(occupant, row), 1);
    return cache->map;
}

static const char *namespace_labels(const struct row *row, const char *name)
{
    return row_text(row, "space")
               ? placement_lines(row->pool, row_json(row, "space"))
               : pool_format(row->pool, "\nkubernetes.io/metadata.name=%s\n", name);
}

/* The pods that are `replaced` are left out. */
static void begin(struct attempt *attempt, const char *requests, const json_t *replaced)
{
    const struct object *object = attempt->object;
    const char *namespace = object->meta.namespace;
    attempt->placement =
        placement_begin(attempt->pool, nodes_of(object), namespace, attempt->wish, requests);
    const char *own = namespace_labels(db_row(attempt->pool, object->evaluation->db,
                                              sql_placement_namespace, ARG(namespace, namespace)),
                                       namespace);
    for_each_row (row, object->evaluation->db, sql_placement_neighbours, ARG(namespace, namespace),
                  ARG(reach, (int)placement_neighbourhood(attempt->placement))) {
        const struct occupant *pod = FROM_ROW(occupant, row);
        bool is_near = text_equal(pod->namespace, namespace);
        if (!(is_near && json_object_get(replaced, pod->name)) &&
            !placement_meet(attempt->placement, pod,
                            is_near ? own : namespace_labels(row, pod->namespace), own))
            return;
    }
}

static void add_volume(struct attempt *attempt, const char *claim,
                       const struct claim_spec *template)
{
    const char *class = !template                 ? NULL
                        : template->storage_class ? json_string_value(template->storage_class)
                                                  : attempt->constraints->default_storage_class;
    const struct row *row = db_row(
        attempt->pool, attempt->object->evaluation->db, sql_placement_claim,
        ARG(namespace, attempt->object->meta.namespace), ARG(name, claim), ARG(class, class));
    json_t *terms = row_json(row, "terms");
    if (json_is_array(terms))
        json_array_append(attempt->volumes, terms);
    else if (terms)
        attempt->unknown =
            pool_format(attempt->pool, "PVC %s needs a volume that was made by hand", claim);
    if (row_flag(row, "unseen"))
        attempt->unknown = pool_format(attempt->pool, "the volume of PVC %s was not seen", claim);
    attempt->single_node |= !template && row_flag(row, "single_node");
    attempt->single_pod |= !template && row_flag(row, "single_pod");
}

/* `ordinal` is that of a StatefulSet's pod, whose wish does not name its own claims; or -1. */
static int64_t place(struct attempt *attempt, int64_t ordinal, int64_t count)
{
    const struct object *object = attempt->object;
    attempt->volumes = pool_json(attempt->pool, json_array());
    for_each (claim, attempt->wish->claims)
        if (ordinal < 0 || !text_ends_with(*claim, attempt->own_suffix))
            add_volume(attempt, *claim, NULL);
    for_each (template, object->spec.templates)
        if (ordinal >= 0)
            add_volume(attempt,
                       pool_format(attempt->pool, "%s-%s-%lld", text_or(template->name, ""),
                                   object->meta.name, (long long)ordinal),
                       template);
    return placement_place(attempt->placement, attempt->volumes, count);
}

/* Gives the number of ordinals, from the first, that have a node or would get one. */
static int64_t place_members(struct attempt *attempt, int64_t wanted, const json_t *seated)
{
    const struct object *set = attempt->object;
    int64_t start = FROM_JSON(set_facts, attempt->pool, set->stored_facts)->start;
    int64_t ordinal = start;
    while (ordinal < start + wanted) {
        scoped_pool pool = {0};
        if (json_object_get(seated,
                            pool_format(&pool, "%s-%lld", set->meta.name, (long long)ordinal))) {
            ordinal++;
            continue;
        }
        /* Those that have left no claim and no pod are all alike. */
        const struct row *known = db_row(&pool, set->evaluation->db, sql_placement_known_ordinals,
                                         ARGS(object, set), ARG(ordinal, ordinal));
        int64_t count =
            time_later(1, time_earlier(known->found ? row_number(known, "ordinal") : INT64_MAX,
                                       start + wanted) -
                              ordinal);
        int64_t placed = place(attempt, ordinal, count);
        ordinal += placed;
        if (placed < count)
            break;
    }
    return ordinal - start;
}

static bool could_preempt(const struct attempt *attempt, struct texts nodes)
{
    struct db *db = attempt->object->evaluation->db;
    int64_t priority = attempt->wish->priority.known
                           ? attempt->wish->priority.value
                           : row_number(db_row(attempt->pool, db, sql_placement_priority,
                                               ARG(class, attempt->pod->priority_class)),
                                        "priority");
    for_each (node, nodes) {
        struct texts requests = {0};
        for_each_row (row, db, sql_placement_lesser, ARG(node, *node), ARG(priority, priority))
            *list_add(attempt->pool, requests) =
                pool_copy(attempt->pool, row_text(row, "requests"));
        if (!attempt->wish->never_preempts && requests.count > 0 &&
            placement_fits_without(attempt->placement, *node, requests))
            return true;
    }
    return false;
}

static struct room conclude(const struct attempt *attempt, int64_t fits, int64_t wanted)
{
    struct nearest nearest = fits < wanted ? placement_nearest(attempt->placement, attempt->volumes)
                                           : (struct nearest){.known = true};
    if (attempt->unknown || !nearest.known)
        return (struct room){
            .unknown = text_or(pool_copy(attempt->object->pool, attempt->unknown),
                               "the cluster is too large to calculate that for every pod")};
    struct pool *pool = attempt->object->pool;
    if (attempt->single_pod && fits > 1)
        return (struct room){KNOWN(1), CAUSE_STORAGE,
                             .text = "its pods share a PVC that is ReadWriteOncePod"};
    if (attempt->single_node && fits > 1 && attempt->object->evaluation->checking &&
        placement_choice(attempt->placement, attempt->volumes) > 1)
        return (struct room){
            KNOWN(1), CAUSE_STORAGE,
            .text = "its pods share a ReadWriteOnce PVC, and nothing keeps them on one node"};
    return (struct room){
        KNOWN(fits), nearest.cause,
        .text = fits == wanted
                    ? NULL
                    : pool_format(pool, "%s%s%s", nearest.text,
                                  could_preempt(attempt, nearest.nodes)
                                      ? "; it could preempt pods of lower priority"
                                      : "",
                                  nearest.autoscaled
                                      ? "; those nodes have an autoscaler, which may add one"
                                      : "")};
}

static const struct wish *wish_for(struct pool *pool, const struct object *object)
{
    const struct row *row =
        db_row(pool, object->evaluation->db, sql_placement_wish, ARGS(object, object));
    return row->found ? FROM_COLUMN(wish, row, "body") : NULL;
}

struct room room_for_pod(const struct object *owner, struct object_meta meta,
                         const struct pod_facts *facts)
{
    scoped_pool pool = {0};
    struct object pod = {owner->evaluation, owner->pool, kind_pod, .meta = meta};
    struct attempt attempt = {&pod, &pool, wish_for(&pool, &pod),
                              .pod = FROM_JSON(pod_spec, &pool, facts->unscheduled.pod)};
    if (!attempt.wish || attempt.wish->unknowable || !nodes_of(owner))
        return (struct room){0};
    begin(&attempt, placement_requests(&pool, attempt.pod, (struct resources){0}), NULL);
    return conclude(&attempt, place(&attempt, -1, 1), 1);
}

static void vacate(const struct object *workload, json_t *pods, int sign)
{
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (pods, name, unused) {
        const struct row *row =
            db_row(workload->pool, workload->evaluation->db, sql_placement_occupant,
                   ARG(namespace, workload->meta.namespace), ARG(name, name));
        if (row->found)
            node_map_occupy(nodes_of(workload), FROM_ROW(occupant, row), sign);
    }
}

/* A pod that waits has been through admission, so it tells more than its template. */
static void take_pods(struct attempt *attempt, struct objects parts, json_t *seated,
                      bool from_template)
{
    for_each (part, parts) {
        const struct pod_facts *facts =
            kind_is(&part->kind, &kind_pod)
                ? FROM_JSON(pod_facts, attempt->pool, part->stored_facts)
                : NULL;
        const struct wish *own = facts && facts->unscheduled.pod && !from_template
                                     ? wish_for(attempt->pool, part)
                                     : NULL;
        set_flag(seated, part->meta.name, facts && facts->scheduled && !part->facts.deleted.known);
        if (!own)
            continue;
        attempt->wish = own;
        attempt->pod = FROM_JSON(pod_spec, attempt->pool, facts->unscheduled.pod);
        attempt->own_suffix = pool_format(attempt->pool, "-%s", part->meta.name);
    }
}

struct room room_on_nodes(const struct object *workload, struct objects parts, int64_t wanted,
                          enum sizing sizing)
{
    scoped_pool pool = {0};
    struct attempt attempt = {workload,
                              &pool,
                              wish_for(&pool, workload),
                              &workload->spec.pod,
                              admission_constraints(workload),
                              .own_suffix = "/"};
    json_t *seated = pool_json(&pool, json_object());
    take_pods(&attempt, parts, seated, sizing != SIZING_AS_IT_IS);
    if (workload->evaluation->rescaling && !nodes_of(workload))
        return (struct room){.unknown = "no Node was seen, so only the quotas were checked"};
    if (!attempt.wish || attempt.wish->unknowable || attempt.pod->unreadable || !nodes_of(workload))
        return (struct room){.unknown = attempt.wish && nodes_of(workload)
                                            ? pool_copy(workload->pool, attempt.wish->unknowable)
                                            : NULL};
    json_t *replaced = sizing == SIZING_REPLACED ? seated : NULL;
    seated = replaced ? NULL : seated;
    vacate(workload, replaced, -1);
    begin(&attempt,
          placement_requests(&pool, attempt.pod, admission_defaults(&pool, attempt.constraints)),
          replaced);
    int64_t present = time_earlier(wanted, (int64_t)json_object_size(seated));
    int64_t fits = kind_is(&workload->kind, &kind_stateful_set)
                       ? place_members(&attempt, wanted, seated)
                       : present + place(&attempt, -1, wanted - present);
    struct room room = conclude(&attempt, fits, wanted);
    if (sizing != SIZING_AS_IT_IS && fits == wanted)
        placement_commit(attempt.placement);
    else
        vacate(workload, replaced, 1);
    return room;
}

void demand_replicas(struct demand *demand, const struct object *workload, int64_t count,
                     int64_t charged)
{
    int64_t start = FROM_JSON(set_facts, demand->pool, workload->stored_facts)->start;
    demand_add_pods(demand, &workload->spec.pod, time_later(0, count - charged));
    for_each (template, workload->spec.templates) {
        const struct row *present =
            db_row(demand->pool, workload->evaluation->db, sql_check_claims_present,
                   ARGS(object, workload), ARG(template, text_or(template->name, "")),
                   ARG(start, start), ARG(replicas, count));
        demand_add(demand, .claim = template, .count = count - row_number(present, "claims"));
    }
}

struct room room_in_quotas(const struct object *workload, struct demand besides, int64_t wanted,
                           int64_t charged)
{
    const struct constraints *constraints = admission_constraints(workload);
    struct room room = {.fits = KNOWN(wanted)};
    int64_t low = 0;
    for (int64_t count = wanted; low < room.fits.value; count = (low + room.fits.value + 1) / 2) {
        scoped_pool pool = {0};
        struct demand demand = {.pool = &pool};
        for_each (item, besides)
            demand_append(&demand, *item);
        demand_replicas(&demand, workload, count, charged);
        struct admission admission = admission_decide(&pool, constraints, &demand);
        if (admission.verdict == ADMISSION_UNKNOWN)
            return (struct room){.unknown = pool_copy(workload->pool, admission.message)};
        if (admission.verdict == ADMISSION_ADMITTED)
            low = count;
        else
            room = (struct room){KNOWN(count - 1), admission.cause,
                                 .text = room.text ? room.text
                                                   : pool_copy(workload->pool, admission.message)};
    }
    return room;
}

struct room room_least(struct room quotas, struct room nodes)
{
    if (!quotas.fits.known || !nodes.fits.known)
        return quotas.text || !nodes.fits.known ? quotas : nodes;
    return nodes.fits.value < quotas.fits.value ? nodes : quotas;
}

int64_t count_pods(struct objects parts)
{
    int64_t pods = 0;
    for_each (part, parts)
        pods += kind_is(&part->kind, &kind_pod);
    return pods;
}

void symptom_add_fits(struct symptom *symptom, json_t *details, int64_t replicas)
{
    const struct object *workload = symptom->owner;
    struct objects parts = object_list(workload, sql_diagnosis_parts);
    struct room nodes = room_on_nodes(workload, parts, replicas, SIZING_AS_IT_IS);
    struct room room =
        nodes.fits.known
            ? room_least(room_in_quotas(workload, (struct demand){0}, replicas, count_pods(parts)),
                         nodes)
            : nodes;
    if (!room.text)
        return;
    set_int(details, "fits", room.fits.value);
    describe(symptom, "%s; %lld replica%s would fit", symptom->text, (long long)room.fits.value,
             text_plural(room.fits.value));
}
