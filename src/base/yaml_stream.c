/* Turns libyaml's events into jansson values. */
#include "base.h"

#include <errno.h>
#include <yaml.h>

struct weight {
    json_int_t bytes;
    json_int_t values;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    FILE *file;
    struct error *err;
    const struct document_visitor *visitor; /* NULL when the document is wanted whole */
    json_t *lines;
    bool as_kubectl;
    json_t *anchors;        /* name: [value, bytes, values, height] */
    struct weight weight;   /* of the current object, with its aliases written out */
    struct weight anchored; /* what `anchors` keeps in memory */
    json_int_t deepest;     /* the depth of the current node's lowest part so far */
    const char *invisible;  /* a character in the file that may well be what is wrong with it */
    size_t unread_bytes;    /* taken from the file since the last event */
};

static size_t line_of(const struct reader *in)
{
    return in->event.start_mark.line + 1;
}

/* libyaml would buffer a scalar of any length, so the limit is applied to its input. */
static int feed(void *context, unsigned char *buffer, size_t size, size_t *size_read)
{
    struct reader *in = context;
    *size_read = fread(buffer, 1, size, in->file);
    in->unread_bytes += *size_read;
    if (memmem(buffer, *size_read, "\n\uFEFF", strlen("\n\uFEFF")))
        in->invisible = "a byte-order mark in mid-file";
    if (memmem(buffer, *size_read, ":\u00A0", strlen(":\u00A0")))
        in->invisible = "a no-break space after a colon";
    return !ferror(in->file) && in->unread_bytes <= DOCUMENT_OBJECT_LIMIT_BYTES;
}

static bool fits(struct weight weight)
{
    return weight.bytes <= DOCUMENT_OBJECT_LIMIT_BYTES && weight.values <= DOCUMENT_VALUE_LIMIT;
}

static int too_large(struct reader *in)
{
    return error_set(in->err,
                     "line %zu: " DOCUMENT_TOO_LARGE ", with its aliases and the anchors before it",
                     in->parser.mark.line + 1);
}

/* What libyaml says of things that JSON allows, and what that means. */
static const char *const json_only[][2] = {
    {"did not find expected <document start>", "YAML needs a line of --- between documents"},
    {"control characters are not allowed", "YAML allows no bare control character"},
    {"found invalid Unicode character escape code", "YAML allows no surrogate pair in an escape"},
};

static int describe_failure(struct reader *in)
{
    out_of_memory_if(in->parser.error == YAML_MEMORY_ERROR || !in->parser.problem);
    if (ferror(in->file))
        return error_set(in->err, "%s", strerror(errno));
    if (in->unread_bytes > DOCUMENT_OBJECT_LIMIT_BYTES)
        return too_large(in);
    for (size_t i = 0; i < COUNT_OF(json_only); i++)
        if (text_equal(in->parser.problem, json_only[i][0]))
            return error_set(in->err,
                             "from line %zu on: %s; a dump is read as JSON only if it is UTF-8 and "
                             "starts with {, with no byte-order mark",
                             in->parser.mark.line + 1, json_only[i][1]);
    if (in->parser.error == YAML_READER_ERROR)
        return error_set(in->err, "byte %zu: not UTF-8 or UTF-16 text: %s",
                         in->parser.problem_offset, in->parser.problem);
    if (text_equal(in->parser.problem, "found character that cannot start any token")) {
        char found = (char)*in->parser.buffer.pointer;
        return error_set(in->err, "line %zu: invalid YAML: %s cannot stand here",
                         in->parser.problem_mark.line + 1,
                         found == '\t' ? "a tab" : (char[]){found, '\0'});
    }
    return error_set(in->err, "line %zu: invalid YAML: %s %s", in->parser.problem_mark.line + 1,
                     in->parser.problem, text_or(in->parser.context, "here"));
}

static int advance(struct reader *in)
{
    yaml_event_delete(&in->event);
    if (!yaml_parser_parse(&in->parser, &in->event))
        return describe_failure(in);
    in->unread_bytes = 0;
    return 0;
}

static json_t *string_value(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    if (strlen(text) == length)
        return json_string(text);
    scoped_text *replaced = allocated(calloc(length + 1, sizeof "\uFFFD"));
    char *end = replaced;
    for (size_t at = 0; at < length; at++)
        end = text[at] ? stpncpy(end, text + at, 1) : stpcpy(end, "\uFFFD");
    return json_string(replaced);
}

static json_t *scalar_value(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    scoped_text *decoded =
        text_equal((const char *)event->data.scalar.tag, "tag:yaml.org,2002:binary")
            ? text_from_base64(text)
            : NULL;
    if (decoded)
        return text_to_json(decoded);
    if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        text_equal((const char *)event->data.scalar.tag, YAML_STR_TAG))
        return string_value(event);
    if (!*text || text_equal(text, "~") || strcasecmp(text, "null") == 0)
        return json_null();
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return json_boolean(strcasecmp(text, "true") == 0);
    json_t *number =
        text[strspn(text, "-+.eE0123456789")] ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    return number ? number : string_value(event);
}

