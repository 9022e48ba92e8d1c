/* All that stranded prints or saves, for people and for programs. It never uses the network. */
#pragma once

#include "actions.h"

/* Each format writes a result a row at a time. */
typedef void format_writer(FILE *out, const struct result *result);
format_writer format_json, format_html, format_csv, format_markdown, format_prometheus;

struct format {
    const char *name, *extension;
    format_writer *write;
};

/* NULL for any other name, "table" included. */
const struct format *format_find(const char *name);

/* Copies what only format_html shows out of the history, which must still be open. */
void report_load_page(const struct result *result);

/* Writes FOLDER/latest.* and keeps the newest `keep` reports in FOLDER/archive. */
int folder_save(const char *folder, int64_t keep, const struct result *result, struct error *err);

/* Removes all but the newest `keep` reports of its archive, and gives how many went. */
int64_t folder_prune(const char *folder, int64_t keep);

/* Copies FOLDER/latest.* of that format to standard output. */
int folder_print_latest(const char *folder, const struct format *format, bool *complete,
                        struct error *err);

/* The totals in one line, which holds no text from the cluster. */
char *report_headline(const struct result *result);

/* For people. `same_source` repeats the flags, such as --db, that a suggested command needs. */
void report_table(const struct result *result, const char *same_source);
void report_summary(const struct result *result);
void report_forecast(const struct result *result, int64_t days, bool as_json);
void report_why_table(const struct result *result);
void report_why_json(const struct result *result);
void report_check_table(const struct result *result);
void report_cleanup_table(const struct result *result, bool applied);

void report_restorables(struct restorables volumes, bool as_json);
void report_restore(const struct action *action, bool as_json);

/* These load first, so that the history can be unlocked before a slow reader gets the output. */
const struct explanation *report_explanation_load(struct result *result, struct object_meta claim,
                                                  struct error *err);
void report_explanation_json(const struct explanation *story);
void report_explanation_table(const struct explanation *story);
struct actions report_history_load(struct pool *pool, struct db *db, int64_t limit,
                                   struct texts namespaces);
/* `all` has the newest first. `format` is JSON, CSV, or NULL for the table. */
void report_audit(struct actions all, int64_t since, const struct format *format);
void report_history_json(struct db *db, struct actions actions);
void report_history_table(struct db *db, struct actions actions);

struct doctor_check {
    const char *name;
    enum check_status { CHECK_OK, CHECK_WARNING, CHECK_FAILED } status;
    const char *message;
};

struct doctor_report {
    LIST(struct doctor_check) checks;
    struct survey survey;
    const char *user;
    const char *rbac[PURPOSE_CLEAN + 1]; /* that is missing, as YAML; NULL without a survey */
};
void report_doctor_json(const struct doctor_report *report);
void report_doctor_table(const struct doctor_report *report);

/* Text on standard output: made printable, wrapped to the width, and coloured on a terminal. */

enum style { PLAIN, BOLD, DIM, YELLOW, RED };

/* A paragraph. A word is never broken, so that names can be copied. */
void terminal_print(enum style style, int indent, const char *format, ...) PRINTF_LIKE(3);

/* A label, and a paragraph that hangs `indent` columns in. */
void terminal_field(const char *label, int indent, const char *format, ...) PRINTF_LIKE(3);
