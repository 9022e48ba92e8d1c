/*
 * Binds a Released volume to a new claim. The volume keeps Retain and its record until the very
 * last write, and is never Available, so no failure loses it or lets another claim take it.
 */
#include "types.h"

#include <time.h>

enum { BIND_LIMIT_SECONDS = 90, UNATTENDED_BIND_LIMIT_SECONDS = 20, BIND_POLL_MS = 250 };

int restore_check_namespace(struct step *step, const struct quarantine_record *record)
{
    const char *namespace = step->meta.namespace;
    json_t *found = step_get(step, &kind_namespace, (struct object_meta){.name = namespace});
    if (!found && step->status == 404)
        return step_fail(step, "namespace %s is gone; create it, and name the volume with --volume",
                         namespace);
    if (!found)
        return -1;
    if (step->details->names_volume || !record->namespace_uid ||
        field_is(found, "metadata.uid", record->namespace_uid))
        return 0;
    return step_fail(step,
                     "namespace %s was deleted and made again, and may now be someone else's; if "
                     "the data is theirs, add --volume %s",
                     namespace, step->details->volume);
}

/* The volume's present claim must be gone, unless it is the one that an earlier attempt made. */
static int check_free(struct step *step, const json_t *volume, struct object_meta old_claim)
{
    const char *holder_uid = field_text(volume, "spec.claimRef.uid");
    const char *holder_name = field_string(volume, "spec.claimRef.name");
    const char *holder_namespace = field_string(volume, "spec.claimRef.namespace");
    json_t *holder =
        holder_uid
            ? step_get(step, &kind_claim, (struct object_meta){holder_namespace, holder_name, NULL})
            : NULL;
    if (holder_uid && !holder && step->status != 404)
        return -1;
    if (!field_is(holder, "metadata.uid", holder_uid))
        return 0;
    if (text_equal(old_claim.uid, holder_uid))
        return step_fail(step,
                         field(holder, "metadata.deletionTimestamp")
                             ? "PVC %s is still terminating; restore it once the pod or finalizer "
                               "that keeps it is gone"
                             : "PVC %s was not deleted, and still has its volume",
                         holder_name);
    return text_equal(step->meta.name, holder_name) &&
                   text_equal(step->meta.namespace, holder_namespace)
               ? 0
               : step_fail(step, "the volume is bound to PVC %s already", holder_name);
}

static int point_at(struct step *step, const json_t *volume, const json_t *claim)
{
    json_t *patch = json_pack("{s{s{sssssssssn}}}", "spec", "claimRef", "kind", kind_claim.name,
                              "namespace", field_string(claim, "metadata.namespace"), "name",
                              field_string(claim, "metadata.name"), "uid",
                              field_string(claim, "metadata.uid"), "resourceVersion");
    return step_patch(step, volume, patch) ? 0 : -1;
}

static json_t *obtain_claim(struct step *step, const json_t *volume,
                            const struct quarantine_record *record)
{
    json_t *claim = NULL;
    if (step_find(step, &kind_claim,
                  (struct object_meta){step->meta.namespace, step->meta.name, NULL}, &claim) < 0)
        return NULL;
    if (claim && (!field_is(claim, "spec.volumeName", field_text(volume, "metadata.name")) ||
                  field(claim, "metadata.deletionTimestamp"))) {
        step_end(step, OUTCOME_FAILED, "another PVC is called %s/%s now; choose a name with --as",
                 step->meta.namespace, step->meta.name);
        return NULL;
    }
    /* From here on, no purge touches it. */
    json_t *marked = step_patch(step, volume, patch_restoring(volume, record, step->meta));
    if (!marked)
        return NULL;

    scoped_json *manifest = restore_claim(step->gate->catalogue, step->meta, volume, record);
    if (!claim)
        claim = step_create(step, &kind_claim, step->meta.namespace, manifest);
    else
        claim = step_patch(step, claim, restore_adoption(manifest, claim));
    return claim && point_at(step, marked, claim) == 0 ? claim : NULL;
}

