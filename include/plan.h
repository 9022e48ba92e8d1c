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

    /* Gives 0 if it found no such target. NULL when another action's planner adds this one. */
    size_t (*plan)(struct planner *planner);
    const char *targets[4]; /* how `clean` names its object: "pvc/" */
    const char *no_target;  /* what to say when the planner finds none of that name */

    /* The first reads the object again. Either may take a second look. Both give 0 or -1. */
    int (*recheck)(struct step *step);
    int (*carry_out)(struct step *step);

    /* The Event that the object then gets. Its message is the action's reason, by default. */
    struct {
        const char *reason;
        bool warning;
    } event;
};

/* An object that an administrator named. */
struct target {
    const struct action_type *type;
    struct object_meta object;
};

NAMED_LIST(targets, struct target);

struct plan {
    struct pool pool;
    int64_t snapshot;
    struct actions actions; /* in the order in which they are carried out */
};

/* `types` ends with NULL. With no targets, it is the plan of an unattended run. */
struct plan plan_make(const struct result *result, const struct catalogue *catalogue,
                      const struct action_type *const *types, struct targets targets);
void plan_drop(struct plan *plan);
#define scoped_plan __attribute__((cleanup(plan_drop))) struct plan

/* What the function `plan` of an action type works with. */
struct planner {
    struct db *db; /* it has the result, the scan's own tables and the journal */
    const struct catalogue *catalogue;
    const struct policy *policy;
    int64_t now;
    bool complete;      /* the scan was */
    const char *target; /* the name that was given, or NULL in an unattended run */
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
