-- Works out who holds each claim, and where that cannot be known. Ranks are enum holder_rank.

-- name: holds_gather
CREATE TABLE stateful_set AS
SELECT namespace, name, uid, facts, aside,
       json_extract(facts, '$.start') AS start,
       json_extract(facts, '$.replicas') AS replicas,
       json_extract(facts, '$.start') + json_extract(facts, '$.replicas') AS end_ordinal,
       stem, json_extract(facts, '$.controller.kind') AS controller_kind,
       json_extract(facts, '$.controller.name') AS controller
FROM seen WHERE kind = 'StatefulSet.apps';
CREATE INDEX stateful_set_named ON stateful_set (namespace, name);
CREATE INDEX stateful_set_owned ON stateful_set (namespace, controller);
CREATE INDEX driver_of_set ON driver (namespace, set_name);

-- An autoscaler may aim at the set, or at the resource that owns it.
WITH autoscaler AS MATERIALIZED (
    SELECT namespace, kind, name, uid, json_extract(facts, '$.targetKind') AS target_kind,
           json_extract(facts, '$.target') AS target, json_extract(facts, '$.maxReplicas') AS replicas
    FROM seen WHERE kind = 'HorizontalPodAutoscaler.autoscaling')
INSERT INTO driver
SELECT a.namespace, coalesce(s.name, a.target), 0, a.kind, a.name, a.uid, NULL,
       'HorizontalPodAutoscaler ' || a.name, 'spec.maxReplicas', a.replicas, 1, NULL, NULL
FROM autoscaler AS a
LEFT JOIN stateful_set AS s
       ON (s.namespace, s.controller, s.controller_kind) = (a.namespace, a.target, a.target_kind)
WHERE s.name IS NOT NULL OR a.target_kind = 'StatefulSet' AND a.target IS NOT NULL;

CREATE TABLE set_driver AS
SELECT s.name AS driven, d.* FROM stateful_set AS s
CROSS JOIN driver AS d ON d.namespace = s.namespace AND d.set_name IN (s.name, s.stem)
                      AND d.set_name = iif(d.numbered, s.stem, s.name);
CREATE INDEX set_driver_of ON set_driver (namespace, driven);

-- The claims that a living set's templates made, whether or not they are in its range.
CREATE TABLE set_claim AS
SELECT claim.id AS claim, claim.ordinal, s.namespace, s.name AS set_name, s.uid, s.start, s.replicas,
       s.end_ordinal, s.controller
FROM stateful_set AS s, json_each(s.facts, '$.templates') AS template
CROSS JOIN seen AS claim ON (claim.kind, claim.namespace, claim.stem)
                          = ('PersistentVolumeClaim', s.namespace, template.value || '-' || s.name);
CREATE INDEX set_claim_of ON set_claim (claim);
CREATE INDEX set_claim_member ON set_claim (namespace, set_name, ordinal);

-- The templates of sets that were seen earlier. No claim made after a set had gone is its own.
CREATE TABLE former_template AS
SELECT o.namespace, template.value || '-' || o.name AS stem,
       max(coalesce((SELECT taken_at FROM snapshot WHERE id > o.last_snapshot AND source = :source
                     ORDER BY id LIMIT 1), :now)) AS gone_at
FROM object AS o, json_each(o.facts, '$.templates') AS template
WHERE o.kind = 'StatefulSet.apps' AND o.last_snapshot IS NOT NULL AND o.source = :source
GROUP BY 1, 2;
CREATE INDEX former_template_of ON former_template (namespace, stem);

CREATE TABLE reservation AS
SELECT json_extract(facts, '$.claim.namespace') AS namespace, json_extract(facts, '$.claim.name') AS name
FROM seen WHERE kind = 'PersistentVolume';
CREATE INDEX reservation_of ON reservation (namespace, name);

-- What is used may use something in turn.
CREATE INDEX usage_by ON usage (kind, holder);
WITH RECURSIVE chain AS (
    SELECT * FROM usage WHERE holder_namespace <> ''
    UNION
    SELECT c.kind, c.holder_namespace, c.holder, c.uid, c.creator, c.who, u.used_kind,
           iif(u.used_namespace = '' AND u.used_kind NOT IN (SELECT value FROM json_each(:cluster_templates)),
               c.holder_namespace, u.used_namespace), u.used
    FROM chain AS c
    CROSS JOIN usage AS u ON (u.kind, u.holder) = (c.used_kind, c.used)
                         AND u.holder_namespace IN (c.used_namespace, ''))
INSERT INTO usage SELECT * FROM chain EXCEPT SELECT * FROM usage;
DELETE FROM usage WHERE holder_namespace = '';

CREATE INDEX naming_by_holder ON naming (kind, holder_namespace, holder) WHERE rank < 2;

INSERT INTO naming
SELECT u.holder_namespace, replace(n.claim, '{user}', u.holder), n.numbered, u.kind,
       u.holder_namespace, u.holder, u.uid, u.creator, n.rank, NULL,
       u.who || ' names it through ' || kind_name(n.kind) || ' ' || n.holder, n.kind
FROM usage AS u
CROSS JOIN naming AS n ON (n.kind, n.holder) = (u.used_kind, u.used)
                      AND n.holder_namespace IN (u.used_namespace, '')
WHERE n.rank < 2 AND n.namespace = n.holder_namespace;

CREATE INDEX naming_of_claim ON naming (claim, namespace);

CREATE TABLE hold (
    claim INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT,
    creator TEXT,
    pod TEXT,
    why TEXT NOT NULL
);

