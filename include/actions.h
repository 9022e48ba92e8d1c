/* Everything that stranded can do to a cluster: what `clean` plans, and `restore`. */
#pragma once

#include "gate.h"

/* In the order in which they are planned. Ends with NULL. */
extern const struct action_type *const action_types[];

/* Those that the commands `purge` and `retire` name. */
extern const struct action_type *const action_purge, *const action_expire, *const action_retire;

/* Takes the debt off each volume whose contact has been mailed. */
int actions_record_mail(const struct gate *gate, const struct result *result, struct error *err);

/* All that they need to be allowed. */
struct grant_list actions_grants(struct pool *pool, const struct policy *policy);

/* A quarantined volume, under the name of its former claim. */
struct restorable {
    const char *namespace, *name, *volume;
    int64_t bytes;
    const char *phase, *former_owner, *contact;
    const char *deleted_at;
    int64_t purge_at;      /* 0 while no purge is in sight */
    const char *restoring; /* the name of the claim that an unfinished restore makes */
    const char *held_at, *reclaim_policy;
    bool retained; /* it is never purged */
    enum stage stage;
    const char *uid, *claim_uid;
    bool is_content, restored;
    const char *source; /* the PersistentVolume that an archive was made from */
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

/*
 * Makes the plan of a restore, which can be run again. Where the request fits several volumes, it
 * fails, and the plan only stops their quarantines.
 */
int restore_plan(struct plan *plan, const struct gate *gate, const struct restore_request *request,
                 struct error *err);
