/* Times as Unix seconds, and durations as seconds. */
#pragma once

#include "quantity.h"

#include <stdbool.h>
#include <stdint.h>

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

/* RFC 3339, with any offset and with T or a space; a fraction of a second is dropped. */
bool time_parse(const char *text, int64_t *out);

/* A time, or a bare date, which stands for the end of that day in UTC. */
bool time_parse_deadline(const char *text, int64_t *out);

struct short_text time_format(int64_t time);

/* Whole numbers with the units w, d, h, m and s, such as "1d12h"; or "0". At most 100 years. */
bool duration_parse(const char *text, int64_t *out);

/* The two largest units, such as "3d4h". */
struct short_text duration_format(int64_t seconds);

int64_t clock_monotonic_ms(void);
void clock_sleep_ms(int64_t milliseconds);
