-- Format 1. Times are Unix seconds.
--
-- A fact is stored once, as a range from the first snapshot that showed it to the last;
-- last_snapshot is NULL while it still holds. `source` is 'cluster' or 'dump'. The two keep
-- separate histories, so a file never counts toward an action on a cluster.

CREATE TABLE history.cluster (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    uid TEXT, -- of kube-system
    server TEXT
);

-- Policies and coverage seldom change, so snapshots share them.
CREATE TABLE history.document (
    id INTEGER PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE history.snapshot (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    taken_at INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    policy INTEGER NOT NULL REFERENCES document,
    coverage INTEGER NOT NULL REFERENCES document -- {origin, scope, lists, notes}
);

CREATE TABLE history.object (
    source TEXT NOT NULL,
    kind TEXT NOT NULL, -- with its group: 'StatefulSet.apps'
    namespace TEXT NOT NULL, -- '' when cluster-scoped; a Namespace is in itself
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    facts TEXT NOT NULL, -- JSON: only the fields that rules read
    first_snapshot INTEGER NOT NULL,
    last_snapshot INTEGER
);
CREATE UNIQUE INDEX history.object_current ON object (source, kind, namespace, name)
    WHERE last_snapshot IS NULL;
CREATE INDEX history.object_ended ON object (last_snapshot) WHERE last_snapshot IS NOT NULL;
CREATE INDEX history.object_set ON object (uid) WHERE kind = 'StatefulSet.apps';

-- Each verdict carries forward what earlier ones knew, so pruning forgets nothing about a claim
-- that still exists.
CREATE TABLE history.verdict (
    source TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    state TEXT NOT NULL,
    class TEXT NOT NULL,
    reason TEXT NOT NULL,
    bytes INTEGER,
    storage_class TEXT,
    created_at INTEGER,
    contact TEXT,
    never_bound INTEGER, -- NULL when the PersistentVolumes could not be read
    only_by_name TEXT, -- why no unattended run may delete it
    idle_since INTEGER, -- since when it is orphan or leftover
    unused_since INTEGER, -- since when no pod was seen to use it
    holders TEXT NOT NULL, -- JSON list of sentences
    memory TEXT NOT NULL, -- JSON: {firstSnapshot, owner, kinds, mounted, home, onlyByName}
    first_at INTEGER NOT NULL,
    first_snapshot INTEGER NOT NULL,
    last_snapshot INTEGER
);
CREATE INDEX history.verdict_of_claim ON verdict (source, namespace, name, first_snapshot);
CREATE INDEX history.verdict_ended ON verdict (last_snapshot) WHERE last_snapshot IS NOT NULL;

CREATE TABLE history.finding (
    source TEXT NOT NULL,
    rule TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL, -- for a PersistentVolume, that of its former claim
    name TEXT NOT NULL,
    subject TEXT NOT NULL, -- what `since` dates: the object's uid, and for a set an ordinal
    pending INTEGER NOT NULL, -- seen, but not yet for long enough to be reported
    severity TEXT NOT NULL,
    cause TEXT,
    message TEXT NOT NULL,
    advice TEXT NOT NULL,
    since INTEGER,
    details TEXT NOT NULL, -- JSON
    first_snapshot INTEGER NOT NULL,
    last_snapshot INTEGER
);
CREATE INDEX history.finding_of_object ON finding (source, namespace, name, rule, first_snapshot);
CREATE INDEX history.finding_ended ON finding (last_snapshot) WHERE last_snapshot IS NOT NULL;

-- A stretch of time through which scans covered a namespace, never more than maxGap apart.
-- A claim's observed idle time is its overlap with these.
CREATE TABLE history.watch (
    source TEXT NOT NULL,
    namespace TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (source, namespace, since)
) WITHOUT ROWID;

-- The sizes that a StatefulSet was seen to have, and its ordinals that were seen scheduled.
-- Both are kept for as long as the set is.
CREATE TABLE history.set_size (
    source TEXT NOT NULL,
    set_uid TEXT NOT NULL,
    end_ordinal INTEGER NOT NULL, -- the first ordinal above the range
    first_snapshot INTEGER NOT NULL,
    PRIMARY KEY (source, set_uid, end_ordinal)
) WITHOUT ROWID;

CREATE TABLE history.set_member (
    source TEXT NOT NULL,
    set_uid TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    retired INTEGER NOT NULL, -- the set was scaled in below it afterwards
    PRIMARY KEY (source, set_uid, ordinal)
) WITHOUT ROWID;

-- The views are the public interface; docs/database.md describes them.

CREATE VIEW history.snapshots AS
SELECT id, source, strftime('%Y-%m-%dT%H:%M:%SZ', taken_at, 'unixepoch') AS taken_at, complete
FROM snapshot;

CREATE VIEW history.volume_history AS
SELECT source, namespace, name, uid, state, class, reason, bytes, storage_class, contact,
       strftime('%Y-%m-%dT%H:%M:%SZ', idle_since, 'unixepoch') AS idle_since,
       strftime('%Y-%m-%dT%H:%M:%SZ', first_at, 'unixepoch') AS since,
       first_snapshot, last_snapshot
FROM verdict;

CREATE VIEW history.current_volumes AS
SELECT namespace, name, uid, state, class, reason, bytes, storage_class, contact, idle_since, since
FROM volume_history
WHERE last_snapshot IS NULL AND source = (SELECT source FROM snapshot ORDER BY id DESC LIMIT 1);

CREATE VIEW history.current_findings AS
SELECT rule, severity, kind, iif(kind = 'PersistentVolume', NULL, nullif(namespace, '')) AS namespace,
       name, cause, message, advice,
       strftime('%Y-%m-%dT%H:%M:%SZ', since, 'unixepoch') AS since, details
FROM finding
WHERE last_snapshot IS NULL AND NOT pending
  AND source = (SELECT source FROM snapshot ORDER BY id DESC LIMIT 1);

PRAGMA history.application_id = 1398035012; -- "STRD"
PRAGMA history.user_version = 1;
