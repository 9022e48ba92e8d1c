/* Requests that are under way side by side, in one thread. They move only while they are pumped. */
#pragma once

#include "kube.h"
#include "login.h"

/* An answer of at most this size stays in memory, so that an empty list takes no file. */
enum { SMALL_ANSWER_BYTES = 4096 };

enum { IN_FLIGHT_LIMIT = 16 };

struct http {
    CURL *settings; /* each attempt has a copy */
    CURLM *multi;
    struct login login;
    char *base_url;
    char *host_header;
    struct curl_slist *connect_to;
    bool writes_allowed;
    bool dated;
    int64_t skew_seconds;

    struct transfer *transfers; /* those that have not ended, oldest first */
    int bound;                  /* on those in flight; a 429 lowers it */
    int successes;
    int64_t paused_until_ms;
    int renewals;
    bool renewable; /* as the last renewal found */
};

bool transfer_has_ended(const struct transfer *transfer);
bool transfer_needed_retry(const struct transfer *transfer);
size_t transfer_bytes(const struct transfer *transfer);

/* The first SMALL_ANSWER_BYTES of a good answer that is still coming, or NULL. */
const char *transfer_head(const struct transfer *transfer);

/* Waits for the end, and closes the transfer. The outcome is as for http_send. */
int transfer_finish(struct transfer **transfer, struct http_response *response, struct error *err);

/* Gives it up, if it has not ended. */
void transfer_close(struct transfer **transfer);

/* Would one more be sent without waiting for the end of another? */
bool transfers_have_room(const struct http *http, bool impatient);

/* Does what can be done now. With `wait`, it first sleeps until there is something to do. */
void transfers_pump(struct http *http, bool wait);
