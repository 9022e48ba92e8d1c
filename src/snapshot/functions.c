#include "functions.h"

#include "field.h"
#include "member.h"
#include "scope.h"
#include "text.h"

#include <string.h>

static const char *argument_text(sqlite3_value **arguments)
{
    return text_or((const char *)sqlite3_value_text(arguments[0]), "");
}

static void in_scope(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_int(call, scope_covers(sqlite3_user_data(call), argument_text(arguments)));
}

/* "Notebook.kubeflow.org" gives "Notebook". */
static void kind_name(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *id = argument_text(arguments);
    sqlite3_result_text(call, id, (int)strcspn(id, "."), SQLITE_TRANSIENT);
}

/* "db-3" gives "db", and "db" gives NULL. */
static void name_stem(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    size_t length = 0;
    int64_t ordinal = 0;
    if (member_split(argument_text(arguments), &length, &ordinal))
        sqlite3_result_text(call, argument_text(arguments), (int)length, SQLITE_TRANSIENT);
}

/* "data-my-db" gives ["my-db", "db"]: the sets whose template could have made that stem. */
static void name_tails(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    scoped_json *tails = json_array();
    for (const char *dash = argument_text(arguments); (dash = strchr(dash, '-')); dash++)
        json_array_append_new(tails, json_string(dash + 1));
    sqlite3_result_text(call, json_dumps(tails, JSON_COMPACT), -1, free);
}

/* sum() fails when it overflows, and any tenant can ask for 1e30 bytes. */
static void saturating_step(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    int64_t *total = allocated(sqlite3_aggregate_context(call, sizeof *total));
    if (__builtin_add_overflow(*total, sqlite3_value_int64(arguments[0]), total))
        *total = INT64_MAX;
}

static void saturating_total(sqlite3_context *call)
{
    const int64_t *total = sqlite3_aggregate_context(call, 0);
    sqlite3_result_int64(call, total ? *total : 0);
}

void functions_define(struct db *db)
{
    sqlite3 *handle = db_handle(db);
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(handle, "kind_name", 1, flags, NULL, kind_name, NULL, NULL);
    sqlite3_create_function(handle, "name_stem", 1, flags, NULL, name_stem, NULL, NULL);
    sqlite3_create_function(handle, "name_tails", 1, flags, NULL, name_tails, NULL, NULL);
    sqlite3_create_function(handle, "saturating_sum", 1, flags, NULL, NULL, saturating_step,
                            saturating_total);
}

static void scope_release(void *scope)
{
    json_decref(scope);
}

void functions_set_scope(struct db *db, json_t *scope)
{
    sqlite3_create_function_v2(db_handle(db), "in_scope", 1, SQLITE_UTF8, json_incref(scope),
                               in_scope, NULL, NULL, scope_release);
}
