/* Which scale-outs and resizes are reverted. */
#include "types.h"

struct revert_kind {
    const struct action_type *type;
    const char *rule;
    const char *setting;
};

struct stuck {
    struct planner *planner;
    const struct revert_kind *kind;
    const struct row *row; /* of plan_stuck */
    struct object_meta meta;
    const struct revert *revert;
    const char *reason; /* why it is held back */
    int64_t due_at;     /* until when, if that is known */
};

/* Notes the reason, and gives `held_by`. */
#define hold_back(stuck, held_by, ...)                                                             \
    ((stuck)->reason = pool_format((stuck)->row->pool, __VA_ARGS__), held_by)

/* One field of an operator's resource may drive several sets, and then all must be fit for it. */
static enum held_by hold_by_siblings(struct stuck *stuck)
{
    for_each (name, stuck->revert->driven_by.sets) {
        const struct row *row = db_row(stuck->row->pool, stuck->planner->db, sql_plan_sibling,
                                       ARG(namespace, stuck->meta.namespace), ARG(name, *name),
                                       ARG(named, stuck->planner->target.name != NULL));
        const struct revert *sibling = FROM_COLUMN(revert, row, "details");
        bool fit = sibling->revert_to == stuck->revert->revert_to && !sibling->revert_obstacle &&
                   (stuck->planner->target.name ||
                    (sibling->seen_smaller && !sibling->only_by_name &&
                     text_equal(text_or(sibling->policy, ""), text_or(stuck->revert->policy, ""))));
        if (!fit && !text_equal(stuck->meta.name, *name))
            return hold_back(
                stuck, HELD_BY_OPERATOR,
                "the same count drives StatefulSet %s, which cannot be reverted safely", *name);
    }
    return HELD_BY_NOTHING;
}

/* What naming the target does not stand in for. */
static enum held_by hold_always(struct stuck *stuck)
{
    int64_t reverted_at = row_number(stuck->row, "reverted_at");
    if (stuck->kind->type != &revert_resize && !stuck->revert->revert_to)
        return hold_back(stuck, HELD_BY_VERDICT,
                         "its first pod never ran, so there is no count to go back to");
    if (stuck->revert->revert_obstacle)
        return hold_back(stuck, HELD_BY_UNSAFE, "%s", stuck->revert->revert_obstacle);
    if (reverted_at && !stuck->revert->is_lowered &&
        row_number(stuck->row, "since") < reverted_at + DAY_SECONDS)
        return hold_back(stuck, HELD_BY_REVERTED_BEFORE,
                         "it was reverted at %s, and is stuck again within a day: someone or "
                         "something wants that count",
                         time_format(reverted_at).text);
    return hold_by_siblings(stuck);
}

/* Of both kinds: made in the last day, or planned. */
static int64_t reverts_spent(const struct stuck *stuck)
{
    struct rows made = db_rows(stuck->row->pool, stuck->planner->db, sql_result_spent,
                               ARG(spends, spending_names[SPENDS_REVERTS]));
    return (int64_t)made.count + plan_count(stuck->planner, &revert_scale_out, NULL) +
           plan_count(stuck->planner, &revert_deployment, NULL) +
           plan_count(stuck->planner, &revert_resize, NULL);
}

