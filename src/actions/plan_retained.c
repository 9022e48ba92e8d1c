/* Which Released volumes are put in quarantine although their policy is Retain. */
#include "countdown.h"

struct retained {
    struct countdown countdown;
    const struct volume_facts *facts;
    const struct purge_verdict *verdict;
    bool judged; /* it is Released with Retain, or in quarantine */
};

/* Why neither a name nor a policy can send it on its way; it is then held back. */
static bool is_ruled_out(struct retained *volume)
{
    struct countdown *countdown = &volume->countdown;
    const struct volume_facts *facts = volume->facts;
    if (!text_equal(facts->phase, "Released") || !volume->judged)
        hold_back(
            countdown, HELD_BY_VERDICT, 0,
            "it is %s with policy %s, and clean takes only a Released volume with policy Retain",
            text_or(facts->phase, "Pending"), text_or(facts->reclaim_policy, "Retain"));
    else if (facts->unpurgeable)
        hold_back(countdown, HELD_BY_QUARANTINE, 0, "%s", facts->unpurgeable);
    else if (volume->verdict->stance == PURGE_CLEAR)
        hold_back(countdown, HELD_BY_QUARANTINE, 0,
                  "it is in quarantine already; stranded purge ends that early");
    else if (volume->verdict->stance != PURGE_NEVER)
        hold_back(countdown, HELD_BY_MAY_BE_WANTED, 0, "%s", volume->verdict->reason);
    else
        return false;
    return true;
}

static void plan_quarantine(struct retained *volume)
{
    struct countdown *countdown = &volume->countdown;
    bool named = countdown->planner->target.name;
    const char *overrides = countdown->details.overrides = volume->verdict->only_by_name;
    countdown->details.traces =
        claim_trace_holds(countdown->pool, countdown->planner->db, countdown->details.claim_uid);
    propose(countdown, &quarantine_volume, 0,
            "%s: %s; %s overrides its policy Retain, and its storage is deleted for good after %s "
            "of quarantine%s%s%s",
            quantity_describe_bytes(volume->facts->bytes.value).text, countdown->claim->reason,
            named ? "naming it" : "volumes.purgeRetained",
            duration_format(volume->verdict->period).text, overrides ? OVERRIDES : "",
            text_or(overrides, ""), volume->verdict->unsearched ? "; warning: " UNSEARCHED : "");
    /* It has been through one quarantine already. */
    countdown->details.follows_on = true;
    if (!named && volume->facts->quarantine.claim.uid && volume->verdict->period == 0)
        propose(countdown, &purge_volume, 0,
                "its quarantine is over, so it gets the reclaim policy Delete");
}

static void plan_unattended(struct retained *volume, bool opted_in)
{
    struct countdown *countdown = &volume->countdown;
    const struct quarantine_facts *quarantine = &volume->facts->quarantine;
    /* plan_volumes speaks for the others that have a record. */
    bool waits = volume->verdict->purges_retained &&
                 (!quarantine->claim.uid ||
                  (volume->verdict->stance == PURGE_NEVER && !quarantine->override_retain &&
                   text_equal(volume->facts->phase, "Released")));
    if (waits && !opted_in)
        hold_back(countdown, HELD_BY_OPT_IN, 0, NOT_OPTED_IN);
    else if (waits && texts_have(volume->verdict->holds, HOLD_WAS_PROTECTED))
        hold_back(countdown, HELD_BY_ONLY_BY_NAME, 0,
                  "its PVC was protected when it was deleted, so the volume is deleted only if you "
                  "name it");
    else if (waits && volume->verdict->only_by_name)
        hold_back(countdown, HELD_BY_ONLY_BY_NAME, 0, "it is deleted only if you name it: %s",
                  volume->verdict->only_by_name);
    else if (waits && !is_ruled_out(volume) &&
             countdown_is_over(countdown, volume->verdict->unsearched))
        plan_quarantine(volume);

    bool unknown = volume->judged && volume->verdict->stance == PURGE_UNKNOWN;
    bool left_to_another =
        volume->verdict->stance == PURGE_NEVER && countdown_foreign_warning(countdown);
    if (opted_in && countdown->mark && !countdown->marked && !unknown && !left_to_another)
        propose(countdown, &unwarn_released, 0, "its warning is withdrawn");
}

static void plan_volume(struct planner *planner, const struct row *row)
{
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    const struct namespace_facts *namespace = FROM_COLUMN(namespace_facts, row, "namespace_facts");
    const struct purge_verdict *verdict =
        purge_verdict_of(row->pool, planner->db, row_text(row, "name"));
    struct claim claim = {.meta = *FROM_ROW(object_meta, row),
                          .state = CLAIM_ORPHAN,
                          .reason = pool_format(row->pool, "it is Released from PVC %s/%s",
                                                text_or(facts->claim.namespace, ""),
                                                text_or(facts->claim.name, "")),
                          .bytes = facts->bytes,
                          .contact = purge_contact(row->pool, planner->db, facts),
                          .idle_since = time_later(verdict->void_through + 1, facts->quarantine.at),
                          .memory.policy = verdict->policy};
    claim.memory.mark =
        claim_plausible_mark(facts->delete_after, facts->object.created,
                             claim_policy(planner->policy, &claim)->notice, planner->now);
    struct claim_timing timing = *result_timing(row->pool, planner->result, &claim);
    timing.due_at = claim_countdown_end(planner->policy, &claim, &timing, planner->now);

    struct action_details details = details_of_volume(row->pool, planner, facts, verdict);
    details.contact = claim.contact;
    details.idle_since = claim.idle_since;
    /* A namespace that is younger than the volume may not be the one that had its claim. */
    bool same_namespace =
        row_text(row, "namespace_uid") && namespace->object.created <= facts->object.created;
    details.namespace_uid = same_namespace ? row_text(row, "namespace_uid") : "unknown";
    struct retained volume = {{planner, row->pool, &claim, &timing, facts->delete_after,
                               &warn_released, &quarantine_volume, .details = details},
                              facts,
                              verdict,
                              row_flag(row, "judged")};
    if (!planner->target.name)
        plan_unattended(&volume,
                        policy_opts_in(planner->policy, text_or(facts->claim.namespace, ""),
                                       namespace->opted_in));
    else if (!is_ruled_out(&volume))
        plan_quarantine(&volume);
}

size_t plan_retained(struct planner *planner)
{
    countdown_load_spent(planner);
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_retained, ARG(name, planner->target.name),
                  ARG(volume_limit, planner->policy->limits.volumes),
                  ARG(byte_limit, planner->policy->limits.storage_bytes)) {
        plan_volume(planner, row);
        count++;
    }
    return count;
}
