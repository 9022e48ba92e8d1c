-- Drops old snapshots. Nothing here touches the journal, the quarantines, idle time, or a range that still lasts.

-- name: prune_oldest_by_age
SELECT min(id) AS oldest FROM snapshot WHERE source = $source AND taken_at >= $now - :keep;

-- name: prune_oldest_by_count
-- The newest of each source always stays.
SELECT max(id) + 1 AS oldest, count(*) AS snapshots
FROM (SELECT id FROM snapshot WHERE id NOT IN (SELECT max(id) FROM snapshot GROUP BY source) ORDER BY id LIMIT :count);

-- name: prune_before
-- The past of a deleted claim says whose its volume was, and whether it was protected. The volume may not be Released yet.
DELETE FROM snapshot
WHERE id < :oldest AND source = coalesce(:source, source) AND id NOT IN (SELECT max(id) FROM snapshot GROUP BY source);
DELETE FROM document WHERE id NOT IN (SELECT policy FROM snapshot) AND id NOT IN (SELECT coverage FROM snapshot);
DELETE FROM released_claim;
INSERT OR IGNORE INTO released_claim
SELECT claim_uid, claim_namespace FROM stored_pv
WHERE source IN ('cluster', 'dump') AND last_snapshot IS NULL
  AND claim_uid NOT IN (SELECT uid FROM verdict WHERE last_snapshot IS NULL AND state <> 'terminating');
DELETE FROM object
WHERE last_snapshot < :oldest AND +source = coalesce(:source, source) AND uid NOT IN (SELECT uid FROM released_claim)
  AND NOT (kind = 'Namespace' AND name IN (SELECT namespace FROM released_claim));
DELETE FROM verdict
WHERE last_snapshot < :oldest AND +source = coalesce(:source, source) AND uid NOT IN (SELECT uid FROM released_claim);
DELETE FROM finding WHERE last_snapshot < :oldest AND +source = coalesce(:source, source);

-- name: prune_page_count
PRAGMA history.page_count;

-- name: prune_free_count
PRAGMA history.freelist_count;

-- name: prune_compact
VACUUM history;
