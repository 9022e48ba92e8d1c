#include "cli.h"
#include "embedded.h"

static const char *const short_names[][2] = {{"sts", "StatefulSet.apps"},
                                             {"deploy", "Deployment.apps"},
                                             {"rs", "ReplicaSet.apps"},
                                             {"ds", "DaemonSet.apps"},
                                             {"po", "Pod"},
                                             {"pvc", "PersistentVolumeClaim"},
                                             {"claim", "PersistentVolumeClaim"},
                                             {"nc", "NebulaCluster.apps.nebula-graph.io"}};

/* As kubectl takes it: in any case, in the plural, or with its group. */
bool kind_is_called(const struct kind *kind, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (text_equal(word, short_names[i][0]))
            return text_equal(kind->id, short_names[i][1]);
    size_t length = strlen(kind->name);
    if (strncasecmp(word, kind->name, length) != 0)
        return false;
    word += length + (word[length] == 's');
    return !*word || (*word == '.' && text_equal(word + 1, kind->group));
}

static bool runs_pods(const struct kind *kind)
{
    return kind->holds && !kind->cluster_scoped && !kind_is(kind, &kind_autoscaler);
}

static enum status answer(struct invocation *call, struct error *err)
{
    scoped_result result = {0};
    if (result_load(&result, call->db, 0, (struct texts){0}, err) < 0 ||
        history_commit(call->db, err) < 0)
        return database_failure(call, err);
    log_progress_end();
    (call->options->format ? report_why_json : report_why_table)(&result);
    if (db_check(call->db, err) < 0)
        return database_failure(call, err);
    if (!result.snapshot.complete)
        return STATUS_INCOMPLETE;
    return call->options->fail_on && result.summary.worst >= call->options->fail_on
               ? STATUS_FINDINGS
               : STATUS_DONE;
}

enum status command_why(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    const char *word = options->words[1];
    const char *slash = strchr(word, '/');
    if (options->namespaces.count > 1 || !slash || !options_is_object_name(slash + 1))
        return wrong_call(err, "name one object, as in: stranded why -n NAMESPACE sts/NAME");
    const char *kind_word = pool_format(call->pool, "%.*s", (int)(slash - word), word);
    for (size_t i = 0; i < call->catalogue->count; i++)
        if (kind_is_called(&call->catalogue->kinds[i], kind_word) &&
            runs_pods(&call->catalogue->kinds[i]))
            texts_add_once(call->pool, &call->asked_kinds, call->catalogue->kinds[i].id);
    /* Any other kind may own pods too. */
    bool is_known = call->asked_kinds.count > 0;
    if (!is_known)
        texts_add_once(call->pool, &call->asked_kinds, kind_word);
    struct texts namespaces = options->namespaces;
    if (namespaces.count == 0)
        texts_add_once(call->pool, &namespaces,
                       pool_take(call->pool, default_namespace(options, NULL)));
    call->asked = (struct object_meta){namespaces.items[0], slash + 1, NULL};
    call->db_path = NULL; /* it stores nothing */
    enum status status = take_snapshot(call, namespaces, NULL, err);
    if (status != STATUS_DONE)
        return status;
    if (db_row(call->pool, call->db, sql_why_chain)->found)
        return answer(call, err);
    if (!is_known)
        return wrong_call(err,
                          "nothing called %s owns pods in namespace %s; why takes a pod, a pvc, or "
                          "any kind that owns pods",
                          word, call->asked.namespace);
    const char *nearest = row_text(db_row(call->pool, call->db, sql_target_nearest,
                                          ARG(kind, call->asked_kinds.items[0]),
                                          ARG(by_claim, false), ARGS(object_meta, &call->asked)),
                                   "name");
    error_write(err, "%s was not found in namespace %s%s%s%s", word, call->asked.namespace,
                nearest ? "; did you mean " : "", nearest ? strchr(nearest, '/') + 1 : "",
                nearest ? "?" : "");
    return STATUS_FAILED;
}
