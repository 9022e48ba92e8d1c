/* Every name by which the storage behind a PersistentVolume may be known to another one. */
#include "facts.h"

#include "field.h"
#include "text.h"

#include <ctype.h>
#include <string.h>

/* One disk can be written as an in-tree source or as a CSI handle; both end in its own name. */
static const struct {
    const char *driver;
    const char *in_tree;
} disks[] = {
    {"ebs.csi.aws.com", "awsElasticBlockStore.volumeID"},
    {"pd.csi.storage.gke.io", "gcePersistentDisk.pdName"},
    {"disk.csi.azure.com", "azureDisk.diskURI"},
    {"cinder.csi.openstack.org", "cinder.volumeID"},
    {"pxd.portworx.com", "portworxVolume.volumeID"},
};

/* Each folder ends in a slash, so a path is inside another exactly when it starts with it. */
static void add(json_t *storage, const char *type, const char *place, const char *folder,
                const char *subfolder)
{
    scoped_text *whole = text_format("%s/%s", folder, subfolder);
    scoped_text *path = text_format("/");
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));)
        if (*part && !text_equal(part, "."))
            text_append(&path, "", "%s/", part);
    json_t *entry = json_object();
    set_format(entry, "place", "%s %s", type, place);
    set_text(entry, "path", path);
    json_array_append_new(storage, entry);
}

static void add_disk(json_t *storage, const char *driver, const char *id)
{
    scoped_text *name = text_format("%s", strrchr(id, '/') ? strrchr(id, '/') + 1 : id);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    add(storage, driver, name, "", "");
}

/*
 * FILESYSTEM[:PATH[:ACCESS-POINT]]. An access point may be anywhere, so a bare path overlaps all.
 */
static void add_efs(json_t *storage, const char *handle)
{
    scoped_text *copy = text_format("%s", handle);
    char *rest = copy;
    const char *file_system = strsep(&rest, ":");
    const char *path = text_or(strsep(&rest, ":"), "");
    add(storage, "efs", file_system, text_or(rest, ""), text_is_empty(rest) ? "" : path);
}

/* GROUP#ACCOUNT#SHARE#..., unless an attribute names the share. */
static void add_azure_file(json_t *storage, const json_t *csi)
{
    scoped_text *copy = text_format("%s", field_string(csi, "volumeHandle"));
    char *rest = copy;
    strsep(&rest, "#");
    strsep(&rest, "#");
    const char *share = text_or(field_text(csi, "volumeAttributes.shareName"), strsep(&rest, "#"));
    if (share)
        add(storage, "azureFile", share, "", "");
}

static void add_csi(json_t *storage, const json_t *csi)
{
    const json_t *attributes = field(csi, "volumeAttributes");
    add(storage, field_string(csi, "driver"), field_string(csi, "volumeHandle"), "", "");
    if (field_is(csi, "driver", "efs.csi.aws.com"))
        add_efs(storage, field_string(csi, "volumeHandle"));
    if (field_is(csi, "driver", "file.csi.azure.com"))
        add_azure_file(storage, csi);
    if (field(attributes, "server") && field(attributes, "share"))
        add(storage, "nfs", field_string(attributes, "server"), field_string(attributes, "share"),
            text_or(field_text(attributes, "subDir"), field_string(attributes, "subdir")));
}

static void add_other(json_t *storage, const char *type, json_t *source)
{
    static const char *const incidental[] = {
        "readOnly", "fsType",    "secretRef",   "secretName", "secretNamespace",
        "user",     "partition", "cachingMode", "options",    "path"};
    scoped_json *identity = json_copy(source);
    for (size_t i = 0; i < COUNT_OF(incidental); i++)
        json_object_del(identity, incidental[i]);
    scoped_text *text = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
    add(storage, type, text_or(text, ""), field_string(source, "path"), "");
}

json_t *facts_of_storage(json_t *spec)
{
    json_t *storage = json_array();
    const char *key = NULL;
    json_t *source = NULL;
    json_object_foreach (spec, key, source) {
        if (text_equal(key, "csi"))
            add_csi(storage, source);
        else if (text_equal(key, "nfs"))
            add(storage, "nfs", field_string(source, "server"), field_string(source, "path"), "");
        else if (text_equal(key, "azureFile"))
            add(storage, key, field_string(source, "shareName"), "", "");
        /* Node affinities can overlap in many ways, so a path on any node counts. */
        else if (text_equal(key, "local") || text_equal(key, "hostPath"))
            add(storage, "node", "", field_string(source, "path"), "");
        else if (json_is_object(source) && !text_equal(key, "capacity") &&
                 !text_equal(key, "claimRef") && !text_equal(key, "nodeAffinity"))
            add_other(storage, key, source);
    }
    for (size_t i = 0; i < COUNT_OF(disks); i++) {
        const char *id = field_is(spec, "csi.driver", disks[i].driver)
                             ? field_text(spec, "csi.volumeHandle")
                             : field_text(spec, disks[i].in_tree);
        if (id)
            add_disk(storage, disks[i].driver, id);
    }
    return storage;
}
