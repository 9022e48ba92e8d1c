#include "replica.h"

#include "cause.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

#include <string.h>

/* The controller makes a claim just before its pod, and times have whole seconds. */
enum { BORN_TOGETHER_SECONDS = 2 };

struct replica replica_load(const struct judge *judge, const json_t *set, int64_t ordinal)
{
    struct replica replica = {.judge = judge, .set = set, .key = json_copy((json_t *)set)};
    set_int(replica.key, "ordinal", ordinal);
    replica.row = db_row(judge->db, sql_sets_member, replica.key);
    replica.claims = db_rows(judge->db, sql_sets_member_claims, replica.key);
    replica.pod = field(replica.row, "pod");
    return replica;
}

void replica_drop(struct replica *replica)
{
    json_decref(replica->key);
    json_decref(replica->row);
    json_decref(replica->claims);
}

/* No earlier pod had the time to use such a claim. */
static bool born_with_pod(const struct replica *replica, const json_t *claim)
{
    int64_t created = field_int(claim, "facts.created", 0);
    int64_t lead_seconds = field_int(replica->pod, "created", -1) - created;
    scoped_text *own_volume = text_format("pvc-%s", field_string(claim, "uid"));
    return created && lead_seconds >= 0 && lead_seconds <= BORN_TOGETHER_SECONDS &&
           !field(claim, "facts.dataSource") && field_is(claim, "facts.volume", own_volume);
}

static bool came_after_smaller_set(const struct replica *replica, const json_t *claim)
{
    return !replica->pod && !field(replica->row, "retired") &&
           field_int(replica->row, "first_seen_smaller", INT64_MAX) <
               field_int(claim, "first_snapshot", 0);
}

enum replica_past replica_past(const struct replica *replica)
{
    bool seen_scheduled = field_int(replica->row, "retired", 1) == 0;
    if (field(replica->pod, "scheduled") || seen_scheduled)
        return REPLICA_MAY_HAVE_RUN;
    enum replica_past past =
        field(replica->row, "retired") ? REPLICA_NOT_SEEN_TO_RUN : REPLICA_NEVER_RAN;
    for_each_item (claim, replica->claims) {
        if (field(claim, "facts.unbound"))
            continue;
        if (field(claim, "seen_mounted"))
            return REPLICA_MAY_HAVE_RUN;
        if (born_with_pod(replica, claim)) {
            if (finding_misses(replica->judge, "PersistentVolume"))
                return REPLICA_UNDECIDED;
            if (field_int(claim, "volume.created", 0) >= field_int(claim, "facts.created", 0))
                continue;
        }
        if (!came_after_smaller_set(replica, claim))
            return REPLICA_MAY_HAVE_RUN;
        past = REPLICA_NOT_SEEN_TO_RUN;
    }
    return past;
}

bool replica_in_rollout(const struct replica *replica)
{
    const char *update = field_text(replica->set, "facts.updateRevision");
    const char *current = field_text(replica->set, "facts.currentRevision");
    return current && update && !text_equal(current, update) &&
           (!replica->pod || field_is(replica->pod, "revision", update));
}

/* The newest first. */
static json_t *events_about(const struct replica *replica, const char *kind, const json_t *object)
{
    scoped_json *parameters = json_copy((json_t *)object);
    set_text(parameters, "kind", kind);
    return db_rows(replica->judge->db, sql_findings_events, parameters);
}

/* Events come newest first: the first one gives the words, and the oldest gives the time. */
static bool take_event(struct symptom *symptom, const json_t *event)
{
    int64_t first_at = field_int(event, "first_at", 0);
    if (first_at && (!symptom->since || (symptom->since_expires && first_at < symptom->since))) {
        symptom->since = first_at;
        symptom->since_expires = true;
    }
    return !symptom->cause;
}

static bool waits_its_turn(const struct replica *replica)
{
    if (field(replica->set, "facts.parallel"))
        return false;
    int64_t unavailable =
        field_int(replica->key, "ordinal", 0) - field_int(replica->set, "start", 0);
    for_each_row (pod, replica->judge->db, sql_sets_pods_below, replica->key)
        unavailable -= field_true(pod, "available");
    return unavailable > 0;
}

static bool names_another_pod(const struct replica *replica, const char *message)
{
    scoped_text *any_pod = text_format("Pod %s-", field_string(replica->set, "name"));
    scoped_text *this_pod = text_format("Pod %s ", field_string(replica->row, "name"));
    return strcasestr(message, any_pod) && !strcasestr(message, this_pod);
}

