/* Reduces each object of a source to bounded facts and references, in the working database. */
#pragma once

#include "source.h"

/* A scan with -n lists the claims of other namespaces only where a purge may depend on them. */
enum outside_claims {
    OUTSIDE_CLAIMS_NEVER,
    OUTSIDE_CLAIMS_FOR_QUARANTINED,
    OUTSIDE_CLAIMS_FOR_BOUND
};

struct snapshot_request {
    struct db *db;
    const struct catalogue *catalogue;
    const struct scope *scope;
    json_t *proposals; /* the objects of `check`, to be laid over those of their names; or NULL */
    bool holders_only; /* only the kinds that can hold or protect a claim are read */
    enum outside_claims outside_claims;
    bool looks_around; /* as in struct sink */
};

/* Makes the working tables, and the SQL functions that queries on them use. */
void snapshot_prepare(struct db *db);

/* Sets what in_scope(namespace) answers. The scope must last as long as queries call it. */
void snapshot_set_scope(struct db *db, const struct scope *scope);

/* Asks each JupyterHub in the scope for its users. One that fails is recorded as such. */
void snapshot_ask_hubs(struct db *db, const struct policy *policy, const struct scope *scope);

/* Sets the scope, and reads. An object that is merely odd is recorded as unreadable. */
int snapshot_take(const struct snapshot_request *request, struct source *source, struct error *err);

/*
 * The record that a quarantined PersistentVolume carries. It is all that a restore or a purge
 * needs, so both work without the database. docs/safety.md has its format.
 */

#define MARK_DELETE_AFTER "stranded/delete-after"
#define MARK_ONLY_BY_NAME "stranded/only-by-name"
#define MARK_CLASS "stranded/class"
#define MARK_FORMER_OWNER "stranded/former-owner"
#define MARK_ABANDONED "stranded/abandoned"
#define MARK_RESTORED_AT "stranded/restored-at"
#define MARK_KEEP_UNTIL "stranded/keep-until"
#define MARK_RESTORED_FROM "stranded/restored-from"

#define QUARANTINE_LABEL "stranded/quarantined"
#define QUARANTINE_RECORD "stranded/quarantine"
#define QUARANTINE_RELEASED_AT "stranded/released-at"
#define QUARANTINE_RESTORING "stranded/restoring"
#define QUARANTINE_HELD_AT "stranded/held-at"
#define QUARANTINE_HELD_BY "stranded/held-by"
#define QUARANTINE_IGNORE_HOLDS "stranded/ignore-holds"

/* On a StorageClass; it lifts the alarm about a volume that vanished in spite of Retain. */
#define MARK_TRUST_RETAIN "stranded/trust-retain"

enum { QUARANTINE_FORMAT = 1 };

/* Who decided that a volume is purged although its policy was Retain. */
enum retain_override { RETAIN_STANDS, OVERRIDE_BY_POLICY, OVERRIDE_BY_NAME };
extern const char *const retain_override_names[];

struct quarantine_record {
    int64_t format;
    const char *at;
    struct object_meta claim;
    const char *reclaim_policy; /* that the volume had before */
    enum retain_override override_retain;
    const char *namespace_uid, *class, *former_owner, *contact, *attempt, *policy;
    struct optional seconds;
    json_t *annotations, *labels, *spec; /* of the claim */
    struct texts traces;                 /* the holds of those that it was deleted in spite of */
};
layout_function quarantine_record_layout;

/* NULL when the volume has no record, or one that this release cannot read. */
const struct quarantine_record *quarantine_record(struct pool *pool, const json_t *volume);

/* When the quarantine began; 0 until the volume was seen Released, and while it is held. */
int64_t quarantine_released_at(const json_t *volume, const struct quarantine_record *record);

/* The claim that an unfinished restore makes; it has no name if there is none. */
struct object_meta quarantine_destination(struct pool *pool, const json_t *volume,
                                          const struct quarantine_record *record);

bool quarantine_is_over(int64_t started_at, int64_t seconds, int64_t now);

/* Why Retain on this volume cannot be trusted, or NULL. */
const char *quarantine_obstacle(const json_t *volume);

/* Why a Released volume's storage cannot be reclaimed through a quarantine, or NULL. */
const char *quarantine_override_obstacle(const json_t *volume);

/* False when a record of this claim might not fit among a volume's annotations. */
bool quarantine_has_room_for(const json_t *claim);
#define QUARANTINE_NO_ROOM                                                                         \
    "its annotations and labels are too large to be kept on its PersistentVolume for a restore; "  \
    "make them smaller than 190 KiB"

/* Whether a restore of the volume that the claim names has made or adopted it. */
bool claim_is_restored(const json_t *claim);

/* The words of one of the volume's annotations that are lists with commas. */
struct texts quarantine_list(struct pool *pool, const json_t *volume, const char *annotation);

/*
 * Facts: the few fields of an object that rules read, in the column `facts`. Nothing else of it is
 * ever stored in the history. Times are Unix seconds, and 0 for none.
 */

/* Of an object of any kind; the facts of each kind below start with these. */
struct object_facts {
    int64_t created;
    struct optional deleted;
    bool stopped;
    const char *keep; /* the mark stranded/keep, in words */
    int64_t keep_until;
    struct optional generation;
    const char *git_ops, *operator; /* who else may set its replica count */
    json_t *labels; /* those that a policy names; of a claim, volume or namespace, others too */
    struct texts home_names; /* how a platform names the home volumes in this namespace */
};

