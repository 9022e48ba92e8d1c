#pragma once

#include "notify.h"

/* The whole message to one address, from the table mail_item, in ASCII with CRLF. */
char *letter_write(const struct result *result, const char *from, const char *to,
                   const char *contact);
