#include "notify.h"

#include "field.h"
#include "formats.h"
#include "spool.h"
#include "text.h"

#include <string.h>

static char *group_url(const char *url, const struct result *result)
{
    char *group = text_format("%.*s%s", (int)strlen(url) - text_ends_with(url, "/"), url,
                              strstr(url, "/metrics/job") ? "" : "/metrics/job/stranded");
    /* A run with -n must not replace the series of the whole cluster. */
    scoped_text *named = array_join(field(result->snapshot, "namespaces"), ",");
    if (*named)
        text_append(&group, "", "/scope/%s", named);
    return group;
}

int notify_pushgateway(const char *url, const struct result *result, struct error *err)
{
    scoped_file *body = spool_open(err);
    if (!body)
        return -1;
    format_prometheus(body, result);
    scoped_text *group = group_url(url, result);
    /* Unlike POST, PUT also drops the metrics that have no series left. */
    return db_check(result->db, err) < 0
               ? -1
               : notify_send("PUT", group, "text/plain; version=0.0.4", body, err);
}
