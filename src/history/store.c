#include "store.h"

#include "embedded.h"
#include "field.h"
#include "log.h"
#include "text.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x53545244 };

/* Format N is made by the first N of these. A released one is never edited. */
static const char *const migrations[] = {file_001_snapshots_sql, file_002_journal_sql,
                                         file_003_told_sql, file_004_quarantine_sql};

static int64_t number_from(struct db *db, const char *sql, const char *column)
{
    scoped_json *row = db_row(db, sql, NULL);
    return field_int(row, column, 0);
}

static void attach(struct db *db, const char *path)
{
    /* With "./" in front, SQLite takes no name for a URI or for ":memory:". */
    scoped_text *plain = text_format("%s%s", path && *path != '/' ? "./" : "", text_or(path, ""));
    scoped_json *parameters = json_object();
    json_object_set_new(parameters, "path", json_string_nocheck(plain));
    db_run(db, sql_store_attach, parameters);
}

/* Gives the format, where 0 is an empty file, or -1. */
static int64_t read_format(struct db *db, struct error *err)
{
    int64_t application = number_from(db, sql_store_application, "application_id");
    int64_t format = number_from(db, sql_store_format, "user_version");
    int64_t tables = number_from(db, sql_store_table_count, "tables");
    if (db_check(db, err) < 0)
        return -1;
    if (application == APPLICATION_ID ? format < 1 : application || format || tables)
        return error_set(err, "it is not a stranded database; choose another file with --db");
    if (format > (int64_t)COUNT_OF(migrations))
        return error_set(err,
                         "a newer release of stranded wrote it (format %lld; this one reads up "
                         "to %zu); upgrade stranded",
                         (long long)format, COUNT_OF(migrations));
    return format;
}

int store_open_for_reading(struct db *db, const char *path, struct error *err)
{
    if (access(path, R_OK) < 0)
        return error_set(err, "%s%s", strerror(errno),
                         errno == ENOENT ? "; run stranded scan first" : "");
    attach(db, path);
    db_run(db, sql_store_begin_reading, NULL);
    int64_t format = read_format(db, err);
    if (format == 0)
        return error_set(err, "it holds no snapshot; run stranded scan first");
    if (format == 1)
        db_run(db, sql_journal_stand_in, NULL);
    return format < 0 ? -1 : 0;
}

static int check_cluster(struct db *db, const json_t *origin, struct error *err)
{
    scoped_json *known = db_row(db, sql_store_cluster, NULL);
    const char *key = field(known, "uid") && field(origin, "uid") ? "uid" : "server";
    if (!field(known, key) || !field(origin, key) || field_is(known, key, field_text(origin, key)))
        return 0;
    return error_set(err,
                     "it belongs to another cluster (its %s is %s, and this one's is %s); "
                     "choose another file with --db",
                     text_equal(key, "uid") ? "kube-system UID" : "server",
                     field_string(known, key), field_string(origin, key));
}

static int damaged(const char *evidence, struct error *err)
{
    return error_set(err,
                     "it is damaged (%.200s), and was left as it is: restore a backup, or choose "
                     "another file with --db",
                     evidence);
}

/* SQLite itself notices damage only on the pages that a statement happens to read. */
static int check_health(struct db *db, const char *path, int64_t format, struct error *err)
{
    scoped_json *health = db_row(db, sql_store_health, NULL);
    int64_t page_size = number_from(db, sql_store_page_size, "page_size");
    int64_t broken = format > 0 ? number_from(db, sql_store_documents, "broken") : 0;
    if (db_check(db, err) < 0)
        return -1;
    const char *found = field_string(health, "quick_check");
    /* A first line only names the schema. */
    const char *last_line = strrchr(found, '\n');
    if (!text_equal(found, "ok"))
        return damaged(last_line ? last_line + 1 : found, err);
    /* SQLite reads the missing part of a last page as zeros. */
    struct stat file;
    if (page_size > 0 && stat(path, &file) == 0 && file.st_size % page_size != 0)
        return damaged("it ends in the middle of a page", err);
    return broken ? damaged("a snapshot's policy or coverage cannot be read", err) : 0;
}

int store_open_for_writing(struct db *db, const char *path, const json_t *origin, struct error *err)
{
    bool existed = path && access(path, F_OK) == 0;
    attach(db, path);
    db_run(db, sql_store_begin_writing, NULL);
    int64_t format = read_format(db, err);
    if (format < 0 || (existed && check_health(db, path, format, err) < 0) ||
        (format > 0 && check_cluster(db, origin, err) < 0))
        return -1;
    /* A first scan that was killed leaves such a file, but so does a copy that failed. */
    if (existed && format == 0)
        log_message("database %s is empty, so its history starts now", path);
    for (size_t next = (size_t)format; next < COUNT_OF(migrations); next++)
        db_run(db, migrations[next], NULL);
    db_run(db, sql_store_claim_cluster, origin);
    return db_check(db, err);
}

char *store_inspect(struct db *db, const char *path, const json_t *origin, struct error *err)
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
        return format < 0 ? NULL : text_format("the first scan will make it");
    if (check_health(db, path, format, err) < 0 || check_cluster(db, origin, err) < 0)
        return NULL;
    int64_t snapshots = number_from(db, sql_store_snapshot_count, "snapshots");
    if (db_check(db, err) < 0)
        return NULL;
    return text_format("sound, of format %lld, with %lld snapshot%s", (long long)format,
                       (long long)snapshots, text_plural(snapshots));
}

int store_commit(struct db *db, struct error *err)
{
    db_run(db, sql_store_commit, NULL);
    return db_check(db, err);
}

void store_detach(struct db *db)
{
    db_run(db, sql_store_detach, NULL);
}
