#include "parts.h"

#include "field.h"
#include "text.h"

#include <string.h>

static const char class_infix[] = ".storageclass.storage.k8s.io/";

/* As a label selector treats one label, which an empty `value` lacks. */
static bool selects(const json_t *scope, const char *value)
{
    if (field_is(scope, "operator", "In") || field_is(scope, "operator", "NotIn"))
        return (*value && array_has_text(field(scope, "values"), value)) ==
               field_is(scope, "operator", "In");
    return (*value != '\0') != field_is(scope, "operator", "DoesNotExist");
}

static bool pod_in_scope(struct hearing *hearing, const json_t *scope, const struct pod *pod)
{
    const char *name = field_string(scope, "scopeName");
    bool negated = text_starts_with(name, "Not");
    if (text_ends_with(name, "Terminating"))
        return field_true(pod->digest, "terminating") != negated;
    if (text_ends_with(name, "BestEffort"))
        return text_equal(pod_qos_class(pod), "BestEffort") != negated;
    if (text_equal(name, "CrossNamespacePodAffinity"))
        return field_true(pod->digest, "crossNamespace");
    if (text_equal(name, "PriorityClass")) {
        const char *own = field_text(pod->digest, "priorityClass");
        if (own || !array_has_text(field(hearing->rules, "unread"), "PriorityClass"))
            return selects(scope,
                           text_or(own, field_string(hearing->rules, "defaultPriorityClass")));
        hearing_doubt(
            hearing, "a quota depends on the default PriorityClass, and those could not be listed");
    } else if (!text_equal(name, "VolumeAttributesClass")) {
        hearing_doubt(hearing, "a quota has the scope %s, which this release does not know", name);
    }
    return false;
}

static bool in_scope(struct hearing *hearing, const json_t *quota, const json_t *item,
                     const struct pod *pod)
{
    for_each_item (scope, field(quota, "scopes")) {
        bool matches = pod->digest
                           ? pod_in_scope(hearing, scope, pod)
                           : field(item, "claim") &&
                                 field_is(scope, "scopeName", "VolumeAttributesClass") &&
                                 selects(scope, field_string(item, "claim.attributesClass"));
        if (!matches)
            return false;
    }
    return true;
}

