/* A transfer waits for its turn, is in flight, and then ends or waits for another attempt. */
#include "transfer.h"

#include <errno.h>
#include <unistd.h>

enum {
    ATTEMPT_LIMIT = 4,
    TIMEOUT_ATTEMPT_LIMIT = 2,
    FIRST_PAUSE_MS = 200,
    RETRY_AFTER_LIMIT_SECONDS = 30,
    IMPATIENT_SECONDS = 10,
    SUCCESSES_TO_RAISE_BOUND = 4,
    /* With stdio's 4 KiB, writing the pages takes a tenth of a scan's reading time. */
    SPOOL_BUFFER_BYTES = 64 << 10,
    SPARE_LIMIT_BYTES = 8 << 20,
    /* For a server that does not page. */
    RESPONSE_LIMIT_BYTES = 1 << 30,
};

struct transfer {
    struct http *http;
    struct transfer *next;
    struct http_request request;
    int attempts;
    int64_t not_before_ms;
    int renewals_when_sent;
    bool renewed, retried, was_sent;

    CURL *curl; /* while it is in flight */
    struct curl_slist *headers;
    char failure[CURL_ERROR_SIZE];
    size_t bytes;
    char start[SMALL_ANSWER_BYTES + 1]; /* of the answer */

    bool ended;
    struct http_response response;
    struct error problem; /* empty unless it has failed for good */
};

/* Writing over the file of an earlier page is far cheaper than giving its blocks back and taking
 * new ones. */
static struct {
    struct http_response items[4];
    size_t count;
} spares;

void http_response_close(struct http_response *response)
{
    if (response->buffer && spares.count < COUNT_OF(spares.items) && !ferror(response->body) &&
        feof(response->body) && ftell(response->body) <= SPARE_LIMIT_BYTES) {
        rewind(response->body);
        spares.items[spares.count++] = *response;
    } else {
        file_drop(&response->body);
        free(response->buffer);
    }
    *response = (struct http_response){0};
}

static FILE *open_body(struct http_response *response, struct error *err)
{
    if (spares.count > 0) {
        response->buffer = spares.items[--spares.count].buffer;
        return response->body = spares.items[spares.count].body;
    }
    if ((response->body = spool_open(err))) {
        response->buffer = allocated(malloc(SPOOL_BUFFER_BYTES));
        setvbuf(response->body, response->buffer, _IOFBF, SPOOL_BUFFER_BYTES);
    }
    return response->body;
}

static bool only_reads(const struct http_request *request)
{
    return text_equal(text_or(request->method, "GET"), "GET") ||
           (text_equal(request->method, "POST") &&
            (text_equal(request->path, HTTP_IDENTITY_REVIEW) ||
             text_equal(request->path, HTTP_ACCESS_REVIEW)));
}

