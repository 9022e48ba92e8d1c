/* For `check`: what each object of the file would create, and whether that would be admitted. */
#include "rules.h"

#include "admission.h"
#include "aside.h"
#include "cause.h"
#include "embedded.h"
#include "facts.h"
#include "field.h"
#include "symptom.h"
#include "text.h"
#include "workspace.h"

struct proposal {
    const struct judge *judge;
    json_t *row; /* of check_proposals */
    json_t *parts;
    json_t *demand;
    json_t *beforehand; /* pods that end before the others start, and so need only fit alone */
    char *problem;      /* a refusal that is not admission's */
};

static int64_t replicas_of(const struct proposal *proposal)
{
    const json_t *row = proposal->row;
    int64_t pods = 0;
    for_each_item (part, proposal->parts)
        pods += field_is(part, "kind", "Pod");
    if (field_is(row, "kind", "DaemonSet.apps") && pods > 0)
        return pods;
    /* A manifest leaves the count out where an autoscaler sets it. */
    return field_int(row,
                     field(row, "aside.uncounted") && field(row, "old_aside") ? "old_aside.replicas"
                                                                              : "aside.replicas",
                     0);
}

static void demand_workload(struct proposal *proposal)
{
    const json_t *aside = field(proposal->row, "aside");
    int64_t replicas = replicas_of(proposal);
    set_int(proposal->row, "replicas", replicas);
    demand_add_pods(proposal->demand, field(aside, "pod"), replicas);
    for_each_item (template, field(aside, "templates")) {
        scoped_json *key =
            json_pack("{sOsIsI}", "namespace", field(proposal->row, "namespace"), "start",
                      (json_int_t)field_int(proposal->row, "facts.start", 0), "replicas",
                      (json_int_t)replicas);
        set_format(key, "stem", "%s-%s", field_string(template, "name"),
                   field_string(proposal->row, "name"));
        scoped_json *present = db_row(proposal->judge->db, sql_check_claims_present, key);
        demand_add(proposal->demand, "claim", json_incref(template),
                   replicas - field_int(present, "claims", 0));
    }
    if (field_is(proposal->row, "kind", "Deployment.apps"))
        demand_add(proposal->demand, "object", json_string("count/replicasets.apps"),
                   !field_true(proposal->row, "existing"));
}

static void demand_claim(struct proposal *proposal)
{
    demand_add_claim(proposal->demand, field(proposal->row, "aside.claim"),
                     field(proposal->row, "old_aside.claim"));
}

static void demand_pod(struct proposal *proposal)
{
    demand_add_pods(proposal->demand, field(proposal->row, "aside.pod"), 1);
}

static void demand_workspace(struct proposal *proposal)
{
    workspace_demand(proposal->judge, proposal->row, proposal->parts, true, proposal->demand);
}

/* The trainer's container is the one called node; resourcesPerNode replaces its resources. */
static json_t *trainer_pod(const json_t *job, const json_t *override)
{
    if (field(override, "unreadable"))
        return json_deep_copy(override);
    json_t *pod = json_deep_copy(field(job, "pod"));
    const json_t *resources = json_array_get(field(override, "containers"), 0);
    for_each_item (container, resources ? field(pod, "containers") : NULL) {
        if (field_is(container, "name", "node")) {
            json_object_del(container, "requests");
            json_object_del(container, "limits");
            set_copy(container, "requests", field(resources, "requests"));
            set_copy(container, "limits", field(resources, "limits"));
        }
    }
    return pod;
}

/* `own` is a TrainJob's aside, or NULL for the jobs as they are written. */
static void demand_jobs(struct proposal *proposal, const json_t *runtime, const json_t *own)
{
    for_each_item (job, field(runtime, "jobs")) {
        bool is_trainer = field(job, "trainer");
        int64_t pods = field_int(job, "replicas", 1);
        if (is_trainer)
            pods = facts_count(own, "nodes", facts_count(runtime, "nodes", pods));
        scoped_json *pod = trainer_pod(job, is_trainer ? field(own, "node") : NULL);
        demand_add_pods(field(job, "endsFirst") ? proposal->beforehand : proposal->demand, pod,
                        pods * field_int(job, "jobs", 1));
    }
    for_each_item (template, field(runtime, "templates"))
        demand_add(proposal->demand, "claim", json_incref(template),
                   !field_true(proposal->row, "existing"));
}

