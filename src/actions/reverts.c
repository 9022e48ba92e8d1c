/* Takes back a scale-out, or a resize. */
#include "types.h"

enum { OPERATOR_WAIT_MS = 30000, OPERATOR_POLL_MS = 250 };

static const struct revert *revert_of(const struct step *step)
{
    return step->details->own;
}

/* NULL when the second look has no such finding. */
static const struct revert *found_again(struct step *step, struct db *db, const char *rule,
                                        const char *name)
{
    const struct row *row = db_row(step->pool, db, sql_recheck_finding, ARG(rule, rule),
                                   ARG(kind, step->type->kind->name),
                                   ARG(namespace, step->meta.namespace), ARG(name, name));
    return row->found ? FROM_COLUMN(revert, row, "details") : NULL;
}

static const char *what_changed(const struct revert *before, const struct revert *now)
{
    scoped_json *old_scaler = TO_JSON(scalable, &before->driven_by, NULL);
    scoped_json *new_scaler = TO_JSON(scalable, &now->driven_by, NULL);
    return before->replicas.value != now->replicas.value ? "replicas"
           : before->revert_to != now->revert_to         ? "revertTo"
           : !json_equal(old_scaler, new_scaler)         ? "drivenBy"
                                                         : NULL;
}

static int confirm_set(struct step *step, struct db *db, const char *name)
{
    const struct revert *now = found_again(step, db, "stuck-scale-out", name);
    if (!now)
        return step_skip(step, "%s %s is no longer a stuck scale-out", step->type->kind->name,
                         name);
    const char *change = what_changed(revert_of(step), now);
    if (change)
        return step_skip(step, "%s %s changed since the scan (%s)", step->type->kind->name, name,
                         change);
    if (step_confirm_policy(step, now->policy) < 0)
        return -1;
    if (now->revert_obstacle)
        return step_skip(step, "%s", now->revert_obstacle);
    if (now->only_by_name && !step->details->named)
        return step_skip(step, "it is now reverted only if you name it");
    return 0;
}

static int confirm_stuck(struct step *step)
{
    step->once_below = revert_of(step)->only_by_name ? revert_of(step)->ordinal.value : 0;
    struct db *db = step_scan_again(step, true, LOOK_FRESH);
    if (!db || confirm_set(step, db, step->meta.name) < 0)
        return -1;
    for_each (name, revert_of(step)->driven_by.sets)
        if (confirm_set(step, db, *name) < 0)
            return -1;
    return 0;
}

/* `target` is the operator's resource, or else the set: its scale has its uid and version. */
static int send_count(struct step *step, const char *path, const json_t *target)
{
    const struct revert *revert = revert_of(step);
    json_int_t count = revert->revert_to;
    json_t *answer = NULL;
    if (target != step->object) {
        /* A merge patch would replace a whole list. A resourceVersion that is stale gives 409. */
        scoped_json *patch = json_pack(
            "[{sssssO}{sssssO}{sssssI}]", "op", "replace", "path", "/metadata/uid", "value",
            field(target, "metadata.uid"), "op", "replace", "path", "/metadata/resourceVersion",
            "value", field(target, "metadata.resourceVersion"), "op", "replace", "path",
            revert->driven_by.pointer, "value", count);
        answer = step_write(step, "PATCH", path, "application/json-patch+json", target, patch);
    } else {
        answer = step_patch_at(step, path, MERGE_PATCH, target,
                               json_pack("{s{sI}}", "spec", "replicas", count));
    }
    if (!answer && step->outcome == OUTCOME_REFUSED)
        step_end(step, OUTCOME_REFUSED,
                 "%s. Add the missing capacity or quota; or turn off the webhook or policy that "
                 "denies this, turn it on again once the set is back, and meanwhile run: %s",
                 step->problem, revert->revert_command);
    return answer ? 0 : -1;
}

/* The one case in which an operator's set is written: to the count that its owner asks for. */
static int lower_set(struct step *step, const struct kind *kind, struct object_meta meta)
{
    const struct revert *revert = revert_of(step);
    int64_t deadline = clock_monotonic_ms() + OPERATOR_WAIT_MS;
    json_t *owner = step_get(step, kind, meta);
    while (owner && !path_condition_met(revert->scale_set_when, owner) &&
           clock_monotonic_ms() < deadline && !stop_requested()) {
        log_progress("waiting for the operator");
        clock_sleep_ms(OPERATOR_POLL_MS);
        owner = step_get(step, kind, meta);
    }
    if (!owner || step_read_object(step) < 0)
        return -1;
    if (field_int(step->object, "spec.replicas", 1) == revert->revert_to)
        return 0;
    if (value_number(path_first(owner, revert->driven_by.field), -1) != revert->revert_to)
        return step_skip(step, "the count of %s %s was changed again", kind->name, meta.name);
    if (!path_condition_met(revert->scale_set_when, owner))
        return step_skip(
            step, "its operator has not begun to scale in, and the next clean --apply goes on");
    const char *path =
        pool_format(step->pool, "%s/scale",
                    step_path(step, step->type->kind, step->meta.namespace, step->meta.name));
    return confirm_stuck(step) < 0 ? -1 : send_count(step, path, step->object);
}

