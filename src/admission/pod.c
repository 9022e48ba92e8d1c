/* How much of a resource a container or a pod asks for. */
#include "parts.h"

static const char *const qos_resources[] = {"cpu", "memory"};

bool admission_is_extended(const char *resource)
{
    return strchr(resource, '/') && !strstr(resource, "kubernetes.io/") &&
           !text_starts_with(resource, "requests.");
}

struct amount amount_in(const json_t *amounts, const char *resource)
{
    const quantity milli = QUANTITY_ONE / 1000;
    struct amount amount = {0};
    amount.given = quantity_from_json(json_object_get(amounts, resource), &amount.value);
    amount.value = (amount.value + milli - 1) / milli * milli;
    return amount;
}

static struct amount amount_on(struct resources resources, enum side side, const char *resource)
{
    return amount_in(side == LIMITS ? resources.limits : resources.requests, resource);
}

static struct amount either(struct amount first, struct amount second)
{
    return first.given ? first : second;
}

static struct amount container_amount(const struct pod *pod, const struct container *container,
                                      enum side side, const char *resource)
{
    /* A request that is missing takes the container's own limit before any default. */
    struct amount own = amount_on(container->resources, side, resource);
    return own.given ? own
                     : either(amount_in(container->resources.limits, resource),
                              amount_on(pod->defaults, side, resource));
}

static struct amount containers_amount(const struct pod *pod, enum side side, const char *resource)
{
    struct amount running = {0};
    quantity sidecars = 0;
    quantity starting = 0;
    for_each (container, pod->spec->containers) {
        struct amount own = container_amount(pod, container, side, resource);
        running.given |= own.given;
        /* An init container runs alone, but for the sidecars that were started before it. */
        if (container->init && sidecars + own.value > starting)
            starting = sidecars + own.value;
        if (container->sidecar)
            sidecars = quantity_add(sidecars, own.value, 1);
        if (container->sidecar || !container->init)
            running.value = quantity_add(running.value, own.value, 1);
    }
    running.value = starting > running.value ? starting : running.value;
    return running;
}

bool pod_has_own_resources(const struct pod *pod)
{
    return pod->spec->resources.requests || pod->spec->resources.limits;
}

/* Pod-level requests are filled in when the pod is decoded, so before any LimitRange. */
static struct amount own_amount(const struct pod *pod, enum side side, const char *resource)
{
    struct amount own = amount_on(pod->spec->resources, side, resource);
    if (own.given || side == LIMITS || !pod->spec->resources.limits)
        return own;
    struct amount limit = amount_in(pod->spec->resources.limits, resource);
    if (!text_equal(resource, "cpu") && !text_equal(resource, "memory"))
        return limit;
    return either(containers_amount(&(struct pod){.spec = pod->spec}, REQUESTS, resource), limit);
}

struct amount pod_amount(const struct pod *pod, const struct container *container, enum side side,
                         const char *resource)
{
    if (container)
        return container_amount(pod, container, side, resource);
    return either(own_amount(pod, side, resource), containers_amount(pod, side, resource));
}

static void add_keys(struct pool *pool, struct texts *keys, json_t *amounts)
{
    const char *resource = NULL;
    json_t *unused = NULL;
    json_object_foreach (amounts, resource, unused)
        if (!texts_have(*keys, resource))
            *list_add(pool, *keys) = resource;
}

struct texts admission_resources(struct pool *pool, const struct pod_spec *pod,
                                 struct resources defaults)
{
    struct texts keys = {0};
    add_keys(pool, &keys, pod->resources.requests);
    for_each (container, pod->containers) {
        add_keys(pool, &keys, container->resources.requests);
        add_keys(pool, &keys, container->resources.limits);
    }
    add_keys(pool, &keys, pod->resources.limits);
    add_keys(pool, &keys, pod->overhead);
    add_keys(pool, &keys, defaults.requests);
    return keys;
}

quantity admission_request(const struct pod_spec *pod, struct resources defaults,
                           const char *resource)
{
    return quantity_add(pod_amount(&(struct pod){pod, defaults}, NULL, REQUESTS, resource).value,
                        amount_in(pod->overhead, resource).value, 1);
}

json_t *admission_requests(const struct pod_spec *pod)
{
    scoped_pool pool = {0};
    json_t *requests = json_object();
    struct texts resources = admission_resources(&pool, pod, (struct resources){0});
    for_each (resource, resources)
        set_text(
            requests, *resource,
            quantity_format(admission_request(pod, (struct resources){0}, *resource), *resource)
                .text);
    return requests;
}

