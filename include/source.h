/* Hands the objects of a cluster, or of dumps of one, to a sink, and says what was covered. */
#pragma once

#include "kube.h"

enum coverage_status {
    COVERAGE_FAILED,
    COVERAGE_LISTED,
    COVERAGE_ABSENT,
    COVERAGE_NOT_IN_DUMP,
    COVERAGE_SKIPPED, /* of a rule */
    COVERAGE_REFUSED, /* stored as failed */
};
extern const char *const coverage_status_names[];

/* In place of a namespace: all those that -n did not name. */
#define OTHER_NAMESPACES "*"

/* Between begin and end, discard forgets all that was taken since begin. */
enum list_step { LIST_BEGIN, LIST_DISCARD, LIST_END };

struct search_coverage {
    const char *kind, *namespace;
    const char *error;   /* the next two are set only with this */
    const char *rule;    /* of RBAC, where that is what is missing */
    bool may_name_claim; /* so nothing is deleted unattended */
};

/* Takes what a source reads, and tells it what is wanted. */
/* Where the Events of cluster-scoped objects are. */
#define VOLUME_EVENTS_NAMESPACE "default"

struct sink {
    const struct catalogue *catalogue;
    const struct scope *scope;
    bool holders_only;        /* only the kinds that can hold or protect a claim */
    bool pods_optional;       /* a dump without pods is no failure */
    bool wants_volume_events; /* it sets this on seeing a volume whose deletion lingers */
    /* It sets these on seeing a pod with no place: the Nodes with all pods, and what autoscalers
     * and queues say. */
    bool wants_nodes, wants_queue_events;
    bool wants_outside_claims; /* in spite of -n; a volume that is taken may set it */
    /* In spite of -n, the search covers all namespaces; and with the above, so does every holder.
     */
    bool looks_around;

    /* The keys of that kind which need not be parsed, or not in full. */
    void (*abridge)(const struct kind *kind, struct pager *pager);
    /* Fails only for what is no object at all. */
    int (*take)(struct sink *sink, const struct kind *kind, json_t *object, struct error *err);
    void (*list)(struct sink *sink, enum list_step step);
    /* An empty `namespace` is the whole cluster. A `problem` is logged at once. */
    void (*cover)(struct sink *sink, const struct kind *kind, const char *namespace,
                  enum coverage_status status, const char *problem);
    /* The same for a kind that is searched. */
    void (*cover_search)(struct sink *sink, const struct search_coverage *coverage);
    /* Whether the Nodes and the pods of all namespaces were read; `problem` may be NULL even if
     * not. */
    void (*cover_nodes)(struct sink *sink, bool whole, const char *problem);
    void (*skip_file)(struct sink *sink, const char *path);
    /* Fails once the sink can store nothing more. */
    int (*check)(struct sink *sink, struct error *err);
};

struct source {
    struct origin origin; /* a dump's gains its uid while it is read */

    /* Hands over every object, and the coverage. A list that fails is coverage, not an error. */
    int (*read)(struct source *source, struct sink *sink, struct error *err);
    void (*close)(struct source *source);
};

/* The connection must outlive the source. */
struct source *source_open_cluster(const struct connection *connection);

/* Each path is a file, a folder or "-". */
struct source *source_open_dumps(struct texts paths);

static inline void source_drop(struct source **source)
{
    if (*source)
        (*source)->close(*source);
}
#define scoped_source __attribute__((cleanup(source_drop))) struct source

/* Reads objects from what kubectl get prints, or from manifests. */

struct dump_reader {
    const struct catalogue *catalogue;
    const char *noun;              /* "dump" or "file", for messages */
    const char *default_namespace; /* for a namespaced object that has none */
    int (*object)(void *context, const struct kind *kind, json_t *object, struct error *err);
    void (*skip_file)(void *context, const char *path); /* of a folder; it holds no object */
    /* A folder's file of one custom kind, such as labs.example.com, cannot be read. May be NULL. */
    void (*lose_kind)(void *context, const char *resource, const char *problem);
    /* A collector says that it could not list a kind in a namespace. It is set with the last. */
    void (*lose_list)(void *context, const struct kind *kind, const char *namespace,
                      const char *problem);
    void *context;
    bool searches; /* objects of the kinds that are searched are handed over too */

    /* Sets of kind ids for the reader to fill, or NULL. */
    json_t *kinds_seen;
    json_t *cut_short; /* with the file that had a continue token */
};

/* Each path is a file, a folder or "-". Other kinds are passed over. */
int dump_read(const struct dump_reader *reader, struct texts paths, struct error *err);

/* Asks a JupyterHub for its users. */

struct hub_user {
    const char *name;
    int64_t last_activity, created; /* 0 where the Hub does not say */
    bool running;                   /* one of their servers is */
};
NAMED_LIST(hub_users, struct hub_user);

/* Fails unless the Hub answers. `missing` gains the scopes that we read with and the token lacks.
 */
int hub_check_scopes(struct pool *pool, const struct hub *hub, struct texts *missing,
                     struct error *err);

/* Fails unless the answer is sure to have every user. */
int hub_list_users(struct pool *pool, const struct hub *hub, struct hub_users *users,
                   struct error *err);

/* Adds the Authorization header for the token in that file. */
int token_header(struct pool *pool, struct texts *headers, const char *scheme, const char *path,
                 struct error *err);

enum measure { MEASURE_MOUNTED_AT, MEASURE_RUNNING_AT, MEASURE_USED, MEASURE_CAPACITY, MEASURES };
typedef void measure_taker(void *context, struct object_meta claim, enum measure measure,
                           int64_t value);

/* One query for each measure. Times are rounded up to the hour. */
int prometheus_read(const struct prometheus_settings *settings, int64_t now, measure_taker *take,
                    void *context, struct error *err);
