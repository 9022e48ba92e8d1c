-- What stands in the way of a purge, and what the history remembers of that.

-- name: purge_volumes
-- Those in quarantine that no other claim has taken, whether or not their own is gone yet, and those that could be put there.
SELECT name, facts FROM kept
WHERE name BETWEEN coalesce(:only, '') AND coalesce(:only, x'ff')
  AND iif(quarantine_uid IS NOT NULL, in_scope(quarantine_namespace) AND coalesce(claim_uid = quarantine_uid, TRUE),
          (phase, reclaim_policy) = ('Released', 'Retain') AND claim_uid <> '' AND claim_name <> '' AND claim_namespace <> ''
              AND in_scope(claim_namespace));

-- name: purge_memory
WITH own AS NOT MATERIALIZED (SELECT * FROM volume_entry WHERE pv = :volume)
SELECT holds, seen_at, pause, earliest, owes_notice, told_at, off_in,
       EXISTS (SELECT 1 FROM own WHERE (leads_to, outcome, claim_uid) = ('quarantined', 'done', :uid)) AS is_ours, iif(coalesce(recorded_at, :at) = :at, void_through, 0) AS void_through,
       (SELECT max(void_through) FROM own WHERE recorded_at = :at) AS journal_void_through,
       seen_rebound OR EXISTS (SELECT 1 FROM own WHERE (leads_to, outcome, claim_uid) = ('wanted', 'done', :uid)) AS was_restored
FROM quarantine WHERE (source, volume, claim_uid) = ($source, :volume, :uid);

-- name: purge_remember
INSERT OR IGNORE INTO quarantine (source, volume, claim_uid) VALUES ($source, :volume, :uid);
UPDATE quarantine SET (recorded_at, void_through, holds, seen_at, pause, earliest, owes_notice, told_at, off_in)
                    = (:at, :void_through, :holds, :seen_at, :pause, :earliest, :owes_notice, :told_at, :off_in)
WHERE (source, volume, claim_uid) = ($source, :volume, :uid);

INSERT OR REPLACE INTO volume_verdict
VALUES (:volume, :namespace, :stance, :reason, :ends_in_command, :unsearched, :holds, :only_by_name, :void_through, :policy, :period,
        :purges_retained, :opted_in, :class, :class_is_left, :is_ours, :is_awaited, :keeps_data, :archive, :takes_dormant, :is_unreleased,
        :seen_at, :pause, :earliest, :owes_notice, :told_at, :off_in);

-- name: purge_former_claim
-- No claim outlives its namespace, so one that is younger than the claim is another.
SELECT past.class, past.only_by_name, (SELECT policy FROM past_verdict WHERE id = past.rowid) AS policy, space.facts AS namespace_facts,
       iif(coalesce(:namespace_uid, 'unknown') <> 'unknown', space.uid = :namespace_uid,
           space.uid IS NOT NULL AND coalesce(space.created, 0) <= coalesce(past.created_at, :at, $now)) AS same_namespace,
       (SELECT keeps_data FROM minor WHERE (kind, namespace, name) = ('StorageClass.storage.k8s.io', '', :storage_class)) AS keeps_data
FROM (SELECT 1)
LEFT JOIN space ON space.name = :namespace
LEFT JOIN verdict AS past ON past.rowid = (SELECT rowid FROM verdict WHERE (source, namespace, name, uid) = ($source, :namespace, :name, :uid)
                                           ORDER BY first_snapshot DESC LIMIT 1);

-- name: purge_evidence
SELECT (SELECT facts FROM space WHERE name = :namespace) AS namespace_facts,
       EXISTS (SELECT 1 FROM pvc WHERE (namespace, name) = (:namespace, :name) AND uid <> :uid) AS name_taken,
       EXISTS (SELECT 1 FROM failed_search WHERE namespace IN ('', :namespace) AND may_name_claim) AS unsearched,
       (SELECT min(claim) FROM volume_request WHERE volume = :volume AND uid <> :uid) AS requested_by,
       coalesce((SELECT min(why) FROM volume_use WHERE volume = :volume),
                (SELECT min(why) FROM trace WHERE claim = :uid AND of_snapshot)) AS user,
       (SELECT min(why) FROM unknown_holder WHERE namespace IN ('', :namespace) AND was_listed) AS not_understood,
       EXISTS (SELECT 1 FROM scanned WHERE kind IN ('PersistentVolumeClaim', 'VolumeSnapshot.snapshot.storage.k8s.io')
                                       AND (namespace, name, uid) = (:namespace, :name, :uid)) AS is_unreleased,
       coalesce((SELECT min(why) FROM unknown_holder WHERE namespace IN ('', :namespace)),
                (SELECT 'the PVCs of other namespaces could not be listed, and one of them may ask for it'
                 WHERE NOT EXISTS (SELECT 1 FROM coverage
                                   WHERE topic = 'PersistentVolumeClaim' AND namespace IN ('', '*') AND status <> 'failed')))
           AS not_listed;

