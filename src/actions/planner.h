/* What the parts of the plan share. */
#pragma once

#include "plan.h"

struct planner {
    struct db *db;
    const struct catalogue *catalogue;
    const json_t *policy;
    json_t *key; /* parameters for queries */
    int64_t now;
    const char *target; /* the name that was given, or NULL for an unattended run */
    json_t *deletions;  /* [{at, bytes}]: made in the last day, or promised by a warning */
    json_t *releases;   /* the volumes of the claims whose deletion is planned */
    int64_t reverts;    /* made in the last day, or planned */
};

struct entry {
    const char *action;
    const char *kind;
    const json_t *object; /* has namespace, name and uid */
    const char *held_by;  /* the rule that holds it back; NULL if it is planned */
    int64_t due_at;
    json_t *details;
};

void plan_add(const struct planner *planner, const struct entry *entry, const char *format, ...)
    PRINTF_LIKE(3);

/* Each gives how many objects it considered. */
size_t plan_claims(struct planner *planner);
size_t plan_scale_outs(struct planner *planner);
size_t plan_resizes(struct planner *planner);
void plan_quarantine(const struct planner *planner);

/* For a row of plan_claims that is to be deleted; `details` are the deletion's. */
void plan_expect_release(const struct planner *planner, const json_t *claim, json_t *details);

/* Last in the plan, so that one short wait does for all. */
void plan_releases(const struct planner *planner);

#define NOT_OPTED_IN                                                                               \
    "its namespace has not opted in, with the label stranded/clean=enabled or in clean.namespaces"
