/* Which template a jupyter-k8s Workspace is under, and what it takes from it. */
#include "workspace.h"

#include "embedded.h"
#include "field.h"
#include "text.h"

/*
 * The operator's --default-template-namespace: the catalogue has it, and `platforms:` can add one.
 */
static json_t *shared_namespaces(const struct judge *judge)
{
    json_t *namespaces = json_array();
    for_each_item (entry,
                   catalogue_find(judge->catalogue, "workspace.jupyter.org", "Workspace")->entries)
        for_each_item (use, field(entry, "uses"))
            json_array_append(namespaces, field(use, "sharedNamespace"));
    return namespaces;
}

static struct template_search find_default(const struct judge *judge, const json_t *workspace)
{
    scoped_json *namespaces = shared_namespaces(judge);
    json_array_insert(namespaces, 0, field(workspace, "namespace"));
    for_each_item (namespace, namespaces) {
        scoped_json *key = json_pack("{sO}", "namespace", namespace);
        scoped_json *defaults = db_rows(judge->db, sql_diagnosis_default_templates, key);
        if (json_array_size(defaults) > 1)
            return (struct template_search){
                .problem =
                    text_format("it names no template, and namespace %s has %zu default ones",
                                json_string_value(namespace), json_array_size(defaults))};
        if (json_array_size(defaults) == 1)
            return (struct template_search){.found = json_incref(json_array_get(defaults, 0))};
    }
    return (struct template_search){0};
}

struct template_search template_find(const struct judge *judge, json_t *workspace)
{
    if (field(workspace, "aside.tooLarge"))
        return (struct template_search){.too_large = true};
    const char *name = field_text(workspace, "aside.spec.templateRef.name");
    if (text_is_empty(name))
        return find_default(judge, workspace);
    const char *named = field_string(workspace, "aside.spec.templateRef.namespace");
    scoped_json *shared = shared_namespaces(judge);
    if (*named && !field_is(workspace, "namespace", named) && !array_has_text(shared, named))
        return (struct template_search){
            .problem = text_format(
                "its template is in namespace %.253s, which is neither its own nor the shared one",
                named)};

    scoped_text *places = NULL;
    for_each_row (place, judge->db, sql_diagnosis_used, workspace) {
        if (field(place, "aside.tooLarge"))
            return (struct template_search){.too_large = true};
        if (field_true(place, "found"))
            return (struct template_search){.found = json_incref(place)};
        if (field_true(place, "unread"))
            return (struct template_search){0};
        if (!text_ends_with(places, field_string(place, "namespace")))
            text_append(&places, " or ", "%s", field_string(place, "namespace"));
    }
    return (struct template_search){
        .problem = text_format("there is no template %.253s in namespace %s", name,
                               text_or(places, field_string(workspace, "namespace")))};
}

void template_search_drop(struct template_search *search)
{
    json_decref(search->found);
    free(search->problem);
}

static void fill(json_t *target, const char *key, json_t *value)
{
    if (!field(target, key))
        set_copy(target, key, value);
}

json_t *template_apply_defaults(const json_t *workspace, const json_t *template)
{
    const json_t *given = field(workspace, "aside.spec");
    const json_t *rules = field(template, "aside.spec");
    json_t *spec = json_is_object(given) ? json_deep_copy(given) : json_object();
    fill(spec, "resources", field(rules, "defaultResources"));
    fill(spec, "initContainers", field(rules, "defaultInitContainers"));
    fill(spec, "idleShutdown", field(rules, "defaultIdleShutdown"));
    if (!field(spec, "storage") && field(rules, "primaryStorage.defaultSize"))
        json_object_set_new(spec, "storage", json_object());
    fill(field(spec, "storage"), "size", field(rules, "primaryStorage.defaultSize"));
    fill(field(spec, "storage"), "storageClassName",
         field(rules, "primaryStorage.defaultStorageClassName"));
    return spec;
}
