#include "result.h"

#include "embedded.h"

LAYOUT(result_claim, INLINE(claim, claim), INLINE(countdown, countdown), ENUM(stage, stage_names),
       NONZERO(earliest_at), NONZERO(due_at), NONZERO(purge_at), ENUM(held_by, held_by_names),
       MEMBER(by_name), MEMBER(monthly_cost), NONZERO(last_used_at), NONZERO(deleted_at));
LAYOUT(result_finding, MEMBER(rule), ENUM(severity, severity_names), MEMBER(kind),
       MEMBER(namespace), MEMBER(name), MEMBER(cause), MEMBER(message), MEMBER(advice),
       NONZERO(since), MEMBER(details), MEMBER(monthly_cost));

/* For SQL: under the policy of that name, and of that storage class. */
static void price_per_byte(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct policy *policy =
        policy_named(sqlite3_user_data(call), (const char *)sqlite3_value_text(arguments[0]));
    const json_t *price =
        policy_price(&policy->volumes, (const char *)sqlite3_value_text(arguments[1]));
    if (price)
        sqlite3_result_double(call, json_number_value(price) / (1 << 30));
}

struct countdown result_countdown(struct pool *pool, const struct result *result,
                                  const struct volume *volume)
{
    const char *address = policy_mail_address(result->policy, volume->contact);
    struct countdown countdown = *FROM_ROW(
        countdown,
        db_row(pool, result->db, sql_result_countdown, ARGS(object_meta, &volume->meta),
               ARG(idle_since, volume->idle_since), ARG(mark, volume->warning),
               ARG(address, address), ARG(retired, volume->retirement.at != 0),
               ARG(notice, volume_notice(volume)), ARG(off_in, volume->verdict.vigil.off_in),
               ARG(has_fallback, result->policy->mail.fallback != NULL)));
    /* Whoever retired it has warned for every run that cannot mail. */
    if (volume->retirement.at && !address)
        countdown.warned_at = volume->retirement.at;
    return countdown;
}

static void set_stage(const struct result *result, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    struct volume volume = volume_of_claim(result->policy, claim, result->snapshot.taken_at);
    if (claim_counts_down(claim))
        volume.countdown = result_countdown(row->pool, result, &volume);
    db_run(result->db, sql_result_set_stage, ARGS(countdown, &volume.countdown),
           ARG(earliest_at, volume_due_at(&volume)), ARG(by_name, volume_only_by_name(&volume)),
           ARG(stage, stage_names[volume_stage(&volume)]), ARG(id, row_number(row, "id")));
}

int result_load(struct result *result, struct db *db, int64_t snapshot, struct texts namespaces,
                struct error *err)
{
    *result = (struct result){.db = db};
    struct pool *pool = &result->pool;
    const struct snapshot *stored = history_snapshot(pool, db, snapshot, err);
    if (!stored)
        return -1;
    result->snapshot = *stored;
    result->history_bytes = history_bytes(db);
    result->policy = policy_from_record(pool, stored->policy);
    result->namespaces = namespaces.count > 0 ? namespaces : stored->coverage.scope.named;
    snapshot_set_scope(db, &stored->coverage.scope);
    db_set(db, ARG(source, source_type_names[stored->source]));
    db_set(db, ARG(snapshot, stored->id));
    db_set(db, ARG(now, stored->taken_at));
    sqlite3_create_function(db_handle(db), "price_per_byte", 2, SQLITE_UTF8, (void *)result->policy,
                            price_per_byte, NULL, NULL);

    for_each (list, stored->coverage.lists)
        if (list->status == COVERAGE_FAILED || list->status == COVERAGE_SKIPPED ||
            (list->status == COVERAGE_NOT_IN_DUMP && text_equal(list->topic, kind_volume.id)))
            db_run(db, sql_result_add_gap, ARG(topic, list->topic),
                   ARG(namespace, list->namespace));
    json_t *named = pool_json(pool, texts_to_json(namespaces));
    db_run(db, sql_result_copy, ARG(namespaces, named), ARG(stage, stage_names[STAGE_WANTED]));
    for_each_row (row, db, sql_result_on_their_way)
        set_stage(result, row);
    result_forecast(result, 0);
    db_run(db, sql_storage_gather, ARG(namespaces, named));
    result_settle(result);
    for_each_row (row, db, sql_storage_unknown_namespaces, ARG(namespaces, named)) {
        const char *name = row_text(row, "name");
        if (!texts_have(stored->coverage.scope.named, name))
            *list_add(pool, result->snapshot.coverage.notes) =
                pool_format(pool,
                            scope_covers(&stored->coverage.scope, name)
                                ? "namespace %s was not found"
                                : "namespace %s is not covered by this scan",
                            name);
    }
    result->actions = journal_read(pool, db, stored->id, namespaces);
    return db_check(db, err);
}

struct ledger result_ledger(struct pool *pool, const struct result *result)
{
    struct ledger ledger = {pool, .now = result->snapshot.taken_at};
    for_each_row (spent, result->db, sql_result_spent, ARG(spends, spending_names[SPENDS_VOLUMES]))
        *list_add(pool, ledger.deletions) =
            (struct deletion){row_number(spent, "at"), row_number(spent, "bytes"), true};
    return ledger;
}

void result_drop(struct result *result)
{
    pool_clear(&result->pool);
}

const struct result_claim *result_find_claim(struct pool *pool, const struct result *result,
                                             const char *namespace, const char *name)
{
    const struct row *row =
        db_row(pool, result->db, sql_result_find_claim, ARG(namespace, namespace), ARG(name, name));
    return row->found ? FROM_ROW(result_claim, row) : NULL;
}
