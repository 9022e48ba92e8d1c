/* Just before a write, the namespace is listed and judged again by the same rules. */
#include "embedded.h"
#include "gate.h"
#include "scan.h"

static int scan_namespace(struct db *db, const struct step *step, bool whole, struct error *err)
{
    struct connection *connection = step->gate->connection;
    /* An operator may have been installed meanwhile. */
    json_t *groups = discovery_fetch(connection->http, err);
    if (!groups)
        return -1;
    json_decref(connection->groups);
    connection->groups = groups;
    snapshot_prepare(db);

    struct scope *scope = pool_alloc(step->pool, sizeof *scope);
    *scope = scope_of_all((struct texts){0});
    texts_add_once(step->pool, &scope->named, step->meta.namespace);
    scoped_source *source = source_open_cluster(connection);
    const struct revert *revert = &step->details->revert;
    struct scan scan = {.request = {.db = db,
                                    .catalogue = step->gate->catalogue,
                                    .scope = scope,
                                    .holders_only = !whole,
                                    .outside_claims = kind_is(step->type->kind, &kind_volume)
                                                          ? OUTSIDE_CLAIMS_FOR_QUARANTINED
                                                          : OUTSIDE_CLAIMS_NEVER},
                        .policy = step->gate->policy,
                        .second_look = true,
                        .once_smaller_uid = revert->only_by_name ? step->meta.uid : NULL,
                        .once_smaller_ordinal = revert->ordinal.value};
    return scan_run(&scan, source, err);
}

static int check_scan(struct db *db, struct step *step)
{
    /* Each write that matters comes after a look, so whoever says stop prevents it. */
    if (stop_requested())
        return step_skip(step, "the run was stopped by %s", stop_requested());
    const struct row *state =
        db_row(step->pool, db, sql_recheck_scan, ARG(namespace, step->meta.namespace));
    if (!state->found || row_text(state, "error"))
        return step_fail(step, "the second look was incomplete: %s",
                         text_or(row_text(state, "error"), ""));
    bool needs_opt_in = !step->details->named && !kind_is(step->type->kind, &kind_volume);
    bool labelled = FROM_COLUMN(namespace_facts, state, "namespace_facts")->opted_in;
    if (needs_opt_in && !policy_opts_in(step->gate->policy, step->meta.namespace, labelled))
        return step_skip(step, "its namespace is no longer opted in");
    return 0;
}

struct db *step_scan_again(struct step *step, bool whole)
{
    struct error problem;
    struct db *db = db_open_private(&problem);
    if (!db || scan_namespace(db, step, whole, &problem) < 0)
        step_end(step, OUTCOME_FAILED, "the second look failed: %s", problem.message);
    else if (check_scan(db, step) == 0)
        return db;
    db_close(&db);
    return NULL;
}
