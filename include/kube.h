/* Talks to the API server: logs in, discovers, lists. It refuses to write until told that it may.
 */
#pragma once

#include "config.h"

/* Requests to the API server, with verified TLS, timeouts and bounded retries. */

struct http;

/* `access` is from kubeconfig_resolve. Sends nothing yet. */
struct http *http_open(json_t *access, int64_t timeout_ms, struct error *err);
void http_close(struct http **http);
#define scoped_http __attribute__((cleanup(http_close))) struct http

/* These two are asked with a POST, but store nothing, and so count as reads. */
#define HTTP_IDENTITY_REVIEW "/apis/authentication.k8s.io/v1/selfsubjectreviews"
#define HTTP_ACCESS_REVIEW "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"

/* Until this is called, all but reads are refused before a byte is sent. */
void http_allow_writes(struct http *http);

/* How far this machine's clock was ahead of the last Date header; false if none has come. */
bool http_clock_skew(const struct http *http, int64_t *seconds);

struct http_request {
    const char *method; /* NULL for GET; only a read is ever sent twice */
    const char *path;   /* with its query, escaped */
    const char *accept;
    const char *content_type;
    const char *body;
    struct texts headers; /* whole ones, for a server other than Kubernetes' */
    size_t limit_bytes;   /* of the answer; 0 for the most that is ever taken */
    int64_t send_by_ms;   /* by the monotonic clock, or 0. If its turn comes later, it fails with
                             HTTP_TOO_LATE */
    bool impatient; /* an extension of the server answers it, and may hang: it is given up early */
};

enum { HTTP_TOO_LATE = -1 }; /* as a status */

struct http_response {
    long status;  /* 0 when no whole answer came */
    FILE *body;   /* a temporary file unless it is small, so that no answer has to fit in memory */
    char *buffer; /* of that file */
    bool timed_out, too_large;
};

void http_response_close(struct http_response *response);
#define scoped_response __attribute__((cleanup(http_response_close))) struct http_response

/* Anything but a 2xx is an error, which quotes the server's message. */
int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err);

NAMED_LIST(http_requests, struct http_request);

/* For a request that failed, `response` is NULL and `err` says why. A failure ends the batch. */
typedef int http_answer_function(void *context, size_t index, const struct http_response *response,
                                 struct error *err);

/* Sends several at once, and hands over the answers in the order of the requests. */
int http_send_each(struct http *http, struct http_requests requests, http_answer_function *take,
                   void *context, struct error *err);

/* The small answer to `path`, parsed whole. With no `response`, it leaves `err` as it is. */
json_t *http_parse(const struct http_response *response, const char *path, struct error *err);

/* A small answer, parsed whole. `status` may be NULL. */
json_t *http_get_json(struct http *http, const char *path, const char *accept, long *status,
                      struct error *err);

/* The same for any request. */
json_t *http_send_json(struct http *http, const struct http_request *request, long *status,
                       struct error *err);

/* That in two halves, so that several can be under way. The request's strings must last until the
 * second. */
struct transfer *transfer_start(struct http *http, const struct http_request *request);
json_t *transfer_finish_json(struct transfer **transfer, const char *path, long *status,
                             struct error *err);

/* Makes text safe as one part of a path or query. */
char *http_escape(const char *text);

/* An API server that has answered, accepted the login, and said which cluster it is. */

enum source_type { SOURCE_CLUSTER, SOURCE_DUMP };
extern const char *const source_type_names[];

/* Where objects come from, as far as that is known. */
struct origin {
    enum source_type source;
    const char *cluster, *context, *server;
    const char *uid; /* of kube-system */
};
layout_function origin_layout;

struct connection {
    struct pool pool;
    struct http *http;
    json_t *groups;         /* for discovery_locate */
    json_t *harmless_kinds; /* for schema_may_name_claim */
    struct origin origin;
};

/* `access` is from kubeconfig_resolve. */
int connection_open(struct connection *connection, json_t *access, int64_t timeout_ms,
                    struct error *err);
void connection_close(struct connection *connection);
#define scoped_connection __attribute__((cleanup(connection_close))) struct connection

/* Asks the API server which kinds it serves, and where. */

struct endpoint {
    char prefix[400]; /* "/apis/kubeflow.org/v1" */
    char resource[128];
    bool namespaced;
};

enum presence { PRESENCE_SERVED, PRESENCE_ABSENT, PRESENCE_UNKNOWN };

/* The server's groups: one request. It is the first of a scan, so it also tests the login. */
json_t *discovery_fetch(struct http *http, struct error *err);

