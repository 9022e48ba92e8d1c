/* One state, one class and one reason for each claim. */
#include "embedded.h"
#include "evidence.h"

/* Each test gives the reason why its state fits, or NULL. */

static const char *is_terminating(const struct evidence *evidence)
{
    return evidence->facts->object.deleted.known ? "it was deleted, and waits for its finalizers"
                                                 : NULL;
}

static const char *is_in_use(const struct evidence *evidence)
{
    if (evidence->user)
        return evidence->user;
    return evidence->facts->used ? "its Unused condition is False, so a pod uses it" : NULL;
}

static const char *is_held(const struct evidence *evidence)
{
    int64_t min_age = evidence->policy->min_age;
    if (evidence->claim->memory.given_up && evidence->unknown_holder)
        return NULL;
    if (evidence->claim->holders.count > 0)
        return evidence->claim->holders.items[0];
    if (min_age > 0 && evidence->facts->object.created > evidence->evaluation->now - min_age)
        return pool_format(evidence->pool, "it is younger than minAge (%s)",
                           duration_format(min_age).text);
    return NULL;
}

static const char *is_given_up(const struct evidence *evidence)
{
    return evidence->claim->memory.given_up ? is_held(evidence) : NULL;
}

static const char *keep_mark(const struct evidence *evidence, const struct object_facts *facts,
                             const char *bearer)
{
    if (facts->keep)
        return pool_format(evidence->pool, "%s is marked %s", bearer, facts->keep);
    if (facts->keep_until >= evidence->evaluation->now)
        return pool_format(evidence->pool, "%s is marked stranded/keep-until %s", bearer,
                           time_format(facts->keep_until).text);
    return NULL;
}

static const char *is_kept(const struct evidence *evidence)
{
    const char *reason = keep_mark(evidence, &evidence->facts->object, "it");
    return reason ? reason : keep_mark(evidence, &evidence->namespace->object, "its namespace");
}

static const char *hub_user(const struct evidence *evidence)
{
    return text_or(evidence->facts->hub.user, evidence->facts->hub.label);
}

static bool hub_lets_go(const struct evidence *evidence)
{
    return evidence->hub.standing == HUB_GONE || evidence->hub.standing == HUB_INACTIVE;
}

static const char *awaits_hub(const struct evidence *evidence)
{
    return evidence->hub.problem
               ? pool_format(
                     evidence->pool,
                     "it belongs to JupyterHub (user %s), whose answer cannot be trusted: %s",
                     hub_user(evidence), evidence->hub.problem)
               : NULL;
}

static const char *is_protected(const struct evidence *evidence)
{
    const struct claim_facts *facts = evidence->facts;
    const char *user = facts->creator;
    if (evidence->hub.standing == HUB_ACTIVE)
        return pool_format(evidence->pool, "it belongs to JupyterHub, which still has the user %s",
                           hub_user(evidence));
    if (facts->protected_by && evidence->claim->memory.abandonment == ABANDONMENT_VOID &&
        !hub_lets_go(evidence))
        return pool_format(evidence->pool,
                           "it belongs to %s, and was used after it was marked " MARK_ABANDONED,
                           facts->protected_by);
    if (!facts->protected_by || facts->marks.abandoned ||
        (hub_lets_go(evidence) && !facts->protected_twice))
        return NULL;
    return pool_format(
        evidence->pool, "it belongs to %s%s%s%s, and no object can show that it is unwanted",
        facts->protected_by, user ? " (user " : "", text_or(user, ""), user ? ")" : "");
}

static const char *is_unknown(const struct evidence *evidence)
{
    return evidence->unknown_holder;
}

static const char *mount_history(const struct evidence *evidence)
{
    return evidence->claim->memory.mounted ? "seen mounted earlier" : "never seen mounted";
}

static const char *is_leftover(const struct evidence *evidence)
{
    if (!evidence->set_name)
        return NULL;
    return pool_format(
        evidence->pool, "ordinal %lld is outside the range of StatefulSet %s (%lld to %lld); %s",
        (long long)row_number(evidence->row, "ordinal"), evidence->set_name,
        (long long)row_number(evidence->row, "start"),
        (long long)row_number(evidence->row, "end_ordinal") - 1, mount_history(evidence));
}

