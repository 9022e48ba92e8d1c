/* What becomes of the volumes that carry a quarantine record. None of it needs an opt-in. */
#include "planner.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "purge.h"
#include "quarantine.h"
#include "text.h"

static void plan_hold(const struct planner *planner, struct entry entry, const char *reason)
{
    entry.action = "hold-quarantine";
    plan_add(planner, &entry, "a whole quarantine must pass once this lifts: %s", reason);
}

static void plan_start(const struct planner *planner, struct entry entry, const json_t *quarantine,
                       bool again)
{
    entry.action = "start-quarantine";
    plan_add(planner, &entry, "%s, so its %s of quarantine begin%s",
             again ? "nothing wants it any more" : "it is first seen Released",
             duration_format(quarantine_seconds(planner->policy, quarantine)).text,
             again ? " again" : "");
}

static void plan_released(const struct planner *planner, const json_t *volume, struct entry entry)
{
    const json_t *quarantine = field(volume, "facts.quarantine");
    enum purge_stance stance = (enum purge_stance)field_int(volume, "stance", PURGE_UNKNOWN);
    const char *reason = text_or(field_text(volume, "reason"), "it could not be judged");
    int64_t void_through = field_int(volume, "void_through", 0);
    int64_t started_at = field_int(quarantine, "releasedAt", 0);
    bool held = field(quarantine, "heldAt");
    set_copy(entry.details, "holds", field(volume, "holds"));
    set_copy(entry.details, "heldAt", field(quarantine, "heldAt"));
    set_time(entry.details, "notBefore", void_through ? void_through + 1 : 0);
    bool objects =
        stance == PURGE_WANTED || (stance == PURGE_UNKNOWN && field_true(planner->key, "complete"));
    if (objects && (!held || json_array_size(field(volume, "holds")) >
                                 json_array_size(field(quarantine, "holds"))))
        plan_hold(planner, entry, reason);
    if ((stance == PURGE_CLEAR || stance == PURGE_NEVER) && started_at <= void_through) {
        plan_start(planner, entry, quarantine, held || void_through);
        set_flag(entry.details, "followsOn", true);
        started_at = planner->now;
    }

    int64_t period = quarantine_seconds(planner->policy, quarantine);
    if (stance != PURGE_CLEAR) {
        entry.held_by = "may-be-wanted";
        plan_add(planner, &entry, "%s", reason);
    } else if (!quarantine_is_over(started_at, period, planner->now)) {
        entry.held_by = "quarantine";
        entry.due_at = started_at + period;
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
    scoped_json *details = json_pack("{ssss}", "claim", field_string(facts, "quarantine.name"),
                                     "claimUid", field_string(facts, "quarantine.uid"));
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
        const char *reason = "someone has made it available to a new claim";
        if (!field(facts, "quarantine.heldAt"))
            plan_hold(planner, entry, reason);
        entry.held_by = "may-be-wanted";
        plan_add(planner, &entry, "%s", reason);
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

void plan_expect_release(const struct planner *planner, const json_t *claim, json_t *details)
{
    const struct judge judge = {
        .db = planner->db, .catalogue = planner->catalogue, .now = planner->now};
    const char *volume = field_string(claim, "facts.volume");
    scoped_purge_verdict verdict =
        purge_foresee(&judge, volume, field(claim, "volume"), claim, field(claim, "memory.kinds"));
    set_copy(details, "holds", verdict.holds);
    json_array_append_new(planner->releases,
                          json_pack("{sOsssOss*s{sOsOsb}}", "namespace", field(claim, "namespace"),
                                    "name", volume, "uid", field(claim, "volume_uid"), "objection",
                                    verdict.reason, "details", "claim", field(claim, "name"),
                                    "claimUid", field(claim, "uid"), "afterDeletion", true));
}

void plan_releases(const struct planner *planner)
{
    for_each_item (volume, planner->releases) {
        struct entry entry = {
            .kind = "PersistentVolume", .object = volume, .details = field(volume, "details")};
        if (field(volume, "objection"))
            plan_hold(planner, entry, field_string(volume, "objection"));
        else
            plan_start(planner, entry, NULL, false);
    }
}
