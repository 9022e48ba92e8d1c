/* What pruning shares with the opening of the history. */
#pragma once

#include "history.h"

int64_t history_number(struct db *db, const char *sql, const char *column);

/* Takes the write lock, and leaves the format as it is. */
int history_lock(struct db *db, const char *path, struct error *err);

/* By history.keep, and then by history.maxSize. */
void history_prune(struct db *db, const struct policy *policy, enum source_type source);
