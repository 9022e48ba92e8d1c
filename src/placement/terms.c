/* The filters that count other pods: affinity, anti-affinity and topology spread. */
#include "parts.h"

/* Each costs an array with a place for every node. */
enum { TERM_LIMIT = 20 };

#define REQUIRED ".requiredDuringSchedulingIgnoredDuringExecution"

/* The API server adds these to a pod's selector, but not to a template's. */
static json_t *selector_of(const struct placement *placement, json_t *given)
{
    static const char *const lists[][2] = {{"matchLabelKeys", "In"},
                                           {"mismatchLabelKeys", "NotIn"}};
    json_t *selector = pool_json(placement->pool, json_deep_copy(field(given, "labelSelector")));
    for (size_t i = 0; json_is_object(selector) && i < COUNT_OF(lists); i++) {
        for_each_item (key, field(given, lists[i][0])) {
            size_t length = 0;
            const char *value =
                lines_find(placement->wish->labels, text_or(json_string_value(key), ""), &length);
            if (value && !field(selector, "matchExpressions"))
                json_object_set_new(selector, "matchExpressions", json_array());
            if (value)
                json_array_append_new(field(selector, "matchExpressions"),
                                      json_pack("{sOsss[s%]}", "key", key, "operator", lists[i][1],
                                                "values", value, length));
        }
    }
    return selector;
}

static bool takes_in(const json_t *term, const char *own_namespace, const char *namespace,
                     const char *labels)
{
    const json_t *selector = field(term, "namespaceSelector");
    if (!selector && json_array_size(field(term, "namespaces")) == 0)
        return text_equal(own_namespace, namespace);
    return array_has_text(field(term, "namespaces"), namespace) ||
           selector_matches(selector, labels);
}

static bool is_spread_over(const struct placement *placement, const json_t *constraint,
                           const struct node *node)
{
    size_t length = 0;
    for_each_item (other, placement->wish->spread)
        if (field_is(other, "whenUnsatisfiable", "DoNotSchedule") &&
            !lines_find(node->facts.labels, field_string(other, "topologyKey"), &length))
            return false;
    return (field_is(constraint, "nodeAffinityPolicy", "Ignore") ||
            node_matches_wish(node, placement->wish)) &&
           (!field_is(constraint, "nodeTaintsPolicy", "Honor") ||
            !node_untolerated(node, placement->wish));
}

static void add_term(struct placement *placement, enum term_kind kind, json_t *given)
{
    struct pool *pool = placement->pool;
    size_t count = placement->map->nodes.count;
    placement->map->steps += placement->terms.count < TERM_LIMIT ? 3 * (int64_t)count : INT32_MAX;
    if (node_map_is_spent(placement->map))
        return;
    struct term *term = list_add(pool, placement->terms);
    *term = (struct term){kind,
                          given,
                          selector_of(placement, given),
                          pool_alloc(pool, count * sizeof(int)),
                          pool_alloc(pool, count),
                          .counts = pool_alloc(pool, count * sizeof(int64_t))};
    scoped_text *own = text_format("\nkubernetes.io/metadata.name=%s\n", placement->namespace);
    term->counts_itself = selector_matches(term->selector, placement->wish->labels) &&
                          takes_in(given, placement->namespace, placement->namespace, own);
    scoped_json *places = json_object();
    for (size_t i = 0; i < count; i++) {
        const struct node *node = &placement->map->nodes.items[i];
        size_t length = 0;
        const char *value =
            lines_find(node->facts.labels, field_string(given, "topologyKey"), &length);
        term->counted[i] = value && (kind != TERM_SPREAD || is_spread_over(placement, given, node));
        if (term->counted[i] && !json_object_getn(places, value, length))
            json_object_setn_new_nocheck(places, value, length, json_integer(term->domain_count++));
        term->domains[i] = term->counted[i]
                               ? (int)json_integer_value(json_object_getn(places, value, length))
                               : -1;
    }
}

void terms_prepare(struct placement *placement)
{
    const struct wish *wish = placement->wish;
    for_each_item (term, field(wish->affinity, "podAffinity" REQUIRED))
        add_term(placement, TERM_AFFINITY, term);
    for_each_item (term, field(wish->affinity, "podAntiAffinity" REQUIRED))
        add_term(placement, TERM_ANTI_AFFINITY, term);
    for_each_item (constraint, wish->spread)
        if (field_is(constraint, "whenUnsatisfiable", "DoNotSchedule"))
            add_term(placement, TERM_SPREAD, constraint);
}

