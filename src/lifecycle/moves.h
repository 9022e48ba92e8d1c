/* The tests in the table of moves. Each gives the reason why its row fits, or NULL. */
#pragma once

#include "dates.h"

typedef const char *move_test(struct pool *pool, const struct volume *volume);
#define TEST(name)                                                                                 \
    const char *name(struct pool *pool __attribute__((unused)), const struct volume *volume)
#define WHEN(condition, ...) ((condition) ? pool_format(pool, __VA_ARGS__) : NULL)
#define OLD_CLAIM volume->quarantine.claim.namespace, volume->quarantine.claim.name

/* before_deletion.c */
move_test cannot_be_retired, is_retired, lacks_archive, must_archive, snapshot_is_void,
    is_not_stranded, review_has_lapsed, review_yields, stays_retained, goes_by_name,
    is_of_other_class, is_not_opted_in, has_obstacle, is_in_quarantine, volume_is_wanted,
    exceeds_limits, is_unsearched, was_refused, must_warn, awaits_mail, is_on_notice, is_in_grace,
    is_due, is_named, warning_is_void, lacks_mark;

/* in_quarantine.c */
move_test is_superseded, must_keep_longer, restore_is_unfinished, was_taken, is_being_deleted,
    claim_stayed, awaits_release, must_stop, must_start, must_extend, is_still_bound,
    purge_is_unsearched, may_be_wanted, is_paused, is_untold, is_not_over, is_over, is_ended_early,
    is_waited_for, must_tell, is_asked_for;