static enum held_by hold_unattended(struct stuck *stuck)
{
    const struct policy *policy = stuck->planner->policy;
    const struct revert *revert = stuck->revert;
    const struct row *row = stuck->row;
    int64_t retry_at = row_number(row, "refused_at") + DAY_SECONDS;
    const struct revert_policy *own = &policy_named(policy, revert->policy)->scale_outs;
    bool enabled = stuck->kind->type == &revert_resize       ? policy->resizes.revert
                   : stuck->kind->type == &revert_deployment ? own->revert_deployments
                                                             : own->revert;
    if (!enabled)
        return hold_back(stuck, HELD_BY_CONFIGURATION, "%s is false", stuck->kind->setting);
    if (!policy_opts_in(policy, stuck->meta.namespace,
                        FROM_COLUMN(namespace_facts, row, "namespace_facts")->opted_in))
        return hold_back(stuck, HELD_BY_OPT_IN, NOT_OPTED_IN);
    if (revert->revert_to && !revert->seen_smaller)
        return hold_back(
            stuck, HELD_BY_ONLY_BY_NAME,
            "no earlier scan saw it that small, so it is reverted only if you name it");
    if (revert->only_by_name)
        return hold_back(
            stuck, HELD_BY_ONLY_BY_NAME,
            "a new member has a bound PVC and no pod, so it is reverted only if you name it");
    if (retry_at > stuck->planner->now &&
        row_number(row, "refused_generation") == revert->generation.value) {
        stuck->due_at = retry_at;
        return hold_back(stuck, HELD_BY_REFUSED_BEFORE,
                         "it is tried again when the spec changes, or after a day: %s",
                         row_text(row, "refusal"));
    }
    if (revert->is_lowered && !row_number(row, "reverted_at"))
        return hold_back(stuck, HELD_BY_ONLY_BY_NAME,
                         "someone else began this scale-in, so it is finished only if you name it");
    if (!revert->is_lowered && reverts_spent(stuck) >= policy->limits.reverts)
        return hold_back(stuck, HELD_BY_LIMITS, "limits.reverts allows no more in these 24 hours");
    return HELD_BY_NOTHING;
}

/* `written` has the counts of operators' resources that the plan sets already. */
static void plan_revert(struct stuck *stuck, json_t *written)
{
    const struct revert *revert = stuck->revert;
    scoped_text *place = text_format("%s %s", text_or(revert->driven_by.uid, ""),
                                     text_or(revert->driven_by.pointer, ""));
    if (revert->driven_by.name && json_object_get(written, place))
        return;
    enum held_by held_by = hold_always(stuck);
    if (!held_by && !stuck->planner->target.name)
        held_by = hold_unattended(stuck);
    if (!held_by)
        set_flag(written, place, true);

    struct action_details details = {
        .policy = revert->policy, .revert_to = revert->revert_to, .own = (void *)revert};
    struct action action = {.type = stuck->kind->type,
                            .object = stuck->meta,
                            .held_by = held_by,
                            .due_at = stuck->due_at,
                            .details = &details};
    const char *message = row_text(stuck->row, "message");
    if (held_by)
        plan_add(stuck->planner, action, "%s%s%s", stuck->reason,
                 revert->revert_command ? "; by hand: " : "", text_or(revert->revert_command, ""));
    else if (revert->revert_to)
        plan_add(stuck->planner, action, "from %lld back to %lld: %s%s%s",
                 (long long)revert->replicas.value, (long long)revert->revert_to, message,
                 revert->leaves ? "; " : "", text_or(revert->leaves, ""));
    else
        plan_add(stuck->planner, action, "%s", message);
}

static size_t plan_reverts(struct planner *planner, struct revert_kind kind)
{
    size_t count = 0;
    if (texts_have(planner->policy->disabled_rules, kind.rule))
        return 0;
    scoped_json *written = json_object();
    for_each_row (row, planner->db, sql_plan_stuck, ARG(action, kind.type->name),
                  ARG(rule, kind.rule), ARG(kind, kind.type->kind->name),
                  ARGS(object_meta, &planner->target)) {
        struct stuck stuck = {planner, &kind, row, *FROM_ROW(object_meta, row),
                              .revert = FROM_COLUMN(revert, row, "details")};
        plan_revert(&stuck, written);
        count++;
    }
    return count;
}

size_t plan_scale_outs(struct planner *planner)
{
    return plan_reverts(
        planner, (struct revert_kind){&revert_scale_out, "stuck-scale-out", "scaleOuts.revert"});
}

size_t plan_resizes(struct planner *planner)
{
    return plan_reverts(planner,
                        (struct revert_kind){&revert_resize, "stuck-resize", "resizes.revert"});
}

size_t plan_deployments(struct planner *planner)
{
    return plan_reverts(planner, (struct revert_kind){&revert_deployment, "stuck-scale-out",
                                                      "scaleOuts.revertDeployments"});
}
