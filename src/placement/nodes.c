/* The nodes, and the filters that need nothing but one node. */
#include "parts.h"

/* About two seconds. */
enum { STEP_LIMIT = 30000000 };

struct node_map *node_map_new(struct pool *pool)
{
    static const char *const first[] = {
        [RESOURCE_PODS] = "pods", [RESOURCE_CPU] = "cpu", [RESOURCE_MEMORY] = "memory"};
    struct node_map *map = pool_alloc(pool, sizeof *map);
    map->pool = pool;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        *list_add(pool, map->resources) = first[i];
    return map;
}

bool node_map_is_spent(const struct node_map *map)
{
    return map->steps > STEP_LIMIT;
}

/* Those beyond the limit share the last place, where nothing is ever free. */
static size_t resource_place(struct node_map *map, const char *name, size_t length)
{
    for (size_t i = 0; i < map->resources.count; i++)
        if (strncmp(map->resources.items[i], name, length) == 0 && !map->resources.items[i][length])
            return i;
    if (map->resources.count < RESOURCE_LIMIT)
        *list_add(map->pool, map->resources) = pool_format(map->pool, "%.*s", (int)length, name);
    return map->resources.count - 1;
}

void node_map_count(struct node_map *map, const char *lines, int64_t *amounts, int sign)
{
    for (const char *key = text_or(lines, "\n") + 1, *value; (value = strchr(key, '='));
         key = value + strcspn(value, "\n") + 1) {
        int64_t *amount = &amounts[resource_place(map, key, (size_t)(value - key))];
        if (__builtin_add_overflow(*amount, sign * strtoll(value + 1, NULL, 10), amount))
            *amount = sign * (INT64_MAX / 2);
    }
}

void node_map_add(struct node_map *map, const struct node_facts *facts)
{
    struct pool *pool = map->pool;
    struct node *node = list_add(pool, map->nodes);
    node->facts = (struct node_facts){
        pool_copy(pool, facts->name), pool_copy(pool, facts->labels),
        .taints = facts->taints ? pool_json(pool, json_incref(facts->taints)) : NULL,
        .autoscaled = facts->autoscaled};
    node_map_count(map, facts->allocatable, node->free, 1);
    node->cpu = node->free[RESOURCE_CPU];
    node->memory = node->free[RESOURCE_MEMORY];
}

static int by_name(const void *name, const void *node)
{
    return strcmp(name, ((const struct node *)node)->facts.name);
}

struct node *node_map_find(const struct node_map *map, const char *name)
{
    return map->nodes.count
               ? bsearch(name, map->nodes.items, map->nodes.count, sizeof(struct node), by_name)
               : NULL;
}

void node_map_occupy(struct node_map *map, const struct occupant *pod, int sign)
{
    struct node *node = node_map_find(map, pod->node);
    if (!node)
        return;
    node_map_count(map, pod->requests, node->free, -sign);
    node->free[RESOURCE_PODS] -= sign * 1000LL;
    for_each (port, pod->ports) {
        if (sign > 0)
            *list_add(map->pool, node->ports) = pool_copy(map->pool, *port);
        for_each (taken, node->ports)
            *taken = sign < 0 && text_equal(*taken, *port) ? "" : *taken;
    }
}

const char *lines_find(const char *lines, const char *key, size_t *length)
{
    size_t key_length = strlen(key);
    for (const char *at = text_or(lines, "\n"); *key && (at = strstr(at + 1, key));) {
        if (at[-1] == '\n' && at[key_length] == '=') {
            *length = strcspn(at + key_length + 1, "\n");
            return at + key_length + 1;
        }
    }
    return NULL;
}

static bool is_value(const char *value, size_t length, const json_t *text)
{
    return value && json_string_length(text) == length &&
           strncmp(value, text_or(json_string_value(text), ""), length) == 0;
}

static bool value_meets(const json_t *requirement, const char *value, size_t length)
{
    const char *operator= text_or(field_text(requirement, "operator"), "In");
    bool listed = false;
    for_each_item (each, field(requirement, "values"))
        listed |= is_value(value, length, each);
    if (text_ends_with(operator, "In"))
        return listed == text_equal(operator, "In");
    if (strstr(operator, "Exist"))
        return (value != NULL) == text_equal(operator, "Exists");
    char *end = NULL;
    long long number = strtoll(text_or(value, ""), &end, 10);
    long long bound = strtoll(
        text_or(json_string_value(json_array_get(field(requirement, "values"), 0)), ""), NULL, 10);
    return value && length > 0 && end == value + length &&
           (text_equal(operator, "Gt") ? number > bound : number < bound);
}

static bool meets_all(const json_t *requirements, const char *labels)
{
    for_each_item (requirement, requirements) {
        size_t length = 0;
        const char *value = lines_find(labels, field_string(requirement, "key"), &length);
        if (!value_meets(requirement, value, length))
            return false;
    }
    return true;
}

static bool has_all(json_t *wanted, const char *labels)
{
    const char *key = NULL;
    json_t *text = NULL;
    json_object_foreach (wanted, key, text) {
        size_t length = 0;
        const char *value = lines_find(labels, key, &length);
        if (!is_value(value, length, text))
            return false;
    }
    return true;
}

bool selector_matches(const json_t *selector, const char *labels)
{
    return selector && has_all(field(selector, "matchLabels"), labels) &&
           meets_all(field(selector, "matchExpressions"), labels);
}

bool node_matches_terms(const struct node *node, const json_t *terms)
{
    for_each_item (term, terms) {
        const json_t *labels = field(term, "matchExpressions");
        const json_t *fields = field(term, "matchFields");
        bool matches = json_array_size(labels) + json_array_size(fields) > 0 &&
                       meets_all(labels, node->facts.labels);
        for_each_item (requirement, fields)
            matches &= value_meets(requirement, node->facts.name, strlen(node->facts.name));
        if (matches)
            return true;
    }
    return !terms;
}

bool node_matches_wish(const struct node *node, const struct wish *wish)
{
    return has_all(wish->node_selector, node->facts.labels) &&
           (!wish->affinity ||
            node_matches_terms(node,
                               field(wish->affinity,
                                     "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution."
                                     "nodeSelectorTerms")));
}

static bool tolerates(const json_t *toleration, const json_t *taint)
{
    return (!field_text(toleration, "effect") ||
            field_is(taint, "effect", field_text(toleration, "effect"))) &&
           (!*field_string(toleration, "key") ||
            field_is(taint, "key", field_text(toleration, "key"))) &&
           (field_is(toleration, "operator", "Exists") ||
            text_equal(field_string(taint, "value"), field_string(toleration, "value")));
}

const json_t *node_untolerated(const struct node *node, const struct wish *wish)
{
    for_each_item (taint, node->facts.taints) {
        bool tolerated = false;
        for_each_item (toleration, wish->tolerations)
            tolerated |= tolerates(toleration, taint);
        if (!tolerated)
            return taint;
    }
    return NULL;
}

/* One with no address takes the port on all. */
const char *node_port_taken(const struct node *node, const struct wish *wish)
{
    for_each (port, wish->ports)
        for_each (taken, node->ports)
            if (**taken && (text_equal(*port, *taken) ||
                            (text_ends_with(*port, "/") && text_starts_with(*taken, *port)) ||
                            (text_ends_with(*taken, "/") && text_starts_with(*port, *taken))))
                return *port;
    return NULL;
}
