-- How a later scan tells whether an action went through, and what came of it. A NULL effect leaves it open.

-- name: settle_deletion
UPDATE open_action AS f
SET went_through = NOT EXISTS (SELECT 1 FROM pvc WHERE (namespace, name, uid) = (f.namespace, f.name, f.uid) AND deleted IS NULL),
    effect = (SELECT CASE
        WHEN j.volume IS NULL THEN 'the claim is gone'
        WHEN v.name IS NULL THEN iif(
            j.at + $quarantine > $now
            -- Storage that ignores Retain takes the volume away with its claim. Later, anyone may have.
            AND NOT EXISTS (SELECT 1 FROM quarantine WHERE (source, claim_uid) = ('cluster', j.uid) AND seen_released)
            AND NOT EXISTS (SELECT 1 FROM entry AS later
                            WHERE later.id > j.id AND later.pv = j.volume
                              AND (later.seen_released OR later.leads_to = 'purging' AND later.outcome = 'failed'
                                   OR later.leads_to IN ('purging', 'wanted') AND later.outcome = 'done')),
            'the volume vanished', 'the volume is gone')
        WHEN v.quarantine_uid IS NULL THEN 'the quarantine is over' END
        FROM entry AS j LEFT JOIN pv AS v ON v.name = j.volume WHERE j.id = f.id)
WHERE action = :action;

-- name: settle_override
UPDATE open_action AS f
SET went_through = EXISTS (SELECT 1 FROM pv WHERE (name, uid) = (f.name, f.uid) AND quarantine_override_retain IS NOT NULL),
    effect = 'took effect'
WHERE action = :action;

-- name: settle_purge
UPDATE open_action AS f
SET went_through = NOT EXISTS (SELECT 1 FROM pv WHERE (name, uid) = (f.name, f.uid) AND quarantine_uid IS NOT NULL),
    effect = (SELECT iif(keeps_data, 'its provisioner kept the data', 'the volume is gone') FROM entry
              WHERE id = f.id AND NOT EXISTS (SELECT 1 FROM pv WHERE (name, uid) = (f.name, f.uid)))
WHERE action = :action;

-- name: settle_expiry
UPDATE open_action AS f
SET went_through = NOT EXISTS (SELECT 1 FROM kept WHERE (name, uid) = (f.name, f.uid) AND deleted IS NULL),
    effect = iif(EXISTS (SELECT 1 FROM kept WHERE (name, uid) = (f.name, f.uid)), NULL, 'the snapshot is gone')
WHERE action = :action AND NOT EXISTS (SELECT 1 FROM failed_search WHERE 'VolumeSnapshotContent.snapshot.storage.k8s.io' GLOB kind);

-- name: settle_scale_back
UPDATE open_action AS f SET (went_through, effect) = (
    SELECT j.revert_to >= coalesce(d.replicas, w.replicas), CASE
        WHEN w.uid IS NULL THEN 'the set is gone'
        WHEN d.replicas > j.revert_to THEN 'was undone'
        WHEN w.replicas > j.revert_to THEN iif(w.generation > j.set_generation, 'was undone', NULL)
        WHEN NOT EXISTS (SELECT 1 FROM pod WHERE (namespace, stem) = (f.namespace, f.name) AND ordinal >= j.ordinal) THEN 'took effect' END
    FROM revert_entry AS j
    LEFT JOIN workload AS w ON (w.kind, w.namespace, w.name, w.uid) = (kind_id(j.kind), j.namespace, j.name, j.uid)
    LEFT JOIN scaler AS d ON (d.uid, d.pointer) = (j.driven_by_uid, j.driven_by_pointer)
    WHERE j.id = f.id)
WHERE action = :action;

-- name: settle_resize
UPDATE open_action AS f SET went_through = TRUE, effect = 'took effect'
WHERE action = :action AND NOT EXISTS (SELECT 1 FROM pod WHERE (namespace, name, uid) = (f.namespace, f.name, f.uid) AND resize IS NOT NULL);
