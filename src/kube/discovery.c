#include "kube.h"

static const char aggregated[] =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/* Both forms of discovery become {group: [{version, resources, freshness}]}, best version first. */
json_t *discovery_fetch(struct http *http, struct error *err)
{
    scoped_json *answer = http_get_json(http, "/apis", aggregated, NULL, err);
    if (!answer)
        return NULL;
    bool is_aggregated = field_is(answer, "kind", "APIGroupDiscoveryList");
    json_t *listed = field(answer, is_aggregated ? "items" : "groups");
    /* Every server has some; with none, each platform would pass for uninstalled. */
    if ((!is_aggregated && !field_is(answer, "kind", "APIGroupList")) ||
        json_array_size(listed) == 0) {
        error_write(
            err, "the answer to /apis is no list of API groups; is this a Kubernetes API server?");
        return NULL;
    }
    json_t *groups = json_pack("{s[{ss}]}", "", "version", "v1");
    for_each_item (group, listed) {
        json_object_set(groups, field_string(group, is_aggregated ? "metadata.name" : "name"),
                        field(group, "versions"));
        for_each_item (version, field(group, "versions"))
            set_flag(version, "known", is_aggregated);
    }
    return groups;
}

static void set_prefix(struct endpoint *endpoint, const char *group, const char *version)
{
    scoped_text *escaped = http_escape(version);
    snprintf(endpoint->prefix, sizeof endpoint->prefix, "/%s%s/%s", *group ? "apis/" : "api", group,
             escaped);
}

/* With no `answer`, `problem` says why. */
static void note_resources(json_t *version, const char *prefix, const json_t *answer,
                           const struct error *problem)
{
    if (!answer) {
        set_format(version, "failure", "discovering %s: %s", prefix, problem->message);
    } else if (!field_is(answer, "kind", "APIResourceList") ||
               !field_is(answer, "groupVersion", prefix + strlen("/apis/"))) {
        /* Another group's list would make each kind of this one pass for uninstalled. */
        set_format(version, "failure", "the answer to %s is no list of its resources", prefix);
    } else {
        set_copy(version, "resources", field(answer, "resources"));
        set_flag(version, "known", true);
    }
}

static bool is_unasked(const json_t *version)
{
    return !field_true(version, "known") && !field(version, "failure");
}

static int fetch_resources(struct http *http, json_t *version, const char *prefix,
                           struct error *err)
{
    if (field_is(version, "freshness", "Stale"))
        return error_set(err, "discovery says that %s is stale: its API service does not answer",
                         prefix);
    if (is_unasked(version)) {
        scoped_json *answer = http_get_json(http, prefix, NULL, NULL, err);
        note_resources(version, prefix, answer, err);
    }
    return field_true(version, "known") ? 0
                                        : error_set(err, "%s", field_string(version, "failure"));
}

/* Gives the name of the resource's kind, or NULL for a subresource. */
static const char *read_resource(const json_t *resource, struct endpoint *endpoint)
{
    const char *plural = text_or(field_text(resource, "resource"), field_string(resource, "name"));
    if (strchr(plural, '/'))
        return NULL;
    scoped_text *escaped = http_escape(plural);
    snprintf(endpoint->resource, sizeof endpoint->resource, "%s", escaped);
    endpoint->namespaced =
        field_is(resource, "scope", "Namespaced") || field_true(resource, "namespaced");
    return text_or(field_text(resource, "responseKind.kind"), field_text(resource, "kind"));
}

static bool find_resource(const json_t *version, const struct kind *kind, struct endpoint *endpoint)
{
    for_each_item (resource, field(version, "resources")) {
        struct endpoint candidate = *endpoint;
        if (text_equal(read_resource(resource, &candidate), kind->name)) {
            *endpoint = candidate;
            return true;
        }
    }
    return false;
}

enum presence discovery_locate(struct http *http, json_t *groups, const struct kind *kind,
                               struct endpoint *endpoint, struct error *err)
{
    if (kind->version) {
        set_prefix(endpoint, kind->group, kind->version);
        snprintf(endpoint->resource, sizeof endpoint->resource, "%s", kind->resource);
        endpoint->namespaced = !kind->cluster_scoped;
        return PRESENCE_SERVED;
    }
    enum presence presence = PRESENCE_ABSENT;
    for_each_item (version, json_object_get(groups, kind->group)) {
        set_prefix(endpoint, kind->group, field_string(version, "version"));
        if (fetch_resources(http, version, endpoint->prefix, err) < 0)
            presence = PRESENCE_UNKNOWN;
        else if (find_resource(version, kind, endpoint))
            return PRESENCE_SERVED;
    }
    return presence;
}

