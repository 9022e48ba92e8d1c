/* Which entry of `policies` an object has, and the entries that seem to miss what they are for. */
#include "embedded.h"
#include "evidence.h"

const struct policy *evaluation_policy(const struct evaluation *evaluation, const char *namespace,
                                       const json_t *labels, const char *storage_class)
{
    if (evaluation->policy->policies.count == 0)
        return evaluation->policy;
    scoped_pool pool = {0};
    const struct row *row =
        db_row(&pool, evaluation->db, sql_verdict_namespace, ARG(namespace, namespace));
    return policy_matching(evaluation->policy,
                           (struct policy_subject){namespace, storage_class,
                                                   FROM_COLUMN(object_facts, row, "facts")->labels,
                                                   labels});
}

const char *policy_near_miss(struct pool *pool, const struct evaluation *evaluation,
                             struct policy_subject subject)
{
    const struct policy *missed = policy_missed_by_case(evaluation->policy, subject);
    if (!missed)
        return NULL;
    db_run(
        evaluation->db, sql_verdict_note,
        ARG(text, pool_format(pool,
                              "in namespace %s, the policy %s misses a label only by letter case, "
                              "so the volumes with that label are not deleted unattended",
                              subject.namespace, missed->name)));
    return pool_format(
        pool,
        "the policy %s would apply to it but for the letter case of a label; correct "
        "the label or the policy",
        missed->name);
}

void verdict_note_idle_policies(const struct evaluation *evaluation)
{
    const struct policy *all = evaluation->policy;
    if (all->policies.count == 0)
        return;
    scoped_json *applied = json_object();
    for_each_row (row, evaluation->db, sql_verdict_policies_of_volumes)
        set_flag(applied, row_text(row, "policy"), true);
    for_each_row (row, evaluation->db, sql_verdict_policy_subjects) {
        const json_t *facts = row_json(row, "facts");
        struct policy_subject subject = {
            row_text(row, "namespace"), field_text(facts, "storageClass"),
            FROM_COLUMN(object_facts, row, "namespace_facts")->labels, field(facts, "labels")};
        set_flag(applied, text_or(policy_matching(all, subject)->name, ""), true);
    }
    for_each (entry, all->policies) {
        scoped_text *note =
            text_format("the policy %s applies to no PVC and no workload; check its match, "
                        "and whether an earlier entry takes them all",
                        entry->name);
        if (!json_object_get(applied, entry->name))
            db_run(evaluation->db, sql_verdict_note, ARG(text, note));
    }
}
