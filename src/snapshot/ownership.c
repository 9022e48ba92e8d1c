/* Who owns what, so that a pod's trouble can be reported at its topmost owner. */
#include "embedded.h"
#include "facts.h"

static bool may_be_unwell(const json_t *pod)
{
    if (field_is(pod, "status.phase", "Succeeded") || field_is(pod, "status.phase", "Failed"))
        return false;
    for_each_item (status, field(pod, "status.containerStatuses"))
        if (field_int(status, "restartCount", 0) > 0)
            return true;
    return !field_is(condition_get(pod, "Ready"), "status", "True");
}

/* Kueue's Workload and Volcano's PodGroup both name their queue, and say in a condition why they
 * wait. */
static void record_queue(const struct scanned *scanned, const json_t *owner)
{
    const json_t *object = scanned->object;
    const char *queue = text_or(value_quote(scanned->pool, field(object, "spec.queueName")),
                                value_quote(scanned->pool, field(object, "spec.queue")));
    if (!queue)
        return;
    const json_t *admitted = condition_get(object, "Admitted");
    const json_t *waiting = field_is(admitted, "status", "True") ? admitted : NULL;
    for_each_item (condition, waiting ? NULL : field(object, "status.conditions"))
        if (field_is(condition, "status",
                     field_is(condition, "type", "Unschedulable") ? "True" : "False"))
            waiting = condition;
    db_run(scanned->db, sql_snapshot_queued, ARG(kind, scanned->kind->id),
           ARGS(object_meta, &scanned->meta), ARG(owner, field_text(owner, "uid")),
           ARG(queue, queue), ARG(admitted, field_is(admitted, "status", "True")),
           ARG(message, value_quote(scanned->pool, field(waiting, "message"))),
           ARG(since, field_time(waiting, "lastTransitionTime")));
}

static void record_shortfall(const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    const json_t *failure = condition_get(object, "ReplicaFailure");
    bool is_refused =
        field_is(failure, "status", "True") && field_is(failure, "reason", "FailedCreate");
    int64_t wanted =
        field_int(object, "status.desiredNumberScheduled", field_int(object, "spec.replicas", 0));
    int64_t made =
        field_int(object, "status.currentNumberScheduled", field_int(object, "status.replicas", 0));
    if (wanted > 0 && (is_refused || made < wanted) && field(object, "spec.template") &&
        !field(object, "metadata.deletionTimestamp"))
        db_run(
            scanned->db, sql_snapshot_shortfall, ARG(kind, scanned->kind->name),
            ARGS(object_meta, &scanned->meta), ARG(wanted, wanted),
            ARG(refusal, is_refused ? value_quote(scanned->pool, field(failure, "message")) : NULL),
            ARG(since, field_time(failure, "lastTransitionTime")));
}

void ownership_record(const struct scanned *scanned)
{
    const json_t *owner = facts_controller(scanned->object);
    if (kind_is(scanned->kind, &kind_pod)) {
        if (may_be_unwell(scanned->object))
            db_run(scanned->db, sql_snapshot_unwell, ARG(namespace, scanned->meta.namespace),
                   ARG(name, scanned->meta.name));
        return;
    }
    owner = owner ? owner : json_array_get(field(scanned->object, "metadata.ownerReferences"), 0);
    record_shortfall(scanned);
    if (!scanned->kind->version)
        record_queue(scanned, owner);
    if (field_text(owner, "kind") && field_text(owner, "name") &&
        !kind_is(scanned->kind, &kind_claim))
        db_run(scanned->db, sql_snapshot_ownership, ARG(namespace, scanned->meta.namespace),
               ARG(kind, scanned->kind->name), ARG(name, scanned->meta.name),
               ARG(owner_kind, field_text(owner, "kind")), ARG(owner, field_text(owner, "name")));
}
