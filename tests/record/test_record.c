#include "unit.h"

enum colour { COLOUR_NONE, COLOUR_RED };
static const char *const colour_names[] = {"", "red", NULL};

struct thing {
    struct object_meta meta;
    const char *storage_class;
    bool never_bound;
    int64_t count, created_at;
    struct optional bytes;
    enum colour colour;
    struct texts tags;
    json_t *extra;
    struct object_meta owner;
    LIST(struct object_meta) users;
};
static LAYOUT(thing, INLINE(meta, object_meta), MEMBER(storage_class), MEMBER(never_bound),
              MEMBER(count), NONZERO(created_at), MEMBER(bytes), ENUM(colour, colour_names),
              MEMBER(tags), MEMBER(extra), PART(owner, object_meta), PARTS(users, object_meta));

static const char full[] =
    "{'namespace':'ml','name':'data','storageClass':'ssd','neverBound':true,'count':3,"
    "'createdAt':9007199254740993,'bytes':0,'colour':'red','tags':['a','b'],'extra':{'k':[1]},"
    "'owner':{'name':'db'},'users':[{'name':'x'},{'name':'y'},{'uid':'z'}]}";

static const char echo[] =
    "SELECT :namespace AS namespace, :name AS name, :uid AS uid, :storage_class AS storage_class,"
    " :never_bound AS never_bound, :count AS count, :created_at AS created_at, :bytes AS bytes,"
    " :colour AS colour, :tags AS tags, :extra AS extra, :owner AS owner, :users AS users";

/* As text, since the history compares facts as text. */
static void expect_stored_as(const struct thing *thing, const char *single_quoted)
{
    scoped_json *stored = TO_JSON(thing, thing, NULL);
    scoped_text *wanted = double_quoted(single_quoted);
    expect_text(json_dumps(stored, JSON_COMPACT), wanted);
}

TEST(a_record_comes_back_from_json)
{
    scoped_pool pool = {0};
    const struct thing *thing = FROM_JSON(thing, &pool, pool_json(&pool, json_of(full)));
    assert_string_equal(thing->meta.name, "data");
    assert_string_equal(thing->storage_class, "ssd");
    assert_true(thing->never_bound && thing->bytes.known && thing->colour == COLOUR_RED);
    assert_int_equal(thing->users.count, 3);
    assert_string_equal(thing->users.items[2].uid, "z");
    expect_stored_as(thing, full);
}

TEST(what_is_empty_is_left_out)
{
    scoped_pool pool = {0};
    expect_stored_as(&(struct thing){.storage_class = ""}, "{'count':0}");
    expect_stored_as(FROM_JSON(thing, &pool, NULL), "{'count':0}");
}

TEST(a_record_comes_back_from_a_row)
{
    struct error err;
    scoped_db *db = db_open_private(&err);
    scoped_pool pool = {0};
    const char *const cases[] = {full, "{'count':0}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct thing *thing = FROM_JSON(thing, &pool, pool_json(&pool, json_of(cases[i])));
        const struct row *row = db_row(&pool, db, echo, ARGS(thing, thing));
        expect_stored_as(FROM_ROW(thing, row), cases[i]);
        expect(db_check(db, &err) == 0, "%s", err.message);
    }
}

TEST(an_unknown_word_in_a_row_is_damage)
{
    struct error err;
    scoped_db *db = db_open_private(&err);
    scoped_pool pool = {0};
    struct thing blank = {0};
    const struct row *row = db_row(&pool, db, echo, ARG(colour, "blue"), ARGS(thing, &blank));
    FROM_ROW(thing, row);
    assert_int_equal(db_check(db, &err), -1);
    expect_mention(err.message, "a value of colour is damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_comes_back_from_json),
        cmocka_unit_test(what_is_empty_is_left_out),
        cmocka_unit_test(a_record_comes_back_from_a_row),
        cmocka_unit_test(an_unknown_word_in_a_row_is_damage),
    };
    return RUN_TESTS(tests);
}
