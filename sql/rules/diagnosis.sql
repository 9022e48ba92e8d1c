-- What the rules about admission, workspaces and templates read.

-- name: diagnosis_gather
-- Manifests that were written by hand have no ownerReferences, so the operators' names stand in.
UPDATE scanned SET controller_kind = 'Notebook.kubeflow.org', controller = name
WHERE kind = 'StatefulSet.apps' AND controller IS NULL
  AND (namespace, name) IN (SELECT namespace, name FROM scanned WHERE kind = 'Notebook.kubeflow.org');
UPDATE scanned SET controller_kind = 'Workspace.workspace.jupyter.org', controller = substr(name, 11)
WHERE kind = 'Deployment.apps' AND controller IS NULL
  AND (namespace, name) IN (SELECT namespace, 'workspace-' || name FROM scanned
                            WHERE kind = 'Workspace.workspace.jupyter.org');
UPDATE scanned SET controller_kind = 'StatefulSet.apps', controller = stem
WHERE kind = 'Pod' AND controller IS NULL AND (namespace, stem) IN (SELECT namespace, name FROM stateful_set);

-- A workspace's finding stands for the workload that its operator made.
INSERT INTO workspace_workload
SELECT part.kind, part.namespace, part.name FROM workspace AS w
CROSS JOIN scanned AS part ON (part.namespace, part.controller, part.controller_kind) = (w.namespace, w.name, w.kind);

-- name: diagnosis_constraints
-- Each stuck object is put to each of these, so only the first 50 of a kind count, and the kind is then among the unread.
SELECT (SELECT json_group_array(json_set(facts, '$.name', name))
        FROM (SELECT name, facts FROM scanned WHERE (kind, namespace) = ('ResourceQuota', :namespace) ORDER BY name LIMIT 50)) AS quotas,
       (SELECT json_group_array(json_set(facts, '$.name', name))
        FROM (SELECT name, facts FROM scanned WHERE (kind, namespace) = ('LimitRange', :namespace) ORDER BY name LIMIT 50)) AS limit_ranges,
       (SELECT json_group_array(name) FROM scanned WHERE kind = 'PriorityClass.scheduling.k8s.io') AS priority_classes,
       (SELECT name FROM minor WHERE kind = 'PriorityClass.scheduling.k8s.io' AND is_default ORDER BY coalesce(priority, 0) LIMIT 1) AS default_priority_class,
       (SELECT name FROM minor WHERE kind = 'StorageClass.storage.k8s.io' AND is_default ORDER BY created DESC, name LIMIT 1) AS default_storage_class,
       (SELECT json_group_array(topic) FROM (
            SELECT topic FROM coverage_gap WHERE namespace IN ('', :namespace)
            UNION ALL SELECT topic FROM undumped WHERE topic = 'PriorityClass.scheduling.k8s.io'
            UNION ALL SELECT value FROM json_each('["ResourceQuota", "LimitRange"]')
            WHERE EXISTS (SELECT 1 FROM scanned WHERE (kind, namespace) = (value, :namespace) LIMIT 1 OFFSET 50))) AS unread;

