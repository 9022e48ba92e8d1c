#include "intake.h"

#include "aside.h"
#include "embedded.h"
#include "facts.h"
#include "field.h"
#include "functions.h"
#include "log.h"
#include "member.h"
#include "references.h"
#include "scope.h"
#include "text.h"

void intake_prepare(struct db *db)
{
    functions_define(db);
    db_run(db, sql_intake_create, NULL);
}

static void take_event(struct intake *intake, const json_t *object)
{
    scoped_json *event = facts_of_event(object);
    if (event && scope_covers(intake->scope, field_text(event, "namespace")))
        db_run(intake->db, sql_intake_event, event);
}

/* A manifest that was written by hand has no uid, and its name has to do. */
static json_t *identity_of(const struct kind *kind, const json_t *object)
{
    const char *name = field_string(object, "metadata.name");
    const char *namespace = kind->cluster_scoped ? "" : field_string(object, "metadata.namespace");
    json_t *row = json_pack("{ssssss}", "kind", kind->id, "name", name, "namespace",
                            text_equal(kind->id, "Namespace") ? name : namespace);
    set_text(row, "uid", field_text(object, "metadata.uid"));
    if (!field(row, "uid"))
        set_format(row, "uid", "%s/%s/%s", kind->id, namespace, name);

    size_t stem_length = 0;
    int64_t ordinal = 0;
    if (member_split(name, &stem_length, &ordinal)) {
        json_object_set_new(row, "stem", json_stringn(name, stem_length));
        set_int(row, "ordinal", ordinal);
    }
    return row;
}

/* The ownerReference says whose part an object is; without one, the operators' labels do. */
static void set_controller(json_t *row, const struct intake *intake, const struct kind *kind,
                           const json_t *object)
{
    static const char *const labels[][2] = {
        {KIND_NOTEBOOK, "notebook-name"},
        {KIND_KUBEFLOW_WORKSPACE, "notebooks.kubeflow.org/workspace-name"},
        {KIND_JUPYTER_WORKSPACE, "workspace.jupyter.org/workspace-name"}};
    const json_t *owner = facts_controller(object);
    const struct kind *owner_kind = owner ? catalogue_kind_of(intake->catalogue, owner) : NULL;
    if (owner_kind) {
        set_text(row, "controller_kind", owner_kind->id);
        set_text(row, "controller", field_text(owner, "name"));
    }
    bool runs_pods = text_equal(kind->id, "Pod") || text_equal(kind->group, "apps");
    for (size_t i = 0; i < COUNT_OF(labels) && runs_pods; i++) {
        const char *workspace = json_string_value(label_get(object, labels[i][1]));
        /* A dump may lack the ReplicaSet between a pod and its workspace, so a pod's label wins. */
        if (workspace &&
            (!owner || (text_equal(kind->id, "Pod") && field_is(owner, "kind", "ReplicaSet")))) {
            set_text(row, "controller_kind", labels[i][0]);
            set_text(row, "controller", workspace);
        }
    }
}

static bool purge_may_follow(const struct intake *intake, const json_t *volume_facts)
{
    return intake->outside_claims != OUTSIDE_CLAIMS_NEVER && field(volume_facts, "claim.uid") &&
           scope_covers(intake->scope, field_text(volume_facts, "claim.namespace")) &&
           (field(volume_facts, "quarantine") ||
            intake->outside_claims == OUTSIDE_CLAIMS_FOR_BOUND);
}

int intake_proposal(struct intake *intake, json_t *object, struct error *err)
{
    const struct kind *kind = catalogue_kind_of(intake->catalogue, object);
    scoped_json *identity = identity_of(kind, object);
    db_run(intake->db, sql_check_propose, identity);
    return intake_object(intake, kind, object, err);
}

int intake_object(struct intake *intake, const struct kind *kind, json_t *object, struct error *err)
{
    log_progress("reading %s: %zu objects so far", text_or(kind->resource, kind->id),
                 ++intake->object_count);
    if (text_equal(kind->id, "Event")) {
        take_event(intake, object);
        return 0;
    }
    if (!*field_string(object, "metadata.name"))
        return error_set(err, "a %s has no metadata.name, or one that is not text", kind->name);
    if (field(object, "metadata.namespace") && !field_text(object, "metadata.namespace"))
        return error_set(err, "the namespace of %s %s is not text; put it in quotes", kind->name,
                         field_string(object, "metadata.name"));

    scoped_json *row = identity_of(kind, object);
    bool wanted = kind->shared || scope_covers(intake->scope, field_text(row, "namespace"));
    /* From outside the scope, an object can still hold a claim inside it. */
    if (wanted || kind->reaches || text_equal(kind->id, "PersistentVolumeClaim"))
        references_record(intake, kind, object, row);
    if (!wanted)
        return 0;
    json_object_set_new(row, "facts", facts_of(intake->catalogue, kind, object));
    json_object_set_new(row, "aside", aside_of(kind, object, intake->for_check));
    set_controller(row, intake, kind, object);
    db_run(intake->db, sql_intake_seen, row);
    if (text_equal(kind->id, "PersistentVolume"))
        intake->needs_outside_claims |= purge_may_follow(intake, field(row, "facts"));
    if (field(row, "facts.homeNames"))
        db_run(intake->db, sql_intake_home_names, row);
    return 0;
}

void intake_begin_list(struct intake *intake)
{
    db_run(intake->db, sql_intake_begin_list, NULL);
}

void intake_discard_list(struct intake *intake)
{
    db_run(intake->db, sql_intake_discard_list, NULL);
}

void intake_end_list(struct intake *intake)
{
    db_run(intake->db, sql_intake_end_list, NULL);
}

static const char *blinded_by(const struct kind *kind, const char *namespace)
{
    if (kind->reaches)
        return "";
    return kind->holds && !text_equal(namespace, OTHER_NAMESPACES) ? namespace : NULL;
}

void intake_cover(struct intake *intake, const struct kind *kind, const char *namespace,
                  const char *status, const char *problem)
{
    bool refused = text_equal(status, COVERAGE_REFUSED);
    scoped_json *row = json_pack("{sssssssb}", "topic", kind->id, "namespace", namespace, "status",
                                 refused ? COVERAGE_FAILED : status, "required", false);
    if (problem) {
        const char *blinds = blinded_by(kind, namespace);
        /* With -n, a refusal outside matters only once a verdict turns out to depend on it. */
        bool outside = refused && scope_is_named(intake->scope) && !blinds && !kind->must_resolve &&
                       (kind->cluster_scoped || text_equal(namespace, OTHER_NAMESPACES));
        set_flag(row, "required", kind->required && !outside);
        json_object_set_new(row, "blinds", blinds ? json_string(blinds) : json_null());
        set_text(row, "error", problem);
        log_message("%s", problem);
    }
    db_run(intake->db, sql_intake_coverage, row);
}