/* The controller looks at a claim when it changes, and otherwise only every 15 seconds. */
static void nudge(const struct step *step, const json_t *claim)
{
    struct step beside = step_beside(step);
    json_t *patch = patch_restored(claim);
    if (patch)
        step_patch(&beside, claim, patch);
}

/* Gives 1 once the claim is Bound and the volume has its policy back, 0 while it is not, or -1. */
static int try_to_finish(struct step *step, const char *volume_name)
{
    json_t *volume = get_volume(step, volume_name);
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    if (!record)
        return volume ? 1 : -1;
    struct quarantine_facts marks = quarantine_facts_of(step->pool, volume);
    struct object_meta destination = {marks.restoring_in, marks.restoring, NULL};
    const char *name = destination.name;
    bool pointed = restore_has_bound(volume);
    if (!name || (!pointed && !field_is(volume, "spec.claimRef.uid", record->claim.uid)))
        return step_skip(step, "another PVC has taken the volume; it keeps Retain");
    destination.uid = pointed ? field_string(volume, "spec.claimRef.uid") : NULL;
    json_t *claim = step_get(step, &kind_claim, destination);
    if (!claim)
        return -1;
    if (field(claim, "metadata.deletionTimestamp") ||
        field_is(claim, "metadata.uid", record->claim.uid))
        return step_skip(
            step, "its new PVC is being deleted; it keeps Retain, and can be restored again");
    if (!pointed && !(field_is(claim, "spec.volumeName", volume_name) &&
                      marks_of_claim(step->pool, claim).restored))
        return step_skip(step, "PVC %s is not the one that the restore made", name);
    if (!pointed)
        return point_at(step, volume, claim) < 0 && step->status != 409 ? -1 : 0;
    if (!field_is(volume, "status.phase", "Bound"))
        return 0;
    if (!field_is(claim, "status.phase", "Bound")) {
        nudge(step, claim);
        return 0;
    }
    if (!step_patch(step, volume, patch_leave(volume, record->reclaim_policy)))
        return step->status == 409 ? 0 : -1;
    scoped_text *message =
        text_format("Restored from quarantine, with PersistentVolume %s", volume_name);
    step_event(step, claim, false, "VolumeRestored", message);
    return 1;
}

static int finish(struct step *step, const char *volume_name, int limit_seconds)
{
    int64_t deadline = clock_monotonic_ms() + (int64_t)limit_seconds * 1000;
    while (clock_monotonic_ms() < deadline) {
        /* A volume may be large, and is read hundreds of times here. */
        scoped_pool pool = {0};
        struct step attempt = {.gate = step->gate, .pool = &pool};
        int finished = try_to_finish(&attempt, volume_name);
        step->status = attempt.status;
        if (finished < 0)
            step_end(step, attempt.outcome, "%s", attempt.problem);
        if (finished != 0)
            return finished < 0 ? -1 : 0;
        log_progress("waiting for the PVC to be Bound");
        clock_sleep_ms(BIND_POLL_MS);
    }
    return step_skip(step, "the PVC is not Bound after %d seconds", limit_seconds);
}

static int finish_unattended(struct step *step)
{
    return finish(step, step->meta.name, UNATTENDED_BIND_LIMIT_SECONDS);
}

const struct action_type finish_restore = {.name = "finish-restore",
                                           .kind = &kind_volume,
                                           GRANTS(CHANGES(kind_claim), CHANGES(kind_volume)),
                                           .stride = STRIDE_FINISH_RESTORE,
                                           .carry_out = finish_unattended,
                                           .leads_to = STAGE_WANTED};

