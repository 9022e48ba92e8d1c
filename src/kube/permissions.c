/* Asks the API server whether each request of a scan and of a clean would be allowed. */
#include "kube.h"

const char *const purpose_names[] = {"scan", "clean", NULL};

struct surveyor {
    struct pool *pool;
    struct survey *survey;
    struct texts namespaces;
};

static void add_need(const struct surveyor *surveyor, struct need need, bool namespaced)
{
    size_t count = namespaced ? surveyor->namespaces.count : 0;
    for (size_t i = 0; i == 0 || i < count; i++) {
        need.namespace = count ? surveyor->namespaces.items[i] : NULL;
        *list_add(surveyor->pool, surveyor->survey->needs) = need;
    }
}

static void add_grant(const struct surveyor *surveyor, const struct grant *grant)
{
    const struct kind *kind = grant->kind;
    struct need need = {
        .purpose = PURPOSE_CLEAN,
        .group = kind->group,
        .resource = grant->subresource
                        ? pool_format(surveyor->pool, "%s/%s", kind->resource, grant->subresource)
                        : kind->resource};
    scoped_text *verbs = text_format("%s", grant->verbs);
    for (char *rest = verbs, *verb; (verb = strsep(&rest, " "));) {
        bool known = false;
        for_each (other, surveyor->survey->needs)
            known |= other->purpose == need.purpose && text_equal(other->verb, verb) &&
                     text_equal(other->resource, need.resource) &&
                     text_equal(other->group, need.group);
        need.verb = pool_copy(surveyor->pool, verb);
        if (!known)
            add_need(surveyor, need, !kind->cluster_scoped || kind_is(kind, &kind_namespace));
    }
}

static bool can_revert_through(const struct kind *kind)
{
    for_each (entry, kind->entries)
        for_each (rule, entry->stateful_sets)
            if (rule->revert)
                return true;
    return false;
}

/* This mirrors what a scan with -n asks for, and what it can do without. */
static void add_kind(const struct surveyor *surveyor, const struct kind *kind,
                     const struct endpoint *endpoint)
{
    bool narrowed = surveyor->namespaces.count > 0;
    bool by_name = narrowed && kind_is(kind, &kind_namespace);
    bool own = by_name || (endpoint->namespaced && !kind->reaches);
    struct need need = {.purpose = PURPOSE_SCAN,
                        .verb = by_name ? "get" : "list",
                        .group = kind->group,
                        .resource = pool_copy(surveyor->pool, endpoint->resource),
                        .required = kind->required &&
                                    (!narrowed || own || kind->holds || kind->must_resolve)};
    add_need(surveyor, need, own);
    need.required = false;
    if (narrowed && own && kind->shared && !by_name)
        add_need(surveyor, need, false);
    /* Whatever uses a volume may be in another namespace. */
    need.purpose = PURPOSE_CLEAN;
    if (narrowed && own && kind->holds && !kind->shared && !by_name)
        add_need(surveyor, need, false);
    if (can_revert_through(kind)) {
        need.verb = "get";
        add_need(surveyor, need, endpoint->namespaced);
        need.verb = "patch";
        add_need(surveyor, need, endpoint->namespaced);
    }
}

static struct http_request review(struct pool *pool, const char *path, const json_t *question)
{
    return (struct http_request){.method = "POST",
                                 .path = path,
                                 .body = pool_take(pool, json_dumps(question, JSON_COMPACT))};
}

static struct http_request access_review(struct pool *pool, const struct need *need)
{
    const char *resource = need->resource;
    size_t length = strcspn(resource, "/");
    scoped_json *question = json_pack(
        "{sssss{s{ssssss%ssss}}}", "apiVersion", "authorization.k8s.io/v1", "kind",
        "SelfSubjectAccessReview", "spec", "resourceAttributes", "verb", need->verb, "group",
        need->group, "resource", resource, length, "subresource",
        resource + length + (resource[length] == '/'), "namespace", text_or(need->namespace, ""));
    return review(pool, HTTP_ACCESS_REVIEW, question);
}

