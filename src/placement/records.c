/* Reduces pods, nodes and volumes to what the scheduler's filters look at. */
#include "parts.h"

enum {
    LINES_LIMIT_BYTES = 16 << 10,
    PORT_LIMIT = 100,
    CLAIM_LIMIT = 100,
    WISH_LIMIT_BYTES = 32 << 10
};

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

LAYOUT(wish, MEMBER(labels), MEMBER(node_selector), MEMBER(affinity), MEMBER(tolerations),
       MEMBER(spread), MEMBER(ports), MEMBER(claims), MEMBER(unknowable), MEMBER(group),
       MEMBER(priority), MEMBER(never_preempts));
LAYOUT(occupant, MEMBER(namespace), MEMBER(name), MEMBER(node), MEMBER(requests), MEMBER(labels),
       MEMBER(ports), MEMBER(shuns), MEMBER(priority), MEMBER(leaving));
LAYOUT(node_facts, MEMBER(name), MEMBER(labels), MEMBER(allocatable), MEMBER(taints),
       MEMBER(autoscaled));

struct lines {
    char text[LINES_LIMIT_BYTES];
    size_t length;
};

static void add_line(struct lines *lines, const char *key, const char *value)
{
    if (lines->length + strlen(key) + strlen(value) + sizeof "\n=\n" > sizeof lines->text)
        return;
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(lines->text + lines->length, "\n"), key), "="), value);
    lines->length = (size_t)(end - lines->text);
}

static const char *finished(struct pool *pool, struct lines *lines)
{
    memcpy(lines->text + lines->length, "\n", sizeof "\n");
    return pool_copy(pool, lines->text);
}

static void add_amount(struct lines *lines, const char *resource, quantity amount)
{
    /* So small that a node's pods cannot overflow their sum. */
    const quantity most = INT64_MAX / 2;
    quantity milli = amount / (QUANTITY_ONE / 1000);
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", (long long)(milli < most ? milli : most));
    if (milli > 0)
        add_line(lines, resource, digits);
}

const char *placement_lines(struct pool *pool, const json_t *labels)
{
    struct lines lines;
    lines.length = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)labels, key, value)
        add_line(&lines, key, text_or(json_string_value(value), ""));
    return finished(pool, &lines);
}

static int alphabetically(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *placement_requests(struct pool *pool, const struct pod_spec *pod,
                               struct resources defaults)
{
    struct lines lines;
    lines.length = 0;
    struct texts resources = admission_resources(pool, pod, defaults);
    if (resources.count > 1)
        qsort((void *)resources.items, resources.count, sizeof *resources.items, alphabetically);
    for_each (resource, resources)
        add_amount(&lines, *resource, admission_request(pod, defaults, *resource));
    return finished(pool, &lines);
}

static struct texts ports_of(struct pool *pool, const json_t *spec)
{
    static const char *const lists[] = {"containers", "initContainers"};
    struct texts ports = {0};
    const char *key = field_true(spec, "hostNetwork") ? "containerPort" : "hostPort";
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for_each_item (container, field(spec, lists[i]))
            for_each_item (port, i == 0 || field(container, "restartPolicy")
                                     ? field(container, "ports")
                                     : NULL)
                if (field_int(port, key, 0) > 0 && ports.count < PORT_LIMIT)
                    *list_add(pool, ports) = pool_format(
                        pool, "%s/%lld/%s", text_or(field_text(port, "protocol"), "TCP"),
                        (long long)field_int(port, key, 0),
                        field_is(port, "hostIP", "0.0.0.0") ? "" : field_string(port, "hostIP"));
    return ports;
}

struct wish wish_of(struct pool *pool, json_t *template)
{
    json_t *spec = field(template, "spec");
    const char *scheduler = text_or(field_text(spec, "schedulerName"), "default-scheduler");
    struct wish wish = {
        .labels = placement_lines(pool, field(template, "metadata.labels")),
        .node_selector = field(spec, "nodeSelector"),
        .affinity = field(spec, "affinity"),
        .tolerations = field(spec, "tolerations"),
        .spread = field(spec, "topologySpreadConstraints"),
        .ports = ports_of(pool, spec),
        .group = value_quote(pool, annotation_get(template, "scheduling.k8s.io/group-name")),
        .priority = {json_is_number(field(spec, "priority")), field_int(spec, "priority", 0)},
        .never_preempts = field_is(spec, "preemptionPolicy", "Never")};
    for_each_item (volume, field(spec, "volumes"))
        if (field_text(volume, "persistentVolumeClaim.claimName") &&
            wish.claims.count < CLAIM_LIMIT)
            *list_add(pool, wish.claims) = field_text(volume, "persistentVolumeClaim.claimName");
    if (!text_equal(scheduler, "default-scheduler"))
        wish.unknowable = pool_format(pool, "its scheduler is %s",
                                      value_quote(pool, field(spec, "schedulerName")));
    else if (json_array_size(field(spec, "resourceClaims")) > 0)
        wish.unknowable = "it asks for dynamic resources";
    else if (field_text(spec, "runtimeClassName") && !field(template, "status"))
        wish.unknowable = "its RuntimeClass may add overhead, and choose nodes";
    else if (field_text(spec, "nodeName"))
        wish.unknowable = "it names its node, so no scheduler places it";
    if (json_text_length(pool_json(pool, TO_JSON(wish, &wish, NULL)), JSON_COMPACT) >
        WISH_LIMIT_BYTES)
        return (struct wish){.unknowable = "its constraints are over the limit of 32 KiB"};
    return wish;
}

struct occupant occupant_of(struct pool *pool, json_t *pod)
{
    const json_t *spec = field(pod, "spec");
    struct pod_spec resources = admission_read_pod(pool, spec);
    json_t *shuns = field(spec, "affinity.podAntiAffinity." REQUIRED);
    return (struct occupant){
        field_string(pod, "metadata.namespace"),
        field_string(pod, "metadata.name"),
        field_text(spec, "nodeName"),
        placement_requests(pool, &resources, (struct resources){0}),
        placement_lines(pool, field(pod, "metadata.labels")),
        ports_of(pool, spec),
        shuns && json_text_length(shuns, JSON_COMPACT) <= WISH_LIMIT_BYTES ? shuns : NULL,
        field_int(spec, "priority", 0),
        field(pod, "metadata.deletionTimestamp")};
}

static bool speaks_of_autoscaling(json_t *marks)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (marks, key, value)
        if (strstr(key, "autoscal") || text_starts_with(key, "karpenter.sh/"))
            return true;
    return false;
}

