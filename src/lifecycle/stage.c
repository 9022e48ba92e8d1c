/* The stage of a volume, and its dates. */
#include "dates.h"

const char *const stage_names[] = {"",          "wanted",   "unused",      "grace",  "warned",
                                   "archiving", "deleting", "quarantined", "paused", "held",
                                   "restoring", "archived", "purging",     "gone",   NULL};

static const char *const stance_names[] = {"unknown", "wanted", "retained", "clear", NULL};

static const char *const pause_names[] = {"", "unknown", "off", NULL};

LAYOUT(vigil, NONZERO(seen_at), ENUM(pause, pause_names), NONZERO(earliest), MEMBER(owes_notice),
       NONZERO(told_at), NONZERO(off_in));
LAYOUT(volume_verdict, ENUM(stance, stance_names), MEMBER(reason), MEMBER(ends_in_command),
       MEMBER(unsearched), MEMBER(holds), MEMBER(only_by_name), MEMBER(void_through),
       MEMBER(policy), MEMBER(period), MEMBER(purges_retained), MEMBER(opted_in), MEMBER(class),
       MEMBER(class_is_left), MEMBER(archive), MEMBER(takes_dormant), MEMBER(is_unreleased),
       MEMBER(is_ours), MEMBER(is_awaited), MEMBER(keeps_data), INLINE(vigil, vigil));
LAYOUT(countdown, MEMBER(idle_seconds), NONZERO(warned_at), MEMBER(own_mark), NONZERO(refused_at),
       MEMBER(unmailed_mark), MEMBER(mailed_mark), MEMBER(undeliverable), MEMBER(stripped));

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
    return !volume->retirement.at &&
           (!volume->bytes.known ||
            (!volume->never_bound && volume->bytes.value > volume->settings->limits.storage_bytes));
}

bool needs_notice(const struct volume *volume)
{
    return !volume->never_bound || volume->retirement.at;
}

bool needs_archive(const struct volume *volume)
{
    return volume->is_claim && !volume->never_bound && volume->verdict.archive > 0;
}

/* An unfinished archive has to last until the next run. */
int64_t snapshot_life(const struct volume *volume)
{
    return time_later((int64_t)2 * DAY_SECONDS, volume->settings->max_gap);
}

int64_t volume_snapshot_not_before(const struct volume *volume)
{
    return time_later(volume->idle_since, volume->now - snapshot_life(volume));
}

int64_t volume_notice(const struct volume *volume)
{
    const struct retirement *retirement = &volume->retirement;
    return retirement->at ? time_earlier(volume->policy->notice, retirement->date - retirement->at)
                          : volume->policy->notice;
}

int64_t volume_archive_end(const struct volume *volume)
{
    const struct quarantine_facts *quarantine = &volume->quarantine;
    return quarantine->until && volume->is_content
               ? time_later(quarantine->until, quarantine->at + volume->verdict.archive)
               : 0;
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
    return counts_down(volume) && !volume->verdict.only_by_name && !volume->verdict.class_is_left &&
           !volume->countdown.stripped;
}

const char *volume_only_by_name(const struct volume *volume)
{
    if (volume->verdict.only_by_name)
        return volume->verdict.only_by_name;
    if (volume->countdown.stripped)
        return "it was warned twice, and something removes its warning";
    return volume->countdown.undeliverable && volume->countdown.unmailed_mark
               ? "the mail server refuses its contact's address; correct stranded/contact, or set "
                 "notify.mail.fallback"
               : NULL;
}

enum held_by volume_switch(const struct volume *volume)
{
    const struct volume_verdict *verdict = &volume->verdict;
    if (!volume->quarantine.unattended)
        return HELD_BY_NOTHING;
    if ((volume->quarantine.override_retain && !verdict->purges_retained) ||
        (volume->quarantine.dormant && !verdict->takes_dormant))
        return HELD_BY_CONFIGURATION;
    return !verdict->opted_in       ? HELD_BY_OPT_IN
           : verdict->class_is_left ? HELD_BY_CLASS
                                    : HELD_BY_NOTHING;
}

