#include "kube.h"
#include "login.h"

#include <time.h>

enum {
    ATTEMPT_LIMIT = 4,
    TIMEOUT_ATTEMPT_LIMIT = 2,
    FIRST_PAUSE_MS = 200,
    RETRY_AFTER_LIMIT_SECONDS = 30,
    CONNECT_TIMEOUT_SECONDS = 15,
    /* A page of 500 objects of the largest size that etcd stores is 750 MiB. */
    RESPONSE_LIMIT_BYTES = 1 << 30,
};

struct http {
    CURL *curl;
    struct login login;
    char *base_url;
    char *host_header;
    struct curl_slist *connect_to;
    bool writes_allowed;
    bool dated;
    int64_t skew_seconds;
    char failure[CURL_ERROR_SIZE];
};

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
        curl_easy_setopt(http->curl, CURLOPT_PROXY, field_string(cluster, "proxy-url"));
        curl_easy_setopt(http->curl, CURLOPT_NOPROXY, "");
    } else if (text_starts_with(host, "127.") || text_equal(host, "localhost") ||
               text_equal(host, "[::1]")) {
        curl_easy_setopt(http->curl, CURLOPT_PROXY, ""); /* as kubectl does */
    }

    /* libcurl verifies the name in the URL, so that name goes there and the host goes beside it. */
    const char *verified_name = field_string(cluster, "tls-server-name");
    if (*verified_name) {
        if (curl_url_set(url, CURLUPART_HOST, verified_name, 0) != CURLUE_OK)
            return error_set(err, "tls-server-name is not a host name");
        scoped_text *route = text_format("::%s:%s", host, port);
        http->connect_to = allocated(curl_slist_append(NULL, route));
        http->host_header = text_format("Host: %s:%s", host, port);
        curl_easy_setopt(http->curl, CURLOPT_CONNECT_TO, http->connect_to);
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
    http->curl = allocated(curl_easy_init());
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
    set_trust(http->curl, access);
    /* The server indents its JSON for a client that calls itself curl. */
    curl_easy_setopt(http->curl, CURLOPT_USERAGENT, "stranded/" STRANDED_VERSION);
    curl_easy_setopt(http->curl, CURLOPT_ACCEPT_ENCODING,
                     field_true(access, "cluster.disable-compression") ? NULL : "gzip");
    curl_easy_setopt(http->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(http->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(http->curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(http->curl, CURLOPT_HEADERDATA, http);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, http->failure);
    return http;
}

void http_close(struct http **http)
{
    if (!*http)
        return;
    curl_easy_cleanup((*http)->curl);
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

void http_response_close(struct http_response *response)
{
    file_drop(&response->body);
    *response = (struct http_response){0};
}

static size_t receive(char *data, size_t size, size_t count, void *file)
{
    return ftell(file) > RESPONSE_LIMIT_BYTES ? 0 : fwrite(data, size, count, file);
}

static void headers_drop(struct curl_slist **headers)
{
    curl_slist_free_all(*headers);
}

static bool only_reads(const struct http_request *request)
{
    return text_equal(text_or(request->method, "GET"), "GET") ||
           (text_equal(request->method, "POST") &&
            (text_equal(request->path, HTTP_IDENTITY_REVIEW) ||
             text_equal(request->path, HTTP_ACCESS_REVIEW)));
}

/* Fails only where another try cannot help; `*code` says how the exchange itself went. */
static int exchange(struct http *http, const struct http_request *request,
                    struct http_response *response, CURLcode *code, struct error *err)
{
    __attribute__((cleanup(headers_drop))) struct curl_slist *headers = NULL;
    http_response_close(response);
    response->body = spool_open(err);
    if (!response->body || login_apply(&http->login, http->curl, &headers, err) < 0)
        return -1;
    scoped_text *url = text_format("%s%s", http->base_url, request->path);
    scoped_text *accept = text_format("Accept: %s", text_or(request->accept, "application/json"));
    scoped_text *type =
        text_format("Content-Type: %s", text_or(request->content_type, "application/json"));
    const char *const own_headers[] = {accept, request->body ? type : NULL, http->host_header};
    for (size_t i = 0; i < COUNT_OF(own_headers); i++)
        if (own_headers[i])
            headers = allocated(curl_slist_append(headers, own_headers[i]));

    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(http->curl, CURLOPT_HTTPGET, 1L);
    if (request->body)
        curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(http->curl, CURLOPT_CUSTOMREQUEST, text_or(request->method, "GET"));
    /* libcurl silently sends a request again when a connection that it reused gives no answer. */
    curl_easy_setopt(http->curl, CURLOPT_FRESH_CONNECT, (long)!only_reads(request));
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, response->body);
    *code = curl_easy_perform(http->curl);
    out_of_memory_if(*code == CURLE_OUT_OF_MEMORY);
    if (*code == CURLE_OK)
        curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &response->status);
    return spool_rewind(response->body, err);
}

static bool is_tls_failure(CURLcode code)
{
    return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM ||
           code == CURLE_SSL_CACERT_BADFILE;
}

/* Negative when the request is not worth another try. */
static int64_t pause_before_retry_ms(struct http *http, CURLcode code, long status, int attempt)
{
    bool passing = code == CURLE_OK ? status == 429 || status >= 500
                                    : !is_tls_failure(code) && code != CURLE_WRITE_ERROR;
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &asked_seconds);
    if (!passing || asked_seconds > RETRY_AFTER_LIMIT_SECONDS ||
        attempt >= (code == CURLE_OPERATION_TIMEDOUT ? TIMEOUT_ATTEMPT_LIMIT : ATTEMPT_LIMIT))
        return -1;
    return asked_seconds > 0 ? asked_seconds * 1000 : FIRST_PAUSE_MS << (attempt - 1);
}

