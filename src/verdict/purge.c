/* May a quarantined volume be purged? */
#include "embedded.h"
#include "evidence.h"

/* A hold is remembered as the id of its kind, perhaps after FOUND_BY_SEARCH, or as one of these. */
#define HOLD_CONFIGURED "platforms:"    /* before an id: only a configured entry shows the holder */
#define HOLD_REINSTALLED "reinstalled:" /* before an id */
#define HOLD_RESTORED "restore"
#define HOLD_HUB "jupyterhub"
#define HOLD_WAS_PROTECTED "was-protected" /* its claim was, so only a name overrides Retain */
#define HOLD_WAS_UNSEEN "was-unseen"       /* it may have been, in a gap between scans */
/* These are never remembered, but they can be ignored like them. */
#define HOLD_SHARED "shared-storage"
#define HOLD_OLD_NAME "old-name"
#define HOLD_MADE_AGAIN "made-again:" /* before the volume's uid */

#define NOT_KNOWN "it is not known whether it is wanted: %s"

struct inquiry {
    const struct evaluation *evaluation;
    struct pool *pool;
    const char *volume;
    const struct volume_facts *facts;
    const struct quarantine_facts *quarantine;
    struct volume_verdict verdict;
    bool is_foreseen; /* its claim is yet to be deleted */
};

/*
 * Kubernetes' own kinds cannot drop out of sight unnoticed, so they need no remembering. `prefix`
 * is for a kind that the catalogue lacks.
 */
static void remember_kind(struct inquiry *inquiry, const char *id, const char *prefix)
{
    const struct kind *kind = catalogue_find_id(inquiry->evaluation->catalogue, id);
    if (kind)
        prefix = kind->must_resolve ? HOLD_CONFIGURED : "";
    if (id && (!kind || kind->must_resolve || !kind->version))
        texts_add_once(inquiry->pool, &inquiry->verdict.holds,
                       pool_format(inquiry->pool, "%s%s", prefix, id));
}

/* Gives the most telling of those that name the old claim, and remembers the kinds of all. */
static const char *read_holders(struct inquiry *inquiry)
{
    const char *first = NULL;
    for_each_row (holder, inquiry->evaluation->db, sql_purge_holders,
                  ARGS(quarantine_facts, inquiry->quarantine)) {
        first = first ? first : pool_copy(inquiry->pool, row_text(holder, "why"));
        remember_kind(inquiry, row_text(holder, "kind"), FOUND_BY_SEARCH);
        remember_kind(inquiry, row_text(holder, "through"), HOLD_CONFIGURED);
    }
    return first;
}

/* For the end of the reason. */
static const char *command_to_lift(struct inquiry *inquiry, const char *hold)
{
    scoped_text *ignored = texts_join(inquiry->quarantine->ignored, ",");
    scoped_text *mark =
        text_format("%s=%s%s%s", MARK_IGNORE_HOLDS, ignored, *ignored ? "," : "", hold);
    scoped_text *mark_word = text_shell_word(mark);
    scoped_text *volume_word = text_shell_word(inquiry->volume);
    inquiry->verdict.ends_in_command = true;
    return pool_format(inquiry->pool, "kubectl annotate --overwrite %s %s %s",
                       inquiry->facts->is_content ? "volumesnapshotcontent" : "pv", volume_word,
                       mark_word);
}

static const char *shared_storage(struct inquiry *inquiry)
{
    struct db *db = inquiry->evaluation->db;
    if (!db_row(inquiry->pool, db, sql_sharing_gathered)->found)
        db_run(db, sql_sharing_gather);
    const struct row *other =
        db_row(inquiry->pool, db, sql_sharing_other, ARG(volume, inquiry->volume));
    if (!other->found)
        return NULL;

    const char *name = row_text(other, "volume");
    char *sentence = text_format("PersistentVolume %s shares its storage", name);
    scoped_text *word = text_shell_word(name);
    if (row_flag(other, "guessed"))
        text_append(&sentence, ", ",
                    "judging by a value in spec.csi (if that is only a setting, add its key to "
                    "storageSettings in the configuration)");
    if (row_flag(other, "around"))
        text_append(&sentence, "; ",
                    "if that volume is only the root in which a provisioner makes folders, run: "
                    "kubectl annotate pv %s --overwrite stranded/storage-root=true",
                    word);
    else
        text_append(&sentence, "; ", "if no wanted data would go with this one: %s",
                    command_to_lift(inquiry, HOLD_SHARED));
    inquiry->verdict.ends_in_command = true;
    return pool_take(inquiry->pool, sentence);
}

