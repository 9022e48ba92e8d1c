/* One scan, from its source to a snapshot: list, store, judge, prune. */
#pragma once

#include "source.h"

struct scan {
    struct db *db;
    const struct catalogue *catalogue;
    json_t *policy;
    json_t *scope;
    const char *path;   /* of the history; NULL keeps nothing */
    json_t *proposals;  /* the objects of `check`, or NULL */
    json_t *known_size; /* {uid, ordinal}: a set that is known to have ended below that ordinal */
    bool holders_only;  /* see intake.h */
    enum outside_claims outside_claims;
    bool second_look; /* it has no history, though the scan that it checks had one */
    int64_t now;      /* 0 takes the clock */

    int64_t snapshot; /* out: its id */
    bool misdated;    /* out: the scan failed because `now` is before the last snapshot */
};

/* Leaves the transaction open: the caller loads the result, then calls store_commit. */
int scan_run(struct scan *scan, struct source *source, struct error *err);
