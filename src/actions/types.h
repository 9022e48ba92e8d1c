/* The table of actions, and what their files share. */
#pragma once

#include "actions.h"
#include "embedded.h"

/* Each is a struct action_type in one of this folder's files. They are planned in this order. */
/* clang-format off */
#define ACTIONS(X)                                                                                 \
    X(warn_volume) X(unwarn_volume) X(mark_volume) X(delete_volume)                                \
    X(revert_scale_out) X(revert_deployment) X(undo_revert) X(revert_resize)                                                           \
    X(start_quarantine) X(hold_quarantine) X(cancel_quarantine) X(void_quarantine)                 \
    X(serve_request) X(finish_restore) X(purge_volume)                                                              \
    X(warn_released) X(unwarn_released) X(quarantine_volume)
/* clang-format on */

#define DECLARE_ACTION(name) extern const struct action_type name;
ACTIONS(DECLARE_ACTION)

size_t plan_claims(struct planner *planner);
size_t plan_scale_outs(struct planner *planner);
size_t plan_deployments(struct planner *planner);
size_t plan_undos(struct planner *planner);
size_t plan_resizes(struct planner *planner);
size_t plan_volumes(struct planner *planner);
size_t plan_retained(struct planner *planner);

struct action_details details_of_volume(struct pool *pool, const struct planner *planner,
                                        const struct volume_facts *facts,
                                        const struct purge_verdict *verdict);

/* What follows the deletion of a claim. `volume` is its PersistentVolume. */
void plan_release(struct planner *planner, const struct claim *claim, struct object_meta volume,
                  const char *objection);

#define OVERRIDES "; it goes only because you named it, as "

enum { RESTORED_KEEP_DAYS = 30, CONFLICT_ATTEMPT_LIMIT = 5 };

/* These serve a claim and a volume alike. `why` is the first sentence of the Warning Event. */
int warning_give(struct step *step, const char *why, const char *keep_command);
int warning_confirm(struct step *step);
int warning_remove(struct step *step);

json_t *get_volume(struct step *step, const char *name);

/* For a Released volume whose claim stranded never saw: all that its claimRef and spec can tell. */
struct quarantine_record quarantine_record_from_volume(struct pool *pool, const json_t *volume);

/* A merge patch that puts this record and Retain on a volume, and removes every other mark. */
json_t *quarantine_record_patch(const struct quarantine_record *record);

/* Sets the volume of the step's claim to Retain, with its record. */
int quarantine_enter(struct step *step);

/* Reads that back. It is the last request before the deletion, which has no precondition on it. */
int quarantine_confirm(struct step *step);

/* Takes back a quarantine whose claim lives on. */
int quarantine_cancel(struct step *step, const json_t *volume);

/* The same for the one that this step entered, if any. The outcome is left alone. */
void quarantine_abandon(const struct step *step);

/* Removes the record, and sets the reclaim policy unless that is NULL. */
int quarantine_leave(struct step *step, const json_t *volume, const char *reclaim_policy);

/* Adds `holds` to a merge patch. They are only ever added to those that the volume has. */
json_t *quarantine_with_holds(json_t *patch, const json_t *volume, struct texts holds);

/* A merge patch that stops the volume's quarantine; the next one to start is a whole one. */
json_t *quarantine_hold_patch(const json_t *volume, struct texts holds);

/*
 * Someone wanted the volume, though the step did not succeed. This stops its quarantine, and says
 * so in the details for the journal. The outcome is left alone.
 */
void quarantine_interrupt(const struct step *step, const char *volume_name, struct texts holds);

/* The manifest by which an owner asks for the volume of `claim`, as one line of JSON. */
const char *restore_request_manifest(struct pool *pool, const json_t *volume,
                                     struct object_meta claim);

/* The patch that gives a claim which someone else made the marks of `manifest` that it lacks. */
json_t *restore_adoption(json_t *manifest, const json_t *claim);

/* The manifest of the claim that gets the volume, under the step's name. */
json_t *restore_claim(const struct step *step, const json_t *volume,
                      const struct quarantine_record *record);

/* True when the volume's claimRef is the one that a restore wrote. */
bool restore_has_bound(const json_t *volume, const struct quarantine_record *record);

/* NULL unless the volume has a record, and no claim but that one or a restore's has taken it. */
const struct quarantine_record *restore_record(struct pool *pool, const json_t *volume);
