/*
 * Binds a quarantined volume to a new claim. The volume keeps Retain and its record until the very
 * last write, and is never Available, so no failure loses it or lets another claim take it.
 */
#include "step.h"

#include "clock.h"
#include "field.h"
#include "log.h"
#include "quarantine.h"
#include "text.h"

#include <time.h>

enum { BIND_LIMIT_SECONDS = 90, UNATTENDED_BIND_LIMIT_SECONDS = 20, BIND_POLL_MS = 250 };

/* Gives -1 on failure; a claim that does not exist is no failure, and leaves `*claim` NULL. */
static int find_claim(struct step *step, const char *name, json_t **claim)
{
    scoped_text *path = step_claim_path(field_string(step->row, "namespace"), name);
    *claim = step_get(step, CLAIM, path, NULL);
    return *claim || step->status == 404 ? 0 : -1;
}

static int check_namespace(struct step *step, const json_t *record, bool volume_named)
{
    const char *namespace = field_string(step->row, "namespace");
    scoped_text *path = step_path("/api/v1", "", "namespaces", namespace);
    scoped_json *found = step_get(step, "Namespace", path, NULL);
    if (!found)
        return step->status == 404
                   ? step_fail(step,
                               "namespace %s is gone; create it, and name the volume with --volume",
                               namespace)
                   : -1;
    if (volume_named || !field(record, "namespaceUid") ||
        field_is(found, "metadata.uid", field_text(record, "namespaceUid")))
        return 0;
    return step_fail(
        step,
        "namespace %s was deleted and made again, and may now be someone else's; if the data is "
        "theirs, add --volume %s",
        namespace, field_string(step->details, "volume"));
}

/* The volume's present claim must be gone, unless it is the one that an earlier attempt made. */
static int check_free(struct step *step, const json_t *volume, const json_t *record)
{
    const char *holder_uid = field_text(volume, "spec.claimRef.uid");
    const char *holder_name = field_string(volume, "spec.claimRef.name");
    scoped_json *holder = NULL;
    if (holder_uid && find_claim(step, holder_name, &holder) < 0)
        return -1;
    if (!field_is(holder, "metadata.uid", holder_uid))
        return holder_uid &&
                       !field_is(volume, "spec.claimRef.namespace", field_text(record, "namespace"))
                   ? step_fail(step, "a claim of another namespace has taken the volume")
                   : 0;
    if (field_is(record, "uid", holder_uid))
        return step_fail(step,
                         field(holder, "metadata.deletionTimestamp")
                             ? "claim %s is still terminating; restore it once the pod or "
                               "finalizer that keeps it is gone"
                             : "claim %s was not deleted, and still has its volume",
                         holder_name);
    return field_is(step->row, "name", holder_name)
               ? 0
               : step_fail(step, "the volume is bound to claim %s already", holder_name);
}

static int point_at(struct step *step, const json_t *volume, const json_t *claim)
{
    scoped_text *path = step_volume_path(field_string(volume, "metadata.name"));
    scoped_json *bound = step_patch(
        step, path, MERGE_PATCH, volume,
        json_pack("{s{s{sssssssssn}}}", "spec", "claimRef", "kind", "PersistentVolumeClaim",
                  "namespace", field_string(claim, "metadata.namespace"), "name",
                  field_string(claim, "metadata.name"), "uid", field_string(claim, "metadata.uid"),
                  "resourceVersion"));
    return bound ? 0 : -1;
}

static json_t *obtain_claim(struct step *step, const json_t *volume, const json_t *record)
{
    const char *namespace = field_string(step->row, "namespace");
    const char *name = field_string(step->row, "name");
    scoped_json *existing = NULL;
    if (find_claim(step, name, &existing) < 0)
        return NULL;
    if (existing && (!field_is(existing, "spec.volumeName", field_text(volume, "metadata.name")) ||
                     field(existing, "metadata.deletionTimestamp"))) {
        step_end(step, "failed", "another claim is called %s/%s now; choose a name with --as",
                 namespace, name);
        return NULL;
    }
    /* From here on, no purge touches it. */
    scoped_text *volume_path = step_volume_path(field_string(volume, "metadata.name"));
    json_t *patch = quarantine_hold_patch(volume, NULL);
    set_text(field(patch, "metadata.annotations"), QUARANTINE_RESTORING, name);
    json_object_set_new(patch, "spec",
                        json_pack("{ss}", "persistentVolumeReclaimPolicy", "Retain"));
    scoped_json *marked = step_patch(step, volume_path, MERGE_PATCH, volume, patch);
    if (!marked)
        return NULL;

    scoped_text *claims = step_claim_path(namespace, "");
    scoped_json *manifest = restore_claim(step, volume, record);
    scoped_json *claim = existing ? json_incref(existing)
                                  : step_write(step, "POST", claims, NULL, manifest, manifest);
    return claim && point_at(step, marked, claim) == 0 ? json_incref(claim) : NULL;
}

