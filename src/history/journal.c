/* The journal of actions on the cluster. */
#include "embedded.h"
#include "history.h"

const char *const outcome_names[] = {[OUTCOME_PLANNED] = "planned",
                                     [OUTCOME_INTENDED] = "intended",
                                     [OUTCOME_DONE] = "done",
                                     [OUTCOME_SKIPPED] = "skipped",
                                     [OUTCOME_REFUSED] = "refused",
                                     [OUTCOME_FAILED] = "failed",
                                     NULL};

const char *const spending_names[] = {"", "volumes", "reverts", NULL};

static LAYOUT(notice, MEMBER(mail), NONZERO(mailed_at), NONZERO(mailed_in), NONZERO(reminded_at),
              MEMBER(manifest), MEMBER(mark), MEMBER(notice), NONZERO(idle_since),
              MEMBER(beside_another), MEMBER(owed_here), MEMBER(dormant), MEMBER(retired),
              NONZERO(archive), NONZERO(archived_until), MEMBER(reminds), NONZERO(period),
              NONZERO(kept_until));
LAYOUT(action_details, MEMBER(named), MEMBER(follows_on), MEMBER(after_deletion), MEMBER(attempted),
       MEMBER(actor), MEMBER(job), MEMBER(policy), MEMBER(overrides), NONZERO(revert_to),
       MEMBER(volume), MEMBER(claim), MEMBER(claim_uid), MEMBER(bytes), MEMBER(monthly_cost),
       MEMBER(storage_class), MEMBER(contact), MEMBER(never_bound), MEMBER(seen_released),
       MEMBER(keeps_data), MEMBER(from_content), INLINE(told, notice), MEMBER(recorded_at),
       NONZERO(void_through));
static LAYOUT(action_type, MEMBER(name), ENUM(leads_to, stage_names), ENUM(spends, spending_names),
              MEMBER(ends_finding), MEMBER(quiet), MEMBER(settle));

/* The column `name` is the object's. */
static LAYOUT(action, MEMBER(kind), INLINE(object, object_meta), ENUM(outcome, outcome_names),
              MEMBER(reason), NONZERO(at), MEMBER(effect), ENUM(leaves, stage_names));

json_t *action_details_to_json(const struct action_type *type, const struct action_details *details)
{
    json_t *stored = TO_JSON(action_details, details, NULL);
    return details->own ? record_write(type->details(), details->own, stored) : stored;
}

void journal_declare(struct db *db, const struct action_type *const *types)
{
    for (; *types; types++)
        db_run(db, sql_journal_declare, ARGS(action_type, *types));
}

void journal_settle(const struct evaluation *evaluation, const struct action_type *const *types)
{
    struct db *db = evaluation->db;
    /* This only bounds the time in which a volume that vanishes raises the alarm. */
    db_set(db, ARG(quarantine, evaluation->policy->volumes.quarantine));
    db_run(db, sql_journal_find_open);
    for (; *types; types++)
        if ((*types)->settle)
            db_run(db, (*types)->settle, ARG(action, (*types)->name));
    db_run(db, sql_journal_settle);
}

int64_t journal_intend(struct db *db, const struct action *action, int64_t snapshot, int64_t at)
{
    scoped_pool pool = {0};
    scoped_json *details = action_details_to_json(action->type, action->details);
    /* The entry is committed, or fails to be, only after its last row. */
    struct rows added =
        db_rows(&pool, db, sql_journal_intend, ARG(at, at), ARG(snapshot, snapshot),
                ARG(action, action->name), ARG(details, details), ARGS(action, action));
    return added.count ? row_number(added.items, "id") : 0;
}

void journal_conclude(struct db *db, int64_t entry, const struct action *action)
{
    scoped_json *details = action_details_to_json(action->type, action->details);
    db_run(db, sql_journal_conclude, ARG(entry, entry), ARG(details, details),
           ARGS(action, action));
}

static struct actions actions_from(struct pool *pool, struct rows rows)
{
    struct actions actions = {0};
    for_each (row, rows) {
        struct action *action = row_record(row, action_layout(), list_add(pool, actions));
        action->name = row_text(row, "action");
        action->details = FROM_COLUMN(action_details, row, "details");
    }
    return actions;
}

struct actions journal_read(struct pool *pool, struct db *db, int64_t snapshot,
                            struct texts namespaces)
{
    scoped_json *wanted = texts_to_json(namespaces);
    return actions_from(pool, db_rows(pool, db, sql_journal_read, ARG(snapshot, snapshot),
                                      ARG(namespaces, wanted)));
}

struct actions journal_read_of_claim(struct pool *pool, struct db *db, struct object_meta claim)
{
    return actions_from(pool,
                        db_rows(pool, db, sql_journal_read_of_claim, ARGS(object_meta, &claim)));
}
