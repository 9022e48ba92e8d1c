/*
 * What `clean` would do, and what holds back the rest. It is made from stored results, the policy
 * and the snapshot's time, into the table shown_action; the dry run and --apply share it.
 */
#pragma once

#include "catalogue.h"
#include "result.h"

/* `targets` are {kind, name} that an administrator named, in the one namespace of the scan. */
void plan_make(const struct result *result, const struct catalogue *catalogue, json_t *targets);

/* By the namespace's label, or by the policy. */
bool plan_opted_in(const json_t *policy, const char *namespace, const json_t *namespace_facts);
