/* The configuration file, checked and laid over the defaults. */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdint.h>

/* `path` may be NULL. Durations come back as seconds, and sizes as bytes. */
json_t *policy_load(const char *path, struct error *err);

/* The settings that a snapshot records; `notify` is left out, since a URL may hold a password. */
json_t *policy_record(json_t *policy);
