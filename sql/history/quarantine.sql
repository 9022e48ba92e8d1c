-- What scans saw of each quarantine.

-- name: quarantine_track
-- The volumes that this database put in quarantine, and those that any other did.
INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT $source, pv, pvc_uid FROM entry WHERE $source = 'cluster' AND outcome = 'done' AND effect IS NULL AND leads_to = 'quarantined'
UNION ALL
SELECT $source, name, quarantine_uid FROM pv WHERE quarantine_uid IS NOT NULL;

UPDATE quarantine AS q
SET seen_released = seen_released OR v.phase <> 'Bound' IS TRUE, seen_rebound = seen_rebound OR v.claim_uid <> q.claim_uid IS TRUE
FROM pv AS v WHERE source = $source AND v.name = volume;

-- A volume outside the scope is not judged, but a claim that asks for it may be inside.
UPDATE quarantine AS q SET recorded_at = coalesce(v.quarantine_at, 0), void_through = max($now - 1, coalesce(v.quarantine_released_at, 0))
FROM pv AS v
WHERE source = $source AND v.name = q.volume AND q.claim_uid = v.quarantine_uid AND NOT in_scope(v.quarantine_namespace)
  AND EXISTS (SELECT 1 FROM volume_request AS r WHERE r.volume = v.name AND r.uid <> q.claim_uid);

-- name: quarantine_prune
DELETE FROM quarantine AS q
WHERE source = $source
  AND NOT EXISTS (SELECT 1 FROM stored_pv WHERE (source, name) = ($source, q.volume) AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM entry WHERE uid = q.claim_uid AND leads_to = 'quarantined' AND effect IS NULL);
