-- Copies one snapshot's result into private tables, so that the history is unlocked before a slow
-- reader gets it. Durations and costs are worked out here, under the snapshot's own policy.

-- name: result_snapshot
SELECT s.id, s.source, s.taken_at, s.complete, policy.body AS policy_json, coverage.body AS coverage_json,
       (SELECT taken_at FROM snapshot WHERE source = s.source ORDER BY id LIMIT 1) AS observed_since
FROM snapshot AS s
JOIN document AS policy ON policy.id = s.policy
JOIN document AS coverage ON coverage.id = s.coverage
WHERE s.id = coalesce(:id, (SELECT max(id) FROM snapshot));

-- name: result_span
SELECT min(id) AS first, max(id) AS last FROM snapshot;

-- name: result_load
CREATE TABLE shown_gap AS
SELECT json_extract(value, '$.topic') AS topic, json_extract(value, '$.namespace') AS namespace
FROM json_each(:coverage, '$.lists') WHERE json_extract(value, '$.status') IN ('failed', 'skipped');

CREATE TABLE shown_price AS
SELECT key AS storage_class, value / 1073741824.0 AS per_byte
FROM json_each(:policy, '$.volumes.pricePerGiBMonth') WHERE key IS NOT NULL;

CREATE TABLE shown_volume AS
WITH volumes AS MATERIALIZED (
    SELECT json_extract(:policy, '$.volumes.grace') AS grace,
           json_extract(:policy, '$.volumes.neverBoundGrace') AS never_bound_grace,
           json_extract(:policy, '$.volumes.notice') AS notice),
timed AS (
    SELECT v.*,
           iif(state IN ('orphan', 'leftover'),
               (SELECT coalesce(sum(max(0, min(until, :taken_at) - max(since, v.idle_since))), 0)
                FROM watch WHERE (source, namespace) = (v.source, v.namespace) AND until > v.idle_since),
               NULL) AS idle_seconds,
           -- A warning counts while the claim bears its mark or a later one, and scans have watched it since.
           (SELECT max(j.at) FROM journal AS j
            WHERE v.source = 'cluster' AND (j.uid, j.action, j.outcome) = (v.uid, 'warn-volume', 'done')
              AND j.snapshot < :id AND json_extract(j.details, '$.idleSince') = v.idle_since
              AND json_extract(j.details, '$.mark') <= json_extract(v.memory, '$.mark')
              AND json_extract(j.details, '$.notice') = json_extract(:policy, '$.volumes.notice')
              AND NOT EXISTS (SELECT 1 FROM journal AS later
                              WHERE later.uid = v.uid AND later.action IN ('warn-volume', 'unwarn-volume')
                                AND later.id > j.id AND later.snapshot < :id AND later.outcome NOT IN ('skipped', 'refused'))
              AND EXISTS (SELECT 1 FROM watch WHERE (source, namespace) = (v.source, v.namespace)
                                                AND since <= j.at AND until >= :taken_at)) AS warned_at
    FROM verdict AS v
    WHERE source = :source AND first_snapshot <= :id AND coalesce(last_snapshot, :id) >= :id
      AND in_scope(namespace)
      AND (:named IS NULL OR namespace IN (SELECT value FROM json_each(:named)))
      AND NOT EXISTS (SELECT 1 FROM shown_gap AS g
                      WHERE topic = 'PersistentVolumeClaim' AND g.namespace IN ('', v.namespace)))
SELECT namespace, name, uid, state, class, reason, bytes, storage_class, created_at, contact,
       never_bound, only_by_name, holders, memory, idle_seconds, warned_at,
       iif(idle_seconds IS NULL, NULL, idle_since) AS idle_since,
       iif(only_by_name IS NULL AND class IN (SELECT value FROM json_each(:policy, '$.volumes.delete')),
           :taken_at + iif(never_bound, max(never_bound_grace - idle_seconds, 0),
                           max(grace - idle_seconds, coalesce(max(warned_at + notice - :taken_at, 0), notice),
                               iif(warned_at, coalesce(strftime('%s', json_extract(memory, '$.mark')) - :taken_at, 0), 0))),
           NULL) AS due_at,
       round(bytes * (SELECT per_byte FROM shown_price AS p
                      WHERE p.storage_class IN (timed.storage_class, 'default')
                      ORDER BY p.storage_class = 'default' LIMIT 1), 4) AS monthly_cost
FROM timed, volumes;
CREATE UNIQUE INDEX shown_volume_named ON shown_volume (namespace, name);

