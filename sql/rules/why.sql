-- `why` follows one object down to what keeps it from running.

-- name: why_adopt
-- Whatever owns pods joins the objects, even if its kind was only searched, or could not be listed.
INSERT INTO scanned (kind, namespace, name, uid, facts)
SELECT kind, namespace, name, uid, '{}' FROM custom_object
WHERE namespace = :namespace AND (name = :name OR (kind_name(kind), name) IN (
    SELECT owner_kind, owner FROM ownership WHERE namespace = :namespace
    UNION SELECT controller_kind, controller_name FROM pod WHERE namespace = :namespace));
INSERT INTO scanned (kind, namespace, name, uid, facts)
SELECT kind, :namespace, name, kind || '/' || name, '{}'
FROM (SELECT owner_kind AS kind, owner AS name FROM ownership WHERE namespace = :namespace
      UNION SELECT controller_kind, controller_name FROM pod WHERE namespace = :namespace AND parent IS NULL AND controller_name IS NOT NULL)
WHERE kind_id(kind) = kind AND kind NOT IN ('Node', 'Pod', 'Namespace', 'Profile')
  AND (kind, name) NOT IN (SELECT kind_name(kind), name FROM scanned WHERE namespace = :namespace);
UPDATE scanned AS child SET controller_kind = parent.kind, controller = parent.name
FROM (SELECT kind, name, owner_kind, owner FROM ownership WHERE namespace = :namespace
      UNION ALL SELECT 'Pod', name, controller_kind, controller_name FROM pod WHERE namespace = :namespace) AS o
CROSS JOIN scanned AS parent ON (parent.namespace, kind_name(parent.kind), parent.name) = (:namespace, o.owner_kind, o.owner)
WHERE (child.namespace, kind_name(child.kind), child.name) = (:namespace, o.kind, o.name) AND child.controller IS NULL;

-- name: why_kind_called
SELECT kind FROM scanned WHERE (namespace, name) = (:namespace, :name)
  AND lower(:word) IN (lower(kind), lower(kind_name(kind)), lower(kind_name(kind)) || 's');

-- name: why_rest
SELECT finished FROM dormant WHERE uid = :uid;

-- name: why_failed_pod
SELECT 'Pod' AS kind, namespace, name, uid, facts, NULL AS spec FROM pod
WHERE (namespace, parent, parent_kind) = (:namespace, :name, :kind) AND phase = 'Failed'
  AND NOT EXISTS (SELECT 1 FROM pod WHERE (namespace, parent, parent_kind, phase) = (:namespace, :name, :kind, 'Succeeded'))
ORDER BY created DESC;

-- name: why_prepare
-- Some operators leave no ownerReference on their sets.
UPDATE scanned SET controller_kind = d.kind, controller = d.holder FROM set_scaler AS d
WHERE (scanned.kind, scanned.namespace, scanned.name) = ('StatefulSet.apps', d.namespace, d.driven)
  AND (d.kind, d.holder) = (:kind, :name) AND scanned.controller IS NULL;

-- name: why_object
SELECT kind, namespace, name, uid, facts, spec, controller_kind, controller,
       (SELECT state || ': ' || reason FROM new_verdict WHERE uid = scanned.uid) AS verdict
FROM scanned WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: why_narrow
-- A pod's owner may have the finding about that pod, with better advice than the pod alone can give.
DELETE FROM new_finding WHERE rowid IN (
    SELECT id FROM new_problem
    WHERE namespace <> :namespace OR rule IN ('orphan-volume', 'leftover-volume', 'idle-volume', 'oversized-volume')
       OR NOT (kind || '/' || name IN (SELECT value FROM json_each(:objects)) OR (:kind, :name) IS ('Pod', pod)
               OR rule = 'stuck-pods' AND 'Pod/' || pod IN (SELECT value FROM json_each(:objects))
               OR rule IN ('stuck-expansion', 'deleted-volume', 'full-volume')
                  AND name IN (SELECT claim FROM claim_reference WHERE namespace = :namespace
                                 AND kind_name(kind) || '/' || holder IN (SELECT value FROM json_each(:objects)))
               OR (:kind, :namespace || '/' || :name) IS ('PersistentVolumeClaim', requested_by)));
UPDATE new_finding SET pending = FALSE;

-- name: why_quarantined
-- The volume of a claim that one of the objects names and that is gone, or one that such a claim asks for.
WITH wanted AS (
    SELECT :name AS claim WHERE :kind = 'PersistentVolumeClaim'
    UNION SELECT claim FROM claim_reference
          WHERE namespace = :namespace AND kind_name(kind) || '/' || holder IN (SELECT value FROM json_each(:objects)))
SELECT r.namespace, v.name, v.uid, v.facts, c.name AS request, r.name AS claim,
       v.quarantine_namespace_uid IS (SELECT uid FROM space WHERE name = :namespace) AS same_namespace,
       EXISTS (SELECT 1 FROM pod_reference WHERE (claim, namespace, rank) = (r.name, r.namespace, 4) AND running AND NOT leaving) AS awaited
FROM wanted
LEFT JOIN pvc AS c ON (c.namespace, c.name) = (:namespace, wanted.claim)
CROSS JOIN recorded_claim AS r ON r.namespace = :namespace AND iif(c.name IS NULL, r.name = wanted.claim, r.claim_uid <> c.uid)
CROSS JOIN kept AS v ON v.name = r.volume
WHERE NOT r.restored AND (c.name IS NULL OR c.volume = coalesce(v.quarantine_volume, v.name))
ORDER BY r.at DESC, r.is_content LIMIT 1;

-- name: why_forget
DELETE FROM new_finding;

-- name: why_finding
SELECT kind, name, pod FROM new_problem ORDER BY severity <> 'critical', id;

-- name: why_link
INSERT INTO chain VALUES (kind_name(:kind), :name, :state, FALSE);

-- name: why_conclude
DELETE FROM new_verdict;
UPDATE chain SET runs = :runs;
-- Only the lists that the answer rests on can make it incomplete.
UPDATE coverage
SET required = status = 'failed' AND namespace IN ('', :namespace) AND (
    topic IN (:kind, 'Pod') OR :kind NOT IN ('Pod', 'PersistentVolumeClaim') AND topic IN ('StatefulSet.apps', 'Deployment.apps', 'ReplicaSet.apps'));
-- A finding that could be made stands, whatever else could not be listed.
DELETE FROM coverage WHERE status = 'skipped';

-- name: why_runs
SELECT max(runs) AS runs FROM chain;

-- name: why_chain
SELECT kind, name, state FROM chain ORDER BY rowid;
