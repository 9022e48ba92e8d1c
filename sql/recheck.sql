-- The gate's second look, at a throwaway snapshot of one namespace.

-- name: recheck_remember_size
-- That snapshot has no history, so it is told the one fact that a verdict may rest on.
INSERT INTO set_size VALUES ('cluster', :uid, :ordinal, 0);

-- name: recheck_scan
SELECT (SELECT error FROM gap WHERE required LIMIT 1) AS error,
       (SELECT facts FROM seen WHERE (kind, namespace, name) = ('Namespace', :namespace, :namespace)) AS space_json;

-- name: recheck_claim
SELECT uid, state, reason, never_bound, only_by_name FROM judged WHERE (namespace, name) = (:namespace, :name);

-- name: recheck_finding
SELECT details AS details_json FROM found WHERE (namespace, name, rule) = (:namespace, :name, :rule);
