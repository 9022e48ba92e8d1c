/* Sends a result to others. No URL is ever put in a message, since it may hold a secret. */
#pragma once

#include "report.h"

/* Posts what the channel has not been sent yet. The history must be open, and locked. */
int notify_webhook(const char *url_file, const struct result *result, struct error *err);

/* Replaces the metrics of the run before. */
int notify_pushgateway(const char *url, const struct result *result, struct error *err);

/*
 * Mails each contact once about the result's warnings and deletions, and about earlier ones that
 * did not get through. After a dry run it only says who would be mailed. The history must be
 * locked.
 */
int notify_owners(const struct mail_settings *settings, struct result *result, struct error *err);
