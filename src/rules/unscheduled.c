/* Why a pod has no node. */
#include "symptom.h"

/*
 * The scheduler names each node's first obstacle. The reason that counts is that of the nodes which
 * the pod could use, so those that rule a node out for good come last. It looks at volumes after
 * resources, so a node that failed to provide one had room.
 */
static const struct phrase scheduling_phrases[] = {
    {"PersistentVolumeClaim", CAUSE_STORAGE},
    {"enough free storage", CAUSE_STORAGE},
    {"VolumeBinding", CAUSE_STORAGE},
    {"available persistent volumes", CAUSE_STORAGE},
    {"max volume count", CAUSE_SCHEDULING_CONSTRAINTS},
    {"cannot allocate all claims", CAUSE_INSUFFICIENT_RESOURCES},
    {"Insufficient ", CAUSE_INSUFFICIENT_RESOURCES},
    {"Too many pods", CAUSE_INSUFFICIENT_RESOURCES},
    {"no nodes available", CAUSE_INSUFFICIENT_RESOURCES},
    /* Such a node may be the one that has the pod's volume. */
    {"anti-affinity", CAUSE_SCHEDULING_CONSTRAINTS},
    {"pod affinity", CAUSE_SCHEDULING_CONSTRAINTS},
    {"topology spread", CAUSE_SCHEDULING_CONSTRAINTS},
    {"free ports", CAUSE_SCHEDULING_CONSTRAINTS},
    {"were unschedulable", CAUSE_SCHEDULING_CONSTRAINTS},
    {"{node.kubernetes.io/", CAUSE_SCHEDULING_CONSTRAINTS},
    {"volume node affinity", CAUSE_STORAGE},
    {"PersistentVolume's node affinity", CAUSE_STORAGE},
    {"volume zone", CAUSE_STORAGE},
    {"node(s) ", CAUSE_SCHEDULING_CONSTRAINTS},
    {NULL, CAUSE_UNKNOWN},
};

/* What follows, about preemption, is the same story again. */
static char *without_preemption(const char *message)
{
    const char *rest = text_or(
        strstr(message, ". no new claims"),
        text_or(strstr(message, ". still not schedulable"), strstr(message, ". preemption:")));
    return text_format(
        "%.*s",
        (int)(rest ? (size_t)(rest - message) : strlen(message) - text_ends_with(message, ".")),
        message);
}

/* What refused it left no object, so the quota is tried with a claim as large as a notebook's
 * usually is. */
static bool blame_quota(struct symptom *symptom, const char *claim)
{
    static const char *const sizes[] = {"1", "10Gi"};
    const struct object *owner = symptom->owner;
    if (db_row(owner->pool, owner->evaluation->db, sql_diagnosis_claim_was_seen,
               ARG(namespace, owner->meta.namespace), ARG(name, claim))
            ->found)
        return false;
    struct admission admission = {0};
    bool is_full = false;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct demand demand = {.pool = owner->pool};
        json_t *manifest = pool_json(owner->pool, json_pack("{s{s{s{ss}}}}", "spec", "resources",
                                                            "requests", "storage", sizes[i]));
        demand_add_growth(&demand, admission_claim_spec(owner->pool, manifest), NULL);
        admission = admission_try(owner, &demand);
        is_full |= i == 0 && admission.cause == CAUSE_QUOTA_EXCEEDED;
    }
    if (admission.cause != CAUSE_QUOTA_EXCEEDED)
        return false;
    symptom->cause = admission.cause;
    symptom->details = admission.details;
    describe(symptom, "%s; %s; for one of %s: %s", symptom->text,
             is_full ? "the quota has no room for any new PVC"
                     : "the quota may have refused that PVC",
             sizes[1], admission_explain(owner, &admission));
    symptom->remedy = "Raise the quota or free some of it, and then create the PVC";
    return true;
}

