/* Puts what Prometheus has of each claim into the working database. */
#include "embedded.h"
#include "snapshot.h"

static void record(void *db, struct object_meta claim, enum measure measure, int64_t value)
{
    db_run(db, sql_snapshot_usage, ARGS(object_meta, &claim),
           ARG(seen_at, measure <= MEASURE_RUNNING_AT ? value : 0),
           ARG(measured_at, measure == MEASURE_MOUNTED_AT ? value : 0),
           ARG(used, ((struct optional){.known = measure == MEASURE_USED, .value = value})),
           ARG(capacity, measure == MEASURE_CAPACITY ? value : 0));
}

void snapshot_ask_prometheus(struct db *db, const struct policy *policy, int64_t now)
{
    struct error err;
    if (!policy->prometheus.url)
        return;
    log_progress("asking Prometheus");
    if (prometheus_read(&policy->prometheus, now, record, db, &err) < 0)
        db_run(db, sql_snapshot_no_usage, ARG(problem, err.message));
    else
        db_run(db, sql_snapshot_usage_read);
}
