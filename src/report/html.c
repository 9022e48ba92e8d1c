/* Fills reports/report.html. Its script draws the data as text, so this file escapes only JSON. */
#include "formats.h"

#include "embedded.h"
#include "field.h"
#include "quantity.h"
#include "text.h"

#include <string.h>

/* The page is a third smaller without what is unknown, and what it does not show. */
static json_t *lean_volume(const json_t *row)
{
    json_t *volume = result_volume(row);
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (volume, next, key, value)
        if (json_is_null(value) || json_is_false(value) || text_equal(key, "uid"))
            json_object_del(volume, key);
    return volume;
}

static json_t *lean_finding(const json_t *row)
{
    json_t *finding = result_finding(row);
    json_object_del(finding, "details");
    return finding;
}

static json_t *quota_use(const json_t *row)
{
    const char *resource = field_string(row, "resource");
    quantity hard = 0;
    quantity used = 0;
    quantity_from_json(field(row, "hard"), &hard);
    bool counted = quantity_from_json(field(row, "used"), &used);
    quantity stranded = QUANTITY_ONE * field_int(row, "stranded", 0);
    stranded = stranded < used ? stranded : used;

    json_t *use = json_copy((json_t *)row);
    set_text(use, "hard", quantity_format(hard, resource).text);
    set_text(use, "used", counted ? quantity_format(used, resource).text : "?");
    json_object_del(use, "stranded");
    set_text(use, "stranded", stranded > 0 ? quantity_format(stranded, resource).text : NULL);
    json_object_set_new(use, "usedShare",
                        json_real(hard > 0 ? (double)used / (double)hard : used > 0));
    json_object_set_new(use, "strandedShare",
                        json_real(hard > 0 ? (double)stranded / (double)hard : stranded > 0));
    return use;
}

static void write_data(FILE *out, const struct result *result)
{
    fputs("{\"snapshot\": ", out);
    json_write_value(out, result->snapshot);
    fputs(",\n  \"summary\": ", out);
    json_write_value(out, result->summary);
    json_write_rows(out, result->db, "trend", sql_page_trend, NULL);
    json_write_rows(out, result->db, "findings", sql_page_findings, lean_finding);
    json_write_rows(out, result->db, "volumes", sql_result_volumes, lean_volume);
    json_write_rows(out, result->db, "quotas", sql_page_quotas, quota_use);
    json_write_rows(out, result->db, "actions", sql_result_actions, result_action);
    fputs("}", out);
}

void format_html(FILE *out, const struct result *result)
{
    /* The headline is our own words and numbers, so it needs no escaping. */
    scoped_text *headline = result_headline(result);
    const char *const parts[][2] = {
        {"{{headline}}", headline},
        {"{{coverage}}", field_true(result->snapshot, "complete") ? "complete" : "incomplete"},
        {"{{style}}", file_report_css},
        {"{{script}}", file_report_js},
    };
    const char *rest = file_report_html;
    for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + strlen("}}")) {
        fwrite(rest, 1, (size_t)(mark - rest), out);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (text_starts_with(mark, parts[i][0]))
                fputs(parts[i][1], out);
        if (text_starts_with(mark, "{{data}}"))
            write_data(out, result);
    }
    fputs(rest, out);
}
