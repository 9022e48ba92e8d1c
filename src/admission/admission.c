#include "parts.h"

/* Any tenant can make an object with thousands of obstacles, or a great many LimitRanges. */
enum { OBSTACLE_LIMIT = 100, WORDED_LIMIT = 8, ORDER_LIMIT = 8 };

static const char *const obstacle_keys[] = {[NO_CLASS] = "classes",
                                            [INVALID] = "invalid",
                                            [OUT_OF_RANGE] = "outOfRange",
                                            [UNSPECIFIED] = "unspecified",
                                            [EXCEEDED] = "exceeded"};

bool review_refuse(struct review *review, enum obstacle_type type, enum cause cause,
                   json_t *details, char *words)
{
    const char *key = obstacle_keys[type];
    if (!json_object_get(review->result.details, key))
        json_object_set_new(review->result.details, key, json_array());
    json_t *listed = json_object_get(review->result.details, key);
    bool wanted = json_array_size(listed) < OBSTACLE_LIMIT;
    for_each_item (known, wanted ? listed : NULL)
        wanted = wanted && !json_equal(known, details);
    if (!wanted) {
        json_decref(details);
        free(words);
        return false;
    }
    json_array_append_new(listed, details);
    *list_add(review->pool, review->obstacles) =
        (struct obstacle){type, cause, pool_take(review->pool, words)};
    return true;
}

bool review_lacks(const struct review *review, const struct kind *kind)
{
    return texts_have(review->constraints->unread, kind->id);
}

static struct admission conclude(const struct review *review)
{
    struct admission result = review->result;
    char *message = NULL;
    size_t count = 0;
    for (size_t type = 0; type < COUNT_OF(obstacle_keys); type++) {
        for_each (obstacle, review->obstacles) {
            if (obstacle->type != type || count++ >= WORDED_LIMIT)
                continue;
            result.cause = result.cause ? result.cause : obstacle->cause;
            text_append(&message, "; ", "%s", obstacle->words);
        }
    }
    if (count > WORDED_LIMIT)
        text_append(&message, "; ", "and %zu more", count - WORDED_LIMIT);
    result.verdict = count             ? ADMISSION_REFUSED
                     : review->unknown ? ADMISSION_UNKNOWN
                                       : ADMISSION_ADMITTED;
    result.message = text_or(pool_take(review->pool, message), review->unknown);
    return result;
}

static void check_pod(struct review *review, const struct pod_spec *pod)
{
    const char *class = pod->priority_class;
    bool unseen = class && !texts_have(review->constraints->priority_classes, class);
    if (unseen && review_lacks(review, &kind_priority_class))
        review_unknown(review, "it names PriorityClass %s, and those could not be listed", class);
    else if (unseen)
        review_refuse(review, NO_CLASS, CAUSE_MISSING_PRIORITY_CLASS, json_string(class),
                      text_format("PriorityClass %s does not exist", class));
    pod_validate(review, &(struct pod){pod, review->defaults});
}

static struct admission decide_in_order(struct review review, const struct demand *demand,
                                        size_t first_range)
{
    review.result.details = pool_json(review.pool, json_object());
    limit_range_set_defaults(&review, first_range);
    for_each (item, *demand) {
        if (item->count < 0 || item->earlier)
            continue;
        if (item->pod)
            check_pod(&review, item->pod);
        limit_range_check(&review, item);
    }
    for_each (quota, review.constraints->quotas)
        quota_check(&review, quota, demand);
    if (review_lacks(&review, &kind_quota))
        review_unknown(&review, "the ResourceQuotas could not be listed, or are more than 50");
    return conclude(&review);
}

struct resources admission_defaults(struct pool *pool, const struct constraints *constraints)
{
    struct review review = {.pool = pool, .constraints = constraints};
    limit_range_set_defaults(&review, 0);
    return review.defaults;
}

static struct admission unknown(struct pool *pool, const char *why, bool unreadable)
{
    return (struct admission){
        .message = why, .unreadable = unreadable, .details = pool_json(pool, json_object())};
}

struct admission admission_decide(struct pool *pool, const struct constraints *constraints,
                                  const struct demand *demand)
{
    for_each (item, *demand) {
        const char *problem = item->pod     ? item->pod->unreadable
                              : item->claim ? item->claim->unreadable
                                            : NULL;
        if (problem && !item->earlier)
            return unknown(pool, problem, true);
    }
    struct review review = {
        .pool = pool, .constraints = constraints, .result.constraints = constraints};
    /* Their defaults could change every number. */
    if (review_lacks(&review, &kind_limit_range))
        return unknown(pool, "the LimitRanges could not be listed, or are more than 50", false);

    struct admission result = decide_in_order(review, demand, 0);
    for (size_t first = 1; first < constraints->limit_ranges.count && first < ORDER_LIMIT; first++)
        if (decide_in_order(review, demand, first).verdict != result.verdict)
            return unknown(
                pool, "it depends on which LimitRange's defaults the server applies first", false);
    return result;
}
