#include "step.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "log.h"
#include "stop.h"
#include "text.h"

#include <stdarg.h>
#include <time.h>

enum { CLOCK_SKEW_LIMIT_SECONDS = 5 * MINUTE_SECONDS };

static const struct {
    const char *name;
    action_function *run;
} actions[] = {
    {"warn-volume", action_warn},
    {"unwarn-volume", action_unwarn},
    {"mark-volume", action_mark},
    {"delete-volume", action_delete},
    {"start-quarantine", action_start_quarantine},
    {"hold-quarantine", action_hold_quarantine},
    {"cancel-quarantine", action_cancel_quarantine},
    {"void-quarantine", action_void_quarantine},
    {"purge-volume", action_purge},
    {"finish-restore", action_finish_restore},
    {"revert-scale-out", action_revert_scale_out},
    {"revert-resize", action_revert_resize},
};

int gate_check_clock(const struct connection *connection, struct error *err)
{
    int64_t skew = 0;
    if (!http_clock_skew(connection->http, &skew))
        return error_set(
            err,
            "the server sends no Date header, so the clock cannot be checked; refusing to act");
    if (llabs(skew) > CLOCK_SKEW_LIMIT_SECONDS)
        return error_set(err,
                         "this machine's clock is %s %s the server's; refusing to act until they "
                         "agree within five minutes",
                         duration_format(llabs(skew)).text, skew > 0 ? "ahead of" : "behind");
    return 0;
}

