-- What owners are mailed. The journal remembers that of a warning, and a volume what is owed for its deletion.

-- name: mail_add
INSERT INTO mail_item VALUES (:address, :kind, :namespace, :name, :uid, :mark, :due_at, :details, NULL, NULL, NULL, NULL);

-- name: mail_add_owed
INSERT INTO mail_item
VALUES (:address, 'PersistentVolumeClaim', :namespace, :name, :uid, NULL, :deleted_at, :details, NULL, :volume, :uid, nullif(:told_at, 0));

-- name: mail_gather
UPDATE mail_item AS m SET journal_id = (SELECT max(id) FROM entry WHERE (uid, leads_to, outcome, mark) = (m.uid, 'warned', 'done', m.mark));
DELETE FROM mail_item WHERE journal_id IS NULL AND volume IS NULL AND :applied;
DELETE FROM mail_item AS m WHERE rowid IN reminder AND EXISTS (SELECT 1 FROM entry WHERE id = m.journal_id AND reminded_at);

-- The deletions of this run. One that left no volume to bear the debt is news for a week.
INSERT INTO mail_item
SELECT mail, kind, namespace, name, uid, NULL, at, details, id, iif(owed_here, NULL, pv), pvc_uid, NULL FROM entry
WHERE $source = 'cluster' AND iif(owed_here, at > $now - 7 * 86400, snapshot = $snapshot) AND (leads_to, outcome) = ('quarantined', 'done')
  AND mail IS NOT NULL AND mailed_at IS NULL AND in_scope(namespace);

-- name: mail_unreachable
SELECT namespace, name, details FROM mail_item WHERE address IS NULL;

-- name: mail_addresses
-- Those that the server has refused before come last, the longest untried first.
SELECT m.address, r.at AS refused_at FROM mail_item AS m LEFT JOIN refused_address AS r ON r.address = m.address
WHERE sent_at IS NULL GROUP BY m.address ORDER BY r.at, min(due_at), m.address;

-- name: mail_items
SELECT * FROM mail_item WHERE address = :address AND sent_at IS NULL ORDER BY mark IS NULL, namespace, name;

-- name: mail_mark_sent
UPDATE journal SET details = json_set(details, '$.mail', :address, '$.mailedAt', :at, '$.mailedIn', $snapshot)
WHERE id IN (SELECT journal_id FROM mail_item WHERE address = :address AND rowid NOT IN reminder);
UPDATE journal SET details = json_set(details, '$.remindedAt', :at)
WHERE id IN (SELECT journal_id FROM mail_item WHERE address = :address AND rowid IN reminder);
INSERT INTO quarantine (source, volume, claim_uid, told_at)
SELECT $source, volume, claim_uid, :at FROM mail_item WHERE address = :address AND volume IS NOT NULL AND sent_at IS NULL
ON CONFLICT DO UPDATE SET told_at = :at;
UPDATE mail_item SET sent_at = :at WHERE address = :address AND sent_at IS NULL;
DELETE FROM refused_address WHERE address = :recipient;

-- name: mail_mark_refused
INSERT OR REPLACE INTO refused_address VALUES (:address, :at);
