-- Finds what an administrator named.

-- name: target_named
SELECT namespace, name, uid FROM scanned WHERE (kind, namespace, name) = (:kind, coalesce(:namespace, ''), :name);

-- name: target_by_claim
SELECT '' AS namespace, v.name, v.uid, r.claim_uid, r.is_content FROM recorded_claim AS r CROSS JOIN kept AS v ON v.name = r.volume
WHERE (r.namespace, r.name) = (:namespace, :name) ORDER BY v.name;

-- name: target_nearest
SELECT name FROM (
    SELECT quarantine_namespace || '/' || quarantine_name AS name FROM kept WHERE :by_claim
    UNION ALL SELECT iif(namespace = '', '', namespace || '/') || name FROM scanned WHERE kind = :kind AND NOT :by_claim)
WHERE name IS NOT NULL ORDER BY distance(name, coalesce(:namespace || '/', '') || :name), name LIMIT 1;

-- name: target_longer
SELECT name FROM scanned
WHERE (kind, namespace) = (:kind, coalesce(:namespace, '')) AND name > :name AND name < :name || '~' LIMIT 1;

-- name: target_claims_of
-- Those of a namespace, a contact, or a holder whose kind is written as for kubectl.
SELECT v.namespace, v.name FROM result_claim AS v
WHERE (v.namespace, lower(v.contact)) IS (coalesce(:namespace, v.namespace), lower(coalesce(:contact, v.contact)))
  AND (:name IS NULL OR EXISTS (SELECT 1 FROM pvc AS c CROSS JOIN hold AS h ON h.claim = c.id
                                WHERE (c.namespace, c.name, h.name) = (v.namespace, v.name, :name)
                                  AND lower(:kind) IN (lower(h.kind), lower(kind_name(h.kind)), lower(kind_name(h.kind)) || 's')))
ORDER BY 1, 2;

-- name: target_doomed_snapshot
-- One that is destroyed with its namespace.
SELECT vs.name FROM vs LEFT JOIN kept AS c ON c.name = vs.content AND c.is_content
WHERE vs.namespace = :namespace AND c.reclaim_policy IS NOT 'Retain' ORDER BY vs.name LIMIT 1;

-- name: target_scanned_namespace
SELECT 1 FROM space WHERE name = :namespace;

-- name: target_last_wanted
-- The last scan that saw the claim used or held.
SELECT id AS snapshot, taken_at FROM snapshot
WHERE source = $source
  AND id <= (SELECT max(last_snapshot) FROM verdict
             WHERE (source, namespace, name, uid) = ($source, :namespace, :name, :uid) AND state IN ('in-use', 'held')
               AND (state = 'in-use' OR (SELECT dormancy_seen_at FROM past_verdict WHERE id = verdict.rowid) IS NULL OR NOT :may_be_dormant))
ORDER BY id DESC LIMIT 1;

-- name: target_usage_unknown
SELECT 1 FROM failed_search WHERE kind = 'prometheus';
