/* The actions on a claim. */
#include "types.h"

/* Whether the alarm in a mark was lifted, only the StorageClass says. */
static bool needs_whole_look(const struct step *step)
{
    return step->details->never_bound || marks_of_claim(step->pool, step->object).alarm;
}

/* A claim's resourceVersion does not change when a pod mounts it, so only a new list can tell. */
static int confirm_stranded(struct step *step, enum look_age age)
{
    const struct action_details *details = step->details;
    struct db *db = step_scan_again(step, needs_whole_look(step), age);
    if (!db)
        return -1;
    const struct row *row =
        db_row(step->pool, db, sql_recheck_claim, ARGS(object_meta, &step->meta));
    const struct claim *claim = FROM_ROW(claim, row);
    if (!claim->meta.uid)
        return step_skip(step, "it was deleted after the scan");
    const struct quarantine_details *own = step->type == &retire_volume ? details->own : NULL;
    const char *obstacle =
        own ? claim_not_retirable(step->pool, claim, FROM_COLUMN(claim_facts, row, "facts")) : NULL;
    if (obstacle)
        return step_skip(step, "%s", obstacle);
    if (!own && details->told.retired && !claim->memory.retirement.at)
        return step_skip(step, "its retirement was cancelled after the scan");
    if (!own && (!claim_counts_down(claim) || (claim->holders.count > 0 && !details->told.dormant)))
        return step_skip(step, "it is now %s: %s", claim_state_names[claim->state], claim->reason);
    if (details->never_bound && !claim->never_bound.value)
        return step_skip(step, "it is now being bound to a volume");
    const struct row *unsearched = db_row(step->pool, db, sql_recheck_unsearched);
    if (!details->named && unsearched->found)
        return step_skip(step, "%s could name it, and cannot be searched now: %s",
                         row_text(unsearched, "kind"), row_text(unsearched, "error"));
    if (claim->only_by_name && !details->overrides)
        return step_skip(step, "it is now deleted only if you name it: %s", claim->only_by_name);
    if (!details->named && field_time(condition_get(step->object, "Unused"), "lastTransitionTime") >
                               details->told.idle_since)
        return step_skip(step, "its Unused condition shows that a pod used it since the scan");
    return step_confirm_policy(step, claim->memory.policy);
}

static int recheck_warning(struct step *step)
{
    return step_read_object(step) < 0 ? -1 : confirm_stranded(step, LOOK_RECENT);
}

static int warn(struct step *step)
{
    const struct notice *told = &step->details->told;
    const struct quarantine_details *own = step->details->own;
    scoped_text *keep = suggest_kubectl("annotate", "pvc", step->meta);
    return warning_give(step, own ? patch_retirement(&own->retirement) : NULL,
                        told->retired ? "An administrator has retired this PVC"
                        : told->dormant
                            ? "All that names this PVC has long been stopped or finished"
                            : "Nothing refers to this PVC",
                        keep);
}

const struct action_type retire_volume = {.name = "warn-volume",
                                          .kind = &kind_claim,
                                          .details = quarantine_details_layout,
                                          GRANTS(CHANGES(kind_claim)),
                                          .stride = STRIDE_RETIRE,
                                          .plan = plan_retirement,
                                          .no_target = "it could not be checked",
                                          .recheck = recheck_warning,
                                          .carry_out = warn,
                                          .leads_to = STAGE_WARNED};

const struct action_type warn_volume = {.name = "warn-volume",
                                        .kind = &kind_claim,
                                        GRANTS(CHANGES(kind_claim)),
                                        .stride = STRIDE_WARN,
                                        .recheck = recheck_warning,
                                        .carry_out = warn,
                                        .leads_to = STAGE_WARNED};

const struct action_type unwarn_volume = {.name = "unwarn-volume",
                                          .kind = &kind_claim,
                                          GRANTS(CHANGES(kind_claim)),
                                          .stride = STRIDE_UNWARN,
                                          .recheck = step_read_object,
                                          .carry_out = warning_remove,
                                          .leads_to = STAGE_GRACE,
                                          .event = {.reason = "DeletionCancelled"}};

