/* Who holds a claim now, and what is remembered of those who did. */
#include "evidence.h"

#include "embedded.h"

enum { LISTED_HOLDER_LIMIT = 10 };

static void remember_owner(struct holder *owner, struct holder holder)
{
    /* A Notebook's pod outlives it by a moment, and must not take its place; a later user may. */
    bool lesser = owner->kind && holder.rank.value > owner->rank.value;
    if (holder.rank.value == RANK_COPY || (lesser && !holder.creator))
        return;
    holder.blocked_by = text_equal(owner->uid, holder.uid) ? owner->blocked_by : NULL;
    *owner = holder;
}

static void remember_lone_pod(struct evidence *evidence, const char *pod)
{
    /* A Hub makes bare pods, and it is the Hub that says whether another will come. */
    if (text_starts_with(pod, "jupyter-") && hub_user_is_in(evidence->facts->hub, pod))
        return;
    evidence->claim->memory.only_by_name = pool_format(
        evidence->pool,
        "Pod %s used it while no workload named it, so what made that pod may want it again", pod);
}

static bool lifts_guesses(const struct evidence *evidence)
{
    return evidence->facts->marks.abandoned &&
           evidence->claim->memory.abandonment != ABANDONMENT_VOID;
}

/* NULL where definitions were not listed. */
static const char *definition_of(const struct evidence *evidence, const char *kind)
{
    return row_text(
        db_row(evidence->pool, evidence->evaluation->db, sql_verdict_definition, ARG(kind, kind)),
        "uid");
}

/* Kubernetes' own kinds cannot be uninstalled. */
static void remember_kind(struct evidence *evidence, const char *id, int64_t rank)
{
    struct claim_memory *memory = &evidence->claim->memory;
    const struct kind *kind = catalogue_find_id(evidence->evaluation->catalogue, id);
    if (rank > RANK_PLATFORM && (rank != RANK_FOUND || (kind && kind->version)))
        return;
    texts_add_once(evidence->pool, &memory->kinds,
                   pool_format(evidence->pool, "%s%s", kind ? "" : FOUND_BY_SEARCH, id));
    const char *definition = definition_of(evidence, id);
    if (!definition ||
        text_equal(definition, json_string_value(json_object_get(memory->definitions, id))))
        return;
    memory->definitions = pool_json(
        evidence->pool, memory->definitions ? json_copy(memory->definitions) : json_object());
    set_text(memory->definitions, id, definition);
}

static void read_holds(struct evidence *evidence)
{
    struct claim *claim = evidence->claim;
    struct claim_memory *memory = &claim->memory;
    struct pool *pool = evidence->pool;
    bool named = evidence->set_name;
    const char *last_kind = NULL;
    for_each_row (hold, evidence->evaluation->db, sql_holds_of_claim,
                  ARG(claim, row_number(evidence->row, "id"))) {
        int64_t rank = row_number(hold, "rank");
        const char *why = row_text(hold, "why");
        const struct pod_use *pod = FROM_COLUMN(pod_use, hold, "pod");
        if (row_flag(hold, "guess") && lifts_guesses(evidence))
            continue;
        if (rank == RANK_MENTION) {
            evidence->backup_job = evidence->backup_job ? evidence->backup_job
                                                        : pool_copy(pool, row_text(hold, "name"));
            continue;
        }
        dormancy_add_hold(evidence, hold);
        if (claim->holders.count == 0)
            remember_owner(&memory->owner,
                           (struct holder){.rank = KNOWN(rank),
                                           .kind = pool_copy(pool, row_text(hold, "kind")),
                                           .name = pool_copy(pool, row_text(hold, "name")),
                                           .uid = pool_copy(pool, row_text(hold, "uid")),
                                           .creator = pool_copy(pool, row_text(hold, "creator"))});
        if (claim->holders.count < LISTED_HOLDER_LIMIT)
            texts_add_once(pool, &claim->holders, why);
        if (!evidence->user && pod->running)
            evidence->user = pool_copy(pool, why);
        memory->home |= rank == RANK_HOME;
        if (rank == RANK_HOME && !memory->home_of)
            memory->home_of = pool_copy(pool, row_text(hold, "creator"));
        evidence->used_at = time_later(evidence->used_at, row_number(hold, "used_at"));
        if (pod->scheduled) {
            memory->mounted = true;
            memory->owner.blocked_by = NULL;
        }
        if (!text_equal(last_kind, row_text(hold, "kind")) && rank <= RANK_FOUND) {
            last_kind = pool_copy(pool, row_text(hold, "kind"));
            remember_kind(evidence, last_kind, rank);
        }

        /* The list that failed may well have had the pod's controller in it, or the known owner. */
        bool had_holder =
            pod->controlled || (memory->owner.kind && memory->owner.rank.value < RANK_POD);
        named = named || rank < RANK_POD || (evidence->unknown_holder && had_holder);
        if (rank == RANK_POD && !named && !pod->leaving && !memory->only_by_name)
            remember_lone_pod(evidence, row_text(hold, "name"));
    }
}

