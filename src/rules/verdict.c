/* One state, one class and one reason for each claim. */
#include "rules.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "references.h"
#include "text.h"

#include <string.h>

enum {
    LISTED_HOLDER_LIMIT = 10,
    /* Another installation's notice may be longer than this one's by so much. */
    OTHER_NOTICE_LIMIT_SECONDS = 90 * DAY_SECONDS,
};

struct claim {
    const struct judge *judge;
    json_t *row; /* of verdicts_evidence */
    const json_t *facts;
    json_t *memory;  /* what earlier snapshots knew, brought up to date */
    json_t *holders; /* sentences, the most telling first */
    json_t *user;    /* the first hold by a pod that has not finished */
    json_t *fate;    /* of the former owner, where nothing holds the claim */
};

static void claim_drop(struct claim *claim)
{
    json_decref(claim->memory);
    json_decref(claim->holders);
    json_decref(claim->user);
    json_decref(claim->fate);
}

static void remember_owner(struct claim *claim, json_t *hold)
{
    /* A Notebook's pod outlives it by a moment, and must not take its place; a later user may. */
    int64_t rank = field_int(hold, "rank", RANK_COPY);
    bool lesser = rank > field_int(claim->memory, "owner.rank", RANK_COPY);
    if (rank == RANK_COPY || (lesser && !field(hold, "creator")))
        return;
    json_t *owner = json_copy(hold);
    json_object_del(owner, "pod");
    json_object_del(owner, "why");
    if (field_is(claim->memory, "owner.uid", field_text(owner, "uid")))
        set_copy(owner, "blockedBy", field(claim->memory, "owner.blockedBy"));
    json_object_set_new(claim->memory, "owner", owner);
}

static void remember_kind(struct claim *claim, json_t *kind)
{
    if (!field(claim->memory, "kinds"))
        json_object_set_new(claim->memory, "kinds", json_array());
    if (!array_has_text(field(claim->memory, "kinds"), json_string_value(kind)))
        json_array_append(field(claim->memory, "kinds"), kind);
}

static void remember_lone_pod(struct claim *claim, const char *pod)
{
    set_format(claim->memory, "onlyByName",
               "Pod %s used it while no workload named it, so what made that pod may want it again",
               pod);
}

static void read_holds(struct claim *claim)
{
    bool named = field(claim->row, "set_name") != NULL;
    for_each_row (hold, claim->judge->db, sql_holds_of_claim, claim->row) {
        int64_t rank = field_int(hold, "rank", RANK_COPY);
        if (json_array_size(claim->holders) == 0)
            remember_owner(claim, hold);
        if (json_array_size(claim->holders) < LISTED_HOLDER_LIMIT &&
            !array_has_text(claim->holders, field_text(hold, "why")))
            json_array_append(claim->holders, field(hold, "why"));
        if (!claim->user && field_true(hold, "pod.running"))
            claim->user = json_incref(hold);
        set_flag(claim->memory, "home", rank == RANK_HOME);
        if (field_true(hold, "pod.scheduled")) {
            set_flag(claim->memory, "mounted", true);
            json_object_del(field(claim->memory, "owner"), "blockedBy");
        }

        if (rank <= RANK_PLATFORM)
            remember_kind(claim, field(hold, "kind"));

        /* The list that failed may well have had the pod's controller in it, or the known owner. */
        bool had_holder = field_true(hold, "pod.controlled") ||
                          field_int(claim->memory, "owner.rank", RANK_POD) < RANK_POD;
        named = named || rank < RANK_POD || (field(claim->row, "blind") && had_holder);
        if (rank == RANK_POD && !named && !field_true(hold, "pod.leaving") &&
            !field(claim->memory, "onlyByName"))
            remember_lone_pod(claim, field_string(hold, "name"));
    }
}

/* Could a run, with this database or another, have written the claim's warning? */
static bool is_plausible_warning(const struct claim *claim)
{
    int64_t date = field_time(claim->facts, "deleteAfter");
    return date && field_is(claim->facts, "deleteAfter", time_format(date).text) &&
           date >= field_int(claim->facts, "created", 0) - HOUR_SECONDS &&
           date <= claim->judge->now + field_int(claim->judge->policy, "volumes.notice", 0) +
                       OTHER_NOTICE_LIMIT_SECONDS;
}

