/* Could a kind that cannot be listed name a claim? Any user may read the schemas that say so. */
#include "kube.h"

/* `followed` has the references that were followed already. */
static bool has_room_for_claim(json_t *schemas, json_t *part, json_t *followed)
{
    const char *text = text_or(json_string_value(part), "");
    if (strcasestr(text, "pvc") || strcasestr(text, "volumeclaim") ||
        text_equal(text, DOCUMENT_TOO_DEEP) ||
        field_true(part, "x-kubernetes-preserve-unknown-fields"))
        return true;
    const char *reference = strrchr(field_string(part, "$ref"), '/');
    if (reference && !strstr(reference, ".apis.meta.") && !json_object_get(followed, reference)) {
        json_t *target = json_object_get(schemas, reference + 1);
        set_flag(followed, reference, true);
        if (!target || has_room_for_claim(schemas, target, followed))
            return true;
    }
    for_each_item (item, part)
        if (has_room_for_claim(schemas, item, followed))
            return true;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (part, key, value) {
        bool is_type =
            text_equal(key, "x-kubernetes-group-version-kind") || text_equal(key, "$ref");
        if (speaks_of_claims(key) || strcasestr(key, "volume") || strcasestr(key, "scaleTarget") ||
            (!is_type && has_room_for_claim(schemas, value, followed)))
            return true;
    }
    return false;
}

static int note_harmless_kinds(void *harmless, json_t *document, struct error *err)
{
    (void)err;
    json_t *schemas = field(document, "components.schemas");
    const char *name = NULL;
    json_t *schema = NULL;
    json_object_foreach (schemas, name, schema) {
        for_each_item (type, field(schema, "x-kubernetes-group-version-kind")) {
            scoped_json *followed = json_object();
            scoped_text *id =
                text_format("%s.%s", field_string(type, "kind"), field_string(type, "group"));
            set_flag(harmless, id,
                     field(schema, "properties") && !has_room_for_claim(schemas, schema, followed));
        }
    }
    return 0;
}

static int refuse_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    (void)context, (void)item, (void)head;
    return error_set(err, "a list, where a schema should be");
}

struct fetched {
    LIST(json_t *) harmless; /* for each request */
};

/* A schema that cannot be read vouches for nothing. */
static int take_schema(void *context, size_t index, const struct http_response *response,
                       struct error *err)
{
    const struct fetched *fetched = context;
    struct document_visitor visitor = {refuse_item, note_harmless_kinds,
                                       .context = fetched->harmless.items[index]};
    if (response)
        document_read_json(response->body, &visitor, err);
    return 0;
}

static bool is_always_needed(const struct searchable *searchable)
{
    return kind_is(&searchable->kind, &kind_definition) ||
           kind_is(&searchable->kind, &kind_attachment) ||
           kind_is(&searchable->kind, &kind_pod_template);
}

void schema_fetch(const struct connection *connection, struct searchables kinds)
{
    scoped_pool pool = {0};
    struct http_requests requests = {0};
    struct fetched fetched = {0};
    for_each (each, kinds) {
        const char *prefix = each->endpoint.prefix;
        if (each->problem || is_always_needed(each) ||
            json_object_get(connection->harmless_kinds, prefix))
            continue;
        json_t *harmless = json_object();
        json_object_set_new(connection->harmless_kinds, prefix, harmless);
        *list_add(&pool, fetched.harmless) = harmless;
        *list_add(&pool, requests) = (struct http_request){
            .path = pool_format(&pool, "/openapi/v3%s", prefix), .impatient = true};
    }
    struct error unused;
    http_send_each(connection->http, requests, take_schema, &fetched, &unused);
}

bool schema_may_name_claim(const struct connection *connection, const struct searchable *searchable)
{
    if (kind_is(&searchable->kind, &kind_snapshot_class))
        return false;
    json_t *harmless = json_object_get(connection->harmless_kinds, searchable->endpoint.prefix);
    return searchable->problem || is_always_needed(searchable) ||
           !json_object_get(harmless, searchable->kind.id);
}
