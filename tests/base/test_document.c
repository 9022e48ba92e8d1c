#include "unit.h"

typedef int reader(FILE *file, const struct document_visitor *visitor, struct error *err);

static int record_item(void *events, json_t *item, const json_t *head, struct error *err)
{
    if (text_equal(json_string_value(item), "stop"))
        return error_set(err, "told to stop");
    return json_array_append_new(events, json_pack("[s?O]", field_text(head, "kind"), item));
}

static int record_end(void *events, json_t *document, struct error *err __attribute__((unused)))
{
    return json_array_append(events, document);
}

/* Gives [kind so far, item] for each item and each document at its end; NULL on an error. */
static json_t *events_of(reader *read, const char *single_quoted, struct error *err)
{
    scoped_text *text = text_format("%s", single_quoted);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    scoped_file *file = fmemopen(text, strlen(text), "r");
    scoped_json *events = json_array();
    const struct document_visitor visitor = {record_item, record_end, events,
                                             (const char *const[]){"unread", NULL},
                                             (const char *const[]){"flat", NULL}};
    return read(file, &visitor, err) < 0 ? NULL : json_incref(events);
}

static void expect_events(reader *read, const char *text, const char *wanted)
{
    struct error err;
    scoped_json *events = events_of(read, text, &err);
    expect(events, "%.200s: %s", text, err.message);
    expect_json(events, wanted);
}

static void expect_error(reader *read, const char *text, const char *part)
{
    struct error err;
    scoped_json *events = events_of(read, text, &err);
    expect(!events, "%.200s was accepted", text);
    expect_mention(err.message, part);
}

static void expect_events_of_both(const char *text, const char *wanted)
{
    expect_events(document_read_json, text, wanted);
    expect_events(document_read_yaml, text, wanted);
}

static char *repeated(char letter, size_t count)
{
    return memset(allocated(calloc(count + 1, 1)), letter, count);
}

TEST(items_arrive_one_by_one_with_the_keys_before_them)
{
    expect_events_of_both("{'kind': 'L', 'items': ['a', {'b': []}]}",
                          "[['L', 'a'], ['L', {'b': []}], {'kind': 'L', 'items': []}]");
    expect_events_of_both("{'items': ['a'], 'kind': 'L'}",
                          "[[null, 'a'], {'kind': 'L', 'items': []}]");
    expect_events_of_both("['a']", "[[null, 'a'], {'items': []}]");
}

TEST(only_a_top_level_list_of_items_is_streamed)
{
    expect_events_of_both("{'items': null}", "[{'items': null}]");
    expect_events_of_both("{'spec': {'items': ['a']}}", "[{'spec': {'items': ['a']}}]");
}

TEST(strings_keep_brackets_spaces_and_escapes)
{
    expect_events_of_both("{'a': ['}  ]\\'', '\\\\', '\\u00e9']}",
                          "[{'a': ['}  ]\\'', '\\\\', '\\u00e9']}]");
}

TEST(nul_becomes_the_replacement_character)
{
    expect_events_of_both("{'k\\u0000': ['a\\u0000b', '\\\\u0000']}",
                          "[{'k\\ufffd': ['a\\ufffdb', '\\\\u0000']}]");
}

TEST(a_visitor_can_stop_the_stream)
{
    expect_error(document_read_json, "['a',\n'stop']", "line 2: told to stop");
    expect_error(document_read_yaml, "- a\n- stop\n", "line 2: told to stop");
}

TEST(deep_nesting_is_marked_and_spares_its_siblings)
{
    scoped_text *opening = repeated('[', 3000);
    scoped_text *closing = repeated(']', 3000);
    scoped_text *text = text_format("{'deep': %s']'%s, 'next': 'kept'}", opening, closing);
    reader *const readers[] = {document_read_json, document_read_yaml};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct error err;
        scoped_json *events = events_of(readers[i], text, &err);
        assert_true(field_is(json_array_get(events, 0), "next", "kept"));
        int depth = 0;
        json_t *value = field(json_array_get(events, 0), "deep");
        for (; json_is_array(value); value = json_array_get(value, 0))
            depth++;
        assert_string_equal(json_string_value(value), DOCUMENT_TOO_DEEP);
        assert_in_range(depth, DOCUMENT_DEPTH_LIMIT - 1, DOCUMENT_DEPTH_LIMIT);
    }
}

TEST(the_size_limit_is_for_each_item)
{
    scoped_text *most = repeated('x', DOCUMENT_OBJECT_LIMIT_BYTES / 8 * 5);
    scoped_text *two_items = text_format("{'items': ['%s', '%s']}", most, most);
    scoped_text *one_item = text_format("{'items': [['%s', '%s']]}", most, most);
    reader *const readers[] = {document_read_json, document_read_yaml};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct error err;
        scoped_json *events = events_of(readers[i], two_items, &err);
        assert_int_equal(json_array_size(events), 3);
        expect_error(readers[i], one_item, "16 MiB");
    }
}

