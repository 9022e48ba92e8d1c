/* Where a snapshot's objects come from: a cluster, or dumps of one. */
#pragma once

#include "connection.h"
#include "error.h"
#include "intake.h"

#include <jansson.h>

struct source {
    /*
     * {source: "cluster" or "dump", cluster, context, server, uid (of kube-system)}, as far as
     * known. A cluster's is whole at once; a dump's gains its uid while it is read.
     */
    json_t *origin;

    /* Hands over every object, and the coverage. A list that fails is coverage, not an error. */
    int (*read)(struct source *source, struct intake *intake, struct error *err);
    void (*close)(struct source *source);
};

/* The connection must outlive the source. */
struct source *source_open_cluster(const struct connection *connection);

/* Each path is a file, a folder or "-". */
struct source *source_open_dumps(json_t *paths);

static inline void source_drop(struct source **source)
{
    if (*source)
        (*source)->close(*source);
}
#define scoped_source __attribute__((cleanup(source_drop))) struct source
