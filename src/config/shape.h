/* Checks a settings document against rows that describe its keys. */
#pragma once

#include "config.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Gives NULL for a good value, else what was expected. */
typedef const char *shape_test(const json_t *value);

/* A table of these ends with an empty row. */
struct shape {
    const char *key;
    shape_test *test;         /* for the value; runs after its keys have passed */
    const struct shape *keys; /* the value is a mapping with these keys */
    bool list;                /* the value is a list of such values */
    bool required;
    const char *unique;   /* the key in which no two entries of the list may agree */
    const char *schema;   /* JSON Schema, for a test that shape_schema does not know */
    struct member member; /* of struct policy, which takes the value */
};

/*
 * Reads YAML and checks it. The error names the line and, for an unknown key, the nearest valid
 * one. A list or mapping that was left blank becomes an empty one.
 */
json_t *shape_load(struct pool *pool, FILE *file, const struct shape *keys, struct error *err);

shape_test shape_text, shape_scalar, shape_flag, shape_count, shape_duration, shape_period,
    shape_quantity, shape_kind_glob, shape_name_glob, shape_namespace_glob, shape_label_patterns,
    shape_annotation_patterns;

/* Of a label or an annotation. */
bool shape_is_key(const char *key);
bool shape_can_match_label(const char *glob);

/* A JSON Schema that takes whatever the rows take, and refuses most of the rest. */
json_t *shape_schema(const struct shape *keys);

/* The format of one entry of the catalogue. */
extern const struct shape catalogue_entry_keys[];
shape_test catalogue_entry_test;

/* A storage row's pattern, which must match a whole value. NULL if it is not valid. */
pcre2_code *catalogue_compile(const char *pattern);
