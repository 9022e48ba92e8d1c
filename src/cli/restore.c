#include "cli.h"

#include <unistd.h>

/* No other run has to wait for a restore, so the history is not kept locked. */
static int apply_with(struct invocation *call, const char *path, struct plan *plan,
                      struct error *err)
{
    if (open_working_database(call, err) < 0 ||
        history_open_for_writing(call->db, path, &call->connection.origin, err) < 0 ||
        history_commit(call->db, err) < 0)
        return -1;
    return gate_apply(&(struct gate){&call->connection, call->catalogue, call->policy, call->db},
                      plan, err);
}

/* A restore needs no database, so one that cannot be written is only worth a message. */
static void apply(struct invocation *call, struct plan *plan, struct error *problem)
{
    const char *path = history_path(call, &call->connection.origin, problem);
    if (path && access(path, F_OK) == 0 && apply_with(call, path, plan, problem) < 0)
        log_message("the restore is not in the journal: database %s: %s", path, problem->message);
    if (plan->actions.items->outcome == OUTCOME_PLANNED)
        apply_with(call, NULL, plan, problem);
}

static enum status list_quarantine(struct pool *pool, const struct gate *gate,
                                   const struct options *options, struct error *err)
{
    struct restorables all = {0};
    struct restorables shown = {0};
    if (restore_list(pool, gate, &all, err) < 0)
        return STATUS_FAILED;
    for_each (volume, all)
        if (options->namespaces.count == 0 || texts_have(options->namespaces, volume->namespace))
            *list_add(pool, shown) = *volume;
    log_progress_end();
    report_restorables(shown, options->format != NULL);
    return STATUS_DONE;
}

enum status command_restore(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    struct object_meta claim = {0};
    bool listing = options->word_count == 1 && !options->volume;
    if (listing && options->as)
        return wrong_call(err, "--as needs the PVC to restore, or --volume");
    if (options->word_count > 1 && claim_argument(call, options->words[1], &claim, err) < 0)
        return STATUS_WRONG_CALL;
    if (connect_cluster(call, err) < 0)
        return STATUS_FAILED;
    struct gate gate = {&call->connection, call->catalogue, call->policy, NULL};
    if (listing)
        return list_quarantine(call->pool, &gate, options, err);

    struct restore_request request = {claim.namespace, claim.name, options->volume, options->as};
    scoped_plan plan = {0};
    struct error problem;
    int planned = restore_plan(&plan, &gate, &request, err);
    const struct action *action = plan.actions.items;
    if (action && action->outcome == OUTCOME_PLANNED)
        apply(call, &plan, &problem);
    if (planned < 0 || !action)
        return STATUS_FAILED;
    if (action->outcome == OUTCOME_PLANNED || action->outcome == OUTCOME_FAILED) {
        error_write(err, "restoring %s: %s. Nothing was lost by trying. %s",
                    action->details->volume,
                    action->outcome == OUTCOME_FAILED ? action->reason : problem.message,
                    action->denied ? "This account may not restore: run it as an administrator, or "
                                     "switch the CronJob to the mode apply"
                                   : "The command can be run again");
        return STATUS_FAILED;
    }
    log_progress_end();
    report_restore(action, options->format != NULL);
    return STATUS_DONE;
}
