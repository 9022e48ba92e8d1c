#include "parts.h"

#include "field.h"
#include "text.h"

json_t *limit_range_defaults(const json_t *rules, size_t first)
{
    json_t *defaults = json_pack("{s{}s{}}", REQUESTS, LIMITS);
    const json_t *ranges = field(rules, "limitRanges");
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        for_each_item (
            item, field(json_array_get(ranges, (first + i) % json_array_size(ranges)), "limits")) {
            /*
             * The server completes a LimitRange like this when it stores it; a manifest is not yet.
             */
            static const char *const sources[][2] = {
                {LIMITS, "default"},   {LIMITS, "max"},   {REQUESTS, "defaultRequest"},
                {REQUESTS, "default"}, {REQUESTS, "max"}, {REQUESTS, "min"}};
            for (size_t s = 0; s < COUNT_OF(sources) && field_is(item, "type", "Container"); s++)
                json_object_update_missing(field(defaults, sources[s][0]),
                                           field(item, sources[s][1]));
        }
    }
    return defaults;
}

/* One bound of a LimitRange, and what it is applied to. */
struct bound {
    const json_t *range;
    const json_t *item;
    const json_t *container;
    const char *resource;
    quantity value;
    struct amount request;
    struct amount limit;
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
    bool is_claim = field_is(bound->item, "type", "PersistentVolumeClaim");
    if (!is_claim && (!bound->limit.given || bound->limit.value > bound->value))
        return shown(bound, "limit", bound->limit);
    return bound->request.value > bound->value || (is_claim && !bound->request.given)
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
} constraints[] = {
    {"min", below_minimum}, {"max", above_maximum}, {"maxLimitRequestRatio", above_ratio}};

static void measure(struct bound *bound, const struct pod *pod, const json_t *claim)
{
    if (claim) {
        bound->request = amount_in(field(claim, REQUESTS), bound->resource);
    } else if (bound->container) {
        bound->request = container_amount(pod, bound->container, REQUESTS, bound->resource);
        bound->limit = container_amount(pod, bound->container, LIMITS, bound->resource);
    } else {
        bound->request = pod_amount(pod, REQUESTS, bound->resource);
        bound->limit = pod_amount(pod, LIMITS, bound->resource);
    }
}

static void check_item(struct hearing *hearing, struct bound bound, const struct pod *pod,
                       const json_t *claim)
{
    /* A claim has no limit, so no ratio. */
    for (size_t i = 0; i < COUNT_OF(constraints) - (claim != NULL); i++) {
        json_t *bounds = field(bound.item, constraints[i].name);
        json_t *value = NULL;
        json_object_foreach (bounds, bound.resource, value) {
            bound.value = amount_in(bounds, bound.resource).value;
            measure(&bound, pod, claim);
            scoped_text *wrong = constraints[i].test(&bound);
            scoped_text *written = wrong ? scalar_text(value) : NULL;
            if (written)
                hearing_record(
                    hearing, "outOfRange",
                    json_pack("{sssssO?ssssssss}", "limitRange", field_string(bound.range, "name"),
                              "type", field_string(bound.item, "type"), "container",
                              field(bound.container, "name"), "resource", bound.resource,
                              "constraint", constraints[i].name, "bound", written, "value", wrong));
        }
    }
}

void limit_range_check_pod(struct hearing *hearing, const struct pod *pod)
{
    for_each_item (range, field(hearing->rules, "limitRanges")) {
        for_each_item (item, field(range, "limits")) {
            if (field_is(item, "type", "Pod"))
                check_item(hearing, (struct bound){.range = range, .item = item}, pod, NULL);
            for_each_item (container, field_is(item, "type", "Container")
                                          ? field(pod->digest, "containers")
                                          : NULL)
                check_item(hearing,
                           (struct bound){.range = range, .item = item, .container = container},
                           pod, NULL);
        }
    }
}

void limit_range_check_claim(struct hearing *hearing, const json_t *claim)
{
    for_each_item (range, field(hearing->rules, "limitRanges"))
        for_each_item (item, field(range, "limits"))
            if (field_is(item, "type", "PersistentVolumeClaim"))
                check_item(hearing, (struct bound){.range = range, .item = item}, NULL, claim);
}
