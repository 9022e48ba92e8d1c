/* What a platform entry may say. catalogue.yaml explains each key. */
#include "shape.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

static const char *path(const json_t *value)
{
    return json_is_string(value) && path_is_valid(json_string_value(value))
               ? NULL
               : "a path such as spec.volumes[].claimName or metadata.labels[\"a.b/c\"]";
}

static const char *api_group(const json_t *value)
{
    const char *group = json_string_value(value);
    return group && strlen(group) <= 253 && !group[strspn(group, LETTERS_AND_DIGITS "-.")]
               ? NULL
               : "an API group with no version, such as example.com";
}

static const char *kind_name(const json_t *value)
{
    const char *name = json_string_value(value);
    return !text_is_empty(name) && strlen(name) <= 63 &&
                   !name[strspn(name, LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")]
               ? NULL
               : "a kind, such as Notebook";
}

static const char *scope(const json_t *value)
{
    const char *word = json_string_value(value);
    return text_equal(word, "Cluster") || text_equal(word, "Namespaced") ? NULL
                                                                         : "Cluster or Namespaced";
}

static const char *name_template(const json_t *value)
{
    static const char *const placeholders[] = {"{name}", "{value}", "{user}"};
    const char *expected =
        "a name in quotes, built with {name}, {value}, {user} or a last -{ordinal}";
    const char *at = json_string_value(value);
    if (text_is_empty(at))
        return expected;
    while (*at && !text_equal(at, "-{ordinal}")) {
        size_t length = strchr(LETTERS_AND_DIGITS "-.", *at) ? 1 : 0;
        for (size_t i = 0; i < COUNT_OF(placeholders); i++)
            if (text_starts_with(at, placeholders[i]))
                length = strlen(placeholders[i]);
        if (length == 0)
            return expected;
        at += length;
    }
    return NULL;
}

static const char *marker(const json_t *value)
{
    return json_object_size(value) > 0 ? NULL : "labels, annotations or name";
}

static const char *keep_mark(const json_t *row)
{
    if (!field(row, "label") == !field(row, "annotation"))
        return "either label or annotation";
    scoped_text *part = text_format("*%s*", field_string(row, "value"));
    return field(row, "label") && (strpbrk(part, "?[") || !shape_can_match_label(part))
               ? "a value that a label can contain: letters, digits, and - _ ."
               : NULL;
}

static const char *expression(const json_t *value)
{
    pcre2_code *code = shape_text(value) ? NULL : catalogue_compile(json_string_value(value));
    const char *expected = code ? NULL : "a regular expression, such as '(?<share>.+)#.*'";
    pcre2_code_free(code);
    return expected;
}

static const char *storage_template(const json_t *value)
{
    const char *expected = "text in quotes, with fields written as {name} or {name?}";
    if (shape_text(value))
        return expected;
    for (const char *at = json_string_value(value); (at = strpbrk(at, "{}")); at++) {
        size_t length = strcspn(at + 1, "{}?");
        if (*at != '{' || length == 0)
            return expected;
        at += 1 + length;
        at += *at == '?';
        if (*at != '}')
            return expected;
    }
    return NULL;
}

static const char *storage_row(const json_t *row)
{
    if (!field(row, "driver") == !field(row, "source") || field_is(row, "source", "csi"))
        return "either driver, or a source other than csi";
    if (field(row, "field") && !field(row, "pattern"))
        return "pattern beside field";
    return field(row, "source") && field(row, "pattern") && !field(row, "field")
               ? "field beside source and pattern"
               : NULL;
}

static const char *name_source(const json_t *rule)
{
    bool has_value = strstr(field_string(rule, "template"), "{value}") != NULL;
    if (!field(rule, "path") && (has_value || !field(rule, "template")))
        return "a path, or a template that needs no {value}";
    if (field(rule, "path") && field(rule, "template") && !has_value)
        return "{value} in the template, to stand for what the path finds";
    return NULL;
}

static const char *claim_source(const json_t *rule)
{
    if (field(rule, "podSpec"))
        return field(rule, "path") || field(rule, "template") || field(rule, "prefix")
                   ? "podSpec without path, template or prefix"
                   : NULL;
    if (field(rule, "homeAt"))
        return "podSpec beside homeAt";
    if ((field(rule, "otherwise") || field(rule, "except")) && !field(rule, "prefix"))
        return "prefix beside otherwise and except";
    return name_source(rule);
}

static const struct shape condition_keys[] = {
    {.key = "path", .test = path, .required = true},
    {.key = "equals", .test = shape_scalar},
    {0},
};

static const struct shape claim_keys[] = {
    {.key = "each", .test = path},
    {.key = "path", .test = path},
    {.key = "podSpec", .test = path},
    {.key = "template", .test = name_template},
    {.key = "prefix", .test = shape_text},
    {.key = "except", .test = shape_text, .list = true},
    {.key = "otherwise", .test = shape_text},
    {.key = "namespace", .test = path},
    {.key = "home", .test = shape_flag},
    {.key = "homeAt", .test = shape_text},
    {.key = "onlyBlocksPurge", .test = shape_flag},
    {.key = "when", .keys = condition_keys},
    {.key = "unless", .keys = condition_keys},
    {0},
};

static const struct shape use_keys[] = {
    {.key = "group", .test = api_group},
    {.key = "kind", .test = kind_name, .required = true},
    {.key = "each", .test = path},
    {.key = "path", .test = path, .required = true},
    {.key = "namespace", .test = path},
    {.key = "sharedNamespace", .test = shape_text},
    {.key = "when", .keys = condition_keys},
    {.key = "unless", .keys = condition_keys},
    {0},
};

static const struct shape stateful_set_keys[] = {
    {.key = "each", .test = path},
    {.key = "path", .test = path},
    {.key = "template", .test = name_template},
    {.key = "replicas", .test = path, .required = true},
    {.key = "autoscaler", .test = shape_flag},
    {.key = "revert", .test = shape_flag},
    {.key = "countInTemplate", .test = shape_flag},
    {.key = "scaleSetWhen", .keys = condition_keys},
    {.key = "leaves", .test = shape_text},
    {.key = "when", .keys = condition_keys},
    {.key = "unless", .keys = condition_keys},
    {0},
};

static const struct shape marker_keys[] = {
    {.key = "labels", .test = shape_label_patterns},
    {.key = "annotations", .test = shape_annotation_patterns},
    {.key = "name", .test = shape_name_glob},
    {0},
};

static const struct shape home_name_keys[] = {
    {.key = "patterns", .test = shape_name_glob, .list = true, .required = true},
    {.key = "namespaceLabels", .test = shape_label_patterns},
    {0},
};

/* The keys beside these take patterns, and one written here would protect nothing. */
static const char *mark_key(const json_t *value)
{
    return json_is_string(value) && !shape_is_key(json_string_value(value))
               ? "one whole key, with no pattern and no value"
               : shape_text(value);
}

static const char *mark_value(const json_t *value)
{
    return strchr(text_or(json_string_value(value), ""), '*')
               ? "text that the value contains, with no *"
               : shape_text(value);
}

static const struct shape keep_mark_keys[] = {
    {.key = "label", .test = mark_key},
    {.key = "annotation", .test = mark_key},
    {.key = "value", .test = mark_value},
    {0},
};

static const struct shape storage_keys[] = {
    {.key = "driver", .test = shape_text},
    {.key = "source", .test = shape_text},
    {.key = "field", .test = shape_text},
    {.key = "pattern", .test = expression},
    {.key = "store", .test = storage_template, .required = true},
    {.key = "path", .test = storage_template},
    {.key = "ignoreCase", .test = shape_flag},
    {.key = "weak", .test = shape_flag},
    {0},
};

static const struct shape deletion_keys[] = {
    {.key = "path", .test = path, .required = true},
    {.key = "is", .test = shape_text, .required = true},
    {.key = "keepsData", .test = shape_flag, .required = true},
    {0},
};

static const char *fate(const json_t *value)
{
    return word_index(snapshot_fate_names, json_string_value(value)) > 0
               ? NULL
               : "outlives, destroyed or blocks";
}

static const struct shape snapshot_driver_keys[] = {
    {.key = "driver", .test = shape_text, .required = true},
    {.key = "type", .test = shape_text},
    {.key = "fate", .test = fate, .required = true},
    {0},
};

const struct shape catalogue_entry_keys[] = {
    {.key = "name", .test = shape_text},
    {.key = "group", .test = api_group},
    {.key = "kind", .test = kind_name},
    {.key = "scope", .test = scope},
    {.key = "creator", .test = path},
    {.key = "stopped", .keys = condition_keys},
    {.key = "lastUsed", .test = path, .list = true},
    {.key = "failedAt", .test = path},
    {.key = "claims", .test = claim_source, .keys = claim_keys, .list = true},
    {.key = "uses", .keys = use_keys, .list = true},
    {.key = "statefulSets", .test = name_source, .keys = stateful_set_keys, .list = true},
    {.key = "protects", .test = marker, .keys = marker_keys, .list = true},
    {.key = "homes", .test = marker, .keys = marker_keys, .list = true},
    {.key = "deploys", .test = marker, .keys = marker_keys, .list = true},
    {.key = "mayDeploy", .test = marker, .keys = marker_keys, .list = true},
    {.key = "operates", .test = marker, .keys = marker_keys, .list = true},
    {.key = "workspacePods", .test = marker, .keys = marker_keys, .list = true},
    {.key = "homeNames", .keys = home_name_keys},
    {.key = "claimCreator", .test = path},
    {.key = "keepMarks", .test = keep_mark, .keys = keep_mark_keys, .list = true},
    {.key = "ownershipMarks", .test = shape_text, .list = true},
    {.key = "layerMarks", .test = shape_text, .list = true},
    {.key = "searchIgnore", .test = shape_kind_glob, .list = true},
    {.key = "inventories", .test = shape_kind_glob, .list = true},
    {.key = "snapshots", .test = shape_kind_glob, .list = true},
    {.key = "storage", .test = storage_row, .keys = storage_keys, .list = true},
    {.key = "onDelete", .keys = deletion_keys, .list = true},
    {.key = "snapshotDrivers", .keys = snapshot_driver_keys, .list = true},
    {.key = "storageRoots", .test = marker, .keys = marker_keys, .list = true},
    {.key = "storageSettings", .test = shape_text, .list = true},
    {0},
};

static bool is_forbidden(const json_t *reference)
{
    return text_is_empty(field_text(reference, "group")) &&
           (field_is(reference, "kind", "Secret") || field_is(reference, "kind", "ConfigMap"));
}

const char *catalogue_entry_test(const json_t *entry)
{
    bool forbidden = is_forbidden(entry);
    for_each_item (use, field(entry, "uses"))
        forbidden = forbidden || is_forbidden(use);
    if (forbidden)
        return "a kind other than Secret and ConfigMap, which stranded never reads";

    bool describes_objects =
        field(entry, "claims") || field(entry, "uses") || field(entry, "statefulSets");
    if (!field(entry, "kind") && (describes_objects || field(entry, "group")))
        return "the key kind";
    /* The keys from `claims` on say what an entry is for. */
    bool is_reached = false;
    for (const struct shape *key = catalogue_entry_keys; key->key; key++)
        if ((is_reached |= text_equal(key->key, "claims")) && field(entry, key->key))
            return NULL;
    return "one of claims, uses, statefulSets, protects, keepMarks, storage or another key that "
           "says what it is for";
}
