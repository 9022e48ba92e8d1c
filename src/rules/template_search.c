/* Which template a jupyter-k8s Workspace is under, and what it takes from it. */
#include "rule.h"

/* Its own, and the operator's --default-template-namespace, to which `platforms:` can add. */
static struct texts allowed_namespaces(const struct object *workspace)
{
    const struct kind *kind =
        catalogue_find_id(workspace->evaluation->catalogue, kind_jupyter_workspace.id);
    struct texts namespaces = {0};
    *list_add(workspace->pool, namespaces) = workspace->meta.namespace;
    for_each (entry, kind->entries)
        for_each (use, entry->uses)
            if (use->shared_namespace)
                *list_add(workspace->pool, namespaces) = use->shared_namespace;
    return namespaces;
}

static struct template_search found(const struct row *row)
{
    const struct object_spec *spec = FROM_COLUMN(object_spec, row, "spec");
    if (spec->too_large)
        return (struct template_search){.too_large = true};
    const char *name =
        pool_format(row->pool, "%s/%s", row_text(row, "namespace"), row_text(row, "name"));
    return (struct template_search){.name = name, .rules = spec->body};
}

#define REFUSED(pool, ...) ((struct template_search){.problem = pool_format(pool, __VA_ARGS__)})

static struct template_search find_default(const struct object *workspace, struct texts namespaces)
{
    for_each (namespace, namespaces) {
        struct rows defaults = db_rows(workspace->pool, workspace->evaluation->db,
                                       sql_diagnosis_default_templates, ARG(namespace, *namespace));
        if (defaults.count > 1)
            return REFUSED(workspace->pool,
                           "it names no template, and namespace %s has %zu default ones",
                           *namespace, defaults.count);
        if (defaults.count == 1)
            return found(defaults.items);
    }
    return (struct template_search){0};
}

struct template_search template_find(const struct object *workspace)
{
    if (workspace->spec.too_large)
        return (struct template_search){.too_large = true};
    struct texts allowed = allowed_namespaces(workspace);
    const char *name = field_string(workspace->spec.body, "templateRef.name");
    const char *named = field_string(workspace->spec.body, "templateRef.namespace");
    if (!*name)
        return find_default(workspace, allowed);
    if (*named && !texts_have(allowed, named))
        return REFUSED(
            workspace->pool,
            "its template is in namespace %.253s, which is neither its own nor the shared one",
            named);

    struct texts namespaces = {0};
    struct rows places = OBJECT_ROWS(workspace, sql_diagnosis_used);
    for_each (place, places) {
        if (row_flag(place, "found"))
            return found(place);
        if (row_flag(place, "unread"))
            return (struct template_search){.unread = true};
        texts_add_once(workspace->pool, &namespaces, row_text(place, "namespace"));
    }
    scoped_text *tried = texts_join(namespaces, " or ");
    return REFUSED(workspace->pool, "there is no template %.253s in namespace %s", name,
                   text_or(tried, workspace->meta.namespace));
}

static void fill(json_t *target, const char *key, json_t *value)
{
    if (!field(target, key))
        set_copy(target, key, value);
}

json_t *template_apply_defaults(const struct object *workspace, const json_t *rules)
{
    const json_t *given = workspace->spec.body;
    json_t *spec = json_is_object(given) ? json_deep_copy(given) : json_object();
    fill(spec, "resources", field(rules, "defaultResources"));
    fill(spec, "initContainers", field(rules, "defaultInitContainers"));
    fill(spec, "idleShutdown", field(rules, "defaultIdleShutdown"));
    if (!field(spec, "storage") && field(rules, "primaryStorage.defaultSize"))
        json_object_set_new(spec, "storage", json_object());
    fill(field(spec, "storage"), "size", field(rules, "primaryStorage.defaultSize"));
    fill(field(spec, "storage"), "storageClassName",
         field(rules, "primaryStorage.defaultStorageClassName"));
    return pool_json(workspace->pool, spec);
}