-- name: diagnosis_orphans
SELECT claim.kind, j.namespace, j.name, j.uid, NULL AS facts, claim.spec
FROM new_verdict AS j
CROSS JOIN scanned AS claim ON (claim.kind, claim.namespace, claim.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.namespace = :namespace AND j.state IN ('orphan', 'leftover')
  AND 'Pod' NOT IN undumped
  AND (claim.kind, j.namespace, j.name) NOT IN (SELECT kind, namespace, name FROM proposed)
ORDER BY j.state DESC, j.bytes DESC, j.name LIMIT 200;

-- name: diagnosis_claim
SELECT facts, spec FROM scanned WHERE (kind, namespace, name) = ('PersistentVolumeClaim', :namespace, :name);

-- name: diagnosis_parts
-- What an object controls, at any depth, but for pods that have ended.
WITH RECURSIVE part (id, kind, name) AS (
    SELECT NULL, :kind, :name
    UNION
    SELECT child.id, child.kind, child.name FROM part
    CROSS JOIN scanned AS child ON (child.namespace, child.controller, child.controller_kind) = (:namespace, part.name, part.kind))
SELECT s.kind, s.namespace, s.name, s.uid, s.facts, s.spec
FROM part CROSS JOIN scanned AS s ON s.id = part.id
WHERE NOT EXISTS (SELECT 1 FROM pod WHERE id = s.id AND phase IN ('Succeeded', 'Failed'))
ORDER BY s.kind, s.name;

-- name: diagnosis_used
-- In the order in which the operator looks: the namespace that is named, then the shared one.
SELECT u.used_namespace AS namespace, u.used AS name, used_object.id IS NOT NULL AS found, used_object.spec,
       NOT EXISTS (SELECT 1 FROM coverage
                   WHERE topic = u.used_kind AND namespace IN ('', u.used_namespace) AND status IN ('listed', 'absent')) AS unread
FROM template_reference AS u
LEFT JOIN scanned AS used_object ON (used_object.kind, used_object.namespace, used_object.name) = (u.used_kind, u.used_namespace, u.used)
WHERE (u.kind, u.holder, u.holder_namespace) = (:kind, :name, :namespace)
ORDER BY u.rowid;

-- name: diagnosis_default_templates
SELECT namespace, name, spec FROM scanned
WHERE kind = 'WorkspaceTemplate.workspace.jupyter.org' AND namespace = :namespace
  AND json_extract(spec, '$.labels."workspace.jupyter.org/default-template"') = 'true';

-- name: diagnosis_started_workspaces
-- Not where the rule is skipped, since its claims would remember a false cause.
SELECT kind, namespace, name, uid, facts, spec FROM workspace AS w
WHERE deleted IS NULL AND NOT stopped
  AND NOT EXISTS (SELECT 1 FROM coverage_gap AS gap WHERE topic = 'blocked-workspace' AND gap.namespace IN ('', w.namespace));

-- name: diagnosis_jupyter_workspaces
SELECT kind, namespace, name, uid, facts, spec FROM workspace WHERE kind = 'Workspace.workspace.jupyter.org' AND deleted IS NULL;

-- name: diagnosis_held_claims
SELECT DISTINCT c.namespace, c.name, c.uid, c.facts
FROM hold CROSS JOIN scanned AS c ON c.id = hold.claim
WHERE hold.uid = :uid AND rank < 2 AND c.namespace = :namespace ORDER BY c.name LIMIT 100;

-- name: diagnosis_remember_blocked
UPDATE new_verdict SET memory = json_set(memory, '$.owner.blockedBy', :cause || ': ' || :text)
WHERE (namespace, name) = (:namespace, :claim) AND :uid = (SELECT owner_uid FROM judged WHERE (namespace, name) = (:namespace, :claim));

-- name: diagnosis_missing_classes
-- A ReplicaSet or a Job that a scanned workload made would only repeat that workload's finding.
SELECT o.kind, o.namespace, o.name, o.uid, json_group_array(t.class) AS classes
FROM (SELECT DISTINCT kind, namespace, name, class FROM priority_class_reference ORDER BY class) AS t
CROSS JOIN scanned AS o ON (o.kind, o.namespace, o.name) = (t.kind, t.namespace, t.name)
WHERE 'PriorityClass.scheduling.k8s.io' NOT IN undumped
  AND NOT EXISTS (SELECT 1 FROM scanned WHERE (kind, namespace, name) = ('PriorityClass.scheduling.k8s.io', '', t.class))
  AND NOT EXISTS (SELECT 1 FROM workspace_workload WHERE (kind, namespace, name) = (o.kind, o.namespace, o.name))
  AND NOT EXISTS (SELECT 1 FROM scanned AS owner
                  WHERE (owner.kind, owner.namespace, owner.name) = (o.controller_kind, o.namespace, o.controller)
                    AND owner.kind IN ('Deployment.apps', 'CronJob.batch', 'JobSet.jobset.x-k8s.io'))
GROUP BY o.id;

-- name: diagnosis_quotas
SELECT namespace, name, uid, facts FROM scanned WHERE kind = 'ResourceQuota';

-- name: diagnosis_resizes
SELECT namespace, name, uid, resize FROM pod
WHERE resize IS NOT NULL AND deleted IS NULL AND coalesce(phase, '') NOT IN ('Succeeded', 'Failed');

-- name: diagnosis_other_users
SELECT group_concat(name, ', ') AS pods FROM (
    SELECT DISTINCT other.holder AS name FROM hold AS own
    CROSS JOIN scanned AS c ON c.id = own.claim
    CROSS JOIN pod_reference AS other ON (other.claim, other.namespace, other.kind) = (c.name, c.namespace, 'Pod')
    WHERE own.claim IN (SELECT id FROM scanned WHERE (kind, namespace) = ('PersistentVolumeClaim', :namespace))
      AND (own.kind, own.name) = ('Pod', :name) AND other.holder <> :name
      AND other.running AND other.scheduled
    ORDER BY 1 LIMIT 5);
