/* Every name by which the storage behind a PersistentVolume may be known to another one. */
#include "facts.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* sharing.sql knows the width. A path that is cut short only overlaps more. */
enum { PART_WIDTH = 8, PART_LIMIT = 32, SHORTEST_VALUE = 4 };

struct key {
    char text[PART_WIDTH * PART_LIMIT + 1];
};

/* A collision can only hold a purge back. */
static uint64_t hash_of(const char *type, const char *name)
{
    return text_hash(text_hash(HASH_START, type, strlen(type) + 1), name, strlen(name) + 1);
}

static void key_append(struct key *key, uint64_t hash)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";
    size_t length = strlen(key->text);
    for (size_t i = 0; i < PART_WIDTH && length < sizeof key->text - 1; i++, hash >>= 6U)
        key->text[length++] = digits[hash % 64];
    key->text[length] = '\0';
}

static void key_descend(struct key *key, uint64_t seed, const char *path)
{
    size_t top = strlen(key->text);
    for (size_t length; *path; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/\\");
        if (length > 2 || strspn(path, ".") < length)
            key_append(key, text_hash(seed, path, length));
        else if (length == 2 && strlen(key->text) > top)
            key->text[strlen(key->text) - PART_WIDTH] = '\0';
    }
}

static void add_key(json_t *storage, const char *role, const struct key *key)
{
    if (!*key->text || array_has_text(field(storage, role), key->text))
        return;
    if (!field(storage, role))
        json_object_set_new(storage, role, json_array());
    json_array_append_new(field(storage, role), json_string(key->text));
}

static void add_place(json_t *storage, const char *role, uint64_t store, const char *path)
{
    struct key key = {""};
    key_append(&key, store);
    key_descend(&key, text_hash(HASH_START, key.text, PART_WIDTH), path);
    add_key(storage, role, &key);
}

char *storage_key_below(const char *place, const char *folder)
{
    struct key key = {""};
    snprintf(key.text, sizeof key.text, "%s", place);
    key_descend(&key, text_hash(HASH_START, key.text, PART_WIDTH), folder);
    return text_format("%s", key.text);
}

/* The catalogue's rows */

/* What the templates of one row can name. */
struct fields {
    const struct storage_row *row;
    json_t *source;
    pcre2_match_data *match;
};

static const char *field_named(const struct fields *fields, const char *name)
{
    if (fields->row->driver && strcasecmp(name, "volumeHandle") == 0)
        return field_string(fields->source, "volumeHandle");
    json_t *values =
        fields->row->driver ? field(fields->source, "volumeAttributes") : fields->source;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (values, key, value)
        if (strcasecmp(key, name) == 0 && json_string_length(value) > 0)
            return json_string_value(value);
    return "";
}

static char *placeholder_value(const struct fields *fields, const char *name)
{
    const pcre2_code *pattern = fields->row->pattern;
    int group = pattern ? pcre2_substring_number_from_name(pattern, (PCRE2_SPTR)name) : -1;
    if (group < 0)
        return text_format("%s", field_named(fields, name));
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(fields->match) + 2 * (size_t)group;
    if (span[0] == PCRE2_UNSET)
        return text_format("%s", "");
    return text_format("%.*s", (int)(span[1] - span[0]),
                       field_named(fields, fields->row->field) + span[0]);
}

/* NULL when a field that the template needs is empty. */
static char *fill(const struct fields *fields, const char *template, bool lower)
{
    scoped_text *text = NULL;
    for (const char *open; (open = strchr(template, '{')); template = strchr(open, '}') + 1) {
        size_t length = strcspn(open + 1, "?}");
        scoped_text *name = allocated(strndup(open + 1, length));
        scoped_text *value = placeholder_value(fields, name);
        if (!*value && open[1 + length] != '?')
            return NULL;
        text_append(&text, "", "%.*s%s", (int)(open - template), template, value);
    }
    char *filled = text_format("%s%s", text_or(text, ""), template);
    return lower ? text_lower(filled) : filled;
}

