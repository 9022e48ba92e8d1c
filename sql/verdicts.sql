-- name: verdicts_create
CREATE TABLE judged (
    namespace TEXT, name TEXT, uid TEXT, state TEXT, class TEXT, reason TEXT, bytes INTEGER,
    storage_class TEXT, created_at INTEGER, contact TEXT, never_bound INTEGER, only_by_name TEXT,
    idle_since INTEGER, unused_since INTEGER, holders TEXT, memory TEXT,
    UNIQUE (namespace, name)
);

CREATE TABLE vanished AS
SELECT json_extract(details, '$.volume') AS volume, json_extract(details, '$.storageClass') AS storage_class
FROM journal WHERE :source = 'cluster' AND effect = 'the volume vanished';

-- name: verdicts_evidence
SELECT c.id, c.namespace, c.name, c.uid, c.facts AS facts_json,
       (SELECT facts FROM seen WHERE (kind, namespace, name) = ('Namespace', c.namespace, c.namespace))
           AS space_json,
       coalesce((SELECT min(why) FROM blind WHERE namespace = ''),
                (SELECT min(why) FROM blind WHERE namespace = c.namespace)) AS blind,
       s.set_name, s.ordinal, s.start, s.end_ordinal,
       (SELECT gone_at FROM former_template WHERE (namespace, stem) = (c.namespace, c.stem)) AS set_gone_at,
       EXISTS (SELECT 1 FROM home_name WHERE namespace = c.namespace AND c.name GLOB pattern) AS named_as_home,
       EXISTS (SELECT 1 FROM reservation WHERE (namespace, name) = (c.namespace, c.name)) AS reserved,
       EXISTS (SELECT 1 FROM gap WHERE topic = 'PersistentVolume') AS volumes_unread,
       (SELECT min(volume) FROM vanished WHERE storage_class IS json_extract(c.facts, '$.storageClass')) AS vanished,
       (SELECT json_extract(facts, '$.trustsRetain') FROM seen
        WHERE (kind, namespace, name) = ('StorageClass.storage.k8s.io', '', json_extract(c.facts, '$.storageClass')))
           AS retain_trusted,
       c.stem,
       past.memory AS memory_json, past.class AS past_class, past.state AS past_state,
       iif(past.last_snapshot IS NULL, past.idle_since, NULL) AS idle_since,
       iif(past.last_snapshot IS NULL, past.unused_since, NULL) AS unused_since
FROM seen AS c
LEFT JOIN set_claim AS s ON s.rowid = (SELECT min(rowid) FROM set_claim WHERE claim = c.id)
LEFT JOIN verdict AS past ON past.rowid = (
    SELECT rowid FROM verdict WHERE (source, namespace, name, uid) = (:source, c.namespace, c.name, c.uid)
    ORDER BY first_snapshot DESC LIMIT 1)
WHERE c.kind = 'PersistentVolumeClaim' AND in_scope(c.namespace);

-- name: verdicts_owner_fate
SELECT EXISTS (SELECT 1 FROM seen WHERE (kind, name, uid) = (:kind, :name, :uid)
                                    AND namespace IN (:namespace, '')) AS alive,
       (SELECT value FROM json_each(:kinds)
        WHERE NOT EXISTS (SELECT 1 FROM coverage WHERE topic = value AND status <> 'absent')
        ORDER BY value <> :kind LIMIT 1) AS lost_kind;

-- name: verdicts_add
INSERT INTO judged
VALUES (:namespace, :name, :uid, :state, :class, :reason, :bytes, :storage_class, :created_at,
        :contact, :never_bound, :only_by_name, :idle_since, :unused_since, :holders, :memory);
