/* The kinds, the platform catalogue, the policy and the scope: checked once, then only read. */
#pragma once

#include "record.h"

/* How an object names claims, templates or StatefulSets. catalogue.yaml explains each key. */
struct reference_rule {
    const char *each, *path, *template, *namespace;
    json_t *when, *unless; /* for path_condition_met */

    const char *pod_spec, *home_at, *prefix, *otherwise; /* under `claims` */
    struct texts except;
    bool home, only_blocks_purge;
    const char *group, *kind, *shared_namespace; /* under `uses` */
    const char *replicas;                        /* under `statefulSets` */
    bool autoscaler, revert, count_in_template;
    json_t *scale_set_when; /* its operator does not remove a member that never ran */
    const char *leaves;
};

/* Patterns that an object's metadata must all match. */
struct marker {
    json_t *labels, *annotations;
    const char *name;
};

NAMED_LIST(markers, struct marker);

/* Does `values` have each key of `patterns`, with a value that matches? */
bool patterns_match(json_t *patterns, const json_t *values);

struct home_names {
    struct texts patterns;
    json_t *namespace_labels;
};

/* What one entry of the catalogue says about a kind, and about claims and namespaces. */
struct catalogue_entry {
    const char *name, *creator, *claim_creator, *failed_at;
    json_t *stopped;        /* for path_condition_met */
    struct texts last_used; /* paths */
    LIST(struct reference_rule) claims, uses, stateful_sets;
    struct markers protects, homes, storage_roots;
    struct markers deploys, may_deploy, operates; /* workloads */
    struct markers workspace_pods;
    struct home_names home_names;
};

/* Identifies a kind. The catalogue's own copy also says what the platform entries make of it. */
struct kind {
    const char *id; /* "Pod", "Notebook.kubeflow.org": two groups may have a kind of one name */
    const char *group;
    const char *name;
    const char *version; /* these two are NULL for a custom kind, which discovery resolves */
    const char *resource;
    bool cluster_scoped;

    bool required;     /* a scan without it is incomplete */
    bool holds;        /* can hold or protect a claim */
    bool reaches;      /* can name a claim in any namespace */
    bool lends;        /* its claims count for the objects that use it */
    bool shared;       /* can be used from another namespace */
    bool must_resolve; /* a user named it, so its absence is more likely a slip than a fact */
    bool searched;     /* the catalogue lacks it, so only the search reads its objects */
    bool on_demand;    /* it is listed only where a pod finds no place */
    LIST(struct catalogue_entry) entries;
};

/* The kinds that the code names. */
extern const struct kind kind_claim, kind_namespace, kind_pod, kind_stateful_set, kind_replica_set,
    kind_deployment, kind_daemon_set, kind_replication_controller, kind_job, kind_cron_job,
    kind_autoscaler, kind_volume, kind_quota, kind_limit_range, kind_storage_class,
    kind_priority_class, kind_event, kind_notebook, kind_kubeflow_workspace,
    kind_kubeflow_workspace_kind, kind_jupyter_workspace, kind_jupyter_template, kind_job_set,
    kind_train_job, kind_training_runtime, kind_cluster_training_runtime, kind_attachment,
    kind_definition, kind_pod_template, kind_node, kind_snapshot, kind_content, kind_snapshot_class;

/* Kubernetes' own, in the order in which they are listed. Ends with NULL. */
extern const struct kind *const built_in_kinds[];

/* NULL is no kind. */
bool kind_is(const struct kind *kind, const struct kind *other);

/* Any id, catalogued or not, with its name and group. */
struct kind kind_parse(struct pool *pool, const char *id);

/* Reports and the journal print a kind's bare name. This is the way back; NULL for a custom one. */
const struct kind *kind_built_in(const char *name);

/* A label or annotation by which another tool is told to leave a claim alone. */
struct keep_mark {
    bool is_label;
    const char *key;
    const char *value; /* "" for any */
};

