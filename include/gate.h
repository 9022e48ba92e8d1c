/* The one way by which stranded changes a cluster. */
#pragma once

#include "catalogue.h"
#include "connection.h"
#include "db.h"

struct gate {
    struct connection *connection;
    const struct catalogue *catalogue;
    json_t *policy;
    struct db *db; /* with the history locked; NULL for a restore */
    int64_t snapshot;
};

/* Fails when this machine's clock and the server's are more than five minutes apart. */
int gate_check_clock(const struct connection *connection, struct error *err);

/*
 * Carries out what is planned in shown_action, and puts each outcome there and in the journal.
 * Gives the number of actions that failed, or -1 when it had to stop.
 */
int gate_apply(const struct gate *gate, struct error *err);

/* The volumes that carry a record, as `restore` lists them. */
json_t *restore_list(const struct gate *gate, struct error *err);

/*
 * `wish` has any of namespace, name, as and volume. Gives the action as the journal takes it, or
 * NULL if none was begun. `err` is also set when its outcome is "failed". It can be run again.
 */
json_t *restore_volume(const struct gate *gate, const json_t *wish, struct error *err);
