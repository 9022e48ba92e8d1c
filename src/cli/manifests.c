/* Assembles the files of cronjob/, as its kustomizations do. */
#include "cli.h"
#include "embedded.h"

#include <errno.h>

#define OWN_NAME "stranded"

/* The reader gives reals, and the API server takes no 900.0. */
static void make_whole(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        if (json_is_real(value))
            set_int(object, key, (int64_t)json_real_value(value));
        else
            make_whole(value);
    }
}

static int add_document(void *objects, json_t *document, struct error *err)
{
    (void)err;
    make_whole(document);
    return json_array_append(objects, document);
}

static void add_file(json_t *objects, const char *text)
{
    struct error err;
    scoped_file *file = allocated(fmemopen((char *)text, strlen(text), "r"));
    if (document_read_yaml(
            file, &(struct document_visitor){.end = add_document, .context = objects}, &err) < 0)
        bug("a manifest: %s", err.message);
}

static void label(json_t *object)
{
    scoped_json *mark =
        json_pack("{s{s{ss}}}", "metadata", "labels", "app.kubernetes.io/name", OWN_NAME);
    json_object_update_recursive(object, mark);
}

static void fit_cron_job(json_t *cron_job, const struct options *options)
{
    json_t *pod = field(cron_job, "spec.jobTemplate.spec.template");
    json_t *container = json_array_get(field(pod, "spec.containers"), 0);
    label(field(cron_job, "spec.jobTemplate"));
    label(pod);
    set_text(container, "image", options->image);
    if (!text_equal(text_or(options->mode, "report"), "report"))
        json_array_set_new(field(container, "args"), 0, json_string("clean"));
    if (text_equal(options->mode, "apply"))
        json_array_insert_new(field(container, "args"), 1, json_string("--apply"));
}

/* A binding with no subject takes away what an earlier mode granted. */
static void fit(json_t *object, const json_t *all, const struct options *options)
{
    label(object);
    if (!text_starts_with(field_string(object, "kind"), "Cluster") &&
        !field_is(object, "kind", "Namespace"))
        set_text(field(object, "metadata"), "namespace", OWN_NAME);
    if (field_is(object, "kind", "CronJob"))
        fit_cron_job(object, options);
    for_each_item (role, all)
        if (field_is(role, "kind", "ClusterRole") &&
            field_is(object, "roleRef.name", field_string(role, "metadata.name")))
            json_object_set_new(object, "subjects",
                                json_pack("[{ssssss}]", "kind", "ServiceAccount", "name", OWN_NAME,
                                          "namespace", OWN_NAME));
}

enum status command_manifests(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    if (!options->image)
        return wrong_call(err, "manifests needs --image, with the name under which you pushed it");
    if (text_equal(options->mode, "apply") && !options->config)
        return wrong_call(
            err, "--mode apply needs --config, as the output replaces the installed policy");
    bool adds_kinds = false;
    for_each_item (entry, call->policy->platforms)
        adds_kinds |= field(entry, "kind") != NULL;
    if (adds_kinds)
        log_message("the roles lack the kinds under platforms; once this is applied, cronjob/ask "
                    "doctor --rbac scan prints their rules");
    scoped_file *file = options->config ? fopen(options->config, "re") : NULL;
    const char *policy =
        file ? pool_take(call->pool, file_read_text(file, err)) : file_base_policy_yaml;
    /* A pipe is empty by now, and would install the default policy. */
    if (!policy || (options->config && (!file || ftell(file) < 0)))
        return wrong_call(err, "%s must be a file of text that can be read twice", options->config);
    bool applies = text_equal(options->mode, "apply");
    const char *const files[] = {file_base_namespace_yaml,
                                 file_scan_role_yaml,
                                 applies ? file_clean_role_yaml : NULL,
                                 applies && policy_archives(call->policy) ? file_archive_role_yaml
                                                                          : NULL,
                                 file_base_account_yaml,
                                 file_base_claim_yaml,
                                 file_base_cronjob_yaml};
    json_t *objects = pool_json(call->pool, json_array());
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i])
            add_file(objects, files[i]);
    json_array_append_new(objects, json_pack("{sssss{ss}s{so}}", "apiVersion", "v1", "kind",
                                             "ConfigMap", "metadata", "name", OWN_NAME, "data",
                                             "policy.yaml", text_to_json(policy)));
    for_each_item (object, objects)
        fit(object, objects, options);
    json_t *list = pool_json(
        call->pool, json_pack("{sssssO}", "apiVersion", "v1", "kind", "List", "items", objects));
    json_dumpf(list, stdout, JSON_INDENT(2));
    putchar('\n');
    return STATUS_DONE;
}
