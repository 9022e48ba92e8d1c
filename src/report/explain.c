#include "report.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "scope.h"
#include "suggest.h"
#include "terminal.h"
#include "text.h"

enum { LABEL_WIDTH = 14 };

static bool covers_claims(const json_t *coverage, const char *namespace)
{
    for_each_item (list, field(coverage, "lists"))
        if (field_is(list, "topic", "PersistentVolumeClaim") &&
            field_is(list, "status", "failed") &&
            (field_is(list, "namespace", "") || field_is(list, "namespace", namespace)))
            return false;
    return scope_covers(field(coverage, "scope"), namespace);
}

int64_t explain_pick_snapshot(struct db *db, const char *namespace)
{
    for_each_row (row, db, sql_history_coverages, NULL)
        if (covers_claims(field(row, "coverage"), namespace))
            return field_int(row, "id", 0);
    return 0;
}

static void add_step(json_t *timeline, int64_t at, int64_t snapshot, const char *state,
                     const char *reason)
{
    const json_t *last = json_array_get(timeline, json_array_size(timeline) - 1);
    if (!field_is(last, "state", state) || !field_is(last, "reason", reason))
        json_array_append_new(timeline,
                              json_pack("{sosIssss}", "at", result_time(at), "snapshot",
                                        (json_int_t)snapshot, "state", state, "reason", reason));
}

static void add_ending(json_t *timeline, const json_t *last_verdict)
{
    add_step(timeline, field_int(last_verdict, "ended_at", 0),
             field_int(last_verdict, "last_snapshot", 0) + 1, "gone", "it no longer exists");
}

/* Identity is the uid: a claim that was made again under the same name starts its own story. */
static json_t *load_timeline(const struct result *result, json_t *claim, bool exists)
{
    scoped_json *key = json_copy(claim);
    json_object_update(key, result->stored);
    json_t *timeline = json_array();
    scoped_json *last = NULL;
    for_each_row (verdict, result->db, sql_history_timeline, key) {
        if (!field_is(last, "uid", field_text(verdict, "uid")))
            json_array_clear(timeline);
        add_step(timeline, field_int(verdict, "first_at", 0),
                 field_int(verdict, "first_snapshot", 0), field_string(verdict, "state"),
                 field_string(verdict, "reason"));
        json_decref(last);
        last = json_incref(verdict);
    }
    if (last && !exists)
        add_ending(timeline, last);
    return timeline;
}

static char *next_for_stranded(const json_t *volume, const json_t *policy)
{
    if (field(volume, "onlyByName"))
        return text_format("It goes only if it is named to stranded clean, because %s.",
                           field_string(volume, "onlyByName"));
    if (!field(volume, "dueAt"))
        return text_format("It never falls due, because its class, %s, is not in volumes.delete.",
                           field_string(volume, "class"));
    if (field_true(volume, "neverBound"))
        return text_format(
            "It was never bound, so it holds no data. It falls due for cleanup at %s, after %s "
            "of observed idle time.",
            field_string(volume, "dueAt"),
            duration_format(field_int(policy, "volumes.neverBoundGrace", 0)).text);
    return text_format(
        "If it stays idle, it falls due for cleanup at %s at the earliest: that takes %s of "
        "observed idle time, and %s of notice.",
        field_string(volume, "dueAt"), duration_format(field_int(policy, "volumes.grace", 0)).text,
        duration_format(field_int(policy, "volumes.notice", 0)).text);
}

static char *next_for(const json_t *volume, const json_t *policy)
{
    static const char *const outlooks[][2] = {
        {"terminating",
         "Kubernetes removes it once its finalizers are gone. That cannot be undone."},
        {"in-use", "Nothing: a claim that is in use never falls due."},
        {"held", "Nothing while it is held. Idle time counts only once nothing holds it."},
        {"protected",
         "Nothing while it is protected. Idle time counts only once the protection ends."},
        {"unknown",
         "Nothing, and no idle time counts, until a scan can see all that might hold it."},
    };
    for (size_t i = 0; i < COUNT_OF(outlooks); i++)
        if (field_is(volume, "state", outlooks[i][0]))
            return text_format("%s", outlooks[i][1]);
    return volume ? next_for_stranded(volume, policy)
                  : text_format("The claim no longer exists. If its volume is in quarantine, "
                                "stranded restore lists it.");
}

