#include "permissions.h"

#include "discovery.h"
#include "field.h"
#include "log.h"
#include "text.h"

#include <string.h>

static const struct {
    const char *group;
    const char *resource;
    const char *verbs;
    bool namespaced;
} cleaning[] = {
    {"", "persistentvolumeclaims", "get patch delete create", true},
    {"", "persistentvolumes", "get patch", false},
    {"", "events", "create", true},
    {"", "namespaces", "get", true},
    {"", "pods", "get", true},
    {"", "pods/resize", "patch", true},
    {"apps", "statefulsets", "get", true},
    {"apps", "statefulsets/scale", "patch", true},
};

struct survey {
    json_t *needs;
    json_t *namespaces;
};

static void add_need(const struct survey *survey, json_t *need, bool namespaced)
{
    for_each_item (namespace, namespaced ? survey->namespaces : NULL) {
        json_t *own = json_copy(need);
        json_object_set(own, "namespace", namespace);
        json_array_append_new(survey->needs, own);
    }
    if (!namespaced || json_array_size(survey->namespaces) == 0)
        json_array_append(survey->needs, need);
    json_decref(need);
}

static json_t *need_of(const char *purpose, const char *verb, const char *group,
                       const char *resource, bool required)
{
    return json_pack("{sssssssssnsb}", "purpose", purpose, "verb", verb, "group", group, "resource",
                     resource, "namespace", "required", required);
}

static bool drives_sets(const struct kind *kind)
{
    for_each_item (entry, kind->entries)
        for_each_item (rule, field(entry, "statefulSets"))
            if (field_true(rule, "revert"))
                return true;
    return false;
}

/* This mirrors what a scan with -n asks for, and what it can do without. */
static void add_kind(const struct survey *survey, const struct kind *kind,
                     const struct endpoint *endpoint)
{
    bool narrowed = json_array_size(survey->namespaces) > 0;
    if (narrowed && text_equal(kind->id, "Namespace")) {
        add_need(survey, need_of("scan", "get", "", endpoint->resource, true), true);
        return;
    }
    bool own = endpoint->namespaced && !kind->reaches;
    bool required = kind->required && (!narrowed || own || kind->holds || kind->must_resolve);
    add_need(survey, need_of("scan", "list", kind->group, endpoint->resource, required), own);
    if (narrowed && own && kind->shared)
        add_need(survey, need_of("scan", "list", kind->group, endpoint->resource, false), false);
    if (drives_sets(kind)) {
        add_need(survey, need_of("clean", "get", kind->group, endpoint->resource, false),
                 endpoint->namespaced);
        add_need(survey, need_of("clean", "patch", kind->group, endpoint->resource, false),
                 endpoint->namespaced);
    }
}

static json_t *review(const struct connection *connection, const char *path, const json_t *question,
                      struct error *err)
{
    scoped_text *body = json_dumps(question, JSON_COMPACT);
    return http_send_json(connection->http,
                          &(struct http_request){.method = "POST", .path = path, .body = body},
                          NULL, err);
}

static int ask(const struct connection *connection, json_t *need, struct error *err)
{
    const char *resource = field_string(need, "resource");
    size_t length = strcspn(resource, "/");
    log_progress("asking about %s", resource);
    scoped_json *question =
        json_pack("{sssss{s{ssssss%ssss}}}", "apiVersion", "authorization.k8s.io/v1", "kind",
                  "SelfSubjectAccessReview", "spec", "resourceAttributes", "verb",
                  field_string(need, "verb"), "group", field_string(need, "group"), "resource",
                  resource, length, "subresource", resource + length + (resource[length] == '/'),
                  "namespace", field_string(need, "namespace"));
    scoped_json *answer = review(connection, HTTP_ACCESS_REVIEW, question, err);
    if (!answer)
        return error_wrap(err, "asking what is allowed");
    if (!field_is(answer, "kind", "SelfSubjectAccessReview"))
        return error_set(err, "asking what is allowed: the answer is no SelfSubjectAccessReview");
    return json_object_set_new(need, "allowed", json_boolean(field_true(answer, "status.allowed")));
}

static void survey_kind(json_t *result, const struct survey *survey,
                        const struct connection *connection, const struct kind *kind)
{
    struct endpoint endpoint;
    struct error problem;
    enum presence presence =
        discovery_locate(connection->http, connection->groups, kind, &endpoint, &problem);
    if (presence == PRESENCE_SERVED) {
        add_kind(survey, kind, &endpoint);
        const char *name = text_or(field_text(json_array_get(kind->entries, 0), "name"), kind->id);
        if (!kind->version && !array_has_text(field(result, "platforms"), name))
            json_array_append_new(field(result, "platforms"), json_string(name));
    } else if (presence == PRESENCE_UNKNOWN || kind->must_resolve) {
        scoped_json *entry = json_object();
        set_format(entry, "text", "%s: %s", kind->id,
                   presence == PRESENCE_UNKNOWN
                       ? problem.message
                       : "the configuration names it, but the server has no such kind");
        json_array_append(field(result, "problems"), field(entry, "text"));
    }
}

json_t *permissions_survey(const struct connection *connection, const struct catalogue *catalogue,
                           json_t *namespaces, struct error *err)
{
    scoped_json *result = json_pack("{s[]s[]s[]}", "needs", "platforms", "problems");
    struct survey survey = {field(result, "needs"), namespaces};
    for (size_t i = 0; i < catalogue->count; i++)
        survey_kind(result, &survey, connection, &catalogue->kinds[i]);
    for (size_t i = 0; i < COUNT_OF(cleaning); i++) {
        scoped_text *verbs = text_format("%s", cleaning[i].verbs);
        for (char *rest = verbs, *verb; (verb = strsep(&rest, " "));)
            add_need(&survey,
                     need_of("clean", verb, cleaning[i].group, cleaning[i].resource, false),
                     cleaning[i].namespaced);
    }
    for_each_item (need, survey.needs)
        if (ask(connection, need, err) < 0)
            return NULL;
    return json_incref(result);
}

json_t *permissions_identity(const struct connection *connection, struct error *err)
{
    scoped_json *question =
        json_pack("{ssss}", "apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview");
    scoped_json *answer = review(connection, HTTP_IDENTITY_REVIEW, question, err);
    if (answer && !field(answer, "status.userInfo.username"))
        error_write(err, "the answer names no user");
    return field(answer, "status.userInfo.username") ? json_incref(field(answer, "status.userInfo"))
                                                     : NULL;
}
