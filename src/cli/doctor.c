#include "cli.h"

#include <unistd.h>

struct doctor {
    const struct invocation *call;
    struct pool *pool;
    struct doctor_report report;
    enum status status;
    struct error *err; /* the first failure */
};

/* `status` is what it means for a scan; a check that is merely not perfect is a warning. */
static void note(struct doctor *doctor, const char *name, enum status status, bool perfect,
                 const char *message)
{
    enum check_status passed = perfect ? CHECK_OK : CHECK_WARNING;
    *list_add(doctor->pool, doctor->report.checks) = (struct doctor_check){
        name, status == STATUS_DONE ? passed : CHECK_FAILED, pool_copy(doctor->pool, message)};
    if (status == STATUS_FAILED && doctor->status != STATUS_FAILED)
        error_write(doctor->err, "%s", message);
    if (status == STATUS_FAILED || doctor->status == STATUS_DONE)
        doctor->status = status;
}

static void check_configuration(struct doctor *doctor)
{
    const char *path = doctor->call->options->config;
    scoped_text *message = path ? text_format("%s is valid; entries under platforms: %zu", path,
                                              json_array_size(doctor->call->policy->platforms))
                                : text_format("no --config, so the defaults apply");
    note(doctor, "configuration", STATUS_DONE, true, message);
}

static void check_connection(struct doctor *doctor, const json_t *access)
{
    struct error unused;
    const struct origin *origin = &doctor->call->connection.origin;
    scoped_json *version =
        http_get_json(doctor->call->connection.http, "/version", NULL, NULL, &unused);
    bool verified = text_starts_with(origin->server, "https://") &&
                    !field_true(access, "cluster.insecure-skip-tls-verify");
    scoped_text *message =
        text_format("%s (%s%s), Kubernetes %s%s", origin->server,
                    origin->context ? "context " : "in-cluster", text_or(origin->context, ""),
                    text_or(field_text(version, "gitVersion"), "of unknown version"),
                    verified ? "" : "; the server is not verified with TLS");
    note(doctor, "connection", STATUS_DONE, verified, message);
}

static void check_identity(struct doctor *doctor)
{
    struct error problem;
    json_t *identity =
        pool_json(doctor->pool, permissions_identity(&doctor->call->connection, &problem));
    doctor->report.user = field_text(identity, "username");
    scoped_text *groups = array_join(field(identity, "groups"), ", ");
    scoped_text *message =
        identity ? text_format("%s, in the groups %s", text_or(doctor->report.user, ""), groups)
                 : text_format("not known, so put the user's name into the RBAC below: %s",
                               problem.message);
    note(doctor, "identity", STATUS_DONE, identity, message);
}

static void check_purpose(struct doctor *doctor, const struct survey *survey, enum purpose purpose)
{
    scoped_text *missing = NULL;
    bool vital = false;
    size_t count = 0;
    for_each (need, survey->needs) {
        count += need->purpose == purpose && !need->searched;
        if (need->purpose != purpose || need->searched || need->allowed)
            continue;
        vital = vital || need->required;
        text_append(&missing, ", ", "%s %s%s%s%s%s", need->verb, need->resource,
                    *need->group ? "." : "", need->group, need->namespace ? " in " : "",
                    text_or(need->namespace, ""));
    }
    scoped_text *message = missing ? text_format("missing: %s%s", missing,
                                                 vital ? "; so a scan would be incomplete" : "")
                                   : text_format("all %zu permissions are there", count);
    note(doctor, purpose_names[purpose], vital ? STATUS_INCOMPLETE : STATUS_DONE, !missing,
         message);
    doctor->report.rbac[purpose] = pool_take(
        doctor->pool, permissions_rbac(survey, purpose, text_or(doctor->report.user, "USER")));
}

static void check_search(struct doctor *doctor, const struct survey *survey)
{
    struct texts harmless = {0};
    for_each (need, survey->needs)
        if (need->searched && !need->allowed && !texts_have(survey->unsearched, need->searched))
            texts_add_once(doctor->pool, &harmless, need->searched);
    scoped_text *holding = texts_join(survey->unsearched, ", ");
    scoped_text *others = texts_join(harmless, ", ");
    scoped_text *message = NULL;
    if (*holding)
        text_append(&message, "",
                    "cannot be searched, and could name a PVC, so nothing is deleted or purged "
                    "unattended: %s",
                    holding);
    if (*others)
        text_append(&message, "; ",
                    "cannot be searched, but their schemas have no field for a PVC: %s", others);
    if (message)
        note(doctor, "search", STATUS_DONE, false, message);
}

