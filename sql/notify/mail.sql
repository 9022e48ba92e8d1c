-- What owners are mailed. The journal's entry of each warning and deletion remembers that it was.

-- name: mail_add
INSERT INTO mail_item VALUES (:address, :kind, :namespace, :name, :uid, :mark, :due_at, :details, NULL);

-- name: mail_gather
UPDATE mail_item AS m SET journal_id = (SELECT max(id) FROM entry WHERE (uid, leads_to, outcome, mark) = (m.uid, 'warned', 'done', m.mark));
DELETE FROM mail_item WHERE journal_id IS NULL AND :applied;

-- A deletion is news for a week, unless its volume has left the quarantine.
INSERT INTO mail_item
SELECT mail, kind, namespace, name, uid, NULL, at, details, id FROM entry
WHERE $source = 'cluster' AND at > $now - 7 * 86400 AND (leads_to, outcome) = ('quarantined', 'done')
  AND mail IS NOT NULL AND mailed_at IS NULL AND in_scope(namespace)
  AND coalesce(effect, '') NOT IN ('the quarantine is over', 'the volume is gone', 'the volume vanished')
  AND pvc_uid NOT IN (SELECT pvc_uid FROM entry WHERE leads_to IN ('purging', 'wanted') AND outcome = 'done');

-- name: mail_unreachable
SELECT namespace, name, details FROM mail_item WHERE address IS NULL;

-- name: mail_addresses
SELECT address FROM mail_item GROUP BY address ORDER BY min(due_at), address;

-- name: mail_items
SELECT * FROM mail_item WHERE address = :address ORDER BY mark IS NULL, namespace, name;

-- name: mail_mark_sent
UPDATE journal SET details = json_set(details, '$.mail', :address, '$.mailedAt', :at, '$.mailedIn', $snapshot)
WHERE id IN (SELECT journal_id FROM mail_item WHERE address = :address);
