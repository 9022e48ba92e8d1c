/* Whether a claim that counts down can be deleted when its time comes, and its volume purged. */
#include "embedded.h"
#include "evidence.h"

const char *claim_quarantine_obstacle(const struct claim *claim, const struct claim_facts *facts,
                                      const struct volume_facts *volume)
{
    if (claim->never_bound.value)
        return NULL;
    if (!text_equal(volume->claim.uid, claim->meta.uid) || !text_equal(volume->phase, "Bound"))
        return "it may hold data, but no PersistentVolume was seen bound to it that could be "
               "quarantined";
    return facts->marks.oversized ? QUARANTINE_NO_ROOM : volume->untrusted;
}

const struct snapshot_class *claim_archive_class(struct pool *pool, struct db *db,
                                                 const struct volume_facts *volume,
                                                 const char **obstacle)
{
    struct snapshot_classes classes = {0};
    struct rows rows = db_rows(pool, db, sql_verdict_snapshot_classes);
    for_each (row, rows)
        *list_add(pool, classes) = *FROM_ROW(snapshot_class, row);
    return archive_choose_class(pool, classes, volume->driver, obstacle);
}

struct prospect prospect_of(const struct evidence *evidence)
{
    struct pool *pool = evidence->pool;
    const struct claim *claim = evidence->claim;
    struct db *db = evidence->evaluation->db;
    if (!claim_counts_down(claim) || claim->memory.off || evidence->evaluation->second_look)
        return (struct prospect){0};
    const struct row *row = db_row(pool, db, sql_verdict_prospect, ARGS(object_meta, &claim->meta),
                                   ARG(volume, evidence->facts->volume));
    const struct volume_facts *volume = FROM_COLUMN(volume_facts, row, "facts");
    const char *obstacle = NULL;
    if (row_flag(row, "unsearched"))
        return (struct prospect){.deletion = HELD_BY_UNSEARCHED};
    /* A dump with no volumes says nothing against them. */
    if (claim->never_bound.value || row_flag(row, "is_undumped"))
        return (struct prospect){0};
    if (claim_quarantine_obstacle(claim, evidence->facts, volume))
        return (struct prospect){.deletion = HELD_BY_QUARANTINE};
    if (evidence->policy->archive > 0 && !claim_archive_class(pool, db, volume, &obstacle))
        return (struct prospect){.deletion = HELD_BY_ARCHIVE};
    if (text_equal(volume->reclaim_policy, "Retain"))
        return (struct prospect){.purge = HELD_BY_CONFIGURATION};
    bool is_held =
        purge_foresee(pool, evidence->evaluation, claim, evidence->facts->volume, volume).reason;
    return (struct prospect){.purge = is_held ? HELD_BY_MAY_BE_WANTED : HELD_BY_NOTHING};
}
