/* What unattended runs will do on each day. */
#include "embedded.h"
#include "terminal.h"

static const char *const steps[] = {"warned", "deleted", "purged"};

enum { NAMED_OWNERS = 3 };

static json_t *empty_day(const char *date)
{
    json_t *day = json_pack("{ss}", "date", date);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        json_object_set_new(
            day, steps[i],
            json_pack("{sisisns[]}", "volumes", 0, "bytes", 0, "monthlyCost", "owners"));
    return day;
}

json_t *document_forecast(const struct result *result, int64_t days)
{
    scoped_pool pool = {0};
    json_t *by_date = pool_json(&pool, json_object());
    json_t *list = json_array();
    for (int64_t i = 0; i <= days; i++) {
        const char *date = pool_format(
            &pool, "%.10s", time_format(result->snapshot.taken_at + i * DAY_SECONDS).text);
        json_object_set_new(by_date, date, empty_day(date));
        json_array_append(list, json_object_get(by_date, date));
    }
    for_each_row (row, result->db, sql_report_forecast) {
        json_t *step = field(json_object_get(by_date, text_or(row_text(row, "date"), "")),
                             row_text(row, "step"));
        json_object_update_existing(step, pool_json(row->pool, document_columns(row)));
        json_object_set(step, "owners", row_json(row, "owners"));
    }
    json_t *never = json_array();
    for_each_row (row, result->db, sql_report_never_reached) {
        json_t *entry = document_columns(row);
        json_object_set_new(entry, "isDeleted", json_boolean(row_flag(row, "isDeleted")));
        set_text(entry, "reason",
                 phrase_held_by((enum held_by)word_index(held_by_names, row_text(row, "heldBy"))));
        json_array_append_new(never, entry);
    }
    return DOCUMENT({"days", list}, {"neverReached", never});
}

static const char *amount_words(struct pool *pool, const json_t *amount)
{
    long long volumes = field_int(amount, "volumes", 0);
    const json_t *cost = field(amount, "monthlyCost");
    return pool_format(pool, "%lld volume%s, %s%s", volumes, text_plural(volumes),
                       quantity_describe_bytes(field_int(amount, "bytes", 0)).text,
                       cost ? pool_format(pool, ", %.2f a month", json_number_value(cost)) : "");
}

static void print_step(const json_t *day, const char *step)
{
    scoped_pool pool = {0};
    scoped_text *owners = NULL;
    const json_t *all = field(field(day, step), "owners");
    for (size_t i = 0; i < json_array_size(all) && i < NAMED_OWNERS; i++)
        text_append(&owners, ", ", "%s", json_string_value(json_array_get(all, i)));
    if (json_array_size(all) > NAMED_OWNERS)
        text_append(&owners, " ", "and %zu more", json_array_size(all) - NAMED_OWNERS);
    terminal_field(pool_format(&pool, "%s  %s", field_string(day, "date"), step),
                   (int)strlen("2026-01-02  deleted  "), "%s%s%s",
                   amount_words(&pool, field(day, step)), owners ? ": " : "", text_or(owners, ""));
}

void report_forecast(const struct result *result, int64_t days, bool as_json)
{
    scoped_pool pool = {0};
    json_t *forecast = pool_json(&pool, document_forecast(result, days));
    if (as_json) {
        json_t *document =
            DOCUMENT({"schemaVersion", json_integer(1)}, {"snapshot", document_snapshot(result)});
        json_object_update(document, forecast);
        json_print_document(document);
        return;
    }
    report_summary(result);
    terminal_heading(
        BOLD,
        pool_format(&pool,
                    "THE NEXT %lld DAYS, if clean --apply runs hourly and nothing else changes",
                    (long long)days));
    int64_t lines = 0;
    for_each_item (day, field(forecast, "days"))
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (field_int(field(day, steps[i]), "volumes", 0) > 0 && ++lines)
                print_step(day, steps[i]);
    if (lines == 0)
        terminal_print(PLAIN, 2, "No PVC is warned about or deleted, and no quarantine ends.");
    if (json_array_size(field(forecast, "neverReached")) > 0)
        terminal_heading(BOLD, "NEVER REACHED, OR NOT DATED");
    for_each_item (entry, field(forecast, "neverReached"))
        terminal_print(PLAIN, 2, "%s: %s%s", amount_words(&pool, entry),
                       field_true(entry, "isDeleted") ? "not purged, as " : "",
                       field_string(entry, "reason"));
}
