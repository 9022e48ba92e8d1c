/* The functions that the queries in sql/ may call. The views use none, so any SQLite reads them. */
#pragma once

#include "db.h"

void functions_define(struct db *db);

/* Sets what in_scope(namespace) answers. */
void functions_set_scope(struct db *db, json_t *scope);
