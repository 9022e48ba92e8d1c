/* stuck-scale-out and stuck-replica. */
#include "symptom.h"

/* A member that runs, and may be catching up, gets so many times stuckAfter. */
enum { EXAMINED_REPLICA_LIMIT = 50, SLOW_START_FACTOR = 4 };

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
    if (!symptom.text || symptom.quiet)
        return;
    long long replicas = set.facts->replicas;
    struct revert revert = {.only_by_name = set.by_history_alone,
                            .revert_to = set.lowest - set.facts->start};
    scoped_text *more = text_format("%s", symptom.command ? "." : "");
    if (revert.revert_to > 0) {
        const struct row *evidence =
            db_row(row->pool, evaluation->db, sql_sets_revert_evidence, ARGS(object, &set.object),
                   ARGS(set_facts, set.facts), ARG(ordinal, set.lowest),
                   ARG(requests, template_requests(&set.object)));
        revert.seen_smaller = lowest->first_seen_smaller.known;
        scoped_text *back =
            workload_way_back(&set.object, set.facts, evidence, symptom.cause, &revert);
        bool risks_data = set.by_history_alone && set.facts->deletes_claims_when_scaled;
        if (symptom.outdated)
            revert.revert_obstacle = "its template has changed since the pod was made, so deleting "
                                     "that pod may be all it needs";
        else
            text_append(&more, "; or", "%s %s",
                        risks_data ? ", if its PVCs may be deleted with it," : "", back);
    }
    struct finding finding = finding_about(lowest, &symptom, revert);
    symptom_add_fits(&symptom, finding.details, replicas);
    finding.message =
        pool_format(row->pool, "%lld of %lld replica%s never ran; %s", replicas - revert.revert_to,
                    replicas, text_plural(replicas), symptom.text);
    finding.advice = symptom_advice(&symptom, more);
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

/* With OrderedReady, the ordinals above one that is not Ready get no pod. */
struct waiting {
    int64_t ordinals;
    bool ran_before;
};

static struct waiting waiting_behind(const struct short_set *set, int64_t ordinal)
{
    const struct row *row =
        db_row(set->object.pool, set->object.evaluation->db, sql_sets_pods_above,
               ARGS(object, &set->object), ARG(ordinal, ordinal), ARG(lowest, set->lowest));
    if (set->facts->parallel)
        return (struct waiting){0};
    return (struct waiting){set->facts->start + set->facts->replicas - ordinal - 1 -
                                row_number(row, "pods"),
                            set->lowest - ordinal - 1 > row_number(row, "old_pods")};
}

/* A pod that merely takes its time is a finding only where the set waits for it. */
static bool is_stuck(const struct short_set *set, const struct replica *replica,
                     const struct symptom *symptom)
{
    if (!symptom->text || !symptom->quiet)
        return symptom->text;
    return symptom->cause != CAUSE_TERMINATING &&
           (replica_in_rollout(replica) || waiting_behind(set, replica->ordinal).ordinals > 0);
}

static void consider(struct longest_stuck *longest, const struct short_set *set, int64_t ordinal)
{
    scoped_pool pool = {0};
    const struct replica *replica = replica_load(&pool, &set->object, set->facts, ordinal);
    struct symptom symptom = replica_symptom(replica);
    struct finding finding = finding_about(replica, &symptom, (struct revert){0});
    int64_t since = is_stuck(set, replica, &symptom)
                        ? finding_since(set->object.evaluation, finding)
                        : INT64_MAX;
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
    struct waiting waiting =
        replica->pod ? waiting_behind(&set, longest.ordinal) : (struct waiting){0};
    bool only_slow = symptom.quiet && replica->pod && text_equal(replica->pod->phase, "Running");
    if (only_slow && !waiting.ran_before)
        finding.wait_seconds *= SLOW_START_FACTOR;
    finding.severity = only_slow && !waiting.ran_before ? SEVERITY_WARNING : SEVERITY_NONE;
    finding.message = pool_format(row->pool, "%s%s",
                                  !in_rollout ? ""
                                  : only_slow ? "the rollout waits: "
                                              : "the rollout is stuck: ",
                                  symptom.text);
    if (waiting.ordinals > 0)
        finding.message = pool_format(row->pool, "%s; %lld later member%s no pod until it is Ready",
                                      finding.message, (long long)waiting.ordinals,
                                      waiting.ordinals == 1 ? " gets" : "s get");
    scoped_text *more = text_format(
        ". This member may have run before and may hold data, so do not scale in to remove it.%s",
        only_slow && waiting.ran_before
            ? " If it needs the other members to become Ready, they must start together: delete "
              "the set with --cascade=orphan, and make it again with podManagementPolicy: Parallel."
        : in_rollout && !only_slow && !symptom.outdated
            ? " If the new template is at fault, roll it back, and then delete the stuck pod."
            : "");
    finding.advice = symptom_advice(&symptom, more);
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_replica = {"stuck-replica",
                                        SEVERITY_CRITICAL,
                                        {&kind_claim, &kind_pod, &kind_stateful_set},
                                        sql_sets_short_of_members,
                                        .examine = examine_replicas};
