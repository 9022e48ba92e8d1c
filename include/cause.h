/* Sorts the words of the scheduler and of admission into causes, and says what to do about each. */
#pragma once

const char *cause_of_scheduling(const char *reason, const char *message);
const char *cause_of_refusal(const char *message);

/* The start of a sentence, such as "Add nodes, or lower the pod's requests". */
const char *cause_remedy(const char *cause);
