/* The few fields of an object that rules read. Nothing else of it is ever stored. */
#include "facts.h"

#include <ctype.h>

const char *facts_shown_key(const char *key)
{
    size_t length = 0;
    while (isalnum((unsigned char)key[length]) || (key[length] && strchr("./_-", key[length])))
        length++;
    return key[length] ? "*" : key;
}

struct optional facts_bytes(const json_t *size)
{
    quantity bytes = 0;
    bool known = quantity_from_json(size, &bytes) && bytes >= 0;
    return (struct optional){known, known ? quantity_units(bytes) : 0};
}

bool facts_is_pending(const json_t *object)
{
    return text_equal(text_or(field_text(object, "status.phase"), "Pending"), "Pending");
}

json_t *facts_controller(const json_t *object)
{
    for_each_item (owner, field(object, "metadata.ownerReferences"))
        if (field_true(owner, "controller"))
            return owner;
    return NULL;
}

struct owner_reference facts_owner(const json_t *reference)
{
    return (struct owner_reference){field_text(reference, "kind"), field_text(reference, "name"),
                                    field_text(reference, "uid")};
}

static void write_claim(json_t *stored, const struct scanned *scanned)
{
    struct pool *pool = scanned->pool;
    const json_t *claim = scanned->object;
    const json_t *unused = condition_get(claim, "Unused");
    const json_t *beta_class = annotation_get(claim, "volume.beta.kubernetes.io/storage-class");
    struct optional requested = facts_bytes(field(claim, "spec.resources.requests.storage"));
    struct optional capacity = facts_bytes(field(claim, "status.capacity.storage"));
    struct claim_facts facts = {
        .bytes = capacity.known ? capacity : requested,
        .requested = capacity.known && capacity.value != requested.value ? requested.value : 0,
        .storage_class =
            text_or(value_quote(pool, beta_class), field_text(claim, "spec.storageClassName")),
        .volume = field_text(claim, "spec.volumeName"),
        .pending = facts_is_pending(claim),
        .lost = field_is(claim, "status.phase", "Lost"),
        .single_pod = array_has_text(field(claim, "spec.accessModes"), "ReadWriteOncePod"),
        .single_node =
            json_array_size(field(claim, "spec.accessModes")) == 1 &&
            text_starts_with(json_string_value(json_array_get(field(claim, "spec.accessModes"), 0)),
                             "ReadWriteOnce"),
        .unbound = facts_is_pending(claim) && !*field_string(claim, "spec.volumeName") &&
                   !annotation_get(claim, "pv.kubernetes.io/bind-completed"),
        .data_source = field(claim, "spec.dataSource") || field(claim, "spec.dataSourceRef"),
        .labelled = json_object_size(field(claim, "metadata.labels")) > 0,
        .marks = marks_of_claim(pool, claim),
        .node_selected = annotation_get(claim, "volume.kubernetes.io/selected-node"),
        .used = field_is(unused, "status", "False")};
    for_each_item (condition, field(claim, "status.conditions"))
        if (text_ends_with(field_string(condition, "type"), "ResizeError"))
            facts.resize_error = value_quote(pool, field(condition, "message"));
    facts.resizing_since = field_time(condition_get(claim, "Resizing"), "lastTransitionTime");
    if (field_is(unused, "status", "True"))
        facts.unused_at = field_time(unused, "lastTransitionTime");
    if (field(claim, "metadata.deletionTimestamp"))
        facts.finalizers = texts_from_json(pool, field(claim, "metadata.finalizers"));
    for_each_item (reference, field(claim, "metadata.ownerReferences")) {
        const char *api_version = field_string(reference, "apiVersion");
        const char *slash = strchr(api_version, '/');
        struct owner_reference owner = facts_owner(reference);
        owner.kind = pool_format(pool, "%s%s%.*s", text_or(owner.kind, "?"), slash ? "." : "",
                                 slash ? (int)(slash - api_version) : 0, api_version);
        *list_add(pool, facts.owners) = owner;
    }
    marks_of_platforms(scanned, &facts);
    TO_JSON(claim_facts, &facts, stored);
}

