/* The writes to a PersistentVolume that several actions share. */
#include "types.h"

#include <time.h>
#include <unistd.h>

LAYOUT(quarantine_details, PART(record, quarantine_record), MEMBER(holds), MEMBER(held_at),
       NONZERO(not_before), NONZERO(date), MEMBER(owes_notice), NONZERO(until),
       MEMBER(snapshot_class), NONZERO(snapshot_not_before), PART(retirement, retirement));

/* A run that cannot mail leaves it to one that can. */
enum debt quarantine_debt(const struct step *step)
{
    const char *contact = step->details->contact;
    return policy_mail_address(step->gate->policy, contact) ? OWES_MAIL
           : contact && is_plain_address(contact)           ? OWES_IF_POSSIBLE
                                                            : OWES_NOTHING;
}

bool is_released(const json_t *volume)
{
    return field_is(volume, "status.phase", "Released") ||
           field_is(volume, "status.phase", "Failed");
}

json_t *get_volume(struct step *step, const char *name)
{
    return step_get(step, &kind_volume, (struct object_meta){.name = name});
}

/* The volume of the step's claim, if Retain on it can be trusted. */
static json_t *get_trusted(struct step *step)
{
    json_t *volume = get_volume(step, step->details->volume);
    if (!volume)
        return NULL;
    if (!field_is(volume, "spec.claimRef.uid", step->meta.uid) ||
        !field_is(volume, "status.phase", "Bound"))
        step_end(step, OUTCOME_SKIPPED, "its PersistentVolume is not bound to it");
    else if (quarantine_obstacle(volume))
        step_end(step, OUTCOME_SKIPPED, "%s", quarantine_obstacle(volume));
    else
        return volume;
    return NULL;
}

int quarantine_enter(struct step *step)
{
    if (!field_is(step->object, "spec.volumeName", step->details->volume))
        return step_skip(step, "its volume is not the one that the scan saw");
    if (marks_of_claim(step->pool, step->object).oversized)
        return step_skip(step, QUARANTINE_NO_ROOM);
    json_t *volume = get_trusted(step);
    if (!volume)
        return -1;

    struct quarantine_details *own = step->details->own;
    step->details->told.manifest = restore_request_manifest(step->pool, volume, step->meta);
    /* It differs each time, so that this write always changes the volume's resourceVersion. */
    own->record.attempt =
        pool_format(step->pool, "%s-%lld-%d", field_string(volume, "metadata.resourceVersion"),
                    (long long)clock_monotonic_ms(), (int)getpid());
    struct quarantine_record record =
        quarantine_record_from_claim(step->pool, own->record, step->object, volume);
    struct notice *told = &step->details->told;
    if (told->archive) {
        told->archived_until = time_of(record.at) + told->archive;
        record.until = pool_copy(step->pool, time_format(told->archived_until).text);
        if (!archive_enter(step, volume, &record))
            return -1;
    }
    return step_patch(
               step, volume,
               patch_owing(patch_enter(volume, &record, own->holds, 0), quarantine_debt(step)))
               ? 0
               : -1;
}

int quarantine_confirm(struct step *step)
{
    json_t *volume = get_trusted(step);
    if (!volume)
        return -1;
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    if (!field_is(volume, "spec.persistentVolumeReclaimPolicy", "Retain") || !record ||
        !text_equal(record->claim.uid, step->meta.uid))
        return step_skip(
            step, "Retain and the record did not stay on its PersistentVolume, so the PVC stays");
    return 0;
}

/*
 * Another run may be about to delete this claim, trusting the Retain that it read. So the claim is
 * changed first, which makes that deletion fail its precondition. A run that starts later writes to
 * the volume, and then either this write or its own comes second.
 */
int quarantine_cancel(struct step *step, const json_t *volume)
{
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    json_t *claim = step_get(step, &kind_claim, record->claim);
    if (!claim)
        return -1;
    if (field(claim, "metadata.deletionTimestamp") ||
        !field_is(volume, "spec.claimRef.uid", record->claim.uid))
        return step_skip(step, "its PVC has been deleted, so the volume stays in quarantine");
    return step_patch(step, claim, patch_deletion_cancelled(volume)) &&
                   step_patch(step, volume, patch_leave(volume, record->reclaim_policy))
               ? 0
               : -1;
}

void quarantine_abandon(const struct step *step)
{
    const char *attempt = ((const struct quarantine_details *)step->details->own)->record.attempt;
    if (!attempt)
        return;
    struct step undo = step_beside(step);
    json_t *volume = get_volume(&undo, step->details->volume);
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    if (record && text_equal(record->attempt, attempt))
        quarantine_cancel(&undo, volume);
    if (undo.problem && undo.outcome != OUTCOME_SKIPPED)
        log_message("PersistentVolume %s keeps Retain until the next clean --apply: %s",
                    step->details->volume, undo.problem);
}

void quarantine_interrupt(const struct step *step, const char *volume_name, struct texts holds)
{
    struct step hold = step_beside(step);
    bool stopped = false;
    for (int attempt = 0; attempt == 0 || (hold.status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT);
         attempt++) {
        json_t *volume = step_get(&hold, step->details->from_content ? &kind_content : &kind_volume,
                                  (struct object_meta){.name = volume_name});
        struct quarantine_facts quarantine = quarantine_facts_of(step->pool, volume);
        if (quarantine.at)
            step->details->recorded_at = KNOWN(quarantine.at);
        /* A purge always leaves a mark. A restore does so only where a quarantine is running. */
        bool nothing_to_stop = !quarantine.claim.uid ||
                               (step->type->stride != STRIDE_PURGE && !quarantine.released_at);
        stopped =
            volume && (nothing_to_stop || step_patch(&hold, volume, patch_hold(volume, holds)));
    }
    /* Where the mark was written, a start in this same second is a new one. */
    step->details->void_through = time(NULL) - stopped;
    if (!stopped)
        log_message("the quarantine of PersistentVolume %s could not be stopped, so its purge date "
                    "stays: %s",
                    volume_name, hold.problem);
}
