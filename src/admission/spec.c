/* Reads the struct object_spec of each kind that has one. */
#include "parts.h"

enum {
    JOB_LIMIT = 100,
    /* A template is read again for each workspace, so a tenant's large one would slow the scan. */
    BODY_LIMIT_BYTES = 64 << 10,
};

/* `root` is the part of the object that the kind's row names. */
typedef void spec_reader(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root);

static struct optional count_if_given(const json_t *object, const char *path)
{
    return (struct optional){json_is_number(field(object, path)), field_count(object, path, 0)};
}

static void add_claim_templates(struct pool *pool, struct object_spec *spec, json_t *templates)
{
    for_each_item (template, templates)
        if (spec->templates.count < JOB_LIMIT)
            *list_add(pool, spec->templates) = admission_claim_spec(pool, template);
}

static void read_pod(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root)
{
    (void)object;
    *spec =
        (struct object_spec){.has_pod = true, .pod = admission_read_pod(pool, root), .replicas = 1};
}

static void read_workload(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root)
{
    const json_t *replicas = field(root, "replicas");
    int64_t count = field_count(root, replicas ? "replicas" : "parallelism", 1);
    int64_t completions = field_count(root, "completions", count);
    read_pod(pool, spec, object, field(root, "template.spec"));
    spec->replicas = completions < count ? completions : count;
    if (field_true(object, "spec.suspend"))
        spec->replicas = 0;
    spec->uncounted = !replicas && !field(root, "parallelism");
    if (replicas && (!json_is_number(replicas) || json_number_value(replicas) < 0))
        spec->pod.unreadable = "its replicas is not a number of 0 or more";
    add_claim_templates(pool, spec, field(root, "volumeClaimTemplates"));
}

static void read_claim(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root)
{
    (void)root;
    spec->claim = admission_claim_spec(pool, object);
}

static void read_body(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root)
{
    *spec = (struct object_spec){.body = root, .labels = field(object, "metadata.labels")};
    const json_t *stored = pool_json(pool, TO_JSON(object_spec, spec, NULL));
    if (json_text_length(stored, JSON_COMPACT) > BODY_LIMIT_BYTES)
        *spec = (struct object_spec){.too_large = true};
}

static void read_runtime(struct pool *pool, struct object_spec *spec, json_t *object, json_t *root)
{
    scoped_json *awaited = json_object();
    for_each_item (job, field(root, "replicatedJobs"))
        for_each_item (dependency, field(job, "dependsOn"))
            set_flag(awaited, field_string(dependency, "name"),
                     field_is(dependency, "status", "Complete"));
    for_each_item (job, field(root, "replicatedJobs")) {
        if (job_index == JOB_LIMIT)
            break;
        struct object_spec *own = list_add(pool, spec->jobs);
        read_workload(pool, own, job, field(job, "template.spec"));
        own->copies = field_count(job, "replicas", 1);
        own->ends_first = json_object_get(awaited, field_string(job, "name"));
        const json_t *step = json_object_get(field(job, "template.metadata.labels"),
                                             "trainer.kubeflow.org/trainjob-ancestor-step");
        own->trainer =
            step ? text_equal(json_string_value(step), "trainer") : field_is(job, "name", "node");
    }
    spec->nodes = count_if_given(object, "spec.mlPolicy.numNodes");
    for_each_item (policy, field(root, "volumeClaimPolicies"))
        add_claim_templates(pool, spec, field(policy, "templates"));
}

static void read_train_job(struct pool *pool, struct object_spec *spec, json_t *job, json_t *root)
{
    spec->nodes = count_if_given(root, "numNodes");
    if (field(root, "resourcesPerNode"))
        spec->node = admission_workspace_pod(pool, field(root, "resourcesPerNode"), NULL);
    spec->runtime = field_text(job, "spec.runtimeRef.name");
}

static const struct reader {
    const struct kind *kind;
    spec_reader *read;
    const char *root;
    enum { ALWAYS, FOR_CHECK, CONTEXT /* always read, but never itself checked */ } use;
} readers[] = {
    {&kind_claim, read_claim, "spec", ALWAYS},
    {&kind_stateful_set, read_workload, "spec", ALWAYS},
    {&kind_deployment, read_workload, "spec", ALWAYS},
    {&kind_notebook, read_workload, "spec", ALWAYS},
    {&kind_kubeflow_workspace, read_body, "spec.podTemplate.options", ALWAYS},
    {&kind_jupyter_workspace, read_body, "spec", ALWAYS},
    {&kind_kubeflow_workspace_kind, read_body, "spec.podTemplate.options.podConfig", CONTEXT},
    {&kind_jupyter_template, read_body, "spec", CONTEXT},
    {&kind_pod, read_pod, "spec", FOR_CHECK},
    {&kind_replica_set, read_workload, "spec", FOR_CHECK},
    {&kind_replication_controller, read_workload, "spec", FOR_CHECK},
    {&kind_daemon_set, read_workload, "spec", FOR_CHECK},
    {&kind_job, read_workload, "spec", FOR_CHECK},
    {&kind_cron_job, read_workload, "spec.jobTemplate.spec", FOR_CHECK},
    {&kind_job_set, read_runtime, "spec", FOR_CHECK},
    {&kind_train_job, read_train_job, "spec.trainer", FOR_CHECK},
    {&kind_training_runtime, read_runtime, "spec.template.spec", FOR_CHECK},
    {&kind_cluster_training_runtime, read_runtime, "spec.template.spec", FOR_CHECK},
};

static const struct reader *reader_for(const struct kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (kind_is(kind, readers[i].kind))
            return &readers[i];
    return NULL;
}

json_t *admission_spec_of(const struct kind *kind, json_t *object, bool for_check)
{
    const struct reader *reader = reader_for(kind);
    if (!reader || (reader->use == FOR_CHECK && !for_check))
        return NULL;
    scoped_pool pool = {0};
    struct object_spec spec = {0};
    reader->read(&pool, &spec, object, field(object, reader->root));
    return TO_JSON(object_spec, &spec, NULL);
}

bool admission_is_checkable(const struct kind *kind)
{
    const struct reader *reader = reader_for(kind);
    bool sets_counts = false;
    for_each (entry, kind->entries)
        for_each (rule, entry->stateful_sets)
            sets_counts |= !rule->autoscaler;
    return reader ? reader->use != CONTEXT : sets_counts || kind_is(kind, &kind_quota);
}
