/* What the unit tests share. */
#pragma once

#include "record.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { PROPERTY_ROUNDS = 20000 };

/* Unlike cmocka's assertions, this can say which row of a table failed. */
#define expect(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg(__VA_ARGS__);                                                                 \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

/* SplitMix64, so that a seed gives the same cases with every C library. */
static inline int64_t random_below(uint64_t *seed, int64_t limit)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)limit);
}

/* Frees `owned`. */
static inline void expect_text(char *owned, const char *wanted)
{
    scoped_text *text = owned;
    assert_non_null(text);
    assert_string_equal(text, wanted);
}

static inline void expect_mention(const char *text, const char *part)
{
    expect(strstr(text, part), "\"%s\" does not mention \"%s\"", text, part);
}

/* JSON in a C string is easier to read with ' in place of ". */
static inline char *double_quoted(const char *text)
{
    return text_replace(text, "'", "\"");
}

static inline json_t *json_of(const char *single_quoted)
{
    scoped_text *text = double_quoted(single_quoted);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    expect(value, "not JSON: %s", text);
    return value;
}

static inline void expect_json(const json_t *value, const char *single_quoted)
{
    scoped_json *wanted = json_of(single_quoted);
    scoped_text *text = json_dumps(value, JSON_ENCODE_ANY);
    expect(json_equal(value, wanted), "%s is not %s", text_or(text, "NULL"), single_quoted);
}

/* With UNIT_TEST set to a test's name, only that one runs. */
#define RUN_TESTS(tests)                                                                           \
    (cmocka_set_test_filter(getenv("UNIT_TEST")), cmocka_run_group_tests(tests, NULL, NULL))
