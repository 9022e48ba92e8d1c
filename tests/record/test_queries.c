/* Every query must fit the schema and the views, also where no other test runs it. */
#include "embedded.h"
#include "result.h"
#include "unit.h"

static void no_price(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)call;
    (void)count;
    (void)arguments;
}

static struct db *whole_database(void)
{
    static struct scope scope;
    struct error err;
    struct db *db = db_open_private(&err);
    snapshot_prepare(db);
    snapshot_set_scope(db, &scope);
    sqlite3_create_function(db_handle(db), "price_per_byte", 2, SQLITE_UTF8, NULL, no_price, NULL,
                            NULL);
    sqlite3_create_function(db_handle(db), "general_advice", 5, SQLITE_UTF8, NULL, no_price, NULL,
                            NULL);
    assert_int_equal(history_open_for_writing(db, NULL, &(struct origin){0}, &err), 0);
    return db;
}

static const char *complaint(struct db *db, const char *sql)
{
    while (*sql) {
        sqlite3_stmt *statement = NULL;
        if (sqlite3_prepare_v2(db_handle(db), sql, -1, &statement, &sql) != SQLITE_OK)
            return sqlite3_errmsg(db_handle(db));
        sqlite3_finalize(statement);
    }
    return NULL;
}

TEST(every_query_can_be_prepared)
{
    scoped_db *db = whole_database();
    size_t count = 0;
    for (const char *const *sql = every_query; *sql; sql++, count++) {
        const char *problem = strstr(*sql, "CREATE ") ? NULL : complaint(db, *sql);
        if (problem)
            fail_msg("%s in: %.200s", problem, *sql);
    }
    assert_true(count > 100);
}

TEST(a_member_of_another_record_is_refused)
{
    scoped_db *db = whole_database();
    assert_null(complaint(db, "SELECT phase, quarantine_held_at FROM pv"));
    assert_string_equal(complaint(db, "SELECT quarantine_phase FROM pv"),
                        "no such column: quarantine_phase");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_query_can_be_prepared),
        cmocka_unit_test(a_member_of_another_record_is_refused),
    };
    return RUN_TESTS(tests);
}
