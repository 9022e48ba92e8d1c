/*
 * Reading and writing JSON fields. Getters lend, take NULL, and follow dotted paths such as
 * "metadata.name". They read a mistyped field as missing: where that difference decides whether a
 * claim is held, use path.h.
 */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define scoped_json json_auto_t

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define for_each_item(item, array)                                                                 \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_t *item##_array = (array), *item;                                                \
             (item = json_array_get(item##_array, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL for a missing field and for a JSON null. */
json_t *field(const json_t *object, const char *path);
const char *field_text(const json_t *object, const char *path);

/* Never NULL, for printing. */
const char *field_string(const json_t *object, const char *path);
bool field_is(const json_t *object, const char *path, const char *text);
int64_t field_int(const json_t *object, const char *path, int64_t fallback);

/* True for true, for a number other than zero (as SQL gives it), and for YAML's "yes" and "on". */
bool field_true(const json_t *object, const char *path);

/* An RFC 3339 field as Unix seconds; 0 when there is none. */
int64_t field_time(const json_t *object, const char *path);

json_t *label_get(const json_t *object, const char *key);
json_t *annotation_get(const json_t *object, const char *key);
json_t *condition_get(const json_t *object, const char *type);

bool array_has_text(const json_t *array, const char *text);
char *array_join(json_t *texts, const char *separator);

/* A string, number or boolean as new text; NULL for anything else. */
char *scalar_text(const json_t *value);

/* Setters leave out what is NULL, empty, zero or false, which keeps stored facts small. */
void set_text(json_t *object, const char *key, const char *text);
void set_format(json_t *object, const char *key, const char *format, ...) PRINTF_LIKE(3);
void set_flag(json_t *object, const char *key, bool flag);
void set_time(json_t *object, const char *key, int64_t time);
void set_copy(json_t *object, const char *key, json_t *value);

/* Always sets, zero included. */
void set_int(json_t *object, const char *key, int64_t number);
