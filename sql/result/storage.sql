-- The totals of a result, and its groups and filters.

-- name: storage_gather
INSERT INTO result_storage
SELECT 'stranded', 'PersistentVolumeClaim', namespace, name, contact, storage_class, bytes, monthly_cost, NULL
FROM result_claim WHERE state IN ('orphan', 'leftover')
  -- A claim that asks for a Released volume is counted with that.
  AND namespace || '/' || name NOT IN (SELECT coalesce(json_extract(details, '$.requestedBy'), '') FROM result_finding
                                       WHERE rule = 'released-volume');

INSERT INTO result_storage
SELECT CASE WHEN rule = 'idle-volume' THEN 'idle' WHEN json_extract(details, '$.quarantined') THEN 'quarantined' ELSE 'released' END,
       kind, namespace, name, json_extract(details, '$.contact'), json_extract(details, '$.storageClass'), json_extract(details, '$.bytes'),
       json_extract(details, '$.bytes') * price_per_byte(json_extract(details, '$.policy'), json_extract(details, '$.storageClass')), NULL
FROM finding AS f
WHERE source = $source AND first_snapshot <= $snapshot AND coalesce(last_snapshot, $snapshot) >= $snapshot
  AND rule IN ('idle-volume', 'released-volume')
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)));

-- name: storage_settle
-- What the run that took the snapshot has since done.
DELETE FROM result_storage WHERE total = 'freed';
INSERT INTO result_storage
SELECT 'freed', kind, namespace, name, NULL, json_extract(details, '$.storageClass'),
       coalesce(json_extract(details, '$.bytes'),
                (SELECT json_extract(earlier.details, '$.bytes') FROM journal AS earlier
                 WHERE (earlier.uid, earlier.action) = (json_extract(j.details, '$.claimUid'), 'delete-volume'))),
       json_extract(details, '$.monthlyCost'), NULL
FROM journal AS j
WHERE $source = 'cluster' AND (action, outcome) = ('purge-volume', 'done') AND snapshot <= $snapshot
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)));

UPDATE result_claim SET deleted_at = j.at FROM journal AS j
WHERE (j.snapshot, j.action, j.outcome) = ($snapshot, 'delete-volume', 'done')
  AND (j.namespace, j.name) = (result_claim.namespace, result_claim.name);

UPDATE result_finding SET settled = TRUE
WHERE (kind, coalesce(namespace, ''), name) IN (
    SELECT kind, iif(kind = 'PersistentVolume', '', namespace), name FROM journal
    WHERE (snapshot, outcome) = ($snapshot, 'done')
      AND action IN ('delete-volume', 'quarantine-volume', 'purge-volume', 'revert-scale-out', 'revert-resize', 'undo-revert', 'restore-volume')
    UNION
    SELECT 'PersistentVolume', '', json_extract(details, '$.volume') FROM journal
    WHERE (snapshot, action, outcome) = ($snapshot, 'restore-volume', 'done'));

UPDATE result_storage
SET total = iif(j.action IN ('delete-volume', 'quarantine-volume') AND json_extract(j.details, '$.neverBound') IS NULL, 'quarantined', NULL)
FROM journal AS j
WHERE (j.snapshot, j.outcome) = ($snapshot, 'done') AND total <> 'freed'
  AND j.action IN ('delete-volume', 'quarantine-volume', 'restore-volume')
  AND (j.kind, j.name, j.namespace) = (result_storage.kind, result_storage.name, result_storage.namespace);

DELETE FROM result_storage
WHERE total IS NULL
   OR kind = 'PersistentVolume' AND total <> 'freed'
      AND name IN (SELECT iif(action = 'restore-volume', json_extract(details, '$.volume'), name) FROM journal
                   WHERE (snapshot, outcome) = ($snapshot, 'done') AND action IN ('purge-volume', 'restore-volume', 'finish-restore'));

-- name: storage_total
SELECT count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthly_cost,
       count(monthly_cost) AS priced_volumes, count(*) - count(bytes) AS unsized_volumes,
       NOT EXISTS (SELECT 1 FROM result_gap WHERE topic = :needs)
           AND (count(*) > 0 OR :needs IS NOT 'PersistentVolumeClaim' OR NOT EXISTS (SELECT 1 FROM result_claim WHERE state = 'unknown'))
           AS known
FROM result_storage WHERE total = :total;

-- name: storage_read_labels
INSERT OR IGNORE INTO result_label
SELECT kind, namespace, name, label.value
FROM (SELECT * FROM object
      WHERE source = $source AND kind IN ('PersistentVolumeClaim', 'PersistentVolume', 'Namespace') AND last_snapshot IS NULL
      UNION ALL SELECT * FROM object WHERE last_snapshot >= $snapshot AND +source = $source) AS o,
     json_each(o.facts, '$.labels') AS label
WHERE first_snapshot <= $snapshot AND label.key = :label;

-- name: storage_set_keys
UPDATE result_storage AS s SET key = CASE :by
    WHEN 'contact' THEN contact WHEN 'namespace' THEN nullif(namespace, '') WHEN 'storage-class' THEN storage_class
    ELSE coalesce((SELECT value FROM result_label
                   WHERE (kind, name, namespace) = (s.kind, s.name, iif(s.kind = 'PersistentVolume', '', s.namespace))),
                  (SELECT value FROM result_label WHERE (kind, name, namespace) = ('Namespace', s.namespace, s.namespace)))
    END;

-- name: storage_groups
-- A row for each total of each group, the largest group first.
SELECT key, total, count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthly_cost,
       count(monthly_cost) AS priced_volumes, count(*) - count(bytes) AS unsized_volumes, TRUE AS known
FROM result_storage WHERE total <> 'freed' GROUP BY key, total
ORDER BY total(total(bytes)) OVER (PARTITION BY key) DESC, key;

-- name: storage_filter
DELETE FROM result_claim AS v
WHERE contact IS NOT coalesce(:contact, contact) OR :min_size IS NOT NULL AND coalesce(bytes, -1) < :min_size
   OR state <> :state AND NOT EXISTS (SELECT 1 FROM result_storage
                                      WHERE (kind, name, namespace, total) = ('PersistentVolumeClaim', v.name, v.namespace, :state));
DELETE FROM result_storage AS s
WHERE iif(kind = 'PersistentVolume',
          contact IS NOT coalesce(:contact, contact) OR :min_size IS NOT NULL AND coalesce(bytes, -1) < :min_size OR total <> :state,
          NOT EXISTS (SELECT 1 FROM result_claim WHERE (namespace, name) = (s.namespace, s.name)));
DELETE FROM result_finding AS f
WHERE NOT EXISTS (SELECT 1 FROM result_claim WHERE f.kind = 'PersistentVolumeClaim' AND (namespace, name) = (f.namespace, f.name))
  AND NOT EXISTS (SELECT 1 FROM result_storage WHERE (kind, name) = (f.kind, f.name) AND kind = 'PersistentVolume');
DELETE FROM result_trend;

-- name: storage_shows
SELECT 1 FROM result_claim WHERE :kind = 'PersistentVolumeClaim' AND (namespace, name) = (:namespace, :name)
UNION ALL SELECT 1 FROM result_storage WHERE (kind, name) = (:kind, :name) AND kind = 'PersistentVolume';

-- name: storage_unknown_namespaces
SELECT value AS name FROM json_each(:namespaces)
WHERE NOT EXISTS (SELECT 1 FROM object WHERE (source, kind, namespace, name) = ($source, 'Namespace', value, value) AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM result_claim WHERE namespace = value)
  AND NOT EXISTS (SELECT 1 FROM result_finding WHERE namespace = value);
