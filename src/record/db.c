#include "record.h"

#include <errno.h>

enum { LOCK_WAIT_SECONDS = 30 };

struct prepared {
    const char *sql;
    const char *tail;
    sqlite3_stmt *statement;
    struct texts columns, parameters;
};

struct db {
    sqlite3 *handle;
    struct pool pool;
    LIST(struct prepared) cache;
    size_t hints[256]; /* by the address of a query: its likely place in the cache */
    LIST(struct argument) settings;
    bool failed, full;
    struct error failure;
};

#define DAMAGED                                                                                    \
    "; it is damaged or no database, and was left as it is: restore a backup, or choose another "  \
    "file with --db"

/* SQLite gives these two the same code as a mistake in a statement. */
static bool blames_the_data(const char *message)
{
    return strstr(message, "malformed JSON") || strstr(message, "unsupported file format");
}

static const char *remedy(int code, const char *message)
{
    switch (code) {
    case SQLITE_BUSY:
        return "; another run is using it, so try again when that has ended";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return DAMAGED;
    case SQLITE_ERROR:
        return blames_the_data(message) ? DAMAGED : "; " OUR_FAULT;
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
    const char *message = sqlite3_errmsg(db->handle);
    if (!db->failed)
        error_write(&db->failure, "%s%s", message, remedy(sqlite3_errcode(db->handle), message));
    db->full |= !db->failed && (sqlite3_errcode(db->handle) == SQLITE_FULL ||
                                sqlite3_system_errno(db->handle) == ENOSPC ||
                                sqlite3_system_errno(db->handle) == EDQUOT);
    db->failed = true;
}

bool db_ran_out_of_room(const struct db *db)
{
    return db && db->full;
}

static void note_damage(struct db *db, const char *column)
{
    if (!db->failed)
        error_write(&db->failure, "a value of %s is damaged" DAMAGED, column);
    db->failed = true;
}

struct db *db_open_private(struct error *err)
{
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
    for_each (entry, (*db)->cache)
        sqlite3_finalize(entry->statement);
    sqlite3_close((*db)->handle);
    pool_clear(&(*db)->pool);
    free(*db);
    *db = NULL;
}

sqlite3 *db_handle(struct db *db)
{
    return db->handle;
}

const char *db_keep(struct db *db, char *sql)
{
    return pool_take(&db->pool, sql);
}

int db_check(const struct db *db, struct error *err)
{
    return db->failed ? error_set(err, "%s", db->failure.message) : 0;
}

struct argument argument_text(const char *name, const char *text)
{
    return (struct argument){.name = name, .text = text};
}

struct argument argument_number(const char *name, int64_t number)
{
    return (struct argument){.name = name, .number = {true, number}};
}

struct argument argument_optional(const char *name, struct optional number)
{
    return (struct argument){.name = name, .number = number};
}

struct argument argument_json(const char *name, const json_t *value)
{
    return (struct argument){.name = name, .json = value};
}

void db_set(struct db *db, struct argument setting)
{
    setting.text = pool_copy(&db->pool, setting.text);
    for_each (known, db->settings) {
        if (text_equal(known->name, setting.name)) {
            *known = setting;
            return;
        }
    }
    *list_add(&db->pool, db->settings) = setting;
}

/* It has no statement once the database has failed. */
static struct prepared prepare(struct db *db, const char *sql)
{
    struct prepared fresh = {.sql = sql, .tail = ""};
    if (db->failed)
        return fresh;
    size_t *hint = &db->hints[(uintptr_t)sql / 8 % COUNT_OF(db->hints)];
    for (size_t i = 0; i < db->cache.count; i++, *hint = (*hint + 1) % db->cache.count)
        if (db->cache.items[*hint].sql == sql)
            return db->cache.items[*hint];
    if (sqlite3_prepare_v2(db->handle, sql, -1, &fresh.statement, &fresh.tail) != SQLITE_OK) {
        fail(db);
        return (struct prepared){.sql = sql, .tail = ""};
    }
    fresh.tail += strspn(fresh.tail, " \n");
    for (int i = 0; i < sqlite3_column_count(fresh.statement); i++)
        *list_add(&db->pool, fresh.columns) =
            pool_copy(&db->pool, allocated((char *)sqlite3_column_name(fresh.statement, i)));
    for (int i = 1; i <= sqlite3_bind_parameter_count(fresh.statement); i++)
        *list_add(&db->pool, fresh.parameters) =
            pool_copy(&db->pool, text_or(sqlite3_bind_parameter_name(fresh.statement, i), "?"));
    return *list_add(&db->pool, db->cache) = fresh;
}

/* The value of a parameter or a column. Most are plain text, which need not become JSON. */
struct cell {
    const char *text;
    json_t *value;
};

static struct cell text_cell(const char *text)
{
    return text_is_ascii(text) ? (struct cell){.text = text}
                               : (struct cell){.value = text_to_json(text)};
}

static int bind_cell(sqlite3_stmt *statement, int index, struct cell cell)
{
    const json_t *value = cell.value;
    const char *text = cell.text ? cell.text : json_string_value(value);
    if (text)
        return sqlite3_bind_text(statement, index, text, -1, SQLITE_TRANSIENT);
    if (json_is_null(value))
        return sqlite3_bind_null(statement, index);
    if (json_is_real(value))
        return sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, index, value_number(value, json_is_true(value)));
    return sqlite3_bind_text(statement, index, json_text(value, JSON_COMPACT), -1, free);
}

