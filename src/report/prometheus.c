#include "documents.h"
#include "embedded.h"

static void write_head(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP stranded_%s %s\n# TYPE stranded_%s gauge\n", name, help, name);
}

static void write_label(FILE *out, char lead, const char *name, const char *value)
{
    scoped_text *printable = text_printable(value, SIZE_MAX);
    fprintf(out, "%c%s=\"", lead, name);
    for (const char *at = printable; *at; at++)
        fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
    fputc('"', out);
}

/* Begins a sample, with the label of its cluster if that is wanted. Gives what leads the next
 * label. */
static char begin_sample(FILE *out, const struct result *result, const char *name)
{
    const struct policy *policy = result->policy;
    fprintf(out, "stranded_%s", name);
    if (!policy->cluster_label || !policy->cluster_name)
        return '{';
    write_label(out, '{', "cluster", policy->cluster_name);
    return ',';
}

static void write_number(FILE *out, const struct result *result, const char *name, int64_t value,
                         const char *help)
{
    write_head(out, name, help);
    fprintf(out, "%s %lld\n", begin_sample(out, result, name) == ',' ? "}" : "", (long long)value);
}

/* The column `value` is the sample, and the others are its labels. */
static void write_query(FILE *out, const char *name, const struct result *result, const char *sql,
                        const char *help)
{
    size_t samples = 0;
    for_each_row (row, result->db, sql) {
        if (samples++ == 0)
            write_head(out, name, help);
        char lead = begin_sample(out, result, name);
        for_each (column, row->columns) {
            if (row_text(row, *column)) {
                write_label(out, lead, *column, row_text(row, *column));
                lead = ',';
            }
        }
        scoped_text *value = scalar_text(row_value(row, "value"));
        fprintf(out, "%s %s\n", lead == ',' ? "}" : "", text_or(value, "0"));
    }
}

/* A total that is not known has no sample. */
static void write_totals(FILE *out, const struct result *result, const char *name, const char *key,
                         const char *help)
{
    scoped_json *summary = document_summary(result);
    size_t samples = 0;
    for (size_t i = 0; total_names[i]; i++) {
        const json_t *total =
            field(i == TOTAL_FREED ? summary : field(summary, "storage"), total_names[i]);
        scoped_text *value = scalar_text(field(total, key));
        if (!value)
            continue;
        if (samples++ == 0)
            write_head(out, name, help);
        write_label(out, begin_sample(out, result, name), "category", total_names[i]);
        fprintf(out, "} %s\n", value);
    }
}

static int by_labels(const void *left, const void *right)
{
    const struct action *a = *(const struct action *const *)left;
    const struct action *b = *(const struct action *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(outcome_names[a->outcome], outcome_names[b->outcome]);
}

static void write_actions(FILE *out, const struct result *result)
{
    struct actions actions = result->actions;
    scoped_pool pool = {0};
    if (actions.count > 0)
        write_head(out, "actions", "What this run planned or did.");
    size_t count = 0;
    for (const struct action **at = sort_actions(&pool, actions, by_labels); *at; at += count) {
        for (count = 1; at[count] && by_labels(at, at + count) == 0;)
            count++;
        write_label(out, begin_sample(out, result, "actions"), "action", (*at)->name);
        fprintf(out, ",outcome=\"%s\"} %zu\n", outcome_names[(*at)->outcome], count);
    }
}

void format_prometheus(FILE *out, const struct result *result)
{
    scoped_pool pool = {0};
    struct texts omissions = phrase_omissions(&pool, result);
    for_each (sentence, omissions)
        fprintf(out, "# Left out: %s\n", pool_take(&pool, text_printable(*sentence, SIZE_MAX)));
    write_number(out, result, "scan_complete", result->snapshot.complete,
                 "1 if every list that verdicts depend on was read.");
    write_number(out, result, "scan_timestamp_seconds", result->snapshot.taken_at,
                 "When the scan was taken.");
    write_query(out, "volumes", result, sql_metrics_volumes, "Claims.");
    write_query(out, "volume_bytes", result, sql_metrics_volume_bytes, "The size of those PVCs.");
    write_query(out, "volume_monthly_cost", result, sql_metrics_volume_cost,
                "Their cost, by volumes.pricePerGiBMonth.");
    write_query(out, "stage_volumes", result, sql_metrics_stages,
                "PVCs, and PVs with no PVC, at each stage.");
    write_query(out, "findings", result, sql_metrics_findings, "Open findings.");
    write_query(out, "finding_since_timestamp_seconds", result, sql_metrics_finding_since,
                "Since when each finding that is not about a volume has lasted.");
    write_totals(out, result, "storage_volumes", "volumes",
                 "Volumes that are stranded, idle, released, quarantined or freed.");
    write_totals(out, result, "storage_bytes", "bytes", "Their size.");
    write_totals(out, result, "storage_monthly_cost", "monthlyCost",
                 "The cost of those that have a price.");
    write_totals(out, result, "storage_priced_volumes", "pricedVolumes",
                 "Those that have a price.");
    write_actions(out, result);
    write_number(out, result, "database_bytes", result->history_bytes,
                 "The size of the database file.");
    int64_t undelivered = 0;
    for_each (letter, result->letters)
        undelivered += letter->outcome == LETTER_FAILED;
    if (result->mails)
        write_number(out, result, "mail_failed", undelivered,
                     "Messages to owners that this run could not deliver.");
    write_number(out, result, "unsearched_kinds", result->snapshot.coverage.unsearched_kinds,
                 "Kinds that could name a PVC, and cannot be listed.");
    if (result->webhook_failed.known)
        write_number(out, result, "webhook_failed", result->webhook_failed.value,
                     "1 if this run could not deliver its chat message.");
}
