/* Why a pod that has a node is not Ready. Its status says what is so now; Events may be stale. */
#include "symptom.h"

/* With the longest back-off, and a short run. */
enum { SECONDS_PER_CRASH = 6 * MINUTE_SECONDS };

struct inquiry {
    struct symptom *symptom;
    struct pool *pool;
    struct object_meta pod;
    const struct pod_facts *facts;
    struct events events;
    const char *container; /* in words */
};

static const char *log_command(const struct inquiry *inquiry, const char *option)
{
    scoped_text *logs = suggest_kubectl("logs", "pod", inquiry->pod);
    scoped_text *joined = text_replace(logs, " logs pod ", " logs pod/");
    scoped_text *container = text_shell_word(text_or(inquiry->facts->trouble.container, ""));
    return pool_format(inquiry->pool, "%s -c %s%s", joined, container, option);
}

/* A container with no probe is Ready for a moment after each restart, which resets the condition.
 */
static void describe_crash(const struct inquiry *inquiry)
{
    struct symptom *symptom = inquiry->symptom;
    const struct trouble *trouble = &inquiry->facts->trouble;
    int64_t created = inquiry->facts->object.created;
    if (created &&
        symptom->owner->evaluation->now - created <= (trouble->restarts + 1) * SECONDS_PER_CRASH)
        symptom->since = created;
    symptom->since_expires = true;
    for_each (event, inquiry->events)
        if (text_equal(event->reason, "BackOff") && strstr(event->message, "restarting"))
            symptom_take_event(symptom, event);
    symptom->cause = CAUSE_CRASH_LOOP;
    describe(symptom, "%s keeps crashing (CrashLoopBackOff)", inquiry->container);
    if (trouble->reason || trouble->exit_code)
        describe(symptom, "%s: it last ended with %s, exit code %lld", symptom->text,
                 text_or(trouble->reason, "Error"), (long long)trouble->exit_code);
    if (text_equal(trouble->reason, "OOMKilled"))
        symptom->remedy = "Raise the container's memory limit, or make it use less memory";
    else
        symptom->command = log_command(inquiry, " --previous");
}

/* As in: configmap "app" not found; couldn't find key a in Secret ml/app. */
static bool names_missing_config(const char *message)
{
    return (strcasestr(message, "configmap") || strcasestr(message, "secret")) &&
           (strstr(message, "\" not found") || strstr(message, "couldn't find key") ||
            strstr(message, "non-existent"));
}

static void describe_failure(const struct inquiry *inquiry)
{
    struct symptom *symptom = inquiry->symptom;
    const struct trouble *trouble = &inquiry->facts->trouble;
    symptom->cause = trouble->kind == TROUBLE_IMAGE                        ? CAUSE_IMAGE_PULL
                     : names_missing_config(text_or(trouble->message, "")) ? CAUSE_MISSING_CONFIG
                                                                           : CAUSE_UNKNOWN;
    describe(symptom, "%s cannot start: %s%s%s", inquiry->container, text_or(trouble->reason, ""),
             trouble->message ? ": " : "", text_or(trouble->message, ""));
    /* While it backs off, only an Event may say what the registry answered. */
    for_each (event, inquiry->events) {
        if (trouble->kind == TROUBLE_IMAGE && !strcasestr(symptom->text, "failed to") &&
            text_starts_with(event->message, "Failed to pull image"))
            describe(symptom, "%s; %s", symptom->text, event->message);
    }
}

static void describe_attachment(const struct inquiry *inquiry)
{
    const struct row *row = db_row(inquiry->pool, inquiry->symptom->owner->evaluation->db,
                                   sql_diagnosis_other_users, ARGS(object_meta, &inquiry->pod));
    const char *named = strstr(inquiry->symptom->text, "used by pod(s) ");
    /* Another user of its claims may only share one that many nodes can mount. */
    const char *pods = named ? named + strlen("used by pod(s) ") : row_text(row, "pods");
    if (pods && !strstr(inquiry->symptom->text, pods))
        describe(inquiry->symptom, "%s; pod %s has it", inquiry->symptom->text, pods);
    const char *controller = inquiry->facts->controller.name;
    inquiry->symptom->shares_volume =
        pods && controller && text_equal(inquiry->facts->controller.kind, kind_replica_set.name) &&
        text_starts_with(pods, controller);
    inquiry->symptom->remedy = inquiry->symptom->shares_volume
                                   ? "Its replicas share a volume that can be on one node at a "
                                     "time: give them a ReadWriteMany volume"
                               : pods ? pool_format(inquiry->pool,
                                                    "The volume can be on one node at a time, and "
                                                    "pod %s has it: stop that pod, or what runs it",
                                                    pods)
                                      : "The volume is still attached to another node: check that "
                                        "node, and its VolumeAttachment";
}