static const char *is_orphan(const struct evidence *evidence)
{
    const struct holder *owner = &evidence->claim->memory.owner;
    int64_t active_at = evidence->hub.last_activity;
    if (evidence->hub.standing == HUB_GONE)
        return pool_format(evidence->pool, "JupyterHub no longer has the user %s; %s",
                           hub_user(evidence), mount_history(evidence));
    if (evidence->hub.standing == HUB_INACTIVE)
        return pool_format(evidence->pool, "JupyterHub's user %s has been inactive %s%s; %s",
                           hub_user(evidence), active_at ? "since " : "from the start",
                           active_at ? time_format(active_at).text : "", mount_history(evidence));
    if (evidence->facts->protected_by)
        return pool_format(evidence->pool,
                           "it belonged to %s, and is marked " MARK_ABANDONED "; %s",
                           evidence->facts->protected_by, mount_history(evidence));
    if (text_is_empty(owner->kind))
        return pool_format(evidence->pool, "nothing refers to it; %s", mount_history(evidence));
    const char *fate = evidence->owner_alive    ? "no longer names it"
                       : evidence->owner_unseen ? "is no longer seen"
                                                : "was deleted";
    char *reason = text_format("%s %s %s; %s", kind_parse(evidence->pool, owner->kind).name,
                               text_or(owner->name, ""), fate, mount_history(evidence));
    if (owner->creator)
        text_append(&reason, "; ", "its creator was %s", owner->creator);
    if (owner->blocked_by)
        text_append(&reason, "; ", "it was blocked by %s", owner->blocked_by);
    return pool_take(evidence->pool, reason);
}

/* The first that fits is the claim's. */
static const struct state_rule {
    const char *(*test)(const struct evidence *evidence);
    enum claim_state state;
    enum { IDLE_RESTARTS, IDLE_PAUSES, IDLE_COUNTS } idle;
} state_rules[] = {
    {is_terminating, CLAIM_TERMINATING, IDLE_RESTARTS},
    {is_in_use, CLAIM_IN_USE, IDLE_RESTARTS},
    {is_given_up, CLAIM_HELD, IDLE_COUNTS},
    {is_held, CLAIM_HELD, IDLE_RESTARTS},
    {is_kept, CLAIM_PROTECTED, IDLE_RESTARTS},
    {awaits_hub, CLAIM_PROTECTED, IDLE_PAUSES},
    {is_protected, CLAIM_PROTECTED, IDLE_RESTARTS},
    {is_unknown, CLAIM_UNKNOWN, IDLE_PAUSES},
    {is_leftover, CLAIM_LEFTOVER, IDLE_COUNTS},
    {is_orphan, CLAIM_ORPHAN, IDLE_COUNTS},
};

static bool names_class(const char *word, enum claim_class class)
{
    return text_equal(word, claim_class_names[class]);
}

static bool is_known_home(const struct evidence *evidence)
{
    return evidence->claim->memory.home || evidence->facts->home ||
           evidence->claim->memory.hub_standing ||
           names_class(evidence->facts->marks.restored_class, CLASS_WORKSPACE);
}

/* TEMPLATE-SET-ORDINAL. */
static bool is_named_as_a_sets(const struct evidence *evidence)
{
    return strchr(text_or(row_text(evidence->row, "stem"), ""), '-') != NULL;
}

static enum claim_class class_of(const struct evidence *evidence)
{
    const char *past_class = row_text(evidence->row, "past_class");
    struct optional set_gone_at = row_optional(evidence->row, "set_gone_at");
    if (is_known_home(evidence))
        return CLASS_WORKSPACE;
    /* A name is only a hint, so a set whose template is called "workspace" still keeps its own. */
    if (evidence->set_name || names_class(past_class, CLASS_STATEFULSET) ||
        names_class(evidence->facts->marks.restored_class, CLASS_STATEFULSET) ||
        (set_gone_at.known && evidence->facts->object.created <= set_gone_at.value))
        return CLASS_STATEFULSET;
    bool hint_unread = evidence->unknown_holder && names_class(past_class, CLASS_WORKSPACE);
    bool hinted = row_flag(evidence->row, "named_as_home") || hint_unread;
    return hinted && !is_named_as_a_sets(evidence) ? CLASS_WORKSPACE : CLASS_OTHER;
}

