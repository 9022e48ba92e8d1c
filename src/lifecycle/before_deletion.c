/* What decides the deletion of a claim, or the override of Retain. */
#include "moves.h"

TEST(is_not_stranded)
{
    if (volume->is_claim)
        return WHEN(volume->verdict.stance != STANCE_CLEAR, "it is %s: %s", volume->state,
                    volume->verdict.reason);
    bool retains = text_equal(volume->reclaim_policy, "Retain") && !is_taken(volume);
    return WHEN(
        !text_equal(volume->state, "Released") || !retains,
        "it is %s with policy %s, and clean takes only a Released volume with policy Retain",
        text_or(volume->state, "Pending"), text_or(volume->reclaim_policy, "Retain"));
}

TEST(review_has_lapsed)
{
    return volume->lapse;
}

TEST(review_yields)
{
    return WHEN(volume->yields && volume->verdict.only_by_name,
                "%s; to delete it anyway, name it or add --override-only-by-name",
                volume->verdict.only_by_name);
}

TEST(stays_retained)
{
    return WHEN(!volume->is_claim && !volume->verdict.purges_retained,
                "volumes.purgeRetained is false");
}

TEST(goes_by_name)
{
    return WHEN(volume_only_by_name(volume), "it is deleted only if you name it: %s",
                volume_only_by_name(volume));
}

TEST(is_of_other_class)
{
    return WHEN(volume->verdict.class_is_left, "its class, %s, is not in volumes.delete",
                volume->verdict.class);
}

TEST(is_not_opted_in)
{
    return WHEN(!volume->verdict.opted_in, NOT_OPTED_IN);
}

TEST(has_obstacle)
{
    return volume->obstacle;
}

TEST(cannot_be_retired)
{
    return volume->not_retirable;
}

TEST(is_retired)
{
    return pool_format(pool, "%s: %s; it is retired, and marked for deletion after %s",
                       quantity_describe_bytes(volume->bytes.value).text, volume->summary,
                       time_format(volume->retirement.date).text);
}

TEST(lacks_archive)
{
    return WHEN(needs_archive(volume) && volume->no_archive,
                "volumes.archive promises an archive, and none can be made: %s",
                volume->no_archive);
}

TEST(must_archive)
{
    return WHEN(needs_archive(volume), "a snapshot of it is kept for %s",
                duration_format(volume->verdict.archive).text);
}

TEST(snapshot_is_void)
{
    /* Another run's snapshot is left to it, as its warning is. */
    bool is_void = foreign_warning(volume) && !volume->kept_by_marks
                       ? volume->snapshot_at < volume->now - snapshot_life(volume)
                       : volume->snapshot_at < volume_snapshot_not_before(volume) ||
                             volume->verdict.stance == STANCE_WANTED;
    if (volume->is_content)
        return WHEN(volume->snapshot_at,
                    "its archive is complete, and needs that VolumeSnapshot no more");
    return WHEN(volume->snapshot_at && is_void,
                "it was not deleted after its snapshot, which is void now");
}

TEST(is_in_quarantine)
{
    return WHEN(!volume->is_claim && volume->verdict.stance == STANCE_CLEAR,
                "it is in quarantine already; stranded purge ends that early");
}

TEST(volume_is_wanted)
{
    return volume->is_claim || volume->verdict.stance == STANCE_RETAINED ? NULL
                                                                         : volume->verdict.reason;
}

TEST(exceeds_limits)
{
    return WHEN(is_too_large(volume),
                "its size is unknown or over limits.storage, so it is deleted only if you name it");
}

TEST(is_unsearched)
{
    return WHEN(volume->verdict.unsearched, UNSEARCHED);
}

/* Asking on every run would take a place in the limits from a claim that can go. */
TEST(was_refused)
{
    return WHEN(volume->countdown.refused_at + DAY_SECONDS > volume->now,
                "it is tried again after a day: %s", text_or(volume->refusal, ""));
}

TEST(must_warn)
{
    bool beside = false;
    return WHEN(needs_notice(volume) && !volume_is_warned(volume) &&
                    grace_end(volume) <= volume->now + volume->policy->notice,
                "%s; it is marked for deletion after %s", volume->summary,
                time_format(volume_warning_date(volume, &beside)).text);
}

TEST(awaits_mail)
{
    return WHEN(volume_is_warned(volume) && volume->countdown.unmailed_mark,
                "its notice period counts from when the mail to %s is accepted", volume->contact);
}

TEST(is_on_notice)
{
    return WHEN(volume_is_warned(volume) && volume_due_at(volume) > volume->now &&
                    notice_end(volume) >= grace_end(volume),
                "the notice period of %s is not over",
                duration_format(time_later(volume_notice(volume),
                                           volume->retirement.date - volume->retirement.at))
                    .text);
}

TEST(is_in_grace)
{
    if (volume->never_bound)
        return WHEN(volume_due_at(volume) > volume->now,
                    "it was never bound, and scans must first see it unused for %s",
                    duration_format(volume->policy->never_bound_grace).text);
    return WHEN(volume_due_at(volume) > volume->now,
                "scans have seen it unused for %s, and the grace period is %s",
                duration_format(volume->countdown.idle_seconds.value).text,
                duration_format(volume->policy->grace).text);
}

static const char *deletion(struct pool *pool, const struct volume *volume, const char *who)
{
    const char *overrides = volume->verdict.only_by_name;
    const char *effect =
        !volume->is_claim
            ? pool_format(pool,
                          "%s overrides its policy Retain, and its storage is "
                          "deleted for good after %s of quarantine%s",
                          who, duration_format(volume->verdict.period).text,
                          volume->verdict.archive > 0 ? "; a Released volume gets no archive" : "")
        : volume->never_bound ? "it was never bound, so it holds no data"
                              : "its volume goes into quarantine";
    return pool_format(
        pool, "%s: %s; %s%s%s%s", quantity_describe_bytes(volume->bytes.value).text,
        volume->summary, effect, overrides ? "; it goes only because you named it, as " : "",
        text_or(overrides, ""), volume->verdict.unsearched ? "; warning: " UNSEARCHED : "");
}

TEST(is_due)
{
    return deletion(pool, volume, "volumes.purgeRetained");
}

TEST(is_named)
{
    return deletion(pool, volume, "naming it");
}

TEST(warning_is_void)
{
    enum stance stance = volume->verdict.stance;
    /* Another run's warning is taken back only for a reason that it sees too, or once it has left
     * it lying. */
    bool is_stale = stance == STANCE_WANTED &&
                    foreign_warning(volume) + volume->settings->max_gap < volume->now;
    if (volume->retirement.at && !volume->verdict.only_by_name)
        return NULL;
    bool is_ours_to_take = volume->countdown.own_mark || volume->bears_retirement ||
                           (volume->verdict.opted_in &&
                            (!foreign_warning(volume) || volume->kept_by_marks || is_stale));
    if (!(volume->mark || volume->bears_retirement) || stance == STANCE_UNKNOWN ||
        volume_is_warned(volume) || !is_ours_to_take)
        return NULL;
    return volume->is_claim ? pool_format(pool, "its warning is withdrawn; it is %s: %s",
                                          volume->state, volume->verdict.reason)
                            : "its warning is withdrawn";
}

TEST(lacks_mark)
{
    return volume->verdict.opted_in ? volume->lasting : NULL;
}
