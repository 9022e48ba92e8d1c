/* What becomes of the volumes that carry a quarantine record. None of it needs an opt-in. */
#include "planner.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "text.h"

static void plan_released(const struct planner *planner, const json_t *volume, struct entry entry)
{
    const json_t *quarantine = field(volume, "facts.quarantine");
    int64_t period = quarantine_seconds(planner->policy, quarantine);
    int64_t released_at = field_int(quarantine, "releasedAt", 0);
    const char *obstacle = field_text(volume, "finding.purgeObstacle");
    if (!released_at && !field(quarantine, "restoring")) {
        entry.action = "start-quarantine";
        plan_add(planner, &entry, "it is first seen Released, so its %s of quarantine begin",
                 duration_format(period).text);
        set_flag(entry.details, "followsOn", true);
    }
    entry.action = "purge-volume";
    int64_t due_at = (released_at ? released_at : planner->now) + period;
    if (obstacle || !field(volume, "finding.quarantined")) {
        entry.held_by = "may-be-wanted";
        plan_add(planner, &entry, "%s", text_or(obstacle, "it could not be judged"));
    } else if (due_at > planner->now) {
        entry.held_by = "quarantine";
        entry.due_at = due_at;
        plan_add(planner, &entry, "until then, stranded restore %s/%s brings it back",
                 field_string(quarantine, "namespace"), field_string(quarantine, "name"));
    } else {
        plan_add(planner, &entry,
                 "the quarantine of claim %s/%s is over, so it gets its reclaim policy %s back",
                 field_string(quarantine, "namespace"), field_string(quarantine, "name"),
                 field_string(quarantine, "reclaimPolicy"));
    }
}

static void plan_volume(const struct planner *planner, const json_t *volume)
{
    const json_t *facts = field(volume, "facts");
    const char *holder_uid = field_text(facts, "claim.uid");
    scoped_json *details = json_pack("{ss}", "claim", field_string(facts, "quarantine.name"));
    struct entry entry = {
        .action = "purge-volume", .kind = "PersistentVolume", .object = volume, .details = details};
    bool bound = field_is(facts, "phase", "Bound");
    bool taken = holder_uid && !field_is(facts, "quarantine.uid", holder_uid);
    bool taken_by_restore =
        field_is(facts, "quarantine.restoring", field_text(facts, "claim.name")) &&
        field_is(facts, "quarantine.namespace", field_text(facts, "claim.namespace"));
    if (taken ? taken_by_restore : field_true(volume, "awaited")) {
        entry.action = "finish-restore";
        plan_add(planner, &entry, "a restore was interrupted");
    } else if (taken) {
        entry.action = "void-quarantine";
        plan_add(planner, &entry,
                 "another claim has taken it, so its record is void; it keeps Retain");
    } else if (!holder_uid) {
        entry.held_by = "may-be-wanted";
        plan_add(planner, &entry, "someone has made it available to a new claim");
    } else if (!bound) {
        plan_released(planner, volume, entry);
    } else if (!field(volume, "claim") || field(volume, "claim.deleted")) {
        entry.held_by = "quarantine";
        plan_add(planner, &entry,
                 "its quarantine starts when its claim is gone and it is Released");
    } else if (!field_true(volume, "being_deleted")) {
        entry.action = "cancel-quarantine";
        plan_add(planner, &entry,
                 "its claim was not deleted after all, so it gets its reclaim policy back");
    }
}

void plan_quarantine(const struct planner *planner)
{
    for_each_row (volume, planner->db, sql_plan_quarantined, NULL)
        plan_volume(planner, volume);
}
