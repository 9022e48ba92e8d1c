/* One stored snapshot, copied out of the history. It is all that a report reads. */
#pragma once

#include "history.h"

enum total_name {
    TOTAL_STRANDED,
    TOTAL_IDLE,
    TOTAL_RELEASED,
    TOTAL_QUARANTINED,
    TOTAL_SNAPSHOTS,
    TOTAL_AVAILABLE,
    TOTAL_ARCHIVED,
    TOTAL_OVERSIZED, /* only their slack */
    TOTAL_FREED
};
extern const char *const total_names[];

struct total {
    bool known; /* not where a list that it needs is missing */
    int64_t volumes, bytes;
    json_t *monthly_cost; /* a real; NULL when no volume has a price */
    int64_t priced_volumes, unsized_volumes;
    bool upper_bound; /* a snapshot may take less than the size of its volume */
};

struct group {
    const char *key; /* NULL for the volumes that have none */
    struct total totals[TOTAL_FREED];
};

/* A message to one contact. */
struct letter {
    const char *to;
    struct texts warned, deleted; /* as NAMESPACE/NAME */
    enum letter_outcome { LETTER_PLANNED, LETTER_SENT, LETTER_FAILED, LETTER_DEFERRED } outcome;
    const char *problem;
    int64_t refused_at;  /* when the server last refused the address for good */
    const char *instead; /* the fallback address that got it */
};

struct summary {
    struct total totals[TOTAL_FREED + 1]; /* unlike the rest, after the actions of its run */
    int64_t volumes, stranded_volumes, stranded_bytes;
    json_t *stranded_monthly_cost; /* a real; NULL when no price is known */
    int64_t stuck_sets, stuck_deployments, blocked_workspaces;
    int64_t bytes, other_problems;
    json_t *states, *stages; /* the number of claims in each; and of volumes */
    enum severity worst;     /* of the findings */
};

/* Claims and findings can be many, so they stay in the tables result_claim and result_finding. */
struct result {
    struct pool pool;
    struct db *db; /* its queries may use $source, $snapshot and $now, which are this snapshot's */
    struct snapshot snapshot;
    const struct policy *policy; /* that it was taken with */
    struct texts namespaces;     /* to which it was narrowed, or else those that the scan named */
    struct summary summary;
    struct actions actions; /* its part of the journal, or a plan that was made from it */
    struct optional webhook_failed;
    int64_t history_bytes;

    enum { RUN_SCAN, RUN_DRY, RUN_APPLIED } run;
    const char *grouped_by, *filter; /* in words, or NULL */
    LIST(struct group) groups;
    bool mails; /* the next two are filled */
    LIST(struct letter) letters;
    struct texts without_contact; /* warned or deleted, with no address that can be mailed */
};

/* `snapshot` 0 is the newest. `namespaces` narrow it, unless they are empty. */
int result_load(struct result *result, struct db *db, int64_t snapshot, struct texts namespaces,
                struct error *err);
void result_drop(struct result *result);
#define scoped_result __attribute__((cleanup(result_drop))) struct result

/* The deletions of the last day. */
struct ledger result_ledger(struct pool *pool, const struct result *result);

/* Dates each claim's warning, deletion and purge, for at least so many days. result_load does it.
 */
void result_forecast(const struct result *result, int64_t days);

/* Takes in what the journal has of the snapshot's own run. The history must still be open. */
void result_settle(struct result *result);

/* `by` is contact, namespace, storage-class or label:KEY. The history must still be open. */
void result_group(struct result *result, const char *by);

/* What is NULL or not known lets everything through. A state may also be the name of a total. */
struct result_filter {
    const char *contact, *state, *stage;
    struct optional min_size, idle_for;
};
void result_filter(struct result *result, struct result_filter filter);

/* A row of result_claim. */
struct result_claim {
    struct claim claim;
    struct countdown countdown;
    enum stage stage;
    int64_t earliest_at, due_at, purge_at;
    enum held_by held_by; /* why it lacks one of the last two */
    const char *by_name;  /* volume_only_by_name */
    json_t *monthly_cost; /* a real, or NULL */
    int64_t last_used_at, deleted_at;
};

/* A row of result_finding. */
struct result_finding {
    const char *rule;
    enum severity severity;
    const char *kind; /* the bare name */
    const char *namespace, *name;
    const char *cause, *message, *advice;
    int64_t since;
    json_t *details;
    json_t *monthly_cost;
};

layout_function result_claim_layout, result_finding_layout;

/* What the history says about an unused volume. It must still be open. */
struct countdown result_countdown(struct pool *pool, const struct result *result,
                                  const struct volume *volume);

/* NULL when the result has no such claim. */
const struct result_claim *result_find_claim(struct pool *pool, const struct result *result,
                                             const char *namespace, const char *name);
