-- Traces: signs that something knows a volume's data, though it does not refer to the claim.

-- name: trace_gather_sought
-- A claim that a running pod names needs no search, unless a driver's record of it may have passed for a holder.
INSERT INTO sought (uid, namespace, name, volume, storage)
SELECT c.uid, c.namespace, c.name, c.volume, (SELECT spec FROM pv WHERE name = c.volume)
FROM pvc AS c
WHERE (SELECT max(running) AND min(holder_namespace = r.namespace)
       FROM pod_reference AS r WHERE (r.claim, r.namespace) = (c.name, c.namespace)) IS NOT TRUE
  AND in_scope(c.namespace);

-- Where a new claim has the old name, that name means the new one.
WITH released AS (
    SELECT coalesce(quarantine_volume, name) AS volume, spec, coalesce(quarantine_uid, claim_uid) AS uid,
           coalesce(quarantine_namespace, claim_namespace) AS namespace, coalesce(quarantine_name, claim_name) AS name
    FROM kept WHERE phase IS NOT 'Bound' AND NOT quarantine_restored)
INSERT INTO sought (uid, namespace, name, volume, storage)
SELECT uid, namespace,
       iif(EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (v.namespace, v.name)), NULL, name),
       volume, spec
FROM released AS v WHERE uid IS NOT NULL AND namespace IS NOT NULL AND in_scope(namespace);

DELETE FROM claim_reference
WHERE rank = 3 AND holder_namespace <> namespace
  AND EXISTS (SELECT 1 FROM sought AS s WHERE (s.namespace, s.name) = (claim_reference.namespace, claim)
                AND is_record_of(kind, holder, s.volume, s.storage));

INSERT OR IGNORE INTO trace
SELECT s.uid, r.uid, 'name', r.kind, NULL, FALSE, FALSE, r.why || ', with no namespace'
FROM claim_reference AS r CROSS JOIN sought AS s ON s.name = r.claim WHERE r.rank = 8 AND r.namespace = '';
INSERT OR IGNORE INTO trace
SELECT s.uid, r.uid, 'name', r.kind, NULL, FALSE, FALSE, r.why || ', if its placeholders are filled in'
FROM claim_reference AS r CROSS JOIN sought AS s ON s.namespace = r.namespace AND s.name GLOB r.claim WHERE r.rank = 8;
DELETE FROM claim_reference WHERE rank = 8;

-- name: trace_sought
SELECT * FROM sought;

-- name: trace_add
-- What a claim or its volume owns exists for its sake.
INSERT OR IGNORE INTO trace
SELECT uid, :uid, :code, :kind, :owner_uid, :of_snapshot, FALSE,
       kind_name(:kind) || ' ' || :name || iif(:namespace IN ('', namespace), '', ' in namespace ' || :namespace)
           || iif(:of_snapshot, ' is a snapshot of it', ' has ' || :sign || ' in ' || :field)
FROM sought
WHERE id = :sought AND uid NOT IN (:uid, :owner_uid)
  AND (:of_snapshot OR NOT is_record_of(:kind, :name, volume, storage) AND NOT is_record_of('', :owner, volume, storage));

-- name: trace_add_mark
INSERT OR IGNORE INTO trace
VALUES (:uid, :uid, 'mark', NULL, NULL, FALSE, TRUE, 'its ' || :mark || ' ' || :key || ' suggests that another layer made it for a consumer there');
