/* What the verdict on one claim rests on. */
#pragma once

#include "verdict.h"

/* Before the id of a kind that is remembered as a holder: the search found it. */
#define FOUND_BY_SEARCH "search:"

struct hub_answer {
    enum hub_standing standing;
    const char *problem; /* why it is unknown */
    int64_t last_activity;
    int64_t seen_at;                /* that, or else when the user was added */
    struct optional inactive_after; /* of that Hub */
};

struct hub_answer hub_ask(struct pool *pool, const struct evaluation *evaluation,
                          const char *namespace, struct hub_marks marks);

/* Takes an answer in which most users are missing for a problem. It must come before hub_ask. */
void hub_check_answers(const struct evaluation *evaluation);

/* Does the name of a claim or a pod look like that user's own? */
bool hub_user_is_in(struct hub_marks marks, const char *name);

struct evidence {
    const struct evaluation *evaluation;
    const struct row *row; /* of verdict_evidence */
    struct pool *pool;
    const struct claim_facts *facts;
    const struct namespace_facts *namespace;
    const struct volume_policy *policy;
    struct hub_answer hub;
    const char *set_name;       /* of the living StatefulSet whose template made it */
    const char *unknown_holder; /* why there may be a holder that the scan did not see */
    struct claim *claim;        /* the verdict so far */

    const char *user;      /* the first hold by a pod that has not finished */
    int64_t used_at;       /* the latest date that a holder gives */
    int64_t event_at;      /* the latest at which an Event shows a pod using it */
    const char *near_miss; /* of policy_near_miss */

    /* What its holds say of dormancy. */
    struct {
        bool awake, undated, not_workspace;
        int64_t generations;
        struct texts uids, creators;
        const char *pod, *owner, *finished;
    } rest;

    /* Where nothing holds the claim any more. */
    bool owner_alive;
    bool owner_unseen;      /* its kind is not listed now */
    const char *backup_job; /* it mounted this claim along with all others */
    const char *lost_kind;  /* it held the claim once, and is no longer scanned */
};

layout_function holder_layout;

/* Why the object may be under the wrong policy, or NULL. The snapshot gets a note too. */
const char *policy_near_miss(struct pool *pool, const struct evaluation *evaluation,
                             struct policy_subject subject);

/* For a claim that turns out to be stranded. */
void evidence_read_traces(struct evidence *evidence);

/* Takes in a row of holds_of_claim. */
void dormancy_add_hold(struct evidence *evidence, const struct row *hold);

/* Decides whether the claim is dormant or retired. `protection` is what else keeps it, or NULL. */
void dormancy_judge(struct evidence *evidence, const char *protection);

/* Reads the claim's holders, and brings its memory up to date. */
void evidence_gather(struct evidence *evidence);

/* Sets all in the verdict that comes from the policy. `quarantine` may be one that is only
 * imagined. */
void released_read_policy(struct volume_verdict *verdict, struct pool *pool,
                          const struct evaluation *evaluation, const struct volume_facts *facts,
                          const struct quarantine_facts *quarantine);

/* As volume_of_released, without its names and what the history knows of its contact. */
struct volume released_volume(const struct evaluation *evaluation, const struct volume_facts *facts,
                              struct volume_verdict verdict);

/* After evidence_gather. */
void usage_read(struct evidence *evidence);

/* Once the rest of the verdict stands. */
struct prospect prospect_of(const struct evidence *evidence);
