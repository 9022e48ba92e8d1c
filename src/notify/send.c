#include "notify.h"

#include "spool.h"
#include "text.h"

#include <curl/curl.h>

enum { TIMEOUT_SECONDS = 15 };

/* An answer may repeat the URL, so none is kept. */
static size_t discard(const char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

int notify_send(const char *method, const char *url, const char *content_type, FILE *body,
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
