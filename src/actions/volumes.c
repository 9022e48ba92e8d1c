/* The actions on a volume that is in quarantine. */
#include "types.h"

#include <time.h>

enum { RELEASE_WAIT_MS = 5000, RELEASE_POLL_MS = 200 };

static bool is_bound(const struct step *step)
{
    return field_is(step->object, "status.phase", "Bound");
}

/* Never NULL after read_quarantined has passed. */
static const struct quarantine_record *record_of(const struct step *step)
{
    return quarantine_record(step->pool, step->object);
}

static int read_quarantined(struct step *step)
{
    int64_t deadline = step->details->after_deletion ? step->last_deletion_ms + RELEASE_WAIT_MS : 0;
    while (step_read_object(step) == 0 && is_bound(step) && clock_monotonic_ms() < deadline &&
           !stop_requested())
        clock_sleep_ms(RELEASE_POLL_MS);
    if (!step->object)
        return -1;
    step->details->seen_released = !is_bound(step);
    const struct quarantine_record *record = record_of(step);
    if (!record || !text_equal(record->claim.uid, step->details->claim_uid))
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
    if (!field_is(step->object, "spec.claimRef.uid", step->details->claim_uid) || is_bound(step) ||
        annotation_get(step->object, QUARANTINE_RESTORING))
        return step_skip(step, "it is being restored, or is no longer Released from its PVC");
    return 0;
}

static int confirm_not_held(struct step *step)
{
    const json_t *held_at = annotation_get(step->object, QUARANTINE_HELD_AT);
    if (held_at && !text_equal(step->details->held_at, json_string_value(held_at)))
        return step_skip(step, "another run has stopped its quarantine since the scan");
    return 0;
}

static int recheck_start(struct step *step)
{
    if (read_released(step) < 0)
        return -1;
    if (quarantine_released_at(step->object, record_of(step)) >=
        time_later(step->details->not_before, 1))
        return step_skip(step, "another run has started it");
    return confirm_not_held(step);
}

static int start(struct step *step)
{
    int64_t at =
        time_later(time(NULL), time_later(time_of(record_of(step)->at), step->details->not_before));
    json_t *patch = json_pack("{s{s{sssn}}}", "metadata", "annotations", QUARANTINE_RELEASED_AT,
                              time_format(at).text, QUARANTINE_HELD_AT);
    quarantine_with_holds(patch, step->object, step->details->holds);
    return step_patch(step, step->object, patch) ? 0 : -1;
}

const struct action_type start_quarantine = {.name = "start-quarantine",
                                             .kind = &kind_volume,
                                             .recheck = recheck_start,
                                             .carry_out = start,
                                             .event = {.reason = "QuarantineStarted"}};

static int hold(struct step *step)
{
    json_t *patch = quarantine_hold_patch(step->object, step->details->holds);
    return step_patch(step, step->object, patch) ? 0 : -1;
}

const struct action_type hold_quarantine = {.name = "hold-quarantine",
                                            .kind = &kind_volume,
                                            .recheck = read_quarantined,
                                            .carry_out = hold,
                                            .event = {.reason = "QuarantineHeld"}};

static int cancel(struct step *step)
{
    return quarantine_cancel(step, step->object);
}

const struct action_type cancel_quarantine = {.name = "cancel-quarantine",
                                              .kind = &kind_volume,
                                              .recheck = read_quarantined,
                                              .carry_out = cancel,
                                              .event = {.reason = "QuarantineCancelled"}};

static int remove_void_record(struct step *step)
{
    if (field_is(step->object, "spec.claimRef.uid", step->details->claim_uid) ||
        restore_has_bound(step->object, record_of(step)))
        return step_skip(step, "it still belongs in quarantine");
    return quarantine_leave(step, step->object, NULL);
}

const struct action_type void_quarantine = {.name = "void-quarantine",
                                            .kind = &kind_volume,
                                            .recheck = read_quarantined,
                                            .carry_out = remove_void_record,
                                            .event = {.reason = "QuarantineVoid"}};

static int recheck_purge(struct step *step)
{
    struct db *db = read_released(step) < 0 ? NULL : step_scan_again(step, true, LOOK_FRESH);
    if (!db)
        return -1;
    const struct quarantine_record *record = record_of(step);
    const struct purge_verdict *verdict = purge_verdict_of(step->pool, db, step->meta.name);
    if (verdict->stance == PURGE_WANTED) {
        step->details->recorded_at = KNOWN(time_of(record->at));
        quarantine_interrupt(step, step->meta.name, verdict->holds);
    }
    if (verdict->stance != PURGE_CLEAR)
        return step_skip(step, "%s",
                         text_or(verdict->reason, "the re-check did not find it in quarantine"));
    if (step->details->named)
        return confirm_not_held(step);
    if (!quarantine_is_over(quarantine_released_at(step->object, record), verdict->period,
                            time(NULL)))
        return step_skip(step, "its quarantine is not over");
    return 0;
}

static int purge(struct step *step)
{
    step->details->attempted = true;
    const struct quarantine_record *record = record_of(step);
    return quarantine_leave(step, step->object,
                            record->override_retain ? "Delete" : record->reclaim_policy);
}

const struct action_type purge_volume = {
    .name = "purge-volume",
    .kind = &kind_volume,
    .frees = "purged",
    .plan = plan_volumes,
    .no_target = "it is not in quarantine, or its PVC was in a namespace that this run leaves out; "
                 "stranded clean puts a Released volume there",
    .recheck = recheck_purge,
    .carry_out = purge,
    .event = {.reason = "VolumePurged"}};
