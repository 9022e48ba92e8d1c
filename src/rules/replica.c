#include "symptom.h"

/* The controller makes a claim just before its pod, and times have whole seconds. */
enum { BORN_TOGETHER_SECONDS = 2 };

const struct replica *replica_load(struct pool *pool, const struct object *set,
                                   const struct set_facts *facts, int64_t ordinal)
{
    struct db *db = set->evaluation->db;
    const struct row *row =
        db_row(pool, db, sql_sets_member, ARGS(object, set), ARG(ordinal, ordinal));
    struct replica *replica = pool_alloc(pool, sizeof *replica);
    *replica = (struct replica){
        .set = *set,
        .facts = facts,
        .ordinal = ordinal,
        .meta = *FROM_ROW(object_meta, row),
        .pod = row_text(row, "facts") ? FROM_COLUMN(pod_facts, row, "facts") : NULL,
        .claims_unseen = facts->templates.count > 0 && row_flag(row, "claims_unseen"),
        .retired = row_optional(row, "retired"),
        .first_seen_smaller = row_optional(row, "first_seen_smaller"),
        .claims =
            db_rows(pool, db, sql_sets_member_claims, ARGS(object, set), ARG(ordinal, ordinal))};
    replica->set.pool = pool;
    return replica;
}

/* No earlier pod had the time to use such a claim. */
static bool born_with_pod(const struct replica *replica, const char *uid,
                          const struct claim_facts *claim)
{
    int64_t created = claim->object.created;
    int64_t lead_seconds = replica->pod ? replica->pod->object.created - created : -1;
    scoped_text *own_volume = text_format("pvc-%s", uid);
    return created && lead_seconds >= 0 && lead_seconds <= BORN_TOGETHER_SECONDS &&
           !claim->data_source && text_equal(claim->volume, own_volume);
}

static bool came_after_smaller_set(const struct replica *replica, const struct row *claim)
{
    return !replica->pod && !replica->retired.known && replica->first_seen_smaller.known &&
           replica->first_seen_smaller.value < row_number(claim, "first_snapshot");
}

enum replica_past replica_past(const struct replica *replica)
{
    bool seen_scheduled = replica->retired.known && !replica->retired.value;
    if ((replica->pod && replica->pod->scheduled) || seen_scheduled || replica->claims_unseen)
        return REPLICA_MAY_HAVE_RUN;
    enum replica_past past = REPLICA_NEVER_RAN;
    for_each (claim, replica->claims) {
        const struct claim_facts *facts = FROM_COLUMN(claim_facts, claim, "facts");
        if (facts->unbound)
            continue;
        if (row_flag(claim, "seen_mounted"))
            return REPLICA_MAY_HAVE_RUN;
        if (born_with_pod(replica, row_text(claim, "uid"), facts)) {
            if (db_row(claim->pool, claim->db, sql_sets_require_volumes)->found)
                return REPLICA_UNDECIDED;
            if (row_number(claim, "volume_created") >= facts->object.created)
                continue;
        }
        if (!came_after_smaller_set(replica, claim))
            return REPLICA_MAY_HAVE_RUN;
        past = REPLICA_NOT_SEEN_TO_RUN;
    }
    return past;
}

bool replica_in_rollout(const struct replica *replica)
{
    const char *update = replica->facts->update_revision;
    const char *current = replica->facts->current_revision;
    return !replica->facts->on_delete && current && update && !text_equal(current, update) &&
           (!replica->pod || text_equal(replica->pod->revision, update));
}

static bool waits_its_turn(const struct replica *replica)
{
    if (replica->facts->parallel)
        return false;
    int64_t unavailable = replica->ordinal - replica->facts->start;
    for_each_row (pod, replica->set.evaluation->db, sql_sets_pods_below,
                  ARGS(object, &replica->set), ARG(ordinal, replica->ordinal))
        unavailable -= row_flag(pod, "available");
    return unavailable > 0;
}

