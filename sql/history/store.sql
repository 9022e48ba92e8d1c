-- Moves a scan from the working tables into the history, and finds stored snapshots.

-- name: store_position
SELECT coalesce(max(id), 0) + 1 AS snapshot,
       (SELECT taken_at FROM snapshot WHERE source = :source ORDER BY id DESC LIMIT 1) AS previous_at
FROM snapshot;

-- name: store_objects
UPDATE object SET last_snapshot = $snapshot - 1
WHERE last_snapshot IS NULL AND source = $source
  AND NOT EXISTS (SELECT 1 FROM scanned
                  WHERE (scanned.kind, scanned.namespace, scanned.name, scanned.uid, scanned.facts)
                      = (object.kind, object.namespace, object.name, object.uid, object.facts))
  -- Only what was covered can be missing.
  AND (EXISTS (SELECT 1 FROM scanned
               WHERE (scanned.kind, scanned.namespace, scanned.name) = (object.kind, object.namespace, object.name))
       OR in_scope(namespace)
          AND EXISTS (SELECT 1 FROM coverage
                      WHERE topic = object.kind AND coverage.namespace IN ('', object.namespace)
                        AND status <> 'failed'));

INSERT OR IGNORE INTO object
SELECT $source, kind, namespace, name, uid, facts, $snapshot, NULL FROM scanned
-- No later scan or report reads any other. What held a claim is in that claim's verdict.
WHERE +kind IN ('PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'StatefulSet.apps', 'ResourceQuota', 'Deployment.apps')
   OR +kind = 'Pod' AND (namespace, stem) IN (SELECT namespace, name FROM scanned WHERE kind = 'StatefulSet.apps');

-- These change all the time, and only their recent past is read.
DELETE FROM object WHERE last_snapshot = $snapshot - 100 AND +kind IN ('Pod', 'ResourceQuota', 'Deployment.apps');

-- Where the list of claims failed, those last seen are judged, though not shown: a pod that uses
-- one must still restart its idle time.
INSERT OR IGNORE INTO scanned (kind, namespace, name, uid, stem, ordinal, facts)
SELECT kind, o.namespace, name, uid, name_stem(name),
       CAST(substr(name, length(name_stem(name)) + 2) AS INTEGER), facts
FROM coverage_gap CROSS JOIN object AS o ON o.source = $source AND o.kind = coverage_gap.topic AND o.last_snapshot IS NULL
WHERE coverage_gap.topic = 'PersistentVolumeClaim' AND coverage_gap.namespace IN ('', o.namespace) AND in_scope(o.namespace);

-- name: store_verdicts
UPDATE verdict SET last_snapshot = $snapshot - 1
WHERE last_snapshot IS NULL AND source = $source
  AND NOT EXISTS (
      SELECT 1 FROM new_verdict AS j
      WHERE (j.namespace, j.name) = (verdict.namespace, verdict.name)
        AND (j.uid, j.state, j.class, j.reason, j.bytes, j.storage_class, j.created_at, j.contact,
             j.never_bound, j.only_by_name, j.idle_since, j.unused_since, j.holders, j.memory)
         IS (verdict.uid, verdict.state, verdict.class, verdict.reason, verdict.bytes,
             verdict.storage_class, verdict.created_at, verdict.contact, verdict.never_bound,
             verdict.only_by_name, verdict.idle_since, verdict.unused_since, verdict.holders,
             verdict.memory))
  AND in_scope(namespace);

INSERT INTO verdict
SELECT $source, j.*, $now, $snapshot, NULL FROM new_verdict AS j
WHERE NOT EXISTS (SELECT 1 FROM verdict AS v
                  WHERE (v.source, v.namespace, v.name) = ($source, j.namespace, j.name)
                    AND v.last_snapshot IS NULL);

-- name: store_findings
DELETE FROM new_finding
WHERE NOT in_scope(namespace)
   OR EXISTS (SELECT 1 FROM coverage_gap WHERE topic = new_finding.rule AND coverage_gap.namespace IN ('', new_finding.namespace));

UPDATE finding SET last_snapshot = $snapshot - 1
WHERE last_snapshot IS NULL AND source = $source
  AND NOT EXISTS (
      SELECT 1 FROM new_finding AS f
      WHERE (f.rule, f.kind, f.namespace, f.name) = (finding.rule, finding.kind, finding.namespace, finding.name)
        AND (f.subject, f.pending, f.severity, f.cause, f.message, f.advice, f.since, f.details)
         IS (finding.subject, finding.pending, finding.severity, finding.cause, finding.message,
             finding.advice, finding.since, finding.details))
  AND in_scope(namespace)
  AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic = finding.rule AND coverage_gap.namespace IN ('', finding.namespace));

