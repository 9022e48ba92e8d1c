/* stuck-scale-out and stuck-replica. */
#include "symptom.h"

enum { EXAMINED_REPLICA_LIMIT = 50 };

/* A set that is short of members, with the unbroken run of ordinals at its top that never ran. */
struct short_set {
    struct object object;
    const struct set_facts *facts;
    int64_t lowest; /* of that run; the end of the set's range when there is none */
    bool by_history_alone;
    bool undecided; /* so neither rule reports that run */
};

static struct short_set short_set_of(const struct evaluation *evaluation, const struct row *row)
{
    struct short_set set = {.object = object_of(evaluation, row)};
    set.facts = FROM_JSON(set_facts, row->pool, set.object.stored_facts);
    set.lowest = set.facts->start;
    for_each_row (traced, evaluation->db, sql_sets_traced_ordinals, ARGS(object, &set.object),
                  ARGS(set_facts, set.facts)) {
        int64_t ordinal = row_number(traced, "ordinal");
        enum replica_past past =
            replica_past(replica_load(traced->pool, &set.object, set.facts, ordinal));
        if (past == REPLICA_MAY_HAVE_RUN) {
            set.lowest = ordinal + 1;
            return set;
        }
        set.undecided |= past == REPLICA_UNDECIDED;
        set.by_history_alone |= past == REPLICA_NOT_SEEN_TO_RUN;
    }
    return set;
}

static struct finding finding_about(const struct replica *replica, const struct symptom *symptom,
                                    struct revert revert)
{
    revert.replicas = KNOWN(replica->facts->replicas);
    revert.ordinal = KNOWN(replica->ordinal);
    revert.pod = replica->meta.name;
    json_t *details = pool_json(replica->set.pool, TO_JSON(revert, &revert, NULL));
    struct finding finding = symptom_finding(symptom, details);
    finding.part = replica->meta.name;
    return finding;
}

static void examine_scale_out(const struct evaluation *evaluation, const struct row *row)
{
    struct short_set set = short_set_of(evaluation, row);
    if (set.undecided || set.lowest >= set.facts->start + set.facts->replicas)
        return;
    const struct replica *lowest = replica_load(row->pool, &set.object, set.facts, set.lowest);
    struct symptom symptom = replica_symptom(lowest);
    if (!symptom.text)
        return;
    long long replicas = set.facts->replicas;
    struct revert revert = {.only_by_name = set.by_history_alone,
                            .revert_to = set.lowest - set.facts->start};
    scoped_text *advice = text_format(
        "%s", symptom.node_coming ? "Wait for the node, or find out why it does not come"
                                  : causes[symptom.cause].remedy);
    if (revert.revert_to > 0) {
        scoped_text *back = replica_way_back(lowest, symptom.cause, &revert);
        bool risks_data = set.by_history_alone && set.facts->deletes_claims_when_scaled;
        text_append(&advice, "; or", "%s %s",
                    risks_data ? ", if its claims may be deleted with it," : "", back);
    }
    struct finding finding = finding_about(lowest, &symptom, revert);
    finding.message =
        pool_format(row->pool, "%lld of %lld replica%s never ran; %s", replicas - revert.revert_to,
                    replicas, text_plural(replicas), symptom.text);
    finding.advice = advice;
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_scale_out = {"stuck-scale-out",
                                          SEVERITY_WARNING,
                                          {&kind_claim, &kind_pod, &kind_stateful_set},
                                          sql_sets_short_of_members,
                                          .examine = examine_scale_out};

struct longest_stuck {
    int64_t ordinal, since; /* INT64_MAX while none is stuck */
    int examined;
};

static void consider(struct longest_stuck *longest, const struct short_set *set, int64_t ordinal)
{
    scoped_pool pool = {0};
    const struct replica *replica = replica_load(&pool, &set->object, set->facts, ordinal);
    struct symptom symptom = replica_symptom(replica);
    struct finding finding = finding_about(replica, &symptom, (struct revert){0});
    int64_t since = symptom.text ? finding_since(set->object.evaluation, finding) : INT64_MAX;
    if (since < longest->since)
        *longest = (struct longest_stuck){ordinal, since, longest->examined};
    longest->examined++;
}

/* Among the ordinals whose pod is not available, and the first of each stretch with no pod. */
static struct longest_stuck find_longest_stuck(const struct short_set *set)
{
    struct longest_stuck longest = {.since = INT64_MAX};
    int64_t expected = set->facts->start;
    struct rows pods = db_rows(set->object.pool, set->object.evaluation->db, sql_sets_pods_below,
                               ARGS(object, &set->object), ARG(ordinal, set->lowest));
    for_each (pod, pods) {
        if (longest.examined >= EXAMINED_REPLICA_LIMIT)
            return longest;
        int64_t ordinal = row_number(pod, "ordinal");
        if (ordinal > expected)
            consider(&longest, set, expected);
        if (!row_flag(pod, "available"))
            consider(&longest, set, ordinal);
        expected = ordinal + 1;
    }
    if (expected < set->lowest)
        consider(&longest, set, expected);
    return longest;
}

static void examine_replicas(const struct evaluation *evaluation, const struct row *row)
{
    struct short_set set = short_set_of(evaluation, row);
    struct longest_stuck longest = find_longest_stuck(&set);
    if (longest.since == INT64_MAX)
        return;
    const struct replica *replica =
        replica_load(row->pool, &set.object, set.facts, longest.ordinal);
    struct symptom symptom = replica_symptom(replica);
    bool in_rollout = replica_in_rollout(replica);
    struct finding finding =
        finding_about(replica, &symptom, (struct revert){.rollout = in_rollout});
    finding.message =
        pool_format(row->pool, "%s%s", in_rollout ? "the rollout is stuck: " : "", symptom.text);
    finding.advice = pool_format(
        row->pool,
        "%s. This member may have run before and may hold data, so do not scale in to be rid "
        "of it.%s",
        causes[symptom.cause].remedy,
        in_rollout
            ? " If the new template is at fault, roll it back, and then delete the stuck pod."
            : "");
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_replica = {"stuck-replica",
                                        SEVERITY_CRITICAL,
                                        {&kind_claim, &kind_pod, &kind_stateful_set},
                                        sql_sets_short_of_members,
                                        .examine = examine_replicas};
