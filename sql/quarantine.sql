-- What stands in the way of a purge, and what the history remembers of that.

-- name: quarantine_track
-- The volumes that this database put in quarantine, and those that any other did.
INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT :source, json_extract(details, '$.volume'), uid FROM journal
WHERE :source = 'cluster' AND action = 'delete-volume' AND outcome = 'done' AND effect IS NULL;

INSERT OR IGNORE INTO quarantine (source, volume, claim_uid)
SELECT :source, name, json_extract(facts, '$.quarantine.uid') FROM seen
WHERE kind = 'PersistentVolume' AND instr(facts, '"quarantine":');

UPDATE quarantine
SET seen_released = seen_released OR json_extract(v.facts, '$.phase') <> 'Bound' IS TRUE,
    seen_rebound = seen_rebound OR json_extract(v.facts, '$.claim.uid') <> claim_uid IS TRUE
FROM seen AS v
WHERE source = :source AND (v.kind, v.namespace, v.name) = ('PersistentVolume', '', volume);

-- A volume outside the scope is not judged, but a claim that asks for it may be inside.
UPDATE quarantine
SET recorded_at = json_extract(v.facts, '$.quarantine.at'),
    void_through = max(:now - 1, coalesce(json_extract(v.facts, '$.quarantine.releasedAt'), 0))
FROM seen AS v
WHERE source = :source AND (v.kind, v.namespace, v.name) = ('PersistentVolume', '', volume)
  AND claim_uid = json_extract(v.facts, '$.quarantine.uid') AND NOT in_scope(json_extract(v.facts, '$.quarantine.namespace'))
  AND EXISTS (SELECT 1 FROM volume_request AS r WHERE r.volume = v.name AND r.uid <> claim_uid);

-- name: quarantine_volumes
-- Those that no other claim has taken, whether or not their own is gone yet.
SELECT name, facts AS facts_json FROM seen
WHERE kind = 'PersistentVolume' AND instr(facts, '"quarantine":')
  AND in_scope(json_extract(facts, '$.quarantine.namespace'))
  AND coalesce(json_extract(facts, '$.claim.uid') = json_extract(facts, '$.quarantine.uid'), TRUE);

-- name: quarantine_prune
DELETE FROM quarantine
WHERE source = :source
  AND NOT EXISTS (SELECT 1 FROM object
                  WHERE (source, kind, namespace, name) = (:source, 'PersistentVolume', '', volume) AND last_snapshot IS NULL)
  AND NOT EXISTS (SELECT 1 FROM journal WHERE (uid, action) = (claim_uid, 'delete-volume') AND effect IS NULL);

-- name: quarantine_memory
WITH entry AS (
    SELECT action, outcome, at, json_extract(details, '$.claimUid') AS claim_uid,
           json_extract(details, '$.recordedAt') AS recorded_at, json_extract(details, '$.voidThrough') AS void_through
    FROM journal
    WHERE :source = 'cluster' AND action IN ('restore-volume', 'finish-restore', 'purge-volume')
      AND :volume = iif(action = 'restore-volume', json_extract(details, '$.volume'), name))
SELECT holds AS holds_json,
       iif(coalesce(recorded_at, :at) = :at, void_through, 0) AS void_through,
       -- Earlier releases journalled only the time of a failed restore.
       (SELECT max(coalesce(void_through, at)) FROM entry
        WHERE coalesce(recorded_at = :at, (action, outcome) = ('restore-volume', 'failed') AND at >= :at))
           AS journal_void_through,
       -- Earlier releases did not journal the claim's UID.
       seen_rebound OR EXISTS (SELECT 1 FROM entry
                               WHERE action <> 'purge-volume' AND outcome = 'done'
                                 AND coalesce(entry.claim_uid = :uid, at >= :at)) AS was_restored
FROM quarantine WHERE (source, volume, claim_uid) = (:source, :volume, :uid);

-- name: quarantine_remember
UPDATE quarantine SET recorded_at = :at, void_through = :void_through, holds = :holds
WHERE (source, volume, claim_uid) = (:source, :volume, :uid);

INSERT INTO purge VALUES (:volume, :stance, :reason, :holds, :void_through);

-- name: quarantine_evidence
SELECT (SELECT facts FROM seen WHERE (kind, namespace, name) = ('Namespace', :namespace, :namespace)) AS space_json,
       EXISTS (SELECT 1 FROM seen WHERE (kind, namespace, name) = ('PersistentVolumeClaim', :namespace, :name) AND uid <> :uid)
           AS name_taken,
       (SELECT min(claim) FROM volume_request WHERE volume = :volume AND uid <> :uid) AS requested_by,
       (SELECT min(why) FROM blind WHERE namespace IN ('', :namespace) AND was_listed) AS not_understood,
       coalesce((SELECT min(why) FROM blind WHERE namespace IN ('', :namespace)),
                (SELECT 'the claims of other namespaces could not be listed, and one of them may ask for it'
                 WHERE NOT EXISTS (SELECT 1 FROM coverage
                                   WHERE topic = 'PersistentVolumeClaim' AND namespace IN ('', '*') AND status <> 'failed')))
           AS not_listed;

-- name: quarantine_holders
SELECT why, kind, through FROM (
    SELECT 1 AS turn, why, kind, through FROM naming
    WHERE claim IN (:name, name_stem(:name)) AND namespace IN (:namespace, '*')
      AND claim = iif(numbered, name_stem(:name), :name)
    UNION ALL
    SELECT 2, 'StatefulSet ' || s.name || ' wants it', iif(wanted - s.start < s.replicas, NULL, d.kind), NULL
    FROM (SELECT CAST(substr(:name, length(name_stem(:name)) + 2) AS INTEGER) AS wanted),
         stateful_set AS s, json_each(s.facts, '$.templates') AS template
    LEFT JOIN set_driver AS d ON (d.namespace, d.driven) = (s.namespace, s.name)
    WHERE s.namespace = :namespace AND template.value || '-' || s.name = name_stem(:name)
      AND (s.replicas = 0 OR wanted - s.start BETWEEN 0 AND max(s.replicas, coalesce(d.replicas, 0)) - 1)
    UNION ALL
    SELECT 3, d.who || ' wants it', d.kind, NULL FROM json_each(name_tails(name_stem(:name))) AS tail
    JOIN driver AS d ON d.namespace = :namespace AND d.set_name = iif(d.numbered, name_stem(tail.value), tail.value)
    WHERE NOT d.autoscaler
      AND NOT EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name) = (:namespace, tail.value)))
ORDER BY turn, why;

-- name: quarantine_kind_coverage
SELECT max(status = 'listed') AS listed, max(status = 'failed') AS failed FROM coverage
WHERE topic = :kind AND namespace IN ('', :namespace);

-- name: quarantine_verdict
SELECT stance, reason, holds AS holds_json, void_through FROM purge WHERE volume = :name;
