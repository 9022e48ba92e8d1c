/* The one table from a volume's stage and evidence to what a run does with it. */
#include "dates.h"

/* Each test gives the reason why its row fits, or NULL. */
#define TEST(name)                                                                                 \
    static const char *name(struct pool *pool __attribute__((unused)), const struct volume *volume)
#define WHEN(condition, ...) ((condition) ? pool_format(pool, __VA_ARGS__) : NULL)
#define OLD_CLAIM volume->quarantine.claim.namespace, volume->quarantine.claim.name

/* What an interrupted run, or someone else, has left */

TEST(restore_is_unfinished)
{
    bool has_bound = text_equal(volume->quarantine.restoring, volume->claim.name) &&
                     text_equal(volume->quarantine.restoring_in, volume->claim.namespace);
    return WHEN(is_taken(volume) ? has_bound : volume->awaited, "a restore was interrupted");
}

TEST(was_taken)
{
    return WHEN(is_taken(volume),
                "another PVC has taken it, so it leaves the quarantine and keeps Retain");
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
    enum stance stance = volume->verdict.stance;
    bool is_news =
        !volume->quarantine.held_at || volume->verdict.holds.count > volume->quarantine.holds.count;
    return WHEN(is_news &&
                    (stance == STANCE_WANTED || (stance == STANCE_UNKNOWN && volume->complete)),
                HOLDING, objection(volume));
}

TEST(must_start)
{
    bool again = volume->quarantine.held_at || volume->verdict.void_through;
    return WHEN(volume->quarantine.claim.uid && !is_running(volume), STARTING,
                duration_format(volume->verdict.period).text,
                again ? "again, as nothing wants it any more" : "once it is Released");
}

struct move volume_first_move(struct pool *pool, const struct volume_verdict *verdict)
{
    if (verdict->reason)
        return (struct move){STRIDE_HOLD, .reason = pool_format(pool, HOLDING, verdict->reason)};
    return (struct move){STRIDE_START, .reason = pool_format(pool, STARTING,
                                                             duration_format(verdict->period).text,
                                                             "once it is Released")};
}

/* The deletion of a claim, or the override of Retain */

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
    return WHEN(volume->verdict.only_by_name, "it is deleted only if you name it: %s",
                volume->verdict.only_by_name);
}

TEST(is_of_other_class)
{
    return WHEN(volume->left_class, "its class, %s, is not in volumes.delete", volume->left_class);
}

TEST(is_not_opted_in)
{
    return WHEN(!volume->verdict.opted_in, NOT_OPTED_IN);
}

