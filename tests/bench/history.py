"""Writes 90 days of scans, one every 15 minutes, straight into a database that holds one."""

import sqlite3
from contextlib import closing

DAYS, SCANS_A_DAY = 90, 96
SCANS = DAYS * SCANS_A_DAY
# Each day 1% of the objects are replaced. Each that went was new, then in use; and a claim was
# then an orphan, with a finding. `gone` has the snapshots at which those three stretches ended.
SCRIPT = f"""
CREATE TEMP TABLE first AS SELECT * FROM snapshot;
DELETE FROM snapshot;
WITH RECURSIVE number (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < {SCANS})
INSERT INTO snapshot
SELECT n, source, taken_at - ({SCANS} - n) * 900, complete, policy, coverage FROM number, first;

CREATE TEMP TABLE gone AS
WITH stretch (n) AS (VALUES (0), (1), (2))
SELECT o.*, n, 1 + abs(o.rowid * 7919) % {SCANS - 4} + n AS ended
FROM object AS o, stretch WHERE kind <> 'Namespace' AND o.rowid % 100 < {DAYS};

INSERT INTO verdict
SELECT v.source, v.namespace, 'old-' || v.name, 'old-' || v.uid,
       CASE n WHEN 0 THEN 'held' WHEN 1 THEN 'in-use' ELSE 'orphan' END, class, reason, bytes,
       storage_class, created_at, contact, never_bound, only_by_name, idle_since, unused_since,
       holders, memory, first_at, ended, ended
FROM gone JOIN verdict AS v USING (source, namespace, name) WHERE kind = 'PersistentVolumeClaim';

INSERT INTO finding
SELECT source, 'orphan-volume', 'PersistentVolumeClaim', namespace, name, uid, 0, 'warning', NULL,
       reason, reason, first_at, memory, first_snapshot, last_snapshot
FROM verdict WHERE state = 'orphan';

INSERT INTO object
SELECT source, kind, namespace, 'old-' || name, 'old-' || uid, facts, ended, ended
FROM gone WHERE n < 2;
"""


def age(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(SCRIPT)
