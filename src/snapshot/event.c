/* Events. Controllers, the scheduler and events.k8s.io each have their own names for the fields. */
#include "embedded.h"
#include "facts.h"

static int64_t first_time_of(const json_t *event, const char *a, const char *b, const char *c)
{
    int64_t time = field_time(event, a);
    time = time ? time : field_time(event, b);
    return time ? time : field_time(event, c);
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
    bool wanted = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        wanted = wanted || field_is(about, "kind", kinds[i]->name);
    /* The server lets a tenant write an Event about another namespace. */
    const char *own = field_string(event, "metadata.namespace");
    if (!wanted || !text_equal(text_or(field_text(about, "namespace"), own), own) ||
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
           ARG(reason, field_text(event, "reason")), ARG(message, facts_quote(&pool, message)),
           ARG(first_at, first_at ? first_at : last_at),
           ARG(last_at, last_at ? last_at : first_at));
}
