/* Pods and claims, reduced to what admission looks at. */
#pragma once

#include <jansson.h>

/*
 * {containers: [{name, init, sidecar, requests, limits}], requests, limits, overhead,
 * priorityClass, runtimeClass, terminating, crossNamespace, claims: its ephemeral volumes}
 *
 * Either digest has `unreadable` when a field that matters cannot be understood.
 */
json_t *digest_pod(const json_t *pod_spec);

/* {name, requests, storageClass, attributesClass}, of a claim or a claim template. */
json_t *digest_claim(const json_t *claim);

/* A pod of one container with these `resources`, as the workspace operators make it. */
json_t *digest_single_container(json_t *resources, json_t *init_containers);
