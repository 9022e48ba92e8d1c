/*
 * JSON and YAML streams, read in constant memory: the elements of a top-level `items` list are
 * handed over one at a time and freed. A NUL character is read as U+FFFD, so every string is a
 * whole C string.
 */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdio.h>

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
    /* Keys that JSON may leave out or give as null, at any depth; NULL, or ends with NULL. */
    const char *const *unread;
};

/* Leaves out `metadata.managedFields`, which is half of a pod. All numbers are reals. */
int document_read_json(FILE *file, const struct document_visitor *visitor, struct error *err);
int document_read_yaml(FILE *file, const struct document_visitor *visitor, struct error *err);

/*
 * A settings file of one YAML document, whole; an empty file is an empty object. If `lines` is
 * not NULL, it gains the line of each key and element, under paths like "platforms[0].kind".
 */
json_t *document_load_yaml(FILE *file, json_t *lines, struct error *err);
