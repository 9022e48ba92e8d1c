/* Finds the objects in files and folders, and refuses what would pass for an absence. */
#include "source.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

struct reading {
    const struct dump_reader *reader;
    const char *file;
    size_t document_count; /* in this file */
    size_t object_count;   /* the same, with each typed list as one */
    size_t file_count;     /* under this path, without those that were skipped */
    bool in_folder, is_cut_short;
    json_t *kinds;        /* in this file */
    struct error foreign; /* about the first value in this file that is no object */
    FILE *untyped;        /* items whose list has not yet said what kind they are */
};

static bool is_typed(const json_t *object)
{
    return *field_string(object, "kind") && *field_string(object, "apiVersion");
}

/* The API server leaves the type off the items of a PodList, and the like. */
static void inherit_type(json_t *item, const json_t *list)
{
    const char *kind = field_string(list, "kind");
    if (is_typed(list) && text_ends_with(kind, "List") && !text_equal(kind, "List")) {
        set_format(item, "kind", "%.*s", (int)(strlen(kind) - strlen("List")), kind);
        set_copy(item, "apiVersion", field(list, "apiVersion"));
    }
}

static bool is_list(const json_t *document)
{
    const json_t *items = json_object_get(document, "items");
    return !field(document, "metadata.name") && (json_is_array(items) || json_is_null(items));
}

static void note_list(struct reading *reading, const json_t *list)
{
    scoped_json *example = json_object();
    inherit_type(example, list);
    const struct kind *kind = catalogue_kind_of(reading->reader->catalogue, example);
    if (kind && !kind_is(kind, &kind_pod))
        set_flag(reading->reader->kinds_seen, kind->id, true);
    /* Rancher's collector writes the word. */
    if (!*field_string(list, "metadata.continue") || field_is(list, "metadata.continue", "null"))
        return;
    reading->is_cut_short |= !is_typed(example);
    if (kind)
        set_text(reading->reader->cut_short, kind->id, reading->file);
}

/* The API server never gives these, but an edited dump may, and each would pass for an absence. */
static int check_edits(const struct kind *kind, json_t *object, struct error *err)
{
    static const char *const times[] = {"metadata.creationTimestamp", "metadata.deletionTimestamp",
                                        "status.conditions[].lastTransitionTime"};
    const char *name = field_string(object, "metadata.name");
    const char *namespace = field_text(object, "metadata.namespace");
    if (!text_is_empty(namespace) && !scope_is_namespace_name(namespace))
        return error_set(err, "%s %s: \"%s\" cannot be a namespace", kind->name, name, namespace);
    /* A tenant can put anything in the status of a custom resource, and no rule reads it. */
    for (size_t i = 0; i < COUNT_OF(times) && kind->version; i++) {
        bool mistyped = false;
        int64_t time = 0;
        scoped_json *found = path_select(object, times[i], &mistyped);
        for_each_item (value, found)
            if (!time_parse(json_string_value(value), &time))
                return error_set(err, "%s %s: %s must be a time such as 2026-01-02T03:04:05Z",
                                 kind->name, name, times[i]);
    }
    return 0;
}

/* Other groups reuse kind names, so only a near miss in the same or the core group is refused. */
static int check_ignored(const struct catalogue *catalogue, const json_t *object, struct error *err)
{
    const char *api_version = field_string(object, "apiVersion");
    for (const struct kind *kind = catalogue->kinds; kind < catalogue->kinds + catalogue->count;
         kind++) {
        bool same_group = *kind->group && text_starts_with(api_version, kind->group) &&
                          api_version[strlen(kind->group)] == '/';
        if ((same_group || !strchr(api_version, '/')) &&
            strcasecmp(kind->name, field_string(object, "kind")) == 0)
            return error_set(err, "there is no kind %s in %s; did you mean %s?",
                             field_string(object, "kind"), api_version, kind->id);
    }
    return 0;
}

/* A file does not say which kinds are namespaced, so an object with no namespace counts as both. */
static int take_uncatalogued(const struct dump_reader *reader, json_t *object, struct error *err)
{
    scoped_pool pool = {0};
    const char *api_version = field_string(object, "apiVersion");
    int group_length = strchr(api_version, '/') ? (int)strcspn(api_version, "/") : 0;
    struct kind kind =
        kind_parse(&pool, pool_format(&pool, "%s%s%.*s", field_string(object, "kind"),
                                      group_length ? "." : "", group_length, api_version));
    kind.searched = reader->searches && catalogue_searches(reader->catalogue, kind.id);
    if (check_ignored(reader->catalogue, object, err) < 0)
        return -1;
    kind.cluster_scoped = !*field_string(object, "metadata.namespace");
    if (kind.cluster_scoped)
        set_text(field(object, "metadata"), "namespace", reader->default_namespace);
    return kind.searched ? reader->object(reader->context, &kind, object, err) : 0;
}

