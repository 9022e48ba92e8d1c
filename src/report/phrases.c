/* The sentences that several formats share. */
#include "result.h"

#include "field.h"
#include "quantity.h"
#include "text.h"

char *result_headline(const struct result *result)
{
    const json_t *summary = result->summary;
    long long volumes = field_int(summary, "strandedVolumes", 0);
    long long sets = field_int(summary, "stuckSets", 0);
    char *line = text_format("%s stranded in %lld volume%s",
                             quantity_describe_bytes(field_int(summary, "strandedBytes", 0)).text,
                             volumes, text_plural(volumes));
    if (field(summary, "strandedMonthlyCost"))
        text_append(&line, " ", "(%.2f a month)",
                    json_number_value(field(summary, "strandedMonthlyCost")));
    text_append(&line, "; ", "%lld StatefulSet%s stuck", sets, text_plural(sets));
    long long blocked = field_int(summary, "blockedWorkspaces", 0);
    if (blocked > 0)
        text_append(&line, "; ", "%lld workspace%s blocked", blocked, text_plural(blocked));
    if (!field_true(result->snapshot, "complete"))
        text_append(&line, "; ", "but the scan is INCOMPLETE");
    return line;
}

char *result_origin(const struct result *result)
{
    const json_t *snapshot = result->snapshot;
    scoped_text *origin = text_format(
        "%s", field_is(snapshot, "source", "dump") ? "a dump" : field_string(snapshot, "server"));
    scoped_text *namespaces = array_join(field(snapshot, "namespaces"), ", ");
    if (field(snapshot, "context"))
        text_append(&origin, " ", "(context %s)", field_string(snapshot, "context"));
    if (*namespaces)
        text_append(&origin, ", ", "only namespace %s", namespaces);
    return text_format("Snapshot %lld of %s, taken %s; observed since %s",
                       (long long)field_int(snapshot, "id", 0), origin,
                       field_string(snapshot, "takenAt"), field_string(snapshot, "observedSince"));
}

bool result_is_of_job(const struct result *result)
{
    return field_is(result->snapshot, "source", "cluster") && !field(result->snapshot, "context");
}

char *result_name(const json_t *row)
{
    return text_format("%s%s%s", field_string(row, "namespace"), field(row, "namespace") ? "/" : "",
                       field_string(row, "name"));
}
