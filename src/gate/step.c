/* The requests that an action is made of. */
#include "gate.h"

#include <time.h>

void step_end(struct step *step, enum outcome outcome, const char *format, ...)
{
    char problem[4096];
    PRINT_ARGUMENTS(problem, format);
    step->outcome = outcome;
    step->problem = json_string_value(pool_json(step->pool, text_to_json(problem)));
}

int step_check_stop(struct step *step)
{
    return stop_requested() ? step_skip(step, "the run was stopped by %s", stop_requested()) : 0;
}

struct step step_beside(const struct step *step)
{
    return (struct step){.gate = step->gate, .pool = step->pool};
}

const char *step_path(struct step *step, const struct kind *kind, const char *namespace,
                      const char *name)
{
    const struct connection *connection = step->gate->connection;
    struct endpoint endpoint;
    struct error problem;
    if (discovery_locate(connection->http, connection->groups, kind, &endpoint, &problem) !=
        PRESENCE_SERVED) {
        step_end(step, OUTCOME_SKIPPED, "the server no longer serves %s", kind->id);
        step->status = 0;
        return NULL;
    }
    scoped_text *escaped_namespace = http_escape(kind->cluster_scoped ? "" : namespace);
    scoped_text *escaped_name = http_escape(text_or(name, ""));
    return pool_format(step->pool, "%s%s%s/%s%s%s", endpoint.prefix,
                       *escaped_namespace ? "/namespaces/" : "", escaped_namespace,
                       endpoint.resource, *escaped_name ? "/" : "", escaped_name);
}

/* A denial holds the action back for a day, which a fault that passes must not. */
static bool is_denial(long status)
{
    return status / 100 == 4 && status != 401 && status != 408 && status != 410 && status != 429;
}

static int begin_request(struct step *step, const struct http_request *request)
{
    if (request->path && !step->under_way)
        step->under_way = transfer_start(step->gate->connection->http, request);
    return step->under_way ? 0 : -1;
}

static json_t *send_request(struct step *step, const struct http_request *request)
{
    if (begin_request(step, request) < 0)
        return NULL;
    struct error problem;
    json_t *answer = transfer_finish_json(&step->under_way, request->path, &step->status, &problem);
    if (!answer && (step->status == 404 || step->status == 409))
        step_end(step, OUTCOME_SKIPPED, "it was changed or deleted after the scan (%s)",
                 problem.message);
    else if (!answer)
        step_end(step, is_denial(step->status) ? OUTCOME_REFUSED : OUTCOME_FAILED, "%s",
                 problem.message);
    return pool_json(step->pool, answer);
}

static const struct kind *kind_of(const struct step *step, const json_t *object)
{
    return field_is(object, "kind", kind_content.name)
               ? &kind_content
               : catalogue_kind_of(step->gate->catalogue, object);
}

static const char *path_of(struct step *step, const json_t *object)
{
    return step_path(step, kind_of(step, object), field_string(object, "metadata.namespace"),
                     field_string(object, "metadata.name"));
}

int step_begin_get(struct step *step, const struct kind *kind, struct object_meta meta)
{
    return begin_request(
        step, &(struct http_request){.path = step_path(step, kind, meta.namespace, meta.name)});
}

json_t *step_get(struct step *step, const struct kind *kind, struct object_meta meta)
{
    const char *path = step_path(step, kind, meta.namespace, meta.name);
    json_t *object = send_request(step, &(struct http_request){.path = path});
    if (object &&
        (!kind_is(kind_of(step, object), kind) || !*field_string(object, "metadata.uid") ||
         !*field_string(object, "metadata.resourceVersion")))
        step_end(step, OUTCOME_FAILED, "the answer to %s is not that %s", path, kind->name);
    else if (object && meta.uid && !field_is(object, "metadata.uid", meta.uid))
        step_end(step, OUTCOME_SKIPPED, "it was deleted and created again after the scan");
    else
        return object;
    return NULL;
}

int step_find(struct step *step, const struct kind *kind, struct object_meta meta, json_t **object)
{
    *object = step_get(step, kind, meta);
    return *object || step->status == 404 ? 0 : -1;
}

int step_read_object(struct step *step)
{
    step->object = step_get(step, step->type->kind, step->meta);
    return step->object ? 0 : -1;
}

