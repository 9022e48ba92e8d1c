/*
 * Brings back what a VolumeSnapshotContent keeps. No VolumeSnapshot can name that content again,
 * so a second one, with the policy Retain, lends its snapshot. Each call goes on from what it
 * finds.
 */
#include "types.h"

enum { FIRST_LOOKS = 8 };

struct unarchive {
    struct step *step;
    json_t *content;
    const struct quarantine_record *record;
    struct object_meta destination;
    const char *lender; /* the name of the second content, and of a claim's VolumeSnapshot */
    json_t *claim;
};

static int read_content(struct unarchive *work, const char *name)
{
    struct step *step = work->step;
    work->content = step_get(step, &kind_content, (struct object_meta){.name = name});
    if (!work->content)
        return -1;
    work->record = quarantine_record(step->pool, work->content);
    if (!work->record || !text_equal(work->record->claim.uid, step->details->claim_uid) ||
        field(work->content, "metadata.deletionTimestamp"))
        return step_fail(step, "VolumeSnapshotContent %s has expired, or has lost its record",
                         name);
    work->lender = archive_snapshot_name(step->pool, field_string(work->content, "metadata.uid"));
    return 0;
}

static int change_content(struct unarchive *work, json_t *patch)
{
    work->content = step_patch(work->step, work->content, patch);
    return work->content ? 0 : -1;
}

/* Takes over `manifest`. */
static json_t *ensure(struct step *step, const struct kind *kind, const char *namespace,
                      json_t *manifest)
{
    json_t *object = NULL;
    struct object_meta meta = {
        namespace, field_string(pool_json(step->pool, manifest), "metadata.name"), NULL};
    if (step_find(step, kind, meta, &object) < 0)
        return NULL;
    return object ? object : step_create(step, kind, namespace, manifest);
}

static json_t *lend_snapshot(const struct unarchive *work, const char *name)
{
    struct step *step = work->step;
    const char *namespace = work->destination.namespace;
    const json_t *spec = field(work->content, "spec");
    const char *handle = text_or(field_text(work->content, "status.snapshotHandle"),
                                 field_string(spec, "source.snapshotHandle"));
    json_t *lender = ensure(
        step, &kind_content, NULL,
        json_pack("{sssss{ss}s{sssO*sO*sO*s{ss}s{ssss}}}", "apiVersion", SNAPSHOT_API, "kind",
                  kind_content.name, "metadata", "name", work->lender, "spec", "deletionPolicy",
                  "Retain", "driver", field(spec, "driver"), "sourceVolumeMode",
                  field(spec, "sourceVolumeMode"), "volumeSnapshotClassName",
                  field(spec, "volumeSnapshotClassName"), "source", "snapshotHandle", handle,
                  "volumeSnapshotRef", "namespace", namespace, "name", name));
    if (lender && (!field_is(lender, "spec.volumeSnapshotRef.namespace", namespace) ||
                   field(lender, "metadata.deletionTimestamp"))) {
        step_end(step, OUTCOME_FAILED,
                 "VolumeSnapshotContent %s is left from an earlier restore; delete it and its "
                 "VolumeSnapshot",
                 work->lender);
        return NULL;
    }
    json_t *snapshot =
        !lender ? NULL
                : ensure(step, &kind_snapshot, namespace,
                         json_pack("{sssss{sssO*}s{s{ss}}}", "apiVersion", SNAPSHOT_API, "kind",
                                   kind_snapshot.name, "metadata", "name", name, "labels",
                                   work->record->of_snapshot ? work->record->labels : NULL, "spec",
                                   "source", "volumeSnapshotContentName", work->lender));
    while (snapshot && !field_true(snapshot, "status.readyToUse") && archive_wait(step))
        snapshot = step_get(step, &kind_snapshot, (struct object_meta){namespace, name, NULL});
    if (!snapshot)
        return NULL;
    if (!field_is(snapshot, "spec.source.volumeSnapshotContentName", work->lender))
        step_end(step, OUTCOME_SKIPPED, "another VolumeSnapshot is called %s/%s", namespace, name);
    else if (!field_true(snapshot, "status.readyToUse"))
        step_end(step, OUTCOME_SKIPPED, "VolumeSnapshot %s is not ready: %s", name,
                 text_or(field_text(snapshot, "status.error.message"), "no error is given"));
    else
        return snapshot;
    return NULL;
}

