#include "report.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "formats.h"
#include "terminal.h"
#include "text.h"

void history_load(struct db *db, int64_t limit, json_t *named)
{
    scoped_json *parameters = json_pack("{sI}", "limit", (json_int_t)limit);
    set_copy(parameters, "named", named);
    db_run(db, sql_history_load, parameters);
}

void history_json(struct db *db)
{
    size_t snapshot_count = 0;
    fputs("{\n  \"schemaVersion\": 1,\n  \"snapshots\": [", stdout);
    for_each_row (snapshot, db, sql_history_snapshots, NULL) {
        printf("%s\n    {\"id\": %lld, \"takenAt\": \"%s\", \"source\": ",
               snapshot_count++ ? "," : "", (long long)field_int(snapshot, "id", 0),
               time_format(field_int(snapshot, "taken_at", 0)).text);
        json_write_value(stdout, field(snapshot, "source"));
        printf(", \"complete\": %s, \"changes\": [",
               field_true(snapshot, "complete") ? "true" : "false");
        size_t change_count = 0;
        set_int(snapshot, "limit", -1);
        for_each_row (change, db, sql_history_changes, snapshot) {
            fputs(change_count++ ? ",\n      " : "\n      ", stdout);
            json_write_value(stdout, change);
        }
        fputs("]}", stdout);
    }
    fputs("\n  ]", stdout);
    json_write_rows(stdout, db, "actions", sql_result_actions, result_action);
    fputs("\n}\n", stdout);
}

void history_table(struct db *db)
{
    terminal_line(DIM, "%8s  %-20s  %-7s  %s", "SNAPSHOT", "TAKEN", "SOURCE", "CHANGES");
    for_each_row (snapshot, db, sql_history_snapshots, NULL) {
        long long changes = field_int(snapshot, "changes", 0);
        scoped_text *count =
            field_true(snapshot, "oldest") ? text_format("oldest") : text_format("%lld", changes);
        bool complete = field_true(snapshot, "complete");
        terminal_line(complete ? BOLD : RED, "%8lld  %s  %-7s  %s%s",
                      (long long)field_int(snapshot, "id", 0),
                      time_format(field_int(snapshot, "taken_at", 0)).text,
                      field_string(snapshot, "source"), count, complete ? "" : ", incomplete");
        set_int(snapshot, "limit", terminal_row_limit());
        for_each_row (change, db, sql_history_changes, snapshot) {
            scoped_text *label = text_format("%10s%s", "", field_string(change, "change"));
            terminal_field(label, 20, "%s %s%s%s: %s",
                           field_is(change, "kind", "PersistentVolumeClaim")
                               ? "claim"
                               : field_string(change, "kind"),
                           field_string(change, "namespace"), field(change, "namespace") ? "/" : "",
                           field_string(change, "name"), field_string(change, "message"));
            changes--;
        }
        if (changes > 0)
            terminal_print(DIM, 10, "and %lld more; a pipe gets them all", changes);
    }
    bool any = false;
    for_each_row (row, db, sql_result_actions, NULL) {
        if (!any)
            terminal_heading(BOLD, "ACTIONS");
        any = true;
        scoped_json *action = result_action(row);
        report_action(action);
    }
}