static void read_obstacles(struct symptom *symptom, const char *obstacles)
{
    const struct phrase *phrase = phrase_in(obstacles, scheduling_phrases);
    symptom->cause = phrase->cause;
    const char *missing =
        strstr(obstacles, "not found") ? strcasestr(obstacles, "persistentvolumeclaim \"") : NULL;
    missing = missing ? strchr(missing, '"') + 1 : NULL;
    if (missing && blame_quota(symptom, pool_format(symptom->owner->pool, "%.*s",
                                                    (int)strcspn(missing, "\""), missing)))
        return;
    if (missing)
        symptom->remedy =
            "Its PVC is gone. If the volume is still there, bind it again with stranded restore; "
            "if not, create the PVC, or delete a StatefulSet's pod so that it gets an empty one";
    else if (phrase->cause == CAUSE_STORAGE &&
             (strstr(phrase->words, "affinity") || strstr(phrase->words, "zone")))
        symptom->remedy = "Its volume is tied to a node or zone in which the pod has no place: "
                          "bring such a node back, or add one";
    else if (text_equal(phrase->words, "cannot allocate all claims"))
        symptom->remedy = "Free or add the devices that its ResourceClaims ask for";
    if (!phrase->words || text_equal(phrase->words, "node(s) "))
        return;
    scoped_text *copy = text_format("%s", text_or(strstr(obstacles, "available: "), obstacles));
    scoped_text *relevant = NULL;
    bool others = false;
    for (char *rest = copy + strcspn(copy, " "), *clause; (clause = strsep(&rest, ","));) {
        if (strcasestr(clause, phrase->words))
            text_append(&relevant, ",", "%s", clause);
        else
            others = true;
    }
    if (relevant && others && strstr(obstacles, "available: "))
        describe(symptom, "%s (on the nodes that it could use:%.*s)", symptom->text,
                 (int)strlen(relevant) - text_ends_with(relevant, "."), relevant);
}

static void diagnose_claims(struct symptom *symptom, struct rows claims)
{
    for_each (claim, claims) {
        const struct claim_facts *facts = FROM_COLUMN(claim_facts, claim, "facts");
        if (!facts->unbound)
            continue;
        struct events events = {0};
        events_add(&events, symptom->owner, &kind_claim, *FROM_ROW(object_meta, claim));
        const char *failure = NULL;
        for_each (event, events) {
            if (text_equal(event->reason, "ProvisioningFailed")) {
                symptom_take_event(symptom, event);
                failure = text_or(failure, text_or(event->message, NULL));
            }
        }
        if (failure || facts->node_selected) {
            symptom->cause = CAUSE_STORAGE;
            describe(symptom, "%s; PVC %s has no volume: %s", symptom->text,
                     row_text(claim, "name"), text_or(failure, "its provisioner does not answer"));
            return;
        }
    }
}

bool symptom_of_queue(struct symptom *symptom, const char *group, const char *uid)
{
    const struct object *owner = symptom->owner;
    const struct row *row =
        db_row(owner->pool, owner->evaluation->db, sql_placement_queue,
               ARG(namespace, owner->meta.namespace), ARG(group, group), ARG(uid, uid));
    if (!row->found)
        return false;
    struct kind kind = kind_parse(owner->pool, row_text(row, "kind"));
    const char *before = symptom->text ? pool_format(owner->pool, "%s; ", symptom->text) : "";
    symptom->cause = CAUSE_QUEUED;
    symptom->since = symptom->since ? symptom->since : row_number(row, "since");
    if (row_flag(row, "admitted")) {
        describe(symptom,
                 "%sits queue, %s, has admitted it and holds its quota, but the controller of %s "
                 "has not let it start",
                 before, row_text(row, "queue"), kind.group);
        symptom->remedy =
            pool_format(owner->pool, "See the log of %s, and the conditions of %s %s",
                        text_starts_with(kind.group, "kueue") ? "Kueue" : "that controller",
                        kind.name, row_text(row, "name"));
    } else {
        describe(symptom, "%s%s %s waits in the queue %s%s%s", before, kind.name,
                 row_text(row, "name"), row_text(row, "queue"),
                 row_text(row, "message") ? ": " : "", text_or(row_text(row, "message"), ""));
    }
    return true;
}

