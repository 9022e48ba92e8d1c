#include "config.h"

#define CUSTOM(kind, api_group) .id = kind "." api_group, .name = (kind), .group = (api_group)
#define BUILT_IN(kind, api_group, api_version, plural)                                             \
    .id = sizeof(api_group) > 1 ? kind "." api_group : (kind), .name = (kind),                     \
    .group = (api_group), .version = (api_version), .resource = (plural)

/* clang-format off */
const struct kind
    kind_claim = {BUILT_IN("PersistentVolumeClaim", "", "v1", "persistentvolumeclaims"), .holds = true},
    kind_namespace = {BUILT_IN("Namespace", "", "v1", "namespaces"), .holds = true, .cluster_scoped = true},
    kind_pod = {BUILT_IN("Pod", "", "v1", "pods"), .holds = true},
    kind_stateful_set = {BUILT_IN("StatefulSet", "apps", "v1", "statefulsets")},
    kind_replica_set = {BUILT_IN("ReplicaSet", "apps", "v1", "replicasets")},
    kind_deployment = {BUILT_IN("Deployment", "apps", "v1", "deployments")},
    kind_daemon_set = {BUILT_IN("DaemonSet", "apps", "v1", "daemonsets")},
    kind_replication_controller = {BUILT_IN("ReplicationController", "", "v1", "replicationcontrollers")},
    kind_job = {BUILT_IN("Job", "batch", "v1", "jobs")},
    kind_cron_job = {BUILT_IN("CronJob", "batch", "v1", "cronjobs")},
    kind_autoscaler = {BUILT_IN("HorizontalPodAutoscaler", "autoscaling", "v2", "horizontalpodautoscalers"),
                       .holds = true},
    kind_volume = {BUILT_IN("PersistentVolume", "", "v1", "persistentvolumes"), .required = true,
                   .cluster_scoped = true},
    kind_quota = {BUILT_IN("ResourceQuota", "", "v1", "resourcequotas"), .required = true},
    kind_limit_range = {BUILT_IN("LimitRange", "", "v1", "limitranges"), .required = true},
    kind_storage_class = {BUILT_IN("StorageClass", "storage.k8s.io", "v1", "storageclasses"),
                          .cluster_scoped = true},
    kind_priority_class = {BUILT_IN("PriorityClass", "scheduling.k8s.io", "v1", "priorityclasses"),
                           .cluster_scoped = true},
    kind_event = {BUILT_IN("Event", "", "v1", "events")},
    kind_node = {BUILT_IN("Node", "", "v1", "nodes"), .cluster_scoped = true, .on_demand = true},
    kind_pod_template = {BUILT_IN("PodTemplate", "", "v1", "podtemplates")},
    kind_attachment = {CUSTOM("VolumeAttachment", "storage.k8s.io")},
    kind_definition = {CUSTOM("CustomResourceDefinition", "apiextensions.k8s.io")},
    kind_snapshot = {CUSTOM("VolumeSnapshot", "snapshot.storage.k8s.io"), .resource = "volumesnapshots"},
    kind_content = {CUSTOM("VolumeSnapshotContent", "snapshot.storage.k8s.io"), .resource = "volumesnapshotcontents",
                    .cluster_scoped = true},
    kind_snapshot_class = {CUSTOM("VolumeSnapshotClass", "snapshot.storage.k8s.io"), .resource = "volumesnapshotclasses",
                           .cluster_scoped = true},
    kind_notebook = {CUSTOM("Notebook", "kubeflow.org")},
    kind_kubeflow_workspace = {CUSTOM("Workspace", "kubeflow.org")},
    kind_kubeflow_workspace_kind = {CUSTOM("WorkspaceKind", "kubeflow.org")},
    kind_jupyter_workspace = {CUSTOM("Workspace", "workspace.jupyter.org")},
    kind_jupyter_template = {CUSTOM("WorkspaceTemplate", "workspace.jupyter.org")},
    kind_job_set = {CUSTOM("JobSet", "jobset.x-k8s.io")},
    kind_train_job = {CUSTOM("TrainJob", "trainer.kubeflow.org")},
    kind_training_runtime = {CUSTOM("TrainingRuntime", "trainer.kubeflow.org")},
    kind_cluster_training_runtime = {CUSTOM("ClusterTrainingRuntime", "trainer.kubeflow.org")};

/* Claims come before all that can hold them, so a holder made in mid-scan is still seen. */
const struct kind *const built_in_kinds[] = {
    &kind_claim, &kind_namespace, &kind_pod, &kind_stateful_set, &kind_replica_set,
    &kind_deployment, &kind_daemon_set, &kind_replication_controller, &kind_job, &kind_cron_job,
    &kind_autoscaler, &kind_volume, &kind_quota, &kind_limit_range, &kind_storage_class,
    &kind_priority_class, &kind_event, &kind_node, NULL};
/* clang-format on */

bool kind_is(const struct kind *kind, const struct kind *other)
{
    return kind && other && text_equal(kind->id, other->id);
}

struct kind kind_parse(struct pool *pool, const char *id)
{
    size_t length = strcspn(id, ".");
    return (struct kind){.id = id,
                         .name = pool_format(pool, "%.*s", (int)length, id),
                         .group = id + length + (id[length] == '.')};
}

const struct kind *kind_built_in(const char *name)
{
    const struct kind *const *kind = built_in_kinds;
    while (*kind && !text_equal((*kind)->name, name))
        kind++;
    return *kind;
}
