-- Typed columns for what is stored as JSON; include/record.h explains MEMBERS. A query that reads
-- a view names its columns, since `*` would work out every one.

-- name: views_of_scan
CREATE TEMP VIEW pvc AS
SELECT id, kind, namespace, name, uid, stem, ordinal, facts, spec, MEMBERS(claim_facts, facts) FROM scanned WHERE kind = 'PersistentVolumeClaim';
CREATE TEMP VIEW pvc_owner AS SELECT pvc.id AS claim, namespace, MEMBERS(owner_reference, value) FROM pvc, json_each(owners);
CREATE TEMP VIEW pv AS
SELECT name, uid, facts, spec, MEMBERS(volume_facts, facts) FROM scanned WHERE (kind, namespace) = ('PersistentVolume', '');
-- Whatever can be in quarantine. The life cycle knows these by name alone.
CREATE TEMP VIEW kept AS
SELECT kind, name, uid, facts, spec, MEMBERS(volume_facts, facts) FROM scanned AS o
WHERE kind IN ('PersistentVolume', 'VolumeSnapshotContent.snapshot.storage.k8s.io') AND namespace = ''
  AND (kind = 'PersistentVolume' OR NOT EXISTS (SELECT 1 FROM scanned WHERE (kind, namespace, name) = ('PersistentVolume', '', o.name)));
CREATE TEMP VIEW vs AS
SELECT namespace, name, uid, facts, MEMBERS(snapshot_facts, facts) FROM scanned WHERE kind = 'VolumeSnapshot.snapshot.storage.k8s.io';
CREATE TEMP VIEW vs_content AS
SELECT name, uid, facts, MEMBERS(snapshot_facts, facts) FROM scanned WHERE (kind, namespace) = ('VolumeSnapshotContent.snapshot.storage.k8s.io', '');
CREATE TEMP VIEW vs_class AS
SELECT name, MEMBERS(snapshot_facts, facts) FROM scanned WHERE (kind, namespace) = ('VolumeSnapshotClass.snapshot.storage.k8s.io', '');
CREATE TEMP VIEW space AS
SELECT namespace AS name, uid, facts, MEMBERS(namespace_facts, facts) FROM scanned WHERE kind = 'Namespace';
CREATE TEMP VIEW pod AS
SELECT id, namespace, name, uid, stem, ordinal, facts, controller_kind AS parent_kind, controller AS parent, MEMBERS(pod_facts, facts)
FROM scanned WHERE kind = 'Pod';
-- Of these two, a row of any kind has the columns of object_facts.
CREATE TEMP VIEW workload AS SELECT id, kind, namespace, name, uid, stem, facts, spec, MEMBERS(set_facts, facts) FROM scanned;
CREATE TEMP VIEW minor AS SELECT id, kind, namespace, name, uid, facts, spec, MEMBERS(minor_facts, facts) FROM scanned;
CREATE TEMP VIEW workspace AS
SELECT kind, namespace, name, uid, facts, spec, MEMBERS(object_facts, facts) FROM scanned
WHERE kind IN ('Notebook.kubeflow.org', 'Workspace.kubeflow.org', 'Workspace.workspace.jupyter.org');
CREATE TEMP VIEW replaced AS SELECT kind, namespace, name, old_facts, MEMBERS(minor_facts, old_facts) FROM proposed;
CREATE TEMP VIEW pod_reference AS SELECT *, MEMBERS(pod_use, pod) FROM claim_reference;
CREATE TEMP VIEW pod_hold AS SELECT *, MEMBERS(pod_use, pod) FROM hold;
-- Each verdict, with the Released volume that its claim asks for in vain.
CREATE TEMP VIEW unheld_claim AS
SELECT j.*, (SELECT v.name FROM pvc AS c CROSS JOIN pv AS v ON v.name = c.volume
             WHERE (c.namespace, c.name) = (j.namespace, j.name) AND v.phase = 'Released') AS awaited
FROM new_verdict AS j;
CREATE TEMP VIEW member AS
SELECT namespace, set_name, ordinal, in_range, available, MEMBERS(pod_facts, facts) FROM set_pod;

-- name: views_of_history
CREATE TEMP VIEW judged AS
SELECT namespace, name, uid, MEMBERS(claim_memory, memory) FROM new_verdict;
CREATE TEMP VIEW past_verdict AS
SELECT rowid AS id, MEMBERS(claim_memory, memory) FROM verdict;
CREATE TEMP VIEW result_memory AS
SELECT namespace, name, MEMBERS(claim_memory, memory) FROM result_claim;

CREATE TEMP VIEW stored_pvc AS
SELECT source, kind, namespace, name, uid, first_snapshot, last_snapshot, MEMBERS(claim_facts, facts) FROM object;
CREATE TEMP VIEW stored_pv AS
SELECT source, name, uid, facts, last_snapshot, MEMBERS(volume_facts, facts) FROM object WHERE (kind, namespace) = ('PersistentVolume', '');
CREATE TEMP VIEW past_quarantine AS
SELECT source, volume AS name, claim_uid AS recorded_uid, facts, fate, ended_at, seen_at, MEMBERS(volume_facts, facts) FROM quarantine;
CREATE TEMP VIEW stored_set AS
SELECT source, kind, namespace, name, uid, first_snapshot, last_snapshot, MEMBERS(set_facts, facts) FROM object;
CREATE TEMP VIEW result_quota_facts AS SELECT namespace, name, MEMBERS(minor_facts, facts) FROM result_quota;
CREATE TEMP VIEW stored_coverage AS SELECT id, MEMBERS(coverage, body) FROM document;

CREATE TEMP VIEW stored_finding AS SELECT *, MEMBERS(volume_details, details) FROM finding;
CREATE TEMP VIEW new_problem AS SELECT rowid AS id, *, MEMBERS(volume_details, details), MEMBERS(revert, details) FROM new_finding;
CREATE TEMP VIEW result_problem AS SELECT *, MEMBERS(volume_details, details), MEMBERS(revert, details) FROM result_finding;

-- The journal, with what each action's row says of it. pv, pvc and pvc_uid are the same for an action on either.
CREATE TEMP VIEW entry AS
SELECT *, iif(kind IN ('PersistentVolume', 'VolumeSnapshotContent'), name, volume) AS pv, coalesce(claim, name) AS pvc, coalesce(claim_uid, uid) AS pvc_uid
FROM (SELECT *, (SELECT leads_to FROM action_type WHERE name = action) AS leads_to,
             (SELECT spends FROM action_type WHERE name = action) AS spends, MEMBERS(action_details, details) FROM journal);
CREATE TEMP VIEW revert_entry AS
SELECT id, at, action, kind, namespace, name, uid, outcome, reason, details, effect, MEMBERS(revert, details) FROM journal;

-- A warning that its owner has been mailed already. Sending it again must not start its notice over.
CREATE TEMP VIEW reminder AS
SELECT id FROM (SELECT rowid AS id, mark AS warning, MEMBERS(action_details, details) FROM mail_item) WHERE warning IS NOT NULL AND reminds;
