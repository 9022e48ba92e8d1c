/* Which scale-outs and resizes are reverted. */
#include "planner.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

struct revert_kind {
    const char *action;
    const char *rule;
    const char *setting;
};

struct hold {
    const char *by; /* NULL when nothing holds the revert back */
    char *reason;
    int64_t due_at;
};

/* One field of an operator's resource may drive several sets, and then all must be fit for it. */
static struct hold hold_by_siblings(const struct planner *planner, const json_t *stuck)
{
    for_each_item (name, field(stuck, "details.drivenBy.sets")) {
        scoped_json *key =
            json_pack("{sOsO}", "namespace", field(stuck, "namespace"), "name", name);
        scoped_json *sibling = db_row(planner->db, sql_plan_sibling, key);
        bool fit =
            field_int(sibling, "details.revertTo", -1) == field_int(stuck, "details.revertTo", 0) &&
            !field(sibling, "details.revertObstacle") &&
            (planner->target ||
             (field(sibling, "details.seenSmaller") && !field(sibling, "details.onlyByName")));
        if (!fit && !field_is(stuck, "name", json_string_value(name)))
            return (struct hold){
                "operator",
                text_format("the same count drives StatefulSet %s, which is not fit for a revert",
                            json_string_value(name)),
                0};
    }
    return (struct hold){0};
}

/* What naming the target does not stand in for. */
static struct hold hold_always(const struct planner *planner, const json_t *stuck)
{
    const json_t *details = field(stuck, "details");
    int64_t reverted_at = field_int(stuck, "reverted_at", 0);
    if (field_is(stuck, "kind", "StatefulSet") && !field(details, "revertTo"))
        return (struct hold){
            "verdict", text_format("its first pod never ran, so there is no count to go back to"),
            0};
    if (field(details, "revertObstacle"))
        return (struct hold){"unsafe", scalar_text(field(details, "revertObstacle")), 0};
    if (reverted_at && field_int(stuck, "since", 0) < reverted_at + DAY_SECONDS)
        return (struct hold){"reverted-before",
                             text_format("it was reverted at %s, and is stuck again within a day: "
                                         "someone or something wants it so",
                                         time_format(reverted_at).text),
                             0};
    return hold_by_siblings(planner, stuck);
}

static struct hold hold_unattended(const struct planner *planner, const struct revert_kind *kind,
                                   const json_t *stuck)
{
    const json_t *details = field(stuck, "details");
    int64_t retry_at = field_int(stuck, "refusal.at", 0) + DAY_SECONDS;
    if (!field_true(planner->policy, kind->setting))
        return (struct hold){"configuration", text_format("%s is false", kind->setting), 0};
    if (!plan_opted_in(planner->policy, field_string(stuck, "namespace"), field(stuck, "space")))
        return (struct hold){"opt-in", text_format(NOT_OPTED_IN), 0};
    if (field(details, "revertTo") && !field(details, "seenSmaller"))
        return (struct hold){
            "only-by-name",
            text_format("no stored snapshot shows it that small, so it goes only by name"), 0};
    if (field(details, "onlyByName"))
        return (struct hold){
            "only-by-name",
            text_format("a new member has a bound claim and no pod, so it goes only by name"), 0};
    if (retry_at > planner->now &&
        field_int(stuck, "refusal.generation", 0) == field_int(details, "generation", 0))
        return (struct hold){
            "refused-before",
            text_format("it is asked again when the spec changes, or after a day: %s",
                        field_string(stuck, "refusal.reason")),
            retry_at};
    if (planner->reverts >= field_int(planner->policy, "limits.reverts", 0))
        return (struct hold){"limits",
                             text_format("limits.reverts allows no more in these 24 hours"), 0};
    return (struct hold){0};
}

static void plan_revert(struct planner *planner, const struct revert_kind *kind,
                        const json_t *stuck, json_t *written)
{
    json_t *details = field(stuck, "details");
    struct hold hold = hold_always(planner, stuck);
    if (!hold.by && !planner->target)
        hold = hold_unattended(planner, kind, stuck);
    scoped_text *place = text_format("%s %s", field_string(details, "drivenBy.uid"),
                                     field_string(details, "drivenBy.pointer"));
    if (field(details, "drivenBy") && json_object_get(written, place))
        return;

    scoped_text *reason = hold.reason;
    struct entry entry = {kind->action, field_string(stuck, "kind"), stuck, hold.by, hold.due_at,
                          details};
    if (hold.by) {
        const char *command = field_string(details, "revertCommand");
        plan_add(planner, &entry, "%s%s%s", reason, *command ? "; by hand: " : "", command);
        return;
    }
    planner->reverts++;
    set_flag(written, place, true);
    if (field(details, "revertTo"))
        reason =
            text_format("from %lld back to %lld: ", (long long)field_int(details, "replicas", 0),
                        (long long)field_int(details, "revertTo", 0));
    plan_add(planner, &entry, "%s%s", text_or(reason, ""), field_string(stuck, "message"));
}

static size_t plan_reverts(struct planner *planner, const struct revert_kind *kind)
{
    size_t count = 0;
    scoped_json *written = json_object();
    set_text(planner->key, "action", kind->action);
    set_text(planner->key, "rule", kind->rule);
    for_each_row (stuck, planner->db, sql_plan_stuck, planner->key) {
        plan_revert(planner, kind, stuck, written);
        count++;
    }
    return count;
}

size_t plan_scale_outs(struct planner *planner)
{
    return plan_reverts(
        planner, &(struct revert_kind){"revert-scale-out", "stuck-scale-out", "scaleOuts.revert"});
}

size_t plan_resizes(struct planner *planner)
{
    return plan_reverts(planner,
                        &(struct revert_kind){"revert-resize", "stuck-resize", "resizes.revert"});
}