static void weigh(struct amount request, struct amount limit, bool *asks, bool *guaranteed)
{
    *asks |= request.value > 0 || limit.value > 0;
    *guaranteed &= limit.value > 0 && limit.value == request.value;
}

enum qos_class pod_qos_class(const struct pod *pod)
{
    bool asks = false;
    bool guaranteed = true;
    for (size_t i = 0; i < COUNT_OF(qos_resources); i++) {
        const char *resource = qos_resources[i];
        if (pod_has_own_resources(pod)) {
            weigh(own_amount(pod, REQUESTS, resource), own_amount(pod, LIMITS, resource), &asks,
                  &guaranteed);
            continue;
        }
        for_each (container, pod->spec->containers)
            weigh(container_amount(pod, container, REQUESTS, resource),
                  container_amount(pod, container, LIMITS, resource), &asks, &guaranteed);
    }
    return !asks ? QOS_BEST_EFFORT : guaranteed ? QOS_GUARANTEED : QOS_BURSTABLE;
}

enum qos_class admission_qos_class(const struct pod_spec *pod)
{
    return pod_qos_class(&(struct pod){.spec = pod});
}

struct comparison {
    const char *container; /* NULL for the pod as a whole */
    const char *resource;
    bool by_default; /* a LimitRange supplied one of the values */
};

static void record_invalid(struct review *review, const struct comparison *about,
                           const char *problem)
{
    json_t *details = json_pack("{ss?ssss}", "container", about->container, "resource",
                                about->resource, "problem", problem);
    set_flag(details, "byDefault", about->by_default);
    char *words =
        text_format("%s%s%s: %s", about->resource, about->container ? " of container " : "",
                    text_or(about->container, ""), problem);
    enum cause cause = about->by_default ? CAUSE_LIMIT_RANGE : CAUSE_UNKNOWN;
    review_refuse(review, INVALID, cause, details, words);
}

static void require_at_most(struct review *review, const struct comparison *about,
                            const char *low_name, struct amount low, const char *high_name,
                            struct amount high)
{
    if (!low.given || !high.given || low.value <= high.value)
        return;
    scoped_text *problem = text_format("%s of %s is above %s of %s", low_name,
                                       quantity_format(low.value, about->resource).text, high_name,
                                       quantity_format(high.value, about->resource).text);
    record_invalid(review, about, problem);
}

static void validate_container(struct review *review, const struct pod *pod,
                               const struct container *container, const char *resource)
{
    struct amount request = container_amount(pod, container, REQUESTS, resource);
    struct amount limit = container_amount(pod, container, LIMITS, resource);
    struct comparison about = {container->name, resource,
                               limit.given &&
                                   !amount_in(container->resources.limits, resource).given};
    bool exclusive = admission_is_extended(resource) || text_starts_with(resource, "hugepages-");
    if (exclusive && (!limit.given || limit.value != request.value))
        record_invalid(review, &about,
                       "it cannot be overcommitted, so it needs a limit equal to its request");
    else
        require_at_most(review, &about, "the request", request,
                        about.by_default ? "the LimitRange's default limit" : "the limit", limit);
    if (!container->init)
        require_at_most(review, &about, "the limit", limit, "the pod's limit",
                        own_amount(pod, LIMITS, resource));
}

void pod_validate(struct review *review, const struct pod *pod)
{
    for_each (container, pod->spec->containers) {
        scoped_json *resources = json_object();
        json_object_update(resources, pod->defaults.requests);
        json_object_update(resources, container->resources.requests);
        json_object_update(resources, container->resources.limits);
        const char *resource = NULL;
        json_t *unused = NULL;
        json_object_foreach (resources, resource, unused)
            validate_container(review, pod, container, resource);
    }
    for (size_t i = 0; i < COUNT_OF(qos_resources); i++) {
        const char *resource = qos_resources[i];
        struct amount request = own_amount(pod, REQUESTS, resource);
        struct amount sum = containers_amount(pod, REQUESTS, resource);
        struct amount own_sum =
            containers_amount(&(struct pod){.spec = pod->spec}, REQUESTS, resource);
        require_at_most(review, &(struct comparison){.resource = resource}, "the pod's request",
                        request, "its limit", own_amount(pod, LIMITS, resource));
        require_at_most(
            review,
            &(struct comparison){.resource = resource, .by_default = sum.value != own_sum.value},
            "the containers' request", sum, "the pod's request", request);
    }
}
