/*
 * What `clean` would do, and what holds back the rest. It is made from a fresh scan's result, and
 * never uses the network. The dry run and --apply share it.
 */
#pragma once

#include "result.h"

struct planner;
struct step; /* see gate.h */

/* One kind of action. actions.h has the table of them. */
struct action_type {
    const char *name;
    const struct kind *kind; /* of its object */
    bool deletes;            /* that object */
    const char *frees;       /* for the totals, such as "purged"; its details then have a size */

    /* Gives 0 if it has nothing to say of a target. NULL when another action's planner adds this
     * one. */
    size_t (*plan)(struct planner *planner);
    const char *targets[4]; /* how `clean` names its object: "pvc/" */
    const char *no_target;  /* what to say when the planner gives 0 */

    /* The first reads the object again. Either may take a second look. Both give 0 or -1. */
    int (*recheck)(struct step *step);
    int (*carry_out)(struct step *step);

    /* The Event that the object then gets. Its message is the action's reason, by default. */
    struct {
        const char *reason;
        bool warning;
    } event;
};

/* An object that an administrator named. A volume with a namespace is named by its former claim. */
struct target {
    const struct action_type *type;
    struct object_meta object; /* a uid, if there is one, must match */
    const char *listed_as; /* the state in which it was reviewed, unless that is a stranded one */
};

NAMED_LIST(targets, struct target);

struct plan {
    struct pool pool;
    int64_t snapshot;
    struct actions actions; /* in the order in which they are carried out */
    struct texts missing;   /* a sentence about each target that does not exist */
};

/* `types` ends with NULL. With no targets, it is the plan of an unattended run. */
struct plan plan_make(const struct result *result, const struct catalogue *catalogue,
                      const struct action_type *const *types, struct targets targets);
void plan_drop(struct plan *plan);
#define scoped_plan __attribute__((cleanup(plan_drop))) struct plan

/* An action that was planned in a file which an administrator has reviewed. */
struct approval {
    const struct action_type *type;
    struct object_meta object;
    int64_t revert_to;
    const char *claim_uid; /* a volume may have served another claim since */
};
NAMED_LIST(approvals, struct approval);

/* Holds back each action that has no approval, and says which approved ones no longer hold. */
void plan_restrict(struct plan *plan, const struct result *result, struct approvals approvals);

/* A deletion that counts toward the limits. */
struct deletion {
    int64_t at, bytes;
    bool made; /* as opposed to promised by a warning, or planned */
};

/* The sum of the deletions in the day before `at`, as far as they have been counted. */
struct tally {
    int64_t at, count;
    quantity bytes;
    size_t counted;
};

/* What the function `plan` of an action type works with. */
struct planner {
    const struct result *result;
    struct db *db; /* it has the result, the scan's own tables and the journal */
    const struct catalogue *catalogue;
    const struct policy *policy;
    int64_t now;
    bool complete;             /* the scan was */
    struct object_meta target; /* all NULL in an unattended run */
    LIST(struct deletion) deletions;
    LIST(struct tally) tallies;
    json_t *planned; /* for plan_count */
    struct plan *plan;
    struct actions postponed;
};

/*
 * Adds a copy of `action`, of which type and object must be set. The reason
 * is printed. An action with after_deletion goes last, so that one short wait does for all.
 */
void plan_add(struct planner *planner, struct action action, const char *format, ...)
    PRINTF_LIKE(3);

/* The number of actions of that type that are planned so far; on that uid, unless it is NULL. */
int64_t plan_count(const struct planner *planner, const struct action_type *type, const char *uid);

#define NOT_OPTED_IN                                                                               \
    "its namespace has not opted in, with the label stranded/clean=enabled or in clean.namespaces"
