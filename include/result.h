/* A stored snapshot's result, which is all that a report reads. */
#pragma once

#include "db.h"

#include <stdint.h>

struct result {
    struct db *db;
    json_t *stored;   /* the row of result_snapshot */
    json_t *snapshot; /* these two as the JSON output has them */
    json_t *summary;
};

/* `snapshot` 0 is the newest. `named` narrows it to some namespaces, unless it is empty. */
int result_load(struct result *result, struct db *db, int64_t snapshot, json_t *named,
                struct error *err);
void result_drop(struct result *result);
#define scoped_result __attribute__((cleanup(result_drop))) struct result

/* 1 for info, 2 for warning, 3 for critical; 0 for any other word. */
int severity_weight(const char *severity);
int result_worst_weight(const struct result *result);

/* The public forms of a row of shown_volume and of shown_finding, and of a time, 0 being null. */
json_t *result_volume(const json_t *row);
json_t *result_finding(const json_t *row);
json_t *result_time(int64_t time);

/* Of a row of shown_action or of the journal. */
json_t *result_action(const json_t *row);

/* The totals in one line, which holds no text from the cluster; and which snapshot this is. */
char *result_headline(const struct result *result);
char *result_origin(const struct result *result);

/* Made with a pod's service account, so its reader has a log, and not the database. */
bool result_is_of_job(const struct result *result);

/* NAMESPACE/NAME, or NAME alone. */
char *result_name(const json_t *row);
