#include "gate.h"

#include <time.h>

enum {
    CLOCK_SKEW_LIMIT_SECONDS = 5 * MINUTE_SECONDS,
    /* Their last requests leave together, so more would wait long after their re-check. */
    COMPANY_LIMIT = 20,
    /* Up to so many in a run, a re-check for each costs little. */
    ALONE_LIMIT = 10,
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
    int64_t snapshot, entry;
    struct pool pool;
    struct step step;
    bool has_turn, going;
};

/* Actions that go through their phases together. Most go alone. */
struct company {
    struct attempt items[COMPANY_LIMIT];
    size_t count;
};

/* An archive takes requests of its own between the re-check and the deletion. */
static bool can_have_company(const struct action *action)
{
    return action->outcome == OUTCOME_PLANNED && action->type->phases[0] &&
           !action->details->told.archive;
}

/* Such as the warning before a deletion, where there is no notice period. */
static bool leads_to_company(const struct plan *plan, const struct action *action)
{
    const struct action *end = plan->actions.items + plan->actions.count;
    for (const struct action *next = action + 1;
         next < end && text_equal(next->object.uid, action->object.uid); next++)
        if (can_have_company(next))
            return true;
    return false;
}

static void gather(struct company *company, const struct plan *plan)
{
    struct action *first = company->items[0].action;
    const struct action *end = plan->actions.items + plan->actions.count;
    for (struct action *other = first + 1;
         can_have_company(first) && other < end && company->count < COMPANY_LIMIT; other++)
        if (other->type == first->type && can_have_company(other) &&
            text_equal(other->object.namespace, first->object.namespace))
            company->items[company->count++].action = other;
}

/* False if the journal cannot be written. */
static bool intend(struct attempt *attempt)
{
    struct db *db = attempt->step.gate->db;
    struct error unused;
    if (!attempt->entry)
        attempt->entry = journal_intend(db, attempt->action, attempt->snapshot, time(NULL));
    return db_check(db, &unused) == 0;
}

/* An intent waits for the first phase that may write, so a killed run leaves none that it never
 * began. */
static void pass(struct company *company, int (*phase)(struct step *step), bool may_write)
{
    for_each (attempt, *company)
        attempt->going = attempt->going && (!may_write || intend(attempt)) &&
                         (!phase || phase(&attempt->step) == 0);
}

static void carry_out(struct company *company, const struct action_type *type)
{
    pass(company, type->recheck, !type->phases[0]);
    for (size_t i = 0; type->phases[i]; i++)
        pass(company, type->phases[i], true);
    pass(company, type->carry_out, true);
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
    intend(attempt);
    bool inherits = !attempt->has_turn && action->details->follows_on &&
                    action > plan->actions.items && action[-1].details;
    enum held_by held_by = action->details->stopped_by =
        inherits ? action[-1].details->stopped_by : step->held_by;
    action->outcome = done ? OUTCOME_DONE : step->outcome;
    action->reason = pool_copy(&plan->pool, done ? step->reason : step->problem);
    action->object.uid = pool_copy(&plan->pool, step->meta.uid); /* of a claim that it has made */
    action->denied = !done && step->status == 403 && strstr(step->problem, " cannot ");
    action->held_by = action->outcome != OUTCOME_SKIPPED ? HELD_BY_NOTHING
                      : held_by                          ? held_by
                                                         : HELD_BY_RECHECK;
    journal_conclude(step->gate->db, attempt->entry, action);
    /* These point into the step's pool. */
    action->details->own = NULL;
    action->details->told.manifest = NULL;
    pool_clear(&attempt->pool);
}

/* `common` is what all the steps start from. */
static int run_company(struct company *company, struct plan *plan, struct step common,
                       struct error *err)
{
    struct db *db = common.gate->db;
    for_each (attempt, *company) {
        struct action *action = attempt->action;
        attempt->snapshot = plan->snapshot;
        attempt->going = attempt->has_turn = has_its_turn(plan, action);
        attempt->step = common;
        attempt->step.pool = &attempt->pool;
        attempt->step.meta = action->object;
        attempt->step.reason = action->reason;
        attempt->step.details = action->details;
    }
    carry_out(company, common.type);
    for_each (attempt, *company)
        conclude(plan, attempt);
    const struct action *first = company->items[0].action;
    if (db_check(db, err) < 0)
        return error_wrap(err,
                          "%s of %s ended as \"%s\", and nothing more is changed, because the "
                          "journal cannot be written",
                          first->name, first->object.name, outcome_names[first->outcome]);
    return 0;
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

/* One plan on its way through the gate. */
struct run {
    const struct gate *gate;
    struct plan *plan;
    struct look look;
    bool together;
    size_t planned, begun;
    int failures;
    int64_t last_deletion_ms;
};

static void run_drop(struct run *run)
{
    look_close(&run->look);
}

static int run_action(struct run *run, struct action *action, struct error *err)
{
    if (action->outcome != OUTCOME_PLANNED)
        return 0;
    if (stop_requested())
        return error_set(err, "stopped by %s; what is still planned was not begun",
                         stop_requested());
    struct company company = {.items[0].action = action, .count = 1};
    if (run->together)
        gather(&company, run->plan);
    log_progress_step(run->begun += company.count, run->planned);
    log_progress("%s %s", action->name, action->object.name);
    struct step common = {.gate = run->gate,
                          .look = &run->look,
                          .type = action->type,
                          .outcome = OUTCOME_SKIPPED,
                          .problem = "the step before it was not done",
                          .last_deletion_ms = run->last_deletion_ms};
    if (gate_check_clock(run->gate->connection, err) < 0 ||
        run_company(&company, run->plan, common, err) < 0)
        return -1;
    if (action->type->deletes)
        run->last_deletion_ms = clock_monotonic_ms();
    for_each (attempt, company)
        run->failures += attempt->action->outcome == OUTCOME_FAILED;
    return 0;
}

int gate_apply(const struct gate *gate, struct plan *plan, struct error *err)
{
    __attribute__((cleanup(run_drop))) struct run run = {.gate = gate, .plan = plan};
    size_t sociable = 0;
    for_each (action, plan->actions) {
        run.planned += action->outcome == OUTCOME_PLANNED;
        sociable += can_have_company(action);
    }
    run.together = sociable > ALONE_LIMIT;
    if (run.planned > 0)
        sign(gate, plan);
    for_each (action, plan->actions)
        if (run.together && leads_to_company(plan, action) && run_action(&run, action, err) < 0)
            return -1;
    for_each (action, plan->actions)
        if (run_action(&run, action, err) < 0)
            return -1;
    return run.failures;
}
