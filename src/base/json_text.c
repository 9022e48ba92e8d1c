/*
 * JSON on one line, byte for byte as json_dumps gives it, but without its search for cycles and its
 * call for each piece. Fractions and escapes are still left to jansson.
 */
#include "base.h"

struct line {
    size_t flags;
    char *text;
    size_t length, capacity;
};

static inline int add(const char *piece, size_t length, void *context)
{
    struct line *line = context;
    if (line->length + length > line->capacity) {
        line->capacity = 2 * (line->length + length) + 512;
        line->text = allocated(realloc(line->text, line->capacity));
    }
    memcpy(line->text + line->length, piece, length);
    line->length += length;
    return 0;
}

static void add_by_jansson(struct line *line, const json_t *value)
{
    json_dump_callback(value, add, line, line->flags | JSON_ENCODE_ANY);
}

static void add_string(struct line *line, const char *text, size_t length)
{
    if (json_end_of_plain(text, text + length) == text + length) {
        add("\"", 1, line);
        add(text, length, line);
        add("\"", 1, line);
        return;
    }
    scoped_json *string = json_stringn_nocheck(text, length);
    add_by_jansson(line, string);
}

static void add_digits(struct line *line, json_int_t number)
{
    if (number >= 10)
        add_digits(line, number / 10);
    add(&"0123456789"[number % 10], 1, line);
}

static void add_separator(struct line *line, const char *with_space)
{
    add(with_space, line->flags & JSON_COMPACT ? 1 : 2, line);
}

static void add_value(struct line *line, json_t *value)
{
    if (json_is_string(value)) {
        add_string(line, json_string_value(value), json_string_length(value));
    } else if (json_is_array(value)) {
        add("[", 1, line);
        for_each_item (item, value) {
            if (item_index > 0)
                add_separator(line, ", ");
            add_value(line, item);
        }
        add("]", 1, line);
    } else if (json_is_object(value)) {
        add("{", 1, line);
        size_t start = line->length;
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            if (line->length > start)
                add_separator(line, ", ");
            add_string(line, json_object_iter_key(at), strlen(json_object_iter_key(at)));
            add_separator(line, ": ");
            add_value(line, json_object_iter_value(at));
        }
        add("}", 1, line);
    } else if (json_is_null(value) || json_is_boolean(value)) {
        const char *word = json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false";
        add(word, strlen(word), line);
    } else if (json_is_integer(value) && json_integer_value(value) >= 0) {
        add_digits(line, json_integer_value(value));
    } else {
        add_by_jansson(line, value);
    }
}

char *json_text(const json_t *value, size_t flags)
{
    struct line line = {.flags = flags};
    add_value(&line, (json_t *)value);
    add("", 1, &line);
    return line.text;
}

size_t json_text_length(const json_t *value, size_t flags)
{
    scoped_text *text = json_text(value, flags);
    return strlen(text);
}