/*
 * Once a StatefulSet is gone, only the history knows its claims, and the history can be lost. What
 * remains is the ordinal in their names, and the labels of its selector.
 */
static bool may_be_kept_as_a_sets(const struct evidence *evidence)
{
    const bool *deletes = evidence->policy->deletes;
    return row_text(evidence->row, "stem") && !evidence->evaluation->second_look &&
           !is_known_home(evidence) && deletes[evidence->claim->class] &&
           !deletes[CLASS_STATEFULSET] &&
           (row_flag(evidence->row, "named_as_home") ||
            (is_named_as_a_sets(evidence) && evidence->facts->labelled));
}

/* By default a Hub deletes a claim with its user, so one that stays was renamed, lost or kept. */
static const char *awaits_hub_user(const struct evidence *evidence)
{
    const struct claim *claim = evidence->claim;
    struct optional limit = evidence->hub.inactive_after;
    if (!hub_lets_go(evidence) || evidence->facts->marks.abandoned)
        return NULL;
    if (!hub_user_is_in(evidence->facts->hub, claim->meta.name))
        return "its name is not its user's, so other users of the Hub may share it";
    if (!limit.known)
        return "a user who is missing from JupyterHub may have been renamed, or lost with its "
               "database, and the Hub's entry has no inactiveAfter";
    int64_t last = time_later(claim->memory.last_used, evidence->hub.seen_at);
    int64_t end = (last ? last : claim->unused_since) + limit.value;
    /* A second look has no history to tell the last use. */
    if (end <= evidence->evaluation->now || (evidence->evaluation->second_look && !last))
        return NULL;
    return pool_format(
        evidence->pool,
        "its last known use will be older than JupyterHub's inactiveAfter only from %s",
        time_format(end).text);
}

static const char *reason_to_go_by_name(const struct evidence *evidence)
{
    const struct claim_facts *facts = evidence->facts;
    const struct claim_memory *memory = &evidence->claim->memory;
    if (facts->kept_by_tool)
        return pool_format(evidence->pool, "it is marked %s", facts->kept_by_tool);
    if (memory->only_by_name)
        return memory->only_by_name;
    if (facts->marks.only_by_name)
        return facts->marks.only_by_name;
    if (memory->traces.count > 0)
        return pool_format(evidence->pool, "there is a trace of its use: %s",
                           memory->traces.items[0]);
    const char *doubt = text_or(
        evidence->near_miss, claim_counts_down(evidence->claim) ? awaits_hub_user(evidence) : NULL);
    if (doubt)
        return doubt;
    if (row_number(evidence->row, "deleted_at") && !memory->mounted && !memory->owner.kind &&
        !facts->marks.restored)
        return pool_format(evidence->pool,
                           "a PVC of this name was deleted on %.10s, and something made it again",
                           time_format(row_number(evidence->row, "deleted_at")).text);
    if (evidence->backup_job && evidence->claim->holders.count == 0)
        return pool_format(
            evidence->pool,
            "backup Job %s mounted it with every other PVC, and may have written to it",
            evidence->backup_job);
    if (memory->retain_alarm && facts->storage_class) {
        scoped_text *class = text_shell_word(facts->storage_class);
        return pool_format(
            evidence->pool,
            "%s; if the storage class does honour Retain: kubectl annotate storageclass %s %s=true",
            memory->retain_alarm, class, MARK_TRUST_RETAIN);
    }
    if (memory->retain_alarm || !may_be_kept_as_a_sets(evidence))
        return memory->retain_alarm;
    return "its name ends in an ordinal, so a StatefulSet that no stored scan shows may have "
           "left it";
}

