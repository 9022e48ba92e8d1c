/* blocked-workspace. */
#include "workspace.h"

#include "admission.h"
#include "aside.h"
#include "cause.h"
#include "digest.h"
#include "embedded.h"
#include "field.h"
#include "symptom.h"
#include "text.h"

#include <string.h>

static json_t *notebook_pod(const struct judge *judge, json_t *notebook, json_t *demand)
{
    (void)judge, (void)demand;
    return json_incref(field(notebook, "aside.pod"));
}

static json_t *kubeflow_pod(const struct judge *judge, json_t *workspace, json_t *demand)
{
    (void)demand;
    scoped_json *kind = db_row(judge->db, sql_diagnosis_used, workspace);
    const char *wanted = field_string(workspace, "aside.spec.podConfig");
    for_each_item (option, field(kind, "aside.spec.values"))
        if (field_is(option, "id", wanted))
            return digest_single_container(field(option, "spec.resources"), NULL);
    json_t *unknown = json_object();
    set_format(unknown, "unreadable",
               "its size is not known, for podConfig \"%s\" of WorkspaceKind \"%s\" was not found",
               wanted, field_string(kind, "name"));
    return unknown;
}

static json_t *jupyter_pod(const struct judge *judge, json_t *workspace, json_t *demand)
{
    scoped_template search = template_find(judge, workspace);
    if (search.too_large)
        return json_pack("{ss}", "unreadable", "it or its template is over the limit of 64 KiB");
    scoped_json *spec = template_apply_defaults(workspace, search.found);
    scoped_json *existing = NULL;
    static const char *const prefixes[] = {"workspace", "jupyter"};
    for (size_t i = 0; i < COUNT_OF(prefixes) && !existing; i++) {
        scoped_json *key = json_pack("{sssO}", "kind", "PersistentVolumeClaim", "namespace",
                                     field(workspace, "namespace"));
        set_format(key, "name", "%s-%s-pvc", prefixes[i], field_string(workspace, "name"));
        existing = db_row(judge->db, sql_diagnosis_object, key);
    }
    if (field(spec, "storage") && (!existing || judge->checking)) {
        scoped_text *size = scalar_text(field(spec, "storage.size"));
        scoped_json *claim = json_pack("{s{sO?s{s{ss}}}}", "spec", "storageClassName",
                                       field(spec, "storage.storageClassName"), "resources",
                                       "requests", "storage", text_or(size, "10Gi"));
        scoped_json *digest = digest_claim(claim);
        demand_add_claim(demand, digest, field(existing, "aside.claim"));
    }
    return digest_single_container(field(spec, "resources"), field(spec, "initContainers"));
}

static const struct platform {
    const char *kind;
    const char *workload;
    const char *counted_as[2];
    /* Gives the pod, and adds any claim that the operator makes. */
    json_t *(*pod)(const struct judge *judge, json_t *workspace, json_t *demand);
} platforms[] = {
    {KIND_NOTEBOOK, "StatefulSet.apps", {"count/statefulsets.apps"}, notebook_pod},
    {KIND_KUBEFLOW_WORKSPACE, "StatefulSet.apps", {"count/statefulsets.apps"}, kubeflow_pod},
    {KIND_JUPYTER_WORKSPACE,
     "Deployment.apps",
     {"count/deployments.apps", "count/replicasets.apps"},
     jupyter_pod},
};

static const struct platform *platform_of(const json_t *workspace)
{
    const struct platform *platform = platforms;
    while (platform < platforms + COUNT_OF(platforms) - 1 &&
           !field_is(workspace, "kind", platform->kind))
        platform++;
    return platform;
}

static json_t *live_part(json_t *parts, const char *kind)
{
    for_each_item (part, parts)
        if (field_is(part, "kind", kind) && !field(part, "facts.deleted"))
            return part;
    return NULL;
}

