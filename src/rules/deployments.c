/* stuck-scale-out, for a Deployment. */
#include "symptom.h"

static const struct set_facts *facts_of(const struct object *workload)
{
    return FROM_JSON(set_facts, workload->pool, workload->stored_facts);
}

/* The pod that has waited longest for a node, or NULL. */
static const struct object *longest_waiting(struct objects parts, int64_t *pods)
{
    const struct object *oldest = NULL;
    for_each (part, parts) {
        if (!kind_is(&part->kind, &kind_pod) || part->facts.deleted.known)
            continue;
        ++*pods;
        if (!FROM_JSON(pod_facts, part->pool, part->stored_facts)->scheduled &&
            (!oldest || part->facts.created < oldest->facts.created))
            oldest = part;
    }
    return oldest;
}

struct symptom deployment_symptom(const struct object *deployment, const char **pod)
{
    struct symptom symptom = {.owner = deployment};
    struct objects parts = object_list(deployment, sql_diagnosis_parts);
    int64_t pods = 0;
    const struct object *waiting = longest_waiting(parts, &pods);
    if (waiting) {
        *pod = waiting->meta.name;
        symptom_of_pod(&symptom, waiting->meta,
                       FROM_JSON(pod_facts, waiting->pool, waiting->stored_facts),
                       OBJECT_ROWS(waiting, sql_deployments_pod_claims));
        return symptom;
    }
    for_each (part, parts) {
        const struct pod_facts *own = FROM_JSON(pod_facts, part->pool, part->stored_facts);
        if (!kind_is(&part->kind, &kind_pod) || own->mounted || own->ready ||
            part->facts.deleted.known)
            continue;
        symptom_of_scheduled(&symptom, part->meta, own);
        *pod = symptom.shares_volume ? part->meta.name : *pod;
        if (symptom.shares_volume)
            return symptom;
        symptom = (struct symptom){.owner = deployment};
    }
    /* Unlike its Events, the condition does not expire, and is not left over from an earlier try.
     */
    const struct set_facts *facts = facts_of(deployment);
    struct events events = {0};
    if (facts->refusal)
        *list_add(deployment->pool, events) =
            (struct event){"FailedCreate", facts->refusal, facts->refused_since};
    int64_t wanted = 0;
    for_each (part, parts) {
        if (!kind_is(&part->kind, &kind_replica_set) || facts_of(part)->replicas == 0)
            continue;
        wanted += facts_of(part)->replicas;
        if (!facts->refusal)
            events_add(&events, deployment, &kind_replica_set, part->meta);
    }
    if (pods >= wanted)
        return symptom;
    struct demand demand = {.pool = deployment->pool};
    demand_add_pods(&demand, &deployment->spec.pod, 1);
    symptom_of_refusal(&symptom, &demand, events);
    if (symptom.text)
        describe(&symptom, "its next pod is refused: %s", symptom.text);
    return symptom;
}

/* Lowering the count in a rollout takes pods from the old ReplicaSet too, which are the running
 * ones. */
static bool is_rolling_out(const struct object *deployment, const struct set_facts *facts,
                           bool has_grown)
{
    struct objects parts = object_list(deployment, sql_diagnosis_parts);
    const struct object *active = NULL;
    for_each (part, parts) {
        if (!kind_is(&part->kind, &kind_replica_set) || facts_of(part)->replicas == 0)
            continue;
        const char *revision = facts_of(part)->update_revision;
        if (active ||
            (revision && facts->update_revision && !text_equal(revision, facts->update_revision)))
            return true;
        active = part;
    }
    for_each (part, parts)
        if (active && kind_is(&part->kind, &kind_pod) && !part->facts.deleted.known &&
            !text_equal(FROM_JSON(pod_facts, part->pool, part->stored_facts)->controller.name,
                        active->meta.name))
            return true;
    return facts->rolling && !has_grown && !text_equal(text_or(facts->update_revision, "1"), "1");
}

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct object deployment = object_of(evaluation, row);
    const struct set_facts *facts = facts_of(&deployment);
    if (is_rolling_out(&deployment, facts, row_flag(row, "has_grown")))
        return;
    struct revert revert = {.replicas = KNOWN(facts->replicas),
                            .revert_to = row_number(row, "scheduled"),
                            .seen_smaller = row_flag(row, "seen_smaller")};
    struct symptom symptom = deployment_symptom(&deployment, &revert.pod);
    if (!symptom.text)
        return;
    scoped_text *back = revert.revert_to
                            ? workload_way_back(&deployment, facts, row, symptom.cause, &revert)
                            : NULL;
    if (revert.revert_to && !revert.revert_obstacle && facts->rolling &&
        !text_equal(text_or(facts->update_revision, "1"), "1"))
        revert.revert_obstacle = "its last rollout has not ended";
    struct finding finding =
        symptom_finding(&symptom, pool_json(row->pool, TO_JSON(revert, &revert, NULL)));
    symptom_add_fits(&symptom, finding.details, facts->replicas);
    finding.message =
        pool_format(row->pool, "%lld of %lld replica%s cannot run; %s",
                    (long long)(facts->replicas - revert.revert_to), (long long)facts->replicas,
                    text_plural(facts->replicas), symptom.text);
    finding.advice = symptom_advice(&symptom, back ? pool_format(row->pool, "; or %s", back) : "");
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_deployment = {"stuck-scale-out",
                                           SEVERITY_WARNING,
                                           {&kind_pod, &kind_deployment, &kind_replica_set},
                                           sql_deployments_short_of_pods,
                                           .examine = examine};
