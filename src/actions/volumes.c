/* The actions on a volume that is in quarantine. */
#include "types.h"

#include <time.h>

enum { RELEASE_WAIT_MS = 5000, RELEASE_POLL_MS = 200 };

static bool is_bound(const struct step *step)
{
    return field_is(step->object, "status.phase", "Bound");
}

static struct quarantine_facts marks_of(const struct step *step)
{
    return quarantine_facts_of(step->pool, step->object);
}

static const struct quarantine_details *own_of(const struct step *step)
{
    return step->details->own;
}

int read_quarantined(struct step *step)
{
    int64_t deadline = step->details->after_deletion ? step->last_deletion_ms + RELEASE_WAIT_MS : 0;
    while (step_read_object(step) == 0 && is_bound(step) && clock_monotonic_ms() < deadline &&
           !stop_requested())
        clock_sleep_ms(RELEASE_POLL_MS);
    if (!step->object)
        return -1;
    step->details->seen_released = !is_bound(step);
    if (!text_equal(marks_of(step).claim.uid, step->details->claim_uid))
        return step_skip(step, "it is no longer in quarantine");
    if (is_bound(step) && deadline)
        return step_skip(step,
                         "it is not Released yet, so the next clean --apply starts its quarantine");
    return 0;
}

static int read_released(struct step *step)
{
    if (read_quarantined(step) < 0)
        return -1;
    bool is_taken = !step->details->from_content &&
                    !field_is(step->object, "spec.claimRef.uid", step->details->claim_uid);
    if (is_taken || is_bound(step) || marks_of(step).restoring)
        return step_skip(step, "it is being restored, or is no longer Released from its PVC");
    return 0;
}

static int confirm_not_held(struct step *step)
{
    const char *held_at = marks_of(step).held_at;
    if (held_at && !text_equal(own_of(step)->held_at, held_at))
        return step_skip(step, "another run has stopped its quarantine since the scan");
    return 0;
}

static int recheck_start(struct step *step)
{
    if (read_released(step) < 0)
        return -1;
    if (marks_of(step).released_at >= time_later(own_of(step)->not_before, 1))
        return step_skip(step, "another run has started it");
    return confirm_not_held(step);
}

static json_t *owing(const struct step *step, json_t *patch)
{
    return quarantine_debt(step) > marks_of(step).owes ? patch_owing(patch, quarantine_debt(step))
                                                       : patch;
}

static int start(struct step *step)
{
    int64_t at = time_later(time(NULL), time_later(marks_of(step).at, own_of(step)->not_before));
    json_t *patch =
        patch_start(step->object, own_of(step)->holds, at, own_of(step)->record.seconds.value);
    bool reminds = step->details->from_content && marks_of(step).until && !marks_of(step).restored;
    return step_change(step, reminds ? owing(step, patch) : patch);
}

/* Each of these is the same for a volume and for a content. */
#define FOR_BOTH(volume, content, ...)                                                             \
    const struct action_type volume = {.kind = &kind_volume,                                       \
                                       GRANTS(CHANGES(kind_volume)),                               \
                                       .details = quarantine_details_layout,                       \
                                       __VA_ARGS__},                                               \
                             content = {.kind = &kind_content,                                     \
                                        GRANTS(CHANGES(kind_content)),                             \
                                        .optional = true,                                          \
                                        .details = quarantine_details_layout,                      \
                                        __VA_ARGS__}

FOR_BOTH(start_quarantine, start_content, .name = "start-quarantine", .stride = STRIDE_START,
         .recheck = recheck_start, .carry_out = start, .event.reason = "QuarantineStarted");

static int hold(struct step *step)
{
    return step_change(step, patch_hold(step->object, own_of(step)->holds));
}

FOR_BOTH(hold_quarantine, hold_content, .name = "hold-quarantine", .stride = STRIDE_HOLD,
         .recheck = read_quarantined, .carry_out = hold, .event.reason = "QuarantineHeld");

static int extend(struct step *step)
{
    const struct quarantine_details *own = own_of(step);
    json_t *patch = patch_extend(step->object, own->record.seconds.value, own->date, own->until);
    return step_change(step, own->owes_notice ? owing(step, patch) : patch);
}

FOR_BOTH(extend_quarantine, extend_content, .name = "extend-quarantine", .stride = STRIDE_EXTEND,
         .recheck = read_released, .carry_out = extend, .event.reason = "QuarantineExtended",
         .event.warning = true);

static int settle_debt(struct step *step)
{
    const struct quarantine_details *own = own_of(step);
    return step_change(step, patch_owing(patch_extend(step->object, 0, own->date, 0),
                                         own->owes_notice ? OWES_MAIL : OWES_NOTHING));
}

FOR_BOTH(record_mail, record_reminder, .name = "record-mail", .stride = STRIDE_TELL,
         .recheck = read_quarantined, .carry_out = settle_debt, .quiet = true);

