-- What the webhook is sent. A topic is remembered for as long as it could come up again.

-- name: notify_gather
INSERT INTO notification
SELECT 'incomplete', 'the scan is incomplete, so nothing is cleaned', NULL, NULL, :error, FALSE, TRUE, NULL
WHERE NOT :complete;

-- An action that fails on every run is news once a day.
INSERT INTO notification
SELECT json_array(action, uid, outcome, iif(outcome = 'failed', at / 86400, id || ' ' || at)), action || ' ' || outcome,
       kind || ' ' || iif(kind IN ('PersistentVolume', 'VolumeSnapshotContent'), '', namespace || '/') || name,
       contact, reason, FALSE, in_scope(namespace),
       iif((leads_to, outcome) = ('warned', 'done'),
           iif(kind = 'PersistentVolume', 'kubectl annotate pv ', 'kubectl -n ' || namespace || ' annotate pvc ')
               || name || ' stranded/keep=true', NULL)
FROM entry WHERE $source = 'cluster' AND at > $now - 7 * 86400 AND outcome IN ('done', 'refused', 'failed')
  AND action NOT IN (SELECT name FROM action_type WHERE quiet)
ORDER BY id;

INSERT INTO notification
SELECT json_array(rule, kind, f.namespace, f.name, subject), rule || coalesce(' (' || cause || ')', ''),
       kind || ' ' || iif(kind IN ('PersistentVolume', 'VolumeSnapshotContent') OR f.namespace = '', '', f.namespace || '/') || f.name,
       v.contact, message, TRUE,
       -- Any incomplete scan holds up a purge, which is no news about that volume.
       NOT pending AND in_scope(f.namespace) AND (:complete OR NOT quarantined), NULL
FROM stored_finding AS f
LEFT JOIN result_claim AS v ON kind = 'PersistentVolumeClaim' AND (v.namespace, v.name) = (f.namespace, f.name)
WHERE source = $source AND last_snapshot IS NULL AND severity <> 'info'
ORDER BY severity <> 'critical', rule IN volume_rule, v.bytes DESC, f.namespace, f.name;

-- An orphan that is out of sight for a time, in an incomplete scan or as unknown, is not announced again.
DELETE FROM notified
WHERE source = $source AND :complete AND topic NOT IN (SELECT topic FROM notification)
  AND iif(json_valid(topic), json_array(json_extract(topic, '$[2]'), json_extract(topic, '$[3]')), '')
      NOT IN (SELECT json_array(namespace, name) FROM verdict
              WHERE source = $source AND last_snapshot IS NULL AND state = 'unknown');

INSERT INTO pending_notification
SELECT rowid AS id, *, sum(is_finding) OVER (ORDER BY rowid) AS finding_number, sum(is_finding) OVER () AS findings
FROM notification WHERE is_ready AND topic NOT IN (SELECT topic FROM notified WHERE source = $source);

-- name: notify_pending
SELECT * FROM pending_notification WHERE id > :through ORDER BY id;

-- name: notify_mark_sent
INSERT OR IGNORE INTO notified SELECT $source, topic FROM pending_notification WHERE id <= :through;
