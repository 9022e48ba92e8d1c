/* The writes to a PersistentVolume: into quarantine, and each way out of it. */
#include "step.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "log.h"
#include "purge.h"
#include "quarantine.h"
#include "stop.h"
#include "text.h"

#include <time.h>
#include <unistd.h>

enum { RELEASE_WAIT_MS = 5000, RELEASE_POLL_MS = 200 };

static int patch_volume(struct step *step, const json_t *volume, json_t *patch)
{
    scoped_text *path = step_volume_path(field_string(volume, "metadata.name"));
    scoped_json *changed = step_patch(step, path, MERGE_PATCH, volume, patch);
    return changed ? 0 : -1;
}

static json_t *record_patch(const char *record)
{
    return json_pack("{s{s{ss?}s{ss?snsnsnsnsn}}}", "metadata", "labels", QUARANTINE_LABEL,
                     record ? "true" : NULL, "annotations", QUARANTINE_RECORD, record,
                     QUARANTINE_RELEASED_AT, QUARANTINE_RESTORING, QUARANTINE_HELD_AT,
                     QUARANTINE_HELD_BY, QUARANTINE_IGNORE_HOLDS);
}

/* Holds are only ever added to those that the volume has. */
static json_t *with_holds(json_t *patch, const json_t *volume, json_t *holds)
{
    scoped_json *all = quarantine_list(volume, QUARANTINE_HELD_BY);
    for_each_item (hold, holds)
        if (!array_has_text(all, json_string_value(hold)))
            json_array_append(all, hold);
    scoped_text *text = array_join(all, ",");
    set_text(field(patch, "metadata.annotations"), QUARANTINE_HELD_BY, text);
    return patch;
}

json_t *quarantine_hold_patch(const json_t *volume, json_t *holds)
{
    return with_holds(json_pack("{s{s{sssnsn}}}", "metadata", "annotations", QUARANTINE_HELD_AT,
                                time_format(time(NULL)).text, QUARANTINE_RELEASED_AT,
                                QUARANTINE_IGNORE_HOLDS),
                      volume, holds);
}

static json_t *with_policy(json_t *patch, const char *reclaim_policy)
{
    if (reclaim_policy)
        json_object_set_new(patch, "spec",
                            json_pack("{ss}", "persistentVolumeReclaimPolicy", reclaim_policy));
    return patch;
}

int quarantine_leave(struct step *step, const json_t *volume, const char *reclaim_policy)
{
    return patch_volume(step, volume, with_policy(record_patch(NULL), reclaim_policy));
}

