/*
 * The record that a quarantined PersistentVolume carries. It is all that a restore or a purge
 * needs, so both work without the database. docs/safety.md has its format.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define MARK_DELETE_AFTER "stranded/delete-after"
#define MARK_ONLY_BY_NAME "stranded/only-by-name"
#define MARK_CLASS "stranded/class"
#define MARK_FORMER_OWNER "stranded/former-owner"
#define MARK_RESTORED_AT "stranded/restored-at"
#define MARK_RESTORED_FROM "stranded/restored-from"

#define QUARANTINE_LABEL "stranded/quarantined"
#define QUARANTINE_RECORD "stranded/quarantine"
#define QUARANTINE_RELEASED_AT "stranded/released-at"
#define QUARANTINE_RESTORING "stranded/restoring"
#define QUARANTINE_HELD_AT "stranded/held-at"
#define QUARANTINE_HELD_BY "stranded/held-by"
#define QUARANTINE_IGNORE_HOLDS "stranded/ignore-holds"

/* On a StorageClass; it lifts each reason to go only by name that has the words below. */
#define MARK_TRUST_RETAIN "stranded/trust-retain"
#define RETAIN_ALARM ", of its storage class, vanished in spite of Retain"

enum { QUARANTINE_FORMAT = 1 };

/* NULL when the volume has no record, or one that this release cannot read. */
json_t *quarantine_record(const json_t *volume);

/* When the quarantine began; 0 until the volume was seen Released, and while it is held. */
int64_t quarantine_released_at(const json_t *volume, const json_t *record);

/* A run that does not set volumes.quarantine never shortens the time that the record promises. */
int64_t quarantine_seconds(const json_t *policy, const json_t *record);

/* Why Retain on this volume cannot be trusted, or NULL. */
const char *quarantine_obstacle(const json_t *volume);

/* False when a record of this claim might not fit among a volume's annotations. */
bool quarantine_has_room_for(const json_t *claim);
#define QUARANTINE_NO_ROOM                                                                         \
    "its annotations and labels are too large to be kept on its PersistentVolume for a restore; "  \
    "make them smaller than 190 KiB"

bool quarantine_is_over(int64_t started_at, int64_t seconds, int64_t now);

/* The words of one of the volume's annotations that are lists with commas. */
json_t *quarantine_list(const json_t *volume, const char *annotation);
