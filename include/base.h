/* Plumbing: errors, text, time, quantities, JSON and YAML, files, logging, signals. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): many of these macros take names and types */

/* Errors gain context on their way up, and are printed once, by main. */

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* In such a function: prints its arguments into an array, as far as they fit. */
#define PRINT_ARGUMENTS(array, format)                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(array, sizeof(array), format, arguments);                                            \
    va_end(arguments)

struct error {
    char message[2048];
};

/* An error that reports ENOMEM, as from fopen, ends the process instead. */
void error_write(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Both give -1, so that a caller can return them. */
#define error_set(...) (error_write(__VA_ARGS__), -1)
#define error_wrap(...) (error_prepend(__VA_ARGS__), -1)

/* For a mistake in this program. It ends the process; an open transaction is never committed. */
_Noreturn void bug(const char *format, ...) PRINTF_LIKE(1);
#define OUR_FAULT                                                                                  \
    "this is a fault in stranded itself, not in your cluster or database; please report it"

/* Both end the process when an allocation failed; an open transaction is then never committed. */
void out_of_memory_if(bool failed);
void *allocated(void *pointer) __attribute__((returns_nonnull));

/* Strings. Every function that returns `char *` hands over a new allocation. */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void text_drop(char **text)
{
    free(*text);
}
#define scoped_text __attribute__((cleanup(text_drop))) char

static inline void file_drop(FILE **file)
{
    if (*file)
        fclose(*file);
}
#define scoped_file __attribute__((cleanup(file_drop))) FILE

char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Extends `*text`, which may be NULL; `separator` goes before all but the first piece. */
void text_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3);

/* These take NULL, which equals, starts with and contains nothing. A scan calls them millions of
 * times. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b && *a == *b && strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return text && prefix &&
           (!*prefix || (*text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0));
}

static inline bool text_is_empty(const char *text)
{
    return !text || !*text;
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return text_is_empty(text) ? fallback : text;
}

/* Of a list that ends with NULL. */
static inline bool text_is_among(const char *text, const char *const *words)
{
    while (words && *words && !text_equal(*words, text))
        words++;
    return words && *words;
}

bool text_ends_with(const char *text, const char *suffix);
char *text_lower(char *text); /* in place; gives `text` */
bool text_is_ascii(const char *text);

const char *text_plural(int64_t count);
char *text_replace(const char *text, const char *placeholder, const char *value);

/* One line of valid UTF-8 that a terminal only displays, cut to about `limit_bytes`. */
char *text_printable(const char *text, size_t limit_bytes);

/* The word as a POSIX shell needs it in a command that we suggest. */
char *text_shell_word(const char *word);

/* The first UUID among `length` bytes, or NULL. */
enum { UUID_BYTES = 36 };
const char *text_find_uuid(const char *text, size_t length);

/* FNV-1a. It starts from HASH_START, or goes on from an earlier result. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t text_hash(uint64_t hash, const char *text, size_t length);

/* Edit distance, ignoring case, for "did you mean". */
size_t text_distance(const char *a, const char *b);

/*
 * Splits the final `-<ordinal>` off the name of a StatefulSet's pod or claim. It must be spelt as
 * the controller spells it: no sign, no leading zero.
 */
bool ordinal_split(const char *name, size_t *stem_length, int64_t *ordinal);

/* NULL when `encoded` is not base64. White space is skipped. */
char *text_from_base64(const char *encoded);
char *text_to_base64(const char *text);

/* A pool owns what is put into it, so the structs that point there need no destructors. */

struct pool {
    struct pooled *items;
    size_t count, capacity;
};

void pool_clear(struct pool *pool);
#define scoped_pool __attribute__((cleanup(pool_clear))) struct pool

/* Zeroed. */
void *pool_alloc(struct pool *pool, size_t size) __attribute__((returns_nonnull));

/* These three give NULL for NULL. The first two take over their argument. */
json_t *pool_json(struct pool *pool, json_t *value);
const char *pool_take(struct pool *pool, char *text);
const char *pool_copy(struct pool *pool, const char *text);
#define pool_format(pool, ...) pool_take(pool, text_format(__VA_ARGS__))