/* Bundles have other JSON and YAML beside the objects, such as logs, versions and discovery. */
static int check_foreign(const json_t *object, struct error *err)
{
    const char *kind = field_string(object, "kind");
    if (!is_typed(object))
        return error_set(err, "not a Kubernetes object, for it has no apiVersion and kind; make "
                              "dumps with kubectl get -o json or -o yaml");
    if (text_equal(kind, "Status") || text_equal(kind, "APIResourceList") ||
        text_equal(kind, "APIGroupList"))
        return error_set(
            err,
            "a %s, where whole objects should be; make dumps with kubectl get -o json or -o yaml",
            kind);
    return 0;
}

static int take(struct reading *reading, json_t *object, const json_t *list, struct error *err)
{
    if (is_list(object)) {
        note_list(reading, object);
        reading->object_count += is_typed(object);
        for_each_item (item, field(object, "items"))
            if (take(reading, item, object, err) < 0)
                return -1;
        return 0;
    }
    if (!is_typed(object))
        inherit_type(object, list);
    if (check_foreign(object, err) < 0) {
        if (json_is_null(object) && reading->in_folder)
            return 0;
        if (!*reading->foreign.message)
            reading->foreign = *err;
        /* With a kind and a name, it is an object whose apiVersion was lost or misspelt. */
        return reading->in_folder && !(field(object, "kind") && field(object, "metadata.name"))
                   ? 0
                   : -1;
    }
    reading->object_count++;
    if (field_is(object, "kind", "Table") || field_is(object, "kind", "PartialObjectMetadata"))
        return error_set(err,
                         "a %s, where whole objects should be; make dumps with kubectl get "
                         "-o json or -o yaml",
                         field_string(object, "kind"));
    if (text_ends_with(field_text(object, "kind"), "List") && !field(object, "metadata.name"))
        return error_set(err, "a %s with no list of items", field_string(object, "kind"));

    const struct kind *kind = catalogue_kind_of(reading->reader->catalogue, object);
    if (!kind)
        return take_uncatalogued(reading->reader, object, err);
    if (check_edits(kind, object, err) < 0)
        return -1;
    set_flag(reading->reader->kinds_seen, kind->id, true);
    set_flag(reading->kinds, kind->id, true);
    /* An Event that was written by hand may give only its subject's. */
    if (!kind->cluster_scoped &&
        (!field(object, "metadata.namespace") || field_is(object, "metadata.namespace", "")))
        set_text(field(object, "metadata"), "namespace",
                 text_or(kind_is(kind, &kind_event) ? field_text(object, "involvedObject.namespace")
                                                    : NULL,
                         reading->reader->default_namespace));
    return reading->reader->object(reading->reader->context, kind, object, err);
}

static int dump_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    struct reading *reading = context;
    if (is_typed(item) || is_typed(head) || is_list(item))
        return take(reading, item, head, err);
    /* Sorted keys put `items` before `kind`. */
    if (!reading->untyped && !(reading->untyped = spool_open(err)))
        return -1;
    json_dumpf(item, reading->untyped, JSON_COMPACT | JSON_ENCODE_ANY);
    fputc('\n', reading->untyped);
    return 0;
}

static int take_untyped(struct reading *reading, const json_t *list, struct error *err)
{
    scoped_file *spool = reading->untyped;
    reading->untyped = NULL;
    if (spool_rewind(spool, err) < 0)
        return -1;
    scoped_text *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, spool) > 0;) {
        scoped_json *item = json_loads(line, JSON_DECODE_ANY, NULL);
        if (take(reading, item, list, err) < 0)
            return -1;
    }
    /* A getline that cannot allocate need not set the error flag. */
    return feof(spool) ? 0 : error_set(err, "reading a temporary file: %s", strerror(errno));
}

/* troubleshoot.sh writes RESOURCE-errors.json, with a key for each namespace or custom kind that
 * failed. */
static void note_failed_lists(const struct reading *reading, json_t *failures)
{
    const struct dump_reader *reader = reading->reader;
    const char *file = reading->in_folder ? strrchr(reading->file, '/') + 1 : "";
    if (!reader->lose_kind || !text_ends_with(file, "-errors.json"))
        return;
    scoped_text *resource = text_replace(file, "-errors.json", "");
    const char *key = NULL;
    json_t *message = NULL;
    json_object_foreach (failures, key, message) {
        if (!json_is_string(message))
            continue;
        scoped_text *problem =
            text_format("%s says that its collector failed on %.253s", reading->file, key);
        if (text_equal(resource, "custom-resources"))
            reader->lose_kind(reader->context, key, problem);
        for (size_t i = 0; i < reader->catalogue->count; i++) {
            const struct kind *kind = &reader->catalogue->kinds[i];
            if (kind->holds && text_equal(kind->resource, resource))
                reader->lose_list(reader->context, kind, scope_is_namespace_name(key) ? key : "",
                                  problem);
        }
    }
}

static int dump_end(void *context, json_t *document, struct error *err)
{
    struct reading *reading = context;
    reading->document_count++;
    note_failed_lists(reading, document);
    if (reading->untyped && take_untyped(reading, document, err) < 0)
        return -1;
    /* kubectl prints `kind` after the items, so YAML that lost its end still parses. */
    if (is_list(document) && field(document, "apiVersion") && !field(document, "kind"))
        return error_set(err, "the list has no kind, so the file seems to be cut short");
    return take(reading, document, NULL, err);
}