/* The second content takes the place of the first, which leaves the snapshot when it goes. */
static int restore_snapshot(struct unarchive *work)
{
    struct step *step = work->step;
    if (!lend_snapshot(work, work->destination.name))
        return -1;
    json_t *lender = step_get(step, &kind_content, (struct object_meta){.name = work->lender});
    if (!lender ||
        !step_patch(step, lender,
                    patch_content_policy(
                        text_or(field_text(work->record->spec, "deletionPolicy"), "Retain"))) ||
        change_content(work, patch_content_policy("Retain")) < 0)
        return -1;
    step->reason =
        pool_format(step->pool, "VolumeSnapshot %s has its snapshot again", work->destination.name);
    return step_delete(step, work->content);
}

/* A copy under another name does not serve whoever still waits for the old one. */
static int find_name_served(struct unarchive *work, bool *is_served)
{
    json_t *claim = NULL;
    struct object_meta old = {work->record->claim.namespace, work->record->claim.name, NULL};
    int status = step_find(work->step, &kind_claim, old, &claim);
    *is_served = field_is(claim, "status.phase", "Bound");
    return status;
}

static int end_restore(struct unarchive *work, bool restored)
{
    struct step *step = work->step;
    json_t *snapshot = NULL;
    json_t *lender = NULL;
    if (step_find(step, &kind_content, (struct object_meta){.name = work->lender}, &lender) < 0 ||
        step_find(step, &kind_snapshot,
                  (struct object_meta){work->destination.namespace, work->lender, NULL},
                  &snapshot) < 0)
        return -1;
    if (lender && !field_is(lender, "spec.deletionPolicy", "Retain"))
        return step_skip(step,
                         "VolumeSnapshotContent %s no longer has the policy Retain, so deleting it "
                         "would destroy the archive",
                         work->lender);
    if ((lender && step_delete(step, lender) < 0) || (snapshot && step_delete(step, snapshot) < 0))
        return -1;
    if (!restored)
        step->reason = pool_format(
            step->pool,
            "the restore as %s is given up, since that PVC or its namespace is gone, or is another",
            work->destination.name);
    if (restored && find_name_served(work, &restored) < 0)
        return -1;
    return change_content(work, patch_archive_restored(restored, true));
}

static bool is_made(const struct unarchive *work)
{
    return field_is(work->claim, "spec.dataSource.name", work->lender) &&
           !field(work->claim, "metadata.deletionTimestamp");
}

/* It names a volume that is gone, so it can never be bound, and holds no data. */
static bool is_request(const struct unarchive *work)
{
    return field_is(work->claim, "spec.volumeName", work->record->volume) &&
           field_is(work->claim, "status.phase", "Pending") &&
           !annotation_get(work->claim, "pv.kubernetes.io/bind-completed");
}

static int find_claim(struct unarchive *work)
{
    return work->record->of_snapshot
               ? 0
               : step_find(work->step, &kind_claim, work->destination, &work->claim);
}

static int make_claim(struct unarchive *work)
{
    struct step *step = work->step;
    if (!lend_snapshot(work, work->lender) || find_claim(work) < 0 ||
        (is_request(work) && step_delete(step, work->claim) < 0))
        return -1;
    while (is_request(work) && archive_wait(step))
        if (find_claim(work) < 0)
            return -1;
    scoped_json *manifest = restore_claim_from_archive(step->gate->catalogue, work->destination,
                                                       work->content, work->record, work->lender);
    work->claim = step_create(step, &kind_claim, work->destination.namespace, manifest);
    return work->claim ? 0 : -1;
}