TEST(json_documents_follow_each_other)
{
    expect_events(document_read_json, "{'a': 1}{}\r\n{'b': 100000000000000000000}\n",
                  "[{'a': 1.0}, {}, {'b': 1e20}]");
}

TEST(json_items_lose_their_managed_fields)
{
    expect_events(document_read_json,
                  "[{'metadata': {'managedFields': [{'f': '\\']'}], 'name': 'a'}}]",
                  "[[null, {'metadata': {'name': 'a'}}], {'items': []}]");
}

TEST(unread_members_go_and_their_neighbours_stay)
{
    expect_events(
        document_read_json,
        "[{'unread':'}','a':['unread','b'],'unread':{'c':'\\''},'unread':'\\'','unreads':'d',"
        "'e':{'f':'unread','unread':[]}}]",
        "[[null, {'a': ['unread', 'b'], 'unreads': 'd', 'e': {'f': 'unread'}}],"
        " {'items': []}]");
}

TEST(no_label_annotation_or_selector_is_unread)
{
    expect_events(
        document_read_json,
        "[{'m':{'labels':{'a':'b','unread':'c'},'unread':'d','annotations':{'unread':''}},"
        "'selector':{'matchLabels':{},'unread':'e'},'nodeSelector':{'unread':'f'},"
        "'g':{'h':1,'unread':'i'}}]",
        "[[null, {'m': {'labels': {'a': 'b', 'unread': 'c'}, 'annotations': {'unread': "
        "''}}, 'selector': {'matchLabels': {}, 'unread': 'e'}, 'nodeSelector': "
        "{'unread': 'f'}, 'g': {'h': 1.0}}], {'items': []}]");
}

TEST(a_flattened_member_is_its_strings)
{
    expect_events(document_read_json,
                  "[{'flat': [{'key' : 'a]', 'n': 1}, ['b\\nc'], {}], 'labels': {'flat': []}}]",
                  "[[null, {'flat': 'a]\\nb\\nc\\n', 'labels': {'flat': []}}], {'items': []}]");
    expect_error(document_read_json, "[{'flat': [{'key': 'a'", "cut short");
}

TEST(json_cut_anywhere_is_an_error)
{
    const char *whole = "{'kind': 'L', 'items': [{'a': [1, 'b\\'']}, 22, true], 'n': {'c': null}}";
    for (int length = 1; whole[length]; length++) {
        scoped_text *part = text_format("%.*s", length, whole);
        expect_error(document_read_json, part, "cut short");
    }
}

