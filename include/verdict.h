/* Who holds each claim: its state, class and due date. And whether a volume may be purged. */
#pragma once

#include "snapshot.h"

/* What verdicts and rules work from. They never use the network. */
struct evaluation {
    struct db *db; /* its queries may use $source, $snapshot and $now */
    const struct catalogue *catalogue;
    const struct policy *policy;
    int64_t snapshot, now;
    bool second_look; /* it has no history, though the scan that it checks had one */
    bool checking;    /* the objects of `check` lie over the snapshot, and only they are reported */
    bool rescaling;   /* that is one workload, with another count */
    struct texts asked_kinds; /* for `why`: the ids of the kinds that its object may have */
    struct object_meta asked;
    const struct rule *rule;  /* the one that is running */
    struct node_cache *nodes; /* while the rules run */
};

/* The policy for an object of that namespace. A workload has no storage class. */
const struct policy *evaluation_policy(const struct evaluation *evaluation, const char *namespace,
                                       const json_t *labels, const char *storage_class);

enum claim_state {
    CLAIM_UNKNOWN,
    CLAIM_TERMINATING,
    CLAIM_IN_USE,
    CLAIM_HELD,
    CLAIM_PROTECTED,
    CLAIM_LEFTOVER,
    CLAIM_ORPHAN,
};
extern const char *const claim_state_names[];

struct holder {
    struct optional rank; /* enum holder_rank */
    const char *kind;     /* its id; NULL when there is no holder */
    const char *name, *uid, *creator;
    const char *blocked_by; /* what kept this workspace from starting */
};

enum hub_standing { HUB_NOT_ASKED, HUB_UNKNOWN, HUB_ACTIVE, HUB_INACTIVE, HUB_GONE };

/* Of a claim that no pod uses, and whose holders are all stopped, scaled to zero or finished. */
struct dormancy {
    int64_t seen_at;                      /* when scans first saw it so; 0 for any other claim */
    int64_t generations;                  /* summed over the holders that give no date */
    const char *obstacle;                 /* why it cannot be taken from them */
    const char *stranger;                 /* a holder that is not its contact's */
    bool with_home;                       /* it is a data volume of workspaces whose homes can go */
    const char *finished_kind, *finished; /* the topmost holder that has */
    bool pinned;                          /* by a finished pod */
};

/* What stands between a claim that is to go and its freed storage. */
struct prospect {
    enum held_by deletion, purge;
};

/* What Prometheus last had. The capacity is known only of a file system of its own. */
struct usage {
    struct optional used, capacity;
};

/* What each verdict hands on to the next, so that pruning forgets nothing about a claim. */
struct claim_memory {
    int64_t first_snapshot;
    const char *mark; /* its stranded/delete-after, if a run could have written that */
    struct holder owner;
    const char *home_of; /* the creator of the first holder whose home it was */
    bool off;            /* it is stranded, and its class or its namespace is left alone */
    int64_t on_in;       /* the snapshot in which that ended */
    bool home, mounted;
    struct texts kinds; /* of the platform objects that ever held it */
    const char *only_by_name;
    const char *retain_alarm;       /* unlike only_by_name, this can be lifted */
    const char *policy;             /* the entry of `policies` that applies */
    int64_t last_used;              /* 0 while it is in use */
    enum hub_standing hub_standing; /* of its user, when a JupyterHub last answered */
    json_t *definitions;            /* the uid that the definition of each of `kinds` had */
    int64_t condition_at;           /* of its Unused condition; 1 while that is False */
    struct texts traces;            /* sentences; only of a stranded claim */
    enum abandonment { NOT_ABANDONED, ABANDONED, ABANDONMENT_VOID } abandonment;
    struct prospect prospect;
    struct usage usage;
    struct dormancy dormancy;
    bool given_up;                /* it counts down in spite of its holders */
    struct retirement retirement; /* that stands */
    int64_t void_retirement;      /* the time of one that was cancelled */
    int64_t snapshot_at;          /* of our own VolumeSnapshot */
};

struct claim {
    struct object_meta meta;
    enum claim_state state;
    enum claim_class class;
    const char *reason;
    struct optional bytes;
    const char *storage_class;
    int64_t created_at;
    const char *contact;
    struct optional never_bound; /* unknown when the volumes could not be listed */
    const char *only_by_name;    /* why no unattended run may delete it */
    int64_t idle_since, unused_since;
    struct texts holders; /* sentences, the most telling first */
    struct claim_memory memory;
};

layout_function claim_layout, claim_memory_layout;

/* Fills the table new_verdict. */
void verdict_judge_claims(const struct evaluation *evaluation);

/* Notes each entry of `policies` that applies to nothing. It comes after the volumes. */
void verdict_note_idle_policies(const struct evaluation *evaluation);

/* The names by which the traces of a claim, present or deleted, would hold its purge. */
struct texts claim_trace_holds(struct pool *pool, struct db *db, const char *uid);

const struct volume_policy *claim_policy(const struct policy *policy, const struct claim *claim);

/* An orphan or a leftover. */
bool claim_is_stranded(const struct claim *claim);

/* NULL for a claim that holds no data, or whose data a quarantine would keep. */
const char *claim_quarantine_obstacle(const struct claim *claim, const struct claim_facts *facts,
                                      const struct volume_facts *volume);

/* With no class to archive it with, `obstacle` says why. */
const struct snapshot_class *claim_archive_class(struct pool *pool, struct db *db,
                                                 const struct volume_facts *volume,
                                                 const char **obstacle);

/* An orphan or a leftover, or one that is dormant or retired. */
bool claim_counts_down(const struct claim *claim);

/* Why `retire` must leave it, or NULL. */
const char *claim_not_retirable(struct pool *pool, const struct claim *claim,
                                const struct claim_facts *facts);

/* The class that decides whether it is deleted. */
enum claim_class claim_deleted_as(const struct volume_policy *policy, const struct claim *claim);

/* Each gives the life cycle what the verdicts know. */
struct volume volume_of_claim(const struct policy *policy, const struct claim *claim, int64_t now);
struct volume volume_of_released(struct pool *pool, const struct evaluation *evaluation,
                                 struct object_meta meta, const struct volume_facts *facts);

/*
 * Judges each volume that is in quarantine, or Released with Retain, after the claims. The history
 * remembers what held it. `only` is the name of one, or NULL.
 */
void verdict_judge_volumes(const struct evaluation *evaluation, const char *only);
const struct volume_verdict *volume_verdict_of(struct pool *pool, struct db *db,
                                               const char *volume);

/* Does the namespace's JupyterHub have that user, and take them for active? */
bool hub_has_user(const struct evaluation *evaluation, const char *namespace,
                  struct hub_marks marks);

/* The verdict on the volume of `claim`, if that were deleted. */
struct volume_verdict purge_foresee(struct pool *pool, const struct evaluation *evaluation,
                                    const struct claim *claim, const char *volume,
                                    const struct volume_facts *facts);
