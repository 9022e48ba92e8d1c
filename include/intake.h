/*
 * Takes objects from a source, one at a time, and keeps what the rules need in the private
 * database.
 */
#pragma once

#include "catalogue.h"
#include "db.h"

/* A scan with -n lists the claims of other namespaces only where a purge may depend on them. */
enum outside_claims {
    OUTSIDE_CLAIMS_NEVER,
    OUTSIDE_CLAIMS_FOR_QUARANTINED,
    OUTSIDE_CLAIMS_FOR_BOUND
};

struct intake {
    struct db *db;
    const struct catalogue *catalogue;
    json_t *scope;
    bool for_check;
    bool holders_only; /* only the kinds that can hold or protect a claim are read */
    enum outside_claims outside_claims;
    bool needs_outside_claims; /* out: a volume of that sort was seen */
    size_t object_count;
};

/* Makes the private tables, and the SQL functions that queries on them use. */
void intake_prepare(struct db *db);

/* Fails only for what is no object at all: one that is merely odd is recorded as a doubt. */
int intake_object(struct intake *intake, const struct kind *kind, json_t *object,
                  struct error *err);

/* Lays an object of `check` over the one of its name, if any. Its kind must be in the catalogue. */
int intake_proposal(struct intake *intake, json_t *object, struct error *err);

/* Between begin and end, discard forgets all that was taken since begin. */
void intake_begin_list(struct intake *intake);
void intake_discard_list(struct intake *intake);
void intake_end_list(struct intake *intake);

#define COVERAGE_LISTED "listed"
#define COVERAGE_ABSENT "absent"
#define COVERAGE_NOT_IN_DUMP "not-in-dump"
#define COVERAGE_FAILED "failed"
#define COVERAGE_REFUSED "refused" /* stored as failed */

/* In place of a namespace: all those that -n did not name. */
#define OTHER_NAMESPACES "*"

/* An empty `namespace` is the whole cluster. A `problem` is logged at once. */
void intake_cover(struct intake *intake, const struct kind *kind, const char *namespace,
                  const char *status, const char *problem);
