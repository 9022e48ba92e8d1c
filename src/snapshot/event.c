/* Events. Controllers, the scheduler and events.k8s.io each have their own names for the fields. */
#include "embedded.h"
#include "facts.h"

static int64_t first_time_of(const json_t *event, const char *a, const char *b, const char *c)
{
    int64_t time = field_time(event, a);
    time = time ? time : field_time(event, b);
    return time ? time : field_time(event, c);
}

/* The name that follows `start`, or NULL. */
static const char *name_after(struct pool *pool, const char *message, const char *start)
{
    const char *name = strstr(message, start);
    name = name ? name + strlen(start) : NULL;
    return name ? pool_format(pool, "%.*s", (int)strcspn(name, "\": "), name) : NULL;
}

void event_record(struct db *db, const struct scope *scope, const json_t *event)
{
    static const struct kind *const kinds[] = {&kind_pod,
                                               &kind_claim,
                                               &kind_stateful_set,
                                               &kind_replica_set,
                                               &kind_notebook,
                                               &kind_kubeflow_workspace,
                                               &kind_jupyter_workspace};
    const json_t *about = field(event, field(event, "regarding") ? "regarding" : "involvedObject");
    bool wanted =
        field_is(event, "reason", "FailedCreate") || field_is(event, "reason", "Unschedulable");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        wanted = wanted || field_is(about, "kind", kinds[i]->name);
    /* The server lets a tenant write an Event about another namespace. */
    const char *own = field_string(event, "metadata.namespace");
    if (field_is(about, "kind", kind_volume.name) && text_equal(own, VOLUME_EVENTS_NAMESPACE))
        own = "";
    else if (!wanted || !text_equal(text_or(field_text(about, "namespace"), own), own) ||
             !scope_covers(scope, own))
        return;
    scoped_pool pool = {0};
    const json_t *message = field(event, field(event, "note") ? "note" : "message");
    int64_t first_at =
        first_time_of(event, "firstTimestamp", "deprecatedFirstTimestamp", "eventTime");
    int64_t last_at =
        first_time_of(event, "series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp");
    db_run(db, sql_snapshot_event, ARG(kind, field_string(about, "kind")), ARG(namespace, own),
           ARG(name, field_string(about, "name")), ARG(uid, field_text(about, "uid")),
           ARG(reason, field_text(event, "reason")), ARG(message, value_quote(&pool, message)),
           ARG(first_at, first_at ? first_at : last_at),
           ARG(last_at, last_at ? last_at : first_at));
    /* An Event outlives its pod, which may have come and gone between two scans. */
    const char *said = text_or(value_quote(&pool, message), "");
    const char *claim = text_or(name_after(&pool, said, "persistentvolumeclaim \""),
                                name_after(&pool, said, pool_format(&pool, "PVC %s/", own)));
    const char *volume = name_after(&pool, said, "volume \"");
    if (field_is(about, "kind", kind_pod.name) && (claim || volume))
        db_run(db, sql_snapshot_past_use, ARG(namespace, own), ARG(claim, claim),
               ARG(volume, volume), ARG(pod, value_quote(&pool, field(about, "name"))),
               ARG(reason, value_quote(&pool, field(event, "reason"))),
               ARG(at, time_later(first_at, last_at)));
}
