/* Messages in the form that both Slack and Mattermost take. */
#include "notify.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "file.h"
#include "spool.h"
#include "text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MESSAGE_LIMIT_BYTES = 3900, /* Slack splits a longer one, even inside a code span */
    PAUSE_MS = 1000,            /* and takes one a second */
    QUOTE_LIMIT_BYTES = 400,
    ESCAPED_LIMIT_BYTES = 800, /* so that the heading and any one piece of news fit a message */
    LISTED_FINDING_LIMIT = 50,
};

/* Mattermost reads no mention or link in a code span, and Slack none without its brackets. */
static char *quote(const char *text)
{
    static const char *const swaps[][2] = {
        {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"`", "'"}};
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

static char *describe(const json_t *news)
{
    static const char *const parts[][2] = {{" ", "object"},
                                           {", contact ", "contact"},
                                           {"\n    ", "message"},
                                           {"\n    To keep it: ", "way_out"}};
    char *text = text_format("\xe2\x80\xa2 %s", field_string(news, "title"));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        scoped_text *quoted = quote(field_string(news, parts[i][1]));
        if (field(news, parts[i][1]))
            text_append(&text, parts[i][0], "%s", quoted);
    }
    return text;
}

static char *heading(const struct result *result)
{
    scoped_text *headline = result_headline(result);
    scoped_text *cluster =
        quote(text_or(field_text(result->snapshot, "cluster"),
                      text_or(field_text(result->snapshot, "server"), "a dump")));
    return text_format("stranded on %s: %s", cluster, headline);
}

/* The next message, or NULL. `cursor.through` becomes the last piece of news that it covers. */
static char *compose(const struct result *result, json_t *cursor)
{
    char *text = NULL;
    for_each_row (news, result->db, sql_notify_untold, cursor) {
        int64_t unlisted = field_int(news, "findings", 0) - LISTED_FINDING_LIMIT;
        bool summed_up = field_int(news, "finding_number", 0) > LISTED_FINDING_LIMIT;
        scoped_text *line = summed_up ? text_format("and %lld more new finding%s; see the report",
                                                    (long long)unlisted, text_plural(unlisted))
                                      : describe(news);
        if (text && strlen(text) + strlen(line) >= MESSAGE_LIMIT_BYTES)
            break;
        text = text ? text : heading(result);
        text_append(&text, "\n", "%s", line);
        set_int(cursor, "through", summed_up ? INT64_MAX : field_int(news, "id", 0));
        if (summed_up)
            break;
    }
    return text;
}

static int post(const char *url, const char *text, struct error *err)
{
    scoped_json *message =
        json_pack("{sssbsb}", "text", text, "unfurl_links", false, "unfurl_media", false);
    scoped_file *body = spool_open(err);
    if (!body)
        return -1;
    json_dumpf(message, body, JSON_COMPACT);
    return notify_send("POST", url, "application/json", body, err);
}

/* A name that is no file's is not repeated: a user may have put the URL itself there. */
static char *read_url(const char *url_file, struct error *err)
{
    if (access(url_file, R_OK) < 0) {
        error_write(err, "notify.webhookUrlFile must name a file that holds the URL: %s",
                    strerror(errno));
        return NULL;
    }
    scoped_text *url = file_read_small(url_file, err);
    if (!url)
        return NULL;
    if ((text_starts_with(url, "https://") || text_starts_with(url, "http://")) &&
        !strpbrk(url, " \r\n"))
        return text_format("%s", url);
    error_write(err, "%s must hold one http or https URL, as plain text with no byte-order mark",
                url_file);
    return NULL;
}

int notify_webhook(const char *url_file, const struct result *result, struct error *err)
{
    scoped_text *url = read_url(url_file, err);
    if (!url)
        return -1;
    scoped_json *cursor = json_copy(result->stored);
    set_int(cursor, "through", 0);
    db_run(result->db, sql_notify_gather, cursor);
    for (int64_t pause_ms = 0;; pause_ms = PAUSE_MS) {
        scoped_text *text = compose(result, cursor);
        if (!text)
            return db_check(result->db, err);
        clock_sleep_ms(pause_ms);
        if (post(url, text, err) < 0)
            return -1;
        db_run(result->db, sql_notify_told, cursor);
    }
}
