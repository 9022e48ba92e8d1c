/*
 * What `clean` would do, and what holds back the rest. It is made from a fresh scan's result, and
 * never uses the network. The dry run and --apply share it.
 */
#pragma once

#include "result.h"

/* What a person saw of a claim in a file. All zero for one that they named themselves. */
struct review {
    int64_t at;                              /* it was unused then; 0 if the file does not say */
    int64_t snapshot;                        /* of a saved plan */
    struct optional last_used;               /* in a row */
    const char *listed_as;                   /* its state, unless that is a stranded one */
    const char *only_by_name, *former_claim; /* in a row */
    bool yields;     /* to such a reason, whether the row or the scan has it */
    bool may_be_cut; /* its name is the very end of the file */
    int64_t notice;  /* that `retire` gives */
};

/* Why the review does not stand for this claim, or NULL. */
const char *review_lapse(struct pool *pool, const struct result *result,
                         const struct review *review, const struct claim *claim);

/* An object that an administrator named. A volume with a namespace is named by its former claim. */
struct target {
    const struct action_type *type;
    struct object_meta object; /* a uid, if there is one, must match */
    struct review review;
};

/* A line of a list that people keep of what to clean, or a row of a CSV report. */
struct listed {
    size_t line;
    const char *word;         /* of a line; NULL for a row */
    struct object_meta claim; /* of a row */
    const char *kind;         /* of a row that is not a claim's */
    struct review review;
};

/* Cuts `text` up in place, and hands over each entry. `saved_at` dates a report that has no dates.
 */
typedef int listed_visitor(void *context, const struct listed *entry, struct error *err);
int list_read(char *text, int64_t saved_at, listed_visitor *visit, void *context,
              struct error *err);

/* Cuts these characters, and no-break spaces, off both ends, in place. */
char *list_trim(char *text, const char *blanks);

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
    const char *overrides; /* as in struct action_details */
    struct review review;
};
NAMED_LIST(approvals, struct approval);

/* Holds back each action that has no approval, and says which approved ones no longer hold. */
void plan_restrict(struct plan *plan, const struct result *result, struct approvals approvals);

/* What the function `plan` of an action type works with. */
struct planner {
    const struct result *result;
    struct db *db; /* it has the result, the scan's own tables and the journal */
    const struct catalogue *catalogue;
    const struct policy *policy;
    int64_t now;
    bool complete;               /* the scan was */
    struct object_meta target;   /* all NULL in an unattended run */
    const struct review *review; /* of the target */
    struct ledger ledger;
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
