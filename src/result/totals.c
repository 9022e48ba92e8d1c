/* The totals of a result, and the groups and filters that they follow. */
#include "embedded.h"
#include "result.h"

const char *const total_names[] = {"stranded",  "idle",     "released",  "quarantined", "snapshots",
                                   "available", "archived", "oversized", "freed",       NULL};

static LAYOUT(summary, MEMBER(volumes), MEMBER(stranded_volumes), MEMBER(stranded_bytes),
              MEMBER(stranded_monthly_cost), MEMBER(stuck_sets), MEMBER(stuck_deployments),
              MEMBER(blocked_workspaces), MEMBER(states), MEMBER(stages), MEMBER(bytes),
              MEMBER(other_problems), ENUM(worst, severity_names));
static LAYOUT(total, MEMBER(known), MEMBER(volumes), MEMBER(bytes), MEMBER(monthly_cost),
              MEMBER(priced_volumes), MEMBER(unsized_volumes), MEMBER(upper_bound));

static void add_groups(struct result *result)
{
    struct rows rows = db_rows(&result->pool, result->db, sql_storage_groups);
    struct group *group = NULL;
    result->groups.count = 0;
    for_each (row, rows) {
        const char *key = row_text(row, "key");
        if (!group || (key ? !text_equal(key, group->key) : group->key != NULL)) {
            group = list_add(&result->pool, result->groups);
            *group = (struct group){.key = key};
            for (size_t i = 0; i < COUNT_OF(group->totals); i++)
                group->totals[i].known = result->summary.totals[i].known;
        }
        group->totals[word_index(total_names, row_text(row, "total"))] = *FROM_ROW(total, row);
    }
}

static void add_up(struct result *result)
{
    /* The list or the rule without which each is not known. */
    static const char *const needs[] = {
        "PersistentVolumeClaim", "idle-volume",      "PersistentVolume",
        "PersistentVolume",      "old-snapshot",     "PersistentVolume",
        "archived-volume",       "oversized-volume", NULL};
    struct summary *summary = &result->summary;
    *summary = *FROM_ROW(summary, db_row(&result->pool, result->db, sql_result_summary));
    for (size_t i = 0; i < COUNT_OF(summary->totals); i++)
        summary->totals[i] =
            *FROM_ROW(total, db_row(&result->pool, result->db, sql_storage_total,
                                    ARG(total, total_names[i]), ARG(needs, needs[i])));
    summary->totals[TOTAL_FREED].known =
        result->snapshot.source == SOURCE_CLUSTER && !result->filter;
    if (result->grouped_by)
        add_groups(result);
}

void result_settle(struct result *result)
{
    scoped_json *named = texts_to_json(result->namespaces);
    db_run(result->db, sql_storage_settle, ARG(namespaces, named));
    add_up(result);
}

void result_group(struct result *result, const char *by)
{
    if (text_starts_with(by, "label:"))
        db_run(result->db, sql_storage_read_labels, ARG(label, by + strlen("label:")));
    db_run(result->db, sql_storage_set_keys, ARG(by, by));
    result->grouped_by = by;
    add_groups(result);
}

void result_filter(struct result *result, struct result_filter filter)
{
    char *words = NULL;
    filter.contact = policy_contact(&result->pool, result->policy, filter.contact);
    if (filter.contact)
        text_append(&words, ", ", "contact %s", filter.contact);
    if (filter.state)
        text_append(&words, ", ", "state %s", filter.state);
    if (filter.stage)
        text_append(&words, ", ", "stage %s", filter.stage);
    if (filter.idle_for.known)
        text_append(&words, ", ", "not used for %s", duration_format(filter.idle_for.value).text);
    if (filter.min_size.known)
        text_append(&words, ", ", "at least %s",
                    quantity_describe_bytes(filter.min_size.value).text);
    if (!words)
        return;
    result->filter =
        json_string_value(pool_json(&result->pool, text_to_json(pool_take(&result->pool, words))));
    db_run(result->db, sql_storage_filter, ARG(contact, filter.contact), ARG(state, filter.state),
           ARG(min_size, filter.min_size), ARG(stage, filter.stage),
           ARG(idle_for, filter.idle_for));
    /* They may be about anyone. */
    if (filter.contact)
        result->snapshot.coverage.notes.count = 0;
    struct actions shown = {0};
    for_each (action, result->actions)
        if (db_row(&result->pool, result->db, sql_storage_shows, ARG(kind, action->kind),
                   ARGS(object_meta, &action->object))
                ->found)
            *list_add(&result->pool, shown) = *action;
    result->actions = shown;
    add_up(result);
}
