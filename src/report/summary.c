/* The first screen of the table. */
#include "embedded.h"
#include "terminal.h"

#define WASTE_COLUMNS "  %-12s %18s %18s %18s"

enum { OUTLOOKS = 3 };

struct amount {
    int64_t volumes, bytes;
    double cost;
};

static void print_amounts(enum style style, const char *cause, const struct amount *amounts)
{
    scoped_pool pool = {0};
    const char *cells[OUTLOOKS];
    for (size_t i = 0; i < OUTLOOKS; i++)
        cells[i] = amounts[i].volumes ? pool_format(&pool, "%s in %lld",
                                                    quantity_describe_bytes(amounts[i].bytes).text,
                                                    (long long)amounts[i].volumes)
                                      : "-";
    if (terminal_width() >= (int)strlen(pool_format(&pool, WASTE_COLUMNS, "", "", "", "")))
        terminal_line(style, WASTE_COLUMNS, cause, cells[0], cells[1], cells[2]);
    else
        terminal_print(style, 2, "%s: %s; %s; %s", cause, cells[0], cells[1], cells[2]);
}

static void print_waste(const struct result *result)
{
    static const char *const outlooks[] = {"policy", "person", "unknown", NULL};
    scoped_pool pool = {0};
    struct rows rows = db_rows(&pool, result->db, sql_report_waste);
    struct amount cause[OUTLOOKS] = {0};
    struct amount all[OUTLOOKS] = {0};
    if (rows.count == 0)
        return;
    putchar('\n');
    const char *head =
        pool_format(&pool, WASTE_COLUMNS, "WASTE", "POLICY RECLAIMS", "NEEDS A PERSON", "UNKNOWN");
    if ((int)strlen(head) <= terminal_width())
        terminal_line(BOLD, "%s", head);
    else
        terminal_print(BOLD, 2, "WASTE: POLICY RECLAIMS; NEEDS A PERSON; UNKNOWN");
    for_each (row, rows) {
        int column = word_index(outlooks, row_text(row, "outlook"));
        cause[column] =
            (struct amount){row_number(row, "volumes"), .bytes = row_number(row, "bytes")};
        all[column].volumes += cause[column].volumes;
        all[column].bytes += time_earlier(cause[column].bytes, INT64_MAX - all[column].bytes);
        all[column].cost += json_number_value(row_value(row, "monthlyCost"));
        if (row + 1 < rows.items + rows.count &&
            text_equal(row_text(row, "cause"), row_text(row + 1, "cause")))
            continue;
        print_amounts(PLAIN, row_text(row, "cause"), cause);
        memset(cause, 0, sizeof cause);
    }
    print_amounts(BOLD, "total", all);
    if (all[0].cost + all[1].cost + all[2].cost > 0 && (int)strlen(head) <= terminal_width())
        terminal_line(PLAIN, "  %-12s %18.2f %18.2f %18.2f", "a month", all[0].cost, all[1].cost,
                      all[2].cost);
}

static void print_progress(const struct result *result)
{
    scoped_text *stages = NULL;
    scoped_text *obstacles = NULL;
    size_t count = 0;
    for_each_row (row, result->db, sql_report_stages)
        text_append(&stages, ", ", "%lld %s (%s)", (long long)row_number(row, "volumes"),
                    row_text(row, "stage"), quantity_describe_bytes(row_number(row, "bytes")).text);
    for_each_row (row, result->db, sql_report_never_reached)
        if (count++ < 2)
            text_append(
                &obstacles, "; ", "for %lld, %s", (long long)row_number(row, "volumes"),
                phrase_held_by((enum held_by)word_index(held_by_names, row_text(row, "heldBy"))));
    if (stages)
        terminal_field("Stages", SUMMARY_INDENT, "%s", stages);
    if (obstacles)
        terminal_field("No date", SUMMARY_INDENT, "%s%s", obstacles,
                       count > 2 ? "; see stranded forecast" : "");
    if (result->summary.other_problems)
        terminal_field(
            "Also", SUMMARY_INDENT, "%lld other warning%s, such as stuck pods or full volumes",
            (long long)result->summary.other_problems, text_plural(result->summary.other_problems));
}

void print_overview(const struct result *result)
{
    scoped_pool pool = {0};
    scoped_text *counts = NULL;
    const char *state = NULL;
    json_t *count = NULL;
    json_object_foreach (result->summary.states, state, count)
        text_append(&counts, ", ", "%lld %s", json_integer_value(count), state);
    if (counts)
        text_append(&counts, "; ", "%s in all",
                    quantity_describe_bytes(result->summary.bytes).text);
    long long claims = result->summary.volumes;
    terminal_print(result->snapshot.complete ? BOLD : RED, 0, "%s",
                   pool_take(&pool, report_headline(result)));
    bool changed = false;
    for_each (action, result->actions)
        changed |= action->outcome == OUTCOME_DONE;
    terminal_print(PLAIN, 0, "%s%lld PVC%s%s%s", changed ? "Before the actions, " : "", claims,
                   text_plural(claims), counts ? ": " : "", text_or(counts, ""));
    terminal_print(DIM, 0, "%s", pool_take(&pool, phrase_origin(result)));
    struct texts omissions = phrase_omissions(&pool, result);
    if (omissions.count > 0)
        terminal_print(YELLOW, 0, "Left out: %s", pool_take(&pool, texts_join(omissions, "; ")));
}

void report_summary(const struct result *result)
{
    print_overview(result);
    print_waste(result);
    print_progress(result);
}