/* The controller looks at a claim when it changes, and otherwise only every 15 seconds. */
static void nudge(const struct step *step, const char *path, const json_t *claim)
{
    scoped_json *aside = json_object();
    if (!annotation_get(claim, MARK_RESTORED_AT))
        json_decref(step_patch(&(struct step){.gate = step->gate, .row = aside}, path, MERGE_PATCH,
                               claim,
                               annotation_patch(MARK_RESTORED_AT, time_format(time(NULL)).text)));
}

/* Gives 1 once the claim is Bound and the volume has its policy back, 0 while it is not, or -1. */
static int try_to_finish(struct step *step, const char *volume_name)
{
    scoped_text *volume_path = step_volume_path(volume_name);
    scoped_json *volume = step_get(step, VOLUME, volume_path, NULL);
    scoped_json *record = quarantine_record(volume);
    if (!record)
        return volume ? 1 : -1;
    const char *name = json_string_value(annotation_get(volume, QUARANTINE_RESTORING));
    bool pointed = restore_has_bound(volume, record);
    if (!name || (!pointed && !field_is(volume, "spec.claimRef.uid", field_text(record, "uid"))))
        return step_skip(step, "another claim has taken the volume; it keeps Retain");
    scoped_text *path = step_claim_path(field_string(record, "namespace"), name);
    scoped_json *claim =
        step_get(step, CLAIM, path, pointed ? field_string(volume, "spec.claimRef.uid") : NULL);
    if (!claim)
        return -1;
    if (field(claim, "metadata.deletionTimestamp") ||
        field_is(claim, "metadata.uid", field_text(record, "uid")))
        return step_skip(
            step, "its new claim is being deleted; it keeps Retain, and can be restored again");
    if (!pointed &&
        !(field_is(claim, "spec.volumeName", volume_name) &&
          text_equal(json_string_value(annotation_get(claim, MARK_RESTORED_FROM)), volume_name)))
        return step_skip(step, "claim %s is not the one that the restore made", name);
    if (!pointed)
        return point_at(step, volume, claim) < 0 && step->status != 409 ? -1 : 0;
    if (!field_is(volume, "status.phase", "Bound"))
        return 0;
    if (!field_is(claim, "status.phase", "Bound")) {
        nudge(step, path, claim);
        return 0;
    }
    if (quarantine_leave(step, volume, field_text(record, "reclaimPolicy")) < 0)
        return step->status == 409 ? 0 : -1;
    scoped_text *message =
        text_format("Restored from quarantine, with PersistentVolume %s", volume_name);
    step_event(step, claim, "Normal", "VolumeRestored", message);
    return 1;
}

static int finish(struct step *step, const char *volume_name, int limit_seconds)
{
    int64_t deadline = clock_monotonic_ms() + (int64_t)limit_seconds * 1000;
    while (clock_monotonic_ms() < deadline) {
        int finished = try_to_finish(step, volume_name);
        if (finished != 0)
            return finished < 0 ? -1 : 0;
        log_progress("waiting for the claim to be Bound");
        clock_sleep_ms(BIND_POLL_MS);
    }
    return step_skip(step, "the claim is not Bound after %d seconds", limit_seconds);
}

int action_finish_restore(struct step *step)
{
    scoped_text *reason = scalar_text(field(step->row, "reason"));
    if (finish(step, field_string(step->row, "name"), UNATTENDED_BIND_LIMIT_SECONDS) < 0)
        return -1;
    /* A conflict on the way has set another outcome. */
    step_end(step, "done", "%s", reason);
    return 0;
}

static int bind_again(struct step *step, bool volume_named)
{
    const char *volume_name = field_string(step->details, "volume");
    scoped_text *path = step_volume_path(volume_name);
    scoped_json *volume = step_get(step, VOLUME, path, NULL);
    scoped_json *record = quarantine_record(volume);
    if (!record)
        return volume ? step_fail(step, "it has just left the quarantine") : -1;
    set_copy(step->details, "claimUid", field(record, "uid"));
    if (field(volume, "metadata.deletionTimestamp"))
        return step_fail(
            step, "someone has deleted the PersistentVolume, and no claim can be bound to it");
    if (check_namespace(step, record, volume_named) < 0 || check_free(step, volume, record) < 0)
        return -1;
    scoped_json *claim = obtain_claim(step, volume, record);
    if (!claim)
        return -1;
    set_copy(step->row, "uid", field(claim, "metadata.uid"));
    return finish(step, volume_name, BIND_LIMIT_SECONDS);
}