static struct hub_answer ask_hub(const struct inquiry *inquiry)
{
    if (texts_have(inquiry->quarantine->ignored, HOLD_HUB) || inquiry->quarantine->restored)
        return (struct hub_answer){0};
    return hub_ask(inquiry->pool, inquiry->evaluation, inquiry->quarantine->claim.namespace,
                   inquiry->is_foreseen ? (struct hub_marks){0} : inquiry->facts->hub);
}

/* An Event counts until a quarantine has begun after it. */
static const char *use_since_deletion(const struct inquiry *inquiry)
{
    const struct quarantine_facts *quarantine = inquiry->quarantine;
    const struct row *use =
        db_row(inquiry->pool, inquiry->evaluation->db, sql_verdict_past_use,
               ARG(volume, inquiry->volume), ARGS(quarantine_facts, quarantine));
    int64_t since = quarantine->held_at ? time_of(quarantine->held_at) + 1
                                        : time_later(quarantine->at, quarantine->released_at);
    return use->found && !inquiry->is_foreseen && row_number(use, "at") >= since
               ? row_text(use, "why")
               : NULL;
}

/* Whoever named the claim has overruled the traces that it had then. */
static const char *new_trace(struct inquiry *inquiry)
{
    const struct quarantine_facts *quarantine = inquiry->quarantine;
    const char *first = NULL;
    struct texts holds = {0};
    for_each_row (trace, inquiry->evaluation->db, sql_verdict_traces,
                  ARG(uid, quarantine->claim.uid)) {
        const char *hold = row_text(trace, "hold");
        if (texts_have(quarantine->traces, hold) || texts_have(quarantine->ignored, hold) ||
            quarantine->restored)
            continue;
        first = first ? first : pool_copy(inquiry->pool, row_text(trace, "why"));
        remember_kind(inquiry, row_text(trace, "kind"), FOUND_BY_SEARCH);
        *list_add(inquiry->pool, holds) = pool_copy(inquiry->pool, hold);
    }
    if (first && !quarantine->at)
        inquiry->verdict.only_by_name =
            pool_format(inquiry->pool, "there is a trace of its use: %s", first);
    if (!first || !quarantine->at)
        return NULL;
    return pool_format(inquiry->pool,
                       "there is a new trace of its use: %s; if that wants no data: %s", first,
                       command_to_lift(inquiry, pool_take(inquiry->pool, texts_join(holds, ","))));
}

/* Who is seen to want the data, or NULL. */
static const char *seen_objection(struct inquiry *inquiry, const struct row *evidence)
{
    struct pool *pool = inquiry->pool;
    const struct volume_facts *facts = inquiry->facts;
    bool name_taken = row_flag(evidence, "name_taken");
    /* What names the claim then means the new one. */
    bool name_passed_on = name_taken && texts_have(inquiry->quarantine->ignored, HOLD_OLD_NAME);
    const char *holder = name_passed_on ? NULL : read_holders(inquiry);
    if (inquiry->quarantine->restoring)
        return pool_format(pool, "a restore as %s was begun, and not finished",
                           inquiry->quarantine->restoring);
    if (!facts->claim.uid)
        return "someone has made it available to a new PVC";
    if (facts->object.deleted.known && !facts->is_content)
        return pool_format(pool,
                           "someone has deleted the PersistentVolume, so it cannot be restored "
                           "either; its storage, %s, is left as it is",
                           text_or(facts->disk, "which its spec names"));
    const char *copied =
        inquiry->quarantine->made_again
            ? pool_format(pool, HOLD_MADE_AGAIN "%s", inquiry->quarantine->made_again)
            : NULL;
    if (copied && !texts_have(inquiry->quarantine->ignored, copied))
        return pool_format(pool,
                           "its marks were copied from another PersistentVolume, as when it is "
                           "made again from a backup; "
                           "restore it, or if the data is unwanted: %s",
                           command_to_lift(inquiry, copied));
    if (row_text(evidence, "requested_by"))
        return pool_format(pool, "PVC %s asks for this volume", row_text(evidence, "requested_by"));
    if (name_taken && !name_passed_on)
        return pool_format(pool,
                           "a PVC of the old name exists, and its owner may expect the old data; "
                           "see restore --as, or if they do not: %s",
                           command_to_lift(inquiry, HOLD_OLD_NAME));
    if (holder)
        return pool_format(pool, "the old PVC is still referred to: %s", holder);
    const char *user = text_or(row_text(evidence, "user"), use_since_deletion(inquiry));
    if (user)
        return user;
    if (inquiry->verdict.is_awaited)
        return pool_format(
            pool, "JupyterHub has its user again; restore it, or if they do not want the data: %s",
            command_to_lift(inquiry, HOLD_HUB));
    if (marks_keep(&facts->object, inquiry->evaluation->now))
        return "it is marked to be kept";
    if (marks_keep(FROM_COLUMN(object_facts, evidence, "namespace_facts"),
                   inquiry->evaluation->now))
        return "its namespace is marked to be kept";
    if (row_text(evidence, "not_understood"))
        return pool_format(pool, NOT_KNOWN, row_text(evidence, "not_understood"));
    return texts_have(inquiry->quarantine->ignored, HOLD_SHARED) ? NULL : shared_storage(inquiry);
}

