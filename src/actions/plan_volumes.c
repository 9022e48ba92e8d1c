/* Gives the life cycle its evidence about each claim and volume, and plans the moves that it makes.
 */
#include "types.h"

struct walker {
    struct planner *planner;
    struct pool *pool;
    struct evaluation evaluation;
    struct action_details details;
    struct quarantine_details own;

    /* Of a claim. */
    const struct claim *claim;
    int64_t due_at; /* by the forecast */
    struct object_meta volume;
    const struct volume_facts *volume_facts;
};

static const struct action_type *type_of(enum stride stride, const struct kind *kind)
{
    const struct action_type *const *type = action_types;
    while (*type && ((*type)->stride != stride || !kind_is((*type)->kind, kind)))
        type++;
    if (!*type)
        bug("no action makes move %d on a %s", (int)stride, kind->name);
    return *type;
}

/* What follows the deletion of a claim. */
static void plan_release(struct walker *walker)
{
    const struct claim *claim = walker->claim;
    struct volume_verdict verdict = purge_foresee(walker->pool, &walker->evaluation, claim,
                                                  walker->volume.name, walker->volume_facts);
    verdict.period = walker->own.record.seconds.value;
    struct move move = volume_first_move(walker->pool, &verdict);
    struct action_details details = {
        .claim = claim->meta.name, .claim_uid = claim->meta.uid, .after_deletion = true};
    walker->own.holds = verdict.holds;
    plan_add(walker->planner,
             (struct action){.type = type_of(move.stride, &kind_volume),
                             .object = walker->volume,
                             .details = &details},
             "%s", move.reason);
}

/* Late enough to be a reminder, and early enough for a run to come in between. */
static bool is_reminder_due(const struct volume *volume, int64_t due_at)
{
    int64_t lead = volume->settings->max_gap;
    return due_at > volume->now && due_at - volume->now <= lead &&
           volume->countdown.warned_at + time_later(lead, due_at - volume->now) <= volume->now;
}

/* With no address, the administrator is told instead. */
static void queue_warning_mail(const struct walker *walker, const struct volume *volume,
                               struct action action, struct move move)
{
    bool is_unreachable =
        !action.details->told.mail && walker->planner->policy->mail.domains.count > 0;
    struct action_details item = *action.details;
    item.told.reminds = item.told.mail && (walker->due_at || !volume->is_claim) &&
                        !volume->countdown.unmailed_mark && is_reminder_due(volume, move.due_at);
    if (!move.held_by || move.follows_on || move.held_by == HELD_BY_UNSEARCHED ||
        !volume_is_warned(volume) ||
        !(volume->countdown.unmailed_mark || item.told.reminds ||
          (is_unreachable && move.due_at > volume->now)))
        return;
    scoped_json *details = TO_JSON(action_details, &item, NULL);
    db_run(walker->planner->db, sql_mail_add, ARG(address, action.details->told.mail),
           ARG(kind, action.type->kind->name), ARGS(object_meta, &action.object),
           ARG(mark, text_or(volume->countdown.unmailed_mark, volume->mark)),
           ARG(due_at, move.due_at), ARG(details, details));
}

static void queue_deletion_mail(const struct walker *walker, const struct volume *volume)
{
    struct action_details details = walker->details;
    details.volume = volume->meta.name;
    details.claim = volume->quarantine.has_labels ? NULL : details.claim;
    details.told.manifest = volume->quarantine.request;
    details.told.archived_until = volume->quarantine.until;
    details.told.reminds = volume->is_content;
    details.told.dormant = volume->quarantine.dormant;
    if (volume_purge_at(volume))
        details.told.kept_until =
            time_later(volume_promise(volume), volume->now + volume_last_notice(volume));
    scoped_json *stored = TO_JSON(action_details, &details, NULL);
    db_run(walker->planner->db, sql_mail_add_owed, ARG(address, volume->contact),
           ARGS(object_meta, &volume->quarantine.claim), ARG(deleted_at, volume->quarantine.at),
           ARG(details, stored), ARG(volume, volume->meta.name),
           ARG(told_at, volume->verdict.vigil.told_at));
}

static void add_warning(struct walker *walker, const struct volume *volume, struct notice *told)
{
    told->mark = pool_copy(walker->pool,
                           time_format(volume_warning_date(volume, &told->beside_another)).text);
    told->notice = KNOWN(volume_notice(volume));
    /* Nobody is mailed the same date twice. */
    if (text_equal(told->mark, volume->countdown.mailed_mark)) {
        told->mailed_at = volume->now;
        told->mailed_in = walker->planner->plan->snapshot;
    }
}

