#include "documents.h"
#include "embedded.h"

#include <ctype.h>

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

struct table {
    FILE *out;
    const char *heading;
    const char *head; /* NULL once it is written; a table with no rows is left out */
};

static void write_cells(struct table *table, const char *const *cells, size_t count)
{
    if (table->head)
        fprintf(table->out, "\n## %s\n\n%s\n", table->heading, table->head);
    table->head = NULL;
    for (size_t i = 0; i < count; i++) {
        fputs("| ", table->out);
        write_text(table->out, text_or(cells[i], ""));
        fputc(' ', table->out);
    }
    fputs("|\n", table->out);
}
#define write_row(table, ...)                                                                      \
    write_cells(table, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void write_findings(FILE *out, const char *heading, struct db *db, bool informative)
{
    struct table table = {out, heading,
                          "| Severity | Rule | Object | Cause | What | Advice |\n"
                          "|---|---|---|---|---|---|"};
    for_each_row (row, db, sql_report_problems, ARG(informative, informative),
                  ARG(limit, INT64_MAX)) {
        const struct result_finding *finding = FROM_ROW(result_finding, row);
        const char *name = phrase_name(row->pool, finding->namespace, finding->name);
        write_row(&table, severity_names[finding->severity], finding->rule,
                  pool_format(row->pool, "%s %s", finding->kind, name), finding->cause,
                  finding->message, finding->advice);
    }
}

static void write_volumes(FILE *out, const char *heading, struct db *db, const char *section)
{
    struct table table = {out, heading,
                          "| PVC | State | Size | A month | Contact | Stage | Due | Evidence |\n"
                          "|---|---|--:|--:|---|---|---|---|"};
    for_each_row (row, db, sql_report_section, ARG(section, section), ARG(limit, INT64_MAX)) {
        const struct result_claim *volume = FROM_ROW(result_claim, row);
        const struct claim *claim = &volume->claim;
        const json_t *cost = volume->monthly_cost;
        write_row(&table, phrase_name(row->pool, claim->meta.namespace, claim->meta.name),
                  claim_state_names[claim->state], phrase_size(claim->bytes).text,
                  cost ? pool_format(row->pool, "%.2f", json_number_value(cost)) : "",
                  claim->contact, stage_names[volume->stage],
                  volume->due_at ? time_format(volume->due_at).text
                                 : phrase_held_by(volume->held_by),
                  claim->reason);
    }
}

static void write_actions(FILE *out, struct actions actions)
{
    struct table table = {
        out, "Actions",
        "| Action | Object | Outcome | Skipped by | Due | Reason |\n|---|---|---|---|---|---|"};
    for_each (action, actions) {
        scoped_pool pool = {0};
        write_row(&table, action->name,
                  phrase_name(&pool, shown_namespace(action), action->object.name),
                  outcome_names[action->outcome], held_by_names[action->held_by],
                  action->due_at ? time_format(action->due_at).text : "", action->reason);
    }
}

static void write_groups(FILE *out, const struct result *result)
{
    struct table table = {
        out, "Groups",
        "| Group | Stranded | Idle | Released | Quarantined | Snapshots | "
        "Available | Archived | Oversized |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"};
    for_each (group, result->groups) {
        scoped_pool pool = {0};
        const char *cells[TOTAL_FREED + 1] = {text_or(group->key, "(none)")};
        for (size_t i = 0; i < TOTAL_FREED; i++) {
            const char *cost = phrase_cost(&pool, &group->totals[i]);
            cells[i + 1] = pool_format(&pool, "%s%s%s", phrase_total(&group->totals[i]).text,
                                       cost ? ", " : "", text_or(cost, ""));
        }
        write_cells(&table, cells, COUNT_OF(cells));
    }
}

static void write_list(FILE *out, const char *heading, struct texts texts)
{
    if (texts.count > 0)
        fprintf(out, "\n## %s\n\n", heading);
    for_each (text, texts) {
        fputs("- ", out);
        write_text(out, *text);
        fputc('\n', out);
    }
}

void format_markdown(FILE *out, const struct result *result)
{
    scoped_pool pool = {0};
    fprintf(out, "# %s\n\n", pool_take(&pool, report_headline(result)));
    write_text(out, pool_take(&pool, phrase_origin(result)));
    fputs(".\n", out);
    write_list(out, "Left out", phrase_omissions(&pool, result));
    write_list(out, "Not checked", coverage_errors(&pool, &result->snapshot.coverage));
    write_groups(out, result);
    write_findings(out, "Needs attention", result->db, false);
    write_volumes(out, "Stranded volumes", result->db, "stranded");
    write_volumes(out, "Unknown: these could not be checked, and are not deleted", result->db,
                  "unknown");
    write_actions(out, result->actions);
    write_findings(out, "For information", result->db, true);
    write_list(out, "Notes", result->snapshot.coverage.notes);
}
