#include "countdown.h"

struct action countdown_action(struct countdown *countdown, const struct action_type *type,
                               enum held_by held_by, int64_t due_at)
{
    if (type == countdown->warning || type == countdown->deletion)
        countdown->details.mail =
            policy_mail_address(countdown->planner->policy, countdown->claim->contact);
    else
        countdown->details.mail = NULL;
    return (struct action){.type = type,
                           .object = countdown->claim->meta,
                           .held_by = held_by,
                           .due_at = due_at,
                           .details = &countdown->details};
}

void countdown_load_spent(struct planner *planner)
{
    /* Promises for claims must not keep every Released volume from its warning. */
    for_each (deletion, planner->deletions)
        deletion->at = deletion->made || deletion->at <= planner->now ? deletion->at : 0;
    planner->tallies.count = 0;
    if (planner->target.name || planner->deletions.count > 0)
        return;
    for_each_row (spent, planner->db, sql_plan_spent, ARG(action, delete_volume.name),
                  ARG(other_action, quarantine_volume.name))
        *list_add(&planner->plan->pool, planner->deletions) =
            (struct deletion){row_number(spent, "at"), row_number(spent, "bytes"), true};
}

/* A claim that was never bound frees no storage. */
static int64_t bytes_at_stake(const struct claim *claim)
{
    return claim->never_bound.value ? 0 : claim->bytes.value;
}

static void take_place(const struct countdown *countdown, int64_t at)
{
    *list_add(&countdown->planner->plan->pool, countdown->planner->deletions) =
        (struct deletion){.at = at, .bytes = bytes_at_stake(countdown->claim)};
}

/* Only a few times are ever asked about: now, and the end of each policy's notice. */
static const struct tally *tally_for(struct planner *planner, int64_t at)
{
    struct tally *tally = NULL;
    for_each (known, planner->tallies)
        tally = known->at == at ? known : tally;
    if (!tally) {
        tally = list_add(&planner->plan->pool, planner->tallies);
        *tally = (struct tally){.at = at};
    }
    for (; tally->counted < planner->deletions.count; tally->counted++) {
        const struct deletion *other = &planner->deletions.items[tally->counted];
        /* A deletion that is due now does not wait for one that is only promised. */
        bool promised = other->at > planner->now && !other->made;
        if (other->at > at - DAY_SECONDS && (!promised || at > planner->now)) {
            tally->count++;
            tally->bytes += other->bytes;
        }
    }
    return tally;
}

/* Would a deletion at `at` keep the day before it within the limits? If not, holds it back. */
static bool fits_limits(struct countdown *countdown, int64_t at)
{
    const struct policy *policy = countdown->planner->policy;
    const struct tally *others = tally_for(countdown->planner, at);
    int64_t count = others->count + 1;
    quantity bytes =
        bytes_at_stake(countdown->claim) ? others->bytes + bytes_at_stake(countdown->claim) : 0;
    if (count <= policy->limits.volumes && bytes <= policy->limits.storage_bytes)
        return true;
    hold_back(countdown, HELD_BY_LIMITS, count > 1 ? countdown->timing->due_at : 0,
              "the limit of %lld volumes or %s in 24 hours is reached; namespaces take turns, and "
              "the longest idle go first",
              (long long)policy->limits.volumes,
              quantity_describe_bytes(policy->limits.storage_bytes).text);
    return false;
}

int64_t countdown_foreign_warning(const struct countdown *countdown)
{
    return countdown->timing->own_mark ? 0 : time_of(countdown->claim->memory.mark);
}

static void plan_warning(struct countdown *countdown, int64_t notice)
{
    struct action_details *details = &countdown->details;
    int64_t now = countdown->planner->now;
    details->beside_another = countdown_foreign_warning(countdown) >= now;
    int64_t date = details->beside_another ? countdown_foreign_warning(countdown) : now + notice;
    details->mark = pool_copy(countdown->pool, time_format(date).text);
    details->notice = KNOWN(notice);
    propose(countdown, countdown->warning, countdown->timing->due_at,
            "%s; it is marked for deletion after %s", countdown->claim->reason, details->mark);
    details->follows_on = true;
    countdown->marked = true;
}

/* With no address, the administrator is told instead. */
static void queue_mail(struct countdown *countdown, const char *mark)
{
    struct action action = countdown_action(countdown, countdown->warning, HELD_BY_NOTHING, 0);
    scoped_json *details = TO_JSON(action_details, action.details, NULL);
    db_run(countdown->planner->db, sql_mail_add, ARG(address, action.details->mail),
           ARG(action, action.type->name), ARG(kind, action.type->kind->name),
           ARGS(object_meta, &action.object), ARG(mark, mark),
           ARG(due_at, countdown->timing->due_at), ARG(details, details));
}

