/* How a stuck scale-out would be undone, and what in the objects speaks against it. */
#include "symptom.h"

LAYOUT(scalable, MEMBER(kind), MEMBER(group), MEMBER(name), MEMBER(field), MEMBER(uid),
       MEMBER(pointer), MEMBER(sets));
LAYOUT(revert, MEMBER(replicas), MEMBER(ordinal), MEMBER(pod), MEMBER(rollout),
       MEMBER(only_by_name), NONZERO(revert_to), PART(driven_by, scalable),
       MEMBER(template_changed), MEMBER(seen_smaller), MEMBER(set_generation), MEMBER(generation),
       MEMBER(changes), MEMBER(revert_obstacle), MEMBER(revert_patch), MEMBER(revert_command),
       MEMBER(policy));

/* An operator's resource or an autoscaler that sets the count. */
struct scaler {
    struct scalable object;
    const char *kind_id, *who;
    struct optional replicas;
    bool autoscaler, revert;
    int64_t rivals; /* itself included */
    struct object_facts facts;
};
static LAYOUT(scaler, INLINE(object, scalable), MEMBER(kind_id), MEMBER(who), MEMBER(replicas),
              MEMBER(autoscaler), MEMBER(revert), MEMBER(rivals), PART(facts, object_facts));

static const struct scaler *scaler_of(const struct object *set, bool autoscaler_first)
{
    const struct row *row = db_row(set->pool, set->evaluation->db, sql_sets_scaler,
                                   ARGS(object, set), ARG(autoscaler_first, autoscaler_first));
    return row->found ? FROM_ROW(scaler, row) : NULL;
}

/* unsafe_now and count_obstacle give the reason against an unattended revert, or NULL. */

static const char *unsafe_now(const struct revert *revert, const struct row *evidence,
                              enum cause cause, bool deletes_claims)
{
    if (revert->template_changed)
        return "the template changed too, so scaling in would let the controller replace a healthy "
               "member";
    if (row_number(evidence, "well") < revert->revert_to)
        return "not every remaining pod is Ready and on the current revision";
    if (row_flag(evidence, "seen_scheduled"))
        return "an earlier snapshot shows one of these ordinals scheduled";
    if (cause == CAUSE_NONE || cause == CAUSE_UNKNOWN)
        return "the cause is not known";
    if (cause == CAUSE_SCHEDULING_GATED)
        return "its scheduling is gated on purpose";
    if (row_flag(evidence, "node_coming"))
        return "a node autoscaler is adding a node";
    if (row_flag(evidence, "events_unread"))
        return "the Events could not be read, and might show an autoscaler adding a node";
    if (deletes_claims && revert->only_by_name)
        return "scaling in could delete a bound claim that may hold data";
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
                            const struct scalable *target)
{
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
    if (!scaler->revert || !scaler->object.pointer || scaler->rivals > 1)
        return text_format("a revert through %s is not known to be sound", scaler->who);
    if (!scaler->replicas.known || scaler->replicas.value != set->replicas)
        return text_format("%s asks for %lld, and its operator has not brought the set to that",
                           scaler->who, (long long)scaler->replicas.value);
    return NULL;
}

static char *command_for(const struct object *set, long long count)
{
    /* Even under an autoscaler, a count is not written beneath its operator. */
    const struct scaler *scaler = scaler_of(set, false);
    if (!scaler || !scaler->object.pointer || scaler->autoscaler) {
        scoped_text *scale = suggest_kubectl("scale", "statefulset", set->meta);
        return text_format("%s --replicas=%lld", scale, count);
    }
    scoped_json *patch =
        json_pack("[{sssssI}]", "op", "replace", "path", scaler->object.pointer, "value", count);
    struct object_meta target = {set->meta.namespace, .name = scaler->object.name};
    return suggest_patch(scaler->kind_id, target, "--type json", patch);
}

static char *advice_for(const struct replica *lowest, const struct scaler *scaler,
                        const struct revert *revert)
{
    long long count = revert->revert_to;
    if (revert->template_changed) {
        scoped_text *undo = suggest_kubectl("rollout undo", "statefulset", lowest->set.meta);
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
    scoped_text *controller = controller_of(lowest->facts);
    if (controller)
        return text_format("set the count back to %lld in %s, which owns this set", count,
                           controller);
    return text_format("go back: %s", revert->revert_command);
}

char *replica_way_back(const struct replica *lowest, enum cause cause, struct revert *revert)
{
    const struct set_facts *set = lowest->facts;
    struct pool *pool = lowest->set.pool;
    const struct scaler *scaler = scaler_of(&lowest->set, true);
    const struct row *evidence =
        db_row(pool, lowest->set.evaluation->db, sql_sets_revert_evidence,
               ARGS(object, &lowest->set), ARGS(set_facts, set), ARG(ordinal, lowest->ordinal));
    if (scaler)
        revert->driven_by = scaler->object;
    revert->template_changed = row_flag(evidence, "outdated");
    revert->seen_smaller = lowest->first_seen_smaller.known;
    revert->set_generation = set->object.generation;
    revert->generation = scaler ? scaler->facts.generation : set->object.generation;

    revert->revert_obstacle =
        unsafe_now(revert, evidence, cause, set->deletes_claims_when_scaled || scaler);
    if (!revert->revert_obstacle)
        revert->revert_obstacle = pool_take(pool, count_obstacle(set, scaler, &revert->driven_by));
    revert->revert_command = pool_take(pool, command_for(&lowest->set, revert->revert_to));
    return advice_for(lowest, scaler, revert);
}
