#include "commands.h"

#include "aside.h"
#include "dump.h"
#include "field.h"
#include "kubeconfig.h"
#include "scope.h"
#include "text.h"

enum { PROPOSAL_LIMIT = 1000 };

struct proposals {
    json_t *objects;
    json_t *namespaces;
    const char *flagged; /* the namespace of -n */
    bool any_checkable;
    bool wrong_call;
};

static int take_proposal(void *context, const struct kind *kind, json_t *object, struct error *err)
{
    struct proposals *proposals = context;
    json_t *metadata = field(object, "metadata");
    const char *namespace = kind->cluster_scoped ? NULL : field_text(metadata, "namespace");
    if (!field(metadata, "name") && field_text(metadata, "generateName"))
        set_format(metadata, "name", "%s#%zu", field_text(metadata, "generateName"),
                   json_array_size(proposals->objects) + 1);
    if (!*field_string(metadata, "name"))
        return error_set(err, "a %s has no metadata.name, or one that is not text", kind->name);
    proposals->wrong_call =
        namespace && proposals->flagged && !text_equal(namespace, proposals->flagged);
    if (proposals->wrong_call)
        return error_set(err, "%s %s is in namespace %s, but -n says %s", kind->name,
                         field_string(metadata, "name"), namespace, proposals->flagged);
    if (json_array_size(proposals->objects) == PROPOSAL_LIMIT)
        return error_set(err, "more than the limit of %d objects", PROPOSAL_LIMIT);

    /* A manifest that was saved from the cluster brings along what the server would ignore. */
    json_object_del(object, "status");
    json_object_del(metadata, "deletionTimestamp");
    json_array_append(proposals->objects, object);
    if (namespace && !array_has_text(proposals->namespaces, namespace))
        json_array_append_new(proposals->namespaces, json_string(namespace));
    proposals->any_checkable |= aside_is_checkable(kind);
    return 0;
}

/* As for kubectl apply. A kubeconfig that is broken is reported when it is used. */
static char *default_namespace(const struct options *options, const char *flagged)
{
    struct error unused;
    scoped_json *access = flagged || options->given & FLAG_FROM
                              ? NULL
                              : kubeconfig_resolve(options->kubeconfig, options->context, &unused);
    const char *own = field_string(access, "context.namespace");
    return text_format("%s", text_or(flagged, scope_is_namespace_name(own) ? own : "default"));
}

enum status command_check(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    if (json_array_size(options->namespaces) > 1) {
        error_write(err, "check takes one -n: the namespace of the objects that name none");
        return STATUS_WRONG_CALL;
    }
    scoped_json *objects = json_array();
    scoped_json *namespaces = json_array();
    struct proposals proposals = {.objects = objects,
                                  .namespaces = namespaces,
                                  .flagged =
                                      json_string_value(json_array_get(options->namespaces, 0))};
    scoped_text *namespace = default_namespace(options, proposals.flagged);
    struct dump_reader reader = {.catalogue = call->catalogue,
                                 .noun = "file",
                                 .default_namespace = namespace,
                                 .object = take_proposal,
                                 .context = &proposals};
    if (dump_read(&reader, options->files, err) < 0)
        return proposals.wrong_call ? STATUS_WRONG_CALL : STATUS_FAILED;
    if (!proposals.any_checkable) {
        scoped_text *files = array_join(options->files, ", ");
        error_write(err,
                    "%s holds no object that check knows: a Notebook, Workspace, training runtime, "
                    "TrainJob, "
                    "StatefulSet or other workload, pod, claim or quota",
                    files);
        return STATUS_WRONG_CALL;
    }
    if (json_array_size(namespaces) == 0)
        json_array_append_new(namespaces, json_string(namespace));

    /*
     * It stores nothing, and a namespace that scans leave out must not pass for one with no quota.
     */
    free(call->db_path);
    call->db_path = NULL;
    json_object_set_new(call->policy, "namespaces",
                        json_pack("{s[s]s[]}", "include", "*", "exclude"));
    enum status status = take_snapshot(call, namespaces, objects, err);
    return status == STATUS_DONE ? print_result(call, report_check_table, err) : status;
}
