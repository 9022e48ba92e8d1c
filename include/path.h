/*
 * The catalogue's paths: `a.b` enters a key, `a["x.y/z"]` any key, `a[]` each element of a list,
 * and `a.**` everything beneath, at any depth.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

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