/* How one kind of PersistentVolume spells the place of its data. See catalogue.yaml. */
struct storage_row {
    const char *source; /* the key in the volume's spec */
    const char *driver; /* a pattern when the source is "csi", else NULL */
    const char *field;
    struct pcre2_real_code_8 *pattern; /* for that field; may be NULL */
    const char *store;
    const char *path;
    bool ignore_case;
    bool weak;
};

/* What a StorageClass or a PersistentVolume says of a provisioner that may not destroy the data. */
struct deletion_row {
    const char *path, *is;
    bool keeps_data;
};

/* What becomes of a driver's snapshots when their volume is deleted. */
enum snapshot_fate { FATE_UNKNOWN, FATE_OUTLIVES, FATE_DESTROYED, FATE_BLOCKS };
extern const char *const snapshot_fate_names[];

struct snapshot_row {
    const char *driver, *type; /* a pattern; the class's parameter `type`, or NULL for any */
    enum snapshot_fate fate;
};

struct catalogue {
    struct pool pool;
    struct kind *kinds; /* in the order in which they are listed */
    size_t count;
    LIST(struct catalogue_entry) marking;  /* those that know a claim or a namespace by its marks */
    LIST(struct catalogue_entry) counting; /* those that know a workload by its marks */
    LIST(struct keep_mark) keep_marks;
    struct texts ownership_marks;                       /* patterns of label and annotation keys */
    struct texts layer_marks;                           /* the same */
    struct texts search_ignore, inventories, snapshots; /* patterns of the ids of kinds */
    struct texts contact_keys;
    struct texts policy_labels; /* the keys that `policies` match on */
    LIST(struct storage_row) storage_rows;
    LIST(struct deletion_row) on_delete;
    LIST(struct snapshot_row) snapshot_rows;
    struct markers storage_roots, workspace_pods;
    struct texts storage_settings; /* patterns of attribute keys */
    json_t *is_setting; /* remembers the answer for each key, as every volume repeats them */
};

struct policy;
int catalogue_load(struct catalogue *catalogue, const struct policy *policy, struct error *err);
void catalogue_close(struct catalogue *catalogue);
#define scoped_catalogue __attribute__((cleanup(catalogue_close))) struct catalogue

/* NULL for a kind that is not read. */
const struct kind *catalogue_find(const struct catalogue *catalogue, const char *group,
                                  const char *name);

const struct kind *catalogue_find_id(const struct catalogue *catalogue, const char *id);

/* True for a kind of an API group, or PodTemplate, that is neither in the catalogue nor ignored. */
bool catalogue_searches(const struct catalogue *catalogue, const char *id);

/* Does it contain "pvc" or "claim", in any case? */
bool speaks_of_claims(const char *key);

/* The quota key that counts this kind. A custom kind's plural is taken to be regular. */
char *catalogue_count_key(const struct kind *kind);

/* The kind of anything with `apiVersion` and `kind`: an object, or a reference to one. */
const struct kind *catalogue_kind_of(const struct catalogue *catalogue, const json_t *object);

/* By the first row of `onDelete` that fits. */
bool catalogue_keeps_data(const struct catalogue *catalogue, json_t *class_or_volume);

/* By the first row of `snapshotDrivers` that fits the VolumeSnapshotClass. */
enum snapshot_fate catalogue_snapshot_fate(const struct catalogue *catalogue, const json_t *class);

/* True for a CSI attribute that unrelated volumes have in common. */
bool catalogue_is_setting(const struct catalogue *catalogue, const char *key);

/* The policy: the configuration file, checked and laid over the defaults. */

enum claim_class { CLASS_WORKSPACE, CLASS_STATEFULSET, CLASS_OTHER };
extern const char *const claim_class_names[];

enum { NEVER = -1 };

/* Durations are in seconds. docs/configuration.md explains each setting. */
struct volume_policy {
    int64_t min_age, grace, never_bound_grace, notice, quarantine;
    int64_t archive, dormant_after; /* or NEVER */
    bool quarantine_is_set;         /* by the file, and not by default */
    bool deletes[CLASS_OTHER + 1];
    bool purge_retained;
    json_t *prices; /* of a GiB for a month, by storage class */
};

