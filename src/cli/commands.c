#include "commands.h"

#include "field.h"
#include "file.h"
#include "formats.h"
#include "kubeconfig.h"
#include "log.h"
#include "report.h"
#include "scan.h"
#include "scope.h"
#include "store.h"
#include "text.h"

#include <string.h>

enum status database_failure(const struct invocation *call, struct error *err)
{
    error_prepend(err, "database %s", text_or(call->db_path, "in $TMPDIR"));
    return STATUS_FAILED;
}

int connect_cluster(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    if (call->connection.http)
        return 0;
    scoped_json *access = kubeconfig_resolve(options->kubeconfig, options->context, err);
    log_progress("connecting");
    return access ? connection_open(&call->connection, access, options->timeout_ms, err) : -1;
}

static struct source *open_source(struct invocation *call, struct error *err)
{
    if (call->options->given & FLAG_FROM)
        return source_open_dumps(call->options->from);
    return connect_cluster(call, err) < 0 ? NULL : source_open_cluster(&call->connection);
}

enum status take_snapshot(struct invocation *call, json_t *namespaces, json_t *proposals,
                          struct error *err)
{
    const struct options *options = call->options;
    scoped_source *source = open_source(call, err);
    if (!source)
        return STATUS_FAILED;
    set_copy(source->origin, "cluster", field(call->policy, "cluster.name"));
    if (!options->db && !(options->given & FLAG_FROM) && !proposals) {
        call->db_path = store_default_path(source->origin, err);
        if (!call->db_path)
            return STATUS_FAILED;
        if (file_make_folder_for(call->db_path, 0700, err) < 0) {
            error_prepend(err, "with no --db, the database is kept in the state folder");
            return STATUS_FAILED;
        }
    }
    scoped_json *scope = scope_make(namespaces, call->policy);
    struct scan scan = {.db = call->db,
                        .catalogue = call->catalogue,
                        .policy = call->policy,
                        .scope = scope,
                        .path = call->db_path,
                        .proposals = proposals,
                        .outside_claims = proposals ? OUTSIDE_CLAIMS_NEVER
                                          : call->command->run == command_clean
                                              ? OUTSIDE_CLAIMS_FOR_BOUND
                                              : OUTSIDE_CLAIMS_FOR_QUARANTINED,
                        .now = options->now};
    if (scan_run(&scan, source, err) < 0)
        return scan.misdated ? STATUS_WRONG_CALL : STATUS_FAILED;
    return STATUS_DONE;
}

/* The kubeconfig only says which database is meant: no request is sent. */
static enum status open_history(struct invocation *call, struct error *err)
{
    if (!call->db_path) {
        scoped_json *access =
            kubeconfig_resolve(call->options->kubeconfig, call->options->context, err);
        if (!access)
            error_prepend(err, "with no --db, the kubeconfig says which database is meant");
        call->db_path = access ? store_default_path(access, err) : NULL;
        if (!call->db_path)
            return STATUS_FAILED;
    }
    return store_open_for_reading(call->db, call->db_path, err) < 0 ? database_failure(call, err)
                                                                    : STATUS_DONE;
}

enum status command_scan(struct invocation *call, struct error *err)
{
    enum status status = take_snapshot(call, call->options->namespaces, NULL, err);
    return status == STATUS_DONE ? print_result(call, report_table, err) : status;
}

static enum status print_saved(const struct options *options, struct error *err)
{
    bool complete = false;
    if (folder_print_latest(options->saved, options->format, &complete, err) < 0)
        return STATUS_FAILED;
    return complete ? STATUS_DONE : STATUS_INCOMPLETE;
}

enum status command_report(struct invocation *call, struct error *err)
{
    if (call->options->saved)
        return print_saved(call->options, err);
    enum status status = open_history(call, err);
    return status == STATUS_DONE ? print_result(call, report_table, err) : status;
}

json_t *claim_argument(const struct options *options, struct error *err)
{
    const char *word = options->words[1];
    const char *flagged = json_string_value(json_array_get(options->namespaces, 0));
    if (flagged && text_starts_with(word, "pvc/"))
        word += strlen("pvc/");
    const char *slash = strchr(word, '/');
    scoped_text *namespace = slash ? text_format("%.*s", (int)(slash - word), word)
                                   : text_format("%s", text_or(flagged, ""));
    const char *name = slash ? slash + 1 : word;
    bool agrees =
        !flagged || (json_array_size(options->namespaces) == 1 && text_equal(flagged, namespace));
    bool valid = agrees && scope_is_namespace_name(namespace) && *name && !strchr(name, '/');
    json_t *claim = valid ? json_pack("{ssss}", "namespace", namespace, "name", name) : NULL;
    if (!claim)
        error_write(err, "name the claim as NAMESPACE/CLAIM, or as CLAIM with one -n");
    return claim;
}

enum status command_explain(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    scoped_json *claim = claim_argument(options, err);
    if (!claim)
        return STATUS_WRONG_CALL;
    enum status status = options->given & FLAG_FROM
                             ? take_snapshot(call, call->options->namespaces, NULL, err)
                             : open_history(call, err);
    if (status != STATUS_DONE)
        return status;

    int64_t snapshot = options->snapshot;
    if (!snapshot)
        snapshot = explain_pick_snapshot(call->db, field_text(claim, "namespace"));
    scoped_result result = {0};
    if (result_load(&result, call->db, snapshot, NULL, err) < 0)
        return database_failure(call, err);
    scoped_json *explanation = explain_load(&result, claim, err);
    /* Closing without a commit unlocks the history, and keeps nothing of a dump. */
    db_close(&call->db);
    log_progress_end();
    if (!explanation)
        return STATUS_FAILED;
    if (options->format)
        json_print_document(explanation);
    else
        explain_table(explanation);
    return STATUS_DONE;
}

enum status command_history(struct invocation *call, struct error *err)
{
    enum status status = open_history(call, err);
    if (status != STATUS_DONE)
        return status;
    history_load(call->db, call->options->limit, call->options->namespaces);
    if (store_commit(call->db, err) < 0)
        return database_failure(call, err);
    if (call->options->format)
        history_json(call->db);
    else
        history_table(call->db);
    return db_check(call->db, err) < 0 ? database_failure(call, err) : STATUS_DONE;
}