/* An old server is asked again for the kind's group. `err` says why a presence is unknown. */
enum presence discovery_locate(struct http *http, json_t *groups, const struct kind *kind,
                               struct endpoint *endpoint, struct error *err);

/* A namespaced kind that is searched. */
struct searchable {
    struct kind kind; /* where a group's kinds are not known, its name is "*" */
    struct endpoint endpoint;
    const char *problem; /* why they are not */
};
NAMED_LIST(searchables, struct searchable);

/* All that catalogue_searches takes, group by group. An old server is asked for each group. */
struct searchables discovery_searchable(struct pool *pool, const struct connection *connection,
                                        const struct catalogue *catalogue);

/* Reads the published schemas of these kinds: one request for each group, several at once. */
void schema_fetch(const struct connection *connection, struct searchables kinds);

/* False only if the kind's schema was fetched, and has no room for a claim. */
bool schema_may_name_claim(const struct connection *connection,
                           const struct searchable *searchable);

/* Reads one list from the API server, page by page. */

struct pager {
    const char *path;     /* of the list, with no query */
    const char *selector; /* a field selector, or NULL */
    const char *kind;     /* of the items; an answer of another kind is a fault */
    const char *const *unread, *const *flattened; /* as in struct document_visitor */
    bool metadata_only;                           /* the server may leave out all the rest */

    bool leads; /* every other list of its queue must be of a later moment */
    /* Makes it impatient. Once a list of that group has timed out, no other is begun. */
    const char *impatient_group;

    int (*item)(void *context, json_t *item, struct error *err);
    /* Forgets every item so far: the list starts again, or has failed. */
    void (*discard)(void *context);
    void *context;

    long status; /* out: the last HTTP status; 0 when no whole answer came */
};

int pager_read(struct http *http, struct pager *pager, struct error *err);

/* Lists that are read one at a time, while those that come later are fetched ahead. */

struct list_queue;

struct list_queue *list_queue_open(struct http *http);
void list_queue_close(struct list_queue **queue);
#define scoped_list_queue __attribute__((cleanup(list_queue_close))) struct list_queue

/* Copies what the request needs, and sends nothing yet. Add the lists that lead first. */
void list_queue_add(struct list_queue *queue, const struct pager *pager);

/* As pager_read. It gives up the lists that were added before this one, which need not have been.
 */
int list_queue_read(struct list_queue *queue, struct pager *pager, struct error *err);

/* Finds out where the cluster is and how to log in, as kubectl would. It sends nothing. */

/*
 * Tries `path`, $KUBECONFIG, ~/.kube/config and the pod's service account, in that order; `path`
 * and `context` may be NULL. The result has:
 *
 *   contextName, clusterName, server (with no password or last slash),
 *   cluster and user: the kubeconfig's entries, with paths made whole,
 *   authority, certificate and key: PEM text, where given.
 */
json_t *kubeconfig_resolve(const char *path, const char *context, struct error *err);

/* Reads the PEM text that the entries name. Only a command that connects needs it. */
int kubeconfig_read_certificates(json_t *access, struct error *err);

/* What stranded needs to be allowed, whether it is, and the RBAC that would allow the rest. */

enum purpose { PURPOSE_SCAN, PURPOSE_CLEAN };
extern const char *const purpose_names[];

struct need {
    enum purpose purpose;
    const char *verb, *group, *resource;
    const char *namespace; /* NULL for the whole cluster */
    bool required;         /* a scan without it is incomplete */
    const char *searched;  /* the id of its kind, if that is one which is searched */
    bool allowed;
};

struct survey {
    LIST(struct need) needs;
    struct texts platforms; /* those that are installed */
    struct texts problems;
    struct texts unsearched; /* the kinds that cannot be listed, and could name a claim */
};

/* What a write needs: verbs with spaces between them, and perhaps a subresource. */
struct grants {
    struct grant {
        const struct kind *kind;
        const char *verbs, *subresource;
    } each[5];
};
NAMED_LIST(grant_list, struct grant);

/* With `namespaces`, what is namespaced is asked about in each of them. NULL on failure. */
const struct survey *permissions_survey(struct pool *pool, const struct connection *connection,
                                        const struct catalogue *catalogue, struct texts namespaces,
                                        struct grant_list cleaning, struct error *err);

/* The user as the server sees it: {username, groups}. */
json_t *permissions_identity(const struct connection *connection, struct error *err);

/* YAML that grants `user` what one purpose lacks; empty if it lacks nothing. */
char *permissions_rbac(const struct survey *survey, enum purpose purpose, const char *user);

/* All that a scan needs, as the chart's rbac.extraRules; empty if it lacks nothing. */
char *permissions_chart_values(const struct survey *survey);
