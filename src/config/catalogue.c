#include "catalogue.h"

#include "document.h"
#include "embedded.h"
#include "field.h"
#include "scope.h"
#include "text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <string.h>

#define BUILT_IN(group_, version_, name_, resource_)                                               \
    .group = (group_), .version = (version_), .name = (name_), .resource = (resource_)

/* Claims come before all that can hold them, so a holder made in mid-scan is still seen. */
static const struct kind built_in[] = {
    {BUILT_IN("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"), .holds = true},
    {BUILT_IN("", "v1", "Namespace", "namespaces"), .holds = true, .cluster_scoped = true},
    {BUILT_IN("", "v1", "Pod", "pods"), .holds = true},
    {BUILT_IN("apps", "v1", "StatefulSet", "statefulsets")},
    {BUILT_IN("apps", "v1", "ReplicaSet", "replicasets")},
    {BUILT_IN("apps", "v1", "Deployment", "deployments")},
    {BUILT_IN("apps", "v1", "DaemonSet", "daemonsets")},
    {BUILT_IN("", "v1", "ReplicationController", "replicationcontrollers")},
    {BUILT_IN("batch", "v1", "Job", "jobs")},
    {BUILT_IN("batch", "v1", "CronJob", "cronjobs")},
    {BUILT_IN("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
     .holds = true},
    {BUILT_IN("", "v1", "PersistentVolume", "persistentvolumes"), .required = true,
     .cluster_scoped = true},
    {BUILT_IN("", "v1", "ResourceQuota", "resourcequotas"), .required = true},
    {BUILT_IN("", "v1", "LimitRange", "limitranges"), .required = true},
    {BUILT_IN("storage.k8s.io", "v1", "StorageClass", "storageclasses"), .cluster_scoped = true},
    {BUILT_IN("scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses"),
     .cluster_scoped = true},
    {BUILT_IN("", "v1", "Event", "events")},
};

static size_t position_of(const struct catalogue *catalogue, const char *group, const char *name)
{
    size_t at = 0;
    while (at < catalogue->count && !(text_equal(catalogue->kinds[at].name, name) &&
                                      text_equal(catalogue->kinds[at].group, group)))
        at++;
    return at;
}

static struct kind *kind_add(struct catalogue *catalogue, struct kind kind)
{
    size_t at = position_of(catalogue, kind.group, kind.name);
    if (at == catalogue->count) {
        snprintf(kind.id, sizeof kind.id, "%s%s%s", kind.name, *kind.group ? "." : "", kind.group);
        kind.entries = json_array();
        catalogue->kinds = allocated(reallocarray(catalogue->kinds, at + 1, sizeof kind));
        catalogue->kinds[catalogue->count++] = kind;
    }
    return &catalogue->kinds[at];
}

static struct kind *kind_named_by(struct catalogue *catalogue, const json_t *reference,
                                  bool from_user)
{
    return kind_add(catalogue, (struct kind){.group = field_string(reference, "group"),
                                             .name = field_string(reference, "kind"),
                                             .must_resolve = from_user});
}

static void keep_mark_add(struct catalogue *catalogue, const json_t *row)
{
    struct keep_mark mark = {.is_label = field(row, "label"),
                             .key =
                                 text_or(field_text(row, "label"), field_text(row, "annotation")),
                             .value = field_string(row, "value")};
    catalogue->keep_marks =
        allocated(reallocarray(catalogue->keep_marks, catalogue->keep_mark_count + 1, sizeof mark));
    catalogue->keep_marks[catalogue->keep_mark_count++] = mark;
}

pcre2_code *catalogue_compile(const char *pattern)
{
    int problem = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_ANCHORED | PCRE2_ENDANCHORED, &problem, &offset, NULL);
    return problem == PCRE2_ERROR_HEAP_FAILED ? allocated(code) : code;
}

static void storage_row_add(struct catalogue *catalogue, const json_t *given)
{
    const char *pattern = field_text(given, "pattern");
    struct storage_row row = {.source = text_or(field_text(given, "source"), "csi"),
                              .driver = field_text(given, "driver"),
                              .field = text_or(field_text(given, "field"), "volumeHandle"),
                              .pattern = pattern ? catalogue_compile(pattern) : NULL,
                              .store = field_string(given, "store"),
                              .path = field_string(given, "path"),
                              .ignore_case = field_true(given, "ignoreCase"),
                              .weak = field_true(given, "weak")};
    catalogue->storage_rows = allocated(
        reallocarray(catalogue->storage_rows, catalogue->storage_row_count + 1, sizeof row));
    catalogue->storage_rows[catalogue->storage_row_count++] = row;
}

