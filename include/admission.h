/* Would the API server admit these pods and claims? Pure and exact: no I/O, no floating point. */
#pragma once

#include "config.h"

/* A spec is an object reduced to what admission looks at. Its amounts are by resource name. */

struct resources {
    json_t *requests, *limits;
};

struct container {
    const char *name;
    bool init, sidecar;
    struct resources resources;
};

/* Of a claim or a claim template. */
struct claim_spec {
    const char *name, *attributes_class;
    json_t *requests;
    json_t *storage_class;  /* "" means none, where NULL means the default */
    const char *unreadable; /* why a field that matters cannot be understood */
};

struct pod_spec {
    LIST(struct container) containers;
    struct resources resources;
    json_t *overhead;
    const char *priority_class, *runtime_class, *unreadable;
    bool terminating, cross_namespace;
    LIST(struct claim_spec) claims; /* its ephemeral volumes */
};

/* Unlike facts, this never reaches the history, so `body` may hold an environment value. */
struct object_spec {
    struct claim_spec claim;
    bool has_pod, uncounted; /* the manifest gives no count */
    struct pod_spec pod;
    int64_t replicas;
    LIST(struct claim_spec) templates;
    /* A workspace or its template, as it is written. */
    json_t *body, *labels;
    bool too_large;
    /* A JobSet, a training runtime or a TrainJob. */
    LIST(struct object_spec) jobs;
    struct optional nodes;
    struct pod_spec node; /* resourcesPerNode, as one container */
    const char *runtime;
    /* One of those jobs. */
    int64_t copies;
    bool trainer, ends_first;
};

/* A struct object_spec, or NULL. A scan needs none for pods and most workloads; `check` does. */
json_t *admission_spec_of(const struct kind *kind, json_t *object, bool for_check);

/* The kinds that `check` has something to say about. */
bool admission_is_checkable(const struct kind *kind);

/* A struct pod_spec, as facts store it. */
json_t *admission_pod_spec(const json_t *pod_spec);

/* Both borrow from their JSON. The workspace operators make a pod of one container. */
struct claim_spec admission_claim_spec(struct pool *pool, const json_t *claim);
struct pod_spec admission_workspace_pod(struct pool *pool, json_t *resources, json_t *init);

struct quota {
    const char *name;
    json_t *hard, *used, *scopes;
    bool counted; /* the server has written its status */
};

struct limit_range {
    const char *name;
    json_t *limits;
};

/* What applies in one namespace. */
struct constraints {
    LIST(struct quota) quotas;
    LIST(struct limit_range) limit_ranges;
    struct texts priority_classes;
    const char *default_priority_class, *default_storage_class;
    struct texts unread; /* the ids of the kinds whose list failed */
};

layout_function pod_spec_layout, object_spec_layout, quota_layout, constraints_layout;

/* It has one of the first three. A negative count gives back what an existing object is charged. */
struct demand_item {
    const struct pod_spec *pod;
    const struct claim_spec *claim;
    const char *quota_key; /* such as count/jobs.batch */
    int64_t count;
    bool earlier; /* it counts as used already */
};

struct demand {
    struct pool *pool;
    struct demand_item *items;
    size_t count;
};

/* These borrow the specs. Pods bring their ephemeral claims; `existing` may be NULL. */
#define demand_add(demand, ...) demand_append(demand, (struct demand_item){__VA_ARGS__})
void demand_append(struct demand *demand, struct demand_item item);
void demand_add_pods(struct demand *demand, const struct pod_spec *pod, int64_t count);
void demand_add_growth(struct demand *demand, struct claim_spec claim,
                       const struct claim_spec *existing);

/* Why a pod does not run. src/rules/rules.c has the names and the remedies. */
enum cause {
    CAUSE_NONE,
    CAUSE_UNKNOWN,
    CAUSE_INSUFFICIENT_RESOURCES,
    CAUSE_SCHEDULING_CONSTRAINTS,
    CAUSE_SCHEDULING_GATED,
    CAUSE_QUEUED,
    CAUSE_WEBHOOK,
    CAUSE_STORAGE,
    CAUSE_QUOTA_EXCEEDED,
    CAUSE_QUOTA_NEEDS_REQUESTS,
    CAUSE_LIMIT_RANGE,
    CAUSE_MISSING_PRIORITY_CLASS,
    CAUSE_MISSING_CONFIG,
    CAUSE_IMAGE_PULL,
    CAUSE_CRASH_LOOP,
    CAUSE_NOT_READY,
    CAUSE_TERMINATING,
};

struct shortfall {
    const struct quota *quota;
    const char *key;
    quantity amount;
};

struct admission {
    enum admission_verdict { ADMISSION_UNKNOWN, ADMISSION_ADMITTED, ADMISSION_REFUSED } verdict;
    enum cause cause; /* of a refusal */
    const char *message;
    bool unreadable; /* the verdict is unknown through the demand's own fault */
    json_t *details; /* to print: every obstacle, not only the first that the server would name */
    const struct constraints *constraints;
    LIST(struct shortfall) shortfalls;
};

struct admission admission_decide(struct pool *pool, const struct constraints *constraints,
                                  const struct demand *demand);

/* What a claim is charged under the quota and key of that shortfall. */
quantity admission_claim_charge(const struct constraints *constraints,
                                const struct shortfall *shortfall, const struct claim_spec *claim);

/* What a pod asks of a node, one resource at a time. That is also for a pod that may be yet to get
 * a LimitRange's defaults. */
struct pod_spec admission_read_pod(struct pool *pool, const json_t *pod_spec);
struct resources admission_defaults(struct pool *pool, const struct constraints *constraints);
struct texts admission_resources(struct pool *pool, const struct pod_spec *pod,
                                 struct resources defaults);
quantity admission_request(const struct pod_spec *pod, struct resources defaults,
                           const char *resource);

/* What the scheduler must find room for: {resource: amount}. */
json_t *admission_requests(const struct pod_spec *pod);

enum qos_class { QOS_BEST_EFFORT, QOS_BURSTABLE, QOS_GUARANTEED };
enum qos_class admission_qos_class(const struct pod_spec *pod);

/* Such as nvidia.com/gpu. A quota counts it only under `requests.`. */
bool admission_is_extended(const char *resource);

/* It follows the name of a StorageClass in a quota's key. */
#define STORAGE_CLASS_INFIX ".storageclass.storage.k8s.io/"
