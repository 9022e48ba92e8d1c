/* Standard error: messages, and one line of progress where it is a terminal. */
#pragma once

#include "error.h"

void log_message(const char *format, ...) PRINTF_LIKE(1);

/* Redraws a few times a second at most, and not at all during a short run. */
void log_progress(const char *format, ...) PRINTF_LIKE(1);
void log_progress_end(void);
