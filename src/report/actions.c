/* The plan, what came of it, and the quarantine, as text. */
#include "report.h"

#include "embedded.h"
#include "field.h"
#include "quantity.h"
#include "terminal.h"
#include "text.h"

#include <string.h>

void report_action(const json_t *action)
{
    bool wrong = field_is(action, "outcome", "failed") || field_is(action, "outcome", "refused");
    scoped_text *title =
        text_format("%s%s%s %s%s%s: %s", field_string(action, "at"), field(action, "at") ? " " : "",
                    field_string(action, "action"), field_string(action, "namespace"),
                    field(action, "namespace") ? "/" : "", field_string(action, "name"),
                    field_string(action, "outcome"));
    if (field(action, "heldBy"))
        text_append(&title, " ", "(%s)", field_string(action, "heldBy"));
    if (field(action, "dueAt") && field(action, "heldBy"))
        text_append(&title, ", ", "due %s", field_string(action, "dueAt"));
    if (field(action, "effect"))
        text_append(&title, "; ", "later: %s", field_string(action, "effect"));
    terminal_print(wrong                                    ? RED
                   : field_is(action, "outcome", "skipped") ? PLAIN
                                                            : BOLD,
                   2, "%s", title);
    terminal_advice("", 4, field_string(action, "reason"));
}

static void print_section(const struct result *result, const char *heading, bool held_back)
{
    int64_t shown = 0;
    int64_t total = 0;
    /* What is changed is always shown whole. */
    scoped_json *key = json_pack("{sbsI}", "held_back", held_back, "limit",
                                 (json_int_t)(held_back ? terminal_row_limit() : -1));
    for_each_row (row, result->db, sql_result_action_section, key) {
        if (shown++ == 0)
            terminal_heading(BOLD, heading);
        scoped_json *action = result_action(row);
        json_object_del(action, "at");
        report_action(action);
        total = field_int(row, "total", 0);
    }
    terminal_rest(total, shown);
}

void report_actions(const struct result *result)
{
    print_section(result, "ACTIONS", false);
}

static void print_cleanup(const struct result *result, bool applied)
{
    scoped_json *counts = db_row(result->db, sql_result_action_counts, NULL);
    long long acted = field_int(counts, applied ? "done" : "planned", 0);
    scoped_text *line = text_format("%s%lld action%s %s", applied ? "" : "Dry run: ", acted,
                                    text_plural(acted), applied ? "done" : "planned");
    if (field_true(counts, "bytes"))
        text_append(&line, ", ", "freeing %s of quota",
                    quantity_describe_bytes(field_int(counts, "bytes", 0)).text);
    text_append(&line, "; ", "%lld held back", (long long)field_int(counts, "skipped", 0));
    if (field_true(counts, "wrong"))
        text_append(&line, "; ", "%lld refused or failed",
                    (long long)field_int(counts, "wrong", 0));
    terminal_print(BOLD, 0, "%s", line);
    report_overview(result);
    report_actions(result);
    print_section(result, "HELD BACK", true);
    report_findings(result);
    report_notes(result->snapshot);
    if (!applied && acted > 0) {
        terminal_heading(BOLD, "NEXT");
        terminal_print(PLAIN, 2, "Nothing was changed. %s",
                       field_is(result->snapshot, "source", "dump")
                           ? "On a cluster, clean --apply carries out such a plan."
                       : result_is_of_job(result)
                           ? "The CronJob's mode apply carries out such a plan."
                           : "Add --apply to carry out this plan.");
    }
}

void report_plan_table(const struct result *result, const char *same_source)
{
    (void)same_source;
    print_cleanup(result, false);
}

void report_applied_table(const struct result *result, const char *same_source)
{
    (void)same_source;
    print_cleanup(result, true);
}

void report_quarantine_table(json_t *volumes)
{
    int64_t count = (int64_t)json_array_size(volumes);
    terminal_print(BOLD, 0, "%lld volume%s in quarantine", (long long)count, text_plural(count));
    for_each_item (volume, volumes) {
        terminal_print(PLAIN, 2, "%s/%s: %s on %s, %s", field_string(volume, "namespace"),
                       field_string(volume, "name"),
                       quantity_describe_bytes(field_int(volume, "bytes", 0)).text,
                       field_string(volume, "volume"), field_string(volume, "phase"));
        bool due = field(volume, "purgeAt") && !field(volume, "restoring");
        const char *fate = field(volume, "restoring") ? "a restore is unfinished"
                           : due                      ? "purged from "
                           : field_is(volume, "reclaimPolicy", "Retain")
                               ? "never purged, since its policy was Retain"
                           : field(volume, "heldAt")
                               ? "held; a whole quarantine starts once nothing wants it"
                               : "its quarantine starts with the next clean --apply";
        terminal_print(DIM, 4, "deleted %s; %s%s", field_string(volume, "deletedAt"), fate,
                       due ? field_string(volume, "purgeAt") : "");
    }
    if (count > 0)
        terminal_print(PLAIN, 0, "To get one back: stranded restore NAMESPACE/CLAIM [--as NAME]");
}
