-- Finds what an administrator named.

-- name: target_named
SELECT namespace, name, uid FROM scanned WHERE (kind, namespace, name) = (:kind, coalesce(:namespace, ''), :name);

-- name: target_by_claim
SELECT '' AS namespace, v.name, v.uid FROM recorded_claim AS r CROSS JOIN pv AS v ON v.name = r.volume
WHERE (r.namespace, r.name) = (:namespace, :name) ORDER BY v.name;

-- name: target_nearest
SELECT name FROM (
    SELECT quarantine_namespace || '/' || quarantine_name AS name FROM pv WHERE :by_claim
    UNION ALL SELECT iif(namespace = '', '', namespace || '/') || name FROM scanned WHERE kind = :kind AND NOT :by_claim)
WHERE name IS NOT NULL ORDER BY distance(name, coalesce(:namespace || '/', '') || :name), name LIMIT 1;

-- name: target_longer
SELECT name FROM scanned
WHERE (kind, namespace) = (:kind, coalesce(:namespace, '')) AND name > :name AND name < :name || '~' LIMIT 1;

-- name: target_last_wanted
-- The last scan that saw the claim used or held.
SELECT id AS snapshot, taken_at FROM snapshot
WHERE source = $source
  AND id <= (SELECT max(last_snapshot) FROM verdict
             WHERE (source, namespace, name, uid) = ($source, :namespace, :name, :uid) AND state IN ('in-use', 'held'))
ORDER BY id DESC LIMIT 1;
