#include "facts.h"

#include "digest.h"
#include "field.h"
#include "marks.h"
#include "path.h"
#include "quantity.h"
#include "quarantine.h"
#include "text.h"

#include <string.h>

enum { QUOTED_LIMIT_BYTES = 1000 };

void facts_set_quoted(json_t *facts, const char *key, const json_t *value)
{
    scoped_text *text = scalar_text(value);
    scoped_text *printable = text ? text_printable(text, QUOTED_LIMIT_BYTES) : NULL;
    set_text(facts, key, printable);
}

static void copy_text(json_t *facts, const char *key, const json_t *object, const char *path)
{
    set_text(facts, key, field_text(object, path));
}

static void set_bytes(json_t *facts, const char *key, const json_t *size)
{
    quantity bytes = 0;
    if (quantity_from_json(size, &bytes) && bytes >= 0)
        set_int(facts, key, quantity_units(bytes));
}

static json_t *new_part(json_t *facts, const char *key)
{
    json_object_set_new(facts, key, json_object());
    return field(facts, key);
}

json_t *facts_controller(const json_t *object)
{
    for_each_item (owner, field(object, "metadata.ownerReferences"))
        if (field_true(owner, "controller"))
            return owner;
    return NULL;
}

static void controller_facts(json_t *facts, const json_t *object)
{
    const json_t *owner = facts_controller(object);
    if (owner) {
        json_t *controller = new_part(facts, "controller");
        copy_text(controller, "kind", owner, "kind");
        copy_text(controller, "name", owner, "name");
        copy_text(controller, "uid", owner, "uid");
    }
}

bool facts_pod_scheduled(const json_t *pod)
{
    return *field_string(pod, "spec.nodeName") ||
           !text_equal(text_or(field_text(pod, "status.phase"), "Pending"), "Pending");
}

static void failing_container_facts(json_t *facts, json_t *statuses)
{
    for_each_item (status, statuses) {
        const char *reason = field_string(status, "state.waiting.reason");
        if (strstr(reason, "Err") || strstr(reason, "BackOff") || strstr(reason, "Invalid"))
            set_text(facts, "failing", reason);
    }
}

static void pod_facts(json_t *facts, const json_t *pod)
{
    copy_text(facts, "phase", pod, "status.phase");
    set_flag(facts, "scheduled", facts_pod_scheduled(pod));
    controller_facts(facts, pod);
    json_object_set_new(facts, "resize", facts_of_resize(pod));
    /*
     * Once they have started, only the health of a StatefulSet's pods matters; the rest is churn.
     */
    if (facts_controller(pod) && !field_is(facts, "controller.kind", "StatefulSet") &&
        !text_equal(text_or(field_text(pod, "status.phase"), "Pending"), "Pending"))
        return;

    const json_t *ready = condition_get(pod, "Ready");
    set_flag(facts, "ready", field_is(ready, "status", "True") && !field(facts, "deleted"));
    set_time(facts, "readyChangedAt", field_time(ready, "lastTransitionTime"));
    set_text(facts, "revision", json_string_value(label_get(pod, "controller-revision-hash")));
    failing_container_facts(facts, field(pod, "status.containerStatuses"));
    failing_container_facts(facts, field(pod, "status.initContainerStatuses"));

    const json_t *scheduling = condition_get(pod, "PodScheduled");
    if (field_is(scheduling, "status", "False")) {
        json_t *unscheduled = new_part(facts, "unscheduled");
        json_object_set_new(unscheduled, "pod", digest_pod(field(pod, "spec")));
        copy_text(unscheduled, "reason", scheduling, "reason");
        facts_set_quoted(unscheduled, "message", field(scheduling, "message"));
        set_time(unscheduled, "since", field_time(scheduling, "lastTransitionTime"));
    }
}

bool facts_claim_unbound(const json_t *claim)
{
    return text_equal(text_or(field_text(claim, "status.phase"), "Pending"), "Pending") &&
           !*field_string(claim, "spec.volumeName") &&
           !annotation_get(claim, "pv.kubernetes.io/bind-completed");
}

static json_t *owners_of(const json_t *object)
{
    json_t *owners = json_array();
    for_each_item (reference, field(object, "metadata.ownerReferences")) {
        const char *api_version = field_string(reference, "apiVersion");
        const char *slash = strchr(api_version, '/');
        json_t *owner = json_pack("{ss}", "name", field_string(reference, "name"));
        set_format(owner, "kind", "%s%s%.*s", text_or(field_text(reference, "kind"), "?"),
                   slash ? "." : "", slash ? (int)(slash - api_version) : 0, api_version);
        copy_text(owner, "uid", reference, "uid");
        json_array_append_new(owners, owner);
    }
    return owners;
}

