/* What has held a quarantined volume, and whether it still does. */
#include "embedded.h"
#include "inquiry.h"

void inquiry_remember_kind(struct inquiry *inquiry, const char *id, const char *prefix)
{
    const struct kind *kind = catalogue_find_id(inquiry->evaluation->catalogue, id);
    if (kind)
        prefix = kind->must_resolve ? HOLD_CONFIGURED : "";
    if (id && (!kind || kind->must_resolve || !kind->version))
        texts_add_once(inquiry->pool, &inquiry->verdict.holds,
                       pool_format(inquiry->pool, "%s%s", prefix, id));
}

const char *inquiry_command_to_lift(struct inquiry *inquiry, const char *hold)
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

struct hub_answer inquiry_ask_hub(const struct inquiry *inquiry)
{
    if (texts_have(inquiry->quarantine->ignored, HOLD_HUB) || inquiry->quarantine->restored)
        return (struct hub_answer){0};
    return hub_ask(inquiry->pool, inquiry->evaluation, inquiry->quarantine->claim.namespace,
                   inquiry->is_foreseen ? (struct hub_marks){0} : inquiry->facts->hub);
}

static enum stance check_hub(struct inquiry *inquiry)
{
    enum hub_standing standing = inquiry_ask_hub(inquiry).standing;
    if (standing > HUB_UNKNOWN)
        return STANCE_CLEAR;
    inquiry->verdict.reason = pool_format(
        inquiry->pool,
        "its JupyterHub %s, and its user may be back; if the data is unwanted anyway: %s",
        standing ? "gives no answer that can be trusted" : "is not in this run's configuration",
        inquiry_command_to_lift(inquiry, HOLD_HUB));
    return standing ? STANCE_UNKNOWN : STANCE_WANTED;
}

enum stance inquiry_check_hold(struct inquiry *inquiry, const char *hold)
{
    if (texts_have(inquiry->quarantine->ignored, hold))
        return STANCE_CLEAR;
    if (text_equal(hold, HOLD_WAS_PROTECTED) &&
        inquiry->quarantine->override_retain == OVERRIDE_BY_POLICY) {
        inquiry->verdict.reason = pool_format(
            inquiry->pool,
            "its PVC was protected when it was deleted; if the data is unwanted anyway: %s",
            inquiry_command_to_lift(inquiry, hold));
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
                        hold + strlen(HOLD_REINSTALLED), inquiry_command_to_lift(inquiry, hold));
        return STANCE_WANTED;
    }
    if (text_equal(hold, HOLD_RESTORED)) {
        inquiry->verdict.reason = pool_format(
            inquiry->pool,
            "it was restored earlier and has its old record again, as when etcd is restored from a "
            "backup; restore it again, or if the data is unwanted: %s",
            inquiry_command_to_lift(inquiry, hold));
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
        inquiry_command_to_lift(inquiry, hold));
    inquiry->verdict.unsearched = searched && row_flag(coverage, "failed");
    return row_flag(coverage, "failed") ? STANCE_UNKNOWN : STANCE_WANTED;
}

void inquiry_remember_reinstalls(struct inquiry *inquiry, int64_t void_through)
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

void inquiry_remember_last_sight(struct inquiry *inquiry)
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