CREATE TABLE shown_finding AS
SELECT rule, severity, kind, iif(kind = 'PersistentVolume', NULL, nullif(namespace, '')) AS namespace,
       name, cause, message, advice, since, details,
       CASE severity WHEN 'critical' THEN 3 WHEN 'warning' THEN 2 ELSE 1 END AS weight,
       round(json_extract(details, '$.bytes')
             * (SELECT per_byte FROM shown_price AS p
                WHERE p.storage_class IN (json_extract(details, '$.storageClass'), 'default')
                ORDER BY p.storage_class = 'default' LIMIT 1), 4) AS monthly_cost
FROM finding AS f
WHERE source = :source AND first_snapshot <= :id AND coalesce(last_snapshot, :id) >= :id AND NOT pending
  AND in_scope(namespace)
  AND (:named IS NULL OR namespace IN (SELECT value FROM json_each(:named)))
  AND NOT EXISTS (SELECT 1 FROM shown_gap AS g WHERE topic = f.rule AND g.namespace IN ('', f.namespace));

INSERT INTO shown_action (at, action, kind, namespace, name, uid, outcome, reason, details, effect)
SELECT at, action, kind, namespace, name, uid, outcome, reason, details, effect FROM journal
WHERE snapshot = :id AND (:named IS NULL OR namespace IN (SELECT value FROM json_each(:named))) ORDER BY id;

-- name: result_actions
SELECT * FROM shown_action ORDER BY id;

-- name: result_action_section
SELECT *, count(*) OVER () AS total FROM shown_action WHERE (outcome = 'skipped') = :held_back
ORDER BY :held_back AND held_by IS NOT 're-check', iif(:held_back, coalesce(due_at, 1e18), 0), id LIMIT :limit;

-- name: result_action_counts
SELECT sum(outcome = 'planned') AS planned, sum(outcome = 'done') AS done, sum(outcome = 'skipped') AS skipped,
       sum(outcome IN ('refused', 'failed')) AS wrong,
       saturating_sum(iif(action = 'delete-volume' AND outcome IN ('planned', 'done'), json_extract(details, '$.bytes'), 0)) AS bytes
FROM shown_action;

-- name: result_summary
SELECT (SELECT count(*) FROM shown_volume) AS volumes,
       count(*) AS strandedVolumes,
       saturating_sum(bytes) AS strandedBytes,
       round(sum(monthly_cost), 4) AS strandedMonthlyCost,
       (SELECT count(*) FROM (SELECT DISTINCT namespace, name FROM shown_finding
                              WHERE rule IN ('stuck-scale-out', 'stuck-replica'))) AS stuckSets,
       (SELECT count(*) FROM shown_finding WHERE rule = 'blocked-workspace') AS blockedWorkspaces,
       (SELECT json_group_object(state, claims)
        FROM (SELECT state, count(*) AS claims FROM shown_volume GROUP BY state)) AS states_json
FROM shown_volume WHERE state IN ('orphan', 'leftover');

-- name: result_worst
SELECT coalesce(max(weight), 0) AS weight FROM shown_finding;

-- name: result_volumes
SELECT *, holders AS holders_json, memory AS memory_json FROM shown_volume ORDER BY namespace, name;

-- name: result_volume
SELECT *, holders AS holders_json, memory AS memory_json FROM shown_volume
WHERE (namespace, name) = (:namespace, :name);

-- name: result_findings
SELECT f.*, f.details AS details_json, v.idle_seconds, v.due_at, v.class, v.memory AS memory_json
FROM shown_finding AS f
LEFT JOIN shown_volume AS v ON f.kind = 'PersistentVolumeClaim' AND (v.namespace, v.name) = (f.namespace, f.name)
ORDER BY weight DESC, rule, f.namespace, f.name, f.kind;

-- name: result_stranded_volumes
SELECT *, count(*) OVER () AS total FROM shown_volume WHERE state IN ('orphan', 'leftover')
ORDER BY bytes DESC, namespace, name LIMIT :limit;

-- name: result_kept_volumes
SELECT *, count(*) OVER () AS total FROM shown_volume WHERE state IN ('held', 'protected')
ORDER BY bytes DESC, namespace, name LIMIT :limit;

-- name: result_unknown_volumes
SELECT *, count(*) OVER () AS total FROM shown_volume WHERE state = 'unknown'
ORDER BY bytes DESC, namespace, name LIMIT :limit;

-- name: result_problems
SELECT *, count(*) OVER () AS total FROM shown_finding
WHERE rule NOT IN ('orphan-volume', 'leftover-volume') AND (severity = 'info') = :informative
ORDER BY weight DESC, rule, namespace, name LIMIT :limit;