static void claim_facts(json_t *facts, const json_t *claim)
{
    set_bytes(facts, "bytes", field(claim, "spec.resources.requests.storage"));
    int64_t requested = field_int(facts, "bytes", 0);
    set_bytes(facts, "bytes", field(claim, "status.capacity.storage"));
    if (requested && requested != field_int(facts, "bytes", 0))
        set_int(facts, "requested", requested);
    copy_text(facts, "storageClass", claim, "spec.storageClassName");
    facts_set_quoted(facts, "storageClass",
                     annotation_get(claim, "volume.beta.kubernetes.io/storage-class"));
    copy_text(facts, "volume", claim, "spec.volumeName");
    set_flag(facts, "unbound", facts_claim_unbound(claim));
    set_flag(facts, "dataSource",
             field(claim, "spec.dataSource") || field(claim, "spec.dataSourceRef"));
    set_flag(facts, "labelled", json_object_size(field(claim, "metadata.labels")) > 0);
    set_flag(facts, "oversized", !quarantine_has_room_for(claim));
    set_flag(facts, "nodeSelected", annotation_get(claim, "volume.kubernetes.io/selected-node"));
    if (field(facts, "deleted"))
        set_copy(facts, "finalizers", field(claim, "metadata.finalizers"));
    scoped_json *owners = owners_of(claim);
    set_copy(facts, "owners", owners);

    const json_t *unused = condition_get(claim, "Unused");
    set_flag(facts, "used", field_is(unused, "status", "False"));
    if (field_is(unused, "status", "True"))
        set_time(facts, "unusedAt", field_time(unused, "lastTransitionTime"));
}

static void volume_facts(json_t *facts, const json_t *volume)
{
    copy_text(facts, "phase", volume, "status.phase");
    set_time(facts, "phaseSince", field_time(volume, "status.lastPhaseTransitionTime"));
    set_bytes(facts, "bytes", field(volume, "spec.capacity.storage"));
    copy_text(facts, "storageClass", volume, "spec.storageClassName");
    copy_text(facts, "reclaimPolicy", volume, "spec.persistentVolumeReclaimPolicy");
    facts_set_quoted(facts, "message", field(volume, "status.message"));
    facts_add_quarantine(facts, volume);
    if (field(volume, "spec.claimRef")) {
        json_t *claim = new_part(facts, "claim");
        copy_text(claim, "namespace", volume, "spec.claimRef.namespace");
        copy_text(claim, "name", volume, "spec.claimRef.name");
        copy_text(claim, "uid", volume, "spec.claimRef.uid");
    }
}

int64_t facts_count(const json_t *object, const char *path, int64_t fallback)
{
    int64_t count = field_int(object, path, fallback);
    return count < 0 ? 0 : count > INT32_MAX ? INT32_MAX : count;
}

static void stateful_set_facts(json_t *facts, const json_t *set)
{
    set_int(facts, "replicas", facts_count(set, "spec.replicas", 1));
    set_int(facts, "start", facts_count(set, "spec.ordinals.start", 0));
    set_flag(facts, "parallel", field_is(set, "spec.podManagementPolicy", "Parallel"));
    if (facts_count(set, "spec.minReadySeconds", 0) > 0)
        set_int(facts, "minReadySeconds", facts_count(set, "spec.minReadySeconds", 0));
    set_flag(facts, "deletesClaimsWhenScaled",
             field_is(set, "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete"));
    copy_text(facts, "currentRevision", set, "status.currentRevision");
    copy_text(facts, "updateRevision", set, "status.updateRevision");
    controller_facts(facts, set);
    scoped_json *templates = json_array();
    /* The server lets a name repeat, and each would be joined with every claim of the set. */
    scoped_json *listed = json_object();
    for_each_item (template, field(set, "spec.volumeClaimTemplates")) {
        if (!json_object_get(listed, field_string(template, "metadata.name")))
            json_array_append(templates, field(template, "metadata.name"));
        set_flag(listed, field_string(template, "metadata.name"), true);
    }
    set_copy(facts, "templates", templates);
}

static void autoscaler_facts(json_t *facts, const json_t *autoscaler)
{
    copy_text(facts, "targetKind", autoscaler, "spec.scaleTargetRef.kind");
    copy_text(facts, "target", autoscaler, "spec.scaleTargetRef.name");
    set_int(facts, "maxReplicas", facts_count(autoscaler, "spec.maxReplicas", INT32_MAX));
}

/* The server enforces the status, which follows the spec within moments. */
static void quota_facts(json_t *facts, const json_t *quota)
{
    set_copy(facts, "hard", field(quota, "spec.hard"));
    set_copy(facts, "hard", field(quota, "status.hard"));
    set_copy(facts, "used", field(quota, "status.used"));
    set_flag(facts, "counted", field(quota, "status.hard"));
    scoped_json *scopes = json_array();
    for_each_item (name, field(quota, "spec.scopes"))
        json_array_append_new(scopes, json_pack("{sOss}", "scopeName", name, "operator", "Exists"));
    json_array_extend(scopes, field(quota, "spec.scopeSelector.matchExpressions"));
    set_copy(facts, "scopes", scopes);
}

