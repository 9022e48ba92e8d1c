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

/* Why an action was skipped. docs/safety.md explains each. */
enum held_by {
    HELD_BY_NOTHING,
    HELD_BY_CLASS,
    HELD_BY_CONFIGURATION,
    HELD_BY_GRACE,
    HELD_BY_INCOMPLETE_SCAN,
    HELD_BY_LIMITS,
    HELD_BY_MAY_BE_WANTED,
    HELD_BY_NOTICE,
    HELD_BY_ONLY_BY_NAME,
    HELD_BY_OPERATOR,
    HELD_BY_OPT_IN,
    HELD_BY_PLAN,
    HELD_BY_QUARANTINE,
    HELD_BY_RECHECK,
    HELD_BY_REFUSED_BEFORE,
    HELD_BY_REVERTED_BEFORE,
    HELD_BY_UNSAFE,
    HELD_BY_UNSEARCHED,
    HELD_BY_VERDICT,
};
extern const char *const outcome_names[], *const held_by_names[];

/* What the gate needs to carry out an action, and what later runs read of it in the journal. */
struct action_details {
    bool named;      /* an administrator named its object */
    bool follows_on; /* it is skipped unless the action before it, on the same object, was done */
    bool attempted;  /* its decisive write was sent, so it may count even if it failed */

    const char *policy; /* the entry of `policies` under which it was planned */
    struct optional bytes;
    json_t *monthly_cost;
    const char *mail;     /* the address that is to be told; SQL adds mailedAt and mailedIn */
    const char *manifest; /* of the claim by which an owner asks for the volume back */

    /* Of an action on a claim. */
    const char *class, *storage_class, *contact, *former_owner, *namespace_uid, *volume;
    int64_t idle_since;
    const char *overrides; /* the reason why it goes only by name, which naming it sets aside */
    struct texts traces;   /* for its quarantine record */
    bool never_bound;
    bool alarm_marked;      /* its mark stranded/only-by-name is the alarm about Retain */
    const char *mark;       /* its stranded/delete-after */
    struct optional notice; /* that the warning gave */
    bool beside_another;    /* another database's mark is left in place */
    const char *attempt;    /* identifies this run's quarantine record */

    /* Of an action on a volume. */
    const char *claim, *claim_uid;
    struct texts holds;
    const char *held_at;
    int64_t not_before;  /* the earliest start of a quarantine that counts */
    bool after_deletion; /* it is skipped unless this run deleted the claim */
    bool seen_released;
    struct optional recorded_at; /* of the record whose quarantine was interrupted */
    int64_t void_through;

    struct revert revert;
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

    /* These come from the journal. */
    int64_t at;
    const char *effect; /* what later scans saw come of it */
};

NAMED_LIST(actions, struct action);

layout_function action_details_layout;

/* Outside a transaction, each is on the disk when it returns. `snapshot` is 0 for a restore. */
void journal_intend(struct db *db, const struct action *action, int64_t snapshot, int64_t at);
void journal_conclude(struct db *db, const struct action *action);

/* Oldest first, without details. Empty `namespaces` stand for all, and so does `snapshot` 0. */
struct actions journal_read(struct pool *pool, struct db *db, int64_t snapshot,
                            struct texts namespaces);
struct actions journal_read_of_claim(struct pool *pool, struct db *db, struct object_meta claim);
