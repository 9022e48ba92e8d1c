-- Moves a scan from the private tables into the history, which is attached as `history`.

-- name: store_attach
ATTACH :path AS history;

-- name: store_begin_reading
BEGIN;

-- name: store_begin_writing
BEGIN IMMEDIATE;

-- name: store_commit
COMMIT;

-- name: store_detach
DETACH history;

-- name: store_application
PRAGMA history.application_id;

-- name: store_format
PRAGMA history.user_version;

-- name: store_table_count
SELECT count(*) AS tables FROM history.sqlite_schema;

-- name: store_health
PRAGMA history.quick_check(1);

-- name: store_page_size
PRAGMA history.page_size;

-- name: store_documents
-- A long value goes on in pages of its own, whose content quick_check cannot judge.
SELECT count(*) AS broken FROM document WHERE NOT json_valid(body);

-- name: store_snapshot_count
SELECT count(*) AS snapshots FROM snapshot;

-- name: store_cluster
SELECT uid, server FROM cluster;

-- name: store_claim_cluster
INSERT INTO cluster VALUES (1, :uid, :server)
ON CONFLICT DO UPDATE SET uid = coalesce(:uid, uid), server = coalesce(:server, server);

-- name: store_position
SELECT coalesce(max(id), 0) + 1 AS snapshot,
       (SELECT taken_at FROM snapshot WHERE source = :source ORDER BY id DESC LIMIT 1) AS previous_at
FROM snapshot;

-- name: store_objects
UPDATE object SET last_snapshot = :snapshot - 1
WHERE last_snapshot IS NULL AND source = :source
  AND NOT EXISTS (SELECT 1 FROM seen
                  WHERE (seen.kind, seen.namespace, seen.name, seen.uid, seen.facts)
                      = (object.kind, object.namespace, object.name, object.uid, object.facts))
  -- Only what was covered can be missing.
  AND (EXISTS (SELECT 1 FROM seen
               WHERE (seen.kind, seen.namespace, seen.name) = (object.kind, object.namespace, object.name))
       OR in_scope(namespace)
          AND EXISTS (SELECT 1 FROM coverage
                      WHERE topic = object.kind AND coverage.namespace IN ('', object.namespace)
                        AND status <> 'failed'));

INSERT OR IGNORE INTO object
SELECT :source, kind, namespace, name, uid, facts, :snapshot, NULL FROM seen;

-- Where the list of claims failed, those last seen are judged, though not shown: a pod that uses
-- one must still restart its idle time.
INSERT OR IGNORE INTO seen (kind, namespace, name, uid, stem, ordinal, facts)
SELECT kind, o.namespace, name, uid, name_stem(name),
       CAST(substr(name, length(name_stem(name)) + 2) AS INTEGER), facts
FROM gap CROSS JOIN object AS o ON o.source = :source AND o.kind = gap.topic AND o.last_snapshot IS NULL
WHERE gap.topic = 'PersistentVolumeClaim' AND gap.namespace IN ('', o.namespace) AND in_scope(o.namespace);

-- name: store_verdicts
UPDATE verdict SET last_snapshot = :snapshot - 1
WHERE last_snapshot IS NULL AND source = :source
  AND NOT EXISTS (
      SELECT 1 FROM judged AS j
      WHERE (j.namespace, j.name) = (verdict.namespace, verdict.name)
        AND (j.uid, j.state, j.class, j.reason, j.bytes, j.storage_class, j.created_at, j.contact,
             j.never_bound, j.only_by_name, j.idle_since, j.unused_since, j.holders, j.memory)
         IS (verdict.uid, verdict.state, verdict.class, verdict.reason, verdict.bytes,
             verdict.storage_class, verdict.created_at, verdict.contact, verdict.never_bound,
             verdict.only_by_name, verdict.idle_since, verdict.unused_since, verdict.holders,
             verdict.memory))
  AND in_scope(namespace);

INSERT INTO verdict
SELECT :source, j.*, :now, :snapshot, NULL FROM judged AS j
WHERE NOT EXISTS (SELECT 1 FROM verdict AS v
                  WHERE (v.source, v.namespace, v.name) = (:source, j.namespace, j.name)
                    AND v.last_snapshot IS NULL);

-- name: store_findings
DELETE FROM found
WHERE NOT in_scope(namespace)
   OR EXISTS (SELECT 1 FROM gap WHERE topic = found.rule AND gap.namespace IN ('', found.namespace));