static void limit_range_facts(json_t *facts, const json_t *range)
{
    set_copy(facts, "limits", field(range, "spec.limits"));
}

static void priority_class_facts(json_t *facts, const json_t *class)
{
    set_flag(facts, "default", field_true(class, "globalDefault"));
    set_int(facts, "value", field_int(class, "value", 0));
}

static void storage_class_facts(json_t *facts, const json_t *class)
{
    static const char *const marks[] = {"storageclass.kubernetes.io/is-default-class",
                                        "storageclass.beta.kubernetes.io/is-default-class"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        set_flag(facts, "default",
                 text_equal(json_string_value(annotation_get(class, marks[i])), "true"));
    scoped_text *trust = scalar_text(annotation_get(class, MARK_TRUST_RETAIN));
    set_flag(facts, "trustsRetain", text_equal(trust, "true"));
}

static const struct {
    const char *kind;
    void (*read)(json_t *facts, const json_t *object);
} readers[] = {
    {"Pod", pod_facts},
    {"PersistentVolumeClaim", claim_facts},
    {"PersistentVolume", volume_facts},
    {"StatefulSet.apps", stateful_set_facts},
    {"HorizontalPodAutoscaler.autoscaling", autoscaler_facts},
    {"ResourceQuota", quota_facts},
    {"LimitRange", limit_range_facts},
    {"PriorityClass.scheduling.k8s.io", priority_class_facts},
    {"StorageClass.storage.k8s.io", storage_class_facts},
};

const char *const *facts_unread(const struct kind *kind)
{
    /* clang-format off */
    static const char *const in_pods[] = {
        "args", "command", "containerID", "dnsPolicy", "env", "envFrom", "hostIP", "hostIPs",
        "image", "imageID", "imagePullPolicy", "lastState", "lifecycle", "livenessProbe", "podIP",
        "podIPs", "ports", "preemptionPolicy", "projected", "qosClass", "readinessProbe",
        "running", "schedulerName", "securityContext", "serviceAccount", "serviceAccountName",
        "startTime", "startupProbe", "terminationMessagePath", "terminationMessagePolicy",
        "tolerations", "volumeMounts", NULL};
    /* clang-format on */
    bool has_pods = text_equal(kind->id, "Pod") || text_equal(kind->group, "apps") ||
                    text_equal(kind->group, "batch");
    /* The paths of a configured entry may lead anywhere. */
    return has_pods && !kind->must_resolve ? in_pods : NULL;
}

json_t *facts_of(const struct catalogue *catalogue, const struct kind *kind, json_t *object)
{
    json_t *facts = json_object();
    set_time(facts, "created", field_time(object, "metadata.creationTimestamp"));
    if (field(object, "metadata.deletionTimestamp"))
        set_int(facts, "deleted", field_time(object, "metadata.deletionTimestamp"));
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(kind->id, readers[i].kind))
            readers[i].read(facts, object);
    for_each_item (entry, kind->entries)
        set_flag(facts, "stopped", path_condition_met(field(entry, "stopped"), object));
    marks_read(facts, catalogue, kind, object);
    return facts;
}

static int64_t first_time_of(const json_t *event, const char *const paths[3])
{
    int64_t time = 0;
    for (int i = 0; i < 3 && !time; i++)
        time = field_time(event, paths[i]);
    return time;
}

/* Controllers, the scheduler and events.k8s.io each have their own names for these fields. */
json_t *facts_of_event(const json_t *event)
{
    const json_t *about = field(event, field(event, "regarding") ? "regarding" : "involvedObject");
    static const char *const kinds[] = {
        "Pod", "PersistentVolumeClaim", "StatefulSet", "ReplicaSet", "Notebook", "Workspace"};
    bool wanted = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        wanted = wanted || field_is(about, "kind", kinds[i]);
    /* The server lets a tenant write an Event about another namespace. */
    const char *own = field_string(event, "metadata.namespace");
    if (!wanted || !text_equal(text_or(field_text(about, "namespace"), own), own))
        return NULL;
    json_t *row = json_pack("{ssssss}", "kind", field_string(about, "kind"), "name",
                            field_string(about, "name"), "namespace", own);
    copy_text(row, "uid", about, "uid");
    copy_text(row, "reason", event, "reason");
    facts_set_quoted(row, "message", field(event, field(event, "note") ? "note" : "message"));
    int64_t first_at = first_time_of(
        event, (const char *const[]){"firstTimestamp", "deprecatedFirstTimestamp", "eventTime"});
    int64_t last_at =
        first_time_of(event, (const char *const[]){"series.lastObservedTime", "lastTimestamp",
                                                   "deprecatedLastTimestamp"});
    set_time(row, "first_at", first_at ? first_at : last_at);
    set_time(row, "last_at", last_at ? last_at : first_at);
    return row;
}