/* A scale has the uid of its set, and a deletion may be answered with a Status. */
static bool is_about(const json_t *answer, const json_t *object)
{
    const char *uid = field_text(object, "metadata.uid");
    bool same_kind = field_is(answer, "kind", field_text(object, "kind"));
    if (!uid)
        return same_kind && *field_string(answer, "metadata.uid");
    return ((same_kind || field_is(answer, "kind", "Scale")) &&
            field_is(answer, "metadata.uid", uid)) ||
           (field_is(answer, "status", "Success") && field_is(answer, "details.uid", uid));
}

static struct http_request write_request(struct step *step, const char *method, const char *path,
                                         const char *content_type, const json_t *body)
{
    scoped_text *text = allocated(json_dumps(body, JSON_COMPACT));
    http_allow_writes(step->gate->connection->http);
    return (struct http_request){.method = method,
                                 .path = path,
                                 .content_type = content_type,
                                 .body = pool_copy(step->pool, text)};
}

json_t *step_write(struct step *step, const char *method, const char *path,
                   const char *content_type, const json_t *object, const json_t *body)
{
    struct http_request request = write_request(step, method, path, content_type, body);
    json_t *answer = send_request(step, &request);
    if (!answer || is_about(answer, object))
        return answer;
    step_end(step, OUTCOME_FAILED, "the answer to %s %s is not that %s", method, path,
             field_string(object, "kind"));
    return NULL;
}

json_t *step_patch_at(struct step *step, const char *path, const char *content_type,
                      const json_t *object, json_t *patch)
{
    scoped_json *body = patch;
    scoped_json *conditions =
        json_pack("{s{ssss}}", "metadata", "uid", field_string(object, "metadata.uid"),
                  "resourceVersion", field_string(object, "metadata.resourceVersion"));
    json_object_update_recursive(body, conditions);
    return step_write(step, "PATCH", path, content_type, object, body);
}

json_t *step_patch(struct step *step, const json_t *object, json_t *patch)
{
    return step_patch_at(step, path_of(step, object), MERGE_PATCH, object, patch);
}

static const json_t *delete_options(struct step *step, const json_t *object)
{
    return pool_json(step->pool,
                     json_pack("{sssss{sOsO}}", "apiVersion", "v1", "kind", "DeleteOptions",
                               "preconditions", "uid", field(object, "metadata.uid"),
                               "resourceVersion", field(object, "metadata.resourceVersion")));
}

int step_begin_delete(struct step *step, const json_t *object)
{
    struct http_request request =
        write_request(step, "DELETE", path_of(step, object), NULL, delete_options(step, object));
    request.send_by_ms = step->look->ended_ms + LOOK_RECENT_MS;
    return begin_request(step, &request);
}

int step_delete(struct step *step, const json_t *object)
{
    return step_write(step, "DELETE", path_of(step, object), NULL, object,
                      delete_options(step, object))
               ? 0
               : -1;
}

json_t *step_create(struct step *step, const struct kind *kind, const char *namespace,
                    const json_t *manifest)
{
    return step_write(step, "POST", step_path(step, kind, namespace, NULL), NULL, manifest,
                      manifest);
}

int step_change(struct step *step, json_t *patch)
{
    return step_patch(step, step->object, patch) ? 0 : -1;
}

bool step_event(const struct step *step, const json_t *object, bool warning, const char *reason,
                const char *message)
{
    const char *namespace = field_text(object, "metadata.namespace");
    struct short_text now = time_format(time(NULL));
    scoped_text *shown = text_printable(message, 2000);
    scoped_json *event = json_pack(
        "{sssss{ss}s{ssssssssss*}sssssss{ss}sssssi}", "apiVersion", "v1", "kind", "Event",
        "metadata", "generateName", "stranded-", "involvedObject", "apiVersion",
        field_string(object, "apiVersion"), "kind", field_string(object, "kind"), "name",
        field_string(object, "metadata.name"), "uid", field_string(object, "metadata.uid"),
        "namespace", namespace, "type", warning ? "Warning" : "Normal", "reason", reason, "message",
        shown, "source", "component", "stranded", "firstTimestamp", now.text, "lastTimestamp",
        now.text, "count", 1);
    struct step beside = step_beside(step);
    const char *path = step_path(&beside, &kind_event, text_or(namespace, "default"), NULL);
    if (step_write(&beside, "POST", path, NULL, event, event))
        return true;
    log_message("no Event for %s: %s", field_string(object, "metadata.name"), beside.problem);
    return false;
}