static json_t *record_for(const struct step *step, const json_t *claim, const char *reclaim_policy)
{
    static const char *const carried[] = {"namespaceUid", "class", "formerOwner", "contact",
                                          "attempt"};
    json_t *record =
        json_pack("{sisssOsOsOss}", "format", QUARANTINE_FORMAT, "at", time_format(time(NULL)).text,
                  "namespace", field(step->row, "namespace"), "name", field(step->row, "name"),
                  "uid", field(step->row, "uid"), "reclaimPolicy", reclaim_policy);
    for (size_t i = 0; i < COUNT_OF(carried); i++)
        set_copy(record, carried[i], field(step->details, carried[i]));
    set_copy(record, "seconds", field(step->gate->policy, "volumes.quarantine"));
    scoped_json *annotations = json_copy(field(claim, "metadata.annotations"));
    json_object_del(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    set_copy(record, "annotations", annotations);
    set_copy(record, "labels", field(claim, "metadata.labels"));
    set_copy(record, "spec", field(claim, "spec"));
    return record;
}

static int check_trusted(struct step *step, const json_t *volume)
{
    if (!field_is(volume, "spec.claimRef.uid", field_text(step->row, "uid")) ||
        !field_is(volume, "status.phase", "Bound"))
        return step_skip(step, "its PersistentVolume is not bound to it");
    return quarantine_obstacle(volume) ? step_skip(step, "%s", quarantine_obstacle(volume)) : 0;
}

int quarantine_enter(struct step *step, const json_t *claim)
{
    if (!field_is(claim, "spec.volumeName", field_text(step->details, "volume")))
        return step_skip(step, "its volume is not the one that was judged");
    if (!quarantine_has_room_for(claim))
        return step_skip(step, QUARANTINE_NO_ROOM);
    scoped_text *path = step_volume_path(field_string(claim, "spec.volumeName"));
    scoped_json *volume = step_get(step, VOLUME, path, NULL);
    if (!volume || check_trusted(step, volume) < 0)
        return -1;

    /*
     * After an interrupted run the policy is Retain already, and only the record knows the
     * original.
     */
    scoped_json *earlier = quarantine_record(volume);
    const char *policy =
        text_or(field_text(volume, "spec.persistentVolumeReclaimPolicy"), "Retain");
    if (field_is(earlier, "uid", field_text(step->row, "uid")))
        policy = field_text(earlier, "reclaimPolicy");
    /* It differs each time, so that this write always changes the volume's resourceVersion. */
    set_format(step->details, "attempt", "%s-%lld-%d",
               field_string(volume, "metadata.resourceVersion"), (long long)clock_monotonic_ms(),
               (int)getpid());
    scoped_json *record = record_for(step, claim, policy);
    scoped_text *text = allocated(json_dumps(record, JSON_COMPACT));
    json_t *patch = with_holds(record_patch(text), NULL, field(step->details, "holds"));
    return patch_volume(step, volume, with_policy(patch, "Retain"));
}

int quarantine_confirm(struct step *step)
{
    scoped_text *path = step_volume_path(field_string(step->details, "volume"));
    scoped_json *after = step_get(step, VOLUME, path, NULL);
    scoped_json *stored = quarantine_record(after);
    if (!after || check_trusted(step, after) < 0)
        return -1;
    if (!field_is(after, "spec.persistentVolumeReclaimPolicy", "Retain") ||
        !field_is(stored, "uid", field_text(step->row, "uid")))
        return step_skip(
            step, "Retain and the record did not stay on its PersistentVolume, so the claim stays");
    return 0;
}

/*
 * Another run may be about to delete this claim, trusting the Retain that it read. So the claim is
 * changed first, which makes that deletion fail its precondition. A run that starts later writes to
 * the volume, and then either this write or its own comes second.
 */
static int cancel(struct step *step, const json_t *volume, const json_t *record)
{
    scoped_text *path =
        step_claim_path(field_string(record, "namespace"), field_string(record, "name"));
    scoped_json *claim = step_get(step, CLAIM, path, field_text(record, "uid"));
    if (!claim)
        return -1;
    if (field(claim, "metadata.deletionTimestamp") ||
        !field_is(volume, "spec.claimRef.uid", field_text(record, "uid")))
        return step_skip(step, "its claim has been deleted, so the quarantine stands");
    scoped_json *fenced =
        step_patch(step, path, MERGE_PATCH, claim,
                   annotation_patch("stranded/deletion-cancelled",
                                    field_string(volume, "metadata.resourceVersion")));
    return fenced ? quarantine_leave(step, volume, field_text(record, "reclaimPolicy")) : -1;
}

void quarantine_abandon(const struct step *step)
{
    if (!field(step->details, "attempt"))
        return;
    scoped_json *aside = json_object();
    struct step undo = {.gate = step->gate, .row = aside};
    scoped_text *path = step_volume_path(field_string(step->details, "volume"));
    scoped_json *volume = step_get(&undo, VOLUME, path, NULL);
    scoped_json *record = quarantine_record(volume);
    if (field_is(record, "attempt", field_text(step->details, "attempt")))
        cancel(&undo, volume, record);
    if (field(aside, "outcome") && !field_is(aside, "outcome", "skipped"))
        log_message("PersistentVolume %s keeps Retain until the next clean --apply: %s",
                    field_string(step->details, "volume"), field_string(aside, "reason"));
}

struct quarantined {
    json_t *volume;
    json_t *record;
};

static void quarantined_drop(struct quarantined *subject)
{
    json_decref(subject->volume);
    json_decref(subject->record);
}
#define scoped_quarantined __attribute__((cleanup(quarantined_drop))) struct quarantined

static int read_quarantined(struct step *step, struct quarantined *subject)
{
    scoped_text *path = step_volume_path(field_string(step->row, "name"));
    int64_t deadline =
        field(step->details, "afterDeletion") ? step->last_deletion_ms + RELEASE_WAIT_MS : 0;
    while ((subject->volume = step_get(step, VOLUME, path, field_text(step->row, "uid"))) &&
           field_is(subject->volume, "status.phase", "Bound") && clock_monotonic_ms() < deadline &&
           !stop_requested()) {
        json_decref(subject->volume);
        clock_sleep_ms(RELEASE_POLL_MS);
    }
    subject->record = quarantine_record(subject->volume);
    if (!subject->volume)
        return -1;
    bool bound = field_is(subject->volume, "status.phase", "Bound");
    set_flag(step->details, "seenReleased", !bound);
    if (!field_is(subject->record, "uid", field_text(step->details, "claimUid")))
        return step_skip(step, "it is no longer in quarantine");
    return bound && deadline
               ? step_skip(
                     step,
                     "it is not Released yet, so the next clean --apply starts its quarantine")
               : 0;
}

static int read_released(struct step *step, struct quarantined *subject)
{
    if (read_quarantined(step, subject) < 0)
        return -1;
    if (!field_is(subject->volume, "spec.claimRef.uid", field_text(subject->record, "uid")) ||
        field_is(subject->volume, "status.phase", "Bound") ||
        annotation_get(subject->volume, QUARANTINE_RESTORING))
        return step_skip(step, "it is being restored, or is no longer Released from its claim");
    return 0;
}

static int announce(struct step *step, const struct quarantined *subject, const char *reason)
{
    step_event(step, subject->volume, "Normal", reason, field_string(step->row, "reason"));
    return 0;
}

int action_start_quarantine(struct step *step)
{
    scoped_quarantined subject = {0};
    if (read_released(step, &subject) < 0)
        return -1;
    int64_t not_before = field_int(step->details, "notBefore", 1);
    if (quarantine_released_at(subject.volume, subject.record) >= not_before)
        return step_skip(step, "another run has started it");
    const json_t *held_at = annotation_get(subject.volume, QUARANTINE_HELD_AT);
    if (held_at && !field_is(step->details, "heldAt", json_string_value(held_at)))
        return step_skip(step, "another run has held it after it was judged");
    int64_t start = time(NULL);
    int64_t recorded_at = field_time(subject.record, "at");
    start = start > recorded_at ? start : recorded_at;
    start = start > not_before ? start : not_before;
    json_t *patch = json_pack("{s{s{sssn}}}", "metadata", "annotations", QUARANTINE_RELEASED_AT,
                              time_format(start).text, QUARANTINE_HELD_AT);
    if (patch_volume(step, subject.volume,
                     with_holds(patch, subject.volume, field(step->details, "holds"))) < 0)
        return -1;
    return announce(step, &subject, "QuarantineStarted");
}

int action_hold_quarantine(struct step *step)
{
    scoped_quarantined subject = {0};
    if (read_quarantined(step, &subject) < 0 ||
        patch_volume(step, subject.volume,
                     quarantine_hold_patch(subject.volume, field(step->details, "holds"))) < 0)
        return -1;
    return announce(step, &subject, "QuarantineHeld");
}

void quarantine_interrupt(const struct step *step, const char *volume_name, json_t *holds)
{
    scoped_json *aside = json_object();
    struct step hold = {.gate = step->gate, .row = aside};
    scoped_text *path = step_volume_path(volume_name);
    bool stopped = false;
    for (int attempt = 0; attempt == 0 || (hold.status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT);
         attempt++) {
        scoped_json *volume = step_get(&hold, VOLUME, path, NULL);
        scoped_json *record = quarantine_record(volume);
        stopped =
            volume && (!record || (!quarantine_released_at(volume, record) && !holds) ||
                       patch_volume(&hold, volume, quarantine_hold_patch(volume, holds)) == 0);
    }
    /* Where the mark was written, a start in this same second is a new one. */
    set_int(step->details, "voidThrough", time(NULL) - stopped);
    if (!stopped)
        log_message("the quarantine of PersistentVolume %s could not be stopped: %s", volume_name,
                    field_string(aside, "reason"));
}

int action_cancel_quarantine(struct step *step)
{
    scoped_quarantined subject = {0};
    if (read_quarantined(step, &subject) < 0 || cancel(step, subject.volume, subject.record) < 0)
        return -1;
    return announce(step, &subject, "QuarantineCancelled");
}

int action_void_quarantine(struct step *step)
{
    scoped_quarantined subject = {0};
    if (read_quarantined(step, &subject) < 0)
        return -1;
    if (field_is(subject.volume, "spec.claimRef.uid", field_text(subject.record, "uid")) ||
        restore_has_bound(subject.volume, subject.record))
        return step_skip(step, "its record is not void");
    return quarantine_leave(step, subject.volume, NULL) < 0
               ? -1
               : announce(step, &subject, "QuarantineVoid");
}

int action_purge(struct step *step)
{
    scoped_quarantined subject = {0};
    scoped_recheck recheck = {0};
    if (read_released(step, &subject) < 0 || recheck_run(&recheck, step, true) < 0)
        return -1;
    scoped_json *verdict = db_row(recheck.db, sql_quarantine_verdict, step->row);
    int64_t stance = field_int(verdict, "stance", PURGE_UNKNOWN);
    if (stance == PURGE_WANTED) {
        set_int(step->details, "recordedAt", field_time(subject.record, "at"));
        quarantine_interrupt(step, field_string(step->row, "name"), field(verdict, "holds"));
    }
    if (stance != PURGE_CLEAR)
        return step_skip(step, "%s",
                         text_or(field_text(verdict, "reason"),
                                 "the second look did not show it in quarantine"));
    if (!quarantine_is_over(quarantine_released_at(subject.volume, subject.record),
                            quarantine_seconds(step->gate->policy, subject.record), time(NULL)))
        return step_skip(step, "its quarantine is not over");
    set_flag(step->details, "attempted", true);
    if (quarantine_leave(step, subject.volume, field_text(subject.record, "reclaimPolicy")) < 0)
        return -1;
    return announce(step, &subject, "VolumePurged");
}
