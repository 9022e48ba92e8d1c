-- The plan is made from the result, the scan's own objects and the journal.

-- name: plan_claims
-- Namespaces take turns: next is the claim that leaves its namespace with the smallest share of either
-- limit, what went in the last day included. Within a namespace the longest idle comes first.
-- Before all that come warnings that stand, then those that start over. One that a tenant removed or changed comes last.
WITH spent AS MATERIALIZED (
    SELECT namespace, count(*) AS volumes, total(iif(never_bound, 0, bytes)) AS bytes FROM entry
    WHERE :name IS NULL AND $source = 'cluster' AND at > $now - 86400 AND (spends, outcome) = ('volumes', 'done') GROUP BY 1),
warned AS MATERIALIZED (
    SELECT uid, max(at) AS at, mark FROM entry
    WHERE :name IS NULL AND $source = 'cluster' AND (leads_to, outcome) = ('warned', 'done') GROUP BY 1)
SELECT max((coalesce(spent.volumes, 0) + total(v.earliest_at IS NOT NULL) OVER turn) / max(:volume_limit, 1),
           (coalesce(spent.bytes, 0) + total(iif(v.earliest_at AND v.never_bound IS NOT TRUE AND v.bytes <= :byte_limit, v.bytes, 0)) OVER turn)
               / max(:byte_limit, 1)) AS share,
       v.*, c.facts, space.facts AS namespace_facts, space.uid AS namespace_uid,
       volume.facts AS volume_facts, volume.uid AS volume_uid,
       -- Whatever its schema says, a kind could hold a claim that it held before.
       EXISTS (SELECT 1 FROM failed_search AS f WHERE f.namespace IN ('', v.namespace)
                 AND (may_name_claim OR 'search:' || f.kind IN (SELECT value FROM result_memory AS m, json_each(m.kinds)
                                                               WHERE (m.namespace, m.name) = (v.namespace, v.name)))) AS unsearched
FROM result_claim AS v
CROSS JOIN pvc AS c ON (c.namespace, c.name) = (v.namespace, v.name)
LEFT JOIN spent ON spent.namespace = v.namespace
LEFT JOIN warned ON warned.uid = v.uid
LEFT JOIN space ON space.name = v.namespace
LEFT JOIN pv AS volume ON volume.name = c.volume
-- A range, unlike a choice between two conditions, lets each of many targets be found through the index.
WHERE (v.namespace, v.name) >= (coalesce(:namespace, ''), coalesce(:name, ''))
  AND (v.namespace, v.name) <= (coalesce(:namespace, x'ff'), coalesce(:name, x'ff'))
  AND (:name IS NOT NULL OR v.idle_since IS NOT NULL OR coalesce(c.delete_after, c.retirement) IS NOT NULL
       OR v.uid IN (SELECT substr(name, length('stranded-') + 1) FROM vs WHERE own))
WINDOW turn AS (PARTITION BY v.namespace ORDER BY v.idle_seconds DESC, v.idle_since, v.name)
ORDER BY CASE WHEN v.warned_at THEN 0
              WHEN (warned.at >= v.idle_since) IS NOT TRUE THEN 2
              WHEN c.delete_after = warned.mark
                OR EXISTS (SELECT 1 FROM entry WHERE (uid, leads_to, outcome, mark) = (v.uid, 'grace', 'done', warned.mark)) THEN 1
              ELSE 3 END,
         share, v.idle_seconds DESC, v.idle_since, v.namespace, v.name;

