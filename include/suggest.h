/* Commands that a message suggests to its reader. */
#pragma once

#include <jansson.h>

/* "kubectl -n NAMESPACE VERB KIND NAME" for an object, safe to paste into a shell. */
char *suggest_kubectl(const char *verb, const char *kind, const json_t *object);
