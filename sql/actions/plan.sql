-- The plan is made from the result, the scan's own objects and the journal.

-- name: plan_spent
-- A write that failed may have gone through, so it counts until a scan shows that it did not.
SELECT at, iif(json_extract(details, '$.neverBound'), 0, json_extract(details, '$.bytes')) AS bytes FROM journal
WHERE $source = 'cluster' AND at > $now - 86400 AND action IN (:action, :other_action)
  AND (outcome IN ('done', 'intended') OR outcome = 'failed' AND effect IS NULL AND json_extract(details, '$.attempted'));

-- name: plan_claims
-- Namespaces take turns: next is the claim that leaves its namespace with the smallest share of either
-- limit, what went in the last day included. Within a namespace the longest idle comes first.
-- Before all that come warnings that stand, then those that start over. One that a tenant removed or changed comes last.
WITH spent AS MATERIALIZED (
    SELECT namespace, count(*) AS volumes, total(iif(json_extract(details, '$.neverBound'), 0, json_extract(details, '$.bytes'))) AS bytes
    FROM journal
    WHERE :name IS NULL AND $source = 'cluster' AND at > $now - 86400 AND (action, outcome) = ('delete-volume', 'done') GROUP BY 1),
warned AS MATERIALIZED (
    SELECT uid, max(at) AS at, json_extract(details, '$.mark') AS mark FROM journal
    WHERE :name IS NULL AND $source = 'cluster' AND (action, outcome) = ('warn-volume', 'done') GROUP BY 1)
SELECT max((coalesce(spent.volumes, 0) + total(v.due_at IS NOT NULL) OVER turn) / max(:volume_limit, 1),
           (coalesce(spent.bytes, 0) + total(iif(v.due_at AND v.never_bound IS NOT TRUE AND v.bytes <= :byte_limit, v.bytes, 0)) OVER turn)
               / max(:byte_limit, 1)) AS share,
       v.*, c.facts, space.facts AS namespace_facts, space.uid AS namespace_uid,
       volume.facts AS volume_facts, volume.uid AS volume_uid,
       -- Whatever its schema says, a kind could hold a claim that it held before.
       EXISTS (SELECT 1 FROM failed_search AS f WHERE f.namespace IN ('', v.namespace)
                 AND (may_name_claim OR instr(v.memory, '"search:' || f.kind || '"'))) AS unsearched
FROM result_claim AS v
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name) = ('PersistentVolumeClaim', v.namespace, v.name)
LEFT JOIN spent ON spent.namespace = v.namespace
LEFT JOIN warned ON warned.uid = v.uid
LEFT JOIN scanned AS space ON (space.kind, space.namespace, space.name) = ('Namespace', v.namespace, v.namespace)
LEFT JOIN scanned AS volume ON (volume.kind, volume.namespace, volume.name)
                          = ('PersistentVolume', '', json_extract(c.facts, '$.volume'))
-- A range, unlike a choice between two conditions, lets each of many targets be found through the index.
WHERE (v.namespace, v.name) >= (coalesce(:namespace, ''), coalesce(:name, ''))
  AND (v.namespace, v.name) <= (coalesce(:namespace, x'ff'), coalesce(:name, x'ff'))
  AND (:name IS NOT NULL OR v.state IN ('orphan', 'leftover') OR json_extract(c.facts, '$.deleteAfter') IS NOT NULL)
WINDOW turn AS (PARTITION BY v.namespace ORDER BY v.idle_seconds DESC, v.idle_since, v.name)
ORDER BY CASE WHEN v.warned_at THEN 0
              WHEN (warned.at >= v.idle_since) IS NOT TRUE THEN 2
              WHEN json_extract(c.facts, '$.deleteAfter') = warned.mark
                OR EXISTS (SELECT 1 FROM journal WHERE (uid, action, outcome) = (v.uid, 'unwarn-volume', 'done')
                                                   AND json_extract(details, '$.mark') = warned.mark) THEN 1
              ELSE 3 END,
         share, v.idle_seconds DESC, v.idle_since, v.namespace, v.name;

-- name: plan_quarantined
WITH volume AS (
    SELECT json_extract(facts, '$.quarantine.namespace') AS namespace, name, uid, facts,
           json_extract(facts, '$.quarantine.uid') AS claim_uid
    FROM scanned
    WHERE (kind, scanned.namespace) = ('PersistentVolume', '') AND name BETWEEN coalesce(:name, '') AND coalesce(:name, x'ff')
      AND json_extract(facts, '$.quarantine.uid') IS NOT NULL)
SELECT *,
       EXISTS (SELECT 1 FROM scanned
               WHERE (kind, namespace, name) = ('PersistentVolumeClaim', v.namespace, json_extract(v.facts, '$.quarantine.name'))
                 AND uid = claim_uid AND json_extract(facts, '$.deleted') IS NULL) AS claim_lives,
       EXISTS (SELECT 1 FROM scanned
               WHERE (kind, namespace, name) = ('PersistentVolumeClaim', json_extract(v.facts, '$.quarantine.restoringIn'),
                                                json_extract(v.facts, '$.quarantine.restoring'))
                 AND uid <> claim_uid AND json_extract(facts, '$.volume') = v.name
                 AND json_extract(facts, '$.restored')) AS awaited
