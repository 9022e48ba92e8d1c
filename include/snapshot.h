/* Reduces each object of a source to bounded facts and references, in the working database. */
#pragma once

#include "lifecycle.h"
#include "placement.h"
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
    bool weighs_nodes; /* it records what the scheduler's arithmetic needs */
    /* For `check KIND/NAME`: that object becomes a proposal, with this count. */
    const struct kind *rescaled_kind;
    const char *rescaled;
    int64_t replicas;
};

/* Makes the working tables, and the SQL functions that queries on them use. */
void snapshot_prepare(struct db *db);

/* Sets what in_scope(namespace) answers. The scope must last as long as queries call it. */
void snapshot_set_scope(struct db *db, const struct scope *scope);

/* Asks each JupyterHub in the scope for its users. One that fails is recorded as such. */
void snapshot_ask_hubs(struct db *db, const struct policy *policy, const struct scope *scope);

/* If it is configured and fails, that counts as a search that failed. */
void snapshot_ask_prometheus(struct db *db, const struct policy *policy, int64_t now);

/* Sets the scope, and reads. An object that is merely odd is recorded as unreadable. */
int snapshot_take(const struct snapshot_request *request, struct source *source, struct error *err);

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

/* By stranded/keep, or by a stranded/keep-until that has not passed. */
bool marks_keep(const struct object_facts *facts, int64_t now);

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
    bool single_pod;          /* ReadWriteOncePod */
    bool single_node;         /* that, or ReadWriteOnce */
    const char *resize_error; /* from a condition */
    int64_t resizing_since;
    bool unbound; /* Pending, and never given a volume */
    bool data_source, labelled, node_selected;
    struct texts finalizers;
    LIST(struct owner_reference) owners; /* by the id of their kind */
    bool used;                           /* these two are from its Unused condition */
    int64_t unused_at;
    struct claim_marks marks;
    const char *protected_by, *creator, *kept_by_tool, *helm_release;
    bool home;
    bool protected_twice; /* by more than one platform */
    struct hub_marks hub;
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
    struct promise promise;
    struct quarantine_facts quarantine;
    struct object_meta claim; /* its claimRef */
    struct hub_marks hub;     /* of the claim in its record */
    json_t *storage;          /* as src/snapshot/facts.h explains */
    bool storage_root, keeps_data;
    const char *disk;         /* its handle or its folder, for whoever has to find it */
    const char *kept_by_tool; /* a keep mark of the claim in its record */
    struct texts finalizers;  /* once it is deleted */
    json_t *wants; /* the spec of an empty claim in place of a Hub user's, or a dormant one */
    const char *driver;
    bool is_content;  /* a VolumeSnapshotContent with a record, which has these facts too */
    bool provisioned; /* an Available one */
};

/* Of a VolumeSnapshot, its content, or their class. */
struct snapshot_facts {
    struct object_facts object;
    const char *source, *content, *owner, *kept_by_tool; /* of a VolumeSnapshot */
    bool ready;
    bool own; /* we made it */
    int64_t taken_at;
    struct optional bytes;
    const char *disk, *of_class; /* of a content */
    bool retained, recorded;
    struct object_meta reference;
    struct snapshot_class class;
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

/* Of a pod or its template: its images and placement, and its commands and arguments. */
struct shape_hashes {
    int64_t shape, arguments;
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
    struct shape_hashes shape;
    const char *requests; /* of a StatefulSet's member: placement_requests */
    const char *failure;  /* why it has ended as Failed */
    bool is_workspace;
    bool mounted; /* it has got past attaching and mounting its volumes */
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
    int64_t partition;
    struct shape_hashes shape;
    bool rolling;        /* a Deployment's last rollout has not ended */
    const char *refusal; /* from its condition ReplicaFailure */
    int64_t refused_since;
};

/* Of the kinds that only SQL and admission read. */
struct minor_facts {
    struct object_facts object;
    const char *target_kind, *target; /* of an autoscaler */
    int64_t max_replicas;
    bool finished_backup;         /* a Job */
    json_t *hard, *used, *scopes; /* of a quota, in the cluster's own form */
    bool counted;
    json_t *limits;  /* of a LimitRange */
    bool is_default; /* a PriorityClass or a StorageClass */
    int64_t priority;
    bool trusts_retain, keeps_data;
    json_t *storage;
};

layout_function snapshot_facts_layout, object_facts_layout, owner_reference_layout,
    namespace_facts_layout, claim_facts_layout, minor_facts_layout, volume_facts_layout,
    resize_layout, pod_facts_layout, set_facts_layout;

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
