#include "commands.h"

#include "embedded.h"
#include "field.h"
#include "formats.h"
#include "gate.h"
#include "log.h"
#include "report.h"
#include "store.h"
#include "text.h"

#include <unistd.h>

/* A restore needs no database, so one that cannot be written is only worth a message. */
static void journal_restore(struct invocation *call, const json_t *action)
{
    struct error problem;
    scoped_text *path = call->db_path ? text_format("%s", call->db_path)
                                      : store_default_path(call->connection.origin, &problem);
    if (!path || access(path, F_OK) < 0)
        return;
    if (store_open_for_writing(call->db, path, call->connection.origin, &problem) == 0) {
        db_run(call->db, sql_journal_intend, action);
        db_run(call->db, sql_journal_conclude, action);
        if (store_commit(call->db, &problem) == 0)
            return;
    }
    log_message("the restore is not in the journal: database %s: %s", path, problem.message);
}

static enum status list_quarantine(const struct gate *gate, const struct options *options,
                                   struct error *err)
{
    scoped_json *all = restore_list(gate, err);
    if (!all)
        return STATUS_FAILED;
    scoped_json *document = json_pack("{sis[]}", "schemaVersion", 1, "quarantine");
    for_each_item (entry, all)
        if (json_array_size(options->namespaces) == 0 ||
            array_has_text(options->namespaces, field_text(entry, "namespace")))
            json_array_append(field(document, "quarantine"), entry);
    log_progress_end();
    if (options->format)
        json_print_document(document);
    else
        report_quarantine_table(field(document, "quarantine"));
    return STATUS_DONE;
}

enum status command_restore(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    bool listing = options->word_count == 1 && !options->volume;
    scoped_json *wish = options->word_count > 1 ? claim_argument(options, err) : json_object();
    if (listing && options->as)
        error_write(err, "--as needs the claim to restore, or --volume");
    if (!wish || (listing && options->as))
        return STATUS_WRONG_CALL;
    if (connect_cluster(call, err) < 0)
        return STATUS_FAILED;
    struct gate gate = {
        .connection = &call->connection, .catalogue = call->catalogue, .policy = call->policy};
    if (listing)
        return list_quarantine(&gate, options, err);

    set_text(wish, "as", options->as);
    set_text(wish, "volume", options->volume);
    scoped_json *action = restore_volume(&gate, wish, err);
    if (!action)
        return STATUS_FAILED;
    if (!field_is(action, "outcome", "skipped"))
        journal_restore(call, action);
    if (field_is(action, "outcome", "failed"))
        return STATUS_FAILED;
    log_progress_end();
    scoped_json *document =
        json_pack("{sis[o]}", "schemaVersion", 1, "actions", result_action(action));
    if (options->format)
        json_print_document(document);
    else
        report_action(json_array_get(field(document, "actions"), 0));
    return STATUS_DONE;
}