static void leave_flight(struct transfer *transfer)
{
    if (transfer->curl)
        curl_multi_remove_handle(transfer->http->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    transfer->curl = NULL;
    transfer->headers = NULL;
}

static void end(struct transfer *transfer)
{
    leave_flight(transfer);
    struct transfer **link = &transfer->http->transfers;
    while (*link && *link != transfer)
        link = &(*link)->next;
    if (*link)
        *link = transfer->next;
    transfer->ended = true;
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    FILE **body = &transfer->response.body;
    size_t before = transfer->bytes;
    transfer->bytes += size * count;
    size_t room = before < SMALL_ANSWER_BYTES ? SMALL_ANSWER_BYTES - before : 0;
    if (room)
        memcpy(transfer->start + before, data, size * count < room ? size * count : room);
    if (transfer->bytes <= SMALL_ANSWER_BYTES)
        return size * count;
    if (!*body && open_body(&transfer->response, &transfer->problem))
        fwrite(transfer->start, 1, before, *body);
    size_t limit = transfer->request.limit_bytes;
    transfer->response.too_large = before > (limit ? limit : RESPONSE_LIMIT_BYTES);
    if (!*body || transfer->response.too_large)
        return 0;
    size_t written = fwrite(data, 1, size * count, *body);
    if (ferror(*body))
        error_write(&transfer->problem, "writing a temporary file: %s", strerror(errno));
    return written;
}

static int rewind_body(struct transfer *transfer)
{
    FILE **body = &transfer->response.body;
    if (*transfer->problem.message)
        return -1;
    if (!*body) {
        *body = allocated(fmemopen(NULL, transfer->bytes + 1, "w+"));
        fwrite(transfer->start, 1, transfer->bytes, *body);
    } else if (ftruncate(fileno(*body), ftell(*body)) < 0) {
        return error_set(&transfer->problem, "writing a temporary file: %s", strerror(errno));
    }
    return spool_rewind(*body, &transfer->problem);
}

/* libcurl silently sends a request again when a connection that it reused gives no answer. */
static int send_only_once(void *context, char *server, char *local, int server_port, int local_port)
{
    (void)server, (void)local, (void)server_port, (void)local_port;
    bool *was_sent = context;
    bool again = *was_sent;
    *was_sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static int send_attempt(struct transfer *transfer)
{
    struct http *http = transfer->http;
    const struct http_request *request = &transfer->request;
    bool after_timeout = transfer->response.timed_out;
    http_response_close(&transfer->response);
    transfer->bytes = 0;
    transfer->attempts++;
    transfer->was_sent = false;
    transfer->renewals_when_sent = http->renewals;
    CURL *curl = transfer->curl = allocated(curl_easy_duphandle(http->settings));
    if (login_apply(&http->login, curl, &transfer->headers, &transfer->problem) < 0)
        return -1;
    scoped_text *url = text_format("%s%s", http->base_url, request->path);
    scoped_text *accept = text_format("Accept: %s", text_or(request->accept, "application/json"));
    scoped_text *type =
        text_format("Content-Type: %s", text_or(request->content_type, "application/json"));
    const char *const own_headers[] = {accept, request->body ? type : NULL, http->host_header};
    for_each (header, request->headers)
        transfer->headers = allocated(curl_slist_append(transfer->headers, *header));
    for (size_t i = 0; i < COUNT_OF(own_headers); i++)
        if (own_headers[i])
            transfer->headers = allocated(curl_slist_append(transfer->headers, own_headers[i]));

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, text_or(request->method, "GET"));
    /* HTTP/2 keeps a connection after a timeout, though it may be dead. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)after_timeout);
    if (!only_reads(request)) {
        curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, send_only_once);
        curl_easy_setopt(curl, CURLOPT_PREREQDATA, &transfer->was_sent);
    }
    if (request->impatient) {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)IMPATIENT_SECONDS);
    }
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    CURLMcode code = curl_multi_add_handle(http->multi, curl);
    return code == CURLM_OK ? 0 : error_set(&transfer->problem, "%s", curl_multi_strerror(code));
}

static bool is_tls_failure(CURLcode code)
{
    return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM ||
           code == CURLE_SSL_CACERT_BADFILE;
}

static int describe_failure(const struct transfer *transfer, CURLcode code, struct error *err)
{
    const char *detail = text_or(transfer->failure, curl_easy_strerror(code));
    if (code == CURLE_SSL_CERTPROBLEM)
        return error_set(err, "the client certificate or its key is unusable: %s", detail);
    if (is_tls_failure(code))
        return error_set(err,
                         "the server's TLS certificate could not be verified: %s; check "
                         "certificate-authority and tls-server-name",
                         detail);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_set(err, "the connection was lost before the server answered");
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

static int attempt_limit(const struct transfer *transfer, CURLcode code)
{
    long status = transfer->response.status;
    bool impatient = transfer->request.impatient;
    bool passing = code == CURLE_OK ? status == 429 || status >= 500
                                    : !is_tls_failure(code) && code != CURLE_WRITE_ERROR;
    if (!passing || !only_reads(&transfer->request))
        return 1;
    if (code == CURLE_OPERATION_TIMEDOUT)
        return impatient ? 1 : TIMEOUT_ATTEMPT_LIMIT;
    return impatient && status != 429 ? 2 : ATTEMPT_LIMIT;
}

/* Negative when the server asks for too long a wait. */
static int64_t pause_before_retry_ms(const struct transfer *transfer)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > (transfer->request.impatient ? IMPATIENT_SECONDS : RETRY_AFTER_LIMIT_SECONDS))
        return -1;
    return seconds > 0 ? seconds * 1000 : FIRST_PAUSE_MS << (transfer->attempts - 1);
}

/* One renewal serves all the transfers that carried the old credentials. */
static bool renew_login(struct transfer *transfer)
{
    struct http *http = transfer->http;
    if (transfer->renewals_when_sent == http->renewals) {
        http->renewable = login_renew(&http->login);
        http->renewals++;
    }
    transfer->renewed = true;
    return http->renewable;
}

static void adapt_pace(struct http *http, long status, int64_t retry_at_ms)
{
    if (status == 429) {
        http->bound = (http->bound + 1) / 2;
        http->successes = 0;
        http->paused_until_ms = time_later(http->paused_until_ms, retry_at_ms);
    } else if (status && http->bound < IN_FLIGHT_LIMIT) {
        http->bound += ++http->successes % SUCCESSES_TO_RAISE_BOUND == 0;
    }
}

