#include "gate.h"

#include <time.h>

enum {
    CLOCK_SKEW_LIMIT_SECONDS = 5 * MINUTE_SECONDS,
    /* Their last requests leave together, so more would wait long after their re-check. */
    COMPANY_LIMIT = 20,
};

int gate_check_clock(const struct connection *connection, struct error *err)
{
    int64_t skew = 0;
    if (!http_clock_skew(connection->http, &skew))
        return error_set(
            err,
            "the server sends no Date header, so the clock cannot be checked; refusing to act");
    if (llabs(skew) > CLOCK_SKEW_LIMIT_SECONDS)
        return error_set(err,
                         "this machine's clock is %s %s the server's; refusing to act until they "
                         "agree within five minutes",
                         duration_format(llabs(skew)).text, skew > 0 ? "ahead of" : "behind");
    return 0;
}

/* False when what the action builds on was not done. */
static bool has_its_turn(const struct plan *plan, const struct action *action)
{
    const struct action *previous = action > plan->actions.items ? action - 1 : NULL;
    if (action->details->follows_on && previous &&
        text_equal(previous->object.uid, action->object.uid))
        return previous->outcome == OUTCOME_DONE;
    if (!action->details->after_deletion)
        return true;
    for_each (other, plan->actions)
        if (other->type->deletes && text_equal(other->object.uid, action->details->claim_uid))
            return other->outcome == OUTCOME_DONE;
    return false;
}

/* An action, from the journal's entry of its intent to that of its outcome. */
struct attempt {
    struct action *action;
    int64_t entry;
    struct pool pool;
    struct step step;
    bool has_turn, going;
};

/* Actions that go through their phases together. Most go alone. */
struct company {
    struct attempt items[COMPANY_LIMIT];
    size_t count;
};

/* One that builds on another action keeps its place, and an archive takes requests of its own. */
static bool can_have_company(const struct plan *plan, const struct action *action)
{
    return action->outcome == OUTCOME_PLANNED && action->type->phases[0] &&
           !action->details->told.archive &&
           (action == plan->actions.items ||
            !text_equal(action[-1].object.uid, action->object.uid));
}

static void gather(struct company *company, const struct plan *plan, struct action *first)
{
    company->items[company->count++].action = first;
    const struct action *end = plan->actions.items + plan->actions.count;
    for (struct action *other = first + 1;
         can_have_company(plan, first) && other < end && company->count < COMPANY_LIMIT; other++)
        if (other->type == first->type &&
            text_equal(other->object.namespace, first->object.namespace) &&
            can_have_company(plan, other))
            company->items[company->count++].action = other;
}

static void pass(struct company *company, int (*phase)(struct step *step))
{
    for_each (attempt, *company)
        attempt->going = attempt->going && (!phase || phase(&attempt->step) == 0);
}

static void carry_out(struct company *company, const struct action_type *type)
{
    pass(company, type->recheck);
    for (size_t i = 0; type->phases[i]; i++)
        pass(company, type->phases[i]);
    pass(company, type->carry_out);
    for_each (attempt, *company) {
        const struct step *step = &attempt->step;
        if (!attempt->going && type->undo)
            type->undo(step);
        if (attempt->going && type->event.reason)
            step_event(step, step->object, type->event.warning, type->event.reason,
                       text_or(step->event_message, step->reason));
    }
}

static void conclude(struct plan *plan, struct attempt *attempt)
{
    struct action *action = attempt->action;
    const struct step *step = &attempt->step;
    bool done = attempt->going;
    if (attempt->has_turn || !action->details->follows_on)
        step->look->last_held_by = step->held_by;
    action->outcome = done ? OUTCOME_DONE : step->outcome;
    action->reason = pool_copy(&plan->pool, done ? step->reason : step->problem);
    action->object.uid = pool_copy(&plan->pool, step->meta.uid); /* of a claim that it has made */
    action->denied = !done && step->status == 403 && strstr(step->problem, " cannot ");
    action->held_by = action->outcome != OUTCOME_SKIPPED ? HELD_BY_NOTHING
                      : step->look->last_held_by         ? step->look->last_held_by
                                                         : HELD_BY_RECHECK;
    journal_conclude(step->gate->db, attempt->entry, action);
    /* These point into the step's pool. */
    action->details->own = NULL;
    action->details->told.manifest = NULL;
    pool_clear(&attempt->pool);
}

/* `common` is what all the steps start from. Gives the number of actions that failed, or -1. */
static int run_company(struct company *company, struct plan *plan, struct step common,
                       struct error *err)
{
    struct db *db = common.gate->db;
    for_each (attempt, *company) {
        struct action *action = attempt->action;
        attempt->entry = journal_intend(db, action, plan->snapshot, time(NULL));
        attempt->going = attempt->has_turn = has_its_turn(plan, action);
        attempt->step = common;
        attempt->step.pool = &attempt->pool;
        attempt->step.meta = action->object;
        attempt->step.reason = action->reason;
        attempt->step.details = action->details;
    }
    if (db_check(db, err) < 0)
        return error_wrap(err, "nothing more is changed, because the journal cannot be written");
    carry_out(company, common.type);
    int failures = 0;
    for_each (attempt, *company) {
        conclude(plan, attempt);
        failures += attempt->action->outcome == OUTCOME_FAILED;
    }
    const struct action *first = company->items[0].action;
    if (db_check(db, err) < 0)
        return error_wrap(err,
                          "%s of %s ended as \"%s\", and nothing more is changed, because the "
                          "journal cannot be written",
                          first->name, first->object.name, outcome_names[first->outcome]);
    return failures;
}

/* A server before 1.28 does not say who asks. A Job's pod has its name, and a suffix. */
static void sign(const struct gate *gate, struct plan *plan)
{
    struct error unused;
    const json_t *user = pool_json(&plan->pool, permissions_identity(gate->connection, &unused));
    const char *pod = json_string_value(json_array_get(
        json_object_get(field(user, "extra"), "authentication.kubernetes.io/pod-name"), 0));
    const char *suffix = pod ? strrchr(pod, '-') : NULL;
    const char *job = suffix ? pool_format(&plan->pool, "%.*s", (int)(suffix - pod), pod) : pod;
    for_each (action, plan->actions) {
        if (action->details) {
            action->details->actor = field_text(user, "username");
            action->details->job = job;
        }
    }
}

int gate_apply(const struct gate *gate, struct plan *plan, struct error *err)
{
    int failures = 0;
    int64_t last_deletion_ms = 0;
    size_t begun = 0;
    size_t planned = 0;
    for_each (action, plan->actions)
        planned += action->outcome == OUTCOME_PLANNED;
    if (planned > 0)
        sign(gate, plan);
    __attribute__((cleanup(look_close))) struct look look = {0};
    for_each (action, plan->actions) {
        if (action->outcome != OUTCOME_PLANNED)
            continue;
        if (stop_requested())
            return error_set(err, "stopped by %s; what is still planned was not begun",
                             stop_requested());
        struct company company = {0};
        gather(&company, plan, action);
        log_progress_step(begun += company.count, planned);
        log_progress("%s %s", action->name, action->object.name);
        struct step common = {.gate = gate,
                              .look = &look,
                              .type = action->type,
                              .outcome = OUTCOME_SKIPPED,
                              .problem = "the step before it was not done",
                              .last_deletion_ms = last_deletion_ms};
        int failed = gate_check_clock(gate->connection, err) < 0
                         ? -1
                         : run_company(&company, plan, common, err);
        if (failed < 0)
            return -1;
        if (action->type->deletes)
            last_deletion_ms = clock_monotonic_ms();
        failures += failed;
    }
    return failures;
}
