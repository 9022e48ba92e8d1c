/* Fills reports/report.html. Its script draws the data as text, so this file escapes only JSON. */
#include "documents.h"
#include "embedded.h"

enum { FORECAST_DAYS = 30 };

void report_load_page(const struct result *result)
{
    scoped_json *named = texts_to_json(result->namespaces);
    scoped_json *scanned = texts_to_json(result->snapshot.coverage.scope.named);
    db_run(result->db, sql_page_load, ARG(named, named), ARG(scanned, scanned),
           ARG(observed_since, result->snapshot.observed_since));
}

/* The page is a third smaller without what is unknown, and what it does not show. */
static json_t *lean_volume(const struct row *row)
{
    json_t *volume = document_volume(FROM_ROW(result_claim, row));
    set_text(volume, "total", row_text(row, "total"));
    if (row_text(row, "total"))
        set_int(volume, "wasted", row_number(row, "wasted"));
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (volume, next, key, value)
        if (json_is_null(value) || json_is_false(value) ||
            (text_equal(key, "uid") &&
             text_equal(row_text(row, "state"), claim_state_names[CLAIM_IN_USE])))
            json_object_del(volume, key);
    return volume;
}

static json_t *lean_finding(const struct row *row)
{
    const struct result_finding *finding = FROM_ROW(result_finding, row);
    json_t *document = document_finding(finding);
    set_copy(document, "revertObstacle", field(finding->details, "revertObstacle"));
    return document;
}

static json_t *quota_use(const struct row *row)
{
    const char *resource = row_text(row, "resource");
    quantity hard = 0;
    quantity used = 0;
    quantity_from_json(row_value(row, "hard"), &hard);
    bool counted = quantity_from_json(row_value(row, "used"), &used);
    quantity stranded = QUANTITY_ONE * row_number(row, "stranded");
    stranded = stranded < used ? stranded : used;

    json_t *use = document_columns(row);
    set_text(use, "hard", quantity_format(hard, resource).text);
    set_text(use, "used", counted ? quantity_format(used, resource).text : "?");
    json_object_del(use, "stranded");
    set_text(use, "stranded", stranded > 0 ? quantity_format(stranded, resource).text : NULL);
    json_object_set_new(use, "usedShare", json_real(hard > 0 ? (double)used / (double)hard : 1));
    json_object_set_new(use, "strandedShare",
                        json_real(hard > 0 ? (double)stranded / (double)hard : stranded > 0));
    return use;
}

static void write_data(FILE *out, const struct result *result)
{
    fputs("{", out);
    json_write_head(out, result);
    fprintf(out, ",\n  \"dryRun\": %s", result->run == RUN_DRY ? "true" : "false");
    fputs(",\n  \"forecast\": ", out);
    json_write_value(out, document_forecast(result, FORECAST_DAYS));
    json_write_rows(out, result->db, "kept", sql_report_kept_volumes, document_columns);
    json_write_rows(out, result->db, "trend", sql_page_trend, document_columns);
    json_write_rows(out, result->db, "findings", sql_page_findings, lean_finding);
    json_write_rows(out, result->db, "volumes", sql_page_volumes, lean_volume);
    json_write_rows(out, result->db, "quotas", sql_page_quotas, quota_use);
    json_write_actions(out, result->actions);
    fputs("}", out);
}

void format_html(FILE *out, const struct result *result)
{
    /* The headline is our own words and numbers, so it needs no escaping. */
    scoped_text *headline = report_headline(result);
    const char *rest = file_report_html;
    for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + strlen("}}")) {
        fwrite(rest, 1, (size_t)(mark - rest), out);
        if (text_starts_with(mark, "{{headline}}"))
            fputs(headline, out);
        else if (text_starts_with(mark, "{{coverage}}"))
            fputs(result->snapshot.complete ? "complete" : "incomplete", out);
        else if (text_starts_with(mark, "{{style}}"))
            fputs(file_report_css, out);
        else if (text_starts_with(mark, "{{script}}"))
            fputs(file_report_js, out);
        else if (text_starts_with(mark, "{{data}}"))
            write_data(out, result);
    }
    fputs(rest, out);
}
