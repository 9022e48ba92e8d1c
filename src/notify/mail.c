/* Sends each contact their letter, over SMTP. */
#include "embedded.h"
#include "letter.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <time.h>

/* An address that the server always refuses must not use up the run. */
enum { SENT_LIMIT = 50, TRIED_LIMIT = 200, TIMEOUT_SECONDS = 30 };

struct courier {
    CURL *curl;
    const struct mail_settings *settings;
    int sent, tried;
    const char *broken; /* why no further message can be sent */
};

static bool is_on_loopback(const char *address)
{
    CURLU *url = allocated(curl_url());
    char *host = NULL;
    curl_url_set(url, CURLUPART_URL, address, CURLU_NON_SUPPORT_SCHEME);
    curl_url_get(url, CURLUPART_HOST, &host, 0);
    struct in_addr number;
    bool loopback = text_equal(host, "localhost") || text_equal(host, "[::1]") ||
                    (text_starts_with(host, "127.") && inet_pton(AF_INET, host, &number) == 1);
    curl_free(host);
    curl_url_cleanup(url);
    return loopback;
}

/* The file has USER:PASSWORD, or the two on lines of their own. */
static int log_in(CURL *curl, const char *path, struct error *err)
{
    scoped_text *text = file_read_small(path, err);
    if (!text)
        return error_wrap(err, "notify.mail.credentialsFile");
    char *end = strpbrk(text, strpbrk(text, "\r\n") ? "\r\n" : ":");
    const char *password = end ? end + 1 + text_starts_with(end, "\r\n") : "";
    if (!end || strpbrk(password, "\r\n") || (unsigned char)*text > '~')
        return error_set(err, "%s must hold USER:PASSWORD, as plain text with no byte-order mark",
                         path);
    *end = '\0';
    curl_easy_setopt(curl, CURLOPT_USERNAME, text);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
    return 0;
}

