-- Works out who holds each claim, and where that cannot be known. Ranks are enum holder_rank.

-- name: holds_index_sets
INSERT INTO stateful_set
SELECT namespace, name, uid, facts, spec, start, replicas, start + replicas, stem, controller_kind, controller_name,
       templates, min_ready_seconds, deleted
FROM workload WHERE kind = 'StatefulSet.apps';

INSERT INTO autoscaler
SELECT namespace, kind, name, uid, 'HorizontalPodAutoscaler ' || name, 'spec.maxReplicas', target_kind, target, max_replicas
FROM minor WHERE kind = 'HorizontalPodAutoscaler.autoscaling';

-- The target is a set, a set's controller, or an operator's resource that has a set's count.
INSERT INTO scaler (namespace, set_name, numbered, kind, holder, uid, who, field, replicas, autoscaler)
SELECT a.namespace, a.target, FALSE, a.kind, a.name, a.uid, a.who, a.field, a.replicas, TRUE
FROM autoscaler AS a WHERE a.target_kind = 'StatefulSet' AND a.target IS NOT NULL
UNION
SELECT a.namespace, s.name, FALSE, a.kind, a.name, a.uid, a.who, a.field, a.replicas, TRUE
FROM autoscaler AS a CROSS JOIN stateful_set AS s ON (s.namespace, s.controller) = (a.namespace, a.target)
WHERE a.target_kind = s.controller_kind
UNION
SELECT a.namespace, d.set_name, d.numbered, a.kind, a.name, a.uid, a.who, a.field, a.replicas, TRUE
FROM scaler AS d CROSS JOIN autoscaler AS a ON (a.namespace, a.target) = (d.namespace, d.holder)
WHERE a.target_kind = kind_name(d.kind);

INSERT INTO set_scaler
SELECT s.name AS driven, d.* FROM stateful_set AS s
CROSS JOIN scaler AS d ON d.namespace = s.namespace AND d.set_name IN (s.name, s.stem)
                      AND d.set_name = iif(d.numbered, s.stem, s.name);

INSERT INTO set_claim
SELECT claim.id AS claim, claim.ordinal, s.namespace, s.name AS set_name, s.uid, s.start, s.replicas,
       s.end_ordinal, s.controller
FROM stateful_set AS s, json_each(s.templates) AS template
CROSS JOIN scanned AS claim ON (claim.kind, claim.namespace, claim.stem)
                          = ('PersistentVolumeClaim', s.namespace, template.value || '-' || s.name);

-- name: holds_resolve_templates
-- What is used may use something in turn.
WITH RECURSIVE chain AS (
    SELECT * FROM template_reference WHERE holder_namespace <> ''
    UNION
    SELECT c.kind, c.holder_namespace, c.holder, c.uid, c.creator, c.who, u.used_kind,
           iif(u.used_namespace = '' AND u.used_kind NOT IN (SELECT value FROM json_each(:cluster_templates)),
               c.holder_namespace, u.used_namespace), u.used
    FROM chain AS c
    CROSS JOIN template_reference AS u ON (u.kind, u.holder) = (c.used_kind, c.used)
                         AND u.holder_namespace IN (c.used_namespace, ''))
INSERT INTO template_reference SELECT * FROM chain EXCEPT SELECT * FROM template_reference;
DELETE FROM template_reference WHERE holder_namespace = '';

INSERT INTO claim_reference
SELECT u.holder_namespace, replace(n.claim, '{user}', u.holder), n.numbered, u.kind,
       u.holder_namespace, u.holder, u.uid, u.creator, n.rank, NULL,
       u.who || ' names it through ' || kind_name(n.kind) || ' ' || n.holder, n.kind, FALSE
FROM template_reference AS u
CROSS JOIN claim_reference AS n ON (n.kind, n.holder) = (u.used_kind, u.used)
                      AND n.holder_namespace IN (u.used_namespace, '')
WHERE n.rank < 2 AND n.namespace = n.holder_namespace;

-- name: holds_by_name
-- What failed more than a day ago is not under way. A snapshot that is seen says more than its finalizer on the claim.
DELETE FROM claim_reference WHERE rank < 7 AND uid IN (SELECT uid FROM failure WHERE at < $now - 86400);
DELETE FROM claim_reference AS r
WHERE rank = 6 AND (kind, holder, holder_namespace) = ('PersistentVolumeClaim', claim, namespace)
  AND EXISTS (SELECT 1 FROM claim_reference WHERE (claim, namespace) = (r.claim, r.namespace) AND uid IN (SELECT uid FROM failure));

DELETE FROM claim_reference AS r
WHERE rank = 6 AND (kind, holder, holder_namespace) = ('PersistentVolumeClaim', claim, namespace)
  AND EXISTS (SELECT 1 FROM vs WHERE (namespace, name) = (r.namespace, 'stranded-' || r.uid));

