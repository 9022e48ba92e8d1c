/* Loads the catalogue's entries into structs, and works out what they make of each kind. */
#include "embedded.h"
#include "shape.h"

static LAYOUT(reference_rule, MEMBER(each), MEMBER(path), MEMBER(template), MEMBER(namespace),
              MEMBER(when), MEMBER(unless), MEMBER(pod_spec), MEMBER(home_at), MEMBER(prefix),
              MEMBER(otherwise), MEMBER(except), MEMBER(home), MEMBER(only_blocks_purge),
              MEMBER(group), MEMBER(kind), MEMBER(shared_namespace), MEMBER(replicas),
              MEMBER(autoscaler), MEMBER(revert), MEMBER(count_in_template), MEMBER(scale_set_when),
              MEMBER(leaves));
static LAYOUT(marker, MEMBER(labels), MEMBER(annotations), MEMBER(name));
static LAYOUT(deletion_row, MEMBER(path), MEMBER(is), MEMBER(keeps_data));
const char *const snapshot_fate_names[] = {"", "outlives", "destroyed", "blocks", NULL};
static LAYOUT(snapshot_row, MEMBER(driver), MEMBER(type), ENUM(fate, snapshot_fate_names));
static LAYOUT(home_names, MEMBER(patterns), MEMBER(namespace_labels));
static LAYOUT(catalogue_entry, MEMBER(name), MEMBER(creator), MEMBER(claim_creator),
              MEMBER(stopped), MEMBER(last_used), MEMBER(failed_at), PARTS(claims, reference_rule),
              PARTS(uses, reference_rule), PARTS(stateful_sets, reference_rule),
              PARTS(protects, marker), PARTS(homes, marker), PARTS(storage_roots, marker),
              PARTS(deploys, marker), PARTS(may_deploy, marker), PARTS(operates, marker),
              PARTS(workspace_pods, marker), PART(home_names, home_names));

const struct kind *catalogue_find(const struct catalogue *catalogue, const char *group,
                                  const char *name)
{
    for (size_t i = 0; i < catalogue->count; i++)
        if (text_equal(catalogue->kinds[i].name, name) &&
            text_equal(catalogue->kinds[i].group, text_or(group, "")))
            return &catalogue->kinds[i];
    return NULL;
}

/* Gives the catalogue's copy, which the next new kind may move. */
static struct kind *kind_add(struct catalogue *catalogue, struct kind kind)
{
    const struct kind *known = catalogue_find(catalogue, kind.group, kind.name);
    if (known)
        return (struct kind *)known;
    kind.group = text_or(kind.group, "");
    kind.id =
        pool_format(&catalogue->pool, "%s%s%s", kind.name, *kind.group ? "." : "", kind.group);
    catalogue->kinds = pool_grow(&catalogue->pool, catalogue->kinds, catalogue->count, sizeof kind);
    catalogue->kinds[catalogue->count] = kind;
    return &catalogue->kinds[catalogue->count++];
}

pcre2_code *catalogue_compile(const char *pattern)
{
    int problem = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_ANCHORED | PCRE2_ENDANCHORED, &problem, &offset, NULL);
    return problem == PCRE2_ERROR_HEAP_FAILED ? allocated(code) : code;
}

static struct storage_row storage_row_of(const json_t *given)
{
    const char *pattern = field_text(given, "pattern");
    return (struct storage_row){.source = text_or(field_text(given, "source"), "csi"),
                                .driver = field_text(given, "driver"),
                                .field = text_or(field_text(given, "field"), "volumeHandle"),
                                .pattern = pattern ? catalogue_compile(pattern) : NULL,
                                .store = field_string(given, "store"),
                                .path = field_string(given, "path"),
                                .ignore_case = field_true(given, "ignoreCase"),
                                .weak = field_true(given, "weak")};
}

static void add_globs(struct pool *pool, struct texts *globs, json_t *given)
{
    for_each_item (glob, given)
        *list_add(pool, *globs) = json_string_value(glob);
}

static void entry_add(struct catalogue *catalogue, json_t *given, bool from_user)
{
    struct pool *pool = &catalogue->pool;
    const struct catalogue_entry *entry = FROM_JSON(catalogue_entry, pool, given);
    for_each_item (row, field(given, "keepMarks"))
        *list_add(pool, catalogue->keep_marks) = (struct keep_mark){
            .is_label = field(row, "label"),
            .key = text_or(field_text(row, "label"), field_text(row, "annotation")),
            .value = field_string(row, "value")};
    add_globs(pool, &catalogue->ownership_marks, field(given, "ownershipMarks"));
    add_globs(pool, &catalogue->layer_marks, field(given, "layerMarks"));
    add_globs(pool, &catalogue->search_ignore, field(given, "searchIgnore"));
    add_globs(pool, &catalogue->inventories, field(given, "inventories"));
    add_globs(pool, &catalogue->snapshots, field(given, "snapshots"));
    add_globs(pool, &catalogue->storage_settings, field(given, "storageSettings"));
    for_each_item (row, field(given, "storage"))
        *list_add(pool, catalogue->storage_rows) = storage_row_of(row);
    for_each_item (row, field(given, "onDelete"))
        *list_add(pool, catalogue->on_delete) = *FROM_JSON(deletion_row, pool, row);
    for_each_item (row, field(given, "snapshotDrivers"))
        *list_add(pool, catalogue->snapshot_rows) = *FROM_JSON(snapshot_row, pool, row);
    for_each (marker, entry->workspace_pods)
        *list_add(pool, catalogue->workspace_pods) = *marker;
    for_each (marker, entry->storage_roots)
        *list_add(pool, catalogue->storage_roots) = *marker;
    if (entry->protects.count || entry->homes.count || entry->claim_creator ||
        entry->home_names.namespace_labels)
        *list_add(pool, catalogue->marking) = *entry;
    if (entry->deploys.count || entry->may_deploy.count || entry->operates.count)
        *list_add(pool, catalogue->counting) = *entry;
    if (!field(given, "kind"))
        return;

    struct kind *kind = kind_add(catalogue, (struct kind){.group = field_text(given, "group"),
                                                          .name = field_text(given, "kind")});
    *list_add(pool, kind->entries) = *entry;
    kind->must_resolve |= from_user;
    kind->cluster_scoped |= !kind->version && field_is(given, "scope", "Cluster");
    kind->holds |= field(given, "claims") || field(given, "uses") || field(given, "statefulSets");
    for_each (rule, entry->claims)
        kind->reaches |= rule->namespace != NULL;
    for_each (use, entry->uses) {
        struct kind *used = kind_add(
            catalogue,
            (struct kind){.group = use->group, .name = use->kind, .must_resolve = from_user});
        used->lends = true;
        used->shared |= use->namespace || use->shared_namespace;
    }
}