static void check_permissions(struct doctor *doctor)
{
    struct error problem;
    const struct invocation *call = doctor->call;
    const struct survey *survey = permissions_survey(
        doctor->pool, &call->connection, call->catalogue, call->options->namespaces,
        actions_grants(doctor->pool, call->policy), &problem);
    if (!survey) {
        note(doctor, "scan", STATUS_FAILED, false, problem.message);
        return;
    }
    doctor->report.survey = *survey;
    scoped_text *found = texts_join(survey->platforms, ", ");
    note(doctor, "platforms", STATUS_DONE, true,
         text_or(found, "none of the catalogue's is installed"));
    for_each (text, survey->problems)
        note(doctor, "platforms", STATUS_INCOMPLETE, false, *text);
    check_purpose(doctor, survey, PURPOSE_SCAN);
    check_search(doctor, survey);
    check_purpose(doctor, survey, PURPOSE_CLEAN);
}

static json_t *list_of(struct doctor *doctor, const char *path)
{
    struct error unused;
    return field(pool_json(doctor->pool,
                           http_get_json(doctor->call->connection.http, path, NULL, NULL, &unused)),
                 "items");
}

static void check_archives(struct doctor *doctor)
{
    bool is_wanted = policy_archives(doctor->call->policy);
    json_t *listed = list_of(doctor, "/apis/" SNAPSHOT_API "/volumesnapshotclasses");
    struct snapshot_classes classes = {0};
    for_each_item (class, listed)
        *list_add(doctor->pool, classes) = archive_class_of(doctor->call->catalogue, class);
    if (!listed && is_wanted)
        note(doctor, "archive", STATUS_DONE, false,
             "VolumeSnapshotClasses cannot be listed, so no PVC that is promised an archive is "
             "deleted");
    json_t *storage_classes =
        listed ? list_of(doctor, "/apis/storage.k8s.io/v1/storageclasses") : NULL;
    for_each_item (storage, storage_classes) {
        const char *obstacle = NULL;
        const char *name = field_string(storage, "metadata.name");
        const struct snapshot_class *class = archive_choose_class(
            doctor->pool, classes, field_string(storage, "provisioner"), &obstacle);
        note(doctor, "archive", STATUS_DONE, class || !is_wanted,
             class ? pool_format(doctor->pool,
                                 "storage class %s can be archived, with VolumeSnapshotClass %s%s",
                                 name, class->name,
                                 class->fate ? ""
                                             : "; the catalogue does not know its driver, so check "
                                               "that a snapshot outlives its volume")
                   : pool_format(doctor->pool, "storage class %s cannot be archived: %s", name,
                                 obstacle));
    }
}

static void check_hub(struct doctor *doctor, const struct hub *hub)
{
    struct error problem;
    struct texts missing = {0};
    bool usable = hub_check_scopes(doctor->pool, hub, &missing, &problem) == 0;
    scoped_text *scopes = texts_join(missing, ", ");
    scoped_text *message =
        !usable ? text_format("the PVCs in namespace %s stay protected: %s", hub->namespace,
                              problem.message)
        : *scopes
            ? text_format(
                  "the token for namespace %s lacks the scopes %s, which inactiveAfter would need",
                  hub->namespace, scopes)
            : text_format("the token for namespace %s has every scope", hub->namespace);
    note(doctor, "jupyterhub", STATUS_DONE, usable && !*scopes, message);
}

static void check_database(struct doctor *doctor, const struct origin *origin)
{
    struct error problem;
    const char *path = history_path(doctor->call, origin, &problem);
    const char *health = NULL;
    if (path && !doctor->call->options->db && access(path, F_OK) < 0)
        health = "not created yet; the first scan creates it and its folder";
    else if (path)
        health = pool_take(doctor->pool, history_inspect(doctor->call->db, path, origin, &problem));
    note(doctor, "database", health ? STATUS_DONE : STATUS_FAILED, health,
         pool_format(doctor->pool, "%s: %s", text_or(path, "database"),
                     text_or(health, problem.message)));
}

enum status command_doctor(struct invocation *call, struct error *err)
{
    const struct options *options = call->options;
    struct doctor doctor = {.call = call, .pool = call->pool, .err = err};
    check_configuration(&doctor);

    struct error problem;
    scoped_json *access = kubeconfig_resolve(options->kubeconfig, options->context, &problem);
    struct origin origin = {.server = field_text(access, "server")};
    if (access && connection_open(&call->connection, access, options->timeout_ms, &problem) == 0) {
        origin = call->connection.origin;
        check_connection(&doctor, access);
        check_identity(&doctor);
        check_permissions(&doctor);
        if (!options->rbac)
            check_archives(&doctor);
    } else {
        note(&doctor, "connection", STATUS_FAILED, false, problem.message);
    }
    for_each (hub, call->policy->hubs)
        if (!options->rbac)
            check_hub(&doctor, hub);
    if (!options->rbac && (access || call->db_path))
        check_database(&doctor, &origin);

    log_progress_end();
    if (options->rbac) {
        fputs(text_equal(options->rbac, "values")
                  ? pool_take(call->pool, permissions_chart_values(&doctor.report.survey))
                  : text_or(doctor.report.rbac[word_index(purpose_names, options->rbac)], ""),
              stdout);
        return doctor.status == STATUS_FAILED ? STATUS_FAILED : STATUS_DONE;
    }
    (options->format ? report_doctor_json : report_doctor_table)(&doctor.report);
    return doctor.status;
}
