#include "shape.h"

const char *shape_text(const json_t *value)
{
    return text_is_empty(json_string_value(value)) ? "text (put a number or true in quotes)" : NULL;
}

const char *shape_scalar(const json_t *value)
{
    scoped_text *text = scalar_text(value);
    return text ? NULL : "text, a number, true or false";
}

/* A pattern that can match nothing would silently protect nothing. */

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define LETTERS_AND_DIGITS LOWER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ONLY_GLOBS                                                                                 \
    "a pattern has only *, ? and [a-z], and is neither negated nor a regular expression"

enum { WORD_LIMIT_BYTES = 63, NAME_LIMIT_BYTES = 253 };

const char *shape_namespace_glob(const json_t *value)
{
    if (shape_text(value) ||
        glob_can_match(json_string_value(value), LOWER_AND_DIGITS, "-", WORD_LIMIT_BYTES))
        return shape_text(value);
    return "a namespace, or a pattern such as team-* (" ONLY_GLOBS
           "; to leave out prod, write namespaces: {exclude: [prod]})";
}

const char *shape_name_glob(const json_t *value)
{
    if (shape_text(value) ||
        glob_can_match(json_string_value(value), LOWER_AND_DIGITS, "-.", NAME_LIMIT_BYTES))
        return shape_text(value);
    return "a name in lower case, or a pattern such as fast-* (" ONLY_GLOBS ")";
}

bool shape_can_match_label(const char *glob)
{
    return glob_can_match(glob, LETTERS_AND_DIGITS, "-_.", WORD_LIMIT_BYTES);
}

bool shape_is_key(const char *key)
{
    const char *slash = strchr(key, '/');
    const char *name = slash ? slash + 1 : key;
    scoped_text *domain = allocated(strndup(key, slash ? (size_t)(slash - key) : 0));
    return *name && slash != key && !strpbrk(key, "*?[") && shape_can_match_label(name) &&
           glob_can_match(domain, LOWER_AND_DIGITS, "-.", NAME_LIMIT_BYTES);
}

const char *shape_annotation_patterns(const json_t *value)
{
    bool valid = json_object_size(value) > 0;
    const char *key = NULL;
    json_t *pattern = NULL;
    json_object_foreach ((json_t *)value, key, pattern)
        valid = valid && shape_is_key(key) && !shape_scalar(pattern);
    return valid ? NULL : "whole keys with values, such as {app: db}; \"*\" matches any value";
}

const char *shape_label_patterns(const json_t *value)
{
    const char *key = NULL;
    json_t *pattern = NULL;
    json_object_foreach ((json_t *)value, key, pattern)
        if (json_is_string(pattern) && !shape_can_match_label(json_string_value(pattern)))
            return "values that a label can have, such as {tier: gold} or {tier: \"g*\"} "
                   "(" ONLY_GLOBS "; for two values, write two entries)";
    return shape_annotation_patterns(value);
}

const char *shape_flag(const json_t *value)
{
    static const char *const words[] = {"yes", "no", "on", "off"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text_or(json_string_value(value), ""), words[i]) == 0)
            return NULL;
    return json_is_boolean(value) ? NULL : "true or false, without quotes";
}

const char *shape_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 ? NULL
                                                                    : "a whole number, 0 or more";
}

const char *shape_period(const json_t *value)
{
    return text_equal(json_string_value(value), "never") || !shape_duration(value)
               ? NULL
               : "never, or a duration such as 180d or 52w, of at most 100 years";
}

const char *shape_duration(const json_t *value)
{
    scoped_text *text = scalar_text(value);
    int64_t seconds = 0;
    return duration_parse(text, &seconds)
               ? NULL
               : "a duration such as 90s, 15m, 1h30m, 14d or 2w, of at most 100 years";
}

const char *shape_quantity(const json_t *value)
{
    scoped_text *text = scalar_text(value);
    quantity amount = 0;
    /* Kubernetes reads a bare unit as zero; in a policy it is a slip. */
    bool valid = text && strpbrk(text, "0123456789") && quantity_parse(text, &amount);
    return valid && amount >= 0 ? NULL : "a size such as 500Gi or 1Ti";
}

/* A plural, or a kind without its group, would silently match nothing. */
const char *shape_kind_glob(const json_t *value)
{
    const char *glob = text_or(json_string_value(value), "");
    const char *group = glob + strcspn(glob, ".");
    bool valid = *glob && strchr("ABCDEFGHIJKLMNOPQRSTUVWXYZ*?[", *glob) && !strpbrk(glob, "/, ") &&
                 (*group || text_ends_with(glob, "*"));
    return valid ? NULL
                 : "Kind.group, such as Certificate.cert-manager.io, or a pattern such as "
                   "\"*.example.com\"";
}

