/* What the verdict on one quarantined volume rests on. */
#pragma once

#include "evidence.h"

/* A hold is remembered as the id of its kind, perhaps after FOUND_BY_SEARCH, or as one of these. */
#define HOLD_CONFIGURED "platforms:"    /* before an id: only a configured entry shows the holder */
#define HOLD_REINSTALLED "reinstalled:" /* before an id */
#define HOLD_RESTORED "restore"
#define HOLD_HUB "jupyterhub"
#define HOLD_WAS_PROTECTED "was-protected" /* its claim was, so only a name overrides Retain */
#define HOLD_WAS_UNSEEN "was-unseen"       /* it may have been, in a gap between scans */
/* These are never remembered, but they can be ignored like them. */
#define HOLD_SHARED "shared-storage"
#define HOLD_OLD_NAME "old-name"
#define HOLD_MADE_AGAIN "made-again:" /* before the volume's uid */

#define NOT_KNOWN "it is not known whether it is wanted: %s"

struct inquiry {
    const struct evaluation *evaluation;
    struct pool *pool;
    const char *volume;
    const struct volume_facts *facts;
    const struct quarantine_facts *quarantine;
    struct volume_verdict verdict;
    bool is_foreseen; /* its claim is yet to be deleted */
};

/*
 * Kubernetes' own kinds cannot drop out of sight unnoticed, so they need no remembering. `prefix`
 * is for a kind that the catalogue lacks.
 */
void inquiry_remember_kind(struct inquiry *inquiry, const char *id, const char *prefix);

/* For the end of the reason. */
const char *inquiry_command_to_lift(struct inquiry *inquiry, const char *hold);

struct hub_answer inquiry_ask_hub(const struct inquiry *inquiry);

/* A hold that was seen once stands until a scan can show that it is gone. */
enum stance inquiry_check_hold(struct inquiry *inquiry, const char *hold);

/* Deleting a definition deletes its objects, whatever their owners wanted. */
void inquiry_remember_reinstalls(struct inquiry *inquiry, int64_t void_through);

void inquiry_remember_last_sight(struct inquiry *inquiry);

/* Whoever named the claim has overruled the traces that it had then. */
const char *inquiry_new_trace(struct inquiry *inquiry);

/* Who is seen to want the data, or NULL. */
const char *inquiry_seen_objection(struct inquiry *inquiry, const struct row *evidence);

/* Once its data is in a claim again, what names that claim does not mean the archive. */
const char *inquiry_content_objection(struct inquiry *inquiry, const struct row *evidence);
