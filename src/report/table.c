#include "report.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "terminal.h"
#include "text.h"

#include <string.h>

enum { DETAIL_INDENT = 4, WIDEST_NAME = 56 };

static void print_headline(const struct result *result)
{
    const json_t *summary = result->summary;
    scoped_text *line = result_headline(result);
    terminal_print(field_true(result->snapshot, "complete") ? BOLD : RED, 0, "%s", line);

    scoped_text *counts = NULL;
    const char *state = NULL;
    json_t *count = NULL;
    json_object_foreach (field(summary, "states"), state, count)
        text_append(&counts, ", ", "%lld %s", json_integer_value(count), state);
    long long claims = field_int(summary, "volumes", 0);
    terminal_print(PLAIN, 0, "%lld claim%s%s%s", claims, text_plural(claims), counts ? ": " : "",
                   text_or(counts, ""));
}

static void print_gaps(const json_t *snapshot)
{
    if (json_array_size(field(snapshot, "errors")) == 0)
        return;
    terminal_heading(field_true(snapshot, "complete") ? YELLOW : RED, "NOT CHECKED");
    for_each_item (error, field(snapshot, "errors"))
        terminal_field("  -", DETAIL_INDENT, "%s", json_string_value(error));
    scoped_text *skipped = array_join(field(snapshot, "skippedRules"), ", ");
    if (*skipped)
        terminal_field("  -", DETAIL_INDENT, "rules skipped for that reason: %s", skipped);
}

static char *stranded_columns(const json_t *row, const char *size)
{
    if (!row)
        return text_format("%-8s  %-11s  %9s  %-6s  %s", "STATE", "CLASS", "SIZE", "IDLE", "DUE");
    return text_format("%-8s  %-11s  %9s  %-6s  %.10s", field_string(row, "state"),
                       field_string(row, "class"), size,
                       duration_format(field_int(row, "idle_seconds", 0)).text,
                       field(row, "due_at") ? time_format(field_int(row, "due_at", 0)).text : "-");
}

static char *kept_columns(const json_t *row, const char *size)
{
    return text_format("%-9s  %-11s  %9s", row ? field_string(row, "state") : "STATE",
                       row ? field_string(row, "class") : "CLASS", row ? size : "SIZE");
}

struct volume_section {
    const char *heading;
    const char *sql;
    char *(*columns)(const json_t *row, const char *size); /* NULL gives the header */
    int columns_width;
};

/* A name that does not fit gets a line of its own, since it must stay whole to be copied. */
static void print_row(enum style style, const char *name, const char *columns, int name_width)
{
    if ((int)strlen(name) > name_width) {
        terminal_line(style, "  %s", name);
        name = "";
    }
    if (name_width < 0 && (int)strlen(columns) + DETAIL_INDENT <= terminal_width())
        terminal_line(style, "%*s%s", DETAIL_INDENT, "", columns);
    else if (name_width < 0)
        terminal_print(style, DETAIL_INDENT, "%s", columns);
    else
        terminal_line(style, "  %-*s  %s", name_width, name, columns);
}

static void print_volumes(const struct result *result, const struct volume_section *section,
                          json_t *limits)
{
    int room = terminal_width() - section->columns_width - 4;
    int name_width = (int)strlen("CLAIM");
    for_each_row (row, result->db, section->sql, limits) {
        scoped_text *name = result_name(row);
        int width = (int)strlen(name);
        name_width =
            width > name_width && width <= room && width <= WIDEST_NAME ? width : name_width;
    }
    name_width = name_width > room ? -1 : name_width;

    int64_t shown = 0;
    int64_t total = 0;
    for_each_row (row, result->db, section->sql, limits) {
        if (shown++ == 0) {
            scoped_text *header = section->columns(NULL, NULL);
            terminal_heading(BOLD, section->heading);
            print_row(DIM, "CLAIM", header, name_width);
        }
        struct short_text size = quantity_describe_bytes(field_int(row, "bytes", 0));
        scoped_text *name = result_name(row);
        scoped_text *columns = section->columns(row, field(row, "bytes") ? size.text : "?");
        print_row(PLAIN, name, columns, name_width);
        terminal_print(DIM, DETAIL_INDENT, "%s", field_string(row, "reason"));
        total = field_int(row, "total", 0);
    }
    terminal_rest(total, shown);
}

