#include "report.h"

#include "embedded.h"
#include "field.h"

/* ASCII only, because jansson lets the control characters from U+0080 on through. */
enum { OUTPUT_FLAGS = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

void report_json_value(const json_t *value)
{
    json_dumpf(value, stdout, OUTPUT_FLAGS);
}

void report_json_document(const json_t *document)
{
    json_dumpf(document, stdout, OUTPUT_FLAGS | JSON_INDENT(2));
    putchar('\n');
}

void report_json_rows(struct db *db, const char *key, const char *sql,
                      json_t *(*convert)(const json_t *))
{
    size_t count = 0;
    printf(",\n  \"%s\": [", key);
    for_each_row (row, db, sql, NULL) {
        scoped_json *value = convert(row);
        fputs(count++ ? ",\n    " : "\n    ", stdout);
        report_json_value(value);
    }
    fputs(count ? "\n  ]" : "]", stdout);
}

void report_json(const struct result *result)
{
    fputs("{\n  \"schemaVersion\": 1,\n  \"snapshot\": ", stdout);
    report_json_value(result->snapshot);
    fputs(",\n  \"summary\": ", stdout);
    report_json_value(result->summary);
    report_json_rows(result->db, "volumes", sql_result_volumes, result_volume);
    report_json_rows(result->db, "findings", sql_result_findings, result_finding);
    report_json_rows(result->db, "actions", sql_result_actions, result_action);
    /* After a failed read, the document is left unfinished, so that nobody takes it for whole. */
    struct error unused;
    if (db_check(result->db, &unused) == 0)
        fputs("\n}\n", stdout);
}
