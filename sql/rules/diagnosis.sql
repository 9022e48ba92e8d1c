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
ORDER BY j.bytes DESC, j.name DESC LIMIT 200;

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

-- name: diagnosis_claim_was_seen
SELECT 1 FROM verdict WHERE (source, namespace, name) = ($source, :namespace, :name)
UNION ALL SELECT 1 FROM recorded_claim WHERE (namespace, name) = (:namespace, :name);

-- name: diagnosis_expansions
SELECT namespace, name, uid, facts,
       (SELECT message FROM event WHERE (namespace, name, kind) = (c.namespace, c.name, c.kind) AND reason LIKE '%ResizeFailed' ORDER BY last_at DESC) AS failure,
       (SELECT min(first_at) FROM event WHERE (namespace, name, kind) = (c.namespace, c.name, c.kind) AND reason LIKE '%ResizeFailed') AS since
FROM pvc AS c WHERE requested > bytes AND deleted IS NULL;

-- name: diagnosis_deleted_volumes
SELECT c.namespace, c.name, c.uid, c.facts, v.facts AS volume_facts FROM pv AS v
CROSS JOIN pvc AS c ON (c.namespace, c.name, c.volume) = (v.claim_namespace, v.claim_name, v.name)
WHERE v.deleted IS NOT NULL AND v.phase = 'Bound' AND c.deleted IS NULL;

-- name: diagnosis_gather_troubled
-- A refusal is tried again within 17 minutes, so an older Event is past. So is one that a pod has followed.
WITH RECURSIVE
source (namespace, kind, name, owner_kind, owner) AS (
    SELECT p.namespace, 'Pod', p.name, coalesce(p.controller_kind, kind_name(p.parent_kind)), coalesce(p.controller_name, p.parent)
    FROM unwell AS u CROSS JOIN pod AS p ON (p.namespace, p.name) = (u.namespace, u.name) WHERE p.deleted IS NULL
    UNION ALL
    SELECT namespace, kind, name, kind, name FROM shortfall WHERE refusal IS NOT NULL
    UNION
    SELECT namespace, kind, name, kind, name FROM event AS e
    WHERE reason = 'FailedCreate' AND last_at > $now - 1200 AND kind NOT IN ('ReplicaSet', 'StatefulSet', 'Pod')
      AND (EXISTS (SELECT 1 FROM minor WHERE (kind, namespace, name) = (kind_id(e.kind), e.namespace, e.name) AND deleted IS NULL AND NOT stopped
                                         AND uid = coalesce(e.uid, uid) AND uid NOT IN (SELECT uid FROM dormant))
           OR EXISTS (SELECT 1 FROM shortfall WHERE (namespace, kind, name) = (e.namespace, e.kind, e.name))
OR EXISTS (SELECT 1 FROM custom_object WHERE uid = e.uid AND uid NOT IN (SELECT uid FROM dormant)))
      AND NOT EXISTS (SELECT 1 FROM pod WHERE (namespace, parent) = (e.namespace, e.name) AND created > e.last_at)),
up (namespace, kind, name, top_kind, top, depth) AS (
    SELECT namespace, kind, name, iif(owner IS NULL OR owner_kind = 'Node', kind, owner_kind), iif(owner IS NULL OR owner_kind = 'Node', name, owner), 0
    FROM source
    UNION ALL
    SELECT up.namespace, up.kind, up.name, o.owner_kind, o.owner, depth + 1
    FROM up CROSS JOIN ownership AS o ON (o.namespace, o.kind, o.name) = (up.namespace, up.top_kind, up.top)
    WHERE depth < 10 AND o.owner_kind NOT IN ('Namespace', 'Profile'))
INSERT INTO troubled
SELECT namespace, kind, name, top_kind, top, covered FROM (
    SELECT *, depth = max(depth) OVER own AS is_top,
           max(EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name, 'StatefulSet') = (up.namespace, up.top, up.top_kind))
               OR EXISTS (SELECT 1 FROM workspace_workload WHERE (kind, namespace, name) = (kind_id(up.top_kind), up.namespace, up.top))
               OR EXISTS (SELECT 1 FROM new_finding WHERE (namespace, name, kind) = (up.namespace, up.top, up.top_kind)
                                                      AND rule IN ('stuck-scale-out', 'blocked-workspace', 'missing-priority-class'))) OVER own AS covered
    FROM up WINDOW own AS (PARTITION BY namespace, kind, name))
WHERE is_top;

-- name: diagnosis_shortfall
SELECT * FROM shortfall WHERE (namespace, kind, name) = (:namespace, kind_name(:kind), :name);

-- name: diagnosis_troubled_owners
SELECT DISTINCT namespace, top_kind, top FROM troubled WHERE NOT covered;

-- name: diagnosis_troubled_under
SELECT t.kind AS bare_kind, coalesce(s.kind, t.kind) AS kind, t.namespace, t.name, s.uid, s.facts, s.spec, count(*) OVER () AS total
FROM troubled AS t LEFT JOIN minor AS s ON (s.kind, s.namespace, s.name) = (kind_id(t.kind), t.namespace, t.name)
WHERE (t.namespace, top_kind, top) = (:namespace, :kind, :name) AND NOT covered ORDER BY t.kind <> 'Pod', s.created, t.name LIMIT 50;

-- name: diagnosis_other_users
SELECT group_concat(name, ', ') AS pods FROM (
    SELECT DISTINCT other.holder AS name FROM hold AS own
    CROSS JOIN scanned AS c ON c.id = own.claim
    CROSS JOIN pod_reference AS other ON (other.claim, other.namespace, other.kind) = (c.name, c.namespace, 'Pod')
    WHERE own.claim IN (SELECT id FROM scanned WHERE (kind, namespace) = ('PersistentVolumeClaim', :namespace))
      AND (own.kind, own.name) = ('Pod', :name) AND other.holder <> :name
      AND other.running AND other.scheduled
    ORDER BY 1 LIMIT 5);
