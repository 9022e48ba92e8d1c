#include "parts.h"

/* As a label selector treats one label, which is missing for NULL. */
static bool selects(const json_t *scope, const char *value)
{
    value = text_or(value, "");
    if (field_is(scope, "operator", "In") || field_is(scope, "operator", "NotIn"))
        return (*value && array_has_text(field(scope, "values"), value)) ==
               field_is(scope, "operator", "In");
    return (*value != '\0') != field_is(scope, "operator", "DoesNotExist");
}

static bool pod_in_scope(struct review *review, const json_t *scope, const struct pod *pod)
{
    const char *name = field_string(scope, "scopeName");
    bool negated = text_starts_with(name, "Not");
    if (text_ends_with(name, "Terminating"))
        return pod->spec->terminating != negated;
    if (text_ends_with(name, "BestEffort"))
        return (pod_qos_class(pod) == QOS_BEST_EFFORT) != negated;
    if (text_equal(name, "CrossNamespacePodAffinity"))
        return pod->spec->cross_namespace;
    if (text_equal(name, "PriorityClass")) {
        const char *own = pod->spec->priority_class;
        if (own || !review_lacks(review, &kind_priority_class))
            return selects(scope, text_or(own, review->constraints->default_priority_class));
        review_unknown(
            review, "a quota depends on the default PriorityClass, and those could not be listed");
    } else if (!text_equal(name, "VolumeAttributesClass")) {
        review_unknown(review, "a quota has the scope %s, which this release does not know", name);
    }
    return false;
}

static struct pod pod_of(const struct review *review, const struct demand_item *item)
{
    /* A pod that exists had its defaults when it was made. */
    return (struct pod){item->pod, item->count > 0 ? review->defaults : (struct resources){0}};
}

static bool in_scope(struct review *review, const struct quota *quota,
                     const struct demand_item *item)
{
    struct pod pod = pod_of(review, item);
    for_each_item (scope, quota->scopes) {
        bool matches = item->pod
                           ? pod_in_scope(review, scope, &pod)
                           : item->claim && field_is(scope, "scopeName", "VolumeAttributesClass") &&
                                 selects(scope, item->claim->attributes_class);
        if (!matches)
            return false;
    }
    return true;
}

/* The resource and side that a key limits in pods. */
struct pod_key {
    enum side side;
    const char *resource; /* NULL when the key is not about a pod's resources */
    bool mandatory;       /* every container must specify it */
};

static struct pod_key parse_pod_key(const char *key)
{
    bool limits = text_starts_with(key, "limits.");
    bool requests = text_starts_with(key, "requests.");
    const char *resource = limits || requests ? strchr(key, '.') + 1 : key;
    bool mandatory = text_equal(resource, "cpu") || text_equal(resource, "memory");
    bool counted = mandatory || text_equal(resource, "ephemeral-storage") ||
                   (!limits && text_starts_with(resource, "hugepages-")) ||
                   (requests && admission_is_extended(resource));
    return (struct pod_key){limits ? LIMITS : REQUESTS, counted ? resource : NULL, mandatory};
}

static quantity pod_charge(struct review *review, const char *key, const struct demand_item *item)
{
    if (text_equal(key, "pods") || text_equal(key, "count/pods"))
        return QUANTITY_ONE;
    struct pod_key parsed = parse_pod_key(key);
    if (!parsed.resource)
        return 0;
    if (parsed.mandatory && item->count > 0 && item->pod->runtime_class && !item->pod->overhead)
        review_unknown(review, "RuntimeClass %s may add overhead, and RuntimeClasses are not read",
                       item->pod->runtime_class);
    struct pod pod = pod_of(review, item);
    quantity amount = pod_amount(&pod, NULL, parsed.side, parsed.resource).value;
    /* No limit stays no limit. */
    bool has_overhead = amount > 0 || parsed.side == REQUESTS;
    return quantity_add(amount, amount_in(item->pod->overhead, parsed.resource).value,
                        has_overhead);
}

