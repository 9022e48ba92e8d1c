-- What the rules about admission, workspaces and templates read.

-- name: diagnosis_gather
-- Manifests that were written by hand have no ownerReferences, so the operators' names stand in.
UPDATE seen SET controller_kind = 'Notebook.kubeflow.org', controller = name
WHERE kind = 'StatefulSet.apps' AND controller IS NULL
  AND (namespace, name) IN (SELECT namespace, name FROM seen WHERE kind = 'Notebook.kubeflow.org');
UPDATE seen SET controller_kind = 'Workspace.workspace.jupyter.org', controller = substr(name, 11)
WHERE kind = 'Deployment.apps' AND controller IS NULL
  AND (namespace, name) IN (SELECT namespace, 'workspace-' || name FROM seen
                            WHERE kind = 'Workspace.workspace.jupyter.org');
UPDATE seen SET controller_kind = 'StatefulSet.apps', controller = stem
WHERE kind = 'Pod' AND controller IS NULL AND (namespace, stem) IN (SELECT namespace, name FROM stateful_set);
CREATE INDEX seen_child ON seen (namespace, controller, controller_kind) WHERE controller IS NOT NULL;

CREATE VIEW workspace AS
SELECT * FROM seen
WHERE kind IN ('Notebook.kubeflow.org', 'Workspace.kubeflow.org', 'Workspace.workspace.jupyter.org');

-- A workspace's finding stands for the workload that its operator made.
CREATE TABLE generated AS
SELECT part.kind, part.namespace, part.name FROM workspace AS w
CROSS JOIN seen AS part ON (part.namespace, part.controller, part.controller_kind) = (w.namespace, w.name, w.kind);
CREATE INDEX generated_named ON generated (kind, namespace, name);
CREATE INDEX hold_by ON hold (uid) WHERE rank < 2;

-- name: diagnosis_rules
SELECT (SELECT json_group_array(json_set(facts, '$.name', name)) FROM seen
        WHERE kind = 'ResourceQuota' AND namespace = :namespace) AS quotas_json,
       (SELECT json_group_array(json_set(facts, '$.name', name)) FROM seen
        WHERE kind = 'LimitRange' AND namespace = :namespace) AS limitRanges_json,
       (SELECT json_group_array(name) FROM seen WHERE kind = 'PriorityClass.scheduling.k8s.io')
           AS priorityClasses_json,
       (SELECT name FROM seen WHERE kind = 'PriorityClass.scheduling.k8s.io' AND json_extract(facts, '$.default')
        ORDER BY json_extract(facts, '$.value') LIMIT 1) AS defaultPriorityClass,
       (SELECT name FROM seen WHERE kind = 'StorageClass.storage.k8s.io' AND json_extract(facts, '$.default')
        ORDER BY json_extract(facts, '$.created') DESC, name LIMIT 1) AS defaultStorageClass,
       (SELECT json_group_array(kind_name(topic)) FROM gap WHERE namespace IN ('', :namespace)) AS unread_json,
       EXISTS (SELECT 1 FROM coverage WHERE topic = 'PriorityClass.scheduling.k8s.io' AND status = 'not-in-dump')
           AS classes_not_dumped;

-- name: diagnosis_orphans
SELECT j.name, claim.aside AS aside_json
FROM judged AS j
CROSS JOIN seen AS claim ON (claim.kind, claim.namespace, claim.name) = ('PersistentVolumeClaim', j.namespace, j.name)
WHERE j.namespace = :namespace AND j.state IN ('orphan', 'leftover')
  AND NOT EXISTS (SELECT 1 FROM coverage WHERE topic = 'Pod' AND status = 'not-in-dump')
  AND (claim.kind, j.namespace, j.name) NOT IN (SELECT kind, namespace, name FROM proposed)
ORDER BY j.state = 'leftover', j.bytes DESC, j.name LIMIT 200;

-- name: diagnosis_object
SELECT kind, namespace, name, uid, facts AS facts_json, aside AS aside_json FROM seen
WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: diagnosis_parts
WITH RECURSIVE part (id, kind, name) AS (
    SELECT NULL, :kind, :name
    UNION
    SELECT child.id, child.kind, child.name FROM part
    CROSS JOIN seen AS child ON (child.namespace, child.controller, child.controller_kind) = (:namespace, part.name, part.kind))
