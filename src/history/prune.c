/* Keeps the history within its age and size, and makes room when the disk is full. */
#include "file.h"

#include "embedded.h"

enum { PRUNED_PARTS = 20, WORTH_COMPACTING_BYTES = 8 << 20 };

int64_t history_bytes(struct db *db)
{
    return history_number(db, sql_prune_page_count, "page_count") *
           history_number(db, sql_file_page_size, "page_size");
}

static int64_t unused_bytes(struct db *db)
{
    return history_number(db, sql_prune_free_count, "freelist_count") *
           history_number(db, sql_file_page_size, "page_size");
}

/* Gives how many of them there were. */
static int64_t drop_oldest(struct db *db, int64_t count)
{
    scoped_pool pool = {0};
    const struct row *row = db_row(&pool, db, sql_prune_oldest_by_count, ARG(count, count));
    db_run(db, sql_prune_before, ARG(oldest, row_number(row, "oldest")),
           ARG(source, (const char *)NULL));
    return row_number(row, "snapshots");
}

void history_prune(struct db *db, const struct policy *policy, enum source_type source)
{
    scoped_pool pool = {0};
    struct argument keep = ARG(keep, policy->keep_history);
    int64_t oldest = row_number(db_row(&pool, db, sql_prune_oldest_by_age, keep), "oldest");
    db_run(db, sql_prune_before, ARG(oldest, oldest), ARG(source, source_type_names[source]));
    db_run(db, sql_store_prune, keep);
    db_run(db, sql_journal_prune, keep);
    db_run(db, sql_quarantine_prune);
    int64_t part = 1 + history_number(db, sql_file_snapshot_count, "snapshots") / PRUNED_PARTS;
    while (history_bytes(db) - unused_bytes(db) > policy->history_max_bytes) {
        if (drop_oldest(db, part) == 0) {
            log_message("the newest scan alone is larger than history.maxSize");
            return;
        }
    }
}

bool history_is_worth_compacting(struct db *db)
{
    return unused_bytes(db) > WORTH_COMPACTING_BYTES && unused_bytes(db) > history_bytes(db) / 4;
}

/* Each step has a connection of its own, since an error sticks. */
static struct db *open_locked(const char *path)
{
    struct error ignored;
    struct db *db = db_open_private(&ignored);
    if (db)
        snapshot_prepare(db);
    if (db && history_lock(db, path, &ignored) < 0)
        db_close(&db);
    return db;
}

void history_compact(const char *path)
{
    scoped_db *db = open_locked(path);
    if (!db)
        return;
    db_run(db, sql_file_commit);
    db_run(db, sql_prune_compact);
}

int64_t history_make_room(const char *path)
{
    struct error ignored;
    int64_t dropped = 0;
    /* A transaction needs room to journal what it deletes, so one that fails is tried at half the
     * size. */
    for (int64_t wanted = 1, count = INT64_MAX; dropped < wanted && count > 0;) {
        scoped_db *db = open_locked(path);
        if (!db)
            break;
        if (count == INT64_MAX)
            count = wanted = history_number(db, sql_file_snapshot_count, "snapshots") / 2;
        int64_t found = drop_oldest(db, count < wanted - dropped ? count : wanted - dropped);
        if (history_commit(db, &ignored) < 0)
            count /= 2;
        else if (found == 0)
            break;
        else
            dropped += found;
    }
    if (dropped > 0)
        history_compact(path);
    return dropped;
}
