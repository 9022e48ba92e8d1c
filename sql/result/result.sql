-- Copies one snapshot into the working tables, so that the history is unlocked before a slow reader
-- gets it. Durations and costs are worked out now, under the snapshot's own policy.

-- name: result_add_gap
INSERT INTO result_gap VALUES (:topic, coalesce(:namespace, ''));

-- name: result_copy
INSERT INTO result_claim (namespace, name, uid, state, class, reason, bytes, storage_class, created_at, contact, never_bound,
                          only_by_name, idle_since, unused_since, holders, memory, stage, by_name, monthly_cost, last_used_at)
SELECT namespace, name, uid, state, class, reason, bytes, storage_class, created_at, contact, never_bound, v.only_by_name,
       iif(state IN ('orphan', 'leftover') OR state = 'held' AND m.given_up, idle_since, NULL), unused_since, holders, memory, :stage, v.only_by_name,
       round(bytes * price_per_byte(m.policy, storage_class), 4), iif(state = 'in-use', $now, m.last_used)
FROM verdict AS v CROSS JOIN past_verdict AS m ON m.id = v.rowid
WHERE source = $source AND v.first_snapshot <= $snapshot AND coalesce(last_snapshot, $snapshot) >= $snapshot
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)))
  AND NOT EXISTS (SELECT 1 FROM result_gap AS g WHERE topic = 'PersistentVolumeClaim' AND g.namespace IN ('', v.namespace));

INSERT INTO result_finding
SELECT rule, severity, kind, iif(kind IN ('PersistentVolume', 'VolumeSnapshotContent'), NULL, nullif(namespace, '')), name, cause, message, advice,
       since, details, CASE severity WHEN 'critical' THEN 3 WHEN 'warning' THEN 2 ELSE 1 END,
       round(bytes * price_per_byte(policy, storage_class), 4), NULL
FROM stored_finding AS f
WHERE source = $source AND first_snapshot <= $snapshot AND coalesce(last_snapshot, $snapshot) >= $snapshot AND NOT pending
  AND in_scope(namespace) AND (:namespaces = '[]' OR namespace IN (SELECT value FROM json_each(:namespaces)))
  AND NOT EXISTS (SELECT 1 FROM result_gap AS g WHERE topic = f.rule AND g.namespace IN ('', f.namespace));

-- name: result_on_their_way
SELECT rowid AS id, * FROM result_claim WHERE idle_since IS NOT NULL OR state = 'terminating';

-- name: result_countdown
WITH own AS NOT MATERIALIZED (SELECT * FROM entry WHERE $source = 'cluster' AND uid = :uid AND snapshot < $snapshot),
watched AS NOT MATERIALIZED (SELECT since, until FROM watch WHERE (source, namespace) = ($source, :namespace)),
-- A warning counts while the claim bears its mark or a later one, and scans have watched it since.
warning AS NOT MATERIALIZED (
    SELECT at, mark, iif(lower(mail) = lower(:address) AND mailed_in < $snapshot, mailed_at, NULL) AS mailed_at,
           iif(mailed_in < $snapshot, mailed_at, NULL) AS any_mailed_at
    FROM own AS given
    WHERE (leads_to, outcome) = ('warned', 'done') AND mark <= :mark AND idle_since = :idle_since AND notice = :notice
      AND snapshot > :off_in
      -- One that was to be mailed, and now never can be, is given again.
      AND (:address IS NOT NULL OR mail IS NULL OR given.mailed_at IS NOT NULL)
      AND NOT EXISTS (SELECT 1 FROM own WHERE id > given.id AND leads_to IN ('warned', 'grace') AND outcome NOT IN ('skipped', 'refused'))
      AND (:retired OR EXISTS (SELECT 1 FROM watched WHERE since <= given.at AND until >= $now)))
