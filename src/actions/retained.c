/* The actions that override Retain on a Released volume. */
#include "types.h"

#include <time.h>

/* The verdict of the second look, or NULL. */
static const struct volume_verdict *confirm_retained(struct step *step)
{
    if (step_read_object(step) < 0)
        return NULL;
    const char *obstacle = quarantine_override_obstacle(step->object);
    if (!field_is(step->object, "spec.claimRef.uid", step->details->claim_uid) ||
        !field_is(step->object, "status.phase", "Released"))
        obstacle = "it is no longer Released from its PVC";
    if (obstacle) {
        step_end(step, OUTCOME_SKIPPED, "%s", obstacle);
        return NULL;
    }
    struct db *db = step_scan_again(step, true, LOOK_RECENT);
    const struct volume_verdict *verdict =
        db ? volume_verdict_of(step->pool, db, step->meta.name) : NULL;
    if (!verdict || step_confirm_policy(step, verdict->policy) < 0)
        return NULL;
    if (verdict->stance != STANCE_RETAINED)
        step_end(step, OUTCOME_SKIPPED, "%s",
                 text_or(verdict->reason, "Retain no longer keeps it"));
    else if (!step->details->named && verdict->unsearched)
        step_end(step, OUTCOME_SKIPPED, UNSEARCHED);
    else if (!step->details->named && verdict->only_by_name)
        step_end(step, OUTCOME_SKIPPED, "it is now deleted only if you name it: %s",
                 verdict->only_by_name);
    else if (!step->details->named && !(verdict->purges_retained && verdict->opted_in))
        step_end(step, OUTCOME_SKIPPED, "its namespace is no longer opted in");
    else
        return verdict;
    return NULL;
}

static int warn(struct step *step)
{
    if (!confirm_retained(step))
        return -1;
    scoped_text *word = text_shell_word(step->meta.name);
    return warning_give(step, NULL,
                        pool_format(step->pool, "This volume is Released from PVC %s/%s",
                                    step->meta.namespace, step->details->claim),
                        pool_format(step->pool, "kubectl annotate pv %s", word));
}

const struct action_type warn_released = {.name = "warn-volume",
                                          .kind = &kind_volume,
                                          GRANTS(CHANGES(kind_volume)),
                                          .stride = STRIDE_WARN,
                                          .carry_out = warn,
                                          .leads_to = STAGE_WARNED};

const struct action_type unwarn_released = {.name = "unwarn-volume",
                                            .kind = &kind_volume,
                                            GRANTS(CHANGES(kind_volume)),
                                            .stride = STRIDE_UNWARN,
                                            .leads_to = STAGE_GRACE,
                                            .recheck = step_read_object,
                                            .carry_out = warning_remove,
                                            .event = {.reason = "DeletionCancelled"}};

/* The record still says Retain, so a release that does not know the override never purges it. */
static int enter(struct step *step)
{
    const struct volume_verdict *verdict = confirm_retained(step);
    if (!verdict || warning_confirm(step) < 0)
        return -1;
    const struct quarantine_details *own = step->details->own;
    const struct quarantine_record *earlier = quarantine_record(step->pool, step->object);
    struct quarantine_record record =
        earlier ? *earlier : quarantine_record_from_volume(step->pool, own->record, step->object);
    record.override_retain = step->details->named ? OVERRIDE_BY_NAME : OVERRIDE_BY_POLICY;
    record.seconds = KNOWN(time_later(verdict->period, own->record.seconds.value));
    record.paused_seconds = 0;
    if (!text_equal(text_or(record.namespace_uid, "unknown"), "unknown"))
        step->details->told.manifest =
            restore_request_manifest(step->pool, step->object, record.claim);
    step->details->attempted = true;
    int64_t at = time_later(time(NULL), time_later(time_of(record.at), own->not_before));
    return step_change(step, patch_owing(patch_enter(step->object, &record, own->holds, at),
                                         quarantine_debt(step)));
}

const struct action_type quarantine_volume = {
    .name = "quarantine-volume",
    .kind = &kind_volume,
    .frees = "put in quarantine",
    .details = quarantine_details_layout,
    GRANTS(CHANGES(kind_volume)),
    .stride = STRIDE_DELETE,
    .settle = sql_settle_override,
    .leads_to = STAGE_QUARANTINED,
    .spends = SPENDS_VOLUMES,
    .ends_finding = true,
    .plan = plan_volumes,
    .targets = {"pv/", "persistentvolume/"},
    .no_target = "its PVC was in a namespace that this run leaves out",
    .carry_out = enter,
    .event = {"QuarantineStarted", .warning = true}};
