#include "base.h"

enum { KEY_LIMIT_BYTES = 320 }; /* The longest label key has 317 characters. */

struct step {
    enum { STEP_INVALID, STEP_KEY, STEP_EACH, STEP_ANY_DEPTH } type;
    const char *key;
    size_t length;
    const char *rest;
};

static struct step key_step(const char *start, size_t length, const char *rest)
{
    return (struct step){length > 0 && length < KEY_LIMIT_BYTES ? STEP_KEY : STEP_INVALID, start,
                         length, rest};
}

static struct step next_step(const char *path)
{
    struct step step;
    if (text_starts_with(path, "[]")) {
        step = (struct step){.type = STEP_EACH, .rest = path + 2};
    } else if (text_starts_with(path, "**")) {
        step = (struct step){.type = STEP_ANY_DEPTH, .rest = path + 2};
    } else if (text_starts_with(path, "[\"")) {
        const char *end = strstr(path + 2, "\"]");
        step = key_step(path + 2, end ? (size_t)(end - path - 2) : 0, end ? end + 2 : NULL);
    } else {
        size_t length = strcspn(path, ".[]*\"{}$ ");
        step = key_step(path, length, path + length);
    }
    if (step.type == STEP_INVALID)
        return step;
    if (*step.rest == '.' && step.rest[1])
        step.rest++;
    else if (*step.rest && *step.rest != '[')
        step.type = STEP_INVALID;
    return step;
}

bool path_is_valid(const char *path)
{
    int descents = 0;
    do {
        struct step step = next_step(path);
        /* A second descent would cost the square of an object's size. */
        if (step.type == STEP_INVALID || (step.type == STEP_ANY_DEPTH && ++descents > 1))
            return false;
        path = step.rest;
    } while (*path);
    return true;
}

struct selection {
    json_t *values;
    json_t *pointers; /* NULL unless they are wanted */
    bool mistyped;
};

static void collect(json_t *value, const char *path, const char *pointer, struct selection *out);

static void enter_key(json_t *member, const char *key, const char *path, const char *pointer,
                      struct selection *out)
{
    scoped_text *tildes = out->pointers ? text_replace(key, "~", "~0") : NULL;
    scoped_text *escaped = tildes ? text_replace(tildes, "/", "~1") : NULL;
    scoped_text *child = escaped ? text_format("%s/%s", pointer, escaped) : NULL;
    collect(member, path, child, out);
}

static void enter_elements(json_t *array, const char *path, const char *pointer,
                           struct selection *out)
{
    for_each_item (element, array) {
        scoped_text *child = out->pointers ? text_format("%s/%zu", pointer, element_index) : NULL;
        collect(element, path, child, out);
    }
}

static void collect(json_t *value, const char *path, const char *pointer, struct selection *out)
{
    if (!value || json_is_null(value))
        return;
    if (!*path) {
        json_array_append(out->values, value);
        if (out->pointers)
            json_array_append_new(out->pointers, json_string(pointer));
        return;
    }
    struct step step = next_step(path);
    bool too_deep = text_equal(json_string_value(value), DOCUMENT_TOO_DEEP);
    if (step.type == STEP_KEY && json_is_object(value)) {
        json_t *member = json_object_getn(value, step.key, step.length);
        scoped_text *key =
            member && out->pointers ? allocated(strndup(step.key, step.length)) : NULL;
        if (member)
            enter_key(member, key, step.rest, pointer, out);
    } else if (step.type == STEP_EACH && json_is_array(value)) {
        enter_elements(value, step.rest, pointer, out);
    } else if (step.type == STEP_ANY_DEPTH && !too_deep) {
        /* Most of what lies beneath is expected not to fit the rest of the path. */
        struct selection lenient = *out;
        collect(value, step.rest, pointer, &lenient);
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach (value, key, member)
            enter_key(member, key, path, pointer, out);
        enter_elements(value, path, pointer, out);
    } else {
        out->mistyped = true;
    }
}

json_t *path_select(json_t *root, const char *path, bool *mistyped)
{
    struct selection selection = {.values = json_array()};
    collect(root, text_or(path, ""), "", &selection);
    *mistyped |= selection.mistyped;
    return selection.values;
}

json_t *path_pointers(json_t *root, const char *path)
{
    scoped_json *values = json_array();
    struct selection selection = {.values = values, .pointers = json_array()};
    collect(root, text_or(path, ""), "", &selection);
    return selection.pointers;
}

json_t *path_first(json_t *root, const char *path)
{
    bool mistyped = false;
    scoped_json *found = path ? path_select(root, path, &mistyped) : NULL;
    return json_array_get(found, 0);
}

bool path_condition_met(const json_t *condition, json_t *context)
{
    const json_t *value = path_first(context, field_text(condition, "path"));
    scoped_text *wanted = scalar_text(field(condition, "equals"));
    scoped_text *actual = wanted ? scalar_text(value) : NULL;
    return wanted ? text_equal(wanted, actual) : value != NULL;
}
