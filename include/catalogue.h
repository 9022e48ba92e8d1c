/* The kinds that a scan reads, and what the platform entries say about each. */
#pragma once

#include "error.h"
#include "shape.h"

#include <jansson.h>
#include <stdbool.h>

struct kind {
    char id[320]; /* "Pod", "Notebook.kubeflow.org": two groups may have a kind of one name */
    const char *group;
    const char *name;
    const char *version; /* these two are NULL for a custom kind, which discovery resolves */
    const char *resource;
    bool cluster_scoped;

    bool required;     /* a scan without it is incomplete */
    bool holds;        /* can hold or protect a claim */
    bool reaches;      /* can name a claim in any namespace */
    bool lends;        /* its claims count for the objects that use it */
    bool shared;       /* can be used from another namespace */
    bool must_resolve; /* a user named it, so its absence is more likely a slip than a fact */
    json_t *entries;
};

/* A label or annotation by which another tool is told to leave a claim alone. */
struct keep_mark {
    bool is_label;
    const char *key;
    const char *value; /* "" for any */
};

/* How one kind of PersistentVolume spells the place of its data. See docs/platforms.md. */
struct storage_row {
    const char *source; /* the key in the volume's spec */
    const char *driver; /* a pattern when the source is "csi", else NULL */
    const char *field;
    struct pcre2_real_code_8 *pattern; /* for that field; may be NULL */
    const char *store;
    const char *path;
    bool ignore_case;
    bool weak;
};

struct catalogue {
    struct kind *kinds; /* in the order in which they are listed */
    size_t count;
    json_t *marking; /* the entries that know a claim or a namespace by its marks */
    json_t *entries; /* all of them; they own the text that the structs point to */

    struct keep_mark *keep_marks;
    size_t keep_mark_count;
    json_t *ownership_marks; /* patterns of label and annotation keys */

    struct storage_row *storage_rows;
    size_t storage_row_count;
    json_t *storage_roots;    /* markers */
    json_t *storage_settings; /* patterns of attribute keys */
    json_t *is_setting;       /* remembers the answer for each key, as every volume repeats them */
};

/* `additions` is the policy's checked `platforms`. */
int catalogue_load(struct catalogue *catalogue, json_t *additions, struct error *err);
void catalogue_close(struct catalogue *catalogue);
#define scoped_catalogue __attribute__((cleanup(catalogue_close))) struct catalogue

/* NULL for a kind that is not read. */
const struct kind *catalogue_find(const struct catalogue *catalogue, const char *group,
                                  const char *name);

const struct kind *catalogue_find_id(const struct catalogue *catalogue, const char *id);

/* The quota key that counts this kind. A custom kind's plural is taken to be regular. */
char *catalogue_count_key(const struct kind *kind);

/* The kind of anything with `apiVersion` and `kind`: an object, or a reference to one. */
const struct kind *catalogue_kind_of(const struct catalogue *catalogue, const json_t *object);

/* True for a CSI attribute that unrelated volumes have in common. */
bool catalogue_is_setting(const struct catalogue *catalogue, const char *key);

/* A storage row's pattern, which must match a whole value. NULL if it is not valid. */
struct pcre2_real_code_8 *catalogue_compile(const char *pattern);

/* The format of one entry. */
extern const struct shape catalogue_entry_keys[];
shape_test catalogue_entry_test;
