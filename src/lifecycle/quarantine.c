/* What a PersistentVolume says about its quarantine. */
#include "marks.h"

#include <time.h>

/* The server allows 256 KiB of annotations; what is left is for the record's other fields. */
enum { CLAIM_ROOM_BYTES = 192 << 10, VOLUME_ROOM_BYTES = 48 << 10 };
enum { QUARANTINE_FORMAT = 1 };

static const char *const retain_override_names[] = {"", "policy", "named", NULL};

LAYOUT(quarantine_record, MEMBER(format), MEMBER(at), INLINE(claim, object_meta),
       MEMBER(reclaim_policy), MEMBER(namespace_uid), MEMBER(class), MEMBER(former_owner),
       MEMBER(contact), MEMBER(attempt), MEMBER(seconds), MEMBER(annotations), MEMBER(labels),
       MEMBER(spec), MEMBER(policy), ENUM(override_retain, retain_override_names), MEMBER(traces),
       MEMBER(volume_uid), MEMBER(named), MEMBER(overrides), NONZERO(paused_seconds),
       MEMBER(dormant), MEMBER(until), MEMBER(volume), MEMBER(storage_class), MEMBER(request),
       MEMBER(of_snapshot));

const char *const debt_names[] = {"", "if-possible", "true", NULL};

LAYOUT(quarantine_facts, INLINE(claim, object_meta), MEMBER(reclaim_policy), NONZERO(seconds),
       NONZERO(released_at), NONZERO(at), MEMBER(held_at), MEMBER(holds), MEMBER(ignored),
       MEMBER(restoring), MEMBER(restoring_in), MEMBER(policy),
       ENUM(override_retain, retain_override_names), MEMBER(has_labels), MEMBER(contact),
       MEMBER(namespace_uid), MEMBER(traces), MEMBER(class), MEMBER(overrides), MEMBER(unattended),
       MEMBER(made_again), NONZERO(paused_seconds), ENUM(owes, debt_names), MEMBER(request),
       MEMBER(dormant), MEMBER(volume), NONZERO(until), MEMBER(of_snapshot), MEMBER(restored));

const struct quarantine_record *quarantine_record(struct pool *pool, const json_t *volume)
{
    const char *text = json_string_value(annotation_get(volume, MARK_RECORD));
    json_t *stored = text ? pool_json(pool, json_loads(text, JSON_ALLOW_NUL, NULL)) : NULL;
    const struct quarantine_record *record = FROM_JSON(quarantine_record, pool, stored);
    bool usable = record->format == QUARANTINE_FORMAT && !text_is_empty(record->claim.uid) &&
                  !text_is_empty(record->claim.name) && !text_is_empty(record->reclaim_policy) &&
                  scope_is_namespace_name(text_or(record->claim.namespace, ""));
    return usable ? record : NULL;
}

bool quarantine_is_unreadable(const json_t *volume)
{
    scoped_pool pool = {0};
    return annotation_get(volume, MARK_RECORD) && !quarantine_record(&pool, volume);
}

static struct quarantine_record begun(struct pool *pool, struct quarantine_record record,
                                      const json_t *volume)
{
    record.format = QUARANTINE_FORMAT;
    record.volume_uid = field_text(volume, "metadata.uid");
    record.at = pool_copy(pool, time_format(time(NULL)).text);
    record.reclaim_policy =
        text_or(field_text(volume, "spec.persistentVolumeReclaimPolicy"), "Retain");
    return record;
}

struct quarantine_record quarantine_record_from_claim(struct pool *pool,
                                                      struct quarantine_record decided,
                                                      const json_t *claim, const json_t *volume)
{
    struct quarantine_record record = begun(pool, decided, volume);
    record.claim = *FROM_JSON(object_meta, pool, field(claim, "metadata"));
    /* After an interrupted run it is Retain already, and only the record knows the original. */
    const struct quarantine_record *earlier = quarantine_record(pool, volume);
    if (earlier && text_equal(earlier->claim.uid, record.claim.uid))
        record.reclaim_policy = earlier->reclaim_policy;
    record.annotations = pool_json(pool, json_copy(field(claim, "metadata.annotations")));
    json_object_del(record.annotations, "kubectl.kubernetes.io/last-applied-configuration");
    record.labels = field(claim, "metadata.labels");
    record.spec = field(claim, "spec");
    return record;
}

struct quarantine_record quarantine_record_from_volume(struct pool *pool,
                                                       struct quarantine_record decided,
                                                       const json_t *volume)
{
    const json_t *spec = field(volume, "spec");
    struct quarantine_record record = begun(pool, decided, volume);
    record.claim = *FROM_JSON(object_meta, pool, field(spec, "claimRef"));
    record.spec = pool_json(
        pool, json_pack("{sO*sO*sO*s{s{sO*}}}", "accessModes", field(spec, "accessModes"),
                        "volumeMode", field(spec, "volumeMode"), "volumeAttributesClassName",
                        field(spec, "volumeAttributesClassName"), "resources", "requests",
                        "storage", field(spec, "capacity.storage")));
    return record;
}

struct quarantine_record quarantine_record_from_snapshot(struct pool *pool,
                                                         struct quarantine_record decided,
                                                         const json_t *snapshot,
                                                         const json_t *content)
{
    struct quarantine_record record = begun(pool, decided, content);
    const struct quarantine_record *earlier = quarantine_record(pool, content);
    record.claim = *FROM_JSON(object_meta, pool, field(content, "spec.volumeSnapshotRef"));
    record.claim.uid = text_or(record.claim.uid, record.volume_uid);
    record.of_snapshot = true;
    record.reclaim_policy = "Delete";
    record.labels = field(snapshot, "metadata.labels");
    record.spec = earlier
                      ? earlier->spec
                      : pool_json(pool, json_pack("{ss}", "deletionPolicy",
                                                  field_string(content, "spec.deletionPolicy")));
    return record;
}

