/* What decides the next step of a volume that has a quarantine record. */
#include "moves.h"

/* What an interrupted run, or someone else, has left */

TEST(restore_is_unfinished)
{
    bool has_bound = text_equal(volume->quarantine.restoring, volume->claim.name) &&
                     text_equal(volume->quarantine.restoring_in, volume->claim.namespace);
    if (volume->is_content)
        return WHEN(!volume->awaited, "a restore as %s is under way", volume->quarantine.restoring);
    return WHEN(is_taken(volume) ? has_bound : volume->awaited, "a restore was interrupted");
}

TEST(was_taken)
{
    return WHEN(is_taken(volume),
                "another PVC has taken it, so it leaves the quarantine and keeps Retain");
}

TEST(is_superseded)
{
    return WHEN(volume->volume_is_back && !volume->quarantine.restored,
                "its PersistentVolume has a PVC again, so nothing waits for this archive; it is "
                "kept until its date");
}

static bool is_bound(const struct volume *volume)
{
    return volume->quarantine.claim.uid && volume->claim.uid && text_equal(volume->state, "Bound");
}

TEST(is_being_deleted)
{
    return WHEN(volume->deleting, "this run deletes its PVC");
}

TEST(claim_stayed)
{
    if (volume->is_content)
        return WHEN(is_bound(volume) && volume->claim_lives, "its %s was not deleted after all",
                    volume->quarantine.of_snapshot ? kind_snapshot.name : "PVC");
    return WHEN(is_bound(volume) && volume->claim_lives,
                "its PVC was not deleted after all, so it gets its reclaim policy back");
}

TEST(awaits_release)
{
    return WHEN(is_bound(volume), "its quarantine starts when its PVC is gone and it is Released");
}

/* The clock of a quarantine */

static const char *objection(const struct volume *volume)
{
    return text_or(volume->verdict.reason, "it could not be checked");
}

#define HOLDING "the quarantine starts over once this is resolved: %s"
#define STARTING "its quarantine of %s starts %s"

TEST(must_stop)
{
    bool is_news =
        !volume->quarantine.held_at || volume->verdict.holds.count > volume->quarantine.holds.count;
    return WHEN(is_news && volume->verdict.stance == STANCE_WANTED, HOLDING, objection(volume));
}

TEST(must_start)
{
    bool again = volume->quarantine.held_at || volume->verdict.void_through;
    return WHEN(volume->quarantine.claim.uid && !is_running(volume), STARTING,
                duration_format(volume->verdict.period).text,
                again                ? "again, as nothing wants it any more"
                : volume->is_content ? "now, at the end of its archive"
                                     : "once it is Released");
}

/* Another run, whose switch is on, must find the date too far off. */
TEST(must_keep_longer)
{
    const struct quarantine_facts *quarantine = &volume->quarantine;
    if (quarantine->restoring || volume->deleted || volume->asker.name || volume->waiting_pod)
        return NULL;
    if (volume_archive_end(volume) > quarantine->until)
        return pool_format(pool, "its policy keeps the archive until %s",
                           time_format(volume_archive_end(volume)).text);
    if (volume_stage(volume) != STAGE_PAUSED || !is_running(volume) || !volume_switch(volume))
        return WHEN(volume->verdict.period > quarantine->seconds,
                    "its policy has a longer quarantine, of %s",
                    duration_format(volume->verdict.period).text);
    int64_t date = volume_promise(volume);
    return WHEN(volume->verdict.period > quarantine->seconds ||
                    time_later(quarantine_promised_date(quarantine), volume->now) - volume->now <
                        (date - volume->now) / 2,
                "its purge is put off until at least %s, as its quarantine is paused",
                time_format(date).text);
}

TEST(must_extend)
{
    if (volume_archive_end(volume) > volume->quarantine.until)
        return must_keep_longer(pool, volume);
    int64_t date = volume_promise(volume);
    return WHEN(
        volume_purge_at(volume) &&
            date > time_later(quarantine_promised_date(&volume->quarantine), volume->now),
        "its purge is put off until %s, as %s", time_format(date).text,
        volume->verdict.period > volume->quarantine.seconds
            ? "its policy has a longer quarantine"
            : "its quarantine was paused; so does each gap between runs of more than maxGap");
}

struct move volume_first_move(struct pool *pool, const struct volume_verdict *verdict)
{
    if (verdict->reason)
        return (struct move){STRIDE_HOLD, .reason = pool_format(pool, HOLDING, verdict->reason)};
    return (struct move){STRIDE_START, .reason = pool_format(pool, STARTING,
                                                             duration_format(verdict->period).text,
                                                             "once it is Released")};
}

