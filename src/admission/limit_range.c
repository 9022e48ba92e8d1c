#include "parts.h"

void limit_range_set_defaults(struct review *review, size_t first)
{
    json_t *requests = review->defaults.requests = pool_json(review->pool, json_object());
    json_t *limits = review->defaults.limits = pool_json(review->pool, json_object());
    size_t count = review->constraints->limit_ranges.count;
    for (size_t i = 0; i < count; i++) {
        for_each_item (item, review->constraints->limit_ranges.items[(first + i) % count].limits) {
            if (!field_is(item, "type", "Container"))
                continue;
            /* The server completes a LimitRange like this when it stores it. */
            json_object_update_missing(limits, field(item, "default"));
            json_object_update_missing(limits, field(item, "max"));
            json_object_update_missing(requests, field(item, "defaultRequest"));
            json_object_update_missing(requests, field(item, "default"));
            json_object_update_missing(requests, field(item, "max"));
            json_object_update_missing(requests, field(item, "min"));
        }
    }
}

/* One bound of a LimitRange, and what it is applied to. */
struct bound {
    const char *range;
    const json_t *item;
    const struct claim_spec *claim;
    struct pod pod;
    const struct container *container; /* NULL for the pod as a whole */
    const char *resource;
    quantity value;
    struct amount request, limit;
};

/* Each test gives what is wrong, or NULL. */

static char *shown(const struct bound *bound, const char *name, struct amount amount)
{
    return amount.given
               ? text_format("%s %s", name, quantity_format(amount.value, bound->resource).text)
               : text_format("no %s", name);
}

static char *below_minimum(const struct bound *bound)
{
    if (!bound->request.given || bound->request.value < bound->value)
        return shown(bound, "request", bound->request);
    return bound->limit.given && bound->limit.value < bound->value
               ? shown(bound, "limit", bound->limit)
               : NULL;
}

static char *above_maximum(const struct bound *bound)
{
    if (!bound->claim && (!bound->limit.given || bound->limit.value > bound->value))
        return shown(bound, "limit", bound->limit);
    return bound->request.value > bound->value || (bound->claim && !bound->request.given)
               ? shown(bound, "request", bound->request)
               : NULL;
}

static char *above_ratio(const struct bound *bound)
{
    const quantity milli = QUANTITY_ONE / 1000;
    quantity allowed = 0;
    bool vast = __builtin_mul_overflow(bound->request.value, bound->value / milli, &allowed);
    if (bound->request.value > 0 && bound->limit.value > 0 &&
        (vast || bound->limit.value * 1000 <= allowed))
        return NULL;
    char *text = shown(bound, "limit", bound->limit);
    scoped_text *request = shown(bound, "request", bound->request);
    text_append(&text, " and ", "%s", request);
    return text;
}

static const struct {
    const char *name;
    char *(*test)(const struct bound *bound);
} tests[] = {{"min", below_minimum}, {"max", above_maximum}, {"maxLimitRequestRatio", above_ratio}};

static void measure(struct bound *bound)
{
    if (bound->claim) {
        bound->request = amount_in(bound->claim->requests, bound->resource);
    } else {
        bound->request = pod_amount(&bound->pod, bound->container, REQUESTS, bound->resource);
        bound->limit = pod_amount(&bound->pod, bound->container, LIMITS, bound->resource);
    }
}

static void check_bounds(struct review *review, struct bound bound)
{
    const char *container = bound.container ? bound.container->name : NULL;
    const char *what = container ? "container " : bound.claim ? "the PVC" : "the pod";
    /* A claim has no limit, so no ratio. */
    for (size_t i = 0; i < COUNT_OF(tests) - (bound.claim != NULL); i++) {
        json_t *bounds = field(bound.item, tests[i].name);
        json_t *value = NULL;
        json_object_foreach (bounds, bound.resource, value) {
            bound.value = amount_in(bounds, bound.resource).value;
            measure(&bound);
            scoped_text *wrong = tests[i].test(&bound);
            scoped_text *written = wrong ? scalar_text(value) : NULL;
            if (!written)
                continue;
            json_t *details = json_pack("{ssssss?ssssssss}", "limitRange", bound.range, "type",
                                        field_string(bound.item, "type"), "container", container,
                                        "resource", bound.resource, "constraint", tests[i].name,
                                        "bound", written, "value", wrong);
            char *words = text_format("LimitRange %s has %s %s for %s, but %s%s has %s",
                                      bound.range, tests[i].name, written, bound.resource, what,
                                      text_or(container, ""), wrong);
            review_refuse(review, OUT_OF_RANGE, CAUSE_LIMIT_RANGE, details, words);
        }
    }
}

void limit_range_check(struct review *review, const struct demand_item *item)
{
    for_each (range, review->constraints->limit_ranges) {
        for_each_item (limit, range->limits) {
            struct bound bound = {.range = range->name,
                                  .item = limit,
                                  .claim = item->claim,
                                  .pod = {item->pod, review->defaults}};
            if ((item->claim && field_is(limit, "type", "PersistentVolumeClaim")) ||
                (item->pod && field_is(limit, "type", "Pod")))
                check_bounds(review, bound);
            if (!item->pod || !field_is(limit, "type", "Container"))
                continue;
            for_each (container, item->pod->containers) {
                bound.container = container;
                check_bounds(review, bound);
            }
        }
    }
}