/* True if there is to be another attempt. */
static bool judge_attempt(struct transfer *transfer, CURLcode code)
{
    struct http_response *response = &transfer->response;
    out_of_memory_if(code == CURLE_OUT_OF_MEMORY);
    response->timed_out = code == CURLE_OPERATION_TIMEDOUT;
    if (code == CURLE_OK)
        curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &response->status);
    int64_t pause_ms = pause_before_retry_ms(transfer);
    /* The clock drops a fraction of a millisecond, which must not shorten the pause. */
    int64_t retry_at_ms = pause_ms < 0 ? 0 : clock_monotonic_ms() + pause_ms + 1;
    adapt_pace(transfer->http, response->status, retry_at_ms);
    if (rewind_body(transfer) < 0 || response->status / 100 == 2)
        return false;
    if (response->status == 401 && !transfer->renewed && renew_login(transfer) &&
        only_reads(&transfer->request))
        return true;
    if (pause_ms >= 0 && transfer->attempts < attempt_limit(transfer, code)) {
        log_progress("no answer yet; trying again");
        transfer->not_before_ms = retry_at_ms;
        return true;
    }
    if (code == CURLE_OK)
        describe_refusal(response, &transfer->problem);
    else
        describe_failure(transfer, code, &transfer->problem);
    return false;
}

/* Impatient requests may all hang, so they leave a quarter of the bound to others: at least one. */
static bool has_room(const struct http *http, bool impatient, bool count_waiting)
{
    int all = 0;
    int alike = 0;
    for (const struct transfer *each = http->transfers; each; each = each->next) {
        bool counts = each->curl || count_waiting;
        all += counts;
        alike += counts && each->request.impatient == impatient;
    }
    if (impatient)
        return all < http->bound && alike < http->bound - http->bound / 4;
    return all < http->bound || alike == 0;
}

bool transfers_have_room(const struct http *http, bool impatient)
{
    return has_room(http, impatient, true);
}

/* Gives how long the caller may sleep. */
static int send_what_is_due(struct http *http)
{
    int64_t sleep_ms = 1000;
    struct transfer *next = NULL;
    for (struct transfer *each = http->transfers; each; each = next) {
        next = each->next;
        if (each->curl)
            continue;
        int64_t wait_ms =
            time_later(each->not_before_ms, http->paused_until_ms) - clock_monotonic_ms();
        if (each->request.send_by_ms && clock_monotonic_ms() > each->request.send_by_ms) {
            each->response.status = HTTP_TOO_LATE;
            error_write(&each->problem, "it could not be sent in time");
            end(each);
            sleep_ms = 0;
        } else if (wait_ms > 0) {
            sleep_ms = wait_ms < sleep_ms ? wait_ms : sleep_ms;
        } else if (has_room(http, each->request.impatient, false) && send_attempt(each) < 0) {
            end(each);
            sleep_ms = 0;
        }
    }
    return (int)sleep_ms;
}

void transfers_pump(struct http *http, bool wait)
{
    if (!http->transfers)
        return;
    int sleep_ms = send_what_is_due(http);
    int count = 0;
    CURLMcode code = wait ? curl_multi_poll(http->multi, NULL, 0, sleep_ms, NULL) : CURLM_OK;
    if (code == CURLM_OK)
        code = curl_multi_perform(http->multi, &count);
    out_of_memory_if(code == CURLM_OUT_OF_MEMORY);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        bool again = judge_attempt(transfer, message->data.result);
        transfer->retried |= again;
        if (again)
            leave_flight(transfer);
        else
            end(transfer);
    }
    while (code != CURLM_OK && http->transfers) {
        error_write(&http->transfers->problem, "%s", curl_multi_strerror(code));
        end(http->transfers);
    }
}

struct transfer *transfer_start(struct http *http, const struct http_request *request)
{
    struct transfer *transfer = allocated(calloc(1, sizeof *transfer));
    transfer->http = http;
    transfer->request = *request;
    if (!only_reads(request) && !http->writes_allowed) {
        error_write(&transfer->problem, "refusing to %s %s: writes are not switched on",
                    request->method, request->path);
        transfer->ended = true;
        return transfer;
    }
    struct transfer **link = &http->transfers;
    while (*link)
        link = &(*link)->next;
    return *link = transfer;
}

bool transfer_has_ended(const struct transfer *transfer)
{
    return transfer->ended;
}

bool transfer_needed_retry(const struct transfer *transfer)
{
    return transfer->retried;
}

size_t transfer_bytes(const struct transfer *transfer)
{
    return transfer->bytes;
}

const char *transfer_head(const struct transfer *transfer)
{
    long status = 0;
    if (transfer->curl && transfer->bytes >= SMALL_ANSWER_BYTES)
        curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    return status == 200 ? transfer->start : NULL;
}

int transfer_finish(struct transfer **transfer, struct http_response *response, struct error *err)
{
    struct transfer *own = *transfer;
    while (!own->ended)
        transfers_pump(own->http, true);
    http_response_close(response);
    *response = own->response;
    own->response = (struct http_response){0};
    int outcome = *own->problem.message ? -1 : 0;
    if (outcome < 0)
        *err = own->problem;
    transfer_close(transfer);
    return outcome;
}

void transfer_close(struct transfer **transfer)
{
    if (!*transfer)
        return;
    end(*transfer);
    http_response_close(&(*transfer)->response);
    free(*transfer);
    *transfer = NULL;
}