-- A snapshot that is ready, and will outlive its volume, holds no purge.
INSERT INTO snapshot_handle
SELECT c.name, c.uid, c.disk, c.ready AND coalesce(class.class_fate = 'outlives', class.class_chosen, FALSE), c.own
FROM vs_content AS c LEFT JOIN vs_class AS class ON class.name = c.of_class;
DELETE FROM trace WHERE of_snapshot AND uid IN (SELECT uid FROM snapshot_handle WHERE outlives);
DELETE FROM claim_reference
WHERE rank = 7 AND uid IN (SELECT vs.uid FROM vs CROSS JOIN snapshot_handle AS h ON h.content = vs.content WHERE ready AND outlives);

-- What an autoscaler can wake is not dormant.
DELETE FROM dormant WHERE (namespace, name, kind_name(kind)) IN (SELECT namespace, target, target_kind FROM autoscaler);

INSERT INTO hold
SELECT claim.id, n.rank, n.kind, n.holder, n.uid, n.creator, n.pod, n.why, n.guess
FROM claim_reference AS n
CROSS JOIN scanned AS claim ON (claim.kind, claim.namespace, claim.name) = ('PersistentVolumeClaim', n.namespace, n.claim)
WHERE NOT n.numbered AND n.namespace <> '*' AND n.rank < 7;

-- The few references that are to more than one claim.
INSERT INTO hold
SELECT claim.id, n.rank, n.kind, n.holder, n.uid, n.creator, n.pod, n.why, n.guess
FROM scanned AS claim
CROSS JOIN claim_reference AS n ON n.claim IN (claim.name, claim.stem) AND n.namespace IN (claim.namespace, '*')
                      AND n.claim = iif(n.numbered, claim.stem, claim.name)
WHERE EXISTS (SELECT 1 FROM claim_reference WHERE numbered OR namespace = '*')
  AND claim.kind = 'PersistentVolumeClaim' AND (n.numbered OR n.namespace = '*') AND n.rank < 7;

-- name: holds_by_storage
INSERT INTO inline_mount
SELECT key_below(place.value, m.key), NULL, v.name, m.running, m.kind, m.namespace, m.name, m.uid, m.rank, m.pod, m.who
FROM inline_mount AS m
CROSS JOIN pvc AS c ON (c.namespace, c.name) = (m.namespace, m.claim)
CROSS JOIN pv AS v ON v.name = c.volume, json_each(v.storage, '$.places') AS place;
DELETE FROM inline_mount WHERE claim IS NOT NULL;

-- A mount counts if it is at or inside the volume's own folder. An agent's mount above it does not.
INSERT INTO volume_use
SELECT DISTINCT v.name, m.kind, m.name, m.uid, m.rank, m.pod,
       m.who || iif(m.namespace IN ('', v.claim_namespace), '', ' in namespace ' || m.namespace)
             || iif(m.running, ' mounts', ' names') || ' its storage '
             || coalesce('as a folder of PersistentVolume ' || m.through, 'directly, with no PVC')
FROM pv AS v, (SELECT '$.places' AS path UNION ALL SELECT '$.weak') AS role, json_each(v.storage, role.path) AS place,
     (SELECT FALSE AS running UNION ALL SELECT TRUE) AS state
CROSS JOIN inline_mount AS m ON m.rowid IN (
    SELECT rowid FROM inline_mount WHERE running = state.running AND key BETWEEN place.value AND place.value || '~'
                                     AND through IS NOT v.name LIMIT 20)
WHERE EXISTS (SELECT 1 FROM inline_mount);

INSERT INTO hold
SELECT c.id, u.rank, u.kind, u.name, u.uid, NULL, u.pod, u.why, FALSE
FROM sought AS s
CROSS JOIN volume_use AS u ON u.volume = s.volume
CROSS JOIN scanned AS c ON (c.kind, c.namespace, c.name, c.uid) = ('PersistentVolumeClaim', s.namespace, s.name, s.uid);

-- name: holds_by_sets
INSERT INTO hold
SELECT claim, iif(controller IS NULL, 2, 3), 'StatefulSet.apps', set_name, uid, NULL, NULL,
       'StatefulSet ' || set_name || iif(replicas = 0, ' is scaled to zero, and wants it when it returns',
                                         ' wants it for ordinal ' || ordinal), FALSE
FROM set_claim WHERE replicas = 0 OR ordinal >= start AND ordinal < end_ordinal;

INSERT INTO hold
SELECT c.claim, iif(d.autoscaler, 5, 1), d.kind, d.holder, d.uid, d.creator, NULL,
       d.who || iif(d.autoscaler, ' may scale', ' scales') || ' StatefulSet ' || c.set_name || ' to '
             || d.replicas || ', which takes in ordinal ' || c.ordinal, FALSE
FROM set_claim AS c
CROSS JOIN set_scaler AS d ON (d.namespace, d.driven) = (c.namespace, c.set_name)
WHERE c.ordinal >= c.start AND c.ordinal < c.start + d.replicas;

-- An operator may take its set away for a time, or use a kind of set that is not listed.
INSERT INTO hold
SELECT claim.id, 1, d.kind, d.holder, d.uid, d.creator, NULL,
       d.who || ' wants it for its StatefulSet ' || tail.value || ', which is not there now', FALSE
