#include "formats.h"

#include "embedded.h"
#include "field.h"
#include "text.h"

#include <string.h>

/* In each query, the column `value` is the sample and the others are its labels. */
static const struct {
    const char *name;
    const char *help;
    const char *sql;
} metrics[] = {
    {"scan_complete", "1 if every list that verdicts depend on was read.", sql_metrics_complete},
    {"scan_timestamp_seconds", "When the snapshot was taken.", sql_metrics_timestamp},
    {"volumes", "Claims.", sql_metrics_volumes},
    {"volume_bytes", "The size of those claims.", sql_metrics_volume_bytes},
    {"volume_monthly_cost", "Their cost, by volumes.pricePerGiBMonth.", sql_metrics_volume_cost},
    {"findings", "Open findings.", sql_metrics_findings},
    {"finding_since_timestamp_seconds",
     "Since when each finding that is not about a volume has lasted.", sql_metrics_finding_since},
    {"actions", "What this run planned or did.", sql_metrics_actions},
    {"webhook_failed", "1 if this run could not deliver its news.", sql_metrics_webhook},
};

static void write_label(FILE *out, const char *name, const char *value)
{
    scoped_text *printable = text_printable(value, SIZE_MAX);
    fprintf(out, "%s=\"", name);
    for (const char *at = printable; *at; at++)
        fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
    fputc('"', out);
}

static void write_sample(FILE *out, const char *name, json_t *row)
{
    size_t count = 0;
    const char *key = NULL;
    json_t *label = NULL;
    fprintf(out, "stranded_%s", name);
    json_object_foreach (row, key, label) {
        if (json_is_string(label)) {
            fputc(count++ ? ',' : '{', out);
            write_label(out, key, json_string_value(label));
        }
    }
    scoped_text *value = scalar_text(field(row, "value"));
    fprintf(out, "%s %s\n", count ? "}" : "", text_or(value, "0"));
}

void format_prometheus(FILE *out, const struct result *result)
{
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        size_t count = 0;
        for_each_row (row, result->db, metrics[i].sql, result->stored) {
            if (count++ == 0)
                fprintf(out, "# HELP stranded_%s %s\n# TYPE stranded_%s gauge\n", metrics[i].name,
                        metrics[i].help, metrics[i].name);
            write_sample(out, metrics[i].name, row);
        }
    }
}
