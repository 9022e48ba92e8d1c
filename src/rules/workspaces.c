/* blocked-workspace. */
#include "symptom.h"

static struct pod_spec notebook_pod(const struct object *notebook, struct demand *demand)
{
    (void)demand;
    return notebook->spec.pod;
}

static struct pod_spec kubeflow_pod(const struct object *workspace, struct demand *demand)
{
    const struct row *kind = OBJECT_ROW(workspace, sql_diagnosis_used);
    const char *wanted = field_string(workspace->spec.body, "podConfig");
    for_each_item (option, field(FROM_COLUMN(object_spec, kind, "spec")->body, "values"))
        if (field_is(option, "id", wanted))
            return admission_workspace_pod(demand->pool, field(option, "spec.resources"), NULL);
    const char *why = pool_format(
        demand->pool,
        "its size is not known, for podConfig \"%s\" of WorkspaceKind \"%s\" was not found", wanted,
        text_or(row_text(kind, "name"), ""));
    return (struct pod_spec){.unreadable = why};
}

static struct pod_spec jupyter_pod(const struct object *workspace, struct demand *demand)
{
    struct pool *pool = workspace->pool;
    struct template_search template = template_find(workspace);
    if (template.too_large)
        return (struct pod_spec){.unreadable = "it or its template is over the limit of 64 KiB"};
    if (template.unread && workspace->evaluation->checking)
        return (struct pod_spec){.unreadable = "its template could not be listed"};
    const json_t *spec = template_apply_defaults(workspace, template.rules);
    if ((workspace->spec.body && !json_is_object(workspace->spec.body)) ||
        (field(spec, "storage") && !json_is_object(field(spec, "storage"))) ||
        (field(spec, "image") && !field_text(spec, "image")))
        return (struct pod_spec){.unreadable =
                                     "its spec, its storage or its image cannot be understood"};
    const char *name = workspace->meta.name;
    const struct row *home =
        object_claim_named(workspace, pool_format(pool, "workspace-%s-pvc", name));
    if (!home->found)
        home = object_claim_named(workspace, pool_format(pool, "jupyter-%s-pvc", name));
    if (field(spec, "storage") && (!home->found || workspace->evaluation->checking)) {
        scoped_text *size = scalar_text(field(spec, "storage.size"));
        json_t *claim = json_pack("{s{sO?s{s{ss}}}}", "spec", "storageClassName",
                                  field(spec, "storage.storageClassName"), "resources", "requests",
                                  "storage", text_or(size, "10Gi"));
        demand_add_growth(demand, admission_claim_spec(pool, pool_json(pool, claim)),
                          home->found ? &FROM_COLUMN(object_spec, home, "spec")->claim : NULL);
    }
    return admission_workspace_pod(pool, field(spec, "resources"), field(spec, "initContainers"));
}

/* The view `workspace` lists the same kinds. */
static const struct platform {
    const struct kind *kind, *workload;
    /* Gives the pod, and adds any claim that the operator makes. */
    struct pod_spec (*pod)(const struct object *workspace, struct demand *demand);
} platforms[] = {
    {&kind_notebook, &kind_stateful_set, notebook_pod},
    {&kind_kubeflow_workspace, &kind_stateful_set, kubeflow_pod},
    {&kind_jupyter_workspace, &kind_deployment, jupyter_pod},
};

static const struct platform *platform_of(const struct object *workspace)
{
    for (size_t i = 0; i < COUNT_OF(platforms); i++)
        if (kind_is(&workspace->kind, platforms[i].kind))
            return &platforms[i];
    bug("%s is no workspace", workspace->kind.id);
}

static const struct object *live_part(struct objects parts, const struct kind *kind)
{
    for_each (part, parts)
        if (kind_is(&part->kind, kind) && !part->facts.deleted.known)
            return part;
    return NULL;
}