static void diagnose_missing(const struct replica *replica, struct symptom *symptom)
{
    const char *name = field_string(replica->row, "name");
    scoped_json *events = events_about(replica, "StatefulSet", replica->set);
    for_each_item (event, events) {
        const char *message = field_string(event, "message");
        if (!field_is(event, "reason", "FailedCreate") || names_another_pod(replica, message) ||
            !take_event(symptom, event))
            continue;
        const char *verdict = strstr(message, "is forbidden: ");
        symptom->cause = cause_of_refusal(message);
        symptom->text = text_format("pod %s is refused: %s", name,
                                    verdict ? verdict + strlen("is forbidden: ") : message);
    }
    if (!symptom->text)
        symptom->text = text_format("pod %s does not exist, and no Event says why", name);

    /* Events from before a snapshot in which nothing was missing may still be about. */
    set_time(replica->key, "since", symptom->since);
    scoped_json *whole = db_row(replica->judge->db, sql_sets_last_seen_whole, replica->key);
    symptom->since = field_int(whole, "taken_at", symptom->since);
}

static void diagnose_claims(const struct replica *replica, struct symptom *symptom)
{
    for_each_item (claim, replica->claims) {
        if (!field(claim, "facts.unbound"))
            continue;
        scoped_json *events = events_about(replica, "PersistentVolumeClaim", claim);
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

static void diagnose_unscheduled(const struct replica *replica, struct symptom *symptom)
{
    const char *name = field_string(replica->row, "name");
    const json_t *condition = field(replica->pod, "unscheduled");
    if (condition) {
        /* What follows, about preemption, is the same story again. */
        const char *message = field_string(condition, "message");
        const char *rest =
            text_or(strstr(message, ". no new claims"), strstr(message, ". preemption:"));
        scoped_text *obstacles =
            text_format("%.*s", (int)(rest ? rest - message : INT32_MAX), message);
        symptom->cause = cause_of_scheduling(field_text(condition, "reason"), obstacles);
        symptom->since = field_int(condition, "since", field_int(replica->pod, "created", 0));
        symptom->text = text_format("pod %s cannot be scheduled: %s", name,
                                    text_or(obstacles, field_string(condition, "reason")));
    } else {
        symptom->text = text_format("pod %s is Pending, with no word from the scheduler", name);
    }
    if (!symptom->cause || text_equal(symptom->cause, "storage"))
        diagnose_claims(replica, symptom);

    scoped_json *events = events_about(replica, "Pod", replica->row);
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
}

/* A member that is merely slow to start is no finding: there must be a sign of failure. */
static void diagnose_scheduled(const struct replica *replica, struct symptom *symptom)
{
    const json_t *pod = replica->pod;
    const char *name = field_string(replica->row, "name");
    bool pending = field_is(pod, "phase", "Pending");

    symptom->since = field_int(pod, "readyChangedAt", 0);

    scoped_json *events = pending ? events_about(replica, "Pod", replica->row) : NULL;
    for_each_item (event, events) {
        if ((field_is(event, "reason", "FailedMount") ||
             field_is(event, "reason", "FailedAttachVolume")) &&
            take_event(symptom, event)) {
            symptom->cause = "storage";
            symptom->text = text_format("pod %s cannot mount a volume: %s", name,
                                        field_string(event, "message"));
        }
    }
    if (!symptom->text && (replica_in_rollout(replica) || (pending && field(pod, "failing"))))
        symptom->text =
            text_format("pod %s is not Ready: %s", name,
                        text_or(field_text(pod, "failing"), field_string(pod, "phase")));
}

struct symptom replica_symptom(const struct replica *replica)
{
    struct symptom symptom = {0};
    if (field(replica->pod, "deleted") || field(replica->pod, "ready"))
        return symptom;
    if (field(replica->pod, "scheduled"))
        diagnose_scheduled(replica, &symptom);
    else if (replica->pod)
        diagnose_unscheduled(replica, &symptom);
    else if (!waits_its_turn(replica))
        diagnose_missing(replica, &symptom);
    symptom.cause = text_or(symptom.cause, "unknown");
    return symptom;
}

void symptom_drop(struct symptom *symptom)
{
    free(symptom->text);
}
