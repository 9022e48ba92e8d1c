#include "gate.h"

#include <time.h>

enum {
    CLOCK_SKEW_LIMIT_SECONDS = 5 * MINUTE_SECONDS,
    /* Beyond so many named deletions, a fresh look before each would take minutes. */
    BULK_TARGETS = 20,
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

static int carry_out(struct step *step)
{
    const struct action_type *type = step->type;
    if ((type->recheck && type->recheck(step) < 0) || type->carry_out(step) < 0)
        return -1;
    if (type->event.reason)
        step_event(step, step->object, type->event.warning, type->event.reason,
                   text_or(step->event_message, step->reason));
    return 0;
}

static int run_action(const struct gate *gate, struct plan *plan, struct action *action,
                      struct look *look, int64_t last_deletion_ms, struct error *err)
{
    journal_intend(gate->db, action, plan->snapshot, time(NULL));
    if (db_check(gate->db, err) < 0)
        return error_wrap(err, "nothing more is changed, because the journal cannot be written");

    scoped_pool pool = {0};
    struct step step = {.gate = gate,
                        .look = look,
                        .pool = &pool,
                        .meta = action->object,
                        .type = action->type,
                        .reason = action->reason,
                        .details = action->details,
                        .outcome = OUTCOME_SKIPPED,
                        .problem = "the step before it was not done",
                        .last_deletion_ms = last_deletion_ms};
    bool has_turn = has_its_turn(plan, action);
    bool done = has_turn && carry_out(&step) == 0;
    enum held_by held_by = look->last_held_by =
        !has_turn && action->details->follows_on ? look->last_held_by : step.held_by;
    action->outcome = done ? OUTCOME_DONE : step.outcome;
    action->reason = pool_copy(&plan->pool, done ? step.reason : step.problem);
    action->object.uid = pool_copy(&plan->pool, step.meta.uid); /* of a claim that it has made */
    action->denied = !done && step.status == 403 && strstr(step.problem, " cannot ");
    action->held_by = action->outcome != OUTCOME_SKIPPED ? HELD_BY_NOTHING
                      : held_by                          ? held_by
                                                         : HELD_BY_RECHECK;
    journal_conclude(gate->db, action);
    /* These point into the step's pool. */
    action->details->own = NULL;
    action->details->told.manifest = NULL;
    if (db_check(gate->db, err) < 0)
        return error_wrap(err,
                          "%s of %s ended as \"%s\", and nothing more is changed, because the "
                          "journal cannot be written",
                          action->name, action->object.name, outcome_names[action->outcome]);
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

int gate_apply(const struct gate *gate, struct plan *plan, struct error *err)
{
    int failures = 0;
    int64_t last_deletion_ms = 0;
    size_t begun = 0;
    size_t planned = 0;
    size_t named = 0;
    for_each (action, plan->actions) {
        planned += action->outcome == OUTCOME_PLANNED;
        named +=
            action->outcome == OUTCOME_PLANNED && action->details->named && action->type->deletes;
    }
    if (planned > 0)
        sign(gate, plan);
    __attribute__((cleanup(look_close))) struct look look = {.bulk = named > BULK_TARGETS};
    for_each (action, plan->actions) {
        if (action->outcome != OUTCOME_PLANNED)
            continue;
        if (stop_requested())
            return error_set(err, "stopped by %s; what is still planned was not begun",
                             stop_requested());
        log_progress_step(++begun, planned);
        log_progress("%s %s", action->name, action->object.name);
        if (gate_check_clock(gate->connection, err) < 0 ||
            run_action(gate, plan, action, &look, last_deletion_ms, err) < 0)
            return -1;
        if (action->type->deletes)
            last_deletion_ms = clock_monotonic_ms();
        failures += action->outcome == OUTCOME_FAILED;
    }
    return failures;
}
