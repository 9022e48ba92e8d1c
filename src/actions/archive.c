/* The snapshot that is taken before a claim is deleted, and becomes its archive. */
#include "types.h"

#include <time.h>

enum {
    POLL_MS = 250,
    RUN_WAIT_MS = 60000,
    SNAPSHOT_WAIT_MS = 15000,
    /* An error is not final, and the first snapshot of a large disk takes hours. */
    ERROR_LIMIT_SECONDS = 10 * MINUTE_SECONDS,
    HANG_LIMIT_SECONDS = DAY_SECONDS,
};

#define SOURCE_FINALIZER "snapshot.storage.kubernetes.io/pvc-as-source-protection"

bool archive_wait(struct step *step)
{
    if (step->look->waited_ms >= RUN_WAIT_MS || step->waited_ms >= SNAPSHOT_WAIT_MS ||
        stop_requested())
        return false;
    log_progress("waiting for a snapshot");
    clock_sleep_ms(POLL_MS);
    step->waited_ms += POLL_MS;
    step->look->waited_ms += POLL_MS;
    return true;
}

static int find_snapshot(struct step *step, const char *claim_uid, json_t **snapshot)
{
    struct object_meta meta = {step->meta.namespace, archive_snapshot_name(step->pool, claim_uid),
                               NULL};
    return step_find(step, &kind_snapshot, meta, snapshot);
}

/* Only one that the controller made for this very VolumeSnapshot counts. */
static int find_content(struct step *step, const json_t *snapshot, json_t **content)
{
    const char *name = field_text(snapshot, "status.boundVolumeSnapshotContentName");
    *content = NULL;
    if (name && step_find(step, &kind_content, (struct object_meta){.name = name}, content) < 0)
        return -1;
    if (!field_is(*content, "spec.volumeSnapshotRef.uid", field_text(snapshot, "metadata.uid")) ||
        !field(*content, "spec.source.volumeHandle"))
        *content = NULL;
    return 0;
}

static int drop_once(struct step *step, const char *claim_uid)
{
    json_t *snapshot = NULL;
    json_t *content = NULL;
    if (find_snapshot(step, claim_uid, &snapshot) < 0 || find_content(step, snapshot, &content) < 0)
        return -1;
    if (!snapshot || field(snapshot, "metadata.deletionTimestamp"))
        return 0;
    bool is_retained = field_is(content, "spec.deletionPolicy", "Retain");
    bool is_archive = quarantine_record(step->pool, content) || quarantine_is_unreadable(content);
    if (is_archive && !is_retained && !field(content, "metadata.deletionTimestamp"))
        return step_skip(step, "its archive does not have the policy Retain, and would go with it");
    if (!is_archive && is_retained && !step_patch(step, content, patch_content_policy("Delete")))
        return -1;
    return step_delete(step, snapshot);
}

/* The snapshot controller writes to both objects too. */
int archive_drop_snapshot(struct step *step, const char *claim_uid)
{
    int dropped = drop_once(step, claim_uid);
    for (int attempt = 1; dropped < 0 && step->status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT;
         attempt++)
        dropped = drop_once(step, claim_uid);
    return dropped;
}

static bool is_valid(const struct step *step, const json_t *snapshot)
{
    const struct quarantine_details *own = step->details->own;
    return snapshot && !field(snapshot, "metadata.deletionTimestamp") &&
           field_is(snapshot, "spec.source.persistentVolumeClaimName", step->meta.name) &&
           field_is(snapshot, "spec.volumeSnapshotClassName", own->snapshot_class);
}

static bool is_fresh(const struct step *step, const json_t *snapshot)
{
    return archive_taken_at(snapshot) >=
           ((const struct quarantine_details *)step->details->own)->snapshot_not_before;
}

static json_t *obtain_snapshot(struct step *step)
{
    json_t *snapshot = NULL;
    if (find_snapshot(step, step->meta.uid, &snapshot) < 0)
        return NULL;
    if (is_valid(step, snapshot) && is_fresh(step, snapshot))
        return snapshot;
    if (snapshot && archive_drop_snapshot(step, step->meta.uid) < 0)
        return NULL;
    while (snapshot && archive_wait(step))
        if (find_snapshot(step, step->meta.uid, &snapshot) < 0)
            return NULL;
    if (snapshot) {
        step_end(step, OUTCOME_SKIPPED, "its last snapshot, %s, is void and still being deleted",
                 field_string(snapshot, "metadata.name"));
        return NULL;
    }
    const struct quarantine_details *own = step->details->own;
    scoped_json *manifest = archive_snapshot(step->meta, own->snapshot_class);
    return step_create(step, &kind_snapshot, step->meta.namespace, manifest);
}

