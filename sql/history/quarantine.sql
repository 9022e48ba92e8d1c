-- What scans saw of each quarantine.

-- name: quarantine_track
-- The volumes that this database put in quarantine, and those that any other did.
INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT $source, json_extract(details, '$.volume'), uid FROM journal
WHERE $source = 'cluster' AND action = 'delete-volume' AND outcome = 'done' AND effect IS NULL;

INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT $source, name, json_extract(facts, '$.quarantine.uid') FROM scanned
WHERE kind = 'PersistentVolume' AND instr(facts, '"quarantine":{"namespace":');

UPDATE quarantine
SET seen_released = seen_released OR json_extract(v.facts, '$.phase') <> 'Bound' IS TRUE,
    seen_rebound = seen_rebound OR json_extract(v.facts, '$.claim.uid') <> claim_uid IS TRUE
FROM scanned AS v
WHERE source = $source AND (v.kind, v.namespace, v.name) = ('PersistentVolume', '', volume);

-- A volume outside the scope is not judged, but a claim that asks for it may be inside.
UPDATE quarantine
SET recorded_at = coalesce(json_extract(v.facts, '$.quarantine.at'), 0),
    void_through = max($now - 1, coalesce(json_extract(v.facts, '$.quarantine.releasedAt'), 0))
FROM scanned AS v
WHERE source = $source AND (v.kind, v.namespace, v.name) = ('PersistentVolume', '', volume)
  AND claim_uid = json_extract(v.facts, '$.quarantine.uid') AND NOT in_scope(json_extract(v.facts, '$.quarantine.namespace'))
  AND EXISTS (SELECT 1 FROM volume_request AS r WHERE r.volume = v.name AND r.uid <> claim_uid);

-- name: quarantine_prune
DELETE FROM quarantine
WHERE source = $source
  AND NOT EXISTS (SELECT 1 FROM object
                  WHERE (source, kind, namespace, name) = ($source, 'PersistentVolume', '', volume) AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM journal WHERE (uid, action) = (claim_uid, 'delete-volume') AND effect IS NULL);
