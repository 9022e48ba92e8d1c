-- Format 6: the history keeps only the objects that a later scan or report reads.
-- Dropping a table needs almost no room for the rollback journal, where deleting its rows would.

CREATE TABLE history.kept_object (
    source TEXT NOT NULL,
    kind TEXT NOT NULL, -- with its group: 'StatefulSet.apps'
    namespace TEXT NOT NULL, -- '' when cluster-scoped; a Namespace is in itself
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    facts TEXT NOT NULL, -- JSON: only the fields that rules read
    first_snapshot INTEGER NOT NULL,
    last_snapshot INTEGER
);
INSERT INTO history.kept_object
SELECT source, kind, namespace, name, uid, facts, first_snapshot, last_snapshot FROM history.object
WHERE kind IN ('PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'StatefulSet.apps')
   OR (kind IN ('ResourceQuota', 'Deployment.apps') OR kind = 'Pod' AND instr(facts, '"kind":"StatefulSet"'))
      AND (last_snapshot IS NULL OR last_snapshot > (SELECT max(id) FROM history.snapshot) - 100);
DROP TABLE history.object;
ALTER TABLE history.kept_object RENAME TO object;

CREATE UNIQUE INDEX history.object_current ON object (source, kind, namespace, name)
    WHERE last_snapshot IS NULL;
CREATE INDEX history.object_ended ON object (last_snapshot) WHERE last_snapshot IS NOT NULL;
CREATE INDEX history.object_set ON object (uid) WHERE kind = 'StatefulSet.apps';
CREATE INDEX history.verdict_begun ON verdict (first_snapshot);
CREATE INDEX history.finding_begun ON finding (first_snapshot);

PRAGMA history.user_version = 6;
