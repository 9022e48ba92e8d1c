/* Which claims are warned, deleted, or freed of their mark. */
#include "types.h"

struct deletion {
    int64_t at, bytes;
    bool made; /* as opposed to promised by a warning, or planned */
};

NAMED_LIST(deletions, struct deletion);

struct candidate {
    struct planner *planner;
    struct deletions *deletions; /* those that count toward the limits */
    const struct row *row;       /* of plan_claims */
    const struct claim *claim;
    const struct claim_timing *timing;
    const struct claim_facts *facts;
    const struct volume_facts *volume;
    const struct volume_policy *policy;
    bool opted_in;
    struct action_details details;
    bool marked; /* it bears, or is about to bear, a warning that counts */
};

static struct action action_on(struct candidate *candidate, const struct action_type *type,
                               enum held_by held_by, int64_t due_at)
{
    return (struct action){.type = type,
                           .object = candidate->claim->meta,
                           .held_by = held_by,
                           .due_at = due_at,
                           .details = &candidate->details};
}

#define propose(candidate, type, due_at, ...)                                                      \
    plan_add((candidate)->planner, action_on(candidate, type, HELD_BY_NOTHING, due_at), __VA_ARGS__)

/* Records why the claim is not deleted now. */
#define hold_back(candidate, held_by, due_at, ...)                                                 \
    plan_add((candidate)->planner, action_on(candidate, &delete_volume, held_by, due_at),          \
             __VA_ARGS__)

/* NULL for a claim that holds no data, or whose data a quarantine would keep. */
static const char *quarantine_problem(const struct candidate *candidate)
{
    if (candidate->details.never_bound)
        return NULL;
    if (!text_equal(candidate->volume->claim.uid, candidate->claim->meta.uid) ||
        !text_equal(candidate->volume->phase, "Bound"))
        return "it may hold data, but no PersistentVolume was seen bound to it that could be "
               "quarantined";
    return candidate->facts->oversized ? QUARANTINE_NO_ROOM : candidate->volume->untrusted;
}

static void take_place(const struct candidate *candidate, int64_t at)
{
    *list_add(&candidate->planner->plan->pool, *candidate->deletions) =
        (struct deletion){.at = at, .bytes = candidate->claim->bytes.value};
}

/* Would a deletion at `at` keep the day before it within the limits? If not, holds it back. */
static bool fits_limits(struct candidate *candidate, int64_t at)
{
    const struct policy *policy = candidate->planner->policy;
    int64_t now = candidate->planner->now;
    int64_t count = 1;
    quantity bytes = candidate->claim->bytes.value;
    for_each (other, *candidate->deletions) {
        /* A deletion that is due now does not wait for one that is only promised. */
        bool promised = other->at > now && !other->made;
        if (other->at > at - DAY_SECONDS && (!promised || at > now)) {
            count++;
            bytes += other->bytes;
        }
    }
    if (count <= policy->limits.volumes && bytes <= policy->limits.storage_bytes)
        return true;
    hold_back(candidate, HELD_BY_LIMITS, count > 1 ? candidate->timing->due_at : 0,
              "the limits of %lld volumes and %s in 24 hours are taken up by claims that were idle "
              "longer",
              (long long)policy->limits.volumes,
              quantity_describe_bytes(policy->limits.storage_bytes).text);
    return false;
}

static void plan_deletion(struct candidate *candidate)
{
    struct planner *planner = candidate->planner;
    const struct claim *claim = candidate->claim;
    take_place(candidate, planner->now);
    if (!candidate->details.never_bound) {
        struct evaluation evaluation = {
            .db = planner->db, .catalogue = planner->catalogue, .now = planner->now};
        struct object_meta volume = {claim->meta.namespace, candidate->facts->volume,
                                     row_text(candidate->row, "volume_uid")};
        struct purge_verdict verdict =
            purge_foresee(candidate->row->pool, &evaluation, claim, volume.name, candidate->volume);
        candidate->details.holds = verdict.holds;
        plan_release(planner, claim, volume, verdict.reason);
    }
    propose(candidate, &delete_volume, 0, "%s: %s; %s%s",
            quantity_describe_bytes(claim->bytes.value).text, claim->reason,
            candidate->details.never_bound ? "it was never bound, so it holds no data"
                                           : "its volume goes into quarantine",
            row_flag(candidate->row, "unsearched") ? "; warning: " UNSEARCHED : "");
}

