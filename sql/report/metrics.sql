-- The samples of each metric, from the stored result. No two rows may have the same labels.

-- name: metrics_volumes
SELECT namespace, state, class, count(*) AS value FROM result_claim GROUP BY 1, 2, 3;

-- name: metrics_volume_bytes
SELECT namespace, state, class, saturating_sum(bytes) AS value FROM result_claim GROUP BY 1, 2, 3;

-- name: metrics_volume_cost
SELECT namespace, state, class, round(sum(monthly_cost), 4) AS value FROM result_claim
WHERE monthly_cost IS NOT NULL GROUP BY 1, 2, 3;

-- name: metrics_stages
SELECT stage, count(*) AS value
FROM (SELECT stage FROM result_claim UNION ALL SELECT stage FROM result_storage WHERE stage IS NOT NULL) GROUP BY 1;

-- name: metrics_findings
SELECT namespace, rule, severity, count(*) AS value FROM result_finding GROUP BY 1, 2, 3;

-- name: metrics_finding_since
-- A series for each volume would be tens of thousands.
SELECT namespace, rule, severity, kind, name, cause, min(coalesce(since, $now)) AS value FROM result_finding
WHERE rule NOT IN volume_rule GROUP BY 1, 2, 3, 4, 5, 6;
