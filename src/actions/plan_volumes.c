/* What becomes of the volumes that carry a quarantine record. None of it needs an opt-in. */
#include "types.h"

static struct action as(const struct action_type *type, struct action action)
{
    action.type = type;
    return action;
}

static void plan_hold(struct planner *planner, struct action action, const char *reason)
{
    plan_add(planner, as(&hold_quarantine, action),
             "the quarantine starts over once this is resolved: %s", reason);
}

static void plan_start(struct planner *planner, struct action action, int64_t seconds, bool again)
{
    plan_add(planner, as(&start_quarantine, action), "its quarantine of %s starts %s",
             duration_format(seconds).text,
             again ? "again, as nothing wants it any more" : "once it is Released");
}

void plan_release(struct planner *planner, const struct claim *claim, struct object_meta volume,
                  const char *objection)
{
    struct action_details details = {
        .claim = claim->meta.name, .claim_uid = claim->meta.uid, .after_deletion = true};
    struct action action = {.object = volume, .details = &details};
    if (objection)
        plan_hold(planner, action, objection);
    else
        plan_start(planner, action, claim_policy(planner->policy, claim)->quarantine, false);
}

struct action_details details_of_volume(struct pool *pool, const struct planner *planner,
                                        const struct volume_facts *facts,
                                        const struct purge_verdict *verdict)
{
    struct object_meta claim = facts->quarantine.claim.uid ? facts->quarantine.claim : facts->claim;
    const json_t *price = policy_price(&policy_named(planner->policy, verdict->policy)->volumes,
                                       facts->storage_class);
    double cost = json_number_value(price) * (double)facts->bytes.value / (1 << 30);
    return (struct action_details){.policy = verdict->policy,
                                   .bytes = facts->bytes,
                                   .monthly_cost = price ? pool_json(pool, json_real(cost)) : NULL,
                                   .storage_class = facts->storage_class,
                                   .claim = claim.name,
                                   .claim_uid = claim.uid,
                                   .holds = verdict->holds,
                                   .held_at = facts->quarantine.held_at,
                                   .not_before =
                                       verdict->void_through ? verdict->void_through + 1 : 0};
}

static void hold_purge(struct planner *planner, struct action purge,
                       const struct purge_verdict *verdict)
{
    purge.held_by = verdict->unsearched && verdict->stance != PURGE_NEVER ? HELD_BY_UNSEARCHED
                                                                          : HELD_BY_MAY_BE_WANTED;
    plan_add(planner, purge, "%s", text_or(verdict->reason, "it could not be checked"));
}

static void plan_purge(struct planner *planner, struct action purge,
                       const struct quarantine_facts *quarantine)
{
    plan_add(planner, purge, "the quarantine of PVC %s/%s %s; %s", quarantine->claim.namespace,
             quarantine->claim.name, planner->target.name ? "is ended early" : "is over",
             quarantine->override_retain
                 ? "it gets the reclaim policy Delete in place of Retain, which destroys the data"
                 : pool_format(&planner->plan->pool, "its reclaim policy goes back to %s%s",
                               quarantine->reclaim_policy,
                               text_equal(quarantine->reclaim_policy, "Retain")
                                   ? ""
                                   : ", which destroys the data"));
}

static void plan_released(struct planner *planner, const struct quarantine_facts *quarantine,
                          const struct purge_verdict *verdict, struct action purge)
{
    const char *reason = text_or(verdict->reason, "it could not be checked");
    int64_t period = verdict->period;
    int64_t started_at = quarantine->released_at;
    switch (verdict->stance) {
    case PURGE_UNKNOWN:
    case PURGE_WANTED:
        if ((verdict->stance == PURGE_WANTED || planner->complete) &&
            (!quarantine->held_at || verdict->holds.count > quarantine->holds.count))
            plan_hold(planner, purge, reason);
        break;
    case PURGE_NEVER:
    case PURGE_CLEAR:
        if (started_at > verdict->void_through)
            break;
        plan_start(planner, purge, period, quarantine->held_at || verdict->void_through);
        purge.details->follows_on = true;
        started_at = planner->now;
    }

    /* plan_retained speaks for this one. */
    if (verdict->stance == PURGE_NEVER && verdict->purges_retained && !quarantine->override_retain)
        return;
    if (verdict->stance != PURGE_CLEAR) {
        hold_purge(planner, purge, verdict);
    } else if (!quarantine_is_over(started_at, period, planner->now)) {
        purge.held_by = HELD_BY_QUARANTINE;
        purge.due_at = started_at + period;
        plan_add(planner, purge, "until then, stranded restore %s/%s brings it back",
                 quarantine->claim.namespace, quarantine->claim.name);
    } else {
        plan_purge(planner, purge, quarantine);
    }
}

