/* The facts of a pod: where it stands, and what keeps it from being Ready. */
#include "admission.h"
#include "facts.h"

enum {
    /* The kubelet waits at most the first before a restart, and forgets crashes after the second.
     */
    LONGEST_BACK_OFF_SECONDS = 5 * MINUTE_SECONDS,
    STABLE_SECONDS = 10 * MINUTE_SECONDS,
    FLAPPING_RESTARTS = 3,
    STATUS_LAG_SECONDS = 5,
};

bool facts_pod_scheduled(const json_t *pod)
{
    return *field_string(pod, "spec.nodeName") || !facts_is_pending(pod);
}

static int hash_piece(const char *piece, size_t length, void *hash)
{
    for (size_t i = 0; i < length; i++)
        *(uint32_t *)hash = (*(uint32_t *)hash ^ (unsigned char)piece[i]) * 0x01000193U;
    return 0;
}

static void hash_value(uint32_t *hash, const json_t *value)
{
    if (json_is_string(value))
        hash_piece(json_string_value(value), json_string_length(value), hash);
    else if (json_object_size(value) + json_array_size(value) > 0)
        json_dump_callback(value, hash_piece, hash, JSON_SORT_KEYS);
}

struct shape_hashes facts_pod_shape(const json_t *pod_spec)
{
    static const char *const placement[] = {"nodeSelector", "affinity", "priorityClassName"};
    static const char *const lists[] = {"containers", "initContainers"};
    uint32_t hash = 1;
    uint32_t arguments = 1;
    /* Admission adds those about a node's own state. */
    for_each_item (toleration, field(pod_spec, "tolerations"))
        if (!text_starts_with(field_string(toleration, "key"), "node.kubernetes.io/"))
            hash_value(&hash, toleration);
    for (size_t i = 0; i < COUNT_OF(placement); i++)
        hash_value(&hash, field(pod_spec, placement[i]));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for_each_item (container, field(pod_spec, lists[i])) {
            hash_value(&hash, field(container, "image"));
            hash_value(&arguments, field(container, "command"));
            hash_value(&arguments, field(container, "args"));
        }
    }
    for_each_item (volume, field(pod_spec, "volumes")) {
        hash_value(&hash, field(volume, "secret.secretName"));
        hash_value(&hash, field(volume, "configMap.name"));
    }
    return (struct shape_hashes){hash, arguments};
}

/* A container that crashes again and again is running for a part of the time, and may be Ready. */
static int64_t crashing_until(const json_t *status, int64_t ready_changed_at)
{
    const json_t *last = field(status, "lastState.terminated");
    int64_t ended_at = field_time(last, "finishedAt");
    int64_t started_at = field_time(last, "startedAt");
    int64_t lasted = started_at > 0 ? time_later(0, ended_at - started_at) : 0;
    /* The end of one long run, as when a node reboots, is no loop. */
    if (lasted > HOUR_SECONDS)
        return 0;
    bool never_ready =
        !field_true(status, "ready") && ended_at > ready_changed_at + STATUS_LAG_SECONDS;
    bool flapping =
        field_int(status, "restartCount", 0) >= FLAPPING_RESTARTS && lasted < STABLE_SECONDS;
    return ended_at && (never_ready || flapping)
               ? ended_at + LONGEST_BACK_OFF_SECONDS + 2 * lasted + MINUTE_SECONDS
               : 0;
}

static struct trouble trouble_of(struct pool *pool, const json_t *status, bool init,
                                 int64_t ready_changed_at)
{
    const json_t *waiting = field(status, "state.waiting");
    const json_t *ended = field(status, "state.terminated");
    const char *reason = field_string(waiting, "reason");
    struct trouble trouble = {.container = value_quote(pool, field(status, "name")), .init = init};
    if (init && ended && field_int(ended, "exitCode", 0) == 0)
        return (struct trouble){0};
    trouble.until = waiting || ended ? 0 : crashing_until(status, ready_changed_at);
    if (ended || trouble.until || text_equal(reason, "CrashLoopBackOff")) {
        /* Its message may be the end of the container's log, so that is not kept. */
        ended = ended ? ended : field(status, "lastState.terminated");
        trouble.kind = TROUBLE_CRASH;
        trouble.reason = value_quote(pool, field(ended, "reason"));
        trouble.exit_code = field_int(ended, "exitCode", 0);
        trouble.restarts = field_count(status, "restartCount", 0);
    } else if (strstr(reason, "Err") || strstr(reason, "BackOff") || strstr(reason, "Invalid") ||
               strstr(reason, "Unavailable")) {
        trouble.kind = strstr(reason, "Image") || strstr(reason, "Registry") ? TROUBLE_IMAGE
                       : strstr(reason, "Config")                            ? TROUBLE_CONFIG
                                                                             : TROUBLE_START;
        trouble.reason = value_quote(pool, field(waiting, "reason"));
        trouble.message = value_quote(pool, field(waiting, "message"));
    } else if (!waiting && json_is_false(field(status, "ready"))) {
        trouble.kind = init ? TROUBLE_INITIALIZING : TROUBLE_UNREADY;
    }
    return trouble;
}

