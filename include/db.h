/*
 * SQLite, with JSON objects as parameters and as rows.
 *
 * The first error sticks: later statements do nothing and give no rows. So nothing may be
 * committed, printed or acted on before db_check has passed.
 *
 * `:name` in a statement takes that key of the parameters; a list or object is bound as JSON text.
 * A result column called `x_json` is parsed, and arrives as `x`.
 */
#pragma once

#include "error.h"

#include <jansson.h>
#include <sqlite3.h>
#include <stdbool.h>

struct db;

/* A private database in a temporary file, which is gone when the process ends in any way. */
struct db *db_open_private(struct error *err);
void db_close(struct db **db);
#define scoped_db __attribute__((cleanup(db_close))) struct db

sqlite3 *db_handle(struct db *db);
int db_check(const struct db *db, struct error *err);

/* Runs every statement in `sql`, which must outlive the database: it is the key of a cache. */
void db_run(struct db *db, const char *sql, const json_t *parameters);

struct rows {
    struct db *db;
    sqlite3_stmt *statement;
    json_t *row;
};

/* A query cannot be open twice at once. */
struct rows db_query(struct db *db, const char *sql, const json_t *parameters);

/* Lends a row until the next call; NULL at the end. */
json_t *rows_next(struct rows *rows);
void rows_close(struct rows *rows);
#define scoped_rows __attribute__((cleanup(rows_close))) struct rows

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name to declare */
#define for_each_row(row, database, sql, parameters)                                               \
    for (scoped_rows row##_cursor = db_query(database, sql, parameters); row##_cursor.db;          \
         row##_cursor.db = NULL)                                                                   \
        for (json_t * row; (row = rows_next(&row##_cursor));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first row as a new object, or NULL. */
json_t *db_row(struct db *db, const char *sql, const json_t *parameters);

/* Every row, in a new array: only for queries whose result is small. */
json_t *db_rows(struct db *db, const char *sql, const json_t *parameters);
