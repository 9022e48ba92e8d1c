#include "transfer.h"

#include <time.h>

enum { CONNECT_TIMEOUT_SECONDS = 15, BATCH_WINDOW = 4 * IN_FLIGHT_LIMIT };

static char *url_part(CURLU *url, CURLUPart part)
{
    char *value = NULL;
    curl_url_get(url, part, &value, CURLU_DEFAULT_PORT * (part == CURLUPART_PORT));
    char *copy = text_format("%s", text_or(value, ""));
    curl_free(value);
    return copy;
}

static int set_route(struct http *http, CURLU *url, struct error *err)
{
    const json_t *cluster = field(http->login.access, "cluster");
    const char *server = field_string(http->login.access, "server");
    curl_url_set(url, CURLUPART_URL, server, 0);
    scoped_text *host = url_part(url, CURLUPART_HOST);
    scoped_text *port = url_part(url, CURLUPART_PORT);

    if (*field_string(cluster, "proxy-url")) {
        curl_easy_setopt(http->settings, CURLOPT_PROXY, field_string(cluster, "proxy-url"));
        curl_easy_setopt(http->settings, CURLOPT_NOPROXY, "");
    } else if (text_starts_with(host, "127.") || text_equal(host, "localhost") ||
               text_equal(host, "[::1]")) {
        curl_easy_setopt(http->settings, CURLOPT_PROXY, ""); /* as kubectl does */
    }

    /* libcurl verifies the name in the URL, so that name goes there and the host goes beside it. */
    const char *verified_name = field_string(cluster, "tls-server-name");
    if (*verified_name) {
        if (curl_url_set(url, CURLUPART_HOST, verified_name, 0) != CURLUE_OK)
            return error_set(err, "tls-server-name is not a host name");
        scoped_text *route = text_format("::%s:%s", host, port);
        http->connect_to = allocated(curl_slist_append(NULL, route));
        http->host_header = text_format("Host: %s:%s", host, port);
        curl_easy_setopt(http->settings, CURLOPT_CONNECT_TO, http->connect_to);
    }
    http->base_url = url_part(url, CURLUPART_URL);
    if (text_ends_with(http->base_url, "/"))
        http->base_url[strlen(http->base_url) - 1] = '\0';
    return 0;
}

static void set_trust(CURL *curl, const json_t *access)
{
    if (field(access, "authority")) {
        login_set_pem(curl, CURLOPT_CAINFO_BLOB, field_text(access, "authority"));
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (field_true(access, "cluster.insecure-skip-tls-verify")) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static size_t read_header(char *data, size_t size, size_t count, void *context)
{
    struct http *http = context;
    scoped_text *line = text_format("%.*s", (int)(size * count), data);
    time_t date = strncasecmp(line, "date:", strlen("date:")) == 0
                      ? curl_getdate(line + strlen("date:"), NULL)
                      : -1;
    if (date >= 0) {
        http->dated = true;
        http->skew_seconds = time(NULL) - date;
    }
    return size * count;
}

bool http_clock_skew(const struct http *http, int64_t *seconds)
{
    *seconds = http->skew_seconds;
    return http->dated;
}

struct http *http_open(json_t *access, int64_t timeout_ms, struct error *err)
{
    struct http *http = allocated(calloc(1, sizeof *http));
    http->login.access = json_incref(access);
    http->settings = allocated(curl_easy_init());
    http->multi = allocated(curl_multi_init());
    http->bound = IN_FLIGHT_LIMIT;
    CURLU *url = allocated(curl_url());
    bool usable = kubeconfig_read_certificates(access, err) == 0 && set_route(http, url, err) == 0;
    curl_url_cleanup(url);
    if (!usable) {
        error_prepend(err,
                      field(access, "contextName") ? "kubeconfig context %s" : "service account",
                      field_string(access, "contextName"));
        http_close(&http);
        return NULL;
    }
    set_trust(http->settings, access);
    /* The server indents its JSON for a client that calls itself curl. */
    curl_easy_setopt(http->settings, CURLOPT_USERAGENT, "stranded/" STRANDED_VERSION);
    curl_easy_setopt(http->settings, CURLOPT_ACCEPT_ENCODING,
                     field_true(access, "cluster.disable-compression") ? NULL : "gzip");
    curl_easy_setopt(http->settings, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(http->settings, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(http->settings, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(http->settings, CURLOPT_HEADERDATA, http);
    /* Requests share one connection if it turns out to speak HTTP/2, which only TLS can offer. */
    curl_easy_setopt(http->settings, CURLOPT_PIPEWAIT,
                     (long)text_starts_with(http->base_url, "https:"));
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)IN_FLIGHT_LIMIT);
    return http;
}

void http_close(struct http **http)
{
    if (!*http)
        return;
    curl_multi_cleanup((*http)->multi);
    curl_easy_cleanup((*http)->settings);
    curl_slist_free_all((*http)->connect_to);
    json_decref((*http)->login.access);
    json_decref((*http)->login.issued);
    free((*http)->base_url);
    free((*http)->host_header);
    free(*http);
    *http = NULL;
}

void http_allow_writes(struct http *http)
{
    http->writes_allowed = true;
}

int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err)
{
    struct transfer *transfer = transfer_start(http, request);
    return transfer_finish(&transfer, response, err);
}

int http_send_each(struct http *http, struct http_requests requests, http_answer_function *take,
                   void *context, struct error *err)
{
    /* Each answer that waits for its turn may hold a file. */
    struct transfer *window[BATCH_WINDOW] = {0};
    int outcome = 0;
    for (size_t taken = 0, started = 0; taken < requests.count && outcome == 0; taken++) {
        for (; started < requests.count && started < taken + BATCH_WINDOW; started++)
            window[started % BATCH_WINDOW] = transfer_start(http, &requests.items[started]);
        scoped_response response = {0};
        bool answered = transfer_finish(&window[taken % BATCH_WINDOW], &response, err) == 0;
        outcome = take(context, taken, answered ? &response : NULL, err);
    }
    for (size_t i = 0; i < BATCH_WINDOW; i++)
        transfer_close(&window[i]);
    return outcome;
}

json_t *http_parse(const struct http_response *response, const char *path, struct error *err)
{
    json_t *document = response ? json_loadf(response->body, JSON_ALLOW_NUL, NULL) : NULL;
    if (response && !document)
        error_write(err, "the answer to %s is not JSON; is this a Kubernetes API server?", path);
    return document;
}

json_t *http_get_json(struct http *http, const char *path, const char *accept, long *status,
                      struct error *err)
{
    return http_send_json(http, &(struct http_request){.path = path, .accept = accept}, status,
                          err);
}

json_t *http_send_json(struct http *http, const struct http_request *request, long *status,
                       struct error *err)
{
    struct transfer *transfer = transfer_start(http, request);
    return transfer_finish_json(&transfer, request->path, status, err);
}

json_t *transfer_finish_json(struct transfer **transfer, const char *path, long *status,
                             struct error *err)
{
    scoped_response response = {0};
    int outcome = transfer_finish(transfer, &response, err);
    if (status)
        *status = response.status;
    return outcome < 0 ? NULL : http_parse(&response, path, err);
}

char *http_escape(const char *text)
{
    char *escaped = allocated(curl_easy_escape(NULL, text, 0));
    char *copy = text_format("%s", escaped);
    curl_free(escaped);
    return copy;
}
