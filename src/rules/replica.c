#include "replica.h"

#include "admission.h"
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
    replica.pod = field(replica.row, "facts");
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
    enum replica_past past = REPLICA_NEVER_RAN;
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

static json_t *missing_demand(const struct replica *replica)
{
    json_t *demand = json_array();
    scoped_json *present = json_object();
    for_each_item (claim, replica->claims)
        set_flag(present, field_string(claim, "name"), true);
    for_each_item (template, field(replica->set, "aside.templates")) {
        scoped_text *name = text_format("%s-%s", field_string(template, "name"),
                                        field_string(replica->row, "name"));
        demand_add(demand, "claim", json_incref(template), !json_object_get(present, name));
    }
    demand_add(demand, "pod", json_incref(field(replica->set, "aside.pod")), 1);
    return demand;
}

static void diagnose_missing(const struct replica *replica, struct symptom *symptom)
{
    scoped_json *all_events = symptom_events(replica->judge, "StatefulSet", replica->key);
    scoped_json *events = json_array();
    for_each_item (event, all_events)
        if (!names_another_pod(replica, field_string(event, "message")))
            json_array_append(events, event);
    scoped_json *demand = missing_demand(replica);
    symptom_of_refusal(symptom, replica->judge, replica->set, demand, events);

    scoped_text *why = symptom->text;
    symptom->text = text_format("pod %s %s%s", field_string(replica->row, "name"),
                                why ? "is refused: "
                                    : "does not exist, and neither a quota nor an Event says why",
                                text_or(why, ""));

    /* Events from before a snapshot in which nothing was missing may still be about. */
    set_time(replica->key, "since", symptom->since);
    scoped_json *whole = db_row(replica->judge->db, sql_sets_last_seen_whole, replica->key);
    symptom->since = field_int(whole, "taken_at", symptom->since);
}

struct symptom replica_symptom(const struct replica *replica)
{
    struct symptom symptom = {0};
    const json_t *pod = replica->pod;
    if (field(pod, "deleted") || field(pod, "ready"))
        return symptom;
    if (pod)
        symptom_of_pod(&symptom, replica->judge, replica->row, replica->claims);
    else if (!waits_its_turn(replica))
        diagnose_missing(replica, &symptom);
    if (pod && !symptom.text && replica_in_rollout(replica))
        symptom.text = text_format("pod %s is not Ready: %s", field_string(replica->row, "name"),
                                   text_or(field_text(pod, "failing"), field_string(pod, "phase")));
    return symptom;
}
