/* Cuts a JSON stream into values small enough for jansson, which checks their syntax. */
#include "base.h"

#include <errno.h>

struct splitter {
    FILE *file;
    const struct document_visitor *visitor;
    struct error *err;
    long line;
    const char *at; /* the part of `input` that is still to be read */
    const char *end;
    char *value; /* what is kept for jansson */
    size_t length;
    size_t capacity;
    size_t value_count;
    size_t head_length; /* of the document so far, without its items */
    size_t head_value_count;
    const char *refusal; /* why reading has stopped, other than size */
    bool cut_short;
    char input[1 << 16];
};

static bool refill(struct splitter *in)
{
    in->at = in->input;
    in->end = in->input + fread(in->input, 1, sizeof in->input, in->file);
    return in->at < in->end;
}

static inline int peek_byte(struct splitter *in)
{
    return in->at < in->end || refill(in) ? (unsigned char)*in->at : EOF;
}

static inline int next_byte(struct splitter *in)
{
    int byte = peek_byte(in);
    if (byte == EOF)
        in->cut_short = true;
    else
        in->line += *in->at++ == '\n';
    return byte;
}

static int peek_token(struct splitter *in)
{
    int byte = 0;
    while ((byte = peek_byte(in)) == ' ' || byte == '\n' || byte == '\r' || byte == '\t')
        next_byte(in);
    return byte;
}

static bool take_token(struct splitter *in, int token)
{
    return peek_token(in) == token && next_byte(in) == token;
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

static int unexpected(struct splitter *in, const char *wanted)
{
    if (ferror(in->file))
        return error_set(in->err, "%s", strerror(errno));
    if (peek_byte(in) == EOF)
        return error_set(in->err, "line %ld: the JSON is cut short", in->line);
    if (foreign_syntax(peek_byte(in)))
        return error_set(in->err, "line %ld: %s", in->line, foreign_syntax(peek_byte(in)));
    if (peek_byte(in) == '-')
        return error_set(in->err, "line %ld: invalid JSON: it has no --- between documents",
                         in->line);
    return error_set(in->err, "line %ld: invalid JSON: expected %s", in->line, wanted);
}

static inline void keep(struct splitter *in, const char *bytes, size_t count)
{
    if (in->length + count > in->capacity) {
        in->capacity = 2 * (in->length + count);
        in->value = allocated(realloc(in->value, in->capacity));
    }
    memcpy(in->value + in->length, bytes, count);
    in->length += count;
}

static inline void keep_byte(struct splitter *in, int byte)
{
    keep(in, &(char){(char)byte}, 1);
}

static bool has_room(const struct splitter *in)
{
    return in->head_length + in->length <= DOCUMENT_OBJECT_LIMIT_BYTES &&
           in->head_value_count + in->value_count <= DOCUMENT_VALUE_LIMIT && !in->refusal;
}

/* Most bytes mean nothing to the splitter, and this is its inner loop. Gives how many it passed. */
static inline size_t pass_plain_bytes(struct splitter *in)
{
    static const bool telling[256] = {['"'] = true, ['\\'] = true, ['\n'] = true, ['{'] = true,
                                      ['}'] = true, ['['] = true,  [']'] = true};
    const char *start = in->at;
    const char *at = start;
    while (at < in->end && !telling[(unsigned char)*at])
        at++;
    in->at = at;
    return (size_t)(at - start);
}

/* The backslash is already kept. */
static void cut_escape(struct splitter *in)
{
    int letter = next_byte(in);
    keep_byte(in, letter);
    size_t zeros = 0;
    while (letter == 'u' && zeros < 4 && peek_byte(in) == '0')
        zeros += next_byte(in) == '0';
    keep(in, zeros == 4 ? "fffd" : "000", zeros);
}

/* The opening quote is already kept. */
static void cut_string(struct splitter *in)
{
    for (int byte = 0; byte != '"' && byte != EOF && has_room(in);) {
        size_t count = pass_plain_bytes(in);
        keep(in, in->at - count, count);
        keep_byte(in, byte = next_byte(in));
        if (byte == '\\')
            cut_escape(in);
    }
}

static void cut_scalar(struct splitter *in)
{
    while (has_room(in) && peek_byte(in) != EOF && !strchr(",]} \t\r\n", peek_byte(in)))
        keep_byte(in, next_byte(in));
    in->cut_short |= peek_byte(in) == EOF;
}

/* Passes over a list, object or string whose first byte was read. */
static void skip(struct splitter *in, int first)
{
    long line = in->line;
    bool in_string = first == '"';
    for (long depth = !in_string; (depth > 0 || in_string) && !in->cut_short && !in->refusal;) {
        pass_plain_bytes(in);
        int byte = next_byte(in);
        if (byte == '"')
            in_string = !in_string;
        else if (in_string && byte == '\\')
            next_byte(in);
        else if (!in_string)
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth > DOCUMENT_REFUSED_DEPTH)
            in->refusal = DOCUMENT_REFUSED_NESTING;
    }
    /* So that jansson's line numbers stay true. */
    for (; line < in->line && has_room(in); line++)
        keep_byte(in, '\n');
}

