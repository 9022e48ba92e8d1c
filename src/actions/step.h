/*
 * One action on its way through the gate. Every function that gives -1 or NULL has set its outcome.
 */
#pragma once

#include "gate.h"

struct step {
    const struct gate *gate;
    json_t *row; /* action, kind, namespace, name, uid, reason, details; then outcome */
    json_t *details;
    long status;              /* of the last request */
    int64_t last_deletion_ms; /* of this run, by the monotonic clock */
};

int step_end(struct step *step, const char *outcome, const char *format, ...) PRINTF_LIKE(3);
#define step_skip(step, ...) (step_end(step, "skipped", __VA_ARGS__), -1)
#define step_fail(step, ...) (step_end(step, "failed", __VA_ARGS__), -1)

/* "/api/v1/namespaces/N/RESOURCE/NAME"; an empty namespace or name is left out. */
char *step_path(const char *prefix, const char *namespace, const char *resource, const char *name);
char *step_claim_path(const char *namespace, const char *name);
char *step_volume_path(const char *name);

#define CLAIM "PersistentVolumeClaim"
#define VOLUME "PersistentVolume"

/* An answer that is not of `kind` fails. With `uid`, another object of that name counts as gone. */
json_t *step_get(struct step *step, const char *kind, const char *path, const char *uid);

/*
 * The only function that sends a write. It fails unless the answer is about `object`, which is the
 * one that was read, or the manifest of a new one.
 */
json_t *step_write(struct step *step, const char *method, const char *path,
                   const char *content_type, const json_t *object, const json_t *body);

#define MERGE_PATCH "application/merge-patch+json"

/* Takes over `patch`, and sends it on condition that `object` is still as it was read. */
json_t *step_patch(struct step *step, const char *path, const char *content_type,
                   const json_t *object, json_t *patch);

/* A merge patch that sets one annotation; a NULL value removes it. */
json_t *annotation_patch(const char *key, const char *value);

/* False if the Event could not be made; the outcome is left alone. */
bool step_event(const struct step *step, const json_t *object, const char *type, const char *reason,
                const char *message);

struct recheck {
    struct db *db;
};

/*
 * Scans the action's namespace again, and keeps nothing. `whole` adds the kinds that hold no claim.
 */
int recheck_run(struct recheck *recheck, struct step *step, bool whole);

/* The details of a finding of that scan, or NULL; this sets no outcome. */
json_t *recheck_finding(const struct recheck *recheck, const struct step *step, const char *rule,
                        const char *name);
void recheck_drop(struct recheck *recheck);
#define scoped_recheck __attribute__((cleanup(recheck_drop))) struct recheck

typedef int action_function(struct step *step);
action_function action_warn, action_unwarn, action_mark, action_delete;
action_function action_start_quarantine, action_hold_quarantine, action_cancel_quarantine,
    action_void_quarantine, action_purge;
action_function action_finish_restore, action_revert_scale_out, action_revert_resize;

/* Sets the claim's volume to Retain with its record. */
int quarantine_enter(struct step *step, const json_t *claim);

/* Reads that back. It is the last request before the deletion, which has no precondition on it. */
int quarantine_confirm(struct step *step);

/* A merge patch that stops the volume's quarantine; the next one to start is a whole one. */
json_t *quarantine_hold_patch(const json_t *volume, json_t *holds);

/*
 * Someone wanted the volume, though the step did not succeed. This stops its quarantine, and says
 * so in the details for the journal. The outcome is left alone.
 */
void quarantine_interrupt(const struct step *step, const char *volume_name, json_t *holds);

enum { RESTORED_KEEP_DAYS = 30, CONFLICT_ATTEMPT_LIMIT = 5 };

/* The manifest of the claim that gets the volume, under the step's name. */
json_t *restore_claim(const struct step *step, const json_t *volume, const json_t *record);

/* True when the volume's claimRef is the one that a restore wrote. */
bool restore_has_bound(const json_t *volume, const json_t *record);

/* Undoes this step's own quarantine_enter, if its claim lives on. The outcome is left alone. */
void quarantine_abandon(const struct step *step);

/* Removes the record, and sets the reclaim policy unless that is NULL. */
int quarantine_leave(struct step *step, const json_t *volume, const char *reclaim_policy);
