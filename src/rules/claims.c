/* What has gone wrong with a claim that is bound. */
#include "rule.h"

static struct finding about(const struct evaluation *evaluation, const struct row *row,
                            int64_t since)
{
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    struct object_meta meta = *FROM_ROW(object_meta, row);
    const struct policy *policy =
        evaluation_policy(evaluation, meta.namespace, facts->object.labels, facts->storage_class);
    return (struct finding){&kind_claim,
                            meta,
                            .cause = CAUSE_STORAGE,
                            .since = since,
                            .policy = policy->name,
                            .wait_seconds = policy->scale_outs.stuck_after,
                            .details =
                                pool_json(row->pool, json_pack("{ss*}", "volume", facts->volume))};
}

static void examine_expansion(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    const char *failure = text_or(row_text(row, "failure"), facts->resize_error);
    if (!failure && !facts->resizing_since)
        return;
    struct finding finding =
        about(evaluation, row, failure ? row_number(row, "since") : facts->resizing_since);
    finding.since_expires = true;
    finding.message = pool_format(row->pool, "it cannot grow from %s to %s: %s%s",
                                  quantity_describe_bytes(facts->bytes.value).text,
                                  quantity_describe_bytes(facts->requested).text,
                                  failure ? "VolumeResizeFailed: " : "",
                                  text_or(failure, "it is still Resizing"));
    finding.advice =
        "See the driver's message. Some drivers expand a volume only while no pod uses it.";
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_expansion = {"stuck-expansion",
                                          SEVERITY_WARNING,
                                          {&kind_claim},
                                          sql_diagnosis_expansions,
                                          .examine = examine_expansion};

static void examine_deleted(const struct evaluation *evaluation, const struct row *row)
{
    const struct volume_facts *volume = FROM_COLUMN(volume_facts, row, "volume_facts");
    struct finding finding = about(evaluation, row, volume->object.deleted.value);
    finding.wait_seconds = 0;
    finding.message = pool_format(row->pool,
                                  "its PersistentVolume %s was deleted, and is Terminating; it may "
                                  "not attach again when a pod moves, and it goes with the PVC",
                                  field_string(finding.details, "volume"));
    finding.advice =
        "That cannot be undone. Leave the pod where it is, and copy the data out. Or set the "
        "volume's reclaim policy to Retain, save its spec, and make both again.";
    finding_add(evaluation, finding);
}

const struct rule rule_deleted_volume = {"deleted-volume",
                                         SEVERITY_WARNING,
                                         {&kind_claim, &kind_volume},
                                         sql_diagnosis_deleted_volumes,
                                         .examine = examine_deleted};
