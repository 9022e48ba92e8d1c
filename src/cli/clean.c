#include "cli.h"

static struct target parse_target(const char *word, const char *namespace)
{
    for (const struct action_type *const *type = action_types; *type; type++)
        for (const char *const *prefix = (*type)->targets; *prefix; prefix++)
            if (text_starts_with(word, *prefix) && options_is_object_name(word + strlen(*prefix)))
                return (struct target){*type, {namespace, word + strlen(*prefix), ""}};
    return (struct target){0};
}

static int parse_targets(struct pool *pool, const struct options *options, struct targets *targets,
                         struct error *err)
{
    if (options->word_count > 1 && options->namespaces.count != 1)
        return error_set(err, "named targets need exactly one -n NAMESPACE");
    for (int i = 1; i < options->word_count; i++) {
        struct target target = parse_target(options->words[i], options->namespaces.items[0]);
        if (!target.type)
            return error_set(err, "\"%s\" is no target; write pvc/NAME, sts/NAME or pod/NAME",
                             options->words[i]);
        bool repeated = false;
        for_each (earlier, *targets)
            repeated |= earlier->type == target.type &&
                        text_equal(earlier->object.name, target.object.name);
        if (!repeated)
            *list_add(pool, *targets) = target;
    }
    return 0;
}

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

enum status command_clean(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    bool applying = options->given & FLAG_APPLY;
    struct targets targets = {0};
    if (parse_targets(call->pool, options, &targets, err) < 0)
        return STATUS_WRONG_CALL;
    /* Before the scan, so that a wrong clock does not date a snapshot either. */
    if (applying &&
        (connect_cluster(call, err) < 0 || gate_check_clock(&call->connection, err) < 0))
        return STATUS_FAILED;
    enum status status = take_snapshot(call, options->namespaces, NULL, err);
    if (status != STATUS_DONE)
        return status;

    scoped_result result = {0};
    if (load_result(call, &result, err) < 0)
        return database_failure(call, err);
    scoped_plan plan = plan_make(&result, call->catalogue, action_types, targets);
    result.actions = plan.actions;
    if (history_commit(call->db, err) < 0)
        return database_failure(call, err);
    bool failed = applying && apply(call, &plan, err) < 0;
    /* A database that has failed gives no rows, so the report would show an empty cluster. */
    struct error problem;
    if (failed && db_check(call->db, &problem) < 0)
        return database_failure(call, err);

    status = publish_result(call, &result, failed ? &problem : err);
    if (failed && status == STATUS_FAILED)
        log_message("%s", problem.message);
    return failed ? STATUS_FAILED : status;
}