static int bind_again(struct step *step)
{
    if (step->details->from_content)
        return content_restore(step);
    json_t *volume = get_volume(step, step->details->volume);
    if (!volume)
        return -1;
    const struct quarantine_record *record = restore_record(step->pool, volume);
    if (quarantine_is_unreadable(volume))
        return step_fail(step, "it has a quarantine record that this release cannot read");
    if (!record && !(step->details->names_volume && is_released(volume)))
        return step_fail(step, "it has just left the quarantine");
    struct quarantine_record made =
        quarantine_record_from_volume(step->pool, (struct quarantine_record){0}, volume);
    record = record ? record : &made;
    if (!text_equal(step->details->claim_uid, record->claim.uid))
        return step_skip(step, "the volume has served another PVC since the scan");
    if (field(volume, "metadata.deletionTimestamp"))
        return step_fail(step,
                         "someone has deleted the PersistentVolume, and no PVC can be bound to it");
    if (volume_is_being_destroyed(volume))
        return step_fail(step, "its reclaim policy is Delete, so its provisioner may be destroying "
                               "the data, and nothing shows how much is left. "
                               "Set the policy to Retain, check the disk, and then restore it");
    if (restore_check_namespace(step, record) < 0 || check_free(step, volume, record->claim) < 0)
        return -1;
    json_t *claim = obtain_claim(step, volume, record);
    if (!claim)
        return -1;
    step->meta.uid = field_string(claim, "metadata.uid");
    return finish(step, step->details->volume,
                  step->type == &restore_named ? BIND_LIMIT_SECONDS
                                               : UNATTENDED_BIND_LIMIT_SECONDS);
}

/* Kubernetes would bind a claim that does not fit, or leave it Pending for ever. */
static int recheck_request(struct step *step)
{
    if (step->details->from_content)
        return step_read_object(step);
    const json_t *volume =
        step_read_object(step) < 0 ? NULL : get_volume(step, step->details->volume);
    if (!volume)
        return -1;
    if (!text_equal(text_or(field_text(volume, "spec.volumeMode"), "Filesystem"),
                    text_or(field_text(step->object, "spec.volumeMode"), "Filesystem")))
        return step_skip(step, "it asks for another volumeMode than the volume has");
    /* Its quota is charged what it asks for. */
    const struct quarantine_record *record = quarantine_record(step->pool, volume);
    quantity asked = 0;
    quantity before = 0;
    quantity capacity = 0;
    quantity_from_json(field(step->object, "spec.resources.requests.storage"), &asked);
    quantity_from_json(record ? field(record->spec, "resources.requests.storage") : NULL, &before);
    quantity_from_json(field(volume, "spec.capacity.storage"), &capacity);
    if ((asked < before && asked < capacity) ||
        !text_equal(field_string(volume, "spec.storageClassName"),
                    field_string(step->object, "spec.storageClassName")))
        return step_skip(
            step, "it must ask for the storage class and the size of the PVC that was deleted");
    for_each_item (mode, field(step->object, "spec.accessModes"))
        if (!array_has_text(field(volume, "spec.accessModes"), json_string_value(mode)))
            return step_skip(step, "it asks for an access mode that the volume does not have");
    return 0;
}

static int bind_patiently(struct step *step)
{
    /* The volume controller writes too, and each attempt goes on from what it reads. */
    int bound = bind_again(step);
    for (int attempt = 1; bound < 0 && step->status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT;
         attempt++)
        bound = bind_again(step);
    return bound;
}

#define RESTORES                                                                                   \
    .name = "restore-volume", .kind = &kind_claim,                                                 \
    GRANTS(MAY("get patch create", kind_claim), CHANGES(kind_volume), MAY("get", kind_namespace)), \
    .leads_to = STAGE_WANTED, .ends_finding = true

const struct action_type serve_request = {RESTORES, .stride = STRIDE_RESTORE,
                                          .recheck = recheck_request, .carry_out = bind_patiently};

const struct action_type restore_awaited = {RESTORES, .stride = STRIDE_RECALL,
                                            .carry_out = bind_patiently};

static int restore_or_hold(struct step *step)
{
    if (bind_patiently(step) == 0)
        return 0;
    quarantine_interrupt(step, step->details->volume, (struct texts){0});
    step->outcome = OUTCOME_FAILED;
    return -1;
}

const struct action_type restore_named = {RESTORES, .carry_out = restore_or_hold};