struct revert_policy {
    int64_t stuck_after;
    bool revert;
    bool revert_deployments; /* these two are for scale-outs */
    int64_t revert_timeout;
};

/* Which namespaces a scan is about: those of -n, if any, that the patterns let through. */
struct scope {
    struct texts include, exclude, named;
};
layout_function scope_layout;

/* A JupyterHub that is asked for its users. */
struct hub {
    const char *namespace, *url, *token_file;
    struct optional inactive_after, missing_limit;
};

struct mail_settings {
    const char *url, *from, *credentials_file, *ca_file, *fallback, *note;
    struct texts domains;
};

struct prometheus_settings {
    const char *url, *token_file, *selector;
    json_t *headers;
};

/* The top-level settings, or a copy of them with one entry of `policies` laid over it. */
struct policy {
    const char *name; /* of that entry */
    struct {
        struct texts namespaces, storage_classes;
        json_t *namespace_labels, *labels;
    } match;
    LIST(struct policy) policies;
    json_t *index, *places; /* of those, by a condition and by name */

    const char *cluster_name;
    struct scope scope; /* names none */
    struct texts clean_namespaces;
    struct volume_policy volumes;
    int64_t report_snapshots_after;
    struct revert_policy scale_outs, resizes;
    struct {
        int64_t volumes, storage_bytes, reverts;
    } limits;
    struct texts search_ignore, disabled_rules, contact_keys;
    const char *default_domain;
    struct prometheus_settings prometheus; /* a stored policy has none */
    bool cluster_label;
    struct mail_settings mail; /* a stored policy has only its domains and its fallback */
    LIST(struct hub) hubs;
    int64_t max_gap, keep_history, history_max_bytes;
    const char *webhook_url_file, *pushgateway;
    json_t *platforms;
    json_t *record; /* what a snapshot stores: all but `notify` and `prometheus`, which may hold a
                       password */
};

/* `path` may be NULL. */
const struct policy *policy_load(struct pool *pool, const char *path, struct error *err);
const struct policy *policy_from_record(struct pool *pool, json_t *record);

/* The JSON Schema of the file. */
json_t *policy_schema(void);

/* What `policies` are matched against. A workload has no storage class. */
struct policy_subject {
    const char *namespace, *storage_class;
    const json_t *namespace_labels, *labels;
};

void policy_index(struct pool *pool, struct policy *policy);

/* Both give the top-level policy when there is no such entry. */
const struct policy *policy_matching(const struct policy *policy, struct policy_subject subject);
const struct policy *policy_named(const struct policy *policy, const char *name);

/* The entry that would apply in place of that one, were it not for the case of a label; or NULL. */
const struct policy *policy_missed_by_case(const struct policy *policy,
                                           struct policy_subject subject);

/* Labels that went with a claim or a namespace may have been any, so each policy that could match
 * counts. */
struct volume_policy policy_strictest(const struct policy *policy, struct policy_subject subject,
                                      bool labels_known, bool namespace_known);

/* A user's name with contacts.defaultDomain, if that makes an address; else as it is. */
const char *policy_contact(struct pool *pool, const struct policy *policy, const char *name);

/* Does any entry keep archives? */
bool policy_archives(const struct policy *policy);

/* NULL when there is no price for that storage class, and no default. */
const json_t *policy_price(const struct volume_policy *policy, const char *storage_class);

/* `contact` if it is one plain address in notify.mail.domains; else NULL. */
const char *policy_mail_address(const struct policy *policy, const char *contact);

/* Is it local@domain, with nothing that a mail server could take for a route or a second address?
 */
bool is_plain_address(const char *text);

/* May an unattended run change things in this namespace? `labelled` is stranded/clean=enabled. */
bool policy_opts_in(const struct policy *policy, const char *namespace, bool labelled);

struct scope scope_of_all(struct texts named);

/* The empty namespace, of cluster-scoped objects, is in every scope. */
bool scope_covers(const struct scope *scope, const char *namespace);
bool scope_is_namespace_name(const char *name);
