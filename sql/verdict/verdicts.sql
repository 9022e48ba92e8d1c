-- name: verdict_background
INSERT INTO former_template
SELECT o.namespace, template.value || '-' || o.name AS stem,
       max(coalesce((SELECT taken_at FROM snapshot WHERE id > o.last_snapshot AND source = $source
                     ORDER BY id LIMIT 1), $now)) AS gone_at
FROM stored_set AS o, json_each(o.templates) AS template
WHERE o.kind = 'StatefulSet.apps' AND o.last_snapshot IS NOT NULL AND o.source = $source
GROUP BY 1, 2;

INSERT INTO reservation SELECT claim_namespace, claim_name FROM pv;

INSERT INTO recorded_claim
SELECT quarantine_namespace, quarantine_name, quarantine_uid, quarantine_at, name, is_content, quarantine_restored FROM kept
WHERE coalesce(claim_uid, quarantine_uid) = quarantine_uid AND NOT quarantine_of_snapshot AND in_scope(quarantine_namespace);

INSERT INTO volume_entry
SELECT pv, namespace, pvc, pvc_uid, leads_to, outcome, attempted, at, recorded_at, void_through FROM entry
WHERE $source = 'cluster' AND leads_to IN ('quarantined', 'purging', 'wanted');

INSERT INTO vanished_volume SELECT volume, storage_class FROM entry WHERE $source = 'cluster' AND effect = 'the volume vanished';

-- name: verdict_evidence
SELECT c.id, c.namespace, c.name, c.uid, c.facts, n.facts AS namespace_facts,
       coalesce((SELECT min(why) FROM unknown_holder WHERE namespace = ''),
                (SELECT min(why) FROM unknown_holder WHERE namespace = c.namespace)) AS unknown_holder,
       s.set_name, s.ordinal, s.start, s.end_ordinal, former.gone_at AS set_gone_at,
       EXISTS (SELECT 1 FROM home_name WHERE namespace = c.namespace AND c.name GLOB pattern) AS named_as_home,
       EXISTS (SELECT 1 FROM reservation WHERE (namespace, name) = (c.namespace, c.name)) AS reserved,
       EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'PersistentVolume') AS volumes_unread,
       (SELECT min(volume) FROM vanished_volume WHERE storage_class IS c.storage_class) AS vanished,
       class.trusts_retain AS retain_trusted,
       c.stem, (SELECT taken_at FROM vs WHERE (namespace, name) = (c.namespace, 'stranded-' || c.uid)) AS snapshot_at,
       (SELECT max(at) FROM volume_entry
        WHERE (namespace, pvc, leads_to, outcome) = (c.namespace, c.name, 'quarantined', 'done') AND claim_uid <> c.uid
          AND c.created BETWEEN at - 300 AND at + 86400) AS deleted_at,
       past.memory, past.contact AS past_contact, past.class AS past_class, past.state = 'in-use' AS was_in_use,
       iif(past.last_snapshot IS NULL, past.idle_since, NULL) AS idle_since,
       iif(past.last_snapshot IS NULL, past.unused_since, NULL) AS unused_since
FROM pvc AS c
LEFT JOIN space AS n ON n.name = c.namespace
LEFT JOIN minor AS class ON (class.kind, class.namespace, class.name) = ('StorageClass.storage.k8s.io', '', c.storage_class)
LEFT JOIN former_template AS former ON (former.namespace, former.stem) = (c.namespace, c.stem)
LEFT JOIN set_claim AS s ON s.rowid = (SELECT min(rowid) FROM set_claim WHERE claim = c.id)
LEFT JOIN verdict AS past ON past.rowid = (
    SELECT rowid FROM verdict WHERE (source, namespace, name, uid) = ($source, c.namespace, c.name, c.uid)
    ORDER BY first_snapshot DESC LIMIT 1)
WHERE in_scope(c.namespace);

