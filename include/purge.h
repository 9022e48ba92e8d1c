/* May a quarantined volume be purged? Only a scan that saw everything, and no objection, says so.
 */
#pragma once

#include "rules.h"

enum purge_stance {
    PURGE_UNKNOWN, /* a list is missing; this counts as an objection */
    PURGE_WANTED,  /* the quarantine stops, and starts again in full once this lifts */
    PURGE_NEVER,   /* nothing wants it, but its own policy was Retain */
    PURGE_CLEAR,
};

struct purge_verdict {
    enum purge_stance stance;
    char *reason;         /* NULL when it is clear */
    json_t *holds;        /* for the annotation stranded/held-by */
    int64_t void_through; /* a quarantine that began no later than this does not count */
};

void purge_verdict_drop(struct purge_verdict *verdict);
#define scoped_purge_verdict __attribute__((cleanup(purge_verdict_drop))) struct purge_verdict

/* Judges each volume in quarantine. The history and the table `purge` keep the results. */
void purges_judge(const struct judge *judge);

/*
 * The same for the volume of `claim` (namespace, name and uid), as if that had been deleted.
 * `former_kinds` held the claim in its life.
 */
struct purge_verdict purge_foresee(const struct judge *judge, const char *volume,
                                   const json_t *facts, const json_t *claim, json_t *former_kinds);
