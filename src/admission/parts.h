/* What the files of this folder share. */
#pragma once

#include "admission.h"

#define REQUESTS "requests"
#define LIMITS "limits"

/* A pod as admission sees it, once the LimitRanges have filled in its blanks. */
struct pod {
    const json_t *digest;
    const json_t *defaults; /* {requests, limits}, or NULL */
};

/* An amount that is not specified differs from one of zero. */
struct amount {
    bool given;
    quantity value;
};

/* One evaluation. */
struct hearing {
    const json_t *rules;
    json_t *defaults;
    json_t *details;
    char *doubt; /* the first thing that cannot be known */
};

void hearing_record(struct hearing *hearing, const char *list, json_t *obstacle);
void hearing_doubt(struct hearing *hearing, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Rounded up to thousandths, as the server stores it. */
struct amount amount_in(const json_t *resources, const char *resource);

/* `side` is REQUESTS or LIMITS. A pod's amount leaves out its overhead. */
struct amount container_amount(const struct pod *pod, const json_t *container, const char *side,
                               const char *resource);
struct amount pod_amount(const struct pod *pod, const char *side, const char *resource);
bool pod_has_own_resources(const struct pod *pod);
const char *pod_qos_class(const struct pod *pod);

/* What validation refuses, such as a request above a limit. */
void pod_validate(struct hearing *hearing, const struct pod *pod);

/* The server applies LimitRanges in no fixed order; this starts with the one at `first`. */
json_t *limit_range_defaults(const json_t *rules, size_t first);
void limit_range_check_pod(struct hearing *hearing, const struct pod *pod);
void limit_range_check_claim(struct hearing *hearing, const json_t *claim);

void quota_check(struct hearing *hearing, const json_t *quota, json_t *demand);
