/* The facts of PersistentVolumes, and of the snapshots that are made of them. */
#include "facts.h"

/* A handle may be a URL, whose user and parameters are left out. */
static const char *disk_of(const struct scanned *scanned, const json_t *handle)
{
    scoped_json *names = handle ? NULL : storage_names(scanned->catalogue, scanned->object);
    const char *disk =
        value_quote(scanned->pool, handle ? handle : json_array_get(field(names, "places"), 0));
    if (!disk)
        return NULL;
    disk = strchr(disk, '@') ? strrchr(disk, '@') + 1
                             : disk + (!handle && text_starts_with(disk, "//"));
    return pool_format(scanned->pool, "%.*s", (int)strcspn(disk, "?&;= "), disk);
}

static void add_recorded_claim(struct volume_facts *facts, const struct scanned *scanned)
{
    const struct quarantine_record *record = quarantine_record(scanned->pool, scanned->object);
    facts->storage_class = text_or(facts->storage_class, record->storage_class);
    facts->hub = marks_of_hub(scanned->pool, record->labels, record->annotations);
    facts->kept_by_tool = marks_kept_by_tool(scanned, record->labels, record->annotations);
    if (facts->hub.user || facts->hub.label ||
        text_equal(record->dormant, claim_class_names[CLASS_WORKSPACE]))
        facts->wants =
            pool_json(scanned->pool,
                      json_pack("{sO*sO*sO*}", "accessModes", field(record->spec, "accessModes"),
                                "resources", field(record->spec, "resources"), "storageClassName",
                                field(record->spec, "storageClassName")));
}

void facts_write_volume(json_t *stored, const struct scanned *scanned)
{
    json_t *volume = scanned->object;
    const json_t *claim = field(volume, "spec.claimRef");
    struct volume_facts facts = {
        .phase = field_text(volume, "status.phase"),
        .phase_since = field_time(volume, "status.lastPhaseTransitionTime"),
        .bytes = facts_bytes(field(volume, "spec.capacity.storage")),
        .storage_class = field_text(volume, "spec.storageClassName"),
        .reclaim_policy = field_text(volume, "spec.persistentVolumeReclaimPolicy"),
        .message = value_quote(scanned->pool, field(volume, "status.message")),
        .untrusted = quarantine_obstacle(volume),
        .unpurgeable = field_is(volume, "status.phase", "Released")
                           ? quarantine_override_obstacle(volume)
                           : NULL,
        .provisioned =
            field_is(volume, "status.phase", "Available") && volume_has_provisioner(volume),
        .delete_after = marks_warning(scanned->pool, volume),
        .promise = marks_promise(volume),
        .storage = pool_json(scanned->pool, storage_of_volume(scanned->catalogue, volume)),
        .storage_root = marks_match_any(scanned->catalogue->storage_roots, volume),
        .quarantine = quarantine_facts_of(scanned->pool, volume),
        .disk = disk_of(scanned, field(volume, "spec.csi.volumeHandle")),
        .driver = field_text(volume, "spec.csi.driver"),
        .claim = {field_text(claim, "namespace"), field_text(claim, "name"),
                  field_text(claim, "uid")}};
    if (facts.quarantine.claim.uid)
        add_recorded_claim(&facts, scanned);
    if (!field_is(volume, "status.phase", "Bound"))
        facts.keeps_data = catalogue_keeps_data(scanned->catalogue, volume);
    if (field(volume, "metadata.deletionTimestamp"))
        facts.finalizers = texts_from_json(scanned->pool, field(volume, "metadata.finalizers"));
    TO_JSON(volume_facts, &facts, stored);
}

bool facts_is_own_snapshot(const struct scanned *scanned)
{
    return kind_is(scanned->kind, &kind_snapshot)
               ? archive_is_own_name(scanned->meta.name)
               : kind_is(scanned->kind, &kind_content) &&
                     archive_is_own_name(
                         field_text(scanned->object, "spec.volumeSnapshotRef.name"));
}

static struct snapshot_facts common_facts(const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    const json_t *owner = json_array_get(field(object, "metadata.ownerReferences"), 0);
    struct snapshot_facts facts = {.own = facts_is_own_snapshot(scanned),
                                   .ready = field_true(object, "status.readyToUse"),
                                   .bytes = facts_bytes(field(object, "status.restoreSize")),
                                   .kept_by_tool =
                                       marks_kept_by_tool(scanned, field(object, "metadata.labels"),
                                                          field(object, "metadata.annotations"))};
    if (owner)
        facts.owner = pool_format(scanned->pool, "%s %s", field_string(owner, "kind"),
                                  field_string(owner, "name"));
    /* Some drivers say 0 for a size that they do not know. */
    facts.bytes.known &= facts.bytes.value > 0;
    return facts;
}

void facts_write_snapshot(json_t *stored, const struct scanned *scanned)
{
    struct snapshot_facts facts = common_facts(scanned);
    facts.taken_at = facts.own && !field(scanned->object, "metadata.deletionTimestamp")
                         ? archive_taken_at(scanned->object)
                         : 0;
    facts.source = field_text(scanned->object, "spec.source.persistentVolumeClaimName");
    facts.content = text_or(field_text(scanned->object, "status.boundVolumeSnapshotContentName"),
                            field_text(scanned->object, "spec.source.volumeSnapshotContentName"));
    TO_JSON(snapshot_facts, &facts, stored);
}

void facts_write_content(json_t *stored, const struct scanned *scanned)
{
    const json_t *content = scanned->object;
    const json_t *handle = field(content, "status.snapshotHandle");
    struct snapshot_facts facts = common_facts(scanned);
    struct volume_facts kept = {.is_content = true,
                                .phase = "Released",
                                .quarantine = quarantine_facts_of(scanned->pool, content)};
    facts.disk = disk_of(scanned, handle ? handle : field(content, "spec.source.snapshotHandle"));
    facts.of_class = field_text(content, "spec.volumeSnapshotClassName");
    facts.retained = field_is(content, "spec.deletionPolicy", "Retain");
    facts.reference =
        *FROM_JSON(object_meta, scanned->pool, field(content, "spec.volumeSnapshotRef"));
    facts.recorded = kept.quarantine.claim.uid || quarantine_is_unreadable(content);
    TO_JSON(snapshot_facts, &facts, stored);
    if (!kept.quarantine.claim.uid)
        return;
    kept.claim = kept.quarantine.claim;
    kept.disk = facts.disk;
    add_recorded_claim(&kept, scanned);
    TO_JSON(volume_facts, &kept, stored);
}

void facts_write_snapshot_class(json_t *stored, const struct scanned *scanned)
{
    struct snapshot_facts facts = {.class = archive_class_of(scanned->catalogue, scanned->object)};
    TO_JSON(snapshot_facts, &facts, stored);
}
