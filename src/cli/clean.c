#include "cli.h"

static int apply(struct invocation *call, struct plan *plan, struct error *err)
{
    struct gate gate = {&call->connection, call->catalogue, call->policy, call->db};
    stop_defer(true);
    int failures = gate_apply(&gate, plan, err);
    stop_defer(false);
    if (failures > 0)
        return error_set(err, "%d action%s failed; the next run finishes or undoes what is left",
                         failures, text_plural(failures));
    return failures;
}

/* `saved` is NULL without --plan, and `retirees` for any other command than `retire`. */
static enum status plan_and_apply(struct invocation *call, struct targets targets,
                                  const struct saved_plan *saved, const struct retirees *retirees,
                                  struct error *err)
{
    const struct options *options = call->options;
    bool applying = options->given & FLAG_APPLY;
    /* Before the scan, so that a wrong clock does not date a snapshot either. */
    if (applying &&
        (connect_cluster(call, err) < 0 || gate_check_clock(&call->connection, err) < 0))
        return STATUS_FAILED;
    struct texts namespaces = retirees                                  ? retirees->namespaces
                              : saved && options->namespaces.count == 0 ? saved->namespaces
                                                                        : options->namespaces;
    enum status status = take_snapshot(call, namespaces, NULL, err);
    if (status != STATUS_DONE)
        return status;

    scoped_result result = {0};
    if (load_result(call, &result, err) < 0)
        return database_failure(call, err);
    scoped_plan plan = retirees ? retirees_plan(call, retirees, &result)
                                : plan_make(&result, call->catalogue, action_types, targets);
    if (saved)
        plan_restrict(&plan, &result, saved->approvals);
    result.actions = plan.actions;
    result.run = applying ? RUN_APPLIED : RUN_DRY;
    if (history_commit(call->db, err) < 0)
        return database_failure(call, err);
    call->published = true;
    for_each (sentence, plan.missing)
        log_message("%s", *sentence);
    bool failed = applying && apply(call, &plan, err) < 0;
    if (applying)
        result_settle(&result);
    /* A database that has failed gives no rows, so the report would show an empty cluster. */
    struct error problem;
    if (failed && db_check(call->db, &problem) < 0)
        return database_failure(call, err);

    if (!failed && plan.missing.count > 0) {
        size_t count =
            retirees ? retirees->claims.count + retirees->selectors.count : targets.count;
        error_write(err, "%zu of %zu target%s could not be found", plan.missing.count, count,
                    text_plural((int64_t)count));
        failed = true;
    }

    status = publish_result(call, &result, failed ? &problem : err);
    if (failed && status == STATUS_FAILED)
        log_message("%s", problem.message);
    return failed ? STATUS_FAILED : status;
}

enum status command_clean(struct invocation *call, struct error *err)
{
    struct targets targets = {0};
    struct saved_plan saved = {0};
    if (!call->options->plan)
        return targets_read(call, &targets, err) < 0
                   ? STATUS_WRONG_CALL
                   : plan_and_apply(call, targets, NULL, NULL, err);
    if (saved_plan_read(call, &saved, err) < 0)
        return STATUS_WRONG_CALL;
    if (connect_cluster(call, err) < 0)
        return STATUS_FAILED;
    if (saved_plan_check_cluster(&saved, &call->connection.origin, err) < 0)
        return STATUS_WRONG_CALL;
    return plan_and_apply(call, saved.targets, &saved, NULL, err);
}

enum status command_retire(struct invocation *call, struct error *err)
{
    struct retirees retirees;
    return retirees_read(call, &retirees, err) < 0
               ? STATUS_WRONG_CALL
               : plan_and_apply(call, (struct targets){0}, NULL, &retirees, err);
}

enum status command_purge(struct invocation *call, struct error *err)
{
    struct targets targets = {0};
    struct texts words = {0};
    for (int i = 1; i < call->options->word_count; i++)
        texts_add_once(call->pool, &words, call->options->words[i]);
    for_each (word, words) {
        struct target *target = list_add(call->pool, targets);
        bool is_content = text_starts_with(*word, "volumesnapshotcontent/");
        target->type = is_content ? action_expire : action_purge;
        if ((is_content || text_starts_with(*word, "pv/")) &&
            options_is_object_name(strchr(*word, '/') + 1))
            target->object.name = strchr(*word, '/') + 1;
        else if (claim_argument(call, *word, &target->object, err) < 0)
            return wrong_call(err, "name the volume as NAMESPACE/PVC or pv/NAME, not \"%s\"",
                              *word);
    }
    return plan_and_apply(call, targets, NULL, NULL, err);
}
