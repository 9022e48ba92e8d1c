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
SELECT j.*, json_extract(w.facts, '$.stopped') AS workspace_stopped, instr(c.facts, '"owners":') AS owned
FROM new_verdict AS j
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', j.namespace, j.name)
LEFT JOIN workspace AS w ON (w.kind, w.namespace, w.name)
                          = (json_extract(memory, '$.owner.kind'), j.namespace, json_extract(memory, '$.owner.name'))
WHERE unused_since IS NOT NULL AND (state = 'protected' OR state = 'held' AND holders <> '[]');

-- name: findings_terminating_claims
SELECT c.namespace, c.name, c.uid, c.facts, json_extract(j.memory, '$.policy') AS policy,
       (SELECT json_group_array(name) FROM (
            SELECT DISTINCT name FROM hold WHERE claim = c.id AND json_extract(pod, '$.scheduled')
            ORDER BY name LIMIT 10)) AS pods
FROM new_verdict AS j
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.state = 'terminating';

-- name: findings_released_volumes
SELECT coalesce(json_extract(facts, '$.claim.namespace'), '') AS namespace, name, uid, facts,
       (SELECT min(claim) FROM volume_request AS r WHERE r.volume = name AND r.uid IS NOT json_extract(facts, '$.claim.uid'))
           AS requested_by
FROM scanned
WHERE kind = 'PersistentVolume' AND json_extract(facts, '$.phase') IN ('Released', 'Failed')
  AND in_scope(json_extract(facts, '$.claim.namespace'));

-- name: findings_events
SELECT reason, coalesce(message, '') AS message, first_at FROM event
WHERE (namespace, name, kind) = (:namespace, :name, :kind)
  AND (uid IS NULL OR uid = :uid OR instr(:uid, '/'))
ORDER BY last_at DESC, rowid DESC LIMIT 100;