static void add_deletion(struct walker *walker, const struct volume *volume,
                         struct action_details *details)
{
    struct planner *planner = walker->planner;
    details->told.mark = planner->target.name || volume->never_bound ? NULL : volume->mark;
    details->told.owed_here = volume->never_bound;
    details->overrides = walker->own.record.overrides =
        text_or(volume->verdict.only_by_name, volume->retirement.overrides);
    walker->own.record.traces = claim_trace_holds(walker->pool, planner->db, volume->claim.uid);
}

/* Only the forecast knows how long the limits will keep a claim waiting. */
static int64_t date_of(const struct walker *walker, const struct volume *volume, struct move move)
{
    bool waits = move.held_by == HELD_BY_LIMITS || move.held_by == HELD_BY_GRACE;
    return volume->is_claim && waits ? walker->due_at : move.due_at;
}

static bool take(void *context, const struct volume *volume, struct move move)
{
    struct walker *walker = context;
    struct planner *planner = walker->planner;
    if (!planner->target.name)
        move = limits_apply(walker->pool, &planner->ledger, volume, move);
    if (move.stride == STRIDE_TELL) {
        queue_deletion_mail(walker, volume);
        return true;
    }
    bool is_request = move.stride == STRIDE_RESTORE || move.stride == STRIDE_RECALL;
    struct object_meta asker = volume->asker.name ? volume->asker : volume->quarantine.claim;
    struct action_details details = walker->details;
    struct action action = {.type =
                                type_of(move.stride, volume->is_claim || is_request ? &kind_claim
                                                     : volume->is_content           ? &kind_content
                                                                                    : &kind_volume),
                            .object = is_request ? asker : volume->meta,
                            .held_by = move.held_by,
                            .due_at = date_of(walker, volume, move),
                            .details = &details};
    details.own = action.type->details ? &walker->own : NULL;
    details.follows_on = move.follows_on;
    details.volume = is_request ? volume->meta.name : details.volume;
    if (move.stride == STRIDE_WARN || move.stride == STRIDE_RETIRE ||
        move.stride == STRIDE_DELETE) {
        details.told.mail = policy_mail_address(planner->policy, volume->contact);
        queue_warning_mail(walker, volume, action, move);
    }
    if (move.stride == STRIDE_WARN) {
        add_warning(walker, volume, &details.told);
        details.overrides = volume->retirement.overrides;
    } else if (move.stride == STRIDE_RETIRE) {
        details.told.mark = pool_copy(walker->pool, time_format(volume->retirement.date).text);
        details.told.notice = KNOWN(volume_notice(volume));
        details.overrides = volume->retirement.overrides;
    } else if (move.stride == STRIDE_EXTEND) {
        walker->own.date = volume_promise(volume);
        walker->own.until = volume_archive_end(volume);
        walker->own.owes_notice = volume_purge_at(volume) && volume->verdict.vigil.owes_notice &&
                                  walker->own.date >= volume->verdict.vigil.earliest;
    } else if (move.stride == STRIDE_UNWARN) {
        details.told.mark =
            volume->warning; /* a later plan tells by this whether a tenant had changed the date */
    } else if ((move.stride == STRIDE_DELETE || move.stride == STRIDE_ARCHIVE) && !move.held_by) {
        add_deletion(walker, volume, &details);
        if (move.stride == STRIDE_DELETE && volume->is_claim && !volume->never_bound)
            plan_release(walker);
    }
    plan_add(planner, action, "%s", move.reason);
    return !move.held_by;
}

/* The row has the columns namespace_facts and namespace_uid. */
static void walk(struct walker *walker, const struct row *row, struct volume volume,
                 enum caller caller)
{
    const struct planner *planner = walker->planner;
    volume.complete = planner->complete;
    /* Only the verdict on a volume knows that a namespace which is gone has not opted out. */
    if (volume.is_claim || !volume.verdict.opted_in)
        volume.verdict.opted_in =
            volume.retirement.at ||
            policy_opts_in(planner->policy, text_or(volume.meta.namespace, ""),
                           FROM_COLUMN(namespace_facts, row, "namespace_facts")->opted_in);
    if (volume.countdown.refused_at)
        volume.refusal =
            row_text(db_row(row->pool, planner->db, sql_plan_refusal, ARG(uid, volume.meta.uid),
                            ARG(refused_at, volume.countdown.refused_at)),
                     "reason");
    walker->details.policy = walker->own.record.policy = volume.verdict.policy;
    walker->details.contact = walker->own.record.contact = volume.contact;
    walker->details.bytes = volume.bytes;
    walker->details.never_bound = volume.never_bound;
    walker->details.told.idle_since = volume.idle_since;
    walker->details.told.dormant = volume.dormant;
    walker->details.told.retired = volume.retirement.at;
    walker->details.told.archive = volume.is_claim ? time_later(0, volume.verdict.archive) : 0;
    walker->details.from_content = volume.is_content;
    walker->details.told.period = volume.verdict.period;
    walker->details.keeps_data = volume.verdict.keeps_data;
    walker->own.record.seconds = KNOWN(volume.verdict.period);
    walker->own.record.class = volume.verdict.class;
    walker->own.record.named = planner->target.name || volume.retirement.at;
    walker->own.record.namespace_uid = row_text(row, "namespace_uid");
    volume_walk(row->pool, volume, planner->target.name ? caller : BY_RUN, take, walker);
}

