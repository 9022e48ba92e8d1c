/* The one table from a volume's stage and evidence to what a run does with it. */
#include "moves.h"

const char *const held_by_names[] = {"",
                                     "archive",
                                     "class",
                                     "configuration",
                                     "grace",
                                     "incomplete-scan",
                                     "limits",
                                     "may-be-wanted",
                                     "notice",
                                     "only-by-name",
                                     "operator",
                                     "opt-in",
                                     "plan",
                                     "quarantine",
                                     "re-check",
                                     "refused-before",
                                     "reverted-before",
                                     "unsafe",
                                     "unsearched",
                                     "verdict",
                                     NULL};

enum {
    WANTED = 1 << STAGE_WANTED,
    IDLE = 1 << STAGE_UNUSED | 1 << STAGE_GRACE | 1 << STAGE_WARNED | 1 << STAGE_ARCHIVING,
    ARCHIVED = 1 << STAGE_ARCHIVED,
    DELETING = 1 << STAGE_DELETING,
    RESTORING = 1 << STAGE_RESTORING,
    STOPPED = 1 << STAGE_PAUSED | 1 << STAGE_HELD | RESTORING,
    QUARANTINED = 1 << STAGE_QUARANTINED,
    KEPT = STOPPED | QUARANTINED | ARCHIVED,
    ANY = (1 << STAGE_GONE) - 1,
};

/*
 * Read once from the top. A row that fits is taken, and the volume is then as that move leaves it.
 * The first that holds a move back, or is the LAST, ends the way; only what is ASIDE comes after.
 */
/* clang-format off */
static const struct row_of_moves {
    unsigned stages, callers;
    move_test *test;
    enum stride stride;
    enum held_by held_by;
    /* DATED: it is held back until its date. SWITCHED: by its switch, if that is what pauses it. */
    enum { GOES_ON, LAST, DATED, SWITCHED, ASIDE } kind;
} rows[] = {
    {RESTORING,            BY_RUN,  restore_is_unfinished, STRIDE_FINISH_RESTORE, .kind = LAST},
    {WANTED | RESTORING,   BY_RUN,  was_taken,             STRIDE_VOID,           .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  is_being_deleted,      STRIDE_NONE,           .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  claim_stayed,          STRIDE_CANCEL,         .kind = LAST},
    {DELETING | RESTORING, BY_RUN,  awaits_release,        STRIDE_PURGE,  HELD_BY_QUARANTINE, LAST},
    {KEPT,                 BY_RUN,  is_superseded,         STRIDE_VOID,           .kind = LAST},
    {STOPPED,              BY_RUN,  must_stop,             STRIDE_HOLD,           .kind = GOES_ON},
    {QUARANTINED | IDLE,   BY_RUN,  must_start,            STRIDE_START,          .kind = GOES_ON},
    {QUARANTINED,          BY_RUN,  must_extend,           STRIDE_EXTEND,         .kind = GOES_ON},

    {ANY, BY_RETIRE, cannot_be_retired, STRIDE_RETIRE, HELD_BY_VERDICT, LAST},
    {ANY, BY_RETIRE, review_has_lapsed, STRIDE_RETIRE, HELD_BY_VERDICT, LAST},
    {ANY, BY_RETIRE, review_yields,     STRIDE_RETIRE, HELD_BY_ONLY_BY_NAME, LAST},
    {ANY, BY_RETIRE, has_obstacle,      STRIDE_RETIRE, HELD_BY_QUARANTINE, LAST},
    {ANY, BY_RETIRE, lacks_archive,     STRIDE_RETIRE, HELD_BY_ARCHIVE, LAST},
    {ANY, BY_RETIRE, is_retired,        STRIDE_RETIRE, .kind = LAST},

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
    {IDLE,          BY_RUN | BY_NAME, lacks_archive,     STRIDE_DELETE, HELD_BY_ARCHIVE, LAST},
    {ANY,           BY_NAME,          must_archive,      STRIDE_ARCHIVE, .kind = GOES_ON},
    {ANY,           BY_NAME,          is_named,          STRIDE_DELETE, .kind = LAST},
    {IDLE,          BY_RUN,           exceeds_limits,    STRIDE_DELETE, HELD_BY_LIMITS, LAST},
    {IDLE,          BY_RUN,           is_unsearched,     STRIDE_DELETE, HELD_BY_UNSEARCHED, LAST},
    {IDLE,          BY_RUN,           was_refused,       STRIDE_DELETE, HELD_BY_REFUSED_BEFORE, DATED},
    {IDLE,          BY_RUN,           must_warn,         STRIDE_WARN,   .kind = GOES_ON},
    {IDLE,          BY_RUN,           awaits_mail,       STRIDE_DELETE, HELD_BY_NOTICE, DATED},
    {IDLE,          BY_RUN,           is_on_notice,      STRIDE_DELETE, HELD_BY_NOTICE, DATED},
    {IDLE,          BY_RUN,           is_in_grace,       STRIDE_DELETE, HELD_BY_GRACE, DATED},
    {IDLE,          BY_RUN,           must_archive,      STRIDE_ARCHIVE, .kind = GOES_ON},
    {IDLE,          BY_RUN,           is_due,            STRIDE_DELETE, .kind = GOES_ON},

    {ANY,                   BY_PURGE, is_still_bound,      STRIDE_PURGE, HELD_BY_QUARANTINE, LAST},
    {STOPPED,      BY_RUN | BY_PURGE, purge_is_unsearched, STRIDE_PURGE, HELD_BY_UNSEARCHED, LAST},
    {STOPPED,               BY_RUN,   is_paused,           STRIDE_PURGE, HELD_BY_MAY_BE_WANTED, SWITCHED},
    {STOPPED | QUARANTINED, BY_RUN,   may_be_wanted,       STRIDE_PURGE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,                   BY_PURGE, may_be_wanted,       STRIDE_PURGE, HELD_BY_MAY_BE_WANTED, LAST},
    {ANY,                   BY_PURGE, is_ended_early,      STRIDE_PURGE, .kind = LAST},
    {QUARANTINED,           BY_RUN,   is_not_over,         STRIDE_PURGE, HELD_BY_QUARANTINE, DATED},
    {QUARANTINED,           BY_RUN,   is_untold,           STRIDE_PURGE, HELD_BY_NOTICE, LAST},
    {QUARANTINED,           BY_RUN,   is_over,             STRIDE_PURGE, .kind = LAST},

    {STOPPED | ARCHIVED, BY_RUN, is_asked_for,  STRIDE_RESTORE, .kind = ASIDE},
    {STOPPED | ARCHIVED, BY_RUN, is_waited_for, STRIDE_RECALL,  .kind = ASIDE},
    {STOPPED | ARCHIVED, BY_RUN, must_keep_longer, STRIDE_EXTEND, .kind = ASIDE},
    {WANTED | IDLE | KEPT, BY_RUN, snapshot_is_void, STRIDE_DISCARD, .kind = ASIDE},
    {STOPPED | QUARANTINED | IDLE, BY_RUN, must_tell, STRIDE_TELL, .kind = ASIDE},
    {WANTED | IDLE, BY_RUN, warning_is_void, STRIDE_UNWARN,  .kind = ASIDE},
    {IDLE,          BY_RUN, lacks_mark,      STRIDE_MARK,    .kind = ASIDE},
};
/* clang-format on */

