#include "cli.h"

#include <unistd.h>

/* A restore needs no database, so one that cannot be written is only worth a message. */
static void journal_restore(struct invocation *call, const struct action *action)
{
    struct error problem;
    const struct origin *origin = &call->connection.origin;
    const char *path = history_path(call, origin, &problem);
    if (!path || access(path, F_OK) < 0)
        return;
    if (history_open_for_writing(call->db, path, origin, &problem) == 0) {
        journal_intend(call->db, action, 0, action->at);
        journal_conclude(call->db, action);
        if (history_commit(call->db, &problem) == 0)
            return;
    }
    log_message("the restore is not in the journal: database %s: %s", path, problem.message);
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
    const struct action *action = restore_volume(call->pool, &gate, &request, err);
    if (action && action->outcome != OUTCOME_SKIPPED)
        journal_restore(call, action);
    if (!action || action->outcome == OUTCOME_FAILED)
        return STATUS_FAILED;
    log_progress_end();
    report_restore(action, options->format != NULL);
    return STATUS_DONE;
}