static int give_up_or_wait(struct step *step, const json_t *snapshot)
{
    const char *error = field_text(snapshot, "status.error.message");
    int64_t age = time(NULL) - archive_taken_at(snapshot);
    const char *state = error ? pool_format(step->pool, "has failed: %s", error)
                        : field(snapshot, "status")
                            ? "is not ready"
                            : "has no status, so no snapshot controller seems to run";
    if (age < (error ? ERROR_LIMIT_SECONDS : HANG_LIMIT_SECONDS))
        return step_skip(step, "its snapshot %s; the next clean --apply goes on with it", state);
    if (archive_drop_snapshot(step, step->meta.uid) == 0)
        step_end(step, OUTCOME_REFUSED, "after %s, its snapshot %s; it was cleared away",
                 duration_format(age).text, state);
    return -1;
}

static int take_snapshot(struct step *step)
{
    step->held_by = HELD_BY_ARCHIVE;
    json_t *snapshot = obtain_snapshot(step);
    while (snapshot && !field_true(snapshot, "status.readyToUse") &&
           !field(snapshot, "status.error") && archive_wait(step))
        if (find_snapshot(step, step->meta.uid, &snapshot) < 0)
            return -1;
    if (!snapshot)
        return -1;
    if (!field_true(snapshot, "status.readyToUse"))
        return give_up_or_wait(step, snapshot);
    /* Taking the finalizer off would make the deletion fail its precondition. */
    while (step_read_object(step) == 0 &&
           array_has_text(field(step->object, "metadata.finalizers"), SOURCE_FINALIZER) &&
           archive_wait(step))
        continue;
    return step->object ? 0 : -1;
}

const struct action_type archive_volume = {
    .name = "archive-volume",
    .kind = &kind_claim,
    .details = quarantine_details_layout,
    GRANTS(MAY("get create delete", kind_snapshot), CHANGES(kind_content)),
    .optional = true,
    .stride = STRIDE_ARCHIVE,
    .leads_to = STAGE_ARCHIVING,
    .recheck = recheck_deletion,
    .carry_out = take_snapshot};

static int discard(struct step *step)
{
    return archive_drop_snapshot(step, text_or(step->details->claim_uid, step->meta.uid));
}

#define DISCARDS                                                                                   \
    .name = "discard-snapshot", GRANTS(MAY("get delete", kind_snapshot), CHANGES(kind_content)),   \
    .optional = true, .stride = STRIDE_DISCARD, .carry_out = discard

const struct action_type discard_snapshot = {DISCARDS, .kind = &kind_claim};
const struct action_type tidy_archive = {DISCARDS, .kind = &kind_content, .quiet = true};

static bool is_sound(const json_t *content)
{
    return field_true(content, "status.readyToUse") &&
           field_text(content, "status.snapshotHandle") &&
           !field(content, "metadata.deletionTimestamp");
}

static json_t *get_content(struct step *step)
{
    json_t *snapshot = NULL;
    json_t *content = NULL;
    if (find_snapshot(step, step->meta.uid, &snapshot) < 0 ||
        find_content(step, snapshot, &content) < 0)
        return NULL;
    if (is_valid(step, snapshot) && field_true(snapshot, "status.readyToUse") && is_sound(content))
        return content;
    step->held_by = HELD_BY_ARCHIVE;
    step_end(step, OUTCOME_SKIPPED, "its snapshot is no longer ready");
    return NULL;
}

static json_t *enter_once(struct step *step, const json_t *volume,
                          const struct quarantine_record *record)
{
    json_t *content = get_content(step);
    if (!content)
        return NULL;
    if (!field_is(content, "spec.source.volumeHandle",
                  field_text(volume, "spec.csi.volumeHandle"))) {
        step_end(step, OUTCOME_SKIPPED, "its snapshot is that of another volume");
        return NULL;
    }
    struct quarantine_record archived = archive_record(step->pool, *record, volume, content);
    const struct quarantine_details *own = step->details->own;
    return step_patch(step, content, patch_enter(content, &archived, own->holds, 0));
}

json_t *archive_enter(struct step *step, const json_t *volume,
                      const struct quarantine_record *record)
{
    json_t *content = enter_once(step, volume, record);
    for (int attempt = 1; !content && step->status == 409 && attempt < CONFLICT_ATTEMPT_LIMIT;
         attempt++)
        content = enter_once(step, volume, record);
    return content;
}

int archive_confirm(struct step *step)
{
    if (!step->details->told.archive)
        return 0;
    json_t *content = get_content(step);
    const struct quarantine_record *record = quarantine_record(step->pool, content);
    if (!content)
        return -1;
    if (!field_is(content, "spec.deletionPolicy", "Retain") || !record ||
        !text_equal(record->claim.uid, step->meta.uid))
        return step_skip(step,
                         "Retain and the record did not stay on its archive, so the PVC stays");
    return 0;
}
