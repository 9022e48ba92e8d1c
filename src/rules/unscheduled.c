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

static void read_obstacles(struct symptom *symptom, const char *obstacles)
{
    const struct phrase *phrase = phrase_in(obstacles, scheduling_phrases);
    symptom->cause = phrase->cause;
    if (strcasestr(obstacles, "persistentvolumeclaim \"") && strstr(obstacles, "not found"))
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
        if (!symptom->cause)
            read_obstacles(symptom, obstacles);
    } else {
        describe(symptom, "pod %s is Pending, and the scheduler has not said why", pod.name);
    }
    if (!symptom->cause || symptom->cause == CAUSE_STORAGE)
        diagnose_claims(symptom, claims);

    struct events events = {0};
    events_add(&events, symptom->owner, &kind_pod, pod);
    for_each (event, events) {
        symptom->node_coming |=
            text_equal(event->reason, "TriggeredScaleUp") || text_equal(event->reason, "Nominated");
        if (text_equal(event->reason, "FailedScheduling") && symptom_take_event(symptom, event)) {
            scoped_text *obstacles = without_preemption(event->message);
            describe(symptom, "%s but an Event: %s", symptom->text, obstacles);
            read_obstacles(symptom, obstacles);
        }
    }
    if (symptom->node_coming)
        describe(symptom, "%s; a node autoscaler says that it is adding a node", symptom->text);
    if (symptom->cause == CAUSE_INSUFFICIENT_RESOURCES && condition->pod) {
        struct pool *pool = symptom->owner->pool;
        json_t *requests = admission_requests(FROM_JSON(pod_spec, pool, condition->pod));
        symptom->details = pool_json(pool, json_pack("{so}", "requests", requests));
    }
}