-- name: plan_volumes
-- Those that have a record, by name. Then those that Retain keeps, in turns like claims, and those that bear a warning.
SELECT coalesce(v.quarantine_namespace, v.claim_namespace) AS namespace, v.name, v.uid, v.facts, space.facts AS namespace_facts,
       -- A namespace that is younger than the volume may not be the one that had its claim.
       iif(space.uid IS NOT NULL AND coalesce(space.created, 0) <= coalesce(v.created, 0), space.uid, 'unknown') AS namespace_uid,
       EXISTS (SELECT 1 FROM minor WHERE kind IN ('PersistentVolumeClaim', 'VolumeSnapshot.snapshot.storage.k8s.io') AND deleted IS NULL
                                     AND (namespace, name, uid) = (v.quarantine_namespace, v.quarantine_name, v.quarantine_uid)) AS claim_lives,
       EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (v.quarantine_restoring_in, v.quarantine_restoring) AND uid <> v.quarantine_uid
                                   AND restored AND iif(v.is_content, pending AND v.quarantine_restored, volume = v.name)) AS awaited,
       (SELECT taken_at FROM vs WHERE (namespace, name) = (v.quarantine_namespace, 'stranded-' || v.quarantine_uid) AND v.is_content) AS snapshot_at,
       source.quarantine_uid = v.quarantine_uid AS has_volume,
       source.phase = 'Bound' AND source.claim_uid <> v.quarantine_uid AND source.quarantine_uid IS NULL
           AND EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (v.quarantine_namespace, v.quarantine_name) AND NOT pending) AS volume_is_back
FROM kept AS v
LEFT JOIN pv AS source ON source.name = v.quarantine_volume
LEFT JOIN volume_verdict AS p ON p.volume = v.name
LEFT JOIN space ON space.name = coalesce(v.quarantine_namespace, v.claim_namespace)
WHERE v.name BETWEEN coalesce(:name, '') AND coalesce(:name, x'ff')
  AND (v.quarantine_uid IS NOT NULL OR NOT :needs_record AND v.kind = 'PersistentVolume' AND (:name IS NOT NULL OR p.purges_retained OR v.delete_after IS NOT NULL))
  AND in_scope(coalesce(v.quarantine_namespace, v.claim_namespace))
WINDOW turn AS (PARTITION BY p.namespace, p.stance ORDER BY p.void_through, v.phase_since, v.name)
ORDER BY iif(p.stance = 'retained', max(count(*) OVER turn * 1.0 / max(:volume_limit, 1), total(v.bytes) OVER turn / max(:byte_limit, 1)), 0),
         iif(p.stance = 'retained', p.void_through, 0), iif(p.stance = 'retained', v.phase_since, 0), v.name;

-- name: plan_request
-- The oldest claim that asks for the volume, in the very namespace that had it.
-- A claim that an unfinished restore chose goes before any other.
SELECT c.namespace, c.name, c.uid FROM volume_request AS r
CROSS JOIN pvc AS c ON (c.namespace, c.name, c.uid) = (:namespace, substr(r.claim, length(:namespace) + 2), r.uid)
WHERE r.volume = :volume AND r.uid <> :uid AND c.deleted IS NULL AND (c.pending OR NOT :is_content)
  AND :namespace_uid = (SELECT uid FROM space WHERE name = :namespace)
  AND NOT EXISTS (SELECT 1 FROM volume_request AS chosen
                  WHERE chosen.volume = :volume AND chosen.claim = :restoring_in || '/' || :restoring
                    AND chosen.uid NOT IN (r.uid, :uid))
ORDER BY c.created, c.name LIMIT 1;

-- name: plan_old_name
SELECT :namespace_uid = (SELECT uid FROM space WHERE name = :namespace AND deleted IS NULL)
           AND NOT EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (:namespace, :name))
           AND :uid = (SELECT claim_uid FROM recorded_claim WHERE (namespace, name) = (:namespace, :name) ORDER BY at DESC, volume) AS is_free,
       (SELECT min(holder) FROM pod_reference WHERE (claim, namespace, holder_namespace) = (:name, :namespace, :namespace)
                                                AND rank = 4 AND running AND NOT leaving) AS pod;

-- name: plan_snapshot
SELECT s.namespace, s.name, s.uid, s.facts, space.facts AS namespace_facts, space.uid AS namespace_uid,
       (SELECT min(why) FROM snapshot_use WHERE (namespace, name) = (s.namespace, s.name)) AS user,
       (SELECT details FROM new_finding WHERE (namespace, name, rule) = (s.namespace, s.name, 'old-snapshot')) AS details
FROM (SELECT namespace, name, uid, facts FROM vs WHERE (namespace, name) = (:namespace, :name) AND NOT :is_content
      UNION ALL SELECT reference_namespace, name, uid, facts FROM vs_content WHERE name = :name AND :is_content) AS s
LEFT JOIN space ON space.name = s.namespace;