static struct searchable *add_searchable(struct pool *pool, struct searchables *all, const char *id,
                                         struct endpoint endpoint)
{
    struct searchable *added = list_add(pool, *all);
    *added = (struct searchable){kind_parse(pool, pool_copy(pool, id)), endpoint, NULL};
    added->kind.searched = true;
    added->kind.resource = pool_copy(pool, text_or(endpoint.resource, NULL));
    added->kind.cluster_scoped = !endpoint.namespaced;
    return added;
}

/* A kind is served under each version of its group that has it, and the first is the best. */
static void add_group(struct pool *pool, struct searchables *all, struct http *http,
                      const struct catalogue *catalogue, const char *group, json_t *versions)
{
    scoped_text *whole_group = text_format("*.%s", group);
    scoped_json *seen = json_object();
    for_each_item (version, catalogue_searches(catalogue, whole_group) ? versions : NULL) {
        struct endpoint endpoint = {.namespaced = true};
        struct error problem;
        set_prefix(&endpoint, group, field_string(version, "version"));
        if (fetch_resources(http, version, endpoint.prefix, &problem) < 0) {
            add_searchable(pool, all, whole_group, endpoint)->problem =
                pool_copy(pool, problem.message);
            return;
        }
        for_each_item (resource, field(version, "resources")) {
            const char *name = read_resource(resource, &endpoint);
            scoped_text *id = text_format("%s.%s", text_or(name, ""), group);
            if (name && array_has_text(field(resource, "verbs"), "list") &&
                !json_object_get(seen, id) && catalogue_searches(catalogue, id)) {
                add_searchable(pool, all, id, endpoint);
                set_flag(seen, id, true);
            }
        }
    }
}

struct unasked {
    struct http_requests requests;
    LIST(json_t *) versions;
};

static int take_resources(void *context, size_t index, const struct http_response *response,
                          struct error *err)
{
    const struct unasked *unasked = context;
    const char *prefix = unasked->requests.items[index].path;
    scoped_json *answer = http_parse(response, prefix, err);
    note_resources(unasked->versions.items[index], prefix, answer, err);
    return 0;
}

static bool has_kind_of(const struct catalogue *catalogue, const char *group)
{
    for (size_t i = 0; i < catalogue->count; i++)
        if (!catalogue->kinds[i].version && text_equal(catalogue->kinds[i].group, group))
            return true;
    return false;
}

/* A server without aggregated discovery is asked about several groups at once. */
static void fetch_searched_groups(const struct connection *connection,
                                  const struct catalogue *catalogue)
{
    scoped_pool pool = {0};
    struct unasked unasked = {0};
    const char *group = NULL;
    json_t *versions = NULL;
    json_object_foreach (connection->groups, group, versions) {
        bool searched = *group && catalogue_searches(catalogue, pool_format(&pool, "*.%s", group));
        for_each_item (version, searched ? versions : NULL) {
            if (!is_unasked(version))
                continue;
            struct endpoint endpoint;
            set_prefix(&endpoint, group, field_string(version, "version"));
            *list_add(&pool, unasked.versions) = version;
            *list_add(&pool, unasked.requests) =
                (struct http_request){.path = pool_copy(&pool, endpoint.prefix),
                                      .impatient = !has_kind_of(catalogue, group)};
        }
    }
    struct error problem;
    http_send_each(connection->http, unasked.requests, take_resources, &unasked, &problem);
}

struct searchables discovery_searchable(struct pool *pool, const struct connection *connection,
                                        const struct catalogue *catalogue)
{
    fetch_searched_groups(connection, catalogue);
    struct searchables all = {0};
    const char *group = NULL;
    json_t *versions = NULL;
    json_object_foreach (connection->groups, group, versions)
        if (*group)
            add_group(pool, &all, connection->http, catalogue, group, versions);
    struct endpoint endpoint;
    struct error unused;
    if (catalogue_searches(catalogue, kind_pod_template.id) &&
        discovery_locate(connection->http, connection->groups, &kind_pod_template, &endpoint,
                         &unused) == PRESENCE_SERVED)
        add_searchable(pool, &all, kind_pod_template.id, endpoint);
    return all;
}
