/* Which claims are warned, deleted, or freed of their mark. */
#include "planner.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "text.h"

#include <stdarg.h>

struct candidate {
    struct planner *planner;
    const json_t *claim; /* a row of plan_claims */
    json_t *details;     /* what the gate needs */
    bool marked;         /* it bears, or is about to bear, a warning that counts */
};

static int64_t setting(const struct candidate *candidate, const char *path)
{
    return field_int(candidate->planner->policy, path, 0);
}

static struct entry entry_for(const struct candidate *candidate, const char *action,
                              const char *held_by, int64_t due_at)
{
    return (struct entry){action, "PersistentVolumeClaim", candidate->claim, held_by,
                          due_at, candidate->details};
}

/* Records why the claim is not deleted now. */
PRINTF_LIKE(4)
static void hold_back(const struct candidate *candidate, const char *held_by, int64_t due_at,
                      const char *format, ...)
{
    char reason[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    struct entry entry = entry_for(candidate, "delete-volume", held_by, due_at);
    plan_add(candidate->planner, &entry, "%s", reason);
}

static bool is_stranded(const json_t *claim)
{
    return field_is(claim, "state", "orphan") || field_is(claim, "state", "leftover");
}

static bool is_opted_in(const struct candidate *candidate)
{
    return plan_opted_in(candidate->planner->policy, field_string(candidate->claim, "namespace"),
                         field(candidate->claim, "space"));
}

/* NULL for a claim that holds no data, or whose data a quarantine would keep. */
static const char *quarantine_problem(const json_t *claim)
{
    if (field_true(claim, "never_bound"))
        return NULL;
    if (!field_is(claim, "volume.claim.uid", field_text(claim, "uid")) ||
        !field_is(claim, "volume.phase", "Bound"))
        return "it may hold data, but no PersistentVolume was seen bound to it that could be "
               "quarantined";
    return field(claim, "facts.oversized") ? QUARANTINE_NO_ROOM
                                           : field_text(claim, "volume.untrusted");
}

static void take_place(const struct candidate *candidate, int64_t at)
{
    json_array_append_new(candidate->planner->deletions,
                          json_pack("{sIsI}", "at", (json_int_t)at, "bytes",
                                    (json_int_t)field_int(candidate->claim, "bytes", 0)));
}

/*
 * Would a deletion at `at` keep the day before it within the limits? If not, holds the claim back.
 */
static bool fits_limits(const struct candidate *candidate, int64_t at)
{
    int64_t count = 1;
    quantity bytes = field_int(candidate->claim, "bytes", 0);
    int64_t frees_at = INT64_MAX;
    for_each_item (other, candidate->planner->deletions) {
        int64_t other_at = field_int(other, "at", 0);
        /* A deletion that is due now does not wait for one that is only promised. */
        bool promised = other_at > candidate->planner->now && !field(other, "action");
        if (other_at > at - DAY_SECONDS && (!promised || at > candidate->planner->now)) {
            count++;
            bytes += field_int(other, "bytes", 0);
            frees_at = other_at + DAY_SECONDS < frees_at ? other_at + DAY_SECONDS : frees_at;
        }
    }
    if (count <= setting(candidate, "limits.volumes") &&
        bytes <= setting(candidate, "limits.storage"))
        return true;
    hold_back(candidate, "limits", frees_at == INT64_MAX ? 0 : frees_at,
              "the limits of %lld volumes and %s in 24 hours are taken up by claims that were idle "
              "longer",
              (long long)setting(candidate, "limits.volumes"),
              quantity_describe_bytes(setting(candidate, "limits.storage")).text);
    return false;
}

static void plan_deletion(const struct candidate *candidate)
{
    const json_t *claim = candidate->claim;
    struct entry entry = entry_for(candidate, "delete-volume", NULL, 0);
    take_place(candidate, candidate->planner->now);
    if (!field_true(claim, "never_bound"))
        plan_expect_release(candidate->planner, claim, candidate->details);
    plan_add(candidate->planner, &entry, "%s: %s; %s",
             quantity_describe_bytes(field_int(claim, "bytes", 0)).text,
             field_string(claim, "reason"),
             field_true(claim, "never_bound") ? "it was never bound, so it holds no data"
                                              : "its volume goes into quarantine");
}

/* The date of a warning that another database may have given, or 0. */
static int64_t foreign_warning(const json_t *claim)
{
    return field_true(claim, "own_mark") ? 0 : field_time(claim, "memory.mark");
}

static void plan_warning(struct candidate *candidate, int64_t due_at)
{
    if (foreign_warning(candidate->claim) >= candidate->planner->now) {
        due_at = foreign_warning(candidate->claim);
        set_flag(candidate->details, "besideAnother", true);
    }
    struct entry entry = entry_for(candidate, "warn-volume", NULL, due_at);
    set_text(candidate->details, "mark", time_format(due_at).text);
    set_int(candidate->details, "notice", setting(candidate, "volumes.notice"));
    plan_add(candidate->planner, &entry, "%s; %s is told that it is deleted after %s",
             field_string(candidate->claim, "reason"),
             text_or(field_text(candidate->claim, "contact"), "its owner"),
             time_format(due_at).text);
    set_flag(candidate->details, "followsOn", true);
    candidate->marked = true;
}

static void plan_with_notice(struct candidate *candidate)
{
    int64_t now = candidate->planner->now;
    int64_t notice = setting(candidate, "volumes.notice");
    int64_t idle = field_int(candidate->claim, "idle_seconds", 0);
    int64_t grace_end = now + setting(candidate, "volumes.grace") - idle;
    candidate->marked = field(candidate->claim, "warned_at");
    int64_t warning_end =
        candidate->marked ? field_int(candidate->claim, "warned_at", 0) + notice : 0;
    if (candidate->marked) {
        set_copy(candidate->details, "mark", field(candidate->claim, "facts.deleteAfter"));
    } else if (grace_end <= now + notice) {
        /* Only as many are warned as can go when they fall due. */
        warning_end = now + notice;
        if (!fits_limits(candidate, warning_end))
            return;
        plan_warning(candidate, warning_end);
    }

    /* No run goes before the date that the owner was told, whoever told it. */
    int64_t told_at = field_time(candidate->details, "mark");
    warning_end = told_at > warning_end ? told_at : warning_end;
    int64_t due_at = grace_end > warning_end ? grace_end : warning_end;
    if (due_at <= now) {
        if (fits_limits(candidate, now))
            plan_deletion(candidate);
        else
            take_place(candidate, now + DAY_SECONDS);
        return;
    }
    /* A date that a tenant may have moved far ahead reserves nothing. */
    if (candidate->marked && told_at <= now + notice + HOUR_SECONDS)
        take_place(candidate, due_at);
    if (warning_end >= grace_end)
        hold_back(candidate, "notice", due_at, "its contact has %s of notice",
                  duration_format(notice).text);
    else
        hold_back(
            candidate, "grace", due_at, "it was observed idle for %s, of the %s that it needs",
            duration_format(idle).text, duration_format(setting(candidate, "volumes.grace")).text);
}

static void plan_never_bound(const struct candidate *candidate)
{
    int64_t due_at = field_int(candidate->claim, "due_at", INT64_MAX);
    if (due_at > candidate->planner->now)
        hold_back(candidate, "grace", due_at,
                  "it was never bound, and needs %s of observed idle time",
                  duration_format(setting(candidate, "volumes.neverBoundGrace")).text);
    else if (fits_limits(candidate, candidate->planner->now))
        plan_deletion(candidate);
}

/* Asking on every run would take a place in the limits from a claim that can go. */
static void plan_refused(struct candidate *candidate, int64_t retry_at)
{
    candidate->marked = field(candidate->claim, "warned_at");
    hold_back(candidate, "refused-before", retry_at, "it is asked again after a day: %s",
              field_string(candidate->claim, "refusal.reason"));
}

static void plan_unattended(struct candidate *candidate)
{
    const json_t *claim = candidate->claim;
    int64_t retry_at = field_int(claim, "refusal.at", 0) + DAY_SECONDS;
    if (field(claim, "only_by_name"))
        hold_back(candidate, "only-by-name", 0, "it goes only by name: %s",
                  field_string(claim, "only_by_name"));
    else if (!array_has_text(field(candidate->planner->policy, "volumes.delete"),
                             field_text(claim, "class")))
        hold_back(candidate, "class", 0, "its class, %s, is not in volumes.delete",
                  field_string(claim, "class"));
    else if (!is_opted_in(candidate))
        hold_back(candidate, "opt-in", 0, NOT_OPTED_IN);
    else if (field_int(claim, "bytes", INT64_MAX) > setting(candidate, "limits.storage"))
        hold_back(candidate, "limits", 0,
                  "it is larger than limits.storage, or of unknown size, so it goes only by name");
    else if (quarantine_problem(claim))
        hold_back(candidate, "quarantine", 0, "%s", quarantine_problem(claim));
    else if (retry_at > candidate->planner->now)
        plan_refused(candidate, retry_at);
    else if (field_true(claim, "never_bound"))
        plan_never_bound(candidate);
    else
        plan_with_notice(candidate);
}

static void plan_named(const struct candidate *candidate)
{
    const json_t *claim = candidate->claim;
    if (!is_stranded(claim))
        hold_back(candidate, "verdict", 0, "it is %s: %s", field_string(claim, "state"),
                  field_string(claim, "reason"));
    else if (quarantine_problem(claim))
        hold_back(candidate, "quarantine", 0, "%s", quarantine_problem(claim));
    else
        plan_deletion(candidate);
}

/* Keeps the marks on a claim true. */
static void plan_marks(const struct candidate *candidate)
{
    const json_t *claim = candidate->claim;
    if (!is_opted_in(candidate) || field_is(claim, "state", "unknown") ||
        field_is(claim, "state", "terminating"))
        return;
    struct entry entry = entry_for(candidate, "unwarn-volume", NULL, 0);
    /* Only a reason that every database can see takes another's warning back. */
    bool left_to_another = foreign_warning(claim) && is_stranded(claim) &&
                           !(field(claim, "only_by_name") && (field(claim, "facts.keptByTool") ||
                                                              field(claim, "facts.onlyByName")));
    if (field(claim, "facts.deleteAfter") && !candidate->marked && !left_to_another)
        plan_add(candidate->planner, &entry, "its warning no longer stands; it is %s: %s",
                 field_string(claim, "state"), field_string(claim, "reason"));
    entry.action = "mark-volume";
    const char *mark = field_text(claim, "facts.onlyByName");
    const char *lasting = field_text(claim, "memory.onlyByName");
    const char *reason = text_or(lasting, field_text(claim, "memory.retainAlarm"));
    if (is_stranded(claim) && reason && (!mark || (lasting && text_ends_with(mark, RETAIN_ALARM))))
        plan_add(candidate->planner, &entry, "%s", reason);
}

static json_t *details_of(const json_t *claim)
{
    json_t *details = json_object();
    set_copy(details, "bytes", field(claim, "bytes"));
    set_copy(details, "class", field(claim, "class"));
    set_copy(details, "storageClass", field(claim, "storage_class"));
    set_copy(details, "contact", field(claim, "contact"));
    set_copy(details, "idleSince", field(claim, "idle_since"));
    set_copy(details, "volume", field(claim, "facts.volume"));
    set_copy(details, "namespaceUid", field(claim, "namespace_uid"));
    set_flag(details, "alarmMarked",
             text_ends_with(field_text(claim, "facts.onlyByName"), RETAIN_ALARM));
    set_flag(details, "neverBound", field_true(claim, "never_bound"));
    if (field(claim, "memory.owner"))
        set_format(details, "formerOwner", "%s/%s", field_string(claim, "memory.owner.kind"),
                   field_string(claim, "memory.owner.name"));
    return details;
}

size_t plan_claims(struct planner *planner)
{
    size_t count = 0;
    for_each_row (claim, planner->db, sql_plan_claims, planner->key) {
        scoped_json *details = details_of(claim);
        struct candidate candidate = {.planner = planner, .claim = claim, .details = details};
        count++;
        if (planner->target) {
            plan_named(&candidate);
            continue;
        }
        if (is_stranded(claim))
            plan_unattended(&candidate);
        plan_marks(&candidate);
    }
    return count;
}
