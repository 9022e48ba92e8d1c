/* The sink that a source fills: each object becomes a row of `scanned`, and its references. */
#include "admission.h"
#include "embedded.h"
#include "facts.h"

struct snapshot_sink {
    struct sink sink;
    const struct snapshot_request *request;
    size_t object_count;
    struct sayings sayings;
};

static struct db *db_of(const struct sink *sink)
{
    return ((const struct snapshot_sink *)sink)->request->db;
}

/* A manifest that was written by hand has no uid, and its name has to do. */
static struct object_meta meta_of(struct pool *pool, const struct kind *kind, const json_t *object)
{
    const char *name = field_string(object, "metadata.name");
    const char *namespace = kind->cluster_scoped ? "" : field_string(object, "metadata.namespace");
    const char *uid = field_string(object, "metadata.uid");
    return (struct object_meta){kind_is(kind, &kind_namespace) ? name : namespace, name,
                                *uid ? uid
                                     : pool_format(pool, "%s/%s/%s", kind->id, namespace, name)};
}

/* The ownerReference says whose part an object is; without one, the operators' labels do. */
static struct owner_reference controller_of(const struct scanned *scanned)
{
    static const struct {
        const struct kind *kind;
        const char *label;
    } workspaces[] = {{&kind_notebook, "notebook-name"},
                      {&kind_kubeflow_workspace, "notebooks.kubeflow.org/workspace-name"},
                      {&kind_jupyter_workspace, "workspace.jupyter.org/workspace-name"}};
    const json_t *owner = facts_controller(scanned->object);
    const struct kind *kind = owner ? catalogue_kind_of(scanned->catalogue, owner) : NULL;
    const char *name = kind ? field_text(owner, "name") : NULL;
    /* A dump may lack the ReplicaSet between a pod and its workspace, so a pod's label wins. */
    bool by_label = kind_is(scanned->kind, &kind_pod)
                        ? !owner || field_is(owner, "kind", kind_replica_set.name)
                        : !owner && text_equal(scanned->kind->group, "apps");
    for (size_t i = 0; i < COUNT_OF(workspaces) && by_label; i++) {
        const char *workspace = json_string_value(label_get(scanned->object, workspaces[i].label));
        kind = workspace ? workspaces[i].kind : kind;
        name = text_or(workspace, name);
    }
    return (struct owner_reference){.kind = kind ? kind->id : NULL, .name = text_or(name, NULL)};
}

static bool purge_may_follow(const struct snapshot_request *request,
                             const struct volume_facts *volume)
{
    return volume->claim.uid && scope_covers(request->scope, volume->claim.namespace) &&
           (volume->quarantine.claim.uid || request->outside_claims == OUTSIDE_CLAIMS_FOR_BOUND);
}

static bool hides_name_of_claim(const struct scanned *scanned)
{
    bool hides = strstr(scanned->meta.name, REDACTED);
    for_each_item (template, field(scanned->object, "spec.volumeClaimTemplates"))
        hides |= strstr(field_string(template, "metadata.name"), REDACTED) != NULL;
    return hides;
}

static void store(struct snapshot_sink *snapshot, const struct scanned *scanned)
{
    const struct snapshot_request *request = snapshot->request;
    const char *name = scanned->meta.name;
    size_t stem_length = 0;
    struct optional ordinal = {0};
    ordinal.known = ordinal_split(name, &stem_length, &ordinal.value);
    scoped_text *stem = ordinal.known ? allocated(strndup(name, stem_length)) : NULL;
    struct object_facts marks = marks_of_object(scanned);
    bool cut = false;
    json_t *facts = bound_facts(scanned, pool_json(scanned->pool, facts_of(scanned, &marks)), &cut);
    json_t *spec = bound_spec(
        scanned, pool_json(scanned->pool, admission_spec_of(scanned->kind, scanned->object,
                                                            request->proposals != NULL)));
    if (kind_is(scanned->kind, &kind_volume))
        spec = pool_json(scanned->pool, storage_names(scanned->catalogue, scanned->object));
    /* What was left out may have been an owner, a claim template or a limit. */
    bool names_claim =
        kind_is(scanned->kind, &kind_claim) || kind_is(scanned->kind, &kind_stateful_set);
    if ((names_claim && (cut || hides_name_of_claim(scanned))) ||
        (cut && (kind_is(scanned->kind, &kind_quota) || kind_is(scanned->kind, &kind_limit_range))))
        db_run(scanned->db, sql_snapshot_unreadable_object, ARG(kind, scanned->kind->id),
               ARGS(object_meta, &scanned->meta),
               ARG(why, pool_format(scanned->pool, "%s %s cannot be understood (%s)",
                                    scanned->kind->name, name,
                                    cut ? "it has a list that is too large"
                                        : "a name in it was redacted")));
    struct owner_reference controller = controller_of(scanned);
    db_run(scanned->db, sql_snapshot_object, ARG(kind, scanned->kind->id),
           ARGS(object_meta, &scanned->meta), ARG(stem, stem), ARG(ordinal, ordinal),
           ARG(facts, facts), ARG(spec, spec), ARG(controller_kind, controller.kind),
           ARG(controller, controller.name),
           ARG(version, field_text(scanned->object, "metadata.resourceVersion")));
    if (kind_is(scanned->kind, &kind_claim))
        search_index_claim(scanned);
    else if (kind_is(scanned->kind, &kind_volume))
        search_index_volume(scanned);
    else if (kind_is(scanned->kind, &kind_stateful_set))
        search_index_set(scanned);
    for_each (pattern, marks.home_names)
        db_run(scanned->db, sql_snapshot_home_name, ARG(namespace, name), ARG(pattern, *pattern));
    snapshot->sink.wants_volume_events |=
        request->looks_around && kind_is(scanned->kind, &kind_volume) &&
        volume_is_being_destroyed(scanned->object) &&
        scope_covers(request->scope, field_text(scanned->object, "spec.claimRef.namespace"));
    if (request->outside_claims != OUTSIDE_CLAIMS_NEVER &&
        (kind_is(scanned->kind, &kind_volume) || kind_is(scanned->kind, &kind_content)) &&
        !snapshot->sink.wants_outside_claims)
        snapshot->sink.wants_outside_claims =
            purge_may_follow(request, FROM_JSON(volume_facts, scanned->pool, facts));
}

