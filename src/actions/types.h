/* The table of actions, and what their files share. */
#pragma once

#include "actions.h"
#include "embedded.h"

/* Each is a struct action_type in one of this folder's files. They are planned in this order. */
/* clang-format off */
#define ACTIONS(X)                                                                                 \
    X(warn_volume) X(unwarn_volume) X(mark_volume) X(delete_volume)                                \
    X(revert_scale_out) X(revert_deployment)  X(revert_resize)                       \
    X(start_quarantine) X(hold_quarantine) X(cancel_quarantine) X(void_quarantine)                 \
    X(extend_quarantine) X(record_mail) X(serve_request) X(restore_awaited) X(restore_named)       \
    X(finish_restore) X(purge_volume) X(replace_volume)                                            \
    X(warn_released) X(unwarn_released) X(quarantine_volume) \
    X(retire_volume) X(archive_volume) X(discard_snapshot) X(delete_snapshot) X(delete_content)    \
    X(start_content) X(hold_content) X(extend_content) X(record_reminder) X(cancel_content)        \
    X(supersede_archive) X(tidy_archive) X(finish_unarchive) X(expire_archive)

#define GRANTS(...) .grants = {{__VA_ARGS__}}
#define CHANGES(of_kind) {&(of_kind), "get patch", NULL}
#define MAY(verbs, of_kind) {&(of_kind), verbs, NULL}
/* clang-format on */

#define DECLARE_ACTION(name) extern const struct action_type name;
ACTIONS(DECLARE_ACTION)

size_t plan_claims(struct planner *planner);
size_t plan_retirement(struct planner *planner);
size_t plan_scale_outs(struct planner *planner);
size_t plan_deployments(struct planner *planner);
size_t plan_resizes(struct planner *planner);
size_t plan_volumes(struct planner *planner);
size_t plan_purges(struct planner *planner);

/* The own details of the actions that write a quarantine. */
struct quarantine_details {
    struct quarantine_record record; /* as far as the plan decides it */
    struct texts holds;
    const char *held_at;
    int64_t not_before; /* the earliest start of a quarantine that counts */
    int64_t date;       /* of the purge, for an extension */
    bool owes_notice;   /* that comes with it */
    int64_t until;      /* the end of an archive, for an extension */
    const char *snapshot_class;
    int64_t snapshot_not_before;
    struct retirement retirement;
};
layout_function quarantine_details_layout;

enum { CONFLICT_ATTEMPT_LIMIT = 5 };

/* These serve a claim and a volume alike. `patch` may be NULL. `why` is the first sentence of the
 * Warning Event. */
int warning_give(struct step *step, json_t *patch, const char *why, const char *keep_command);
int warning_confirm(struct step *step);
int warning_remove(struct step *step);

json_t *get_volume(struct step *step, const char *name);

/* The re-checks of a claim that is about to go, of whatever has a record, and of its purge. */
int recheck_deletion(struct step *step);
int read_quarantined(struct step *step);
int recheck_purge(struct step *step);

/* Puts the record on the content of the claim's snapshot, and gives that; then reads it back. */
json_t *archive_enter(struct step *step, const json_t *volume,
                      const struct quarantine_record *record);
int archive_confirm(struct step *step);

/* Deletes our own VolumeSnapshot of the claim of that uid, and its snapshot unless that is an
 * archive. */
int archive_drop_snapshot(struct step *step, const char *claim_uid);

/* Sleeps a moment. False once the run has waited long enough for snapshots. */
bool archive_wait(struct step *step);

/* Restores from the content that the step's details name. */
int content_restore(struct step *step);

/* Only the namespace that had the data gets it, unless an administrator named the volume. */
int restore_check_namespace(struct step *step, const struct quarantine_record *record);

/* Sets the volume of the step's claim to Retain, with its record. */
int quarantine_enter(struct step *step);

/* Reads that back. It is the last request before the deletion, which has no precondition on it. */
int quarantine_confirm(struct step *step);

/* Takes back a quarantine whose claim lives on. */
int quarantine_cancel(struct step *step, const json_t *volume);

/* The same for the one that this step entered, if any. The outcome is left alone. */
void quarantine_abandon(const struct step *step);

/*
 * Someone wanted the volume, though the step did not succeed. This stops its quarantine, and says
 * so in the details for the journal. The outcome is left alone.
 */
void quarantine_interrupt(const struct step *step, const char *volume_name, struct texts holds);

/* What the contact of the step's volume is owed once its data is at stake. */
enum debt quarantine_debt(const struct step *step);

bool is_released(const json_t *volume);