/* The alarm can be lifted, so it is kept apart from the reasons that cannot. */
static void read_retain_alarm(struct claim *claim)
{
    /* Earlier releases kept it in their place, where it may have hidden a pod's use. */
    if (text_ends_with(field_text(claim->memory, "onlyByName"), RETAIN_ALARM)) {
        json_object_del(claim->memory, "onlyByName");
        if (field_int(claim->memory, "owner.rank", 0) == RANK_POD)
            remember_lone_pod(claim, field_string(claim->memory, "owner.name"));
    }
    json_object_del(claim->memory, "retainAlarm");
    if (field_true(claim->row, "retain_trusted"))
        return;
    if (field(claim->row, "vanished"))
        set_format(claim->memory, "retainAlarm", "PersistentVolume %s" RETAIN_ALARM,
                   field_string(claim->row, "vanished"));
    else if (text_ends_with(field_text(claim->facts, "onlyByName"), RETAIN_ALARM))
        set_copy(claim->memory, "retainAlarm", field(claim->facts, "onlyByName"));
}

/* What a restore or an earlier run wrote on the claim outlives the database. */
static void read_own_marks(struct claim *claim)
{
    json_object_del(claim->memory, "mark");
    if (is_plausible_warning(claim))
        set_copy(claim->memory, "mark", field(claim->facts, "deleteAfter"));
    const char *owner = field_string(claim->facts, "formerOwner");
    const char *slash = strchr(owner, '/');
    if (slash && !field(claim->memory, "owner"))
        json_object_set_new(claim->memory, "owner",
                            json_pack("{ss%sssi}", "kind", owner, (size_t)(slash - owner), "name",
                                      slash + 1, "rank", RANK_PLATFORM));
}

static void read_owner_fate(struct claim *claim)
{
    if (json_array_size(claim->holders) > 0 || !field(claim->memory, "owner"))
        return;
    scoped_json *owner = json_copy(field(claim->memory, "owner"));
    set_copy(owner, "namespace", field(claim->row, "namespace"));
    set_copy(owner, "kinds", field(claim->memory, "kinds"));
    claim->fate = db_row(claim->judge->db, sql_verdicts_owner_fate, owner);
    if (field(claim->fate, "lost_kind"))
        set_format(claim->memory, "onlyByName",
                   "its holder's whole kind, %s, was uninstalled or is no longer scanned",
                   field_string(claim->fate, "lost_kind"));
}

/* Each test gives the reason why its state fits, or NULL. */

static char *is_terminating(const struct claim *claim)
{
    return field(claim->facts, "deleted")
               ? text_format("it was deleted, and waits for its finalizers")
               : NULL;
}

static char *is_in_use(const struct claim *claim)
{
    if (claim->user)
        return scalar_text(field(claim->user, "why"));
    return field(claim->facts, "used")
               ? text_format("its Unused condition is False, so a pod uses it")
               : NULL;
}

static char *is_held(const struct claim *claim)
{
    int64_t min_age = field_int(claim->judge->policy, "volumes.minAge", 0);
    if (json_array_size(claim->holders) > 0)
        return scalar_text(json_array_get(claim->holders, 0));
    if (min_age > 0 && field_int(claim->facts, "created", 0) > claim->judge->now - min_age)
        return text_format("it is younger than minAge (%s)", duration_format(min_age).text);
    return NULL;
}

static char *keep_mark(const struct claim *claim, const json_t *facts, const char *bearer)
{
    int64_t until = field_int(facts, "keepUntil", 0);
    if (field(facts, "keep"))
        return text_format("%s is marked %s", bearer, field_string(facts, "keep"));
    if (until >= claim->judge->now)
        return text_format("%s is marked stranded/keep-until %s", bearer, time_format(until).text);
    return NULL;
}

static char *is_protected(const struct claim *claim)
{
    const char *platform = field_text(claim->facts, "protectedBy");
    const char *user = field_string(claim->facts, "creator");
    char *reason = keep_mark(claim, claim->facts, "it");
    reason = reason ? reason : keep_mark(claim, field(claim->row, "space"), "its namespace");
    if (reason || !platform)
        return reason;
    return text_format("it belongs to %s%s%s%s, and no object can show that it is unwanted",
                       platform, *user ? " (user " : "", user, *user ? ")" : "");
}

static char *is_unknown(const struct claim *claim)
{
    return scalar_text(field(claim->row, "blind"));
}

