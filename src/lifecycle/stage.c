/* The stage of a volume, and its dates. */
#include "dates.h"

const char *const stage_names[] = {"",         "wanted",      "unused", "grace", "warned",
                                   "deleting", "quarantined", "paused", "held",  "restoring",
                                   "purging",  "gone",        NULL};

static const char *const stance_names[] = {"unknown", "wanted", "retained", "clear", NULL};

LAYOUT(volume_verdict, ENUM(stance, stance_names), MEMBER(reason), MEMBER(ends_in_command),
       MEMBER(unsearched), MEMBER(holds), MEMBER(only_by_name), MEMBER(void_through),
       MEMBER(policy), MEMBER(period), MEMBER(purges_retained), MEMBER(opted_in));
LAYOUT(countdown, MEMBER(idle_seconds), NONZERO(warned_at), MEMBER(own_mark), NONZERO(refused_at),
       MEMBER(unmailed_mark));

bool is_taken(const struct volume *volume)
{
    return volume->quarantine.claim.uid && volume->claim.uid &&
           !text_equal(volume->quarantine.claim.uid, volume->claim.uid);
}

bool is_running(const struct volume *volume)
{
    return volume->quarantine.released_at > volume->verdict.void_through;
}

/* A claim that was never bound frees no storage. */
bool is_too_large(const struct volume *volume)
{
    return !volume->bytes.known ||
           (!volume->never_bound && volume->bytes.value > volume->settings->limits.storage_bytes);
}

static bool counts_down(const struct volume *volume)
{
    if (volume->is_claim)
        return volume->verdict.stance == STANCE_CLEAR && !volume->deleted;
    return volume->verdict.stance == STANCE_RETAINED && volume->verdict.purges_retained &&
           !volume->quarantine.override_retain && text_equal(volume->state, "Released");
}

static bool falls_due(const struct volume *volume)
{
    return counts_down(volume) && !volume->verdict.only_by_name && !volume->left_class;
}

enum stage volume_stage(const struct volume *volume)
{
    enum stance stance = volume->verdict.stance;
    if (counts_down(volume))
        return !falls_due(volume) ? STAGE_UNUSED : volume->warning ? STAGE_WARNED : STAGE_GRACE;
    if (volume->is_claim)
        return volume->deleted ? STAGE_DELETING : STAGE_WANTED;
    if (!volume->quarantine.claim.uid) {
        bool released =
            text_equal(volume->state, "Released") || text_equal(volume->state, "Failed");
        if (released && (volume->deleted || text_equal(volume->reclaim_policy, "Delete")))
            return STAGE_PURGING;
        return stance == STANCE_RETAINED ? STAGE_UNUSED : STAGE_WANTED;
    }
    if (volume->quarantine.restoring)
        return STAGE_RESTORING;
    if (is_taken(volume))
        return STAGE_WANTED;
    if (volume->claim.uid && text_equal(volume->state, "Bound"))
        return STAGE_DELETING;
    return stance == STANCE_WANTED    ? STAGE_HELD
           : stance == STANCE_UNKNOWN ? STAGE_PAUSED
                                      : STAGE_QUARANTINED;
}

int64_t grace_end(const struct volume *volume)
{
    int64_t grace = volume->never_bound ? volume->policy->never_bound_grace : volume->policy->grace;
    return volume->now + grace - volume->countdown.idle_seconds.value;
}

int64_t notice_end(const struct volume *volume)
{
    const struct countdown *countdown = &volume->countdown;
    if (volume->never_bound)
        return 0;
    /* No run goes before the date on the claim, unless that is its own and is to be replaced. */
    bool mark_stands = countdown->warned_at || !countdown->own_mark;
    return time_later((countdown->warned_at ? countdown->warned_at : volume->now) +
                          volume->policy->notice,
                      mark_stands ? time_of(volume->warning) : 0);
}

int64_t volume_due_at(const struct volume *volume)
{
    if (!falls_due(volume))
        return 0;
    return time_later(time_later(volume->now, volume->countdown.refused_at + DAY_SECONDS),
                      time_later(grace_end(volume), notice_end(volume)));
}

int64_t foreign_warning(const struct volume *volume)
{
    return volume->countdown.own_mark ? 0 : time_of(volume->warning);
}

int64_t volume_warning_date(const struct volume *volume, bool *beside)
{
    *beside = foreign_warning(volume) >= volume->now;
    return *beside ? foreign_warning(volume) : volume->now + volume->policy->notice;
}

bool volume_is_warned(const struct volume *volume)
{
    return volume->countdown.warned_at && !volume->never_bound && falls_due(volume) &&
           volume->verdict.opted_in && !volume->obstacle && !is_too_large(volume);
}

int64_t volume_purge_at(const struct volume *volume)
{
    bool purges = is_running(volume) && volume->verdict.stance != STANCE_RETAINED;
    return purges ? volume->quarantine.released_at + volume->verdict.period : 0;
}

/* A new start may be dated a second ahead, which must not make a quarantine of none. */
bool volume_quarantine_is_over(const struct volume *volume)
{
    int64_t date = volume_purge_at(volume);
    return date && date <= time_later(volume->now, volume->quarantine.released_at);
}

const char *volume_fate(struct pool *pool, const struct volume *volume)
{
    if (volume->verdict.reason)
        return pool_format(pool, "quarantined, and not purged, because %s", volume->verdict.reason);
    if (volume_purge_at(volume))
        return pool_format(pool, "quarantined; it is kept until %s",
                           time_format(volume_purge_at(volume)).text);
    return pool_format(pool, "quarantined; its %s start with the next clean --apply",
                       duration_format(volume->verdict.period).text);
}
