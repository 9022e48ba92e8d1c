-- Finds what an administrator named.

-- name: target_named
SELECT namespace, name, uid FROM scanned WHERE (kind, namespace, name) = (:kind, coalesce(:namespace, ''), :name);

-- name: target_by_claim
SELECT v.namespace, v.name, v.uid FROM purge_verdict AS p
CROSS JOIN scanned AS v ON (v.kind, v.namespace, v.name) = ('PersistentVolume', '', p.volume)
WHERE p.namespace = :namespace AND json_extract(v.facts, '$.quarantine.name') = :name ORDER BY v.name;

-- name: target_nearest
SELECT name FROM (
    SELECT iif(:by_claim, json_extract(facts, '$.quarantine.namespace') || '/' || json_extract(facts, '$.quarantine.name'),
               iif(namespace = '', '', namespace || '/') || name) AS name
    FROM scanned WHERE kind = :kind)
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
