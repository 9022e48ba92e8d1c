/* What several formats say alike. */
#include "documents.h"

char *report_headline(const struct result *result)
{
    const struct summary *summary = &result->summary;
    long long volumes = summary->stranded_volumes;
    long long sets = summary->stuck_sets;
    long long blocked = summary->blocked_workspaces;
    char *line = text_format("%s stranded in %lld volume%s",
                             quantity_describe_bytes(summary->stranded_bytes).text, volumes,
                             text_plural(volumes));
    if (summary->stranded_monthly_cost)
        text_append(&line, " ", "(%.2f a month)",
                    json_number_value(summary->stranded_monthly_cost));
    text_append(&line, "; ", "%lld StatefulSet%s stuck", sets, text_plural(sets));
    if (summary->stuck_deployments > 0)
        text_append(&line, "; ", "%lld Deployment%s stuck", (long long)summary->stuck_deployments,
                    text_plural(summary->stuck_deployments));
    if (blocked > 0)
        text_append(&line, "; ", "%lld workspace%s blocked", blocked, text_plural(blocked));
    if (!result->snapshot.complete)
        text_append(&line, "; ", "but the scan is INCOMPLETE");
    return line;
}

char *phrase_origin(const struct result *result)
{
    const struct snapshot *snapshot = &result->snapshot;
    const struct origin *origin = &snapshot->coverage.origin;
    char *line =
        text_format("Snapshot %lld of %s", (long long)snapshot->id,
                    snapshot->source == SOURCE_DUMP ? "a dump" : text_or(origin->server, ""));
    scoped_text *namespaces = texts_join(result->namespaces, ", ");
    if (origin->context)
        text_append(&line, " ", "(context %s)", origin->context);
    if (*namespaces)
        text_append(&line, ", ", "only namespace %s", namespaces);
    text_append(&line, ", ", "taken %s; observed since %s", time_format(snapshot->taken_at).text,
                time_format(snapshot->observed_since).text);
    return line;
}

const char *phrase_name(struct pool *pool, const char *namespace, const char *name)
{
    return namespace ? pool_format(pool, "%s/%s", namespace, text_or(name, "")) : text_or(name, "");
}

struct short_text phrase_size(struct optional bytes)
{
    return bytes.known ? quantity_describe_bytes(bytes.value) : (struct short_text){"?"};
}

struct texts coverage_errors(struct pool *pool, const struct coverage *coverage)
{
    struct texts errors = {0};
    for_each (list, coverage->lists)
        if (list->error)
            *list_add(pool, errors) = list->error;
    return errors;
}

struct texts coverage_skipped_rules(struct pool *pool, const struct coverage *coverage)
{
    struct texts rules = {0};
    for_each (list, coverage->lists)
        if (list->status == COVERAGE_SKIPPED)
            texts_add_once(pool, &rules, list->topic);
    return rules;
}

const struct holder *former_owner(const struct claim *claim)
{
    return claim->memory.owner.kind && claim->holders.count == 0 ? &claim->memory.owner : NULL;
}

const char *shown_namespace(const struct action *action)
{
    return kind_is(kind_built_in(action->kind), &kind_volume) ? NULL : action->object.namespace;
}
