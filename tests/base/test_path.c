#include "unit.h"

static const char sample[] = "{'spec': {'claim': 'a', 'none': null, 'x.y/z': 'b',"
                             " 'disks': [{'claim': 'c'}, {}, null, {'in': [{'claim': 'd'}]}]}}";

static void expect_selected(const char *path, const char *wanted, bool wanted_mistyped)
{
    scoped_json *root = json_of(sample);
    bool mistyped = false;
    scoped_json *found = path_select(root, path, &mistyped);
    expect_json(found, wanted);
    expect(mistyped == wanted_mistyped, "%s: mistyped is %d", text_or(path, "NULL"), mistyped);
}

TEST(accepts_every_kind_of_step)
{
    const char *const paths[] = {"a",    "a.b-c", "a[]", "a[][].b", "a[\"x.y/z\"].b",
                                 "a.**", "**.b[]"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect(path_is_valid(paths[i]), "%s was refused", paths[i]);
}

/* JSONPath and templates would otherwise select nothing, and so hold nothing. */
TEST(refuses_other_path_languages)
{
    const char *const paths[] = {"",    ".a",   "a.",  "a..b",  "a[0]",    "a[*]", "a.*",
                                 "$.a", "{.a}", "a b", "a[\"b", "a[\"\"]", "a[]b", "a.**.b.**"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect(!path_is_valid(paths[i]), "%s was accepted", paths[i]);
    scoped_text *long_key = text_format("%0400d", 1);
    assert_false(path_is_valid(long_key));
}

TEST(selects_keys_elements_and_any_depth)
{
    expect_selected("spec.claim", "['a']", false);
    expect_selected("spec[\"x.y/z\"]", "['b']", false);
    expect_selected("spec.disks[].claim", "['c']", false);
    expect_selected("spec.**.claim", "['a', 'c', 'd']", false);
    scoped_text *whole = text_format("[%s]", sample);
    expect_selected(NULL, whole, false);
}

TEST(missing_and_null_fields_are_not_mistyped)
{
    expect_selected("status.claim", "[]", false);
    expect_selected("spec.none", "[]", false);
    expect_selected("spec.none[].claim", "[]", false);
}

TEST(a_wrong_type_on_the_way_is_noticed)
{
    expect_selected("spec.claim.name", "[]", true);
    expect_selected("spec.disks.claim", "[]", true);
    expect_selected("spec[]", "[]", true);
}

TEST(lends_the_first_value)
{
    scoped_json *root = json_of(sample);
    expect_json(path_first(root, "spec.disks.**.claim"), "'c'");
    assert_null(path_first(root, "status"));
    assert_null(path_first(root, NULL));
}

TEST(pointers_lead_to_the_selected_values)
{
    scoped_json *root = json_of(sample);
    scoped_json *deep = path_pointers(root, "spec.disks.**.claim");
    expect_json(deep, "['/spec/disks/0/claim', '/spec/disks/3/in/0/claim']");
    scoped_json *escaped = path_pointers(root, "spec[\"x.y/z\"]");
    expect_json(escaped, "['/spec/x.y~1z']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_every_kind_of_step),
        cmocka_unit_test(refuses_other_path_languages),
        cmocka_unit_test(selects_keys_elements_and_any_depth),
        cmocka_unit_test(missing_and_null_fields_are_not_mistyped),
        cmocka_unit_test(a_wrong_type_on_the_way_is_noticed),
        cmocka_unit_test(lends_the_first_value),
        cmocka_unit_test(pointers_lead_to_the_selected_values),
    };
    return RUN_TESTS(tests);
}
