#include "result.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "functions.h"
#include "text.h"

#include <string.h>

json_t *result_time(int64_t time)
{
    return time ? json_string(time_format(time).text) : json_null();
}

/* In the output, what is not known is null. */
static void put(json_t *out, const char *key, const json_t *row, const char *column)
{
    json_t *value = field(row, column);
    json_object_set(out, key, value ? value : json_null());
}

static void put_time(json_t *out, const char *key, const json_t *row, const char *column)
{
    json_object_set_new(out, key, result_time(field_int(row, column, 0)));
}

static json_t *former_owner(const json_t *row)
{
    const char *kind = field_text(row, "memory.owner.kind");
    if (!kind || json_array_size(field(row, "holders")) > 0)
        return json_null();
    return json_pack("{ss#ss}", "kind", kind, (int)strcspn(kind, "."), "name",
                     field_string(row, "memory.owner.name"));
}

json_t *result_volume(const json_t *row)
{
    static const char *const same[] = {"namespace", "name",  "uid",   "state",
                                       "class",     "bytes", "reason"};
    json_t *volume = json_object();
    for (size_t i = 0; i < COUNT_OF(same); i++)
        put(volume, same[i], row, same[i]);
    put_time(volume, "idleSince", row, "idle_since");
    put(volume, "idleSeconds", row, "idle_seconds");
    put(volume, "storageClass", row, "storage_class");
    put_time(volume, "createdAt", row, "created_at");
    put_time(volume, "dueAt", row, "due_at");
    put(volume, "contact", row, "contact");
    put(volume, "monthlyCost", row, "monthly_cost");
    json_object_set_new(volume, "formerOwner", former_owner(row));
    json_object_set_new(volume, "seenMounted", json_boolean(field_true(row, "memory.mounted")));
    json_object_set_new(volume, "neverBound",
                        field(row, "never_bound") ? json_boolean(field_true(row, "never_bound"))
                                                  : json_null());
    put(volume, "blockedBy", row, "memory.owner.blockedBy");
    put(volume, "onlyByName", row, "only_by_name");
    put(volume, "holders", row, "holders");
    return volume;
}

json_t *result_finding(const json_t *row)
{
    static const char *const same[] = {"rule", "severity", "kind",    "namespace",
                                       "name", "cause",    "message", "advice"};
    json_t *finding = json_object();
    for (size_t i = 0; i < COUNT_OF(same); i++)
        put(finding, same[i], row, same[i]);
    put_time(finding, "since", row, "since");
    put(finding, "details", row, "details");

    json_t *details = field(finding, "details");
    if (field(details, "bytes"))
        put(details, "monthlyCost", row, "monthly_cost");
    if (field(row, "idle_seconds")) {
        put(details, "class", row, "class");
        json_object_set_new(details, "formerOwner", former_owner(row));
        put(details, "idleSeconds", row, "idle_seconds");
        put_time(details, "dueAt", row, "due_at");
    }
    return finding;
}

json_t *result_action(const json_t *row)
{
    static const char *const same[] = {"action", "kind", "namespace", "name", "outcome", "reason"};
    json_t *action = json_object();
    for (size_t i = 0; i < COUNT_OF(same); i++)
        put(action, same[i], row, same[i]);
    if (field_is(row, "kind", "PersistentVolume"))
        json_object_set_new(action, "namespace", json_null());
    put(action, "heldBy", row, "held_by");
    put_time(action, "dueAt", row, "due_at");
    put_time(action, "at", row, "at");
    put(action, "effect", row, "effect");
    return action;
}

static json_t *public_snapshot(const json_t *stored)
{
    json_t *snapshot = json_object();
    put(snapshot, "id", stored, "id");
    put_time(snapshot, "takenAt", stored, "taken_at");
    put(snapshot, "cluster", stored, "coverage.origin.cluster");
    put(snapshot, "context", stored, "coverage.origin.context");
    put(snapshot, "server", stored, "coverage.origin.server");
    put(snapshot, "source", stored, "source");
    put_time(snapshot, "observedSince", stored, "observed_since");
    put(snapshot, "namespaces", stored, "coverage.scope.named");
    json_object_set_new(snapshot, "complete", json_boolean(field_true(stored, "complete")));

    json_t *errors = json_array();
    json_t *skipped = json_array();
    for_each_item (list, field(stored, "coverage.lists")) {
        if (field(list, "error"))
            json_array_append(errors, field(list, "error"));
        if (field_is(list, "status", "skipped") &&
            !array_has_text(skipped, field_text(list, "topic")))
            json_array_append(skipped, field(list, "topic"));
    }
    json_object_set_new(snapshot, "errors", errors);
    json_object_set_new(snapshot, "skippedRules", skipped);
    put(snapshot, "notes", stored, "coverage.notes");
    set_copy(snapshot, "checked", field(stored, "coverage.checked"));
    return snapshot;
}

static int no_such_snapshot(struct db *db, int64_t snapshot, struct error *err)
{
    scoped_json *span = db_row(db, sql_result_span, NULL);
    if (db_check(db, err) < 0)
        return -1;
    return error_set(err, "it has no snapshot %lld; stranded history lists those from %lld to %lld",
                     (long long)snapshot, (long long)field_int(span, "first", 0),
                     (long long)field_int(span, "last", 0));
}

int result_load(struct result *result, struct db *db, int64_t snapshot, json_t *named,
                struct error *err)
{
    scoped_json *wanted = snapshot ? json_pack("{sI}", "id", (json_int_t)snapshot) : NULL;
    *result = (struct result){.db = db, .stored = db_row(db, sql_result_snapshot, wanted)};
    if (!result->stored)
        return no_such_snapshot(db, snapshot, err);
    functions_set_scope(db, field(result->stored, "coverage.scope"));
    set_copy(result->stored, "named", named);
    db_run(db, sql_result_load, result->stored);
    result->snapshot = public_snapshot(result->stored);
    set_copy(result->snapshot, "namespaces", named);
    result->summary = db_row(db, sql_result_summary, NULL);
    return db_check(db, err);
}

void result_drop(struct result *result)
{
    json_decref(result->stored);
    json_decref(result->snapshot);
    json_decref(result->summary);
}

int severity_weight(const char *severity)
{
    static const char *const severities[] = {"info", "warning", "critical"};
    for (int i = 0; i < (int)COUNT_OF(severities); i++)
        if (text_equal(severity, severities[i]))
            return i + 1;
    return 0;
}

int result_worst_weight(const struct result *result)
{
    scoped_json *worst = db_row(result->db, sql_result_worst, NULL);
    return (int)field_int(worst, "weight", 0);
}
