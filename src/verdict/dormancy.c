/* May a claim be taken from holders that are stopped, scaled to zero or finished? */
#include "embedded.h"
#include "evidence.h"

/* A dataset that so many name is nobody's leftover. */
enum { DORMANT_HOLDER_LIMIT = 200 };

#define WOULD_REFILL " would make an empty PVC in its place"

void dormancy_add_hold(struct evidence *evidence, const struct row *hold)
{
    struct pool *pool = evidence->pool;
    const char *namespace = evidence->claim->meta.namespace;
    int64_t rank = row_number(hold, "rank");
    evidence->rest.awake |= !text_equal(row_text(hold, "dormant_in"), namespace) ||
                            evidence->rest.uids.count == DORMANT_HOLDER_LIMIT;
    if (evidence->rest.awake)
        return;
    const char *uid = *list_add(pool, evidence->rest.uids) = pool_copy(pool, row_text(hold, "uid"));
    if (row_text(hold, "creator"))
        texts_add_once(pool, &evidence->rest.creators, row_text(hold, "creator"));
    if (row_flag(hold, "finished") && !evidence->rest.pod)
        evidence->rest.finished = uid;
    if (rank == RANK_POD)
        evidence->rest.pod = pool_copy(pool, row_text(hold, "name"));
    if (rank == RANK_OWNER && !row_flag(hold, "finished"))
        evidence->rest.owner = pool_format(
            pool, "%s %s", kind_parse(pool, row_text(hold, "kind")).name, row_text(hold, "name"));
    /* What a controller made follows that controller. */
    if (rank == RANK_GENERATED_WORKLOAD && row_text(hold, "owner"))
        return;
    bool is_undated = !row_flag(hold, "has_date") || !row_number(hold, "used_at");
    evidence->rest.undated |= is_undated;
    evidence->rest.generations += is_undated ? row_number(hold, "generation") : 0;
    evidence->rest.not_workspace |= !row_flag(
        db_row(hold->pool, hold->db, sql_holds_home_goes, ARG(kind, row_text(hold, "kind")),
               ARG(namespace, namespace), ARG(name, row_text(hold, "name"))),
        "goes");
}

static const char *obstacle(const struct evidence *evidence)
{
    struct pool *pool = evidence->pool;
    const struct claim_facts *facts = evidence->facts;
    const struct dormancy *dormancy = &evidence->claim->memory.dormancy;
    if (evidence->rest.pod)
        return pool_format(pool, "the finished Pod %s pins it; delete %s %s first",
                           evidence->rest.pod,
                           kind_parse(pool, text_or(dormancy->finished_kind, kind_pod.id)).name,
                           text_or(dormancy->finished, evidence->rest.pod));
    if (evidence->claim->holders.count == 0)
        return NULL;
    if (evidence->set_name)
        return pool_format(pool, "StatefulSet %s" WOULD_REFILL, evidence->set_name);
    if (evidence->rest.owner)
        return pool_format(pool, "its owner, %s," WOULD_REFILL, evidence->rest.owner);
    if (facts->helm_release)
        return pool_format(pool, "an upgrade of Helm release %s" WOULD_REFILL, facts->helm_release);
    const char *maker = text_or(facts->object.git_ops, facts->object.operator);
    return maker ? pool_format(pool, "%s" WOULD_REFILL, maker) : NULL;
}

static void describe(struct evidence *evidence, const char *protection)
{
    struct dormancy *dormancy = &evidence->claim->memory.dormancy;
    if (evidence->rest.finished) {
        const struct row *top =
            db_row(evidence->pool, evidence->evaluation->db, sql_holds_topmost_finished,
                   ARG(uid, evidence->rest.finished));
        dormancy->finished_kind = row_text(top, "kind");
        dormancy->finished = row_text(top, "name");
    }
    dormancy->pinned = evidence->rest.pod && !protection;
    dormancy->obstacle = protection ? protection : obstacle(evidence);
    dormancy->with_home = evidence->claim->holders.count > 0 && !evidence->rest.not_workspace;
    for_each (creator, evidence->rest.creators)
        if (strcasecmp(policy_contact(evidence->pool, evidence->evaluation->policy, *creator),
                       text_or(evidence->claim->contact, "")) != 0)
            dormancy->stranger =
                pool_format(evidence->pool, "a holder of another person, %s, names it", *creator);
}

/* A second look has no history to date a holder that gives no date itself. */
static bool has_lain_long_enough(const struct evidence *evidence)
{
    const struct claim_memory *memory = &evidence->claim->memory;
    bool needs_history = evidence->rest.undated && !evidence->evaluation->second_look;
    int64_t since = time_later(memory->last_used, needs_history ? memory->dormancy.seen_at : 0);
    return evidence->policy->dormant_after != NEVER &&
           since + evidence->policy->dormant_after <= evidence->evaluation->now;
}

static void read_retirement(struct evidence *evidence, bool is_wanted)
{
    struct claim_memory *memory = &evidence->claim->memory;
    struct retirement mark = evidence->facts->marks.retirement;
    /* The decision was about one person's data, and the next owner has had no notice. */
    const char *retired_owner =
        memory->retirement.at == mark.at ? row_text(evidence->row, "past_contact") : NULL;
    bool was_handed_on =
        retired_owner &&
        strcasecmp(policy_contact(evidence->pool, evidence->evaluation->policy, retired_owner),
                   text_or(evidence->claim->contact, "")) != 0;
    if (mark.at && (is_wanted || was_handed_on || !evidence->facts->marks.delete_after ||
                    evidence->facts->kept_by_tool ||
                    time_later(memory->last_used, evidence->facts->unused_at) > mark.at))
        memory->void_retirement = mark.at;
    memory->void_retirement = mark.at ? memory->void_retirement : 0;
    memory->retirement = memory->void_retirement == mark.at ? (struct retirement){0} : mark;
    if (memory->retirement.at)
        memory->mark = marks_plausible(evidence->facts->marks.delete_after, 0, mark.date - mark.at,
                                       evidence->evaluation->now);
}

void dormancy_judge(struct evidence *evidence, const char *protection)
{
    struct claim *claim = evidence->claim;
    struct claim_memory *memory = &claim->memory;
    int64_t now = evidence->evaluation->now;
    bool is_awake = evidence->rest.awake || evidence->facts->used;
    bool is_young = evidence->policy->min_age > 0 &&
                    evidence->facts->object.created > now - evidence->policy->min_age;
    int64_t seen_at = memory->dormancy.seen_at ? time_earlier(now, memory->dormancy.seen_at) : now;
    /* To be woken between two scans, a holder has to be changed. */
    if (memory->dormancy.generations && evidence->rest.generations > memory->dormancy.generations)
        memory->last_used = seen_at = now;
    memory->dormancy = (struct dormancy){0};
    if (!is_awake && (claim->holders.count > 0 || is_young)) {
        memory->dormancy.seen_at = seen_at;
        memory->dormancy.generations = evidence->rest.generations;
        describe(evidence, protection);
    }
    read_retirement(evidence, is_awake || protection || memory->dormancy.obstacle ||
                                  memory->dormancy.stranger);
    memory->given_up = memory->dormancy.seen_at && !memory->dormancy.obstacle &&
                       (memory->retirement.at || (!is_young && has_lain_long_enough(evidence)));
}
