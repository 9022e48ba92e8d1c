-- `check` lays the objects of a file over a throwaway snapshot.

-- name: check_propose
INSERT INTO proposed (kind, namespace, name, old_facts, old_aside)
SELECT :kind, :namespace, :name, facts, aside FROM (SELECT 1)
LEFT JOIN seen ON (kind, namespace, name) = (:kind, :namespace, :name)
WHERE TRUE ON CONFLICT DO NOTHING;

DELETE FROM usage WHERE (kind, holder, holder_namespace) = (:kind, :name, :namespace);
DELETE FROM template_class WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: check_prepare
-- A quota that is only changed goes on from what is used now.
UPDATE seen SET facts = json_set(facts, '$.used', json_extract(p.old_facts, '$.used'))
FROM proposed AS p
WHERE (p.kind, p.namespace, p.name) = (seen.kind, seen.namespace, seen.name)
  AND p.kind = 'ResourceQuota' AND p.old_facts IS NOT NULL;

INSERT INTO template_class
SELECT u.kind, u.holder_namespace, u.holder, t.class FROM usage AS u
JOIN proposed AS p ON (p.kind, p.namespace, p.name) = (u.kind, u.holder_namespace, u.holder)
JOIN template_class AS t ON (t.kind, t.namespace, t.name) = (u.used_kind, u.used_namespace, u.used);

-- name: check_proposals
SELECT p.kind, p.namespace, p.name, s.uid, s.facts AS facts_json, s.aside AS aside_json,
       p.old_facts IS NOT NULL AS existing, p.old_facts AS old_facts_json, p.old_aside AS old_aside_json
FROM proposed AS p CROSS JOIN seen AS s ON (s.kind, s.namespace, s.name) = (p.kind, p.namespace, p.name)
WHERE p.namespace <> '' AND s.aside IS NOT NULL
ORDER BY p.rowid;

-- name: check_old_aside
SELECT old_aside AS aside_json FROM proposed WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: check_claims_present
SELECT count(*) AS claims FROM seen
WHERE (kind, namespace, stem) = ('PersistentVolumeClaim', :namespace, :stem)
  AND ordinal >= :start AND ordinal < :start + :replicas;

-- name: check_record
INSERT INTO outcome VALUES (:rule, kind_name(:kind), :namespace, :name, :uid, :outcome);

-- name: check_outcomes
SELECT kind, namespace, name, uid, outcome AS outcome_json FROM outcome WHERE rule = :rule;

-- name: check_narrow
DELETE FROM found
WHERE (kind, namespace, name) NOT IN (SELECT kind_name(kind), namespace, name FROM proposed);
DELETE FROM judged;

-- Only the lists that the answer rests on can make it incomplete.
UPDATE coverage
SET required = status = 'failed' AND namespace <> '*' AND (
    topic IN ('ResourceQuota', 'LimitRange', 'PersistentVolumeClaim')
    OR topic IN (SELECT kind FROM proposed)
    OR topic IN (SELECT used_kind FROM usage
                 WHERE (kind, holder_namespace, holder) IN (SELECT kind, namespace, name FROM proposed))
    OR topic IN ('Pod', 'StatefulSet.apps', 'Deployment.apps', 'ReplicaSet.apps', 'Job.batch')
       AND EXISTS (SELECT 1 FROM proposed WHERE old_facts IS NOT NULL));

-- name: check_listed
SELECT kind_name(kind) AS kind, nullif(namespace, '') AS namespace, name FROM proposed ORDER BY rowid;