static const char *mount_history(const struct claim *claim)
{
    return field(claim->memory, "mounted") ? "seen mounted earlier" : "never seen mounted";
}

static char *is_leftover(const struct claim *claim)
{
    if (!field(claim->row, "set_name"))
        return NULL;
    return text_format(
        "ordinal %lld is outside the range of StatefulSet %s (%lld to %lld); %s",
        (long long)field_int(claim->row, "ordinal", 0), field_string(claim->row, "set_name"),
        (long long)field_int(claim->row, "start", 0),
        (long long)field_int(claim->row, "end_ordinal", 0) - 1, mount_history(claim));
}

static char *is_orphan(const struct claim *claim)
{
    const char *kind = field_string(claim->memory, "owner.kind");
    const char *creator = field_string(claim->memory, "owner.creator");
    if (!*kind)
        return text_format("nothing refers to it; %s", mount_history(claim));
    bool kind_lost = field_is(claim->fate, "lost_kind", kind);
    const char *fate = field_true(claim->fate, "alive") ? "no longer names it"
                       : kind_lost                      ? "is no longer seen"
                                                        : "was deleted";
    char *reason = text_format("%.*s %s %s; %s%s%s", (int)strcspn(kind, "."), kind,
                               field_string(claim->memory, "owner.name"), fate,
                               mount_history(claim), *creator ? "; its creator was " : "", creator);
    if (field(claim->memory, "owner.blockedBy"))
        text_append(&reason, "; ", "it was blocked by %s",
                    field_string(claim->memory, "owner.blockedBy"));
    return reason;
}

/* The first that fits is the claim's. */
static const struct state {
    const char *name;
    char *(*test)(const struct claim *claim);
    enum { IDLE_RESTARTS, IDLE_PAUSES, IDLE_COUNTS } idle;
} states[] = {
    {"terminating", is_terminating, IDLE_RESTARTS},
    {"in-use", is_in_use, IDLE_RESTARTS},
    {"held", is_held, IDLE_RESTARTS},
    {"protected", is_protected, IDLE_RESTARTS},
    {"unknown", is_unknown, IDLE_PAUSES},
    {"leftover", is_leftover, IDLE_COUNTS},
    {"orphan", is_orphan, IDLE_COUNTS},
};

static bool is_known_home(const struct claim *claim)
{
    return field(claim->memory, "home") || field(claim->facts, "home") ||
           field_is(claim->facts, "restoredClass", "workspace");
}

/* TEMPLATE-SET-ORDINAL. */
static bool is_named_as_a_sets(const struct claim *claim)
{
    return strchr(field_string(claim->row, "stem"), '-') != NULL;
}

static const char *class_of(const struct claim *claim)
{
    const json_t *row = claim->row;
    if (is_known_home(claim))
        return "workspace";
    /* A name is only a hint, so a set whose template is called "workspace" still keeps its own. */
    if (field(row, "set_name") || field_is(row, "past_class", "statefulset") ||
        field_is(claim->facts, "restoredClass", "statefulset") ||
        field_int(claim->facts, "created", 0) <= field_int(row, "set_gone_at", -1))
        return "statefulset";
    bool hint_unread = field(row, "blind") && field_is(row, "past_class", "workspace");
    bool hinted = field_true(row, "named_as_home") || hint_unread;
    return hinted && !is_named_as_a_sets(claim) ? "workspace" : "other";
}

/*
 * Once a StatefulSet is gone, only the history knows its claims, and the history can be lost. What
 * remains is the ordinal in their names, and the labels of its selector.
 */
static bool may_be_kept_as_a_sets(const struct claim *claim)
{
    const json_t *deletable = field(claim->judge->policy, "volumes.delete");
    return field(claim->row, "stem") && !claim->judge->second_look && !is_known_home(claim) &&
           array_has_text(deletable, class_of(claim)) &&
           !array_has_text(deletable, "statefulset") &&
           (field_true(claim->row, "named_as_home") ||
            (is_named_as_a_sets(claim) && field(claim->facts, "labelled")));
}