int step_end(struct step *step, const char *outcome, const char *format, ...)
{
    char reason[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    set_text(step->row, "outcome", outcome);
    set_text(step->row, "reason", reason);
    return -1;
}

char *step_path(const char *prefix, const char *namespace, const char *resource, const char *name)
{
    scoped_text *escaped_namespace = http_escape(namespace);
    scoped_text *escaped_name = http_escape(name);
    return text_format("%s%s%s/%s%s%s", prefix, *namespace ? "/namespaces/" : "", escaped_namespace,
                       resource, *name ? "/" : "", escaped_name);
}

char *step_claim_path(const char *namespace, const char *name)
{
    return step_path("/api/v1", namespace, "persistentvolumeclaims", name);
}

char *step_volume_path(const char *name)
{
    return step_path("/api/v1", "", "persistentvolumes", name);
}

/* A denial holds the action back for a day, which a fault that passes must not. */
static bool is_denial(long status)
{
    return status / 100 == 4 && status != 401 && status != 408 && status != 410 && status != 429;
}

static json_t *step_send(struct step *step, const struct http_request *request)
{
    struct error problem;
    json_t *answer = http_send_json(step->gate->connection->http, request, &step->status, &problem);
    if (!answer && (step->status == 404 || step->status == 409))
        step_end(step, "skipped", "it changed or went after it was judged (%s)", problem.message);
    else if (!answer)
        step_end(step, is_denial(step->status) ? "refused" : "failed", "%s", problem.message);
    return answer;
}

json_t *step_get(struct step *step, const char *kind, const char *path, const char *uid)
{
    scoped_json *object = step_send(step, &(struct http_request){.path = path});
    if (object && (!field_is(object, "kind", kind) || !*field_string(object, "metadata.uid") ||
                   !*field_string(object, "metadata.resourceVersion")))
        step_end(step, "failed", "the answer to %s is not that %s", path, kind);
    else if (object && uid && !field_is(object, "metadata.uid", uid))
        step_end(step, "skipped", "it was deleted and made again after it was judged");
    else
        return json_incref(object);
    return NULL;
}

/* A scale has the uid of its set, and a deletion may be answered with a Status. */
static bool is_about(const json_t *answer, const json_t *object)
{
    const char *uid = field_text(object, "metadata.uid");
    if (!uid)
        return field_is(answer, "kind", field_text(object, "kind")) &&
               *field_string(answer, "metadata.uid");
    return field_is(answer, "metadata.uid", uid) ||
           (field_is(answer, "status", "Success") && field_is(answer, "details.uid", uid));
}

json_t *step_write(struct step *step, const char *method, const char *path,
                   const char *content_type, const json_t *object, const json_t *body)
{
    scoped_text *text = allocated(json_dumps(body, JSON_COMPACT));
    http_allow_writes(step->gate->connection->http);
    scoped_json *answer = step_send(
        step, &(struct http_request){
                  .method = method, .path = path, .content_type = content_type, .body = text});
    if (!answer || is_about(answer, object))
        return json_incref(answer);
    step_end(step, "failed", "the answer to %s %s is not that %s", method, path,
             field_string(object, "kind"));
    return NULL;
}

json_t *step_patch(struct step *step, const char *path, const char *content_type,
                   const json_t *object, json_t *patch)
{
    scoped_json *body = patch;
    scoped_json *conditions =
        json_pack("{s{ssss}}", "metadata", "uid", field_string(object, "metadata.uid"),
                  "resourceVersion", field_string(object, "metadata.resourceVersion"));
    json_object_update_recursive(body, conditions);
    return step_write(step, "PATCH", path, content_type, object, body);
}

json_t *annotation_patch(const char *key, const char *value)
{
    return json_pack("{s{s{ss?}}}", "metadata", "annotations", key, value);
}

bool step_event(const struct step *step, const json_t *object, const char *type, const char *reason,
                const char *message)
{
    const char *namespace = field_text(object, "metadata.namespace");
    struct short_text now = time_format(time(NULL));
    scoped_text *shown = text_printable(message, 1000);
    scoped_json *event = json_pack(
        "{sssss{ss}s{ssssssssss*}sssssss{ss}sssssi}", "apiVersion", "v1", "kind", "Event",
        "metadata", "generateName", "stranded-", "involvedObject", "apiVersion",
        field_string(object, "apiVersion"), "kind", field_string(object, "kind"), "name",
        field_string(object, "metadata.name"), "uid", field_string(object, "metadata.uid"),
        "namespace", namespace, "type", type, "reason", reason, "message", shown, "source",
        "component", "stranded", "firstTimestamp", now.text, "lastTimestamp", now.text, "count", 1);
    scoped_text *path = step_path("/api/v1", text_or(namespace, "default"), "events", "");
    scoped_json *aside = json_object();
    scoped_json *made = step_write(&(struct step){.gate = step->gate, .row = aside}, "POST", path,
                                   NULL, event, event);
    if (!made)
        log_message("no Event for %s: %s", field_string(object, "metadata.name"),
                    field_string(aside, "reason"));
    return made != NULL;
}

static int run_step(const struct gate *gate, json_t *row, int64_t last_deletion_ms,
                    struct error *err)
{
    struct step step = {.gate = gate,
                        .row = row,
                        .details = field(row, "details"),
                        .last_deletion_ms = last_deletion_ms};
    log_progress("%s %s", field_string(row, "action"), field_string(row, "name"));
    set_int(row, "at", time(NULL));
    /* Outside a transaction, each statement is on the disk when it returns. */
    db_run(gate->db, sql_journal_intend, row);
    if (db_check(gate->db, err) < 0)
        return error_wrap(err, "nothing more is changed, because the journal cannot be written");

    set_text(row, "outcome", "done");
    if (field_true(row, "broken_chain"))
        step_end(&step, "skipped", "the step before it was not done");
    for (size_t i = 0; i < COUNT_OF(actions) && !field_true(row, "broken_chain"); i++)
        if (field_is(row, "action", actions[i].name))
            actions[i].run(&step);
    db_run(gate->db, sql_journal_conclude, row);
    db_run(gate->db, sql_plan_conclude, row);
    if (db_check(gate->db, err) < 0)
        return error_wrap(err,
                          "%s of %s ended as \"%s\", and nothing more is changed, because the "
                          "journal cannot be written",
                          field_string(row, "action"), field_string(row, "name"),
                          field_string(row, "outcome"));
    return 0;
}

int gate_apply(const struct gate *gate, struct error *err)
{
    int failures = 0;
    int64_t last_deletion_ms = 0;
    scoped_json *cursor = json_pack("{sIsi}", "snapshot", (json_int_t)gate->snapshot, "after", 0);
    for (;;) {
        scoped_json *row = db_row(gate->db, sql_plan_next, cursor);
        if (!row)
            return db_check(gate->db, err) < 0 ? -1 : failures;
        if (stop_requested())
            return error_set(err, "stopped by %s; what is still planned was not begun",
                             stop_requested());
        if (gate_check_clock(gate->connection, err) < 0 ||
            run_step(gate, row, last_deletion_ms, err) < 0)
            return -1;
        if (field_is(row, "action", "delete-volume"))
            last_deletion_ms = clock_monotonic_ms();
        failures += field_is(row, "outcome", "failed");
        set_copy(cursor, "after", field(row, "id"));
    }
}
