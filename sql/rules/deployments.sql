-- Deployments. Their pods have no ordinals, so set_member has how many had a node at once, less one.

-- name: deployments_gather
-- A pod whose volume another replica keeps attached elsewhere has had no use of its node.
INSERT INTO deployment
SELECT d.id, d.namespace, d.name, d.uid, d.replicas,
       count(*) FILTER (WHERE pod.scheduled AND NOT (pod.phase IS 'Pending' AND NOT pod.mounted AND EXISTS (
           SELECT 1 FROM event WHERE (namespace, name, kind, reason) = (pod.namespace, pod.name, 'Pod', 'FailedAttachVolume')
                                 AND instr(message, 'used by pod(s) ' || rs.name || '-')))),
       count(*) FILTER (WHERE pod.ready AND coalesce(pod.trouble_until, 0) <= $now)
FROM workload AS d
CROSS JOIN scanned AS rs ON (rs.namespace, rs.controller, rs.controller_kind) = (d.namespace, d.name, d.kind)
LEFT JOIN pod ON (pod.namespace, pod.parent, pod.parent_kind) = (rs.namespace, rs.name, rs.kind)
             AND pod.deleted IS NULL AND coalesce(pod.phase, '') NOT IN ('Succeeded', 'Failed')
WHERE d.kind = 'Deployment.apps' AND d.deleted IS NULL
GROUP BY d.id;

INSERT OR IGNORE INTO set_size SELECT $source, uid, replicas, $snapshot FROM deployment;

-- One that is scaled in has had all the pods that it still wants. One at zero is only paused.
INSERT OR IGNORE INTO set_member
SELECT $source, uid, replicas - 1, FALSE FROM deployment AS d
WHERE replicas > 0 AND EXISTS (SELECT 1 FROM set_member WHERE (source, set_uid) = ($source, d.uid) AND ordinal >= d.replicas);
DELETE FROM set_member
WHERE (source, set_uid, ordinal) IN (
    SELECT m.source, m.set_uid, m.ordinal FROM deployment AS d
    CROSS JOIN set_member AS m ON (m.source, m.set_uid) = ($source, d.uid) WHERE m.ordinal >= d.replicas AND d.replicas > 0);
INSERT OR IGNORE INTO set_member SELECT $source, uid, min(scheduled, replicas) - 1, FALSE FROM deployment WHERE min(scheduled, replicas) > 0;

-- name: deployments_short_of_pods
-- One that was seen with all its pods has lost one, which is no scale-out.
SELECT o.kind, o.namespace, o.name, o.uid, o.facts, o.spec, d.scheduled, d.ready, d.ready AS updated, 0 AS outdated,
       EXISTS (SELECT 1 FROM set_size WHERE (source, set_uid) = ($source, d.uid) AND end_ordinal BETWEEN 1 AND d.scheduled) AS seen_smaller,
       EXISTS (SELECT 1 FROM set_size WHERE (source, set_uid) = ($source, d.uid) AND end_ordinal < d.replicas) AS has_grown,
       EXISTS (SELECT 1 FROM set_member WHERE (source, set_uid) = ($source, d.uid) AND ordinal >= d.scheduled) AS seen_scheduled,
       EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'Event' AND coverage_gap.namespace IN ('', d.namespace)) AS events_unread,
       EXISTS (SELECT 1 FROM scanned AS rs
               CROSS JOIN pod ON (pod.namespace, pod.parent, pod.parent_kind) = (rs.namespace, rs.name, rs.kind)
               CROSS JOIN event AS e ON (e.namespace, e.name, e.kind) = (pod.namespace, pod.name, 'Pod')
               WHERE (rs.namespace, rs.controller, rs.controller_kind) = (d.namespace, d.name, o.kind)
                 AND NOT pod.scheduled AND e.reason IN ('TriggeredScaleUp', 'Nominated')) AS node_coming
FROM deployment AS d CROSS JOIN scanned AS o ON o.id = d.id
WHERE d.scheduled < d.replicas
  AND NOT EXISTS (SELECT 1 FROM set_member WHERE (source, set_uid, ordinal) = ($source, d.uid, d.replicas - 1))
  AND NOT EXISTS (SELECT 1 FROM workspace_workload WHERE (kind, namespace, name) = (o.kind, d.namespace, d.name));

-- name: deployments_scaler
SELECT a.kind AS kind_id, kind_name(a.kind) AS kind, substr(a.kind, length(kind_name(a.kind)) + 2) AS "group",
       a.name, a.uid, a.who, a.field, a.replicas, TRUE AS autoscaler, NULL AS pointer, NULL AS revert,
       NULL AS count_in_template, NULL AS scale_set_when, NULL AS leaves, 1 AS rivals, NULL AS facts, NULL AS sets
FROM autoscaler AS a WHERE (a.namespace, a.target) = (:namespace, :name) AND a.target_kind = 'Deployment' ORDER BY a.kind, a.name;

-- name: deployments_pod_claims
SELECT c.namespace, c.name, c.uid, c.facts FROM scanned AS c
WHERE (c.kind, c.namespace) = ('PersistentVolumeClaim', :namespace)
  AND EXISTS (SELECT 1 FROM hold WHERE hold.claim = c.id AND (hold.kind, hold.name) = ('Pod', :name))
ORDER BY c.name LIMIT 100;
