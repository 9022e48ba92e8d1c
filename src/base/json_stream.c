/*
 * Reads a JSON stream item by item, and skips what nobody reads, which jansson's parser cannot do.
 * Fractions, escapes and text beyond ASCII are left to jansson.
 */
#include "base.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>

enum { INPUT_BYTES = 1 << 16 };

struct reader {
    FILE *file;
    char *input;
    const struct document_visitor *visitor; /* these three are NULL for json_from_text */
    struct error *err;
    long line;
    long first_line; /* of the document or item */
    struct size {
        size_t bytes, values;
    } size;         /* of that, as far as it is read and not skipped */
    const char *at; /* the part of `input` that is still to be read */
    const char *end;
    char *text; /* the keys that lead to the present token, and then the token */
    size_t length;
    size_t capacity;
    const uint32_t
        *unread_shapes; /* by first letter, a bit for each length: most keys need no search */
};

static bool refill(struct reader *in)
{
    if (!in->file)
        return false;
    in->at = in->input;
    in->end = in->input + fread(in->input, 1, INPUT_BYTES, in->file);
    return in->at < in->end;
}

static inline int peek_byte(struct reader *in)
{
    return in->at < in->end || refill(in) ? (unsigned char)*in->at : EOF;
}

static inline int next_byte(struct reader *in)
{
    int byte = peek_byte(in);
    if (byte != EOF)
        in->line += *in->at++ == '\n';
    return byte;
}

