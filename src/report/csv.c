#include "documents.h"
#include "embedded.h"

/* Later releases only add columns, at the end. */
static const char *const columns[] = {
    "namespace",   "name",        "state",       "class",      "bytes",     "storageClass",
    "monthlyCost", "contact",     "formerOwner", "createdAt",  "idleSince", "idleSeconds",
    "dueAt",       "seenMounted", "neverBound",  "onlyByName", "reason",    "uid",
    "lastUsedAt",  "policy",      "deletedAt",   "stage",      "kind",      "formerClaim",
    "usedBytes",   "purgeAt",     "heldBy"};

static void write_cell(FILE *out, const json_t *value)
{
    scoped_text *raw = scalar_text(value);
    scoped_text *text = text_printable(text_or(raw, ""), SIZE_MAX);
    /* A spreadsheet would take these for the start of a formula, quoted or not. */
    char first = text[strspn(text, " ")];
    const char *guard = first && strchr("=+-@", first) ? "'" : "";
    /* Where the list separator is a semicolon, one in bare text would start a new cell. */
    bool quoted = strpbrk(text, "\",;");
    scoped_text *doubled = text_replace(text, "\"", "\"\"");
    fprintf(out, quoted ? "\"%s%s\"" : "%s%s", guard, doubled);
}

void csv_write_row(FILE *out, const char *const *keys, size_t count, const json_t *object)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        if (object)
            write_cell(out, field(object, keys[i]));
        else
            fputs(keys[i], out);
    }
    fputs("\r\n", out);
}

static void write_groups(FILE *out, const struct result *result)
{
    static const char *const parts[][2] = {
        {"volumes", "Volumes"}, {"bytes", "Bytes"}, {"monthlyCost", "MonthlyCost"}};
    fputs("key", out);
    for (size_t i = 0; i < TOTAL_FREED * COUNT_OF(parts); i++)
        fprintf(out, ",%s%s", total_names[i / COUNT_OF(parts)], parts[i % COUNT_OF(parts)][1]);
    fputs("\r\n", out);
    for_each (group, result->groups) {
        scoped_json *row = document_group(group);
        write_cell(out, field(row, "key"));
        for (size_t i = 0; i < TOTAL_FREED * COUNT_OF(parts); i++) {
            fputc(',', out);
            write_cell(out, field(field(row, total_names[i / COUNT_OF(parts)]),
                                  parts[i % COUNT_OF(parts)][0]));
        }
        fputs("\r\n", out);
    }
}

void format_csv(FILE *out, const struct result *result)
{
    /* A spreadsheet would take these for rows. */
    scoped_pool pool = {0};
    struct texts omissions = out == stdout ? phrase_omissions(&pool, result) : (struct texts){0};
    for_each (sentence, omissions)
        log_message("%s", *sentence);
    if (result->grouped_by) {
        write_groups(out, result);
        return;
    }
    csv_write_row(out, columns, COUNT_OF(columns), NULL);
    for_each_row (row, result->db, sql_report_volumes) {
        scoped_json *volume = document_volume(FROM_ROW(result_claim, row));
        if (field(volume, "formerOwner"))
            set_format(volume, "formerOwner", "%s/%s", field_string(volume, "formerOwner.kind"),
                       field_string(volume, "formerOwner.name"));
        set_text(volume, "kind", kind_claim.name);
        csv_write_row(out, columns, COUNT_OF(columns), volume);
    }
    for_each_row (row, result->db, sql_report_kept_volumes)
        csv_write_row(out, columns, COUNT_OF(columns), pool_json(row->pool, document_columns(row)));
}