const char *switch_words(struct pool *pool, const struct volume *volume)
{
    enum held_by off = volume_switch(volume);
    if (off == HELD_BY_CLASS)
        return pool_format(pool, "its class, %s, is not in volumes.delete", volume->verdict.class);
    if (off == HELD_BY_CONFIGURATION)
        return volume->quarantine.override_retain ? "volumes.purgeRetained is false"
                                                  : "volumes.dormantAfter is not set";
    return off ? NOT_OPTED_IN : NULL;
}

bool owes_mail(const struct volume *volume)
{
    return volume->quarantine.owes == OWES_MAIL ||
           (volume->quarantine.owes && policy_mail_address(volume->settings, volume->contact));
}

static enum stage countdown_stage(const struct volume *volume)
{
    if (!falls_due(volume) || !volume->verdict.opted_in)
        return STAGE_UNUSED;
    return volume->snapshot_at ? STAGE_ARCHIVING : volume->warning ? STAGE_WARNED : STAGE_GRACE;
}

enum stage volume_stage(const struct volume *volume)
{
    enum stance stance = volume->verdict.stance;
    if (counts_down(volume))
        return countdown_stage(volume);
    if (volume->is_content && volume->deleted)
        return STAGE_PURGING;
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
    if (volume_archive_end(volume) > volume->now + volume->verdict.period)
        return STAGE_ARCHIVED;
    if (stance == STANCE_WANTED)
        return STAGE_HELD;
    return stance == STANCE_UNKNOWN || (stance == STANCE_CLEAR && volume_switch(volume))
               ? STAGE_PAUSED
               : STAGE_QUARANTINED;
}

int64_t grace_end(const struct volume *volume)
{
    if (volume->retirement.at)
        return volume->retirement.at;
    int64_t grace = volume->never_bound ? volume->policy->never_bound_grace : volume->policy->grace;
    return volume->now + grace - volume->countdown.idle_seconds.value;
}

int64_t notice_end(const struct volume *volume)
{
    const struct countdown *countdown = &volume->countdown;
    if (!needs_notice(volume))
        return 0;
    /* No run goes before the date on the claim, unless that is its own and is to be replaced. */
    bool mark_stands = countdown->warned_at || !countdown->own_mark;
    return time_later(
        (countdown->warned_at ? countdown->warned_at : volume->now) + volume_notice(volume),
        time_later(volume->retirement.date, mark_stands ? time_of(volume->warning) : 0));
}

int64_t volume_due_at(const struct volume *volume)
{
    if (!falls_due(volume) || volume_only_by_name(volume))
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
    return *beside ? foreign_warning(volume)
                   : time_later(volume->now + volume_notice(volume), volume->retirement.date);
}

bool volume_is_warned(const struct volume *volume)
{
    return volume->countdown.warned_at && needs_notice(volume) && falls_due(volume) &&
           volume->verdict.opted_in && !volume->obstacle && !is_too_large(volume);
}

static int64_t end_after(const struct volume *volume, int64_t seconds)
{
    return volume->quarantine.released_at + seconds + volume->quarantine.paused_seconds;
}

int64_t quarantine_promised_date(const struct quarantine_facts *quarantine)
{
    return quarantine->released_at
               ? quarantine->released_at + quarantine->seconds + quarantine->paused_seconds
               : 0;
}

static int64_t own_date(const struct volume *volume)
{
    return time_later(end_after(volume, volume->verdict.period), volume->verdict.vigil.earliest);
}

int64_t volume_purge_at(const struct volume *volume)
{
    bool purges =
        is_running(volume) && volume->verdict.stance == STANCE_CLEAR && !volume_switch(volume);
    return purges ? time_later(own_date(volume), volume_archive_end(volume)) : 0;
}

/* A laptop's database has gaps that the job's has not. They matter only once no other run has
 * purged it. */
int64_t volume_promise(const struct volume *volume)
{
    int64_t by_policy = end_after(volume, volume->verdict.period);
    if (volume_switch(volume))
        return volume->now + time_earlier(volume->verdict.period, 2 * volume->settings->max_gap);
    return volume->verdict.is_ours || by_policy <= volume->now ? own_date(volume) : by_policy;
}

int64_t volume_last_notice(const struct volume *volume)
{
    return time_earlier(volume->policy->notice, volume->verdict.period);
}

