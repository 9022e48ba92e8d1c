#include "cli.h"
#include "scan.h"

#include <unistd.h>

enum status database_failure(const struct invocation *call, struct error *err)
{
    error_prepend(err, "database %s", text_or(call->db_path, "in $TMPDIR"));
    return STATUS_FAILED;
}

int open_working_database(struct invocation *call, struct error *err)
{
    db_close(&call->db);
    call->db = db_open_private(err);
    if (!call->db)
        return -1;
    snapshot_prepare(call->db);
    rules_declare(call->db);
    journal_declare(call->db, action_types);
    return 0;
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

const char *history_path(const struct invocation *call, const struct origin *origin,
                         struct error *err)
{
    if (call->options->db)
        return call->options->db;
    return pool_take(call->pool, history_default_path(origin->server, origin->uid, err));
}

enum status take_snapshot(struct invocation *call, struct texts namespaces, json_t *proposals,
                          struct error *err)
{
    const struct options *options = call->options;
    bool from_dumps = options->given & FLAG_FROM;
    if (!from_dumps && connect_cluster(call, err) < 0)
        return STATUS_FAILED;
    scoped_source *source =
        from_dumps ? source_open_dumps(options->from) : source_open_cluster(&call->connection);
    source->origin.cluster = text_or(call->policy->cluster_name, source->origin.cluster);
    bool is_question = proposals || call->asked.name;
    bool only_reads = call->command->run == command_forecast;
    if (!options->db && !from_dumps && !is_question) {
        call->db_path = history_path(call, &source->origin, err);
        if (!call->db_path)
            return STATUS_FAILED;
        if (!only_reads && file_make_folder_for(call->db_path, 0700, err) < 0) {
            error_prepend(err, "with no --db, the database is kept in the state folder");
            return STATUS_FAILED;
        }
    }
    if (only_reads && call->db_path && access(call->db_path, F_OK) != 0)
        call->db_path = NULL;
    /* A namespace that scans leave out must not pass for an empty one. */
    call->scope = is_question ? scope_of_all(namespaces) : call->policy->scope;
    call->scope.named = namespaces;
    struct snapshot_request request = {.db = call->db,
                                       .catalogue = call->catalogue,
                                       .scope = &call->scope,
                                       .proposals = proposals,
                                       .weighs_nodes = true,
                                       .rescaled_kind = call->rescaled_kind,
                                       .rescaled = call->rescaled,
                                       .replicas = options->replicas,
                                       .looks_around = !is_question};
    if (!is_question)
        request.outside_claims = call->command->plans || only_reads
                                     ? OUTSIDE_CLAIMS_FOR_BOUND
                                     : OUTSIDE_CLAIMS_FOR_QUARANTINED;
    struct scan scan = {.request = request,
                        .policy = call->policy,
                        .actions = action_types,
                        .path = call->db_path,
                        .now = options->now,
                        .asked_kinds = call->asked_kinds,
                        .asked = call->asked};
    int64_t skew = 0;
    if (!from_dumps && http_clock_skew(call->connection.http, &skew))
        scan.clock_lag = time_later(0, -skew);
    call->scanning = true;
    if (scan_run(&scan, source, err) < 0)
        return scan.misdated ? STATUS_WRONG_CALL : STATUS_FAILED;
    call->compact =
        call->db_path && call->command->notifies && history_is_worth_compacting(call->db);
    return STATUS_DONE;
}

/* The kubeconfig only says which database is meant: no request is sent. */
static enum status open_history(struct invocation *call, struct error *err)
{
    if (!call->db_path) {
        scoped_json *access =
            kubeconfig_resolve(call->options->kubeconfig, call->options->context, err);
        if (access)
            call->db_path =
                history_path(call, &(struct origin){.server = field_string(access, "server")}, err);
        else
            error_prepend(err, "with no --db, the kubeconfig says which database is meant");
        if (!call->db_path)
            return STATUS_FAILED;
    }
    return history_open_for_reading(call->db, call->db_path, err) < 0 ? database_failure(call, err)
                                                                      : STATUS_DONE;
}

enum status command_scan(struct invocation *call, struct error *err)
{
    enum status status = take_snapshot(call, call->options->namespaces, NULL, err);
    return status == STATUS_DONE ? print_result(call, err) : status;
}

enum status command_forecast(struct invocation *call, struct error *err)
{
    enum status status = take_snapshot(call, call->options->namespaces, NULL, err);
    scoped_result result = {0};
    if (status != STATUS_DONE)
        return status;
    if (load_result(call, &result, err) < 0)
        return database_failure(call, err);
    result_forecast(&result, call->options->days);
    log_progress_end();
    /* With no commit, the history keeps nothing of this scan. */
    report_forecast(&result, call->options->days, call->options->format);
    if (db_check(call->db, err) < 0)
        return database_failure(call, err);
    return result.snapshot.complete ? STATUS_DONE : STATUS_INCOMPLETE;
}

enum status command_report(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    if (options->saved) {
        bool complete = false;
        if (folder_print_latest(options->saved, options->format, &complete, err) < 0)
            return STATUS_FAILED;
        return complete ? STATUS_DONE : STATUS_INCOMPLETE;
    }
    enum status status = open_history(call, err);
    return status == STATUS_DONE ? print_result(call, err) : status;
}

int claim_argument(const struct invocation *call, const char *word, struct object_meta *claim,
                   struct error *err)
{
    const struct options *options = call->options;
    const char *flagged = options->namespaces.count ? options->namespaces.items[0] : NULL;
    if (flagged && text_starts_with(word, "pvc/"))
        word += strlen("pvc/");
    const char *slash = strchr(word, '/');
    const char *namespace =
        slash ? pool_format(call->pool, "%.*s", (int)(slash - word), word) : text_or(flagged, "");
    const char *name = slash ? slash + 1 : word;
    bool agrees = !flagged || (options->namespaces.count == 1 && text_equal(flagged, namespace));
    bool is_utf8 = pool_json(call->pool, json_string(name));
    if (!agrees || !scope_is_namespace_name(namespace) || !*name || strchr(name, '/') || !is_utf8)
        return error_set(err, "name the PVC as NAMESPACE/PVC, or as PVC with one -n");
    *claim = (struct object_meta){.namespace = namespace, .name = name};
    return 0;
}

enum status command_explain(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    struct object_meta claim;
    if (claim_argument(call, options->words[1], &claim, err) < 0)
        return STATUS_WRONG_CALL;
    enum status status = options->given & FLAG_FROM
                             ? take_snapshot(call, options->namespaces, NULL, err)
                             : open_history(call, err);
    if (status != STATUS_DONE)
        return status;

    int64_t snapshot = options->snapshot;
    if (!snapshot)
        snapshot = history_newest_covering(call->db, claim.namespace);
    scoped_result result = {0};
    if (result_load(&result, call->db, snapshot, (struct texts){0}, err) < 0)
        return database_failure(call, err);
    const struct explanation *explanation = report_explanation_load(&result, claim, err);
    /* Closing without a commit unlocks the history, and keeps nothing of a dump. */
    db_close(&call->db);
    log_progress_end();
    if (!explanation)
        return STATUS_FAILED;
    (options->format ? report_explanation_json : report_explanation_table)(explanation);
    return STATUS_DONE;
}

enum status command_history(struct invocation *call, struct error *err)
{
    enum status status = open_history(call, err);
    if (status != STATUS_DONE)
        return status;
    struct actions actions =
        report_history_load(call->pool, call->db, call->options->limit, call->options->namespaces);
    if (history_commit(call->db, err) < 0)
        return database_failure(call, err);
    if (call->options->given & FLAG_ACTIONS)
        report_audit(actions, call->options->since, call->options->format);
    else
        (call->options->format ? report_history_json : report_history_table)(call->db, actions);
    return db_check(call->db, err) < 0 ? database_failure(call, err) : STATUS_DONE;
}
