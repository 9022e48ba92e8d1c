-- What `explain` and `history` read. :named is a JSON list of namespaces, and empty for all.

-- name: report_timeline
SELECT uid, state, reason, first_at, first_snapshot, last_snapshot,
       (SELECT taken_at FROM snapshot WHERE id = last_snapshot + 1) AS ended_at
FROM verdict
WHERE (source, namespace, name) = ($source, :namespace, :name) AND first_snapshot <= $snapshot
ORDER BY first_snapshot;

-- name: report_history_load
INSERT INTO result_snapshot
SELECT id, source, taken_at, complete,
       id = (SELECT min(id) FROM snapshot WHERE source = s.source) AS oldest
FROM snapshot AS s ORDER BY id DESC LIMIT :limit;

INSERT INTO result_change
SELECT new.first_snapshot, iif(old.state IS NULL, 'appeared', 'changed'), 'PersistentVolumeClaim',
       new.namespace, new.name, coalesce(old.state || ' -> ', '') || new.state || ': ' || new.reason
FROM verdict AS new
LEFT JOIN verdict AS old ON (old.source, old.namespace, old.name, old.uid, old.last_snapshot)
                          = (new.source, new.namespace, new.name, new.uid, new.first_snapshot - 1)
WHERE new.first_snapshot IN (SELECT id FROM result_snapshot WHERE NOT oldest) AND old.state IS NOT new.state;

INSERT INTO result_change
SELECT old.last_snapshot + 1, 'gone', 'PersistentVolumeClaim', namespace, name, 'was ' || state
FROM verdict AS old
WHERE old.last_snapshot IN (SELECT id - 1 FROM result_snapshot)
  AND NOT EXISTS (SELECT 1 FROM verdict AS new
                  WHERE (new.source, new.namespace, new.name, new.uid, new.first_snapshot)
                      = (old.source, old.namespace, old.name, old.uid, old.last_snapshot + 1));

INSERT INTO result_change
SELECT new.first_snapshot, 'scaled', 'StatefulSet', new.namespace, new.name,
       'from ' || old.replicas || ' to ' || new.replicas
FROM stored_set AS old
CROSS JOIN stored_set AS new ON new.kind = 'StatefulSet.apps'
                        AND (new.uid, new.source, new.first_snapshot) = (old.uid, old.source, old.last_snapshot + 1)
WHERE old.kind = 'StatefulSet.apps' AND old.last_snapshot IN (SELECT id - 1 FROM result_snapshot)
  AND old.replicas <> new.replicas;

-- The findings of orphans and leftovers would only repeat the changes of state.
-- NOT MATERIALIZED lets the inner searches use the index of the findings.
INSERT INTO result_change
WITH notable AS NOT MATERIALIZED (
    SELECT * FROM finding WHERE NOT pending AND rule NOT IN ('orphan-volume', 'leftover-volume'))
SELECT first_snapshot, 'found', kind, namespace, name, rule || ': ' || message FROM notable AS new
WHERE first_snapshot IN (SELECT id FROM result_snapshot WHERE NOT oldest)
  AND NOT EXISTS (SELECT 1 FROM notable AS old
                  WHERE (old.source, old.namespace, old.name, old.rule, old.last_snapshot)
                      = (new.source, new.namespace, new.name, new.rule, new.first_snapshot - 1))
UNION ALL
SELECT last_snapshot + 1, 'resolved', kind, namespace, name, rule FROM notable AS old
WHERE last_snapshot IN (SELECT id - 1 FROM result_snapshot)
  AND NOT EXISTS (SELECT 1 FROM notable AS new
                  WHERE (new.source, new.namespace, new.name, new.rule, new.first_snapshot)
                      = (old.source, old.namespace, old.name, old.rule, old.last_snapshot + 1));

DELETE FROM result_change WHERE :named <> '[]' AND namespace NOT IN (SELECT value FROM json_each(:named));

-- name: report_snapshots
SELECT *, (SELECT count(*) FROM result_change WHERE snapshot = id) AS changes
FROM result_snapshot ORDER BY id DESC;

-- name: report_changes
SELECT change, kind, iif(kind IN ('PersistentVolume', 'VolumeSnapshotContent'), NULL, nullif(namespace, '')) AS namespace, name, message
FROM result_change WHERE snapshot = :id ORDER BY result_change.namespace, name, rowid LIMIT :limit;
