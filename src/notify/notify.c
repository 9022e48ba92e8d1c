#include "notify.h"

#include "embedded.h"

#include <curl/curl.h>
#include <errno.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 15,
    MESSAGE_LIMIT_BYTES = 3900, /* Slack splits a longer one, even inside a code span */
    PAUSE_MS = 1000,            /* and takes one a second */
    QUOTE_LIMIT_BYTES = 400,
    ESCAPED_LIMIT_BYTES = 800, /* so that the heading and any one piece of news fit a message */
    LISTED_FINDING_LIMIT = 50,
};

/* An answer may repeat the URL, so none is kept. */
static size_t discard(const char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

/* One try. `body` is a temporary file that was just written. */
static int upload(const char *method, const char *url, const char *content_type, FILE *body,
                  struct error *err)
{
    curl_off_t length = ftell(body);
    if (spool_rewind(body, err) < 0)
        return -1;
    scoped_text *type = text_format("Content-Type: %s", content_type);
    struct curl_slist *headers = allocated(curl_slist_append(NULL, type));
    headers = allocated(curl_slist_append(headers, "Expect:"));
    CURL *curl = allocated(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_READDATA, body);
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, length);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "stranded/" STRANDED_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    if (code != CURLE_OK)
        return error_set(err, "%s", curl_easy_strerror(code));
    return status / 100 == 2 ? 0 : error_set(err, "HTTP %ld", status);
}

int notify_pushgateway(const char *url, const struct result *result, struct error *err)
{
    scoped_file *body = spool_open(err);
    if (!body)
        return -1;
    format_prometheus(body, result);
    if (db_check(result->db, err) < 0)
        return -1;
    scoped_text *group = text_format("%.*s%s", (int)strlen(url) - text_ends_with(url, "/"), url,
                                     strstr(url, "/metrics/job") ? "" : "/metrics/job/stranded");
    if (result->policy->cluster_label && result->policy->cluster_name &&
        !strstr(text_or(strstr(url, "/metrics/job"), ""), "/cluster")) {
        scoped_text *encoded = text_to_base64(result->policy->cluster_name);
        for (char *at = encoded; (at = strpbrk(at, "+/"));)
            *at = *at == '+' ? '-' : '_';
        text_append(&group, "", "/cluster@base64/%s", encoded);
    }
    /* A run with -n must not replace the series of the whole cluster. */
    scoped_text *named = texts_join(result->namespaces, ",");
    if (*named)
        text_append(&group, "", "/scope/%s", named);
    /* Unlike POST, PUT also drops the metrics that have no series left. */
    return upload("PUT", group, "text/plain; version=0.0.4", body, err);
}

/*
 * Mattermost reads no mention or link in a code span, and Slack none without its brackets.
 * Mattermost would show an escaped bracket as it is written, so one that looks like it takes its
 * place.
 */
static char *quote(const char *text)
{
    static const char *const swaps[][2] = {{"<", "\u2039"}, {">", "\u203a"}, {"`", "'"}};
    for (size_t limit = QUOTE_LIMIT_BYTES;; limit /= 2) {
        scoped_text *safe = text_printable(text, limit);
        for (size_t i = 0; i < COUNT_OF(swaps); i++) {
            scoped_text *before = safe;
            safe = text_replace(before, swaps[i][0], swaps[i][1]);
        }
        if (strlen(safe) <= ESCAPED_LIMIT_BYTES)
            return text_format("`%s`", text_or(safe, " "));
    }
}

static char *describe(const struct row *news)
{
    static const char *const parts[][2] = {{" ", "object"},
                                           {", contact ", "contact"},
                                           {"\n    ", "message"},
                                           {"\n    To keep it: ", "keep_command"}};
    char *text = text_format("\xe2\x80\xa2 %s", text_or(row_text(news, "title"), ""));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *part = row_text(news, parts[i][1]);
        if (part)
            text_append(&text, parts[i][0], "%s", pool_take(news->pool, quote(part)));
    }
    return text;
}

static char *heading(const struct result *result)
{
    const struct origin *origin = &result->snapshot.coverage.origin;
    scoped_text *headline = report_headline(result);
    scoped_text *cluster = quote(text_or(origin->cluster, text_or(origin->server, "a dump")));
    return text_format("stranded on %s: %s", cluster, headline);
}

/* The next message, or NULL. `*through` becomes the last piece of news that it covers. */
static char *compose(const struct result *result, int64_t *through)
{
    char *text = NULL;
    for_each_row (news, result->db, sql_notify_pending, ARG(through, *through)) {
        int64_t unlisted = row_number(news, "findings") - LISTED_FINDING_LIMIT;
        bool summed_up = row_number(news, "finding_number") > LISTED_FINDING_LIMIT;
        scoped_text *line = summed_up ? text_format("and %lld more new finding%s; see the report",
                                                    (long long)unlisted, text_plural(unlisted))
                                      : describe(news);
        if (text && strlen(text) + strlen(line) >= MESSAGE_LIMIT_BYTES)
            break;
        text = text ? text : heading(result);
        text_append(&text, "\n", "%s", line);
        *through = summed_up ? INT64_MAX : row_number(news, "id");
        if (summed_up)
            break;
    }
    return text;
}

/* In the form that both Slack and Mattermost take. */
static int post(const char *url, const char *text, struct error *err)
{
    scoped_json *message =
        json_pack("{sssbsb}", "text", text, "unfurl_links", false, "unfurl_media", false);
    scoped_file *body = spool_open(err);
    if (!body)
        return -1;
    json_dumpf(message, body, JSON_COMPACT);
    return upload("POST", url, "application/json", body, err);
}

static const char *why_incomplete(const struct coverage *coverage)
{
    for_each (list, coverage->lists)
        if (list->required)
            return list->error;
    return NULL;
}

int notify_webhook(const char *url_file, const struct result *result, struct error *err)
{
    /* A name that is no file's is not repeated: a user may have put the URL itself there. */
    if (access(url_file, R_OK) < 0)
        return error_set(err, "notify.webhookUrlFile must name a file that holds the URL: %s",
                         strerror(errno));
    scoped_text *url = file_read_small(url_file, err);
    if (!url)
        return -1;
    bool is_http = text_starts_with(url, "https://") || text_starts_with(url, "http://");
    if (!is_http || strpbrk(url, " \r\n"))
        return error_set(
            err, "%s must hold one http or https URL, as plain text with no byte-order mark",
            url_file);

    db_run(result->db, sql_notify_gather, ARG(complete, result->snapshot.complete),
           ARG(error, why_incomplete(&result->snapshot.coverage)));
    int64_t through = 0;
    for (int64_t pause_ms = 0;; pause_ms = PAUSE_MS) {
        scoped_text *text = compose(result, &through);
        if (!text)
            return db_check(result->db, err);
        clock_sleep_ms(pause_ms);
        if (post(url, text, err) < 0)
            return -1;
        db_run(result->db, sql_notify_mark_sent, ARG(through, through));
    }
}
