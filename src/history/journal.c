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

const char *const held_by_names[] = {[HELD_BY_NOTHING] = "",
                                     [HELD_BY_CLASS] = "class",
                                     [HELD_BY_CONFIGURATION] = "configuration",
                                     [HELD_BY_GRACE] = "grace",
                                     [HELD_BY_INCOMPLETE_SCAN] = "incomplete-scan",
                                     [HELD_BY_LIMITS] = "limits",
                                     [HELD_BY_MAY_BE_WANTED] = "may-be-wanted",
                                     [HELD_BY_NOTICE] = "notice",
                                     [HELD_BY_ONLY_BY_NAME] = "only-by-name",
                                     [HELD_BY_OPERATOR] = "operator",
                                     [HELD_BY_OPT_IN] = "opt-in",
                                     [HELD_BY_PLAN] = "plan",
                                     [HELD_BY_QUARANTINE] = "quarantine",
                                     [HELD_BY_RECHECK] = "re-check",
                                     [HELD_BY_REFUSED_BEFORE] = "refused-before",
                                     [HELD_BY_REVERTED_BEFORE] = "reverted-before",
                                     [HELD_BY_UNSAFE] = "unsafe",
                                     [HELD_BY_UNSEARCHED] = "unsearched",
                                     [HELD_BY_VERDICT] = "verdict",
                                     NULL};

LAYOUT(action_details, MEMBER(named), MEMBER(follows_on), MEMBER(attempted), MEMBER(policy),
       MEMBER(bytes), MEMBER(monthly_cost), MEMBER(mail), MEMBER(manifest), MEMBER(class),
       MEMBER(storage_class), MEMBER(contact), MEMBER(former_owner), MEMBER(namespace_uid),
       MEMBER(volume), NONZERO(idle_since), MEMBER(never_bound), MEMBER(alarm_marked), MEMBER(mark),
       MEMBER(notice), MEMBER(beside_another), MEMBER(attempt), MEMBER(claim), MEMBER(claim_uid),
       MEMBER(holds), MEMBER(held_at), NONZERO(not_before), MEMBER(after_deletion),
       MEMBER(seen_released), MEMBER(recorded_at), NONZERO(void_through), MEMBER(overrides),
       MEMBER(traces), INLINE(revert, revert));

/* The column `name` is the object's. */
static LAYOUT(action, MEMBER(kind), INLINE(object, object_meta), ENUM(outcome, outcome_names),
              MEMBER(reason), NONZERO(at), MEMBER(effect));

void journal_intend(struct db *db, const struct action *action, int64_t snapshot, int64_t at)
{
    scoped_json *details = TO_JSON(action_details, action->details, NULL);
    db_run(db, sql_journal_intend, ARG(at, at), ARG(snapshot, snapshot), ARG(action, action->name),
           ARG(details, details), ARGS(action, action));
}

void journal_conclude(struct db *db, const struct action *action)
{
    scoped_json *details = TO_JSON(action_details, action->details, NULL);
    db_run(db, sql_journal_conclude, ARG(details, details), ARGS(action, action));
}

static struct actions actions_from(struct pool *pool, struct rows rows)
{
    struct actions actions = {0};
    for_each (row, rows) {
        struct action *action = row_record(row, action_layout(), list_add(pool, actions));
        action->name = row_text(row, "action");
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
