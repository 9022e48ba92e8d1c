/* Our reader and writer of JSON must agree with jansson's. */
#include "unit.h"

#define ONE_OF(seed, choices) (choices)[random_below(seed, COUNT_OF(choices))]

static const char *const strings[] = {"",  "plain", "a \"b\"", "back\\slash/", "\t\n\x01", "\x7f<>",
                                      "é", "日本",  "😀",       "labels"};

static json_t *random_value(uint64_t *seed, int depth)
{
    static const int64_t integers[] = {0, 7, -7, 999999999999999, 9007199254740993, INT64_MIN};
    static const double reals[] = {0, 1, -0.5, 1e300, 0.1 + 0.2};
    switch (random_below(seed, depth < 4 ? 8 : 5)) {
    case 0:
        return json_string(ONE_OF(seed, strings));
    case 1:
        return json_integer(ONE_OF(seed, integers));
    case 2:
        return json_real(ONE_OF(seed, reals));
    case 3:
        return json_boolean(random_below(seed, 2));
    case 4:
        return json_null();
    default:
        break;
    }
    json_t *container = random_below(seed, 2) ? json_array() : json_object();
    for (int64_t count = random_below(seed, 5); count > 0; count--) {
        scoped_json *part = random_value(seed, depth + 1);
        if (json_is_array(container))
            json_array_append(container, part);
        else
            json_object_set(container, ONE_OF(seed, strings), part);
    }
    return container;
}

TEST(values_are_written_as_jansson_writes_them)
{
    const size_t flags[] = {JSON_COMPACT, JSON_COMPACT | JSON_ENSURE_ASCII,
                            JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)};
    uint64_t seed = 1;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        scoped_json *value = random_value(&seed, 0);
        size_t flag = ONE_OF(&seed, flags);
        scoped_text *wanted = json_dumps(value, flag | JSON_ENCODE_ANY);
        expect_text(json_text(value, flag), wanted);
        assert_int_equal(json_text_length(value, flag), strlen(wanted));
    }
}

TEST(whole_and_broken_text_is_read_as_jansson_reads_it)
{
    static const char bytes[] = "\"\\,:[]{}01-+.eEu \n\txt\xc3\xff";
    const size_t flags[] = {JSON_COMPACT, JSON_ENSURE_ASCII, JSON_INDENT(2)};
    uint64_t seed = 2;
    int refused = 0;
    for (int round = 0; round < PROPERTY_ROUNDS; round++) {
        scoped_json *value = random_value(&seed, 0);
        scoped_text *text = json_dumps(value, ONE_OF(&seed, flags) | JSON_ENCODE_ANY);
        if (round % 2)
            text[random_below(&seed, (int64_t)strlen(text))] = ONE_OF(&seed, bytes);
        if (strstr(text, "\\u0000"))
            continue;
        scoped_json *wanted = json_loads(text, JSON_DECODE_ANY, NULL);
        scoped_json *read = json_from_text(text);
        expect(wanted ? json_equal(read, wanted) : !read, "%s is read differently", text);
        refused += !read;
    }
    assert_in_range(refused, PROPERTY_ROUNDS / 4, PROPERTY_ROUNDS / 2);
}

/* Earlier releases stored facts of any size. */
TEST(stored_text_is_read_whole)
{
    size_t length = DOCUMENT_OBJECT_LIMIT_BYTES + 1;
    scoped_text *long_name = memset(allocated(calloc(length + 1, 1)), 'x', length);
    scoped_text *text =
        text_format("{\"items\":[{\"a\":1}],\"m\":{\"managedFields\":\"%s\"}}", long_name);
    scoped_json *read = json_from_text(text);
    assert_int_equal(json_array_size(field(read, "items")), 1);
    assert_int_equal(json_string_length(field(read, "m.managedFields")), length);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_written_as_jansson_writes_them),
        cmocka_unit_test(whole_and_broken_text_is_read_as_jansson_reads_it),
        cmocka_unit_test(stored_text_is_read_whole),
    };
    return RUN_TESTS(tests);
}
