/* stuck-pods: what no other rule has reported, once for each topmost owner. */
#include "symptom.h"

/* A pod that is gated waits on purpose, and one whose containers run has started. */
static bool is_stuck(const struct symptom *symptom, const struct pod_facts *pod)
{
    return symptom->text && !symptom->quiet && symptom->cause != CAUSE_SCHEDULING_GATED &&
           !(symptom->cause == CAUSE_NOT_READY && pod->trouble.kind);
}

int64_t events_add_refusals(struct events *events, const struct object *workload)
{
    const struct row *row = OBJECT_ROW(workload, sql_diagnosis_shortfall);
    if (row_text(row, "refusal"))
        *list_add(workload->pool, *events) =
            (struct event){"FailedCreate", row_text(row, "refusal"), row_number(row, "since")};
    events_add(events, workload, &workload->kind, workload->meta);
    return row_number(row, "wanted");
}

static struct symptom symptom_of_part(const struct object *owner, const struct object *part,
                                      const struct pod_facts **pod)
{
    struct symptom symptom = {.owner = owner};
    *pod = FROM_JSON(pod_facts, owner->pool,
                     kind_is(&part->kind, &kind_pod) ? part->stored_facts : NULL);
    if (kind_is(&part->kind, &kind_pod)) {
        symptom_of_pod(&symptom, part->meta, *pod, OBJECT_ROWS(part, sql_deployments_pod_claims));
        return symptom;
    }
    struct events events = {0};
    events_add_refusals(&events, part);
    symptom_of_refusal(&symptom, &(struct demand){0}, events);
    if (symptom.text)
        describe(&symptom, "the pods of %s %s are refused: %s", part->kind.name, part->meta.name,
                 symptom.text);
    return symptom;
}

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct object owner = {evaluation, row->pool, kind_parse(row->pool, row_text(row, "top_kind")),
                           .meta = {row_text(row, "namespace"), row_text(row, "top"), ""}};
    struct objects parts = object_list(&owner, sql_diagnosis_troubled_under);
    struct symptom longest = {0};
    const char *name = NULL;
    bool is_workspace = false;
    for_each (part, parts) {
        const struct pod_facts *pod = NULL;
        struct symptom symptom = symptom_of_part(&owner, part, &pod);
        if (!is_stuck(&symptom, pod) ||
            (longest.text && (!symptom.since || (longest.since && symptom.since >= longest.since))))
            continue;
        longest = symptom;
        name = kind_is(&part->kind, &kind_pod) ? part->meta.name : NULL;
        is_workspace = pod->is_workspace && kind_is(&owner.kind, &kind_pod);
        if (longest.since &&
            longest.since + evaluation->policy->scale_outs.stuck_after <= evaluation->now)
            break;
    }
    if (!longest.text)
        return;
    json_t *details = pool_json(row->pool, json_object());
    set_text(details, "pod", name);
    struct finding finding = symptom_finding(&longest, details);
    finding.message =
        pool_format(row->pool, "%s%s", is_workspace ? "it cannot start: " : "", longest.text);
    finding.advice = symptom_advice(&longest, ".");
    struct evaluation own = *evaluation;
    own.rule = is_workspace ? &rule_blocked_workspace : own.rule;
    finding_add(&own, finding);
}

const struct rule rule_stuck_pods = {
    "stuck-pods",
    SEVERITY_WARNING,
    {&kind_pod, &kind_stateful_set, &kind_deployment, &kind_replica_set},
    sql_diagnosis_troubled_owners,
    examine,
    .prepare = sql_diagnosis_gather_troubled};
