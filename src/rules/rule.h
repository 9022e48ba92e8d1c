/* What a rule is, and what it works with. */
#pragma once

#include "admission.h"
#include "embedded.h"
#include "rules.h"

struct rule {
    const char *id;
    enum severity severity;
    /* Where one of these lists failed, the rule is skipped, and its findings stand as they were. */
    const struct kind *needs[5];
    const char *query; /* NULL for a rule that only proposals.c reports */
    void (*examine)(const struct evaluation *evaluation, const struct row *row);
    const char *prepare; /* SQL that runs first, or NULL */
    bool in_check;       /* `check` runs it too */
    bool of_volumes;     /* there can be thousands, so they come last, and get no metric each */
};

/* Every rule, in the order in which they run. Each is defined beside its `examine`. */
#define EACH_RULE(X)                                                                               \
    X(rule_orphan_volume)                                                                          \
    X(rule_leftover_volume)                                                                        \
    X(rule_idle_volume)                                                                            \
    X(rule_oversized_volume)                                                                       \
    X(rule_full_volume)                                                                            \
    X(rule_released_volume)                                                                        \
    X(rule_lost_volume)                                                                            \
    X(rule_available_volume)                                                                       \
    X(rule_archived_volume)                                                                        \
    X(rule_old_snapshot)                                                                           \
    X(rule_stuck_terminating)                                                                      \
    X(rule_stuck_scale_out)                                                                        \
    X(rule_stuck_deployment)                                                                       \
    X(rule_stuck_revert)                                                                           \
    X(rule_stuck_replica)                                                                          \
    X(rule_blocked_workspace)                                                                      \
    X(rule_stuck_expansion)                                                                        \
    X(rule_deleted_volume)                                                                         \
    X(rule_template_violation)                                                                     \
    X(rule_missing_priority_class)                                                                 \
    X(rule_stuck_resize)                                                                           \
    X(rule_ineffective_quota)                                                                      \
    X(rule_stuck_pods)                                                                             \
    X(rule_would_not_fit)                                                                          \
    X(rule_would_be_refused)                                                                       \
    X(rule_admission_unknown)
#define DECLARE_RULE(name) extern const struct rule name;
EACH_RULE(DECLARE_RULE)

struct finding {
    const struct kind *kind;
    struct object_meta object;
    const char *part;       /* of the object, where `since` starts anew when it changes */
    enum severity severity; /* none for the rule's own */
    enum cause cause;
    const char *message, *advice;
    json_t *details;      /* only to be printed */
    int64_t since;        /* 0: the first snapshot that showed it */
    bool since_expires;   /* it is from an Event, so an earlier one that was stored stands */
    const char *policy;   /* the entry of `policies` that applied */
    int64_t wait_seconds; /* it is reported once it has lasted this long */
};

void finding_add(const struct evaluation *evaluation, struct finding finding);

/* The text after the size, if that is known. */
const char *volume_sized(struct pool *pool, struct optional bytes, const char *text);

/* The `since` that the finding would be given. */
int64_t finding_since(const struct evaluation *evaluation, struct finding finding);

/* A row of scanned. ARGS(object, ...) gives :kind, :namespace, :name and :uid. */
struct object {
    const struct evaluation *evaluation;
    struct pool *pool; /* for whatever is worked out about it */
    struct kind kind;
    struct object_meta meta;
    struct object_facts facts;
    json_t *stored_facts; /* for the layout of its own kind */
    struct object_spec spec;
};
layout_function object_layout;

NAMED_LIST(objects, struct object);

/* The row must have the columns kind, namespace, name, uid, facts and spec. */
struct object object_of(const struct evaluation *evaluation, const struct row *row);

/* The same for each row of a query about `object`, in its pool. */
struct objects object_list(const struct object *object, const char *sql);

/* The row of scanned for a claim in the same namespace. */
const struct row *object_claim_named(const struct object *object, const char *name);

/* Queries about an object, in its pool. */
#define OBJECT_ROW(of, sql) db_row((of)->pool, (of)->evaluation->db, sql, ARGS(object, of))
#define OBJECT_ROWS(of, sql) db_rows((of)->pool, (of)->evaluation->db, sql, ARGS(object, of))

/* The command that sends a patch, safe to paste into a shell. */
char *suggest_patch(const char *kind, struct object_meta object, const char *option,
                    const json_t *patch);

/* By enum cause. A remedy starts a sentence, such as "Raise the quota or free some of it". */
extern const struct cause_words {
    const char *name, *remedy;
} causes[];

/* The nodes are loaded when a rule first needs them. */
struct node_cache {
    struct pool pool;
    bool loaded;
    struct node_map *map; /* NULL unless they and all pods were listed */
};

/* How many pods would run. There is a text only if that is fewer than were wanted. */
struct room {
    struct optional fits;
    enum cause cause;
    const char *text;
    const char *unknown; /* why it cannot be known, unless that is for lack of the Nodes */
};

/* The last two are for `check`: what is placed stays, for the objects after it. */
enum sizing { SIZING_AS_IT_IS, SIZING_GROWN, SIZING_REPLACED };
struct room room_on_nodes(const struct object *workload, struct objects parts, int64_t wanted,
                          enum sizing sizing);
struct room room_for_pod(const struct object *owner, struct object_meta meta,
                         const struct pod_facts *facts);

/* So many of its pods are `charged` already. */
struct room room_in_quotas(const struct object *workload, struct demand besides, int64_t wanted,
                           int64_t charged);
void demand_replicas(struct demand *demand, const struct object *workload, int64_t count,
                     int64_t charged);
struct room room_least(struct room quotas, struct room nodes);
int64_t count_pods(struct objects parts);

/* For `check`: reports that a count would not fit, or that this is not known. `set` is the one that
 * `object` drives, or NULL. */
void room_report(const struct object *object, const char *set, struct room room, int64_t wanted);

/* The same for each set whose count an operator's resource would raise. */
void room_check_driven(const struct object *resource);

const struct constraints *admission_constraints(const struct object *object);

/* admission_decide under the constraints of the object's namespace. */
struct admission admission_try(const struct object *object, const struct demand *demand);

/* Its message, with the orphans that would make room; its details gain them too. */
const char *admission_explain(const struct object *object, const struct admission *admission);

/* For `why`: keeps the findings of the object and its parts, and fills the table `chain`. */
void why_trace(struct evaluation *evaluation);

/* Puts each object of `check` to admission, and adds the findings. */
void proposals_try(const struct evaluation *evaluation);

/*
 * Appends what the operator would create for a workspace and does not exist yet. With `as_written`,
 * the pod comes from the workspace's own spec even where the operator has made a workload from it.
 */
void workspace_demand(const struct object *workspace, struct objects parts, bool as_written,
                      struct demand *demand);

struct template_search {
    const char *name;    /* "namespace/name"; NULL when there is none */
    const json_t *rules; /* its spec */
    const char *problem; /* why the operator would refuse the reference */
    bool too_large;      /* the workspace or its template, so nothing can be said */
    bool unread;         /* it names one, but templates were not listed or dumped */
};

/* Finds a jupyter-k8s Workspace's template as its operator does. */
struct template_search template_find(const struct object *workspace);

/* The Workspace's spec, in its pool, with the defaults that admission takes from the template. */
json_t *template_apply_defaults(const struct object *workspace, const json_t *rules);
