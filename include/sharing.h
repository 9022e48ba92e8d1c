/* Whether two PersistentVolumes reach the same data. docs/platforms.md has the rules. */
#pragma once

#include "catalogue.h"
#include "db.h"

/*
 * The fact `storage` of a PersistentVolume or a StorageClass, or NULL. It holds lists of keys.
 * A key is a path with each part hashed to the same width, so it starts with its parents' keys.
 *
 *   places, weak   what the handle, the source and the catalogue's rows say
 *   names, values  what may identify a CSI volume: its name and handle, and its attributes
 *   mentions       all that a CSI volume which was made by hand says
 *   settings       a class's parameters
 */
json_t *sharing_volume_facts(const struct catalogue *catalogue, json_t *volume);
json_t *sharing_class_facts(const json_t *class);

/*
 * A new sentence about another volume that uses this one's storage, or NULL. A command in it comes
 * last. It takes any volume in `seen`, which must be complete by the first call.
 */
char *sharing_objection(struct db *db, const char *volume_name, const char *override_command);
