#include "documents.h"
#include "embedded.h"

/* ASCII only, because jansson lets the control characters from U+0080 on through. */
enum { OUTPUT_FLAGS = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

static int write_piece(const char *piece, size_t length, void *out)
{
    const char *end = piece + length;
    for (const char *bracket; (bracket = memchr(piece, '<', (size_t)(end - piece)));
         piece = bracket + 1) {
        fwrite(piece, 1, (size_t)(bracket - piece), out);
        fputs("\\u003c", out);
    }
    fwrite(piece, 1, (size_t)(end - piece), out);
    return 0;
}

void json_write_value(FILE *out, json_t *value)
{
    scoped_text *text = json_text(value, OUTPUT_FLAGS);
    write_piece(text, strlen(text), out);
    json_decref(value);
}

void json_print_document(json_t *document)
{
    json_dump_callback(document, write_piece, stdout, OUTPUT_FLAGS | JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

void json_write_head(FILE *out, const struct result *result)
{
    fputs("\"snapshot\": ", out);
    json_write_value(out, document_snapshot(result));
    fputs(",\n  \"summary\": ", out);
    json_write_value(out, document_summary(result));
    if (result->grouped_by) {
        fputs(",\n  \"groups\": [", out);
        for_each (group, result->groups) {
            fputs(group > result->groups.items ? ",\n    " : "\n    ", out);
            json_write_value(out, document_group(group));
        }
        fputs("]", out);
    }
    if (result->mails) {
        fputs(",\n  \"mail\": ", out);
        json_write_value(out, document_mail(result));
    }
}

void json_write_rows(FILE *out, struct db *db, const char *key, const char *sql,
                     json_t *(*convert)(const struct row *))
{
    size_t count = 0;
    fprintf(out, ",\n  \"%s\": [", key);
    for_each_row (row, db, sql) {
        fputs(count++ ? ",\n    " : "\n    ", out);
        json_write_value(out, convert(row));
    }
    fputs(count ? "\n  ]" : "]", out);
}

void json_write_actions(FILE *out, struct actions actions)
{
    fputs(",\n  \"actions\": [", out);
    for_each (action, actions) {
        fputs(action > actions.items ? ",\n    " : "\n    ", out);
        json_write_value(out, document_action(action));
    }
    fputs(actions.count ? "\n  ]" : "]", out);
}

json_t *json_read_snapshot(FILE *file)
{
    int read = 0;
    if (fscanf(file, " { \"schemaVersion\": %*[0-9], \"snapshot\":%n", &read) == EOF || read == 0)
        return NULL;
    return json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
}

static json_t *full_volume(const struct row *row)
{
    return document_volume(FROM_ROW(result_claim, row));
}

/* The details gain what depends on the time and the policy. */
static json_t *full_finding(const struct row *row)
{
    const struct result_finding *finding = FROM_ROW(result_finding, row);
    json_t *details = finding->details ? finding->details : json_null();
    if (field(details, "bytes"))
        json_object_set(details, "monthlyCost",
                        finding->monthly_cost ? finding->monthly_cost : json_null());
    if (row_optional(row, "idle_seconds").known) {
        set_text(details, "class", row_text(row, "class"));
        json_object_set_new(
            details, "formerOwner",
            document_owner(row_text(row, "owner_kind"), row_text(row, "owner_name")));
        set_int(details, "idleSeconds", row_number(row, "idle_seconds"));
        json_object_set_new(details, "dueAt", document_time(row_number(row, "due_at")));
    }
    json_t *document = document_finding(finding);
    json_object_set(document, "details", details);
    return document;
}

void format_json(FILE *out, const struct result *result)
{
    fputs("{\n  \"schemaVersion\": 1,\n  ", out);
    json_write_head(out, result);
    json_write_rows(out, result->db, "volumes", sql_report_volumes, full_volume);
    json_write_rows(out, result->db, "findings", sql_report_findings, full_finding);
    json_write_actions(out, result->actions);
    /* After a failed read, the document is left unfinished, so that nobody takes it for whole. */
    struct error unused;
    if (db_check(result->db, &unused) == 0)
        fputs("\n}\n", out);
}

void report_why_json(const struct result *result)
{
    fputs("{\n  \"schemaVersion\": 1,\n  \"snapshot\": ", stdout);
    json_write_value(stdout, document_snapshot(result));
    scoped_pool pool = {0};
    bool runs = row_flag(db_row(&pool, result->db, sql_why_runs), "runs");
    printf(",\n  \"healthy\": %s", result->summary.worst               ? "false"
                                   : result->snapshot.complete && runs ? "true"
                                                                       : "null");
    json_write_rows(stdout, result->db, "chain", sql_why_chain, document_columns);
    json_write_rows(stdout, result->db, "findings", sql_report_findings, full_finding);
    fputs("\n}\n", stdout);
}
