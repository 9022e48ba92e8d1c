#include "base.h"

#include <ctype.h>

enum { DIGIT_LIMIT = 128, EXPONENT_LIMIT = 1000, NANO_DIGITS = 9 };

struct scale {
    const char *suffix;
    int tens;
    int twos;
};

static const struct scale scales[] = {
    {"", 0, 0},    {"n", -9, 0},  {"u", -6, 0},  {"m", -3, 0},  {"k", 3, 0},   {"M", 6, 0},
    {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},  {"E", 18, 0},  {"Ki", 0, 10}, {"Mi", 0, 20},
    {"Gi", 0, 30}, {"Ti", 0, 40}, {"Pi", 0, 50}, {"Ei", 0, 60},
};

static bool parse_scale(const char *suffix, struct scale *out)
{
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        if (text_equal(suffix, scales[i].suffix)) {
            *out = scales[i];
            return true;
        }
    }
    if (*suffix != 'e' && *suffix != 'E')
        return false;
    char *end = NULL;
    long tens = strtol(suffix + 1, &end, 10);
    if (*end || end == suffix + 1 || isspace((unsigned char)suffix[1]))
        return false;
    tens = tens > EXPONENT_LIMIT ? EXPONENT_LIMIT : tens;
    *out = (struct scale){.tens = (int)(tens < -EXPONENT_LIMIT ? -EXPONENT_LIMIT : tens)};
    return true;
}

/* Long multiplication on the decimal digits, so that no length of fraction loses precision. */
static quantity evaluate(unsigned char *digits, int count, struct scale scale)
{
    uint64_t carry = 0; /* below 10 << 60 */
    for (int i = count - 1; i >= 0; i--) {
        carry += (uint64_t)digits[i] << scale.twos;
        digits[i] = (unsigned char)(carry % 10);
        carry /= 10;
    }
    quantity value = (quantity)carry;
    bool remainder = false;
    int kept = count + scale.tens + NANO_DIGITS;
    for (int i = 0; (i < kept || i < count) && value <= QUANTITY_MAX; i++) {
        int digit = i < count ? digits[i] : 0;
        if (i < kept)
            value = value * 10 + digit;
        else
            remainder = remainder || digit != 0;
    }
    value += remainder;
    return value > QUANTITY_MAX ? QUANTITY_MAX : value;
}

bool quantity_parse(const char *text, quantity *out)
{
    while (*text == ' ')
        text++;
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length == 0 || length >= DIGIT_LIMIT)
        return false;
    char trimmed[DIGIT_LIMIT];
    ((char *)memcpy(trimmed, text, length))[length] = '\0';

    const char *at = trimmed + (*text == '-' || *text == '+');
    unsigned char digits[DIGIT_LIMIT];
    int count = 0;
    int fraction_digits = 0;
    for (; isdigit((unsigned char)*at); at++)
        digits[count++] = (unsigned char)(*at - '0');
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at); at++, fraction_digits++)
            digits[count++] = (unsigned char)(*at - '0');

    struct scale scale;
    if (!parse_scale(at, &scale))
        return false;
    scale.tens -= fraction_digits;
    *out = evaluate(digits, count, scale) * (*text == '-' ? -1 : 1);
    return true;
}

bool quantity_from_json(const json_t *value, quantity *out)
{
    if (json_is_string(value))
        return quantity_parse(json_string_value(value), out);
    scoped_text *text = scalar_text(value);
    return text && quantity_parse(text, out);
}

int64_t quantity_units(quantity value)
{
    return (int64_t)(value / QUANTITY_ONE + (value % QUANTITY_ONE > 0));
}

quantity quantity_add(quantity total, quantity value, int64_t count)
{
    quantity product = 0;
    if (__builtin_mul_overflow(value, count, &product) ||
        __builtin_add_overflow(total, product, &total))
        return (value < 0) == (count < 0) ? QUANTITY_MAX : -QUANTITY_MAX;
    return total > QUANTITY_MAX ? QUANTITY_MAX : total < -QUANTITY_MAX ? -QUANTITY_MAX : total;
}

struct short_text quantity_format(quantity value, const char *resource)
{
    bool bytes = text_ends_with(resource, "memory") || text_ends_with(resource, "storage") ||
                 strstr(resource, "hugepages-");
    struct short_text best;
    snprintf(best.text, sizeof best.text, "%lld", (long long)quantity_units(value));
    bool exact = value % QUANTITY_ONE == 0;
    for (const struct scale *scale = scales + 1; scale < scales + COUNT_OF(scales); scale++) {
        quantity unit = 1;
        for (int tens = -NANO_DIGITS; tens < scale->tens; tens++)
            unit *= 10;
        unit <<= scale->twos;
        if (value % unit != 0 || value / unit > INT64_MAX || value / unit < -INT64_MAX ||
            (!bytes && unit > QUANTITY_ONE))
            continue;
        struct short_text candidate;
        snprintf(candidate.text, sizeof candidate.text, "%lld%s", (long long)(value / unit),
                 scale->suffix);
        if (!exact || strlen(candidate.text) < strlen(best.text))
            best = candidate;
        exact = true;
    }
    return best;
}

struct short_text quantity_describe_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    int64_t tenths = (int64_t)(amount * 10 + 0.5);
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", tenths % 10 != 0, (double)tenths / 10,
             bytes == 0 ? "GiB" : units[unit]);
    return result;
}
