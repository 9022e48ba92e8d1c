/* The SQL functions that queries on the working database use. */
#include "embedded.h"
#include "facts.h"

/* SQLite has already checked the number of arguments. */
#define UNUSED __attribute__((unused))

static const char *first_text(sqlite3_value **arguments)
{
    return text_or((const char *)sqlite3_value_text(arguments[0]), "");
}

static void in_scope(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int(call, scope_covers(sqlite3_user_data(call), first_text(arguments)));
}

/* "Notebook.kubeflow.org" gives "Notebook". */
static void kind_name(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    const char *id = first_text(arguments);
    sqlite3_result_text(call, id, (int)strcspn(id, "."), SQLITE_TRANSIENT);
}

/* "StatefulSet" gives "StatefulSet.apps". */
static void kind_id(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    const struct kind *kind = kind_built_in(first_text(arguments));
    sqlite3_result_text(call, kind ? kind->id : NULL, -1, SQLITE_STATIC);
}

/* "db-3" gives "db", and "db" gives NULL. */
static void name_stem(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    size_t length = 0;
    int64_t ordinal = 0;
    if (ordinal_split(first_text(arguments), &length, &ordinal))
        sqlite3_result_text(call, first_text(arguments), (int)length, SQLITE_TRANSIENT);
}

/* "data-my-db" gives ["my-db", "db"]: the sets whose template could have made that stem. */
static void name_tails(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    scoped_json *tails = json_array();
    for (const char *dash = first_text(arguments); (dash = strchr(dash, '-')); dash++)
        json_array_append_new(tails, json_string(dash + 1));
    sqlite3_result_text(call, json_dumps(tails, JSON_COMPACT), -1, free);
}

static void distance(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_int(call, (int)text_distance(first_text(arguments), first_text(arguments + 1)));
}

static void key_below(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_result_text(call, storage_key_below(first_text(arguments), first_text(arguments + 1)),
                        -1, free);
}

/* "csi.trident.netapp.io" and "driver.longhorn.io" keep their records in the rest of their name. */
static bool is_drivers_group(const char *group, const char *driver)
{
    scoped_text *without_csi = text_replace(driver, "csi.", "");
    scoped_text *bare = text_replace(without_csi, "driver.", "");
    return *group && (text_equal(group, driver) || text_equal(group, bare));
}

/*
 * A name that a person chose proves less than one with a UUID: its consumer may have it too. A
 * driver's workloads add words to the name, but so do people for their own custom resources.
 */
static bool is_named_after(const char *name, const char *volume, const struct kind *kind)
{
    bool is_volume = strstr(kind->name, "Volume");
    if (!text_find_uuid(volume, strlen(volume)))
        return is_volume && *volume && text_equal(name, volume);
    return strchr(kind->group, '.') ? text_equal(name, volume) : text_starts_with(name, volume);
}

/* is_record_of(kind, name, volume, storage): is that object the driver's own record of the volume?
 */
static void is_record_of(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    scoped_pool pool = {0};
    struct kind kind = kind_parse(&pool, first_text(arguments));
    const char *name = first_text(arguments + 1);
    const json_t *storage = pool_json(&pool, json_from_text(first_text(arguments + 3)));
    sqlite3_result_int(call, is_drivers_group(kind.group, field_string(storage, "driver")) ||
                                 is_named_after(name, first_text(arguments + 2), &kind) ||
                                 is_named_after(name, field_string(storage, "handle"), &kind));
}

/* sum() fails when it overflows, and any tenant can ask for 1e30 bytes. */
static void saturating_step(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
    int64_t *total = allocated(sqlite3_aggregate_context(call, sizeof *total));
    if (__builtin_add_overflow(*total, sqlite3_value_int64(arguments[0]), total))
        *total = INT64_MAX;
}

static void saturating_total(sqlite3_context *call)
{
    const int64_t *total = sqlite3_aggregate_context(call, 0);
    sqlite3_result_int64(call, total ? *total : 0);
}

void snapshot_prepare(struct db *db)
{
    sqlite3 *handle = db_handle(db);
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(handle, "kind_name", 1, flags, NULL, kind_name, NULL, NULL);
    sqlite3_create_function(handle, "kind_id", 1, flags, NULL, kind_id, NULL, NULL);
    sqlite3_create_function(handle, "name_stem", 1, flags, NULL, name_stem, NULL, NULL);
    sqlite3_create_function(handle, "name_tails", 1, flags, NULL, name_tails, NULL, NULL);
    sqlite3_create_function(handle, "distance", 2, flags, NULL, distance, NULL, NULL);
    sqlite3_create_function(handle, "key_below", 2, flags, NULL, key_below, NULL, NULL);
    sqlite3_create_function(handle, "is_record_of", 4, flags, NULL, is_record_of, NULL, NULL);
    sqlite3_create_function(handle, "saturating_sum", 1, flags, NULL, NULL, saturating_step,
                            saturating_total);
    db_run(db, sql_working_schema);
    db_define(db, sql_views_of_scan, VIEW_OF(object_facts), VIEW_OF(owner_reference),
              VIEW_OF(claim_facts), VIEW_OF(volume_facts), VIEW_OF(namespace_facts),
              VIEW_OF(pod_facts), VIEW_OF(set_facts), VIEW_OF(minor_facts), VIEW_OF(pod_use),
              VIEW_OF(snapshot_facts));
}

void snapshot_set_scope(struct db *db, const struct scope *scope)
{
    sqlite3_create_function(db_handle(db), "in_scope", 1, SQLITE_UTF8, (void *)scope, in_scope,
                            NULL, NULL);
}
