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

static void write_number(FILE *out, const char *name, int64_t value, const char *help)
{
    write_head(out, name, help);
    fprintf(out, "stranded_%s %lld\n", name, (long long)value);
}

/* The column `value` is the sample, and the others are its labels. */
static void write_query(FILE *out, const char *name, struct db *db, const char *sql,
                        const char *help)
{
    size_t samples = 0;
    for_each_row (row, db, sql) {
        if (samples++ == 0)
            write_head(out, name, help);
        fprintf(out, "stranded_%s", name);
        size_t labels = 0;
        for_each (column, row->columns)
            if (row_text(row, *column))
                write_label(out, labels++ ? ',' : '{', *column, row_text(row, *column));
        scoped_text *value = scalar_text(row_value(row, "value"));
        fprintf(out, "%s %s\n", labels ? "}" : "", text_or(value, "0"));
    }
}

static int by_labels(const void *left, const void *right)
{
    const struct action *a = *(const struct action *const *)left;
    const struct action *b = *(const struct action *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(outcome_names[a->outcome], outcome_names[b->outcome]);
}

static void write_actions(FILE *out, struct actions actions)
{
    scoped_pool pool = {0};
    if (actions.count > 0)
        write_head(out, "actions", "What this run planned or did.");
    size_t count = 0;
    for (const struct action **at = sort_actions(&pool, actions, by_labels); *at; at += count) {
        for (count = 1; at[count] && by_labels(at, at + count) == 0;)
            count++;
        fputs("stranded_actions", out);
        write_label(out, '{', "action", (*at)->name);
        fprintf(out, ",outcome=\"%s\"} %zu\n", outcome_names[(*at)->outcome], count);
    }
}

void format_prometheus(FILE *out, const struct result *result)
{
    struct db *db = result->db;
    write_number(out, "scan_complete", result->snapshot.complete,
                 "1 if every list that verdicts depend on was read.");
    write_number(out, "scan_timestamp_seconds", result->snapshot.taken_at,
                 "When the snapshot was taken.");
    write_query(out, "volumes", db, sql_metrics_volumes, "Claims.");
    write_query(out, "volume_bytes", db, sql_metrics_volume_bytes, "The size of those claims.");
    write_query(out, "volume_monthly_cost", db, sql_metrics_volume_cost,
                "Their cost, by volumes.pricePerGiBMonth.");
    write_query(out, "findings", db, sql_metrics_findings, "Open findings.");
    write_query(out, "finding_since_timestamp_seconds", db, sql_metrics_finding_since,
                "Since when each finding that is not about a volume has lasted.");
    write_actions(out, result->actions);
    write_number(out, "unsearched_kinds", result->snapshot.coverage.unsearched_kinds,
                 "Kinds that could name a claim, and cannot be listed.");
    if (result->webhook_failed.known)
        write_number(out, "webhook_failed", result->webhook_failed.value,
                     "1 if this run could not deliver its news.");
}
