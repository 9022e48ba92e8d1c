/* Lays a plan that was reviewed over a fresh one. Only what both have is carried out. */
#include "embedded.h"
#include "plan.h"

static const char *key_of(struct pool *pool, const struct action_type *type, const char *uid)
{
    return pool_format(pool, "%s %s", type->name, text_or(uid, ""));
}

const char *review_lapse(struct pool *pool, const struct result *result,
                         const struct review *review, const struct claim *claim)
{
    if (!review->at)
        return NULL;
    if (db_row(pool, result->db, sql_target_usage_unknown)->found)
        return "Prometheus does not answer, so it may have been used after the file was made";
    const struct row *wanted =
        db_row(pool, result->db, sql_target_last_wanted, ARGS(object_meta, &claim->meta),
               ARG(may_be_dormant, claim->state == CLAIM_HELD));
    int64_t last_used = claim->memory.last_used;
    int64_t at = time_later(row_number(wanted, "taken_at"),
                            time_later(last_used, claim->memory.condition_at));
    int64_t known = time_later(review->at, review->last_used.value);
    /* Times are in seconds, so within one second it takes another sign of change. */
    bool changed = review->snapshot
                       ? row_number(wanted, "snapshot") > review->snapshot
                       : (review->last_used.known &&
                          (last_used > review->last_used.value || claim->idle_since > review->at));
    /* A held claim has no idleSince, and the file's date is only that of its last saving. */
    bool was_started = claim->state == CLAIM_HELD && review->last_used.known &&
                       last_used > review->last_used.value;
    if (!was_started && (at < known || (at == known && !changed)))
        return NULL;
    return pool_format(
        pool, "it was used or referred to again at %s, after the file was made; review it again",
        time_format(at).text);
}

/* Why an action that the file has is not the one that was reviewed, or NULL. */
static const char *difference(struct pool *pool, const struct result *result,
                              const struct approval *approval, const struct action *action)
{
    const struct action_details *details = action->details;
    if (approval->revert_to != details->revert_to ||
        !text_equal(text_or(approval->claim_uid, ""), text_or(details->claim_uid, "")))
        return "its count or its PVC is not the one that was reviewed";
    if (details->overrides && !text_equal(details->overrides, approval->overrides))
        return "the plan file does not have this reason why it goes only by name";
    const struct result_claim *volume =
        action->type->deletes
            ? result_find_claim(pool, result, action->object.namespace, action->object.name)
            : NULL;
    return volume ? review_lapse(pool, result, &approval->review, &volume->claim) : NULL;
}

static const char *what_became_of(struct pool *pool, const struct result *result,
                                  const struct approval *approval)
{
    const struct kind *kind = approval->type->kind;
    const struct row *now = db_row(pool, result->db, sql_target_named, ARG(kind, kind->id),
                                   ARGS(object_meta, &approval->object));
    if (!now->found)
        return "it is gone, or outside this run's scope";
    if (!text_equal(row_text(now, "uid"), approval->object.uid))
        return "it was deleted and made again";
    const struct result_claim *volume =
        kind_is(kind, &kind_claim)
            ? result_find_claim(pool, result, approval->object.namespace, approval->object.name)
            : NULL;
    return volume && !claim_counts_down(&volume->claim)
               ? pool_format(pool, "it is now %s: %s", claim_state_names[volume->claim.state],
                             volume->claim.reason)
               : "a fresh scan does not plan it";
}

static void report_lapse(struct pool *pool, struct action *action)
{
    action->reason = pool_format(pool, "it no longer applies: %s", action->reason);
    log_message("%s %s%s%s: %s", action->name, text_or(action->object.namespace, ""),
                text_is_empty(action->object.namespace) ? "" : "/", action->object.name,
                action->reason);
}

void plan_restrict(struct plan *plan, const struct result *result, struct approvals approvals)
{
    struct pool *pool = &plan->pool;
    scoped_json *open = json_object(); /* the place of each approval */
    for_each (approval, approvals)
        set_int(open, key_of(pool, approval->type, approval->object.uid),
                approval - approvals.items);
    for_each (action, plan->actions) {
        const char *key = key_of(pool, action->type, action->object.uid);
        const json_t *place = json_object_get(open, key);
        const struct approval *listed = place ? &approvals.items[json_integer_value(place)] : NULL;
        json_object_del(open, key);
        const char *obstacle = action->outcome != OUTCOME_PLANNED ? NULL
                               : listed ? difference(pool, result, listed, action)
                                        : "the plan file does not have it";
        if (obstacle) {
            action->outcome = OUTCOME_SKIPPED;
            action->held_by = HELD_BY_PLAN;
            action->reason = pool_format(pool, "%s: %s", obstacle, action->reason);
        }
        if (listed && action->outcome == OUTCOME_SKIPPED)
            report_lapse(pool, action);
    }
    for_each (approval, approvals) {
        if (json_object_del(open, key_of(pool, approval->type, approval->object.uid)) < 0)
            continue;
        struct action *action = list_add(pool, plan->actions);
        *action = (struct action){approval->type->name,
                                  approval->type->kind->name,
                                  approval->object,
                                  OUTCOME_SKIPPED,
                                  what_became_of(pool, result, approval),
                                  approval->type,
                                  .held_by = HELD_BY_PLAN};
        report_lapse(pool, action);
    }
    plan->missing = (struct texts){0};
}