static void set_times(const struct evidence *evidence, const struct state_rule *rule)
{
    int64_t now = evidence->evaluation->now;
    int64_t unused_at =
        time_later(evidence->event_at, time_earlier(now, evidence->facts->unused_at));

    /* An earlier scan's clock may have been ahead. */
    int64_t idle_since = time_earlier(now, row_number(evidence->row, "idle_since"));
    idle_since = !idle_since && rule->idle == IDLE_COUNTS ? now : idle_since;
    if (idle_since && rule->idle != IDLE_RESTARTS)
        evidence->claim->idle_since = time_later(unused_at, idle_since);

    if (evidence->claim->memory.retirement.at)
        evidence->claim->idle_since = evidence->claim->memory.retirement.at;

    int64_t unused_since =
        time_later(unused_at, time_earlier(now, row_number(evidence->row, "unused_since")));
    if (!evidence->user && !evidence->facts->used)
        evidence->claim->unused_since = unused_since ? unused_since : now;
}

/* A tenant can write most of these dates, so this never replaces a grace period. */
static int64_t last_use(const struct evidence *evidence)
{
    const struct claim *claim = evidence->claim;
    if (evidence->user || evidence->facts->used)
        return 0;
    int64_t last = time_later(claim->memory.last_used, evidence->used_at);
    if (row_flag(evidence->row, "was_in_use") ||
        (claim->memory.mounted && !claim->memory.last_used))
        last = time_later(
            last, row_number(db_row(evidence->pool, evidence->evaluation->db,
                                    sql_verdict_last_seen_in_use, ARGS(object_meta, &claim->meta)),
                             "taken_at"));
    /* The controller also sets the condition when it first sees a claim, so only a change is use.
     */
    int64_t before = claim->memory.condition_at;
    int64_t unused_at = evidence->facts->unused_at;
    const int64_t dates[] = {before && unused_at > before ? unused_at : 0, evidence->event_at,
                             evidence->hub.last_activity};
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        last = dates[i] <= evidence->evaluation->now ? time_later(last, dates[i]) : last;
    return time_earlier(evidence->evaluation->now, last);
}

/* Someone else's notebook may mount a home for a time, and must not get the mail about it. */
static const char *contact_of(const struct evidence *evidence)
{
    const struct claim_memory *memory = &evidence->claim->memory;
    const char *const choices[] = {evidence->facts->marks.contact,
                                   memory->home_of,
                                   evidence->facts->home ? evidence->facts->creator : NULL,
                                   memory->owner.creator,
                                   evidence->facts->creator,
                                   evidence->namespace->owner};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (!text_is_empty(choices[i]))
            return choices[i];
    return NULL;
}

/* A warning from before the claim was switched off does not count after it. */
static void note_switch(const struct evidence *evidence)
{
    struct claim *claim = evidence->claim;
    bool was_off = claim->memory.off;
    if (claim->memory.retirement.at) {
        claim->memory.off = false;
        claim->memory.on_in = 0;
        return;
    }
    claim->memory.off = !evidence->policy->deletes[claim_deleted_as(evidence->policy, claim)] ||
                        !policy_opts_in(evidence->evaluation->policy, claim->meta.namespace,
                                        evidence->namespace->opted_in);
    if (was_off && !claim->memory.off)
        claim->memory.on_in = evidence->evaluation->snapshot;
}

static struct optional is_never_bound(const struct evidence *evidence)
{
    bool maybe = evidence->facts->unbound && !evidence->facts->data_source &&
                 !row_flag(evidence->row, "reserved");
    return maybe && row_flag(evidence->row, "volumes_unread") ? (struct optional){0} : KNOWN(maybe);
}

/* A verdict is stored anew when its text changes, so an unchanged memory keeps its spelling. */
static json_t *memory_to_store(const struct evidence *evidence, const struct claim_memory *past)
{
    json_t *before = pool_json(evidence->pool, TO_JSON(claim_memory, past, NULL));
    json_t *after =
        pool_json(evidence->pool, TO_JSON(claim_memory, &evidence->claim->memory, NULL));
    return json_equal(before, after) ? row_value(evidence->row, "memory") : after;
}

