/* Strings. Every function that returns `char *` hands over a new allocation. */
#pragma once

#include "error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void text_drop(char **text)
{
    free(*text);
}
#define scoped_text __attribute__((cleanup(text_drop))) char

static inline void file_drop(FILE **file)
{
    if (*file)
        fclose(*file);
}
#define scoped_file __attribute__((cleanup(file_drop))) FILE

char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Extends `*text`, which may be NULL; `separator` goes before all but the first piece. */
void text_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3);

/* These take NULL, which equals, starts with and contains nothing. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_is_empty(const char *text);
const char *text_or(const char *text, const char *fallback);

const char *text_plural(int64_t count);
char *text_replace(const char *text, const char *placeholder, const char *value);

/* One line of valid UTF-8 that a terminal only displays, cut to about `limit_bytes`. */
char *text_printable(const char *text, size_t limit_bytes);

/* The word as a POSIX shell needs it in a command that we suggest. */
char *text_shell_word(const char *word);

/* Edit distance, ignoring case, for "did you mean". */
size_t text_distance(const char *a, const char *b);

/* NULL when `encoded` is not base64. White space is skipped. */
char *text_from_base64(const char *encoded);
char *text_to_base64(const char *text);