static void record_attachment(const struct scanned *scanned)
{
    const json_t *attachment = scanned->object;
    const char *volume = field_text(attachment, "spec.source.persistentVolumeName");
    if (volume && field_true(attachment, "status.attached"))
        db_run(scanned->db, sql_snapshot_attachment, ARG(volume, volume),
               ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta),
               ARG(node, field_string(attachment, "spec.nodeName")));
}

static void record_references(struct snapshot_sink *snapshot, const struct scanned *scanned)
{
    sayings_add(&snapshot->sayings, scanned);
    if (scanned->kind->searched) {
        search_object(scanned, NULL);
        dormancy_record(scanned);
    } else {
        references_record(scanned);
    }
}

static void record_pods(struct snapshot_sink *snapshot, const struct scanned *scanned)
{
    const struct snapshot_request *request = snapshot->request;
    bool in_scope = scope_covers(request->scope, scanned->meta.namespace);
    if (request->weighs_nodes && seating_record(scanned, request->proposals) && in_scope) {
        snapshot->sink.wants_nodes = true;
        snapshot->sink.wants_queue_events |=
            kind_is(scanned->kind, &kind_pod) && !request->proposals;
    }
    if (!in_scope || scanned->kind->cluster_scoped)
        return;
    ownership_record(scanned);
    if (kind_is(scanned->kind, request->rescaled_kind) &&
        text_equal(scanned->meta.name, request->rescaled) &&
        json_array_size(request->proposals) == 0) {
        json_t *copy = json_deep_copy(scanned->object);
        json_object_del(copy, "status");
        set_text(copy, "apiVersion", "apps/v1");
        set_text(copy, "kind", scanned->kind->name);
        set_int(field(copy, "spec"), "replicas", request->replicas);
        json_array_append_new(request->proposals, copy);
    }
}

static int take(struct sink *sink, const struct kind *kind, json_t *object, struct error *err)
{
    struct snapshot_sink *snapshot = (struct snapshot_sink *)sink;
    log_progress("reading %s: %zu objects so far", text_or(kind->resource, kind->id),
                 ++snapshot->object_count);
    if (kind_is(kind, &kind_event)) {
        event_record(db_of(sink), sink->scope, object);
        return 0;
    }
    /* No object of a kind that is only searched may fail a scan. */
    if (kind->searched && (!*field_string(object, "metadata.name") ||
                           (!kind->cluster_scoped && !*field_string(object, "metadata.namespace"))))
        return 0;
    if (!*field_string(object, "metadata.name"))
        return error_set(err, "a %s has no metadata.name, or one that is not text", kind->name);
    if (field(object, "metadata.namespace") && !field_text(object, "metadata.namespace"))
        return error_set(err, "the namespace of %s %s is not text; put it in quotes", kind->name,
                         field_string(object, "metadata.name"));

    scoped_pool pool = {0};
    struct scanned scanned = {&pool, db_of(sink), sink->catalogue,
                              kind,  object,      meta_of(&pool, kind, object)};
    if (kind_is(kind, &kind_attachment)) {
        record_attachment(&scanned);
        return 0;
    }
    if (kind_is(kind, &kind_definition)) {
        db_run(scanned.db, sql_snapshot_definition, ARGS(object_meta, &scanned.meta),
               ARG(created, field_time(object, "metadata.creationTimestamp")));
        return 0;
    }
    record_pods(snapshot, &scanned);
    if (kind->on_demand && !kind->must_resolve)
        return 0;
    /* From outside the scope, an object can still hold or know a claim inside it. */
    if (!facts_is_own_snapshot(&scanned))
        record_references(snapshot, &scanned);
    if (kind->searched ? kind_is(kind, &kind_content) || kind_is(kind, &kind_snapshot_class)
                       : kind->shared || scope_covers(sink->scope, scanned.meta.namespace))
        store(snapshot, &scanned);
    return 0;
}

