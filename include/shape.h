/* Checks a settings document against rows that describe its keys. */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdbool.h>

/* Gives NULL for a good value, else what was expected. */
typedef const char *shape_test(const json_t *value);

/* A table of these ends with an empty row. */
struct shape {
    const char *key;
    shape_test *test;         /* for the value; runs after its keys have passed */
    const struct shape *keys; /* the value is a mapping with these keys */
    bool list;                /* the value is a list of such values */
    bool required;
};

/*
 * `lines` is from document_load_yaml. The error names the line and, for an unknown key, the
 * nearest valid one. A list or mapping that was left blank becomes an empty one.
 */
int shape_check(json_t *document, const struct shape *keys, const json_t *lines, struct error *err);

shape_test shape_text, shape_flag, shape_count, shape_duration, shape_quantity;
