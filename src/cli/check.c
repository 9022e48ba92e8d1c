#include "admission.h"
#include "cli.h"

enum { PROPOSAL_LIMIT = 1000 };

struct proposals {
    struct pool *pool;
    json_t *objects;
    struct texts namespaces;
    const char *flagged; /* the namespace of -n */
    bool any_checkable;
    bool contradicts_flag;
};

static int take_proposal(void *context, const struct kind *kind, json_t *object, struct error *err)
{
    struct proposals *proposals = context;
    json_t *metadata = field(object, "metadata");
    const char *namespace = kind->cluster_scoped ? NULL : field_text(metadata, "namespace");
    const char *name = field_string(metadata, "name");
    if (*name && admission_is_checkable(kind) && !options_is_object_name(name))
        return error_set(err, "\"%.100s\" cannot be the name of a %s", name, kind->name);
    if (!field(metadata, "name") && field_text(metadata, "generateName"))
        set_format(metadata, "name", "%s#%zu", field_text(metadata, "generateName"),
                   json_array_size(proposals->objects) + 1);
    if (!*field_string(metadata, "name"))
        return error_set(err, "a %s has no metadata.name, or one that is not text", kind->name);
    proposals->contradicts_flag =
        namespace && proposals->flagged && !text_equal(namespace, proposals->flagged);
    if (proposals->contradicts_flag)
        return error_set(err, "%s %s is in namespace %s, but -n says %s", kind->name,
                         field_string(metadata, "name"), namespace, proposals->flagged);
    if (json_array_size(proposals->objects) == PROPOSAL_LIMIT)
        return error_set(err, "more than the limit of %d objects", PROPOSAL_LIMIT);

    /* A manifest that was saved from the cluster brings along what the server would ignore. */
    json_object_del(object, "status");
    json_object_del(metadata, "deletionTimestamp");
    json_array_append(proposals->objects, object);
    if (namespace)
        texts_add_once(proposals->pool, &proposals->namespaces, namespace);
    proposals->any_checkable |= admission_is_checkable(kind);
    return 0;
}

static void skip_file(void *context, const char *path)
{
    (void)context;
    log_message("skipped %s, which holds no Kubernetes object", path);
}

char *default_namespace(const struct options *options, const char *flagged)
{
    struct error unused;
    scoped_json *access = flagged || options->given & FLAG_FROM
                              ? NULL
                              : kubeconfig_resolve(options->kubeconfig, options->context, &unused);
    const char *own = field_string(access, "context.namespace");
    return text_format("%s", text_or(flagged, scope_is_namespace_name(own) ? own : "default"));
}

static enum status check_count(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    const char *word = text_or(options->words[1], "");
    const char *slash = strchr(word, '/');
    const char *kind = pool_format(call->pool, "%.*s", (int)strcspn(word, "/"), word);
    call->rescaled_kind = kind_is_called(&kind_stateful_set, kind) ? &kind_stateful_set
                          : kind_is_called(&kind_deployment, kind) ? &kind_deployment
                                                                   : NULL;
    if (!slash || !call->rescaled_kind || !options->replicas || options->files.count > 0 ||
        options->namespaces.count > 1)
        return wrong_call(err, "give either -f, or one workload and a count, as in: stranded check "
                               "-n NAMESPACE sts/NAME --replicas 9");
    call->rescaled = slash + 1;
    call->db_path = NULL; /* it stores nothing */
    struct texts namespaces = {0};
    texts_add_once(
        call->pool, &namespaces,
        pool_take(call->pool, default_namespace(options, options->namespaces.count
                                                             ? options->namespaces.items[0]
                                                             : NULL)));
    scoped_json *objects = json_array();
    enum status status = take_snapshot(call, namespaces, objects, err);
    if (status == STATUS_DONE && json_array_size(objects) == 0) {
        error_write(err, "%s was not found in namespace %s", word, namespaces.items[0]);
        return STATUS_FAILED;
    }
    return status == STATUS_DONE ? print_result(call, err) : status;
}

enum status command_check(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    if (options->word_count > 1 || options->replicas)
        return check_count(call, err);
    if (options->files.count == 0)
        return wrong_call(err, "check needs -f, with the objects to check");
    if (options->namespaces.count > 1)
        return wrong_call(err, "check takes one -n: the namespace of the objects that name none");
    scoped_json *objects = json_array();
    struct proposals proposals = {
        .pool = call->pool,
        .objects = objects,
        .flagged = options->namespaces.count ? options->namespaces.items[0] : NULL};
    scoped_text *namespace = default_namespace(options, proposals.flagged);
    struct dump_reader reader = {.catalogue = call->catalogue,
                                 .noun = "file",
                                 .default_namespace = namespace,
                                 .object = take_proposal,
                                 .skip_file = skip_file,
                                 .context = &proposals};
    if (dump_read(&reader, options->files, err) < 0)
        return proposals.contradicts_flag ? STATUS_WRONG_CALL : STATUS_FAILED;
    if (!proposals.any_checkable)
        return wrong_call(err,
                          "%s holds no object that check knows: a Notebook, Workspace, training "
                          "runtime, TrainJob, StatefulSet or other workload, pod, PVC or quota",
                          pool_take(call->pool, texts_join(options->files, ", ")));
    if (proposals.namespaces.count == 0)
        texts_add_once(call->pool, &proposals.namespaces, namespace);
    call->db_path = NULL; /* it stores nothing */
    enum status status = take_snapshot(call, proposals.namespaces, objects, err);
    return status == STATUS_DONE ? print_result(call, err) : status;
}
