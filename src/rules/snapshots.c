/* The findings about snapshots, and about volumes that never had a claim again. */
#include "rule.h"

static void add(const struct evaluation *evaluation, struct pool *pool, struct finding finding,
                struct volume_details details)
{
    finding.message =
        details.bytes.known && !kind_is(finding.kind, &kind_volume)
            ? pool_format(pool, "at most %s", volume_sized(pool, details.bytes, finding.message))
            : volume_sized(pool, details.bytes, finding.message);
    finding.details = pool_json(pool, TO_JSON(volume_details, &details, NULL));
    finding_add(evaluation, finding);
}

static void examine_snapshot(const struct evaluation *evaluation, const struct row *row)
{
    struct pool *pool = row->pool;
    const struct snapshot_facts *facts = FROM_COLUMN(snapshot_facts, row, "facts");
    struct object_meta meta = *FROM_ROW(object_meta, row);
    const struct policy *policy = evaluation_policy(
        evaluation, meta.namespace, facts->object.labels, row_text(row, "storage_class"));
    int64_t age = evaluation->now - facts->object.created;
    bool is_content = row_flag(row, "is_content");
    bool is_lone = is_content || row_flag(row, "source_is_gone");
    if (age < (is_lone ? time_earlier(policy->volumes.min_age, policy->report_snapshots_after)
                       : policy->report_snapshots_after) ||
        marks_keep(&facts->object, evaluation->now))
        return;
    scoped_text *name = text_shell_word(meta.name);
    scoped_text *namespace = text_shell_word(meta.namespace);
    const char *message =
        is_content ? pool_format(pool, "it is retained, and its VolumeSnapshot %s/%s is gone",
                                 meta.namespace, text_or(facts->reference.name, ""))
        : is_lone
            ? pool_format(pool, "its PVC %s is gone, so it may be the only copy of that data",
                          facts->source)
            : pool_format(pool, "it was taken on %.10s", time_format(facts->object.created).text);
    const char *advice =
        facts->owner
            ? pool_format(pool, "Its owner, %s, decides how long it is kept.", facts->owner)
        : is_content
            ? pool_format(pool,
                          "Backup tools leave these on purpose. If none needs it: stranded clean "
                          "--apply volumesnapshotcontent/%s",
                          name)
            : pool_format(pool, "If it is unwanted: stranded clean --apply -n %s volumesnapshot/%s",
                          namespace, name);
    add(evaluation, pool,
        (struct finding){is_content ? &kind_content : &kind_snapshot, meta, .message = message,
                         .advice = advice, .since = facts->object.created, .policy = policy->name},
        (struct volume_details){
            facts->bytes, row_text(row, "storage_class"), row_text(row, "contact"),
            .claim =
                facts->source ? pool_format(pool, "%s/%s", meta.namespace, facts->source) : NULL});
}

const struct rule rule_old_snapshot = {"old-snapshot",
                                       SEVERITY_INFO,
                                       {&kind_snapshot, &kind_claim},
                                       sql_findings_snapshots,
                                       .examine = examine_snapshot,
                                       .of_volumes = true};

static void examine_archived(const struct evaluation *evaluation, const struct row *row)
{
    struct pool *pool = row->pool;
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    struct volume volume = volume_of_released(pool, evaluation, *FROM_ROW(object_meta, row), facts);
    if (volume.verdict.is_unreleased)
        return;
    const char *claim = pool_format(pool, "%s/%s", facts->claim.namespace, facts->claim.name);
    scoped_text *word = text_shell_word(claim);
    enum stage stage = volume_stage(&volume);
    int64_t date = time_later(volume_purge_at(&volume), volume_archive_end(&volume));
    const char *obstacle = stage == STAGE_ARCHIVED ? NULL : volume.verdict.reason;
    add(evaluation, pool,
        (struct finding){&kind_content, volume.meta, .since = facts->quarantine.at,
                         .policy = volume.verdict.policy,
                         .severity = obstacle ? SEVERITY_WARNING : SEVERITY_NONE,
                         .message =
                             pool_format(pool, "the snapshot of %s %s; it is %s",
                                         facts->quarantine.of_snapshot ? kind_snapshot.name : "PVC",
                                         claim, volume_fate(pool, &volume)),
                         .advice = pool_format(pool, "To get it back: stranded restore %s", word)},
        (struct volume_details){facts->bytes, facts->storage_class, volume.contact, .claim = claim,
                                .stage = stage, .quarantined = facts->quarantine.of_snapshot,
                                .purge_obstacle = obstacle,
                                .purge_at = date ? pool_copy(pool, time_format(date).text) : NULL});
}

const struct rule rule_archived_volume = {
    "archived-volume",           SEVERITY_INFO,     {&kind_content}, sql_findings_contents,
    .examine = examine_archived, .of_volumes = true};

static void examine_available(const struct evaluation *evaluation, const struct row *row)
{
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    struct object_meta meta = *FROM_ROW(object_meta, row);
    const struct policy *policy =
        evaluation_policy(evaluation, "", facts->object.labels, facts->storage_class);
    int64_t since = time_later(facts->phase_since, facts->object.created);
    if (since + policy->volumes.grace > evaluation->now ||
        marks_keep(&facts->object, evaluation->now))
        return;
    scoped_text *name = text_shell_word(meta.name);
    add(evaluation, row->pool,
        (struct finding){
            &kind_volume, meta, .since = since, .policy = policy->name,
            .message = "a provisioner made it, and it stays Available with no PVC, so it still "
                       "takes up storage",
            .advice =
                pool_format(row->pool,
                            "If no PVC is to have it, make it Released, and then name it for "
                            "stranded clean --apply: kubectl patch pv %s -p "
                            "'{\"spec\":{\"persistentVolumeReclaimPolicy\":\"Retain\",\"claimRef\":"
                            "{\"namespace\":\"default\",\"name\":\"none\",\"uid\":\"none\"}}}'",
                            name)},
        (struct volume_details){facts->bytes, facts->storage_class, .phase = facts->phase,
                                .reclaim_policy = facts->reclaim_policy, .stage = STAGE_UNUSED});
}

const struct rule rule_available_volume = {
    "available-volume",           SEVERITY_WARNING,  {&kind_volume}, sql_findings_available_volumes,
    .examine = examine_available, .of_volumes = true};