int actions_record_mail(const struct gate *gate, const struct result *result, struct error *err)
{
    scoped_plan plan = {.snapshot = result->snapshot.id};
    struct planner planner = {.plan = &plan, .planned = pool_json(&plan.pool, json_object())};
    for_each_row (row, gate->db, sql_plan_mailed) {
        const struct action_details *told = FROM_COLUMN(action_details, row, "details");
        int64_t notice = time_earlier(policy_named(gate->policy, told->policy)->volumes.notice,
                                      told->told.period);
        int64_t sent_at = row_number(row, "sent_at");
        struct quarantine_details own = {
            .date = sent_at ? time_later(sent_at + notice, told->told.kept_until) : 0,
            .owes_notice = !sent_at};
        struct action_details details = {.claim = text_or(told->claim, row_text(row, "claim")),
                                         .claim_uid = row_text(row, "claim_uid"),
                                         .own = &own};
        plan_add(
            &planner,
            (struct action){.type = row_flag(row, "is_content") ? &record_reminder : &record_mail,
                            .object = *FROM_ROW(object_meta, row),
                            .details = &details},
            sent_at ? "the mail to %s was accepted"
                    : "the mail to %s is still owed, and now binds every run",
            row_text(row, "address"));
    }
    if (gate_apply(gate, &plan, err) < 0)
        return -1;
    for_each (action, plan.actions)
        if (action->outcome == OUTCOME_DONE)
            db_run(gate->db, sql_plan_forget_mail, ARG(name, action->object.name));
    for_each (action, plan.actions)
        if (action->outcome > OUTCOME_SKIPPED)
            return error_set(err, "%s", action->reason);
    return 0;
}

static int cancel(struct step *step)
{
    return quarantine_cancel(step, step->object);
}

const struct action_type cancel_quarantine = {.name = "cancel-quarantine",
                                              .kind = &kind_volume,
                                              GRANTS(CHANGES(kind_claim), CHANGES(kind_volume)),
                                              .stride = STRIDE_CANCEL,
                                              .recheck = read_quarantined,
                                              .carry_out = cancel,
                                              .event = {.reason = "QuarantineCancelled"}};

static int remove_void_record(struct step *step)
{
    if (field_is(step->object, "spec.claimRef.uid", step->details->claim_uid) ||
        restore_has_bound(step->object))
        return step_skip(step, "it still belongs in quarantine");
    return step_change(step, patch_leave(step->object, NULL));
}

const struct action_type void_quarantine = {.name = "void-quarantine",
                                            .kind = &kind_volume,
                                            GRANTS(CHANGES(kind_volume)),
                                            .stride = STRIDE_VOID,
                                            .recheck = read_quarantined,
                                            .carry_out = remove_void_record,
                                            .event = {.reason = "QuarantineVoid"}};

int recheck_purge(struct step *step)
{
    struct db *db = read_released(step) < 0 ? NULL : step_scan_again(step, true, LOOK_FRESH);
    if (!db)
        return -1;
    const struct volume_verdict *verdict = volume_verdict_of(step->pool, db, step->meta.name);
    if (verdict->stance == STANCE_WANTED)
        quarantine_interrupt(step, step->meta.name, verdict->holds);
    if (verdict->stance != STANCE_CLEAR)
        return step_skip(step, "%s",
                         text_or(verdict->reason, "the re-check did not find it in quarantine"));
    if (step->details->named)
        return confirm_not_held(step);
    struct volume volume = {.now = time(NULL),
                            .is_content = step->details->from_content,
                            .verdict = *verdict,
                            .quarantine = marks_of(step)};
    if (volume_switch(&volume))
        return step_skip(step, "its quarantine is paused, since its namespace or its PVC's class "
                               "is no longer cleaned");
    if (volume.quarantine.owes == OWES_MAIL)
        return step_skip(step, "its contact is owed a mail");
    if (!volume_quarantine_is_over(&volume))
        return step_skip(step, "its quarantine is not over");
    return 0;
}

static int purge(struct step *step)
{
    step->details->attempted = true;
    struct quarantine_facts quarantine = marks_of(step);
    return step_change(step, patch_leave(step->object, quarantine.override_retain
                                                           ? "Delete"
                                                           : quarantine.reclaim_policy));
}

const struct action_type purge_volume = {
    .name = "purge-volume",
    .kind = &kind_volume,
    .frees = "purged",
    .details = quarantine_details_layout,
    GRANTS(CHANGES(kind_volume)),
    .stride = STRIDE_PURGE,
    .settle = sql_settle_purge,
    .leads_to = STAGE_PURGING,
    .ends_finding = true,
    .plan = plan_purges,
    .no_target = "it is not in quarantine, or its PVC was in a namespace that this run leaves out; "
                 "stranded clean puts a Released volume there",
    .recheck = recheck_purge,
    .carry_out = purge,
    .event = {.reason = "VolumePurged"}};