struct quarantine_record archive_record(struct pool *pool, struct quarantine_record record,
                                        const json_t *volume, const json_t *content)
{
    record.volume_uid = field_text(content, "metadata.uid");
    record.reclaim_policy = "Delete";
    record.volume = field_text(volume, "metadata.name");
    record.storage_class = field_text(volume, "spec.storageClassName");
    record.request = restore_request_manifest(pool, volume, record.claim);
    return record;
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
        bytes += text_equal(key, MARK_RECORD) ? 0 : strlen(key) + json_string_length(value);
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

bool volume_has_provisioner(const json_t *volume)
{
    const char *provisioner =
        json_string_value(annotation_get(volume, "pv.kubernetes.io/provisioned-by"));
    return !text_is_empty(provisioner) && !text_equal(provisioner, "kubernetes.io/no-provisioner");
}

const char *quarantine_override_obstacle(const json_t *volume)
{
    if (!volume_has_provisioner(volume))
        return "it was made by hand, so no provisioner would delete its storage. Note what its "
               "spec "
               "points to, delete that disk or folder yourself, and only then delete the "
               "PersistentVolume";
    if (quarantine_is_unreadable(volume))
        return "it has a quarantine record that this release cannot read";
    return quarantine_obstacle(volume);
}

bool volume_is_being_destroyed(const json_t *volume)
{
    return annotation_get(volume, "pv.kubernetes.io/provisioned-by") &&
           !field_is(volume, "status.phase", "Bound") &&
           field_is(volume, "spec.persistentVolumeReclaimPolicy", "Delete");
}

/* A record that has no volumeUid does not say who began it. An unattended run warns first. */
static bool is_unattended(const struct quarantine_record *record)
{
    if (record->override_retain)
        return record->override_retain == OVERRIDE_BY_POLICY;
    return record->volume_uid ? !record->named
                              : json_object_get(record->annotations, MARK_DELETE_AFTER) != NULL;
}

struct quarantine_facts quarantine_facts_of(struct pool *pool, const json_t *volume)
{
    const struct quarantine_record *record = quarantine_record(pool, volume);
    struct texts ignored = marks_list(pool, volume, MARK_IGNORE_HOLDS);
    if (!record)
        return (struct quarantine_facts){.ignored = ignored};
    int64_t released_at = time_of(json_string_value(annotation_get(volume, MARK_RELEASED_AT)));
    /* With no volumeUid to tell, a start from before the volume was made is that of another. */
    int64_t created = record->volume_uid ? 0 : field_time(volume, "metadata.creationTimestamp");
    bool counts = released_at >= time_later(time_of(record->at), created) &&
                  !annotation_get(volume, MARK_HELD_AT);
    const char *owed = value_quote(pool, annotation_get(volume, MARK_MAIL_OWED));
    bool can_ask = owed && !text_equal(text_or(record->namespace_uid, "unknown"), "unknown");
    const char *restoring = value_quote(pool, annotation_get(volume, MARK_RESTORING));
    const char *slash = restoring ? strchr(restoring, '/') : NULL;
    return (struct quarantine_facts){
        .claim = record->claim,
        .reclaim_policy = record->reclaim_policy,
        .policy = record->policy,
        .contact = record->contact,
        .namespace_uid = record->namespace_uid,
        .override_retain = record->override_retain,
        .seconds = record->seconds.value,
        .released_at = counts ? released_at : 0,
        .at = time_of(record->at),
        .held_at = value_quote(pool, annotation_get(volume, MARK_HELD_AT)),
        .restoring = slash ? slash + 1 : restoring,
        .restoring_in = slash       ? pool_format(pool, "%.*s", (int)(slash - restoring), restoring)
                        : restoring ? record->claim.namespace
                                    : NULL,
        .holds = marks_list(pool, volume, MARK_HELD_BY),
        .ignored = ignored,
        .traces = record->traces,
        .class = record->class,
        .overrides = record->overrides,
        .unattended = is_unattended(record),
        .made_again = record->volume_uid && !field_is(volume, "metadata.uid", record->volume_uid)
                          ? field_string(volume, "metadata.uid")
                          : NULL,
        .paused_seconds = time_later(0, record->paused_seconds),
        .owes = !owed                                            ? OWES_NOTHING
                : text_equal(owed, debt_names[OWES_IF_POSSIBLE]) ? OWES_IF_POSSIBLE
                                                                 : OWES_MAIL,
        .request = !can_ask          ? NULL
                   : record->request ? record->request
                                     : restore_request_manifest(pool, volume, record->claim),
        .dormant = record->dormant,
        .volume = record->volume,
        .until = time_of(record->until),
        .of_snapshot = record->of_snapshot,
        .restored = annotation_get(volume, MARK_RESTORED_AT),
        .has_labels = record->class && (!record->override_retain || record->annotations)};
}

bool restore_has_bound(const json_t *volume)
{
    scoped_pool pool = {0};
    struct quarantine_facts quarantine = quarantine_facts_of(&pool, volume);
    return field_is(volume, "spec.claimRef.name", quarantine.restoring) &&
           field_is(volume, "spec.claimRef.namespace", quarantine.restoring_in) &&
           !field_is(volume, "spec.claimRef.uid", quarantine.claim.uid);
}

const struct quarantine_record *restore_record(struct pool *pool, const json_t *volume)
{
    const struct quarantine_record *record = quarantine_record(pool, volume);
    bool taken = record && field(volume, "spec.claimRef.uid") &&
                 !field_is(volume, "spec.claimRef.uid", record->claim.uid) &&
                 !restore_has_bound(volume);
    return taken ? NULL : record;
}
