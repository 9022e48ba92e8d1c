/* Just before a write, the namespace is listed and judged again by the same rules. */
#include "step.h"

#include "discovery.h"
#include "embedded.h"
#include "field.h"
#include "plan.h"
#include "scan.h"
#include "stop.h"
#include "text.h"

static int scan_again(struct recheck *recheck, const struct step *step, bool whole,
                      struct error *err)
{
    struct connection *connection = step->gate->connection;
    /* An operator may have been installed meanwhile. */
    json_t *groups = discovery_fetch(connection->http, err);
    if (!groups)
        return -1;
    json_decref(connection->groups);
    connection->groups = groups;
    recheck->db = db_open_private(err);
    if (!recheck->db)
        return -1;
    intake_prepare(recheck->db);

    scoped_json *scope = json_pack("{s[s]s[]s[O]}", "include", "*", "exclude", "named",
                                   field(step->row, "namespace"));
    scoped_json *smaller = field(step->details, "onlyByName")
                               ? json_pack("{sOsO}", "uid", field(step->row, "uid"), "ordinal",
                                           field(step->details, "ordinal"))
                               : NULL;
    scoped_source *source = source_open_cluster(connection);
    struct scan scan = {.db = recheck->db,
                        .catalogue = step->gate->catalogue,
                        .policy = step->gate->policy,
                        .scope = scope,
                        .holders_only = !whole,
                        .outside_claims = field_is(step->row, "kind", VOLUME)
                                              ? OUTSIDE_CLAIMS_FOR_QUARANTINED
                                              : OUTSIDE_CLAIMS_NEVER,
                        .second_look = true,
                        .known_size = smaller};
    return scan_run(&scan, source, err);
}

int recheck_run(struct recheck *recheck, struct step *step, bool whole)
{
    struct error problem;
    if (scan_again(recheck, step, whole, &problem) < 0)
        return step_fail(step, "the second look failed: %s", problem.message);
    /* Each write that matters comes after a look, so whoever says stop prevents it. */
    if (stop_requested())
        return step_skip(step, "the run was stopped by %s", stop_requested());
    scoped_json *state = db_row(recheck->db, sql_recheck_scan, step->row);
    if (!state || field(state, "error"))
        return step_fail(step, "the second look was incomplete: %s", field_string(state, "error"));
    bool needs_opt_in =
        !field(step->details, "named") && !field_is(step->row, "kind", "PersistentVolume");
    if (needs_opt_in && !plan_opted_in(step->gate->policy, field_string(step->row, "namespace"),
                                       field(state, "space")))
        return step_skip(step, "its namespace is no longer opted in");
    return 0;
}

json_t *recheck_finding(const struct recheck *recheck, const struct step *step, const char *rule,
                        const char *name)
{
    scoped_json *key = json_pack("{sOssss}", "namespace", field(step->row, "namespace"), "name",
                                 name, "rule", rule);
    scoped_json *finding = db_row(recheck->db, sql_recheck_finding, key);
    return json_incref(field(finding, "details"));
}

void recheck_drop(struct recheck *recheck)
{
    db_close(&recheck->db);
}
