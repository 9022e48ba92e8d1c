/* Tells others of a result. No URL is ever put in a message, since it may hold a secret. */
#pragma once

#include "result.h"

#include <stdio.h>

/* Posts what the channel has not been told yet. The history must be open, and locked. */
int notify_webhook(const char *url_file, const struct result *result, struct error *err);

/* Replaces the metrics of the run before. */
int notify_pushgateway(const char *url, const struct result *result, struct error *err);

/* One try. `body` is a temporary file that was just written. */
int notify_send(const char *method, const char *url, const char *content_type, FILE *body,
                struct error *err);
