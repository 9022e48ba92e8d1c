/* Whether a holder is stopped, scaled to zero or finished, and since when. */
#include "embedded.h"
#include "facts.h"

static int64_t pod_finished_at(const json_t *pod)
{
    int64_t at = 0;
    for_each_item (container, field(pod, "status.containerStatuses"))
        at = time_later(at, field_time(container, "state.terminated.finishedAt"));
    for_each_item (condition, field(pod, "status.conditions"))
        at = time_later(at, field_time(condition, "lastTransitionTime"));
    return at;
}

/* A phase alone may be the state of something that lives on, so an end also needs its date. */
static int64_t finished_at(const struct scanned *scanned)
{
    static const char *const dates[] = {"status.completionTime", "status.finishedAt",
                                        "status.endTime"};
    const json_t *object = scanned->object;
    if (!object_has_finished(object) &&
        !field_is(condition_get(object, "Succeeded"), "status", "False") &&
        !field_is(object, "status.phase", "Error"))
        return 0;
    if (kind_is(scanned->kind, &kind_pod))
        return pod_finished_at(object);
    int64_t at = 0;
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        at = time_later(at, field_time(object, dates[i]));
    bool is_job = kind_is(scanned->kind, &kind_job) || strstr(scanned->kind->name, "Job");
    for_each_item (condition, is_job ? field(object, "status.conditions") : NULL)
        at = time_later(at, field_time(condition, "lastTransitionTime"));
    return at;
}

static bool is_stopped(const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    bool stopped = scanned->kind->version && field_int(object, "spec.replicas", 1) == 0;
    for_each (entry, scanned->kind->entries)
        stopped |= path_condition_met(entry->stopped, scanned->object);
    return stopped;
}

void dormancy_record(const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    bool is_schedule = field(object, "spec.schedule") || field(object, "spec.schedules") ||
                       strstr(scanned->kind->name, "Cron");
    int64_t at = is_schedule ? 0 : finished_at(scanned);
    if (!at && !(is_schedule ? field_true(object, "spec.suspend") : is_stopped(scanned)))
        return;
    if (at)
        db_run(scanned->db, sql_snapshot_last_use, ARG(uid, scanned->meta.uid), ARG(at, at));
    /* A schedule's last run does not say when it was suspended. */
    db_run(scanned->db, sql_snapshot_dormant, ARG(kind, scanned->kind->id),
           ARGS(object_meta, &scanned->meta),
           ARG(owner, field_text(facts_controller(object), "uid")), ARG(finished, at != 0),
           ARG(has_date, !is_schedule),
           ARG(generation, field_int(object, "metadata.generation", 0)),
           ARG(created, field_time(object, "metadata.creationTimestamp")));
}
