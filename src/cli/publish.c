/* Takes a result out of the history, and to everyone who asked for it. */
#include "cli.h"
#include "notify.h"

int load_result(struct invocation *call, struct result *result, struct error *err)
{
    const struct options *options = call->options;
    struct texts named =
        call->command->run == command_check ? (struct texts){0} : options->namespaces;
    int64_t snapshot = options->snapshot;
    if (!snapshot && named.count > 0 && call->command->run == command_report &&
        !(snapshot = history_newest_of(call->db, named)) && db_check(call->db, err) == 0)
        return error_set(err, "no scan covers %s; scan that first",
                         pool_take(call->pool, texts_join(named, " together with ")));
    if (result_load(result, call->db, snapshot, named, err) < 0)
        return -1;
    if (options->by)
        result_group(result, options->by);
    if (options->report_dir || options->format == format_find("html"))
        report_load_page(result);
    /* The journal and the webhook commit as they go, and no other run may come in between. */
    if (options->given & FLAG_APPLY || ((call->command->notifies || call->command->mails) &&
                                        (call->policy->webhook_url_file || call->policy->mail.url)))
        history_keep_lock(call->db);
    return 0;
}

/* The scan itself went well, so this is no reason for a Job to be run again. */
static void note_undelivered(struct result *result, const char *what, struct error *problem)
{
    error_prepend(problem, "%s, and the next run tries again", what);
    const char *note = pool_take(&result->pool, text_printable(problem->message, SIZE_MAX));
    log_message("%s", note);
    *list_add(&result->pool, result->snapshot.coverage.notes) = note;
}

static void notify(struct invocation *call, struct result *result)
{
    struct error problem;
    const char *url_file = call->command->notifies ? call->policy->webhook_url_file : NULL;
    const char *pushgateway = call->command->notifies ? call->policy->pushgateway : NULL;
    if (call->command->mails && call->policy->mail.url &&
        notify_owners(&call->policy->mail, result, &problem) < 0)
        note_undelivered(result, "not every owner was mailed", &problem);
    if (result->mails && result->run == RUN_APPLIED &&
        actions_record_mail(
            &(struct gate){&call->connection, call->catalogue, call->policy, call->db}, result,
            &problem) < 0)
        note_undelivered(result, "not every mail is recorded on its volume", &problem);
    if (url_file)
        result->webhook_failed = KNOWN(notify_webhook(url_file, result, &problem) < 0);
    if (result->webhook_failed.value)
        note_undelivered(result, "not every message reached the webhook", &problem);
    history_detach(call->db);
    if (pushgateway && notify_pushgateway(pushgateway, result, &problem) < 0)
        note_undelivered(result, "the Pushgateway did not get the metrics", &problem);
}

enum status publish_result(struct invocation *call, struct result *result, struct error *err)
{
    const struct options *options = call->options;
    call->published = true;
    /* Only what is printed is grouped and filtered: metrics and saved reports stay whole. */
    const char *by = result->grouped_by;
    result->grouped_by = NULL;
    notify(call, result);
    bool unsaved = options->report_dir &&
                   folder_save(options->report_dir, options->report_keep, result, err) < 0;
    result->grouped_by = by;
    result_filter(result, options->filter);
    log_progress_end();
    if (options->format)
        options->format->write(stdout, result);
    else if (options->given & FLAG_SUMMARY)
        report_summary(result);
    else if (call->command->run == command_check)
        report_check_table(result);
    else if (call->command->plans)
        report_cleanup_table(result, options->given & FLAG_APPLY);
    else
        report_table(result, pool_take(call->pool, options_same_source(options)));

    enum severity threshold = options->fail_on;
    if (!threshold && call->command->run == command_check)
        threshold = SEVERITY_WARNING;
    if (db_check(call->db, err) < 0)
        return database_failure(call, err);
    if (unsaved)
        return STATUS_FAILED;
    if (!result->snapshot.complete)
        return STATUS_INCOMPLETE;
    return threshold && result->summary.worst >= threshold ? STATUS_FINDINGS : STATUS_DONE;
}

enum status print_result(struct invocation *call, struct error *err)
{
    scoped_result result = {0};
    if (load_result(call, &result, err) < 0 || history_commit(call->db, err) < 0)
        return database_failure(call, err);
    return publish_result(call, &result, err);
}