static void judge_claim(const struct evaluation *evaluation, const struct row *row)
{
    const struct claim_facts *facts = FROM_COLUMN(claim_facts, row, "facts");
    const struct claim_memory *past = FROM_COLUMN(claim_memory, row, "memory");
    struct claim claim = {.meta = *FROM_ROW(object_meta, row),
                          .bytes = facts->bytes,
                          .storage_class = facts->storage_class,
                          .created_at = facts->object.created,
                          .memory = *past};
    if (!past->first_snapshot)
        claim.memory.first_snapshot = evaluation->snapshot;
    const struct namespace_facts *namespace = FROM_COLUMN(namespace_facts, row, "namespace_facts");
    struct policy_subject subject = {claim.meta.namespace, facts->storage_class,
                                     namespace->object.labels, facts->object.labels};
    const struct policy *policy = policy_matching(evaluation->policy, subject);
    claim.memory.policy = policy->name;
    struct evidence evidence = {.evaluation = evaluation,
                                .row = row,
                                .pool = row->pool,
                                .facts = facts,
                                .namespace = namespace,
                                .policy = &policy->volumes,
                                .near_miss = policy_near_miss(row->pool, evaluation, subject),
                                .set_name = row_text(row, "set_name"),
                                .unknown_holder = row_text(row, "unknown_holder"),
                                .claim = &claim};
    evidence_gather(&evidence);
    usage_read(&evidence);
    claim.contact = policy_contact(row->pool, policy, contact_of(&evidence));
    claim.memory.last_used = last_use(&evidence);
    claim.memory.snapshot_at = row_number(row, "snapshot_at");
    dormancy_judge(&evidence, text_or(is_kept(&evidence),
                                      text_or(awaits_hub(&evidence), is_protected(&evidence))));

    const struct state_rule *rule = state_rules;
    while (!(claim.reason = rule->test(&evidence)))
        rule++;
    claim.state = rule->state;
    if (claim.state == CLAIM_ORPHAN && facts->helm_release)
        claim.reason = pool_format(row->pool, "%s; it is from Helm release %s", claim.reason,
                                   facts->helm_release);
    claim.class = class_of(&evidence);
    claim.never_bound = is_never_bound(&evidence);
    set_times(&evidence, rule);
    claim.memory.condition_at = facts->used ? 1 : facts->unused_at;
    if (claim_is_stranded(&claim) ||
        (claim.memory.dormancy.seen_at && !claim.memory.dormancy.obstacle))
        evidence_read_traces(&evidence);
    if (claim_counts_down(&claim))
        note_switch(&evidence);
    claim.only_by_name = reason_to_go_by_name(&evidence);
    claim.memory.prospect = prospect_of(&evidence);
    db_run(evaluation->db, sql_verdict_add, ARG(memory, memory_to_store(&evidence, past)),
           ARGS(claim, &claim));
}

void verdict_judge_claims(const struct evaluation *evaluation)
{
    struct db *db = evaluation->db;
    scoped_json *cluster_templates = json_array();
    const struct kind *kinds = evaluation->catalogue->kinds;
    for (size_t i = 0; i < evaluation->catalogue->count; i++)
        if (kinds[i].cluster_scoped && !kinds[i].holds)
            json_array_append_new(cluster_templates, json_string(kinds[i].id));

    db_run(db, sql_holds_index_sets);
    db_run(db, sql_holds_resolve_templates, ARG(cluster_templates, cluster_templates));
    db_run(db, sql_search_by_marks);
    db_run(db, sql_holds_by_name);
    db_run(db, sql_search_discount_backups);
    db_run(db, sql_holds_by_storage);
    db_run(db, sql_holds_by_sets);
    db_run(db, sql_holds_by_owners);
    db_run(db, sql_holds_unknown, ARG(cluster_templates, cluster_templates));
    db_run(db, sql_verdict_background);
    hub_check_answers(evaluation);
    for_each_row (row, db, sql_verdict_evidence)
        judge_claim(evaluation, row);
}