/* Its VolumeSnapshot must stay until the claim is Bound, which may take a pod. */
static int restore_claim_of(struct unarchive *work)
{
    struct step *step = work->step;
    if (!is_made(work) && make_claim(work) < 0)
        return -1;
    if (kind_is(step->type->kind, &kind_claim))
        step->meta.uid = field_string(work->claim, "metadata.uid");
    if (!quarantine_facts_of(step->pool, work->content).restored &&
        change_content(work, patch_archive_restored(true, false)) < 0)
        return -1;
    for (int looks = 0; field_is(work->claim, "status.phase", "Pending") &&
                        (looks < FIRST_LOOKS ||
                         annotation_get(work->claim, "volume.kubernetes.io/storage-provisioner")) &&
                        archive_wait(step);
         looks++)
        if (find_claim(work) < 0)
            return -1;
    bool is_bound = is_made(work) && field_is(work->claim, "status.phase", "Bound");
    step->reason = pool_format(
        step->pool, "PVC %s is made from its archive, and protected for %d days; %s",
        work->destination.name, RESTORED_KEEP_DAYS,
        is_bound ? "it is Bound" : "it is not Bound yet, which may take a pod that uses it");
    if (is_bound)
        step_event(step, work->claim, false, "VolumeRestored", "Restored from its archive");
    return is_bound ? end_restore(work, true) : 0;
}

int content_restore(struct step *step)
{
    struct unarchive work = {step, .destination = {step->meta.namespace, step->meta.name, NULL}};
    if (read_content(&work, step->details->volume) < 0 ||
        restore_check_namespace(step, work.record) < 0 || find_claim(&work) < 0)
        return -1;
    struct quarantine_facts marks = quarantine_facts_of(step->pool, work.content);
    if (marks.restoring && !(text_equal(marks.restoring, step->meta.name) &&
                             text_equal(marks.restoring_in, step->meta.namespace)))
        return step_fail(step, "a restore as %s/%s is under way; stranded clean --apply ends it",
                         marks.restoring_in, marks.restoring);
    if (work.claim && !is_made(&work) && !is_request(&work))
        return step_fail(step, "another PVC is called %s/%s now; choose a name with --as",
                         step->meta.namespace, step->meta.name);
    if (change_content(&work, patch_restoring(work.content, work.record, step->meta)) < 0)
        return -1;
    return work.record->of_snapshot ? restore_snapshot(&work) : restore_claim_of(&work);
}

static int finish(struct step *step)
{
    struct unarchive work = {.step = step};
    json_t *namespace = NULL;
    if (read_content(&work, step->meta.name) < 0)
        return -1;
    struct quarantine_facts marks = quarantine_facts_of(step->pool, work.content);
    work.destination = (struct object_meta){marks.restoring_in, marks.restoring, NULL};
    if (!marks.restoring)
        return step_skip(step, "another run has ended the restore");
    if (find_claim(&work) < 0 ||
        step_find(step, &kind_namespace, (struct object_meta){.name = marks.restoring_in},
                  &namespace) < 0)
        return -1;
    /* A namespace that is younger than the restore is not the one that it was meant for. */
    bool is_gone = !namespace || field(namespace, "metadata.deletionTimestamp") ||
                   field_time(namespace, "metadata.creationTimestamp") > time_of(marks.held_at);
    if (is_gone || (!is_made(&work) && (marks.restored || (work.claim && !is_request(&work)))))
        return end_restore(&work, false);
    return work.record->of_snapshot ? restore_snapshot(&work) : restore_claim_of(&work);
}

const struct action_type finish_unarchive = {.name = "finish-restore",
                                             .kind = &kind_content,
                                             GRANTS(MAY("get create delete", kind_claim),
                                                    MAY("get create delete", kind_snapshot),
                                                    MAY("get patch create delete", kind_content)),
                                             .optional = true,
                                             .stride = STRIDE_FINISH_RESTORE,
                                             .carry_out = finish,
                                             .leads_to = STAGE_WANTED};
