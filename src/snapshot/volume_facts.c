/* What a PersistentVolume says about its quarantine, and about the storage behind it. */
#include "facts.h"
#include "quarantine.h"

#include "field.h"
#include "scope.h"
#include "text.h"

#include <string.h>

json_t *quarantine_record(const json_t *volume)
{
    const char *text = json_string_value(annotation_get(volume, QUARANTINE_RECORD));
    scoped_json *record = text ? json_loads(text, 0, NULL) : NULL;
    bool usable = field_int(record, "format", 0) == QUARANTINE_FORMAT &&
                  *field_string(record, "uid") && *field_string(record, "name") &&
                  scope_is_namespace_name(field_string(record, "namespace")) &&
                  *field_string(record, "reclaimPolicy");
    return usable ? json_incref(record) : NULL;
}

int64_t quarantine_released_at(const json_t *volume, const json_t *record)
{
    int64_t released_at = field_time(field(volume, "metadata.annotations"), QUARANTINE_RELEASED_AT);
    return released_at >= field_time(record, "at") ? released_at : 0;
}

const char *quarantine_obstacle(const json_t *volume)
{
    if (field(volume, "metadata.deletionTimestamp"))
        return "its PersistentVolume is itself being deleted, and would go with the claim";
    if (label_get(volume, "vcluster.loft.sh/fake-pv"))
        return "its PersistentVolume is a virtual cluster's stand-in, so Retain would not reach "
               "the real one";
    return NULL;
}

/* Each folder ends in a slash, so that one path is inside another exactly when it starts with it.
 */
static void set_path(json_t *storage, const char *first, const char *second)
{
    scoped_text *whole = text_format("%s/%s", first, second);
    scoped_text *path = text_format("/");
    for (char *rest = whole, *folder; (folder = strsep(&rest, "/"));)
        if (*folder && !text_equal(folder, "."))
            text_append(&path, "", "%s/", folder);
    set_text(storage, "path", path);
}

static void set_source(json_t *storage, const char *type, json_t *source)
{
    static const char *const incidental[] = {"readOnly",   "fsType",          "secretRef",
                                             "secretName", "secretNamespace", "user",
                                             "partition",  "cachingMode",     "options"};
    scoped_json *identity = json_copy(source);
    for (size_t i = 0; i < COUNT_OF(incidental); i++)
        json_object_del(identity, incidental[i]);
    set_path(storage, field_string(identity, "path"), "");
    json_object_del(identity, "path");
    scoped_text *text = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
    set_format(storage, "place", "%s %s", type, text_or(text, ""));
}

/* Two volumes share storage when they have one place, and one's path is inside the other's. */
static json_t *storage_of(json_t *spec)
{
    json_t *storage = json_object();
    const json_t *attributes = field(spec, "csi.volumeAttributes");
    if (field(spec, "nfs") || (field(attributes, "server") && field(attributes, "share"))) {
        set_format(storage, "place", "nfs %s",
                   text_or(field_text(spec, "nfs.server"), field_string(attributes, "server")));
        set_path(storage, text_or(field_text(spec, "nfs.path"), field_string(attributes, "share")),
                 text_or(field_text(attributes, "subDir"), field_string(attributes, "subdir")));
    } else if (field(spec, "local") || field(spec, "hostPath")) {
        /* Node affinities can overlap in many ways, so a path on any node counts. */
        set_text(storage, "place", "node");
        set_path(storage,
                 text_or(field_text(spec, "local.path"), field_string(spec, "hostPath.path")), "");
    } else if (field(spec, "csi")) {
        set_format(storage, "place", "csi %s %s", field_string(spec, "csi.driver"),
                   field_string(spec, "csi.volumeHandle"));
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (spec, key, value)
        if (!field(storage, "place") && json_is_object(value) && !text_equal(key, "capacity") &&
            !text_equal(key, "claimRef") && !text_equal(key, "nodeAffinity"))
            set_source(storage, key, value);
    return storage;
}

void facts_add_quarantine(json_t *facts, const json_t *volume)
{
    static const char *const kept[] = {"namespace", "name", "uid", "reclaimPolicy"};
    json_object_set_new(facts, "storage", storage_of(field(volume, "spec")));
    set_text(facts, "untrusted", quarantine_obstacle(volume));
    scoped_json *record = quarantine_record(volume);
    if (!record)
        return;
    json_t *quarantine = json_object();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        set_copy(quarantine, kept[i], field(record, kept[i]));
    set_time(quarantine, "releasedAt", quarantine_released_at(volume, record));
    facts_set_quoted(quarantine, "restoring", annotation_get(volume, QUARANTINE_RESTORING));
    json_object_set_new(facts, "quarantine", quarantine);
}