json_t *explain_load(const struct result *result, json_t *claim, struct error *err)
{
    scoped_json *row = db_row(result->db, sql_result_volume, claim);
    scoped_json *volume = row ? result_volume(row) : NULL;
    bool covered =
        covers_claims(field(result->stored, "coverage"), field_string(claim, "namespace"));
    scoped_json *timeline = covered ? load_timeline(result, claim, row) : NULL;
    if (db_check(result->db, err) < 0)
        return NULL;
    if (json_array_size(timeline) == 0) {
        error_write(err,
                    covered ? "no claim %s/%s was seen up to snapshot %lld"
                            : "%s/%s is not covered by snapshot %lld",
                    field_string(claim, "namespace"), field_string(claim, "name"),
                    (long long)field_int(result->stored, "id", 0));
        return NULL;
    }
    scoped_text *next = next_for(volume, field(result->stored, "policy"));
    scoped_json *key = json_copy(claim);
    set_copy(key, "source", field(result->stored, "source"));
    scoped_json *actions = json_array();
    for_each_row (entry, result->db, sql_journal_of_claim, key)
        json_array_append_new(actions, result_action(entry));
    return json_pack("{sisOsOsO?sOsOss}", "schemaVersion", 1, "snapshot", result->snapshot, "claim",
                     claim, "volume", volume, "timeline", timeline, "actions", actions, "next",
                     next);
}

static void print_volume(const json_t *volume)
{
    scoped_text *size = text_format(
        "%s", field(volume, "bytes") ? quantity_describe_bytes(field_int(volume, "bytes", 0)).text
                                     : "unknown");
    if (field(volume, "storageClass"))
        text_append(&size, ", ", "storage class %s", field_string(volume, "storageClass"));
    if (field(volume, "monthlyCost"))
        text_append(&size, ", ", "%.2f a month", json_number_value(field(volume, "monthlyCost")));

    terminal_field("Why", LABEL_WIDTH, "%s", field_string(volume, "reason"));
    for_each_item (holder, field(volume, "holders"))
        terminal_field(holder_index ? "" : "Held by", LABEL_WIDTH, "%s", json_string_value(holder));
    if (field(volume, "formerOwner"))
        terminal_field("Former owner", LABEL_WIDTH, "%s %s",
                       field_string(volume, "formerOwner.kind"),
                       field_string(volume, "formerOwner.name"));
    if (field(volume, "blockedBy") && !field(volume, "formerOwner"))
        terminal_field("Last blocked", LABEL_WIDTH, "by %s", field_string(volume, "blockedBy"));
    terminal_field("Contact", LABEL_WIDTH, "%s", text_or(field_text(volume, "contact"), "unknown"));
    terminal_field("Class", LABEL_WIDTH, "%s", field_string(volume, "class"));
    terminal_field("Size", LABEL_WIDTH, "%s", size);
    terminal_field("Created", LABEL_WIDTH, "%s",
                   text_or(field_text(volume, "createdAt"), "unknown"));
    terminal_field("Data", LABEL_WIDTH, "%s",
                   field_true(volume, "neverBound") ? "none: it was never bound"
                   : field_true(volume, "seenMounted")
                       ? "likely: it was seen mounted"
                       : "possible: never seen mounted, which does not prove it empty");
    if (field(volume, "idleSince"))
        terminal_field("Idle", LABEL_WIDTH, "%s observed, since %s",
                       duration_format(field_int(volume, "idleSeconds", 0)).text,
                       field_string(volume, "idleSince"));
}

void explain_table(const json_t *explanation)
{
    const json_t *volume = field(explanation, "volume");
    terminal_print(BOLD, 0, "%s/%s: %s", field_string(explanation, "claim.namespace"),
                   field_string(explanation, "claim.name"),
                   text_or(field_text(volume, "state"), "gone"));
    terminal_print(DIM, 0, "As of snapshot %lld, taken %s; observed since %s",
                   (long long)field_int(explanation, "snapshot.id", 0),
                   field_string(explanation, "snapshot.takenAt"),
                   field_string(explanation, "snapshot.observedSince"));
    if (volume) {
        putchar('\n');
        print_volume(volume);
    }
    terminal_heading(BOLD, "TIMELINE");
    for_each_item (step, field(explanation, "timeline")) {
        terminal_line(PLAIN, "  %s  %s", text_or(field_text(step, "at"), "(later)"),
                      field_string(step, "state"));
        terminal_print(DIM, 4, "%s", field_string(step, "reason"));
    }
    for_each_item (action, field(explanation, "actions")) {
        if (action_index == 0)
            terminal_heading(BOLD, "ACTIONS");
        report_action(action);
    }
    terminal_heading(BOLD, "NEXT");
    terminal_print(PLAIN, 2, "%s", field_string(explanation, "next"));
    if (field(volume, "idleSince")) {
        scoped_text *annotate = suggest_kubectl("annotate", "pvc", volume);
        terminal_print(PLAIN, 2, "To keep it:");
        terminal_line(PLAIN, "    %s stranded/keep=true", annotate);
    }
}
