#include "unit.h"

static void expect_split(const char *name, const char *stem, int64_t wanted)
{
    size_t stem_length = 0;
    int64_t ordinal = -1;
    expect(ordinal_split(name, &stem_length, &ordinal), "%s was refused", name);
    expect(stem_length == strlen(stem) && ordinal == wanted, "%s was split wrongly", name);
}

TEST(splits_at_the_last_dash)
{
    expect_split("data-db-0", "data-db", 0);
    expect_split("data-db-1-20", "data-db-1", 20);
    expect_split("db--1", "db-", 1);
    expect_split("db-4294967294", "db", 4294967294);
}

TEST(refuses_ordinals_that_no_controller_writes)
{
    const char *const names[] = {
        "",      "7",     "-7",    "db",    "db-",      "db7",    "db-07",
        "db-00", "db-+7", "db- 7", "db-7a", "db-7-old", "db-1.5", "db-99999999999999999999"};
    size_t stem_length = 0;
    int64_t ordinal = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect(!ordinal_split(names[i], &stem_length, &ordinal), "%s was accepted", names[i]);
}

static char *random_name(uint64_t *seed)
{
    static const char alphabet[] = "ab.--0019";
    char name[10] = {0};
    for (int64_t at = random_below(seed, sizeof name - 1); at >= 0; at--)
        name[at] = alphabet[random_below(seed, sizeof alphabet - 1)];
    return text_format("%s", name);
}

TEST(any_claim_name_gives_back_its_stem_and_ordinal)
{
    uint64_t seed = 6;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        scoped_text *stem = random_name(&seed);
        long long ordinal = random_below(&seed, 2LL << random_below(&seed, 32));
        scoped_text *name = text_format("%s-%lld", stem, ordinal);
        expect_split(name, stem, ordinal);
    }
}

TEST(any_name_that_splits_can_be_spelt_again)
{
    uint64_t seed = 7;
    int split = 0;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        scoped_text *name = random_name(&seed);
        size_t stem_length = 0;
        int64_t ordinal = 0;
        if (!ordinal_split(name, &stem_length, &ordinal))
            continue;
        split++;
        expect_text(text_format("%.*s-%lld", (int)stem_length, name, (long long)ordinal), name);
    }
    assert_true(split > PROPERTY_ROUNDS / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_at_the_last_dash),
        cmocka_unit_test(refuses_ordinals_that_no_controller_writes),
        cmocka_unit_test(any_claim_name_gives_back_its_stem_and_ordinal),
        cmocka_unit_test(any_name_that_splits_can_be_spelt_again),
    };
    return RUN_TESTS(tests);
}
