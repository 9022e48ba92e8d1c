#include "purge.h"

#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "sharing.h"
#include "text.h"

#include <string.h>

/* A hold is remembered as the id of the holder's kind, or as one of these. */
#define HOLD_CONFIGURED "platforms:" /* before an id: only a configured entry shows the holder */
#define HOLD_RESTORED "restore"
/* This one is never remembered, but it can be ignored like them. */
#define HOLD_SHARED "shared-storage"

struct inquiry {
    const struct judge *judge;
    const char *volume;
    const json_t *facts;
    json_t *key; /* source, volume, and the old claim's namespace, name and uid */
    json_t *holds;
};

void purge_verdict_drop(struct purge_verdict *verdict)
{
    free(verdict->reason);
    json_decref(verdict->holds);
}

static void add_hold(json_t *holds, const char *hold)
{
    if (!array_has_text(holds, hold))
        json_array_append_new(holds, json_string(hold));
}

/* Kubernetes' own kinds cannot drop out of sight unnoticed, so they need no remembering. */
static void remember_kind(const struct inquiry *inquiry, const char *id)
{
    const struct kind *kind = id ? catalogue_find_id(inquiry->judge->catalogue, id) : NULL;
    bool configured = !kind || kind->must_resolve;
    if (id && (configured || !kind->version)) {
        scoped_text *hold = text_format("%s%s", configured ? HOLD_CONFIGURED : "", id);
        add_hold(inquiry->holds, hold);
    }
}

/* Gives the most telling of those that name the old claim, and remembers the kinds of all. */
static char *read_holders(const struct inquiry *inquiry)
{
    char *first = NULL;
    for_each_row (holder, inquiry->judge->db, sql_quarantine_holders, inquiry->key) {
        first = first ? first : scalar_text(field(holder, "why"));
        remember_kind(inquiry, field_text(holder, "kind"));
        remember_kind(inquiry, field_text(holder, "through"));
    }
    return first;
}

static bool is_kept(const struct judge *judge, const json_t *facts)
{
    return field(facts, "keep") || field_int(facts, "keepUntil", 0) >= judge->now;
}

static char *how_to_lift(const struct inquiry *inquiry, const char *hold)
{
    scoped_text *ignored = array_join(field(inquiry->key, "ignored"), ",");
    scoped_text *mark =
        text_format("%s=%s%s%s", QUARANTINE_IGNORE_HOLDS, ignored, *ignored ? "," : "", hold);
    scoped_text *mark_word = text_shell_word(mark);
    scoped_text *volume_word = text_shell_word(inquiry->volume);
    return text_format("kubectl annotate --overwrite pv %s %s", volume_word, mark_word);
}

/* Who is seen to want the data, or NULL. */
static char *seen_objection(const struct inquiry *inquiry, const json_t *evidence)
{
    const json_t *facts = inquiry->facts;
    scoped_text *holder = read_holders(inquiry);
    if (field(inquiry->key, "restoring"))
        return text_format("a restore as %s was begun, and not finished",
                           field_string(inquiry->key, "restoring"));
    if (!field(facts, "claim.uid"))
        return text_format("someone has made it available to a new claim");
    if (field_true(evidence, "name_taken"))
        return text_format("a claim of the old name exists, and its owner may expect the old data; "
                           "see restore --as");
    if (field(facts, "deleted"))
        return text_format("someone has deleted the PersistentVolume, so it cannot be restored "
                           "either; its storage is left as it is");
    if (field(evidence, "requested_by"))
        return text_format("claim %s asks for this volume", field_string(evidence, "requested_by"));
    if (holder)
        return text_format("the old claim is still referred to: %s", holder);
    if (is_kept(inquiry->judge, facts) || is_kept(inquiry->judge, field(evidence, "space")))
        return text_format("%s is marked to be kept",
                           is_kept(inquiry->judge, facts) ? "it" : "its namespace");
    if (field(evidence, "not_understood"))
        return text_format("it is not known whether it is wanted: %s",
                           field_string(evidence, "not_understood"));
    if (array_has_text(field(inquiry->key, "ignored"), HOLD_SHARED))
        return NULL;
    scoped_text *command = how_to_lift(inquiry, HOLD_SHARED);
    return sharing_objection(inquiry->judge->db, inquiry->volume, command);
}

static json_t *coverage_of(const struct inquiry *inquiry, const char *kind)
{
    scoped_json *key =
        json_pack("{sssO}", "kind", kind, "namespace", field(inquiry->key, "namespace"));
    return db_row(inquiry->judge->db, sql_quarantine_kind_coverage, key);
}

