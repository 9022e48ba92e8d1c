-- The totals of a result, and its groups and filters.

-- name: storage_gather
INSERT INTO result_storage (total, kind, namespace, name, contact, storage_class, bytes, monthly_cost)
SELECT 'stranded', 'PersistentVolumeClaim', namespace, name, contact, storage_class, bytes, monthly_cost
FROM result_claim WHERE state IN ('orphan', 'leftover')
  -- A claim that asks for a Released volume is counted with that.
  AND namespace || '/' || name NOT IN (SELECT requested_by FROM result_problem WHERE rule = 'released-volume' AND requested_by IS NOT NULL);

INSERT INTO result_storage
SELECT CASE WHEN rule = 'idle-volume' THEN 'idle' WHEN rule = 'old-snapshot' THEN 'snapshots' WHEN rule = 'available-volume' THEN 'available'
            WHEN rule = 'oversized-volume' THEN 'oversized' WHEN quarantined THEN 'quarantined' WHEN rule = 'archived-volume' THEN 'archived' ELSE 'released' END,
       kind, namespace, name, contact, storage_class, bytes, bytes * price_per_byte(policy, storage_class), NULL, stage,
       substr(subject, 1, instr(subject, ' ') - 1), claim, message, advice, since, unixepoch(purge_at)
FROM stored_finding
WHERE source = $source AND first_snapshot <= $snapshot AND coalesce(last_snapshot, $snapshot) >= $snapshot
  AND rule IN ('idle-volume', 'released-volume', 'old-snapshot', 'available-volume', 'archived-volume', 'oversized-volume')
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)));

-- name: storage_settle
-- What the run that took the snapshot has since done.
DELETE FROM result_storage WHERE total = 'freed';
INSERT INTO result_storage (total, kind, namespace, name, storage_class, bytes, monthly_cost)
SELECT 'freed', kind, namespace, name, storage_class, bytes, monthly_cost FROM entry
WHERE $source = 'cluster' AND (leads_to, outcome) = ('purging', 'done') AND effect = 'the volume is gone' AND effect_snapshot <= $snapshot
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)));

UPDATE result_claim AS v SET deleted_at = j.at, stage = iif(j.never_bound, 'gone', j.leads_to) FROM entry AS j
WHERE (j.snapshot, j.leads_to, j.outcome) = ($snapshot, 'quarantined', 'done') AND (j.namespace, j.name, j.uid) = (v.namespace, v.name, v.uid);
UPDATE result_claim AS v SET stage = j.leads_to FROM entry AS j
WHERE (j.snapshot, j.leads_to, j.outcome) = ($snapshot, 'warned', 'done') AND (j.namespace, j.name, j.uid) = (v.namespace, v.name, v.uid)
  AND deleted_at IS NULL;
-- A retirement sets aside what kept the claim from having a date.
UPDATE result_claim AS v SET due_at = unixepoch(j.mark), held_by = NULL FROM entry AS j
WHERE (j.snapshot, j.leads_to, j.outcome) = ($snapshot, 'warned', 'done') AND (j.namespace, j.name, j.uid) = (v.namespace, v.name, v.uid)
  AND j.retired AND j.named;

WITH ended AS MATERIALIZED (
    SELECT kind, namespace, name, pv FROM entry
    WHERE (snapshot, outcome) = ($snapshot, 'done') AND action IN (SELECT name FROM action_type WHERE ends_finding))
UPDATE result_finding SET settled = TRUE
WHERE (kind, coalesce(namespace, ''), name) IN (SELECT kind, namespace, name FROM ended UNION SELECT 'PersistentVolume', '', pv FROM ended
                                                UNION SELECT 'VolumeSnapshotContent', '', pv FROM ended);

UPDATE result_storage AS s
SET total = CASE WHEN (j.leads_to, j.kind) = ('purging', 'PersistentVolume') THEN 'released' WHEN j.leads_to = 'quarantined' AND NOT j.never_bound THEN 'quarantined' END,
    stage = iif(s.stage IS NULL, NULL, j.leads_to)
FROM entry AS j
WHERE (j.snapshot, j.outcome) = ($snapshot, 'done') AND total <> 'freed' AND j.leads_to IN ('quarantined', 'purging', 'wanted')
  AND (j.kind, j.name, j.namespace) = (s.kind, s.name, s.namespace);