UPDATE finding SET last_snapshot = :snapshot - 1
WHERE last_snapshot IS NULL AND source = :source
  AND NOT EXISTS (
      SELECT 1 FROM found AS f
      WHERE (f.rule, f.kind, f.namespace, f.name) = (finding.rule, finding.kind, finding.namespace, finding.name)
        AND (f.subject, f.pending, f.severity, f.cause, f.message, f.advice, f.since, f.details)
         IS (finding.subject, finding.pending, finding.severity, finding.cause, finding.message,
             finding.advice, finding.since, finding.details))
  AND in_scope(namespace)
  AND NOT EXISTS (SELECT 1 FROM gap WHERE topic = finding.rule AND gap.namespace IN ('', finding.namespace));

INSERT INTO finding
SELECT :source, f.*, :snapshot, NULL FROM found AS f
WHERE NOT EXISTS (SELECT 1 FROM finding AS old
                  WHERE (old.source, old.namespace, old.name, old.rule, old.kind, old.subject)
                      = (:source, f.namespace, f.name, f.rule, f.kind, f.subject)
                    AND old.last_snapshot IS NULL);

-- name: store_watches
-- After the clock went back, what lies in its future must not be counted twice.
DELETE FROM watch WHERE source = :source AND since > :now;
UPDATE watch SET until = :now WHERE source = :source AND until > :now;

INSERT OR REPLACE INTO watch
SELECT :source, covered.namespace,
       coalesce((SELECT max(since) FROM watch
                 WHERE source = :source AND namespace = covered.namespace AND until >= :now - :max_gap),
                :now),
       :now
FROM (SELECT DISTINCT namespace FROM judged WHERE state IN ('orphan', 'leftover')) AS covered;

-- name: store_lists
SELECT * FROM coverage ORDER BY rowid;

-- name: store_notes
SELECT note FROM (
    SELECT 'not in the dump, so counted as empty: ' || group_concat(name, ', ') AS note
    FROM (SELECT iif(EXISTS (SELECT 1 FROM coverage AS other
                             WHERE kind_name(other.topic) = kind_name(c.topic) AND other.topic <> c.topic),
                     topic, kind_name(topic)) AS name
          FROM coverage AS c WHERE status = 'not-in-dump'))
WHERE note IS NOT NULL
UNION ALL
SELECT 'namespace ' || value || iif(in_scope(value), ' was not found',
                                    ' is left out by the configuration, so it was not scanned')
FROM json_each(:scope, '$.named')
WHERE NOT in_scope(value)
   OR NOT EXISTS (SELECT 1 FROM seen
                  WHERE namespace = value
                    AND (kind, namespace, name) NOT IN (SELECT kind, namespace, name FROM proposed WHERE old_facts IS NULL))
      AND NOT EXISTS (SELECT 1 FROM gap WHERE topic = 'Namespace')
UNION ALL
SELECT * FROM (
    SELECT iif(namespace = '', '', 'in namespace ' || namespace || ', ') || min(why)
    FROM doubt WHERE in_scope(namespace) GROUP BY namespace LIMIT 100);

-- name: store_snapshot
INSERT INTO document (body)
SELECT body FROM (SELECT :policy AS body UNION SELECT :coverage) AS new
WHERE NOT EXISTS (SELECT 1 FROM document WHERE document.body = new.body);

INSERT INTO snapshot
VALUES (:snapshot, :source, :now, NOT EXISTS (SELECT 1 FROM gap WHERE required),
        (SELECT id FROM document WHERE body = :policy),
        (SELECT id FROM document WHERE body = :coverage));

-- name: store_oldest_kept
SELECT min(id) AS oldest FROM snapshot WHERE source = :source AND taken_at >= :now - :keep;

-- name: store_prune
DELETE FROM snapshot WHERE source = :source AND id < :oldest;
DELETE FROM document WHERE id NOT IN (SELECT policy FROM snapshot UNION SELECT coverage FROM snapshot);
DELETE FROM object WHERE last_snapshot < :oldest AND +source = :source;
DELETE FROM verdict WHERE last_snapshot < :oldest AND +source = :source;
DELETE FROM finding WHERE last_snapshot < :oldest AND +source = :source;

DELETE FROM watch
WHERE source = :source AND until < :now - :keep
  AND NOT EXISTS (SELECT 1 FROM verdict
                  WHERE (verdict.source, verdict.namespace) = (watch.source, watch.namespace)
                    AND idle_since <= watch.until);

DELETE FROM set_size
WHERE NOT EXISTS (SELECT 1 FROM object WHERE kind = 'StatefulSet.apps' AND uid = set_uid);
DELETE FROM set_member
WHERE NOT EXISTS (SELECT 1 FROM object WHERE kind = 'StatefulSet.apps' AND uid = set_uid)
  AND NOT EXISTS (SELECT 1 FROM gap WHERE topic = 'StatefulSet.apps');
