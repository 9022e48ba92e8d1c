/* Our own structs as records, and the SQLite rows and stored JSON that they are kept in. */
#pragma once

#include "base.h"

#include <sqlite3.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): many of these macros take names and types */

/*
 * A record is a struct with a layout, which lets it be read from a row or from stored JSON, and
 * written back. A member's name is its column's name, and in camelCase its JSON key. In JSON,
 * whatever is NULL, false or empty is left out. To give `struct thing` a layout:
 *
 *     LAYOUT(thing, MEMBER(name), NONZERO(created_at), ENUM(state, names), PART(owner, owner));
 */

/* A number that may be missing, where 0 means something else. */
struct optional {
    bool known;
    int64_t value;
};
#define KNOWN(number) ((struct optional){true, number})

typedef const struct layout *layout_function(void);

struct member {
    const char *name;
    size_t offset;
    enum member_type {
        MEMBER_TEXT,
        MEMBER_FLAG,
        MEMBER_NUMBER,
        MEMBER_NONZERO,
        MEMBER_OPTIONAL,
        MEMBER_ENUM,
        /* From here on, a column holds JSON text. */
        MEMBER_TEXTS,
        MEMBER_JSON,
        MEMBER_PART,
        MEMBER_LIST,
        MEMBER_INLINE,
    } type;
    const char *const *words;
    layout_function *layout;
    struct short_text key; /* in JSON; set when the layout is first used */
};

void members_set_keys(struct member *members);

struct layout {
    size_t size;
    const struct member *members;
};

/* clang-format off */
#define LAYOUT(record, ...) const struct layout *record##_layout(void) { \
        typedef struct record self; \
        static struct member members[] = {__VA_ARGS__, {0}}; \
        static const struct layout layout = {sizeof(self), members}; \
        if (!*members->key.text) \
            members_set_keys(members); \
        return &layout; \
    } layout_function record##_layout
#define MEMBER_AT(member) .name = #member, .offset = offsetof(self, member)
#define OF_MEMBER(member) ((self *)0)->member

/* Each of these compiles only for a member of the right type. */
#define MEMBER(member) {MEMBER_AT(member), .type = _Generic(OF_MEMBER(member), \
    const char *: MEMBER_TEXT, bool: MEMBER_FLAG, int64_t: MEMBER_NUMBER, json_t *: MEMBER_JSON, \
    struct optional: MEMBER_OPTIONAL, struct texts: MEMBER_TEXTS)}
/* A time or count of which 0 means none. */
#define NONZERO(member) {MEMBER_AT(member), .type = _Generic(OF_MEMBER(member), int64_t: MEMBER_NONZERO)}
/* `names` has a word for each value, or "" for none, and ends with NULL. */
#define ENUM(member, names) {MEMBER_AT(member), .words = names, \
    .type = _Generic(OF_MEMBER(member), unsigned: MEMBER_ENUM)}
/* Another record: under its own key, spread among these members, or as a LIST. */
#define PART(member, part) {MEMBER_AT(member), .layout = part##_layout, \
    .type = _Generic(OF_MEMBER(member), struct part: MEMBER_PART)}
#define INLINE(member, part) {MEMBER_AT(member), .layout = part##_layout, \
    .type = _Generic(OF_MEMBER(member), struct part: MEMBER_INLINE)}
#define PARTS(member, part) {MEMBER_AT(member), .layout = part##_layout, \
    .type = _Generic(OF_MEMBER(member).items, struct part *: MEMBER_LIST)}

/* FROM_JSON borrows from `object`. TO_JSON fills `object`, or a new one if that is NULL. */
#define FROM_JSON(record, pool, object) ((struct record *)record_read(pool, record##_layout(), NULL, object))
#define TO_JSON(record, pointer, object) record_write(record##_layout(), (const struct record *){pointer}, object)
/* clang-format on */

void *record_read(struct pool *pool, const struct layout *layout, void *record, json_t *object)
    __attribute__((returns_nonnull));
json_t *record_write(const struct layout *layout, const void *record, json_t *object);

/* False when the value does not fit the member. */
bool member_read(struct pool *pool, const struct member *member, void *record, json_t *value);
json_t *member_write(const struct member *member, const void *record);

/* The place of a word in the names of an enum, or -1. */
int word_index(const char *const *words, const char *word);

layout_function object_meta_layout;

/*
 * SQLite. The first error sticks: later statements do nothing and give no rows. So nothing may be
 * committed, printed or acted on before db_check has passed.
 *
 * `:name` in a statement takes ARG(name, value), or that member of ARGS(record, pointer). `$name`
 * takes what db_set gave. A parameter with no value, an argument that no parameter takes, and a
 * column that the query lacks are each a bug().
 */

struct db;