static char *reason_to_go_by_name(const struct claim *claim)
{
    const char *mark = field_text(claim->facts, "onlyByName");
    if (field(claim->facts, "keptByTool"))
        return text_format("it is marked %s", field_string(claim->facts, "keptByTool"));
    if (field(claim->memory, "onlyByName"))
        return scalar_text(field(claim->memory, "onlyByName"));
    if (mark && !text_ends_with(mark, RETAIN_ALARM))
        return text_format("%s", mark);
    if (field(claim->memory, "retainAlarm")) {
        char *reason = scalar_text(field(claim->memory, "retainAlarm"));
        scoped_text *class = text_shell_word(field_string(claim->facts, "storageClass"));
        if (field(claim->facts, "storageClass"))
            text_append(&reason, "; ",
                        "if the class does honour Retain: kubectl annotate storageclass %s %s=true",
                        class, MARK_TRUST_RETAIN);
        return reason;
    }
    return may_be_kept_as_a_sets(claim)
               ? text_format(
                     "its name ends in an ordinal, so a StatefulSet that no stored snapshot "
                     "shows may have left it")
               : NULL;
}

static void set_times(json_t *verdict, const struct claim *claim, const struct state *state)
{
    int64_t now = claim->judge->now;
    int64_t unused_at = field_int(claim->facts, "unusedAt", 0);
    unused_at = unused_at > now ? now : unused_at;

    int64_t idle_since = field_int(claim->row, "idle_since", state->idle == IDLE_COUNTS ? now : 0);
    if (idle_since && state->idle != IDLE_RESTARTS)
        set_time(verdict, "idle_since", unused_at > idle_since ? unused_at : idle_since);

    int64_t unused_since = field_int(claim->row, "unused_since", unused_at ? unused_at : now);
    if (!claim->user && !field(claim->facts, "used"))
        set_time(verdict, "unused_since", unused_at > unused_since ? unused_at : unused_since);
}

static void set_safeguards(json_t *verdict, const struct claim *claim)
{
    bool maybe_never_bound = field(claim->facts, "unbound") && !field(claim->facts, "dataSource") &&
                             !field_true(claim->row, "reserved");
    if (!maybe_never_bound || !field_true(claim->row, "volumes_unread"))
        set_int(verdict, "never_bound", maybe_never_bound);
    scoped_text *only_by_name = reason_to_go_by_name(claim);
    set_text(verdict, "only_by_name", only_by_name);
}

static void judge_claim(const struct judge *judge, json_t *row)
{
    __attribute__((cleanup(claim_drop))) struct claim claim = {
        .judge = judge,
        .row = row,
        .facts = field(row, "facts"),
        .memory = field(row, "memory")
                      ? json_incref(field(row, "memory"))
                      : json_pack("{sO}", "firstSnapshot", field(judge->run, "snapshot")),
        .holders = json_array()};
    read_own_marks(&claim);
    read_retain_alarm(&claim);
    read_holds(&claim);
    read_owner_fate(&claim);

    const struct state *state = states;
    scoped_text *reason = NULL;
    while (!(reason = state->test(&claim)))
        state++;

    scoped_json *verdict = json_pack("{sOsOsOsssssssOsO}", "namespace", field(row, "namespace"),
                                     "name", field(row, "name"), "uid", field(row, "uid"), "state",
                                     state->name, "class", class_of(&claim), "reason", reason,
                                     "holders", claim.holders, "memory", claim.memory);
    set_copy(verdict, "bytes", field(claim.facts, "bytes"));
    set_copy(verdict, "storage_class", field(claim.facts, "storageClass"));
    set_copy(verdict, "created_at", field(claim.facts, "created"));
    set_text(verdict, "contact",
             text_or(field_text(claim.memory, "owner.creator"),
                     text_or(field_text(claim.facts, "creator"), field_text(row, "space.owner"))));
    set_times(verdict, &claim, state);
    set_safeguards(verdict, &claim);
    db_run(judge->db, sql_verdicts_add, verdict);
}

void verdicts_judge(const struct judge *judge)
{
    scoped_json *parameters = json_copy(judge->run);
    json_t *cluster_templates = json_array();
    for (size_t i = 0; i < judge->catalogue->count; i++)
        if (judge->catalogue->kinds[i].cluster_scoped && !judge->catalogue->kinds[i].holds)
            json_array_append_new(cluster_templates, json_string(judge->catalogue->kinds[i].id));
    json_object_set_new(parameters, "cluster_templates", cluster_templates);

    db_run(judge->db, sql_holds_gather, parameters);
    db_run(judge->db, sql_verdicts_create, parameters);
    for_each_row (row, judge->db, sql_verdicts_evidence, parameters)
        judge_claim(judge, row);
}