/* Once its data is in a claim again, what names that claim does not mean the archive. */
static const char *content_objection(struct inquiry *inquiry, const struct row *evidence)
{
    const struct quarantine_facts *quarantine = inquiry->quarantine;
    if (quarantine->restoring)
        return pool_format(
            inquiry->pool,
            "a restore as %s is under way; clean --apply ends it once that is Bound, "
            "or deleted",
            quarantine->restoring);
    const char *user =
        row_text(db_row(inquiry->pool, inquiry->evaluation->db, sql_purge_content_user,
                        ARG(content, inquiry->volume), ARGS(quarantine_facts, quarantine)),
                 "why");
    if (user || !quarantine->restored)
        return text_or(user, seen_objection(inquiry, evidence));
    inquiry->verdict.holds.count = 0;
    return marks_keep(&inquiry->facts->object, inquiry->evaluation->now) ||
                   marks_keep(FROM_COLUMN(object_facts, evidence, "namespace_facts"),
                              inquiry->evaluation->now)
               ? "it or its namespace is marked to be kept"
               : NULL;
}

static enum stance check_hub(struct inquiry *inquiry)
{
    enum hub_standing standing = ask_hub(inquiry).standing;
    if (standing > HUB_UNKNOWN)
        return STANCE_CLEAR;
    inquiry->verdict.reason = pool_format(
        inquiry->pool,
        "its JupyterHub %s, and its user may be back; if the data is unwanted anyway: %s",
        standing ? "gives no answer that can be trusted" : "is not in this run's configuration",
        command_to_lift(inquiry, HOLD_HUB));
    return standing ? STANCE_UNKNOWN : STANCE_WANTED;
}