struct node_facts node_facts_of(struct pool *pool, json_t *node)
{
    struct lines lines;
    lines.length = 0;
    const char *resource = NULL;
    json_t *value = NULL;
    json_object_foreach (field(node, "status.allocatable"), resource, value) {
        quantity amount = 0;
        quantity_from_json(value, &amount);
        add_amount(&lines, resource, amount);
    }
    json_t *taints = pool_json(pool, json_array());
    if (field_true(node, "spec.unschedulable"))
        json_array_append_new(taints, json_pack("{ssss}", "key", "node.kubernetes.io/unschedulable",
                                                "effect", "NoSchedule"));
    for_each_item (taint, field(node, "spec.taints"))
        if (!field_is(taint, "effect", "PreferNoSchedule"))
            json_array_append(taints, taint);
    return (struct node_facts){field_string(node, "metadata.name"),
                               placement_lines(pool, field(node, "metadata.labels")),
                               finished(pool, &lines), json_array_size(taints) ? taints : NULL,
                               speaks_of_autoscaling(field(node, "metadata.labels")) ||
                                   speaks_of_autoscaling(field(node, "metadata.annotations"))};
}

json_t *placement_volume_terms(json_t *volume_or_class)
{
    static const char zone[] = "topology.kubernetes.io/zone";
    json_t *given = field(volume_or_class, "spec.nodeAffinity.required.nodeSelectorTerms");
    const json_t *label = field(volume_or_class, "spec") ? label_get(volume_or_class, zone) : NULL;
    if (given || (!label && !field(volume_or_class, "allowedTopologies")))
        return json_incref(given);
    if (label) {
        scoped_text *zones = text_replace(text_or(json_string_value(label), ""), "__", ",");
        json_t *values = json_array();
        for (char *rest = zones, *name; (name = strsep(&rest, ","));)
            json_array_append_new(values, json_string(name));
        return json_pack("[{s[{ssssso}]}]", "matchExpressions", "key", zone, "operator", "In",
                         "values", values);
    }
    json_t *terms = json_array();
    for_each_item (topology, field(volume_or_class, "allowedTopologies"))
        json_array_append_new(terms, json_pack("{sO*}", "matchExpressions",
                                               field(topology, "matchLabelExpressions")));
    return terms;
}
