/* The few fields of an object that rules read. Nothing else of it is ever stored. */
#pragma once

#include "catalogue.h"

/* For document.h: the parts of that kind which nothing reads, and which need not be parsed. */
const char *const *facts_unread(const struct kind *kind);

json_t *facts_of(const struct catalogue *catalogue, const struct kind *kind, json_t *object);

/* A row of the table `event`, or NULL for an Event that no rule reads. */
json_t *facts_of_event(const json_t *event);

/* Lends the ownerReference of the object's controller, or NULL. */
json_t *facts_controller(const json_t *object);

/* True when a node has taken the pod, so that its volumes may have been written to. */
bool facts_pod_scheduled(const json_t *pod);

/* Pending, and never given a volume. */
bool facts_claim_unbound(const json_t *claim);

/* {state, since, message, wanted, actual, unreported}, or NULL when no resize is stuck. */
json_t *facts_of_resize(const json_t *pod);

/* Adds untrusted and quarantine to a PersistentVolume's facts. */
void facts_add_quarantine(json_t *facts, const json_t *volume);

/* A replica count, held between 0 and 2^31-1. */
int64_t facts_count(const json_t *object, const char *path, int64_t fallback);

/* Sets text that a tenant chose, cut to a length that cannot swell the database. */
void facts_set_quoted(json_t *facts, const char *key, const json_t *value);
