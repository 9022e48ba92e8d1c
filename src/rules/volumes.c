/* The findings about claims and volumes. Idle time, due date and cost are added on reading. */
#include "rule.h"

static const char *volume_sized(struct pool *pool, struct optional bytes, const char *text)
{
    if (!bytes.known)
        return text;
    return pool_format(pool, "%s: %s", quantity_describe_bytes(bytes.value).text, text);
}

static json_t *volume_details(struct pool *pool, struct optional bytes, const char *storage_class)
{
    json_t *details = pool_json(pool, json_object());
    if (bytes.known)
        set_int(details, "bytes", bytes.value);
    set_text(details, "storageClass", storage_class);
    return details;
}

static struct finding about_claim(struct pool *pool, const struct claim *claim, const char *text)
{
    json_t *details = volume_details(pool, claim->bytes, claim->storage_class);
    set_text(details, "contact", claim->contact);
    return (struct finding){&kind_claim, claim->meta, .details = details,
                            .message = volume_sized(pool, claim->bytes, text)};
}

static void examine_stranded(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    struct finding finding = about_claim(row->pool, claim, claim->reason);
    scoped_text *annotate = suggest_kubectl("annotate", "pvc", claim->meta);
    finding.advice = pool_format(row->pool,
                                 "Ask %s whether the data is wanted; if not, name it to "
                                 "stranded clean. To keep it: %s stranded/keep=true",
                                 text_or(claim->contact, "its owner"), annotate);
    finding.since = claim->idle_since;
    finding_add(evaluation, finding);
}

/* They need no list of holders: where one failed, no claim is an orphan or a leftover. */
const struct rule rule_orphan_volume = {"orphan-volume",
                                        SEVERITY_WARNING,
                                        {&kind_claim},
                                        sql_findings_orphans,
                                        .examine = examine_stranded};
const struct rule rule_leftover_volume = {"leftover-volume",
                                          SEVERITY_WARNING,
                                          {&kind_claim},
                                          sql_findings_leftovers,
                                          .examine = examine_stranded};

static void examine_idle(const struct evaluation *evaluation, const struct row *row)
{
    int64_t grace = policy_for(evaluation->policy, *FROM_ROW(object_meta, row))->grace;
    if (row_number(row, "unused_since") > evaluation->now - grace)
        return;
    const struct claim *claim = FROM_ROW(claim, row);
    scoped_text *why = text_format("no pod was seen to use it, but %s", claim->reason);
    struct finding finding = about_claim(row->pool, claim, why);
    finding.advice =
        pool_format(row->pool, "It is never cleaned up. Ask %s whether it is still needed.",
                    text_or(claim->contact, "its owner"));
    finding.since = claim->unused_since;
    set_text(finding.details, "holder", claim->reason);
    finding_add(evaluation, finding);
}

const struct rule rule_idle_volume = {"idle-volume",
                                      SEVERITY_INFO,
                                      {&kind_claim, &kind_pod},
                                      sql_findings_unused_claims,
                                      .examine = examine_idle};

static void examine_terminating(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    json_t *pods = row_json(row, "pods");
    scoped_text *pod_names = array_join(pods, ", ");
    scoped_text *finalizers = texts_join(facts->finalizers, ", ");
    scoped_json *details =
        json_pack("{sOso}", "pods", pods, "finalizers", texts_to_json(facts->finalizers));
    struct finding finding = {&kind_claim, *FROM_ROW(object_meta, row), .details = details,
                              .since = facts->object.deleted.value,
                              .wait_seconds = evaluation->policy->scale_outs.stuck_after};
    finding.message =
        pool_format(row->pool, "deleted, but kept by finalizer %s", text_or(finalizers, "(none)"));
    if (*pod_names) {
        finding.message =
            pool_format(row->pool, "%s while Pod %s exists", finding.message, pod_names);
        finding.advice = "The deletion cannot be undone, and ends when that pod is deleted: copy "
                         "out any wanted data first.";
    } else {
        finding.advice = "Check the controller that owns the finalizer. Remove it by hand only if "
                         "that controller is gone for good.";
    }
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_terminating = {"stuck-terminating",
                                            SEVERITY_WARNING,
                                            {&kind_claim, &kind_pod},
                                            sql_findings_terminating_claims,
                                            .examine = examine_terminating};

static char *describe_quarantine(const struct policy *policy, const struct volume_facts *volume,
                                 const struct purge_verdict *verdict, json_t *details)
{
    int64_t started_at = volume->quarantine.released_at;
    int64_t period =
        quarantine_seconds(policy_for(policy, volume->claim), volume->quarantine.seconds);
    bool running = started_at > verdict->void_through;
    set_flag(details, "quarantined", true);
    set_text(details, "purgeObstacle", verdict->reason);
    if (running)
        set_text(details, "purgeAt", time_format(started_at + period).text);
    if (verdict->reason)
        return text_format("quarantined, and not purged, because %s", verdict->reason);
    if (running)
        return text_format("quarantined; it is purged from %s",
                           time_format(started_at + period).text);
    return text_format("quarantined; its %s start with the next clean --apply",
                       duration_format(period).text);
}

static void examine_released(const struct evaluation *evaluation, const struct row *row)
{
    struct pool *pool = row->pool;
    struct object_meta meta = *FROM_ROW(object_meta, row);
    const struct volume_facts *volume = FROM_COLUMN(volume_facts, row, "facts");
    struct finding finding = {&kind_volume, meta, .since = volume->phase_since,
                              .details =
                                  volume_details(pool, volume->bytes, volume->storage_class)};
    set_text(finding.details, "phase", volume->phase);
    set_text(finding.details, "reclaimPolicy", volume->reclaim_policy);
    const char *claim =
        volume->claim.name ? pool_format(pool, "%s/%s", meta.namespace, volume->claim.name) : NULL;
    scoped_text *why = NULL;
    bool ends_in_command = false;
    if (text_equal(volume->quarantine.claim.uid, volume->claim.uid)) {
        const struct purge_verdict *verdict = purge_verdict_of(pool, evaluation->db, meta.name);
        scoped_text *word = text_shell_word(text_or(claim, ""));
        why = describe_quarantine(evaluation->policy, volume, verdict, finding.details);
        ends_in_command = verdict->ends_in_command;
        finding.severity = verdict->reason ? SEVERITY_NONE : SEVERITY_INFO;
        finding.advice = pool_format(pool, "To get it back: stranded restore %s", word);
    } else {
        why = text_format("%s, and still takes up storage", volume->phase);
        finding.advice = text_equal(volume->reclaim_policy, "Delete")
                             ? "Its provisioner should have deleted it; see that provisioner's log."
                             : "If the data is wanted, bind the volume to a new claim. If not, "
                               "delete the volume and the storage behind it.";
    }
    set_text(finding.details, "claim", claim);
    /* Nothing may follow a command that is to be copied; the advice names the claim too. */
    if (claim && !ends_in_command)
        text_append(&why, "; ", "its claim was %s", claim);
    if (volume->message && !ends_in_command)
        text_append(&why, "; ", "%s", volume->message);
    finding.message = volume_sized(pool, volume->bytes, why);
    finding_add(evaluation, finding);
}

const struct rule rule_released_volume = {"released-volume",
                                          SEVERITY_WARNING,
                                          {&kind_volume},
                                          sql_findings_released_volumes,
                                          .examine = examine_released};
