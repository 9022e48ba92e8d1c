-- Format 2: the journal of actions on the cluster.

CREATE TABLE history.journal (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    snapshot INTEGER, -- NULL for a restore
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL, -- for a PersistentVolume, that of its former claim
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    outcome TEXT NOT NULL, -- 'intended' until the writes are over
    reason TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON
    effect TEXT, -- what later scans saw come of it
    effect_snapshot INTEGER
);
CREATE INDEX history.journal_of_object ON journal (uid, action);

CREATE VIEW history.actions AS
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', at, 'unixepoch') AS at, snapshot, action, kind,
       iif(kind = 'PersistentVolume', NULL, namespace) AS namespace, name, uid, outcome, reason, effect
FROM journal;

PRAGMA history.user_version = 2;
