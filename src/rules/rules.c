#include "rules.h"

#include "embedded.h"
#include "field.h"
#include "text.h"

struct rule {
    const char *id;
    const char *severity;
    rule_detector *detect;
    /* Where the list of one of these failed, the rule is skipped, and its findings stand as they
     * were. */
    const char *needs[4];
};

#define CLAIMS "PersistentVolumeClaim"
#define SETS "StatefulSet.apps"

/* A failed list of holders needs no entry here: it leaves no claim an orphan or a leftover. */
static const struct rule rules[] = {
    {"orphan-volume", "warning", orphan_volume_detect, {CLAIMS}},
    {"leftover-volume", "warning", leftover_volume_detect, {CLAIMS}},
    {"idle-volume", "info", idle_volume_detect, {CLAIMS, "Pod"}},
    {"released-volume", "warning", released_volume_detect, {"PersistentVolume"}},
    {"stuck-terminating", "warning", stuck_terminating_detect, {CLAIMS, "Pod"}},
    {"stuck-scale-out", "warning", stuck_scale_out_detect, {CLAIMS, "Pod", SETS}},
    {"stuck-replica", "critical", stuck_replica_detect, {CLAIMS, "Pod", SETS}},
};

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
    db_run(judge->db, sql_sets_gather, judge->run);
    db_run(judge->db, sql_findings_create, NULL);
    for (judge->rule = rules; judge->rule < rules + COUNT_OF(rules); judge->rule++) {
        skip_where_blind(judge);
        judge->rule->detect(judge);
    }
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
    set_text(row, "severity", judge->rule->severity);
    set_text(row, "cause", finding->cause);
    set_text(row, "message", finding->message);
    set_text(row, "advice", finding->advice);
    set_copy(row, "details", finding->details);
    set_int(row, "since", since);
    set_flag(row, "pending",
             finding->wait_seconds > 0 && judge->now - since < finding->wait_seconds);
    db_run(judge->db, sql_findings_add, row);
}

bool finding_misses(const struct judge *judge, const char *kind)
{
    scoped_json *parameters = json_pack("{ss}", "kind", kind);
    scoped_json *gap = db_row(judge->db, sql_findings_depended_on, parameters);
    return gap != NULL;
}

char *finding_command(const char *verb, const char *kind, const json_t *object)
{
    scoped_text *namespace = text_shell_word(field_string(object, "namespace"));
    scoped_text *name = text_shell_word(field_string(object, "name"));
    return text_format("kubectl -n %s %s %s %s", namespace, verb, kind, name);
}
