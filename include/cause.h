/* Sorts the words of the scheduler and of admission into causes, and says what to do about each. */
#pragma once

#include <jansson.h>

const char *cause_of_scheduling(const char *reason, const char *message);
const char *cause_of_refusal(const char *message);

/* The numbers of an "exceeded quota" message, as admission.h gives them; else NULL. */
json_t *cause_numbers(const char *message);

/* The same word, in storage that lasts. */
const char *cause_named(const char *cause);

/* The start of a sentence, such as "Add nodes, or lower the pod's requests". */
const char *cause_remedy(const char *cause);
