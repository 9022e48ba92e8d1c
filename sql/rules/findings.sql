-- name: findings_declare
INSERT INTO volume_rule VALUES (:rule);

-- name: findings_skip
INSERT INTO coverage (topic, namespace, status)
SELECT DISTINCT :rule, namespace, 'skipped' FROM (SELECT topic, namespace FROM coverage_gap UNION SELECT kind, namespace FROM failed_search)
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
            ORDER BY name LIMIT 10)) AS pods,
       (SELECT min(name) FROM vs WHERE (namespace, source) = (j.namespace, j.name) AND NOT ready) AS snapshot
FROM new_verdict AS j
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.state = 'terminating';

-- name: findings_released_volumes
SELECT coalesce(claim_namespace, '') AS namespace, name, uid, facts,
       (SELECT min(r.claim) FROM volume_request AS r WHERE r.volume = pv.name AND r.uid IS NOT pv.claim_uid) AS requested_by,
       (SELECT message FROM event WHERE (namespace, name, kind, reason) = ('', pv.name, 'PersistentVolume', 'VolumeFailedDelete')
        ORDER BY last_at DESC) AS failure
FROM pv WHERE phase IN ('Released', 'Failed') AND in_scope(claim_namespace);

-- name: findings_available_volumes
SELECT '' AS namespace, name, uid, facts FROM pv
WHERE provisioned AND claim_name IS NULL AND quarantine_uid IS NULL AND name NOT IN (SELECT volume FROM volume_request)
  AND NOT EXISTS (SELECT 1 FROM coverage WHERE topic = 'PersistentVolumeClaim' AND namespace <> '');

-- name: findings_contents
SELECT claim_namespace AS namespace, name, uid, facts FROM kept
WHERE kind = 'VolumeSnapshotContent.snapshot.storage.k8s.io' AND is_content AND in_scope(claim_namespace);

-- name: findings_snapshots
SELECT s.namespace, s.name, s.uid, s.facts, FALSE AS is_content, s.source IS NOT NULL AND j.uid IS NULL AS source_is_gone, j.storage_class,
       coalesce(j.contact, (SELECT owner FROM space WHERE name = s.namespace)) AS contact
FROM vs AS s LEFT JOIN new_verdict AS j ON (j.namespace, j.name) = (s.namespace, s.source)
WHERE s.deleted IS NULL AND in_scope(s.namespace)
  AND NOT (s.own AND (j.uid IS NOT NULL OR s.source IS NULL OR EXISTS (SELECT 1 FROM vs_content WHERE name = s.content AND recorded)))
UNION ALL
SELECT coalesce(reference_namespace, ''), name, uid, facts, TRUE, TRUE, NULL, NULL FROM vs_content AS c
WHERE retained AND NOT recorded AND deleted IS NULL AND in_scope(reference_namespace)
  AND NOT EXISTS (SELECT 1 FROM vs WHERE (namespace, name) = (c.reference_namespace, c.reference_name) AND coalesce(content, c.name) = c.name);

-- name: findings_lost_volumes
SELECT coalesce(claim_namespace, '') AS namespace, name, recorded_uid AS uid, facts, ended_at FROM past_quarantine
WHERE (source, fate) = ($source, 'lost') AND facts IS NOT NULL AND ended_at > $now - 30 * 86400 AND in_scope(claim_namespace);

-- name: findings_events
SELECT reason, coalesce(message, '') AS message, first_at FROM event
WHERE (namespace, name, kind) = (:namespace, :name, :kind)
  AND (uid IS NULL OR uid = :uid OR instr(:uid, '/'))
ORDER BY last_at DESC, rowid DESC LIMIT 100;

-- name: findings_measured_claims
SELECT v.* FROM usage AS u CROSS JOIN new_verdict AS v USING (namespace, name) CROSS JOIN judged USING (namespace, name) WHERE usage_capacity;