/* The scheduler names only the first filter that each node fails, which may hide the one that
 * matters. */
static void calculate(struct symptom *symptom, struct object_meta pod,
                      const struct pod_facts *facts, const char *obstacles)
{
    const struct row *wish =
        db_row(symptom->owner->pool, symptom->owner->evaluation->db, sql_placement_wish,
               ARG(kind, kind_pod.id), ARGS(object_meta, &pod));
    const char *group = FROM_COLUMN(wish, wish, "body")->group;
    if (group && symptom->cause == CAUSE_UNKNOWN && symptom_of_queue(symptom, group, NULL))
        return;
    struct room room =
        strcasestr(obstacles, "PersistentVolumeClaim") || !strstr(obstacles, "available")
            ? (struct room){0}
            : room_for_pod(symptom->owner, pod, facts);
    if (!room.text)
        return;
    symptom->cause = room.cause;
    symptom->remedy =
        room.cause == CAUSE_STORAGE
            ? "Bring back such a node; if its data is lost, delete the PVC and then the pod"
            : NULL;
    describe(symptom, "pod %s cannot be scheduled: %s (the scheduler says: %s)", pod.name,
             room.text, obstacles);
}

/* Karpenter uses the scheduler's reason, with words of its own. */
static bool is_autoscalers_refusal(const struct event *event)
{
    return text_equal(event->reason, "NotTriggerScaleUp") ||
           (text_equal(event->reason, "FailedScheduling") &&
            text_starts_with(event->message, "Failed to schedule pod"));
}

static void read_events(struct symptom *symptom, struct object_meta pod)
{
    struct events events = {0};
    events_add(&events, symptom->owner, &kind_pod, pod);
    const char *refusal = NULL;
    for_each (event, events) {
        symptom->node_coming |= !refusal && (text_equal(event->reason, "TriggeredScaleUp") ||
                                             text_equal(event->reason, "Nominated"));
        if (is_autoscalers_refusal(event)) {
            refusal = text_or(refusal, symptom->node_coming ? NULL : event->message);
        } else if (text_equal(event->reason, "FailedScheduling") &&
                   symptom_take_event(symptom, event)) {
            scoped_text *obstacles = without_preemption(event->message);
            if (!strstr(symptom->text, obstacles))
                describe(symptom, "%s but an Event: %s", symptom->text, obstacles);
            read_obstacles(symptom, obstacles);
        }
    }
    if (symptom->node_coming)
        describe(symptom, "%s; a node autoscaler says that it is adding a node", symptom->text);
    if (refusal)
        describe(symptom, "%s; the node autoscaler adds no node: %s", symptom->text, refusal);
}

void symptom_of_unscheduled(struct symptom *symptom, struct object_meta pod,
                            const struct pod_facts *facts, struct rows claims)
{
    const struct unscheduled *condition = &facts->unscheduled;
    if (condition->pod) {
        scoped_text *obstacles = without_preemption(text_or(condition->message, ""));
        if (text_equal(condition->reason, "SchedulingGated"))
            symptom->cause = CAUSE_SCHEDULING_GATED;
        symptom->since = condition->since ? condition->since : facts->object.created;
        describe(symptom, "pod %s cannot be scheduled: %s", pod.name,
                 text_or(obstacles, text_or(condition->reason, "")));
        if (!symptom->cause) {
            read_obstacles(symptom, obstacles);
            calculate(symptom, pod, facts, obstacles);
        }
    } else {
        describe(symptom, "pod %s is Pending, and the scheduler has not said why", pod.name);
    }
    if (!symptom->cause || symptom->cause == CAUSE_STORAGE)
        diagnose_claims(symptom, claims);
    read_events(symptom, pod);
    if (symptom->cause == CAUSE_INSUFFICIENT_RESOURCES && condition->pod) {
        struct pool *pool = symptom->owner->pool;
        json_t *requests = admission_requests(FROM_JSON(pod_spec, pool, condition->pod));
        symptom->details = pool_json(pool, json_pack("{so}", "requests", requests));
    }
}
