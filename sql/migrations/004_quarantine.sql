-- Format 4: what scans saw of each quarantine. It can hold a purge back, and never causes one.

CREATE TABLE history.quarantine (
    source TEXT NOT NULL,
    volume TEXT NOT NULL,
    claim_uid TEXT NOT NULL, -- of the claim that was deleted
    seen_released INTEGER NOT NULL DEFAULT 0,
    seen_rebound INTEGER NOT NULL DEFAULT 0, -- another claim had the volume afterwards
    recorded_at INTEGER, -- the `at` of the record that void_through is about
    void_through INTEGER NOT NULL DEFAULT 0, -- a quarantine that began no later than this was interrupted
    holds TEXT NOT NULL DEFAULT '[]', -- JSON: as in the annotation stranded/held-by
    PRIMARY KEY (source, volume, claim_uid)
) WITHOUT ROWID;

INSERT INTO history.quarantine (source, volume, claim_uid, seen_released, recorded_at, void_through)
SELECT source, name, json_extract(facts, '$.quarantine.uid'), TRUE, NULL,
       coalesce((SELECT max(s.taken_at) FROM history.finding AS f
                 JOIN history.snapshot AS s ON s.id = coalesce(f.last_snapshot, (SELECT max(id) FROM history.snapshot))
                 WHERE (f.source, f.namespace, f.name, f.rule)
                     = (o.source, json_extract(o.facts, '$.quarantine.namespace'), o.name, 'released-volume')
                   AND json_extract(f.details, '$.purgeObstacle') IS NOT NULL), 0)
FROM history.object AS o
WHERE kind = 'PersistentVolume' AND json_extract(facts, '$.phase') = 'Released'
  AND json_extract(facts, '$.quarantine.uid') = json_extract(facts, '$.claim.uid')
GROUP BY 1, 2, 3;

-- Earlier formats raised the alarm for a volume that was deleted by hand, too.
UPDATE history.journal SET effect = 'the volume is gone'
WHERE effect = 'the volume vanished'
  AND (uid IN (SELECT claim_uid FROM history.quarantine)
       OR json_extract(details, '$.volume') IN (SELECT name FROM history.journal WHERE action = 'start-quarantine'));

PRAGMA history.user_version = 4;