static void demand_own_jobs(struct proposal *proposal)
{
    demand_jobs(proposal, field(proposal->row, "aside"), NULL);
}

static void demand_train_job(struct proposal *proposal)
{
    const json_t *own = field(proposal->row, "aside");
    scoped_json *runtime = db_row(proposal->judge->db, sql_diagnosis_used, proposal->row);
    if (field_true(runtime, "found"))
        demand_jobs(proposal, field(runtime, "aside"), own);
    else if (field_true(runtime, "unread"))
        demand_add(proposal->demand, "pod",
                   json_pack("{ss}", "unreadable", "its runtime could not be listed"), 1);
    else
        proposal->problem =
            text_format("its runtime, \"%s\", does not exist", field_string(own, "runtime"));
}

static const struct proposer {
    const char *kind; /* the last row takes the rest */
    const char *rule;
    void (*demand)(struct proposal *proposal);
    enum {
        REPLACES_PODS,
        RUNS_ONCE, /* applying it again makes nothing new */
        TEMPLATE,  /* is tried, but takes nothing itself */
    } nature;
} proposers[] = {
    {KIND_NOTEBOOK, "blocked-workspace", demand_workspace, REPLACES_PODS},
    {KIND_KUBEFLOW_WORKSPACE, "blocked-workspace", demand_workspace, REPLACES_PODS},
    {KIND_JUPYTER_WORKSPACE, "blocked-workspace", demand_workspace, REPLACES_PODS},
    {"StatefulSet.apps", "stuck-scale-out", demand_workload, REPLACES_PODS},
    {KIND_TRAIN_JOB, "would-be-refused", demand_train_job, REPLACES_PODS},
    {"JobSet.jobset.x-k8s.io", "would-be-refused", demand_own_jobs, REPLACES_PODS},
    {"TrainingRuntime.trainer.kubeflow.org", "would-be-refused", demand_own_jobs, TEMPLATE},
    {"PersistentVolumeClaim", "would-be-refused", demand_claim, REPLACES_PODS},
    {"Pod", "would-be-refused", demand_pod, RUNS_ONCE},
    {"Job.batch", "would-be-refused", demand_workload, RUNS_ONCE},
    {NULL, "would-be-refused", demand_workload, REPLACES_PODS},
};

/* A container that a webhook added will be added again, so replacing the pod does not free it. */
static json_t *replaced_share(const json_t *pod, const json_t *old_template)
{
    json_t *share = json_deep_copy(pod);
    scoped_json *written = json_object();
    for_each_item (container, field(old_template, "containers"))
        set_flag(written, field_string(container, "name"), true);
    json_t *containers = field(share, "containers");
    for (size_t i = json_array_size(containers); old_template && i-- > 0;)
        if (!json_object_get(written, field_string(json_array_get(containers, i), "name")))
            json_array_remove(containers, i);
    return share;
}

static void build_demand(struct proposal *proposal, const struct proposer *proposer)
{
    const json_t *row = proposal->row;
    if (proposer->nature == RUNS_ONCE && field_true(row, "existing"))
        return;
    const struct kind *kind =
        catalogue_find_id(proposal->judge->catalogue, field_string(row, "kind"));
    scoped_text *count_key = catalogue_count_key(kind);
    if (proposer->demand != demand_pod && proposer->demand != demand_claim)
        demand_add(proposal->demand, "object", json_string(count_key),
                   !field_true(row, "existing"));
    if (!field(row, "facts.stopped") || proposer->demand == demand_workspace)
        proposer->demand(proposal);

    /* The pods that it has now are charged already, and go when they are replaced. */
    const json_t *old_template = field(row, "old_aside.pod");
    for_each_item (part, proposal->parts)
        old_template =
            old_template || field_is(part, "kind", "Pod") ? old_template : field(part, "aside.pod");
    for_each_item (part, proposal->parts) {
        scoped_json *share = field_is(part, "kind", "Pod")
                                 ? replaced_share(field(part, "aside.pod"), old_template)
                                 : NULL;
        demand_add_pods(proposal->demand, share, -1);
    }
}

