/* Stores a scan as a snapshot, and finds stored ones. */
#include "embedded.h"
#include "file.h"

static LAYOUT(list_coverage, MEMBER(topic), MEMBER(namespace), ENUM(status, coverage_status_names),
              MEMBER(error), MEMBER(required));
LAYOUT(coverage, PART(origin, origin), PART(scope, scope), PARTS(lists, list_coverage),
       MEMBER(notes), NONZERO(unsearched_kinds), MEMBER(checked));
static LAYOUT(snapshot, MEMBER(id), MEMBER(taken_at), MEMBER(observed_since),
              ENUM(source, source_type_names), MEMBER(complete), MEMBER(policy),
              PART(coverage, coverage));

int64_t history_next_snapshot(struct db *db, enum source_type source, int64_t *previous_at)
{
    scoped_pool pool = {0};
    const struct row *row =
        db_row(&pool, db, sql_store_position, ARG(source, source_type_names[source]));
    *previous_at = row_number(row, "previous_at");
    return row_number(row, "snapshot");
}

void history_store_objects(const struct evaluation *evaluation)
{
    struct db *db = evaluation->db;
    db_run(db, sql_store_objects);
    db_run(db, sql_quarantine_track, ARG(max_gap, evaluation->policy->max_gap));
}

static json_t *coverage_document(struct db *db, const struct origin *origin,
                                 const struct scope *scope, int64_t max_gap)
{
    scoped_pool pool = {0};
    struct coverage coverage = {.origin = *origin, .scope = *scope};
    struct rows lists = db_rows(&pool, db, sql_store_lists);
    for_each (row, lists)
        *list_add(&pool, coverage.lists) = *FROM_ROW(list_coverage, row);
    for_each_row (row, db, sql_journal_notes)
        *list_add(&pool, coverage.notes) = pool_copy(&pool, row_text(row, "note"));
    for_each_row (row, db, sql_store_notes, ARGS(scope, scope), ARG(max_gap, max_gap))
        *list_add(&pool, coverage.notes) = pool_copy(&pool, row_text(row, "note"));
    coverage.unsearched_kinds = row_number(db_row(&pool, db, sql_store_unsearched), "kinds");
    coverage.checked = row_json(db_row(&pool, db, sql_store_checked), "objects");
    return TO_JSON(coverage, &coverage, NULL);
}

void history_store_results(const struct evaluation *evaluation, const struct origin *origin,
                           const struct scope *scope)
{
    struct db *db = evaluation->db;
    const struct policy *policy = evaluation->policy;
    db_run(db, sql_store_verdicts);
    db_run(db, sql_store_findings);
    db_run(db, sql_store_watches, ARG(max_gap, policy->max_gap));
    scoped_json *coverage = coverage_document(db, origin, scope, policy->max_gap);
    db_run(db, sql_store_snapshot, ARG(policy, policy->record), ARG(coverage, coverage));
    history_prune(db, policy, origin->source);
}

struct snapshot *history_snapshot(struct pool *pool, struct db *db, int64_t id, struct error *err)
{
    const struct row *row = db_row(pool, db, sql_store_find, ARG(id, id));
    struct snapshot *snapshot = FROM_ROW(snapshot, row);
    const struct row *span = db_row(pool, db, sql_store_span);
    if (db_check(db, err) < 0)
        return NULL;
    if (!row->found)
        error_write(err, "it has no scan %lld; stranded history lists those from %lld to %lld",
                    (long long)id, (long long)row_number(span, "first"),
                    (long long)row_number(span, "last"));
    return row->found ? snapshot : NULL;
}

bool coverage_has_claims(const struct coverage *coverage, const char *namespace)
{
    for_each (list, coverage->lists)
        if (text_equal(list->topic, kind_claim.id) && list->status == COVERAGE_FAILED &&
            (text_is_empty(list->namespace) || text_equal(list->namespace, namespace)))
            return false;
    return scope_covers(&coverage->scope, namespace);
}

int64_t history_newest_covering(struct db *db, const char *namespace)
{
    for_each_row (row, db, sql_store_coverages)
        if (coverage_has_claims(FROM_COLUMN(coverage, row, "coverage"), namespace))
            return row_number(row, "id");
    return 0;
}

int64_t history_newest_of(struct db *db, struct texts namespaces)
{
    for_each_row (row, db, sql_store_coverages) {
        const struct scope *scope = &FROM_COLUMN(coverage, row, "coverage")->scope;
        bool all = true;
        for_each (name, namespaces)
            all = all && (scope_covers(scope, *name) || texts_have(scope->named, *name));
        if (all)
            return row_number(row, "id");
    }
    return 0;
}
