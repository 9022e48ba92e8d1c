#include "base.h"

#include <ctype.h>
#include <time.h>

static const int64_t duration_limit_seconds = 36525LL * DAY_SECONDS;

static const struct {
    char letter;
    int64_t seconds;
} units[] = {{'w', 7LL * DAY_SECONDS},
             {'d', DAY_SECONDS},
             {'h', HOUR_SECONDS},
             {'m', MINUTE_SECONDS},
             {'s', 1}};

/* In `pattern`, 9 stands for any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; pattern++, text++)
        if (*pattern == '9' ? !isdigit((unsigned char)*text)
                            : toupper((unsigned char)*text) != *pattern)
            return false;
    return true;
}

static int number_at(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static bool parse_offset(const char *zone, int *seconds)
{
    *seconds = 0;
    if (starts_like(zone, "Z"))
        return zone[1] == '\0';
    if ((!starts_like(zone, "+99:99") && !starts_like(zone, "-99:99")) || zone[6] != '\0')
        return false;
    int hours = number_at(zone + 1);
    int minutes = number_at(zone + 4);
    *seconds = (hours * HOUR_SECONDS + minutes * MINUTE_SECONDS) * (*zone == '-' ? -1 : 1);
    return hours < 24 && minutes < 60;
}

bool time_parse(const char *text, int64_t *out)
{
    if (!text ||
        !(starts_like(text, "9999-99-99T99:99:99") || starts_like(text, "9999-99-99 99:99:99")))
        return false;
    const char *zone = text + strlen("9999-99-99T99:99:99");
    if (starts_like(zone, ".9"))
        zone += 1 + strspn(zone + 1, "0123456789");
    int offset_seconds = 0;
    if (!parse_offset(zone, &offset_seconds))
        return false;

    const struct tm given = {.tm_year = number_at(text) - 1900,
                             .tm_mon = number_at(text + 5) - 1,
                             .tm_mday = number_at(text + 8),
                             .tm_hour = number_at(text + 11),
                             .tm_min = number_at(text + 14),
                             .tm_sec = number_at(text + 17)};
    struct tm normal = given;
    int64_t time = timegm(&normal);
    /* timegm turns 30 February into March; a date that moved did not exist. */
    if (normal.tm_mon != given.tm_mon || normal.tm_mday != given.tm_mday ||
        normal.tm_hour != given.tm_hour || normal.tm_min != given.tm_min)
        return false;
    *out = time - offset_seconds;
    return true;
}

bool time_parse_deadline(const char *text, int64_t *out)
{
    scoped_text *end_of_day = text_format("%sT23:59:59Z", text);
    return time_parse(text, out) || time_parse(end_of_day, out);
}

struct short_text time_format(int64_t time)
{
    struct short_text result = {"?"};
    time_t seconds = time;
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

bool duration_parse(const char *text, int64_t *out)
{
    *out = 0;
    if (text_equal(text, "0"))
        return true;
    if (text_is_empty(text))
        return false;
    for (size_t unit = 0; unit < COUNT_OF(units) && isdigit((unsigned char)*text); unit++) {
        char *end = NULL;
        int64_t count = strtoll(text, &end, 10);
        if (*end != units[unit].letter)
            continue;
        if (count > (duration_limit_seconds - *out) / units[unit].seconds)
            return false;
        *out += count * units[unit].seconds;
        text = end + 1;
    }
    return *text == '\0';
}

struct short_text duration_format(int64_t seconds)
{
    seconds = seconds < 0 ? 0 : seconds;
    size_t unit = 1; /* Days read better than weeks. */
    while (unit + 1 < COUNT_OF(units) && seconds < units[unit].seconds)
        unit++;
    struct short_text result;
    int length = snprintf(result.text, sizeof result.text, "%lld%c",
                          (long long)(seconds / units[unit].seconds), units[unit].letter);
    int64_t rest = seconds % units[unit].seconds;
    if (unit + 1 < COUNT_OF(units) && rest >= units[unit + 1].seconds)
        snprintf(result.text + length, sizeof result.text - (size_t)length, "%d%c",
                 (int)(rest / units[unit + 1].seconds), units[unit + 1].letter);
    return result;
}

int64_t clock_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void clock_sleep_ms(int64_t milliseconds)
{
    struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&pause, NULL);
}

int64_t time_of(const char *text)
{
    int64_t time = 0;
    return time_parse(text, &time) && time > 0 ? time : 0;
}

int64_t time_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

int64_t time_later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
