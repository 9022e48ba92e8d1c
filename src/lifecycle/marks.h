/* The keys of our marks. docs/safety.md says who writes each, and what it means. */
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
