/* Places pods one after another, as the scheduler would. */
#include "parts.h"

struct placement *placement_begin(struct pool *pool, struct node_map *map, const char *namespace,
                                  const struct wish *wish, const char *requests)
{
    size_t count = map->nodes.count;
    struct placement *placement = pool_alloc(pool, sizeof *placement);
    *placement = (struct placement){pool,
                                    map,
                                    namespace,
                                    wish,
                                    .shunned = pool_json(pool, json_object()),
                                    .fixed = pool_alloc(pool, count * sizeof(enum filter)),
                                    .placed = pool_alloc(pool, count * sizeof(int64_t))};
    node_map_count(map, requests, placement->requests, 1);
    placement->requests[RESOURCE_PODS] = 1000;
    map->steps += (int64_t)count;
    for (size_t i = 0; i < count && !node_map_is_spent(map); i++) {
        const struct node *node = &map->nodes.items[i];
        placement->fixed[i] = !node_matches_wish(node, wish) ? FILTER_SELECTOR
                              : node_untolerated(node, wish) ? FILTER_TAINT
                              : node_port_taken(node, wish)  ? FILTER_PORT
                                                             : FILTER_NONE;
    }
    terms_prepare(placement);
    return placement;
}

int64_t placement_free(const struct placement *placement, size_t node, size_t resource)
{
    return placement->map->nodes.items[node].free[resource] -
           placement->placed[node] * placement->requests[resource];
}

static int64_t room_on(const struct placement *placement, size_t node)
{
    int64_t room = placement->wish->ports.count ? 1 - placement->placed[node] : INT64_MAX;
    for (size_t i = 0; i < placement->map->resources.count && room > 0; i++)
        if (placement->requests[i] &&
            placement_free(placement, node, i) / placement->requests[i] < room)
            room = placement_free(placement, node, i) / placement->requests[i];
    return room;
}

enum filter placement_filter(const struct placement *placement, size_t node, json_t *volumes)
{
    for_each_item (terms, volumes)
        if (!node_matches_terms(&placement->map->nodes.items[node], terms))
            return FILTER_VOLUME;
    if (placement->fixed[node] != FILTER_NONE)
        return placement->fixed[node];
    if (placement->wish->ports.count && placement->placed[node])
        return FILTER_PORT;
    enum filter filter = terms_filter(placement, node);
    return filter != FILTER_NONE || room_on(placement, node) > 0 ? filter : FILTER_RESOURCES;
}

size_t placement_choice(const struct placement *placement, json_t *volumes)
{
    size_t count = 0;
    for (size_t i = 0; i < placement->map->nodes.count; i++)
        count += placement_filter(placement, i, volumes) >= FILTER_RESOURCES;
    return count;
}

/* The scheduler prefers the node that stays emptiest. */
static double score(const struct placement *placement, size_t node)
{
    const struct node *own = &placement->map->nodes.items[node];
    return (double)(placement_free(placement, node, RESOURCE_CPU) -
                    placement->requests[RESOURCE_CPU]) /
               (double)(own->cpu + 1) +
           (double)(placement_free(placement, node, RESOURCE_MEMORY) -
                    placement->requests[RESOURCE_MEMORY]) /
               (double)(own->memory + 1);
}

static bool place_one(struct placement *placement, json_t *volumes)
{
    size_t count = placement->map->nodes.count;
    size_t best = count;
    placement->map->steps += (int64_t)count;
    for (size_t i = 0; i < count; i++)
        if (placement_filter(placement, i, volumes) == FILTER_NONE &&
            (best == count || score(placement, i) > score(placement, best)))
            best = i;
    if (best == count)
        return false;
    placement->placed[best]++;
    terms_count_own(placement, best);
    return true;
}

int64_t placement_place(struct placement *placement, json_t *volumes, int64_t count)
{
    enum { FEW = 200 };
    int64_t placed = 0;
    /* Where pods take no notice of each other, their order does not change how many fit. */
    for (size_t i = 0;
         count > FEW && placement->terms.count == 0 && i < placement->map->nodes.count; i++) {
        int64_t room =
            placement_filter(placement, i, volumes) == FILTER_NONE ? room_on(placement, i) : 0;
        room = room < count - placed ? room : count - placed;
        placement->placed[i] += room;
        placed += room;
    }
    while (placed < count && !node_map_is_spent(placement->map) && place_one(placement, volumes))
        placed++;
    return placed;
}

void placement_commit(const struct placement *placement)
{
    for (size_t i = 0; i < placement->map->nodes.count; i++) {
        struct node *node = &placement->map->nodes.items[i];
        for (size_t resource = 0; resource < placement->map->resources.count; resource++)
            node->free[resource] = placement_free(placement, i, resource);
        for_each (port, placement->wish->ports)
            if (placement->placed[i])
                *list_add(placement->map->pool, node->ports) =
                    pool_copy(placement->map->pool, *port);
    }
}

bool placement_fits_without(const struct placement *placement, const char *node,
                            struct texts requests)
{
    size_t place = (size_t)(node_map_find(placement->map, node) - placement->map->nodes.items);
    int64_t freed[RESOURCE_LIMIT] = {[RESOURCE_PODS] = 1000 * (int64_t)requests.count};
    for_each (lines, requests)
        node_map_count(placement->map, *lines, freed, 1);
    for (size_t i = 0; i < placement->map->resources.count; i++)
        if (placement->requests[i] &&
            placement->requests[i] - placement_free(placement, place, i) > freed[i])
            return false;
    return true;
}
