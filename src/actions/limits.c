/* The daily limits of unattended deletions. */
#include "types.h"

void limits_load_spent(struct planner *planner)
{
    /* Promises for claims must not keep every Released volume from its warning. */
    for_each (deletion, planner->deletions)
        deletion->at = deletion->made || deletion->at <= planner->now ? deletion->at : 0;
    planner->tallies.count = 0;
    if (planner->target.name || planner->deletions.count > 0)
        return;
    for_each_row (spent, planner->db, sql_plan_spent, ARG(spends, spending_names[SPENDS_VOLUMES]))
        *list_add(&planner->plan->pool, planner->deletions) =
            (struct deletion){row_number(spent, "at"), row_number(spent, "bytes"), true};
}

/* A claim that was never bound frees no storage. A large one that was retired has a day to itself.
 */
static int64_t bytes_at_stake(const struct volume *volume)
{
    return volume->never_bound
               ? 0
               : time_earlier(volume->bytes.value,
                              time_later(1, volume->settings->limits.storage_bytes));
}

/* Only a few times are ever asked about: now, and the end of each policy's notice. */
static const struct tally *tally_for(struct planner *planner, int64_t at)
{
    struct tally *tally = NULL;
    for_each (known, planner->tallies)
        tally = known->at == at ? known : tally;
    if (!tally) {
        tally = list_add(&planner->plan->pool, planner->tallies);
        *tally = (struct tally){.at = at};
    }
    for (; tally->counted < planner->deletions.count; tally->counted++) {
        const struct deletion *other = &planner->deletions.items[tally->counted];
        /* A deletion that is due now does not wait for one that is only promised. */
        bool promised = other->at > planner->now && !other->made;
        if (other->at > at - DAY_SECONDS && (!promised || at > planner->now)) {
            tally->count++;
            tally->bytes += other->bytes;
        }
    }
    return tally;
}

static void take_place(struct planner *planner, const struct volume *volume, int64_t at)
{
    *list_add(&planner->plan->pool, planner->deletions) =
        (struct deletion){.at = at, .bytes = bytes_at_stake(volume)};
}

struct move limits_apply(struct pool *pool, struct planner *planner, const struct volume *volume,
                         struct move move)
{
    const struct policy *policy = planner->policy;
    int64_t after_notice = planner->now + volume->policy->notice;
    /* Neither a date that a tenant may have moved far ahead, nor a mail that may never get through,
     * reserves a place. */
    bool waits = move.stride == STRIDE_DELETE &&
                 (move.held_by == HELD_BY_NOTICE || move.held_by == HELD_BY_GRACE);
    if (waits && volume_is_warned(volume) &&
        time_of(volume->warning) <= after_notice + HOUR_SECONDS &&
        (!volume->countdown.unmailed_mark || move.follows_on))
        take_place(planner, volume, move.due_at);
    if (move.held_by || (move.stride != STRIDE_WARN && move.stride != STRIDE_DELETE &&
                         move.stride != STRIDE_ARCHIVE))
        return move;

    /* A warning names a date, so the limits must allow the deletion on that date. */
    struct tally others =
        *tally_for(planner, move.stride == STRIDE_WARN ? after_notice : planner->now);
    bool fits = others.count < policy->limits.volumes &&
                (!bytes_at_stake(volume) ||
                 others.bytes + bytes_at_stake(volume) <= policy->limits.storage_bytes);
    if (fits ? move.stride == STRIDE_DELETE : move.stride != STRIDE_WARN && !volume->never_bound)
        take_place(planner, volume, planner->now + (fits ? 0 : DAY_SECONDS));
    if (fits)
        return move;
    return (struct move){
        STRIDE_DELETE, HELD_BY_LIMITS, others.count ? volume_due_at(volume) : 0,
        .reason = pool_format(
            pool,
            "the limit of %lld volumes or %s in 24 hours is reached; namespaces take turns, and "
            "the longest idle go first",
            (long long)policy->limits.volumes,
            quantity_describe_bytes(policy->limits.storage_bytes).text)};
}
