/* The history database, attached to a run's private one: snapshots, and the journal of actions. */
#pragma once

#include "rules.h"

/* The file that a cluster gets when there is no --db. `uid` is that of kube-system, or NULL. */
char *history_default_path(const char *address, const char *uid, struct error *err);

/* Holds a read lock until history_commit. The file must exist. */
int history_open_for_reading(struct db *db, const char *path, struct error *err);

/*
 * Takes the one write lock until history_commit, so runs follow each other, and brings the format
 * up to date. A NULL path keeps nothing. A file that is refused is left untouched.
 */
int history_open_for_writing(struct db *db, const char *path, const struct origin *origin,
                             struct error *err);

/* Says, in words, whether a scan of `origin` could use the file. It changes nothing. */
char *history_inspect(struct db *db, const char *path, const struct origin *origin,
                      struct error *err);

int history_commit(struct db *db, struct error *err);

/* The size of the file. */
int64_t history_bytes(struct db *db);

/* Pruning leaves unused pages in the file. Compacting gives them back to the disk, if it can. */
bool history_is_worth_compacting(struct db *db);
void history_compact(const char *path);

/* For a full disk: drops up to the older half of the snapshots, and gives their number. No run may
 * have it open. */
int64_t history_make_room(const char *path);

/* The lock outlasts each commit from here on, until history_detach lets go of the file. */
void history_keep_lock(struct db *db);
void history_detach(struct db *db);

/* What came of one list, or where one rule was skipped. */
struct list_coverage {
    const char *topic;     /* the id of a kind or a rule */
    const char *namespace; /* NULL or "" for all */
    enum coverage_status status;
    const char *error;
    bool required; /* its failure makes the scan incomplete */
};

struct coverage {
    struct origin origin;
    struct scope scope;
    LIST(struct list_coverage) lists;
    struct texts notes;
    int64_t unsearched_kinds; /* that hold back unattended deletions */
    json_t *checked;          /* the objects of `check`, as the output shows them */
};

struct snapshot {
    int64_t id, taken_at;
    int64_t observed_since; /* when the oldest stored snapshot of its source was taken */
    enum source_type source;
    bool complete;
    json_t *policy; /* for policy_from_record */
    struct coverage coverage;
};

/* Gives the next snapshot's id, and when the last one of that source was taken. */
int64_t history_next_snapshot(struct db *db, enum source_type source, int64_t *previous_at);

/* A scan is stored in two steps, since its verdicts read the first. The second also prunes. */
void history_store_objects(const struct evaluation *evaluation);
void history_store_results(const struct evaluation *evaluation, const struct origin *origin,
                           const struct scope *scope);

/* `id` 0 is the newest. */
struct snapshot *history_snapshot(struct pool *pool, struct db *db, int64_t id, struct error *err);

/* The newest snapshot that covered the namespace's claims; 0 when there is none. */
int64_t history_newest_covering(struct db *db, const char *namespace);

/* The newest whose scan was about all of these, whatever came of it; 0 when there is none. */
int64_t history_newest_of(struct db *db, struct texts namespaces);
bool coverage_has_claims(const struct coverage *coverage, const char *namespace);

enum outcome {
    OUTCOME_PLANNED,
    OUTCOME_INTENDED, /* in the journal, until the writes are over */
    OUTCOME_DONE,
    OUTCOME_SKIPPED,
    OUTCOME_REFUSED, /* by the server */
    OUTCOME_FAILED,
};

extern const char *const outcome_names[];

struct planner; /* see plan.h */
struct step;    /* see gate.h */

/* One kind of action: all that any part of the program knows of it. actions.h has the table. */
struct action_type {
    const char *name;
    const struct kind *kind;  /* of its object */
    layout_function *details; /* of its own details, if it has any */
    struct grants grants;     /* that it needs, besides creating its Event */

    /* Gives 0 if it has nothing to say of a target. NULL when another action's planner adds this
     * one. */
    size_t (*plan)(struct planner *planner);
    enum stride stride;     /* the move of the life cycle that it makes */
    const char *targets[4]; /* how `clean` names its object: "pvc/" */
    const char *no_target;  /* what to say when the planner gives 0 */

    /* The first reads the object again. Either may take a second look. Both give 0 or -1. */
    int (*recheck)(struct step *step);
    int (*carry_out)(struct step *step);

    /*
     * These come between the two, and end with NULL. Several actions of one namespace then go
     * together: all pass one phase before any begins the next. `undo` is for one that did not get
     * through.
     */
    int (*phases[6])(struct step *step);
    void (*undo)(const struct step *step);

