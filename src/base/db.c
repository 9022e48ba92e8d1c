#include "db.h"

#include "field.h"
#include "text.h"

#include <string.h>

enum { LOCK_WAIT_SECONDS = 30 };

struct prepared {
    const char *sql;
    const char *tail;
    sqlite3_stmt *statement;
    struct prepared *next;
};

struct db {
    sqlite3 *handle;
    struct prepared *cache;
    bool failed;
    struct error failure;
};

static const char *remedy(int code)
{
    switch (code) {
    case SQLITE_BUSY:
        return "; another run is using it, so try again when that has ended";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "; it is damaged or no database, and was left as it is: restore a backup, or choose "
               "another file with --db";
    case SQLITE_ERROR:
        return "; it may be damaged or edited: restore a backup, or choose another file with --db";
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return "; its folder and $TMPDIR must exist, be writable and have room";
    default:
        return "";
    }
}

static void fail(struct db *db)
{
    if (!db->failed)
        error_write(&db->failure, "%s%s", sqlite3_errmsg(db->handle),
                    remedy(sqlite3_errcode(db->handle)));
    db->failed = true;
}

struct db *db_open_private(struct error *err)
{
    /* The statistics cost a lock at each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct db *db = allocated(calloc(1, sizeof *db));
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &db->handle, flags, NULL) != SQLITE_OK) {
        error_write(err, "opening a temporary database: %s", sqlite3_errmsg(db->handle));
        db_close(&db);
        return NULL;
    }
    sqlite3_busy_timeout(db->handle, LOCK_WAIT_SECONDS * 1000);
    return db;
}

void db_close(struct db **db)
{
    if (!*db)
        return;
    for (struct prepared *entry = (*db)->cache, *next; entry; entry = next) {
        next = entry->next;
        sqlite3_finalize(entry->statement);
        free(entry);
    }
    sqlite3_close((*db)->handle);
    free(*db);
    *db = NULL;
}

sqlite3 *db_handle(struct db *db)
{
    return db->handle;
}

int db_check(const struct db *db, struct error *err)
{
    return db->failed ? error_set(err, "%s", db->failure.message) : 0;
}

static const struct prepared *prepare(struct db *db, const char *sql)
{
    if (db->failed)
        return NULL;
    for (const struct prepared *entry = db->cache; entry; entry = entry->next)
        if (entry->sql == sql)
            return entry;
    struct prepared fresh = {.sql = sql, .next = db->cache};
    if (sqlite3_prepare_v2(db->handle, sql, -1, &fresh.statement, &fresh.tail) != SQLITE_OK) {
        fail(db);
        return NULL;
    }
    fresh.tail += strspn(fresh.tail, " \n");
    db->cache = allocated(malloc(sizeof fresh));
    *db->cache = fresh;
    return db->cache;
}

static int bind_value(sqlite3_stmt *statement, int index, const json_t *value)
{
    if (!value || json_is_null(value))
        return sqlite3_bind_null(statement, index);
    if (json_is_string(value))
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_TRANSIENT);
    if (json_is_integer(value))
        return sqlite3_bind_int64(statement, index, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_boolean(value))
        return sqlite3_bind_int(statement, index, json_is_true(value));
    return sqlite3_bind_text(statement, index, allocated(json_dumps(value, JSON_COMPACT)), -1,
                             free);
}

struct rows db_query(struct db *db, const char *sql, const json_t *parameters)
{
    const struct prepared *entry = prepare(db, sql);
    sqlite3_stmt *statement = entry ? entry->statement : NULL;
    for (int index = sqlite3_bind_parameter_count(statement); index > 0; index--) {
        const char *name = sqlite3_bind_parameter_name(statement, index) + 1;
        if (bind_value(statement, index, json_object_get(parameters, name)) != SQLITE_OK)
            fail(db);
    }
    return (struct rows){.db = db, .statement = statement};
}

static bool step(struct rows *rows)
{
    if (!rows->statement || rows->db->failed)
        return false;
    int code = sqlite3_step(rows->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        fail(rows->db);
    return code == SQLITE_ROW;
}

void db_run(struct db *db, const char *sql, const json_t *parameters)
{
    for (const struct prepared *entry; *sql && (entry = prepare(db, sql)); sql = entry->tail) {
        scoped_rows rows = db_query(db, sql, parameters);
        while (step(&rows))
            continue;
    }
}

static json_t *column_value(sqlite3_stmt *statement, int column, bool is_json)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return is_json ? json_loads(text, JSON_DECODE_ANY, NULL) : json_string(text);
    }
    }
}

json_t *rows_next(struct rows *rows)
{
    json_decref(rows->row);
    rows->row = step(rows) ? json_object() : NULL;
    for (int column = 0; rows->row && column < sqlite3_column_count(rows->statement); column++) {
        const char *name = sqlite3_column_name(rows->statement, column);
        bool is_json = text_ends_with(name, "_json");
        char key[64];
        size_t length = strnlen(name, sizeof key - 1) - (is_json ? strlen("_json") : 0);
        *(char *)mempcpy(key, name, length) = '\0';
        json_t *value = column_value(rows->statement, column, is_json);
        if (json_object_set_new_nocheck(rows->row, key, value) < 0 && !rows->db->failed) {
            error_write(&rows->db->failure, "a value of %s is damaged%s", key,
                        remedy(SQLITE_CORRUPT));
            rows->db->failed = true;
        }
    }
    return rows->row;
}

void rows_close(struct rows *rows)
{
    sqlite3_reset(rows->statement);
    json_decref(rows->row);
}

json_t *db_row(struct db *db, const char *sql, const json_t *parameters)
{
    scoped_rows rows = db_query(db, sql, parameters);
    return json_incref(rows_next(&rows));
}

json_t *db_rows(struct db *db, const char *sql, const json_t *parameters)
{
    json_t *all = json_array();
    for_each_row (row, db, sql, parameters)
        json_array_append(all, row);
    return all;
}
