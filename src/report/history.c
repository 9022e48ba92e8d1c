#include "embedded.h"
#include "terminal.h"

struct actions report_history_load(struct pool *pool, struct db *db, int64_t limit,
                                   struct texts namespaces)
{
    db_run(db, sql_report_history_load, ARG(limit, limit),
           ARG(named, pool_json(pool, texts_to_json(namespaces))));
    struct actions actions = journal_read(pool, db, 0, namespaces);
    for (size_t i = 0; i < actions.count / 2; i++) { /* newest first */
        struct action older = actions.items[i];
        actions.items[i] = actions.items[actions.count - 1 - i];
        actions.items[actions.count - 1 - i] = older;
    }
    return actions;
}

void report_audit(struct actions all, int64_t since, const struct format *format)
{
    static const char *const columns[] = {
        "at",       "action",   "kind",       "namespace", "name",   "claim",       "outcome",
        "actor",    "job",      "named",      "policy",    "bytes",  "monthlyCost", "contact",
        "mailedTo", "mailedAt", "remindedAt", "reason",    "effect", "uid"};
    struct actions actions = {all.items, 0};
    while (actions.count < all.count && all.items[actions.count].at >= since)
        actions.count++;
    if (!format && actions.count == 0) {
        terminal_print(PLAIN, 0, "The journal has no such action.");
    } else if (!format) {
        print_journal(actions);
    } else if (format->write == format_json) {
        fputs("{\n  \"schemaVersion\": 1,\n  \"snapshots\": []", stdout);
        json_write_actions(stdout, actions);
        fputs("\n}\n", stdout);
    } else {
        csv_write_row(stdout, columns, COUNT_OF(columns), NULL);
        for_each (action, actions) {
            scoped_json *row = document_action(action);
            set_text(row, "namespace", action->object.namespace);
            csv_write_row(stdout, columns, COUNT_OF(columns), row);
        }
    }
}

void report_history_json(struct db *db, struct actions actions)
{
    size_t snapshot_count = 0;
    fputs("{\n  \"schemaVersion\": 1,\n  \"snapshots\": [", stdout);
    for_each_row (snapshot, db, sql_report_snapshots) {
        int64_t id = row_number(snapshot, "id");
        printf(
            "%s\n    {\"id\": %lld, \"takenAt\": \"%s\", \"source\": ", snapshot_count++ ? "," : "",
            (long long)id, time_format(row_number(snapshot, "taken_at")).text);
        json_write_value(stdout, text_to_json(row_text(snapshot, "source")));
        printf(", \"complete\": %s, \"changes\": [",
               row_flag(snapshot, "complete") ? "true" : "false");
        size_t change_count = 0;
        for_each_row (change, db, sql_report_changes, ARG(id, id), ARG(limit, INT64_MAX)) {
            fputs(change_count++ ? ",\n      " : "\n      ", stdout);
            json_write_value(stdout, document_columns(change));
        }
        fputs("]}", stdout);
    }
    fputs("\n  ]", stdout);
    json_write_actions(stdout, actions);
    fputs("\n}\n", stdout);
}

static void print_change(const struct row *change)
{
    const char *kind = text_or(row_text(change, "kind"), "");
    terminal_field(
        pool_format(change->pool, "%10s%s", "", row_text(change, "change")), 20, "%s %s: %s",
        kind_is(kind_built_in(kind), &kind_claim) ? "PVC" : kind,
        phrase_name(change->pool, row_text(change, "namespace"), row_text(change, "name")),
        text_or(row_text(change, "message"), ""));
}

void report_history_table(struct db *db, struct actions actions)
{
    int64_t limit = terminal_row_limit();
    terminal_line(DIM, "%8s  %-20s  %-7s  %s", "SCAN", "TAKEN", "SOURCE", "CHANGES");
    for_each_row (snapshot, db, sql_report_snapshots) {
        int64_t id = row_number(snapshot, "id");
        long long changes = row_number(snapshot, "changes");
        const char *count =
            row_flag(snapshot, "oldest") ? "oldest" : pool_format(snapshot->pool, "%lld", changes);
        bool complete = row_flag(snapshot, "complete");
        terminal_line(complete ? BOLD : RED, "%8lld  %s  %-7s  %s%s", (long long)id,
                      time_format(row_number(snapshot, "taken_at")).text,
                      text_or(row_text(snapshot, "source"), ""), count,
                      complete ? "" : ", incomplete");
        for_each_row (change, db, sql_report_changes, ARG(id, id), ARG(limit, limit))
            print_change(change);
        if (changes > limit)
            terminal_print(DIM, 10, "and %lld more; pipe the output to see them all",
                           changes - limit);
    }
    print_journal(actions);
}
