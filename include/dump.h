/* Reads objects from what kubectl get prints, or from manifests. */
#pragma once

#include "catalogue.h"

struct dump_reader {
    const struct catalogue *catalogue;
    const char *noun;              /* "dump" or "file", for messages */
    const char *default_namespace; /* for a namespaced object that has none */
    int (*object)(void *context, const struct kind *kind, json_t *object, struct error *err);
    void *context;

    /* The caller's objects, which gain a key for each kind id. */
    json_t *kinds_seen;
    json_t *cut_short; /* the file whose list had a continue token; under "" for a list of mixed
                          kinds */
};

/*
 * Each path is a file, a folder or "-". Objects of kinds that the catalogue lacks are passed over.
 */
int dump_read(const struct dump_reader *reader, json_t *paths, struct error *err);
