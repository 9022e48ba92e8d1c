/* Lays a plan that was reviewed over a fresh one. Only what both have is carried out. */
#include "embedded.h"
#include "plan.h"

static const char *key_of(struct pool *pool, const struct action_type *type, const char *uid)
{
    return pool_format(pool, "%s %s", type->name, text_or(uid, ""));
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
    return volume && !claim_is_stranded(&volume->claim)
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
        bool approved =
            listed && action->details && listed->revert_to == action->details->revert.revert_to &&
            text_equal(text_or(listed->claim_uid, ""), text_or(action->details->claim_uid, ""));
        if (action->outcome == OUTCOME_PLANNED && !approved) {
            action->outcome = OUTCOME_SKIPPED;
            action->held_by = HELD_BY_PLAN;
            action->reason =
                pool_format(pool, "%s: %s",
                            listed ? "its count or its PVC is not the one that was reviewed"
                                   : "the plan file does not have it",
                            action->reason);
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