/* Such as pods.json or pods/ml.json. Skipping what went wrong there would hide a claim's user. */
static bool is_named_for_holders(const struct catalogue *catalogue, const char *path)
{
    scoped_text *whole = text_format("//%s", path);
    char *file = strrchr(whole, '/');
    *file++ = '\0';
    const char *folder = strrchr(whole, '/') + 1;
    file[strcspn(file, ".")] = '\0';
    for (const struct kind *kind = catalogue->kinds; kind < catalogue->kinds + catalogue->count;
         kind++)
        if ((kind->holds || kind_is(kind, &kind_pod)) && kind->resource && !strstr(file, "error") &&
            (text_equal(file, kind->resource) || text_equal(folder, kind->resource)))
            return true;
    return false;
}

/* Bundles keep them in custom-resources/PLURAL.GROUP.yaml, or in a folder of that name. */
static char *custom_resource_of(const char *path)
{
    const char *start = strstr(path, "custom-resources/");
    if (!start)
        return NULL;
    start += strlen("custom-resources/");
    const char *end = text_or(strchr(start, '/'), strrchr(start, '.'));
    return end && memchr(start, '.', (size_t)(end - start))
               ? text_format("%.*s", (int)(end - start), start)
               : NULL;
}

static int read_stream(struct reading *reading, FILE *file, const char *name, struct error *err)
{
    struct document_visitor visitor = {.item = dump_item, .end = dump_end, .context = reading};
    reading->file = name;
    reading->document_count = reading->object_count = 0;
    *reading->foreign.message = '\0';
    scoped_json *kinds = reading->kinds = json_object();
    reading->is_cut_short = false;
    int status = document_read(file, &visitor, err);
    const char *kind = NULL;
    json_t *unused = NULL;
    json_object_foreach (reading->is_cut_short ? kinds : NULL, kind, unused)
        set_text(reading->reader->cut_short, kind, name);
    file_drop(&reading->untyped);
    reading->untyped = NULL;
    scoped_text *resource = status < 0 && reading->in_folder ? custom_resource_of(name) : NULL;
    if (resource && reading->reader->lose_kind) {
        error_prepend(err, "%s cannot be read", name);
        reading->reader->lose_kind(reading->reader->context, resource, err->message);
        return 0;
    }
    bool skipped = status == 0 && reading->in_folder && reading->object_count == 0 &&
                   ((reading->document_count > 0 && !*reading->foreign.message) ||
                    !is_named_for_holders(reading->reader->catalogue, name));
    reading->file_count += !skipped;
    if (skipped)
        reading->reader->skip_file(reading->reader->context, name);
    else if (status == 0 && *reading->foreign.message)
        status = error_set(err, "%s%s", reading->object_count ? "beside its objects: " : "",
                           reading->foreign.message);
    else if (status == 0 && reading->document_count == 0)
        status = error_set(err, "it is empty"); /* as a kubectl that failed leaves it */
    return status < 0 ? error_wrap(err, "%s %s", reading->reader->noun, name) : 0;
}

static int read_path(struct reading *reading, const char *path, bool named, struct error *err);

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int read_folder(struct reading *reading, const char *path, struct error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, alphasort);
    int status =
        count < 0 ? error_set(err, "%s %s: %s", reading->reader->noun, path, strerror(errno)) : 0;
    for (int i = 0; i < count; i++) {
        scoped_text *child =
            text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entries[i]->d_name);
        if (status == 0)
            status = read_path(reading, child, false, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int read_path(struct reading *reading, const char *path, bool named, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return read_folder(reading, path, err);
    const char *ending = text_or(strrchr(path, '.'), "");
    if (!named && strcasecmp(ending, ".json") != 0 && strcasecmp(ending, ".yaml") != 0 &&
        strcasecmp(ending, ".yml") != 0)
        return 0;
    if (text_is_among(ending, (const char *const[]){".gz", ".tgz", ".zip", ".tar", NULL}))
        return error_set(err, "%s %s: unpack it first", reading->reader->noun, path);
    reading->in_folder = !named;
    scoped_file *file = fopen(path, "re");
    return file ? read_stream(reading, file, path, err)
                : error_set(err, "%s %s: %s", reading->reader->noun, path, strerror(errno));
}

int dump_read(const struct dump_reader *reader, struct texts paths, struct error *err)
{
    for_each (path, paths) {
        bool is_stdin = strcmp(*path, "-") == 0;
        struct reading reading = {.reader = reader};
        if ((is_stdin ? read_stream(&reading, stdin, "on standard input", err)
                      : read_path(&reading, *path, true, err)) < 0)
            return -1;
        if (!is_stdin && reading.file_count == 0)
            return error_set(
                err, "the folder %s has no .json, .yaml or .yml file with Kubernetes objects",
                *path);
    }
    return 0;
}