static void entry_add(struct catalogue *catalogue, json_t *entry, bool from_user)
{
    json_array_append(catalogue->entries, entry);
    for_each_item (row, field(entry, "keepMarks"))
        keep_mark_add(catalogue, row);
    json_array_extend(catalogue->ownership_marks, field(entry, "ownershipMarks"));
    for_each_item (row, field(entry, "storage"))
        storage_row_add(catalogue, row);
    json_array_extend(catalogue->storage_roots, field(entry, "storageRoots"));
    json_array_extend(catalogue->storage_settings, field(entry, "storageSettings"));
    if (field(entry, "protects") || field(entry, "homes") || field(entry, "claimCreator") ||
        field(entry, "homeNames"))
        json_array_append(catalogue->marking, entry);
    if (!field(entry, "kind"))
        return;
    struct kind *kind = kind_named_by(catalogue, entry, from_user);
    json_array_append(kind->entries, entry);
    kind->must_resolve |= from_user;
    kind->cluster_scoped |= !kind->version && field_is(entry, "scope", "Cluster");
    kind->holds |= field(entry, "claims") || field(entry, "uses") || field(entry, "statefulSets");
    for_each_item (rule, field(entry, "claims"))
        kind->reaches |= field(rule, "namespace") != NULL;

    for_each_item (use, field(entry, "uses")) {
        struct kind *used = kind_named_by(catalogue, use, from_user);
        used->lends = true;
        used->shared |= field(use, "namespace") || field(use, "sharedNamespace");
    }
}

static json_t *load_embedded(struct error *err)
{
    static const struct shape keys[] = {{.key = "platforms",
                                         .test = catalogue_entry_test,
                                         .keys = catalogue_entry_keys,
                                         .list = true},
                                        {0}};
    scoped_text *text = text_format("platforms:\n%s", file_catalogue_yaml);
    scoped_file *file = allocated(fmemopen(text, strlen(text), "r"));
    scoped_json *lines = json_object();
    scoped_json *document = document_load_yaml(file, lines, err);
    if (!document || shape_check(document, keys, lines, err) < 0)
        return NULL;
    return json_incref(field(document, "platforms"));
}

int catalogue_load(struct catalogue *catalogue, json_t *additions, struct error *err)
{
    scoped_json *embedded = load_embedded(err);
    if (!embedded)
        return error_wrap(err, "the built-in catalogue");
    catalogue->marking = json_array();
    catalogue->entries = json_array();
    catalogue->ownership_marks = json_array();
    catalogue->storage_roots = json_array();
    catalogue->storage_settings = json_array();
    catalogue->is_setting = json_object();
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        kind_add(catalogue, built_in[i]);
    for_each_item (entry, embedded)
        entry_add(catalogue, entry, false);
    for_each_item (entry, additions)
        entry_add(catalogue, entry, true);

    for (struct kind *kind = catalogue->kinds; kind < catalogue->kinds + catalogue->count; kind++) {
        kind->required |= kind->holds || kind->must_resolve;
        /* A cluster-wide template holds nothing by itself, only through the objects that use it. */
        if (kind->cluster_scoped && kind->lends)
            kind->holds = kind->reaches;
    }
    return 0;
}

void catalogue_close(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++)
        json_decref(catalogue->kinds[i].entries);
    free(catalogue->kinds);
    json_decref(catalogue->marking);
    json_decref(catalogue->entries);
    free(catalogue->keep_marks);
    json_decref(catalogue->ownership_marks);
    for (size_t i = 0; i < catalogue->storage_row_count; i++)
        pcre2_code_free(catalogue->storage_rows[i].pattern);
    free(catalogue->storage_rows);
    json_decref(catalogue->storage_roots);
    json_decref(catalogue->storage_settings);
    json_decref(catalogue->is_setting);
}

bool catalogue_is_setting(const struct catalogue *catalogue, const char *key)
{
    const json_t *known = json_object_get(catalogue->is_setting, key);
    if (known)
        return json_is_true(known);
    bool found = false;
    for_each_item (pattern, catalogue->storage_settings)
        found = found || glob_matches_caseless(json_string_value(pattern), key);
    json_object_set_new(catalogue->is_setting, key, json_boolean(found));
    return found;
}

const struct kind *catalogue_find(const struct catalogue *catalogue, const char *group,
                                  const char *name)
{
    size_t at = position_of(catalogue, group, name);
    return at < catalogue->count ? &catalogue->kinds[at] : NULL;
}

const struct kind *catalogue_kind_of(const struct catalogue *catalogue, const json_t *object)
{
    const char *api_version = field_string(object, "apiVersion");
    const char *slash = strchr(api_version, '/');
    scoped_text *group = text_format("%.*s", slash ? (int)(slash - api_version) : 0, api_version);
    const char *name = field_string(object, "kind");
    /* One Event is served under two groups. */
    return catalogue_find(catalogue, text_equal(group, "events.k8s.io") ? "" : group, name);
}

const struct kind *catalogue_find_id(const struct catalogue *catalogue, const char *id)
{
    const char *dot = strchr(id, '.');
    scoped_text *name = text_format("%.*s", (int)strcspn(id, "."), id);
    return catalogue_find(catalogue, dot ? dot + 1 : "", name);
}

char *catalogue_count_key(const struct kind *kind)
{
    char *key = text_format("count/%s%s%s%s", text_or(kind->resource, kind->name),
                            kind->resource ? "" : "s", *kind->group ? "." : "", kind->group);
    for (char *letter = key; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return key;
}