static void count_pause(struct volume *volume)
{
    struct vigil *vigil = &volume->verdict.vigil;
    int64_t now = volume->now;
    /* What a clock that was ahead has added is taken off again. */
    if (vigil->seen_at > now) {
        vigil->earliest = time_later(0, vigil->earliest - (vigil->seen_at - now));
        vigil->seen_at = now;
    }
    bool is_new = !vigil->seen_at && !volume->verdict.is_ours;
    int64_t unseen =
        time_later(0, now - time_later(vigil->seen_at, volume->quarantine.released_at));
    bool was_off = vigil->pause == PAUSE_OFF ||
                   (volume->quarantine.unattended && !is_new && unseen > volume->settings->max_gap);
    if (was_off || vigil->pause)
        vigil->earliest = own_date(volume) + unseen;
    /* A database that sees it for the first time cannot tell whether it was switched off, unless
     * an extension has just run out. */
    bool has_had_notice =
        volume->quarantine.paused_seconds &&
        llabs(now - quarantine_promised_date(&volume->quarantine)) <= volume->settings->max_gap;
    if (was_off || (is_new && volume->quarantine.unattended && !has_had_notice)) {
        vigil->earliest = time_later(vigil->earliest, now + volume_last_notice(volume));
        vigil->owes_notice = true;
    }
    vigil->earliest = time_earlier(vigil->earliest, now + volume->verdict.period);
    vigil->owes_notice &=
        vigil->earliest > time_later(now, quarantine_promised_date(&volume->quarantine));
}

void volume_keep_vigil(struct volume *volume, int64_t snapshot)
{
    struct volume_verdict *verdict = &volume->verdict;
    struct vigil *vigil = &verdict->vigil;
    if (is_running(volume) && verdict->stance != STANCE_RETAINED)
        count_pause(volume);
    else
        *vigil = (struct vigil){.told_at = vigil->told_at, .off_in = vigil->off_in};
    vigil->seen_at = volume->now;
    vigil->pause = !is_running(volume)                 ? PAUSE_NONE
                   : volume_switch(volume)             ? PAUSE_OFF
                   : verdict->stance == STANCE_UNKNOWN ? PAUSE_UNKNOWN
                                                       : PAUSE_NONE;
    vigil->told_at = volume->quarantine.owes ? vigil->told_at : 0;
    if (verdict->stance == STANCE_RETAINED && !(falls_due(volume) && verdict->opted_in))
        vigil->off_in = snapshot;
}

/* A new start may be dated a second ahead, which must not make a quarantine of none. */
bool volume_quarantine_is_over(const struct volume *volume)
{
    int64_t date = volume_purge_at(volume);
    return date && date <= time_later(volume->now, volume->quarantine.released_at);
}

const char *volume_fate(struct pool *pool, const struct volume *volume)
{
    if (volume_stage(volume) == STAGE_ARCHIVED)
        return pool_format(pool, "archived until %s", time_format(volume_archive_end(volume)).text);
    if (volume_stage(volume) == STAGE_PURGING)
        return "deleted, and its driver has not yet destroyed the snapshot";
    if (volume_stage(volume) == STAGE_PAUSED)
        return pool_format(pool, "quarantined; that is paused, because %s",
                           text_or(volume->verdict.reason, switch_words(pool, volume)));
    if (volume->verdict.reason)
        return pool_format(pool, "quarantined, and not purged, because %s", volume->verdict.reason);
    int64_t promised = time_later(quarantine_promised_date(&volume->quarantine),
                                  volume->is_content ? volume->quarantine.until : 0);
    if (volume->quarantine.seconds && volume_purge_at(volume) > time_later(promised, volume->now))
        return pool_format(pool,
                           "quarantined; the date on it is %s, and a run with this configuration "
                           "and database keeps it until %s",
                           time_format(promised).text, time_format(volume_purge_at(volume)).text);
    if (volume_purge_at(volume))
        return pool_format(pool, "quarantined; it is kept until %s%s",
                           time_format(volume_purge_at(volume)).text,
                           owes_mail(volume) ? ", and until its contact has been mailed" : "");
    return pool_format(pool, "quarantined; its %s start with the next clean --apply",
                       duration_format(volume->verdict.period).text);
}