/* A value that came through an alias has no line of its own, so its parent's is given. */
static long long line_at(const json_t *lines, const char *path)
{
    scoped_text *prefix = text_format("%s", path);
    for (size_t length = strlen(prefix); length > 0 && !json_object_get(lines, prefix);)
        prefix[--length] = '\0';
    return json_integer_value(json_object_get(lines, prefix));
}

/* A URL may be a secret, or hold a password. */
static const char *unless_url(const char *text)
{
    return strstr(text, "://") ? "that URL" : text;
}

static int refuse(const json_t *value, const char *expected, const char *path, const json_t *lines,
                  struct error *err)
{
    scoped_text *given = allocated(json_dumps(value, JSON_ENCODE_ANY));
    return error_set(err, "line %lld: %s: expected %s, not %.100s", line_at(lines, path), path,
                     expected, json_is_null(value) ? "a blank" : unless_url(given));
}

struct suggestion {
    size_t distance;
    char path[128];
};

static void suggest(const char *key, const struct shape *keys, const char *parent, size_t penalty,
                    struct suggestion *best)
{
    for (; keys->key; keys++) {
        size_t distance = text_distance(key, keys->key);
        char path[sizeof best->path];
        snprintf(path, sizeof path, "%s%s%s", parent, *parent ? "." : "", keys->key);
        if (distance + penalty < best->distance) {
            best->distance = distance + penalty;
            memcpy(best->path, path, sizeof path);
        }
        /* A key that lost its indentation belongs one level down. */
        if (keys->keys && !keys->list)
            suggest(key, keys->keys, path, penalty + 1, best);
    }
}

static int check_keys(json_t *mapping, const struct shape *keys, const char *path,
                      const json_t *lines, struct error *err);

static int check_value(json_t *value, const struct shape *shape, const char *path,
                       const json_t *lines, struct error *err)
{
    if (shape->keys && !json_is_object(value))
        return refuse(value, "keys with values", path, lines, err);
    if (shape->keys && check_keys(value, shape->keys, path, lines, err) < 0)
        return -1;
    const char *expected = shape->test ? shape->test(value) : NULL;
    return expected ? refuse(value, expected, path, lines, err) : 0;
}

static int check_member(json_t *value, const struct shape *shape, const char *path,
                        const json_t *lines, struct error *err)
{
    if (!shape->list)
        return check_value(value, shape, path, lines, err);
    if (!json_is_array(value))
        return refuse(value, "a list, such as [a, b]", path, lines, err);
    for_each_item (element, value) {
        scoped_text *element_path = text_format("%s[%zu]", path, element_index);
        if (check_value(element, shape, element_path, lines, err) < 0)
            return -1;
        for (size_t i = 0; shape->unique && i < element_index; i++)
            if (json_equal(field(element, shape->unique),
                           field(json_array_get(value, i), shape->unique)))
                return error_set(err, "line %lld: %s has the same %s as %s[%zu]",
                                 line_at(lines, element_path), element_path, shape->unique, path,
                                 i);
    }
    return 0;
}

static int check_keys(json_t *mapping, const struct shape *keys, const char *path,
                      const json_t *lines, struct error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (mapping, key, value) {
        scoped_text *child = text_format("%s%s%.80s", path, *path ? "." : "", key);
        const struct shape *shape = keys;
        while (shape->key && !text_equal(shape->key, key))
            shape++;
        if (!shape->key) {
            struct suggestion best = {.distance = SIZE_MAX};
            suggest(key, keys, path, 0, &best);
            return error_set(err, "line %lld: unknown key %s; did you mean %s?",
                             line_at(lines, child), unless_url(child), best.path);
        }
        if (json_is_null(value) && (shape->list || shape->keys))
            json_object_set_new(mapping, key, shape->list ? json_array() : json_object());
        if (check_member(json_object_get(mapping, key), shape, child, lines, err) < 0)
            return -1;
    }
    for (; keys->key; keys++)
        if (keys->required && !json_object_get(mapping, keys->key))
            return error_set(err, "line %lld: %s needs the key %s", line_at(lines, path), path,
                             keys->key);
    return 0;
}

json_t *shape_load(struct pool *pool, FILE *file, const struct shape *keys, struct error *err)
{
    scoped_json *lines = json_object();
    json_t *document = pool_json(pool, document_load_yaml(file, lines, err));
    return document && check_keys(document, keys, "", lines, err) == 0 ? document : NULL;
}