static json_t *read_node(struct reader *in, const char *path, int depth);

static bool opens_container(const yaml_event_t *event)
{
    return event->type == YAML_SEQUENCE_START_EVENT || event->type == YAML_MAPPING_START_EVENT;
}

static int skip_container(struct reader *in)
{
    for (int depth = 1; depth > 0;) {
        if (advance(in) < 0)
            return -1;
        depth += opens_container(&in->event) - (in->event.type == YAML_SEQUENCE_END_EVENT ||
                                                in->event.type == YAML_MAPPING_END_EVENT);
        /* libyaml's time grows with the square of the depth. */
        if (depth > DOCUMENT_REFUSED_DEPTH)
            return error_set(in->err, "line %zu: " DOCUMENT_REFUSED_NESTING, line_of(in));
    }
    return 0;
}

static int stream_items(struct reader *in, json_t *head)
{
    json_object_set_new(head, "items", json_array());
    while (advance(in) == 0) {
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        size_t line = line_of(in);
        in->weight = (struct weight){0};
        scoped_json *item = read_node(in, NULL, 1);
        if (!item)
            return -1;
        if (in->visitor->item(in->visitor->context, item, head, in->err) < 0)
            return error_wrap(in->err, "line %zu", line);
    }
    return -1;
}

static int read_elements(struct reader *in, json_t *array, const char *path, int depth)
{
    while (advance(in) == 0) {
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        scoped_text *child = path ? text_format("%s[%zu]", path, json_array_size(array)) : NULL;
        if (child)
            set_int(in->lines, child, (int64_t)line_of(in));
        if (json_array_append_new(array, read_node(in, child, depth + 1)) < 0)
            return -1;
    }
    return -1;
}

/* The key `<<` brings in the keys of other mappings; the mapping's own keys win. */
static void apply_merge_key(json_t *object)
{
    scoped_json *merged = json_incref(json_object_get(object, "<<"));
    if (!json_is_object(merged) && !json_is_array(merged))
        return;
    json_object_del(object, "<<");
    json_object_update_missing(object, merged);
    for_each_item (mapping, merged)
        json_object_update_missing(object, mapping);
}

static int read_member(struct reader *in, json_t *object, const char *path, int depth)
{
    if (in->event.type != YAML_SCALAR_EVENT)
        return error_set(in->err, "line %zu: a key must be plain text", line_of(in));
    scoped_json *name = string_value(&in->event);
    const char *key = text_or(json_string_value(name), "");
    /* Two keys may have become one when a NUL was replaced. */
    if (json_object_get(object, key) && !in->as_kubectl && !strstr(key, "\uFFFD"))
        return error_set(in->err, "line %zu: the key \"%.80s\" appears twice%s", line_of(in), key,
                         depth == 0 && in->visitor ? "; put a line of --- between documents" : "");
    scoped_text *child = path ? text_format("%s%s%.80s", path, *path ? "." : "", key) : NULL;
    if (child)
        set_int(in->lines, child, (int64_t)line_of(in));
    in->weight.bytes += (json_int_t)strlen(key);
    if (advance(in) < 0)
        return -1;
    if (in->visitor && depth == 0 && text_equal(key, "items") &&
        in->event.type == YAML_SEQUENCE_START_EVENT)
        return stream_items(in, object);
    return json_object_set_new(object, key, read_node(in, child, depth + 1));
}

static int read_members(struct reader *in, json_t *object, const char *path, int depth)
{
    while (advance(in) == 0) {
        if (in->event.type == YAML_MAPPING_END_EVENT) {
            apply_merge_key(object);
            return 0;
        }
        if (read_member(in, object, path, depth) < 0)
            return -1;
    }
    return -1;
}

static json_t *read_alias(struct reader *in, int depth)
{
    const char *name = (const char *)in->event.data.alias.anchor;
    json_t *value = NULL;
    struct weight weight = {0};
    json_int_t height = 0;
    if (json_unpack(json_object_get(in->anchors, name), "[oIII]", &value, &weight.bytes,
                    &weight.values, &height) < 0) {
        error_write(in->err,
                    "line %zu: *%.80s names no anchor; put text that starts with * in quotes",
                    line_of(in), name);
        return NULL;
    }
    /* Aliases of aliases would otherwise nest without bound. */
    if (depth + height > DOCUMENT_DEPTH_LIMIT)
        return json_string(DOCUMENT_TOO_DEEP);
    in->weight.bytes += weight.bytes;
    in->weight.values += weight.values;
    in->deepest = depth + height;
    return json_incref(value);
}