SELECT s.kind, s.namespace, s.name, s.uid, s.facts AS facts_json, s.aside AS aside_json
FROM part CROSS JOIN seen AS s ON s.id = part.id
WHERE coalesce(json_extract(s.facts, '$.phase'), '') NOT IN ('Succeeded', 'Failed')
ORDER BY s.kind, s.name;

-- name: diagnosis_used
-- In the order in which the operator looks: the namespace that is named, then the shared one.
SELECT u.used_kind AS kind, u.used_namespace AS namespace, u.used AS name, found.id IS NOT NULL AS found,
       found.aside AS aside_json,
       NOT EXISTS (SELECT 1 FROM coverage
                   WHERE topic = u.used_kind AND namespace IN ('', u.used_namespace) AND status <> 'failed') AS unread
FROM usage AS u
LEFT JOIN seen AS found ON (found.kind, found.namespace, found.name) = (u.used_kind, u.used_namespace, u.used)
WHERE (u.kind, u.holder, u.holder_namespace) = (:kind, :name, :namespace)
ORDER BY u.rowid;

-- name: diagnosis_default_templates
SELECT namespace, name, aside AS aside_json FROM seen
WHERE kind = 'WorkspaceTemplate.workspace.jupyter.org' AND namespace = :namespace
  AND json_extract(aside, '$.labels."workspace.jupyter.org/default-template"') = 'true';

-- name: diagnosis_workspaces
SELECT kind, namespace, name, uid, facts AS facts_json, aside AS aside_json FROM workspace
WHERE kind = coalesce(:kind, kind) AND json_extract(facts, '$.deleted') IS NULL;

-- name: diagnosis_held_claims
SELECT DISTINCT c.namespace, c.name, c.uid, c.facts AS facts_json
FROM hold CROSS JOIN seen AS c ON c.id = hold.claim
WHERE hold.uid = :uid AND rank < 2 AND c.namespace = :namespace ORDER BY c.name LIMIT 100;

-- name: diagnosis_remember_blocked
UPDATE judged SET memory = json_set(memory, '$.owner.blockedBy', :text)
WHERE (namespace, name) = (:namespace, :name) AND json_extract(memory, '$.owner.uid') = :owner;

-- name: diagnosis_missing_classes
-- A ReplicaSet or a Job that a scanned workload made would only repeat that workload's finding.
SELECT kind_name(o.kind) AS kind, o.namespace, o.name, o.uid, json_group_array(t.class) AS classes_json
FROM (SELECT DISTINCT kind, namespace, name, class FROM template_class ORDER BY class) AS t
CROSS JOIN seen AS o ON (o.kind, o.namespace, o.name) = (t.kind, t.namespace, t.name)
WHERE NOT EXISTS (SELECT 1 FROM seen WHERE (kind, namespace, name) = ('PriorityClass.scheduling.k8s.io', '', t.class))
  AND NOT EXISTS (SELECT 1 FROM generated WHERE (kind, namespace, name) = (o.kind, o.namespace, o.name))
  AND NOT EXISTS (SELECT 1 FROM seen AS owner
                  WHERE (owner.kind, owner.namespace, owner.name) = (o.controller_kind, o.namespace, o.controller)
                    AND owner.kind IN ('Deployment.apps', 'CronJob.batch', 'JobSet.jobset.x-k8s.io'))
GROUP BY o.id;

-- name: diagnosis_quotas
SELECT namespace, name, uid, facts AS facts_json FROM seen WHERE kind = 'ResourceQuota';

-- name: diagnosis_resizes
SELECT namespace, name, uid, json_extract(facts, '$.resize') AS resize_json FROM seen
WHERE kind = 'Pod' AND instr(facts, '"resize":') AND json_extract(facts, '$.deleted') IS NULL
  AND coalesce(json_extract(facts, '$.phase'), '') NOT IN ('Succeeded', 'Failed');
