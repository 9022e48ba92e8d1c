#include "plan.h"

/* The planners read one row at a time, so the plan keeps copies. */
static struct action_details *copy_details(struct pool *pool, const struct action_details *details)
{
    json_t *copy = details ? pool_json(pool, TO_JSON(action_details, details, NULL)) : NULL;
    return FROM_JSON(action_details, pool, copy);
}

void plan_add(struct planner *planner, struct action action, const char *format, ...)
{
    char reason[4096];
    PRINT_ARGUMENTS(reason, format);

    struct pool *pool = &planner->plan->pool;
    action.name = action.type->name;
    action.kind = action.type->kind->name;
    action.object = (struct object_meta){pool_copy(pool, action.object.namespace),
                                         pool_copy(pool, action.object.name),
                                         pool_copy(pool, action.object.uid)};
    action.outcome = action.held_by ? OUTCOME_SKIPPED : OUTCOME_PLANNED;
    action.reason = json_string_value(pool_json(pool, text_to_json(reason)));
    action.details = action.held_by ? NULL : copy_details(pool, action.details);
    if (action.details)
        action.details->named = planner->target;
    if (action.details && action.details->after_deletion)
        *list_add(pool, planner->postponed) = action;
    else
        *list_add(pool, planner->plan->actions) = action;
}

int64_t plan_count(const struct planner *planner, const struct action_type *type, const char *uid)
{
    int64_t count = 0;
    for_each (action, planner->plan->actions)
        count += action->type == type && action->outcome == OUTCOME_PLANNED &&
                 (!uid || text_equal(action->object.uid, uid));
    return count;
}

struct plan plan_make(const struct result *result, const struct catalogue *catalogue,
                      const struct action_type *const *types, struct targets targets)
{
    struct plan plan = {.snapshot = result->snapshot.id};
    struct planner planner = {.db = result->db,
                              .catalogue = catalogue,
                              .policy = result->policy,
                              .now = result->snapshot.taken_at,
                              .complete = result->snapshot.complete,
                              .plan = &plan};
    for_each (target, targets) {
        planner.target = target->object.name;
        struct action missing = {
            .type = target->type, .object = target->object, .held_by = HELD_BY_VERDICT};
        if (target->type->plan(&planner) == 0)
            plan_add(&planner, missing, "%s", target->type->no_target);
    }
    for (; *types && targets.count == 0; types++)
        if ((*types)->plan)
            (*types)->plan(&planner);
    for_each (action, planner.postponed)
        *list_add(&plan.pool, plan.actions) = *action;

    for_each (action, plan.actions) {
        if (!planner.complete && action->outcome == OUTCOME_PLANNED) {
            action->outcome = OUTCOME_SKIPPED;
            action->held_by = HELD_BY_INCOMPLETE_SCAN;
            action->reason = "the scan is incomplete, so nothing is changed";
        }
    }
    return plan;
}

void plan_drop(struct plan *plan)
{
    pool_clear(&plan->pool);
}
