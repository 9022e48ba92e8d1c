#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

/* Runs `mistake` in a child, which must stop, blame stranded, and say `part`. */
static void expect_stop(void (*mistake)(struct pool *pool, struct db *db), const char *part)
{
    scoped_file *messages = tmpfile();
    assert_non_null(messages);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        struct error err;
        dup2(fileno(messages), STDERR_FILENO);
        mistake(&(struct pool){0}, db_open_private(&err));
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    char said[4096] = {0};
    rewind(messages);
    size_t length = fread(said, 1, sizeof said - 1, messages);
    expect(length > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1, "it did not stop: %s",
           said);
    expect_mention(said, part);
    expect_mention(said, OUR_FAULT);
}

static void omit_an_argument(struct pool *pool, struct db *db)
{
    db_row(pool, db, "SELECT :name, :grace", ARG(name, "data"));
}

static void omit_a_setting(struct pool *pool, struct db *db)
{
    db_row(pool, db, "SELECT $now", ARG(now, 1));
}

static void add_an_argument(struct pool *pool, struct db *db)
{
    db_row(pool, db, "SELECT :name", ARG(name, "data"), ARG(grace, 1));
}

static void add_an_argument_to_a_script(struct pool *pool, struct db *db)
{
    (void)pool;
    db_run(db, "SELECT 1; SELECT :name;", ARG(name, "data"), ARG(grace, 1));
}

static void misspell_a_column(struct pool *pool, struct db *db)
{
    row_text(db_row(pool, db, "SELECT 'data' AS name"), "nmae");
}

static void misspell_a_column_of_no_row(struct pool *pool, struct db *db)
{
    row_text(db_row(pool, db, "SELECT 'data' AS name WHERE FALSE"), "nmae");
}

TEST(an_unbound_parameter_stops_the_process)
{
    expect_stop(omit_an_argument, "no value was given for :grace");
    expect_stop(omit_a_setting, "no value was given for $now");
}

TEST(an_unused_argument_stops_the_process)
{
    expect_stop(add_an_argument, "no parameter :grace");
    expect_stop(add_an_argument_to_a_script, "no parameter :grace");
}

TEST(an_unknown_column_stops_the_process)
{
    expect_stop(misspell_a_column, "no column nmae");
    expect_stop(misspell_a_column_of_no_row, "no column nmae");
}

TEST(a_mistake_in_a_statement_does_not_blame_the_database)
{
    struct error err;
    scoped_db *db = db_open_private(&err);
    db_run(db, "SELECT * FROM nowhere");
    assert_int_equal(db_check(db, &err), -1);
    expect_mention(err.message, OUR_FAULT);
    assert_null(strstr(err.message, "backup"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unbound_parameter_stops_the_process),
        cmocka_unit_test(an_unused_argument_stops_the_process),
        cmocka_unit_test(an_unknown_column_stops_the_process),
        cmocka_unit_test(a_mistake_in_a_statement_does_not_blame_the_database),
    };
    return RUN_TESTS(tests);
}