-- name: purge_content_user
SELECT 'VolumeSnapshotContent ' || other.content || ' has the same snapshot' AS why
FROM snapshot_handle AS h CROSS JOIN snapshot_handle AS other ON other.disk = h.disk WHERE h.content = :content AND other.content <> :content
UNION ALL SELECT why FROM snapshot_use WHERE :of_snapshot AND (namespace, name) = (:namespace, :name)
UNION ALL SELECT 'VolumeSnapshot ' || name || ' names it' FROM vs WHERE (namespace, name, content) = (:namespace, :name, :content);

-- name: purge_holders
-- The holders that it was taken from do not count while they lie as they did.
SELECT why, kind, through FROM (
    SELECT 1 AS turn, why, kind, through FROM claim_reference
    WHERE claim IN (:name, name_stem(:name)) AND namespace IN (:namespace, '*')
      AND claim = iif(numbered, name_stem(:name), :name)
      AND NOT (:dormant IS NOT NULL
               AND EXISTS (SELECT 1 FROM dormant WHERE uid = claim_reference.uid AND (owner IS NOT NULL OR created <= coalesce(:at, $now)))
               AND NOT EXISTS (SELECT 1 FROM last_use WHERE uid = claim_reference.uid AND at > coalesce(:at, $now)))
    UNION ALL
    SELECT 2, 'StatefulSet ' || s.name || ' wants it', iif(wanted - s.start < s.replicas, NULL, d.kind), NULL
    FROM (SELECT CAST(substr(:name, length(name_stem(:name)) + 2) AS INTEGER) AS wanted), json_each(name_tails(name_stem(:name))) AS tail
    CROSS JOIN stateful_set AS s ON (s.namespace, s.name) = (:namespace, tail.value), json_each(s.templates) AS template
    LEFT JOIN set_scaler AS d ON (d.namespace, d.driven) = (s.namespace, s.name)
    WHERE template.value || '-' || s.name = name_stem(:name)
      AND (s.replicas = 0 OR wanted - s.start BETWEEN 0 AND max(s.replicas, coalesce(d.replicas, 0)) - 1)
    UNION ALL
    SELECT 3, d.who || ' wants it', d.kind, NULL FROM json_each(name_tails(name_stem(:name))) AS tail
    CROSS JOIN scaler AS d ON d.namespace = :namespace AND d.set_name IN (tail.value, name_stem(tail.value))
                          AND d.set_name = iif(d.numbered, name_stem(tail.value), tail.value)
    WHERE NOT d.autoscaler
      AND NOT EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name) = (:namespace, tail.value)))
ORDER BY turn, why;

-- name: purge_kind_coverage
SELECT max(listed) AS listed, max(failed) AS failed FROM (
    SELECT status = 'listed' AS listed, status = 'failed' AS failed FROM coverage
    WHERE topic = :kind AND namespace IN ('', :namespace)
    UNION ALL
    SELECT error IS NULL, error IS NOT NULL FROM search_coverage WHERE :kind GLOB kind AND namespace IN ('', :namespace));

-- name: purge_contact
-- A namespace that is younger than the volume may be someone else's now.
SELECT coalesce((SELECT contact FROM verdict WHERE (source, namespace, name, uid) = ($source, :namespace, :name, :uid)
                 ORDER BY first_snapshot DESC LIMIT 1),
                (SELECT owner FROM space WHERE name = :namespace AND coalesce(created, 0) <= :created)) AS contact;

-- name: volume_verdict
SELECT * FROM volume_verdict WHERE volume = :volume;

-- name: purge_gather_protected
-- This reads every range that has ended, so it waits for a Released volume that no scan has judged.
INSERT OR IGNORE INTO once_protected
SELECT iif(kind = 'Namespace', name, uid) FROM stored_pvc
WHERE last_snapshot IS NOT NULL AND +source = $source AND +kind IN ('PersistentVolumeClaim', 'Namespace')
  AND coalesce(keep, protected_by, kept_by_tool, nullif(keep_until > $now, 0)) IS NOT NULL;

-- name: purge_last_sight
-- Its use hides a claim's protection, so its marks count unless it was last seen stranded.
SELECT state = 'protected' OR state NOT IN ('orphan', 'leftover') AND :uid IN once_protected
           OR :namespace IN once_protected AND NOT EXISTS (SELECT 1 FROM space WHERE name = :namespace) AS was_protected,
       iif(state IS NULL, 0, coalesce((SELECT taken_at FROM snapshot WHERE source = $source AND id <= coalesce(last_snapshot, $snapshot)
                                       ORDER BY id DESC LIMIT 1), 1)) AS at
FROM (SELECT 1)
LEFT JOIN (SELECT state, last_snapshot FROM verdict WHERE (source, namespace, name, uid) = ($source, :namespace, :name, :uid)
           ORDER BY first_snapshot DESC LIMIT 1);
