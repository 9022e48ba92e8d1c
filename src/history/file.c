/* Opens the history: its lock, its format and its health. */
#include "file.h"

#include "embedded.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x53545244 };

/* Format N is made by the first N of these. A released one is never edited. */
static const char *const migrations[] = {
    file_001_snapshots_sql, file_002_journal_sql, file_003_told_sql,      file_004_quarantine_sql,
    file_005_notified_sql,  file_006_lean_sql,    file_007_life_cycle_sql};

int64_t history_number(struct db *db, const char *sql, const char *column)
{
    scoped_pool pool = {0};
    return row_number(db_row(&pool, db, sql), column);
}

static void attach(struct db *db, const char *path)
{
    /* With "./" in front, SQLite takes no name for a URI or for ":memory:". */
    scoped_text *plain = text_format("%s%s", path && *path != '/' ? "./" : "", text_or(path, ""));
    scoped_json *bytes = json_string_nocheck(plain);
    db_run(db, sql_file_attach, ARG(path, bytes));
}

static void migrate(struct db *db, int64_t from, int64_t to)
{
    for (int64_t next = from; next < to; next++)
        db_run(db, migrations[next]);
}

static int damaged(const char *evidence, struct error *err)
{
    return error_set(err,
                     "it is damaged (%.200s), and was left as it is: restore a backup, or choose "
                     "another file with --db",
                     evidence);
}

/* Once the file is known to have its format's columns, a statement that fails is our own fault. */
static int check_columns(struct db *db, int64_t format, struct error *err)
{
    scoped_pool pool = {0};
    scoped_db *model = db_open_private(err);
    if (!model)
        return -1;
    attach(model, NULL);
    migrate(model, 0, format);
    json_t *found = row_json(db_row(&pool, db, sql_file_columns), "columns");
    json_t *expected = row_json(db_row(&pool, model, sql_file_columns), "columns");
    if (db_check(db, err) < 0 || db_check(model, err) < 0)
        return -1;
    for_each_item (column, expected)
        if (!array_has_text(found, json_string_value(column)))
            return damaged(pool_format(&pool, "it lacks %s", json_string_value(column)), err);
    return 0;
}

/* Gives the format, where 0 is an empty file, or -1. */
static int64_t read_format(struct db *db, struct error *err)
{
    int64_t application = history_number(db, sql_file_application, "application_id");
    int64_t format = history_number(db, sql_file_format, "user_version");
    int64_t tables = history_number(db, sql_file_table_count, "tables");
    if (db_check(db, err) < 0)
        return -1;
    if (application == APPLICATION_ID ? format < 1 : application || format || tables)
        return error_set(err, "it is not a stranded database; choose another file with --db");
    if (format > (int64_t)COUNT_OF(migrations))
        return error_set(err,
                         "a newer release of stranded wrote it (format %lld; this one reads up "
                         "to %zu); upgrade stranded",
                         (long long)format, COUNT_OF(migrations));
    return format > 0 && check_columns(db, format, err) < 0 ? -1 : format;
}

static void define_views(struct db *db)
{
    db_define(db, sql_views_of_history, VIEW_OF(claim_memory), VIEW_OF(claim_facts),
              VIEW_OF(volume_facts), VIEW_OF(set_facts), VIEW_OF(minor_facts), VIEW_OF(coverage),
              VIEW_OF(volume_details), VIEW_OF(revert), VIEW_OF(action_details));
}

/* A command that only reads leaves the file as it is. */
static int upgrade_a_copy(struct db *db, const char *path, int64_t format, struct error *err)
{
    scoped_db *original = db_open_private(err);
    if (!original)
        return -1;
    attach(original, path);
    db_run(db, sql_file_commit);
    db_run(db, sql_file_detach);
    attach(db, NULL);
    sqlite3_backup *copy =
        sqlite3_backup_init(db_handle(db), "history", db_handle(original), "history");
    bool whole = copy && sqlite3_backup_step(copy, -1) == SQLITE_DONE;
    if (sqlite3_backup_finish(copy) != SQLITE_OK || !whole)
        return error_set(err, "copying it to $TMPDIR, to read its older format: %s",
                         sqlite3_errmsg(db_handle(db)));
    db_run(db, sql_file_begin_reading);
    migrate(db, format, COUNT_OF(migrations));
    return 0;
}

int history_open_for_reading(struct db *db, const char *path, struct error *err)
{
    if (access(path, R_OK) < 0)
        return error_set(err, "%s%s", strerror(errno),
                         errno == ENOENT ? "; run stranded scan first" : "");
    attach(db, path);
    db_run(db, sql_file_begin_reading);
    int64_t format = read_format(db, err);
    if (format == 0)
        return error_set(err, "it holds no scan; run stranded scan first");
    if (format < 0 ||
        (format < (int64_t)COUNT_OF(migrations) && upgrade_a_copy(db, path, format, err) < 0))
        return -1;
    define_views(db);
    return 0;
}

static int check_cluster(struct db *db, const struct origin *origin, struct error *err)
{
    scoped_pool pool = {0};
    const struct row *known = db_row(&pool, db, sql_file_cluster);
    bool by_uid = row_text(known, "uid") && origin->uid;
    const char *stored = row_text(known, by_uid ? "uid" : "server");
    const char *present = by_uid ? origin->uid : origin->server;
    if (!stored || !present || text_equal(stored, present))
        return 0;
    return error_set(err,
                     "it belongs to another cluster (its %s is %s, and this one's is %s); "
                     "choose another file with --db",
                     by_uid ? "kube-system UID" : "server", stored, present);
}