static quantity claim_charge(struct review *review, const char *key, const struct claim_spec *claim)
{
    const char *infix = strstr(key, STORAGE_CLASS_INFIX);
    if (infix) {
        const char *class = json_string_value(claim->storage_class);
        if (!class && review_lacks(review, &kind_storage_class))
            review_unknown(
                review,
                "a quota depends on the default StorageClass, and those could not be listed");
        scoped_text *limited = text_format("%.*s", (int)(infix - key), key);
        if (!text_equal(limited, class ? class : review->constraints->default_storage_class))
            return 0;
        key = infix + strlen(STORAGE_CLASS_INFIX);
    }
    if (text_equal(key, "requests.storage"))
        return quantity_units(amount_in(claim->requests, "storage").value) * QUANTITY_ONE;
    return QUANTITY_ONE * (text_equal(key, "persistentvolumeclaims") ||
                           (!infix && text_equal(key, "count/persistentvolumeclaims")));
}

static quantity item_charge(struct review *review, const char *key, const struct demand_item *item)
{
    if (item->pod)
        return pod_charge(review, key, item);
    if (item->claim)
        return claim_charge(review, key, item->claim);
    return text_equal(item->quota_key, key) ? QUANTITY_ONE : 0;
}

static void check_specified(struct review *review, const char *quota, const char *key,
                            struct pod pod)
{
    struct pod_key parsed = parse_pod_key(key);
    if (!parsed.mandatory || pod_has_own_resources(&pod))
        return;
    scoped_json *containers = json_array();
    for_each (container, pod.spec->containers)
        if (!pod_amount(&pod, container, parsed.side, parsed.resource).given)
            json_array_append_new(containers, json_string(container->name));
    if (json_array_size(containers) == 0)
        return;
    scoped_text *names = array_join(containers, ", ");
    json_t *details =
        json_pack("{sssssO}", "quota", quota, "resource", key, "containers", containers);
    char *words =
        text_format("quota %s covers %s, so container %.200s must specify it", quota, key, names);
    review_refuse(review, UNSPECIFIED, CAUSE_QUOTA_NEEDS_REQUESTS, details, words);
}

static void check_key(struct review *review, const struct quota *quota, const char *key,
                      const struct demand *demand)
{
    struct amount hard = amount_in(quota->hard, key);
    struct amount used = amount_in(quota->used, key);
    quantity requested = 0;
    for_each (item, *demand) {
        quantity *total = item->earlier ? &used.value : &requested;
        *total = quantity_add(*total, item_charge(review, key, item), item->count);
        if (item->pod && item->count > 0 && !item->earlier)
            check_specified(review, quota->name, key, pod_of(review, item));
    }
    if (requested <= 0 || !hard.given)
        return;
    if (used.value + requested <= hard.value) {
        if (!used.given)
            review_unknown(review, "quota %s does not say how much of %s is used", quota->name,
                           key);
        return;
    }
    struct short_text wanted = quantity_format(requested, key);
    struct short_text taken = quantity_format(used.value, key);
    struct short_text most = quantity_format(hard.value, key);
    json_t *details =
        json_pack("{ssssssss?ss}", "quota", quota->name, "resource", key, "requested", wanted.text,
                  "used", used.given ? taken.text : NULL, "hard", most.text);
    char *words =
        text_format("exceeded quota %s for %s: requested %s, used %s, hard %s", quota->name, key,
                    wanted.text, used.given ? taken.text : "unknown", most.text);
    if (review_refuse(review, EXCEEDED, CAUSE_QUOTA_EXCEEDED, details, words))
        *list_add(review->pool, review->result.shortfalls) =
            (struct shortfall){quota, key, requested + (used.given ? used.value : 0) - hard.value};
}

void quota_check(struct review *review, const struct quota *quota, const struct demand *demand)
{
    scoped_pool pool = {0};
    struct demand covered = {.pool = &pool};
    for_each (item, *demand)
        if (in_scope(review, quota, item))
            demand_append(&covered, *item);
    const char *key = NULL;
    json_t *unused = NULL;
    json_object_foreach (quota->hard, key, unused)
        check_key(review, quota, key, &covered);
}

quantity admission_claim_charge(const struct constraints *constraints,
                                const struct shortfall *shortfall, const struct claim_spec *claim)
{
    scoped_pool pool = {0};
    struct review review = {.pool = &pool, .constraints = constraints};
    bool covered = in_scope(&review, shortfall->quota, &(struct demand_item){.claim = claim});
    return covered ? claim_charge(&review, shortfall->key, claim) : 0;
}