INSERT INTO finding
SELECT $source, f.*, $snapshot, NULL FROM new_finding AS f
WHERE NOT EXISTS (SELECT 1 FROM finding AS old
                  WHERE (old.source, old.namespace, old.name, old.rule, old.kind, old.subject)
                      = ($source, f.namespace, f.name, f.rule, f.kind, f.subject)
                    AND old.last_snapshot IS NULL);

-- name: store_watches
-- After the clock went back, what lies in its future must not be counted twice.
DELETE FROM watch WHERE source = $source AND since > $now;
UPDATE watch SET until = $now WHERE source = $source AND until > $now;

INSERT OR REPLACE INTO watch
SELECT $source, covered.namespace,
       coalesce((SELECT max(since) FROM watch
                 WHERE source = $source AND namespace = covered.namespace AND until >= $now - :max_gap),
                $now),
       $now
FROM (SELECT namespace FROM new_verdict WHERE state IN ('orphan', 'leftover') OR state = 'held' AND idle_since IS NOT NULL
      UNION SELECT namespace FROM volume_verdict WHERE stance = 'retained') AS covered;

-- name: store_lists
SELECT * FROM coverage ORDER BY rowid;

-- name: store_notes
-- A kind matters if it is a common holder of claims, or if something in the dump points to it.
SELECT 'not in the dump, so counted as empty unless its objects show otherwise: '
       || coalesce(named || iif(others, ', and ', ''), '') || iif(others, others || ' less common kinds', '') AS note
FROM (SELECT group_concat(iif(matters, kind_name(topic), NULL), ', ') AS named, sum(NOT matters) AS others
      FROM (SELECT topic,
                   topic IN ('PersistentVolumeClaim', 'PersistentVolume', 'StatefulSet.apps', 'Deployment.apps', 'CronJob.batch',
                             'Notebook.kubeflow.org')
                   OR topic IN (SELECT controller_kind FROM scanned WHERE controller IS NOT NULL
                                UNION SELECT used_kind FROM template_reference
                                UNION SELECT 'PriorityClass.scheduling.k8s.io' FROM priority_class_reference) AS matters
            FROM undumped))
WHERE others IS NOT NULL
UNION ALL
SELECT 'skipped, as they hold no Kubernetes object: ' || (SELECT group_concat(path, ', ') FROM (SELECT path FROM skipped_file ORDER BY path NOT LIKE '%error%', rowid LIMIT 50))
       || iif(files > 50, ', and ' || (files - 50) || ' more files', '')
       || iif(errors, '. If those errors mean that pods or workloads are missing, their PVCs look unused', '')
FROM (SELECT count(*) AS files, sum(path LIKE '%error%.json') AS errors FROM skipped_file) WHERE files > 0
UNION ALL
SELECT 'nothing is deleted or purged unattended while these kinds cannot be searched for PVCs: '
       || group_concat(kinds || ' (' || error || ')', '; ')
       || iif($source = 'dump', '. Dump them again', '. Allow listing them (stranded doctor --rbac scan prints the rules)')
       || ', or add them to search.ignore'
       || coalesce('. Among the rules to add to a ClusterRole: '
                   || (SELECT group_concat(rule, ', ')
                       FROM (SELECT DISTINCT rule FROM failed_search WHERE may_name_claim AND rule IS NOT NULL
                             ORDER BY kind NOT GLOB '*.k8s.io', kind LIMIT 5)), '')
FROM (SELECT group_concat(kind, ', ') AS kinds, error
      FROM (SELECT kind, substr(min(error), 1, 200) AS error FROM failed_search AS f
            WHERE may_name_claim AND kind <> 'prometheus' OR 'search:' || f.kind IN (SELECT value FROM judged, json_each(kinds))
            GROUP BY kind)
      GROUP BY error)
