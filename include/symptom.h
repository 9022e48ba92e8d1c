/* Why a pod does not run, from its conditions, from admission arithmetic and from Events. */
#pragma once

#include "rules.h"

struct symptom {
    char *text; /* NULL when nothing is wrong */
    const char *cause;
    json_t *details; /* the numbers, where admission refuses the pod */
    int64_t since;
    bool since_expires;
    bool node_coming; /* an autoscaler says that it is adding one */
};

void symptom_drop(struct symptom *symptom);
#define scoped_symptom __attribute__((cleanup(symptom_drop))) struct symptom

/* For a pod that exists. `pod` and each of `claims` have namespace, name, uid and facts. */
void symptom_of_pod(struct symptom *symptom, const struct judge *judge, json_t *pod,
                    json_t *claims);

/* For a pod that does not: `demand` is as in admission.h, and `events` come newest first. */
void symptom_of_refusal(struct symptom *symptom, const struct judge *judge, const json_t *object,
                        json_t *demand, json_t *events);

/* The Events about an object, newest first. */
json_t *symptom_events(const struct judge *judge, const char *kind, json_t *object);

/* The finding of a symptom, but for its message and advice; `details` gains the numbers. */
struct finding symptom_finding(const struct symptom *symptom, const struct judge *judge,
                               json_t *details);

/*
 * admission_decide under the rules of the object's namespace, with the orphans that would make
 * room.
 */
json_t *admission_outcome(const struct judge *judge, const json_t *object, json_t *demand);

/* Appends a claim, or what it grows by if `existing` is not NULL. */
void demand_add_claim(json_t *demand, json_t *claim, json_t *existing);

/* Appends pods to a demand, with the claims of their ephemeral volumes. */
void demand_add_pods(json_t *demand, json_t *pod, int64_t count);
