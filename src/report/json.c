#include "formats.h"

#include "embedded.h"
#include "field.h"

/* ASCII only, because jansson lets the control characters from U+0080 on through. */
enum { OUTPUT_FLAGS = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

static int write_piece(const char *piece, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++) {
        if (piece[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(piece[i], out);
    }
    return 0;
}

void json_write_value(FILE *out, const json_t *value)
{
    json_dump_callback(value, write_piece, out, OUTPUT_FLAGS);
}

void json_print_document(const json_t *document)
{
    json_dump_callback(document, write_piece, stdout, OUTPUT_FLAGS | JSON_INDENT(2));
    putchar('\n');
}

void json_write_rows(FILE *out, struct db *db, const char *key, const char *sql,
                     json_t *(*convert)(const json_t *))
{
    size_t count = 0;
    fprintf(out, ",\n  \"%s\": [", key);
    for_each_row (row, db, sql, NULL) {
        scoped_json *value = convert ? convert(row) : json_incref(row);
        fputs(count++ ? ",\n    " : "\n    ", out);
        json_write_value(out, value);
    }
    fputs(count ? "\n  ]" : "]", out);
}

json_t *json_read_snapshot(FILE *file)
{
    int read = 0;
    if (fscanf(file, " { \"schemaVersion\": %*[0-9], \"snapshot\":%n", &read) == EOF || read == 0)
        return NULL;
    return json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
}

void format_json(FILE *out, const struct result *result)
{
    fputs("{\n  \"schemaVersion\": 1,\n  \"snapshot\": ", out);
    json_write_value(out, result->snapshot);
    fputs(",\n  \"summary\": ", out);
    json_write_value(out, result->summary);
    json_write_rows(out, result->db, "volumes", sql_result_volumes, result_volume);
    json_write_rows(out, result->db, "findings", sql_result_findings, result_finding);
    json_write_rows(out, result->db, "actions", sql_result_actions, result_action);
    /* After a failed read, the document is left unfinished, so that nobody takes it for whole. */
    struct error unused;
    if (db_check(result->db, &unused) == 0)
        fputs("\n}\n", out);
}
