/* Whatever a tenant wrote, the facts and the spec that rules get of an object are small. */
#include "admission.h"
#include "facts.h"

enum {
    /* Above what value_quote leaves, and above any name. */
    FACT_LIMIT_BYTES = 1100,
    NAME_LIMIT_BYTES = 320,
    /* The history stores all of an object's facts again whenever one of them changes. */
    FACTS_LIMIT_BYTES = 64 << 10,
    FEW_ITEMS = 12,
    SPEC_LIMIT_BYTES = 128 << 10,
};

/* Gives a new reference. Sets `*cut` when items were left out. */
static json_t *bounded(json_t *value, size_t text_limit, size_t item_limit, bool *cut)
{
    if (json_string_length(value) > text_limit) {
        scoped_text *start = text_printable(json_string_value(value), text_limit);
        return json_string(start);
    }
    if (json_is_array(value)) {
        json_t *items = json_array();
        for (size_t i = 0; i < json_array_size(value) && i < item_limit; i++)
            json_array_append_new(items,
                                  bounded(json_array_get(value, i), text_limit, item_limit, cut));
        *cut |= json_array_size(value) > item_limit;
        return items;
    }
    if (!json_is_object(value))
        return json_incref(value);
    json_t *members = json_object();
    const char *key = NULL;
    json_t *member = NULL;
    /* Only a map can have more members than a record of ours. */
    size_t member_limit = json_object_size(value) > 4 * (size_t)FEW_ITEMS ? item_limit : SIZE_MAX;
    json_object_foreach (value, key, member)
        if (json_object_size(members) < member_limit && strlen(key) <= NAME_LIMIT_BYTES)
            json_object_set_new_nocheck(members, key, bounded(member, text_limit, item_limit, cut));
    *cut |= json_object_size(members) < json_object_size(value);
    return members;
}

/* Nearly every object is too small to break any limit, and is not copied. Adds up `*bytes`. */
static bool is_small(json_t *value, size_t text_limit, size_t *bytes)
{
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member) {
        *bytes += strlen(key);
        if (strlen(key) > NAME_LIMIT_BYTES || !is_small(member, text_limit, bytes))
            return false;
    }
    for_each_item (item, value)
        if (!is_small(item, text_limit, bytes))
            return false;
    *bytes += json_string_length(value);
    return json_string_length(value) <= text_limit &&
           json_array_size(value) + json_object_size(value) <= ITEM_LIMIT;
}

json_t *bound_facts(const struct scanned *scanned, json_t *facts, bool *cut)
{
    size_t bytes = 0;
    /* No tenant writes these, and the keys of a volume's storage must stay whole. */
    if (scanned->kind->cluster_scoped ||
        (is_small(facts, FACT_LIMIT_BYTES, &bytes) && bytes <= FACTS_LIMIT_BYTES))
        return facts;
    facts = pool_json(scanned->pool, bounded(facts, FACT_LIMIT_BYTES, ITEM_LIMIT, cut));
    if (json_text_length(facts, JSON_COMPACT) <= FACTS_LIMIT_BYTES)
        return facts;
    return pool_json(scanned->pool, bounded(facts, FACT_LIMIT_BYTES, FEW_ITEMS, cut));
}

json_t *bound_spec(const struct scanned *scanned, json_t *spec)
{
    /* A body has a limit of its own, as its values must stay whole to be matched. */
    if (!spec || field(spec, "body"))
        return spec;
    bool cut = false;
    if (!is_small(spec, NAME_LIMIT_BYTES, &(size_t){0}))
        spec = pool_json(scanned->pool, bounded(spec, NAME_LIMIT_BYTES, ITEM_LIMIT, &cut));
    if (!cut && json_text_length(spec, JSON_COMPACT) <= SPEC_LIMIT_BYTES)
        return spec;
    struct object_spec too_large = {.has_pod = true,
                                    .replicas = field_int(spec, "replicas", 0),
                                    .pod.unreadable =
                                        "its pod template is too large to be understood"};
    return pool_json(scanned->pool, TO_JSON(object_spec, &too_large, NULL));
}
