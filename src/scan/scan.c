#include "scan.h"

#include "embedded.h"

#include <time.h>

static int database_error(const struct scan *scan, struct error *err)
{
    return error_wrap(err, "database %s", text_or(scan->path, "in $TMPDIR"));
}

/*
 * For a cluster the history is locked first, so that snapshots are stored in the order in which
 * they were read. A dump is read first, so that a broken one does not even create the file.
 */
static int read_source(struct scan *scan, struct source *source, struct error *err)
{
    bool is_dump = source->origin.source == SOURCE_DUMP;
    if (is_dump && snapshot_take(&scan->request, source, err) < 0)
        return -1;
    if (history_open_for_writing(scan->request.db, scan->path, &source->origin, err) < 0)
        return database_error(scan, err);
    scan->now = is_dump && scan->now ? scan->now : time(NULL);
    return is_dump ? 0 : snapshot_take(&scan->request, source, err);
}

int scan_run(struct scan *scan, struct source *source, struct error *err)
{
    if (read_source(scan, source, err) < 0)
        return -1;
    struct db *db = scan->request.db;
    int64_t previous_at = 0;
    int64_t snapshot = history_next_snapshot(db, source->origin.source, &previous_at);
    /* A clock that is behind must not undo what has been observed. */
    if (previous_at <= scan->now + scan->clock_lag)
        scan->now = time_later(scan->now, previous_at);
    struct evaluation evaluation = {.db = db,
                                    .catalogue = scan->request.catalogue,
                                    .policy = scan->policy,
                                    .snapshot = snapshot,
                                    .now = scan->now,
                                    .second_look = scan->second_look,
                                    .asked_kinds = scan->asked_kinds,
                                    .asked = scan->asked,
                                    .rescaling = scan->request.rescaled != NULL,
                                    .checking = scan->request.proposals != NULL};
    scan->misdated = source->origin.source == SOURCE_DUMP && scan->now < previous_at;
    if (scan->misdated)
        return error_set(err,
                         "this dump is dated %s (see --now), before the last one in the database "
                         "(%s); scan dumps oldest first",
                         time_format(scan->now).text, time_format(previous_at).text);
    db_set(db, ARG(source, source_type_names[source->origin.source]));
    db_set(db, ARG(snapshot, evaluation.snapshot));
    db_set(db, ARG(now, evaluation.now));

    if (!evaluation.checking && !evaluation.asked.name)
        snapshot_ask_hubs(db, scan->policy, scan->request.scope);
    if (!evaluation.checking && !scan->second_look)
        snapshot_ask_prometheus(db, scan->policy, scan->now);
    log_progress("judging");
    if (!scan->for_volumes)
        history_store_objects(&evaluation);
    if (scan->actions)
        journal_settle(&evaluation, scan->actions);
    if (scan->once_smaller_uid)
        db_run(db, sql_scan_remember_size, ARG(uid, scan->once_smaller_uid),
               ARG(ordinal, scan->once_smaller_ordinal));
    verdict_judge_claims(&evaluation);
    if (!scan->second_look)
        verdict_judge_volumes(&evaluation, NULL);
    /* With -n, an entry may well be for another namespace. */
    if (scan->request.looks_around && scan->request.scope->named.count == 0)
        verdict_note_idle_policies(&evaluation);
    if (!scan->for_volumes) {
        rules_run(&evaluation);
        log_progress("storing the scan");
        history_store_results(&evaluation, &source->origin, scan->request.scope);
    }
    return db_check(db, err) < 0 ? database_error(scan, err) : 0;
}
