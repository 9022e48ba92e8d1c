/* Just before a write, the namespace is listed and judged again by the same rules. */
#include "embedded.h"
#include "gate.h"
#include "scan.h"

void look_close(struct look *look)
{
    db_close(&look->db);
    pool_clear(&look->pool);
    *look = (struct look){.waited_ms = look->waited_ms};
}

void look_expire(struct look *look, bool whole)
{
    whole = whole || look->next_is_whole;
    look_close(look);
    look->next_is_whole = whole;
}

static int scan_namespace(struct look *look, const struct step *step, struct error *err)
{
    struct db *db = look->db;
    struct connection *connection = step->gate->connection;
    /* An operator may have been installed meanwhile. */
    json_t *groups = discovery_fetch(connection->http, err);
    if (!groups)
        return -1;
    json_decref(connection->groups);
    connection->groups = groups;
    snapshot_prepare(db);

    look->scope = scope_of_all((struct texts){0});
    texts_add_once(&look->pool, &look->scope.named, step->meta.namespace);
    scoped_source *source = source_open_cluster(connection);
    struct scan scan = {.request = {.db = db,
                                    .catalogue = step->gate->catalogue,
                                    .scope = &look->scope,
                                    .holders_only = !look->whole,
                                    .outside_claims = look->of_volume ? OUTSIDE_CLAIMS_FOR_BOUND
                                                                      : OUTSIDE_CLAIMS_NEVER},
                        .policy = step->gate->policy,
                        .second_look = true,
                        .for_volumes = look->of_volume,
                        .once_smaller_uid = step->once_below ? step->meta.uid : NULL,
                        .once_smaller_ordinal = step->once_below};
    int outcome = scan_run(&scan, source, err);
    look->taken_at = scan.now;
    return outcome;
}

static int check_scan(struct db *db, struct step *step)
{
    /* Each write that matters comes after a look, so whoever says stop prevents it. */
    if (step_check_stop(step) < 0)
        return -1;
    const struct row *state =
        db_row(step->pool, db, sql_recheck_scan, ARG(namespace, step->meta.namespace));
    if (!state->found || row_text(state, "error"))
        return step_fail(step, "the re-check was incomplete: %s",
                         text_or(row_text(state, "error"), ""));
    bool needs_opt_in =
        !step->details->named && !step->details->told.retired && !step->type->kind->cluster_scoped;
    bool labelled = FROM_COLUMN(namespace_facts, state, "namespace_facts")->opted_in;
    if (needs_opt_in && !policy_opts_in(step->gate->policy, step->meta.namespace, labelled))
        return step_skip(step, "its namespace is no longer opted in");
    return 0;
}

static bool can_share(const struct step *step, bool whole, enum look_age age)
{
    const struct look *look = step->look;
    if (!look->db || age != LOOK_RECENT)
        return look->db && age == LOOK_SHARED;
    if (clock_monotonic_ms() - look->ended_ms > LOOK_RECENT_MS || (whole && !look->whole) ||
        look->of_volume != step->type->kind->cluster_scoped ||
        !texts_have(look->scope.named, step->meta.namespace))
        return false;
    const struct row *seen = db_row(
        step->pool, look->db, sql_recheck_version, ARG(kind, step->type->kind->id),
        ARG(namespace, look->of_volume ? "" : step->meta.namespace), ARG(name, step->meta.name));
    return field_is(step->object, "metadata.resourceVersion", row_text(seen, "version"));
}

struct db *step_scan_again(struct step *step, bool whole, enum look_age age)
{
    struct look *look = step->look;
    if (!can_share(step, whole, age)) {
        struct error problem;
        look_expire(look, whole);
        look->whole = look->next_is_whole;
        look->of_volume = step->type->kind->cluster_scoped;
        look->db = db_open_private(&problem);
        if (!look->db || scan_namespace(look, step, &problem) < 0) {
            step_end(step, OUTCOME_FAILED, "the re-check failed: %s", problem.message);
            look_expire(look, false);
            return NULL;
        }
        look->next_is_whole = false;
        look->ended_ms = clock_monotonic_ms();
    }
    struct evaluation evaluation = {look->db, step->gate->catalogue, step->gate->policy,
                                    .now = look->taken_at, .second_look = true};
    if (look->of_volume)
        verdict_judge_volumes(&evaluation, step->meta.name);
    if (check_scan(look->db, step) == 0)
        return look->db;
    if (step->outcome == OUTCOME_FAILED) /* the look is no good to the next step either */
        look_expire(look, look->whole);
    return NULL;
}

int step_confirm_policy(struct step *step, const char *policy)
{
    if (step->details->named || text_equal(text_or(policy, ""), text_or(step->details->policy, "")))
        return 0;
    return step_skip(step, "it has come under another policy since the scan");
}
