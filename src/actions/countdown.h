/* The way to an unattended deletion, of a claim or of a Released volume: limits, grace and notice.
 */
#pragma once

#include "types.h"

struct countdown {
    struct planner *planner;
    struct pool *pool;
    const struct claim *claim; /* a volume is described as one */
    const struct claim_timing *timing;
    const char *mark; /* its stranded/delete-after */
    const struct action_type *warning, *deletion;
    struct action_details details;
    bool marked; /* it bears, or is about to bear, a warning that counts */
};

struct action countdown_action(struct countdown *countdown, const struct action_type *type,
                               enum held_by held_by, int64_t due_at);

#define propose(countdown, type, due_at, ...)                                                      \
    plan_add((countdown)->planner, countdown_action(countdown, type, HELD_BY_NOTHING, due_at),     \
             __VA_ARGS__)

/* Records why it is not deleted now. */
#define hold_back(countdown, held_by, due_at, ...)                                                 \
    plan_add((countdown)->planner,                                                                 \
             countdown_action(countdown, (countdown)->deletion, held_by, due_at), __VA_ARGS__)

/* Plans the warning when its time has come. True when the caller is to plan the deletion now. */
bool countdown_is_over(struct countdown *countdown, bool unsearched);

/* The date of a warning that another database may have given, or 0. */
int64_t countdown_foreign_warning(const struct countdown *countdown);

/* Puts the deletions of the last day into the planner, unless it has them. */
void countdown_load_spent(struct planner *planner);