static struct walker walker_for(struct planner *planner, const struct row *row)
{
    return (struct walker){
        planner, row->pool,
        .evaluation = {planner->db, planner->catalogue, planner->policy, .now = planner->now}};
}

static void add_archive(struct walker *walker, struct volume *volume)
{
    const struct snapshot_class *class = claim_archive_class(
        walker->pool, walker->planner->db, walker->volume_facts, &volume->no_archive);
    walker->own.snapshot_class = class ? class->name : NULL;
    walker->own.snapshot_not_before = volume_snapshot_not_before(volume);
}

/* A date that its owner was given stands. */
static void add_retirement(struct walker *walker, struct volume *volume,
                           const struct claim_facts *facts)
{
    const struct planner *planner = walker->planner;
    volume->not_retirable =
        volume->retirement.at
            ? pool_format(walker->pool, "it is retired already, and goes after %s",
                          time_format(volume->retirement.date).text)
            : claim_not_retirable(walker->pool, walker->claim, facts);
    volume->idle_since = planner->now;
    volume->retirement = walker->own.retirement = (struct retirement){
        planner->now, time_later(planner->now + planner->review->notice, time_of(volume->warning)),
        volume->meta.uid, walker->claim->only_by_name};
}

static void plan_claim(struct planner *planner, const struct row *row, enum caller caller)
{
    const struct result_claim *result = FROM_ROW(result_claim, row);
    const struct claim *claim = &result->claim;
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    const struct holder *owner = &claim->memory.owner;
    struct walker walker = walker_for(planner, row);
    walker.claim = claim;
    walker.due_at = result->due_at;
    walker.volume =
        (struct object_meta){claim->meta.namespace, facts->volume, row_text(row, "volume_uid")};
    walker.volume_facts = FROM_COLUMN(volume_facts, row, "volume_facts");
    walker.details = (struct action_details){.monthly_cost = result->monthly_cost,
                                             .storage_class = claim->storage_class,
                                             .volume = facts->volume};
    if (owner->kind)
        walker.own.record.former_owner =
            pool_format(row->pool, "%s/%s", owner->kind, text_or(owner->name, ""));

    struct volume volume = volume_of_claim(planner->policy, claim, planner->now);
    volume.verdict.period = time_later(volume.verdict.period, facts->marks.promise.quarantine);
    volume.verdict.archive = time_later(volume.verdict.archive, facts->marks.promise.archive);
    volume.bears_retirement = facts->marks.retirement.at;
    if (volume.dormant)
        walker.own.record.dormant = claim_class_names[claim_deleted_as(volume.policy, claim)];
    if (volume.verdict.archive > 0)
        add_archive(&walker, &volume);
    volume.countdown = claim_counts_down(claim)
                           ? result->countdown
                           : result_countdown(row->pool, planner->result, &volume);
    volume.mark = facts->marks.delete_after;
    volume.obstacle = claim_quarantine_obstacle(claim, facts, walker.volume_facts);
    volume.verdict.unsearched = row_flag(row, "unsearched");
    volume.kept_by_marks =
        (claim->holders.count > 0 && !claim->memory.dormancy.seen_at) ||
        claim->state == CLAIM_IN_USE || marks_keep(&facts->object, planner->now) ||
        marks_keep(FROM_COLUMN(object_facts, row, "namespace_facts"), planner->now) ||
        (claim->only_by_name &&
         (facts->kept_by_tool || facts->marks.only_by_name || facts->marks.alarm));
    if (!facts->marks.only_by_name)
        volume.lasting = text_or(claim->memory.only_by_name,
                                 facts->marks.alarm ? NULL : claim->memory.retain_alarm);
    if (planner->target.name) {
        volume.verdict.only_by_name = text_or(claim->only_by_name, planner->review->only_by_name);
        volume.lapse = review_lapse(row->pool, planner->result, planner->review, claim);
        volume.yields = planner->review->yields;
        if (claim_counts_down(claim) && volume.verdict.unsearched)
            log_message("warning: %s/%s: %s", claim->meta.namespace, claim->meta.name, UNSEARCHED);
    }
    if (caller == BY_RETIRE)
        add_retirement(&walker, &volume, facts);
    walk(&walker, row, volume, caller);
}