/* The date of a warning that another database may have given, or 0. */
static int64_t foreign_warning(const struct candidate *candidate)
{
    return candidate->timing->own_mark ? 0 : time_of(candidate->claim->memory.mark);
}

static void plan_warning(struct candidate *candidate, int64_t date)
{
    struct action_details *details = &candidate->details;
    details->beside_another = foreign_warning(candidate) >= candidate->planner->now;
    date = details->beside_another ? foreign_warning(candidate) : date;
    details->mark = pool_copy(candidate->row->pool, time_format(date).text);
    details->notice = KNOWN(candidate->policy->notice);
    propose(candidate, &warn_volume, candidate->timing->due_at,
            "%s; %s is told that it is deleted after %s", candidate->claim->reason,
            text_or(candidate->claim->contact, "its owner"), details->mark);
    details->follows_on = true;
    candidate->marked = true;
}

static void plan_with_notice(struct candidate *candidate)
{
    const struct policy *policy = candidate->planner->policy;
    const struct claim_timing *timing = candidate->timing;
    int64_t now = candidate->planner->now;
    int64_t after_notice = now + candidate->policy->notice;
    int64_t grace_end = claim_grace_end(policy, candidate->claim, timing, now);
    candidate->marked = timing->warned_at;
    if (candidate->marked) {
        candidate->details.mark = candidate->facts->delete_after;
    } else if (grace_end <= after_notice) {
        /* Only as many are warned as can go when they fall due. */
        if (!fits_limits(candidate, after_notice))
            return;
        plan_warning(candidate, after_notice);
    }

    if (timing->due_at <= now) {
        if (fits_limits(candidate, now))
            plan_deletion(candidate);
        else
            take_place(candidate, now + DAY_SECONDS);
        return;
    }
    /* A date that a tenant may have moved far ahead reserves nothing. */
    if (candidate->marked && time_of(candidate->details.mark) <= after_notice + HOUR_SECONDS)
        take_place(candidate, timing->due_at);
    if (candidate->marked && claim_notice_end(policy, candidate->claim, timing, now) >= grace_end)
        hold_back(candidate, HELD_BY_NOTICE, timing->due_at, "its contact has %s of notice",
                  duration_format(candidate->policy->notice).text);
    else
        hold_back(candidate, HELD_BY_GRACE, timing->due_at,
                  "it was observed idle for %s, of the %s that it needs",
                  duration_format(timing->idle_seconds.value).text,
                  duration_format(candidate->policy->grace).text);
}

static void plan_never_bound(struct candidate *candidate)
{
    if (candidate->timing->due_at > candidate->planner->now)
        hold_back(candidate, HELD_BY_GRACE, candidate->timing->due_at,
                  "it was never bound, and needs %s of observed idle time",
                  duration_format(candidate->policy->never_bound_grace).text);
    else if (fits_limits(candidate, candidate->planner->now))
        plan_deletion(candidate);
}

/* Asking on every run would take a place in the limits from a claim that can go. */
static void plan_refused(struct candidate *candidate)
{
    candidate->marked = candidate->timing->warned_at;
    hold_back(candidate, HELD_BY_REFUSED_BEFORE, candidate->timing->due_at,
              "it is asked again after a day: %s", row_text(candidate->row, "refusal"));
}

/* A warning that was given stands, so that one failed list does not start the notice again. */
static void plan_unsearched(struct candidate *candidate)
{
    candidate->marked = candidate->timing->warned_at;
    hold_back(candidate, HELD_BY_UNSEARCHED, 0, UNSEARCHED);
}

static void plan_unattended(struct candidate *candidate)
{
    const struct claim *claim = candidate->claim;
    if (claim->only_by_name)
        hold_back(candidate, HELD_BY_ONLY_BY_NAME, 0, "it goes only by name: %s",
                  claim->only_by_name);
    else if (!candidate->timing->due_at)
        hold_back(candidate, HELD_BY_CLASS, 0, "its class, %s, is not in volumes.delete",
                  claim_class_names[claim->class]);
    else if (!candidate->opted_in)
        hold_back(candidate, HELD_BY_OPT_IN, 0, NOT_OPTED_IN);
    else if (!claim->bytes.known ||
             claim->bytes.value > candidate->planner->policy->limits.storage_bytes)
        hold_back(candidate, HELD_BY_LIMITS, 0,
                  "it is larger than limits.storage, or of unknown size, so it goes only by name");
    else if (quarantine_problem(candidate))
        hold_back(candidate, HELD_BY_QUARANTINE, 0, "%s", quarantine_problem(candidate));
    else if (row_flag(candidate->row, "unsearched"))
        plan_unsearched(candidate);
    else if (candidate->timing->refused_at + DAY_SECONDS > candidate->planner->now)
        plan_refused(candidate);
    else if (candidate->details.never_bound)
        plan_never_bound(candidate);
    else
        plan_with_notice(candidate);
}

