#include "formats.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

#include <ctype.h>
#include <string.h>

static void write_text(FILE *out, const char *text)
{
    scoped_text *printable = text_printable(text, SIZE_MAX);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&", *at))
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else if (*at == '@' && (at == printable || !isalnum((unsigned char)at[-1])))
            fputs("@&NoBreak;", out); /* so that a tracker mentions nobody */
        else
            fprintf(out, "%s%c", strchr("\\`*_[]|~$#", *at) ? "\\" : "", *at);
    }
}

static void write_cells(FILE *out, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs("| ", out);
        write_text(out, cells[i]);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

static void write_finding(FILE *out, const json_t *row)
{
    scoped_text *name = result_name(row);
    scoped_text *object = text_format("%s %s", field_string(row, "kind"), name);
    const char *const cells[] = {
        field_string(row, "severity"), field_string(row, "rule"),    object,
        field_string(row, "cause"),    field_string(row, "message"), field_string(row, "advice")};
    write_cells(out, cells, COUNT_OF(cells));
}

static void write_volume(FILE *out, const json_t *row)
{
    scoped_text *name = result_name(row);
    struct short_text size = quantity_describe_bytes(field_int(row, "bytes", 0));
    struct short_text due = time_format(field_int(row, "due_at", 0));
    scoped_text *cost = text_format("%.2f", json_number_value(field(row, "monthly_cost")));
    const char *const cells[] = {name,
                                 field_string(row, "state"),
                                 field(row, "bytes") ? size.text : "?",
                                 field(row, "monthly_cost") ? cost : "",
                                 field_string(row, "contact"),
                                 field(row, "due_at") ? due.text : "",
                                 field_string(row, "reason")};
    write_cells(out, cells, COUNT_OF(cells));
}

static void write_action(FILE *out, const json_t *row)
{
    scoped_json *action = result_action(row);
    scoped_text *name = result_name(action);
    const char *const cells[] = {field_string(action, "action"),  name,
                                 field_string(action, "outcome"), field_string(action, "heldBy"),
                                 field_string(action, "dueAt"),   field_string(action, "reason")};
    write_cells(out, cells, COUNT_OF(cells));
}

#define FINDING_HEAD                                                                               \
    "| Severity | Rule | Object | Cause | What | Advice |\n|---|---|---|---|---|---|"
#define VOLUME_HEAD                                                                                \
    "| Claim | State | Size | A month | Contact | Due | Evidence |\n|---|---|--:|--:|---|---|---|"
#define ACTION_HEAD                                                                                \
    "| Action | Object | Outcome | Held by | Due | Reason |\n|---|---|---|---|---|---|"

static const struct {
    const char *heading;
    const char *head;
    const char *sql;
    void (*write)(FILE *out, const json_t *row);
    bool informative;
} sections[] = {
    {"Needs attention", FINDING_HEAD, sql_result_problems, write_finding, false},
    {"Stranded volumes", VOLUME_HEAD, sql_result_stranded_volumes, write_volume, false},
    {"Unknown: never taken for unwanted", VOLUME_HEAD, sql_result_unknown_volumes, write_volume,
     false},
    {"Actions", ACTION_HEAD, sql_result_actions, write_action, false},
    {"For information", FINDING_HEAD, sql_result_problems, write_finding, true},
};

static void write_list(FILE *out, const char *heading, json_t *texts)
{
    for_each_item (text, texts) {
        if (text_index == 0)
            fprintf(out, "\n## %s\n\n", heading);
        fputs("- ", out);
        write_text(out, json_string_value(text));
        fputc('\n', out);
    }
}

void format_markdown(FILE *out, const struct result *result)
{
    scoped_text *headline = result_headline(result);
    scoped_text *origin = result_origin(result);
    fprintf(out, "# %s\n\n", headline);
    write_text(out, origin);
    fputs(".\n", out);
    write_list(out, "Not checked", field(result->snapshot, "errors"));
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        scoped_json *key = json_pack("{sisb}", "limit", -1, "informative", sections[i].informative);
        size_t count = 0;
        for_each_row (row, result->db, sections[i].sql, key) {
            if (count++ == 0)
                fprintf(out, "\n## %s\n\n%s\n", sections[i].heading, sections[i].head);
            sections[i].write(out, row);
        }
    }
    write_list(out, "Notes", field(result->snapshot, "notes"));
}
