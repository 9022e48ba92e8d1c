/* Which claims are warned, deleted, or freed of their mark. */
#include "countdown.h"

struct candidate {
    struct countdown countdown;
    const struct row *row; /* of plan_claims */
    const struct claim *claim;
    const struct claim_facts *facts;
    const struct volume_facts *volume;
    bool opted_in;
};

/* NULL for a claim that holds no data, or whose data a quarantine would keep. */
static const char *quarantine_problem(const struct candidate *candidate)
{
    if (candidate->claim->never_bound.value)
        return NULL;
    if (!text_equal(candidate->volume->claim.uid, candidate->claim->meta.uid) ||
        !text_equal(candidate->volume->phase, "Bound"))
        return "it may hold data, but no PersistentVolume was seen bound to it that could be "
               "quarantined";
    return candidate->facts->oversized ? QUARANTINE_NO_ROOM : candidate->volume->untrusted;
}

static void plan_deletion(struct candidate *candidate)
{
    struct countdown *countdown = &candidate->countdown;
    struct planner *planner = countdown->planner;
    const struct claim *claim = candidate->claim;
    if (!claim->never_bound.value) {
        struct evaluation evaluation = {.db = planner->db,
                                        .catalogue = planner->catalogue,
                                        .policy = planner->policy,
                                        .now = planner->now};
        struct object_meta volume = {claim->meta.namespace, candidate->facts->volume,
                                     row_text(candidate->row, "volume_uid")};
        struct purge_verdict verdict =
            purge_foresee(countdown->pool, &evaluation, claim, volume.name, candidate->volume);
        countdown->details.holds = verdict.holds;
        plan_release(planner, claim, volume, verdict.reason);
    }
    const char *overrides = countdown->details.overrides;
    countdown->details.traces = claim_trace_holds(countdown->pool, planner->db, claim->meta.uid);
    propose(countdown, &delete_volume, 0, "%s: %s; %s%s%s%s",
            quantity_describe_bytes(claim->bytes.value).text, claim->reason,
            claim->never_bound.value ? "it was never bound, so it holds no data"
                                     : "its volume goes into quarantine",
            overrides ? OVERRIDES : "", text_or(overrides, ""),
            row_flag(candidate->row, "unsearched") ? "; warning: " UNSEARCHED : "");
}

static void plan_unattended(struct candidate *candidate)
{
    struct countdown *countdown = &candidate->countdown;
    const struct claim *claim = candidate->claim;
    if (claim->only_by_name)
        hold_back(countdown, HELD_BY_ONLY_BY_NAME, 0, "it is deleted only if you name it: %s",
                  claim->only_by_name);
    else if (!countdown->timing->due_at)
        hold_back(countdown, HELD_BY_CLASS, 0, "its class, %s, is not in volumes.delete",
                  claim_class_names[claim->class]);
    else if (!candidate->opted_in)
        hold_back(countdown, HELD_BY_OPT_IN, 0, NOT_OPTED_IN);
    else if (quarantine_problem(candidate))
        hold_back(countdown, HELD_BY_QUARANTINE, 0, "%s", quarantine_problem(candidate));
    else if (countdown_is_over(countdown, row_flag(candidate->row, "unsearched")))
        plan_deletion(candidate);
}

static void plan_named(struct candidate *candidate)
{
    const struct claim *claim = candidate->claim;
    const struct review *review = candidate->countdown.planner->review;
    const char *warning = candidate->countdown.details.overrides =
        text_or(claim->only_by_name, review->only_by_name);
    const char *lapse = review_lapse(candidate->countdown.pool,
                                     candidate->countdown.planner->result, review, claim);
    if (!claim_is_stranded(claim))
        hold_back(&candidate->countdown, HELD_BY_VERDICT, 0, "it is %s: %s",
                  claim_state_names[claim->state], claim->reason);
    else if (lapse)
        hold_back(&candidate->countdown, HELD_BY_VERDICT, 0, "%s", lapse);
    else if (warning && review->yields)
        hold_back(&candidate->countdown, HELD_BY_ONLY_BY_NAME, 0,
                  "%s; to delete it anyway, name it or add --override-only-by-name", warning);
    else if (quarantine_problem(candidate))
        hold_back(&candidate->countdown, HELD_BY_QUARANTINE, 0, "%s",
                  quarantine_problem(candidate));
    else
        plan_deletion(candidate);
    if (claim_is_stranded(claim) && row_flag(candidate->row, "unsearched"))
        log_message("warning: %s/%s: %s", claim->meta.namespace, claim->meta.name, UNSEARCHED);
}