/* What a restore or an earlier run wrote on the claim outlives the database. */
static void read_own_marks(struct evidence *evidence)
{
    struct claim_memory *memory = &evidence->claim->memory;
    memory->mark =
        marks_plausible(evidence->facts->marks.delete_after, evidence->facts->object.created,
                        evidence->policy->notice, evidence->evaluation->now);
    const char *owner = text_or(evidence->facts->marks.former_owner, "");
    const char *slash = strchr(owner, '/');
    if (slash && !memory->owner.kind)
        memory->owner = (struct holder){
            .rank = KNOWN(RANK_PLATFORM),
            .kind = pool_format(evidence->pool, "%.*s", (int)(slash - owner), owner),
            .name = slash + 1};
}

static void read_retain_alarm(struct evidence *evidence)
{
    struct claim_memory *memory = &evidence->claim->memory;
    const char *vanished = row_text(evidence->row, "vanished");
    memory->retain_alarm = row_flag(evidence->row, "retain_trusted") ? NULL
                           : vanished ? marks_alarm(evidence->pool, vanished)
                                      : evidence->facts->marks.alarm;
}

/* Deleting a definition deletes its objects, whatever their owners wanted. */
static void read_reinstalls(struct evidence *evidence)
{
    const char *id = NULL;
    json_t *before = NULL;
    json_object_foreach (evidence->claim->memory.definitions, id, before) {
        const char *now = definition_of(evidence, id);
        if (now && !text_equal(now, json_string_value(before)))
            evidence->claim->memory.only_by_name =
                pool_format(evidence->pool,
                            "its holder's whole kind, %s, was uninstalled and installed again", id);
    }
}

static void read_owner_fate(struct evidence *evidence)
{
    struct claim *claim = evidence->claim;
    if (claim->holders.count > 0 ||
        (!claim->memory.owner.rank.known && claim->memory.kinds.count == 0))
        return;
    read_reinstalls(evidence);
    /* A kind that was searched, and is now catalogued or vouched for, is not lost. */
    json_t *kinds = pool_json(evidence->pool, json_object());
    for_each (kind, claim->memory.kinds) {
        bool searched = text_starts_with(*kind, FOUND_BY_SEARCH);
        const char *id = *kind + (searched ? strlen(FOUND_BY_SEARCH) : 0);
        if (!searched || catalogue_searches(evidence->evaluation->catalogue, id))
            json_object_set_new(kinds, id, json_boolean(searched && !json_object_get(kinds, id)));
        else
            evidence->owner_unseen |= text_equal(id, claim->memory.owner.kind) &&
                                      !catalogue_find_id(evidence->evaluation->catalogue, id);
    }
    const struct row *fate = db_row(evidence->pool, evidence->evaluation->db,
                                    sql_verdict_owner_fate, ARGS(holder, &claim->memory.owner),
                                    ARG(kinds, kinds), ARG(namespace, claim->meta.namespace));
    evidence->owner_alive = row_flag(fate, "alive");
    evidence->lost_kind = row_text(fate, "lost_kind");
    evidence->owner_unseen |=
        row_flag(fate, "unlisted") || text_equal(evidence->lost_kind, claim->memory.owner.kind);
    if (evidence->lost_kind)
        claim->memory.only_by_name = pool_format(
            evidence->pool, "its holder's whole kind, %s, was uninstalled or is no longer scanned",
            evidence->lost_kind);
}

static void read_hub(struct evidence *evidence)
{
    struct claim *claim = evidence->claim;
    evidence->hub =
        hub_ask(evidence->pool, evidence->evaluation, claim->meta.namespace, evidence->facts->hub);
    if (evidence->hub.standing > HUB_UNKNOWN)
        claim->memory.hub_standing = evidence->hub.standing;
}

static void read_events(struct evidence *evidence)
{
    const struct row *use =
        db_row(evidence->pool, evidence->evaluation->db, sql_verdict_past_use,
               ARGS(object_meta, &evidence->claim->meta), ARG(volume, evidence->facts->volume));
    int64_t at = row_number(use, "at");
    if (at >= evidence->facts->object.created)
        evidence->event_at = at < evidence->evaluation->now ? at : evidence->evaluation->now;
}

void evidence_read_traces(struct evidence *evidence)
{
    struct texts *traces = &evidence->claim->memory.traces;
    for_each_row (trace, evidence->evaluation->db, sql_verdict_traces,
                  ARG(uid, evidence->claim->meta.uid)) {
        if (traces->count < LISTED_HOLDER_LIMIT &&
            !texts_have(evidence->rest.uids, row_text(trace, "uid")) &&
            !(row_flag(trace, "guess") && lifts_guesses(evidence)))
            texts_add_once(evidence->pool, traces, row_text(trace, "why"));
        if (row_text(trace, "kind"))
            remember_kind(evidence, pool_copy(evidence->pool, row_text(trace, "kind")), RANK_FOUND);
    }
}

void evidence_gather(struct evidence *evidence)
{
    read_hub(evidence);
    read_own_marks(evidence);
    read_retain_alarm(evidence);
    read_holds(evidence);
    read_owner_fate(evidence);
    if (!evidence->user)
        read_events(evidence);
    evidence->claim->memory.traces = (struct texts){0};
    /* Whoever uses a claim that was given up has come back. */
    enum abandonment *mark = &evidence->claim->memory.abandonment;
    if (!evidence->facts->marks.abandoned)
        *mark = NOT_ABANDONED;
    else if (*mark != ABANDONMENT_VOID && (*mark || !evidence->user))
        *mark = evidence->user ? ABANDONMENT_VOID : ABANDONED;
}
