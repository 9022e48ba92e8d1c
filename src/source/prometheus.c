/* What a Prometheus has recorded of each claim. */
#include "source.h"

enum { TIMEOUT_MS = 120000 };

/* A scrape that does not honour labels moves the claim's namespace to the second of these. */
#define BY_CLAIM "max by (namespace, exported_namespace, persistentvolumeclaim) "

/* Each step looks back over its whole hour, so that no short mount falls between two. */
#define LAST_SEEN(series) BY_CLAIM "(max_over_time(timestamp(" series ")[30d:1h]))"
#define LAST_VALUE(metric)                                                                         \
    "last_over_time((" BY_CLAIM "(last_over_time(" metric "{}[1h])))[30d:1h])"

static const char *const queries[MEASURES] = {
    [MEASURE_MOUNTED_AT] = LAST_SEEN("count_over_time(kubelet_volume_stats_used_bytes{}[1h])"),
    /* The kubelet measures no hostPath volume. */
    [MEASURE_RUNNING_AT] =
        LAST_SEEN("count_over_time(kube_pod_spec_volumes_persistentvolumeclaims_info{}[1h]) and on "
                  "(namespace, exported_namespace, pod, exported_pod) "
                  "max_over_time(kube_pod_status_phase{phase=\"Running\",}[1h]) == 1"),
    [MEASURE_USED] = LAST_VALUE("kubelet_volume_stats_used_bytes"),
    [MEASURE_CAPACITY] = LAST_VALUE("kubelet_volume_stats_capacity_bytes")};

static json_t *ask(struct http *http, struct http_request request, struct error *err)
{
    scoped_response response = {0};
    if (http_send(http, &request, &response, err) < 0)
        return NULL;
    scoped_json *answer = http_parse(&response, "/api/v1/query", err);
    if (!json_is_array(field(answer, "data.result")))
        error_write(err, "the answer is not that of a Prometheus");
    else if (json_array_size(field(answer, "warnings")) > 0)
        error_write(err, "its answer may be partial: %.200s",
                    text_or(json_string_value(json_array_get(field(answer, "warnings"), 0)), ""));
    else
        return json_incref(field(answer, "data.result"));
    return NULL;
}

/* With or without its braces; and with the brace and bracket that follow it in a query. */
static const char *matchers(struct pool *pool, const char *selector)
{
    bool braced = text_starts_with(selector, "{") && text_ends_with(selector, "}");
    return pool_format(pool, "%.*s}[", (int)strlen(selector) - 2 * braced, selector + braced);
}

int prometheus_read(const struct prometheus_settings *settings, int64_t now, measure_taker *take,
                    void *context, struct error *err)
{
    scoped_pool pool = {0};
    struct http_request request = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings->headers, name, value)
        *list_add(&pool, request.headers) =
            pool_format(&pool, "%s: %s", name, pool_take(&pool, scalar_text(value)));
    if (settings->token_file &&
        token_header(&pool, &request.headers, "Bearer", settings->token_file, err) < 0)
        return -1;
    scoped_json *access = json_pack("{ss%}", "server", settings->url,
                                    strlen(settings->url) - text_ends_with(settings->url, "/"));
    scoped_http *http = http_open(access, TIMEOUT_MS, err);
    for (enum measure measure = 0; http && measure < MEASURES; measure++) {
        scoped_text *query =
            text_replace(queries[measure], "}[", matchers(&pool, text_or(settings->selector, "")));
        scoped_text *escaped = http_escape(query);
        /* Steps fall on full hours, so the last one has to lie ahead. */
        request.path = pool_format(&pool, "/api/v1/query?query=%s&time=%lld", escaped,
                                   (long long)(now - now % HOUR_SECONDS + HOUR_SECONDS));
        scoped_json *result = ask(http, request, err);
        if (!result)
            return -1;
        for_each_item (series, result) {
            struct object_meta claim = {text_or(field_text(series, "metric.exported_namespace"),
                                                field_string(series, "metric.namespace")),
                                        field_string(series, "metric.persistentvolumeclaim"), NULL};
            double number = strtod(
                text_or(json_string_value(json_array_get(field(series, "value"), 1)), "-1"), NULL);
            if (number >= 0)
                take(context, claim, measure,
                     number < (double)INT64_MAX ? (int64_t)number : INT64_MAX);
        }
    }
    return http ? 0 : -1;
}
