/* The actions on a claim. */
#include "step.h"

#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "suggest.h"
#include "text.h"

static char *own_path(const struct step *step)
{
    return step_claim_path(field_string(step->row, "namespace"), field_string(step->row, "name"));
}

static json_t *get_claim(struct step *step)
{
    scoped_text *path = own_path(step);
    return step_get(step, CLAIM, path, field_text(step->row, "uid"));
}

static int annotate(struct step *step, const json_t *claim, const char *key, const char *value)
{
    scoped_text *path = own_path(step);
    scoped_json *changed = step_patch(step, path, MERGE_PATCH, claim, annotation_patch(key, value));
    return changed ? 0 : -1;
}

/* A claim's resourceVersion does not change when a pod mounts it, so only a new list can tell. */
static int confirm_stranded(struct step *step, const json_t *claim)
{
    bool named = field(step->details, "named");
    bool never_bound = field(step->details, "neverBound");
    scoped_recheck recheck = {0};
    /* Whether the alarm in a mark was lifted, only the StorageClass says. */
    if (recheck_run(&recheck, step, never_bound || field(step->details, "alarmMarked")) < 0)
        return -1;
    scoped_json *verdict = db_row(recheck.db, sql_recheck_claim, step->row);
    if (!field_is(verdict, "uid", field_text(step->row, "uid")))
        return step_skip(step, "it was deleted after it was judged");
    if (!field_is(verdict, "state", "orphan") && !field_is(verdict, "state", "leftover"))
        return step_skip(step, "it is now %s: %s", field_string(verdict, "state"),
                         field_string(verdict, "reason"));
    if (never_bound && !field_true(verdict, "never_bound"))
        return step_skip(step, "it is being given a volume after all");
    if (!named && field(verdict, "only_by_name"))
        return step_skip(step, "it now goes only by name: %s",
                         field_string(verdict, "only_by_name"));
    if (!named && field_time(condition_get(claim, "Unused"), "lastTransitionTime") >
                      field_int(step->details, "idleSince", 0))
        return step_skip(step, "its Unused condition shows that a pod used it after it was judged");
    return 0;
}

static int confirm_mark(struct step *step, const json_t *claim)
{
    if (field(step->details, "mark") &&
        !json_equal(field(step->details, "mark"), annotation_get(claim, MARK_DELETE_AFTER)))
        return step_skip(step, "its mark was changed after it was judged");
    return 0;
}

int action_warn(struct step *step)
{
    const char *mark = field_string(step->details, "mark");
    scoped_json *claim = get_claim(step);
    if (!claim || confirm_stranded(step, claim) < 0 ||
        (field(step->details, "besideAnother")
             ? confirm_mark(step, claim)
             : annotate(step, claim, MARK_DELETE_AFTER, mark)) < 0)
        return -1;
    scoped_text *keep = suggest_kubectl("annotate", "pvc", step->row);
    scoped_text *message =
        text_format("Nothing refers to this claim, and it will be deleted after %s. To keep it: "
                    "%s stranded/keep=true",
                    mark, keep);
    if (!step_event(step, claim, "Warning", "DeletionScheduled", message))
        return step_fail(step, "its Warning Event could not be made, so the notice has not begun");
    return 0;
}

int action_unwarn(struct step *step)
{
    scoped_json *claim = get_claim(step);
    if (!claim || annotate(step, claim, MARK_DELETE_AFTER, NULL) < 0)
        return -1;
    step_event(step, claim, "Normal", "DeletionCancelled", field_string(step->row, "reason"));
    return 0;
}

int action_mark(struct step *step)
{
    scoped_json *claim = get_claim(step);
    if (!claim || annotate(step, claim, MARK_ONLY_BY_NAME, field_string(step->row, "reason")) < 0)
        return -1;
    scoped_text *message =
        text_format("This claim is deleted only by name: %s", field_string(step->row, "reason"));
    step_event(step, claim, "Normal", "OnlyByName", message);
    return 0;
}

/*
 * The resourceVersion is the one from before the quarantine: that is what lets an undo stop this.
 */
static int send_delete(struct step *step, const json_t *claim)
{
    scoped_text *path = own_path(step);
    scoped_json *options = json_pack("{sssss{sOsO}}", "apiVersion", "v1", "kind", "DeleteOptions",
                                     "preconditions", "uid", field(claim, "metadata.uid"),
                                     "resourceVersion", field(claim, "metadata.resourceVersion"));
    set_flag(step->details, "attempted", true);
    scoped_json *answer = step_write(step, "DELETE", path, NULL, claim, options);
    return answer ? 0 : -1;
}

int action_delete(struct step *step)
{
    scoped_json *claim = get_claim(step);
    if (!claim || confirm_mark(step, claim) < 0 || confirm_stranded(step, claim) < 0)
        return -1;
    bool has_data = !field(step->details, "neverBound");
    if ((has_data && (quarantine_enter(step, claim) < 0 || confirm_stranded(step, claim) < 0 ||
                      quarantine_confirm(step) < 0)) ||
        send_delete(step, claim) < 0) {
        quarantine_abandon(step);
        return -1;
    }
    scoped_text *message =
        has_data
            ? text_format("Deleted as unused. Its data is in quarantine; an administrator gets it "
                          "back with: "
                          "stranded restore %s/%s",
                          field_string(step->row, "namespace"), field_string(step->row, "name"))
            : text_format("Deleted as unused. It was never bound, so it held no data.");
    step_event(step, claim, "Normal", "ClaimDeleted", message);
    return 0;
}