static void plan_named(struct candidate *candidate)
{
    const struct claim *claim = candidate->claim;
    if (!claim_is_stranded(claim))
        hold_back(candidate, HELD_BY_VERDICT, 0, "it is %s: %s", claim_state_names[claim->state],
                  claim->reason);
    else if (quarantine_problem(candidate))
        hold_back(candidate, HELD_BY_QUARANTINE, 0, "%s", quarantine_problem(candidate));
    else
        plan_deletion(candidate);
    if (claim_is_stranded(claim) && row_flag(candidate->row, "unsearched"))
        log_message("warning: %s/%s: %s", claim->meta.namespace, claim->meta.name, UNSEARCHED);
}

/* Keeps the marks on a claim true. */
static void plan_marks(struct candidate *candidate)
{
    const struct claim *claim = candidate->claim;
    const struct claim_facts *facts = candidate->facts;
    if (!candidate->opted_in || claim->state == CLAIM_UNKNOWN || claim->state == CLAIM_TERMINATING)
        return;
    /* Only a reason that every database can see takes another's warning back. */
    bool left_to_another = foreign_warning(candidate) && claim_is_stranded(claim) &&
                           !(claim->only_by_name && (facts->kept_by_tool || facts->only_by_name));
    if (facts->delete_after && !candidate->marked && !left_to_another)
        propose(candidate, &unwarn_volume, 0, "its warning no longer stands; it is %s: %s",
                claim_state_names[claim->state], claim->reason);
    const char *lasting = claim->memory.only_by_name;
    const char *reason = text_or(lasting, claim->memory.retain_alarm);
    if (claim_is_stranded(claim) && reason &&
        (!facts->only_by_name || (lasting && candidate->details.alarm_marked)))
        propose(candidate, &mark_volume, 0, "%s", reason);
}

static void plan_claim(struct planner *planner, struct deletions *deletions, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    const struct holder *owner = &claim->memory.owner;
    struct candidate candidate = {
        .planner = planner,
        .deletions = deletions,
        .row = row,
        .claim = claim,
        .timing = FROM_ROW(claim_timing, row),
        .facts = facts,
        .volume = FROM_COLUMN(volume_facts, row, "volume_facts"),
        .policy = policy_for(planner->policy, claim->meta),
        .opted_in = policy_opts_in(planner->policy, claim->meta.namespace,
                                   FROM_COLUMN(namespace_facts, row, "namespace_facts")->opted_in),
        .details = {.bytes = claim->bytes,
                    .class = claim_class_names[claim->class],
                    .storage_class = claim->storage_class,
                    .contact = claim->contact,
                    .idle_since = claim->idle_since,
                    .volume = facts->volume,
                    .namespace_uid = row_text(row, "namespace_uid"),
                    .alarm_marked = claim_mark_is_retain_alarm(facts->only_by_name),
                    .never_bound = claim->never_bound.value}};
    if (owner->kind)
        candidate.details.former_owner =
            pool_format(row->pool, "%s/%s", owner->kind, text_or(owner->name, ""));
    if (planner->target) {
        plan_named(&candidate);
        return;
    }
    if (claim_is_stranded(claim))
        plan_unattended(&candidate);
    plan_marks(&candidate);
}

size_t plan_claims(struct planner *planner)
{
    struct deletions deletions = {0};
    for_each_row (spent, planner->db, sql_plan_spent, ARG(action, delete_volume.name))
        *list_add(&planner->plan->pool, deletions) =
            (struct deletion){row_number(spent, "at"), row_number(spent, "bytes"), true};
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_claims, ARG(target, planner->target)) {
        plan_claim(planner, &deletions, row);
        count++;
    }
    return count;
}