static int scale_back(struct step *step)
{
    const struct scalable *scaler = &revert_of(step)->driven_by;
    const struct kind *kind = step->type->kind;
    struct object_meta meta = step->meta;
    if (scaler->pointer) {
        kind = catalogue_find(step->gate->catalogue, scaler->group, scaler->kind);
        meta = (struct object_meta){meta.namespace, scaler->name, scaler->uid};
    }
    const char *path = step_path(step, kind, meta.namespace, meta.name);
    const json_t *target = path && scaler->pointer ? step_get(step, kind, meta) : step->object;
    if (!path || !target)
        return -1;
    if (field_int(step->object, "spec.replicas", 1) != revert_of(step)->replicas.value)
        return step_skip(step, "its replica count was changed since the scan");

    if (revert_of(step)->is_lowered)
        return lower_set(step, kind, meta);
    path = scaler->pointer ? path : pool_format(step->pool, "%s/scale", path);
    const char *dry_run = pool_format(step->pool, "%s?dryRun=All", path);
    /* A webhook may take its time over the dry run, so the pods are looked at again after it. */
    if (confirm_stuck(step) < 0 || send_count(step, dry_run, target) < 0 || confirm_stuck(step) < 0)
        return -1;
    step->details->attempted = true;
    if (send_count(step, path, target) < 0)
        return -1;
    /* The count is written, so the revert stands in the journal whatever follows. */
    if (revert_of(step)->scale_set_when && lower_set(step, kind, meta) < 0)
        step->reason = pool_format(
            step->pool,
            "%s %s asks for %lld now, but the set was not lowered: %s. If a new member has "
            "started, the operator removes it; set the count back to keep it",
            kind->name, meta.name, (long long)revert_of(step)->revert_to, step->problem);
    return 0;
}

const struct action_type revert_scale_out = {
    .name = "revert-scale-out",
    .kind = &kind_stateful_set,
    .details = revert_layout,
    GRANTS(MAY("get", kind_stateful_set), {&kind_stateful_set, "patch", "scale"}),
    .settle = sql_settle_scale_back,
    .spends = SPENDS_REVERTS,
    .ends_finding = true,
    .plan = plan_scale_outs,
    .targets = {"sts/", "statefulset/", "statefulset.apps/"},
    .no_target = "no set of that name has a stuck-scale-out finding",
    .recheck = step_read_object,
    .carry_out = scale_back,
    .event = {"ScaleOutReverted", .warning = true}};

const struct action_type revert_deployment = {
    .name = "revert-scale-out",
    .kind = &kind_deployment,
    .details = revert_layout,
    GRANTS(MAY("get", kind_deployment), {&kind_deployment, "patch", "scale"}),
    .settle = sql_settle_scale_back,
    .spends = SPENDS_REVERTS,
    .ends_finding = true,
    .plan = plan_deployments,
    .targets = {"deploy/", "deployment/", "deployment.apps/"},
    .no_target = "it has no stuck-scale-out finding",
    .recheck = step_read_object,
    .carry_out = scale_back,
    .event = {"ScaleOutReverted", .warning = true}};

/* The patch is that of the second look. */
static int resize_back(struct step *step)
{
    struct db *db = step_scan_again(step, false, LOOK_FRESH);
    if (!db)
        return -1;
    const struct revert *now = found_again(step, db, "stuck-resize", step->meta.name);
    if (!now || !now->revert_patch || !json_equal(revert_of(step)->changes, now->changes))
        return step_skip(step, "its resize changed, or went through, since the scan");
    scoped_text *path =
        text_format("%s/resize", step_path(step, &kind_pod, step->meta.namespace, step->meta.name));
    step->details->attempted = true;
    json_t *answer = step_patch_at(step, path, "application/strategic-merge-patch+json",
                                   step->object, json_deep_copy(now->revert_patch));
    return answer ? 0 : -1;
}

const struct action_type revert_resize = {
    .name = "revert-resize",
    .kind = &kind_pod,
    .details = revert_layout,
    GRANTS(MAY("get", kind_pod), {&kind_pod, "patch", "resize"}),
    .settle = sql_settle_resize,
    .spends = SPENDS_REVERTS,
    .ends_finding = true,
    .plan = plan_resizes,
    .targets = {"pod/"},
    .no_target = "no pod of that name has a stuck-resize finding",
    .recheck = step_read_object,
    .carry_out = resize_back,
    .event = {"ResizeReverted", .warning = true}};
