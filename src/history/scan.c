#include "scan.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "functions.h"
#include "log.h"
#include "policy.h"
#include "rules.h"
#include "store.h"
#include "text.h"

#include <time.h>

static int database_error(const struct scan *scan, struct error *err)
{
    return error_wrap(err, "database %s", text_or(scan->path, "in $TMPDIR"));
}

static int open_history(struct scan *scan, const struct source *source, struct error *err)
{
    if (store_open_for_writing(scan->db, scan->path, source->origin, err) < 0)
        return database_error(scan, err);
    return 0;
}

static int read_source(struct scan *scan, struct source *source, struct intake *intake,
                       struct error *err)
{
    functions_set_scope(scan->db, scan->scope);
    /*
     * Locked first, so that snapshots of a cluster are stored in the order in which they were read.
     */
    if (field_is(source->origin, "source", "cluster")) {
        if (open_history(scan, source, err) < 0)
            return -1;
        scan->now = time(NULL);
        return source->read(source, intake, err);
    }
    /* Read first, so that a broken dump does not even create the file. */
    intake_begin_list(intake);
    if (source->read(source, intake, err) < 0)
        return -1;
    intake_end_list(intake);
    return open_history(scan, source, err);
}

/* What the statements of one scan share. */
static json_t *run_parameters(struct scan *scan, const struct source *source)
{
    json_t *run = db_row(scan->db, sql_store_position, source->origin);
    run = run ? run : json_object();
    set_copy(run, "source", field(source->origin, "source"));
    set_copy(run, "scope", scan->scope);
    set_int(run, "now", scan->now ? scan->now : time(NULL));
    set_copy(run, "max_gap", field(scan->policy, "volumes.maxGap"));
    set_copy(run, "grace", field(scan->policy, "volumes.grace"));
    set_copy(run, "quarantine", field(scan->policy, "volumes.quarantine"));
    set_copy(run, "keep", field(scan->policy, "history.keep"));
    return run;
}

static void record_snapshot(struct scan *scan, const struct source *source, json_t *run)
{
    json_t *notes = json_array();
    for_each_row (row, scan->db, sql_journal_notes, run)
        json_array_append(notes, field(row, "note"));
    for_each_row (row, scan->db, sql_store_notes, run)
        json_array_append(notes, field(row, "note"));
    json_object_set_new(run, "coverage",
                        json_pack("{sOsOsoso}", "origin", source->origin, "scope", scan->scope,
                                  "lists", db_rows(scan->db, sql_store_lists, NULL), "notes",
                                  notes));
    scoped_json *checked = db_rows(scan->db, sql_check_listed, NULL);
    set_copy(field(run, "coverage"), "checked", checked);
    json_object_set_new(run, "policy", policy_record(scan->policy));
    db_run(scan->db, sql_store_snapshot, run);

    scoped_json *kept = db_row(scan->db, sql_store_oldest_kept, run);
    set_copy(run, "oldest", field(kept, "oldest"));
    db_run(scan->db, sql_store_prune, run);
    db_run(scan->db, sql_journal_prune, run);
    db_run(scan->db, sql_quarantine_prune, run);
}

int scan_run(struct scan *scan, struct source *source, struct error *err)
{
    struct intake intake = {.db = scan->db,
                            .catalogue = scan->catalogue,
                            .scope = scan->scope,
                            .for_check = scan->proposals != NULL,
                            .holders_only = scan->holders_only,
                            .outside_claims = scan->outside_claims};
    if (read_source(scan, source, &intake, err) < 0)
        return -1;
    for_each_item (object, scan->proposals)
        if (intake_proposal(&intake, object, err) < 0)
            return -1;
    scoped_json *run = run_parameters(scan, source);
    int64_t now = field_int(run, "now", 0);
    int64_t previous_at = field_int(run, "previous_at", 0);
    scan->snapshot = field_int(run, "snapshot", 0);
    scan->misdated = field_is(run, "source", "dump") && now < previous_at;
    if (scan->misdated)
        return error_set(err,
                         "this dump is dated %s (see --now), before the last one in the database "
                         "(%s); scan dumps oldest first",
                         time_format(now).text, time_format(previous_at).text);

    log_progress("judging");
    db_run(scan->db, sql_store_objects, run);
    db_run(scan->db, sql_quarantine_track, run);
    db_run(scan->db, sql_journal_follow_up, run);
    if (scan->known_size)
        db_run(scan->db, sql_recheck_remember_size, scan->known_size);
    rules_run(&(struct judge){.db = scan->db,
                              .catalogue = scan->catalogue,
                              .policy = scan->policy,
                              .run = run,
                              .now = now,
                              .second_look = scan->second_look,
                              .checking = intake.for_check});
    log_progress("storing the snapshot");
    db_run(scan->db, sql_store_verdicts, run);
    db_run(scan->db, sql_store_findings, run);
    db_run(scan->db, sql_store_watches, run);
    record_snapshot(scan, source, run);
    return db_check(scan->db, err) < 0 ? database_error(scan, err) : 0;
}