FROM scanned AS claim, json_each(name_tails(claim.stem)) AS tail
CROSS JOIN scaler AS d ON d.namespace = claim.namespace
                      AND d.set_name IN (tail.value, name_stem(tail.value))
                      AND d.set_name = iif(d.numbered, name_stem(tail.value), tail.value)
WHERE claim.kind = 'PersistentVolumeClaim' AND claim.stem IS NOT NULL AND NOT d.autoscaler
  AND claim.namespace IN (SELECT namespace FROM scaler)
  AND NOT EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name) = (claim.namespace, tail.value));

-- name: holds_by_owners
WITH owned AS MATERIALIZED (SELECT claim AS id, namespace, kind, coalesce(name, '') AS name, uid FROM pvc_owner)
INSERT INTO hold
SELECT o.id, 5, o.kind, o.name, o.uid, NULL, NULL,
       'its owner, ' || kind_name(o.kind) || ' ' || o.name || iif(owner.id IS NULL, ', cannot be checked', ', exists'), FALSE
FROM owned AS o
LEFT JOIN scanned AS owner
       ON (owner.kind, owner.name) = (o.kind, o.name)
      AND owner.namespace IN (iif(o.kind = 'Namespace', o.name, o.namespace), '')
      -- An object that was written by hand has a uid made of its kind and name.
      AND (o.uid IS NULL OR owner.uid = o.uid OR instr(owner.uid, '/'))
WHERE owner.id IS NOT NULL OR o.kind = 'Namespace' AND NOT in_scope(o.name)
   OR NOT EXISTS (SELECT 1 FROM coverage
                  WHERE topic = o.kind AND coverage.namespace IN ('', o.namespace) AND status IN ('listed', 'absent'));

-- name: holds_unknown
-- A failed list of runtimes, say, matters only where something uses one.
INSERT INTO unlisted_template
SELECT DISTINCT u.holder_namespace AS namespace, g.topic, g.namespace AS gap_namespace
FROM template_reference AS u
JOIN coverage_gap AS g ON g.topic = u.used_kind
WHERE in_scope(u.holder_namespace)
  AND NOT EXISTS (SELECT 1 FROM coverage
                  WHERE topic = u.used_kind AND namespace IN ('', u.used_namespace) AND status <> 'failed');

UPDATE coverage SET required = 1
WHERE (topic, namespace) IN (SELECT topic, gap_namespace FROM unlisted_template);

INSERT INTO unknown_holder
SELECT hides_holders_in, 'the list of ' || topic || ' objects is missing, and one of them may hold it', FALSE
FROM coverage_gap WHERE hides_holders_in IS NOT NULL
UNION ALL
-- A dump that has what a custom kind made, and none of that kind, has left it out everywhere.
SELECT DISTINCT iif(kind_id(kind_name(topic)) = topic, o.namespace, ''),
       'the dump shows that ' || topic || ' objects exist but has none, and one of them may hold it', FALSE
FROM undumped CROSS JOIN scanned AS o ON o.controller_kind = topic
WHERE o.kind <> 'PersistentVolumeClaim' AND topic NOT IN ('Node', 'ReplicaSet.apps')
UNION ALL
SELECT namespace, 'the list of ' || topic || ' objects is missing, and one that is used here may hold it', FALSE
FROM unlisted_template
UNION ALL
SELECT namespace, why || ', and it may hold this PVC', TRUE FROM unreadable_object
WHERE namespace <> '' OR kind NOT IN (SELECT value FROM json_each(:cluster_templates))
UNION ALL
SELECT u.holder_namespace, d.why || ', and it may hold this PVC', TRUE
FROM unreadable_object AS d
JOIN template_reference AS u ON (u.used_kind, u.used) = (d.kind, d.name) AND d.namespace IN (u.used_namespace, '');

-- name: holds_of_claim
SELECT rank, h.kind, h.name, h.uid, creator, pod, why, guess,
       (SELECT max(at) FROM last_use WHERE last_use.uid = h.uid AND at <= $now) AS used_at,
       d.namespace AS dormant_in, d.finished, d.has_date, d.owner, d.generation
FROM hold AS h LEFT JOIN dormant AS d ON d.uid = h.uid WHERE claim = :claim ORDER BY rank, why;

-- name: holds_home_goes
-- The holder is a workspace, and no mark keeps its home.
SELECT min(c.uid IS NULL OR coalesce(c.keep, c.kept_by_tool) IS NULL AND coalesce(c.keep_until, 0) < $now) AS goes
FROM claim_reference AS r LEFT JOIN pvc AS c ON (c.namespace, c.name) = (r.namespace, r.claim)
WHERE (r.kind, r.holder_namespace, r.holder) = (:kind, :namespace, :name) AND r.rank < 2 AND +r.rank = 0;

-- name: holds_topmost_finished
WITH RECURSIVE up (uid, depth) AS (SELECT :uid, 0 UNION ALL SELECT owner, depth + 1 FROM up CROSS JOIN dormant USING (uid) WHERE depth < 10)
SELECT kind, name FROM up CROSS JOIN dormant USING (uid) WHERE finished ORDER BY depth DESC LIMIT 1;
