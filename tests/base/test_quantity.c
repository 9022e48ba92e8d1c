#include "unit.h"

#define MILLI (QUANTITY_ONE / 1000)
#define WHOLE(count) (QUANTITY_ONE * (count))

struct example {
    const char *text;
    quantity value;
};

static quantity parsed(const char *text)
{
    quantity value = -1;
    expect(quantity_parse(text, &value), "\"%s\" was refused", text);
    return value;
}

static void expect_rows(const struct example *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect(parsed(rows[i].text) == rows[i].value, "\"%s\" has the wrong value", rows[i].text);
}

TEST(reads_forms_that_the_server_returns_unchanged)
{
    const struct example rows[] = {
        {"1e3", WHOLE(1000)},
        {"1E3", WHOLE(1000)},
        {"1e+3", WHOLE(1000)},
        {"12e-3", 12 * MILLI},
        {"1E", WHOLE(1000000000000000000)},
        {"1Ei", WHOLE(1LL << 60)},
        {"100m", 100 * MILLI},
        {"1Ki", WHOLE(1024)},
        {"1k", WHOLE(1000)},
        {"+1", WHOLE(1)},
        {"5.", WHOLE(5)},
        {"01", WHOLE(1)},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(reads_fractions_exactly)
{
    const struct example rows[] = {
        {"0.1", 100 * MILLI},
        {".5", 500 * MILLI},
        {"1000m", WHOLE(1)},
        {"1000", WHOLE(1000)},
        {"1.5Gi", WHOLE(1536LL << 20)},
        {"1024Mi", WHOLE(1 << 30)},
        {"1.1Ki", 1126400 * MILLI},
        {"1n", 1},
        {"1u", 1000},
        {"1500u", 1500000},
        {" 2Ti ", WHOLE(2LL << 40)},
        {"-1.5", -1500 * MILLI},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(rounds_finer_values_away_from_zero)
{
    const struct example rows[] = {{"0.1n", 1}, {"-0.1n", -1}, {"1e-999999", 1}, {"1.0n", 1}};
    expect_rows(rows, COUNT_OF(rows));
    assert_int_equal(quantity_units(parsed("1.1Ki")), 1127);
    assert_int_equal(quantity_units(parsed("1n")), 1);
    assert_int_equal(quantity_units(parsed("2")), 2);
}

TEST(saturates_at_the_largest_int64)
{
    const char *const texts[] = {"8Ei",
                                 "100Ei",
                                 "10E",
                                 "1e30",
                                 "9223372036854775807",
                                 "9223372036854775808",
                                 "1e99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect(quantity_units(parsed(texts[i])) == INT64_MAX, "%s", texts[i]);
    assert_int_equal(quantity_units(parsed("9223372036854775806")), INT64_MAX - 1);
    assert_int_equal(quantity_units(parsed("-1e30")), -INT64_MAX);
}

TEST(reads_no_digits_as_zero_like_the_server)
{
    const struct example rows[] = {{"Gi", 0}, {".", 0},  {"+", 0},
                                   {"m", 0},  {"e3", 0}, {"0e999", 0}};
    expect_rows(rows, COUNT_OF(rows));
}

TEST(refuses_what_the_server_refuses)
{
    const char *const texts[] = {"1K",   "1ki", "1e", "1KiB", "1e1.5", "1e3m",  "0x10",
                                 "1 Gi", "",    " ",  "1e 3", "--1",   "1.2.3", "1,5Gi"};
    quantity value = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect(!quantity_parse(texts[i], &value), "\"%s\" was accepted", texts[i]);
}

TEST(takes_json_strings_and_numbers_only)
{
    const struct example rows[] = {{"'2Ki'", WHOLE(2048)},
                                   {"3", WHOLE(3)},
                                   {"0.25", 250 * MILLI},
                                   {"1e30", QUANTITY_MAX},
                                   {"10737418240.0", WHOLE(10LL << 30)}};
    quantity value = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scoped_json *json = json_of(rows[i].text);
        expect(quantity_from_json(json, &value) && value == rows[i].value, "%s", rows[i].text);
    }
    scoped_json *others = json_of("[true, null, [], {}]");
    for_each_item (other, others)
        assert_false(quantity_from_json(other, &value));
    assert_false(quantity_from_json(NULL, &value));
}

TEST(describes_bytes_for_people)
{
    assert_string_equal(quantity_describe_bytes(0).text, "0 GiB");
    assert_string_equal(quantity_describe_bytes(1023).text, "1023 B");
    assert_string_equal(quantity_describe_bytes(1536LL << 20).text, "1.5 GiB");
    assert_string_equal(quantity_describe_bytes(10LL << 30).text, "10 GiB");
    assert_string_equal(quantity_describe_bytes(INT64_MAX).text, "8 EiB");
}

TEST(any_decimal_with_any_suffix_matches_integer_arithmetic)
{
    const struct example suffixes[] = {
        {"n", 1},
        {"u", 1000},
        {"m", MILLI},
        {"", WHOLE(1)},
        {"k", WHOLE(1000)},
        {"M", WHOLE(1000000)},
        {"G", WHOLE(1000000000)},
        {"T", WHOLE(1000000000000)},
        {"P", WHOLE(1000000000000000)},
        {"E", WHOLE(1000000000000000000)},
        {"Ki", WHOLE(1 << 10)},
        {"Mi", WHOLE(1 << 20)},
        {"Gi", WHOLE(1 << 30)},
        {"Ti", WHOLE(1LL << 40)},
        {"Pi", WHOLE(1LL << 50)},
        {"Ei", WHOLE(1LL << 60)},
        {"e-7", 100},
        {"E4", WHOLE(10000)},
    };
    uint64_t seed = 1;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        struct example suffix = suffixes[random_below(&seed, COUNT_OF(suffixes))];
        long long thousandths = random_below(&seed, 2LL << random_below(&seed, 32));
        scoped_text *text =
            text_format("%lld.%03lld%s", thousandths / 1000, thousandths % 1000, suffix.text);
        quantity exact = (thousandths * suffix.value + 999) / 1000;
        expect(parsed(text) == (exact > QUANTITY_MAX ? QUANTITY_MAX : exact), "%s", text);
    }
}

TEST(any_text_is_refused_or_stays_in_range)
{
    static const char alphabet[] = "00112233445566778899..+-eEiKMGmn ";
    uint64_t seed = 2;
    int accepted = 0;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        char text[160] = {0};
        int64_t length = random_below(&seed, round % 10 ? 8 : sizeof text);
        for (int64_t at = 0; at < length; at++)
            text[at] = alphabet[random_below(&seed, at < length - 6 ? 20 : sizeof alphabet - 1)];
        quantity value = 0;
        accepted += quantity_parse(text, &value);
        expect(value >= -QUANTITY_MAX && value <= QUANTITY_MAX, "%s", text);
    }
    assert_in_range(accepted, PROPERTY_ROUNDS / 10, PROPERTY_ROUNDS * 9 / 10);
}

TEST(a_fraction_of_too_many_digits_is_written_rounded_up)
{
    assert_string_equal(quantity_format(parsed("9223372036854775807m"), "cpu").text,
                        "9223372036854775807m");
    assert_string_equal(quantity_format(parsed("9223372580364775806m"), "cpu").text,
                        "9223372580364776");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_forms_that_the_server_returns_unchanged),
        cmocka_unit_test(reads_fractions_exactly),
        cmocka_unit_test(rounds_finer_values_away_from_zero),
        cmocka_unit_test(saturates_at_the_largest_int64),
        cmocka_unit_test(reads_no_digits_as_zero_like_the_server),
        cmocka_unit_test(refuses_what_the_server_refuses),
        cmocka_unit_test(takes_json_strings_and_numbers_only),
        cmocka_unit_test(describes_bytes_for_people),
        cmocka_unit_test(any_decimal_with_any_suffix_matches_integer_arithmetic),
        cmocka_unit_test(any_text_is_refused_or_stays_in_range),
        cmocka_unit_test(a_fraction_of_too_many_digits_is_written_rounded_up),
    };
    return RUN_TESTS(tests);
}