/* The quarantine is held first, so a request that cannot be served still keeps the data. */
static void plan_request(struct planner *planner, const struct row *row,
                         const struct volume_facts *facts)
{
    const struct quarantine_facts *quarantine = &facts->quarantine;
    struct action_details details = {.volume = row_text(row, "name"),
                                     .claim = quarantine->claim.name,
                                     .claim_uid = quarantine->claim.uid};
    const struct row *request =
        db_row(row->pool, planner->db, sql_plan_request, ARG(volume, details.volume),
               ARGS(quarantine_facts, quarantine));
    if (request->found && !facts->object.deleted.known)
        plan_add(planner,
                 (struct action){.type = &serve_request,
                                 .object = *FROM_ROW(object_meta, request),
                                 .details = &details},
                 "it asks for PersistentVolume %s, the volume of the deleted PVC %s/%s",
                 details.volume, quarantine->claim.namespace, quarantine->claim.name);
}

/* A name stands in for the waiting time, and for nothing else. */
static void plan_early(struct planner *planner, const struct volume_facts *facts,
                       const struct purge_verdict *verdict, struct action purge)
{
    if (text_equal(facts->phase, "Bound")) {
        purge.held_by = HELD_BY_QUARANTINE;
        plan_add(planner, purge, "it is Bound to a PVC");
    } else if (verdict->stance != PURGE_CLEAR) {
        hold_purge(planner, purge, verdict);
    } else {
        plan_purge(planner, purge, &facts->quarantine);
    }
}

static void plan_volume(struct planner *planner, const struct row *row)
{
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    const struct quarantine_facts *quarantine = &facts->quarantine;
    const struct purge_verdict *verdict =
        purge_verdict_of(row->pool, planner->db, row_text(row, "name"));
    struct action_details details = details_of_volume(row->pool, planner, facts, verdict);
    struct action purge = {
        .type = &purge_volume, .object = *FROM_ROW(object_meta, row), .details = &details};
    bool taken = facts->claim.uid && !text_equal(quarantine->claim.uid, facts->claim.uid);
    bool taken_by_restore = text_equal(quarantine->restoring, facts->claim.name) &&
                            text_equal(quarantine->restoring_in, facts->claim.namespace);
    if (planner->target.name) {
        plan_early(planner, facts, verdict, purge);
    } else if (taken ? taken_by_restore : row_flag(row, "awaited")) {
        plan_add(planner, as(&finish_restore, purge), "a restore was interrupted");
    } else if (taken) {
        plan_add(planner, as(&void_quarantine, purge),
                 "another PVC has taken it, so it leaves the quarantine and keeps Retain");
    } else if (!facts->claim.uid) {
        const char *reason = "someone has made it available to a new PVC";
        if (!quarantine->held_at)
            plan_hold(planner, purge, reason);
        purge.held_by = HELD_BY_MAY_BE_WANTED;
        plan_add(planner, purge, "%s", reason);
    } else if (!text_equal(facts->phase, "Bound")) {
        plan_released(planner, quarantine, verdict, purge);
        plan_request(planner, row, facts);
    } else if (!row_flag(row, "claim_lives")) {
        purge.held_by = HELD_BY_QUARANTINE;
        plan_add(planner, purge, "its quarantine starts when its PVC is gone and it is Released");
    } else if (plan_count(planner, &delete_volume, quarantine->claim.uid) == 0) {
        plan_add(planner, as(&cancel_quarantine, purge),
                 "its PVC was not deleted after all, so it gets its reclaim policy back");
    }
}

size_t plan_volumes(struct planner *planner)
{
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_quarantined, ARG(name, planner->target.name)) {
        plan_volume(planner, row);
        count++;
    }
    return count;
}