static void add_policy_labels(struct catalogue *catalogue, json_t *patterns)
{
    const char *key = NULL;
    json_t *unused = NULL;
    json_object_foreach (patterns, key, unused)
        texts_add_once(&catalogue->pool, &catalogue->policy_labels, key);
}

int catalogue_load(struct catalogue *catalogue, const struct policy *policy, struct error *err)
{
    static const struct shape keys[] = {{.key = "platforms",
                                         .test = catalogue_entry_test,
                                         .keys = catalogue_entry_keys,
                                         .list = true},
                                        {0}};
    scoped_text *text = text_format("platforms:\n%s", file_catalogue_yaml);
    scoped_file *file = allocated(fmemopen(text, strlen(text), "r"));
    const json_t *embedded = shape_load(&catalogue->pool, file, keys, err);
    if (!embedded)
        return error_wrap(err, "the built-in catalogue");
    catalogue->is_setting = pool_json(&catalogue->pool, json_object());
    for (const struct kind *const *kind = built_in_kinds; *kind; kind++)
        kind_add(catalogue, **kind);
    for_each_item (entry, field(embedded, "platforms"))
        entry_add(catalogue, entry, false);
    for_each (glob, policy->search_ignore)
        *list_add(&catalogue->pool, catalogue->search_ignore) = *glob;
    catalogue->contact_keys = policy->contact_keys;
    for_each (entry, policy->policies) {
        add_policy_labels(catalogue, entry->match.labels);
        add_policy_labels(catalogue, entry->match.namespace_labels);
    }
    for_each_item (entry, policy->platforms)
        entry_add(catalogue, entry, true);

    for (struct kind *kind = catalogue->kinds; kind < catalogue->kinds + catalogue->count; kind++) {
        kind->required |= kind->holds || kind->must_resolve;
        /* A cluster-wide template holds nothing by itself, only through the objects that use it. */
        if (kind->cluster_scoped && kind->lends)
            kind->holds = kind->reaches;
    }
    return 0;
}

void catalogue_close(struct catalogue *catalogue)
{
    for_each (row, catalogue->storage_rows)
        pcre2_code_free(row->pattern);
    pool_clear(&catalogue->pool);
}

bool catalogue_keeps_data(const struct catalogue *catalogue, json_t *class_or_volume)
{
    for_each (row, catalogue->on_delete) {
        scoped_text *value = scalar_text(path_first(class_or_volume, row->path));
        if (value && glob_matches_caseless(row->is, value))
            return row->keeps_data;
    }
    return false;
}

enum snapshot_fate catalogue_snapshot_fate(const struct catalogue *catalogue, const json_t *class)
{
    for_each (row, catalogue->snapshot_rows)
        if (glob_matches(row->driver, field_string(class, "driver")) &&
            (!row->type || strcasecmp(row->type, field_string(class, "parameters.type")) == 0))
            return row->fate;
    return FATE_UNKNOWN;
}

bool catalogue_is_setting(const struct catalogue *catalogue, const char *key)
{
    const json_t *known = json_object_get(catalogue->is_setting, key);
    if (known)
        return json_is_true(known);
    bool found = false;
    for_each (pattern, catalogue->storage_settings)
        found = found || glob_matches_caseless(*pattern, key);
    json_object_set_new(catalogue->is_setting, key, json_boolean(found));
    return found;
}

const struct kind *catalogue_kind_of(const struct catalogue *catalogue, const json_t *object)
{
    const char *api_version = field_string(object, "apiVersion");
    const char *slash = strchr(api_version, '/');
    scoped_text *group = text_format("%.*s", slash ? (int)(slash - api_version) : 0, api_version);
    const char *name = field_string(object, "kind");
    /* One Event is served under two groups. */
    return catalogue_find(catalogue, text_equal(group, "events.k8s.io") ? "" : group, name);
}

const struct kind *catalogue_find_id(const struct catalogue *catalogue, const char *id)
{
    for (size_t i = 0; i < catalogue->count; i++)
        if (text_equal(catalogue->kinds[i].id, id))
            return &catalogue->kinds[i];
    return NULL;
}

bool catalogue_searches(const struct catalogue *catalogue, const char *id)
{
    return (strchr(id, '.') || text_equal(id, kind_pod_template.id)) &&
           !catalogue_find_id(catalogue, id) && !glob_matches_any(catalogue->search_ignore, id);
}

bool speaks_of_claims(const char *key)
{
    return strcasestr(key, "pvc") || strcasestr(key, "claim");
}

char *catalogue_count_key(const struct kind *kind)
{
    char *key = text_format("count/%s%s%s%s", text_or(kind->resource, kind->name),
                            kind->resource ? "" : "s", *kind->group ? "." : "", kind->group);
    return text_lower(key);
}
