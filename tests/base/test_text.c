#include "unit.h"

#include <locale.h>
#include <unistd.h>

TEST(appends_with_a_separator_between_pieces)
{
    char *text = NULL;
    text_append(&text, ", ", "%d", 1);
    text_append(&text, ", ", "%s", "100%");
    expect_text(text, "1, 100%");
}

TEST(null_matches_nothing)
{
    assert_false(text_equal(NULL, NULL));
    assert_false(text_starts_with(NULL, ""));
    assert_false(text_ends_with(NULL, ""));
    assert_true(text_is_empty(NULL));
    assert_string_equal(text_or(NULL, "else"), "else");
}

TEST(compares_both_ends)
{
    assert_true(text_starts_with("data-db-0", "data-"));
    assert_false(text_starts_with("data", "data-"));
    assert_true(text_ends_with("dump.yaml", ".yaml"));
    assert_false(text_ends_with("yaml", ".yaml"));
}

TEST(replaces_every_placeholder_once)
{
    expect_text(text_replace("{n}-x-{n}", "{n}", "a"), "a-x-a");
    expect_text(text_replace("{n}", "{n}", "{n}%s"), "{n}%s");
    expect_text(text_replace("", "{n}", "a"), "");
}

TEST(printable_text_cannot_drive_a_terminal)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    const char *const rows[][2] = {
        {"caf\u00e9 \u65e5", "caf\u00e9 \u65e5"},
        {"a\033[2Jb\a", "a?[2Jb?"},
        {"a\r\n\tb", "a   b"},
        {"\xc2\x9bH", "?H"},
        {"a\xe2\x80\xaez", "a?z"},
        {"\xff\xc3", "??"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_text(text_printable(rows[i][0], 100), rows[i][1]);
}

TEST(printable_text_is_cut_between_characters)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    expect_text(text_printable("abcd", 4), "abcd");
    expect_text(text_printable("abcde", 4), "abcd...");
    expect_text(text_printable("\u65e5\u65e5\u65e5", 4), "\u65e5\u65e5...");
}

TEST(quotes_shell_words_only_where_needed)
{
    expect_text(text_shell_word("pvc/data-0"), "pvc/data-0");
    expect_text(text_shell_word(""), "''");
    expect_text(text_shell_word("a $b"), "'a $b'");
    expect_text(text_shell_word("it's"), "'it'\\''s'");
}

TEST(measures_edit_distance_without_case)
{
    assert_int_equal(text_distance("minage", "minAge"), 0);
    assert_int_equal(text_distance("grase", "grace"), 1);
    assert_int_equal(text_distance("kitten", "sitting"), 3);
    assert_int_equal(text_distance("", "keep"), 4);
    scoped_text *long_word = text_format("%500d", 1);
    assert_true(text_distance(long_word, "keep") > 4 && text_distance("keep", long_word) > 4);
}

TEST(base64_matches_rfc_4648)
{
    const char *const rows[][2] = {
        {"", ""},        {"f", "Zg=="},          {"fo", "Zm8="},
        {"foo", "Zm9v"}, {"foobar", "Zm9vYmFy"}, {"\xfb\xff\xfe", "+//+"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        expect_text(text_to_base64(rows[i][0]), rows[i][1]);
        expect_text(text_from_base64(rows[i][1]), rows[i][0]);
    }
    expect_text(text_from_base64(" Zm9v\r\nYmFy\n"), "foobar");
    assert_null(text_from_base64("-----BEGIN"));
}

TEST(reads_small_files_without_outer_space)
{
    scoped_file *file = tmpfile();
    scoped_text *path = text_format("/dev/fd/%d", fileno(file));
    struct error err;
    fputs("\n a b\r\n", file);
    fflush(file);
    expect_text(file_read_small(path, &err), "a b");

    assert_int_equal(ftruncate(fileno(file), (1 << 20) + 1), 0);
    assert_null(file_read_small(path, &err));
    expect_mention(err.message, "1 MiB");
    assert_null(file_read_small("no/such/token", &err));
    expect_mention(err.message, "no/such/token: No such file");
}

TEST(errors_gain_context_in_front)
{
    struct error err;
    assert_int_equal(error_set(&err, "HTTP %d", 403), -1);
    assert_int_equal(error_wrap(&err, "listing %s", "pods"), -1);
    assert_string_equal(err.message, "listing pods: HTTP 403");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appends_with_a_separator_between_pieces),
        cmocka_unit_test(null_matches_nothing),
        cmocka_unit_test(compares_both_ends),
        cmocka_unit_test(replaces_every_placeholder_once),
        cmocka_unit_test(printable_text_cannot_drive_a_terminal),
        cmocka_unit_test(printable_text_is_cut_between_characters),
        cmocka_unit_test(quotes_shell_words_only_where_needed),
        cmocka_unit_test(measures_edit_distance_without_case),
        cmocka_unit_test(base64_matches_rfc_4648),
        cmocka_unit_test(reads_small_files_without_outer_space),
        cmocka_unit_test(errors_gain_context_in_front),
    };
    return RUN_TESTS(tests);
}
