/* The findings about claims and volumes. Idle time, due date and cost are added on reading. */
#include "rule.h"

const char *volume_sized(struct pool *pool, struct optional bytes, const char *text)
{
    if (!bytes.known)
        return text;
    return pool_format(pool, "%s: %s", quantity_describe_bytes(bytes.value).text, text);
}

LAYOUT(volume_details, MEMBER(bytes), MEMBER(storage_class), MEMBER(phase), MEMBER(reclaim_policy),
       MEMBER(quarantined), MEMBER(purge_obstacle), MEMBER(purge_at), MEMBER(requested_by),
       MEMBER(claim), MEMBER(contact), MEMBER(holder), MEMBER(disk), ENUM(stage, stage_names),
       MEMBER(policy));

static struct finding about_claim(struct pool *pool, const struct claim *claim, const char *text,
                                  const char *holder)
{
    struct volume_details details = {claim->bytes, claim->storage_class, claim->contact,
                                     .holder = holder};
    return (struct finding){&kind_claim, claim->meta,
                            .details = pool_json(pool, TO_JSON(volume_details, &details, NULL)),
                            .policy = claim->memory.policy,
                            .message = volume_sized(pool, claim->bytes, text)};
}

static const char *advise_binding(struct pool *pool, const char *claim, const char *volume)
{
    scoped_text *claim_word = text_shell_word(claim);
    scoped_text *volume_word = text_shell_word(volume);
    return pool_format(pool, "Bind the two: stranded restore %s --volume %s", claim_word,
                       volume_word);
}

static void examine_stranded(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    struct finding finding = about_claim(row->pool, claim, claim->reason, NULL);
    scoped_text *annotate = suggest_kubectl("annotate", "pvc", claim->meta);
    finding.advice = pool_format(row->pool,
                                 "Ask %s whether the data is wanted; if not, delete it with "
                                 "stranded clean --apply. To keep it: %s stranded/keep=true",
                                 text_or(claim->contact, "its owner"), annotate);
    if (row_text(row, "awaited"))
        finding.advice = pool_format(
            row->pool, "It waits for PersistentVolume %s, which is Released. %s",
            row_text(row, "awaited"),
            advise_binding(row->pool,
                           pool_format(row->pool, "%s/%s", claim->meta.namespace, claim->meta.name),
                           row_text(row, "awaited")));
    finding.since = claim->idle_since;
    finding_add(evaluation, finding);
}

/* They need no list of holders: where one failed, no claim is an orphan or a leftover. */
const struct rule rule_orphan_volume = {"orphan-volume",
                                        SEVERITY_WARNING,
                                        {&kind_claim},
                                        sql_findings_orphans,
                                        .examine = examine_stranded,
                                        .of_volumes = true};
const struct rule rule_leftover_volume = {
    "leftover-volume",           SEVERITY_WARNING,  {&kind_claim}, sql_findings_leftovers,
    .examine = examine_stranded, .of_volumes = true};

/* Where a scan saw a pod come or go, only that pod's own date can put that further back. */
static int64_t idle_start(const struct claim *claim)
{
    int64_t last_used = claim->memory.last_used;
    bool is_dated = last_used && (!claim->memory.mounted || claim->memory.dormancy.finished);
    return is_dated ? last_used : time_later(last_used, claim->unused_since);
}

static const char *advise_on_dormant(const struct claim *claim, const struct row *row)
{
    const struct dormancy *dormancy = &claim->memory.dormancy;
    const char *contact = text_or(claim->contact, "its owner");
    if (dormancy->finished && dormancy->pinned) {
        scoped_text *command =
            suggest_kubectl("delete", dormancy->finished_kind,
                            (struct object_meta){claim->meta.namespace, dormancy->finished, NULL});
        return pool_format(
            row->pool, "Ask %s whether the finished %s is still needed. If not, delete it; %s: %s",
            contact, kind_parse(row->pool, dormancy->finished_kind).name,
            row_flag(row, "owned") ? "its PVC goes with it at once, and gets no quarantine"
                                   : "its PVC stays, as an orphan",
            command);
    }
    if (!dormancy->seen_at || dormancy->obstacle || dormancy->stranger || claim->only_by_name)
        return NULL;
    scoped_text *namespace = text_shell_word(claim->meta.namespace);
    scoped_text *name = text_shell_word(claim->meta.name);
    return claim->memory.given_up
               ? "It counts down to its deletion. Its holders stay, and it comes back if one of "
                 "them is started while its data is kept."
               : pool_format(
                     row->pool,
                     "Ask %s whether it is still needed. To take the PVC and leave its holders, "
                     "set volumes.dormantAfter, or run: stranded retire -n %s pvc/%s",
                     contact, namespace, name);
}

