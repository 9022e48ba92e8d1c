#include "symptom.h"

static LAYOUT(event, MEMBER(reason), MEMBER(message), NONZERO(first_at));

struct phrase {
    const char *words;
    enum cause cause;
};

/*
 * The scheduler names each node's first obstacle, and looks at volumes after resources. So a node
 * that failed on a volume had room, and the volume is what stands in the way.
 */
static const struct phrase scheduling_phrases[] = {
    {"PersistentVolumeClaim", CAUSE_STORAGE},
    {"available persistent volumes", CAUSE_STORAGE},
    {"enough free storage", CAUSE_STORAGE},
    {"VolumeBinding", CAUSE_STORAGE},
    {"max volume count", CAUSE_SCHEDULING_CONSTRAINTS},
    {"Insufficient ", CAUSE_INSUFFICIENT_RESOURCES},
    {"Too many pods", CAUSE_INSUFFICIENT_RESOURCES},
    {"no nodes available", CAUSE_INSUFFICIENT_RESOURCES},
    {"volume node affinity", CAUSE_STORAGE},
    {"PersistentVolume's node affinity", CAUSE_STORAGE},
    {"volume zone", CAUSE_STORAGE},
    {"node(s) ", CAUSE_SCHEDULING_CONSTRAINTS},
    {NULL, CAUSE_UNKNOWN},
};

static const struct phrase refusal_phrases[] = {
    {"exceeded quota", CAUSE_QUOTA_EXCEEDED},
    {"must specify", CAUSE_QUOTA_NEEDS_REQUESTS},
    {"no PriorityClass with name", CAUSE_MISSING_PRIORITY_CLASS},
    {" usage per ", CAUSE_LIMIT_RANGE},
    {" ratio per ", CAUSE_LIMIT_RANGE},
    {"is being deleted", CAUSE_STORAGE},
    {NULL, CAUSE_UNKNOWN},
};

/* The list of phrases ends with the cause for a text that has none of them. */
static enum cause cause_in(const char *text, const struct phrase *phrase)
{
    while (phrase->words && !strcasestr(text, phrase->words))
        phrase++;
    return phrase->cause;
}

/* From "... used: cpu=1,memory=2Gi, ..." */
static json_t *amounts_after(const char *message, const char *label)
{
    json_t *amounts = json_object();
    const char *start = strstr(message, label);
    start = start ? start + strlen(label) : "";
    scoped_text *list = text_format("%.*s", (int)strcspn(start, " "), start);
    for (char *rest = list, *pair; (pair = strsep(&rest, ","));) {
        const char *resource = strsep(&pair, "=");
        set_text(amounts, resource, pair);
    }
    return amounts;
}

/* The numbers of an "exceeded quota" message, as admission's details give them; else NULL. */
static json_t *cause_numbers(const char *message)
{
    const char *quota = strstr(message, "exceeded quota: ");
    if (!quota)
        return NULL;
    quota += strlen("exceeded quota: ");
    scoped_json *requested = amounts_after(quota, " requested: ");
    scoped_json *used = amounts_after(quota, " used: ");
    scoped_json *hard = amounts_after(quota, " limited: ");
    scoped_json *exceeded = json_array();
    const char *resource = NULL;
    json_t *amount = NULL;
    json_object_foreach (requested, resource, amount)
        json_array_append_new(exceeded,
                              json_pack("{ss#sssOsO?sO}", "quota", quota, (int)strcspn(quota, ","),
                                        "resource", resource, "requested", amount, "used",
                                        json_object_get(used, resource), "hard",
                                        json_object_get(hard, resource)));
    return json_array_size(exceeded) ? json_pack("{sO}", "exceeded", exceeded) : NULL;
}

void events_add(struct events *events, const struct object *owner, const struct kind *kind,
                struct object_meta object)
{
    struct rows rows = db_rows(owner->pool, owner->evaluation->db, sql_findings_events,
                               ARG(kind, kind->name), ARGS(object_meta, &object));
    for_each (row, rows)
        *list_add(owner->pool, *events) = *FROM_ROW(event, row);
}

struct finding symptom_finding(const struct symptom *symptom, json_t *details)
{
    const struct object *owner = symptom->owner;
    const struct policy *policy =
        evaluation_policy(owner->evaluation, owner->meta.namespace, owner->facts.labels, NULL);
    json_object_update(details, symptom->details);
    set_flag(details, "nodeAutoscaling", symptom->node_coming);
    return (struct finding){&owner->kind,
                            owner->meta,
                            .cause = symptom->cause ? symptom->cause : CAUSE_UNKNOWN,
                            .details = details,
                            .since = symptom->since,
                            .since_expires = symptom->since_expires,
                            .policy = policy->name,
                            .wait_seconds = policy->scale_outs.stuck_after};
}