static json_t *decide_after(const struct proposal *proposal, json_t *earlier, json_t *demand)
{
    scoped_json *whole = json_copy(earlier);
    json_array_extend(whole, demand);
    return admission_outcome(proposal->judge, proposal->row, whole);
}

static json_t *decide(const struct proposal *proposal, json_t *earlier)
{
    if (proposal->problem)
        return json_pack("{sssssss{}}", "verdict", "refused", "cause", "unknown", "message",
                         proposal->problem, "details");
    json_t *outcome = decide_after(proposal, earlier, proposal->demand);
    for_each_item (item, field_true(proposal->row, "existing") ? NULL : proposal->beforehand) {
        scoped_json *alone = json_pack("[O]", item);
        scoped_json *own = decide_after(proposal, earlier, alone);
        if (field_is(own, "verdict", "refused") && !field_is(outcome, "verdict", "refused"))
            json_object_update(outcome, own);
    }
    return outcome;
}

/* `earlier` is what the objects before it in the file took, in this namespace. */
static void try_proposal(const struct judge *judge, json_t *row, json_t *earlier)
{
    const struct proposer *proposer = proposers;
    while (proposer->kind && !field_is(row, "kind", proposer->kind))
        proposer++;
    scoped_json *parts = db_rows(judge->db, sql_diagnosis_parts, row);
    scoped_json *demand = json_array();
    scoped_json *beforehand = json_array();
    struct proposal proposal = {
        .judge = judge, .row = row, .parts = parts, .demand = demand, .beforehand = beforehand};
    build_demand(&proposal, proposer);
    json_t *outcome = decide(&proposal, earlier);
    free(proposal.problem);

    bool takes = proposer->nature != TEMPLATE && !field_is(outcome, "verdict", "refused");
    for_each_item (item, takes ? demand : NULL) {
        set_flag(item, "earlier", true);
        json_array_append(earlier, item);
    }
    set_copy(field(outcome, "details"), "replicas", field(row, "replicas"));
    json_object_set_new(row, "outcome", outcome);
    set_text(row, "rule",
             field_is(outcome, "verdict", "refused") ? proposer->rule : "admission-unknown");
    if (!field_is(outcome, "verdict", "admitted"))
        db_run(judge->db, sql_check_record, row);
}

void proposals_try(const struct judge *judge)
{
    db_run(judge->db, sql_check_prepare, NULL);
    scoped_json *taken = json_object();
    for_each_row (row, judge->db, sql_check_proposals, NULL) {
        const char *namespace = field_string(row, "namespace");
        if (!json_object_get(taken, namespace))
            json_object_set_new(taken, namespace, json_array());
        try_proposal(judge, row, json_object_get(taken, namespace));
    }
}

void proposal_outcome_detect(const struct judge *judge)
{
    scoped_json *key = json_pack("{ss}", "rule", rule_id(judge->rule));
    for_each_row (row, judge->db, sql_check_outcomes, key) {
        const char *cause = text_or(field_text(row, "outcome.cause"), "unknown");
        bool refused = field_is(row, "outcome.verdict", "refused");
        scoped_text *message = text_format(
            "%s: %s", refused ? "it would not run" : "whether it would run is not known",
            field_string(row, "outcome.message"));
        scoped_text *advice =
            text_format("%s.", !refused ? "Try it with kubectl create --dry-run=server on its pod"
                               : text_equal(cause, "unknown") ? "Mend that before you apply it"
                                                              : cause_remedy(cause));
        finding_add(judge, &(struct finding){
                               .kind = field_string(row, "kind"),
                               .object = row,
                               .severity = field(row, "outcome.unreadable") ? "warning" : NULL,
                               .cause = cause,
                               .message = message,
                               .advice = advice,
                               .details = field(row, "outcome.details")});
    }
}
