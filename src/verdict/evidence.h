/* What the verdict on one claim rests on. */
#pragma once

#include "verdict.h"

/* Released formats, the mark stranded/only-by-name among them, tell the alarm by these words. */
#define RETAIN_ALARM ", of its storage class, vanished in spite of Retain"

/* Before the id of a kind that is remembered as a holder: the search found it. */
#define FOUND_BY_SEARCH "search:"

struct hub_answer {
    enum hub_standing standing;
    const char *problem; /* why it is unknown */
    int64_t last_activity;
    bool vanished;    /* the user is missing, and so are too many others */
    bool vouched_for; /* the administrator says that no number is too many */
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

    const char *user; /* the first hold by a pod that has not finished */
    int64_t used_at;  /* the latest date that a holder gives */

    /* Where nothing holds the claim any more. */
    bool owner_alive;
    bool owner_unseen;      /* its kind is not listed now */
    const char *backup_job; /* it mounted this claim along with all others */
    const char *lost_kind;  /* it held the claim once, and is no longer scanned */
};

layout_function holder_layout, claim_memory_layout;

/* Reads the claim's holders, and brings its memory up to date. */
void evidence_gather(struct evidence *evidence);
