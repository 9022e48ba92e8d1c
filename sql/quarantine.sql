-- What stands in the way of a purge.

-- name: quarantine_gather
CREATE TABLE suitor AS
SELECT json_extract(facts, '$.volume') AS volume, namespace || '/' || name AS claim FROM seen
WHERE kind = 'PersistentVolumeClaim'
  AND EXISTS (SELECT 1 FROM seen WHERE kind = 'PersistentVolume' AND instr(facts, '"quarantine":'));
CREATE INDEX suitor_of ON suitor (volume);

-- name: quarantine_evidence
SELECT (SELECT facts FROM seen WHERE (kind, namespace, name) = ('Namespace', :namespace, :namespace)) AS space_json,
       EXISTS (SELECT 1 FROM seen WHERE (kind, namespace, name) = ('PersistentVolumeClaim', :namespace, :name))
           AS name_taken,
       (SELECT min(claim) FROM suitor WHERE volume = :volume) AS suitor,
       (SELECT min(why) FROM blind WHERE namespace IN ('', :namespace)) AS blind,
       coalesce(
           (SELECT min(why) FROM naming
            WHERE claim IN (:name, name_stem(:name)) AND namespace IN (:namespace, '*')
              AND claim = iif(numbered, name_stem(:name), :name)),
           (SELECT 'StatefulSet ' || s.name || ' wants it'
            FROM stateful_set AS s, json_each(s.facts, '$.templates') AS template
            WHERE s.namespace = :namespace AND template.value || '-' || s.name = name_stem(:name)
              AND (s.replicas = 0
                   OR CAST(substr(:name, length(name_stem(:name)) + 2) AS INTEGER) - s.start BETWEEN 0 AND max(
                       s.replicas,
                       coalesce((SELECT max(replicas) FROM set_driver WHERE (namespace, driven) = (s.namespace, s.name)), 0)) - 1)),
           (SELECT d.who || ' wants it' FROM json_each(name_tails(name_stem(:name))) AS tail
            JOIN driver AS d ON d.namespace = :namespace AND d.set_name = iif(d.numbered, name_stem(tail.value), tail.value)
            WHERE NOT d.autoscaler
              AND NOT EXISTS (SELECT 1 FROM stateful_set WHERE (namespace, name) = (:namespace, tail.value)))) AS named_by;