/* A hold that was seen once stands until a scan can show that it is gone. */
static struct purge_verdict check_hold(const struct inquiry *inquiry, const char *hold)
{
    if (array_has_text(field(inquiry->key, "ignored"), hold))
        return (struct purge_verdict){.stance = PURGE_CLEAR};
    scoped_text *command = how_to_lift(inquiry, hold);
    if (text_equal(hold, HOLD_RESTORED))
        return (struct purge_verdict){
            .stance = PURGE_WANTED,
            .reason = text_format("it was restored earlier and has its old record again, as when "
                                  "etcd is restored from a backup; restore it again, or if the "
                                  "data is unwanted: %s",
                                  command)};
    bool configured = text_starts_with(hold, HOLD_CONFIGURED);
    const char *id = hold + (configured ? strlen(HOLD_CONFIGURED) : 0);
    const struct kind *kind = catalogue_find_id(inquiry->judge->catalogue, id);
    bool has_entry = kind && (kind->must_resolve || !configured);
    scoped_json *coverage = coverage_of(inquiry, id);
    if (has_entry && field_true(coverage, "listed"))
        return (struct purge_verdict){.stance = PURGE_CLEAR};
    return (struct purge_verdict){
        .stance = field_true(coverage, "failed") ? PURGE_UNKNOWN : PURGE_WANTED,
        .reason = text_format(
            "an object of kind %s held it, and %s; if no such object wants the data: %s", id,
            has_entry ? "that kind cannot be listed now"
                      : "this run's configuration has no entry for that kind under platforms",
            command)};
}

static struct purge_verdict decide(const struct inquiry *inquiry)
{
    scoped_json *evidence = db_row(inquiry->judge->db, sql_quarantine_evidence, inquiry->key);
    char *objection = seen_objection(inquiry, evidence);
    if (objection)
        return (struct purge_verdict){.stance = PURGE_WANTED, .reason = objection};
    for_each_item (hold, inquiry->holds) {
        struct purge_verdict verdict = check_hold(inquiry, json_string_value(hold));
        if (verdict.stance != PURGE_CLEAR)
            return verdict;
    }
    if (!evidence || field(evidence, "not_listed"))
        return (struct purge_verdict){.stance = PURGE_UNKNOWN,
                                      .reason =
                                          text_format("it is not known whether it is wanted: %s",
                                                      field_string(evidence, "not_listed"))};
    if (field_is(inquiry->key, "reclaimPolicy", "Retain"))
        return (struct purge_verdict){
            .stance = PURGE_NEVER,
            .reason =
                text_format("its reclaim policy was Retain, so it stays until you delete it")};
    return (struct purge_verdict){.stance = PURGE_CLEAR};
}

static int64_t later_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* A run that only reads cannot stop the clock on the volume, and etcd can forget that one did. */
static int64_t void_through(const struct inquiry *inquiry, const json_t *memory, bool wanted)
{
    int64_t just_before = inquiry->judge->now - 1;
    int64_t started_at = field_int(inquiry->key, "releasedAt", 0);
    int64_t through = field_int(memory, "void_through", 0);
    if (wanted)
        through = later_of(through, later_of(started_at, just_before));
    else if (!started_at && through > just_before)
        through = just_before;
    return later_of(through, field_int(memory, "journal_void_through", 0));
}

static void judge_volume(const struct judge *judge, const char *volume, const json_t *facts)
{
    scoped_json *key = json_copy(field(facts, "quarantine"));
    set_text(key, "volume", volume);
    set_copy(key, "source", field(judge->run, "source"));
    struct inquiry inquiry = {judge, volume, facts, key, json_array()};
    scoped_json *memory = db_row(judge->db, sql_quarantine_memory, key);
    for_each_item (hold, field(key, "holds"))
        add_hold(inquiry.holds, json_string_value(hold));
    for_each_item (hold, field(memory, "holds"))
        add_hold(inquiry.holds, json_string_value(hold));
    if (field_true(memory, "was_restored"))
        add_hold(inquiry.holds, HOLD_RESTORED);

    scoped_purge_verdict verdict = decide(&inquiry);
    verdict.holds = inquiry.holds;
    verdict.void_through = void_through(
        &inquiry, memory, verdict.stance == PURGE_WANTED || verdict.stance == PURGE_UNKNOWN);
    set_int(key, "stance", verdict.stance);
    set_text(key, "reason", verdict.reason);
    set_int(key, "void_through", verdict.void_through);
    json_object_set(key, "holds", verdict.holds);
    db_run(judge->db, sql_quarantine_remember, key);
}

void purges_judge(const struct judge *judge)
{
    for_each_row (volume, judge->db, sql_quarantine_volumes, NULL)
        judge_volume(judge, field_string(volume, "name"), field(volume, "facts"));
}

struct purge_verdict purge_foresee(const struct judge *judge, const char *volume,
                                   const json_t *facts, const json_t *claim, json_t *former_kinds)
{
    scoped_json *key =
        json_pack("{sssOsOsO}", "volume", volume, "namespace", field(claim, "namespace"), "name",
                  field(claim, "name"), "uid", field(claim, "uid"));
    struct inquiry inquiry = {judge, volume, facts, key, json_array()};
    for_each_item (kind, former_kinds)
        remember_kind(&inquiry, json_string_value(kind));
    struct purge_verdict verdict = decide(&inquiry);
    verdict.holds = inquiry.holds;
    return verdict;
}