void volume_advance(struct pool *pool, struct volume *volume, enum stride stride)
{
    bool beside = false;
    if (stride == STRIDE_WARN) {
        volume->mark = volume->warning =
            pool_copy(pool, time_format(volume_warning_date(volume, &beside)).text);
        volume->countdown.warned_at = volume->now;
        bool is_news = policy_mail_address(volume->settings, volume->contact) &&
                       !text_equal(volume->mark, volume->countdown.mailed_mark);
        volume->countdown.unmailed_mark = is_news ? volume->mark : NULL;
    } else if (stride == STRIDE_START) {
        volume->quarantine.released_at = volume->now;
        volume->quarantine.seconds = volume->verdict.period;
        volume->quarantine.paused_seconds = volume->verdict.void_through = 0;
    } else if (stride == STRIDE_ARCHIVE) {
        volume->snapshot_at = volume->now;
    } else if (stride == STRIDE_DELETE && volume->quarantine.claim.uid &&
               volume->verdict.period == 0 &&
               !policy_mail_address(volume->settings, volume->contact)) {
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
        if (row->stride == STRIDE_RETIRE && !row->held_by)
            move.due_at = volume.retirement.date;
        else if (row->kind == DATED || row->stride == STRIDE_WARN)
            move.due_at =
                row->stride == STRIDE_PURGE ? volume_purge_at(&volume) : volume_due_at(&volume);
        if (row->kind == SWITCHED && volume.verdict.stance == STANCE_CLEAR)
            move.held_by = volume_switch(&volume);
        bool taken = row->stride && take(context, &volume, move);
        ended |= !taken || row->kind != GOES_ON;
        follows_on = !ended;
        if (!ended)
            volume_advance(pool, &volume, row->stride);
    }
}
