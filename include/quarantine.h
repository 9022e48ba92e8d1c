/*
 * The record that a quarantined PersistentVolume carries. It is all that a restore or a purge
 * needs, so both work without the database. docs/safety.md has its format.
 */
#pragma once

#include <jansson.h>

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

enum { QUARANTINE_FORMAT = 1 };

/* NULL when the volume has no record, or one that this release cannot read. */
json_t *quarantine_record(const json_t *volume);

/* 0 until the volume has been seen Released. */
int64_t quarantine_released_at(const json_t *volume, const json_t *record);

/* A run that does not set volumes.quarantine never shortens the time that the record promises. */
int64_t quarantine_seconds(const json_t *policy, const json_t *record);

/* Why Retain on this volume cannot be trusted, or NULL. */
const char *quarantine_obstacle(const json_t *volume);