static bool find_member(const struct layout *layout, const void *record, const char *name,
                        struct cell *cell)
{
    for (const struct member *member = layout->members; member->name; member++) {
        const void *place = (const char *)record + member->offset;
        if (member->type == MEMBER_INLINE) {
            if (find_member(member->layout(), place, name, cell))
                return true;
        } else if (text_equal(member->name, name)) {
            *cell = member->type == MEMBER_TEXT
                        ? text_cell(*(const char *const *)place)
                        : (struct cell){.value = member_write(member, record)};
            return true;
        }
    }
    return false;
}

/* True if the argument has a value for that parameter. The caller then owns the cell's JSON. */
static bool find_value(const struct argument *argument, const char *name, struct cell *cell)
{
    if (argument->layout)
        return find_member(argument->layout, argument->record, name, cell);
    if (!text_equal(argument->name, name))
        return false;
    if (argument->json)
        cell->value = json_incref((json_t *)argument->json);
    else if (argument->number.known)
        cell->value = json_integer(argument->number.value);
    else
        *cell = text_cell(argument->text);
    return true;
}

/* Marks in `used` each argument that a parameter takes. The first that fits wins. */
static void bind(struct db *db, const struct prepared *entry, const struct argument *arguments,
                 uint64_t *used)
{
    for (int index = (int)entry->parameters.count; index > 0; index--) {
        const char *name = entry->parameters.items[index - 1];
        struct cell cell = {0};
        bool found = false;
        for (size_t i = 0; *name == '$' && !found && i < db->settings.count; i++)
            found = find_value(&db->settings.items[i], name + 1, &cell);
        for (unsigned i = 0; *name == ':' && !found && arguments[i].name; i++)
            if ((found = find_value(&arguments[i], name + 1, &cell)))
                *used |= 1ULL << i;
        if (!found)
            bug("no value was given for %s in: %.200s", name, entry->sql);
        if (bind_cell(entry->statement, index, cell) != SQLITE_OK)
            fail(db);
        json_decref(cell.value);
    }
}

static void check_all_used(const struct db *db, const char *sql, const struct argument *arguments,
                           uint64_t used)
{
    for (unsigned i = 0; arguments[i].name && !db->failed; i++)
        if (!(used & 1ULL << i))
            bug("a query has no parameter :%s: %.200s", arguments[i].name, sql);
}

static bool step(struct db *db, sqlite3_stmt *statement)
{
    if (!statement || db->failed)
        return false;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        fail(db);
    return code == SQLITE_ROW;
}

void db_run_with(struct db *db, const char *sql, const struct argument *arguments)
{
    uint64_t used = 0;
    for (struct prepared entry = {.tail = sql}; *entry.tail;) {
        entry = prepare(db, entry.tail);
        bind(db, &entry, arguments, &used);
        while (step(db, entry.statement))
            continue;
        sqlite3_reset(entry.statement);
    }
    check_all_used(db, sql, arguments, used);
}

struct cursor cursor_open(struct db *db, const char *sql, const struct argument *arguments)
{
    uint64_t used = 0;
    struct prepared entry = prepare(db, sql);
    if (sqlite3_stmt_busy(entry.statement))
        bug("a query is open twice: %.200s", sql);
    bind(db, &entry, arguments, &used);
    check_all_used(db, sql, arguments, used);
    return (struct cursor){.statement = entry.statement,
                           .row = {.db = db, .sql = sql, .columns = entry.columns}};
}