-- name: verdict_namespace
SELECT facts FROM space WHERE name = :namespace;

-- name: verdict_last_seen_in_use
SELECT taken_at FROM snapshot
WHERE source = $source
  AND id <= (SELECT max(coalesce(last_snapshot, $snapshot)) FROM verdict
             WHERE (source, namespace, name, uid, state) = ($source, :namespace, :name, :uid, 'in-use'))
ORDER BY id DESC LIMIT 1;

-- name: verdict_past_use
SELECT at, why FROM past_use WHERE (claim = :name OR volume = :volume) AND +namespace = :namespace ORDER BY at DESC LIMIT 1;

-- name: verdict_traces
SELECT hold, kind, why, guess, uid FROM first_trace WHERE claim = :uid AND NOT of_snapshot ORDER BY guess, why;

-- name: verdict_definition
-- Only its name is read, which is a plural: Policy is policies, and Workspace is not workspacekinds.
SELECT uid, created FROM definition
WHERE api_group = substr(:kind, instr(:kind, '.') + 1)
  AND instr(name, lower(substr(:kind, 1, instr(:kind, '.') - 2))) = 1
ORDER BY length(name), name LIMIT 1;

-- name: verdict_note
INSERT INTO note VALUES (:text);

-- name: verdict_policy_subjects
SELECT o.namespace, o.facts, n.facts AS namespace_facts
FROM scanned AS o LEFT JOIN space AS n ON n.name = o.namespace
WHERE o.kind IN ('PersistentVolumeClaim', 'StatefulSet.apps', 'Deployment.apps');

-- name: verdict_policies_of_volumes
SELECT DISTINCT policy FROM volume_verdict WHERE policy IS NOT NULL;

-- name: verdict_owner_fate
-- :kinds says of each former holder's kind whether the search found it. A dump cannot show that such a kind is gone.
SELECT EXISTS (SELECT 1 FROM scanned WHERE (kind, name, uid) = (:kind, :name, :uid) AND namespace IN (:namespace, ''))
       OR EXISTS (SELECT 1 FROM custom_object WHERE uid = :uid) AS alive,
       EXISTS (SELECT 1 FROM failed_search WHERE :kind GLOB kind AND namespace IN ('', :namespace)) AS unlisted,
       (SELECT key FROM json_each(:kinds) AS former
        WHERE NOT EXISTS (SELECT 1 FROM coverage WHERE topic = former.key AND status <> 'absent')
          AND NOT (value AND ($source = 'dump' OR EXISTS (SELECT 1 FROM search_coverage WHERE former.key GLOB kind)))
        ORDER BY key <> :kind LIMIT 1) AS lost_kind;

-- name: verdict_add
INSERT INTO new_verdict
VALUES (:namespace, :name, :uid, :state, :class, :reason, :bytes, :storage_class, :created_at,
        :contact, :never_bound, :only_by_name, :idle_since, :unused_since, :holders, :memory);

-- name: verdict_snapshot_classes
SELECT name, class_driver AS driver, class_chosen AS chosen, class_fate AS fate FROM vs_class ORDER BY name;

-- name: verdict_prospect
SELECT (SELECT facts FROM pv WHERE name = :volume) AS facts,
       EXISTS (SELECT 1 FROM undumped WHERE topic = 'PersistentVolume') AS is_undumped,
       EXISTS (SELECT 1 FROM failed_search WHERE namespace IN ('', :namespace) AND may_name_claim) AS unsearched;

-- name: verdict_usage
-- Volumes that report the very same figures share a file system, unless they are simply full.
SELECT seen_at, measured_at, used, capacity,
       used BETWEEN 1 << 30 AND capacity * 0.94 AND EXISTS (SELECT 1 FROM usage WHERE (capacity, used) = (u.capacity, u.used) AND (namespace, name) <> (u.namespace, u.name))
           AS has_twin
FROM usage AS u WHERE (namespace, name) = (:namespace, :name);
