/* What the policy and the history say about a volume whose claim is gone. */
#include "embedded.h"
#include "evidence.h"

/*
 * Labels come and go, so the policy that its claim had counts too. Where the namespace is gone, or
 * is another one now, only that policy, or one that is sure to match, can switch the quarantine
 * off.
 */
static void apply_policy(struct volume_verdict *verdict, const struct evaluation *evaluation,
                         const struct volume_facts *facts,
                         const struct quarantine_facts *quarantine, const struct row *past)
{
    const struct policy *all = evaluation->policy;
    const struct namespace_facts *namespace = FROM_COLUMN(namespace_facts, past, "namespace_facts");
    struct policy_subject subject = {quarantine->claim.namespace, facts->storage_class,
                                     namespace->object.labels, facts->object.labels};
    const struct policy *matching = policy_matching(all, subject);
    const struct policy *former = quarantine->at ? policy_named(all, quarantine->policy)
                                  : row_text(past, "policy")
                                      ? policy_named(all, row_text(past, "policy"))
                                      : matching;
    struct volume_policy strictest =
        policy_strictest(all, subject, quarantine->has_labels, row_text(past, "namespace_facts"));
    bool is_on_its_way = quarantine->at && (quarantine->override_retain ||
                                            !text_equal(quarantine->reclaim_policy, "Retain"));
    bool is_alone = is_on_its_way && !row_flag(past, "same_namespace");
    const struct volume_policy *present = !is_alone        ? &strictest
                                          : matching->name ? &matching->volumes
                                                           : &former->volumes;

    verdict->policy = matching->name;
    verdict->period = time_later(time_later(quarantine->seconds, facts->promise.quarantine),
                                 time_later(strictest.quarantine, former->volumes.quarantine));
    verdict->archive = time_later(strictest.archive, former->volumes.archive);
    verdict->takes_dormant = present->dormant_after != NEVER;
    verdict->purges_retained =
        present->purge_retained && (is_on_its_way || former->volumes.purge_retained);
    verdict->opted_in = is_alone || policy_opts_in(all, subject.namespace, namespace->opted_in);
    verdict->class =
        text_or(text_or(quarantine->dormant, quarantine->class), row_text(past, "class"));
    int class = word_index(claim_class_names, verdict->class);
    verdict->class_is_left = class >= 0 && !(present->deletes[class] &&
                                             (is_on_its_way || former->volumes.deletes[class]));
    verdict->only_by_name = policy_near_miss(past->pool, evaluation, subject);
}

/* Overriding Retain obeys every rule that the claim had. A second look has no history to tell them.
 */
static const char *claim_went_by_name(const struct volume_verdict *verdict,
                                      const struct evaluation *evaluation,
                                      const struct volume_facts *facts, const struct row *past)
{
    const char *reason = text_or(facts->quarantine.overrides,
                                 facts->quarantine.at ? NULL : row_text(past, "only_by_name"));
    if (facts->kept_by_tool)
        return pool_format(past->pool, "its PVC was marked %s", facts->kept_by_tool);
    if (reason)
        return pool_format(past->pool, "its PVC went only by name, as %s", reason);
    if (row_text(past, "namespace_facts") && !row_flag(past, "same_namespace") && verdict->class)
        return "its namespace was deleted and made again, and may be someone else's now";
    return verdict->class || evaluation->second_look
               ? NULL
               : "no scan of this database saw its PVC, which may have been marked to be kept";
}

void released_read_policy(struct volume_verdict *verdict, struct pool *pool,
                          const struct evaluation *evaluation, const struct volume_facts *facts,
                          const struct quarantine_facts *quarantine)
{
    const struct row *past =
        db_row(pool, evaluation->db, sql_purge_former_claim, ARGS(quarantine_facts, quarantine),
               ARG(storage_class, facts->storage_class));
    apply_policy(verdict, evaluation, facts, quarantine, past);
    verdict->keeps_data = facts->keeps_data || row_flag(past, "keeps_data");
    if (!verdict->only_by_name && !quarantine->override_retain &&
        text_equal(quarantine->reclaim_policy, "Retain"))
        verdict->only_by_name = claim_went_by_name(verdict, evaluation, facts, past);
}

struct volume released_volume(const struct evaluation *evaluation, const struct volume_facts *facts,
                              struct volume_verdict verdict)
{
    const struct volume_policy *own = &policy_named(evaluation->policy, verdict.policy)->volumes;
    return (struct volume){.claim = facts->claim,
                           .deleted = facts->object.deleted.known,
                           .is_content = facts->is_content,
                           .state = verdict.is_unreleased ? "Bound" : facts->phase,
                           .reclaim_policy = facts->reclaim_policy,
                           .bytes = facts->bytes,
                           .contact = facts->quarantine.contact,
                           .idle_since = time_later(verdict.void_through + 1, facts->quarantine.at),
                           .now = evaluation->now,
                           .obstacle = facts->unpurgeable,
                           .mark = facts->delete_after,
                           .warning = marks_plausible(facts->delete_after, facts->object.created,
                                                      own->notice, evaluation->now),
                           .kept_by_marks =
                               facts->object.keep || !text_equal(facts->phase, "Released"),
                           .policy = own,
                           .settings = evaluation->policy,
                           .verdict = verdict,
                           .quarantine = facts->quarantine};
}

const struct volume_verdict *volume_verdict_of(struct pool *pool, struct db *db, const char *volume)
{
    return FROM_ROW(volume_verdict, db_row(pool, db, sql_volume_verdict, ARG(volume, volume)));
}

struct volume volume_of_released(struct pool *pool, const struct evaluation *evaluation,
                                 struct object_meta meta, const struct volume_facts *facts)
{
    struct volume_verdict verdict = *volume_verdict_of(pool, evaluation->db, meta.name);
    if (!verdict.stance && !verdict.reason)
        verdict.stance = STANCE_WANTED; /* it was not judged */
    struct volume volume = released_volume(evaluation, facts, verdict);
    volume.meta = meta;
    volume.summary =
        pool_format(pool, "it is Released from PVC %s/%s", text_or(facts->claim.namespace, ""),
                    text_or(facts->claim.name, ""));
    if (!volume.contact)
        volume.contact =
            row_text(db_row(pool, evaluation->db, sql_purge_contact,
                            ARGS(object_meta, &facts->claim), ARG(created, facts->object.created)),
                     "contact");
    return volume;
}