enum neighbourhood placement_neighbourhood(const struct placement *placement)
{
    for_each (term, placement->terms)
        if (field(term->given, "namespaces") || field(term->given, "namespaceSelector"))
            return NEIGHBOURS_ALL;
    return placement->terms.count ? NEIGHBOURS_OWN_NAMESPACE : NEIGHBOURS_NONE;
}

static void count_on(struct term *term, size_t node)
{
    if (term->domains[node] < 0)
        return;
    term->total++;
    if (term->counts[term->domains[node]]++ > term->least || term->kind != TERM_SPREAD)
        return;
    term->least = INT64_MAX;
    for (int i = 0; i < term->domain_count; i++)
        term->least = term->counts[i] < term->least ? term->counts[i] : term->least;
}

static void note_shunning(struct placement *placement, const struct occupant *pod,
                          const struct node *node, const char *own_labels)
{
    for_each_item (term, pod->shuns) {
        size_t length = 0;
        const char *key = field_string(term, "topologyKey");
        const char *value = lines_find(node->facts.labels, key, &length);
        if (!value || !selector_matches(field(term, "labelSelector"), placement->wish->labels) ||
            !takes_in(term, pod->namespace, placement->namespace, own_labels))
            continue;
        if (!json_object_get(placement->shunned, key))
            json_object_set_new(placement->shunned, key, json_object());
        json_object_setn_new_nocheck(json_object_get(placement->shunned, key), value, length,
                                     json_true());
    }
}

static bool selects(const struct placement *placement, const struct term *term,
                    const struct occupant *pod, const char *labels)
{
    return takes_in(term->given, placement->namespace, pod->namespace, labels) &&
           selector_matches(term->selector, pod->labels) &&
           (term->kind != TERM_SPREAD || (!pod->leaving && json_object_size(term->selector) > 0));
}

bool placement_meet(struct placement *placement, const struct occupant *pod,
                    const char *its_namespace_labels, const char *own_namespace_labels)
{
    const struct node *node = node_map_find(placement->map, pod->node);
    /* Reading a pod takes as long as that many looks at a node. */
    placement->map->steps += 30;
    if (!node)
        return !node_map_is_spent(placement->map);
    note_shunning(placement, pod, node, own_namespace_labels);
    /* For affinity, one pod must satisfy every term. */
    bool attracts = true;
    for_each (term, placement->terms)
        attracts &=
            term->kind != TERM_AFFINITY || selects(placement, term, pod, its_namespace_labels);
    for_each (term, placement->terms)
        if (term->kind == TERM_AFFINITY ? attracts
                                        : selects(placement, term, pod, its_namespace_labels))
            count_on(term, (size_t)(node - placement->map->nodes.items));
    return !node_map_is_spent(placement->map);
}

static bool attracts_itself(const struct placement *placement)
{
    for_each (term, placement->terms)
        if (term->kind == TERM_AFFINITY && !term->counts_itself)
            return false;
    return true;
}

void terms_count_own(struct placement *placement, size_t node)
{
    for_each (term, placement->terms)
        if (term->kind == TERM_AFFINITY
                ? attracts_itself(placement)
                : term->counts_itself &&
                      (term->kind != TERM_SPREAD || json_object_size(term->selector) > 0))
            count_on(term, node);
}

static bool is_shunned(const struct placement *placement, size_t node)
{
    const char *key = NULL;
    json_t *values = NULL;
    json_object_foreach (placement->shunned, key, values) {
        size_t length = 0;
        const char *value =
            lines_find(placement->map->nodes.items[node].facts.labels, key, &length);
        if (value && json_object_getn(values, value, length))
            return true;
    }
    return false;
}

enum filter terms_filter(const struct placement *placement, size_t node)
{
    for_each (term, placement->terms) {
        int domain = term->domains[node];
        int64_t count = domain < 0 ? 0 : term->counts[domain];
        /* The first pod of a group that attracts itself may go anywhere. */
        if (term->kind == TERM_AFFINITY &&
            (domain < 0 || (count == 0 && (term->total > 0 || !attracts_itself(placement)))))
            return FILTER_AFFINITY;
        if (term->kind == TERM_ANTI_AFFINITY && count > 0)
            return FILTER_ANTI_AFFINITY;
        if (term->kind != TERM_SPREAD)
            continue;
        int64_t least =
            term->domain_count < field_int(term->given, "minDomains", 1) ? 0 : term->least;
        if (domain < 0 ||
            count + term->counts_itself - least > field_int(term->given, "maxSkew", 1))
            return FILTER_SPREAD;
    }
    return is_shunned(placement, node) ? FILTER_ANTI_AFFINITY : FILTER_NONE;
}
