/*
 * The keys of our marks. docs/safety.md explains those that people set. We write these, and an
 * archive bears the same as a volume:
 *
 *   delete-after        on a claim or a Released volume: the date of its deletion
 *   promised            beside that: the seconds of quarantine and archive in the warning
 *   retired             an administrator's decision, with its date and the claim's uid
 *   only-by-name        why no unattended run deletes the claim
 *   deletion-cancelled  changes the claim, so that a delayed delete request fails
 *   taken-at            when our VolumeSnapshot was taken
 *   released-at         the purge comes the record's seconds and pausedSeconds after this
 *   held-at, held-by    when the quarantine was stopped, and the holds to remember
 *   mail-owed           "true": no purge before the contact is mailed. "if-possible": the run
 *                       could not mail, so this binds only a run that can
 *   restoring           the claim that a restore is making
 *   restored-from, restored-at, class, former-owner
 *                       on a restored claim: its volume, the time, and what it was before
 */
#pragma once

#include "lifecycle.h"

#define MARK_PREFIX "stranded/"
#define MARK_CLEAN "stranded/clean"
#define MARK_KEEP "stranded/keep"
#define MARK_KEEP_UNTIL "stranded/keep-until"
#define MARK_CONTACT "stranded/contact"
#define MARK_DELETE_AFTER "stranded/delete-after"
#define MARK_DELETION_CANCELLED "stranded/deletion-cancelled"
#define MARK_ONLY_BY_NAME "stranded/only-by-name"
#define MARK_PROMISED "stranded/promised"
#define MARK_RETIRED "stranded/retired"
#define MARK_ARCHIVE "stranded/archive"
#define MARK_TAKEN_AT "stranded/taken-at"
#define MARK_CLASS "stranded/class"
#define MARK_FORMER_OWNER "stranded/former-owner"
#define MARK_RESTORED_AT "stranded/restored-at"
#define MARK_RESTORED_FROM "stranded/restored-from"

#define MARK_QUARANTINED "stranded/quarantined"
#define MARK_RECORD "stranded/quarantine"
#define MARK_RELEASED_AT "stranded/released-at"
#define MARK_RESTORING "stranded/restoring"
#define MARK_HELD_AT "stranded/held-at"
#define MARK_HELD_BY "stranded/held-by"
#define MARK_MAIL_OWED "stranded/mail-owed"

extern const char *const debt_names[];

/* The words of one of a volume's annotations that are lists with commas. */
struct texts marks_list(struct pool *pool, const json_t *volume, const char *key);

/* False when a record of this claim might not fit among a volume's annotations. */
bool quarantine_has_room_for(const json_t *claim);
