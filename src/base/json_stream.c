/* Cuts a JSON stream into values small enough for jansson, which checks their syntax. */
#include "document.h"

#include "field.h"
#include "text.h"

#include <errno.h>
#include <string.h>

struct splitter {
    FILE *file;
    const struct document_visitor *visitor;
    struct error *err;
    long line;
    char *value;
    size_t length;
    size_t capacity;
};

static int next_byte(struct splitter *in)
{
    int byte = getc_unlocked(in->file);
    in->line += byte == '\n';
    return byte;
}

static int peek_token(struct splitter *in)
{
    int byte = 0;
    do
        byte = next_byte(in);
    while (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
    return ungetc(byte, in->file);
}

static bool take_token(struct splitter *in, int token)
{
    return peek_token(in) == token && next_byte(in) == token;
}

static int unexpected(struct splitter *in, const char *wanted)
{
    if (ferror(in->file))
        return error_set(in->err, "%s", strerror(errno));
    if (feof(in->file))
        return error_set(in->err, "line %ld: the JSON is cut short", in->line);
    return error_set(in->err, "line %ld: invalid JSON: expected %s", in->line, wanted);
}

static inline void keep(struct splitter *in, int byte)
{
    if (in->length == in->capacity) {
        in->capacity = in->capacity ? in->capacity * 2 : 1 << 16;
        in->value = allocated(realloc(in->value, in->capacity));
    }
    in->value[in->length++] = (char)byte;
}

static bool kept_ends_with(const struct splitter *in, const char *suffix)
{
    size_t length = strlen(suffix);
    return in->length >= length && memcmp(in->value + in->length - length, suffix, length) == 0;
}

static bool has_room(const struct splitter *in)
{
    return in->length <= DOCUMENT_OBJECT_LIMIT_BYTES;
}

/* The opening quote is already kept. */
static void cut_string(struct splitter *in)
{
    size_t escape_at = SIZE_MAX - 6;
    for (int byte = 0; byte != '"' && has_room(in) && (byte = next_byte(in)) != EOF;) {
        keep(in, byte);
        if (byte == '\\') {
            escape_at = in->length - 1;
            keep(in, next_byte(in));
        } else if (in->length == escape_at + 6 && kept_ends_with(in, "\\u0000")) {
            memcpy(in->value + in->length - 4, (char[]){'f', 'f', 'f', 'd'}, 4);
        }
    }
}

/* Passes over a list or object whose opening bracket was read, and keeps null in its place. */
static void skip_container(struct splitter *in)
{
    bool in_string = false;
    int byte = 0;
    for (long depth = 1; depth > 0 && (byte = next_byte(in)) != EOF;) {
        if (byte == '"')
            in_string = !in_string;
        else if (in_string && byte == '\\')
            next_byte(in);
        else if (!in_string)
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
    for (const char *letter = "null"; *letter; letter++)
        keep(in, *letter);
}

/* True when what was kept ends in that key and a colon. */
static bool follows_key(const struct splitter *in, const char *key)
{
    const char *end = in->value + in->length - (in->value[in->length - 1] == ' ');
    size_t length = strlen(key);
    if ((size_t)(end - in->value) < length + strlen("{\"\":"))
        return false;
    const char *start = end - strlen("\":") - length;
    return start[-1] == '"' && start[-2] != '\\' && memcmp(start, key, length) == 0;
}

static bool is_unread(const struct splitter *in, int depth)
{
    if (depth >= DOCUMENT_DEPTH_LIMIT || (depth == 2 && follows_key(in, "managedFields")))
        return true;
    for (const char *const *key = in->visitor->unread; depth > 0 && key && *key; key++)
        if (follows_key(in, *key))
            return true;
    return false;
}

static void cut_container(struct splitter *in)
{
    int depth = 0;
    do {
        int byte = next_byte(in);
        bool opens = byte == '{' || byte == '[';
        if (byte == EOF)
            return;
        if (opens && is_unread(in, depth)) {
            skip_container(in);
            continue;
        }
        /* Indentation is most of what kubectl prints. */
        if (byte != ' ' || !(kept_ends_with(in, " ") || kept_ends_with(in, "\n")))
            keep(in, byte);
        if (byte == '"')
            cut_string(in);
        depth += opens - (byte == '}' || byte == ']');
    } while (depth > 0 && has_room(in));
}

static void cut_scalar(struct splitter *in)
{
    int byte = 0;
    while (has_room(in) && (byte = getc_unlocked(in->file)) != EOF && !strchr(",]} \t\r\n", byte))
        keep(in, byte);
    ungetc(byte, in->file);
}

static json_t *read_value(struct splitter *in)
{
    int first = peek_token(in);
    long first_line = in->line;
    in->length = 0;
    if (first == '{' || first == '[') {
        cut_container(in);
    } else if (first == '"') {
        keep(in, next_byte(in));
        cut_string(in);
    } else {
        cut_scalar(in);
    }

    if (!has_room(in)) {
        error_write(in->err, "line %ld: an object is larger than the limit of 16 MiB", first_line);
        return NULL;
    }
    if (in->length == 0 || feof(in->file) || ferror(in->file)) {
        unexpected(in, "a value");
        return NULL;
    }
    json_error_t problem;
    json_t *value =
        json_loadb(in->value, in->length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &problem);
    if (!value) {
        /* jansson quotes the input after "near", and a dump may hold secrets. */
        const char *quote = strstr(problem.text, " near ");
        error_write(in->err, "line %ld: invalid JSON: %.*s", first_line + problem.line - 1,
                    quote ? (int)(quote - problem.text) : JSON_ERROR_TEXT_LENGTH, problem.text);
    }
    return value;
}

/* The opening bracket was read. */
static int read_items(struct splitter *in, json_t *head)
{
    json_object_set_new(head, "items", json_array());
    if (take_token(in, ']'))
        return 0;
    do {
        peek_token(in);
        long line = in->line;
        scoped_json *item = read_value(in);
        if (!item)
            return -1;
        if (in->visitor->item(in->visitor->context, item, head, in->err) < 0)
            return error_wrap(in->err, "line %ld", line);
    } while (take_token(in, ','));
    return take_token(in, ']') ? 0 : unexpected(in, "',' or ']'");
}

static int read_member(struct splitter *in, json_t *head)
{
    if (peek_token(in) != '"')
        return unexpected(in, "a key in double quotes");
    scoped_json *key = read_value(in);
    if (!key)
        return -1;
    if (!take_token(in, ':'))
        return unexpected(in, "':'");
    if (text_equal(json_string_value(key), "items") && take_token(in, '['))
        return read_items(in, head);
    json_t *value = read_value(in);
    return value ? json_object_set_new(head, json_string_value(key), value) : -1;
}

static int read_members(struct splitter *in, json_t *head)
{
    if (!take_token(in, '{'))
        return unexpected(in, "'{'");
    if (take_token(in, '}'))
        return 0;
    do {
        if (read_member(in, head) < 0)
            return -1;
    } while (take_token(in, ','));
    return take_token(in, '}') ? 0 : unexpected(in, "',' or '}'");
}

static int read_documents(struct splitter *in)
{
    while (peek_token(in) != EOF) {
        long line = in->line;
        scoped_json *head = json_object();
        if ((take_token(in, '[') ? read_items(in, head) : read_members(in, head)) < 0)
            return -1;
        if (in->visitor->end(in->visitor->context, head, in->err) < 0)
            return error_wrap(in->err, "line %ld", line);
    }
    return ferror(in->file) ? unexpected(in, "") : 0;
}

int document_read_json(FILE *file, const struct document_visitor *visitor, struct error *err)
{
    struct splitter in = {.file = file, .visitor = visitor, .err = err, .line = 1};
    int status = read_documents(&in);
    free(in.value);
    return status;
}
