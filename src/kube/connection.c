#include "kube.h"

const char *const source_type_names[] = {"cluster", "dump", NULL};

LAYOUT(origin, ENUM(source, source_type_names), MEMBER(cluster), MEMBER(context), MEMBER(server),
       MEMBER(uid));

/* Only a refusal may leave the uid unknown, for the cluster then passes for another. */
static int identify(struct connection *connection, struct error *err)
{
    long status = 0;
    scoped_json *list = http_get_json(
        connection->http, "/api/v1/namespaces?fieldSelector=metadata.name%3Dkube-system", NULL,
        &status, err);
    if (!list)
        return status == 403 ? 0 : error_wrap(err, "reading namespace kube-system");
    if (!field_is(list, "kind", "NamespaceList"))
        return error_set(err, "reading namespace kube-system: the answer is not a NamespaceList");
    for_each_item (namespace, field(list, "items"))
        if (field_is(namespace, "metadata.name", "kube-system"))
            connection->origin.uid =
                pool_copy(&connection->pool, text_or(field_text(namespace, "metadata.uid"), NULL));
    return 0;
}

int connection_open(struct connection *connection, json_t *access, int64_t timeout_ms,
                    struct error *err)
{
    /* Without temporary files, only the smallest lists could be read. */
    scoped_file *trial = spool_open(err);
    *connection = (struct connection){.http = trial ? http_open(access, timeout_ms, err) : NULL};
    if (!connection->http)
        return -1;
    pool_json(&connection->pool, json_incref(access));
    connection->harmless_kinds = pool_json(&connection->pool, json_object());
    connection->origin = (struct origin){.cluster = field_text(access, "clusterName"),
                                         .context = field_text(access, "contextName"),
                                         .server = field_text(access, "server")};
    connection->groups = discovery_fetch(connection->http, err);
    if (!connection->groups || identify(connection, err) < 0)
        return error_wrap(err, "cannot connect to %s", field_string(access, "server"));
    return 0;
}

void connection_close(struct connection *connection)
{
    http_close(&connection->http);
    json_decref(connection->groups);
    pool_clear(&connection->pool);
}
