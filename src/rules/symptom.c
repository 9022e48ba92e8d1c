#include "symptom.h"

static LAYOUT(event, MEMBER(reason), MEMBER(message), NONZERO(first_at));

static const struct phrase refusal_phrases[] = {
    {"webhook \"", CAUSE_WEBHOOK},
    {"exceeded quota", CAUSE_QUOTA_EXCEEDED},
    {"must specify", CAUSE_QUOTA_NEEDS_REQUESTS},
    {"no PriorityClass with name", CAUSE_MISSING_PRIORITY_CLASS},
    {" usage per ", CAUSE_LIMIT_RANGE},
    {" ratio per ", CAUSE_LIMIT_RANGE},
    {"is being deleted", CAUSE_STORAGE},
    {NULL, CAUSE_UNKNOWN},
};

const struct phrase *phrase_in(const char *text, const struct phrase *phrases)
{
    while (phrases->words && !strcasestr(text, phrases->words))
        phrases++;
    return phrases;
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

const char *symptom_advice(const struct symptom *symptom, const char *more)
{
    const char *remedy = symptom->node_coming
                             ? "Wait for the node, or find out why it does not come"
                             : causes[symptom->cause].remedy;
    return pool_format(symptom->owner->pool, "%s%s%s%s", text_or(symptom->remedy, remedy), more,
                       symptom->command ? " Run: " : "", text_or(symptom->command, ""));
}

bool symptom_take_event(struct symptom *symptom, const struct event *event)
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
        if (!text_equal(event->reason, "FailedCreate") || !symptom_take_event(symptom, event))
            continue;
        const char *verdict = strstr(event->message, "is forbidden: ");
        symptom->cause = phrase_in(event->message, refusal_phrases)->cause;
        symptom->details = pool_json(symptom->owner->pool, cause_numbers(event->message));
        const char *webhook = strstr(event->message, "webhook \"");
        if (webhook)
            symptom->remedy = pool_format(
                symptom->owner->pool,
                strstr(event->message, "failed calling")
                    ? "Bring back the pods behind the %.*s\", which does not answer"
                    : "Change what the %.*s\" denies, or its rule",
                (int)(strlen("webhook \"") + strcspn(webhook + strlen("webhook \""), "\"")),
                webhook);
        describe(symptom, "%s%s", verdict ? verdict + strlen("is forbidden: ") : event->message,
                 symptom->details && admission.verdict == ADMISSION_ADMITTED
                     ? " (says an Event; the template as it is written would fit now)"
                     : "");
    }
}

bool pod_is_well(const struct pod_facts *facts, int64_t now)
{
    return facts->ready && facts->trouble.until <= now;
}

void symptom_of_pod(struct symptom *symptom, struct object_meta pod, const struct pod_facts *facts,
                    struct rows claims)
{
    if (!facts->scheduled && !facts->object.deleted.known)
        symptom_of_unscheduled(symptom, pod, facts, claims);
    else if (!pod_is_well(facts, symptom->owner->evaluation->now))
        symptom_of_scheduled(symptom, pod, facts);
}