TEST(has_obstacle)
{
    return volume->obstacle;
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
    return WHEN(!volume->never_bound && !volume_is_warned(volume) &&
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
                duration_format(volume->policy->notice).text);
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
    const char *effect = !volume->is_claim
                             ? pool_format(pool,
                                           "%s overrides its policy Retain, and its storage is "
                                           "deleted for good after %s of quarantine",
                                           who, duration_format(volume->verdict.period).text)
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

/* The purge */

TEST(is_still_bound)
{
    return WHEN(text_equal(volume->state, "Bound"), "it is Bound to a PVC");
}

TEST(purge_is_unsearched)
{
    enum stance stance = volume->verdict.stance;
    return volume->verdict.unsearched && stance != STANCE_RETAINED && stance != STANCE_CLEAR
               ? objection(volume)
               : NULL;
}

TEST(may_be_wanted)
{
    return volume->verdict.stance == STANCE_CLEAR ? NULL : objection(volume);
}

TEST(is_not_over)
{
    return WHEN(!volume_quarantine_is_over(volume),
                "until then, stranded restore %s/%s brings it back", OLD_CLAIM);
}

static const char *purge(struct pool *pool, const struct volume *volume, const char *end)
{
    const struct quarantine_facts *quarantine = &volume->quarantine;
    return pool_format(
        pool, "the quarantine of PVC %s/%s %s; %s, which destroys the data", OLD_CLAIM, end,
        quarantine->override_retain
            ? "it gets the reclaim policy Delete in place of Retain"
            : pool_format(pool, "its reclaim policy goes back to %s", quarantine->reclaim_policy));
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

TEST(is_asked_for)
{
    return WHEN(volume->asker.name && volume->claim.uid && !volume->deleted && !volume->awaited &&
                    !is_taken(volume) && !is_bound(volume),
                "it asks for PersistentVolume %s, the volume of the deleted PVC %s/%s",
                volume->meta.name, OLD_CLAIM);
}

TEST(warning_is_void)
{
    enum stance stance = volume->verdict.stance;
    /* Only a reason that every database can see takes another's warning back. */
    bool left_to_another =
        foreign_warning(volume) && stance != STANCE_WANTED && !volume->kept_by_marks;
    if (!volume->mark || !volume->verdict.opted_in || stance == STANCE_UNKNOWN ||
        volume_is_warned(volume) || left_to_another)
        return NULL;
    return volume->is_claim ? pool_format(pool, "its warning is withdrawn; it is %s: %s",
                                          volume->state, volume->verdict.reason)
                            : "its warning is withdrawn";
}

TEST(lacks_mark)
{
    return volume->verdict.opted_in ? volume->lasting : NULL;
}

enum {
    WANTED = 1 << STAGE_WANTED,
    IDLE = 1 << STAGE_UNUSED | 1 << STAGE_GRACE | 1 << STAGE_WARNED,
    DELETING = 1 << STAGE_DELETING,
    RESTORING = 1 << STAGE_RESTORING,
    STOPPED = 1 << STAGE_PAUSED | 1 << STAGE_HELD | RESTORING,
    QUARANTINED = 1 << STAGE_QUARANTINED,
    ANY = (1 << STAGE_GONE) - 1,
};

/*
 * Read once from the top. A row that fits is taken, and the volume is then as that move leaves it.
 * The first that holds a move back, or is the LAST, ends the way; only what is ASIDE comes after.
 */
/* clang-format off */
static const struct row_of_moves {
    unsigned stages, callers;
    const char *(*test)(struct pool *pool, const struct volume *volume);
    enum stride stride;
    enum held_by held_by;
    enum { GOES_ON, LAST, DATED, ASIDE } kind; /* DATED: it is held back until its date */
} rows[] = {
    {RESTORING,            BY_RUN,  restore_is_unfinished, STRIDE_FINISH_RESTORE, .kind = LAST},
    {WANTED | RESTORING,   BY_RUN,  was_taken,             STRIDE_VOID,           .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  is_being_deleted,      STRIDE_NONE,           .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  claim_stayed,          STRIDE_CANCEL,         .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  awaits_release,        STRIDE_PURGE,  HELD_BY_QUARANTINE, LAST},
    {STOPPED,              BY_RUN,  must_stop,             STRIDE_HOLD,           .kind = GOES_ON},
    {QUARANTINED | IDLE,   BY_RUN,  must_start,            STRIDE_START,          .kind = GOES_ON},

    {ANY,           BY_NAME,          is_not_stranded,   STRIDE_DELETE, HELD_BY_VERDICT, LAST},
    {ANY,           BY_NAME,          review_has_lapsed, STRIDE_DELETE, HELD_BY_VERDICT, LAST},
    {ANY,           BY_NAME,          review_yields,     STRIDE_DELETE, HELD_BY_ONLY_BY_NAME, LAST},
    {WANTED | IDLE, BY_RUN,           stays_retained,    STRIDE_NONE,   .kind = LAST},
    {IDLE,          BY_RUN,           goes_by_name,      STRIDE_DELETE, HELD_BY_ONLY_BY_NAME, LAST},
    {IDLE,          BY_RUN,           is_of_other_class, STRIDE_DELETE, HELD_BY_CLASS, LAST},
    {IDLE,          BY_RUN,           is_not_opted_in,   STRIDE_DELETE, HELD_BY_OPT_IN, LAST},
    {IDLE,          BY_RUN,           has_obstacle,      STRIDE_DELETE, HELD_BY_QUARANTINE, LAST},
    {ANY,           BY_NAME,          has_obstacle,      STRIDE_DELETE, HELD_BY_QUARANTINE, LAST},
    {ANY,           BY_NAME,          is_in_quarantine,  STRIDE_DELETE, HELD_BY_QUARANTINE, LAST},
    {WANTED,        BY_RUN,           volume_is_wanted,  STRIDE_DELETE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,           BY_NAME,          volume_is_wanted,  STRIDE_DELETE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,           BY_NAME,          is_named,          STRIDE_DELETE, .kind = LAST},
    {IDLE,          BY_RUN,           exceeds_limits,    STRIDE_DELETE, HELD_BY_LIMITS, LAST},
    {IDLE,          BY_RUN,           is_unsearched,     STRIDE_DELETE, HELD_BY_UNSEARCHED, LAST},
    {IDLE,          BY_RUN,           was_refused,       STRIDE_DELETE, HELD_BY_REFUSED_BEFORE, DATED},
    {IDLE,          BY_RUN,           must_warn,         STRIDE_WARN,   .kind = GOES_ON},
    {IDLE,          BY_RUN,           awaits_mail,       STRIDE_DELETE, HELD_BY_NOTICE, DATED},
    {IDLE,          BY_RUN,           is_on_notice,      STRIDE_DELETE, HELD_BY_NOTICE, DATED},
    {IDLE,          BY_RUN,           is_in_grace,       STRIDE_DELETE, HELD_BY_GRACE, DATED},
    {IDLE,          BY_RUN,           is_due,            STRIDE_DELETE, .kind = GOES_ON},

    {ANY,                   BY_PURGE, is_still_bound,      STRIDE_PURGE, HELD_BY_QUARANTINE, LAST},
    {STOPPED,      BY_RUN | BY_PURGE, purge_is_unsearched, STRIDE_PURGE, HELD_BY_UNSEARCHED, LAST},
    {STOPPED | QUARANTINED, BY_RUN,   may_be_wanted,       STRIDE_PURGE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,                   BY_PURGE, may_be_wanted,       STRIDE_PURGE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,                   BY_PURGE, is_ended_early,      STRIDE_PURGE, .kind = LAST},
    {QUARANTINED,           BY_RUN,   is_not_over,         STRIDE_PURGE, HELD_BY_QUARANTINE, DATED},
    {QUARANTINED,           BY_RUN,   is_over,             STRIDE_PURGE, .kind = LAST},

    {STOPPED,       BY_RUN, is_asked_for,    STRIDE_RESTORE, .kind = ASIDE},
    {WANTED | IDLE, BY_RUN, warning_is_void, STRIDE_UNWARN,  .kind = ASIDE},
    {IDLE,          BY_RUN, lacks_mark,      STRIDE_MARK,    .kind = ASIDE},
};
/* clang-format on */

/* Makes the volume what that move leaves of it. */
static void advance(struct pool *pool, struct volume *volume, enum stride stride)
{
    bool beside = false;
    if (stride == STRIDE_WARN) {
        volume->mark = volume->warning =
            pool_copy(pool, time_format(volume_warning_date(volume, &beside)).text);
        volume->countdown.warned_at = volume->now;
        volume->countdown.unmailed_mark =
            policy_mail_address(volume->settings, volume->contact) ? volume->mark : NULL;
    } else if (stride == STRIDE_START) {
        volume->quarantine.released_at = volume->now;
        volume->verdict.void_through = 0;
    } else if (stride == STRIDE_DELETE && volume->quarantine.claim.uid &&
               volume->verdict.period == 0) {
        /* It has been through one quarantine already. */
        volume->quarantine.override_retain = OVERRIDE_BY_POLICY;
        volume->verdict.stance = STANCE_CLEAR;
    } else if (stride == STRIDE_DELETE) {
        *volume = (struct volume){.is_claim = true, .deleted = true};
    }
}

void volume_walk(struct pool *pool, struct volume volume, enum caller caller, move_taker *take,
                 void *context)
{
    bool ended = false;
    bool follows_on = false;
    for (const struct row_of_moves *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!(row->callers & caller) || !(row->stages & 1U << volume_stage(&volume)) ||
            (ended && row->kind != ASIDE))
            continue;
        struct move move = {row->stride, row->held_by, .reason = row->test(pool, &volume),
                            .follows_on = follows_on && row->kind != ASIDE};
        if (!move.reason)
            continue;
        if (row->kind == DATED || row->stride == STRIDE_WARN)
            move.due_at =
                row->stride == STRIDE_PURGE ? volume_purge_at(&volume) : volume_due_at(&volume);
        bool taken = row->stride && take(context, &volume, move);
        ended |= !taken || row->kind != GOES_ON;
        follows_on = !ended;
        if (!ended)
            advance(pool, &volume, row->stride);
    }
}
