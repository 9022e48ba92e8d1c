#include "unit.h"

struct example {
    const char *text;
    int64_t seconds;
};

typedef bool parser(const char *text, int64_t *out);

static void expect_parsed(parser *parse, const char *text, int64_t wanted)
{
    int64_t seconds = -1;
    expect(parse(text, &seconds), "\"%s\" was refused", text);
    expect(seconds == wanted, "\"%s\" gave %lld", text, (long long)seconds);
}

static void expect_refused(parser *parse, const char *const *texts, size_t count)
{
    int64_t seconds = 0;
    for (size_t i = 0; i < count; i++)
        expect(!parse(texts[i], &seconds), "\"%s\" was accepted", text_or(texts[i], ""));
}

TEST(reads_rfc_3339)
{
    const struct example rows[] = {
        {"1970-01-01T00:00:00Z", 0},
        {"2001-09-09T01:46:40Z", 1000000000},
        {"2001-09-09t01:46:40z", 1000000000},
        {"2001-09-09T01:46:40.999999Z", 1000000000},
        {"2001-09-09T07:16:40+05:30", 1000000000},
        {"2001-09-08T17:46:40.5-08:00", 1000000000},
        {"2024-02-29T00:00:00Z", 1709164800},
        {"2038-01-19T03:14:08Z", 1LL << 31},
        {"9999-12-31T23:59:59Z", 253402300799},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_parsed(time_parse, rows[i].text, rows[i].seconds);
}

TEST(refuses_times_that_are_partial_or_do_not_exist)
{
    const char *const texts[] = {
        NULL,
        "",
        "2026-01-02",
        "2026-01-02T03:04Z",
        "2026-01-02T03:04:05",
        "2026-1-2T03:04:05Z",
        "2026-02-29T00:00:00Z",
        "2100-02-29T00:00:00Z",
        "2026-13-01T00:00:00Z",
        "2026-01-00T00:00:00Z",
        "2026-01-02T24:00:00Z",
        "2026-01-02T03:04:05+01:3099999999999999999",
        "2026-01-02T03:60:00Z",
        "2026-01-02T03:04:61Z",
        "2026-01-02T03:04:05.Z",
        "2026-01-02T03:04:05Zx",
        "2026-01-02T03:04:05+0100",
        "2026-01-02T03:04:05+24:00",
        "2026-01-02T03:04:05+01:60",
    };
    expect_refused(time_parse, texts, COUNT_OF(texts));
}

TEST(a_bare_date_lasts_through_its_day)
{
    expect_parsed(time_parse_deadline, "1970-01-02", 2 * DAY_SECONDS - 1);
    expect_parsed(time_parse_deadline, "1970-01-02T00:00:00Z", DAY_SECONDS);
    const char *const texts[] = {"", "soon", "01/02/2026", "2026-02-30"};
    expect_refused(time_parse_deadline, texts, COUNT_OF(texts));
}

TEST(reads_durations)
{
    const struct example rows[] = {{"0", 0},
                                   {"0s", 0},
                                   {"15m", 900},
                                   {"26h", 93600},
                                   {"14d", 1209600},
                                   {"2w", 1209600},
                                   {"1d12h", 129600},
                                   {"1w1d1h1m1s", 694861},
                                   {"36525d", 3155760000}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_parsed(duration_parse, rows[i].text, rows[i].seconds);
}

TEST(refuses_durations_that_could_be_misread)
{
    const char *const texts[] = {NULL,   "",     "14",  "d",        "-1d",
                                 "1.5h", "1M",   "1y",  "5ms",      "1 d",
                                 "1h1d", "1d1d", "1d2", "36525d1s", "99999999999999999999s"};
    expect_refused(duration_parse, texts, COUNT_OF(texts));
}

TEST(formats_the_two_largest_units)
{
    const struct example rows[] = {{"0s", 0},    {"0s", -5},       {"59s", 59},     {"1m1s", 61},
                                   {"1h", 3659}, {"3d4h", 273999}, {"14d", 1209600}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(duration_format(rows[i].seconds).text, rows[i].text);
}

TEST(any_time_survives_formatting_in_any_offset)
{
    uint64_t seed = 3;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        int64_t time = random_below(&seed, 253402300799 - DAY_SECONDS);
        expect_parsed(time_parse, time_format(time).text, time);

        int minutes = (int)random_below(&seed, 2 * 1440 - 1) - 1439;
        scoped_text *local =
            text_format("%.19s%c%02d:%02d", time_format(time + minutes * 60).text,
                        minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
        expect_parsed(time_parse, local, time);
    }
}

TEST(any_duration_is_the_sum_of_its_parts)
{
    const struct example units[] = {{"w", 604800}, {"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}};
    uint64_t seed = 4;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        scoped_text *text = NULL;
        int64_t total = 0;
        int64_t chosen = 1 + random_below(&seed, 31);
        for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
            if (!(chosen >> unit & 1))
                continue;
            int64_t count = random_below(&seed, 1000);
            text_append(&text, "", "%d%s", (int)count, units[unit].text);
            total += count * units[unit].seconds;
        }
        expect_parsed(duration_parse, text, total);
    }
}

TEST(any_formatted_duration_reads_back_a_little_short_at_most)
{
    uint64_t seed = 5;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        int64_t seconds = random_below(&seed, 2LL << random_below(&seed, 31));
        int64_t shown = 0;
        assert_true(duration_parse(duration_format(seconds).text, &shown));
        assert_in_range(shown, seconds - seconds / 24, seconds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_rfc_3339),
        cmocka_unit_test(refuses_times_that_are_partial_or_do_not_exist),
        cmocka_unit_test(a_bare_date_lasts_through_its_day),
        cmocka_unit_test(reads_durations),
        cmocka_unit_test(refuses_durations_that_could_be_misread),
        cmocka_unit_test(formats_the_two_largest_units),
        cmocka_unit_test(any_time_survives_formatting_in_any_offset),
        cmocka_unit_test(any_duration_is_the_sum_of_its_parts),
        cmocka_unit_test(any_formatted_duration_reads_back_a_little_short_at_most),
    };
    return RUN_TESTS(tests);
}