static bool matches(const json_t *entry, const json_t *wish)
{
    static const char *const keys[] = {"namespace", "name", "volume"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (field(wish, keys[i]) && !field_is(entry, keys[i], field_text(wish, keys[i])))
            return false;
    return true;
}

/* A run that was killed after its last write has left nothing to do. */
static json_t *nothing_to_restore(const struct gate *gate, const json_t *wish, struct error *err)
{
    scoped_json *row =
        json_pack("{sssssssO?ss}", "action", "restore-volume", "kind", "PersistentVolumeClaim",
                  "outcome", "skipped", "namespace", field(wish, "namespace"), "name",
                  text_or(field_text(wish, "as"), field_string(wish, "name")));
    struct step step = {.gate = gate, .row = row};
    if (!field(wish, "name")) {
        scoped_text *path = step_volume_path(field_string(wish, "volume"));
        scoped_json *volume = step_get(&step, VOLUME, path, NULL);
        set_copy(row, "namespace", field(volume, "spec.claimRef.namespace"));
        set_copy(row, "name", field(volume, "spec.claimRef.name"));
    }
    scoped_json *claim = NULL;
    if (field(row, "namespace"))
        find_claim(&step, field_string(row, "name"), &claim);
    const char *source = json_string_value(annotation_get(claim, MARK_RESTORED_FROM));
    if (field_is(claim, "spec.volumeName", source) &&
        (!field(wish, "volume") || field_is(wish, "volume", source))) {
        set_format(row, "reason", "it has been restored already, with PersistentVolume %s", source);
        return json_incref(row);
    }
    error_write(
        err,
        "no such volume is in quarantine; stranded restore with no argument lists those that are");
    return NULL;
}

json_t *restore_volume(const struct gate *gate, const json_t *wish, struct error *err)
{
    scoped_json *volumes =
        gate_check_clock(gate->connection, err) < 0 ? NULL : restore_list(gate, err);
    scoped_text *names = NULL;
    const json_t *chosen = NULL;
    size_t count = 0;
    for_each_item (entry, volumes) {
        if (matches(entry, wish)) {
            text_append(&names, ", ", "%s (deleted %s)", field_string(entry, "volume"),
                        field_string(entry, "deletedAt"));
            chosen = entry;
            count++;
        }
    }
    if (count == 0)
        return volumes ? nothing_to_restore(gate, wish, err) : NULL;
    if (count > 1) {
        scoped_json *unjournalled = json_object();
        for_each_item (entry, volumes)
            if (matches(entry, wish))
                quarantine_interrupt(&(struct step){.gate = gate, .details = unjournalled},
                                     field_string(entry, "volume"), NULL);
        error_write(err,
                    "%zu volumes of that claim are in quarantine; choose one with --volume: %s",
                    count, names);
        return NULL;
    }

    scoped_json *row = json_pack(
        "{sssssssOsssIs{sOsO}}", "action", "restore-volume", "kind", "PersistentVolumeClaim", "uid",
        "", "namespace", field(chosen, "namespace"), "name",
        text_or(field_text(wish, "as"), field_string(chosen, "name")), "at", (json_int_t)time(NULL),
        "details", "volume", field(chosen, "volume"), "claim", field(chosen, "name"));
    struct step step = {.gate = gate, .row = row, .details = field(row, "details")};
    /* The volume controller writes too, and each attempt goes on from what it reads. */
    int bound = bind_again(&step, field(wish, "volume"));
    for (int attempt = 1; bound < 0 && step.status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT;
         attempt++)
        bound = bind_again(&step, field(wish, "volume"));
    if (bound < 0) {
        set_int(step.details, "recordedAt", field_time(chosen, "deletedAt"));
        quarantine_interrupt(&step, field_string(chosen, "volume"), NULL);
        error_write(
            err, "restoring %s: %s. Nothing was lost by trying, and the command can be run again",
            field_string(chosen, "volume"), field_string(row, "reason"));
        set_text(row, "outcome", "failed");
        return json_incref(row);
    }
    step_end(&step, "done", "it is Bound to PersistentVolume %s again, and protected for %d days",
             field_string(chosen, "volume"), RESTORED_KEEP_DAYS);
    return json_incref(row);
}
