-- What owners are mailed. The journal's entry of each warning and deletion remembers that it was.

-- name: mail_add
INSERT INTO mail_item VALUES (:address, :action, :kind, :namespace, :name, :uid, :mark, :due_at, :details, NULL);

-- name: mail_gather
UPDATE mail_item SET journal_id = (SELECT max(id) FROM journal
                                   WHERE (uid, action, outcome) = (mail_item.uid, 'warn-volume', 'done')
                                     AND json_extract(details, '$.mark') = mail_item.mark)
WHERE action = 'warn-volume';
DELETE FROM mail_item WHERE journal_id IS NULL AND :applied;

-- A deletion is news for a week, unless its volume has left the quarantine.
INSERT INTO mail_item
SELECT json_extract(details, '$.mail'), action, kind, namespace, name, uid, NULL, at, details, id FROM journal
WHERE $source = 'cluster' AND at > $now - 7 * 86400 AND action IN ('delete-volume', 'quarantine-volume') AND outcome = 'done'
  AND json_extract(details, '$.mail') IS NOT NULL AND json_extract(details, '$.mailedAt') IS NULL AND in_scope(namespace)
  AND coalesce(effect, '') NOT IN ('the quarantine is over', 'the volume is gone', 'the volume vanished')
  AND coalesce(json_extract(details, '$.claimUid'), uid) NOT IN (
      SELECT coalesce(json_extract(details, '$.claimUid'), '') FROM journal
      WHERE action IN ('purge-volume', 'restore-volume') AND outcome = 'done');

-- name: mail_unreachable
SELECT namespace, coalesce(json_extract(details, '$.claim'), name) AS name FROM mail_item WHERE address IS NULL;

-- name: mail_addresses
SELECT address FROM mail_item GROUP BY address ORDER BY min(due_at), address;

-- name: mail_items
SELECT * FROM mail_item WHERE address = :address ORDER BY action <> 'warn-volume', namespace, name;

-- name: mail_mark_sent
UPDATE journal SET details = json_set(details, '$.mail', :address, '$.mailedAt', :at, '$.mailedIn', $snapshot)
WHERE id IN (SELECT journal_id FROM mail_item WHERE address = :address);
