-- name: recheck_scan
SELECT (SELECT error FROM coverage_gap WHERE required LIMIT 1) AS error,
       (SELECT facts FROM space WHERE name = :namespace) AS namespace_facts;

-- name: recheck_version
SELECT version FROM scanned WHERE (kind, namespace, name) = (:kind, :namespace, :name);
