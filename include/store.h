/* The history database, which is attached to a run's private one. */
#pragma once

#include "db.h"

/*
 * The file that a cluster gets when there is no --db. `origin` is from source.h; it may lack the
 * uid.
 */
char *store_default_path(const json_t *origin, struct error *err);

/* Holds a read lock until store_commit. The file must exist. */
int store_open_for_reading(struct db *db, const char *path, struct error *err);

/*
 * Takes the one write lock until store_commit, so runs follow each other, and brings the format
 * up to date. A NULL path keeps nothing. A file that is refused is left untouched.
 */
int store_open_for_writing(struct db *db, const char *path, const json_t *origin,
                           struct error *err);

/* Says, in words, whether a scan of `origin` could use the file. It changes nothing. */
char *store_inspect(struct db *db, const char *path, const json_t *origin, struct error *err);

int store_commit(struct db *db, struct error *err);

/* Lets go of the history, and of any lock on it. */
void store_detach(struct db *db);