static const char *advise_on_idle(const struct claim *claim, const struct row *row)
{
    const char *contact = text_or(claim->contact, "its owner");
    const struct holder *owner = &claim->memory.owner;
    const char *advice = advise_on_dormant(claim, row);
    const char *obstacle = claim->state == CLAIM_HELD ? claim->memory.dormancy.obstacle : NULL;
    if (advice)
        return advice;
    if (!row_flag(row, "workspace_stopped"))
        return pool_format(row->pool,
                           "It is never cleaned up%s%s. Ask %s whether it is still needed.",
                           obstacle ? ", as " : "", text_or(obstacle, ""), contact);
    scoped_text *command = suggest_kubectl(
        "delete", owner->kind, (struct object_meta){claim->meta.namespace, owner->name, NULL});
    return pool_format(
        row->pool,
        "Ask %s whether the stopped workspace is still needed. If not, delete it; %s: %s", contact,
        row_flag(row, "owned") ? "its PVC goes with it at once, and gets no quarantine"
                               : "its PVC stays, as an orphan",
        command);
}

static void examine_idle(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim *claim = FROM_ROW(claim, row);
    int64_t last_used = claim->memory.last_used;
    if (!claim->memory.given_up &&
        idle_start(claim) > evaluation->now - claim_policy(evaluation->policy, claim)->grace)
        return;
    scoped_text *why = last_used ? text_format("it was last used on %.10s, but %s",
                                               time_format(last_used).text, claim->reason)
                                 : text_format("no pod was seen to use it, but %s", claim->reason);
    struct finding finding = about_claim(row->pool, claim, why, claim->reason);
    finding.advice = advise_on_idle(claim, row);
    finding.since = idle_start(claim);
    finding_add(evaluation, finding);
}

const struct rule rule_idle_volume = {"idle-volume",
                                      SEVERITY_INFO,
                                      {&kind_claim, &kind_pod},
                                      sql_findings_unused_claims,
                                      .examine = examine_idle,
                                      .of_volumes = true};

