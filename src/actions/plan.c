#include "planner.h"

#include "embedded.h"
#include "field.h"
#include "scope.h"
#include "text.h"

#include <stdarg.h>

static const struct {
    const char *kind;
    const char *action;
    size_t (*plan)(struct planner *planner);
    const char *nothing;
} parts[] = {
    {"PersistentVolumeClaim", "delete-volume", plan_claims, "there is no such claim"},
    {"StatefulSet", "revert-scale-out", plan_scale_outs,
     "no set of that name has a stuck-scale-out finding"},
    {"Pod", "revert-resize", plan_resizes, "no pod of that name has a stuck-resize finding"},
};

bool plan_opted_in(const json_t *policy, const char *namespace, const json_t *namespace_facts)
{
    return field(namespace_facts, "optedIn") ||
           glob_matches_any(field(policy, "clean.namespaces"), namespace);
}

void plan_add(const struct planner *planner, const struct entry *entry, const char *format, ...)
{
    char reason[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    scoped_json *row =
        json_pack("{ssssssssssss}", "action", entry->action, "kind", entry->kind, "namespace",
                  field_string(entry->object, "namespace"), "name",
                  field_string(entry->object, "name"), "uid", field_string(entry->object, "uid"),
                  "outcome", entry->held_by ? "skipped" : "planned");
    set_text(row, "reason", reason);
    set_text(row, "held_by", entry->held_by);
    set_time(row, "due_at", entry->due_at);
    json_object_set_new(row, "details", entry->details ? json_copy(entry->details) : json_object());
    set_flag(field(row, "details"), "named", planner->target);
    db_run(planner->db, sql_plan_add, row);
}

static void plan_target(struct planner *planner, json_t *target)
{
    planner->target = field_text(target, "name");
    set_text(planner->key, "target", planner->target);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (field_is(target, "kind", parts[i].kind) && parts[i].plan(planner) == 0)
            plan_add(planner,
                     &(struct entry){.action = parts[i].action,
                                     .kind = parts[i].kind,
                                     .object = target,
                                     .held_by = "verdict"},
                     "%s", parts[i].nothing);
}

void plan_make(const struct result *result, const struct catalogue *catalogue, json_t *targets)
{
    scoped_json *key = json_copy(result->stored);
    scoped_json *deletions = json_array();
    scoped_json *releases = json_array();
    struct planner planner = {.db = result->db,
                              .catalogue = catalogue,
                              .releases = releases,
                              .policy = field(key, "policy"),
                              .key = key,
                              .now = field_int(key, "taken_at", 0),
                              .deletions = deletions};
    for_each_row (spent, result->db, sql_plan_spent, key) {
        if (field_is(spent, "action", "delete-volume"))
            json_array_append(deletions, spent);
        else
            planner.reverts++;
    }

    for_each_item (target, targets)
        plan_target(&planner, target);
    if (json_array_size(targets) == 0) {
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            parts[i].plan(&planner);
        plan_quarantine(&planner);
    }
    plan_releases(&planner);
    if (!field_true(result->snapshot, "complete")) {
        scoped_json *hold = json_pack("{ssss}", "held_by", "incomplete-scan", "reason",
                                      "the scan is incomplete, so nothing is changed");
        db_run(result->db, sql_plan_hold_all, hold);
    }
}