static void print_problems(const struct result *result, bool informative, json_t *limits)
{
    int64_t shown = 0;
    int64_t total = 0;
    int64_t now = field_int(result->stored, "taken_at", 0);
    set_int(limits, "informative", informative);
    for_each_row (row, result->db, sql_result_problems, limits) {
        if (shown++ == 0)
            terminal_heading(BOLD, informative ? "FOR INFORMATION" : "NEEDS ATTENTION");
        scoped_text *name = result_name(row);
        enum style style = informative                             ? PLAIN
                           : field_is(row, "severity", "critical") ? RED
                                                                   : YELLOW;
        scoped_text *title =
            text_format("%s: %s %s", field_string(row, "rule"), field_string(row, "kind"), name);
        if (field_int(row, "since", now) < now)
            text_append(&title, ", ", "for %s",
                        duration_format(now - field_int(row, "since", now)).text);
        if (field(row, "cause") && !field_is(row, "cause", field_text(row, "rule")))
            text_append(&title, " ", "(%s)", field_string(row, "cause"));
        terminal_print(style, 2, "%s", title);
        terminal_print(PLAIN, DETAIL_INDENT, "%s", field_string(row, "message"));
        terminal_advice("    ->", DETAIL_INDENT + 3, field_string(row, "advice"));
        total = field_int(row, "total", 0);
    }
    terminal_rest(total, shown);
}

static void print_next_steps(const struct result *result, const char *same_source)
{
    scoped_json *one = json_pack("{si}", "limit", 1);
    scoped_json *largest = db_row(result->db, sql_result_stranded_volumes, one);
    bool complete = field_true(result->snapshot, "complete");
    terminal_heading(BOLD, "NEXT");
    if (!complete)
        terminal_print(PLAIN, 2, "Mend what is named under NOT CHECKED, and scan again.");
    if (largest) {
        scoped_text *name = result_name(largest);
        scoped_text *word = text_shell_word(name);
        terminal_print(PLAIN, 2, "See the evidence for a claim, and how to keep it:");
        bool in_job = result_is_of_job(result);
        terminal_line(PLAIN, "    %s explain %s%s", in_job ? "cronjob/ask" : "stranded", word,
                      in_job ? "" : same_source);
        if (in_job)
            terminal_print(DIM, 4, "Put -n and --cronjob first, unless it is stranded/stranded.");
        terminal_print(PLAIN, 2,
                       "stranded clean shows what a cleanup would do, and changes nothing.");
    } else if (result_worst_weight(result) > severity_weight("info")) {
        terminal_print(PLAIN, 2, "Follow the advice above, and scan again.");
    } else if (complete) {
        terminal_print(PLAIN, 2,
                       "Nothing to do. Scan regularly: each snapshot adds to what is known.");
    }
}

void report_notes(const json_t *snapshot)
{
    for_each_item (note, field(snapshot, "notes")) {
        if (note_index == 0)
            terminal_heading(BOLD, "NOTES");
        terminal_field("  -", DETAIL_INDENT, "%s", json_string_value(note));
    }
}

void report_overview(const struct result *result)
{
    print_headline(result);
    scoped_text *origin = result_origin(result);
    terminal_print(DIM, 0, "%s", origin);
    print_gaps(result->snapshot);
}

void report_check_table(const struct result *result, const char *same_source)
{
    (void)same_source;
    const json_t *snapshot = result->snapshot;
    int64_t count = (int64_t)json_array_size(field(snapshot, "checked"));
    int worst = result_worst_weight(result);
    const char *answer = worst >= severity_weight("warning") ? "not everything would work"
                         : worst > 0 || json_array_size(field(snapshot, "errors")) > 0
                             ? "no obstacle found, but see below"
                             : "no obstacle found";
    terminal_print(BOLD, 0, "%lld object%s checked against %s: %s", (long long)count,
                   text_plural(count), text_or(field_text(snapshot, "server"), "a dump"), answer);
    terminal_print(DIM, 0,
                   "Quotas, LimitRanges, PriorityClasses and templates count; room on the nodes "
                   "and webhooks do not.");
    scoped_json *limits = json_pack("{si}", "limit", -1);
    print_gaps(snapshot);
    print_problems(result, false, limits);
    print_problems(result, true, limits);
    report_notes(snapshot);
}

void report_findings(const struct result *result)
{
    static const struct volume_section stranded = {"STRANDED VOLUMES", sql_result_stranded_volumes,
                                                   stranded_columns, 52};
    scoped_json *limits = json_pack("{sI}", "limit", (json_int_t)terminal_row_limit());
    print_problems(result, false, limits);
    print_volumes(result, &stranded, limits);
}

void report_table(const struct result *result, const char *same_source)
{
    static const struct volume_section sections[] = {
        {"UNKNOWN: never taken for unwanted", sql_result_unknown_volumes, kept_columns, 33},
        {"KEPT: no pod uses these, but they are wanted", sql_result_kept_volumes, kept_columns, 33},
    };
    scoped_json *limits = json_pack("{sI}", "limit", (json_int_t)terminal_row_limit());
    report_overview(result);
    report_actions(result);
    report_findings(result);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_volumes(result, &sections[i], limits);
    print_problems(result, true, limits);
    report_notes(result->snapshot);
    print_next_steps(result, same_source);
}