/* The purge */

TEST(is_still_bound)
{
    return WHEN(text_equal(volume->state, "Bound"), "it is Bound to a PVC");
}

TEST(purge_is_unsearched)
{
    enum stance stance = volume->verdict.stance;
    return WHEN(volume->verdict.unsearched && stance <= STANCE_WANTED, "%s%s",
                stance == STANCE_UNKNOWN ? "its quarantine is paused: " : "", objection(volume));
}

TEST(may_be_wanted)
{
    return volume->verdict.stance == STANCE_CLEAR ? NULL : objection(volume);
}

TEST(is_paused)
{
    return WHEN(
        volume_stage(volume) == STAGE_PAUSED, "its quarantine is paused: %s",
        text_or(volume->verdict.reason, text_or(switch_words(pool, volume), objection(volume))));
}

TEST(is_untold)
{
    if (!policy_mail_address(volume->settings, volume->contact))
        return WHEN(owes_mail(volume), "its contact is owed a mail, which this run's notify.mail "
                                       "cannot send; stranded purge goes ahead without it");
    return WHEN(
        owes_mail(volume),
        "it is not purged before the mail to %s is accepted; stranded purge goes ahead without it",
        volume->contact);
}

TEST(is_not_over)
{
    return WHEN(!volume_quarantine_is_over(volume),
                "until then, stranded restore %s/%s brings it back", OLD_CLAIM);
}

static const char *purge(struct pool *pool, const struct volume *volume, const char *end)
{
    const struct quarantine_facts *quarantine = &volume->quarantine;
    if (volume->is_content)
        return pool_format(pool, "the %s %s/%s %s; its snapshot is destroyed",
                           quarantine->of_snapshot ? "quarantine of VolumeSnapshot"
                                                   : "archive of PVC",
                           OLD_CLAIM, end);
    return pool_format(
        pool, "the quarantine of PVC %s/%s %s; %s, %s", OLD_CLAIM, end,
        quarantine->override_retain
            ? "it gets the reclaim policy Delete in place of Retain"
            : pool_format(pool, "its reclaim policy goes back to %s", quarantine->reclaim_policy),
        volume->verdict.keeps_data
            ? "but its provisioner only renames or keeps the folder, so no space is freed"
        : volume->verdict.archive > 0 ? "which destroys the volume, but not an archive of it"
                                      : "which destroys the data");
}

TEST(is_over)
{
    return purge(pool, volume, "is over");
}

TEST(is_ended_early)
{
    return purge(pool, volume, "is ended early");
}

/* Beside all that */

static bool can_come_back(const struct volume *volume)
{
    return volume->claim.uid && !volume->deleted && !volume->awaited && !is_taken(volume) &&
           !is_bound(volume) && !volume->has_volume && !volume->volume_is_back &&
           !volume->quarantine.restored && !(volume->is_content && volume->quarantine.restoring);
}

/* A restore of its own that failed is tried again, but an administrator's is not overtaken. */
TEST(is_waited_for)
{
    const struct quarantine_facts *quarantine = &volume->quarantine;
    bool goes_elsewhere = quarantine->restoring &&
                          !(text_equal(quarantine->restoring, quarantine->claim.name) &&
                            text_equal(quarantine->restoring_in, quarantine->claim.namespace));
    if (!can_come_back(volume) || !volume->name_is_free || volume->asker.name || goes_elsewhere)
        return NULL;
    if (volume->waiting_pod)
        return pool_format(pool, "Pod %s waits for it, so it gets its data back from %s",
                           volume->waiting_pod, volume->meta.name);
    return WHEN(volume->verdict.is_awaited,
                "JupyterHub has its user again, so it gets its data back from %s",
                volume->meta.name);
}

TEST(must_tell)
{
    return WHEN(volume->quarantine.owes && policy_mail_address(volume->settings, volume->contact) &&
                    volume->complete && can_come_back(volume) && !volume->quarantine.restoring &&
                    !volume->asker.name && !is_waited_for(pool, volume),
                "%s has been mailed", volume->contact);
}

TEST(is_asked_for)
{
    return WHEN(volume->asker.name && can_come_back(volume),
                "it asks for PersistentVolume %s, the volume of the deleted PVC %s/%s",
                text_or(volume->quarantine.volume, volume->meta.name), OLD_CLAIM);
}
