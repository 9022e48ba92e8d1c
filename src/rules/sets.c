/* stuck-scale-out and stuck-replica. */
#include "rules.h"

#include "cause.h"
#include "embedded.h"
#include "field.h"
#include "replica.h"
#include "text.h"

#include <string.h>

enum { EXAMINED_REPLICA_LIMIT = 50 };

/* The unbroken run of ordinals at the top of a set that never ran. */
struct fresh_run {
    int64_t lowest; /* the set's end_ordinal when there is none */
    bool by_history_alone;
    bool undecided; /* so neither rule reports it */
};

static struct fresh_run find_fresh_run(const struct judge *judge, const json_t *set)
{
    struct fresh_run run = {.lowest = field_int(set, "start", 0)};
    for_each_row (traced, judge->db, sql_sets_traced_ordinals, set) {
        scoped_replica replica = replica_load(judge, set, field_int(traced, "ordinal", 0));
        enum replica_past past = replica_past(&replica);
        if (past == REPLICA_MAY_HAVE_RUN) {
            run.lowest = field_int(traced, "ordinal", 0) + 1;
            return run;
        }
        run.undecided |= past == REPLICA_UNDECIDED;
        run.by_history_alone |= past == REPLICA_NOT_SEEN_TO_RUN;
    }
    return run;
}

static struct finding finding_about(const struct replica *replica, const struct symptom *symptom,
                                    json_t *details)
{
    struct finding finding = symptom_finding(symptom, replica->judge, details);
    finding.kind = "StatefulSet";
    finding.object = replica->set;
    finding.part = field_text(replica->row, "name");
    return finding;
}

static json_t *replica_details(const struct replica *replica)
{
    json_t *details = json_object();
    set_copy(details, "replicas", field(replica->set, "replicas"));
    set_copy(details, "ordinal", field(replica->row, "ordinal"));
    set_copy(details, "pod", field(replica->row, "name"));
    return details;
}

static void report_scale_out(const struct replica *lowest, const struct symptom *symptom,
                             const struct fresh_run *run)
{
    long long replicas = field_int(lowest->set, "replicas", 0);
    long long revert_to = run->lowest - field_int(lowest->set, "start", 0);
    scoped_json *details = replica_details(lowest);

    set_flag(details, "onlyByName", run->by_history_alone);
    scoped_text *message = text_format("%lld of %lld replica%s never ran; %s", replicas - revert_to,
                                       replicas, text_plural(replicas), symptom->text);
    scoped_text *advice = text_format(
        "%s", symptom->node_coming ? "Wait for the node, or find out why it does not come"
                                   : cause_remedy(symptom->cause));
    if (revert_to > 0) {
        set_int(details, "revertTo", revert_to);
        scoped_text *back = replica_way_back(lowest, symptom, details);
        bool risks_data =
            run->by_history_alone && field(lowest->set, "facts.deletesClaimsWhenScaled");
        text_append(&advice, "; or", "%s %s",
                    risks_data ? ", if its claims may be deleted with it," : "", back);
    }
    struct finding finding = finding_about(lowest, symptom, details);
    finding.message = message;
    finding.advice = advice;

    finding_add(lowest->judge, &finding);
}

void stuck_scale_out_detect(const struct judge *judge)
{
    for_each_row (set, judge->db, sql_sets_short_of_members, judge->run) {
        struct fresh_run run = find_fresh_run(judge, set);
        if (run.undecided || run.lowest >= field_int(set, "end_ordinal", 0))
            continue;
        scoped_replica lowest = replica_load(judge, set, run.lowest);
        scoped_symptom symptom = replica_symptom(&lowest);
        if (symptom.text)
            report_scale_out(&lowest, &symptom, &run);
    }
}

/* The ordinals under `end` whose pod is not available, and the first of each stretch with none. */
static json_t *ailing_ordinals(const struct judge *judge, json_t *set, int64_t end)
{
    json_t *ordinals = json_array();
    int64_t expected = field_int(set, "start", 0);
    scoped_json *key = json_copy(set);
    set_int(key, "ordinal", end);
    for_each_row (pod, judge->db, sql_sets_pods_below, key) {
        if (json_array_size(ordinals) >= EXAMINED_REPLICA_LIMIT)
            return ordinals;
        if (field_int(pod, "ordinal", 0) > expected)
            json_array_append_new(ordinals, json_integer(expected));
        if (!field_true(pod, "available"))
            json_array_append(ordinals, field(pod, "ordinal"));
        expected = field_int(pod, "ordinal", 0) + 1;
    }
    if (expected < end)
        json_array_append_new(ordinals, json_integer(expected));
    return ordinals;
}

/* -1 when none is stuck. */
static int64_t longest_stuck(const struct judge *judge, json_t *set)
{
    scoped_json *ordinals = ailing_ordinals(judge, set, find_fresh_run(judge, set).lowest);
    int64_t chosen = -1;
    int64_t earliest = INT64_MAX;
    for_each_item (ordinal, ordinals) {
        scoped_replica replica = replica_load(judge, set, json_integer_value(ordinal));
        scoped_symptom symptom = replica_symptom(&replica);
        struct finding finding = finding_about(&replica, &symptom, NULL);
        int64_t since = symptom.text ? finding_since(judge, &finding) : INT64_MAX;
        if (since < earliest) {
            earliest = since;
            chosen = json_integer_value(ordinal);
        }
    }
    return chosen;
}

void stuck_replica_detect(const struct judge *judge)
{
    for_each_row (set, judge->db, sql_sets_short_of_members, judge->run) {
        int64_t ordinal = longest_stuck(judge, set);
        if (ordinal < 0)
            continue;
        scoped_replica replica = replica_load(judge, set, ordinal);
        scoped_symptom symptom = replica_symptom(&replica);
        scoped_json *details = replica_details(&replica);
        scoped_text *advice =
            text_format("%s. This member may have run before and may hold data, so do "
                        "not scale in to be rid of it.",
                        cause_remedy(symptom.cause));
        bool in_rollout = replica_in_rollout(&replica);
        scoped_text *message =
            text_format("%s%s", in_rollout ? "the rollout is stuck: " : "", symptom.text);
        set_flag(details, "rollout", in_rollout);
        if (in_rollout)
            text_append(
                &advice, " ",
                "If the new template is at fault, roll it back, and then delete the stuck pod.");
        struct finding finding = finding_about(&replica, &symptom, details);
        finding.message = message;
        finding.advice = advice;

        finding_add(judge, &finding);
    }
}