static bool pattern_fits(struct fields *fields)
{
    const pcre2_code *pattern = fields->row->pattern;
    if (!pattern)
        return true;
    fields->match = allocated(pcre2_match_data_create_from_pattern(pattern, NULL));
    int outcome = pcre2_match(pattern, (PCRE2_SPTR)field_named(fields, fields->row->field),
                              PCRE2_ZERO_TERMINATED, 0, 0, fields->match, NULL);
    out_of_memory_if(outcome == PCRE2_ERROR_NOMEMORY);
    return outcome > 0;
}

/* Where a row says that the data is. False if it does not fit. */
struct place {
    const char *store, *path;
};

static bool read_row(struct pool *pool, const struct storage_row *row, json_t *spec, bool fold_case,
                     struct place *place)
{
    struct fields fields = {.row = row, .source = json_object_get(spec, row->source)};
    if (!fields.source ||
        (row->driver && !glob_matches(row->driver, field_string(fields.source, "driver"))))
        return false;
    place->store =
        pattern_fits(&fields) ? pool_take(pool, fill(&fields, row->store, fold_case)) : NULL;
    place->path = place->store
                      ? pool_take(pool, fill(&fields, row->path, fold_case && row->ignore_case))
                      : NULL;
    pcre2_match_data_free(fields.match);
    return place->path;
}

static bool add_row(json_t *storage, const struct storage_row *row, json_t *spec,
                    const char *folder)
{
    scoped_pool pool = {0};
    struct place place;
    if (!read_row(&pool, row, spec, true, &place))
        return false;
    add_place(storage, row->weak ? "weak" : "places", hash_of("store", place.store),
              pool_format(&pool, "%s/%s", place.path, folder));
    return true;
}

/* The rules for any driver and any source */

