/* Who is seen to want the data of a quarantined volume now. */
#include "embedded.h"
#include "inquiry.h"

/* Gives the most telling of those that name the old claim, and remembers the kinds of all. */
static const char *read_holders(struct inquiry *inquiry)
{
    const char *first = NULL;
    for_each_row (holder, inquiry->evaluation->db, sql_purge_holders,
                  ARGS(quarantine_facts, inquiry->quarantine)) {
        first = first ? first : pool_copy(inquiry->pool, row_text(holder, "why"));
        inquiry_remember_kind(inquiry, row_text(holder, "kind"), FOUND_BY_SEARCH);
        inquiry_remember_kind(inquiry, row_text(holder, "through"), HOLD_CONFIGURED);
    }
    return first;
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
                    inquiry_command_to_lift(inquiry, HOLD_SHARED));
    inquiry->verdict.ends_in_command = true;
    return pool_take(inquiry->pool, sentence);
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

const char *inquiry_new_trace(struct inquiry *inquiry)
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
        inquiry_remember_kind(inquiry, row_text(trace, "kind"), FOUND_BY_SEARCH);
        *list_add(inquiry->pool, holds) = pool_copy(inquiry->pool, hold);
    }
    if (first && !quarantine->at)
        inquiry->verdict.only_by_name =
            pool_format(inquiry->pool, "there is a trace of its use: %s", first);
    if (!first || !quarantine->at)
        return NULL;
    return pool_format(
        inquiry->pool, "there is a new trace of its use: %s; if that wants no data: %s", first,
        inquiry_command_to_lift(inquiry, pool_take(inquiry->pool, texts_join(holds, ","))));
}

const char *inquiry_seen_objection(struct inquiry *inquiry, const struct row *evidence)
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
                           inquiry_command_to_lift(inquiry, copied));
    if (row_text(evidence, "requested_by"))
        return pool_format(pool, "PVC %s asks for this volume", row_text(evidence, "requested_by"));
    if (name_taken && !name_passed_on)
        return pool_format(pool,
                           "a PVC of the old name exists, and its owner may expect the old data; "
                           "see restore --as, or if they do not: %s",
                           inquiry_command_to_lift(inquiry, HOLD_OLD_NAME));
    if (holder)
        return pool_format(pool, "the old PVC is still referred to: %s", holder);
    const char *user = text_or(row_text(evidence, "user"), use_since_deletion(inquiry));
    if (user)
        return user;
    if (inquiry->verdict.is_awaited)
        return pool_format(
            pool, "JupyterHub has its user again; restore it, or if they do not want the data: %s",
            inquiry_command_to_lift(inquiry, HOLD_HUB));
    if (marks_keep(&facts->object, inquiry->evaluation->now))
        return "it is marked to be kept";
    if (marks_keep(FROM_COLUMN(object_facts, evidence, "namespace_facts"),
                   inquiry->evaluation->now))
        return "its namespace is marked to be kept";
    if (row_text(evidence, "not_understood"))
        return pool_format(pool, NOT_KNOWN, row_text(evidence, "not_understood"));
    return texts_have(inquiry->quarantine->ignored, HOLD_SHARED) ? NULL : shared_storage(inquiry);
}

const char *inquiry_content_objection(struct inquiry *inquiry, const struct row *evidence)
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
        return text_or(user, inquiry_seen_objection(inquiry, evidence));
    inquiry->verdict.holds.count = 0;
    return marks_keep(&inquiry->facts->object, inquiry->evaluation->now) ||
                   marks_keep(FROM_COLUMN(object_facts, evidence, "namespace_facts"),
                              inquiry->evaluation->now)
               ? "it or its namespace is marked to be kept"
               : NULL;
}