/* A private database in a temporary file, which is gone when the process ends in any way. */
struct db *db_open_private(struct error *err);
void db_close(struct db **db);
#define scoped_db __attribute__((cleanup(db_close))) struct db

sqlite3 *db_handle(struct db *db);
int db_check(const struct db *db, struct error *err);
bool db_ran_out_of_room(const struct db *db); /* on the disk of either of its files */

struct argument {
    const char *name, *text;
    struct optional number;
    const json_t *json; /* a list or object is bound as JSON text */
    const struct layout *layout;
    const void *record;
};

struct argument argument_text(const char *name, const char *text);
struct argument argument_number(const char *name, int64_t number);
struct argument argument_optional(const char *name, struct optional number);
struct argument argument_json(const char *name, const json_t *value);

/*
 * Runs statements that make views. In them, MEMBERS(record, column) stands for a column for each
 * member of the record that `column` has as JSON; those of a part are named PART_MEMBER. So a query
 * that names a member which does not exist fails when it is prepared.
 */
#define db_define(db, sql, ...) db_define_with(db, sql, ARGUMENTS(__VA_ARGS__))
#define VIEW_OF(type) ((struct argument){.name = #type, .layout = type##_layout()})
void db_define_with(struct db *db, const char *sql, const struct argument *layouts);

/* The text lasts as long as the database. */
const char *db_keep(struct db *db, char *sql);

/* For a text or a number that many statements share. */
void db_set(struct db *db, struct argument setting);

/* Where a query gave no row, `found` is false and every column is NULL. */
struct row {
    bool found;
    struct pool *pool; /* it owns all that is read from the row, and may be given more */
    struct db *db;
    const char *sql;
    struct texts columns;
    struct cell *cells;
};

NAMED_LIST(rows, struct row);

struct cursor {
    sqlite3_stmt *statement;
    struct pool pool;
    struct row row;
};

/* clang-format off */
#define ARG(name, value) _Generic((value), char *: argument_text, const char *: argument_text, \
    bool: argument_number, int: argument_number, int64_t: argument_number, \
    struct optional: argument_optional, json_t *: argument_json, const json_t *: argument_json)(#name, value)
#define ARGS(type, pointer) \
    ((struct argument){.name = #type, .layout = type##_layout(), .record = (const struct type *){pointer}})
#define ARGUMENTS(...) ((const struct argument[]){__VA_ARGS__ __VA_OPT__(,) {0}})

/* Runs every statement in `sql`, which must outlive the database: it is the key of a cache. */
#define db_run(db, sql, ...) db_run_with(db, sql, ARGUMENTS(__VA_ARGS__))

/* The first row, and all the rows of a query whose result is small. */
#define db_row(pool, db, sql, ...) db_row_with(pool, db, sql, ARGUMENTS(__VA_ARGS__))
#define db_rows(pool, db, sql, ...) db_rows_with(pool, db, sql, ARGUMENTS(__VA_ARGS__))

/* Each row, and its pool, lasts until the next. */
#define for_each_row(each, database, sql, ...) \
    for (scoped_cursor each##_cursor = cursor_open(database, sql, ARGUMENTS(__VA_ARGS__)); \
         each##_cursor.row.db; each##_cursor.row.db = NULL) \
        for (const struct row *each; (each = cursor_next(&each##_cursor));)

/* A record from the columns that have its members' names, and one from a column of JSON. */
#define FROM_ROW(record, row) ((struct record *)row_record(row, record##_layout(), NULL))
#define FROM_COLUMN(record, row, name) FROM_JSON(record, (row)->pool, row_json(row, name))
/* clang-format on */

void db_run_with(struct db *db, const char *sql, const struct argument *arguments);
const struct row *db_row_with(struct pool *pool, struct db *db, const char *sql,
                              const struct argument *arguments) __attribute__((returns_nonnull));
struct rows db_rows_with(struct pool *pool, struct db *db, const char *sql,
                         const struct argument *arguments);
struct cursor cursor_open(struct db *db, const char *sql, const struct argument *arguments);
const struct row *cursor_next(struct cursor *cursor);
void cursor_close(struct cursor *cursor);
#define scoped_cursor __attribute__((cleanup(cursor_close))) struct cursor

/* SQL's NULL reads as NULL, 0 or false. row_value gives any scalar as it is; row_json parses. */
const char *row_text(const struct row *row, const char *name);
int64_t row_number(const struct row *row, const char *name);
bool row_flag(const struct row *row, const char *name);
struct optional row_optional(const struct row *row, const char *name);
json_t *row_value(const struct row *row, const char *name);
json_t *row_json(const struct row *row, const char *name);
void *row_record(const struct row *row, const struct layout *layout, void *record)
    __attribute__((returns_nonnull));

/* NOLINTEND(bugprone-macro-parentheses) */
