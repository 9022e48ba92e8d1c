-- The journal of actions, and what later scans saw come of them.

-- name: journal_intend
INSERT INTO journal (at, snapshot, action, kind, namespace, name, uid, outcome, reason, details)
VALUES (:at, nullif(:snapshot, 0), :action, :kind, :namespace, :name, :uid, 'intended', :reason, :details);

-- name: journal_conclude
UPDATE journal SET outcome = :outcome, reason = :reason, details = :details
WHERE id = (SELECT max(id) FROM journal);

-- name: journal_find_open
-- A scan holds the lock, so an intent that is still open is that of a run which was killed.
INSERT INTO open_action
SELECT j.id, j.uid, j.action, j.outcome, j.at, j.details, target.facts,
       (SELECT facts FROM scanned WHERE (kind, namespace, name) = ('PersistentVolume', '', json_extract(j.details, '$.volume')))
           AS volume
FROM journal AS j
LEFT JOIN scanned AS target
       ON (target.kind, target.namespace, target.name, target.uid)
        = (kind_id(j.kind), iif(j.kind = 'PersistentVolume', '', j.namespace), j.name, j.uid)
WHERE $source = 'cluster' AND j.effect IS NULL AND in_scope(j.namespace)
  AND (j.outcome = 'intended'
       OR (j.outcome = 'done' OR j.outcome = 'failed' AND json_extract(j.details, '$.attempted'))
          AND j.action IN ('delete-volume', 'revert-scale-out', 'revert-resize')
       OR j.outcome = 'failed' AND j.action IN ('purge-volume', 'quarantine-volume') AND json_extract(j.details, '$.attempted'))
  AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic IN ('PersistentVolumeClaim', 'PersistentVolume', 'Pod', 'StatefulSet.apps')
                                      AND coverage_gap.namespace IN ('', j.namespace));

-- name: journal_settle_outcomes
UPDATE journal SET outcome = 'done', reason = reason || ' (a later scan shows that it went through)'
FROM open_action AS f
WHERE f.id = journal.id AND f.outcome <> 'done' AND CASE f.action
    WHEN 'delete-volume' THEN f.facts IS NULL OR json_extract(f.facts, '$.deleted') IS NOT NULL
    WHEN 'purge-volume' THEN json_extract(f.facts, '$.quarantine.uid') IS NULL
    WHEN 'quarantine-volume' THEN json_extract(f.facts, '$.quarantine.overrideRetain') IS NOT NULL
    WHEN 'revert-scale-out' THEN json_extract(f.details, '$.revertTo') >= coalesce(
        (SELECT replicas FROM scaler
         WHERE (scaler.uid, pointer) = (json_extract(f.details, '$.drivenBy.uid'), json_extract(f.details, '$.drivenBy.pointer'))),
        json_extract(f.facts, '$.replicas'))
    WHEN 'revert-resize' THEN json_extract(f.facts, '$.resize') IS NULL
    WHEN 'undo-revert' THEN EXISTS (
        SELECT 1 FROM scaler
        WHERE (scaler.uid, pointer, replicas) = (json_extract(f.details, '$.drivenBy.uid'), json_extract(f.details, '$.drivenBy.pointer'),
                                                 json_extract(f.details, '$.revertTo')))
    END;
UPDATE journal SET outcome = 'failed', reason = 'the run was interrupted'
WHERE id IN (SELECT id FROM open_action) AND outcome = 'intended';

