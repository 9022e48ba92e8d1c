-- The members of StatefulSets. A count may be 2^31-1, so only ordinals that left a trace are visited.

-- name: sets_gather
INSERT INTO set_pod
SELECT s.namespace, s.name AS set_name, s.uid AS set_uid, pod.ordinal, pod.name, pod.uid, pod.facts,
       pod.ordinal >= s.start AND pod.ordinal < s.end_ordinal AS in_range,
       pod.scheduled,
       pod.ready AND coalesce(pod.trouble_until, 0) <= $now AND coalesce(pod.ready_changed_at + s.min_ready_seconds <= $now, TRUE) AS available
FROM stateful_set AS s
CROSS JOIN pod ON (pod.namespace, pod.stem) = (s.namespace, s.name)
WHERE coalesce(pod.controller_kind, 'StatefulSet') = 'StatefulSet';

-- The sizes that each set had. One counts only if its claims were seen with it.
INSERT OR IGNORE INTO set_size
SELECT $source, uid, end_ordinal, $snapshot FROM stateful_set AS s
WHERE EXISTS (SELECT 1 FROM coverage
              WHERE topic = 'PersistentVolumeClaim' AND namespace IN ('', s.namespace) AND status = 'listed')
   OR templates IS NULL;

-- A pod names its set, so it counts even where the list of sets failed.
INSERT INTO set_member
SELECT $source, set_uid, ordinal, FALSE FROM set_pod WHERE scheduled
UNION ALL
SELECT $source, controller_uid, ordinal, FALSE
FROM coverage_gap CROSS JOIN pod ON coverage_gap.namespace IN ('', pod.namespace)
WHERE topic = 'StatefulSet.apps' AND ordinal IS NOT NULL AND scheduled AND controller_kind = 'StatefulSet' AND controller_uid IS NOT NULL
ON CONFLICT DO UPDATE SET retired = FALSE WHERE retired;

-- A set at zero is only paused.
UPDATE set_member SET retired = 1
WHERE (source, set_uid, ordinal) IN (
    SELECT m.source, m.set_uid, m.ordinal FROM stateful_set AS s
    CROSS JOIN set_member AS m ON (m.source, m.set_uid) = ($source, s.uid)
    WHERE s.replicas > 0 AND NOT m.retired AND (m.ordinal < s.start OR m.ordinal >= s.end_ordinal));

-- name: sets_short_of_members
SELECT 'StatefulSet.apps' AS kind, namespace, name, uid, facts, spec
FROM stateful_set AS s
WHERE NOT EXISTS (SELECT 1 FROM workspace_workload WHERE (kind, namespace, name) = ('StatefulSet.apps', s.namespace, s.name))
  AND deleted IS NULL
  AND replicas > (SELECT count(*) FROM set_pod
                  WHERE (namespace, set_name) = (s.namespace, s.name) AND in_range AND available);

-- name: sets_traced_ordinals
SELECT ordinal FROM (
    SELECT ordinal FROM set_pod WHERE (namespace, set_name) = (:namespace, :name)
    UNION SELECT ordinal FROM set_claim WHERE (namespace, set_name) = (:namespace, :name)
    UNION SELECT ordinal FROM set_member WHERE (source, set_uid) = ($source, :uid))
WHERE ordinal >= :start AND ordinal < :start + :replicas
ORDER BY ordinal DESC;

-- name: sets_member
SELECT :name || '-' || :ordinal AS name, :namespace AS namespace, pod.uid, pod.facts,
       (SELECT retired FROM set_member WHERE (source, set_uid, ordinal) = ($source, :uid, :ordinal))
           AS retired,
       (SELECT min(first_snapshot) FROM set_size
        WHERE (source, set_uid) = ($source, :uid) AND end_ordinal <= :ordinal) AS first_seen_smaller,
       'PersistentVolumeClaim' IN undumped AS claims_unseen
FROM (SELECT 1)
LEFT JOIN set_pod AS pod ON (pod.namespace, pod.set_name, pod.ordinal) = (:namespace, :name, :ordinal);

-- name: sets_member_claims
SELECT c.namespace, c.name, c.uid, c.facts, volume.created AS volume_created, j.first_snapshot, j.mounted AS seen_mounted
FROM set_claim AS m
CROSS JOIN pvc AS c ON c.id = m.claim
LEFT JOIN judged AS j ON (j.namespace, j.name) = (c.namespace, c.name)
LEFT JOIN pv AS volume ON volume.name = c.volume
WHERE (m.namespace, m.set_name, m.ordinal) = (:namespace, :name, :ordinal)
ORDER BY c.name;

