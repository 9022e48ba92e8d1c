/* The formats for programs and for pages. Each writes a stored result, a row at a time. */
#pragma once

#include "result.h"

#include <stdio.h>

typedef void format_writer(FILE *out, const struct result *result);
format_writer format_json, format_html, format_csv, format_markdown, format_prometheus;

struct format {
    const char *name;
    const char *extension;
    format_writer *write;
};

/* Ends with an empty row. */
extern const struct format formats[];

/* NULL for any other name, "table" included. */
const struct format *format_find(const char *name);

/* Writes FOLDER/latest.* and keeps the newest `keep` reports in FOLDER/archive. */
int folder_save(const char *folder, int64_t keep, const struct result *result, struct error *err);

/* Copies FOLDER/latest.* of that format to standard output. */
int folder_print_latest(const char *folder, const struct format *format, bool *complete,
                        struct error *err);

/* The `snapshot` of a file that format_json wrote, without reading the rest; or NULL. */
json_t *json_read_snapshot(FILE *file);

/*
 * For JSON that is written piece by piece. It is safe on a terminal, and inside a script element.
 */
void json_write_value(FILE *out, const json_t *value);
void json_write_rows(FILE *out, struct db *db, const char *key, const char *sql,
                     json_t *(*convert)(const json_t *));
void json_print_document(const json_t *document);
