#include "commands.h"

#include "field.h"
#include "formats.h"
#include "kubeconfig.h"
#include "log.h"
#include "permissions.h"
#include "report.h"
#include "store.h"
#include "text.h"

#include <unistd.h>

struct examination {
    struct invocation *call;
    json_t *diagnosis;
    enum status status;
    struct error *err; /* the first failure */
};

/*
 * `status` is what the finding means for a scan; a check that is merely not perfect is a warning.
 */
static void note(struct examination *exam, const char *name, enum status status, bool perfect,
                 const char *message)
{
    json_t *check = json_pack("{ssss}", "name", name, "status",
                              status != STATUS_DONE ? "failed"
                              : perfect             ? "ok"
                                                    : "warning");
    set_text(check, "message", message);
    json_array_append_new(field(exam->diagnosis, "checks"), check);
    if (status == STATUS_FAILED && exam->status != STATUS_FAILED)
        error_write(exam->err, "%s", message);
    if (status == STATUS_FAILED || exam->status == STATUS_DONE)
        exam->status = status;
}

static void examine_configuration(struct examination *exam)
{
    const char *path = exam->call->options->config;
    size_t added = json_array_size(field(exam->call->policy, "platforms"));
    scoped_text *message =
        path ? text_format("%s is valid; entries under platforms: %zu", path, added)
             : text_format("no --config, so the defaults apply");
    note(exam, "configuration", STATUS_DONE, true, message);
}

static void examine_connection(struct examination *exam, const struct connection *connection,
                               const json_t *access)
{
    struct error unused;
    scoped_json *version = http_get_json(connection->http, "/version", NULL, NULL, &unused);
    bool verified = text_starts_with(field_text(access, "server"), "https://") &&
                    !field_true(access, "cluster.insecure-skip-tls-verify");
    scoped_text *message =
        text_format("%s (%s%s), Kubernetes %s%s", field_string(access, "server"),
                    field(access, "contextName") ? "context " : "in-cluster",
                    field_string(access, "contextName"),
                    text_or(field_text(version, "gitVersion"), "of unknown version"),
                    verified ? "" : "; the server is not verified with TLS");
    note(exam, "connection", STATUS_DONE, verified, message);
}

static void examine_identity(struct examination *exam, const struct connection *connection)
{
    struct error problem;
    scoped_json *identity = permissions_identity(connection, &problem);
    scoped_text *groups = array_join(field(identity, "groups"), ", ");
    scoped_text *message =
        identity ? text_format("%s, in the groups %s", field_string(identity, "username"), groups)
                 : text_format("not known, so put the user's name into the RBAC below: %s",
                               problem.message);
    set_text(exam->diagnosis, "user", field_text(identity, "username"));
    note(exam, "identity", STATUS_DONE, identity, message);
}

static void examine_purpose(struct examination *exam, json_t *needs, const char *purpose)
{
    scoped_text *missing = NULL;
    bool vital = false;
    size_t count = 0;
    for_each_item (need, needs) {
        count += field_is(need, "purpose", purpose);
        if (!field_is(need, "purpose", purpose) || field_true(need, "allowed"))
            continue;
        vital = vital || field_true(need, "required");
        text_append(&missing, ", ", "%s %s%s%s%s%s", field_string(need, "verb"),
                    field_string(need, "resource"), *field_string(need, "group") ? "." : "",
                    field_string(need, "group"), field(need, "namespace") ? " in " : "",
                    field_string(need, "namespace"));
    }
    scoped_text *message = missing ? text_format("missing: %s%s", missing,
                                                 vital ? "; so a scan would be incomplete" : "")
                                   : text_format("all %zu permissions are there", count);
    note(exam, purpose, vital ? STATUS_INCOMPLETE : STATUS_DONE, !missing, message);
    scoped_text *rbac =
        permissions_rbac(needs, purpose, text_or(field_text(exam->diagnosis, "user"), "USER"));
    json_object_set_new(field(exam->diagnosis, "rbac"), purpose, json_string(rbac));
}

static void examine_permissions(struct examination *exam, const struct connection *connection)
{
    struct error problem;
    scoped_json *survey = permissions_survey(connection, exam->call->catalogue,
                                             exam->call->options->namespaces, &problem);
    if (!survey) {
        note(exam, "scan", STATUS_FAILED, false, problem.message);
        return;
    }
    json_object_set(exam->diagnosis, "platforms", field(survey, "platforms"));
    json_object_set(exam->diagnosis, "permissions", field(survey, "needs"));
    scoped_text *found = array_join(field(survey, "platforms"), ", ");
    note(exam, "platforms", STATUS_DONE, true,
         text_or(found, "none of the catalogue's is installed"));
    for_each_item (text, field(survey, "problems"))
        note(exam, "platforms", STATUS_INCOMPLETE, false, json_string_value(text));
    examine_purpose(exam, field(survey, "needs"), "scan");
    examine_purpose(exam, field(survey, "needs"), "clean");
}

static void examine_database(struct examination *exam, const json_t *origin)
{
    struct error problem;
    const char *named = exam->call->db_path;
    scoped_text *path = named ? text_format("%s", named) : store_default_path(origin, &problem);
    scoped_text *health = NULL;
    if (path && !named && access(path, F_OK) < 0)
        health = text_format("the first scan will make it, and its folder");
    else if (path)
        health = store_inspect(exam->call->db, path, origin, &problem);
    scoped_text *message =
        text_format("%s: %s", text_or(path, "database"), text_or(health, problem.message));
    note(exam, "database", health ? STATUS_DONE : STATUS_FAILED, health, message);
}

enum status command_doctor(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    scoped_json *diagnosis = json_pack("{sis[]s[]s[]s{}}", "schemaVersion", 1, "checks",
                                       "platforms", "permissions", "rbac");
    struct examination exam = {.call = call, .diagnosis = diagnosis, .err = err};
    examine_configuration(&exam);

    struct error problem;
    scoped_json *access = kubeconfig_resolve(options->kubeconfig, options->context, &problem);
    scoped_connection connection = {0};
    bool connected =
        access && connection_open(&connection, access, options->timeout_ms, &problem) == 0;
    if (connected) {
        examine_connection(&exam, &connection, access);
        examine_identity(&exam, &connection);
        examine_permissions(&exam, &connection);
    } else {
        note(&exam, "connection", STATUS_FAILED, false, problem.message);
    }
    if (!options->rbac && (access || call->db_path))
        examine_database(&exam, connected ? connection.origin : access);

    log_progress_end();
    if (options->rbac) {
        fputs(field_string(field(diagnosis, "rbac"), options->rbac), stdout);
        return exam.status == STATUS_FAILED ? STATUS_FAILED : STATUS_DONE;
    }
    if (options->format)
        json_print_document(diagnosis);
    else
        report_doctor_table(diagnosis);
    return exam.status;
}