static int take_review(void *survey, size_t index, const struct http_response *response,
                       struct error *err)
{
    struct need *need = &((struct survey *)survey)->needs.items[index];
    log_progress("asking about %s", need->resource);
    scoped_json *answer = http_parse(response, HTTP_ACCESS_REVIEW, err);
    if (!answer)
        return error_wrap(err, "asking what is allowed");
    if (!field_is(answer, "kind", "SelfSubjectAccessReview"))
        return error_set(err, "asking what is allowed: the answer is no SelfSubjectAccessReview");
    need->allowed = field_true(answer, "status.allowed");
    return 0;
}

static void survey_kind(const struct surveyor *surveyor, const struct connection *connection,
                        const struct kind *kind)
{
    struct endpoint endpoint;
    struct error problem = {"the configuration names it, but the server has no such kind"};
    enum presence presence =
        discovery_locate(connection->http, connection->groups, kind, &endpoint, &problem);
    if (presence == PRESENCE_SERVED) {
        add_kind(surveyor, kind, &endpoint);
        const char *name = kind->entries.count ? kind->entries.items[0].name : NULL;
        if (!kind->version)
            texts_add_once(surveyor->pool, &surveyor->survey->platforms, text_or(name, kind->id));
    } else if (presence == PRESENCE_UNKNOWN || kind->must_resolve) {
        *list_add(surveyor->pool, surveyor->survey->problems) =
            pool_format(surveyor->pool, "%s: %s", kind->id, problem.message);
    }
}

const struct survey *permissions_survey(struct pool *pool, const struct connection *connection,
                                        const struct catalogue *catalogue, struct texts namespaces,
                                        struct grant_list cleaning, struct error *err)
{
    struct surveyor surveyor = {pool, pool_alloc(pool, sizeof(struct survey)), namespaces};
    for (size_t i = 0; i < catalogue->count; i++)
        survey_kind(&surveyor, connection, &catalogue->kinds[i]);
    struct searchables searched = discovery_searchable(pool, connection, catalogue);
    for_each (each, searched) {
        struct need need = {.purpose = PURPOSE_SCAN,
                            .verb = "list",
                            .group = each->kind.group,
                            .resource = each->endpoint.resource,
                            .searched = each->kind.id};
        if (!each->problem)
            add_need(&surveyor, need, false);
    }
    for_each (grant, cleaning)
        add_grant(&surveyor, grant);
    struct http_requests reviews = {0};
    for_each (need, surveyor.survey->needs)
        *list_add(pool, reviews) = access_review(pool, need);
    if (http_send_each(connection->http, reviews, take_review, surveyor.survey, err) < 0)
        return NULL;
    struct searchables unlisted = {0};
    for_each (each, searched) {
        bool denied = each->problem;
        for_each (need, surveyor.survey->needs)
            denied |= need->searched == each->kind.id && !need->allowed;
        if (denied)
            *list_add(pool, unlisted) = *each;
    }
    schema_fetch(connection, unlisted);
    for_each (each, unlisted)
        if (schema_may_name_claim(connection, each))
            *list_add(pool, surveyor.survey->unsearched) = each->kind.id;
    return surveyor.survey;
}

json_t *permissions_identity(const struct connection *connection, struct error *err)
{
    scoped_json *question =
        json_pack("{ssss}", "apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview");
    scoped_pool pool = {0};
    struct http_request request = review(&pool, HTTP_IDENTITY_REVIEW, question);
    scoped_json *answer = http_send_json(connection->http, &request, NULL, err);
    if (answer && !field(answer, "status.userInfo.username"))
        error_write(err, "the answer names no user");
    return field(answer, "status.userInfo.username") ? json_incref(field(answer, "status.userInfo"))
                                                     : NULL;
}
