/* Which namespaces a scan is about: {"named": those of -n, "include": globs, "exclude": globs}. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

json_t *scope_make(json_t *named, json_t *policy);

/* The empty namespace, of cluster-scoped objects, is in every scope. */
bool scope_covers(const json_t *scope, const char *namespace);

bool scope_is_named(const json_t *scope);
bool scope_is_namespace_name(const char *name);

/* Use these for fnmatch, whose failure to allocate would read as "no match". */
bool glob_matches(const char *glob, const char *name);
bool glob_matches_caseless(const char *glob, const char *name);
bool glob_matches_any(json_t *globs, const char *name);
