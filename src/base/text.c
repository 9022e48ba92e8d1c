#include "base.h"

#include <ctype.h>
#include <wchar.h>
#include <wctype.h>

enum {
    LONGEST_COMPARED_WORD = 64,
    ORDINAL_DIGIT_LIMIT = 10, /* the first ordinal and the count are each 32 bits wide */
};

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format,
                                                               va_list arguments)
{
    /* Most texts are short, and glibc's vasprintf allocates twice for those. */
    char short_text[256];
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, copy);
    va_end(copy);
    if (length >= 0 && (size_t)length < sizeof short_text)
        return memcpy(allocated(malloc((size_t)length + 1)), short_text, (size_t)length + 1);
    char *text = NULL;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped_text *piece = format_list(format, arguments);
    va_end(arguments);

    char *joined = text_format("%s%s%s", text_or(*text, ""), *text ? separator : "", piece);
    free(*text);
    *text = joined;
}

void set_format(json_t *object, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped_text *text = format_list(format, arguments);
    va_end(arguments);
    set_text(object, key, text);
}

char *text_lower(char *text)
{
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

bool text_ends_with(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           text_equal(text + strlen(text) - strlen(suffix), suffix);
}

bool text_is_ascii(const char *text)
{
    while (text && (signed char)*text > 0)
        text++;
    return text && !*text;
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

char *text_replace(const char *text, const char *placeholder, const char *value)
{
    char *result = NULL;
    for (const char *found; (found = strstr(text, placeholder)); text = found + strlen(placeholder))
        text_append(&result, "", "%.*s%s", (int)(found - text), text, value);
    text_append(&result, "", "%s", text);
    return result;
}

/* Marks that reorder the text around them count as printable in the C library. */
static bool is_direction_mark(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *text, size_t limit_bytes)
{
    size_t length = strlen(text);
    char *result = allocated(malloc(length + sizeof "..."));
    char *end = result;
    size_t at = 0;
    while (at < length && at < limit_bytes) {
        mbstate_t state = {0};
        wchar_t character = 0;
        size_t size = mbrtowc(&character, text + at, length - at, &state);
        bool valid = size <= length - at;
        if (valid && iswprint((wint_t)character) && !is_direction_mark(character))
            end = (char *)memcpy(end, text + at, size) + size;
        else
            *end++ = valid && iswspace((wint_t)character) ? ' ' : '?';
        at += valid ? size : 1;
    }
    stpcpy(end, at < length ? "..." : "");
    return result;
}

char *text_shell_word(const char *word)
{
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("-_./:@=+,", *at));
    scoped_text *escaped = text_replace(word, "'", "'\\''");
    return text_format(plain ? "%s" : "'%s'", escaped);
}

char *suggest_kubectl(const char *verb, const char *kind, struct object_meta object)
{
    scoped_text *namespace = text_shell_word(text_or(object.namespace, ""));
    scoped_text *name = text_shell_word(text_or(object.name, ""));
    return text_format("kubectl -n %s %s %s %s", namespace, verb, kind, name);
}

size_t text_distance(const char *a, const char *b)
{
    size_t costs[LONGEST_COMPARED_WORD + 1];
    size_t width = strnlen(b, LONGEST_COMPARED_WORD);
    for (size_t column = 0; column <= LONGEST_COMPARED_WORD; column++)
        costs[column] = column;
    for (size_t row = 0; row < LONGEST_COMPARED_WORD && a[row]; row++) {
        size_t diagonal = costs[0]++;
        for (size_t column = 1; column <= width; column++) {
            bool same = tolower((unsigned char)a[row]) == tolower((unsigned char)b[column - 1]);
            size_t replace = diagonal + !same;
            size_t shift =
                1 + (costs[column] < costs[column - 1] ? costs[column] : costs[column - 1]);
            diagonal = costs[column];
            costs[column] = replace < shift ? replace : shift;
        }
    }
    return costs[width];
}

bool ordinal_split(const char *name, size_t *stem_length, int64_t *ordinal)
{
    const char *dash = strrchr(name, '-');
    if (!dash || dash == name)
        return false;
    size_t digits = strspn(dash + 1, "0123456789");
    if (digits == 0 || digits > ORDINAL_DIGIT_LIMIT || dash[1 + digits] ||
        (digits > 1 && dash[1] == '0'))
        return false;
    *stem_length = (size_t)(dash - name);
    *ordinal = strtoll(dash + 1, NULL, 10);
    return true;
}

char *text_from_base64(const char *encoded)
{
    char *decoded = allocated(calloc(strlen(encoded) + 1, 1));
    size_t length = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (; *encoded; encoded++) {
        if (isspace((unsigned char)*encoded) || *encoded == '=')
            continue;
        const char *digit = strchr(base64_digits, *encoded);
        if (!digit) {
            free(decoded);
            return NULL;
        }
        bits = (bits & 0xff) << 6 | (unsigned)(digit - base64_digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            decoded[length++] = (char)(bits >> bit_count);
        }
    }
    return decoded;
}

char *text_to_base64(const char *text)
{
    size_t length = strlen(text);
    char *encoded = allocated(calloc(length / 3 * 4 + 5, 1));
    char *end = encoded;
    for (size_t at = 0; at < length; at += 3) {
        unsigned bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < length ? (unsigned char)text[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            *end++ = (char)(at + i <= length ? base64_digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    return encoded;
}

static bool starts_with_uuid(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '-' ? text[i] != '-' : !isxdigit((unsigned char)text[i]))
            return false;
    return true;
}

const char *text_find_uuid(const char *text, size_t length)
{
    for (size_t i = 0; i + UUID_BYTES <= length; i++)
        if (starts_with_uuid(text + i))
            return text + i;
    return NULL;
}

uint64_t text_hash(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3U;
    return hash;
}
