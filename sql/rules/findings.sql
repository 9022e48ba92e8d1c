-- name: findings_declare
INSERT INTO volume_rule VALUES (:rule);

-- name: findings_skip
INSERT INTO coverage (topic, namespace, status)
SELECT DISTINCT :rule, namespace, 'skipped' FROM coverage_gap
WHERE topic IN (SELECT value FROM json_each(:needs)) AND namespace <> '*'
  AND namespace NOT IN (SELECT namespace FROM coverage WHERE topic = :rule);

-- name: findings_earlier
SELECT since FROM finding
WHERE (source, namespace, name, rule, subject) = ($source, :namespace, :name, :rule, :uid || ' ' || coalesce(:part, ''))
  AND last_snapshot IS NULL AND since IS NOT NULL LIMIT 1;

-- name: findings_add
INSERT INTO new_finding
VALUES (:rule, :kind, :namespace, :name, :uid || ' ' || coalesce(:part, ''), :pending, :severity, :cause, :message,
        :advice, :since, coalesce(:details, '{}'));

-- name: findings_orphans
SELECT * FROM unheld_claim WHERE state = 'orphan';

-- name: findings_leftovers
SELECT * FROM unheld_claim WHERE state = 'leftover';

-- name: findings_unused_claims
-- Youth alone is no holder.
SELECT j.*, w.stopped AS workspace_stopped, c.owners IS NOT NULL AS owned
FROM new_verdict AS j
CROSS JOIN pvc AS c ON (c.namespace, c.name) = (j.namespace, j.name)
CROSS JOIN judged AS m ON (m.namespace, m.name) = (j.namespace, j.name)
LEFT JOIN workspace AS w ON (w.kind, w.namespace, w.name) = (m.owner_kind, j.namespace, m.owner_name)
WHERE unused_since IS NOT NULL AND (state = 'protected' OR state = 'held' AND holders <> '[]');

-- name: findings_terminating_claims
SELECT c.namespace, c.name, c.uid, c.facts, (SELECT policy FROM judged WHERE (namespace, name) = (j.namespace, j.name)) AS policy,
       (SELECT json_group_array(name) FROM (
            SELECT DISTINCT name FROM pod_hold WHERE claim = c.id AND scheduled
            ORDER BY name LIMIT 10)) AS pods
FROM new_verdict AS j
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.state = 'terminating';

-- name: findings_released_volumes
SELECT coalesce(claim_namespace, '') AS namespace, name, uid, facts,
       (SELECT min(r.claim) FROM volume_request AS r WHERE r.volume = pv.name AND r.uid IS NOT pv.claim_uid) AS requested_by,
       (SELECT message FROM event WHERE (namespace, name, kind, reason) = ('', pv.name, 'PersistentVolume', 'VolumeFailedDelete')
        ORDER BY last_at DESC) AS failure
FROM pv WHERE phase IN ('Released', 'Failed') AND in_scope(claim_namespace);

-- name: findings_lost_volumes
SELECT coalesce(claim_namespace, '') AS namespace, name, recorded_uid AS uid, facts, ended_at FROM past_quarantine
WHERE (source, fate) = ($source, 'lost') AND facts IS NOT NULL AND ended_at > $now - 30 * 86400 AND in_scope(claim_namespace);

-- name: findings_events
SELECT reason, coalesce(message, '') AS message, first_at FROM event
WHERE (namespace, name, kind) = (:namespace, :name, :kind)
  AND (uid IS NULL OR uid = :uid OR instr(:uid, '/'))
ORDER BY last_at DESC, rowid DESC LIMIT 100;
