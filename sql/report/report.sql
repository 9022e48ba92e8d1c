-- The claims and findings of a result, in the order in which reports show them.

-- name: report_volumes
SELECT * FROM result_claim ORDER BY namespace, name;

-- name: report_findings
SELECT f.*, v.idle_seconds, v.due_at, v.class, m.owner_kind, m.owner_name
FROM result_finding AS f
LEFT JOIN result_claim AS v ON f.kind = 'PersistentVolumeClaim' AND (v.namespace, v.name) = (f.namespace, f.name)
LEFT JOIN result_memory AS m ON (m.namespace, m.name) = (v.namespace, v.name)
ORDER BY weight DESC, rule, iif(rule = 'idle-volume', since, 0), f.namespace, f.name, f.kind;

-- name: report_section
SELECT *, count(*) OVER () AS total FROM result_claim
WHERE deleted_at IS NULL AND :section = CASE WHEN state IN ('orphan', 'leftover') THEN 'stranded'
                      WHEN state IN ('held', 'protected') THEN 'kept' ELSE state END
ORDER BY bytes DESC, namespace, name LIMIT :limit;

-- name: report_problems
SELECT *, count(*) OVER () AS total FROM result_finding
WHERE rule NOT IN ('orphan-volume', 'leftover-volume') AND (severity = 'info') = :informative AND settled IS NULL
ORDER BY weight DESC, rule, iif(rule = 'idle-volume', since, 0), namespace, name LIMIT :limit;

-- name: report_kept_volumes
-- Those that have no claim, in the form of one.
SELECT kind, namespace, name, uid, total AS state, bytes, storage_class AS storageClass, round(monthly_cost, 4) AS monthlyCost, contact,
       claim AS formerClaim, reason, advice, stage, strftime('%Y-%m-%dT%H:%M:%SZ', since, 'unixepoch') AS idleSince, $now - since AS idleSeconds,
       strftime('%Y-%m-%dT%H:%M:%SZ', purge_at, 'unixepoch') AS purgeAt
FROM result_storage WHERE kind <> 'PersistentVolumeClaim' AND total <> 'freed' ORDER BY namespace, name;

-- name: report_waste
-- Each cause, by who frees it. A paused quarantine rests on something that could not be seen.
SELECT cause, outlook, count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthlyCost
FROM (SELECT iif(s.total = 'stranded', v.state, s.total) AS cause, s.bytes, s.monthly_cost,
             CASE WHEN v.held_by = 'unsearched' OR s.stage = 'paused' THEN 'unknown'
                  WHEN v.due_at AND v.held_by IS NULL OR s.purge_at OR s.stage IN ('grace', 'warned', 'purging') THEN 'policy' ELSE 'person' END AS outlook
      FROM result_storage AS s
      LEFT JOIN result_claim AS v ON s.kind = 'PersistentVolumeClaim' AND (v.namespace, v.name) = (s.namespace, s.name)
      WHERE s.total <> 'freed'
      UNION ALL SELECT 'unchecked', bytes, monthly_cost, 'unknown' FROM result_claim WHERE state = 'unknown')
GROUP BY 1, 2 ORDER BY total(total(bytes)) OVER (PARTITION BY cause) DESC, 1, 2;

-- name: report_stages
SELECT stage, count(*) AS volumes, saturating_sum(bytes) AS bytes FROM result_volume WHERE stage <> 'wanted' GROUP BY 1
ORDER BY instr('unused grace warned archiving deleting quarantined paused held restoring archived purging gone', stage);

-- name: report_never_reached
SELECT held_by AS heldBy, due_at IS NOT NULL OR stage NOT IN ('unused', 'grace', 'warned', 'archiving') AS isDeleted,
       count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthlyCost
FROM result_volume WHERE held_by IS NOT NULL GROUP BY 1, 2 ORDER BY bytes DESC, 1;

-- name: report_forecast
WITH event AS (
    SELECT date(max(at, $now), 'unixepoch') AS date, step, contact, bytes, monthly_cost
    FROM (SELECT warn_at AS at, 'warned' AS step, * FROM result_volume
          UNION ALL SELECT due_at, 'deleted', * FROM result_volume UNION ALL SELECT purge_at, 'purged', * FROM result_volume)
    WHERE at IS NOT NULL)
SELECT date, step, count(*) AS volumes, saturating_sum(bytes) AS bytes, round(sum(monthly_cost), 4) AS monthlyCost,
       json_group_array(DISTINCT contact) FILTER (WHERE contact IS NOT NULL) AS owners
FROM event GROUP BY 1, 2;

-- name: report_grouped_problems
-- Those that share their advice come together.
SELECT *, count(*) OVER () AS total, count(*) OVER alike AS sharing,
       row_number() OVER (alike ORDER BY age, namespace, name) AS place
FROM (SELECT *, iif(rule = 'idle-volume', since, 0) AS age,
             iif(rule IN volume_rule, general_advice(advice, namespace, name, contact, claim), advice) AS shared
      FROM result_problem
      WHERE rule NOT IN ('orphan-volume', 'leftover-volume') AND (severity = 'info') = :informative AND settled IS NULL)
WINDOW alike AS (PARTITION BY weight, rule, shared)
ORDER BY weight DESC, rule, min(age) OVER alike, min(coalesce(namespace, '') || '/' || name) OVER alike, place LIMIT :limit;

-- name: report_has_unknown
SELECT EXISTS (SELECT 1 FROM result_claim WHERE state = 'unknown') AS found;