/* The oldest Event gives the time. True while there is no cause, so the newest gives the words. */
static bool take_event(struct symptom *symptom, const struct event *event)
{
    int64_t first_at = event->first_at;
    if (first_at && (!symptom->since || (symptom->since_expires && first_at < symptom->since))) {
        symptom->since = first_at;
        symptom->since_expires = true;
    }
    return !symptom->cause;
}

void symptom_of_refusal(struct symptom *symptom, const struct demand *demand, struct events events)
{
    struct admission admission = admission_try(symptom->owner, demand);
    if (admission.verdict == ADMISSION_REFUSED) {
        symptom->cause = admission.cause;
        symptom->refusal = admission.message;
        symptom->text = admission_explain(symptom->owner, &admission);
        symptom->details = admission.details;
    }
    /* An Event knows what the template cannot show, such as a sidecar that a webhook adds. */
    for_each (event, events) {
        if (!text_equal(event->reason, "FailedCreate") || !take_event(symptom, event))
            continue;
        const char *verdict = strstr(event->message, "is forbidden: ");
        symptom->cause = cause_in(event->message, refusal_phrases);
        symptom->details = pool_json(symptom->owner->pool, cause_numbers(event->message));
        describe(symptom, "%s%s", verdict ? verdict + strlen("is forbidden: ") : event->message,
                 symptom->details && admission.verdict == ADMISSION_ADMITTED
                     ? " (says an Event; the template as it is written would fit now)"
                     : "");
    }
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
                take_event(symptom, event);
                failure = text_or(failure, text_or(event->message, NULL));
            }
        }
        if (failure || facts->node_selected) {
            symptom->cause = CAUSE_STORAGE;
            describe(symptom, "%s; claim %s has no volume: %s", symptom->text,
                     row_text(claim, "name"), text_or(failure, "its provisioner does not answer"));
            return;
        }
    }
}

static void diagnose_unscheduled(struct symptom *symptom, struct object_meta pod,
                                 const struct pod_facts *facts, struct rows claims)
{
    const struct unscheduled *condition = &facts->unscheduled;
    if (condition->pod) {
        /* What follows, about preemption, is the same story again. */
        const char *message = text_or(condition->message, "");
        const char *rest =
            text_or(strstr(message, ". no new claims"), strstr(message, ". preemption:"));
        scoped_text *obstacles =
            text_format("%.*s", (int)(rest ? rest - message : INT32_MAX), message);
        symptom->cause = text_equal(condition->reason, "SchedulingGated")
                             ? CAUSE_SCHEDULING_GATED
                             : cause_in(obstacles, scheduling_phrases);
        symptom->since = condition->since ? condition->since : facts->object.created;
        describe(symptom, "pod %s cannot be scheduled: %s", pod.name,
                 text_or(obstacles, text_or(condition->reason, "")));
    } else {
        describe(symptom, "pod %s is Pending, with no word from the scheduler", pod.name);
    }
    if (!symptom->cause || symptom->cause == CAUSE_STORAGE)
        diagnose_claims(symptom, claims);

    struct events events = {0};
    events_add(&events, symptom->owner, &kind_pod, pod);
    for_each (event, events) {
        symptom->node_coming |=
            text_equal(event->reason, "TriggeredScaleUp") || text_equal(event->reason, "Nominated");
        if (text_equal(event->reason, "FailedScheduling") && take_event(symptom, event)) {
            symptom->cause = cause_in(event->message, scheduling_phrases);
            describe(symptom, "%s but an Event: %s", symptom->text, event->message);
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

void symptom_of_pod(struct symptom *symptom, struct object_meta pod, const struct pod_facts *facts,
                    struct rows claims)
{
    if (!facts->scheduled) {
        diagnose_unscheduled(symptom, pod, facts, claims);
        return;
    }
    /* A pod that is merely slow to start is no finding: there must be a sign of failure. */
    symptom->since = facts->ready_changed_at;
    if (!text_equal(facts->phase, "Pending"))
        return;
    struct events events = {0};
    events_add(&events, symptom->owner, &kind_pod, pod);
    for_each (event, events) {
        bool about_volume = text_equal(event->reason, "FailedMount") ||
                            text_equal(event->reason, "FailedAttachVolume");
        if (about_volume && take_event(symptom, event)) {
            symptom->cause = CAUSE_STORAGE;
            describe(symptom, "pod %s cannot mount a volume: %s", pod.name, event->message);
        }
    }
    if (!symptom->text && facts->failing)
        describe(symptom, "pod %s cannot start: %s", pod.name, facts->failing);
}
