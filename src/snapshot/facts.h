/* The parts into which an object is reduced: its facts, its marks and its references. */
#pragma once

#include "snapshot.h"

/* What troubleshoot.sh leaves of a text that it has redacted. */
#define REDACTED "***HIDDEN***"

/* The object that is being taken. The pool lasts as long as that does. */
struct scanned {
    struct pool *pool;
    struct db *db;
    const struct catalogue *catalogue;
    const struct kind *kind;
    json_t *object;
    struct object_meta meta; /* as in the table `scanned` */
};

/* For the column `facts`. `marks` is from marks_of_object. */
json_t *facts_of(const struct scanned *scanned, const struct object_facts *marks);

/* Each lends its argument, or a shorter copy. `cut` is set when a list or a map lost items. */
enum { ITEM_LIMIT = 500 };
json_t *bound_facts(const struct scanned *scanned, json_t *facts, bool *cut);
json_t *bound_spec(const struct scanned *scanned, json_t *spec);

/* Tells the pager which parts of that kind need not be parsed, or not in full. */
void facts_abridge(const struct kind *kind, struct pager *pager);

/* Lends the ownerReference of the object's controller, or NULL. */
json_t *facts_controller(const json_t *object);

struct owner_reference facts_owner(const json_t *reference);
bool facts_is_pending(const json_t *object);
struct optional facts_bytes(const json_t *size);

typedef void facts_writer(json_t *stored, const struct scanned *scanned);
facts_writer facts_write_pod, facts_write_volume, facts_write_snapshot, facts_write_content,
    facts_write_snapshot_class;

/* A VolumeSnapshot or a content that we made for an archive or a restore. It holds nothing. */
bool facts_is_own_snapshot(const struct scanned *scanned);

/* Records an object that is stopped, scaled to zero or finished. */
void dormancy_record(const struct scanned *scanned);

struct shape_hashes facts_pod_shape(const json_t *pod_spec);

/* Records what the scheduler's arithmetic needs of any object. True if that has a pod with no
 * place, or may have. */
bool seating_record(const struct scanned *scanned, bool for_check);

/* Records the object's owner, whether it is a pod that is not well, and any queue that it waits in.
 */
void ownership_record(const struct scanned *scanned);

/* True when a node has taken the pod, so that its volumes may have been written to. */
bool facts_pod_scheduled(const json_t *pod);

/* All zero when no resize is stuck. */
struct resize resize_of(struct pool *pool, const json_t *pod);

/* What labels, annotations and names say: all of object_facts but its times. */
struct object_facts marks_of_object(const struct scanned *scanned);
void marks_of_platforms(const struct scanned *scanned, struct claim_facts *facts);
const char *marks_contact(const struct scanned *scanned); /* by contacts.keys */
struct hub_marks marks_of_hub(struct pool *pool, const json_t *labels, const json_t *annotations);
const char *marks_kept_by_tool(const struct scanned *scanned, const json_t *labels,
                               const json_t *annotations);
bool marks_match_any(struct markers markers, const json_t *object);

/*
 * The fact `storage` of a PersistentVolume or a StorageClass. It holds lists of keys.
 * A key is a path with each part hashed to the same width, so it starts with its parents' keys.
 *
 *   places, weak   what the handle, the source and the catalogue's rows say
 *   names, values  what may identify a CSI volume: its name and handle, and its attributes
 *   mentions       all that a CSI volume which was made by hand says
 *   settings       a class's parameters
 */
json_t *storage_of_volume(const struct catalogue *catalogue, json_t *volume);
json_t *storage_of_class(const json_t *class);

/* The keys of what a pod's volume mounts with no claim, at `folder` in it. */
json_t *storage_of_mount(const struct catalogue *catalogue, json_t *volume, const char *folder);

/* The key of a folder inside the place that has that key. */
char *storage_key_below(const char *place, const char *folder);

/* {driver, handle, places} in plain text, for the column `spec`. A place is a folder or a disk. */
json_t *storage_names(const struct catalogue *catalogue, json_t *volume);

/* Records the claims that an object names, the templates it uses and the StatefulSets it scales. */
void references_record(const struct scanned *scanned);

/* Records the storage that a pod's spec mounts inline, and the folders that it takes of its claims.
 */
struct mounter {
    const char *who;
    enum holder_rank rank;
    json_t *pod; /* struct pod_use */
};
void mounts_record(const struct scanned *scanned, json_t *pod_spec, struct mounter mounter);

/* A map's key as a path may show it. It could be anything, such as a URL with a password. */
const char *facts_shown_key(const char *key);

/* Records an Event, if a rule reads such ones. */
void event_record(struct db *db, const struct scope *scope, const json_t *event);

/* Records what a custom object may hold. `known` has the names that its entry found, or is NULL. */
void search_object(const struct scanned *scanned, json_t *known);

/* A backup or a restore that is over tells of the past, and needs its source no more. */
enum record_of_past { PAST_NONE, PAST_BACKUP, PAST_RESTORE };
enum record_of_past object_tells_of_past(const struct scanned *scanned);

/*
 * Objects come in any order, so what each says goes into a spool. That is searched for traces once
 * it is known which claims nothing uses.
 */
struct sayings {
    FILE *spool;
    uint64_t recent[4096]; /* hashes of what pods said: replicas repeat each other */
};
void sayings_add(struct sayings *sayings, const struct scanned *scanned);
int traces_find(struct db *db, FILE *spool, struct error *err);

/* The spool has texts that end in NUL: SPEAKER, the parts of a speaker, and then what it says. */
enum speaker_part {
    SPEAKER_KIND,
    SPEAKER_NAMESPACE,
    SPEAKER_NAME,
    SPEAKER_UID,
    SPEAKER_OWNER,
    SPEAKER_OWNER_UID,
    SPEAKER_PARTS
};

/* A saying is a field and a text. The field starts with two bytes: one of these, and one more than
 * the number of bytes that it shares with the last field. */
enum saying {
    SPEAKER = 1,
    SAYS_IDS,       /* a UID or the name of a volume counts */
    SAYS_OF_VOLUME, /* and so does the name of a claim, beside its namespace */
    SAYS_STORAGE,   /* as SAYS_IDS, and a handle or a folder counts too */
    SAYS_OWN_NAMES, /* and the name of a claim in the speaker's namespace */
    SAYS_NAMES,     /* and that of another, beside its namespace */
    SAYS_SOURCE,    /* of a snapshot: as SAYS_STORAGE */
};
enum { FIELD_LIMIT_BYTES = 250 };

/* By the conditions and phases that Jobs and most operators use. */
bool object_has_finished(const json_t *object);

/* Each records what the search needs of such an object. A volume stands for its deleted claim. */
void search_index_object(const struct scanned *scanned);
void search_index_set(const struct scanned *scanned);
void search_index_claim(const struct scanned *scanned);
void search_index_volume(const struct scanned *scanned);