/* clang-format off */
/* A list in a pool. list_add gives a new, zeroed last item, and may move the others. */
#define LIST(type) struct { type *items; size_t count; }
#define NAMED_LIST(name, type) struct name { type *items; size_t count; }
#define list_add(pool, list) \
    ((list).items = pool_grow(pool, (list).items, (list).count, sizeof(__typeof__(*(list).items))), \
     &(list).items[(list).count++])
#define for_each(item, list)                                                                       \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)
/* clang-format on */
void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_size);

NAMED_LIST(texts, const char *);

bool texts_have(struct texts texts, const char *text);
void texts_add_once(struct pool *pool, struct texts *texts, const char *text); /* copies it */
char *texts_join(struct texts texts, const char *separator);
json_t *texts_to_json(struct texts texts);
struct texts texts_from_json(struct pool *pool, json_t *array); /* borrows from the array */

/* Kubernetes quantities, exactly: a count of billionths that saturates at 2^63-1 whole units. */

typedef __int128 quantity;

#define QUANTITY_ONE ((quantity)1000000000)
#define QUANTITY_MAX (QUANTITY_ONE * INT64_MAX)

/* Finer values are rounded away from zero, as the API server rounds them. */
bool quantity_parse(const char *text, quantity *out);

/* Takes a JSON string or number. */
bool quantity_from_json(const json_t *value, quantity *out);

/* Whole units, rounded up. */
int64_t quantity_units(quantity value);

/* A short text that is returned by value, so that it can go straight into printf. */
struct short_text {
    char text[48];
};

/* total + count * value, saturating. */
quantity quantity_add(quantity total, quantity value, int64_t count);

/*
 * As Kubernetes would take it: "1500m", or "1536Mi" for a resource that is measured in bytes. What
 * would take more digits than an int64 has is rounded up to whole units.
 */
struct short_text quantity_format(quantity value, const char *resource);

/* For people: "1.5 GiB". */
struct short_text quantity_describe_bytes(int64_t bytes);

/* Times as Unix seconds, and durations as seconds. */

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

/* RFC 3339, with any offset and with T or a space; a fraction of a second is dropped. */
bool time_parse(const char *text, int64_t *out);

/* A time, or a bare date, which stands for the end of that day in UTC. */
bool time_parse_deadline(const char *text, int64_t *out);

/* The same as a value: 0 for NULL, and for what is no time. */
int64_t time_of(const char *text);

struct short_text time_format(int64_t time);
int64_t time_later(int64_t a, int64_t b);
int64_t time_earlier(int64_t a, int64_t b);

/* Whole numbers with the units w, d, h, m and s, such as "1d12h"; or "0". At most 100 years. */
bool duration_parse(const char *text, int64_t *out);

/* The two largest units, such as "3d4h". */
struct short_text duration_format(int64_t seconds);

int64_t clock_monotonic_ms(void);
void clock_sleep_ms(int64_t milliseconds);

/*
 * Fields of JSON from outside: the cluster's objects, and settings. Getters lend, take NULL, and
 * follow dotted paths such as "metadata.name". They read a mistyped field as missing: where that
 * difference decides whether a claim is held, use path_select.
 */

#define scoped_json json_auto_t

