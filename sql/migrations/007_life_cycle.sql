-- Format 7: pauses and the end of each quarantine, and the addresses that the mail server refuses.

-- These six are struct vigil.
ALTER TABLE history.quarantine ADD COLUMN seen_at INTEGER;
ALTER TABLE history.quarantine ADD COLUMN pause TEXT;
ALTER TABLE history.quarantine ADD COLUMN earliest INTEGER;
ALTER TABLE history.quarantine ADD COLUMN owes_notice INTEGER;
ALTER TABLE history.quarantine ADD COLUMN told_at INTEGER;
ALTER TABLE history.quarantine ADD COLUMN off_in INTEGER;
ALTER TABLE history.quarantine ADD COLUMN facts TEXT; -- of the volume, when it was last seen with its record
ALTER TABLE history.quarantine ADD COLUMN fate TEXT; -- 'purged', 'lost' or 'left'; NULL while it is in quarantine
ALTER TABLE history.quarantine ADD COLUMN ended_at INTEGER;
UPDATE history.quarantine AS q SET seen_at = (SELECT taken_at FROM history.snapshot WHERE source = q.source ORDER BY id DESC LIMIT 1);

CREATE TABLE history.refused_address (address TEXT PRIMARY KEY COLLATE NOCASE, at INTEGER NOT NULL) WITHOUT ROWID;

-- The rest says in today's way what earlier formats said in others, so that no query has to know of them.

-- A purge counted as freed at once.
UPDATE history.journal AS j SET effect = 'the volume is gone', effect_snapshot = snapshot
WHERE (action, outcome) = ('purge-volume', 'done')
  AND NOT EXISTS (SELECT 1 FROM history.object WHERE (source, kind, namespace, name, uid) = ('cluster', 'PersistentVolume', '', j.name, j.uid)
                                                 AND last_snapshot IS NULL);

-- Whose home a claim is was known only from its latest holder.
UPDATE history.verdict SET memory = json_set(memory, '$.homeOf', json_extract(memory, '$.owner.creator'))
WHERE last_snapshot IS NULL AND json_extract(memory, '$.owner.rank') = 0 AND json_extract(memory, '$.owner.creator') IS NOT NULL;

-- Formats 1 to 3 kept the alarm about Retain in place of a lasting reason, where it may have hidden a pod's use.
UPDATE history.verdict
SET memory = iif(json_extract(memory, '$.owner.rank') = 4,
                 json_set(memory, '$.onlyByName', 'Pod ' || json_extract(memory, '$.owner.name')
                          || ' used it while no workload named it, so what made that pod may want it again'),
                 json_remove(memory, '$.onlyByName'))
WHERE last_snapshot IS NULL AND json_extract(memory, '$.onlyByName') LIKE '%, of its storage class, vanished in spite of Retain';

-- A JupyterHub user's server was remembered like any other bare pod.
UPDATE history.verdict SET memory = json_remove(memory, '$.onlyByName')
WHERE last_snapshot IS NULL AND name GLOB 'claim-*'
  AND instr(json_extract(memory, '$.onlyByName'), 'Pod jupyter-' || substr(name, length('claim-') + 1) || ' ') = 1;

-- A restore was journalled with its time alone.
UPDATE history.quarantine AS q SET seen_rebound = TRUE
WHERE EXISTS (SELECT 1 FROM history.journal
              WHERE action IN ('restore-volume', 'finish-restore') AND outcome = 'done' AND json_extract(details, '$.claimUid') IS NULL
                AND q.volume = iif(action = 'restore-volume', json_extract(details, '$.volume'), name)
                AND at >= coalesce(q.recorded_at, (SELECT max(at) FROM history.journal WHERE (uid, action) = (q.claim_uid, 'delete-volume'))));
UPDATE history.quarantine AS q
SET void_through = max(void_through, coalesce((
    SELECT max(at) FROM history.journal
    WHERE (action, outcome) = ('restore-volume', 'failed') AND json_extract(details, '$.recordedAt') IS NULL
      AND json_extract(details, '$.volume') = q.volume), 0));

-- A mail about a deletion was owed in the journal alone.
UPDATE history.journal SET details = json_set(details, '$.owedHere', json('true'))
WHERE action IN ('delete-volume', 'quarantine-volume') AND json_extract(details, '$.mail') IS NOT NULL
  AND json_extract(details, '$.mailedAt') IS NULL;

-- A purge had no size of its own.
UPDATE history.journal AS j
SET details = json_set(details, '$.bytes', (SELECT json_extract(details, '$.bytes') FROM history.journal
                                            WHERE (uid, action) = (json_extract(j.details, '$.claimUid'), 'delete-volume')))
WHERE action = 'purge-volume' AND json_extract(details, '$.bytes') IS NULL;

PRAGMA history.user_version = 7;
