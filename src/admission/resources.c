/* Reads the spec of a pod or a claim. */
#include "parts.h"

/* Far above any real pod, and low enough that a tenant's object cannot slow the scan. */
enum { CONTAINER_LIMIT = 200, RESOURCE_LIMIT = 100 };

struct reading {
    struct pool *pool;
    const char *unreadable; /* the first problem */
};

static void mark_unreadable(struct reading *reading, const char *what)
{
    if (!reading->unreadable)
        reading->unreadable = pool_format(reading->pool, "its %s cannot be understood", what);
}

/* NULL for none. */
static json_t *read_amounts(struct reading *reading, const json_t *parent, const char *key)
{
    json_t *amounts = field(parent, key);
    const char *resource = NULL;
    json_t *amount = NULL;
    quantity value = 0;
    json_object_foreach (amounts, resource, amount) {
        if (!quantity_from_json(amount, &value) || value < 0) {
            mark_unreadable(reading, pool_format(reading->pool, "%s.%.100s", key, resource));
            return NULL;
        }
    }
    if (!amounts || (json_is_object(amounts) && json_object_size(amounts) <= RESOURCE_LIMIT))
        return json_object_size(amounts) ? amounts : NULL;
    mark_unreadable(reading, key);
    return NULL;
}

static struct resources read_resources(struct reading *reading, const json_t *resources)
{
    if (resources && !json_is_object(resources))
        mark_unreadable(reading, "resources");
    json_t *requests = read_amounts(reading, resources, "requests");
    return (struct resources){requests, read_amounts(reading, resources, "limits")};
}

static void add_containers(struct reading *reading, struct pod_spec *pod, json_t *list, bool init)
{
    if ((list || !init) && (!json_is_array(list) || json_array_size(list) > CONTAINER_LIMIT)) {
        mark_unreadable(reading, "containers");
        return;
    }
    for_each_item (container, list) {
        if (!json_is_object(container))
            mark_unreadable(reading, "containers");
        struct resources resources = read_resources(reading, field(container, "resources"));
        *list_add(reading->pool, pod->containers) =
            (struct container){text_or(field_text(container, "name"), "?"), init,
                               init && field_is(container, "restartPolicy", "Always"), resources};
    }
}

static bool any_term_crosses(json_t *terms)
{
    for_each_item (item, terms) {
        const json_t *term = field(item, "podAffinityTerm") ? field(item, "podAffinityTerm") : item;
        if (json_array_size(field(term, "namespaces")) > 0 || field(term, "namespaceSelector"))
            return true;
    }
    return false;
}

static bool crosses_namespaces(const json_t *affinity)
{
    return any_term_crosses(field(affinity, "requiredDuringSchedulingIgnoredDuringExecution")) ||
           any_term_crosses(field(affinity, "preferredDuringSchedulingIgnoredDuringExecution"));
}

struct pod_spec admission_read_pod(struct pool *pool, const json_t *spec)
{
    struct reading reading = {.pool = pool};
    struct pod_spec pod = {.priority_class = text_or(field_text(spec, "priorityClassName"), NULL),
                           .runtime_class = text_or(field_text(spec, "runtimeClassName"), NULL),
                           .terminating = field(spec, "activeDeadlineSeconds"),
                           .cross_namespace =
                               crosses_namespaces(field(spec, "affinity.podAffinity")) ||
                               crosses_namespaces(field(spec, "affinity.podAntiAffinity"))};
    add_containers(&reading, &pod, field(spec, "initContainers"), true);
    add_containers(&reading, &pod, field(spec, "containers"), false);
    pod.resources = read_resources(&reading, field(spec, "resources"));
    pod.overhead = read_amounts(&reading, spec, "overhead");
    pod.unreadable = reading.unreadable;
    for_each_item (volume, field(spec, "volumes"))
        if (field(volume, "ephemeral") && pod.claims.count < CONTAINER_LIMIT)
            *list_add(pool, pod.claims) =
                admission_claim_spec(pool, field(volume, "ephemeral.volumeClaimTemplate"));
    return pod;
}

json_t *admission_pod_spec(const json_t *pod_spec)
{
    scoped_pool pool = {0};
    struct pod_spec pod = admission_read_pod(&pool, pod_spec);
    /* An empty object would be left out of the facts. */
    return TO_JSON(pod_spec, &pod, json_pack("{s[]}", "containers"));
}

struct claim_spec admission_claim_spec(struct pool *pool, const json_t *claim)
{
    struct reading reading = {.pool = pool};
    json_t *requests = read_amounts(&reading, field(claim, "spec.resources"), "requests");
    if (!field(requests, "storage"))
        mark_unreadable(&reading, "storage request");
    json_t *old_class = annotation_get(claim, "volume.beta.kubernetes.io/storage-class");
    return (struct claim_spec){
        .name = field_text(claim, "metadata.name"),
        .attributes_class = field_text(claim, "spec.volumeAttributesClassName"),
        .requests = requests,
        .storage_class = old_class ? old_class : field(claim, "spec.storageClassName"),
        .unreadable = reading.unreadable};
}

struct pod_spec admission_workspace_pod(struct pool *pool, json_t *resources, json_t *init)
{
    json_t *spec = json_pack("{s[{sssO?}]sO?}", "containers", "name", "workspace", "resources",
                             resources, "initContainers", init);
    return admission_read_pod(pool, pool_json(pool, spec));
}
