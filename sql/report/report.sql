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
