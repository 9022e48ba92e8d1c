-- The plan is made from the stored result (shown_volume, shown_finding), its objects and the journal.

-- name: plan_add
INSERT INTO shown_action (action, kind, namespace, name, uid, outcome, reason, held_by, due_at, details)
VALUES (:action, :kind, :namespace, :name, :uid, :outcome, :reason, :held_by, :due_at, coalesce(:details, '{}'));

-- name: plan_spent
-- A write that failed may have gone through, so it counts until a scan shows that it did not.
SELECT action, at, coalesce(json_extract(details, '$.bytes'), 0) AS bytes FROM journal
WHERE :source = 'cluster' AND at > :taken_at - 86400
  AND action IN ('delete-volume', 'revert-scale-out', 'revert-resize')
  AND (outcome IN ('done', 'intended') OR outcome = 'failed' AND effect IS NULL AND json_extract(details, '$.attempted'));

-- name: plan_claims
-- The longest idle first.
SELECT v.*, v.memory AS memory_json, c.facts AS facts_json, space.facts AS space_json, space.uid AS namespace_uid,
       volume.facts AS volume_json, volume.uid AS volume_uid,
       EXISTS (SELECT 1 FROM journal
               WHERE :source = 'cluster' AND (uid, action) = (v.uid, 'warn-volume') AND outcome IN ('done', 'failed')
                 AND json_extract(details, '$.mark') = json_extract(c.facts, '$.deleteAfter')
                 AND json_extract(details, '$.besideAnother') IS NULL) AS own_mark,
       (SELECT json_object('at', at, 'reason', reason) FROM journal
        WHERE :source = 'cluster' AND uid = v.uid AND action IN ('warn-volume', 'delete-volume') AND outcome = 'refused'
        ORDER BY id DESC LIMIT 1) AS refusal_json
FROM shown_volume AS v
CROSS JOIN seen AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', v.namespace, v.name)
LEFT JOIN seen AS space ON (space.kind, space.namespace, space.name) = ('Namespace', v.namespace, v.namespace)
LEFT JOIN seen AS volume ON (volume.kind, volume.namespace, volume.name)
                          = ('PersistentVolume', '', json_extract(c.facts, '$.volume'))
WHERE iif(:target IS NULL, v.state IN ('orphan', 'leftover') OR json_extract(c.facts, '$.deleteAfter') IS NOT NULL,
          v.name = :target)
ORDER BY v.idle_seconds DESC, v.idle_since, v.namespace, v.name;

-- name: plan_quarantined
SELECT json_extract(v.facts, '$.quarantine.namespace') AS namespace, v.name, v.uid, v.facts AS facts_json,
       claim.facts AS claim_json, p.stance, p.reason, p.holds AS holds_json, p.void_through,
       EXISTS (SELECT 1 FROM shown_action WHERE (action, uid, outcome) = ('delete-volume', claim.uid, 'planned'))
           AS being_deleted,
       EXISTS (SELECT 1 FROM seen
               WHERE (kind, namespace, name) = ('PersistentVolumeClaim', json_extract(v.facts, '$.quarantine.namespace'),
                                                json_extract(v.facts, '$.quarantine.restoring'))
                 AND json_extract(facts, '$.volume') = v.name AND uid <> json_extract(v.facts, '$.quarantine.uid')) AS awaited
FROM seen AS v
LEFT JOIN seen AS claim ON (claim.kind, claim.namespace, claim.name, claim.uid)
    = ('PersistentVolumeClaim', json_extract(v.facts, '$.quarantine.namespace'),
       json_extract(v.facts, '$.quarantine.name'), json_extract(v.facts, '$.quarantine.uid'))
LEFT JOIN purge AS p ON p.volume = v.name
WHERE v.kind = 'PersistentVolume' AND json_extract(v.facts, '$.quarantine') IS NOT NULL
  AND in_scope(json_extract(v.facts, '$.quarantine.namespace'))
ORDER BY v.name;

-- name: plan_stuck
-- Those that have been stuck longest first. Sets that one count drives share its reverts and denials.
WITH tried AS MATERIALIZED (
    SELECT id, at, uid, outcome, reason, json_extract(details, '$.generation') AS generation,
           json_extract(details, '$.drivenBy.uid') || json_extract(details, '$.drivenBy.pointer') AS driver
    FROM journal WHERE :source = 'cluster' AND action = :action AND outcome IN ('done', 'refused'))
SELECT f.rule, f.kind, f.namespace, f.name, o.uid, f.since, f.message, f.details AS details_json,
       space.facts AS space_json,
       (SELECT max(at) FROM tried
        WHERE outcome = 'done'
          AND (uid = o.uid OR driver = json_extract(f.details, '$.drivenBy.uid') || json_extract(f.details, '$.drivenBy.pointer')))
           AS reverted_at,
       (SELECT json_object('at', at, 'reason', reason, 'generation', generation) FROM tried
        WHERE outcome = 'refused'
          AND (uid = o.uid OR driver = json_extract(f.details, '$.drivenBy.uid') || json_extract(f.details, '$.drivenBy.pointer'))
        ORDER BY id DESC LIMIT 1) AS refusal_json
FROM shown_finding AS f
CROSS JOIN seen AS o ON (o.kind, o.namespace, o.name) = (iif(f.kind = 'Pod', 'Pod', 'StatefulSet.apps'), f.namespace, f.name)
LEFT JOIN seen AS space ON (space.kind, space.namespace, space.name) = ('Namespace', f.namespace, f.namespace)
WHERE f.rule = :rule AND f.name = coalesce(:target, f.name)
ORDER BY f.since, f.namespace, f.name;

-- name: plan_sibling
SELECT details AS details_json FROM shown_finding WHERE (rule, namespace, name) = ('stuck-scale-out', :namespace, :name);

-- name: plan_hold_all
UPDATE shown_action SET outcome = 'skipped', held_by = :held_by, reason = :reason WHERE outcome = 'planned';

-- name: plan_next
SELECT id, action, kind, namespace, name, uid, reason, details AS details_json, :snapshot AS snapshot,
       EXISTS (SELECT 1 FROM shown_action AS earlier
               WHERE earlier.id = a.id - 1 AND earlier.uid = a.uid AND earlier.outcome <> 'done'
                 AND json_extract(a.details, '$.followsOn'))
       OR json_extract(details, '$.afterDeletion')
          AND NOT EXISTS (SELECT 1 FROM shown_action
                          WHERE (uid, action, outcome) = (json_extract(a.details, '$.claimUid'), 'delete-volume', 'done'))
           AS broken_chain
FROM shown_action AS a WHERE outcome = 'planned' AND id > :after ORDER BY id LIMIT 1;

-- name: plan_conclude
UPDATE shown_action SET outcome = :outcome, reason = :reason, held_by = iif(:outcome = 'skipped', 're-check', NULL)
WHERE id = :id;
