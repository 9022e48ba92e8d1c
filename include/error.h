/* Errors gain context on their way up, and are printed once, by main. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char message[2048];
};

/* An error that reports ENOMEM, as from fopen, ends the process instead. */
void error_write(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Both give -1, so that a caller can return them. */
#define error_set(...) (error_write(__VA_ARGS__), -1)
#define error_wrap(...) (error_prepend(__VA_ARGS__), -1)

/* Both end the process when an allocation failed; an open transaction is then never committed. */
void out_of_memory_if(bool failed);
void *allocated(void *pointer) __attribute__((returns_nonnull));