static void write_namespace(json_t *stored, const struct scanned *scanned)
{
    struct namespace_facts facts = {
        .opted_in = marks_opt_in(scanned->object),
        .owner = text_or(value_quote(scanned->pool, annotation_get(scanned->object, "owner")),
                         marks_contact(scanned))};
    TO_JSON(namespace_facts, &facts, stored);
}

static void write_stateful_set(json_t *stored, const struct scanned *scanned)
{
    const json_t *set = scanned->object;
    struct set_facts facts = {
        .replicas = field_count(set, "spec.replicas", 1),
        .start = field_count(set, "spec.ordinals.start", 0),
        .parallel = field_is(set, "spec.podManagementPolicy", "Parallel"),
        .min_ready_seconds = field_count(set, "spec.minReadySeconds", 0),
        .deletes_claims_when_scaled =
            field_is(set, "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete"),
        .current_revision = field_text(set, "status.currentRevision"),
        .update_revision = field_text(set, "status.updateRevision"),
        .controller = facts_owner(facts_controller(set)),
        .on_delete = field_is(set, "spec.updateStrategy.type", "OnDelete"),
        .partition = field_count(set, "spec.updateStrategy.rollingUpdate.partition", 0),
        .shape = facts_pod_shape(field(set, "spec.template.spec"))};
    /* The server lets a name repeat, and each would be joined with every claim of the set. */
    scoped_json *listed = json_object();
    for_each_item (template, field(set, "spec.volumeClaimTemplates")) {
        const char *name = field_text(template, "metadata.name");
        if (name && !json_object_get(listed, name)) {
            *list_add(scanned->pool, facts.templates) = name;
            set_flag(listed, name, true);
        }
    }
    TO_JSON(set_facts, &facts, stored);
}

static void write_deployment(json_t *stored, const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    const json_t *progress = condition_get(object, "Progressing");
    const json_t *failure = condition_get(object, "ReplicaFailure");
    struct set_facts facts = {
        .replicas = field_count(object, "spec.replicas", 1),
        .update_revision =
            value_quote(scanned->pool, annotation_get(object, "deployment.kubernetes.io/revision")),
        .controller = facts_owner(facts_controller(object)),
        .rolling = progress && !field_is(progress, "reason", "NewReplicaSetAvailable") &&
                   !field_is(progress, "reason", "DeploymentPaused")};
    if (field_is(failure, "status", "True") && field_is(failure, "reason", "FailedCreate")) {
        facts.refusal = value_quote(scanned->pool, field(failure, "message"));
        facts.refused_since = field_time(failure, "lastTransitionTime");
    }
    TO_JSON(set_facts, &facts, stored);
}

static void write_autoscaler(json_t *stored, const struct scanned *scanned)
{
    struct minor_facts facts = {
        .target_kind = field_text(scanned->object, "spec.scaleTargetRef.kind"),
        .target = field_text(scanned->object, "spec.scaleTargetRef.name"),
        .max_replicas = field_count(scanned->object, "spec.maxReplicas", INT32_MAX)};
    TO_JSON(minor_facts, &facts, stored);
}

/* A CronJob's list of claims is a person's choice, whatever the Job is for. */
static void write_job(json_t *stored, const struct scanned *scanned)
{
    const char *owner = field_string(facts_controller(scanned->object), "kind");
    bool is_backup = strstr(scanned->meta.name, "backup") || strstr(owner, "Backup");
    if (is_backup && !text_equal(owner, kind_cron_job.name) && object_has_finished(scanned->object))
        TO_JSON(minor_facts, &(struct minor_facts){.finished_backup = true}, stored);
}

/* The server enforces the status, which follows the spec within moments. */
static void write_quota(json_t *stored, const struct scanned *scanned)
{
    const json_t *quota = scanned->object;
    json_t *counted = field(quota, "status.hard");
    struct minor_facts facts = {.hard =
                                    json_object_size(counted) ? counted : field(quota, "spec.hard"),
                                .used = field(quota, "status.used"),
                                .counted = counted,
                                .scopes = pool_json(scanned->pool, json_array())};
    for_each_item (name, field(quota, "spec.scopes"))
        json_array_append_new(facts.scopes,
                              json_pack("{sOss}", "scopeName", name, "operator", "Exists"));
    json_array_extend(facts.scopes, field(quota, "spec.scopeSelector.matchExpressions"));
    TO_JSON(minor_facts, &facts, stored);
}