static void add_trouble(struct pod_facts *facts, struct pool *pool, const json_t *pod)
{
    static const char *const lists[] = {"status.initContainerStatuses", "status.containerStatuses"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for_each_item (status, field(pod, lists[i])) {
            if (field_true(status, "ready") && field_int(status, "restartCount", 0) == 0)
                continue;
            struct trouble trouble = trouble_of(pool, status, i == 0, facts->ready_changed_at);
            /* An init container that outlasts the start is a sidecar. */
            if (trouble.kind == TROUBLE_INITIALIZING && !facts_is_pending(pod))
                trouble.kind = TROUBLE_UNREADY;
            /* What is certain counts before what may have passed. */
            if (trouble.kind &&
                (!facts->trouble.kind ||
                 (facts->trouble.until ? !trouble.until && trouble.kind > TROUBLE_INITIALIZING
                                       : trouble.kind > facts->trouble.kind)))
                facts->trouble = trouble;
        }
    }
    if (facts->ready)
        return;
    facts->mounted = facts->trouble.kind || !facts_is_pending(pod) ||
                     field_is(condition_get(pod, "PodReadyToStartContainers"), "status", "True");
    for_each_item (gate, field(pod, "spec.readinessGates"))
        if (!facts->unmet_gate &&
            !field_is(condition_get(pod, field_string(gate, "conditionType")), "status", "True"))
            facts->unmet_gate = value_quote(pool, field(gate, "conditionType"));
    if (field(pod, "metadata.deletionTimestamp"))
        facts->finalizers = texts_from_json(pool, field(pod, "metadata.finalizers"));
}

static void add_health(struct pod_facts *facts, struct pool *pool, const json_t *pod)
{
    const json_t *ready = condition_get(pod, "Ready");
    facts->ready = field_is(ready, "status", "True") && !field(pod, "metadata.deletionTimestamp");
    facts->ready_changed_at = field_time(ready, "lastTransitionTime");
    facts->revision = json_string_value(label_get(pod, "controller-revision-hash"));
    add_trouble(facts, pool, pod);
    const json_t *scheduling = condition_get(pod, "PodScheduled");
    if (field_is(scheduling, "status", "False"))
        facts->unscheduled =
            (struct unscheduled){.pod = pool_json(pool, admission_pod_spec(field(pod, "spec"))),
                                 .reason = field_text(scheduling, "reason"),
                                 .message = value_quote(pool, field(scheduling, "message")),
                                 .since = field_time(scheduling, "lastTransitionTime")};
}

static const char *failure_of(struct pool *pool, const json_t *pod)
{
    if (field_text(pod, "status.reason"))
        return pool_format(pool, "%s: %s", value_quote(pool, field(pod, "status.reason")),
                           text_or(value_quote(pool, field(pod, "status.message")), ""));
    for_each_item (status, field(pod, "status.containerStatuses")) {
        const json_t *ended = field(status, "state.terminated");
        if (field_int(ended, "exitCode", 0))
            return pool_format(pool, "%s: container %s ended with exit code %lld",
                               text_or(value_quote(pool, field(ended, "reason")), "Error"),
                               text_or(value_quote(pool, field(status, "name")), ""),
                               (long long)field_int(ended, "exitCode", 0));
    }
    return NULL;
}

void facts_write_pod(json_t *stored, const struct scanned *scanned)
{
    const json_t *pod = scanned->object;
    const json_t *controller = facts_controller(pod);
    struct pod_facts facts = {.phase = field_text(pod, "status.phase"),
                              .scheduled = facts_pod_scheduled(pod),
                              .controller = facts_owner(controller),
                              .resize = resize_of(scanned->pool, pod)};
    if (!text_equal(facts.phase, "Succeeded") && !text_equal(facts.phase, "Failed"))
        add_health(&facts, scanned->pool, pod);
    else
        facts.failure = failure_of(scanned->pool, pod);
    facts.is_workspace = !facts.ready && marks_match_any(scanned->catalogue->workspace_pods, pod);
    if (facts.revision && !field_is(controller, "kind", kind_daemon_set.name)) {
        struct pod_spec spec = admission_read_pod(scanned->pool, field(pod, "spec"));
        facts.shape = facts_pod_shape(field(pod, "spec"));
        facts.requests = placement_requests(scanned->pool, &spec, (struct resources){0});
    }
    TO_JSON(pod_facts, &facts, stored);
}