TEST(json_errors_give_the_line)
{
    const char *const texts[] = {
        "{\n'a' 1}",           "{'a': 1,\n}",
        "['a'\n'b']",          "['a',\n]",
        "{'a': {\n'b': tru}}", "{}\nx",
        "{\n'a': '\xff'}",     "[{'metadata': {'managedFields': [\n], 'a': tru}}]"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_error(document_read_json, texts[i], "line 2: invalid JSON");
}

TEST(json_says_that_a_quantity_needs_quotes)
{
    expect_error(document_read_json, "{'a': {'storage': 1Gi}}", "text in double quotes");
}

TEST(json_errors_do_not_quote_the_input)
{
    struct error err;
    assert_null(events_of(document_read_json, "{'env': {'value': hunter}}", &err));
    assert_null(strstr(err.message, "hunter"));
}

TEST(yaml_scalars_get_their_types)
{
    expect_events(document_read_yaml,
                  "a: [1, -2.5, true, False, ~, null, '1', !!str 2, 1Gi, 2026-01-02, 1.2.3]\nb:",
                  "[{'a': [1, -2.5, true, false, null, null, '1', '2', '1Gi', '2026-01-02',"
                  " '1.2.3'], 'b': null}]");
}

TEST(yaml_skips_empty_documents)
{
    expect_events(document_read_yaml, "---\n# note\n---\na: b\n...\n---\nc: d\n---\n",
                  "[{'a': 'b'}, {'c': 'd'}]");
}

TEST(yaml_merges_anchors_under_its_own_keys)
{
    expect_events(
        document_read_yaml, "a: &a {k: 1, m: 1}\nb: {k: 2, <<: *a}\nc: {<<: [*a, {n: 3}]}",
        "[{'a': {'k': 1, 'm': 1}, 'b': {'k': 2, 'm': 1}, 'c': {'k': 1, 'm': 1, 'n': 3}}]");
}

TEST(yaml_errors_give_the_line)
{
    const char *const rows[][2] = {
        {"a: 1\na: 2", "line 2: the key \"a\" appears twice"},
        {"a: 1\nb: *c", "line 2: *c names no anchor"},
        {"a: &a [*a]", "line 1: *a names no anchor"},
        {"a: &a 1\n---\nb: *a", "line 3: *a names no anchor"},
        {"a:\n\tb: 1", "line 2: invalid YAML: a tab cannot stand here"},
        {"```yaml\na: 1", "line 1: invalid YAML: ` cannot stand here"},
        {"a: 1\n[b]: 2", "line 2: a key must be plain text"},
        {"a: \xff", "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_error(document_read_yaml, rows[i][0], rows[i][1]);
}

static json_t *settings_of(const char *content, json_t *lines, struct error *err)
{
    scoped_text *text = text_format("%s", content);
    scoped_file *file = fmemopen(text, strlen(text), "r");
    return document_load_yaml(file, lines, err);
}

TEST(settings_record_the_line_of_each_key)
{
    struct error err;
    scoped_json *lines = json_object();
    scoped_json *settings = settings_of("# note\nitems:\n  - a: 1\n    b: 2\n", lines, &err);
    expect_json(settings, "{'items': [{'a': 1, 'b': 2}]}");
    expect_json(lines, "{'items': 2, 'items[0]': 3, 'items[0].a': 3, 'items[0].b': 4}");
}

TEST(settings_are_one_mapping_or_nothing)
{
    struct error err;
    scoped_json *empty = settings_of("# nothing yet\n", NULL, &err);
    expect_json(empty, "{}");
    assert_null(settings_of("- a\n", NULL, &err));
    expect_mention(err.message, "line 1: expected keys");
    scoped_json *lines = json_object();
    assert_null(settings_of("a: 1\n---\nb: 2\n", lines, &err));
    expect_mention(err.message, "line 3: a second document");
    scoped_json *first = settings_of("a: 1\n---\nb: 2\n", NULL, &err);
    expect_json(first, "{'a': 1}");
}

TEST(aliases_cannot_nest_past_the_limit)
{
    scoped_text *text = text_format("a0: &a0 [end]\n");
    for (int level = 1; level < 300; level++)
        text_append(&text, "", "a%d: &a%d [*a%d]\n", level, level, level - 1);
    struct error err;
    scoped_json *settings = settings_of(text, NULL, &err);
    assert_non_null(settings);
    int depth = 0;
    json_t *value = field(settings, "a299");
    for (; json_is_array(value); value = json_array_get(value, 0))
        depth++;
    assert_string_equal(json_string_value(value), DOCUMENT_TOO_DEEP);
    assert_in_range(depth, 1, DOCUMENT_DEPTH_LIMIT);
}

TEST(json_is_the_same_wherever_the_buffer_ends)
{
    for (size_t length = (1 << 16) - 100; length < 1 << 16; length++) {
        scoped_text *spaces = repeated(' ', length);
        scoped_text *text = text_format(
            "%s[{'metadata': {'managedFields': ['\\']'], 'a': 'b\\u0000\\\\', 'c': {}}}, 12]",
            spaces);
        expect_events(document_read_json, text,
                      "[[null, {'metadata': {'a': 'b\\ufffd\\\\', 'c': {}}}],"
                      " [null, 12.0], {'items': []}]");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_arrive_one_by_one_with_the_keys_before_them),
        cmocka_unit_test(only_a_top_level_list_of_items_is_streamed),
        cmocka_unit_test(strings_keep_brackets_spaces_and_escapes),
        cmocka_unit_test(nul_becomes_the_replacement_character),
        cmocka_unit_test(a_visitor_can_stop_the_stream),
        cmocka_unit_test(deep_nesting_is_marked_and_spares_its_siblings),
        cmocka_unit_test(the_size_limit_is_for_each_item),
        cmocka_unit_test(json_documents_follow_each_other),
        cmocka_unit_test(json_items_lose_their_managed_fields),
        cmocka_unit_test(unread_members_go_and_their_neighbours_stay),
        cmocka_unit_test(no_label_annotation_or_selector_is_unread),
        cmocka_unit_test(a_flattened_member_is_its_strings),
        cmocka_unit_test(json_cut_anywhere_is_an_error),
        cmocka_unit_test(json_errors_give_the_line),
        cmocka_unit_test(json_says_that_a_quantity_needs_quotes),
        cmocka_unit_test(json_errors_do_not_quote_the_input),
        cmocka_unit_test(yaml_scalars_get_their_types),
        cmocka_unit_test(yaml_skips_empty_documents),
        cmocka_unit_test(yaml_merges_anchors_under_its_own_keys),
        cmocka_unit_test(yaml_errors_give_the_line),
        cmocka_unit_test(settings_record_the_line_of_each_key),
        cmocka_unit_test(settings_are_one_mapping_or_nothing),
        cmocka_unit_test(aliases_cannot_nest_past_the_limit),
        cmocka_unit_test(json_is_the_same_wherever_the_buffer_ends),
    };
    return RUN_TESTS(tests);
}
