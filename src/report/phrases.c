/* What several formats say alike. */
#include "documents.h"

struct short_text phrase_total(const struct total *total)
{
    struct short_text text = {"unknown"};
    if (total->known && (total->volumes == 0 || total->unsized_volumes < total->volumes))
        snprintf(text.text, sizeof text.text, "%s%.30s",
                 total->unsized_volumes ? (total->upper_bound ? "about " : "at least ")
                 : total->upper_bound && total->volumes ? "at most "
                                                        : "",
                 quantity_describe_bytes(total->bytes).text);
    return text;
}

const char *phrase_cost(struct pool *pool, const struct total *total)
{
    double cost = json_number_value(total->monthly_cost);
    if (!total->known || !total->monthly_cost)
        return NULL;
    if (total->priced_volumes == total->volumes)
        return pool_format(pool, "%.2f a month", cost);
    return pool_format(pool, "%.2f a month for the %lld with a price", cost,
                       (long long)total->priced_volumes);
}

static void append_total(char **line, enum total_name name, const struct total *total)
{
    scoped_pool pool = {0};
    const char *cost = phrase_cost(&pool, total);
    struct short_text size = phrase_total(total);
    const char *separator = name == TOTAL_IDLE || name == TOTAL_FREED ? "; " : ", ";
    if (text_equal(size.text, "unknown"))
        text_append(line, separator, "%s unknown", total_names[name]);
    else
        text_append(line, separator, "%s %s%s", size.text,
                    name == TOTAL_SNAPSHOTS   ? "in old "
                    : name == TOTAL_OVERSIZED ? "unfilled in the "
                                              : "",
                    total_names[name]);
    if (name == TOTAL_STRANDED && total->known)
        text_append(line, " ", "in %lld volume%s", (long long)total->volumes,
                    text_plural(total->volumes));
    if (name == TOTAL_FREED)
        text_append(line, " ", "so far");
    if (cost)
        text_append(line, " ", "(%s)", cost);
}

char *report_headline(const struct result *result)
{
    const struct summary *summary = &result->summary;
    long long sets = summary->stuck_sets;
    long long blocked = summary->blocked_workspaces;
    char *line = NULL;
    append_total(&line, TOTAL_STRANDED, summary->totals);
    text_append(&line, "; ", "%lld StatefulSet%s stuck", sets, text_plural(sets));
    if (summary->stuck_deployments > 0)
        text_append(&line, "; ", "%lld Deployment%s stuck", (long long)summary->stuck_deployments,
                    text_plural(summary->stuck_deployments));
    if (blocked > 0)
        text_append(&line, "; ", "%lld workspace%s blocked", blocked, text_plural(blocked));
    for (enum total_name name = TOTAL_IDLE; name <= TOTAL_FREED; name++)
        if (name == TOTAL_FREED ? summary->totals[name].known
                                : name < TOTAL_SNAPSHOTS || summary->totals[name].volumes)
            append_total(&line, name, &summary->totals[name]);
    if (!result->snapshot.complete)
        text_append(&line, "; ", "but the scan is INCOMPLETE");
    return line;
}

char *phrase_origin(const struct result *result)
{
    const struct snapshot *snapshot = &result->snapshot;
    const struct origin *origin = &snapshot->coverage.origin;
    char *line =
        text_format("Scan %lld of %s", (long long)snapshot->id,
                    snapshot->source == SOURCE_DUMP ? "a dump" : text_or(origin->server, ""));
    scoped_text *namespaces = texts_join(result->namespaces, ", ");
    if (origin->context)
        text_append(&line, " ", "(context %s)", origin->context);
    if (*namespaces)
        text_append(&line, ", ", "only namespace %s", namespaces);
    if (result->filter)
        text_append(&line, ", ", "only %s", result->filter);
    text_append(&line, ", ", "taken %s; observed since %s", time_format(snapshot->taken_at).text,
                time_format(snapshot->observed_since).text);
    return line;
}

struct texts phrase_omissions(struct pool *pool, const struct result *result)
{
    struct texts sentences = {0};
    const struct scope *scope = &result->snapshot.coverage.scope;
    if (!texts_have(scope->include, "*"))
        *list_add(pool, sentences) = pool_format(pool, "namespaces.include limits this scan to %s",
                                                 pool_take(pool, texts_join(scope->include, ", ")));
    if (scope->exclude.count > 0)
        *list_add(pool, sentences) = pool_format(pool, "namespaces.exclude leaves out %s",
                                                 pool_take(pool, texts_join(scope->exclude, ", ")));
    for_each (list, result->snapshot.coverage.lists)
        if (list->status == COVERAGE_NOT_IN_DUMP && text_equal(list->topic, kind_claim.id))
            texts_add_once(pool, &sentences,
                           "the dump has no PVC, so it says nothing about storage");
    if (result->policy->disabled_rules.count > 0)
        *list_add(pool, sentences) =
            pool_format(pool, "rules.disable hides %s",
                        pool_take(pool, texts_join(result->policy->disabled_rules, ", ")));
    return sentences;
}

const char *phrase_held_by(enum held_by held_by)
{
    static const char *const phrases[HELD_BY_VERDICT + 1] = {
        [HELD_BY_ARCHIVE] = "no archive can be made",
        [HELD_BY_CLASS] = "the class is not in volumes.delete",
        [HELD_BY_CONFIGURATION] = "the reclaim policy is Retain",
        [HELD_BY_GRACE] = "purgeRetained takes it, on the date that stranded clean gives",
        [HELD_BY_LIMITS] = "it is over the daily limits",
        [HELD_BY_MAY_BE_WANTED] = "the data may still be wanted",
        [HELD_BY_ONLY_BY_NAME] = "it goes only by name",
        [HELD_BY_OPT_IN] = "the namespace has not opted in",
        [HELD_BY_QUARANTINE] = "no quarantine can start",
        [HELD_BY_UNSEARCHED] = "something could not be searched"};
    return text_or(phrases[held_by], held_by_names[held_by]);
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
    return text_equal(action->kind, kind_volume.name) || text_equal(action->kind, kind_content.name)
               ? NULL
               : action->object.namespace;
}
