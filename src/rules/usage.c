/* Volumes that are much too large, or too small. */
#include "rule.h"

#define LEAST_SLACK (10LL << 30)

static struct finding about(const struct row *row, const struct claim *claim, int64_t bytes)
{
    const struct usage *usage = &claim->memory.usage;
    struct volume_details details = {KNOWN(bytes), claim->storage_class, .contact = claim->contact};
    struct finding finding = {
        &kind_claim, claim->meta, .policy = claim->memory.policy,
        .details = pool_json(row->pool, TO_JSON(volume_details, &details, NULL)),
        .message = pool_format(row->pool, "it holds %s of %s",
                               quantity_describe_bytes(usage->used.value).text,
                               quantity_describe_bytes(usage->capacity.value).text)};
    set_int(finding.details, "usedBytes", usage->used.value);
    return finding;
}

/* One that no pod uses is waste as a whole, and counts in another total. */
static void examine_oversized(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    const struct usage *usage = &claim->memory.usage;
    int64_t slack = claim->bytes.value - usage->used.value;
    if (claim->state != CLAIM_IN_USE || usage->used.value > usage->capacity.value / 5 ||
        slack < LEAST_SLACK)
        return;
    struct finding finding = about(row, claim, slack);
    finding.advice = "A PVC cannot shrink. If it will not fill up, move its data to a smaller one.";
    finding_add(evaluation, finding);
}

const struct rule rule_oversized_volume = {
    "oversized-volume",           SEVERITY_INFO,     {&kind_claim}, sql_findings_measured_claims,
    .examine = examine_oversized, .of_volumes = true};

/* ext4 keeps a twentieth for root. */
static void examine_full(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    const struct usage *usage = &claim->memory.usage;
    if (usage->used.value < usage->capacity.value / 100 * 94 || claim_is_stranded(claim))
        return;
    struct finding finding = about(row, claim, claim->bytes.value);
    finding.cause = CAUSE_STORAGE;
    finding.severity =
        claim->state == CLAIM_IN_USE || evaluation->asked.name ? SEVERITY_NONE : SEVERITY_INFO;
    finding.message = pool_format(row->pool, "it is full: %s", finding.message);
    finding.advice = "Delete files, or raise the PVC's spec.resources.requests.storage.";
    finding_add(evaluation, finding);
}

const struct rule rule_full_volume = {"full-volume",           SEVERITY_WARNING,
                                      {&kind_claim},           sql_findings_measured_claims,
                                      .examine = examine_full, .of_volumes = true};
