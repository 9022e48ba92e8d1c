/* The parts into which an object is reduced: its facts, its marks and its references. */
#pragma once

#include "snapshot.h"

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

/* The parts of that kind which nothing reads, and which need not be parsed. */
const char *const *facts_unread(const struct kind *kind);

/* Lends the ownerReference of the object's controller, or NULL. */
json_t *facts_controller(const json_t *object);

struct owner_reference facts_owner(const json_t *reference);
bool facts_is_pending(const json_t *object);
void facts_write_pod(json_t *stored, const struct scanned *scanned);

/* Equal for pods that differ only in what cannot keep them from starting, such as arguments. */
int64_t facts_pod_shape(const json_t *pod_spec);

/* True when a node has taken the pod, so that its volumes may have been written to. */
bool facts_pod_scheduled(const json_t *pod);

/* Text that a tenant chose, cut to a length that cannot swell the database; NULL if empty. */
const char *facts_quote(struct pool *pool, const json_t *value);

/* All zero when no resize is stuck. A volume with no record has only the holds that it ignores. */
struct resize resize_of(struct pool *pool, const json_t *pod);
struct quarantine_facts quarantine_facts_of(struct pool *pool, const json_t *volume);

/* What labels, annotations and names say: all of object_facts but its times. */
struct object_facts marks_of_object(const struct scanned *scanned);
void marks_of_claim(const struct scanned *scanned, struct claim_facts *facts);
const char *marks_contact(const struct scanned *scanned); /* by contacts.keys */
const char *marks_warning(const struct scanned *scanned); /* its stranded/delete-after */
struct hub_marks marks_of_hub(struct pool *pool, const json_t *labels, const json_t *annotations);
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

/* Records the claims that an object names, the templates it uses and the StatefulSets it scales. */
void references_record(const struct scanned *scanned);

/* Records an Event, if a rule reads such ones. */
void event_record(struct db *db, const struct scope *scope, const json_t *event);

/* Records what an object of a kind that is searched may hold. */
void search_object(const struct scanned *scanned);

/* By the conditions and phases that Jobs and most operators use. */
bool object_has_finished(const json_t *object);

/* Each records what the search needs of such an object. A volume stands for its deleted claim. */
void search_index_object(const struct scanned *scanned);
void search_index_set(const struct scanned *scanned);
void search_index_claim(const struct scanned *scanned);
void search_index_volume(const struct scanned *scanned);
