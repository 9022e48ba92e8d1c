#include "symptom.h"

#include "admission.h"
#include "cause.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

#include <string.h>

void symptom_drop(struct symptom *symptom)
{
    free(symptom->text);
    json_decref(symptom->details);
}

json_t *symptom_events(const struct judge *judge, const char *kind, json_t *object)
{
    scoped_json *parameters = json_copy(object);
    set_format(parameters, "kind", "%.*s", (int)strcspn(kind, "."), kind);
    return db_rows(judge->db, sql_findings_events, parameters);
}

struct finding symptom_finding(const struct symptom *symptom, const struct judge *judge,
                               json_t *details)
{
    json_object_update(details, symptom->details);
    set_flag(details, "nodeAutoscaling", symptom->node_coming);
    return (struct finding){.cause = text_or(symptom->cause, "unknown"),
                            .details = details,
                            .since = symptom->since,
                            .since_expires = symptom->since_expires,
                            .wait_seconds = field_int(judge->policy, "scaleOuts.stuckAfter", 0)};
}

/* The oldest Event gives the time. True while there is no cause, so the newest gives the words. */
static bool take_event(struct symptom *symptom, const json_t *event)
{
    int64_t first_at = field_int(event, "first_at", 0);
    if (first_at && (!symptom->since || (symptom->since_expires && first_at < symptom->since))) {
        symptom->since = first_at;
        symptom->since_expires = true;
    }
    return !symptom->cause;
}

void symptom_of_refusal(struct symptom *symptom, const struct judge *judge, const json_t *object,
                        json_t *demand, json_t *events)
{
    scoped_json *outcome = admission_outcome(judge, object, demand);
    if (field_is(outcome, "verdict", "refused")) {
        symptom->cause = cause_named(field_text(outcome, "cause"));
        symptom->text = scalar_text(field(outcome, "message"));
        symptom->details = json_incref(field(outcome, "details"));
    }
    /* An Event knows what the template cannot show, such as a sidecar that a webhook adds. */
    for_each_item (event, events) {
        if (!field_is(event, "reason", "FailedCreate") || !take_event(symptom, event))
            continue;
        const char *message = field_string(event, "message");
        const char *verdict = strstr(message, "is forbidden: ");
        symptom->cause = cause_of_refusal(message);
        symptom->details = cause_numbers(message);
        symptom->text =
            text_format("%s%s", verdict ? verdict + strlen("is forbidden: ") : message,
                        symptom->details && field_is(outcome, "verdict", "admitted")
                            ? " (says an Event; the template as it is written would fit now)"
                            : "");
    }
}

static void diagnose_claims(struct symptom *symptom, const struct judge *judge, json_t *claims)
{
    for_each_item (claim, claims) {
        if (!field(claim, "facts.unbound"))
            continue;
        scoped_json *events = symptom_events(judge, "PersistentVolumeClaim", claim);
        const char *failure = NULL;
        for_each_item (event, events) {
            if (field_is(event, "reason", "ProvisioningFailed")) {
                take_event(symptom, event);
                failure = text_or(failure, field_text(event, "message"));
            }
        }
        if (failure || field(claim, "facts.nodeSelected")) {
            symptom->cause = "storage";
            text_append(&symptom->text, "; ", "claim %s has no volume: %s",
                        field_string(claim, "name"),
                        text_or(failure, "its provisioner does not answer"));
            return;
        }
    }
}

static void diagnose_unscheduled(struct symptom *symptom, const struct judge *judge, json_t *pod,
                                 json_t *claims)
{
    const char *name = field_string(pod, "name");
    const json_t *condition = field(pod, "facts.unscheduled");
    if (condition) {
        /* What follows, about preemption, is the same story again. */
        const char *message = field_string(condition, "message");
        const char *rest =
            text_or(strstr(message, ". no new claims"), strstr(message, ". preemption:"));
        scoped_text *obstacles =
            text_format("%.*s", (int)(rest ? rest - message : INT32_MAX), message);
        symptom->cause = cause_of_scheduling(field_text(condition, "reason"), obstacles);
        symptom->since = field_int(condition, "since", field_int(pod, "facts.created", 0));
        symptom->text = text_format("pod %s cannot be scheduled: %s", name,
                                    text_or(obstacles, field_string(condition, "reason")));
    } else {
        symptom->text = text_format("pod %s is Pending, with no word from the scheduler", name);
    }
    if (!symptom->cause || text_equal(symptom->cause, "storage"))
        diagnose_claims(symptom, judge, claims);

    scoped_json *events = symptom_events(judge, "Pod", pod);
    for_each_item (event, events) {
        symptom->node_coming |=
            field_is(event, "reason", "TriggeredScaleUp") || field_is(event, "reason", "Nominated");
        if (field_is(event, "reason", "FailedScheduling") && take_event(symptom, event)) {
            symptom->cause = cause_of_scheduling(NULL, field_string(event, "message"));
            text_append(&symptom->text, " ", "but an Event: %s", field_string(event, "message"));
        }
    }
    if (symptom->node_coming)
        text_append(&symptom->text, "; ", "a node autoscaler says that it is adding a node");
    if (text_equal(symptom->cause, "insufficient-resources") && field(condition, "pod"))
        symptom->details =
            json_pack("{so}", "requests", admission_requests(field(condition, "pod")));
}

/* A pod that is merely slow to start is no finding: there must be a sign of failure. */
static void diagnose_scheduled(struct symptom *symptom, const struct judge *judge, json_t *pod)
{
    const char *name = field_string(pod, "name");
    symptom->since = field_int(pod, "facts.readyChangedAt", 0);
    if (!field_is(pod, "facts.phase", "Pending"))
        return;
    scoped_json *events = symptom_events(judge, "Pod", pod);
    for_each_item (event, events) {
        if ((field_is(event, "reason", "FailedMount") ||
             field_is(event, "reason", "FailedAttachVolume")) &&
            take_event(symptom, event)) {
            symptom->cause = "storage";
            symptom->text = text_format("pod %s cannot mount a volume: %s", name,
                                        field_string(event, "message"));
        }
    }
    if (!symptom->text && field(pod, "facts.failing"))
        symptom->text =
            text_format("pod %s cannot start: %s", name, field_string(pod, "facts.failing"));
}

void symptom_of_pod(struct symptom *symptom, const struct judge *judge, json_t *pod, json_t *claims)
{
    if (field(pod, "facts.scheduled"))
        diagnose_scheduled(symptom, judge, pod);
    else
        diagnose_unscheduled(symptom, judge, pod, claims);
}