SELECT (SELECT coalesce(sum(max(0, min(until, $now) - max(since, :idle_since))), 0) FROM watched WHERE until > :idle_since)
           AS idle_seconds,
       -- Where the contact can be mailed, the notice begins when the server takes the message.
       (SELECT iif(:address IS NULL, coalesce(any_mailed_at, at), coalesce(mailed_at, $now)) FROM warning) AS warned_at,
       (SELECT mark FROM warning WHERE :address IS NOT NULL AND mailed_at IS NULL) AS unmailed_mark,
       EXISTS (SELECT 1 FROM own WHERE leads_to = 'warned' AND outcome IN ('done', 'failed') AND mark = :mark AND NOT beside_another) AS own_mark,
       (SELECT at FROM own WHERE leads_to IN ('warned', 'archiving', 'quarantined') AND outcome = 'refused' ORDER BY id DESC) AS refused_at,
       (SELECT mark FROM own WHERE leads_to = 'warned' AND mailed_in < $snapshot AND lower(mail) = lower(:address) ORDER BY id DESC) AS mailed_mark,
       NOT :has_fallback AND EXISTS (SELECT 1 FROM refused_address WHERE address = :address) AS undeliverable,
       :mark IS NULL AND (SELECT count(*) FROM own WHERE (leads_to, outcome, idle_since) = ('warned', 'done', :idle_since)) > 1
           AND (SELECT leads_to FROM own WHERE leads_to IN ('warned', 'grace') AND outcome = 'done' ORDER BY id DESC) = 'warned' AS stripped;

-- name: result_set_stage
UPDATE result_claim
SET (idle_seconds, warned_at, own_mark, refused_at, unmailed_mark, mailed_mark, undeliverable, stripped, stage, earliest_at, by_name)
  = (:idle_seconds, :warned_at, :own_mark, :refused_at, :unmailed_mark, :mailed_mark, :undeliverable, :stripped, :stage,
     nullif(:earliest_at, 0), :by_name)
WHERE rowid = :id;

-- name: result_spent
-- A write that failed may have gone through, so it counts until a scan shows that it did not.
SELECT at, namespace, iif(never_bound, 0, bytes) AS bytes FROM entry
WHERE $source = 'cluster' AND at > $now - 86400 AND snapshot < $snapshot AND spends = :spends
  AND (outcome IN ('done', 'intended') OR outcome = 'failed' AND effect IS NULL AND attempted);

-- name: result_counting_down
SELECT rowid AS id, * FROM result_claim WHERE idle_since IS NOT NULL ORDER BY idle_seconds DESC, idle_since, namespace, name;

-- name: result_set_dates
UPDATE result_claim SET (warn_at, due_at, purge_at, held_by) = (nullif(:warn_at, 0), nullif(:due_at, 0), nullif(:purge_at, 0), nullif(:held_by, ''))
WHERE rowid = :id;

-- name: result_summary
SELECT (SELECT count(*) FROM result_claim) AS volumes, count(*) AS stranded_volumes, saturating_sum(bytes) AS stranded_bytes,
       round(sum(monthly_cost), 4) AS stranded_monthly_cost,
       (SELECT count(*) FROM (SELECT DISTINCT namespace, name FROM result_finding
                              WHERE rule IN ('stuck-scale-out', 'stuck-replica', 'stuck-revert') AND kind = 'StatefulSet')) AS stuck_sets,
       (SELECT count(*) FROM result_finding WHERE (rule, kind) = ('stuck-scale-out', 'Deployment')) AS stuck_deployments,
       (SELECT count(*) FROM result_finding WHERE rule = 'blocked-workspace') AS blocked_workspaces,
       (SELECT json_group_object(state, claims) FROM (SELECT state, count(*) AS claims FROM result_claim GROUP BY state)) AS states,
       (SELECT saturating_sum(bytes) FROM result_claim) AS bytes,
       (SELECT count(*) FROM result_finding
        WHERE weight > 1 AND rule NOT IN volume_rule AND rule NOT IN ('stuck-scale-out', 'stuck-replica', 'stuck-revert', 'blocked-workspace')
           OR weight > 1 AND rule IN ('full-volume', 'lost-volume')) AS other_problems,
       (SELECT json_group_object(stage, volumes) FROM (SELECT stage, count(*) AS volumes FROM result_volume GROUP BY stage) WHERE stage IS NOT NULL) AS stages,
(SELECT severity FROM result_finding ORDER BY weight DESC) AS worst
FROM result_claim WHERE state IN ('orphan', 'leftover');

-- name: result_find_claim
SELECT * FROM result_claim WHERE (namespace, name) = (:namespace, :name);
