/* How a stuck scale-out would be undone, and what in the objects speaks against it. */
#include "symptom.h"

LAYOUT(scalable, MEMBER(kind), MEMBER(group), MEMBER(name), MEMBER(field), MEMBER(uid),
       MEMBER(pointer), MEMBER(sets));
LAYOUT(revert, MEMBER(replicas), MEMBER(ordinal), MEMBER(pod), MEMBER(rollout),
       MEMBER(only_by_name), NONZERO(revert_to), PART(driven_by, scalable), MEMBER(scale_set_when),
       MEMBER(is_lowered), MEMBER(leaves), MEMBER(template_changed), MEMBER(seen_smaller),
       MEMBER(set_generation), MEMBER(generation), MEMBER(changes), MEMBER(revert_obstacle),
       MEMBER(revert_patch), MEMBER(revert_command), MEMBER(policy));

/* An operator's resource or an autoscaler that sets the count. */
struct scaler {
    struct scalable object;
    const char *kind_id, *who;
    struct optional replicas;
    bool autoscaler, revert, count_in_template;
    json_t *scale_set_when;
    const char *leaves;
    int64_t rivals; /* itself included */
    struct object_facts facts;
};
static LAYOUT(scaler, INLINE(object, scalable), MEMBER(kind_id), MEMBER(who), MEMBER(replicas),
              MEMBER(autoscaler), MEMBER(revert), MEMBER(count_in_template), MEMBER(scale_set_when),
              MEMBER(leaves), MEMBER(rivals), PART(facts, object_facts));

/* Each finding lists them all, and a revert checks them all. */
enum { DRIVEN_SET_LIMIT = 50 };

static const struct scaler *scaler_of(const struct object *set, bool autoscaler_first)
{
    struct db *db = set->evaluation->db;
    const struct row *row =
        kind_is(&set->kind, &kind_deployment)
            ? OBJECT_ROW(set, sql_deployments_scaler)
            : db_row(set->pool, db, sql_sets_scaler, ARGS(object, set),
                     ARG(autoscaler_first, autoscaler_first), ARG(set_limit, DRIVEN_SET_LIMIT));
    return row->found ? FROM_ROW(scaler, row) : NULL;
}

/* unsafe_now and count_obstacle give the reason against an unattended revert, or NULL. */

static const char *unsafe_now(const struct revert *revert, const struct row *evidence,
                              enum cause cause, bool deletes_claims, bool revisions_matter)
{
    if (revert->template_changed)
        return "the template changed too, so scaling in would let the controller replace a healthy "
               "member";
    if (row_number(evidence, "ready") < revert->revert_to ||
        (revisions_matter && row_number(evidence, "updated") < revert->revert_to))
        return "not every remaining pod is Ready and on the current revision";
    if (row_flag(evidence, "seen_scheduled"))
        return "an earlier scan shows one of these ordinals scheduled";
    if (cause == CAUSE_NONE || cause == CAUSE_UNKNOWN)
        return "the cause is not known";
    if (cause == CAUSE_QUEUED || cause == CAUSE_WEBHOOK)
        return cause == CAUSE_QUEUED ? "it waits in a queue"
                                     : "a webhook refuses its pods, whatever their number";
    if (cause == CAUSE_SCHEDULING_GATED)
        return "its scheduling is gated on purpose";
    if (row_flag(evidence, "node_coming"))
        return "a node autoscaler is adding a node";
    if (row_flag(evidence, "events_unread"))
        return "the Events could not be read, and might show an autoscaler adding a node";
    if (deletes_claims && revert->only_by_name)
        return "scaling in could delete a bound PVC that may hold data";
    return NULL;
}

/* In words, or NULL. */
static char *controller_of(const struct set_facts *set)
{
    struct owner_reference owner = set->controller;
    if (!owner.kind && !owner.name && !owner.uid)
        return NULL;
    return text_format("%s %s", text_or(owner.kind, ""), text_or(owner.name, ""));
}

static char *count_obstacle(const struct set_facts *set, const struct scaler *scaler,
                            const struct revert *revert)
{
    const struct scalable *target = &revert->driven_by;
    const char *git_ops = text_or(set->object.git_ops, scaler ? scaler->facts.git_ops : NULL);
    scoped_text *controller = controller_of(set);
    if (scaler && scaler->autoscaler)
        return text_format("%s owns the count", scaler->who);
    if (git_ops)
        return text_format("%s owns the count, and would put it back: change it in Git", git_ops);
    if (controller && !(text_equal(set->controller.name, target->name) &&
                        text_equal(set->controller.kind, target->kind)))
        return text_format(
            "%s owns the set, and the catalogue does not say how to revert through it", controller);
    if (!scaler && set->object.operator)
        return text_format("its labels say that an operator manages it (%s)", set->object.operator);
    if (!scaler)
        return NULL;
    if (!scaler->revert || !scaler->object.pointer || scaler->rivals > 1 ||
        scaler->object.sets.count > DRIVEN_SET_LIMIT)
        return text_format("a revert through %s is not known to be safe", scaler->who);
    if (!revert->is_lowered && (!scaler->replicas.known || scaler->replicas.value != set->replicas))
        return text_format("%s asks for %lld, and its operator has not brought the set to that",
                           scaler->who, (long long)scaler->replicas.value);
    return NULL;
}

