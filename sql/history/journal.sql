-- The journal of actions, and what later scans saw come of them.

-- name: journal_declare
INSERT INTO action_type VALUES (:name, :leads_to, :spends, :ends_finding, :quiet, :settle IS NOT NULL);

-- name: journal_intend
INSERT INTO journal (at, snapshot, action, kind, namespace, name, uid, outcome, reason, details)
VALUES (:at, nullif(:snapshot, 0), :action, :kind, :namespace, :name, :uid, 'intended', :reason, :details)
RETURNING id;

-- name: journal_conclude
UPDATE journal SET outcome = :outcome, reason = :reason, details = :details, uid = :uid WHERE id = :entry;

-- name: journal_find_open
-- A scan holds the lock, so an intent that is still open is that of a run which was killed.
INSERT INTO open_action
SELECT id, action, kind, namespace, name, uid, NULL, NULL FROM entry AS j
WHERE $source = 'cluster' AND effect IS NULL AND in_scope(namespace)
  AND (outcome = 'intended'
       OR action IN (SELECT name FROM action_type WHERE settles) AND (outcome = 'done' OR outcome = 'failed' AND attempted))
  AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic IN ('PersistentVolumeClaim', 'PersistentVolume', 'Pod', 'StatefulSet.apps')
                                      AND coverage_gap.namespace IN ('', j.namespace));

-- name: journal_settle
UPDATE journal SET outcome = 'done', reason = reason || ' (a later scan shows that it went through)'
WHERE id IN (SELECT id FROM open_action WHERE went_through) AND outcome <> 'done';
UPDATE journal SET outcome = 'failed', reason = 'the run was interrupted'
WHERE id IN (SELECT id FROM open_action) AND outcome = 'intended';
UPDATE journal SET effect_snapshot = $snapshot, effect = iif(outcome = 'done', f.effect, 'none')
FROM open_action AS f WHERE f.id = journal.id AND (outcome <> 'done' OR f.effect IS NOT NULL);

-- name: journal_prune
-- What could hold back an action stays: the last day for the limits, a volume that vanished, and
-- the warnings and reverts of objects that still exist.
DELETE FROM journal WHERE id IN (
    SELECT id FROM entry AS j
    WHERE $source = 'cluster' AND at < $now - max(:keep, 2 * 86400) AND effect IS NOT 'the volume vanished'
      AND NOT (leads_to IS 'quarantined' AND outcome = 'done' AND effect IS NULL)
      AND NOT ((leads_to IS 'warned' OR spends IS 'reverts')
               AND EXISTS (SELECT 1 FROM object
                           WHERE (source, kind, namespace, name, uid)
                               = ('cluster', kind_id(j.kind), iif(j.kind = 'PersistentVolume', '', j.namespace), j.name, j.uid)
                             AND last_snapshot IS NULL)));

DELETE FROM refused_address WHERE $source = 'cluster' AND at < $now - max(:keep, 2 * 86400);

-- name: journal_notes
SELECT CASE WHEN effect = 'the volume vanished'
            THEN 'PersistentVolume ' || volume || ' vanished in spite of Retain, so claims of its storage class now go only by name, until it has the annotation stranded/trust-retain=true'
            ELSE 'the revert of ' || kind || ' ' || namespace || '/' || name || ' at '
                 || strftime('%Y-%m-%dT%H:%M:%SZ', at, 'unixepoch') || coalesce(': ' || effect, ' was accepted, but has not taken effect')
       END AS note
FROM entry
WHERE $source = 'cluster' AND outcome = 'done' AND in_scope(namespace)
  AND (spends = 'reverts' AND (effect IS NULL OR effect_snapshot = $snapshot)
       OR effect = 'the volume vanished' AND effect_snapshot = $snapshot)
ORDER BY id;

-- name: journal_read
SELECT *, NULL AS leaves FROM journal
WHERE :snapshot IN (0, snapshot) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)))
ORDER BY id;

-- name: journal_read_of_claim
SELECT at, action, kind, namespace, name, uid, outcome, reason, effect, details,
       iif(leads_to = 'quarantined' AND (never_bound OR kind = 'PersistentVolumeClaim' AND effect IS NOT NULL)
           OR leads_to = 'purging' AND effect IS NOT NULL, 'gone', leads_to) AS leaves
FROM entry WHERE namespace = :namespace AND (kind = 'PersistentVolumeClaim' AND name = :name OR claim = :name)
ORDER BY id;