static int mark(struct step *step)
{
    step->event_message = pool_format(
        step->pool, "This PVC is deleted only if an administrator names it: %s", step->reason);
    return step_change(step, patch_only_by_name(step->reason));
}

const struct action_type mark_volume = {.name = "mark-volume",
                                        .kind = &kind_claim,
                                        GRANTS(CHANGES(kind_claim)),
                                        .stride = STRIDE_MARK,
                                        .recheck = step_read_object,
                                        .carry_out = mark,
                                        .event = {.reason = "OnlyByName"}};

int recheck_deletion(struct step *step)
{
    if (step_read_object(step) < 0 || warning_confirm(step) < 0)
        return -1;
    /* This look only spares the PV a needless change. The one that decides comes after that. */
    return step->details->never_bound ? 0 : confirm_stranded(step, LOOK_RECENT);
}

static int make_safe(struct step *step)
{
    look_expire(step->look, needs_whole_look(step));
    if (step_check_stop(step) < 0)
        return -1;
    return step->details->never_bound ? 0 : quarantine_enter(step);
}

static int confirm_deletion(struct step *step)
{
    return confirm_stranded(step, LOOK_SHARED) < 0 ? -1
           : step->details->never_bound            ? 0
                                                   : archive_confirm(step);
}

static int ask_for_volume(struct step *step)
{
    struct object_meta volume = {.name = step->details->volume};
    return step->details->never_bound ? 0 : step_begin_get(step, &kind_volume, volume);
}

static int confirm_volume(struct step *step)
{
    return step->details->never_bound ? 0 : quarantine_confirm(step);
}

/* The resourceVersion is from before the quarantine: that is what lets an undo stop this. */
static int send_delete(struct step *step)
{
    step->details->attempted = step_check_stop(step) == 0;
    return step->details->attempted ? step_begin_delete(step, step->object) : -1;
}

/* A slow answer, to this step or another, may have kept it waiting. Then it checks all again,
 * alone. */
static int await_delete(struct step *step)
{
    int outcome = step_delete(step, step->object);
    if (step->status != HTTP_TOO_LATE)
        return outcome;
    step->details->attempted = false;
    look_expire(step->look, needs_whole_look(step));
    if (confirm_deletion(step) < 0 || confirm_volume(step) < 0 || step_check_stop(step) < 0)
        return -1;
    step->details->attempted = true;
    return step_delete(step, step->object);
}

static int finish_deletion(struct step *step)
{
    bool has_data = !step->details->never_bound;
    if (await_delete(step) < 0)
        return -1;
    struct step beside = step_beside(step);
    beside.meta = step->meta;
    if (has_data && step->details->told.archive)
        archive_drop_snapshot(&beside, step->meta.uid);
    step->event_message =
        has_data ? pool_format(step->pool,
                               "Deleted as unused. Its data is in quarantine. An administrator "
                               "gets it back with stranded restore %s/%s; or create this PVC: %s",
                               step->meta.namespace, step->meta.name, step->details->told.manifest)
                 : "Deleted as unused. It was never bound, so it held no data.";
    return 0;
}

const struct action_type delete_volume = {
    .name = "delete-volume",
    .kind = &kind_claim,
    .details = quarantine_details_layout,
    GRANTS(MAY("get patch delete", kind_claim), CHANGES(kind_volume), MAY("get", kind_namespace)),
    .stride = STRIDE_DELETE,
    .settle = sql_settle_deletion,
    .leads_to = STAGE_QUARANTINED,
    .spends = SPENDS_VOLUMES,
    .ends_finding = true,
    .deletes = true,
    .frees = "deleted",
    .plan = plan_claims,
    .targets = {"pvc/", "persistentvolumeclaim/"},
    .no_target = "it could not be checked",
    .recheck = recheck_deletion,
    .phases = {make_safe, confirm_deletion, ask_for_volume, confirm_volume, send_delete},
    .carry_out = finish_deletion,
    .undo = quarantine_abandon,
    .event = {.reason = "ClaimDeleted"}};
