/* JupyterHub's REST API, from release 2 on. */
#include "source.h"

enum { TIMEOUT_MS = 30000, PAGE_ITEMS = 200, USER_LIMIT = 200000 };

struct session {
    struct http *http;
    struct texts headers;
};

static json_t *ask(const struct session *session, const char *path, struct error *err)
{
    struct http_request request = {.path = path,
                                   .accept = "application/jupyterhub-pagination+json",
                                   .headers = session->headers};
    scoped_response response = {0};
    if (http_send(session->http, &request, &response, err) < 0)
        return NULL;
    json_t *answer = http_parse(&response, path, err);
    if (!answer)
        error_write(err, "the answer is not JSON; is this the address of a Hub?");
    return answer;
}

/* The first lists the users. Without the others, a Hub leaves out their activity, age and servers.
 */
static const char *const scopes[] = {"list:users", "read:users:activity", "read:users",
                                     "read:servers"};

/* A scope with a filter, such as list:users!group=a, gives a list that looks whole and is not. */
static int find_missing_scopes(struct pool *pool, const struct session *session,
                               struct texts *missing, struct error *err)
{
    scoped_json *identity = ask(session, "/user", err);
    for (size_t i = 0; identity && i < COUNT_OF(scopes); i++)
        if (!array_has_text(field(identity, "scopes"), scopes[i]))
            *list_add(pool, *missing) = scopes[i];
    return identity ? 0 : -1;
}

static struct hub_user user_of(struct pool *pool, const json_t *given)
{
    struct hub_user user = {.name = pool_copy(pool, field_text(given, "name")),
                            .last_activity = field_time(given, "last_activity"),
                            .created = field_time(given, "created"),
                            .running = field(given, "server") || field(given, "pending")};
    const char *name = NULL;
    json_t *server = NULL;
    json_object_foreach (field(given, "servers"), name, server) {
        user.last_activity = time_later(user.last_activity, field_time(server, "last_activity"));
        user.running |= field_true(server, "ready") || field(server, "pending");
    }
    return user;
}

/* Pages go by offset, so a user who is deleted meanwhile makes them pass over another. */
static int read_pages(struct pool *pool, const struct session *session, struct hub_users *users,
                      struct error *err)
{
    scoped_json *names = json_object();
    for (int64_t total = -1; total < 0 || (int64_t)users->count < total;) {
        scoped_text *path = text_format("/users?offset=%zu&limit=%d", users->count, PAGE_ITEMS);
        scoped_json *page = ask(session, path, err);
        if (!page)
            return -1;
        int64_t stated = field_int(page, "_pagination.total", -1);
        if (stated < 0 || (stated > 0 && json_array_size(field(page, "items")) == 0))
            return error_set(err, "its list of users is not whole");
        if (stated > USER_LIMIT)
            return error_set(err, "it has more than the limit of 200,000 users");
        for_each_item (user, field(page, "items")) {
            *list_add(pool, *users) = user_of(pool, user);
            set_flag(names, field_string(user, "name"), field_text(user, "name"));
        }
        if ((total >= 0 && stated != total) || json_object_size(names) != users->count)
            return error_set(err, "its users changed while they were listed");
        total = stated;
    }
    return 0;
}

/* People give the address of the site, of the Hub, or of its API. */
static const char *api_address(struct pool *pool, const char *url)
{
    const char *bare = pool_format(pool, "%.*s", (int)strlen(url) - text_ends_with(url, "/"), url);
    const char *path = text_or(strchr(strstr(bare, "://") + strlen("://"), '/'), "");
    return pool_format(pool, "%s%s", bare,
                       text_ends_with(path, "/hub/api") ? ""
                       : text_ends_with(path, "/hub")   ? "/api"
                                                        : "/hub/api");
}

int token_header(struct pool *pool, struct texts *headers, const char *scheme, const char *path,
                 struct error *err)
{
    const char *token = pool_take(pool, file_read_small(path, err));
    if (!token)
        return error_wrap(err, "reading its tokenFile");
    bool plain = *token;
    for (const char *at = token; *at; at++)
        plain = plain && *at > ' ' && *at <= '~';
    if (!plain)
        return error_set(err, "%s must hold one token, as plain text with no byte-order mark",
                         path);
    *list_add(pool, *headers) = pool_format(pool, "Authorization: %s %s", scheme, token);
    return 0;
}

/* With no `users`, it asks only for the scopes. */
static int consult(struct pool *pool, const struct hub *hub, struct texts *missing,
                   struct hub_users *users, struct error *err)
{
    struct texts headers = {0};
    if (token_header(pool, &headers, "token", hub->token_file, err) < 0)
        return -1;
    scoped_json *access = json_pack("{ss}", "server", api_address(pool, hub->url));
    scoped_http *http = http_open(access, TIMEOUT_MS, err);
    struct session session = {http, headers};
    if (!http || find_missing_scopes(pool, &session, missing, err) < 0)
        return -1;
    if (texts_have(*missing, scopes[0]) || (hub->inactive_after.known && missing->count > 0))
        return error_set(err, "its token lacks the scope %s for all users",
                         pool_take(pool, texts_join(*missing, ", and the scope ")));
    return users ? read_pages(pool, &session, users, err) : 0;
}

int hub_check_scopes(struct pool *pool, const struct hub *hub, struct texts *missing,
                     struct error *err)
{
    return consult(pool, hub, missing, NULL, err);
}

int hub_list_users(struct pool *pool, const struct hub *hub, struct hub_users *users,
                   struct error *err)
{
    return consult(pool, hub, &(struct texts){0}, users, err);
}