void workspace_demand(const struct judge *judge, json_t *workspace, json_t *parts, bool as_written,
                      json_t *demand)
{
    const struct platform *platform = platform_of(workspace);
    const json_t *workload = live_part(parts, platform->workload);
    scoped_json *pod = platform->pod(judge, workspace, demand);
    if (field(workspace, "facts.stopped"))
        return;
    demand_add_pods(demand, workload && !as_written ? field(workload, "aside.pod") : pod, 1);
    for (size_t i = 0; i < COUNT_OF(platform->counted_as); i++)
        demand_add(demand, "object", json_string(platform->counted_as[i]), !workload);
}

static void diagnose_missing(struct symptom *symptom, const struct judge *judge, json_t *workspace,
                             json_t *parts)
{
    scoped_json *events = json_array();
    for_each_item (part, parts) {
        scoped_json *own = symptom_events(judge, field_string(part, "kind"), part);
        json_array_extend(events, own);
    }
    scoped_json *reissued = symptom_events(judge, field_string(workspace, "kind"), workspace);
    json_array_extend(events, reissued);
    scoped_json *demand = json_array();
    workspace_demand(judge, workspace, parts, false, demand);
    symptom_of_refusal(symptom, judge, workspace, demand, events);

    /* With no workload and no obstacle, nothing shows that the operator has so much as tried. */
    const json_t *workload = live_part(parts, platform_of(workspace)->workload);
    if (!symptom->text && field_int(workload, "aside.replicas", 0) > 0)
        symptom->text = text_format("it has no pod, and neither a quota nor an Event says why");
}

static void diagnose(struct symptom *symptom, const struct judge *judge, json_t *workspace,
                     json_t *claims)
{
    scoped_json *parts = db_rows(judge->db, sql_diagnosis_parts, workspace);
    json_t *pod = live_part(parts, "Pod");
    bool restarting = false;
    for_each_item (part, parts)
        restarting = restarting || field_is(part, "kind", "Pod");
    if (pod)
        symptom_of_pod(symptom, judge, pod, claims);
    else if (!restarting)
        diagnose_missing(symptom, judge, workspace, parts);
}

/*
 * Users delete a blocked workspace within minutes, so its claims remember this before it is
 * reported.
 */
static void remember_blocked(const struct judge *judge, const json_t *workspace, json_t *claim,
                             const struct symptom *symptom)
{
    set_copy(claim, "owner", field(workspace, "uid"));
    const char *advice = strstr(symptom->text, "; unused claims");
    set_format(claim, "text", "%s: %.*s", symptom->cause,
               (int)(advice ? advice - symptom->text : INT32_MAX), symptom->text);
    db_run(judge->db, sql_diagnosis_remember_blocked, claim);
}

static void report(const struct judge *judge, json_t *workspace, json_t *claims,
                   const struct symptom *symptom)
{
    scoped_json *details = json_pack("{s[]}", "claims");
    for_each_item (claim, claims) {
        json_array_append(field(details, "claims"), field(claim, "name"));
        if (symptom->cause)
            remember_blocked(judge, workspace, claim, symptom);
    }
    scoped_text *names = array_join(field(details, "claims"), ", ");
    scoped_text *message = text_format("it cannot start: %s%s%s", symptom->text,
                                       *names ? "; meanwhile it holds " : "", names);
    scoped_text *advice =
        text_format("%s; or stop or delete it.%s", cause_remedy(symptom->cause),
                    *names ? " Its claims may stay, and count against the quota." : "");
    const char *id = field_string(workspace, "kind");
    scoped_text *kind = text_format("%.*s", (int)strcspn(id, "."), id);
    set_text(details, "group", id + strlen(kind) + 1);
    struct finding finding = symptom_finding(symptom, judge, details);
    finding.kind = kind;
    finding.object = workspace;
    finding.message = message;
    finding.advice = advice;
    finding_add(judge, &finding);
}

void blocked_workspace_detect(const struct judge *judge)
{
    for_each_row (workspace, judge->db, sql_diagnosis_workspaces, NULL) {
        if (field(workspace, "facts.stopped") || finding_is_skipped(judge, workspace))
            continue;
        scoped_json *claims = db_rows(judge->db, sql_diagnosis_held_claims, workspace);
        scoped_symptom symptom = {0};
        diagnose(&symptom, judge, workspace, claims);
        if (symptom.text)
            report(judge, workspace, claims, &symptom);
    }
}