static json_t *read_container(struct reader *in, const char *path, int depth)
{
    if (depth >= DOCUMENT_DEPTH_LIMIT)
        return skip_container(in) < 0 ? NULL : json_string(DOCUMENT_TOO_DEEP);
    bool is_list = in->event.type == YAML_SEQUENCE_START_EVENT;
    scoped_json *value = is_list ? json_array() : json_object();
    int status = (is_list ? read_elements : read_members)(in, value, path, depth);
    return status < 0 ? NULL : json_incref(value);
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? (const char *)event->data.mapping_start.anchor
                                                   : NULL;
}

/* In a settings file. Labels and annotations are text, so 1.10 is not 1.1 there. */
static bool is_label_value(const char *path)
{
    return path && (strcasestr(path, "labels.") || strstr(path, "annotations."));
}

/* Reads the node that starts at the current event. `path` is NULL unless lines are recorded. */
static json_t *read_node(struct reader *in, const char *path, int depth)
{
    scoped_text *anchor = anchor_of(&in->event) ? text_format("%s", anchor_of(&in->event)) : NULL;
    struct weight before = in->weight;
    json_int_t deepest_before = in->deepest;
    in->deepest = depth;
    in->weight.values++;
    scoped_json *value = NULL;
    if (in->event.type == YAML_ALIAS_EVENT) {
        value = read_alias(in, depth);
    } else if (in->event.type == YAML_SCALAR_EVENT) {
        in->weight.bytes += (json_int_t)in->event.data.scalar.length;
        value = allocated(is_label_value(path) && in->event.data.scalar.length > 0
                              ? string_value(&in->event)
                              : scalar_value(&in->event));
    } else {
        value = read_container(in, path, depth);
    }
    if (anchor && value) {
        struct weight own = {in->weight.bytes - before.bytes, in->weight.values - before.values};
        in->anchored.bytes += own.bytes;
        in->anchored.values += own.values;
        json_object_set_new(in->anchors, anchor,
                            json_pack("[OIII]", value, own.bytes, own.values, in->deepest - depth));
    }
    if (!value || (!(fits(in->weight) && fits(in->anchored)) && too_large(in) < 0))
        return NULL;
    if (in->deepest < deepest_before)
        in->deepest = deepest_before;
    return json_incref(value);
}

/* Gives 1 and the next document that is not empty, 0 at the end of the stream, or -1. */
static int next_document(struct reader *in, json_t **document, size_t *line)
{
    while (advance(in) == 0) {
        if (in->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (in->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        json_object_clear(in->anchors);
        in->weight = in->anchored = (struct weight){0};
        if (advance(in) < 0)
            return -1;
        *line = line_of(in);
        if (in->visitor && in->event.type == YAML_SEQUENCE_START_EVENT) {
            *document = json_object();
            return stream_items(in, *document) < 0 ? -1 : 1;
        }
        *document = read_node(in, in->lines ? "" : NULL, 0);
        if (!json_is_null(*document))
            return *document ? 1 : -1;
    }
    return -1;
}

static void reader_open(struct reader *in)
{
    out_of_memory_if(!yaml_parser_initialize(&in->parser));
    yaml_parser_set_input(&in->parser, feed, in);
    in->anchors = json_object();
}

static void reader_close(struct reader *in)
{
    yaml_event_delete(&in->event);
    yaml_parser_delete(&in->parser);
    json_decref(in->anchors);
}
#define scoped_reader __attribute__((cleanup(reader_close))) struct reader

static int with_hint(const struct reader *in)
{
    return in->invisible ? error_wrap(in->err, "it has %s", in->invisible) : -1;
}

int document_read_yaml(FILE *file, const struct document_visitor *visitor, struct error *err)
{
    scoped_reader in = {.file = file, .visitor = visitor, .err = err};
    reader_open(&in);
    for (;;) {
        scoped_json *document = NULL;
        size_t line = 0;
        int status = next_document(&in, &document, &line);
        if (status > 0 && visitor->end(visitor->context, document, err) < 0)
            status = error_wrap(err, "line %zu", line);
        if (status <= 0)
            return status < 0 ? with_hint(&in) : 0;
    }
}

json_t *document_load_yaml(FILE *file, json_t *lines, struct error *err)
{
    scoped_reader in = {.file = file, .lines = lines, .as_kubectl = !lines, .err = err};
    reader_open(&in);
    scoped_json *document = NULL;
    scoped_json *second = NULL;
    size_t line = 0;
    int status = next_document(&in, &document, &line);
    if (status == 0)
        return json_object();
    if (status > 0 && !json_is_object(document))
        status = error_set(err, "line %zu: expected keys with values, as in \"key: value\"", line);
    if (status > 0 && !in.as_kubectl && (status = next_document(&in, &second, &line)) > 0)
        status = error_set(err, "line %zu: a second document; the file must hold one", line);
    if (status < 0)
        with_hint(&in);
    return status < 0 ? NULL : json_incref(document);
}