    /* The Event that the object then gets. Its message is the action's reason, by default. */
    struct {
        const char *reason;
        bool warning;
    } event;

    /* SQL by which a later scan sets went_through and effect of its rows in open_action; or NULL.
     */
    const char *settle;
    enum stage leads_to; /* what it makes of a volume, for the totals and the mail */
    enum spending { SPENDS_NOTHING, SPENDS_VOLUMES, SPENDS_REVERTS } spends; /* which daily limit */
    bool ends_finding;                                                       /* about its object */
    bool optional;     /* its grants are only for those who keep archives */
    bool quiet;        /* it is only book-keeping, and no news */
    bool deletes;      /* its object */
    const char *frees; /* for the last line, such as "purged"; its details then have a size */
};

/* Tells the queries about the journal what each action is. `types` ends with NULL. */
void journal_declare(struct db *db, const struct action_type *const *types);
extern const char *const spending_names[];

/* Finds out what came of the actions whose end is open. It follows history_store_objects. */
void journal_settle(const struct evaluation *evaluation, const struct action_type *const *types);

/* Of a warning or a deletion. */
struct notice {
    const char *mail; /* the address that is to be told */
    int64_t mailed_at, mailed_in, reminded_at;
    const char *manifest;   /* of the claim by which an owner asks for the volume back */
    const char *mark;       /* the date on the object */
    struct optional notice; /* that the warning gave */
    int64_t idle_since;
    int64_t period, kept_until; /* that the mail promises */
    bool beside_another;        /* another database's mark is left in place */
    bool owed_here;             /* no volume bears the debt of its mail */
    bool dormant, retired;      /* why it goes */
    int64_t archive, archived_until;
    bool reminds; /* of the end of that, or of a warning */
};

/* What the gate, the reports and later runs read of any action. */
struct action_details {
    bool named;      /* an administrator named its object */
    bool follows_on; /* it is skipped unless the action before it, on the same object, was done */
    bool after_deletion; /* it is skipped unless this run deleted the claim */
    bool attempted;      /* its decisive write was sent, so it may count even if it failed */
    enum held_by
        stopped_by; /* in the gate, if not by the re-check; an action that follows on inherits it */

    const char *actor, *job; /* the API server's name for the user, and the Job that ran */
    const char *policy;      /* the entry of `policies` under which it was planned */
    const char *overrides;   /* the reason why it goes only by name, which naming it sets aside */
    int64_t revert_to;

    const char *volume, *claim, *claim_uid; /* those that are not its object */
    struct optional bytes;
    json_t *monthly_cost;
    const char *storage_class, *contact;
    bool never_bound, seen_released, keeps_data;
    bool from_content; /* `volume` is a VolumeSnapshotContent */
    bool names_volume; /* for a restore: an administrator has named that too */
    struct notice told;
    struct optional recorded_at; /* of the record whose quarantine it interrupted */
    int64_t void_through;

    void *own; /* as its type's `details` say */
};

struct action {
    const char *name;          /* such as delete-volume */
    const char *kind;          /* the bare name */
    struct object_meta object; /* a volume has the namespace of its former claim */
    enum outcome outcome;
    const char *reason;

    /* These come from the plan. An action that is held back has no details. */
    const struct action_type *type;
    enum held_by held_by;
    int64_t due_at;
    struct action_details *details;

    bool denied; /* RBAC forbade its last request */

    /* These come from the journal. */
    int64_t at;
    const char *effect; /* what later scans saw come of it */
    enum stage leaves;  /* its volume at, as far as those scans saw */
};

NAMED_LIST(actions, struct action);

layout_function action_details_layout, coverage_layout;

/* Both parts, as the journal has them. */
json_t *action_details_to_json(const struct action_type *type,
                               const struct action_details *details);

/* Outside a transaction, each is on the disk when it returns. `snapshot` is 0 for a restore. */
int64_t journal_intend(struct db *db, const struct action *action, int64_t snapshot, int64_t at);
void journal_conclude(struct db *db, int64_t entry, const struct action *action);

/* Oldest first, without details. Empty `namespaces` stand for all, and so does `snapshot` 0. */
struct actions journal_read(struct pool *pool, struct db *db, int64_t snapshot,
                            struct texts namespaces);
struct actions journal_read_of_claim(struct pool *pool, struct db *db, struct object_meta claim);
