-- What scans saw of each quarantine.

-- name: quarantine_track
-- The volumes that this database put in quarantine, and those that any other did.
INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT $source, pv, pvc_uid FROM entry WHERE $source = 'cluster' AND outcome = 'done' AND effect IS NULL AND leads_to = 'quarantined'
UNION ALL
SELECT $source, name, quarantine_uid FROM kept WHERE quarantine_uid IS NOT NULL;

UPDATE quarantine AS q
SET seen_released = seen_released OR v.phase <> 'Bound' IS TRUE, seen_rebound = seen_rebound OR v.claim_uid <> q.claim_uid IS TRUE,
    facts = iif(v.quarantine_uid = q.claim_uid, v.facts, q.facts), ended_at = NULL,
    fate = CASE WHEN v.is_content AND v.deleted IS NOT NULL THEN 'purged' WHEN v.quarantine_uid = q.claim_uid THEN NULL
                WHEN v.claim_uid = q.claim_uid AND v.phase <> 'Bound' AND v.reclaim_policy = 'Delete' THEN 'purged' ELSE 'left' END
FROM kept AS v WHERE source = $source AND v.name = volume;

UPDATE quarantine SET pause = coalesce(pause, 'unknown')
WHERE source = $source AND EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'PersistentVolume');

-- One that another database put in quarantine, and that is gone after its date and a gap in the scans, was most likely purged by that.
UPDATE quarantine AS q
SET ended_at = $now,
    facts = coalesce(facts, (SELECT facts FROM stored_pv WHERE last_snapshot = $snapshot - 1 AND (+source, +name) = ($source, q.volume))),
    fate = coalesce(fate,
        (SELECT iif(leads_to = 'purging', 'purged', 'left') FROM entry
         WHERE (pv, pvc_uid) = (q.volume, q.claim_uid) AND leads_to IN ('purging', 'wanted') AND (outcome = 'done' OR attempted OR outcome = 'intended')),
        (SELECT 'purged' FROM past_quarantine WHERE (source, name, recorded_uid) = (q.source, q.volume, q.claim_uid)
           AND seen_at < $now - :max_gap AND q.pause IS NULL AND quarantine_held_at IS NULL
           AND coalesce(quarantine_released_at, quarantine_at) + coalesce(quarantine_seconds, 0) + coalesce(quarantine_paused_seconds, 0) <= $now
           AND q.claim_uid NOT IN (SELECT pvc_uid FROM entry WHERE (leads_to, outcome, named) = ('quarantined', 'done', FALSE))),
        'lost')
WHERE source = $source AND ended_at IS NULL AND NOT EXISTS (SELECT 1 FROM kept WHERE name = q.volume)
  AND (EXISTS (SELECT 1 FROM search_coverage WHERE kind = 'VolumeSnapshotContent.snapshot.storage.k8s.io' AND error IS NULL)
       OR NOT EXISTS (SELECT 1 FROM past_quarantine WHERE (source, name) = (q.source, q.volume) AND is_content))
  AND EXISTS (SELECT 1 FROM coverage WHERE (topic, status) = ('PersistentVolume', 'listed'));

-- A volume outside the scope is not judged, but a claim that asks for it may be inside.
UPDATE quarantine AS q SET recorded_at = coalesce(v.quarantine_at, 0), void_through = max($now - 1, coalesce(v.quarantine_released_at, 0))
FROM pv AS v
WHERE source = $source AND v.name = q.volume AND q.claim_uid = v.quarantine_uid AND NOT in_scope(v.quarantine_namespace)
  AND EXISTS (SELECT 1 FROM volume_request AS r WHERE r.volume = v.name AND r.uid <> q.claim_uid);

-- name: quarantine_prune
-- A volume that was lost is reported for 30 days. A Hub's user may be back at any time, and then needs a claim of the old name.
DELETE FROM quarantine AS q
WHERE source = $source AND ended_at IS NOT NULL AND NOT (fate IS 'lost' AND ended_at > $now - 30 * 86400)
  AND NOT EXISTS (SELECT 1 FROM past_quarantine AS p
                  WHERE (p.source, p.name, p.recorded_uid) = (q.source, q.volume, q.claim_uid) AND wants IS NOT NULL AND fate <> 'left'
                    AND NOT EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (p.quarantine_namespace, p.quarantine_name)))
  AND NOT EXISTS (SELECT 1 FROM entry WHERE uid = q.claim_uid AND leads_to = 'quarantined' AND effect IS NULL);
