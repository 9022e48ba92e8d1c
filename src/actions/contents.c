/* The ends of a VolumeSnapshotContent that has a record. */
#include "types.h"

/* A change of policy alone destroys nothing, so a run that is killed in between leaves it whole. */
static int destroy(struct step *step)
{
    step->details->attempted = true;
    json_t *doomed = step_patch(step, step->object, patch_destroy_content());
    if (!doomed || step_delete(step, doomed) < 0)
        return -1;
    return archive_drop_snapshot(step, step->details->claim_uid);
}

/* As in quarantine_cancel, the first write makes another run's deletion fail its precondition. */
static int cancel(struct step *step)
{
    const struct quarantine_record *record = quarantine_record(step->pool, step->object);
    json_t *source =
        step_get(step, record->of_snapshot ? &kind_snapshot : &kind_claim, record->claim);
    if (!source)
        return -1;
    if (field(source, "metadata.deletionTimestamp") || field_is(source, "status.phase", "Lost"))
        return step_skip(step, "what it was made from is being deleted or lost, so it stays");
    if (!step_patch(step, source, patch_deletion_cancelled(step->object)))
        return -1;
    return record->of_snapshot
               ? step_change(step,
                             patch_leave(step->object, field_text(record->spec, "deletionPolicy")))
               : destroy(step);
}

const struct action_type cancel_content = {.name = "cancel-archive",
                                           .kind = &kind_content,
                                           GRANTS(CHANGES(kind_claim),
                                                  MAY("get patch delete", kind_snapshot),
                                                  MAY("get patch delete", kind_content)),
                                           .optional = true,
                                           .stride = STRIDE_CANCEL,
                                           .leads_to = STAGE_WANTED,
                                           .recheck = read_quarantined,
                                           .carry_out = cancel};

static int supersede(struct step *step)
{
    return step_change(step, patch_archive_restored(true, true));
}

const struct action_type supersede_archive = {.name = "supersede-archive",
                                              .kind = &kind_content,
                                              GRANTS(CHANGES(kind_content)),
                                              .optional = true,
                                              .stride = STRIDE_VOID,
                                              .recheck = read_quarantined,
                                              .carry_out = supersede,
                                              .quiet = true};

const struct action_type expire_archive = {
    .name = "expire-archive",
    .kind = &kind_content,
    .details = quarantine_details_layout,
    GRANTS(MAY("get", kind_snapshot), MAY("get patch delete", kind_content)),
    .optional = true,
    .stride = STRIDE_PURGE,
    .settle = sql_settle_expiry,
    .leads_to = STAGE_PURGING,
    .ends_finding = true,
    .plan = plan_purges,
    .no_target = "it has no record; stranded clean puts it in quarantine",
    .recheck = recheck_purge,
    .carry_out = destroy};