#define for_each_item(item, array)                                                                 \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_t *item##_array = (json_t *)(array), *item;                                      \
             (item = json_array_get(item##_array, item##_index)); item##_index++)

/* NULL for a missing field and for a JSON null. */
json_t *field(const json_t *object, const char *path);
const char *field_text(const json_t *object, const char *path);

/* Never NULL, for printing. */
const char *field_string(const json_t *object, const char *path);
bool field_is(const json_t *object, const char *path, const char *text);
int64_t field_int(const json_t *object, const char *path, int64_t fallback);

/* A replica count, held between 0 and 2^31-1. */
int64_t field_count(const json_t *object, const char *path, int64_t fallback);

/* True for true, for a number other than zero (as SQL gives it), and for YAML's "yes" and "on". */
bool field_true(const json_t *object, const char *path);

/* An RFC 3339 field as Unix seconds; 0 when there is none. */
int64_t field_time(const json_t *object, const char *path);

/* The same two for a value itself. */
int64_t value_number(const json_t *value, int64_t fallback);
bool value_is_true(const json_t *value);

/* A JSON null for NULL. Bytes that are not UTF-8 are replaced. */
json_t *text_to_json(const char *text);

json_t *label_get(const json_t *object, const char *key);
json_t *annotation_get(const json_t *object, const char *key);
json_t *condition_get(const json_t *object, const char *type);

bool array_has_text(const json_t *array, const char *text);
char *array_join(json_t *texts, const char *separator);

/* A string, number or boolean as new text; NULL for anything else. */
char *scalar_text(const json_t *value);

/* The same as one printable line that cannot swell the database, for what a tenant chose; NULL if
 * empty. */
const char *value_quote(struct pool *pool, const json_t *value);

/* Setters leave out what is NULL, empty, zero or false, which keeps stored facts small. */
void set_text(json_t *object, const char *key, const char *text);
void set_format(json_t *object, const char *key, const char *format, ...) PRINTF_LIKE(3);
void set_flag(json_t *object, const char *key, bool flag);
void set_copy(json_t *object, const char *key, json_t *value);

/* Always sets, zero included. */
void set_int(json_t *object, const char *key, int64_t number);

/* As json_dumps, but faster, and with no indenting or sorting. Any value will do. */
char *json_text(const json_t *value, size_t flags) __attribute__((returns_nonnull));
size_t json_text_length(const json_t *value, size_t flags);

/* The other way, for what we stored: NULL if it is not one whole value. */
json_t *json_from_text(const char *text);

/* Where the ASCII ends that a JSON string holds as it is. */
static inline const char *json_end_of_plain(const char *at, const char *end)
{
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/*
 * The catalogue's paths: `a.b` enters a key, `a["x.y/z"]` any key, `a[]` each element of a list,
 * and `a.**` everything beneath, at any depth.
 */

bool path_is_valid(const char *path);

/*
 * A new array of the values that `path` reaches; a NULL path reaches `root`. A missing field
 * reaches nothing. A field of the wrong type on the way also sets `*mistyped`, as does one that
 * was nested too deeply to be read.
 */
json_t *path_select(json_t *root, const char *path, bool *mistyped);

/* The JSON Pointer of each of those values, in the same order. */
json_t *path_pointers(json_t *root, const char *path);

/* Lends the first value that `path` reaches, or NULL. */
json_t *path_first(json_t *root, const char *path);

/* {path} is met when the field is present, {path, equals} when it has that value; NULL never is. */
bool path_condition_met(const json_t *condition, json_t *context);

/* Regular expressions that a tenant wrote, matched at a bounded cost. */

enum pattern_result { PATTERN_MATCHES, PATTERN_DIFFERS, PATTERN_INVALID, PATTERN_TOO_COSTLY };

/* A few milliseconds, and far more than real patterns take. */
enum { PATTERN_BUDGET_STEPS = 100000 };

/* Unanchored, and `$` matches only at the very end, as in Go. The work is taken off `*budget`. */
enum pattern_result pattern_search(const char *pattern, const char *text, long *budget);

/* Use these for fnmatch, whose failure to allocate would read as "no match". */
bool glob_matches(const char *glob, const char *name);
bool glob_matches_caseless(const char *glob, const char *name);
bool glob_matches_any(struct texts globs, const char *name);

/* Does it match any name of at most `limit` letters, digits and `inner` bytes, the last not at an
 * end? */
bool glob_can_match(const char *glob, const char *letters, const char *inner, size_t limit);

/*
 * JSON and YAML streams, read in constant memory: the elements of a top-level `items` list are
 * handed over one at a time and freed. A NUL character is read as U+FFFD, so every string is a
 * whole C string.
 */

/* etcd stores no object over 1.5 MiB, which is 786,432 values at most. */
enum {
    DOCUMENT_OBJECT_LIMIT_BYTES = 16 << 20,
    DOCUMENT_VALUE_LIMIT = 1000000,
    DOCUMENT_DEPTH_LIMIT = 200,
    DOCUMENT_REFUSED_DEPTH = 10000, /* beyond that; the API server stops here too */
};
#define DOCUMENT_TOO_LARGE "an object is larger than the limit of 16 MiB or a million values"
#define DOCUMENT_REFUSED_NESTING "nested deeper than the limit of 10,000 levels"

/* Any tenant can nest deeper than the limit, so that is no error: the part is read as this text. */
#define DOCUMENT_TOO_DEEP "(nested too deeply)"

struct document_visitor {
    /* One element of `items`, or of a bare list. `head` has the document's keys so far. */
    int (*item)(void *context, json_t *item, const json_t *head, struct error *err);
    /* The end of a document. Its `items`, if it had any, is now an empty list. */
    int (*end)(void *context, json_t *document, struct error *err);
    void *context;
    /*
     * Keys that JSON may leave out, at any depth but not among labels, annotations
     * and selectors; NULL, or ends with NULL.
     */
    const char *const *unread;
    /* Likewise, keys that JSON may give as one text: each string beneath, on a line of its own. */
    const char *const *flattened;
};

/* Reads JSON with the faster reader, and whatever else there is as YAML. */
int document_read(FILE *file, const struct document_visitor *visitor, struct error *err);

/* Leaves out `metadata.managedFields`, which is half of a pod. All numbers are reals. */
int document_read_json(FILE *file, const struct document_visitor *visitor, struct error *err);
int document_read_yaml(FILE *file, const struct document_visitor *visitor, struct error *err);

/*
 * A settings file of one YAML document, whole; an empty file is an empty object. If `lines` is
 * not NULL, it gains the line of each key and element, under paths like "platforms[0].kind".
 * With NULL it reads as kubectl does: the first document counts, and the last of a repeated key.
 */
json_t *document_load_yaml(FILE *file, json_t *lines, struct error *err);

/* Files and folders. */

/* A file of at most 1 MiB, such as a token or a certificate, without outer white space. */
char *file_read_small(const char *path, struct error *err);

/* All of a text file of at most 64 MiB, as UTF-8 with no byte-order mark. */
char *file_read_text(FILE *file, struct error *err);

/* At most `limit` bytes. False if either file has failed. */
bool file_copy(FILE *from, FILE *to, size_t limit);

/* Makes the folders that lead to `path`. */
int file_make_folder_for(const char *path, unsigned mode, struct error *err);

/* Keeps a large input out of memory, under $TMPDIR. It has no name, so a kill leaves nothing. */
FILE *spool_open(struct error *err);

/* Goes back to the start for reading; fails if any write did. */
int spool_rewind(FILE *spool, struct error *err);

/* Standard error: messages, and one line of progress where it is a terminal. */

void log_message(const char *format, ...) PRINTF_LIKE(1);

/* Redraws a few times a second at most, and not at all during a short run. */
void log_progress(const char *format, ...) PRINTF_LIKE(1);
void log_progress_end(void);

/* From here on, each line of progress starts with "3 of 500". */
void log_progress_step(size_t number, size_t total);

/*
 * SIGTERM and SIGINT. A handler is needed even to die of them: as process 1 of a container, a
 * program gets no signal that it does not handle.
 */

/* From here on, either one ends the process with a message. */
void stop_listen(void);

/* While this is on, the first signal is only noted. */
void stop_defer(bool deferred);

/* The name of the signal that was noted, or NULL. */
const char *stop_requested(void);

/* Ends the process by that signal, if there is one. */
void stop_if_requested(void);

/* A failed allocation ends the run, also inside a library that would go on without it. */

/* Starts the locale, jansson, SQLite and libcurl. It must come before any other use of them. */
void memory_start_libraries(void);

/* Which object of a kind is meant. */
struct object_meta {
    const char *namespace, *name, *uid;
};

/* "kubectl -n NAMESPACE VERB KIND NAME", safe to paste into a shell. */
char *suggest_kubectl(const char *verb, const char *kind, struct object_meta object);

/* NOLINTEND(bugprone-macro-parentheses) */