GROUP BY TRUE
UNION ALL
SELECT 'the scan before this one is longer ago than volumes.maxGap, so that time does not count toward a grace period, and any notice starts again; '
       || 'scan more often, or raise volumes.maxGap'
WHERE (SELECT taken_at FROM snapshot WHERE source = $source ORDER BY id DESC LIMIT 1) < $now - :max_gap
  AND EXISTS (SELECT 1 FROM new_verdict WHERE idle_since < $now)
UNION ALL
SELECT * FROM (SELECT text FROM note ORDER BY rowid LIMIT 100)
UNION ALL
SELECT 'the PVCs of the JupyterHub in namespace ' || namespace || ' stay protected: ' || problem FROM hub
WHERE problem IS NOT NULL
UNION ALL
SELECT 'namespace ' || value || iif(in_scope(value), ' was not found',
                                    ' is left out by the configuration, so it was not scanned')
FROM json_each(:named)
WHERE NOT in_scope(value)
   OR NOT EXISTS (SELECT 1 FROM scanned
                  WHERE namespace = value
                    AND (kind, namespace, name) NOT IN (SELECT kind, namespace, name FROM proposed WHERE old_facts IS NULL))
      AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'Namespace')
UNION ALL
SELECT * FROM (
    SELECT iif(namespace = '', '', 'in namespace ' || namespace || ', ') || min(why)
    FROM unreadable_object WHERE in_scope(namespace) GROUP BY namespace LIMIT 100);

-- name: store_snapshot
INSERT INTO document (body)
SELECT body FROM (SELECT :policy AS body UNION SELECT :coverage) AS new
WHERE NOT EXISTS (SELECT 1 FROM document WHERE document.body = new.body);

INSERT INTO snapshot
VALUES ($snapshot, $source, $now, NOT EXISTS (SELECT 1 FROM coverage_gap WHERE required),
        (SELECT id FROM document WHERE body = :policy),
        (SELECT id FROM document WHERE body = :coverage));

-- name: store_prune
-- What no longer bears on any object that exists.
DELETE FROM watch
WHERE source = $source AND until < $now - :keep
  AND NOT EXISTS (SELECT 1 FROM verdict
                  WHERE (verdict.source, verdict.namespace) = (watch.source, watch.namespace)
                    AND idle_since <= watch.until)
  AND namespace NOT IN (SELECT namespace FROM volume_verdict WHERE stance = 'retained');

DELETE FROM set_size
WHERE source = $source AND NOT EXISTS (SELECT 1 FROM object WHERE kind = 'StatefulSet.apps' AND uid = set_uid)
  AND set_uid NOT IN (SELECT uid FROM object WHERE (source, kind) = ($source, 'Deployment.apps') AND last_snapshot IS NULL);
DELETE FROM set_member
WHERE source = $source AND NOT EXISTS (SELECT 1 FROM object WHERE kind = 'StatefulSet.apps' AND uid = set_uid)
  AND set_uid NOT IN (SELECT uid FROM object WHERE (source, kind) = ($source, 'Deployment.apps') AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'StatefulSet.apps');

-- name: store_find
SELECT s.id, s.source, s.taken_at, s.complete, policy.body AS policy, coverage.body AS coverage,
       (SELECT taken_at FROM snapshot WHERE source = s.source ORDER BY id LIMIT 1) AS observed_since
FROM snapshot AS s
JOIN document AS policy ON policy.id = s.policy
JOIN document AS coverage ON coverage.id = s.coverage
WHERE s.id = coalesce(nullif(:id, 0), (SELECT max(id) FROM snapshot));

-- name: store_span
SELECT min(id) AS first, max(id) AS last FROM snapshot;

-- name: store_coverages
SELECT s.id, d.body AS coverage
FROM snapshot AS s JOIN document AS d ON d.id = s.coverage
WHERE s.source = (SELECT source FROM snapshot ORDER BY id DESC LIMIT 1)
ORDER BY s.id DESC;

-- name: store_checked
SELECT json_group_array(json_object('kind', kind_name(kind), 'namespace', nullif(namespace, ''), 'name', name)) AS objects
FROM (SELECT * FROM proposed ORDER BY rowid);

-- name: store_unsearched
SELECT count(DISTINCT kind) AS kinds FROM failed_search WHERE may_name_claim AND kind <> 'prometheus';