static bool may_identify(const char *value)
{
    static const char *const words[] = {"true", "false", "enabled", "disabled",
                                        "none", "auto",  "default"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return false;
    return strlen(value) >= SHORTEST_VALUE;
}

/* Not even a hash of these is kept, since a weak password could be found from it. */
static bool is_credential(const char *key)
{
    static const char *const words[] = {"secret",     "passw",     "passphrase", "token",
                                        "credential", "accesskey", "apikey",     "privatekey"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(key, words[i]))
            return true;
    return false;
}

static void add_value(json_t *storage, const char *role, uint64_t driver, const char *value)
{
    struct key key = {""};
    if (may_identify(value))
        key_descend(&key, driver, value);
    add_key(storage, role, &key);
}

static void add_mentions(json_t *storage, uint64_t driver, const char *value)
{
    add_value(storage, "mentions", driver, value);
    scoped_text *copy = text_format("%s", value);
    for (char *rest = copy, *word; (word = strsep(&rest, "/\\:#@,;=?&|[]{}\"' "));) {
        add_value(storage, "mentions", driver, word);
        /* Drivers often put a prefix of their own before a volume's name. */
        add_value(storage, "mentions", driver, text_or(strstr(word, "pvc-"), ""));
    }
}

/* A volume that names both a folder and one inside it was made in the first, as others may be. */
static void drop_parents(json_t *values)
{
    for (size_t i = json_array_size(values); i-- > 0;) {
        const char *key = json_string_value(json_array_get(values, i));
        bool is_parent = false;
        for_each_item (other, values)
            is_parent |= other_index != i && text_starts_with(json_string_value(other), key);
        if (is_parent)
            json_array_remove(values, i);
    }
}

/* A copy of a provisioned volume keeps the annotation, but not the name that its claim gave it. */
static bool is_provisioned(const json_t *volume)
{
    const char *claim_uid = field_string(volume, "spec.claimRef.uid");
    return annotation_get(volume, "pv.kubernetes.io/provisioned-by") && *claim_uid &&
           text_ends_with(field_text(volume, "metadata.name"), claim_uid);
}

static void add_csi(json_t *storage, const struct catalogue *catalogue, const json_t *volume,
                    bool listed)
{
    const char *handle = field_string(volume, "spec.csi.volumeHandle");
    uint64_t driver = hash_of("driver", field_string(volume, "spec.csi.driver"));
    bool provisioned = is_provisioned(volume);
    set_flag(storage, "provisioned", provisioned);
    add_place(storage, "places", text_hash(driver, handle, strlen(handle) + 1), "");
    add_value(storage, "names", driver, field_string(volume, "metadata.name"));
    add_value(storage, "names", driver, handle);
    if (!listed && strchr(handle, '/'))
        add_value(storage, "values", driver, strrchr(handle, '/') + 1);
    if (!provisioned)
        add_mentions(storage, driver, handle);

    json_t *attributes = field(volume, "spec.csi.volumeAttributes");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (attributes, key, value) {
        const char *text = text_or(json_string_value(value), "");
        if (!listed && !catalogue_is_setting(catalogue, key) && !is_credential(key))
            add_value(storage, "values", driver, text);
        if (!provisioned && !is_credential(key))
            add_mentions(storage, driver, text);
    }
    drop_parents(field(storage, "values"));
}

static void add_in_tree(json_t *storage, const char *type, json_t *source)
{
    static const char *const incidental[] = {
        "readOnly", "fsType",    "secretRef",   "secretName", "secretNamespace",
        "user",     "partition", "cachingMode", "options",    "path"};
    scoped_json *identity = json_copy(source);
    for (size_t i = 0; i < COUNT_OF(incidental); i++)
        json_object_del(identity, incidental[i]);
    scoped_text *text = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
    add_place(storage, "places", hash_of(type, text_or(text, "")), field_string(source, "path"));
}

json_t *storage_of_volume(const struct catalogue *catalogue, json_t *volume)
{
    json_t *storage = json_object();
    json_t *spec = field(volume, "spec");
    bool listed = false;
    for_each (row, catalogue->storage_rows)
        listed |= add_row(storage, row, spec, "") && !text_equal(row->driver, "*");
    const char *key = NULL;
    json_t *source = NULL;
    json_object_foreach (spec, key, source) {
        if (text_equal(key, "csi") && json_is_object(source))
            add_csi(storage, catalogue, volume, listed);
        else if (json_is_object(source) && !text_equal(key, "capacity") &&
                 !text_equal(key, "claimRef") && !text_equal(key, "nodeAffinity"))
            add_in_tree(storage, key, source);
    }
    return storage;
}

json_t *storage_of_mount(const struct catalogue *catalogue, json_t *volume, const char *folder)
{
    scoped_json *storage = json_object();
    for_each (row, catalogue->storage_rows)
        add_row(storage, row, volume, folder);
    return json_incref(field(storage, "places"));
}

json_t *storage_names(const struct catalogue *catalogue, json_t *volume)
{
    scoped_pool pool = {0};
    struct texts places = {0};
    struct place place;
    for_each (row, catalogue->storage_rows) {
        if (!read_row(&pool, row, field(volume, "spec"), false, &place))
            continue;
        /* A store with no folders, such as "ebs vol-1", ends in the name of its disk. */
        const char *disk = strrchr(place.store, ' ');
        if (*row->path)
            texts_add_once(&pool, &places, pool_format(&pool, "/%s", place.path));
        else if (disk)
            texts_add_once(&pool, &places, disk + 1);
    }
    json_t *names = json_object();
    set_text(names, "driver", field_text(volume, "spec.csi.driver"));
    set_text(names, "handle", field_text(volume, "spec.csi.volumeHandle"));
    set_copy(names, "places", pool_json(&pool, texts_to_json(places)));
    return names;
}

json_t *storage_of_class(const json_t *class)
{
    json_t *storage = json_object();
    uint64_t driver = hash_of("driver", field_string(class, "provisioner"));
    json_t *parameters = field(class, "parameters");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (parameters, key, value)
        if (!is_credential(key))
            add_value(storage, "settings", driver, text_or(json_string_value(value), ""));
    return storage;
}
