/* The writes to a PersistentVolume that several actions share. */
#include "types.h"

#include <time.h>
#include <unistd.h>

json_t *get_volume(struct step *step, const char *name)
{
    return step_get(step, &kind_volume, (struct object_meta){.name = name});
}

static json_t *record_patch(const char *record, const char *reclaim_policy)
{
    json_t *patch =
        json_pack("{s{s{ss?}s{ss?snsnsnsnsnsn}}}", "metadata", "labels", QUARANTINE_LABEL,
                  record ? "true" : NULL, "annotations", QUARANTINE_RECORD, record,
                  QUARANTINE_RELEASED_AT, QUARANTINE_RESTORING, QUARANTINE_HELD_AT,
                  QUARANTINE_HELD_BY, QUARANTINE_IGNORE_HOLDS, MARK_DELETE_AFTER);
    if (reclaim_policy)
        json_object_set_new(patch, "spec",
                            json_pack("{ss}", "persistentVolumeReclaimPolicy", reclaim_policy));
    return patch;
}

json_t *quarantine_record_patch(const struct quarantine_record *record)
{
    scoped_json *stored = TO_JSON(quarantine_record, record, NULL);
    scoped_text *text = allocated(json_dumps(stored, JSON_COMPACT));
    return record_patch(text, "Retain");
}

struct quarantine_record quarantine_record_from_volume(struct pool *pool, const json_t *volume)
{
    const json_t *spec = field(volume, "spec");
    json_t *wanted = json_pack("{sO*sO*sO*s{s{sO*}}}", "accessModes", field(spec, "accessModes"),
                               "volumeMode", field(spec, "volumeMode"), "volumeAttributesClassName",
                               field(spec, "volumeAttributesClassName"), "resources", "requests",
                               "storage", field(spec, "capacity.storage"));
    return (struct quarantine_record){
        .format = QUARANTINE_FORMAT,
        .at = pool_copy(pool, time_format(time(NULL)).text),
        .claim = *FROM_JSON(object_meta, pool, field(spec, "claimRef")),
        .reclaim_policy = text_or(field_text(spec, "persistentVolumeReclaimPolicy"), "Retain"),
        .spec = pool_json(pool, wanted)};
}

json_t *quarantine_with_holds(json_t *patch, const json_t *volume, struct texts holds)
{
    scoped_pool pool = {0};
    struct texts all = quarantine_list(&pool, volume, QUARANTINE_HELD_BY);
    for_each (hold, holds)
        texts_add_once(&pool, &all, *hold);
    scoped_text *text = texts_join(all, ",");
    set_text(field(patch, "metadata.annotations"), QUARANTINE_HELD_BY, text);
    return patch;
}

json_t *quarantine_hold_patch(const json_t *volume, struct texts holds)
{
    json_t *patch =
        json_pack("{s{s{sssnsn}}}", "metadata", "annotations", QUARANTINE_HELD_AT,
                  time_format(time(NULL)).text, QUARANTINE_RELEASED_AT, QUARANTINE_IGNORE_HOLDS);
    return quarantine_with_holds(patch, volume, holds);
}

int quarantine_leave(struct step *step, const json_t *volume, const char *reclaim_policy)
{
    return step_patch(step, volume, record_patch(NULL, reclaim_policy)) ? 0 : -1;
}

static json_t *entry_patch(const struct step *step, const char *reclaim_policy)
{
    const struct action_details *details = step->details;
    struct short_text now = time_format(time(NULL));
    scoped_json *annotations = json_copy(field(step->object, "metadata.annotations"));
    json_object_del(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    struct quarantine_record record = {
        .format = QUARANTINE_FORMAT,
        .at = now.text,
        .claim = step->meta,
        .reclaim_policy = reclaim_policy,
        .namespace_uid = details->namespace_uid,
        .class = details->class,
        .former_owner = details->former_owner,
        .contact = details->contact,
        .attempt = details->attempt,
        .policy = details->policy,
        .seconds = KNOWN(policy_named(step->gate->policy, details->policy)->volumes.quarantine),
        .traces = details->traces,
        .annotations = annotations,
        .labels = field(step->object, "metadata.labels"),
        .spec = field(step->object, "spec")};
    return quarantine_with_holds(quarantine_record_patch(&record), NULL, details->holds);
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
    if (!quarantine_has_room_for(step->object))
        return step_skip(step, QUARANTINE_NO_ROOM);
    json_t *volume = get_trusted(step);
    if (!volume)
        return -1;

    /* After an interrupted run it is Retain already, and only the record knows the original. */
    const struct quarantine_record *earlier = quarantine_record(step->pool, volume);
    const char *policy =
        earlier && text_equal(earlier->claim.uid, step->meta.uid)
            ? earlier->reclaim_policy
            : text_or(field_text(volume, "spec.persistentVolumeReclaimPolicy"), "Retain");
    step->details->manifest = restore_request_manifest(step->pool, volume, step->meta);
    /* It differs each time, so that this write always changes the volume's resourceVersion. */
    step->details->attempt =
        pool_format(step->pool, "%s-%lld-%d", field_string(volume, "metadata.resourceVersion"),
                    (long long)clock_monotonic_ms(), (int)getpid());
    return step_patch(step, volume, entry_patch(step, policy)) ? 0 : -1;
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
    if (step_annotate(step, claim, "stranded/deletion-cancelled",
                      field_string(volume, "metadata.resourceVersion")) < 0)
        return -1;
    return quarantine_leave(step, volume, record->reclaim_policy);
}

void quarantine_abandon(const struct step *step)
{
    if (!step->details->attempt)
        return;
    struct step undo = step_beside(step);
    json_t *volume = get_volume(&undo, step->details->volume);
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    if (record && text_equal(record->attempt, step->details->attempt))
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
        json_t *volume = get_volume(&hold, volume_name);
        const struct quarantine_record *record = quarantine_record(step->pool, volume);
        /* A purge always leaves a mark. A restore does so only where a quarantine is running. */
        bool nothing_to_stop = !record || (!step->type && !quarantine_released_at(volume, record));
        stopped = volume && (nothing_to_stop ||
                             step_patch(&hold, volume, quarantine_hold_patch(volume, holds)));
    }
    /* Where the mark was written, a start in this same second is a new one. */
    step->details->void_through = time(NULL) - stopped;
    if (!stopped)
        log_message("the quarantine of PersistentVolume %s could not be stopped, so its purge date "
                    "stays: %s",
                    volume_name, hold.problem);
}
