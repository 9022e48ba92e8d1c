/* Deletes a VolumeSnapshot, or a content that nothing names, by putting the content in quarantine.
 */
#include "types.h"

#include <time.h>

static const char *obstacle_of(const struct row *row, int64_t now)
{
    const struct snapshot_facts *facts = FROM_COLUMN(snapshot_facts, row, "facts");
    const struct object_facts *namespace = FROM_COLUMN(object_facts, row, "namespace_facts");
    if (!row_text(row, "details"))
        return "it has no finding old-snapshot";
    if (marks_keep(&facts->object, now) || marks_keep(namespace, now))
        return "it or its namespace is marked to be kept";
    if (facts->owner)
        return pool_format(row->pool, "its owner, %s, decides how long it is kept", facts->owner);
    return row_text(row, "user");
}

static const struct row *find(struct pool *pool, struct db *db, const struct action_type *type,
                              struct object_meta meta)
{
    return db_row(pool, db, sql_plan_snapshot, ARGS(object_meta, &meta),
                  ARG(is_content, type == &delete_content));
}

static size_t plan_one(struct planner *planner, const struct action_type *type)
{
    scoped_pool pool = {0};
    const struct row *row = find(&pool, planner->db, type, planner->target);
    if (!row->found)
        return 0;
    const struct snapshot_facts *facts = FROM_COLUMN(snapshot_facts, row, "facts");
    const struct policy *policy =
        policy_named(planner->policy, field_text(row_json(row, "details"), "policy"));
    const char *obstacle = obstacle_of(row, planner->now);
    struct quarantine_details own = {
        .record = {.named = true,
                   .policy = policy->name,
                   .seconds = KNOWN(policy->volumes.quarantine),
                   .namespace_uid = text_or(row_text(row, "namespace_uid"), "unknown")}};
    struct action_details details = {.bytes = facts->bytes, .own = &own};
    plan_add(planner,
             (struct action){.type = type,
                             .object = *FROM_ROW(object_meta, row),
                             .held_by = obstacle ? HELD_BY_VERDICT : HELD_BY_NOTHING,
                             .details = &details},
             "%s",
             text_or(obstacle, pool_format(&pool,
                                           "its snapshot is destroyed after %s of quarantine; "
                                           "until then, stranded restore brings it back",
                                           duration_format(policy->volumes.quarantine).text)));
    return 1;
}

static size_t plan_snapshot(struct planner *planner)
{
    return plan_one(planner, &delete_snapshot);
}

static size_t plan_content(struct planner *planner)
{
    return plan_one(planner, &delete_content);
}

static int enter(struct step *step, const json_t *snapshot, const json_t *content)
{
    const struct quarantine_details *own = step->details->own;
    if (!scope_is_namespace_name(field_string(content, "spec.volumeSnapshotRef.namespace")) ||
        !field_text(content, "spec.volumeSnapshotRef.name") ||
        field(content, "metadata.deletionTimestamp") || quarantine_is_unreadable(content))
        return step_skip(step, "its VolumeSnapshotContent cannot be put in quarantine");
    struct quarantine_record record =
        quarantine_record_from_snapshot(step->pool, own->record, snapshot, content);
    const json_t *marked =
        step_patch(step, content, patch_enter(content, &record, own->holds, time(NULL)));
    if (marked && !(field_is(marked, "spec.deletionPolicy", "Retain") &&
                    quarantine_record(step->pool, marked)))
        return step_skip(step, "Retain and the record did not stay on its VolumeSnapshotContent");
    return marked ? 0 : -1;
}

static int delete_named_snapshot(struct step *step)
{
    struct db *db = step_read_object(step) < 0 ? NULL : step_scan_again(step, true, LOOK_RECENT);
    if (!db)
        return -1;
    const char *obstacle = obstacle_of(find(step->pool, db, step->type, step->meta), time(NULL));
    const char *name = field_text(step->object, "status.boundVolumeSnapshotContentName");
    if (obstacle || !name)
        return step_skip(
            step, "%s",
            text_or(obstacle, "it has no content, and so holds no data: delete it with kubectl"));
    const json_t *content = step_get(step, &kind_content, (struct object_meta){.name = name});
    if (content && !field_is(content, "spec.volumeSnapshotRef.uid", step->meta.uid))
        return step_skip(step, "its VolumeSnapshotContent belongs to another");
    return !content || enter(step, step->object, content) < 0 ? -1
                                                              : step_delete(step, step->object);
}

static int quarantine_content(struct step *step)
{
    if (step_read_object(step) < 0)
        return -1;
    if (quarantine_record(step->pool, step->object))
        return step_skip(step, "it is in quarantine already");
    return enter(step, NULL, step->object);
}

#define DELETES                                                                                    \
    .name = "delete-snapshot", .details = quarantine_details_layout,                               \
    GRANTS(MAY("get delete", kind_snapshot), CHANGES(kind_content)), .optional = true,             \
    .ends_finding = true, .no_target = "it could not be checked",                                  \
    .event = {.reason = "QuarantineStarted"}

const struct action_type delete_snapshot = {DELETES, .kind = &kind_snapshot, .plan = plan_snapshot,
                                            .targets = {"volumesnapshot/", "vs/"},
                                            .carry_out = delete_named_snapshot};
const struct action_type delete_content = {DELETES, .kind = &kind_content, .plan = plan_content,
                                           .targets = {"volumesnapshotcontent/", "vsc/"},
                                           .carry_out = quarantine_content};