FROM volume AS v WHERE in_scope(namespace) ORDER BY name;

-- name: plan_request
-- The oldest claim that asks for the volume, in the very namespace that had it.
-- A claim that an unfinished restore chose goes before any other.
SELECT c.namespace, c.name, c.uid FROM volume_request AS r
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name, c.uid)
                         = ('PersistentVolumeClaim', :namespace, substr(r.claim, length(:namespace) + 2), r.uid)
WHERE r.volume = :volume AND r.uid <> :uid AND json_extract(c.facts, '$.deleted') IS NULL
  AND :namespace_uid = (SELECT uid FROM scanned WHERE (kind, namespace, name) = ('Namespace', :namespace, :namespace))
  AND NOT EXISTS (SELECT 1 FROM volume_request AS chosen
                  WHERE chosen.volume = :volume AND chosen.claim = :restoring_in || '/' || :restoring
                    AND chosen.uid NOT IN (r.uid, :uid))
ORDER BY json_extract(c.facts, '$.created'), c.name LIMIT 1;

-- name: plan_retained
-- Those that Retain keeps, in turns like claims, and those that bear a warning.
SELECT json_extract(v.facts, '$.claim.namespace') AS namespace, v.name, v.uid, v.facts, p.volume IS NOT NULL AS judged,
       space.facts AS namespace_facts, space.uid AS namespace_uid
FROM scanned AS v
LEFT JOIN purge_verdict AS p ON p.volume = v.name
LEFT JOIN scanned AS space ON (space.kind, space.namespace, space.name)
                            = ('Namespace', json_extract(v.facts, '$.claim.namespace'), json_extract(v.facts, '$.claim.namespace'))
WHERE (v.kind, v.namespace) = ('PersistentVolume', '') AND v.name BETWEEN coalesce(:name, '') AND coalesce(:name, x'ff')
  AND (:name IS NOT NULL OR p.purges_retained OR instr(v.facts, '"deleteAfter":'))
  AND in_scope(json_extract(v.facts, '$.claim.namespace'))
WINDOW turn AS (PARTITION BY p.namespace ORDER BY p.void_through, json_extract(v.facts, '$.phaseSince'), v.name)
ORDER BY max(count(*) OVER turn * 1.0 / max(:volume_limit, 1), total(json_extract(v.facts, '$.bytes')) OVER turn / max(:byte_limit, 1)),
         p.void_through, json_extract(v.facts, '$.phaseSince'), v.name;

-- name: plan_refusal
SELECT reason FROM journal WHERE (uid, at, outcome) = (:uid, :refused_at, 'refused') ORDER BY id DESC;

-- name: plan_stuck
-- Namespaces take turns, and in each the longest stuck comes first. Sets that one count drives share its reverts and denials.
WITH tried AS MATERIALIZED (
    SELECT id, at, uid, outcome, reason, json_extract(details, '$.generation') AS generation,
           json_extract(details, '$.drivenBy.uid') || json_extract(details, '$.drivenBy.pointer') AS scaler
    FROM journal WHERE $source = 'cluster' AND action = :action AND outcome IN ('done', 'refused')),
stuck AS (
    SELECT f.*, o.uid, json_extract(details, '$.drivenBy.uid') || json_extract(details, '$.drivenBy.pointer') AS scaler
    FROM result_finding AS f
    CROSS JOIN scanned AS o ON (o.kind, o.namespace, o.name) = (kind_id(f.kind), f.namespace, f.name)
    WHERE (f.rule, f.kind) = (:rule, :kind) AND (:name IS NULL OR (f.namespace, f.name) = (:namespace, :name)))
SELECT s.*, refusal.at AS refused_at, refusal.reason AS refusal, refusal.generation AS refused_generation,
       (SELECT facts FROM scanned WHERE (kind, namespace, name) = ('Namespace', s.namespace, s.namespace)) AS namespace_facts,
       (SELECT max(at) FROM tried WHERE outcome = 'done' AND (uid = s.uid OR scaler = s.scaler)) AS reverted_at
FROM stuck AS s
LEFT JOIN tried AS refusal
       ON refusal.id = (SELECT max(id) FROM tried WHERE outcome = 'refused' AND (uid = s.uid OR scaler = s.scaler))
ORDER BY row_number() OVER (PARTITION BY s.namespace ORDER BY s.since, s.name), s.since, s.namespace, s.name;

-- name: plan_sibling
SELECT details FROM result_finding WHERE rule = 'stuck-scale-out' AND (kind, namespace, name) = ('StatefulSet', :namespace, :name);

-- name: recheck_claim
SELECT * FROM new_verdict WHERE (namespace, name, uid) = (:namespace, :name, :uid);

-- name: recheck_finding
SELECT details FROM new_finding WHERE (namespace, name, rule, kind) = (:namespace, :name, :rule, :kind);

-- name: recheck_unsearched
SELECT kind, error FROM failed_search WHERE may_name_claim;
