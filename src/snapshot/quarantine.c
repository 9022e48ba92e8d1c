/* What a PersistentVolume says about its quarantine. */
#include "facts.h"

/* The server allows 256 KiB of annotations; what is left is for the record's other fields. */
enum { CLAIM_ROOM_BYTES = 192 << 10, VOLUME_ROOM_BYTES = 48 << 10 };

const char *const retain_override_names[] = {"", "policy", "named", NULL};

LAYOUT(quarantine_record, MEMBER(format), MEMBER(at), INLINE(claim, object_meta),
       MEMBER(reclaim_policy), MEMBER(namespace_uid), MEMBER(class), MEMBER(former_owner),
       MEMBER(contact), MEMBER(attempt), MEMBER(seconds), MEMBER(annotations), MEMBER(labels),
       MEMBER(spec), MEMBER(policy), ENUM(override_retain, retain_override_names), MEMBER(traces));

const struct quarantine_record *quarantine_record(struct pool *pool, const json_t *volume)
{
    const char *text = json_string_value(annotation_get(volume, QUARANTINE_RECORD));
    json_t *stored = text ? pool_json(pool, json_loads(text, JSON_ALLOW_NUL, NULL)) : NULL;
    const struct quarantine_record *record = FROM_JSON(quarantine_record, pool, stored);
    bool usable = record->format == QUARANTINE_FORMAT && !text_is_empty(record->claim.uid) &&
                  !text_is_empty(record->claim.name) && !text_is_empty(record->reclaim_policy) &&
                  scope_is_namespace_name(text_or(record->claim.namespace, ""));
    return usable ? record : NULL;
}

int64_t quarantine_released_at(const json_t *volume, const struct quarantine_record *record)
{
    int64_t released_at =
        time_of(json_string_value(annotation_get(volume, QUARANTINE_RELEASED_AT)));
    bool counts = released_at >= time_of(record->at) && !annotation_get(volume, QUARANTINE_HELD_AT);
    return counts ? released_at : 0;
}

/* A new start may be dated a second ahead, which must not make a quarantine of none. */
bool quarantine_is_over(int64_t started_at, int64_t seconds, int64_t now)
{
    return started_at && (seconds == 0 || started_at + seconds <= now);
}

struct texts quarantine_list(struct pool *pool, const json_t *volume, const char *annotation)
{
    struct texts words = {0};
    scoped_text *text = scalar_text(annotation_get(volume, annotation));
    for (char *rest = text, *word; (word = strsep(&rest, ", "));)
        if (*word)
            texts_add_once(pool, &words, word);
    return words;
}

/* Lists give a NUL as U+FFFD, which only in ASCII takes as much room as the NUL's own escape. */
static size_t size_in_record(const json_t *part)
{
    return part ? json_text_length(part, JSON_COMPACT | JSON_ENSURE_ASCII) : 0;
}

bool quarantine_has_room_for(const json_t *claim)
{
    return size_in_record(field(claim, "metadata.annotations")) +
               size_in_record(field(claim, "metadata.labels")) +
               size_in_record(field(claim, "spec")) <=
           CLAIM_ROOM_BYTES;
}

static size_t own_annotation_bytes(const json_t *volume)
{
    size_t bytes = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (field(volume, "metadata.annotations"), key, value)
        bytes += text_equal(key, QUARANTINE_RECORD) ? 0 : strlen(key) + json_string_length(value);
    return bytes;
}

const char *quarantine_obstacle(const json_t *volume)
{
    if (field(volume, "metadata.deletionTimestamp"))
        return "its PersistentVolume is itself being deleted, and would go with the PVC";
    if (label_get(volume, "vcluster.loft.sh/fake-pv"))
        return "its PersistentVolume is a virtual cluster's stand-in, so Retain would not reach "
               "the real one";
    if (own_annotation_bytes(volume) > VOLUME_ROOM_BYTES)
        return "its PersistentVolume has over 48 KiB of annotations, which leaves no room for the "
               "record that a restore needs";
    return NULL;
}

const char *quarantine_override_obstacle(const json_t *volume)
{
    scoped_pool pool = {0};
    const char *provisioner =
        json_string_value(annotation_get(volume, "pv.kubernetes.io/provisioned-by"));
    if (text_is_empty(provisioner) || text_equal(provisioner, "kubernetes.io/no-provisioner"))
        return "it was made by hand, so no provisioner would delete its storage. Note what its "
               "spec "
               "points to, delete that disk or folder yourself, and only then delete the "
               "PersistentVolume";
    if (annotation_get(volume, QUARANTINE_RECORD) && !quarantine_record(&pool, volume))
        return "it has a quarantine record that this release cannot read";
    return quarantine_obstacle(volume);
}

struct object_meta quarantine_destination(struct pool *pool, const json_t *volume,
                                          const struct quarantine_record *record)
{
    const char *mark = facts_quote(pool, annotation_get(volume, QUARANTINE_RESTORING));
    const char *slash = mark ? strchr(mark, '/') : NULL;
    if (!slash)
        return (struct object_meta){record->claim.namespace, mark, NULL};
    return (struct object_meta){pool_format(pool, "%.*s", (int)(slash - mark), mark), slash + 1,
                                NULL};
}

struct quarantine_facts quarantine_facts_of(struct pool *pool, const json_t *volume)
{
    const struct quarantine_record *record = quarantine_record(pool, volume);
    struct texts ignored = quarantine_list(pool, volume, QUARANTINE_IGNORE_HOLDS);
    if (!record)
        return (struct quarantine_facts){.ignored = ignored};
    struct object_meta destination = quarantine_destination(pool, volume, record);
    return (struct quarantine_facts){
        .claim = record->claim,
        .reclaim_policy = record->reclaim_policy,
        .policy = record->policy,
        .contact = record->contact,
        .namespace_uid = record->namespace_uid,
        .override_retain = record->override_retain,
        .seconds = record->seconds.value,
        .released_at = quarantine_released_at(volume, record),
        .at = time_of(record->at),
        .held_at = facts_quote(pool, annotation_get(volume, QUARANTINE_HELD_AT)),
        .restoring = destination.name,
        .restoring_in = destination.name ? destination.namespace : NULL,
        .holds = quarantine_list(pool, volume, QUARANTINE_HELD_BY),
        .ignored = ignored,
        .traces = record->traces,
        .has_labels = record->class,
        .hub = marks_of_hub(pool, record->labels, record->annotations)};
}
