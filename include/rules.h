/* Rules read the snapshot, the policy and the time, and never the network. */
#pragma once

#include "catalogue.h"
#include "db.h"

struct rule;

struct judge {
    struct db *db;
    const struct catalogue *catalogue;
    const json_t *policy;
    json_t *run; /* parameters for queries: source, snapshot, now */
    int64_t now;
    bool second_look; /* see scan.h */
    bool checking;    /* the objects of `check` lie over the snapshot, and only they are reported */
    const struct rule *rule; /* the one that is running */
};

/* Fills the private tables `judged` and `found`. */
void rules_run(struct judge *judge);

/* Gives every claim its state, class and reason. */
void verdicts_judge(const struct judge *judge);

struct finding {
    const char *kind;
    const json_t *object; /* has namespace, name and uid */
    const char *part;     /* of the object, where `since` starts anew when it changes */
    const char *severity; /* NULL for the rule's own */
    const char *cause;
    const char *message;
    const char *advice;
    json_t *details;
    int64_t since;        /* 0: the first snapshot that showed it */
    bool since_expires;   /* it is from an Event, so an earlier one that was stored stands */
    int64_t wait_seconds; /* it is reported once it has lasted this long */
};

/* The `since` that the finding would be given. */
int64_t finding_since(const struct judge *judge, const struct finding *finding);
void finding_add(const struct judge *judge, const struct finding *finding);

/* True where a list that the running rule needs has failed. */
bool finding_is_skipped(const struct judge *judge, const json_t *object);

/*
 * A verdict needs the list of this kind. True if it failed, which then makes the scan incomplete.
 */
bool finding_misses(const struct judge *judge, const char *kind);

/* For a claim or a volume: the text with its size in front, and the details that they share. */
char *volume_sized(const json_t *object, const char *text);
json_t *volume_details(const json_t *claim);

const char *rule_id(const struct rule *rule);

/* Puts each object of `check` to admission; proposal_outcome_detect reports what came of it. */
void proposals_try(const struct judge *judge);

typedef void rule_detector(const struct judge *judge);
rule_detector orphan_volume_detect, leftover_volume_detect, idle_volume_detect,
    released_volume_detect, stuck_terminating_detect, stuck_scale_out_detect, stuck_replica_detect,
    blocked_workspace_detect, template_violation_detect, missing_priority_class_detect,
    stuck_resize_detect, ineffective_quota_detect, proposal_outcome_detect;
