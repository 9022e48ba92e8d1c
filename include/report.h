/* Prints stored results for people, on standard output, a row at a time. */
#pragma once

#include "result.h"

/* `same_source` repeats the flags, such as --db, that a suggested command needs. */
typedef void table_printer(const struct result *result, const char *same_source);
table_printer report_table, report_check_table, report_plan_table, report_applied_table;

/* The parts that those tables share. `action` is from result_action. */
void report_overview(const struct result *result);
void report_findings(const struct result *result);
void report_notes(const json_t *snapshot);
void report_actions(const struct result *result);
void report_action(const json_t *action);

void report_quarantine_table(json_t *volumes);

void report_doctor_table(const json_t *diagnosis);

/* The newest snapshot that covered the namespace's claims; 0 when there is none. */
int64_t explain_pick_snapshot(struct db *db, const char *namespace);

/* The explanation of one claim, as the JSON output has it. `claim` has namespace and name. */
json_t *explain_load(const struct result *result, json_t *claim, struct error *err);
void explain_table(const json_t *explanation);

void history_load(struct db *db, int64_t limit, json_t *named);
void history_json(struct db *db);
void history_table(struct db *db);
