-- `check` lays the objects of a file over a throwaway snapshot.

-- name: check_propose
INSERT INTO proposed (kind, namespace, name, old_facts, old_spec, old_wish)
SELECT :kind, :namespace, :name, facts, spec, (SELECT body FROM wish WHERE (kind, namespace, name) = (:kind, :namespace, :name)) FROM (SELECT 1)
LEFT JOIN scanned ON (kind, namespace, name) = (:kind, :namespace, :name)
WHERE TRUE ON CONFLICT DO NOTHING;

DELETE FROM template_reference WHERE (kind, holder, holder_namespace) = (:kind, :name, :namespace);
INSERT INTO replaced_scaler SELECT namespace, set_name, demands FROM scaler WHERE (kind, namespace, holder) = (:kind, :namespace, :name);
DELETE FROM scaler WHERE (kind, namespace, holder) = (:kind, :namespace, :name);
DELETE FROM unreadable_object WHERE (kind, namespace, name) = (:kind, :namespace, :name);
DELETE FROM priority_class_reference WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: check_prepare
-- A quota that is only changed goes on from what is used now.
UPDATE scanned SET facts = json_set(facts, '$.used', json(p.used))
FROM replaced AS p
WHERE (p.kind, p.namespace, p.name) = (scanned.kind, scanned.namespace, scanned.name)
  AND p.kind = 'ResourceQuota' AND p.old_facts IS NOT NULL;

INSERT INTO priority_class_reference
SELECT u.kind, u.holder_namespace, u.holder, t.class FROM template_reference AS u
JOIN proposed AS p ON (p.kind, p.namespace, p.name) = (u.kind, u.holder_namespace, u.holder)
JOIN priority_class_reference AS t ON (t.kind, t.namespace, t.name) = (u.used_kind, u.used_namespace, u.used);

-- name: check_proposals
SELECT p.kind, p.namespace, p.name, s.uid, s.facts, s.spec, p.old_facts IS NOT NULL AS existing, p.old_spec,
       (SELECT why FROM unreadable_object WHERE (kind, namespace, name) = (p.kind, p.namespace, p.name)) AS unreadable
FROM proposed AS p CROSS JOIN scanned AS s ON (s.kind, s.namespace, s.name) = (p.kind, p.namespace, p.name)
WHERE p.namespace <> '' AND (s.spec IS NOT NULL OR s.uid IN (SELECT uid FROM scaler WHERE NOT autoscaler))
ORDER BY p.namespace, p.rowid;

-- name: check_driven_sets
SELECT 'StatefulSet.apps' AS kind, d.namespace, coalesce(s.name, d.set_name) AS name, s.uid, s.facts, s.spec, d.replicas AS wanted,
       EXISTS (SELECT 1 FROM replaced_scaler WHERE (namespace, set_name) = (d.namespace, d.set_name) AND demands <> d.demands) AS reshaped
FROM scaler AS d LEFT JOIN stateful_set AS s ON s.namespace = d.namespace AND d.set_name = iif(d.numbered, s.stem, s.name)
WHERE (d.kind, d.namespace, d.holder) = (:kind, :namespace, :name) AND NOT d.autoscaler AND (reshaped OR d.replicas > coalesce(s.replicas, 0))
ORDER BY 3 LIMIT 50;

-- name: check_old_spec
SELECT old_spec FROM proposed WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: check_claims_present
SELECT count(*) AS claims FROM scanned
WHERE (kind, namespace, stem) = ('PersistentVolumeClaim', :namespace, :template || '-' || :name)
  AND ordinal >= :start AND ordinal < :start + :replicas;

-- name: check_narrow
DELETE FROM new_finding
WHERE (kind, namespace, name) NOT IN (SELECT kind_name(kind), namespace, name FROM proposed);
DELETE FROM new_verdict;

-- Only the lists that the answer rests on can make it incomplete.
UPDATE coverage
SET required = status = 'failed' AND namespace <> '*' AND (
    topic IN ('ResourceQuota', 'LimitRange', 'PersistentVolumeClaim')
    OR topic IN (SELECT kind FROM proposed)
    OR topic IN (SELECT used_kind FROM template_reference
                 WHERE (kind, holder_namespace, holder) IN (SELECT kind, namespace, name FROM proposed))
    OR topic IN ('Pod', 'StatefulSet.apps', 'Deployment.apps', 'ReplicaSet.apps', 'Job.batch')
       AND EXISTS (SELECT 1 FROM proposed WHERE old_facts IS NOT NULL));
