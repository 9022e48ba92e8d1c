/* Everything that stranded can do to a cluster: what `clean` plans, and `restore`. */
#pragma once

#include "gate.h"

/* In the order in which they are planned. Ends with NULL. */
extern const struct action_type *const action_types[];

/* The one that the command `purge` names. */
extern const struct action_type *const action_purge;

/* A quarantined volume, under the name of its former claim. */
struct restorable {
    const char *namespace, *name, *volume;
    int64_t bytes;
    const char *phase, *former_owner, *contact;
    const char *deleted_at;
    int64_t purge_at;      /* 0 while no purge is in sight */
    const char *restoring; /* the name of the claim that an unfinished restore makes */
    const char *held_at, *reclaim_policy;
    bool overrides_retain;
};

NAMED_LIST(restorables, struct restorable);

/* Which volume to restore, and under which name. What is NULL matches any. With `volume`, the claim
 * is simply the one to make. */
struct restore_request {
    const char *namespace, *name, *volume;
    const char *as;
};

int restore_list(struct pool *pool, const struct gate *gate, struct restorables *volumes,
                 struct error *err);

/* NULL if no action was begun. `err` is also set when it failed. It can be run again. */
const struct action *restore_volume(struct pool *pool, const struct gate *gate,
                                    const struct restore_request *request, struct error *err);
