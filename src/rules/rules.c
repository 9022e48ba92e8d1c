#include "rules.h"

#include "aside.h"
#include "embedded.h"
#include "field.h"
#include "purge.h"
#include "text.h"

struct rule {
    const char *id;
    const char *severity;
    rule_detector *scan; /* either may be NULL */
    rule_detector *check;
    /*
     * Where the list of one of these failed, the rule is skipped, and its findings stand as they
     * were.
     */
    const char *needs[5];
};

#define CLAIMS "PersistentVolumeClaim"
#define SETS "StatefulSet.apps"

/* A failed list of holders needs no entry here: it leaves no claim an orphan or a leftover. */
static const struct rule rules[] = {
    {"orphan-volume", "warning", orphan_volume_detect, NULL, {CLAIMS}},
    {"leftover-volume", "warning", leftover_volume_detect, NULL, {CLAIMS}},
    {"idle-volume", "info", idle_volume_detect, NULL, {CLAIMS, "Pod"}},
    {"released-volume", "warning", released_volume_detect, NULL, {"PersistentVolume"}},
    {"stuck-terminating", "warning", stuck_terminating_detect, NULL, {CLAIMS, "Pod"}},
    {"stuck-scale-out",
     "warning",
     stuck_scale_out_detect,
     proposal_outcome_detect,
     {CLAIMS, "Pod", SETS}},
    {"stuck-replica", "critical", stuck_replica_detect, NULL, {CLAIMS, "Pod", SETS}},
    {"blocked-workspace",
     "warning",
     blocked_workspace_detect,
     proposal_outcome_detect,
     {CLAIMS, "Pod", SETS, "Deployment.apps", "ReplicaSet.apps"}},
    {"template-violation",
     "warning",
     template_violation_detect,
     template_violation_detect,
     {KIND_JUPYTER_WORKSPACE, "WorkspaceTemplate.workspace.jupyter.org"}},
    {"missing-priority-class",
     "warning",
     missing_priority_class_detect,
     missing_priority_class_detect,
     {"PriorityClass.scheduling.k8s.io"}},
    {"stuck-resize", "warning", stuck_resize_detect, NULL, {"Pod"}},
    {"ineffective-quota",
     "warning",
     ineffective_quota_detect,
     ineffective_quota_detect,
     {"ResourceQuota"}},
    {"would-be-refused", "warning", NULL, proposal_outcome_detect, {NULL}},
    {"admission-unknown", "info", NULL, proposal_outcome_detect, {NULL}},
};

const char *rule_id(const struct rule *rule)
{
    return rule->id;
}

static void skip_where_blind(const struct judge *judge)
{
    scoped_json *parameters = json_pack("{sss[]}", "rule", judge->rule->id, "needs");
    for (size_t i = 0; i < COUNT_OF(judge->rule->needs) && judge->rule->needs[i]; i++)
        json_array_append_new(field(parameters, "needs"), json_string(judge->rule->needs[i]));
    db_run(judge->db, sql_findings_skip, parameters);
}

void rules_run(struct judge *judge)
{
    verdicts_judge(judge);
    purges_judge(judge);
    db_run(judge->db, sql_sets_gather, judge->run);
    db_run(judge->db, sql_findings_create, NULL);
    db_run(judge->db, sql_diagnosis_gather, NULL);
    if (judge->checking)
        proposals_try(judge);
    for (judge->rule = rules; judge->rule < rules + COUNT_OF(rules); judge->rule++) {
        rule_detector *detect = judge->checking ? judge->rule->check : judge->rule->scan;
        /* Admission says for itself what it cannot know. */
        if (detect && detect != proposal_outcome_detect)
            skip_where_blind(judge);
        if (detect)
            detect(judge);
    }
    if (judge->checking)
        db_run(judge->db, sql_check_narrow, NULL);
}

static json_t *finding_key(const struct judge *judge, const struct finding *finding)
{
    json_t *row =
        json_pack("{sOssssssss}", "source", field(judge->run, "source"), "rule", judge->rule->id,
                  "kind", finding->kind, "namespace", field_string(finding->object, "namespace"),
                  "name", field_string(finding->object, "name"));
    set_format(row, "subject", "%s %s", field_string(finding->object, "uid"),
               text_or(finding->part, ""));
    return row;
}

int64_t finding_since(const struct judge *judge, const struct finding *finding)
{
    if (finding->since && !finding->since_expires)
        return finding->since;
    scoped_json *key = finding_key(judge, finding);
    scoped_json *earlier = db_row(judge->db, sql_findings_earlier, key);
    int64_t since = field_int(earlier, "since", judge->now);
    return finding->since && finding->since < since ? finding->since : since;
}

void finding_add(const struct judge *judge, const struct finding *finding)
{
    int64_t since = finding_since(judge, finding);
    scoped_json *row = finding_key(judge, finding);
    set_text(row, "severity", text_or(finding->severity, judge->rule->severity));
    set_text(row, "cause", finding->cause);
    set_text(row, "message", finding->message);
    set_text(row, "advice", finding->advice);
    set_copy(row, "details", finding->details);
    set_int(row, "since", since);
    set_flag(row, "pending",
             finding->wait_seconds > 0 && judge->now - since < finding->wait_seconds);
    db_run(judge->db, sql_findings_add, row);
}

bool finding_is_skipped(const struct judge *judge, const json_t *object)
{
    scoped_json *parameters =
        json_pack("{sssO}", "rule", judge->rule->id, "namespace", field(object, "namespace"));
    scoped_json *gap = db_row(judge->db, sql_findings_skipped, parameters);
    return gap != NULL;
}

bool finding_misses(const struct judge *judge, const char *kind)
{
    scoped_json *parameters = json_pack("{ss}", "kind", kind);
    scoped_json *gap = db_row(judge->db, sql_findings_depended_on, parameters);
    return gap != NULL;
}