/* SQLite itself notices damage only on the pages that a statement happens to read. */
static int check_health(struct db *db, const char *path, int64_t format, struct error *err)
{
    scoped_pool pool = {0};
    const char *found = text_or(row_text(db_row(&pool, db, sql_file_health), "quick_check"), "");
    int64_t page_size = history_number(db, sql_file_page_size, "page_size");
    int64_t broken = format > 0 ? history_number(db, sql_file_documents, "broken") : 0;
    if (db_check(db, err) < 0)
        return -1;
    /* A first line only names the schema. */
    const char *last_line = strrchr(found, '\n');
    if (!text_equal(found, "ok"))
        return damaged(last_line ? last_line + 1 : found, err);
    /* SQLite reads the missing part of a last page as zeros. */
    struct stat file;
    if (page_size > 0 && stat(path, &file) == 0 && file.st_size % page_size != 0)
        return damaged("it ends in the middle of a page", err);
    return broken ? damaged("a scan's policy or coverage cannot be read", err) : 0;
}

int history_lock(struct db *db, const char *path, struct error *err)
{
    attach(db, path);
    db_run(db, sql_file_begin_writing);
    define_views(db);
    return read_format(db, err) > 0 ? 0 : -1;
}

/* Kubernetes applies no fsGroup to a hostPath volume, so its folder often belongs to root. */
static int check_owner(const char *path, struct error *err)
{
    scoped_text *copy = text_format("%s", path);
    const char *folder = dirname(copy);
    struct stat status;
    if (access(folder, W_OK) == 0 || errno != EACCES || stat(folder, &status) < 0)
        return 0;
    return error_set(err,
                     "its folder must be writable by user %u, but belongs to user %u; change its "
                     "owner (for a hostPath or local volume, on the node)",
                     (unsigned)geteuid(), (unsigned)status.st_uid);
}

/* The release before cannot open the new format. The migration itself needs room for two more. */
static void keep_a_copy(const char *path)
{
    struct stat file;
    struct statvfs disk;
    struct error problem;
    scoped_text *copy = text_format("%s%s.before-upgrade", *path == '/' ? "" : "./", path);
    scoped_text *partial = text_format("%s.new", copy);
    scoped_db *original = db_open_private(&problem);
    bool has_room = original && stat(path, &file) == 0 && statvfs(path, &disk) == 0 &&
                    (uint64_t)disk.f_bavail * disk.f_frsize > 4 * (uint64_t)file.st_size;
    unlink(partial);
    if (has_room) {
        attach(original, path);
        db_run(original, sql_file_copy, ARG(path, partial));
    }
    if (has_room && db_check(original, &problem) == 0 && chmod(partial, file.st_mode) == 0 &&
        rename(partial, copy) == 0)
        log_message("upgrading the database; %s is the copy for the release before", copy);
    else
        log_message("upgrading the database; no copy of it could be kept");
    unlink(partial);
}

int history_open_for_writing(struct db *db, const char *path, const struct origin *origin,
                             struct error *err)
{
    if (path && check_owner(path, err) < 0)
        return -1;
    bool existed = path && access(path, F_OK) == 0;
    attach(db, path);
    db_run(db, sql_file_begin_writing);
    int64_t format = read_format(db, err);
    if (format < 0 || (existed && check_health(db, path, format, err) < 0) ||
        (format > 0 && check_cluster(db, origin, err) < 0))
        return -1;
    /* A first scan that was killed leaves such a file, but so does a copy that failed. */
    if (existed && format == 0)
        log_message("database %s is empty, so its history starts now", path);
    if (existed && format > 0 && format < (int64_t)COUNT_OF(migrations))
        keep_a_copy(path);
    migrate(db, format, COUNT_OF(migrations));
    define_views(db);
    db_run(db, sql_file_claim_cluster, ARGS(origin, origin));
    return db_check(db, err);
}

char *history_inspect(struct db *db, const char *path, const struct origin *origin,
                      struct error *err)
{
    scoped_text *copy = text_format("%s", path);
    const char *folder = dirname(copy);
    bool exists = access(path, F_OK) == 0;
    if (access(folder, W_OK) < 0 || (exists && access(path, R_OK | W_OK) < 0)) {
        error_write(err, "it cannot be written: %s", strerror(errno));
        return NULL;
    }
    int64_t format = 0;
    if (exists) {
        attach(db, path);
        format = read_format(db, err);
    }
    if (format <= 0)
        return format < 0 ? NULL : text_format("not created yet; the first scan creates it");
    if (check_health(db, path, format, err) < 0 || check_cluster(db, origin, err) < 0)
        return NULL;
    int64_t snapshots = history_number(db, sql_file_snapshot_count, "snapshots");
    if (db_check(db, err) < 0)
        return NULL;
    return text_format("intact, of format %lld, with %lld scan%s", (long long)format,
                       (long long)snapshots, text_plural(snapshots));
}

int history_commit(struct db *db, struct error *err)
{
    db_run(db, sql_file_commit);
    return db_check(db, err);
}

void history_keep_lock(struct db *db)
{
    db_run(db, sql_file_keep_lock);
}

void history_detach(struct db *db)
{
    db_run(db, sql_file_detach);
}