-- name: plan_mailed
-- Those that were sent; and those that a run which can mail has now taken on.
SELECT m.namespace, m.volume AS name, v.uid, v.is_content, m.name AS claim, m.claim_uid, address, sent_at, details
FROM mail_item AS m CROSS JOIN kept AS v ON v.name = m.volume WHERE sent_at IS NOT NULL OR v.quarantine_owes = 'if-possible';

-- name: plan_forget_mail
UPDATE quarantine SET told_at = NULL WHERE (source, volume) = ($source, :name);

-- name: plan_replacements
SELECT facts, max(quarantine_at),
       EXISTS (SELECT 1 FROM pod_reference WHERE (claim, namespace) = (q.quarantine_name, q.quarantine_namespace)
                                             AND rank = 4 AND running AND NOT leaving) AS awaited
FROM past_quarantine AS q
WHERE source = $source AND fate IN ('purged', 'lost') AND wants IS NOT NULL AND in_scope(quarantine_namespace)
  AND quarantine_namespace_uid = (SELECT uid FROM space WHERE name = q.quarantine_namespace AND deleted IS NULL)
  AND NOT EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (q.quarantine_namespace, q.quarantine_name))
  AND NOT EXISTS (SELECT 1 FROM recorded_claim WHERE (namespace, name) = (q.quarantine_namespace, q.quarantine_name) AND NOT restored)
  -- An archive that cannot be seen is not gone.
  AND (q.is_content OR q.quarantine_until IS NULL) AND NOT q.quarantine_restored
  AND q.recorded_uid NOT IN (SELECT pvc_uid FROM entry WHERE (action, outcome) = (:action, 'done'))
GROUP BY quarantine_namespace, quarantine_name;

-- name: plan_refusal
SELECT reason FROM journal WHERE (uid, at, outcome) = (:uid, :refused_at, 'refused') ORDER BY id DESC;

-- name: plan_stuck
-- Namespaces take turns, and in each the longest stuck comes first. Sets that one count drives share its reverts and denials.
WITH tried AS MATERIALIZED (
    SELECT id, at, uid, outcome, reason, generation, driven_by_uid || driven_by_pointer AS scaler
    FROM revert_entry WHERE $source = 'cluster' AND action = :action AND outcome IN ('done', 'refused')),
stuck AS (
    SELECT f.namespace, f.name, f.message, f.since, f.details, o.uid, driven_by_uid || driven_by_pointer AS scaler
    FROM new_problem AS f
    CROSS JOIN scanned AS o ON (o.kind, o.namespace, o.name) = (kind_id(f.kind), f.namespace, f.name)
    WHERE (f.rule, f.kind) = (:rule, :kind) AND iif(:name IS NULL, NOT pending, (f.namespace, f.name) = (:namespace, :name))
      AND NOT EXISTS (SELECT 1 FROM result_gap AS g WHERE topic = f.rule AND g.namespace IN ('', f.namespace)))
SELECT s.*, refusal.at AS refused_at, refusal.reason AS refusal, refusal.generation AS refused_generation,
       (SELECT facts FROM space WHERE name = s.namespace) AS namespace_facts,
       (SELECT max(at) FROM tried WHERE outcome = 'done' AND (uid = s.uid OR scaler = s.scaler)) AS reverted_at
FROM stuck AS s
LEFT JOIN tried AS refusal
       ON refusal.id = (SELECT max(id) FROM tried WHERE outcome = 'refused' AND (uid = s.uid OR scaler = s.scaler))
ORDER BY row_number() OVER (PARTITION BY s.namespace ORDER BY s.since, s.name), s.since, s.namespace, s.name;

-- name: plan_sibling
SELECT details FROM new_finding WHERE rule = 'stuck-scale-out' AND (:named OR NOT pending) AND (kind, namespace, name) = ('StatefulSet', :namespace, :name);

-- name: recheck_claim
SELECT *, (SELECT facts FROM pvc WHERE (namespace, name) = (:namespace, :name)) AS facts
FROM new_verdict WHERE (namespace, name, uid) = (:namespace, :name, :uid);

-- name: recheck_finding
SELECT details FROM new_finding WHERE (namespace, name, rule, kind) = (:namespace, :name, :rule, :kind);

-- name: recheck_unsearched
SELECT kind, error FROM failed_search WHERE may_name_claim;
