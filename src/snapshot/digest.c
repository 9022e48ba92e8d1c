#include "digest.h"

#include "field.h"
#include "quantity.h"
#include "text.h"

/* Far above any real pod, and low enough that a tenant's object cannot slow the scan. */
enum { CONTAINER_LIMIT = 200, RESOURCE_LIMIT = 100 };

static void mark_unreadable(json_t *digest, const char *what)
{
    if (!field(digest, "unreadable"))
        set_format(digest, "unreadable", "its %s cannot be understood", what);
}

static void copy_amounts(json_t *digest, json_t *target, const char *key, json_t *amounts)
{
    bool readable =
        !amounts || (json_is_object(amounts) && json_object_size(amounts) <= RESOURCE_LIMIT);
    const char *resource = NULL;
    json_t *amount = NULL;
    quantity value = 0;
    json_object_foreach (amounts, resource, amount)
        if (!quantity_from_json(amount, &value) || value < 0) {
            scoped_text *what = text_format("%s.%.100s", key, resource);
            mark_unreadable(digest, what);
            readable = false;
        }
    if (readable)
        set_copy(target, key, amounts);
    else
        mark_unreadable(digest, key);
}

static void copy_resources(json_t *digest, json_t *target, const json_t *resources)
{
    if (resources && !json_is_object(resources))
        mark_unreadable(digest, "resources");
    copy_amounts(digest, target, "requests", field(resources, "requests"));
    copy_amounts(digest, target, "limits", field(resources, "limits"));
}

static void add_containers(json_t *digest, json_t *containers, bool init)
{
    if ((containers || !init) &&
        (!json_is_array(containers) || json_array_size(containers) > CONTAINER_LIMIT)) {
        mark_unreadable(digest, "containers");
        return;
    }
    for_each_item (container, containers) {
        json_t *own = json_pack("{ss}", "name", text_or(field_text(container, "name"), "?"));
        if (!json_is_object(container))
            mark_unreadable(digest, "containers");
        set_flag(own, "init", init);
        set_flag(own, "sidecar", init && field_is(container, "restartPolicy", "Always"));
        copy_resources(digest, own, field(container, "resources"));
        json_array_append_new(field(digest, "containers"), own);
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

json_t *digest_pod(const json_t *pod_spec)
{
    json_t *digest = json_pack("{s[]}", "containers");
    add_containers(digest, field(pod_spec, "initContainers"), true);
    add_containers(digest, field(pod_spec, "containers"), false);
    copy_resources(digest, digest, field(pod_spec, "resources"));
    copy_amounts(digest, digest, "overhead", field(pod_spec, "overhead"));
    set_text(digest, "priorityClass", field_text(pod_spec, "priorityClassName"));
    set_text(digest, "runtimeClass", field_text(pod_spec, "runtimeClassName"));
    set_flag(digest, "terminating", field(pod_spec, "activeDeadlineSeconds"));
    set_flag(digest, "crossNamespace",
             crosses_namespaces(field(pod_spec, "affinity.podAffinity")) ||
                 crosses_namespaces(field(pod_spec, "affinity.podAntiAffinity")));
    scoped_json *claims = json_array();
    for_each_item (volume, field(pod_spec, "volumes"))
        if (field(volume, "ephemeral") && json_array_size(claims) < CONTAINER_LIMIT)
            json_array_append_new(claims,
                                  digest_claim(field(volume, "ephemeral.volumeClaimTemplate")));
    set_copy(digest, "claims", claims);
    return digest;
}

json_t *digest_claim(const json_t *claim)
{
    json_t *digest = json_object();
    set_text(digest, "name", field_text(claim, "metadata.name"));
    copy_amounts(digest, digest, "requests", field(claim, "spec.resources.requests"));
    if (!field(digest, "requests.storage"))
        mark_unreadable(digest, "storage request");
    /* An empty class means none, where a missing one means the default. */
    set_copy(digest, "storageClass", field(claim, "spec.storageClassName"));
    set_copy(digest, "storageClass",
             annotation_get(claim, "volume.beta.kubernetes.io/storage-class"));
    set_text(digest, "attributesClass", field_text(claim, "spec.volumeAttributesClassName"));
    return digest;
}

json_t *digest_single_container(json_t *resources, json_t *init_containers)
{
    scoped_json *pod_spec = json_pack("{s[{sssO?}]sO?}", "containers", "name", "workspace",
                                      "resources", resources, "initContainers", init_containers);
    return digest_pod(pod_spec);
}