static struct courier courier_open(struct pool *pool, const struct mail_settings *settings)
{
    struct courier courier = {allocated(curl_easy_init()), .settings = settings};
    struct error problem;
    curl_easy_setopt(courier.curl, CURLOPT_URL, settings->url);
    curl_easy_setopt(courier.curl, CURLOPT_PROXY, "");
    curl_easy_setopt(courier.curl, CURLOPT_USE_SSL,
                     (long)(is_on_loopback(settings->url) && !settings->ca_file ? CURLUSESSL_NONE
                                                                                : CURLUSESSL_ALL));
    if (settings->ca_file)
        curl_easy_setopt(courier.curl, CURLOPT_CAINFO, settings->ca_file);
    /* Left to itself, libcurl picks GSSAPI, which needs a ticket, and never falls back. */
    curl_easy_setopt(courier.curl, CURLOPT_LOGIN_OPTIONS, "AUTH=PLAIN;AUTH=LOGIN");
    curl_easy_setopt(courier.curl, CURLOPT_MAIL_FROM, settings->from);
    curl_easy_setopt(courier.curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(courier.curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    if (settings->credentials_file &&
        log_in(courier.curl, settings->credentials_file, &problem) < 0)
        courier.broken = pool_copy(pool, problem.message);
    return courier;
}

/* The server wants a login, which says nothing about the address. */
static bool is_final_refusal(long status)
{
    return status / 100 == 5 && status / 10 != 53;
}

static void deliver(struct courier *courier, struct result *result, struct letter *letter,
                    const char *to)
{
    letter->outcome = courier->broken ? LETTER_FAILED : LETTER_DEFERRED;
    letter->problem = text_or(courier->broken, "a run sends at most 50 messages");
    if (courier->broken || courier->sent == SENT_LIMIT || courier->tried++ >= TRIED_LIMIT ||
        stop_requested())
        return;
    scoped_text *text = letter_write(result, courier->settings, to, letter->to);
    struct error unused;
    if (db_check(result->db, &unused) < 0)
        return;
    scoped_file *message = allocated(fmemopen(text, strlen(text), "r"));
    struct curl_slist *recipient = allocated(curl_slist_append(NULL, to));
    curl_easy_setopt(courier->curl, CURLOPT_MAIL_RCPT, recipient);
    curl_easy_setopt(courier->curl, CURLOPT_READDATA, message);
    CURLcode code = curl_easy_perform(courier->curl);
    if (code == CURLE_LOGIN_DENIED) {
        curl_easy_setopt(courier->curl, CURLOPT_LOGIN_OPTIONS,
                         "AUTH=DIGEST-MD5;AUTH=CRAM-MD5;AUTH=NTLM");
        code = curl_easy_perform(courier->curl);
    }
    curl_easy_setopt(courier->curl, CURLOPT_MAIL_RCPT, NULL);
    curl_slist_free_all(recipient);
    long status = 0;
    curl_easy_getinfo(courier->curl, CURLINFO_RESPONSE_CODE, &status);
    letter->outcome = code == CURLE_OK ? LETTER_SENT : LETTER_FAILED;
    bool refused = status >= 400 && (code == CURLE_SEND_ERROR || code == CURLE_WEIRD_SERVER_REPLY);
    letter->problem = code == CURLE_OK ? NULL
                      : refused
                          ? pool_format(&result->pool, "the server refused it with %ld", status)
                      : code == CURLE_USE_SSL_FAILED
                          ? "the server offers no TLS, which is required except on loopback"
                          : curl_easy_strerror(code);
    if (code != CURLE_OK && !refused)
        courier->broken = letter->problem;
    if (refused && is_final_refusal(status) && to == letter->to) {
        letter->refused_at = time(NULL);
        db_run(result->db, sql_mail_mark_refused, ARG(address, to), ARG(at, letter->refused_at));
    }
    if (code != CURLE_OK)
        return;
    letter->instead = to == letter->to ? NULL : to;
    courier->sent++;
    db_run(result->db, sql_mail_mark_sent, ARG(address, letter->to), ARG(recipient, to),
           ARG(at, (int64_t)time(NULL)));
}

static void gather(struct result *result)
{
    bool applied = result->run == RUN_APPLIED;
    for_each (action, result->actions) {
        bool is_warning = action->type->leads_to == STAGE_WARNED;
        if (action->outcome != (applied ? OUTCOME_DONE : OUTCOME_PLANNED) ||
            (!is_warning && action->type->leads_to != STAGE_QUARANTINED))
            continue;
        scoped_json *details = TO_JSON(action_details, action->details, NULL);
        if (!action->details->told.mail)
            texts_add_once(&result->pool, &result->without_contact,
                           pool_format(&result->pool, "%s/%s", action->object.namespace,
                                       text_or(action->details->claim, action->object.name)));
        else if (is_warning ? !action->details->told.mailed_at : !applied)
            db_run(result->db, sql_mail_add, ARG(address, action->details->told.mail),
                   ARG(kind, action->kind), ARGS(object_meta, &action->object),
                   ARG(mark, is_warning ? action->details->told.mark : NULL),
                   ARG(due_at, action->due_at), ARG(details, details));
    }
    db_run(result->db, sql_mail_gather, ARG(applied, applied));
    for_each_row (row, result->db, sql_mail_unreachable)
        *list_add(&result->pool, result->without_contact) = pool_format(
            &result->pool, "%s/%s", row_text(row, "namespace"),
            text_or(FROM_COLUMN(action_details, row, "details")->claim, row_text(row, "name")));
    for_each_row (row, result->db, sql_mail_addresses) {
        const char *to = policy_mail_address(result->policy, row_text(row, "address"));
        if (!to)
            continue;
        struct letter *letter = list_add(&result->pool, result->letters);
        letter->to = pool_copy(&result->pool, to);
        letter->refused_at = row_number(row, "refused_at");
        for_each_row (item, result->db, sql_mail_items, ARG(address, to)) {
            struct texts *names = row_text(item, "mark") ? &letter->warned : &letter->deleted;
            *list_add(&result->pool, *names) = pool_format(
                &result->pool, "%s/%s", row_text(item, "namespace"), row_text(item, "name"));
        }
    }
}

int notify_owners(const struct mail_settings *settings, struct result *result, struct error *err)
{
    result->mails = true;
    gather(result);
    if (result->run != RUN_APPLIED || result->letters.count == 0)
        return 0;
    struct courier courier = courier_open(&result->pool, settings);
    const struct letter *failed = NULL;
    for_each (letter, result->letters) {
        log_progress("mailing %s", letter->to);
        letter->outcome = LETTER_FAILED;
        letter->problem = "the server refuses this address, which is tried once a day";
        if (letter->refused_at + DAY_SECONDS <= time(NULL))
            deliver(&courier, result, letter, letter->to);
    }
    /* These come last, so that they take no place from an owner. */
    courier.tried = 0;
    for_each (letter, result->letters) {
        if (settings->fallback && letter->refused_at && letter->outcome != LETTER_SENT)
            deliver(&courier, result, letter, settings->fallback);
        failed = !failed && letter->outcome == LETTER_FAILED ? letter : failed;
    }
    curl_easy_cleanup(courier.curl);
    return failed ? error_set(err, "%s: %s", failed->to, failed->problem)
                  : db_check(result->db, err);
}