/* The resource and side that a key limits in pods. */
struct pod_key {
    const char *side;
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

static quantity pod_charge(struct hearing *hearing, const char *key, const struct pod *pod)
{
    if (text_equal(key, "pods") || text_equal(key, "count/pods"))
        return QUANTITY_ONE;
    struct pod_key parsed = parse_pod_key(key);
    if (!parsed.resource)
        return 0;
    if (parsed.mandatory && pod->defaults && field(pod->digest, "runtimeClass") &&
        !field(pod->digest, "overhead"))
        hearing_doubt(hearing, "RuntimeClass %s may add overhead, and RuntimeClasses are not read",
                      field_string(pod->digest, "runtimeClass"));
    quantity amount = pod_amount(pod, parsed.side, parsed.resource).value;
    /* No limit stays no limit. */
    bool has_overhead = amount > 0 || text_equal(parsed.side, REQUESTS);
    return quantity_add(amount, amount_in(field(pod->digest, "overhead"), parsed.resource).value,
                        has_overhead);
}

static quantity claim_charge(struct hearing *hearing, const char *key, const json_t *claim)
{
    const char *infix = strstr(key, class_infix);
    if (infix) {
        const char *class = field_text(claim, "storageClass");
        if (!class && array_has_text(field(hearing->rules, "unread"), "StorageClass"))
            hearing_doubt(
                hearing,
                "a quota depends on the default StorageClass, and those could not be listed");
        scoped_text *limited = text_format("%.*s", (int)(infix - key), key);
        if (!text_equal(limited, class ? class : field_text(hearing->rules, "defaultStorageClass")))
            return 0;
        key = infix + strlen(class_infix);
    }
    if (text_equal(key, "requests.storage"))
        return quantity_units(amount_in(field(claim, REQUESTS), "storage").value) * QUANTITY_ONE;
    return text_equal(key, "persistentvolumeclaims") ||
                   (!infix && text_equal(key, "count/persistentvolumeclaims"))
               ? QUANTITY_ONE
               : 0;
}

static struct pod pod_of(const struct hearing *hearing, const json_t *item)
{
    /* A pod that exists had its defaults when it was made. */
    return (struct pod){field(item, "pod"),
                        field_int(item, "count", 1) > 0 ? hearing->defaults : NULL};
}

static quantity item_charge(struct hearing *hearing, const char *key, const json_t *item)
{
    struct pod pod = pod_of(hearing, item);
    if (pod.digest)
        return pod_charge(hearing, key, &pod);
    if (field(item, "claim"))
        return claim_charge(hearing, key, field(item, "claim"));
    return field_is(item, "object", key) ? QUANTITY_ONE : 0;
}

static void check_specified(struct hearing *hearing, const json_t *quota, const char *key,
                            const json_t *item)
{
    struct pod pod = pod_of(hearing, item);
    struct pod_key parsed = parse_pod_key(key);
    if (!parsed.mandatory || !pod.defaults || field(item, "earlier") || pod_has_own_resources(&pod))
        return;
    scoped_json *containers = json_array();
    for_each_item (container, field(pod.digest, "containers"))
        if (!container_amount(&pod, container, parsed.side, parsed.resource).given)
            json_array_append(containers, field(container, "name"));
    if (json_array_size(containers) > 0)
        hearing_record(hearing, "unspecified",
                       json_pack("{sssssO}", "quota", field_string(quota, "name"), "resource", key,
                                 "containers", containers));
}

static void check_key(struct hearing *hearing, const json_t *quota, const char *key, json_t *items)
{
    struct amount hard = amount_in(field(quota, "hard"), key);
    struct amount used = amount_in(field(quota, "used"), key);
    quantity requested = 0;
    for_each_item (item, items) {
        quantity *total = field(item, "earlier") ? &used.value : &requested;
        *total = quantity_add(*total, item_charge(hearing, key, item), field_int(item, "count", 1));
        check_specified(hearing, quota, key, item);
    }
    if (requested <= 0 || !hard.given)
        return;
    if (used.value + requested > hard.value)
        hearing_record(
            hearing, "exceeded",
            json_pack("{sssssssoss}", "quota", field_string(quota, "name"), "resource", key,
                      "requested", quantity_format(requested, key).text, "used",
                      used.given ? json_string(quantity_format(used.value, key).text) : json_null(),
                      "hard", quantity_format(hard.value, key).text));
    else if (!used.given)
        hearing_doubt(hearing, "quota %s does not say how much of %s is used",
                      field_string(quota, "name"), key);
}

void quota_check(struct hearing *hearing, const json_t *quota, json_t *demand)
{
    scoped_json *items = json_array();
    for_each_item (item, demand) {
        struct pod pod = pod_of(hearing, item);
        if (in_scope(hearing, quota, item, &pod))
            json_array_append(items, item);
    }
    const char *key = NULL;
    json_t *unused = NULL;
    json_object_foreach (field(quota, "hard"), key, unused)
        check_key(hearing, quota, key, items);
}

quantity admission_claim_charge(const json_t *rules, const char *quota, const char *key,
                                const json_t *claim)
{
    struct hearing hearing = {.rules = rules};
    scoped_json *item = json_pack("{sO}", "claim", claim);
    quantity charge = 0;
    for_each_item (candidate, field(rules, "quotas"))
        if (field_is(candidate, "name", quota) &&
            in_scope(&hearing, candidate, item, &(struct pod){0}))
            charge = claim_charge(&hearing, key, claim);
    free(hearing.doubt);
    return charge;
}