/* A warning whose mail failed holds no place in the limits, for it may never get through. */
static bool waits_for_mail(struct countdown *countdown)
{
    const struct policy *policy = countdown->planner->policy;
    const struct claim_timing *timing = countdown->timing;
    const char *address = policy_mail_address(policy, countdown->claim->contact);
    if (!address && policy->mail.domains.count > 0 && timing->warned_at &&
        timing->due_at > countdown->planner->now)
        queue_mail(countdown, countdown->mark);
    if (!countdown->marked || !address || (timing->warned_at && !timing->unmailed_mark))
        return false;
    if (timing->unmailed_mark)
        queue_mail(countdown, timing->unmailed_mark);
    else
        take_place(countdown, timing->due_at);
    hold_back(countdown, HELD_BY_NOTICE, timing->due_at,
              "its notice period counts from when the mail to %s is accepted", address);
    return true;
}

static bool notice_is_over(struct countdown *countdown)
{
    const struct policy *policy = countdown->planner->policy;
    const struct volume_policy *own = claim_policy(policy, countdown->claim);
    const struct claim_timing *timing = countdown->timing;
    int64_t now = countdown->planner->now;
    int64_t after_notice = now + own->notice;
    int64_t grace_end = claim_grace_end(policy, countdown->claim, timing, now);
    if (countdown->marked) {
        countdown->details.mark = countdown->mark;
    } else if (grace_end <= after_notice) {
        /* A warning names a date, so the limits must allow the deletion on that date. */
        if (!fits_limits(countdown, after_notice))
            return false;
        plan_warning(countdown, own->notice);
    }

    if (waits_for_mail(countdown))
        return false;
    if (timing->due_at <= now) {
        bool fits = fits_limits(countdown, now);
        take_place(countdown, fits ? now : now + DAY_SECONDS);
        return fits;
    }
    /* A date that a tenant may have moved far ahead reserves nothing. */
    if (countdown->marked && time_of(countdown->details.mark) <= after_notice + HOUR_SECONDS)
        take_place(countdown, timing->due_at);
    if (countdown->marked && claim_notice_end(policy, countdown->claim, timing, now) >= grace_end)
        hold_back(countdown, HELD_BY_NOTICE, timing->due_at, "the notice period of %s is not over",
                  duration_format(own->notice).text);
    else
        hold_back(countdown, HELD_BY_GRACE, timing->due_at,
                  "scans have seen it unused for %s, and the grace period is %s",
                  duration_format(timing->idle_seconds.value).text,
                  duration_format(own->grace).text);
    return false;
}

static bool short_grace_is_over(struct countdown *countdown)
{
    const struct planner *planner = countdown->planner;
    if (countdown->timing->due_at > planner->now) {
        hold_back(
            countdown, HELD_BY_GRACE, countdown->timing->due_at,
            "it was never bound, and scans must first see it unused for %s",
            duration_format(claim_policy(planner->policy, countdown->claim)->never_bound_grace)
                .text);
        return false;
    }
    bool fits = fits_limits(countdown, planner->now);
    if (fits)
        take_place(countdown, planner->now);
    return fits;
}

bool countdown_is_over(struct countdown *countdown, bool unsearched)
{
    const struct planner *planner = countdown->planner;
    const struct claim *claim = countdown->claim;
    const struct claim_timing *timing = countdown->timing;
    if (!claim->bytes.known || bytes_at_stake(claim) > planner->policy->limits.storage_bytes) {
        hold_back(
            countdown, HELD_BY_LIMITS, 0,
            "its size is unknown or over limits.storage, so it is deleted only if you name it");
        return false;
    }
    /* A warning that was given stands, so that one failed list does not start the notice again. */
    countdown->marked = timing->warned_at && !claim->never_bound.value;
    if (unsearched) {
        hold_back(countdown, HELD_BY_UNSEARCHED, 0, UNSEARCHED);
        return false;
    }
    /* Asking on every run would take a place in the limits from a claim that can go. */
    if (timing->refused_at + DAY_SECONDS > planner->now) {
        const struct row *refusal =
            db_row(countdown->pool, planner->db, sql_plan_refusal, ARG(uid, claim->meta.uid),
                   ARG(refused_at, timing->refused_at));
        hold_back(countdown, HELD_BY_REFUSED_BEFORE, timing->due_at,
                  "it is tried again after a day: %s", text_or(row_text(refusal, "reason"), ""));
        return false;
    }
    return claim->never_bound.value ? short_grace_is_over(countdown) : notice_is_over(countdown);
}
