/* Takes back a scale-out, or a resize. */
#include "step.h"

#include "discovery.h"
#include "field.h"
#include "text.h"

static bool same(const json_t *before, const json_t *after, const char *path)
{
    return (!field(before, path) && !field(after, path)) ||
           json_equal(field(before, path), field(after, path));
}

static int confirm_set(struct step *step, const struct recheck *recheck, const char *name)
{
    static const char *const decisive[] = {"replicas", "revertTo", "drivenBy"};
    scoped_json *finding = recheck_finding(recheck, step, "stuck-scale-out", name);
    if (!finding)
        return step_skip(step, "StatefulSet %s is no longer a stuck scale-out", name);
    for (size_t i = 0; i < COUNT_OF(decisive); i++)
        if (!same(step->details, finding, decisive[i]))
            return step_skip(step, "StatefulSet %s changed after it was judged (%s)", name,
                             decisive[i]);
    if (field(finding, "revertObstacle"))
        return step_skip(step, "%s", field_string(finding, "revertObstacle"));
    if (field(finding, "onlyByName") && !field(step->details, "named"))
        return step_skip(step, "it now goes only by name");
    return 0;
}

static int confirm_stuck(struct step *step)
{
    scoped_recheck recheck = {0};
    if (recheck_run(&recheck, step, true) < 0 ||
        confirm_set(step, &recheck, field_string(step->row, "name")) < 0)
        return -1;
    for_each_item (name, field(step->details, "drivenBy.sets"))
        if (confirm_set(step, &recheck, json_string_value(name)) < 0)
            return -1;
    return 0;
}

/* Where the count is set: the operator's resource, or the set's own scale. */
static char *target_path(struct step *step, const char *set_path)
{
    const json_t *driver = field(step->details, "drivenBy");
    if (!driver)
        return text_format("%s/scale", set_path);
    const struct connection *connection = step->gate->connection;
    const struct kind *kind = catalogue_find(step->gate->catalogue, field_string(driver, "group"),
                                             field_string(driver, "kind"));
    struct endpoint endpoint;
    struct error problem;
    if (discovery_locate(connection->http, connection->groups, kind, &endpoint, &problem) !=
        PRESENCE_SERVED) {
        step_end(step, "skipped", "the server no longer serves %s", kind->id);
        return NULL;
    }
    return step_path(endpoint.prefix, field_string(step->row, "namespace"), endpoint.resource,
                     field_string(driver, "name"));
}

static int send_count(struct step *step, const char *path, const json_t *target)
{
    json_t *count = field(step->details, "revertTo");
    scoped_json *answer = NULL;
    if (field(step->details, "drivenBy")) {
        /* A merge patch would replace a whole list. A resourceVersion that is stale gives 409. */
        scoped_json *patch = json_pack(
            "[{sssssO}{sssssO}{sssOsO}]", "op", "replace", "path", "/metadata/uid", "value",
            field(target, "metadata.uid"), "op", "replace", "path", "/metadata/resourceVersion",
            "value", field(target, "metadata.resourceVersion"), "op", "replace", "path",
            field(step->details, "drivenBy.pointer"), "value", count);
        answer = step_write(step, "PATCH", path, "application/json-patch+json", target, patch);
    } else {
        answer = step_patch(step, path, MERGE_PATCH, target,
                            json_pack("{s{sO}}", "spec", "replicas", count));
    }
    if (!answer && field_is(step->row, "outcome", "refused"))
        return step_end(step, "refused",
                        "%s. The ways out: add the capacity or quota that is missing; or have an "
                        "administrator lift "
                        "what denies this for the time being, and then run: %s",
                        field_string(step->row, "reason"),
                        field_string(step->details, "revertCommand"));
    return answer ? 0 : -1;
}

int action_revert_scale_out(struct step *step)
{
    scoped_text *set_path = step_path("/apis/apps/v1", field_string(step->row, "namespace"),
                                      "statefulsets", field_string(step->row, "name"));
    scoped_json *set = step_get(step, "StatefulSet", set_path, field_text(step->row, "uid"));
    scoped_text *path = set ? target_path(step, set_path) : NULL;
    if (!path)
        return -1;
    /* A set and its scale share one uid and resourceVersion. */
    scoped_json *target = field(step->details, "drivenBy")
                              ? step_get(step, field_string(step->details, "drivenBy.kind"), path,
                                         field_text(step->details, "drivenBy.uid"))
                              : json_incref(set);
    if (!target)
        return -1;
    if (field_int(set, "spec.replicas", 1) != field_int(step->details, "replicas", 0))
        return step_skip(step, "its replica count was changed after it was judged");

    /* A webhook may take its time over the dry run, so the pods are looked at again after it. */
    scoped_text *dry_run = text_format("%s?dryRun=All", path);
    if (confirm_stuck(step) < 0 || send_count(step, dry_run, target) < 0 || confirm_stuck(step) < 0)
        return -1;
    set_flag(step->details, "attempted", true);
    if (send_count(step, path, target) < 0)
        return -1;
    step_event(step, set, "Warning", "ScaleOutReverted", field_string(step->row, "reason"));
    return 0;
}

int action_revert_resize(struct step *step)
{
    scoped_text *pod_path = step_path("/api/v1", field_string(step->row, "namespace"), "pods",
                                      field_string(step->row, "name"));
    scoped_json *pod = step_get(step, "Pod", pod_path, field_text(step->row, "uid"));
    scoped_recheck recheck = {0};
    if (!pod || recheck_run(&recheck, step, false) < 0)
        return -1;
    scoped_json *finding =
        recheck_finding(&recheck, step, "stuck-resize", field_string(step->row, "name"));
    if (!field(finding, "revertPatch") || !same(step->details, finding, "changes"))
        return step_skip(step, "its resize changed, or went through, after it was judged");
    scoped_text *path = text_format("%s/resize", pod_path);
    set_flag(step->details, "attempted", true);
    scoped_json *answer = step_patch(step, path, "application/strategic-merge-patch+json", pod,
                                     json_deep_copy(field(finding, "revertPatch")));
    if (!answer)
        return -1;
    step_event(step, pod, "Warning", "ResizeReverted", field_string(step->row, "reason"));
    return 0;
}
