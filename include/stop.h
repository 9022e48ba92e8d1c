/*
 * SIGTERM and SIGINT. A handler is needed even to die of them: as process 1 of a container, a
 * program gets no signal that it does not handle.
 */
#pragma once

#include <stdbool.h>

/* From here on, either one ends the process with a message. */
void stop_listen(void);

/* While this is on, the first signal is only noted. */
void stop_defer(bool deferred);

/* The name of the signal that was noted, or NULL. */
const char *stop_requested(void);

/* Ends the process by that signal, if there is one. */
void stop_if_requested(void);
