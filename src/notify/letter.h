#pragma once

#include "notify.h"

/* The whole message to one address, from the table mail_item, with CRLF. */
char *letter_write(const struct result *result, const struct mail_settings *settings,
                   const char *to, const char *contact);