void workspace_demand(const struct object *workspace, struct objects parts, bool as_written,
                      struct demand *demand)
{
    const struct platform *platform = platform_of(workspace);
    const struct object *workload = live_part(parts, platform->workload);
    struct pod_spec *pod = pool_alloc(demand->pool, sizeof *pod);
    *pod = platform->pod(workspace, demand);
    if (workspace->facts.stopped)
        return;
    demand_add_pods(demand, workload && !as_written ? &workload->spec.pod : pod, 1);
    const char *key = pool_take(demand->pool, catalogue_count_key(platform->workload));
    demand_add(demand, .quota_key = key, .count = !workload);
    if (kind_is(platform->workload, &kind_deployment))
        demand_add(demand, .quota_key = "count/replicasets.apps", .count = !workload);
}

static void diagnose_missing(struct symptom *symptom, struct objects parts)
{
    const struct object *workspace = symptom->owner;
    struct events events = {0};
    for_each (part, parts)
        events_add(&events, workspace, &part->kind, part->meta);
    /* Operators repeat them on the workspace. */
    events_add(&events, workspace, &workspace->kind, workspace->meta);
    struct demand demand = {.pool = workspace->pool};
    workspace_demand(workspace, parts, false, &demand);
    symptom_of_refusal(symptom, &demand, events);

    /* With no workload and no obstacle, nothing shows that the operator has so much as tried. */
    const struct object *workload = live_part(parts, platform_of(workspace)->workload);
    if (!symptom->text && workload && workload->spec.replicas > 0)
        symptom->text = "it has no pod, and neither a quota nor an Event says why";
}

static struct symptom diagnose(const struct object *workspace, struct rows claims)
{
    struct symptom symptom = {.owner = workspace};
    struct objects parts = object_list(workspace, sql_diagnosis_parts);
    const struct object *pod = live_part(parts, &kind_pod);
    bool restarting = false;
    for_each (part, parts)
        restarting = restarting || kind_is(&part->kind, &kind_pod);
    if (pod)
        symptom_of_pod(&symptom, pod->meta, FROM_JSON(pod_facts, pod->pool, pod->stored_facts),
                       claims);
    else if (!restarting)
        diagnose_missing(&symptom, parts);
    return symptom;
}

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct object workspace = object_of(evaluation, row);
    struct rows claims = OBJECT_ROWS(&workspace, sql_diagnosis_held_claims);
    struct symptom symptom = diagnose(&workspace, claims);
    if (!symptom.text || symptom.quiet)
        return;
    scoped_json *held = json_array();
    for_each (claim, claims) {
        json_array_append(held, row_value(claim, "name"));
        /* Users delete a blocked workspace within minutes, so its claims remember this at once. */
        if (symptom.cause && symptom.cause < CAUSE_CRASH_LOOP)
            db_run(claim->db, sql_diagnosis_remember_blocked, ARGS(object, &workspace),
                   ARG(claim, row_text(claim, "name")), ARG(cause, causes[symptom.cause].name),
                   ARG(text, text_or(symptom.refusal, symptom.text)));
    }
    scoped_text *names = array_join(held, ", ");
    scoped_json *details = json_pack("{sOss}", "claims", held, "group", workspace.kind.group);
    struct finding finding = symptom_finding(&symptom, details);
    finding.message = pool_format(row->pool, "it cannot start: %s%s%s", symptom.text,
                                  *names ? "; meanwhile it holds " : "", names);
    finding.advice = symptom_advice(
        &symptom, *names ? "; or stop or delete it. Its PVCs may stay, and count against the quota."
                         : "; or stop or delete it.");
    finding_add(evaluation, finding);
}

const struct rule rule_blocked_workspace = {
    "blocked-workspace",
    SEVERITY_WARNING,
    {&kind_claim, &kind_pod, &kind_stateful_set, &kind_deployment, &kind_replica_set},
    sql_diagnosis_started_workspaces,
    .examine = examine};