struct owner_reference {
    const char *kind, *name, *uid;
};

struct namespace_facts {
    struct object_facts object;
    bool opted_in;
    const char *owner;
};

/* How JupyterHub's spawner says whose a claim is. The label has the name escaped. */
struct hub_marks {
    const char *user, *label;
};

/* As KubeSpawner does it before release 7: each other byte becomes a dash and two hex digits. */
char *hub_escape(const char *name);

struct claim_facts {
    struct object_facts object;
    struct optional bytes;
    int64_t requested; /* where that differs */
    const char *storage_class, *volume;
    bool pending, lost;
    bool unbound; /* Pending, and never given a volume */
    bool data_source, labelled, node_selected;
    bool oversized; /* for a quarantine record */
    struct texts finalizers;
    LIST(struct owner_reference) owners; /* by the id of their kind */
    bool used;                           /* these two are from its Unused condition */
    int64_t unused_at;
    const char *delete_after, *only_by_name, *restored_class, *former_owner; /* our own marks */
    const char *protected_by, *creator, *kept_by_tool, *helm_release;
    bool home;
    bool protected_twice; /* by more than one platform */
    bool abandoned;
    bool restored;
    struct hub_marks hub;
};

/* A volume's record and marks. It names the deleted claim only if there is a record. */
struct quarantine_facts {
    struct object_meta claim;
    const char *reclaim_policy, *policy, *contact, *namespace_uid;
    enum retain_override override_retain;
    int64_t seconds, released_at, at;
    const char *held_at;
    const char *restoring, *restoring_in; /* the new claim's name and namespace */
    struct texts holds, ignored, traces;
    struct hub_marks hub;
    bool has_labels; /* the record was made from the claim itself */
};

struct volume_facts {
    struct object_facts object;
    const char *phase;
    int64_t phase_since;
    struct optional bytes;
    const char *storage_class, *reclaim_policy, *message;
    const char *untrusted;   /* why Retain would not keep it */
    const char *unpurgeable; /* of a Released one: why its Retain cannot be overridden */
    const char *delete_after;
    struct quarantine_facts quarantine;
    struct object_meta claim; /* its claimRef */
};

struct unscheduled {
    json_t
        *pod; /* its resources, as admission_pod_spec gives them; NULL unless it is unscheduled */
    const char *reason, *message;
    int64_t since;
};

/* An in-place resize that is stuck. */
struct resize {
    const char *state;       /* NULL when there is none */
    json_t *wanted, *actual; /* as admission_pod_spec gives them */
    struct texts unreported; /* containers whose status shows no resources */
    int64_t since;
    const char *message;
};

/* The container that most keeps a pod from being Ready. */
struct trouble {
    /* The later, the more telling. The first two show no failure. */
    enum trouble_kind {
        TROUBLE_NONE,
        TROUBLE_UNREADY,
        TROUBLE_INITIALIZING,
        TROUBLE_START,
        TROUBLE_CONFIG,
        TROUBLE_IMAGE,
        TROUBLE_CRASH
    } kind;
    const char *container, *reason, *message;
    bool init;
    int64_t exit_code, restarts;
    int64_t until; /* a container that runs again has recovered by then; else 0 */
};

struct pod_facts {
    struct object_facts object;
    const char *phase;
    bool scheduled;
    struct owner_reference controller; /* by the bare name of its kind */
    struct resize resize;
    bool ready;
    int64_t ready_changed_at;
    const char *revision;
    int64_t shape; /* a hash of its images, resources and placement */
    bool mounted;  /* it has got past attaching and mounting its volumes */
    struct trouble trouble;
    const char *unmet_gate; /* a readiness gate */
    struct texts finalizers;
    struct unscheduled unscheduled;
};

/* Of a StatefulSet, a Deployment or a ReplicaSet. */
struct set_facts {
    struct object_facts object;
    int64_t replicas, start;
    bool parallel;
    int64_t min_ready_seconds;
    bool deletes_claims_when_scaled;
    const char *current_revision, *update_revision;
    struct owner_reference controller; /* by the bare name of its kind */
    struct texts templates;
    bool on_delete;
    int64_t partition, shape;
    bool rolling;        /* a Deployment's last rollout has not ended */
    const char *refusal; /* from its condition ReplicaFailure */
    int64_t refused_since;
};

layout_function object_facts_layout, namespace_facts_layout, claim_facts_layout,
    quarantine_facts_layout, volume_facts_layout, resize_layout, pod_facts_layout, set_facts_layout;

/* The lower the rank, the better the holder tells whose a claim is. SQL has the numbers too. */
enum holder_rank {
    RANK_HOME = 0,
    RANK_PLATFORM = 1,
    RANK_WORKLOAD = 2,
    RANK_GENERATED_WORKLOAD = 3,
    RANK_FOUND = RANK_GENERATED_WORKLOAD, /* by the search */
    RANK_POD = 4,
    RANK_OWNER = 5,
    RANK_COPY = 6,
    RANK_MENTION = 7, /* holds no claim, but keeps its volume from being purged */
    RANK_TRACE = 8,   /* on its way into the table `trace` */
};

/* A pod that names a claim, in the column `pod` of claim_reference. */
struct pod_use {
    bool running, controlled, scheduled, leaving;
};
layout_function pod_use_layout;
