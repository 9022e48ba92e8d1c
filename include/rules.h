/* Findings. A rule is a query and a function for each of its rows; rule.h lists the rules. */
#pragma once

#include "verdict.h"

enum severity { SEVERITY_NONE, SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL };
extern const char *const severity_names[];

/* Fails for the first name in rules.disable that is no rule's. */
int rules_check_disabled(const struct policy *policy, struct error *err);

/* Fills the table volume_rule. */
void rules_declare(struct db *db);

/* Fills the table new_finding. The verdicts must have been given. */
void rules_run(struct evaluation *evaluation);

/* An object whose replica count can be set: a workload, or what drives one. */
struct scalable {
    const char *kind, *group, *name; /* no name: there is none */
    const char *field;               /* the count, in words */
    const char *uid;
    const char *pointer; /* the count's JSON Pointer; NULL where the scale subresource has it */
    struct texts sets;   /* all that this one count drives */
};

/* The part of a finding's details that says how to undo a scale-out or a resize. */
struct revert {
    struct optional replicas, ordinal; /* the lowest that never ran */
    const char *pod;
    bool rollout;      /* of a stuck replica, which is never reverted */
    bool only_by_name; /* only the history shows that the new members never ran */
    int64_t revert_to;
    struct scalable driven_by;
    json_t *scale_set_when; /* the state of that resource in which the set is lowered too */
    bool is_lowered;        /* that resource asks for revert_to already */
    const char *leaves;     /* what is left over, in words */
    bool template_changed;
    bool seen_smaller;
    struct optional set_generation, generation; /* the second is of whatever has the count */
    json_t *changes;                            /* of a resize, as the output shows them */
    const char *revert_obstacle;
    json_t *revert_patch; /* of a resize, for the server */
    const char *revert_command;
    const char *policy;
};
/* The details of a finding about a claim or a PersistentVolume. */
struct volume_details {
    struct optional bytes;
    const char *storage_class, *contact, *policy, *holder, *disk;
    const char *phase, *reclaim_policy, *claim, *requested_by, *purge_obstacle, *purge_at;
    bool quarantined;
    enum stage stage;
};
layout_function scalable_layout, revert_layout, volume_details_layout;