static void list(struct sink *sink, enum list_step step)
{
    static const char *const statements[] = {[LIST_BEGIN] = sql_snapshot_begin_list,
                                             [LIST_DISCARD] = sql_snapshot_discard_list,
                                             [LIST_END] = sql_snapshot_end_list};
    db_run(db_of(sink), statements[step]);
}

/* Where a failed list makes unheld claims unknown: "" for everywhere, NULL for nowhere. */
static const char *hides_holders_in(const struct kind *kind, const char *namespace)
{
    if (kind->reaches)
        return "";
    return kind->holds && !text_equal(namespace, OTHER_NAMESPACES) ? namespace : NULL;
}

static void cover(struct sink *sink, const struct kind *kind, const char *namespace,
                  enum coverage_status status, const char *problem)
{
    const char *hides = problem ? hides_holders_in(kind, namespace) : NULL;
    /* With -n, a refusal outside matters only once a verdict turns out to depend on it. */
    bool outside = status == COVERAGE_REFUSED && sink->scope->named.count > 0 && !hides &&
                   !kind->must_resolve &&
                   (kind->cluster_scoped || text_equal(namespace, OTHER_NAMESPACES));
    if (problem)
        log_message("%s", problem);
    db_run(db_of(sink), sql_snapshot_coverage, ARG(topic, kind->id), ARG(namespace, namespace),
           ARG(status, coverage_status_names[status]), ARG(error, problem),
           ARG(required, problem && kind->required && !outside), ARG(hides_holders_in, hides));
}

static LAYOUT(search_coverage, MEMBER(kind), MEMBER(namespace), MEMBER(error), MEMBER(rule),
              MEMBER(may_name_claim));

static void cover_search(struct sink *sink, const struct search_coverage *coverage)
{
    db_run(db_of(sink), sql_snapshot_search_coverage, ARGS(search_coverage, coverage));
}

static void cover_nodes(struct sink *sink, bool whole, const char *problem)
{
    db_run(db_of(sink), sql_snapshot_node_coverage, ARG(whole, whole), ARG(problem, problem));
}

static void skip_file(struct sink *sink, const char *path)
{
    db_run(db_of(sink), sql_snapshot_skipped_file, ARG(path, path));
}

static int check(struct sink *sink, struct error *err)
{
    return db_check(db_of(sink), err) < 0 ? error_wrap(err, "the temporary database") : 0;
}

int snapshot_take(const struct snapshot_request *request, struct source *source, struct error *err)
{
    scoped_file *spool = spool_open(err);
    if (!spool)
        return -1;
    struct snapshot_sink snapshot = {.request = request,
                                     .sayings.spool = spool,
                                     .sink = {.catalogue = request->catalogue,
                                              .scope = request->scope,
                                              .holders_only = request->holders_only,
                                              .pods_optional = request->proposals != NULL,
                                              .looks_around = request->looks_around,
                                              .abridge = facts_abridge,
                                              .take = take,
                                              .list = list,
                                              .cover = cover,
                                              .cover_search = cover_search,
                                              .cover_nodes = cover_nodes,
                                              .wants_nodes = request->proposals != NULL,
                                              .skip_file = skip_file,
                                              .check = check}};
    snapshot_set_scope(request->db, request->scope);
    /* A dump has no lists of its own, and each row would be a transaction. */
    bool is_dump = source->origin.source == SOURCE_DUMP;
    if (is_dump)
        list(&snapshot.sink, LIST_BEGIN);
    if (source->read(source, &snapshot.sink, err) < 0)
        return -1;
    for_each_item (object, request->proposals) {
        scoped_pool pool = {0};
        const struct kind *kind = catalogue_kind_of(request->catalogue, object);
        struct object_meta meta = meta_of(&pool, kind, object);
        db_run(request->db, sql_check_propose, ARG(kind, kind->id), ARGS(object_meta, &meta));
        if (take(&snapshot.sink, kind, object, err) < 0)
            return -1;
    }
    if (!is_dump)
        list(&snapshot.sink, LIST_BEGIN);
    db_run(request->db, sql_working_indexes);
    int outcome = traces_find(request->db, spool, err);
    list(&snapshot.sink, LIST_END);
    return outcome;
}
