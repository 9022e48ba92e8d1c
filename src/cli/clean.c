#include "commands.h"

#include "field.h"
#include "gate.h"
#include "log.h"
#include "plan.h"
#include "report.h"
#include "stop.h"
#include "store.h"
#include "text.h"

#include <string.h>

static const char *const target_kinds[][2] = {
    {"pvc/", "PersistentVolumeClaim"},
    {"persistentvolumeclaim/", "PersistentVolumeClaim"},
    {"sts/", "StatefulSet"},
    {"statefulset/", "StatefulSet"},
    {"statefulset.apps/", "StatefulSet"},
    {"pod/", "Pod"},
};

static json_t *parse_target(const char *word, json_t *namespace)
{
    for (size_t i = 0; i < COUNT_OF(target_kinds); i++) {
        const char *name =
            text_starts_with(word, target_kinds[i][0]) ? word + strlen(target_kinds[i][0]) : "";
        if (options_is_object_name(name))
            return json_pack("{sssOss}", "kind", target_kinds[i][1], "namespace", namespace, "name",
                             name);
    }
    return NULL;
}

static int parse_targets(const struct options *options, json_t *targets, struct error *err)
{
    if (options->word_count > 1 && json_array_size(options->namespaces) != 1)
        return error_set(err, "named targets need exactly one -n NAMESPACE");
    for (int i = 1; i < options->word_count; i++) {
        scoped_json *target =
            parse_target(options->words[i], json_array_get(options->namespaces, 0));
        if (!target)
            return error_set(err, "\"%s\" is no target; write pvc/NAME, sts/NAME or pod/NAME",
                             options->words[i]);
        bool repeated = false;
        for_each_item (earlier, targets)
            repeated = repeated || json_equal(earlier, target);
        if (!repeated)
            json_array_append(targets, target);
    }
    return 0;
}

static int apply(struct invocation *call, const struct result *result, struct error *err)
{
    struct gate gate = {.connection = &call->connection,
                        .catalogue = call->catalogue,
                        .policy = call->policy,
                        .db = call->db,
                        .snapshot = field_int(result->stored, "id", 0)};
    stop_defer(true);
    int failures = gate_apply(&gate, err);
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
    scoped_json *targets = json_array();
    if (parse_targets(options, targets, err) < 0)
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
    plan_make(&result, call->catalogue, targets);
    if (store_commit(call->db, err) < 0)
        return database_failure(call, err);
    bool failed = applying && apply(call, &result, err) < 0;
    /* A database that has failed gives no rows, so the report would show an empty cluster. */
    struct error problem;
    if (failed && db_check(call->db, &problem) < 0)
        return database_failure(call, err);

    status = publish_result(call, &result, applying ? report_applied_table : report_plan_table,
                            failed ? &problem : err);
    if (failed && status == STATUS_FAILED)
        log_message("%s", problem.message);
    return failed ? STATUS_FAILED : status;
}
