-- What the scheduler's arithmetic reads.

-- name: placement_coverage
SELECT whole AND NOT EXISTS (SELECT 1 FROM coverage_gap WHERE topic = 'Pod') AS whole FROM node_coverage;

-- name: placement_drop_repeats
-- Two files of a dump may have one pod.
DELETE FROM occupant WHERE $source = 'dump' AND rowid NOT IN (SELECT max(rowid) FROM occupant GROUP BY namespace, name);

-- name: placement_nodes
SELECT * FROM node ORDER BY name;

-- name: placement_occupants
SELECT NULL AS namespace, NULL AS name, node, requests, NULL AS labels, ports, NULL AS shuns, priority, leaving FROM occupant;

-- name: placement_occupant
SELECT * FROM occupant WHERE (namespace, name) = (:namespace, :name);

-- name: placement_neighbours
-- :reach is enum neighbourhood.
SELECT *, NULL AS space FROM occupant WHERE namespace = :namespace AND :reach > 0
UNION ALL SELECT *, NULL FROM occupant WHERE namespace = :namespace AND shuns IS NOT NULL AND :reach = 0
UNION ALL SELECT *, NULL FROM occupant WHERE instr(shuns, '"namespace') AND +namespace <> :namespace AND :reach < 2
UNION ALL SELECT o.*, (SELECT labels FROM space WHERE name = o.namespace) FROM (SELECT 1 WHERE :reach = 2) CROSS JOIN occupant AS o
          WHERE +namespace <> :namespace;

-- name: placement_namespace
SELECT labels AS space FROM space WHERE name = :namespace;

-- name: placement_lesser
SELECT requests FROM occupant WHERE node = :node AND priority < :priority;

-- name: placement_wish
SELECT body, (SELECT old_wish FROM proposed WHERE (kind, namespace, name) = (:kind, :namespace, :name)) AS old_wish
FROM wish WHERE (kind, namespace, name) = (:kind, :namespace, :name);

-- name: placement_priority
SELECT priority FROM minor WHERE kind = 'PriorityClass.scheduling.k8s.io' AND iif(:class IS NULL, is_default, name = :class);

-- name: placement_claim
-- The terms of its volume; or, while it has none, those of its class.
SELECT c.uid IS NOT NULL AS found, c.single_pod, c.single_node, c.volume IS NOT NULL AND NOT EXISTS (SELECT 1 FROM pv WHERE name = c.volume) AS unseen,
       (SELECT body FROM wish WHERE (kind, namespace, name) = (iif(c.volume IS NULL, 'StorageClass.storage.k8s.io', 'PersistentVolume'), '',
                                                               coalesce(c.volume, c.storage_class, :class))) AS terms
FROM (SELECT 1) LEFT JOIN pvc AS c ON (c.namespace, c.name) = (:namespace, :name);

-- name: placement_known_ordinals
SELECT ordinal FROM set_claim WHERE (namespace, set_name) = (:namespace, :name) AND ordinal >= :ordinal
UNION SELECT ordinal FROM set_pod WHERE (namespace, set_name) = (:namespace, :name) AND ordinal >= :ordinal
ORDER BY 1 LIMIT 1;

-- name: placement_queue
SELECT kind, name, queue, admitted, since,
       coalesce((SELECT message FROM event WHERE (namespace, name, kind) = (q.namespace, q.name, kind_name(q.kind)) ORDER BY last_at DESC), message) AS message
FROM queued AS q WHERE namespace = :namespace AND (name = :group OR owner = :uid);
