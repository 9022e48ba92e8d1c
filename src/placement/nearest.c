/* Says what keeps a pod from the nodes that come nearest. */
#include "parts.h"

enum { NAMED_NODE_LIMIT = 20 };

struct miss {
    struct placement *placement;
    struct pool *pool;
    enum filter filter; /* the last that any node reaches */
    LIST(size_t) nodes; /* that reach it */
    const char *them;   /* in words */
    bool one;
};

static const char *amount_words(struct pool *pool, const char *resource, int64_t milli)
{
    if (text_equal(resource, "cpu"))
        return pool_format(pool, "%g", (double)milli / 1000);
    if (text_equal(resource, "memory") || strstr(resource, "storage"))
        return pool_format(pool, milli < 1000LL << 30 ? "%.0f MiB" : "%.4g GiB",
                           (double)milli / 1000 / (milli < 1000LL << 30 ? 1 << 20 : 1 << 30));
    return pool_copy(pool, quantity_format((quantity)milli * (QUANTITY_ONE / 1000), resource).text);
}

static const char *short_of_resources(const struct miss *miss)
{
    const struct placement *placement = miss->placement;
    char *all_short = NULL;
    scoped_text *some_short = NULL;
    for (size_t i = 0; i < placement->map->resources.count; i++) {
        const char *resource = placement->map->resources.items[i];
        int64_t needed = placement->requests[i];
        int64_t most = 0;
        int64_t least = INT64_MAX;
        for_each (node, miss->nodes) {
            int64_t free = placement_free(placement, *node, i);
            most = free > most ? free : most;
            least = free < least ? free : least;
        }
        if (needed && least < needed)
            text_append(&some_short, " or ", "%s",
                        i == RESOURCE_PODS ? "room for a pod" : resource);
        if (most < needed && i == RESOURCE_PODS)
            text_append(&all_short, ", and ", "no room for another pod");
        else if (most < needed)
            text_append(&all_short, ", and ", "%s%s of the %s %s%s that it needs",
                        miss->one ? "" : "at most ", amount_words(miss->pool, resource, most),
                        amount_words(miss->pool, resource, needed), i != RESOURCE_CPU ? "of " : "",
                        i != RESOURCE_CPU ? resource
                        : needed == 1000  ? "CPU"
                                          : "CPUs");
    }
    return all_short ? pool_format(miss->pool, "%s %s %s", miss->them, miss->one ? "has" : "have",
                                   pool_take(miss->pool, all_short))
                     : pool_format(miss->pool, "each of %s is short of %s", miss->them, some_short);
}

static const char *volume_out_of_reach(const struct miss *miss, json_t *volumes)
{
    for_each_item (terms, volumes) {
        bool is_reached = false;
        for_each (node, miss->placement->map->nodes)
            is_reached |= node_matches_terms(node, terms);
        const json_t *term = json_array_get(terms, 0);
        const json_t *tie = json_array_get(
            field(term, field(term, "matchExpressions") ? "matchExpressions" : "matchFields"), 0);
        const char *key = field_string(tie, "key");
        const char *values = pool_take(miss->pool, array_join(field(tie, "values"), " or "));
        if (!is_reached)
            return text_ends_with(key, "hostname") || text_ends_with(key, "node") ||
                           text_equal(key, "metadata.name")
                       ? pool_format(miss->pool,
                                     "its volume is tied to %.300s, which no longer exists", values)
                       : pool_format(miss->pool,
                                     "its volume is tied to %.300s=%.300s, where there is no node",
                                     key, values);
    }
    return "its volumes are tied to different nodes or zones";
}

static const char *tainted(const struct miss *miss)
{
    struct texts keys = {0};
    for_each (node, miss->nodes)
        if (keys.count < NAMED_NODE_LIMIT)
            texts_add_once(miss->pool, &keys,
                           field_string(node_untolerated(&miss->placement->map->nodes.items[*node],
                                                         miss->placement->wish),
                                        "key"));
    if (keys.count == 1 && text_ends_with(keys.items[0], "/unschedulable"))
        return pool_format(miss->pool, "%s %s cordoned", miss->them, miss->one ? "is" : "are");
    return pool_format(miss->pool, "%s %s a taint that it does not tolerate: %s", miss->them,
                       miss->one ? "has" : "have", pool_take(miss->pool, texts_join(keys, ", ")));
}

static const char *words_for(const struct miss *miss, json_t *volumes)
{
    const struct placement *placement = miss->placement;
    const char *port = text_or(
        node_port_taken(&placement->map->nodes.items[miss->nodes.items[0]], placement->wish),
        placement->wish->ports.count ? placement->wish->ports.items[0] : "/");
    switch (miss->filter) {
    case FILTER_VOLUME:
        return volume_out_of_reach(miss, volumes);
    case FILTER_SELECTOR:
        return json_array_size(volumes)
                   ? "no node that its volume allows matches its node selector and affinity"
                   : "no node matches its node selector and affinity";
    case FILTER_TAINT:
        return tainted(miss);
    case FILTER_PORT:
        return pool_format(miss->pool, "host port %ld is taken on %s",
                           strtol(strchr(port, '/') + 1, NULL, 10), miss->them);
    case FILTER_AFFINITY:
        return pool_format(miss->pool, "its pod affinity finds no pod near %s", miss->them);
    case FILTER_ANTI_AFFINITY:
        return pool_format(miss->pool, "pod anti-affinity keeps it from %s", miss->them);
    case FILTER_SPREAD:
        return pool_format(miss->pool, "its topology spread constraint keeps it from %s",
                           miss->them);
    case FILTER_RESOURCES:
    case FILTER_NONE:
        break;
    }
    return short_of_resources(miss);
}

struct nearest placement_nearest(struct placement *placement, json_t *volumes)
{
    const struct node_map *map = placement->map;
    struct miss miss = {placement, placement->pool, .filter = FILTER_VOLUME};
    struct nearest nearest = {.known = !node_map_is_spent(map),
                              .cause = CAUSE_INSUFFICIENT_RESOURCES,
                              .text = "the cluster has no node"};
    for (size_t i = 0; nearest.known && i < map->nodes.count; i++) {
        enum filter filter = placement_filter(placement, i, volumes);
        nearest.autoscaled |= filter > FILTER_TAINT && map->nodes.items[i].facts.autoscaled;
        if (filter > miss.filter)
            miss.nodes.count = 0;
        if (filter >= miss.filter)
            *list_add(miss.pool, miss.nodes) = i;
        miss.filter = filter > miss.filter ? filter : miss.filter;
    }
    if (miss.nodes.count == 0)
        return nearest;
    miss.one = miss.nodes.count == 1;
    miss.them = miss.one
                    ? pool_format(miss.pool, "the one node that it may use, %s,",
                                  map->nodes.items[miss.nodes.items[0]].facts.name)
                    : pool_format(miss.pool, "the %zu nodes that it may use", miss.nodes.count);
    const char *text = words_for(&miss, volumes);
    nearest.text =
        pool_format(miss.pool, "%.*s", (int)strlen(text) - text_ends_with(text, ","), text);
    nearest.cause = miss.filter == FILTER_VOLUME      ? CAUSE_STORAGE
                    : miss.filter == FILTER_RESOURCES ? CAUSE_INSUFFICIENT_RESOURCES
                                                      : CAUSE_SCHEDULING_CONSTRAINTS;
    for_each (node, miss.nodes)
        if (miss.filter == FILTER_RESOURCES && nearest.nodes.count < NAMED_NODE_LIMIT)
            *list_add(miss.pool, nearest.nodes) = map->nodes.items[*node].facts.name;
    return nearest;
}
