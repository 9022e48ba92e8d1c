/* The server here never answers: what a client sent waits in its queue, to be read afterwards. */
#include "kube.h"
#include "unit.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TIMEOUT_MS = 1000 };

static int listen_on_loopback(void)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 16), 0);
    return listener;
}

static struct http *client_of(int listener)
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    scoped_json *access = json_of("{'cluster': {}, 'user': {}}");
    set_format(access, "server", "http://127.0.0.1:%d", ntohs(address.sin_port));
    struct error err;
    struct http *http = http_open(access, TIMEOUT_MS, &err);
    expect(http, "%s", err.message);
    return http;
}

static struct error failure_of(struct http *http, const char *method, const char *body)
{
    const struct http_request request = {.method = method, .path = "/claim", .body = body};
    scoped_response response = {0};
    struct error err;
    assert_int_equal(http_send(http, &request, &response, &err), -1);
    return err;
}

/* NULL when no connection is waiting. */
static char *next_request(int listener)
{
    int connection = accept(listener, NULL, NULL);
    if (connection < 0)
        return NULL;
    char request[4096] = {0};
    assert_true(read(connection, request, sizeof request - 1) > 0);
    close(connection);
    return text_format("%s", request);
}

TEST(a_write_is_refused_before_any_connection)
{
    int listener = listen_on_loopback();
    scoped_http *http = client_of(listener);
    const char *const methods[] = {"POST", "PUT", "PATCH", "DELETE", "delete", "GET /x"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        expect_mention(failure_of(http, methods[i], NULL).message, "writes are not switched on");
        expect_mention(failure_of(http, methods[i], "{}").message, "writes are not switched on");
    }
    assert_null(next_request(listener));
    close(listener);
}

TEST(a_body_does_not_turn_a_read_into_a_post)
{
    int listener = listen_on_loopback();
    scoped_http *http = client_of(listener);
    failure_of(http, NULL, "{}");
    scoped_text *request = next_request(listener);
    assert_true(text_starts_with(request, "GET /claim "));
    close(listener);
}

TEST(an_allowed_write_is_sent_once_and_never_retried)
{
    int listener = listen_on_loopback();
    scoped_http *http = client_of(listener);
    http_allow_writes(http);
    failure_of(http, "DELETE", "{}");
    scoped_text *request = next_request(listener);
    assert_true(text_starts_with(request, "DELETE /claim "));
    expect_mention(request, "Content-Type: application/json\r\n");
    assert_true(text_ends_with(request, "\r\n\r\n{}"));
    assert_null(next_request(listener));
    close(listener);
}

TEST(allowing_one_client_to_write_allows_no_other)
{
    int listener = listen_on_loopback();
    scoped_http *writer = client_of(listener);
    scoped_http *reader = client_of(listener);
    http_allow_writes(writer);
    failure_of(reader, "DELETE", NULL);
    assert_null(next_request(listener));
    close(listener);
}

TEST(escapes_what_would_end_a_part_of_a_url)
{
    expect_text(http_escape("a-1.b/?&=+# %"), "a-1.b%2F%3F%26%3D%2B%23%20%25");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_is_refused_before_any_connection),
        cmocka_unit_test(a_body_does_not_turn_a_read_into_a_post),
        cmocka_unit_test(an_allowed_write_is_sent_once_and_never_retried),
        cmocka_unit_test(allowing_one_client_to_write_allows_no_other),
        cmocka_unit_test(escapes_what_would_end_a_part_of_a_url),
    };
    return RUN_TESTS(tests);
}
