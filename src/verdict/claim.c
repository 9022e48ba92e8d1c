/* The record of a claim, its policy and its due date. */
#include "embedded.h"
#include "evidence.h"

const char *const claim_state_names[] = {
    [CLAIM_UNKNOWN] = "unknown",     [CLAIM_TERMINATING] = "terminating",
    [CLAIM_IN_USE] = "in-use",       [CLAIM_HELD] = "held",
    [CLAIM_PROTECTED] = "protected", [CLAIM_LEFTOVER] = "leftover",
    [CLAIM_ORPHAN] = "orphan",       NULL};

static const char *const hub_standing_names[] = {"", "unknown", "active", "inactive", "gone", NULL};

static const char *const abandonment_names[] = {"", "seen", "void", NULL};

/* Another installation's notice may be longer than this one's by so much. */
enum { OTHER_NOTICE_LIMIT_SECONDS = 90 * DAY_SECONDS };

/* So many fit into a quarantine record. Any others hold the purge. */
enum { KNOWN_TRACE_LIMIT = 100 };

LAYOUT(holder, MEMBER(rank), MEMBER(kind), MEMBER(name), MEMBER(uid), MEMBER(creator),
       MEMBER(blocked_by));
LAYOUT(claim_memory, NONZERO(first_snapshot), PART(owner, holder), MEMBER(home), MEMBER(mounted),
       MEMBER(kinds), MEMBER(only_by_name), MEMBER(mark), MEMBER(retain_alarm), MEMBER(policy),
       NONZERO(last_used), ENUM(hub_standing, hub_standing_names),
       ENUM(abandonment, abandonment_names), MEMBER(definitions), NONZERO(condition_at),
       MEMBER(traces));
LAYOUT(claim, INLINE(meta, object_meta), ENUM(state, claim_state_names),
       ENUM(class, claim_class_names), MEMBER(reason), MEMBER(bytes), MEMBER(storage_class),
       NONZERO(created_at), MEMBER(contact), MEMBER(never_bound), MEMBER(only_by_name),
       NONZERO(idle_since), NONZERO(unused_since), MEMBER(holders), PART(memory, claim_memory));
LAYOUT(claim_timing, MEMBER(idle_seconds), NONZERO(warned_at), MEMBER(own_mark),
       NONZERO(refused_at), NONZERO(due_at), MEMBER(unmailed_mark));

const struct volume_policy *claim_policy(const struct policy *policy, const struct claim *claim)
{
    return &policy_named(policy, claim->memory.policy)->volumes;
}

const char *claim_plausible_mark(const char *mark, int64_t created, int64_t notice, int64_t now)
{
    int64_t date = time_of(mark);
    bool plausible = date && text_equal(mark, time_format(date).text) &&
                     date >= created - HOUR_SECONDS &&
                     date <= now + notice + OTHER_NOTICE_LIMIT_SECONDS;
    return plausible ? mark : NULL;
}

struct texts claim_trace_holds(struct pool *pool, struct db *db, const char *uid)
{
    struct texts holds = {0};
    for_each_row (trace, db, sql_verdict_traces, ARG(uid, uid))
        if (holds.count < KNOWN_TRACE_LIMIT)
            *list_add(pool, holds) = pool_copy(pool, row_text(trace, "hold"));
    return holds;
}

bool claim_is_stranded(const struct claim *claim)
{
    return claim->state == CLAIM_ORPHAN || claim->state == CLAIM_LEFTOVER;
}

bool claim_mark_is_retain_alarm(const char *mark)
{
    return text_ends_with(mark, RETAIN_ALARM);
}

int64_t claim_grace_end(const struct policy *policy, const struct claim *claim,
                        const struct claim_timing *timing, int64_t now)
{
    const struct volume_policy *settings = claim_policy(policy, claim);
    int64_t grace = claim->never_bound.value ? settings->never_bound_grace : settings->grace;
    return now + grace - timing->idle_seconds.value;
}

int64_t claim_notice_end(const struct policy *policy, const struct claim *claim,
                         const struct claim_timing *timing, int64_t now)
{
    if (claim->never_bound.value)
        return 0;
    int64_t start = timing->warned_at ? timing->warned_at : now;
    /* No run goes before the date on the claim, unless that is its own and is to be replaced. */
    bool mark_stands = timing->warned_at || !timing->own_mark;
    return time_later(start + claim_policy(policy, claim)->notice,
                      mark_stands ? time_of(claim->memory.mark) : 0);
}

int64_t claim_countdown_end(const struct policy *policy, const struct claim *claim,
                            const struct claim_timing *timing, int64_t now)
{
    return time_later(time_later(now, timing->refused_at + DAY_SECONDS),
                      time_later(claim_grace_end(policy, claim, timing, now),
                                 claim_notice_end(policy, claim, timing, now)));
}

int64_t claim_due_at(const struct policy *policy, const struct claim *claim,
                     const struct claim_timing *timing, int64_t now)
{
    bool falls_due = claim_is_stranded(claim) && !claim->only_by_name &&
                     claim_policy(policy, claim)->deletes[claim->class];
    return falls_due ? claim_countdown_end(policy, claim, timing, now) : 0;
}
