-- name: findings_create
CREATE TABLE found (
    rule TEXT, kind TEXT, namespace TEXT, name TEXT, subject TEXT, pending INTEGER, severity TEXT,
    cause TEXT, message TEXT, advice TEXT, since INTEGER, details TEXT
);
CREATE INDEX found_on ON found (namespace, name, rule);

-- name: findings_skip
INSERT INTO coverage (topic, namespace, status)
SELECT DISTINCT :rule, namespace, 'skipped' FROM gap
WHERE topic IN (SELECT value FROM json_each(:needs)) AND namespace <> '*';

-- name: findings_earlier
SELECT since FROM finding
WHERE (source, namespace, name, rule, subject) = (:source, :namespace, :name, :rule, :subject)
  AND last_snapshot IS NULL;

-- name: findings_add
INSERT INTO found
VALUES (:rule, :kind, :namespace, :name, :subject, :pending IS NOT NULL, :severity, :cause, :message,
        :advice, :since, coalesce(:details, '{}'));

-- name: findings_depended_on
UPDATE coverage SET required = 1 WHERE topic = :kind AND status = 'failed' RETURNING topic;

-- name: findings_claims_in_state
SELECT namespace, name, uid, reason, bytes, storage_class AS storageClass, contact, idle_since
FROM judged WHERE state = :state;

-- name: findings_idle_claims
SELECT namespace, name, uid, reason, bytes, storage_class AS storageClass, contact, unused_since
FROM judged
WHERE state IN ('held', 'protected') AND unused_since <= :now - :grace
  -- Youth alone is no holder.
  AND (state = 'protected' OR holders <> '[]');

-- name: findings_terminating_claims
SELECT c.namespace, c.name, c.uid, c.facts AS facts_json,
       (SELECT json_group_array(name) FROM (
            SELECT DISTINCT name FROM hold WHERE claim = c.id AND json_extract(pod, '$.scheduled')
            ORDER BY name LIMIT 10)) AS pods_json
FROM judged AS j
CROSS JOIN seen AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.state = 'terminating';

-- name: findings_released_volumes
SELECT coalesce(json_extract(facts, '$.claim.namespace'), '') AS namespace, name, uid, facts AS facts_json
FROM seen
WHERE kind = 'PersistentVolume' AND json_extract(facts, '$.phase') IN ('Released', 'Failed')
  AND in_scope(json_extract(facts, '$.claim.namespace'));

-- name: findings_events
SELECT reason, message, first_at FROM event
WHERE (namespace, name, kind) = (:namespace, :name, :kind)
  AND (uid IS NULL OR uid = :uid OR instr(:uid, '/'))
ORDER BY last_at DESC, rowid DESC LIMIT 100;

-- name: findings_skipped
SELECT 1 FROM gap WHERE topic = :rule AND namespace IN ('', :namespace);