static bool is_about_sandbox(const struct event *event)
{
    return strstr(text_or(event->reason, ""), "SandBox") ||
           text_equal(event->reason, "NetworkNotReady");
}

/* The kubelet's later complaints of a timeout say less than the Event that names the cause. */
static void describe_mount(const struct inquiry *inquiry)
{
    struct symptom *symptom = inquiry->symptom;
    const char *message = NULL;
    bool is_attached = false;
    for_each (event, inquiry->events) {
        /* The sandbox comes after the volumes, so what is older than this is past. */
        if (is_about_sandbox(event))
            break;
        is_attached |= text_equal(event->reason, "SuccessfulAttachVolume");
        if (!text_equal(event->reason, "FailedMount") &&
            (is_attached || !text_equal(event->reason, "FailedAttachVolume")))
            continue;
        symptom_take_event(symptom, event);
        if (!message || strstr(message, "timed out waiting"))
            message = event->message;
    }
    if (!message)
        return;
    symptom->cause = names_missing_config(message) ? CAUSE_MISSING_CONFIG : CAUSE_STORAGE;
    describe(symptom, "pod %s cannot mount a volume: %s", inquiry->pod.name, message);
    if (strstr(message, "Multi-Attach"))
        describe_attachment(inquiry);
}

static void describe_wait(const struct inquiry *inquiry)
{
    struct symptom *symptom = inquiry->symptom;
    const struct pod_facts *facts = inquiry->facts;
    bool pending = text_equal(facts->phase, "Pending");
    symptom->cause = CAUSE_NOT_READY;
    /* No image takes an hour to pull. */
    bool overdue = pending && symptom->since &&
                   symptom->since + HOUR_SECONDS < symptom->owner->evaluation->now;
    symptom->quiet = facts->trouble.kind != TROUBLE_INITIALIZING && !overdue;
    if (facts->trouble.kind) {
        describe(symptom, "%s %s", inquiry->container,
                 pending ? "is running, and the pod waits for it to finish"
                         : "is running, but not Ready");
        symptom->command = log_command(inquiry, "");
    } else if (facts->unmet_gate && !pending) {
        describe(symptom, "pod %s waits for its readiness gate %s", inquiry->pod.name,
                 facts->unmet_gate);
    } else {
        describe(symptom, "pod %s %s", inquiry->pod.name,
                 pending ? "has a node, and waits for its containers to be created"
                         : "is not Ready, and no container says why; its node may be down");
    }
    for_each (event, inquiry->events) {
        bool about_sandbox = !facts->mounted && is_about_sandbox(event);
        if (about_sandbox || (facts->mounted && (text_equal(event->reason, "Unhealthy") ||
                                                 text_equal(event->reason, "NodeNotReady")))) {
            describe(symptom, "%s: %s", symptom->text, event->message);
            symptom->quiet &= !about_sandbox;
            return;
        }
    }
}

void symptom_of_scheduled(struct symptom *symptom, struct object_meta pod,
                          const struct pod_facts *facts)
{
    const struct trouble *trouble = &facts->trouble;
    struct inquiry inquiry = {symptom, symptom->owner->pool, pod, facts, .events = {0}};
    inquiry.container =
        pool_format(inquiry.pool, "%scontainer %s of pod %s", trouble->init ? "init " : "",
                    text_or(trouble->container, ""), pod.name);
    events_add(&inquiry.events, symptom->owner, &kind_pod, pod);
    symptom->since = facts->ready_changed_at;
    if (facts->object.deleted.known) {
        scoped_text *finalizers = texts_join(facts->finalizers, ", ");
        symptom->cause = CAUSE_TERMINATING;
        symptom->since = facts->object.deleted.value;
        /* The time is that by which it should be gone. */
        symptom->quiet = symptom->since + MINUTE_SECONDS > symptom->owner->evaluation->now;
        describe(symptom, "pod %s is Terminating, and waits for %s%s", pod.name,
                 *finalizers ? "the finalizer " : "its node", finalizers);
    } else if (trouble->kind == TROUBLE_CRASH &&
               (!trouble->until || trouble->until > symptom->owner->evaluation->now)) {
        describe_crash(&inquiry);
    } else if (trouble->kind > TROUBLE_INITIALIZING && trouble->kind != TROUBLE_CRASH) {
        describe_failure(&inquiry);
    } else if (!facts->mounted) {
        describe_mount(&inquiry);
    }
    if (!symptom->text)
        describe_wait(&inquiry);
}
