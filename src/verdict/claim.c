/* The record of a claim, and what the life cycle is told of it. */
#include "embedded.h"
#include "evidence.h"

const char *const claim_state_names[] = {
    [CLAIM_UNKNOWN] = "unknown",     [CLAIM_TERMINATING] = "terminating",
    [CLAIM_IN_USE] = "in-use",       [CLAIM_HELD] = "held",
    [CLAIM_PROTECTED] = "protected", [CLAIM_LEFTOVER] = "leftover",
    [CLAIM_ORPHAN] = "orphan",       NULL};

static const char *const hub_standing_names[] = {"", "unknown", "active", "inactive", "gone", NULL};

static const char *const abandonment_names[] = {"", "seen", "void", NULL};

/* So many fit into a quarantine record. Any others hold the purge. */
enum { KNOWN_TRACE_LIMIT = 100 };

LAYOUT(holder, MEMBER(rank), MEMBER(kind), MEMBER(name), MEMBER(uid), MEMBER(creator),
       MEMBER(blocked_by));
static LAYOUT(dormancy, NONZERO(seen_at), NONZERO(generations), MEMBER(obstacle), MEMBER(stranger),
              MEMBER(with_home), MEMBER(finished_kind), MEMBER(finished), MEMBER(pinned));
static LAYOUT(prospect, ENUM(deletion, held_by_names), ENUM(purge, held_by_names));
static LAYOUT(usage, MEMBER(used), MEMBER(capacity));
LAYOUT(claim_memory, PART(prospect, prospect), PART(usage, usage), PART(dormancy, dormancy),
       MEMBER(given_up), PART(retirement, retirement), NONZERO(void_retirement),
       NONZERO(snapshot_at), NONZERO(first_snapshot), PART(owner, holder), MEMBER(home),
       MEMBER(mounted), MEMBER(kinds), MEMBER(only_by_name), MEMBER(mark), MEMBER(retain_alarm),
       MEMBER(policy), NONZERO(last_used), ENUM(hub_standing, hub_standing_names),
       ENUM(abandonment, abandonment_names), MEMBER(definitions), NONZERO(condition_at),
       MEMBER(traces), MEMBER(home_of), MEMBER(off), NONZERO(on_in));
LAYOUT(claim, INLINE(meta, object_meta), ENUM(state, claim_state_names),
       ENUM(class, claim_class_names), MEMBER(reason), MEMBER(bytes), MEMBER(storage_class),
       NONZERO(created_at), MEMBER(contact), MEMBER(never_bound), MEMBER(only_by_name),
       NONZERO(idle_since), NONZERO(unused_since), MEMBER(holders), PART(memory, claim_memory));

const struct volume_policy *claim_policy(const struct policy *policy, const struct claim *claim)
{
    return &policy_named(policy, claim->memory.policy)->volumes;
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

bool claim_counts_down(const struct claim *claim)
{
    return claim_is_stranded(claim) || (claim->state == CLAIM_HELD && claim->memory.given_up);
}

const char *claim_not_retirable(struct pool *pool, const struct claim *claim,
                                const struct claim_facts *facts)
{
    const struct dormancy *dormancy = &claim->memory.dormancy;
    if (facts->kept_by_tool)
        return pool_format(pool, "it is marked %s", facts->kept_by_tool);
    if (claim_is_stranded(claim))
        return NULL;
    if (claim->state != CLAIM_HELD || !dormancy->seen_at)
        return pool_format(pool, "it is %s: %s%s", claim_state_names[claim->state], claim->reason,
                           claim->state == CLAIM_HELD
                               ? ", and not all of its holders are stopped or finished"
                               : "");
    return text_or(dormancy->obstacle, dormancy->stranger);
}

enum claim_class claim_deleted_as(const struct volume_policy *policy, const struct claim *claim)
{
    return claim->memory.dormancy.with_home && !policy->deletes[claim->class] ? CLASS_WORKSPACE
                                                                              : claim->class;
}

struct volume volume_of_claim(const struct policy *policy, const struct claim *claim, int64_t now)
{
    const struct volume_policy *own = claim_policy(policy, claim);
    const struct retirement *retirement = &claim->memory.retirement;
    return (struct volume){
        .meta = claim->meta,
        .dormant = claim->holders.count > 0,
        .retirement = *retirement,
        .snapshot_at = claim->memory.snapshot_at,
        .claim = claim->meta,
        .is_claim = true,
        .deleted = claim->state == CLAIM_TERMINATING,
        .never_bound = claim->never_bound.value,
        .state = claim_state_names[claim->state],
        .summary = claim->reason,
        .bytes = claim->bytes,
        .contact = claim->contact,
        .idle_since = claim->idle_since,
        .now = now,
        .warning = claim->memory.mark,
        .policy = own,
        .settings = policy,
        .verdict = {.stance = claim_counts_down(claim)        ? STANCE_CLEAR
                              : claim->state == CLAIM_UNKNOWN ? STANCE_UNKNOWN
                                                              : STANCE_WANTED,
                    .reason = claim->reason,
                    .only_by_name = text_equal(claim->only_by_name, retirement->overrides)
                                        ? NULL
                                        : claim->only_by_name,
                    .archive = own->archive,
                    .policy = claim->memory.policy,
                    .period = own->quarantine,
                    .opted_in = !claim->memory.off,
                    .class = claim_class_names[claim->class],
                    .class_is_left = !retirement->at && !own->deletes[claim_deleted_as(own, claim)],
                    .vigil.off_in = claim->memory.on_in - 1}};
}