/* The set's Events, but for those that name another of its pods. */
static struct events own_events(const struct replica *replica)
{
    scoped_text *any_pod = text_format("Pod %s-", replica->set.meta.name);
    scoped_text *this_pod = text_format("Pod %s ", replica->meta.name);
    struct events all = {0};
    events_add(&all, &replica->set, &kind_stateful_set, replica->set.meta);
    struct events own = {0};
    for_each (event, all)
        if (!strcasestr(event->message, any_pod) || strcasestr(event->message, this_pod))
            *list_add(replica->set.pool, own) = *event;
    return own;
}

static void diagnose_missing(const struct replica *replica, struct symptom *symptom)
{
    const struct object *set = &replica->set;
    struct demand demand = {.pool = set->pool};
    scoped_json *present = json_object();
    for_each (claim, replica->claims)
        set_flag(present, row_text(claim, "name"), true);
    for_each (template, set->spec.templates) {
        scoped_text *name = text_format("%s-%s", text_or(template->name, ""), replica->meta.name);
        demand_add(&demand, .claim = template,
                   .count = !replica->claims_unseen && !json_object_get(present, name));
    }
    demand_add(&demand, .pod = &set->spec.pod, .count = 1);
    symptom_of_refusal(symptom, &demand, own_events(replica));
    if (symptom->text)
        describe(symptom, "pod %s is refused: %s", replica->meta.name, symptom->text);
    else
        describe(symptom, "pod %s does not exist, and neither a quota nor an Event says why",
                 replica->meta.name);

    /* Events from before a snapshot in which nothing was missing may still be about. */
    struct optional since = {symptom->since != 0, symptom->since};
    for_each_row (whole, set->evaluation->db, sql_sets_last_seen_whole, ARGS(object, set),
                  ARG(ordinal, replica->ordinal), ARG(since, since))
        symptom->since = row_number(whole, "taken_at");
}

const char *template_requests(const struct object *set)
{
    return placement_requests(set->pool, &set->spec.pod,
                              admission_defaults(set->pool, admission_constraints(set)));
}

/* The controller replaces no pod that is not Ready, so a template that was mended changes nothing.
 */
static void advise_on_old_revision(const struct replica *replica, struct symptom *symptom)
{
    const struct set_facts *set = replica->facts;
    const char *revision = replica->pod->revision;
    if (!revision || !set->update_revision || text_equal(revision, set->update_revision) ||
        replica->ordinal - set->start < set->partition || symptom->cause == CAUSE_TERMINATING ||
        symptom->quiet)
        return;
    bool looks_the_same = text_equal(replica->pod->requests, template_requests(&replica->set)) &&
                          replica->pod->shape.shape == set->shape.shape &&
                          replica->pod->shape.arguments == set->shape.arguments;
    if (looks_the_same || symptom->cause == CAUSE_STORAGE || symptom->cause == CAUSE_NOT_READY) {
        symptom->remedy = pool_format(
            replica->set.pool,
            "The pod is on an old revision: if the new template fixes this, delete that pod. %s",
            text_or(symptom->remedy, causes[symptom->cause].remedy));
        return;
    }
    describe(symptom, "%s; it is on the old revision %s, and the template has changed since",
             symptom->text, revision);
    symptom->remedy =
        "Delete that pod, so that it is made again from the present template; its PVCs stay";
    symptom->command =
        pool_take(replica->set.pool, suggest_kubectl("delete", "pod", replica->meta));
    symptom->outdated = true;
}

struct symptom replica_symptom(const struct replica *replica)
{
    struct symptom symptom = {.owner = &replica->set};
    if (replica->pod)
        symptom_of_pod(&symptom, replica->meta, replica->pod, replica->claims);
    else if (!waits_its_turn(replica))
        diagnose_missing(replica, &symptom);
    if (replica->pod && symptom.text)
        advise_on_old_revision(replica, &symptom);
    return symptom;
}