/* Keeps the marks on a claim true. */
static void plan_marks(struct candidate *candidate)
{
    struct countdown *countdown = &candidate->countdown;
    const struct claim *claim = candidate->claim;
    const struct claim_facts *facts = candidate->facts;
    if (!candidate->opted_in || claim->state == CLAIM_UNKNOWN || claim->state == CLAIM_TERMINATING)
        return;
    /* Only a reason that every database can see takes another's warning back. */
    bool left_to_another = countdown_foreign_warning(countdown) && claim_is_stranded(claim) &&
                           !(claim->only_by_name && (facts->kept_by_tool || facts->only_by_name));
    if (facts->delete_after && !countdown->marked && !left_to_another) {
        /* A later plan tells by this whether a tenant had changed the date. */
        countdown->details.mark = claim->memory.mark;
        propose(countdown, &unwarn_volume, 0, "its warning is withdrawn; it is %s: %s",
                claim_state_names[claim->state], claim->reason);
    }
    const char *lasting = claim->memory.only_by_name;
    const char *reason = text_or(lasting, claim->memory.retain_alarm);
    if (claim_is_stranded(claim) && reason &&
        (!facts->only_by_name || (lasting && countdown->details.alarm_marked)))
        propose(countdown, &mark_volume, 0, "%s", reason);
}

static void plan_claim(struct planner *planner, const struct row *row)
{
    const struct result_claim *result = FROM_ROW(result_claim, row);
    const struct claim *claim = &result->claim;
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    const struct holder *owner = &claim->memory.owner;
    struct action_details details = {.policy = claim->memory.policy,
                                     .bytes = claim->bytes,
                                     .monthly_cost = result->monthly_cost,
                                     .class = claim_class_names[claim->class],
                                     .storage_class = claim->storage_class,
                                     .contact = claim->contact,
                                     .idle_since = claim->idle_since,
                                     .volume = facts->volume,
                                     .namespace_uid = row_text(row, "namespace_uid"),
                                     .alarm_marked =
                                         claim_mark_is_retain_alarm(facts->only_by_name),
                                     .never_bound = claim->never_bound.value};
    if (owner->kind)
        details.former_owner =
            pool_format(row->pool, "%s/%s", owner->kind, text_or(owner->name, ""));
    struct candidate candidate = {
        .countdown = {planner, row->pool, claim, &result->timing, facts->delete_after, &warn_volume,
                      &delete_volume, .details = details},
        .row = row,
        .claim = claim,
        .facts = facts,
        .volume = FROM_COLUMN(volume_facts, row, "volume_facts"),
        .opted_in = policy_opts_in(planner->policy, claim->meta.namespace,
                                   FROM_COLUMN(namespace_facts, row, "namespace_facts")->opted_in)};
    if (planner->target.name) {
        plan_named(&candidate);
        return;
    }
    if (claim_is_stranded(claim))
        plan_unattended(&candidate);
    plan_marks(&candidate);
}

size_t plan_claims(struct planner *planner)
{
    countdown_load_spent(planner);
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_claims, ARGS(object_meta, &planner->target),
                  ARG(volume_limit, planner->policy->limits.volumes),
                  ARG(byte_limit, planner->policy->limits.storage_bytes)) {
        plan_claim(planner, row);
        count++;
    }
    return count;
}