/* A hold that was seen once stands until a scan can show that it is gone. */
static enum stance check_hold(struct inquiry *inquiry, const char *hold)
{
    if (texts_have(inquiry->quarantine->ignored, hold))
        return STANCE_CLEAR;
    if (text_equal(hold, HOLD_WAS_PROTECTED) &&
        inquiry->quarantine->override_retain == OVERRIDE_BY_POLICY) {
        inquiry->verdict.reason = pool_format(
            inquiry->pool,
            "its PVC was protected when it was deleted; if the data is unwanted anyway: %s",
            command_to_lift(inquiry, hold));
        return STANCE_WANTED;
    }
    if (text_equal(hold, HOLD_WAS_PROTECTED) || text_equal(hold, HOLD_WAS_UNSEEN))
        return STANCE_CLEAR;
    if (text_equal(hold, HOLD_HUB))
        return check_hub(inquiry);
    if (text_starts_with(hold, HOLD_REINSTALLED)) {
        inquiry->verdict.reason =
            pool_format(inquiry->pool,
                        "an object of kind %s held it, and that kind was installed again, so it "
                        "may have lost its "
                        "objects; if none of them wants the data: %s",
                        hold + strlen(HOLD_REINSTALLED), command_to_lift(inquiry, hold));
        return STANCE_WANTED;
    }
    if (text_equal(hold, HOLD_RESTORED)) {
        inquiry->verdict.reason = pool_format(
            inquiry->pool,
            "it was restored earlier and has its old record again, as when etcd is restored from a "
            "backup; restore it again, or if the data is unwanted: %s",
            command_to_lift(inquiry, hold));
        return STANCE_WANTED;
    }
    const struct catalogue *catalogue = inquiry->evaluation->catalogue;
    bool configured = text_starts_with(hold, HOLD_CONFIGURED);
    bool searched = text_starts_with(hold, FOUND_BY_SEARCH);
    const char *id = configured || searched ? strchr(hold, ':') + 1 : hold;
    const struct kind *kind = catalogue_find_id(catalogue, id);
    if (searched && !kind && !catalogue_searches(catalogue, id))
        return STANCE_CLEAR; /* the administrator vouches for it */
    bool has_entry = searched || (kind && (kind->must_resolve || !configured));
    const struct row *coverage =
        db_row(inquiry->pool, inquiry->evaluation->db, sql_purge_kind_coverage, ARG(kind, id),
               ARGS(quarantine_facts, inquiry->quarantine));
    if (has_entry && row_flag(coverage, "listed"))
        return STANCE_CLEAR;
    inquiry->verdict.reason = pool_format(
        inquiry->pool, "an object of kind %s held it, and %s; if no such object wants the data: %s",
        id,
        has_entry ? "that kind cannot be listed now"
                  : "this run's configuration has no entry for that kind under platforms",
        command_to_lift(inquiry, hold));
    inquiry->verdict.unsearched = searched && row_flag(coverage, "failed");
    return row_flag(coverage, "failed") ? STANCE_UNKNOWN : STANCE_WANTED;
}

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
    verdict->is_awaited = ask_hub(inquiry).standing == HUB_ACTIVE;
    verdict->reason =
        (inquiry->facts->is_content ? content_objection : seen_objection)(inquiry, evidence);
    if (verdict->reason)
        return STANCE_WANTED;
    const char *doubt = NULL;
    for_each (hold, verdict->holds) {
        enum stance stance = check_hold(inquiry, *hold);
        if (stance == STANCE_WANTED)
            return stance;
        doubt = stance == STANCE_UNKNOWN ? verdict->reason : doubt;
    }
    const char *trace = new_trace(inquiry);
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

/* Deleting a definition deletes its objects, whatever their owners wanted. */
static void remember_reinstalls(struct inquiry *inquiry, int64_t void_through)
{
    int64_t wanted_at = time_later(time_of(inquiry->quarantine->held_at), void_through + 1);
    if (wanted_at == 1 || inquiry->quarantine->released_at > void_through)
        return;
    struct texts *holds = &inquiry->verdict.holds;
    for (size_t i = holds->count; i-- > 0;) {
        const char *colon = strchr(holds->items[i], ':');
        const char *id = colon ? colon + 1 : holds->items[i];
        const struct row *definition =
            db_row(inquiry->pool, inquiry->evaluation->db, sql_verdict_definition, ARG(kind, id));
        if (row_number(definition, "created") > wanted_at &&
            !texts_have(inquiry->quarantine->ignored, holds->items[i]))
            texts_add_once(inquiry->pool, holds,
                           pool_format(inquiry->pool, HOLD_REINSTALLED "%s", id));
    }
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

static void remember_last_sight(struct inquiry *inquiry)
{
    const struct row *sight = db_row(inquiry->pool, inquiry->evaluation->db, sql_purge_last_sight,
                                     ARGS(object_meta, &inquiry->facts->claim));
    int64_t released_at =
        inquiry->facts->phase_since ? inquiry->facts->phase_since : inquiry->evaluation->now;
    if (row_flag(sight, "was_protected"))
        texts_add_once(inquiry->pool, &inquiry->verdict.holds, HOLD_WAS_PROTECTED);
    else if (row_number(sight, "at") &&
             row_number(sight, "at") + inquiry->evaluation->policy->max_gap < released_at)
        texts_add_once(inquiry->pool, &inquiry->verdict.holds, HOLD_WAS_UNSEEN);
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
            remember_last_sight(&inquiry);
        if (row_flag(memory, "was_restored"))
            texts_add_once(row->pool, &verdict->holds, HOLD_RESTORED);

        remember_reinstalls(&inquiry, row_number(memory, "void_through"));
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
        remember_kind(&inquiry, *kind,
                      text_starts_with(*kind, FOUND_BY_SEARCH) ? "" : HOLD_CONFIGURED);
    inquiry.verdict.stance = decide(&inquiry);
    inquiry.verdict.period = claim_policy(evaluation->policy, claim)->quarantine;
    if (claim->memory.hub_standing >= HUB_INACTIVE)
        texts_add_once(pool, &inquiry.verdict.holds, HOLD_HUB);
    return inquiry.verdict;
}
