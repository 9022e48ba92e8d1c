-- What each JupyterHub says about the users of its claims.

-- name: hub_lookup
SELECT problem, inactive_after, count(u.name) > 0 AS exists_now, max(running) AS running,
       max(last_activity) AS last_activity, max(created) AS created
FROM hub
LEFT JOIN hub_user AS u ON u.namespace = hub.namespace AND (u.name IN (lower(:user), :label) OR u.escaped = :label)
WHERE hub.namespace = :namespace GROUP BY hub.namespace;

-- name: hub_answers
SELECT namespace, missing_limit FROM hub WHERE problem IS NULL;

-- name: hub_claims
SELECT c.facts, past.memory
FROM scanned AS c
LEFT JOIN verdict AS past ON (past.source, past.namespace, past.name, past.uid) = ($source, c.namespace, c.name, c.uid)
                         AND past.last_snapshot IS NULL
WHERE (c.kind, c.namespace) = ('PersistentVolumeClaim', :namespace);

-- name: hub_distrust
UPDATE hub SET problem = :problem WHERE namespace = :namespace;

-- name: hub_distrust_empty
UPDATE hub SET problem = 'it lists no user at all'
WHERE problem IS NULL AND NOT EXISTS (SELECT 1 FROM hub_user WHERE hub_user.namespace = hub.namespace);
