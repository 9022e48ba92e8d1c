/* What the files of this folder share. */
#pragma once

#include "admission.h"

enum side { REQUESTS, LIMITS };

/* A pod as admission sees it, once the LimitRanges have filled in its blanks. */
struct pod {
    const struct pod_spec *spec;
    struct resources defaults;
};

/* An amount that is not specified differs from one of zero. */
struct amount {
    bool given;
    quantity value;
};

/* In the order in which the server meets them; the first gives the cause. */
enum obstacle_type { NO_CLASS, INVALID, OUT_OF_RANGE, UNSPECIFIED, EXCEEDED };

struct obstacle {
    enum obstacle_type type;
    enum cause cause;
    const char *words;
};

/* One pass over a demand. */
struct review {
    struct pool *pool;
    const struct constraints *constraints;
    struct resources defaults;
    LIST(struct obstacle) obstacles;
    const char *unknown; /* the first thing that cannot be known */
    struct admission result;
};

/* Takes over `details` and `words`. False for a repeat, and for one too many. */
bool review_refuse(struct review *review, enum obstacle_type type, enum cause cause,
                   json_t *details, char *words);

#define review_unknown(review, ...)                                                                \
    ((review)->unknown =                                                                           \
         (review)->unknown ? (review)->unknown : pool_format((review)->pool, __VA_ARGS__))

bool review_lacks(const struct review *review, const struct kind *kind);

/* Rounded up to thousandths, as the server stores it. */
struct amount amount_in(const json_t *amounts, const char *resource);

/* Of one container, or for NULL of the whole pod without its overhead. */
struct amount pod_amount(const struct pod *pod, const struct container *container, enum side side,
                         const char *resource);
bool pod_has_own_resources(const struct pod *pod);
enum qos_class pod_qos_class(const struct pod *pod);

/* What validation refuses, such as a request above a limit. */
void pod_validate(struct review *review, const struct pod *pod);

/* The server applies LimitRanges in no fixed order; this starts with the one at `first`. */
void limit_range_set_defaults(struct review *review, size_t first);
void limit_range_check(struct review *review, const struct demand_item *item);

void quota_check(struct review *review, const struct quota *quota, const struct demand *demand);
