-- What only the HTML page shows. :named and :scanned are JSON lists of namespaces, and empty for all.

-- name: page_load
-- A scan that is incomplete or narrower, or an orphan that is unknown for a time, would draw a false dip.
INSERT INTO result_trend
WITH stranded AS MATERIALIZED (
    SELECT first_snapshot, last_snapshot, bytes FROM verdict
    WHERE +source = $source AND idle_since IS NOT NULL AND in_scope(namespace)
      AND (:named = '[]' OR namespace IN (SELECT value FROM json_each(:named)))),
change (id, bytes, volumes) AS (
    SELECT first_snapshot, bytes, 1 FROM stranded
    UNION ALL SELECT last_snapshot + 1, -bytes, -1 FROM stranded WHERE last_snapshot IS NOT NULL
    UNION ALL SELECT id, 0, 0 FROM snapshot),
running AS MATERIALIZED (
    SELECT id, total(total(bytes)) OVER (ORDER BY id) AS bytes, sum(sum(volumes)) OVER (ORDER BY id) AS volumes
    FROM change GROUP BY id)
SELECT max(id) AS id, taken_at, max(bytes, 0) AS bytes, volumes
FROM running JOIN snapshot USING (id)
WHERE source = $source AND complete AND id <= $snapshot
  AND coverage IN (SELECT id FROM stored_coverage WHERE coalesce(scope_named, '[]') IN ('[]', :scanned))
GROUP BY (taken_at - :observed_since) * 300 / max($now - :observed_since, 1);

INSERT INTO result_quota
SELECT namespace, name, facts
FROM (SELECT * FROM object WHERE (source, kind) = ($source, 'ResourceQuota') AND last_snapshot IS NULL
      UNION ALL SELECT * FROM object WHERE last_snapshot >= $snapshot AND (+source, +kind) = ($source, 'ResourceQuota'))
WHERE first_snapshot <= $snapshot AND in_scope(namespace)
  AND (:named = '[]' OR namespace IN (SELECT value FROM json_each(:named)));

-- A quota is charged what a claim asked for, which may be less than it got.
INSERT INTO result_charge
WITH charge AS MATERIALIZED (
    SELECT v.namespace, v.storage_class || '.storageclass.storage.k8s.io/' AS class_prefix,
           coalesce(o.requested, v.bytes) AS bytes
    FROM result_claim AS v
    LEFT JOIN stored_pvc AS o ON (o.source, o.kind, o.namespace, o.name, o.uid)
                           = ($source, 'PersistentVolumeClaim', v.namespace, v.name, v.uid) AND o.last_snapshot IS NULL
    WHERE v.state IN ('orphan', 'leftover'))
SELECT namespace, resource, total(amount) AS amount
FROM (SELECT namespace, 'requests.storage' AS resource, bytes AS amount FROM charge
      UNION ALL SELECT namespace, class_prefix || 'requests.storage', bytes FROM charge
      UNION ALL SELECT namespace, 'persistentvolumeclaims', 1 FROM charge
      UNION ALL SELECT namespace, 'count/persistentvolumeclaims', 1 FROM charge
      UNION ALL SELECT namespace, class_prefix || 'persistentvolumeclaims', 1 FROM charge)
GROUP BY 1, 2;

-- name: page_trend
SELECT taken_at AS at, bytes, volumes FROM result_trend ORDER BY taken_at;

-- name: page_quotas
SELECT q.namespace, q.name, hard.key AS resource, hard.value AS hard,
       (SELECT value FROM json_each(q.used) WHERE key = hard.key) AS used,
       (SELECT amount FROM result_charge WHERE (namespace, resource) = (q.namespace, hard.key)) AS stranded,
       (SELECT group_concat(DISTINCT f.kind || ' ' || f.name) FROM result_problem AS f, json_each(f.details, '$.exceeded') AS e
        WHERE f.cause = 'quota-exceeded' AND f.namespace = q.namespace AND (e.value ->> 'quota', e.value ->> 'resource') = (q.name, hard.key)) AS blocks
FROM result_quota_facts AS q, json_each(q.hard) AS hard
WHERE typeof(hard.key) = 'text'
ORDER BY 1, 2, 3;

-- name: page_findings
-- The table of volumes says all that these findings do.
SELECT * FROM result_finding
WHERE rule NOT IN ('orphan-volume', 'leftover-volume', 'released-volume', 'archived-volume', 'available-volume', 'old-snapshot') AND settled IS NULL
ORDER BY weight DESC, rule IN volume_rule, rule, iif(rule = 'idle-volume', since, 0), namespace, name, kind;

-- name: page_volumes
SELECT v.*, s.total, s.bytes AS wasted FROM result_claim AS v
LEFT JOIN result_storage AS s ON (s.kind, s.name, s.namespace) = ('PersistentVolumeClaim', v.name, v.namespace) AND s.total <> 'freed'
ORDER BY v.namespace, v.name;
