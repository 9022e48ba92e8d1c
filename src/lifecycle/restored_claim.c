/* The claim that a restore creates, from the record of the one that was deleted. */
#include "marks.h"

#include <time.h>

static bool marks_ownership(const struct catalogue *catalogue, const char *key)
{
    if (marks_include(key))
        return false;
    for_each (mark, catalogue->keep_marks)
        if (text_equal(key, mark->key))
            return false;
    return glob_matches_any(catalogue->ownership_marks, key);
}

/* A tool that finds its marks on a claim which its manifests do not name would prune that claim. */
static json_t *inherited(const struct catalogue *catalogue, bool renamed, json_t *part)
{
    json_t *marks = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (part, key, value)
        if (!text_equal(key, MARK_ABANDONED) && (!renamed || !marks_ownership(catalogue, key)))
            json_object_set(marks, key, value);
    return marks;
}

const char *restore_request_manifest(struct pool *pool, const json_t *volume,
                                     struct object_meta claim)
{
    json_t *spec = quarantine_record_from_volume(pool, (struct quarantine_record){0}, volume).spec;
    set_text(spec, "volumeName", field_text(volume, "metadata.name"));
    json_object_set_new(spec, "storageClassName",
                        json_string(field_string(volume, "spec.storageClassName")));
    scoped_json *manifest =
        json_pack("{sssss{ssss}sO}", "apiVersion", "v1", "kind", kind_claim.name, "metadata",
                  "name", claim.name, "namespace", claim.namespace, "spec", spec);
    return pool_take(pool, allocated(json_dumps(manifest, JSON_COMPACT)));
}

static json_t *restore_marks(const json_t *volume, const struct quarantine_record *record)
{
    json_t *marks = json_object();
    set_text(marks, MARK_RESTORED_FROM, field_text(volume, "metadata.name"));
    set_text(marks, MARK_CLASS, record->class);
    set_text(marks, MARK_FORMER_OWNER, record->former_owner);
    set_text(marks, MARK_CONTACT, record->contact);
    set_text(marks, MARK_KEEP_UNTIL,
             time_format(time(NULL) + (int64_t)RESTORED_KEEP_DAYS * DAY_SECONDS).text);
    return marks;
}

static json_t *claim_annotations(json_t *annotations, const struct quarantine_record *record,
                                 const json_t *volume)
{
    /* With bind-completed, the new claim would become Lost. */
    static const char *const dropped[] = {"pv.kubernetes.io/bind-completed",
                                          "pv.kubernetes.io/bound-by-controller",
                                          MARK_DELETION_CANCELLED,
                                          MARK_DELETE_AFTER,
                                          MARK_PROMISED,
                                          MARK_RETIRED,
                                          MARK_RESTORED_AT};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_del(annotations, dropped[i]);
    json_object_update_new(annotations, restore_marks(volume, record));
    return annotations;
}

json_t *restore_claim(const struct catalogue *catalogue, struct object_meta claim,
                      const json_t *volume, const struct quarantine_record *record)
{
    bool renamed = !text_equal(record->claim.name, claim.name) ||
                   !text_equal(record->claim.namespace, claim.namespace);
    const char *volume_name = field_string(volume, "metadata.name");
    json_t *spec = json_object();
    json_object_update(spec, record->spec);
    json_object_del(spec, "dataSource");
    json_object_del(spec, "dataSourceRef");
    json_object_del(spec, "selector");
    set_text(spec, "volumeName", volume_name);
    /* With no class at all, admission would fill in today's default. */
    json_object_set_new(spec, "storageClassName",
                        json_string(field_string(volume, "spec.storageClassName")));
    quantity wanted = 0;
    quantity capacity = 0;
    if (quantity_from_json(field(spec, "resources.requests.storage"), &wanted) &&
        quantity_from_json(field(volume, "spec.capacity.storage"), &capacity) && wanted > capacity)
        json_object_set_new(
            spec, "resources",
            json_pack("{s{sO}}", "requests", "storage", field(volume, "spec.capacity.storage")));
    return json_pack(
        "{sssss{sssoso}so}", "apiVersion", "v1", "kind", "PersistentVolumeClaim", "metadata",
        "name", claim.name, "labels", inherited(catalogue, renamed, record->labels), "annotations",
        claim_annotations(inherited(catalogue, renamed, record->annotations), record, volume),
        "spec", spec);
}

json_t *restore_claim_from_archive(const struct catalogue *catalogue, struct object_meta claim,
                                   const json_t *content, const struct quarantine_record *record,
                                   const char *snapshot)
{
    /* They were about the old volume, whose node may be gone. */
    static const char *const dropped[] = {
        "volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner",
        "volume.beta.kubernetes.io/storage-provisioner", "volume.kubernetes.io/storage-resizer"};
    json_t *manifest = restore_claim(catalogue, claim, content, record);
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_del(field(manifest, "metadata.annotations"), dropped[i]);
    json_t *spec = field(manifest, "spec");
    json_object_del(spec, "volumeName");
    set_text(spec, "storageClassName", record->storage_class);
    json_object_set_new(spec, "dataSource",
                        json_pack("{ssssss}", "apiGroup", kind_snapshot.group, "kind",
                                  kind_snapshot.name, "name", snapshot));
    quantity wanted = 0;
    quantity_from_json(field(spec, "resources.requests.storage"), &wanted);
    int64_t needed = field_int(content, "status.restoreSize", 0);
    if (quantity_units(wanted) < needed)
        json_object_set_new(spec, "resources",
                            json_pack("{s{sI}}", "requests", "storage", (json_int_t)needed));
    return manifest;
}

json_t *restore_adoption(json_t *manifest, const json_t *claim)
{
    json_t *labels = json_copy(field(manifest, "metadata.labels"));
    json_t *annotations = json_copy(field(manifest, "metadata.annotations"));
    json_object_update(labels, field(claim, "metadata.labels"));
    json_object_update(annotations, field(claim, "metadata.annotations"));
    /* A claim made from an export may carry the marks of an earlier restore. */
    json_object_set(annotations, MARK_RESTORED_FROM, annotation_get(manifest, MARK_RESTORED_FROM));
    json_t *promised = annotation_get(manifest, MARK_KEEP_UNTIL);
    const char *own = json_string_value(annotation_get(claim, MARK_KEEP_UNTIL));
    int64_t deadline = 0;
    if (own && time_parse_deadline(own, &deadline) &&
        deadline < time_of(json_string_value(promised)))
        json_object_set(annotations, MARK_KEEP_UNTIL, promised);
    /* The server lets nobody add this one later. */
    json_object_del(annotations, "volume.beta.kubernetes.io/storage-class");
    return json_pack("{s{soso}}", "metadata", "labels", labels, "annotations", annotations);
}

json_t *replacement_claim(const char *name, json_t *labels, json_t *annotations, json_t *spec)
{
    json_t *own = labels ? json_copy(labels) : json_object();
    json_object_del(own, MARK_ABANDONED);
    return json_pack("{sssss{sssosO}sO}", "apiVersion", "v1", "kind", kind_claim.name, "metadata",
                     "name", name, "labels", own, "annotations", annotations, "spec", spec);
}