DELETE FROM result_storage
WHERE total IS NULL
   OR kind = 'PersistentVolume' AND total <> 'freed'
      AND name IN (SELECT pv FROM entry WHERE (snapshot, outcome) = ($snapshot, 'done') AND leads_to = 'wanted');

-- name: storage_total
SELECT count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthly_cost,
       count(monthly_cost) AS priced_volumes, count(*) - count(bytes) AS unsized_volumes,
       :total IN ('snapshots', 'archived') AS upper_bound, NOT EXISTS (SELECT 1 FROM result_gap WHERE topic = :needs)
           AND (count(*) > 0 OR :needs IS NOT 'PersistentVolumeClaim' OR NOT EXISTS (SELECT 1 FROM result_claim WHERE state = 'unknown'))
           AS known
FROM result_storage WHERE total = :total;

-- name: storage_read_labels
INSERT OR IGNORE INTO result_label
SELECT kind, namespace, name, label.value
FROM (SELECT kind, namespace, name, labels, first_snapshot FROM stored_pvc
      WHERE source = $source AND kind IN ('PersistentVolumeClaim', 'PersistentVolume', 'Namespace') AND last_snapshot IS NULL
      UNION ALL SELECT kind, namespace, name, labels, first_snapshot FROM stored_pvc WHERE last_snapshot >= $snapshot AND +source = $source) AS o,
     json_each(o.labels) AS label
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
       count(monthly_cost) AS priced_volumes, count(*) - count(bytes) AS unsized_volumes, TRUE AS known,
       total IN ('snapshots', 'archived') AS upper_bound
FROM result_storage WHERE total <> 'freed' GROUP BY key, total
ORDER BY total(total(bytes)) OVER (PARTITION BY key) DESC, key;

-- name: storage_filter
DELETE FROM result_claim AS v
WHERE contact IS NOT coalesce(:contact, contact) OR :min_size IS NOT NULL AND coalesce(bytes, -1) < :min_size OR stage <> :stage
   OR :idle_for IS NOT NULL AND (state = 'in-use' OR coalesce(last_used_at, unused_since, $now) > $now - :idle_for)
   OR state <> :state AND NOT EXISTS (SELECT 1 FROM result_storage
                                      WHERE (kind, name, namespace, total) = ('PersistentVolumeClaim', v.name, v.namespace, :state));
DELETE FROM result_storage AS s
WHERE iif(kind <> 'PersistentVolumeClaim',
          contact IS NOT coalesce(:contact, contact) OR :min_size IS NOT NULL AND coalesce(bytes, -1) < :min_size OR total <> :state
              OR stage IS NOT coalesce(:stage, stage) OR coalesce(since, $now) > $now - :idle_for,
          NOT EXISTS (SELECT 1 FROM result_claim WHERE (namespace, name) = (s.namespace, s.name)));
DELETE FROM result_finding AS f
WHERE NOT EXISTS (SELECT 1 FROM result_claim WHERE f.kind = 'PersistentVolumeClaim' AND (namespace, name) = (f.namespace, f.name))
  AND NOT EXISTS (SELECT 1 FROM result_storage WHERE (kind, name) = (f.kind, f.name) AND kind <> 'PersistentVolumeClaim'
                                                 AND namespace = coalesce(f.namespace, namespace));
DELETE FROM result_trend;
DELETE FROM result_quota WHERE :contact IS NOT NULL;

-- name: storage_shows
SELECT 1 FROM result_claim WHERE :kind = 'PersistentVolumeClaim' AND (namespace, name) = (:namespace, :name)
UNION ALL SELECT 1 FROM result_storage WHERE (kind, name) = (:kind, :name) AND kind <> 'PersistentVolumeClaim';

-- name: storage_unknown_namespaces
SELECT value AS name FROM json_each(:namespaces)
WHERE NOT EXISTS (SELECT 1 FROM object WHERE (source, kind, namespace, name) = ($source, 'Namespace', value, value) AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM result_claim WHERE namespace = value)
  AND NOT EXISTS (SELECT 1 FROM result_finding WHERE namespace = value);