-- name: sets_require_volumes
-- An answer rests on this list, so its failure now makes the scan incomplete.
UPDATE coverage SET required = 1 WHERE topic = 'PersistentVolume' AND status = 'failed' RETURNING topic;

-- name: sets_pods_below
SELECT ordinal, available FROM set_pod
WHERE (namespace, set_name) = (:namespace, :name) AND in_range AND ordinal < :ordinal
ORDER BY ordinal;

-- name: sets_pods_above
SELECT count(*) AS pods, count(*) FILTER (WHERE ordinal < :lowest) AS old_pods FROM set_pod
WHERE (namespace, set_name) = (:namespace, :name) AND in_range AND ordinal > :ordinal;

-- name: sets_last_seen_whole
SELECT taken_at FROM snapshot
WHERE source = $source AND taken_at > :since
  AND id <= (SELECT max(last_snapshot) FROM stored_set
             WHERE last_snapshot >= (SELECT min(id) FROM snapshot WHERE source = $source AND taken_at > :since)
               AND +source = $source
               AND ((kind, namespace, name) = ('Pod', :namespace, :name || '-' || :ordinal)
                    OR uid = :uid AND start + replicas <= :ordinal))
ORDER BY id DESC LIMIT 1;

-- name: sets_scaler
SELECT d.kind AS kind_id, kind_name(d.kind) AS kind, substr(d.kind, length(kind_name(d.kind)) + 2) AS "group",
       d.holder AS name, d.uid, d.who, d.field, d.replicas, d.autoscaler, d.pointer, d.revert,
       d.count_in_template, d.scale_set_when, d.leaves, count(*) OVER () AS rivals,
       (SELECT facts FROM scanned WHERE (kind, namespace, name) = (d.kind, d.namespace, d.holder)) AS facts,
       (SELECT json_group_array(driven)
        FROM (SELECT driven FROM set_scaler WHERE (uid, pointer) = (d.uid, d.pointer) LIMIT :set_limit + 1)) AS sets
FROM set_scaler AS d
WHERE (namespace, driven) = (:namespace, :name)
GROUP BY d.uid, d.pointer ORDER BY autoscaler = :autoscaler_first DESC, d.kind, holder LIMIT 1;

-- name: sets_revert_evidence
-- `altered` counts the members that differ from a new pod in more than the arguments that a count could change.
SELECT count(*) FILTER (WHERE available) AS ready,
       count(*) FILTER (WHERE revision IS :update_revision) AS updated,
       count(*) FILTER (WHERE revision <> :update_revision) AS outdated,
       count(*) FILTER (WHERE revision IS NOT :current_revision OR (shape, requests) NOT IN (
           SELECT :shape, :requests UNION ALL
           SELECT shape, requests FROM member WHERE (namespace, set_name, ordinal, revision) = (:namespace, :name, :ordinal, :update_revision))) AS altered,
       EXISTS (SELECT 1 FROM set_member WHERE (source, set_uid) = ($source, :uid)
                                          AND ordinal >= :ordinal AND ordinal < :start + :replicas) AS seen_scheduled,
       EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'Event' AND coverage_gap.namespace IN ('', :namespace)) AS events_unread,
       EXISTS (SELECT 1 FROM set_pod AS new
               CROSS JOIN event AS e ON (e.namespace, e.name, e.kind) = (new.namespace, new.name, 'Pod')
               WHERE (new.namespace, new.set_name) = (:namespace, :name) AND new.ordinal >= :ordinal
                 AND e.reason IN ('TriggeredScaleUp', 'Nominated')) AS node_coming
FROM member WHERE (namespace, set_name) = (:namespace, :name) AND in_range AND ordinal < :ordinal;

-- name: sets_unlisted_autoscaler
SELECT kind FROM failed_search WHERE namespace IN ('', :namespace) AND kind_name(kind) LIKE '%scale%'
  AND kind NOT LIKE 'Vertical%' AND kind NOT LIKE 'ScaledJob.%' LIMIT 1;

-- name: sets_unfinished_reverts
-- The newest revert of each set, if no scan has yet seen it take effect or be undone.
SELECT o.kind, o.namespace, o.name, o.uid, o.facts, o.spec, j.at, j.details
FROM revert_entry AS j
CROSS JOIN scanned AS o ON (o.kind, o.namespace, o.name, o.uid) = (kind_id(j.kind), j.namespace, j.name, j.uid)
WHERE $source = 'cluster' AND j.action IN (SELECT name FROM action_type WHERE spends = 'reverts') AND j.kind <> 'Pod'
  AND j.outcome = 'done' AND j.effect IS NULL
  AND j.id = (SELECT max(id) FROM journal WHERE (uid, action, outcome) = (j.uid, j.action, j.outcome));
