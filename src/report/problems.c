/* Findings, for people. Those that share their advice print it once. */
#include "embedded.h"
#include "terminal.h"

enum { DETAIL_INDENT = 4 };

/* For SQL: the advice with placeholders for the namespace, name, contact and claim that follow it.
 */
static void general_advice(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    static const struct {
        int argument;
        const char *form, *placeholder;
    } parts[] = {{4, "restore %s ", "NAMESPACE/PVC"},
                 {1, " -n %s ", "NAMESPACE"},
                 {2, "/%s ", "NAME"},
                 {2, "--volume %s. ", "NAME"},
                 {2, " pv %s ", "NAME"},
                 {3, "Ask %s ", "its contact"}};
    (void)count;
    scoped_pool pool = {0};
    const char *text =
        pool_format(&pool, "%s ", text_or((const char *)sqlite3_value_text(arguments[0]), ""));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *value = (const char *)sqlite3_value_text(arguments[parts[i].argument]);
        if (value)
            text = pool_take(&pool,
                             text_replace(text, pool_format(&pool, parts[i].form, value),
                                          pool_format(&pool, parts[i].form, parts[i].placeholder)));
    }
    sqlite3_result_text(call, text, (int)strlen(text) - 1, SQLITE_TRANSIENT);
}

void print_problems(const struct result *result, bool informative, int64_t limit)
{
    int64_t total = 0;
    int64_t shown = 0;
    int64_t now = result->snapshot.taken_at;
    sqlite3_create_function(db_handle(result->db), "general_advice", 5, SQLITE_UTF8, NULL,
                            general_advice, NULL, NULL);
    for_each_row (row, result->db, sql_report_grouped_problems, ARG(informative, informative),
                  ARG(limit, limit)) {
        if (shown++ == 0)
            terminal_heading(BOLD, informative ? "FOR INFORMATION" : "NEEDS ATTENTION");
        total = row_number(row, "total");
        const struct result_finding *finding = FROM_ROW(result_finding, row);
        const char *name = phrase_name(row->pool, finding->namespace, finding->name);
        scoped_text *title = text_format("%s: %s %s", finding->rule, finding->kind, name);
        if (finding->since && finding->since < now)
            text_append(&title, ", ", "for %s", duration_format(now - finding->since).text);
        if (finding->cause && !text_equal(finding->cause, finding->rule))
            text_append(&title, " ", "(%s)", finding->cause);
        enum style style = finding->severity == SEVERITY_CRITICAL ? RED : YELLOW;
        terminal_print(informative ? PLAIN : style, 2, "%s", title);
        terminal_print(PLAIN, DETAIL_INDENT, "%s", text_or(finding->message, ""));
        long long place = row_number(row, "place");
        if (place == row_number(row, "sharing") || shown == limit)
            terminal_advice("    ->", DETAIL_INDENT + 3,
                            place == 1 ? text_or(finding->advice, "")
                                       : pool_format(row->pool, "For these %lld: %s", place,
                                                     text_or(row_text(row, "shared"), "")));
    }
    terminal_rest(total, limit);
}