static int describe_failure(const struct http *http, CURLcode code, struct error *err)
{
    const char *detail = text_or(http->failure, curl_easy_strerror(code));
    if (code == CURLE_SSL_CERTPROBLEM)
        return error_set(err, "the client certificate or its key is unusable: %s", detail);
    if (is_tls_failure(code))
        return error_set(err,
                         "the server's TLS certificate could not be verified: %s; check "
                         "certificate-authority and tls-server-name",
                         detail);
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, "the answer is larger than the limit of 1 GiB");
    /* libcurl quotes a proxy's URL, password and all, when it cannot parse it. */
    return error_set(err, "%s", strchr(detail, '@') ? curl_easy_strerror(code) : detail);
}

static int describe_refusal(const struct http_response *response, struct error *err)
{
    char start[4096] = {0};
    size_t length = fread(start, 1, sizeof start - 1, response->body);
    rewind(response->body);
    scoped_json *status = json_loadb(start, length, 0, NULL);
    start[strcspn(start, "<\r\n")] = '\0';
    if (response->status == 401)
        return error_set(err, "HTTP 401 Unauthorized: the server did not accept the credentials");
    scoped_text *message = text_printable(text_or(field_text(status, "message"), start), 1000);
    return error_set(err, "HTTP %ld%s%s", response->status, *message ? ": " : "", message);
}

int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err)
{
    bool is_read = only_reads(request);
    if (!is_read && !http->writes_allowed)
        return error_set(err, "refusing to %s %s: writes are not switched on", request->method,
                         request->path);
    bool renewed = false;
    for (int attempt = 1;; attempt++) {
        CURLcode code = CURLE_OK;
        if (exchange(http, request, response, &code, err) < 0)
            return -1;
        if (response->status / 100 == 2)
            return 0;
        if (response->status == 401 && !renewed && login_renew(&http->login) && is_read) {
            renewed = true;
            continue;
        }
        int64_t pause_ms = pause_before_retry_ms(http, code, response->status, attempt);
        if (!is_read || pause_ms < 0)
            return code == CURLE_OK ? describe_refusal(response, err)
                                    : describe_failure(http, code, err);
        log_progress("no answer yet; trying again");
        clock_sleep_ms(pause_ms);
    }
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
    scoped_response response = {0};
    int outcome = http_send(http, request, &response, err);
    if (status)
        *status = response.status;
    if (outcome < 0)
        return NULL;
    json_t *document = json_loadf(response.body, JSON_ALLOW_NUL, NULL);
    if (!document)
        error_write(err, "the answer to %s is not JSON; is this a Kubernetes API server?",
                    request->path);
    return document;
}

char *http_escape(const char *text)
{
    char *escaped = allocated(curl_easy_escape(NULL, text, 0));
    char *copy = text_format("%s", escaped);
    curl_free(escaped);
    return copy;
}
