/* Why a pod does not run, from its conditions, from admission arithmetic and from Events. */
#pragma once

#include "rule.h"

struct symptom {
    const struct object *owner; /* the set or the workspace; its pool holds the rest */
    const char *text;           /* NULL when nothing is wrong */
    const char *refusal;        /* admission's own words, without the orphans that the text names */
    enum cause cause;
    const char *remedy,
        *command;    /* in place of the cause's own remedy; a command ends the advice */
    bool quiet;      /* the pod only waits, and nothing shows a failure */
    bool outdated;   /* the pod is from a template that has been replaced */
    json_t *details; /* the numbers, where admission refuses the pod */
    int64_t since;
    bool since_expires;
    bool node_coming;   /* an autoscaler says that it is adding one */
    bool shares_volume; /* with another replica, which has it attached elsewhere */
};

/* Gives the symptom new words, which may quote the old. */
#define describe(symptom, ...) ((symptom)->text = pool_format((symptom)->owner->pool, __VA_ARGS__))

struct event {
    const char *reason, *message;
    int64_t first_at;
};

NAMED_LIST(events, struct event);

/* Appends those about an object, newest first, in the pool of `owner`. */
void events_add(struct events *events, const struct object *owner, const struct kind *kind,
                struct object_meta object);

/* The oldest Event gives the time. True while there is no cause, so the newest gives the words. */
bool symptom_take_event(struct symptom *symptom, const struct event *event);

/* The next step, then `more`, which starts with its own punctuation, then any command. */
const char *symptom_advice(const struct symptom *symptom, const char *more);

/* The two halves of symptom_of_pod. */
void symptom_of_unscheduled(struct symptom *symptom, struct object_meta pod,
                            const struct pod_facts *facts, struct rows claims);
void symptom_of_scheduled(struct symptom *symptom, struct object_meta pod,
                          const struct pod_facts *facts);

/* Is it Ready, and not just between two crashes? */
bool pod_is_well(const struct pod_facts *facts, int64_t now);

struct phrase {
    const char *words;
    enum cause cause;
};

/* The first phrase that the text has. The list ends with one that has no words. */
const struct phrase *phrase_in(const char *text, const struct phrase *phrases);

/* For a pod that exists. Each of `claims` has the columns namespace, name, uid and facts. */
void symptom_of_pod(struct symptom *symptom, struct object_meta pod, const struct pod_facts *facts,
                    struct rows claims);

/* For a pod that does not. */
void symptom_of_refusal(struct symptom *symptom, const struct demand *demand, struct events events);

/* Of a workload's symptom: says how many of its replicas would run, if the nodes were listed. */
void symptom_add_fits(struct symptom *symptom, json_t *details, int64_t replicas);

/* True if a batch queue holds it back, by the name of its group or as the owner of the queue's
 * object. */
bool symptom_of_queue(struct symptom *symptom, const char *group, const char *uid);

/* The finding on its owner, but for the message and advice; `details` gains the numbers. */
struct finding symptom_finding(const struct symptom *symptom, json_t *details);

/* One ordinal of a StatefulSet: whether it ever ran, and why it does not run now. */
struct replica {
    struct object set; /* with this replica's pool */
    const struct set_facts *facts;
    int64_t ordinal;
    struct object_meta meta;            /* of its pod, which need not exist */
    const struct pod_facts *pod;        /* NULL when there is none */
    struct optional retired;            /* known once a scan saw it scheduled; 1 after a scale-in */
    struct optional first_seen_smaller; /* the first snapshot in which the set ended below it */
    bool claims_unseen;                 /* a dump has no claims at all */
    struct rows claims;                 /* of sets_member_claims */
};

const struct replica *replica_load(struct pool *pool, const struct object *set,
                                   const struct set_facts *facts, int64_t ordinal);

enum replica_past {
    REPLICA_MAY_HAVE_RUN,
    REPLICA_NEVER_RAN,
    REPLICA_NOT_SEEN_TO_RUN, /* since it came into range: only the history speaks for it */
    REPLICA_UNDECIDED,       /* the list that would tell has failed */
};

enum replica_past replica_past(const struct replica *replica);

/* Its pod is, or would be, on a template that the other members do not all have yet. */
bool replica_in_rollout(const struct replica *replica);

/* As in pod_facts, for a pod that the set would make now. */
const char *template_requests(const struct object *set);

/* It has no text when nothing is wrong, or the ordinal only waits its turn. */
struct symptom replica_symptom(const struct replica *replica);

/*
 * How to undo the scale-out of a StatefulSet or Deployment, in words. `revert` has revert_to and
 * only_by_name, and gains what follows them. `evidence` is a row like sets_revert_evidence.
 */
char *workload_way_back(const struct object *workload, const struct set_facts *facts,
                        const struct row *evidence, enum cause cause, struct revert *revert);

/* Of a Deployment's first pod that has no node, or that is refused. It has no text if there is
 * none. */
struct symptom deployment_symptom(const struct object *deployment, const char **pod);

/* Its Events, and its condition ReplicaFailure as one. Gives the pods that it wants, if it has made
 * fewer. */
int64_t events_add_refusals(struct events *events, const struct object *workload);