-- name: journal_settle_effects
UPDATE journal SET effect_snapshot = $snapshot, effect = CASE
    WHEN journal.outcome <> 'done' THEN 'none'
    WHEN f.action IN ('undo-revert', 'quarantine-volume') THEN 'took effect'
    WHEN f.action = 'revert-resize' THEN iif(json_extract(f.facts, '$.resize') IS NULL, 'took effect', NULL)
    WHEN f.action = 'revert-scale-out' THEN CASE
        WHEN f.facts IS NULL THEN 'the set is gone'
        WHEN EXISTS (SELECT 1 FROM scaler
                     WHERE (scaler.uid, pointer) = (json_extract(f.details, '$.drivenBy.uid'), json_extract(f.details, '$.drivenBy.pointer'))
                       AND replicas > json_extract(f.details, '$.revertTo')) THEN 'was undone'
        WHEN json_extract(f.facts, '$.replicas') > json_extract(f.details, '$.revertTo')
            THEN iif(json_extract(f.facts, '$.generation') > json_extract(f.details, '$.setGeneration'), 'was undone', NULL)
        WHEN NOT EXISTS (SELECT 1 FROM scanned
                         WHERE (kind, namespace, stem) = ('Pod', journal.namespace, journal.name)
                           AND ordinal >= json_extract(f.details, '$.ordinal')) THEN 'took effect'
        END
    WHEN json_extract(f.details, '$.volume') IS NULL THEN 'the claim is gone'
    WHEN f.volume IS NULL THEN iif(
        f.at + :quarantine > $now
        -- Storage that ignores Retain takes the volume away with its claim. Later, anyone may have.
        AND NOT EXISTS (SELECT 1 FROM quarantine WHERE (source, claim_uid) = ('cluster', f.uid) AND seen_released)
        AND NOT EXISTS (SELECT 1 FROM journal AS later
                        WHERE later.id > f.id AND later.name = json_extract(f.details, '$.volume')
                          AND json_extract(later.details, '$.seenReleased'))
        AND NOT EXISTS (SELECT 1 FROM journal AS later
                        WHERE later.id > f.id AND later.outcome IN ('done', 'failed')
                          AND json_extract(f.details, '$.volume') = CASE later.action
                              WHEN 'purge-volume' THEN later.name
                              WHEN 'restore-volume' THEN iif(later.outcome = 'done', json_extract(later.details, '$.volume'), NULL) END),
        'the volume vanished', 'the volume is gone')
    WHEN json_extract(f.volume, '$.quarantine.uid') IS NULL THEN 'the quarantine is over'
    END
FROM open_action AS f WHERE f.id = journal.id;

-- name: journal_prune
-- What could hold back an action stays: the last day for the limits, a volume that vanished, and
-- the warnings and reverts of objects that still exist.
DELETE FROM journal
WHERE $source = 'cluster' AND at < $now - max(:keep, 2 * 86400) AND effect IS NOT 'the volume vanished'
  AND NOT (action = 'delete-volume' AND outcome = 'done' AND effect IS NULL)
  AND NOT (action IN ('warn-volume', 'revert-scale-out')
           AND EXISTS (SELECT 1 FROM object
                       WHERE source = 'cluster' AND kind = kind_id(journal.kind)
                         AND (namespace, name, uid)
                           = (iif(journal.kind = 'PersistentVolume', '', journal.namespace), journal.name, journal.uid)
                         AND last_snapshot IS NULL));

-- name: journal_notes
SELECT CASE WHEN effect = 'the volume vanished'
            THEN 'PersistentVolume ' || json_extract(details, '$.volume') || ' vanished in spite of Retain, so claims of its storage class now go only by name, until it has the annotation stranded/trust-retain=true'
            ELSE 'the revert of ' || kind || ' ' || namespace || '/' || name || ' at '
                 || strftime('%Y-%m-%dT%H:%M:%SZ', at, 'unixepoch') || coalesce(': ' || effect, ' was accepted, but has not taken effect')
       END AS note
FROM journal
WHERE $source = 'cluster' AND outcome = 'done' AND in_scope(namespace)
  AND (action IN ('revert-scale-out', 'revert-resize') AND (effect IS NULL OR effect_snapshot = $snapshot)
       OR effect = 'the volume vanished' AND effect_snapshot = $snapshot)
ORDER BY id;

-- name: journal_read
SELECT * FROM journal
WHERE :snapshot IN (0, snapshot) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)))
ORDER BY id;

-- name: journal_read_of_claim
SELECT * FROM journal
WHERE namespace = :namespace AND (kind = 'PersistentVolumeClaim' AND name = :name OR json_extract(details, '$.claim') = :name)
ORDER BY id;
