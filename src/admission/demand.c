#include "admission.h"

void demand_append(struct demand *demand, struct demand_item item)
{
    if (item.count != 0)
        *list_add(demand->pool, *demand) = item;
}

void demand_add_pods(struct demand *demand, const struct pod_spec *pod, int64_t count)
{
    demand_add(demand, .pod = pod, .count = count);
    for_each (claim, pod->claims)
        demand_add(demand, .claim = claim, .count = count);
}

void demand_add_growth(struct demand *demand, struct claim_spec claim,
                       const struct claim_spec *existing)
{
    quantity wanted = 0;
    quantity present = 0;
    /* A claim neither shrinks nor changes its class. */
    if (existing && quantity_from_json(field(claim.requests, "storage"), &wanted) &&
        quantity_from_json(field(existing->requests, "storage"), &present) && wanted <= present)
        return;
    if (existing)
        claim.storage_class = pool_json(
            demand->pool, json_string(text_or(json_string_value(existing->storage_class), "")));
    struct claim_spec *grown = pool_alloc(demand->pool, sizeof claim);
    *grown = claim;
    demand_add(demand, .claim = grown, .count = 1);
    demand_add(demand, .claim = existing, .count = existing ? -1 : 0);
}
