#include "plan.h"

#include "embedded.h"

/* Each costs a comparison with every object of its kind. */
enum { SUGGESTION_LIMIT = 100 };

/* The planners read one row at a time, so the plan keeps copies. */
static struct action_details *copy_details(struct pool *pool, const struct action *action)
{
    json_t *stored = action->details
                         ? pool_json(pool, action_details_to_json(action->type, action->details))
                         : NULL;
    struct action_details *copy = FROM_JSON(action_details, pool, stored);
    copy->own =
        action->type->details ? record_read(pool, action->type->details(), NULL, stored) : NULL;
    return copy;
}

static char *count_key(const struct action_type *type, const char *uid)
{
    return text_format("%s %s %s", type->name, type->kind->id, text_or(uid, ""));
}

static void count_planned(struct planner *planner, const struct action_type *type, const char *uid)
{
    scoped_text *key = count_key(type, uid);
    set_int(planner->planned, key, plan_count(planner, type, uid) + 1);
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
    action.details = action.held_by ? NULL : copy_details(pool, &action);
    if (action.details) {
        action.details->named = planner->target.name;
        count_planned(planner, action.type, NULL);
        count_planned(planner, action.type, text_or(action.object.uid, "none"));
    }
    if (action.details && action.details->after_deletion)
        *list_add(pool, planner->postponed) = action;
    else
        *list_add(pool, planner->plan->actions) = action;
}

int64_t plan_count(const struct planner *planner, const struct action_type *type, const char *uid)
{
    scoped_text *key = count_key(type, uid);
    return json_integer_value(json_object_get(planner->planned, key));
}

static const char *why_missing(struct pool *pool, const struct planner *planner,
                               const struct target *target, struct rows found)
{
    const struct object_meta *object = &target->object;
    if (found.count > 1) {
        struct texts names = {0};
        for_each (row, found)
            *list_add(pool, names) = pool_format(
                pool, "%s/%s", row_flag(row, "is_content") ? "volumesnapshotcontent" : "pv",
                row_text(row, "name"));
        return pool_format(pool,
                           "has several volumes in quarantine; name those that you mean, of %s",
                           pool_take(pool, texts_join(names, ", ")));
    }
    if (found.count == 1)
        return pool_format(pool, "has another uid than %s, so it is not the one that was meant",
                           object->uid);
    if (!scope_covers(&planner->result->snapshot.coverage.scope, object->namespace))
        return "is in a namespace that this run leaves out";
    bool by_claim = kind_is(target->type->kind, &kind_volume) && object->namespace;
    if (kind_is(target->type->kind, &kind_claim) &&
        db_row(pool, planner->db, sql_target_by_claim, ARGS(object_meta, object))->found)
        return "was deleted already, and its volume is in quarantine";
    const char *nearest = NULL;
    if (planner->plan->missing.count < SUGGESTION_LIMIT)
        nearest = row_text(db_row(pool, planner->db, sql_target_nearest,
                                  ARG(kind, target->type->kind->id), ARG(by_claim, by_claim),
                                  ARGS(object_meta, object)),
                           "name");
    return pool_format(pool, "%s%s%s%s",
                       by_claim ? "has no volume in quarantine" : "does not exist",
                       nearest ? "; did you mean " : "", text_or(nearest, ""), nearest ? "?" : "");
}

static void plan_target(struct planner *planner, const struct target *target)
{
    scoped_pool pool = {0};
    const struct kind *kind = target->type->kind;
    const struct object_meta *object = &target->object;
    bool by_claim = kind_is(kind, &kind_volume) && object->namespace;
    struct rows found =
        by_claim ? db_rows(&pool, planner->db, sql_target_by_claim, ARGS(object_meta, object))
                 : db_rows(&pool, planner->db, sql_target_named, ARG(kind, kind->id),
                           ARGS(object_meta, object));
    struct action action = {.type = target->type, .object = *object, .held_by = HELD_BY_VERDICT};
    planner->review = &target->review;
    /* An archive goes with the volume that it was made from. */
    if (found.count == 2 &&
        text_equal(row_text(found.items, "claim_uid"), row_text(found.items + 1, "claim_uid"))) {
        planner->target = *FROM_ROW(object_meta, found.items + --found.count);
        target->type->plan(planner);
    }
    if (found.count == 1 &&
        (!object->uid || text_equal(object->uid, row_text(found.items, "uid")))) {
        action.object = planner->target = *FROM_ROW(object_meta, found.items);
        const char *longer = target->review.may_be_cut
                                 ? row_text(db_row(&pool, planner->db, sql_target_longer,
                                                   ARG(kind, kind->id), ARGS(object_meta, object)),
                                            "name")
                                 : NULL;
        if (target->review.listed_as)
            plan_add(planner, action, "the file has it as %.60s, so nobody reviewed it as unused",
                     target->review.listed_as);
        else if (longer)
            plan_add(planner, action,
                     "the file ends in this name with no line break, so it may be cut short in %s; "
                     "if it is whole, add the line break",
                     longer);
        else if (target->type->plan(planner) == 0)
            plan_add(planner, action, "%s", target->type->no_target);
    } else if (!planner->complete) {
        action.held_by = HELD_BY_INCOMPLETE_SCAN;
        plan_add(planner, action, "it was not seen, but the scan is incomplete");
    } else {
        const char *why = why_missing(&pool, planner, target, found);
        plan_add(planner, action, "it %s", why);
        *list_add(&planner->plan->pool, planner->plan->missing) = pool_format(
            &planner->plan->pool, "%s %s%s%s %s", by_claim ? kind_claim.name : kind->name,
            text_or(object->namespace, ""), object->namespace ? "/" : "", object->name, why);
    }
}

static int by_namespace(const void *first, const void *second)
{
    const struct action *a = *(const struct action *const *)first;
    const struct action *b = *(const struct action *const *)second;
    int order = strcmp(text_or(a->object.namespace, ""), text_or(b->object.namespace, ""));
    return order ? order : (a > b) - (a < b);
}

/* Namespaces take turns while it is planned, but neighbours in one can share a second look. */
static void group_by_namespace(struct plan *plan, size_t start)
{
    size_t count = plan->actions.count - start;
    if (count < 2)
        return;
    scoped_pool pool = {0};
    struct action *copies = memcpy(pool_alloc(&pool, count * sizeof *copies),
                                   plan->actions.items + start, count * sizeof *copies);
    const struct action **order = pool_alloc(&pool, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        order[i] = copies + i;
    qsort(order, count, sizeof(void *), by_namespace);
    for (size_t i = 0; i < count; i++)
        plan->actions.items[start + i] = *order[i];
}

struct plan plan_make(const struct result *result, const struct catalogue *catalogue,
                      const struct action_type *const *types, struct targets targets)
{
    struct plan plan = {.snapshot = result->snapshot.id};
    struct planner planner = {.result = result,
                              .db = result->db,
                              .catalogue = catalogue,
                              .policy = result->policy,
                              .now = result->snapshot.taken_at,
                              .complete = result->snapshot.complete,
                              .planned = pool_json(&plan.pool, json_object()),
                              .ledger = result_ledger(&plan.pool, result),
                              .plan = &plan};
    for_each (target, targets)
        plan_target(&planner, target);
    for (; *types && targets.count == 0; types++) {
        size_t start = plan.actions.count;
        if ((*types)->plan)
            (*types)->plan(&planner);
        if ((*types)->frees)
            group_by_namespace(&plan, start);
    }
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
