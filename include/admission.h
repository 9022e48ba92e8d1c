/*
 * Would the API server admit these pods and claims? Pure and exact: no I/O, no floating point.
 *
 * `rules` is one namespace's:
 *   quotas: [{name, hard, used, scopes}]     limitRanges: [{name, limits}]
 *   priorityClasses: [name], or null to take any name
 *   defaultPriorityClass, defaultStorageClass
 *   unread: [kind], for the lists that failed
 *
 * `demand` is a list of {pod, count}, {claim, count} (see digest.h) and {object:
 * "count/jobs.batch", count}. A negative count gives back what something that exists is charged. An
 * item marked `earlier` counts as used already.
 */
#pragma once

#include "quantity.h"

#include <jansson.h>

/*
 * Gives {verdict: admitted, refused or unknown; cause; message; details; unreadable, where the
 * demand is at fault}. The details have every obstacle, not only the first that the server would
 * name: exceeded: [{quota, resource, requested, used, hard}] unspecified: [{quota, resource,
 * containers}] outOfRange: [{limitRange, type, container, resource, constraint, bound, value}]
 *   invalid: [{container, resource, problem}]
 *   classes: [name]
 */
json_t *admission_decide(const json_t *rules, json_t *demand);

/* Appends {key: value, count} to a demand, and takes over `value`. A NULL value adds nothing. */
void demand_add(json_t *demand, const char *key, json_t *value, int64_t count);

/* What one claim is charged under one key of one quota. */
quantity admission_claim_charge(const json_t *rules, const char *quota, const char *key,
                                const json_t *claim);

/* What the scheduler must find room for: {resource: amount}. */
json_t *admission_requests(const json_t *pod);

/* "Guaranteed", "Burstable" or "BestEffort". */
const char *admission_qos_class(const json_t *pod);

/* Such as nvidia.com/gpu. A quota counts it only under `requests.`. */
bool admission_is_extended(const char *resource);