static void examine_terminating(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    json_t *pods = row_json(row, "pods");
    scoped_text *pod_names = array_join(pods, ", ");
    scoped_text *finalizers = texts_join(facts->finalizers, ", ");
    scoped_json *details =
        json_pack("{sOso}", "pods", pods, "finalizers", texts_to_json(facts->finalizers));
    const struct policy *policy = policy_named(evaluation->policy, row_text(row, "policy"));
    struct finding finding = {&kind_claim,
                              *FROM_ROW(object_meta, row),
                              .details = details,
                              .since = facts->object.deleted.value,
                              .policy = policy->name,
                              .wait_seconds = policy->scale_outs.stuck_after};
    finding.message =
        pool_format(row->pool, "deleted, but kept by finalizer %s", text_or(finalizers, "(none)"));
    if (*pod_names) {
        finding.message =
            pool_format(row->pool, "%s while Pod %s exists", finding.message, pod_names);
        finding.advice = "The deletion cannot be undone, and ends when that pod is deleted: copy "
                         "out any wanted data first.";
    } else if (row_text(row, "snapshot")) {
        scoped_text *command = suggest_kubectl(
            "delete", "volumesnapshot",
            (struct object_meta){finding.object.namespace, row_text(row, "snapshot"), NULL});
        finding.message = pool_format(row->pool, "%s while VolumeSnapshot %s is not ready",
                                      finding.message, row_text(row, "snapshot"));
        finding.advice = pool_format(
            row->pool,
            "If that snapshot will not complete, delete it, and the PVC goes with its data: %s",
            command);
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

/* Why a volume that is on its way out is still there, and what to do. */
static char *describe_lingering(const struct row *row, const struct volume_facts *facts,
                                const char **advice)
{
    const char *failure = row_text(row, "failure");
    const char *finalizers = pool_take(row->pool, texts_join(facts->finalizers, ", "));
    char *words =
        facts->object.deleted.known
            ? text_format("Terminating since %.10s, and kept by the finalizer %s",
                          time_format(facts->object.deleted.value).text,
                          text_or(finalizers, "(none)"))
            : text_format(
                  "%s, and its provisioner has not deleted it yet, so it still takes up storage",
                  facts->phase);
    if (failure)
        text_append(&words, "; ", "VolumeFailedDelete: %s", failure);
    *advice = facts->object.deleted.known
                  ? "See the log of the controller that owns the finalizer. Remove it by hand only "
                    "once you have seen that the disk is gone."
                  : "If it stays, check that its provisioner runs, and see its log.";
    return words;
}

static const char *advise_on_released(struct pool *pool, const char *name,
                                      const struct volume_facts *volume, const char *claim)
{
    scoped_text *claim_word = text_shell_word(text_or(claim, "NAMESPACE/PVC"));
    scoped_text *word = text_shell_word(name);
    bool can_be_named = text_equal(volume->phase, "Released") && !volume->unpurgeable;
    return pool_format(pool,
                       "If the data is wanted, bind the volume to a new PVC: stranded restore %s "
                       "--volume %s. If not: %s%s",
                       claim_word, word, can_be_named ? "stranded clean pv/" : "",
                       can_be_named ? word
                                    : text_or(volume->unpurgeable,
                                              "delete the storage behind it, and then the volume"));
}

static void examine_released(const struct evaluation *evaluation, const struct row *row)
{
    struct pool *pool = row->pool;
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    struct volume volume = volume_of_released(pool, evaluation, *FROM_ROW(object_meta, row), facts);
    struct object_meta meta = volume.meta;
    const char *claim =
        facts->claim.name ? pool_format(pool, "%s/%s", meta.namespace, facts->claim.name) : NULL;
    struct volume_details details = {facts->bytes,
                                     facts->storage_class,
                                     volume.contact,
                                     .phase = facts->phase,
                                     .reclaim_policy = facts->reclaim_policy,
                                     .claim = claim,
                                     .requested_by = row_text(row, "requested_by"),
                                     .quarantined =
                                         text_equal(facts->quarantine.claim.uid, facts->claim.uid),
                                     .stage = volume_stage(&volume)};
    /* With -n, a scan does not look for PVCs elsewhere that might ask for it. */
    if (details.stage == STAGE_WANTED && volume.verdict.stance == STANCE_UNKNOWN)
        details.stage = STAGE_UNUSED;
    struct finding finding = {&kind_volume, meta, .since = facts->phase_since,
                              .policy =
                                  evaluation_policy(evaluation, meta.namespace,
                                                    facts->object.labels, facts->storage_class)
                                      ->name};
    scoped_text *why = NULL;
    if (details.quarantined) {
        scoped_text *word = text_shell_word(text_or(claim, ""));
        why = text_format("%s", volume_fate(pool, &volume));
        details.purge_obstacle = volume.verdict.reason;
        details.disk = facts->object.deleted.known ? facts->disk : NULL;
        details.purge_at = volume_purge_at(&volume)
                               ? pool_copy(pool, time_format(volume_purge_at(&volume)).text)
                               : NULL;
        finding.severity = volume.verdict.reason ? SEVERITY_NONE : SEVERITY_INFO;
        finding.advice = pool_format(pool, "To get it back: stranded restore %s", word);
    } else if (details.stage == STAGE_PURGING) {
        why = describe_lingering(row, facts, &finding.advice);
    } else {
        why = text_format("%s, and still takes up storage", facts->phase);
        finding.advice = advise_on_released(pool, meta.name, facts, claim);
    }
    if (details.requested_by) {
        if (!details.quarantined)
            text_append(&why, "; ", "Pending PVC %s asks for it by name", details.requested_by);
        finding.advice = advise_binding(pool, details.requested_by, meta.name);
    }
    /* Nothing may follow a command that is to be copied; the advice names the claim too. */
    bool ends_in_command = details.quarantined && volume.verdict.ends_in_command;
    if (claim && !ends_in_command)
        text_append(&why, "; ", "its PVC was %s", claim);
    if (facts->message && !ends_in_command)
        text_append(&why, "; ", "%s", facts->message);
    finding.message = volume_sized(pool, facts->bytes, why);
    finding.details = pool_json(pool, TO_JSON(volume_details, &details, NULL));
    finding_add(evaluation, finding);
}

const struct rule rule_released_volume = {
    "released-volume",           SEVERITY_WARNING,  {&kind_volume}, sql_findings_released_volumes,
    .examine = examine_released, .of_volumes = true};

static void examine_lost(const struct evaluation *evaluation, const struct row *row)
{
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    struct object_meta meta = *FROM_ROW(object_meta, row);
    struct volume_details details = {
        .storage_class = facts->storage_class,
        .contact = facts->quarantine.contact,
        .disk = facts->disk,
        .claim = pool_format(row->pool, "%s/%s", meta.namespace, text_or(facts->claim.name, "")),
        .stage = STAGE_GONE};
    const char *message = pool_format(row->pool,
                                      "it disappeared during the quarantine of PVC %s, and no run "
                                      "with this database purged it; its storage was %s",
                                      details.claim, text_or(facts->disk, "not recorded"));
    finding_add(
        evaluation,
        (struct finding){facts->is_content ? &kind_content : &kind_volume, meta,
                         .since = row_number(row, "ended_at"),
                         .message = volume_sized(row->pool, facts->bytes, message),
                         .details = pool_json(row->pool, TO_JSON(volume_details, &details, NULL)),
                         .advice = "If someone deleted the object by hand, that storage "
                                   "is left: delete it, or make a new "
                                   "object for it to get the data back. If it was purged "
                                   "with another database, nothing is left."});
}

const struct rule rule_lost_volume = {"lost-volume",           SEVERITY_WARNING,
                                      {&kind_volume},          sql_findings_lost_volumes,
                                      .examine = examine_lost, .of_volumes = true};