static inline int peek_token(struct reader *in)
{
    int byte = 0;
    while ((byte = peek_byte(in)) <= ' ' &&
           (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'))
        next_byte(in);
    return byte;
}

static inline bool take_token(struct reader *in, int token)
{
    return peek_token(in) == token && in->at++;
}

/* What a byte outside any string says about how the file was made, or NULL. */
static inline const char *foreign_syntax(int byte)
{
    switch (byte) {
    case '/':
    case '#':
        return "invalid JSON: it can have no comments";
    case 0xEF:
        return "invalid JSON: a byte-order mark in mid-file";
    case '\0':
        return "invalid JSON: a NUL byte, as in UTF-16 with no byte-order mark";
    default:
        return NULL;
    }
}

static int unexpected(struct reader *in, const char *wanted)
{
    if (in->file && ferror(in->file))
        return error_set(in->err, "%s", strerror(errno));
    if (peek_byte(in) == EOF)
        return error_set(in->err, "line %ld: the JSON is cut short", in->line);
    if (foreign_syntax(peek_byte(in)))
        return error_set(in->err, "line %ld: %s", in->line, foreign_syntax(peek_byte(in)));
    return error_set(in->err, "line %ld: invalid JSON: expected %s", in->line, wanted);
}

static inline void keep(struct reader *in, const char *bytes, size_t count)
{
    if (in->length + count >= in->capacity) {
        in->capacity = 2 * (in->length + count) + 256;
        in->text = allocated(realloc(in->text, in->capacity));
    }
    memcpy(in->text + in->length, bytes, count);
    in->length += count;
    in->text[in->length] = '\0';
    in->size.bytes += count;
}

static inline void keep_byte(struct reader *in, int byte)
{
    keep(in, &(char){(char)byte}, 1);
}

static inline bool has_room(const struct reader *in)
{
    return !in->visitor || (in->size.bytes <= DOCUMENT_OBJECT_LIMIT_BYTES &&
                            in->size.values <= DOCUMENT_VALUE_LIMIT);
}

static inline int check_room(struct reader *in)
{
    return has_room(in) ? 0 : error_set(in->err, "line %ld: " DOCUMENT_TOO_LARGE, in->first_line);
}

/* Most bytes of a part that is skipped mean nothing, and this is the inner loop. */
static inline const char *next_telling(const char *at, const char *end)
{
    static const bool telling[256] = {['"'] = true, ['\\'] = true, ['\n'] = true, ['{'] = true,
                                      ['}'] = true, ['['] = true,  [']'] = true};
    while (at < end && !telling[(unsigned char)*at])
        at++;
    return at;
}

/* Passes over the list, object or string that comes next. */
static int skip(struct reader *in)
{
    bool in_string = next_byte(in) == '"';
    const char *at = in->at;
    for (long depth = !in_string; depth > 0 || in_string;) {
        at = next_telling(at, in->end);
        if (at == in->end || *at == '\\' || *at == '\n') {
            bool is_drained = at == in->end;
            in->at = at;
            if (is_drained && !refill(in))
                return unexpected(in, "more");
            if (!is_drained && next_byte(in) == '\\' && in_string)
                next_byte(in);
            at = in->at;
            continue;
        }
        int byte = (unsigned char)*at++;
        if (byte == '"')
            in_string = !in_string;
        else if (!in_string &&
                 (depth += byte == '{' || byte == '[' ? 1 : -1) > DOCUMENT_REFUSED_DEPTH)
            return error_set(in->err, "line %ld: " DOCUMENT_REFUSED_NESTING, in->line);
    }
    in->at = at;
    return 0;
}

/* jansson checks and decodes the token that was kept from `start` on. */
static json_t *decode(struct reader *in, size_t start, long line)
{
    json_error_t problem;
    json_t *value =
        json_loadb(in->text + start, in->length - start,
                   JSON_DECODE_ANY | (in->visitor ? JSON_DECODE_INT_AS_REAL : 0), &problem);
    if (!value) {
        /* jansson quotes the input after "near", and a dump may hold secrets. */
        const char *quote = strstr(problem.text, " near ");
        error_write(in->err, "line %ld: invalid JSON: %.*s", line,
                    quote ? (int)(quote - problem.text) : JSON_ERROR_TEXT_LENGTH, problem.text);
    }
    return value;
}

/* The backslash is already kept. */
static void keep_escape(struct reader *in)
{
    int letter = next_byte(in);
    keep_byte(in, letter);
    size_t zeros = 0;
    while (letter == 'u' && zeros < 4 && peek_byte(in) == '0')
        zeros += next_byte(in) == '0';
    keep(in, zeros == 4 ? "fffd" : "000", zeros);
}

static int keep_decoded_string(struct reader *in)
{
    size_t start = in->length;
    long line = in->line;
    keep_byte(in, '"');
    for (int byte = 0; byte != '"';) {
        const char *plain = in->at;
        in->at = json_end_of_plain(plain, in->end);
        keep(in, plain, (size_t)(in->at - plain));
        if (check_room(in) < 0)
            return -1;
        if ((byte = next_byte(in)) == EOF)
            return unexpected(in, "more");
        keep_byte(in, byte);
        if (byte == '\\')
            keep_escape(in);
    }
    scoped_json *string = decode(in, start, line);
    if (!string)
        return -1;
    in->size.bytes -= in->length - start;
    in->length = start;
    keep(in, json_string_value(string), json_string_length(string));
    return 0;
}

/* Adds the string that comes next to `text`. Nearly all need no decoding. */
static inline int keep_string(struct reader *in)
{
    const char *start = ++in->at;
    const char *end = json_end_of_plain(start, in->end);
    if (end == in->end || *end != '"')
        return keep_decoded_string(in);
    keep(in, start, (size_t)(end - start));
    in->at = end + 1;
    return 0;
}

static json_t *read_string(struct reader *in)
{
    size_t start = in->length;
    return keep_string(in) < 0 ? NULL : json_stringn_nocheck(in->text + start, in->length - start);
}

/* Far cheaper than making a value of each part. Keys are left out. */
static json_t *read_flattened(struct reader *in)
{
    size_t start = in->length;
    long depth = 0;
    do {
        size_t before = in->length;
        int byte = peek_token(in);
        if ((byte == EOF && unexpected(in, "more") < 0) || check_room(in) < 0 ||
            (byte == '"' && keep_string(in) < 0))
            return NULL;
        if (byte != '"')
            depth += (byte == '{' || byte == '[') - (next_byte(in) == '}' || byte == ']');
        else if (take_token(in, ':'))
            in->length = before;
        else
            keep_byte(in, '\n');
    } while (depth > 0);
    return json_stringn_nocheck(in->text + start, in->length - start);
}

static json_t *read_scalar(struct reader *in)
{
    size_t start = in->length;
    int byte = 0;
    while (has_room(in) &&
           (isalnum(byte = peek_byte(in)) || byte == '-' || byte == '+' || byte == '.'))
        keep_byte(in, next_byte(in));
    if (check_room(in) < 0)
        return NULL;
    if (in->length == start || (byte == EOF && in->file)) {
        unexpected(in, "a value");
        return NULL;
    }
    const char *word = in->text + start;
    if (strcmp(word, "null") == 0)
        return json_null();
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return json_boolean(*word == 't');
    size_t digits = strspn(word, "0123456789");
    if (!word[digits] && digits <= DBL_DIG && (digits == 1 || *word != '0')) {
        long long whole = strtoll(word, NULL, 10);
        return in->visitor ? json_real((double)whole) : json_integer(whole);
    }
    json_t *number = decode(in, start, in->line);
    if (!number)
        error_write(in->err, "line %ld: invalid JSON: expected a number, or text in double quotes",
                    in->line);
    return number;
}

/* Where a value stands: how many lists and objects are around it, and if one is a free map. */
struct place {
    int depth;
    bool in_free_map;
};

static bool is_unread(const struct reader *in, const char *key, struct place place)
{
    return in->visitor && !place.in_free_map &&
           (((in->unread_shapes[(unsigned char)*key] >> strlen(key) % 32 & 1) &&
             text_is_among(key, in->visitor->unread)) ||
            (place.depth == 2 && strcmp(key, "managedFields") == 0));
}

/* People choose the keys of these maps, so `env` may be a label there. */
static bool is_free_map(const char *key)
{
    static const char *const names[] = {"labels",       "annotations", "matchLabels",
                                        "nodeSelector", "selector",    NULL};
    return text_is_among(key, names);
}

static json_t *read_value(struct reader *in, struct place place);

static int read_element(struct reader *in, json_t *array, struct place place)
{
    json_t *value = read_value(in, place);
    return value ? json_array_append_new(array, value) : -1;
}

static int read_items(struct reader *in, json_t *head);

static int read_member(struct reader *in, json_t *object, struct place place)
{
    if (peek_token(in) != '"')
        return unexpected(in, "a key in double quotes");
    size_t key = in->length;
    if (keep_string(in) < 0)
        return -1;
    if (!take_token(in, ':'))
        return unexpected(in, "':'");
    int first = peek_token(in);
    if (place.depth == 0 && first == '[' && strcmp(in->text + key, "items") == 0)
        return read_items(in, object);
    if (is_unread(in, in->text + key, place)) {
        if (first == '{' || first == '[' || first == '"')
            return skip(in);
        scoped_json *scalar = read_scalar(in);
        return scalar ? 0 : -1;
    }
    place.in_free_map |= first == '{' && is_free_map(in->text + key);
    bool flattens = (first == '{' || first == '[') && in->visitor && !place.in_free_map &&
                    text_is_among(in->text + key, in->visitor->flattened);
    keep_byte(in, '\0');
    json_t *value = flattens ? read_flattened(in) : read_value(in, place);
    return value ? json_object_set_new_nocheck(object, in->text + key, value) : -1;
}

typedef int part_reader(struct reader *in, json_t *container, struct place place);

/* Reads a list or an object from its opening bracket to `last`. */
static inline int read_parts(struct reader *in, json_t *container, struct place place,
                             part_reader *read_part, int last)
{
    next_byte(in);
    if (take_token(in, last))
        return 0;
    size_t length = in->length;
    do {
        if (read_part(in, container, place) < 0 || check_room(in) < 0)
            return -1;
        in->length = length;
    } while (take_token(in, ','));
    return take_token(in, last) ? 0 : unexpected(in, last == '}' ? "',' or '}'" : "',' or ']'");
}

static json_t *read_value(struct reader *in, struct place place)
{
    int first = peek_token(in);
    in->size.values++;
    if (first == '"')
        return read_string(in);
    if (first != '{' && first != '[')
        return read_scalar(in);
    if (place.depth++ >= DOCUMENT_DEPTH_LIMIT)
        return skip(in) < 0 ? NULL : json_string(DOCUMENT_TOO_DEEP);
    json_t *container = first == '{' ? json_object() : json_array();
    if ((first == '{' ? read_parts(in, container, place, read_member, '}')
                      : read_parts(in, container, place, read_element, ']')) == 0)
        return container;
    json_decref(container);
    return NULL;
}

/* An item counts toward the limits with the head, but not with other items. */
static int read_item(struct reader *in, json_t *head, struct place place)
{
    struct size size = in->size;
    long head_line = in->first_line;
    peek_token(in);
    in->first_line = in->line;
    scoped_json *item = read_value(in, place);
    if (!item || check_room(in) < 0)
        return -1;
    if (in->visitor->item(in->visitor->context, item, head, in->err) < 0)
        return error_wrap(in->err, "line %ld", in->first_line);
    in->size = size;
    in->first_line = head_line;
    return 0;
}

static int read_items(struct reader *in, json_t *head)
{
    json_object_set_new(head, "items", json_array());
    return read_parts(in, head, (struct place){0}, read_item, ']');
}

static int read_documents(struct reader *in)
{
    for (int first = 0; (first = peek_token(in)) != EOF;) {
        scoped_json *head = json_object();
        in->first_line = in->line;
        in->size = (struct size){0};
        if (first == '-')
            return error_set(in->err, "line %ld: invalid JSON: it has no --- between documents",
                             in->line);
        if (first != '[' && first != '{')
            return unexpected(in, "'{'");
        if ((first == '[' ? read_items(in, head)
                          : read_parts(in, head, (struct place){0}, read_member, '}')) < 0)
            return -1;
        if (in->visitor->end(in->visitor->context, head, in->err) < 0)
            return error_wrap(in->err, "line %ld", in->first_line);
    }
    return ferror(in->file) ? unexpected(in, "") : 0;
}

int document_read_json(FILE *file, const struct document_visitor *visitor, struct error *err)
{
    scoped_text *input = allocated(malloc(INPUT_BYTES));
    uint32_t shapes[256] = {0};
    for (const char *const *key = visitor->unread; key && *key; key++)
        shapes[(unsigned char)**key] |= 1U << strlen(*key) % 32;
    struct reader in = {.file = file,
                        .input = input,
                        .visitor = visitor,
                        .err = err,
                        .line = 1,
                        .unread_shapes = shapes};
    int status = read_documents(&in);
    free(in.text);
    return status;
}

json_t *json_from_text(const char *text)
{
    struct error unused;
    struct reader in = {.at = text, .end = text + strlen(text), .err = &unused};
    scoped_json *value = read_value(&in, (struct place){0});
    free(in.text);
    return peek_token(&in) == EOF ? json_incref(value) : NULL;
}

int document_read(FILE *file, const struct document_visitor *visitor, struct error *err)
{
    int first = ungetc(getc(file), file);
    bool is_json = first == '{' || first == '[' || first == '/';
    return (is_json ? document_read_json : document_read_yaml)(file, visitor, err);
}
