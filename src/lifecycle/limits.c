/* The daily limits of unattended deletions. */
#include "dates.h"

void ledger_open(struct ledger *ledger)
{
    size_t kept = 0;
    for_each (deletion, ledger->deletions)
        if (deletion->at > ledger->now - DAY_SECONDS && deletion->made)
            ledger->deletions.items[kept++] = *deletion;
    ledger->deletions.count = kept;
    ledger->tallies.count = 0;
}

void ledger_advance(struct ledger *ledger, int64_t now)
{
    ledger->now = now;
    ledger->tallies.count = 0;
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
static const struct tally *tally_for(struct ledger *ledger, int64_t at)
{
    struct tally *tally = NULL;
    for_each (known, ledger->tallies)
        tally = known->at == at ? known : tally;
    if (!tally) {
        tally = list_add(ledger->pool, ledger->tallies);
        *tally = (struct tally){.at = at};
    }
    for (; tally->counted < ledger->deletions.count; tally->counted++) {
        const struct deletion *other = &ledger->deletions.items[tally->counted];
        /* A deletion that is due now does not wait for one that is only promised. */
        bool promised = other->at > ledger->now && !other->made;
        if (other->at > at - DAY_SECONDS && (!promised || at > ledger->now)) {
            tally->count++;
            tally->bytes += other->bytes;
        }
    }
    return tally;
}

static void take_place(struct ledger *ledger, const struct volume *volume, int64_t at)
{
    *list_add(ledger->pool, ledger->deletions) =
        (struct deletion){.at = at, .bytes = bytes_at_stake(volume), .made = at == ledger->now};
}

/* A warning names a date, so the limits must allow the deletion on that date. */
bool limits_have_room(struct ledger *ledger, const struct volume *volume, enum stride stride)
{
    const struct tally *others =
        tally_for(ledger, ledger->now + (stride == STRIDE_WARN ? volume->policy->notice : 0));
    return others->count < volume->settings->limits.volumes &&
           (!bytes_at_stake(volume) ||
            others->bytes + bytes_at_stake(volume) <= volume->settings->limits.storage_bytes);
}

struct move limits_apply(struct pool *pool, struct ledger *ledger, const struct volume *volume,
                         struct move move)
{
    const struct policy *policy = volume->settings;
    int64_t after_notice = ledger->now + volume->policy->notice;
    /* Neither a date that a tenant may have moved far ahead, nor a mail that may never get through,
     * reserves a place. */
    bool waits = move.stride == STRIDE_DELETE &&
                 (move.held_by == HELD_BY_NOTICE || move.held_by == HELD_BY_GRACE);
    if (waits && volume_is_warned(volume) &&
        time_of(volume->warning) <= after_notice + HOUR_SECONDS &&
        (!volume->countdown.unmailed_mark || move.follows_on))
        take_place(ledger, volume, move.due_at);
    if (move.held_by || (move.stride != STRIDE_WARN && move.stride != STRIDE_DELETE &&
                         move.stride != STRIDE_ARCHIVE))
        return move;

    bool fits = limits_have_room(ledger, volume, move.stride);
    if (fits ? move.stride == STRIDE_DELETE : move.stride != STRIDE_WARN && !volume->never_bound)
        take_place(ledger, volume, ledger->now + (fits ? 0 : DAY_SECONDS));
    if (fits)
        return move;
    return (struct move){
        STRIDE_DELETE, HELD_BY_LIMITS, volume_due_at(volume),
        .reason = pool_format(
            pool,
            "the limit of %lld volumes or %s in 24 hours is reached; namespaces take turns, and "
            "the longest unused go first",
            (long long)policy->limits.volumes,
            quantity_describe_bytes(policy->limits.storage_bytes).text)};
}
