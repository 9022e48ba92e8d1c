#include "aside.h"

#include "digest.h"
#include "facts.h"
#include "field.h"
#include "text.h"

enum {
    JOB_LIMIT = 100,
    /* A template is read again for each workspace, so a tenant's large one would slow the scan. */
    PART_LIMIT_BYTES = 64 << 10,
};

struct reader {
    const char *kind;
    void (*read)(json_t *aside, json_t *object, const char *root);
    const char *root;
    enum { ALWAYS, FOR_CHECK, CONTEXT /* always read, but never itself checked */ } use;
};

static void add_claim_templates(json_t *aside, json_t *templates)
{
    if (!field(aside, "templates"))
        json_object_set_new(aside, "templates", json_array());
    for_each_item (template, templates)
        if (json_array_size(field(aside, "templates")) < JOB_LIMIT)
            json_array_append_new(field(aside, "templates"), digest_claim(template));
}

static void read_workload(json_t *aside, json_t *object, const char *root)
{
    const json_t *spec = field(object, root);
    int64_t count = facts_count(spec, field(spec, "replicas") ? "replicas" : "parallelism", 1);
    int64_t completions = facts_count(spec, "completions", count);
    json_object_set_new(aside, "pod", digest_pod(field(spec, "template.spec")));
    set_int(aside, "replicas",
            field_true(object, "spec.suspend") ? 0
            : completions < count              ? completions
                                               : count);
    set_flag(aside, "uncounted", !field(spec, "replicas") && !field(spec, "parallelism"));
    if (field(spec, "replicas") && !json_is_number(field(spec, "replicas")))
        set_text(field(aside, "pod"), "unreadable", "its replicas is not a number");
    add_claim_templates(aside, field(spec, "volumeClaimTemplates"));
}

static void read_pod(json_t *aside, json_t *pod, const char *root)
{
    json_object_set_new(aside, "pod", digest_pod(field(pod, root)));
    set_int(aside, "replicas", 1);
}

static void read_claim(json_t *aside, json_t *claim, const char *root)
{
    (void)root;
    json_object_set_new(aside, "claim", digest_claim(claim));
}

static void read_part(json_t *aside, json_t *object, const char *root)
{
    set_copy(aside, "spec", field(object, root));
    set_copy(aside, "labels", field(object, "metadata.labels"));
    if (json_dumpb(aside, NULL, 0, JSON_COMPACT) > PART_LIMIT_BYTES) {
        json_object_clear(aside);
        set_flag(aside, "tooLarge", true);
    }
}

static void read_runtime(json_t *aside, json_t *runtime, const char *root)
{
    json_t *jobs = json_array();
    scoped_json *awaited = json_object();
    for_each_item (job, field(field(runtime, root), "replicatedJobs"))
        for_each_item (dependency, field(job, "dependsOn"))
            set_flag(awaited, field_string(dependency, "name"),
                     field_is(dependency, "status", "Complete"));
    for_each_item (job, field(field(runtime, root), "replicatedJobs")) {
        if (job_index == JOB_LIMIT)
            break;
        json_t *own = json_object();
        read_workload(own, job, "template.spec");
        set_int(own, "jobs", facts_count(job, "replicas", 1));
        set_flag(own, "endsFirst", json_object_get(awaited, field_string(job, "name")));
        const json_t *step = json_object_get(field(job, "template.metadata.labels"),
                                             "trainer.kubeflow.org/trainjob-ancestor-step");
        set_flag(own, "trainer",
                 step ? text_equal(json_string_value(step), "trainer")
                      : field_is(job, "name", "node"));
        json_array_append_new(jobs, own);
    }
    json_object_set_new(aside, "jobs", jobs);
    set_copy(aside, "nodes", field(runtime, "spec.mlPolicy.numNodes"));
    for_each_item (policy, field(field(runtime, root), "volumeClaimPolicies"))
        add_claim_templates(aside, field(policy, "templates"));
}

static void read_train_job(json_t *aside, json_t *job, const char *root)
{
    set_copy(aside, "nodes", field(field(job, root), "numNodes"));
    if (field(field(job, root), "resourcesPerNode"))
        json_object_set_new(
            aside, "node",
            digest_single_container(field(field(job, root), "resourcesPerNode"), NULL));
    set_text(aside, "runtime", field_text(job, "spec.runtimeRef.name"));
}

static const struct reader readers[] = {
    {"PersistentVolumeClaim", read_claim, NULL, ALWAYS},
    {"StatefulSet.apps", read_workload, "spec", ALWAYS},
    {"Deployment.apps", read_workload, "spec", ALWAYS},
    {KIND_NOTEBOOK, read_workload, "spec", ALWAYS},
    {KIND_KUBEFLOW_WORKSPACE, read_part, "spec.podTemplate.options", ALWAYS},
    {KIND_JUPYTER_WORKSPACE, read_part, "spec", ALWAYS},
    {"WorkspaceKind.kubeflow.org", read_part, "spec.podTemplate.options.podConfig", CONTEXT},
    {"WorkspaceTemplate.workspace.jupyter.org", read_part, "spec", CONTEXT},
    {"Pod", read_pod, "spec", FOR_CHECK},
    {"ReplicaSet.apps", read_workload, "spec", FOR_CHECK},
    {"ReplicationController", read_workload, "spec", FOR_CHECK},
    {"DaemonSet.apps", read_workload, "spec", FOR_CHECK},
    {"Job.batch", read_workload, "spec", FOR_CHECK},
    {"CronJob.batch", read_workload, "spec.jobTemplate.spec", FOR_CHECK},
    {"JobSet.jobset.x-k8s.io", read_runtime, "spec", FOR_CHECK},
    {KIND_TRAIN_JOB, read_train_job, "spec.trainer", FOR_CHECK},
    {"TrainingRuntime.trainer.kubeflow.org", read_runtime, "spec.template.spec", FOR_CHECK},
    {"ClusterTrainingRuntime.trainer.kubeflow.org", read_runtime, "spec.template.spec", FOR_CHECK},
};

static const struct reader *reader_for(const struct kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(kind->id, readers[i].kind))
            return &readers[i];
    return NULL;
}

json_t *aside_of(const struct kind *kind, json_t *object, bool for_check)
{
    const struct reader *reader = reader_for(kind);
    if (!reader || (reader->use == FOR_CHECK && !for_check))
        return NULL;
    json_t *aside = json_object();
    reader->read(aside, object, reader->root);
    return aside;
}

bool aside_is_checkable(const struct kind *kind)
{
    const struct reader *reader = reader_for(kind);
    return reader ? reader->use != CONTEXT : text_equal(kind->id, "ResourceQuota");
}