INSERT INTO hold
SELECT claim.id, n.rank, n.kind, n.holder, n.uid, n.creator, n.pod, n.why
FROM seen AS claim
CROSS JOIN naming AS n ON n.claim IN (claim.name, claim.stem) AND n.namespace IN (claim.namespace, '*')
                      AND n.claim = iif(n.numbered, claim.stem, claim.name)
WHERE claim.kind = 'PersistentVolumeClaim' AND n.rank < 7;

INSERT INTO hold
SELECT claim, iif(controller IS NULL, 2, 3), 'StatefulSet.apps', set_name, uid, NULL, NULL,
       'StatefulSet ' || set_name || iif(replicas = 0, ' is scaled to zero, and wants it when it returns',
                                         ' wants it for ordinal ' || ordinal)
FROM set_claim WHERE replicas = 0 OR ordinal >= start AND ordinal < end_ordinal;

INSERT INTO hold
SELECT c.claim, iif(d.autoscaler, 5, 1), d.kind, d.holder, d.uid, d.creator, NULL,
       d.who || iif(d.autoscaler, ' may scale', ' scales') || ' StatefulSet ' || c.set_name || ' to '
             || d.replicas || ', which takes in ordinal ' || c.ordinal
FROM set_claim AS c
CROSS JOIN set_driver AS d ON (d.namespace, d.driven) = (c.namespace, c.set_name)
WHERE c.ordinal >= c.start AND c.ordinal < c.start + d.replicas;

-- An operator may take its set away for a time, or use a kind of set that is not listed.
INSERT INTO hold
SELECT claim.id, 1, d.kind, d.holder, d.uid, d.creator, NULL,
       d.who || ' wants it for its StatefulSet ' || tail.value || ', which is not there now'
FROM seen AS claim, json_each(name_tails(claim.stem)) AS tail
CROSS JOIN driver AS d ON d.namespace = claim.namespace
                      AND d.set_name IN (tail.value, name_stem(tail.value))
                      AND d.set_name = iif(d.numbered, name_stem(tail.value), tail.value)
WHERE claim.kind = 'PersistentVolumeClaim' AND claim.stem IS NOT NULL AND NOT d.autoscaler
  AND claim.namespace IN (SELECT namespace FROM driver)
  AND NOT EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name) = (claim.namespace, tail.value));

WITH ownership AS MATERIALIZED (
    SELECT claim.id, claim.namespace, json_extract(value, '$.kind') AS kind,
           json_extract(value, '$.name') AS name, json_extract(value, '$.uid') AS uid
    FROM seen AS claim, json_each(claim.facts, '$.owners')
    WHERE claim.kind = 'PersistentVolumeClaim')
INSERT INTO hold
SELECT o.id, 5, o.kind, o.name, o.uid, NULL, NULL,
       'its owner, ' || kind_name(o.kind) || ' ' || o.name || iif(owner.id IS NULL, ', cannot be checked', ', exists')
FROM ownership AS o
LEFT JOIN seen AS owner
       ON (owner.kind, owner.name) = (o.kind, o.name) 
      AND owner.namespace IN (iif(o.kind = 'Namespace', o.name, o.namespace), '')
      -- An object that was written by hand has a uid made of its kind and name.
      AND (o.uid IS NULL OR owner.uid = o.uid OR instr(owner.uid, '/'))
WHERE owner.id IS NOT NULL OR o.kind = 'Namespace' AND NOT in_scope(o.name)
   OR NOT EXISTS (SELECT 1 FROM coverage
                  WHERE topic = o.kind AND coverage.namespace IN ('', o.namespace) AND status <> 'failed');

CREATE INDEX hold_of_claim ON hold (claim, rank, why);

-- A failed list of runtimes, say, matters only where something uses one.
CREATE TABLE missed_usage AS
SELECT DISTINCT u.holder_namespace AS namespace, g.topic, g.namespace AS gap_namespace
FROM usage AS u
JOIN gap AS g ON g.topic = u.used_kind
WHERE in_scope(u.holder_namespace)
  AND NOT EXISTS (SELECT 1 FROM coverage
                  WHERE topic = u.used_kind AND namespace IN ('', u.used_namespace) AND status <> 'failed');

UPDATE coverage SET required = 1
WHERE (topic, namespace) IN (SELECT topic, gap_namespace FROM missed_usage);

CREATE TABLE blind (namespace TEXT NOT NULL, why TEXT NOT NULL, was_listed INTEGER NOT NULL);
INSERT INTO blind
SELECT blinds, 'the list of ' || topic || ' objects is missing, and one of them may hold it', FALSE
FROM gap WHERE blinds IS NOT NULL
UNION ALL
SELECT namespace, 'the list of ' || topic || ' objects is missing, and one that is used here may hold it', FALSE
FROM missed_usage
UNION ALL
SELECT namespace, why || ', and it may hold this claim', TRUE FROM doubt
WHERE namespace <> '' OR kind NOT IN (SELECT value FROM json_each(:cluster_templates))
UNION ALL
SELECT u.holder_namespace, d.why || ', and it may hold this claim', TRUE
FROM doubt AS d
JOIN usage AS u ON (u.used_kind, u.used) = (d.kind, d.name) AND d.namespace IN (u.used_namespace, '');
CREATE INDEX blind_in ON blind (namespace, why);

-- name: holds_of_claim
SELECT rank, kind, name, uid, creator, pod AS pod_json, why FROM hold WHERE claim = :id ORDER BY rank, why;
