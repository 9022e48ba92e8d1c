/* Takes a result out of the history, and to everyone who asked for it. */
#include "commands.h"

#include "embedded.h"
#include "field.h"
#include "formats.h"
#include "log.h"
#include "notify.h"
#include "store.h"
#include "text.h"

static const char *notify_setting(const struct invocation *call, const char *key)
{
    return call->command->notifies ? field_text(field(call->policy, "notify"), key) : NULL;
}

int load_result(struct invocation *call, struct result *result, struct error *err)
{
    const struct options *options = call->options;
    json_t *named = options->given & FLAG_FILENAME ? NULL : options->namespaces;
    if (result_load(result, call->db, options->snapshot, named, err) < 0)
        return -1;
    if (options->report_dir || options->format == format_find("html"))
        db_run(call->db, sql_page_load, result->stored);
    /* The journal and the webhook commit as they go, and no other run may come in between. */
    if (options->given & FLAG_APPLY || notify_setting(call, "webhookUrlFile"))
        db_run(call->db, sql_journal_keep_lock, NULL);
    return 0;
}

/* The scan itself went well, so this is no reason for a Job to be run again. */
static void note_undelivered(const struct result *result, const struct error *problem)
{
    scoped_text *note = text_printable(problem->message, SIZE_MAX);
    log_message("%s", note);
    json_array_append_new(field(result->snapshot, "notes"), json_string(note));
}

static void notify(const struct invocation *call, const struct result *result)
{
    struct error problem;
    const char *url_file = notify_setting(call, "webhookUrlFile");
    if (url_file)
        set_int(result->stored, "webhook_failed", notify_webhook(url_file, result, &problem) < 0);
    if (field_true(result->stored, "webhook_failed")) {
        error_prepend(&problem,
                      "the webhook was not told everything, and the next run tries again");
        note_undelivered(result, &problem);
    }
    store_detach(call->db);
    const char *pushgateway = notify_setting(call, "pushgateway");
    if (pushgateway && notify_pushgateway(pushgateway, result, &problem) < 0) {
        error_prepend(&problem,
                      "the Pushgateway did not get the metrics, and the next run tries again");
        note_undelivered(result, &problem);
    }
}

enum status publish_result(struct invocation *call, const struct result *result,
                           table_printer *table, struct error *err)
{
    const struct options *options = call->options;
    notify(call, result);
    bool unsaved = options->report_dir &&
                   folder_save(options->report_dir, options->report_keep, result, err) < 0;
    log_progress_end();
    scoped_text *same_source = options_same_source(options);
    if (options->format)
        options->format->write(stdout, result);
    else
        table(result, same_source);

    int threshold = options->fail_on_weight || !(options->given & FLAG_FILENAME)
                        ? options->fail_on_weight
                        : severity_weight("warning");
    bool reached = threshold && result_worst_weight(result) >= threshold;
    if (db_check(call->db, err) < 0)
        return database_failure(call, err);
    if (unsaved)
        return STATUS_FAILED;
    if (!field_true(result->snapshot, "complete"))
        return STATUS_INCOMPLETE;
    return reached ? STATUS_FINDINGS : STATUS_DONE;
}

enum status print_result(struct invocation *call, table_printer *table, struct error *err)
{
    scoped_result result = {0};
    if (load_result(call, &result, err) < 0 || store_commit(call->db, err) < 0)
        return database_failure(call, err);
    return publish_result(call, &result, table, err);
}
