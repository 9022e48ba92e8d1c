/* Runs the rules, and records their findings. */
#include "rule.h"

const char *const severity_names[] = {"", "info", "warning", "critical", NULL};

const struct cause_words causes[] = {
    [CAUSE_NONE] = {NULL, "Look for the cause with kubectl describe"},
    [CAUSE_UNKNOWN] = {"unknown", "Look for the cause with kubectl describe"},
    [CAUSE_INSUFFICIENT_RESOURCES] = {"insufficient-resources",
                                      "Add node capacity or lower the pod's requests"},
    [CAUSE_SCHEDULING_CONSTRAINTS] = {"scheduling-constraints",
                                      "Add a node that meets the pod's constraints or relax them"},
    [CAUSE_SCHEDULING_GATED] = {"scheduling-gated",
                                "Find out why the pod's scheduling gate is not lifted"},
    [CAUSE_QUEUED] = {"queued", "See the queue's quota, and what uses it"},
    [CAUSE_WEBHOOK] = {"webhook",
                       "Check that webhook's pods and Service, or the rule that it applies"},
    [CAUSE_STORAGE] = {"storage", "Check the PVC's storage class and its provisioner"},
    [CAUSE_QUOTA_EXCEEDED] = {"quota-exceeded", "Raise the quota or free some of it"},
    [CAUSE_QUOTA_NEEDS_REQUESTS] =
        {"quota-needs-requests",
         "Give every container the requests and limits that the quota covers"},
    [CAUSE_LIMIT_RANGE] = {"limit-range", "Bring the requests and limits within the LimitRange"},
    [CAUSE_MISSING_PRIORITY_CLASS] = {"missing-priority-class",
                                      "Create the PriorityClass or name one that exists"},
    [CAUSE_MISSING_CONFIG] =
        {"missing-config",
         "Create the ConfigMap, Secret or key that is named, or correct the reference to it"},
    [CAUSE_IMAGE_PULL] = {"image-pull", "Check the image's name and tag, the pod's "
                                        "imagePullSecrets, and that the node reaches the registry"},
    [CAUSE_CRASH_LOOP] = {"crash-loop", "Read the log of the container's last run"},
    [CAUSE_NOT_READY] = {"not-ready", "See in the pod's log and Events what it waits for"},
    [CAUSE_TERMINATING] = {"terminating", "Check the pod's node and finalizers, and force its "
                                          "deletion only if the node is known to be off"},
};

#define RULE_ADDRESS(name) &(name),
static const struct rule *const rules[] = {EACH_RULE(RULE_ADDRESS)};

int rules_check_disabled(const struct policy *policy, struct error *err)
{
    for_each (name, policy->disabled_rules) {
        const char *nearest = rules[0]->id;
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            if (text_distance(*name, rules[i]->id) < text_distance(*name, nearest))
                nearest = rules[i]->id;
        if (!text_equal(*name, nearest))
            return error_set(err, "rules.disable: there is no rule %s; did you mean %s?", *name,
                             nearest);
    }
    return 0;
}

void rules_declare(struct db *db)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i]->of_volumes)
            db_run(db, sql_findings_declare, ARG(rule, rules[i]->id));
}

static void skip_where_lists_failed(struct db *db, const struct rule *rule)
{
    scoped_json *needs = json_array();
    for (size_t i = 0; i < COUNT_OF(rule->needs) && rule->needs[i]; i++)
        json_array_append_new(needs, json_string(rule->needs[i]->id));
    db_run(db, sql_findings_skip, ARG(rule, rule->id), ARG(needs, needs));
}

void rules_run(struct evaluation *evaluation)
{
    struct node_cache nodes = {0};
    evaluation->nodes = &nodes;
    db_run(evaluation->db, sql_sets_gather);
    db_run(evaluation->db, sql_diagnosis_gather);
    db_run(evaluation->db, sql_deployments_gather);
    if (evaluation->checking)
        proposals_try(evaluation);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct rule *rule = evaluation->rule = rules[i];
        if (!rule->query || (evaluation->checking && !rule->in_check))
            continue;
        skip_where_lists_failed(evaluation->db, rule);
        if (rule->prepare)
            db_run(evaluation->db, rule->prepare);
        for_each_row (row, evaluation->db, rule->query)
            rule->examine(evaluation, row);
    }
    if (evaluation->checking)
        db_run(evaluation->db, sql_check_narrow);
    if (evaluation->asked.name)
        why_trace(evaluation);
    pool_clear(&nodes.pool);
    evaluation->nodes = NULL;
}

int64_t finding_since(const struct evaluation *evaluation, struct finding finding)
{
    if (finding.since && !finding.since_expires)
        return finding.since;
    /* An earlier scan may have overruled an old Event by snapshots that are pruned by now. */
    for_each_row (earlier, evaluation->db, sql_findings_earlier, ARG(rule, evaluation->rule->id),
                  ARGS(object_meta, &finding.object), ARG(part, finding.part))
        return time_earlier(evaluation->now, row_number(earlier, "since"));
    return finding.since && finding.since < evaluation->now ? finding.since : evaluation->now;
}

void finding_add(const struct evaluation *evaluation, struct finding finding)
{
    const struct rule *rule = evaluation->rule;
    set_text(finding.details, "policy", finding.policy);
    int64_t since = finding_since(evaluation, finding);
    /* The finding of a disabled rule is stored but never reported, so that totals stay whole. */
    bool pending = texts_have(evaluation->policy->disabled_rules, rule->id) ||
                   (finding.wait_seconds > 0 && evaluation->now - since < finding.wait_seconds);
    const char *severity = severity_names[finding.severity ? finding.severity : rule->severity];
    db_run(evaluation->db, sql_findings_add, ARG(rule, rule->id), ARG(kind, finding.kind->name),
           ARGS(object_meta, &finding.object), ARG(part, finding.part), ARG(pending, pending),
           ARG(severity, severity), ARG(cause, causes[finding.cause].name),
           ARG(message, finding.message), ARG(advice, finding.advice), ARG(since, since),
           ARG(details, finding.details));
}