static bool read_cell(struct cell *cell, struct pool *pool, sqlite3_value *column)
{
    int type = sqlite3_value_type(column);
    if (type == SQLITE_NULL)
        return true;
    if (type == SQLITE_INTEGER)
        return (cell->value = pool_json(pool, json_integer(sqlite3_value_int64(column))));
    if (type == SQLITE_FLOAT)
        return (cell->value = pool_json(pool, json_real(sqlite3_value_double(column))));
    const char *text = (const char *)sqlite3_value_text(column);
    if (text_is_ascii(text))
        return (cell->text = pool_copy(pool, text));
    cell->value = pool_json(pool, json_string(text));
    return (cell->text = json_string_value(cell->value));
}

static struct row fetch(struct cursor *cursor, struct pool *pool)
{
    struct row row = cursor->row;
    row.pool = pool;
    row.found = step(row.db, cursor->statement);
    row.cells = row.found ? pool_alloc(pool, row.columns.count * sizeof *row.cells) : NULL;
    for (size_t i = 0; row.found && i < row.columns.count; i++)
        if (!read_cell(&row.cells[i], pool, sqlite3_column_value(cursor->statement, (int)i)))
            note_damage(row.db, row.columns.items[i]);
    return row;
}

const struct row *cursor_next(struct cursor *cursor)
{
    pool_clear(&cursor->pool);
    cursor->row = fetch(cursor, &cursor->pool);
    return cursor->row.found ? &cursor->row : NULL;
}

void cursor_close(struct cursor *cursor)
{
    sqlite3_reset(cursor->statement);
    pool_clear(&cursor->pool);
}

const struct row *db_row_with(struct pool *pool, struct db *db, const char *sql,
                              const struct argument *arguments)
{
    scoped_cursor cursor = cursor_open(db, sql, arguments);
    struct row *row = pool_alloc(pool, sizeof *row);
    *row = fetch(&cursor, pool);
    return row;
}

struct rows db_rows_with(struct pool *pool, struct db *db, const char *sql,
                         const struct argument *arguments)
{
    scoped_cursor cursor = cursor_open(db, sql, arguments);
    struct rows rows = {0};
    for (struct row row; (row = fetch(&cursor, pool)).found;)
        *list_add(pool, rows) = row;
    return rows;
}

/* NULL where there is no row. */
static struct cell *cell_named(const struct row *row, const char *name)
{
    /* A database that has failed gives rows with no columns at all. */
    if (!row->columns.items)
        return NULL;
    for_each (known, row->columns)
        if (text_equal(*known, name))
            return row->found ? &row->cells[known - row->columns.items] : NULL;
    bug("a query has no column %s: %.200s", name, row->sql);
}

json_t *row_value(const struct row *row, const char *name)
{
    struct cell *cell = cell_named(row, name);
    if (cell && cell->text && !cell->value)
        cell->value = pool_json(row->pool, json_string_nocheck(cell->text));
    return cell ? cell->value : NULL;
}

const char *row_text(const struct row *row, const char *name)
{
    const struct cell *cell = cell_named(row, name);
    return cell ? cell->text : NULL;
}

int64_t row_number(const struct row *row, const char *name)
{
    return value_number(row_value(row, name), 0);
}

bool row_flag(const struct row *row, const char *name)
{
    return row_number(row, name) != 0;
}

struct optional row_optional(const struct row *row, const char *name)
{
    return (struct optional){json_is_number(row_value(row, name)), row_number(row, name)};
}

json_t *row_json(const struct row *row, const char *name)
{
    const char *text = row_text(row, name);
    if (!text)
        return row_value(row, name);
    json_t *value = pool_json(row->pool, json_from_text(text));
    if (!value)
        note_damage(row->db, name);
    return value;
}

void *row_record(const struct row *row, const struct layout *layout, void *record)
{
    record = record ? record : pool_alloc(row->pool, layout->size);
    for (const struct member *member = layout->members; member->name; member++) {
        void *place = (char *)record + member->offset;
        const char *text = member->type == MEMBER_TEXT ? row_text(row, member->name) : NULL;
        if (text)
            *(const char **)place = text;
        else if (member->type == MEMBER_INLINE)
            row_record(row, member->layout(), place);
        else if (!member_read(row->pool, member, record,
                              member->type >= MEMBER_TEXTS ? row_json(row, member->name)
                                                           : row_value(row, member->name)))
            note_damage(row->db, member->name);
    }
    return record;
}
