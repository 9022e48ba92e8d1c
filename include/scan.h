/* One scan, from its source to a stored snapshot: list, judge, detect, store, prune. */
#pragma once

#include "history.h"

struct scan {
    struct snapshot_request
        request; /* what to read; its scope must outlast the queries on its db */
    const struct policy *policy;
    const struct action_type *const
        *actions;      /* that the journal may have; NULL for a second look */
    const char *path;  /* of the history; NULL keeps nothing */
    int64_t now;       /* 0 takes the clock */
    int64_t clock_lag; /* behind the API server's */

    struct texts asked_kinds; /* as in struct evaluation */
    struct object_meta asked;

    /* A second look has no history, so it is told the one fact that a verdict may rest on. */
    bool second_look;
    bool for_volumes; /* a second look that ends after the claims; its caller judges the volumes it
                         needs */
    const char *once_smaller_uid; /* of a set that ended below this ordinal */
    int64_t once_smaller_ordinal;

    bool misdated; /* out: the scan failed because `now` is before the last snapshot */
};

/* Leaves the transaction open: the caller loads the result, then calls history_commit. */
int scan_run(struct scan *scan, struct source *source, struct error *err);