static size_t plan_each_claim(struct planner *planner, enum caller caller)
{
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_claims, ARGS(object_meta, &planner->target),
                  ARG(volume_limit, planner->policy->limits.volumes),
                  ARG(byte_limit, planner->policy->limits.storage_bytes)) {
        plan_claim(planner, row, caller);
        count++;
    }
    return count;
}

size_t plan_claims(struct planner *planner)
{
    return plan_each_claim(planner, BY_NAME);
}

size_t plan_retirement(struct planner *planner)
{
    return planner->target.name ? plan_each_claim(planner, BY_RETIRE) : 0;
}

static void plan_volume(struct planner *planner, const struct row *row, enum caller caller)
{
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    const struct quarantine_facts *quarantine = &facts->quarantine;
    struct walker walker = walker_for(planner, row);
    struct volume volume =
        volume_of_released(row->pool, &walker.evaluation, *FROM_ROW(object_meta, row), facts);
    struct object_meta claim = quarantine->claim.uid ? quarantine->claim : facts->claim;
    const json_t *price = policy_price(volume.policy, facts->storage_class);
    double cost = json_number_value(price) * (double)facts->bytes.value / (1 << 30);
    walker.details = (struct action_details){
        .monthly_cost = price ? pool_json(row->pool, json_real(cost)) : NULL,
        .storage_class = facts->storage_class,
        .claim = claim.name,
        .claim_uid = claim.uid};
    walker.own = (struct quarantine_details){
        .holds = volume.verdict.holds,
        .held_at = quarantine->held_at,
        .not_before = volume.verdict.void_through ? volume.verdict.void_through + 1 : 0};
    volume.yields = planner->target.name && planner->review->yields;
    /* The uid of a volume does not show that it has served another claim since. */
    const struct review *review = planner->target.name ? planner->review : &(struct review){0};
    if ((review->at && facts->phase_since > review->at) ||
        (review->former_claim &&
         !text_equal(review->former_claim,
                     pool_format(row->pool, "%s/%s", text_or(claim.namespace, ""),
                                 text_or(claim.name, "")))))
        volume.lapse = "it was Released again after the file was made; review it again";
    if (volume.mark || volume.verdict.purges_retained)
        volume.countdown = result_countdown(row->pool, planner->result, &volume);
    if (quarantine->claim.uid) {
        volume.claim_lives = row_flag(row, "claim_lives");
        const struct row *name =
            db_row(row->pool, planner->db, sql_plan_old_name, ARGS(quarantine_facts, quarantine));
        volume.name_is_free = row_flag(name, "is_free");
        volume.snapshot_at = row_number(row, "snapshot_at");
        volume.has_volume = row_flag(row, "has_volume");
        volume.volume_is_back = row_flag(row, "volume_is_back");
        volume.waiting_pod = row_text(name, "pod");
        volume.awaited = row_flag(row, "awaited");
        volume.deleting = plan_count(planner, &delete_volume, claim.uid) > 0;
        volume.asker = *FROM_ROW(object_meta,
                                 db_row(row->pool, planner->db, sql_plan_request,
                                        ARG(volume, text_or(quarantine->volume, volume.meta.name)),
                                        ARG(is_content, volume.is_content),
                                        ARGS(quarantine_facts, quarantine)));
    }
    walk(&walker, row, volume, caller);
}

static size_t plan_each_volume(struct planner *planner, enum caller caller)
{
    size_t count = 0;
    for_each_row (row, planner->db, sql_plan_volumes, ARG(name, planner->target.name),
                  ARG(needs_record, caller == BY_PURGE),
                  ARG(volume_limit, planner->policy->limits.volumes),
                  ARG(byte_limit, planner->policy->limits.storage_bytes)) {
        plan_volume(planner, row, caller);
        count++;
    }
    return count;
}

size_t plan_volumes(struct planner *planner)
{
    /* Promises for claims must not keep every Released volume from its warning. */
    ledger_open(&planner->ledger);
    return plan_each_volume(planner, BY_NAME);
}

size_t plan_purges(struct planner *planner)
{
    return planner->target.name ? plan_each_volume(planner, BY_PURGE) : 0;
}
