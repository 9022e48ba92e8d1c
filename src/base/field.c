#include "base.h"

json_t *field(const json_t *object, const char *path)
{
    for (const char *end = path; object; path = ++end) {
        while (*end && *end != '.')
            end++;
        json_t *value = json_object_getn(object, path, (size_t)(end - path));
        if (!*end)
            return json_is_null(value) ? NULL : value;
        object = value;
    }
    return NULL;
}

const char *field_text(const json_t *object, const char *path)
{
    return json_string_value(field(object, path));
}

const char *field_string(const json_t *object, const char *path)
{
    return text_or(field_text(object, path), "");
}

bool field_is(const json_t *object, const char *path, const char *text)
{
    return text_equal(field_text(object, path), text);
}

int64_t value_number(const json_t *value, int64_t fallback)
{
    if (json_is_integer(value))
        return json_integer_value(value);
    if (!json_is_real(value))
        return fallback;
    double number = json_real_value(value);
    if (number >= 0x1p63 || number <= -0x1p63)
        return number > 0 ? INT64_MAX : -INT64_MAX;
    return (int64_t)number;
}

int64_t field_int(const json_t *object, const char *path, int64_t fallback)
{
    return value_number(field(object, path), fallback);
}

int64_t field_count(const json_t *object, const char *path, int64_t fallback)
{
    int64_t count = field_int(object, path, fallback);
    return count < 0 ? 0 : count > INT32_MAX ? INT32_MAX : count;
}

bool value_is_true(const json_t *value)
{
    const char *word = text_or(json_string_value(value), "");
    return json_is_true(value) || json_number_value(value) != 0 || strcasecmp(word, "yes") == 0 ||
           strcasecmp(word, "on") == 0;
}

bool field_true(const json_t *object, const char *path)
{
    return value_is_true(field(object, path));
}

int64_t field_time(const json_t *object, const char *path)
{
    return time_of(field_text(object, path));
}

json_t *label_get(const json_t *object, const char *key)
{
    return json_object_get(field(object, "metadata.labels"), key);
}

json_t *annotation_get(const json_t *object, const char *key)
{
    return json_object_get(field(object, "metadata.annotations"), key);
}

json_t *condition_get(const json_t *object, const char *type)
{
    for_each_item (condition, field(object, "status.conditions"))
        if (field_is(condition, "type", type))
            return condition;
    return NULL;
}

bool array_has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (text_equal(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

char *array_join(json_t *texts, const char *separator)
{
    char *joined = NULL;
    size_t length = 0;
    FILE *stream = allocated(open_memstream(&joined, &length));
    for_each_item (item, texts) {
        scoped_text *text = scalar_text(item);
        int written = fprintf(stream, "%s%s", item_index ? separator : "", text_or(text, ""));
        out_of_memory_if(written < 0);
    }
    return allocated(fclose(stream) == 0 ? joined : NULL);
}

char *scalar_text(const json_t *value)
{
    if (json_is_string(value))
        return allocated(strdup(json_string_value(value)));
    if (json_is_integer(value))
        return text_format("%lld", json_integer_value(value));
    if (json_is_real(value))
        return text_format("%.15g", json_real_value(value));
    if (json_is_boolean(value))
        return text_format("%s", json_is_true(value) ? "true" : "false");
    return NULL;
}

json_t *text_to_json(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    /* Not UTF-8: a file name, or an answer from something other than Kubernetes. */
    scoped_text *printable = value ? NULL : text_printable(text, SIZE_MAX);
    return value ? value : json_string(printable);
}

void set_text(json_t *object, const char *key, const char *text)
{
    if (!text_is_empty(text))
        json_object_set_new(object, key, text_to_json(text));
}

void set_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        json_object_set_new(object, key, json_true());
}

void set_copy(json_t *object, const char *key, json_t *value)
{
    bool empty = (json_is_array(value) && json_array_size(value) == 0) ||
                 (json_is_object(value) && json_object_size(value) == 0);
    if (value && !empty)
        json_object_set(object, key, value);
}

void set_int(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

const char *value_quote(struct pool *pool, const json_t *value)
{
    enum { LIMIT_BYTES = 1000 };
    scoped_text *text = scalar_text(value);
    return text ? text_or(pool_take(pool, text_printable(text, LIMIT_BYTES)), NULL) : NULL;
}