/* `key` is where the last string begins in what was kept. */
static inline bool follows_key(const struct splitter *in, size_t key, const char *name)
{
    return in->value[key + 1] == *name && in->length - key == strlen(name) + strlen("\"\":") &&
           memcmp(in->value + key + 1, name, strlen(name)) == 0;
}

static bool follows_any(const struct splitter *in, size_t key, const char *const *names)
{
    if (key == 0 || in->value[in->length - 1] != ':')
        return false;
    for (; names && *names; names++)
        if (follows_key(in, key, *names))
            return true;
    return false;
}

static bool is_unread(const struct splitter *in, size_t key, int depth)
{
    return follows_any(in, key, in->visitor->unread) ||
           (depth == 2 && follows_any(in, key, (const char *const[]){"managedFields", NULL}));
}

/* People choose the keys of these maps, so `env` may be a label there. */
static bool is_free_map(const struct splitter *in, size_t key)
{
    static const char *const names[] = {"labels",       "annotations", "matchLabels",
                                        "nodeSelector", "selector",    NULL};
    return follows_any(in, key, names);
}

/* jansson's time goes by the byte, so the key goes too where its comma can go with it. */
static void leave_out(struct splitter *in, size_t key)
{
    if (in->value[key - 1] == ',')
        in->length = key - 1;
    else
        keep(in, "null", strlen("null"));
}

static void cut_container(struct splitter *in)
{
    int depth = 0;
    int free_map_depth = 0; /* 0 outside one */
    size_t key = 0;
    do {
        int byte = next_byte(in);
        bool opens = byte == '{' || byte == '[';
        in->value_count += byte == ',' || (opens && !strchr("]}", peek_byte(in)));
        if (depth < free_map_depth)
            free_map_depth = 0;
        if (byte == '{' && !free_map_depth && is_free_map(in, key))
            free_map_depth = depth + 1;
        if ((opens || byte == '"') && !free_map_depth && is_unread(in, key, depth)) {
            leave_out(in, key);
            skip(in, byte);
            key = 0;
        } else if (opens && depth >= DOCUMENT_DEPTH_LIMIT) {
            keep(in, "\"" DOCUMENT_TOO_DEEP "\"", strlen(DOCUMENT_TOO_DEEP) + 2);
            skip(in, byte);
        } else if (byte == '"') {
            key = in->length;
            keep_byte(in, byte);
            cut_string(in);
        } else if (byte != ' ' || !strchr(":\n ", in->value[in->length - 1])) {
            /* Indentation is most of what kubectl prints, so it is left out. */
            keep_byte(in, byte);
            in->refusal = foreign_syntax(byte);
            depth += opens - (byte == '}' || byte == ']');
        }
    } while (depth > 0 && !in->cut_short && has_room(in));
}

static json_t *read_value(struct splitter *in)
{
    int first = peek_token(in);
    long first_line = in->line;
    in->length = in->value_count = 0;
    if (first == '{' || first == '[') {
        cut_container(in);
    } else if (first == '"') {
        keep_byte(in, next_byte(in));
        cut_string(in);
    } else {
        cut_scalar(in);
    }

    if (!has_room(in)) {
        error_write(in->err, "line %ld: %s", in->refusal ? in->line : first_line,
                    text_or(in->refusal, DOCUMENT_TOO_LARGE));
        return NULL;
    }
    if (in->length == 0 || in->cut_short) {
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
    in->head_length += in->length;
    if (!take_token(in, ':'))
        return unexpected(in, "':'");
    if (text_equal(json_string_value(key), "items") && take_token(in, '['))
        return read_items(in, head);
    if (in->visitor->unread && word_index(in->visitor->unread, json_string_value(key)) >= 0 &&
        take_token(in, '[')) {
        skip(in, '[');
        return in->refusal ? error_set(in->err, "line %ld: %s", in->line, in->refusal) : 0;
    }
    json_t *value = read_value(in);
    in->head_length += in->length;
    in->head_value_count += in->value_count + 1;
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
        in->head_length = in->head_value_count = 0;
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

int document_read(FILE *file, const struct document_visitor *visitor, struct error *err)
{
    int first = ungetc(getc(file), file);
    bool is_json = first == '{' || first == '[' || first == '/';
    return (is_json ? document_read_json : document_read_yaml)(file, visitor, err);
}
