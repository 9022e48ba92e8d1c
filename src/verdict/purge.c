/* May a quarantined volume be purged? */
#include "embedded.h"
#include "inquiry.h"

/* NULL unless the volume keeps its storage whatever its quarantine. */
static const char *retention(const struct inquiry *inquiry)
{
    enum retain_override override = inquiry->quarantine->override_retain;
    if (!text_equal(inquiry->quarantine->reclaim_policy, "Retain"))
        return NULL;
    if (override == RETAIN_STANDS)
        return "its reclaim policy was Retain, so it stays until you run stranded clean --apply "
               "pv/NAME";
    return inquiry->facts->unpurgeable;
}

/* Sets the reason too. */
static enum stance decide(struct inquiry *inquiry)
{
    struct volume_verdict *verdict = &inquiry->verdict;
    const struct row *evidence =
        db_row(inquiry->pool, inquiry->evaluation->db, sql_purge_evidence,
               ARG(volume, text_or(inquiry->quarantine->volume, inquiry->volume)),
               ARGS(quarantine_facts, inquiry->quarantine));
    verdict->is_unreleased = inquiry->facts->is_content && row_flag(evidence, "is_unreleased");
    released_read_policy(verdict, inquiry->pool, inquiry->evaluation, inquiry->facts,
                         inquiry->quarantine);
    verdict->is_awaited = inquiry_ask_hub(inquiry).standing == HUB_ACTIVE;
    verdict->reason = (inquiry->facts->is_content ? inquiry_content_objection
                                                  : inquiry_seen_objection)(inquiry, evidence);
    if (verdict->reason)
        return STANCE_WANTED;
    const char *doubt = NULL;
    for_each (hold, verdict->holds) {
        enum stance stance = inquiry_check_hold(inquiry, *hold);
        if (stance == STANCE_WANTED)
            return stance;
        doubt = stance == STANCE_UNKNOWN ? verdict->reason : doubt;
    }
    const char *trace = inquiry_new_trace(inquiry);
    verdict->reason = text_or(trace, doubt);
    if (verdict->reason)
        return trace ? STANCE_WANTED : STANCE_UNKNOWN;
    if (!evidence->found || row_text(evidence, "not_listed")) {
        verdict->reason =
            pool_format(inquiry->pool, NOT_KNOWN, text_or(row_text(evidence, "not_listed"), ""));
        return STANCE_UNKNOWN;
    }
    verdict->unsearched = row_flag(evidence, "unsearched");
    verdict->reason = retention(inquiry);
    if (verdict->reason)
        return STANCE_RETAINED;
    verdict->reason = verdict->unsearched ? UNSEARCHED : NULL;
    return verdict->unsearched ? STANCE_UNKNOWN : STANCE_CLEAR;
}

/* A run that only reads cannot stop the clock on the volume, and etcd can forget that one did. */
static int64_t void_through(const struct inquiry *inquiry, const struct row *memory)
{
    int64_t just_before = inquiry->evaluation->now - 1;
    int64_t started_at = inquiry->quarantine->released_at;
    int64_t through = row_number(memory, "void_through");
    enum stance stance = inquiry->verdict.stance;
    /* Before a quarantine it is the grace that runs: from first sight, and only paused by a gap. */
    if (stance == STANCE_WANTED || (!inquiry->facts->quarantine.claim.uid && !through))
        through = INT64_MAX;
    /* This also forgets what a clock that was ahead has said. */
    through = time_earlier(through, time_later(started_at, just_before));
    return time_later(through, row_number(memory, "journal_void_through"));
}

void verdict_judge_volumes(const struct evaluation *evaluation, const char *only)
{
    size_t new_volumes = 0;
    for_each_row (row, evaluation->db, sql_purge_volumes, ARG(only, only)) {
        const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
        struct quarantine_facts as_if = {.claim = facts->claim,
                                         .reclaim_policy = facts->reclaim_policy,
                                         .ignored = facts->quarantine.ignored};
        const struct quarantine_facts *quarantine =
            facts->quarantine.claim.uid ? &facts->quarantine : &as_if;
        struct inquiry inquiry = {evaluation, row->pool,  row_text(row, "name"),
                                  facts,      quarantine, .is_foreseen = false};
        struct volume_verdict *verdict = &inquiry.verdict;
        const struct row *memory =
            db_row(row->pool, evaluation->db, sql_purge_memory, ARG(volume, inquiry.volume),
                   ARG(at, quarantine->at), ARG(uid, quarantine->claim.uid));
        for_each (hold, quarantine->holds)
            texts_add_once(row->pool, &verdict->holds, *hold);
        for_each_item (hold, row_json(memory, "holds"))
            texts_add_once(row->pool, &verdict->holds, json_string_value(hold));
        bool is_new = quarantine == &as_if && !memory->found;
        if (is_new && new_volumes++ == 0)
            db_run(evaluation->db, sql_purge_gather_protected);
        if (is_new)
            inquiry_remember_last_sight(&inquiry);
        if (row_flag(memory, "was_restored"))
            texts_add_once(row->pool, &verdict->holds, HOLD_RESTORED);

        inquiry_remember_reinstalls(&inquiry, row_number(memory, "void_through"));
        verdict->stance = decide(&inquiry);
        verdict->void_through = void_through(&inquiry, memory);
        if (texts_have(verdict->holds, HOLD_WAS_UNSEEN) && !quarantine->override_retain)
            verdict->only_by_name = "no scan of this database saw its PVC shortly before that was "
                                    "deleted, so it may have been marked to be kept";
        if (texts_have(verdict->holds, HOLD_WAS_PROTECTED) && !quarantine->override_retain)
            verdict->only_by_name = "its PVC was protected when it was deleted";
        verdict->is_ours = row_flag(memory, "is_ours");
        verdict->vigil = *FROM_ROW(vigil, memory);
        struct volume volume = released_volume(evaluation, facts, *verdict);
        if (!evaluation->second_look)
            volume_keep_vigil(&volume, evaluation->snapshot);
        db_run(evaluation->db, sql_purge_remember, ARGS(volume_verdict, &volume.verdict),
               ARG(volume, inquiry.volume), ARG(at, quarantine->at),
               ARGS(object_meta, &quarantine->claim));
    }
}

struct volume_verdict purge_foresee(struct pool *pool, const struct evaluation *evaluation,
                                    const struct claim *claim, const char *volume,
                                    const struct volume_facts *facts)
{
    struct quarantine_facts quarantine = {
        .claim = claim->meta,
        .dormant = claim->holders.count ? claim_class_names[claim->class] : NULL};
    struct inquiry inquiry = {evaluation, pool, volume, facts, &quarantine, .is_foreseen = true};
    for_each (kind, claim->memory.kinds)
        inquiry_remember_kind(&inquiry, *kind,
                              text_starts_with(*kind, FOUND_BY_SEARCH) ? "" : HOLD_CONFIGURED);
    inquiry.verdict.stance = decide(&inquiry);
    inquiry.verdict.period = claim_policy(evaluation->policy, claim)->quarantine;
    if (claim->memory.hub_standing >= HUB_INACTIVE)
        texts_add_once(pool, &inquiry.verdict.holds, HOLD_HUB);
    return inquiry.verdict;
}
