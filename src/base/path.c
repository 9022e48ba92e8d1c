#include "path.h"

#include "document.h"
#include "field.h"
#include "text.h"

#include <string.h>

struct step {
    enum { STEP_INVALID, STEP_KEY, STEP_EACH, STEP_ANY_DEPTH } type;
    char key[320]; /* The longest label key has 317 characters. */
    const char *rest;
};

static struct step key_step(const char *start, size_t length, const char *rest)
{
    struct step step = {.type = STEP_INVALID};
    if (length > 0 && length < sizeof step.key) {
        step = (struct step){.type = STEP_KEY, .rest = rest};
        memcpy(step.key, start, length);
    }
    return step;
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

static void collect(json_t *value, const char *path, json_t *found, bool *mistyped)
{
    if (!value || json_is_null(value))
        return;
    if (!*path) {
        json_array_append(found, value);
        return;
    }
    struct step step = next_step(path);
    if (step.type == STEP_KEY && json_is_object(value)) {
        collect(json_object_get(value, step.key), step.rest, found, mistyped);
    } else if (step.type == STEP_EACH && json_is_array(value)) {
        for_each_item (element, value)
            collect(element, step.rest, found, mistyped);
    } else if (step.type == STEP_ANY_DEPTH &&
               !text_equal(json_string_value(value), DOCUMENT_TOO_DEEP)) {
        bool expected_mismatch = false;
        const char *key = NULL;
        json_t *member = NULL;
        collect(value, step.rest, found, &expected_mismatch);
        json_object_foreach (value, key, member)
            collect(member, path, found, mistyped);
        for_each_item (element, value)
            collect(element, path, found, mistyped);
    } else {
        *mistyped = true;
    }
}

json_t *path_select(json_t *root, const char *path, bool *mistyped)
{
    json_t *found = json_array();
    collect(root, text_or(path, ""), found, mistyped);
    return found;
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

char *path_pointer(json_t *root, const json_t *value)
{
    if (!value || root == value)
        return value ? text_format("%s", "") : NULL;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (root, key, member) {
        scoped_text *rest = path_pointer(member, value);
        scoped_text *tildes = rest ? text_replace(key, "~", "~0") : NULL;
        scoped_text *escaped = rest ? text_replace(tildes, "/", "~1") : NULL;
        if (rest)
            return text_format("/%s%s", escaped, rest);
    }
    for_each_item (element, root) {
        scoped_text *rest = path_pointer(element, value);
        if (rest)
            return text_format("/%zu%s", element_index, rest);
    }
    return NULL;
}