static void write_limit_range(json_t *stored, const struct scanned *scanned)
{
    TO_JSON(minor_facts, &(struct minor_facts){.limits = field(scanned->object, "spec.limits")},
            stored);
}

static void write_priority_class(json_t *stored, const struct scanned *scanned)
{
    struct minor_facts facts = {.is_default = field_true(scanned->object, "globalDefault"),
                                .priority = field_int(scanned->object, "value", 0)};
    TO_JSON(minor_facts, &facts, stored);
}

static void write_storage_class(json_t *stored, const struct scanned *scanned)
{
    static const char *const marks[] = {"storageclass.kubernetes.io/is-default-class",
                                        "storageclass.beta.kubernetes.io/is-default-class"};
    struct minor_facts facts = {
        .trusts_retain = marks_trust_retain(scanned->object),
        .keeps_data = catalogue_keeps_data(scanned->catalogue, scanned->object),
        .storage = pool_json(scanned->pool, storage_of_class(scanned->object))};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        facts.is_default |=
            text_equal(json_string_value(annotation_get(scanned->object, marks[i])), "true");
    TO_JSON(minor_facts, &facts, stored);
}

static const struct {
    const struct kind *kind;
    facts_writer *write;
} writers[] = {
    {&kind_pod, facts_write_pod},
    {&kind_claim, write_claim},
    {&kind_volume, facts_write_volume},
    {&kind_snapshot, facts_write_snapshot},
    {&kind_content, facts_write_content},
    {&kind_snapshot_class, facts_write_snapshot_class},
    {&kind_namespace, write_namespace},
    {&kind_stateful_set, write_stateful_set},
    {&kind_deployment, write_deployment},
    {&kind_replica_set, write_deployment},
    {&kind_autoscaler, write_autoscaler},
    {&kind_job, write_job},
    {&kind_quota, write_quota},
    {&kind_limit_range, write_limit_range},
    {&kind_priority_class, write_priority_class},
    {&kind_storage_class, write_storage_class},
};

json_t *facts_of(const struct scanned *scanned, const struct object_facts *marks)
{
    const json_t *deleted = field(scanned->object, "metadata.deletionTimestamp");
    struct object_facts times = {.created =
                                     field_time(scanned->object, "metadata.creationTimestamp"),
                                 .deleted = {deleted != NULL, time_of(json_string_value(deleted))}};
    json_t *stored = TO_JSON(object_facts, &times, NULL);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (kind_is(scanned->kind, writers[i].kind))
            writers[i].write(stored, scanned);
    return TO_JSON(object_facts, marks, stored);
}

void facts_abridge(const struct kind *kind, struct pager *pager)
{
    /* clang-format off */
    static const char *const unread[] = {
        "allocatedResources", "blockOwnerDeletion", "containerID", "defaultMode", "dnsPolicy",
        "enableServiceLinks", "envFrom", "hostIPs", "imageID", "imagePullPolicy", "lastProbeTime",
        "livenessProbe", "mountPath", "observedGeneration", "podIP", "podIPs", "projected",
        "qosClass", "readinessProbe", "recursiveReadOnly", "revisionHistoryLimit", "running",
        "securityContext", "serviceAccount", "serviceAccountName", "startTime", "startupProbe",
        "terminationGracePeriodSeconds", "terminationMessagePath", "terminationMessagePolicy", NULL};
    static const char *const in_nodes[] = {"addresses", "capacity", "conditions", "images", "nodeInfo",
                                           "volumesAttached", "volumesInUse", NULL};
    /* clang-format on */
    static const char *const flattened[] = {"args", "command", "env", "lifecycle", NULL};
    static const char *const in_definitions[] = {"annotations", "spec", "status", NULL};
    bool has_pods = kind_is(kind, &kind_pod) || text_equal(kind->group, "apps") ||
                    text_equal(kind->group, "batch");
    /* The paths of a configured entry may lead anywhere. */
    if (has_pods && !kind->must_resolve) {
        pager->unread = unread;
        pager->flattened = flattened;
    } else if (kind_is(kind, &kind_node)) {
        pager->unread = in_nodes;
    } else if (kind_is(kind, &kind_definition)) {
        pager->unread = in_definitions;
        pager->metadata_only = true;
    }
}