static char *command_for(const struct object *set, long long count)
{
    /* Even under an autoscaler, a count is not written beneath its operator. */
    const struct scaler *scaler = scaler_of(set, false);
    if (!scaler || !scaler->object.pointer || scaler->autoscaler) {
        scoped_text *scale = suggest_kubectl(
            "scale", kind_is(&set->kind, &kind_deployment) ? "deployment" : "statefulset",
            set->meta);
        return text_format("%s --replicas=%lld", scale, count);
    }
    scoped_json *patch =
        json_pack("[{sssssI}]", "op", "replace", "path", scaler->object.pointer, "value", count);
    struct object_meta target = {set->meta.namespace, .name = scaler->object.name};
    char *command = suggest_patch(scaler->kind_id, target, "--type json", patch);
    if (scaler->scale_set_when) {
        scoped_text *wait = suggest_kubectl("wait", scaler->kind_id, target);
        scoped_text *state = text_shell_word(pool_format(
            set->pool, "--for=jsonpath={.%s}=%s", field_string(scaler->scale_set_when, "path"),
            field_string(scaler->scale_set_when, "equals")));
        scoped_text *scale = suggest_kubectl("scale", "statefulset", set->meta);
        text_append(&command, " && ", "%s %s && %s --replicas=%lld", wait, state, scale, count);
    }
    return command;
}

static char *advice_for(const struct object *set, const struct set_facts *facts,
                        const struct scaler *scaler, const struct revert *revert)
{
    long long count = revert->revert_to;
    if (revert->template_changed) {
        scoped_text *undo = suggest_kubectl("rollout undo", "statefulset", set->meta);
        return text_format(
            "roll the template back: it changed too, so scaling in would let the controller "
            "replace a healthy member. Use %s",
            scaler ? "the operator's resource" : undo);
    }
    if (scaler) {
        bool direct = scaler->object.pointer && !scaler->autoscaler;
        return text_format("set %s back to %lld in %s, which sets this count%s%s",
                           scaler->object.field, count, scaler->who, direct ? ": " : "",
                           direct ? revert->revert_command : "");
    }
    scoped_text *controller = controller_of(facts);
    if (controller)
        return text_format("set the count back to %lld in %s, which owns this set", count,
                           controller);
    return text_format("go back: %s", revert->revert_command);
}

char *workload_way_back(const struct object *workload, const struct set_facts *facts,
                        const struct row *evidence, enum cause cause, struct revert *revert)
{
    struct pool *pool = workload->pool;
    const struct scaler *scaler = scaler_of(workload, true);
    const struct scaler *owner = scaler_of(workload, false);
    if (scaler)
        revert->driven_by = scaler->object;
    if (scaler && scaler->scale_set_when) {
        revert->scale_set_when = scaler->scale_set_when;
        revert->is_lowered = scaler->replicas.known && scaler->replicas.value == revert->revert_to;
        revert->leaves = pool_format(pool,
                                     "each removed member leaves its PVCs, which scans then show "
                                     "as leftover for stranded clean%s%s",
                                     scaler->leaves ? ", and " : "", text_or(scaler->leaves, ""));
    }
    /* With OnDelete, only an operator replaces a member. A template that has the count goes back
     * with it. */
    bool revisions_matter =
        owner && owner->count_in_template
            ? row_flag(evidence, "altered")
            : !facts->on_delete || (owner && !owner->autoscaler) || facts->controller.kind;
    revert->template_changed = revisions_matter && row_flag(evidence, "outdated");
    revert->set_generation = facts->object.generation;
    revert->generation = scaler ? scaler->facts.generation : facts->object.generation;

    revert->revert_obstacle = unsafe_now(
        revert, evidence, cause, facts->deletes_claims_when_scaled || scaler, revisions_matter);
    if (!revert->revert_obstacle)
        revert->revert_obstacle = pool_take(pool, count_obstacle(facts, scaler, revert));
    const char *unlisted = row_text(OBJECT_ROW(workload, sql_sets_unlisted_autoscaler), "kind");
    if (!revert->revert_obstacle && unlisted)
        revert->revert_obstacle =
            pool_format(pool, "%s cannot be listed, and one of them may own the count", unlisted);
    revert->revert_command = pool_take(pool, command_for(workload, revert->revert_to));
    return advice_for(workload, facts, scaler, revert);
}

static void examine_revert(const struct evaluation *evaluation, const struct row *row)
{
    struct object set = object_of(evaluation, row);
    const struct revert *made = FROM_COLUMN(revert, row, "details");
    const struct policy *policy =
        evaluation_policy(evaluation, set.meta.namespace, set.facts.labels, NULL);
    long long before = made->replicas.value;
    bool ignored = made->driven_by.name &&
                   FROM_JSON(set_facts, row->pool, set.stored_facts)->replicas > made->revert_to;
    struct revert back = {.replicas = KNOWN(made->revert_to),
                          .ordinal = made->ordinal,
                          .pod = made->pod,
                          .driven_by = made->driven_by};
    struct finding finding = {&set.kind,
                              set.meta,
                              .details = pool_json(row->pool, TO_JSON(revert, &back, NULL)),
                              .since = row_number(row, "at"),
                              .policy = policy->name,
                              .wait_seconds = policy->scale_outs.revert_timeout};
    finding.message = pool_format(
        row->pool, "its count was lowered from %lld to %lld%s%s%s%s, but %s", before,
        (long long)made->revert_to, ignored ? " in " : "", ignored ? made->driven_by.kind : "",
        ignored ? " " : "", ignored ? made->driven_by.name : "",
        ignored ? "the operator has not removed the ordinal"
                : "the pod of that ordinal is still there");
    finding.advice =
        !ignored ? "See what keeps the pod: a finalizer, or a lower member that is not Ready."
                 : "Read the operator's log: it has not followed.";
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_revert = {"stuck-revert",
                                       SEVERITY_CRITICAL,
                                       {&kind_pod, &kind_stateful_set},
                                       sql_sets_unfinished_reverts,
                                       .examine = examine_revert};
