-- Writes what a scan lists into the working database.

-- name: snapshot_begin_list
SAVEPOINT list;

-- name: snapshot_discard_list
ROLLBACK TO list;

-- name: snapshot_end_list
RELEASE list;

-- name: snapshot_object
INSERT INTO scanned (kind, namespace, name, uid, stem, ordinal, facts, spec, controller_kind, controller, version)
VALUES (:kind, :namespace, :name, :uid, :stem, :ordinal, :facts, :spec, :controller_kind, :controller, :version);

-- name: snapshot_last_use
INSERT OR IGNORE INTO last_use VALUES (:uid, :at);

-- name: snapshot_priority_class_reference
INSERT INTO priority_class_reference VALUES (:kind, :namespace, :name, :class);

-- name: snapshot_claim_reference
INSERT INTO claim_reference
VALUES (:claim_namespace, :claim, :numbered, :kind, :namespace, :name, :uid, :creator, :rank, :pod, :why, NULL, FALSE);

-- name: snapshot_inline_mount
INSERT INTO inline_mount
VALUES (:key, :claim, NULL, :running, :kind, :namespace, :name, :uid, :rank, :pod, :who);

-- name: snapshot_attachment
INSERT INTO volume_use
VALUES (:volume, :kind, :name, :uid, 6, '{"running":true,"scheduled":true}',
        'its volume is still attached to node ' || :node || ' (VolumeAttachment ' || :name || ')');

-- name: snapshot_past_use
INSERT INTO past_use VALUES (:namespace, :claim, :volume, :at,
                             'an Event (' || coalesce(:reason, 'no reason') || ') shows that Pod ' || coalesce(:pod, '?')
                                 || iif(:volume IS NULL, ' asked for it', ' used it'));

-- name: snapshot_node
INSERT OR REPLACE INTO node VALUES (:name, :labels, :allocatable, :taints, :autoscaled);

-- name: snapshot_node_coverage
INSERT INTO node_coverage VALUES (:whole, :problem);
INSERT INTO note SELECT :problem WHERE :problem IS NOT NULL;

-- name: snapshot_occupant
INSERT INTO occupant VALUES (:namespace, :name, :node, :requests, :labels, :ports, :shuns, :priority, :leaving);

-- name: snapshot_wish
INSERT OR REPLACE INTO wish VALUES (:kind, :namespace, :name, :body);

-- name: snapshot_unwell
INSERT OR IGNORE INTO unwell VALUES (:namespace, :name);

-- name: snapshot_ownership
INSERT OR IGNORE INTO ownership VALUES (:namespace, :kind, :name, :owner_kind, :owner);

-- name: snapshot_queued
INSERT INTO queued VALUES (:kind, :namespace, :name, :uid, :owner, :queue, :admitted, :message, nullif(:since, 0));

-- name: snapshot_dormant
INSERT OR IGNORE INTO dormant VALUES (:uid, :kind, :namespace, :name, :owner, :created, :finished, :has_date, :generation);

-- name: snapshot_restore_from
INSERT INTO snapshot_use VALUES (coalesce(:elsewhere, :namespace), :snapshot, :who || ' names it as its data source');

-- name: snapshot_failure
INSERT OR IGNORE INTO failure VALUES (:uid, :at);

-- name: snapshot_definition
INSERT INTO definition VALUES (substr(:name, instr(:name, '.') + 1), :name, :uid, :created);

-- name: snapshot_volume_request
INSERT INTO volume_request VALUES (:volume, :namespace || '/' || :name, :uid);

-- name: snapshot_template_reference
INSERT INTO template_reference
VALUES (:kind, :namespace, :name, :uid, :creator, :who, :used_kind, :used_namespace, :used);

-- name: snapshot_scaler
INSERT INTO scaler
VALUES (:namespace, :set_name, :numbered, :kind, :name, :uid, :creator, :who, :field, :replicas, :autoscaler,
        :pointer, nullif(:revert, 0), :count_in_template, :scale_set_when, :leaves, :demands);

-- name: snapshot_unreadable_object
INSERT INTO unreadable_object VALUES (:kind, :namespace, :name, :why);

-- name: snapshot_home_name
INSERT OR IGNORE INTO home_name VALUES (:namespace, :pattern);

-- name: snapshot_event
INSERT INTO event
VALUES (:kind, :namespace, :name, nullif(:uid, ''), nullif(:reason, ''), :message, nullif(:first_at, 0), nullif(:last_at, 0));

-- name: snapshot_coverage
INSERT INTO coverage VALUES (:topic, :namespace, :status, :error, :required, :hides_holders_in);

-- name: snapshot_search_coverage
INSERT INTO search_coverage VALUES (:kind, :namespace, :error, :rule, :may_name_claim);

-- name: snapshot_found_reference
INSERT INTO claim_reference
VALUES (:claim_namespace, :claim, FALSE, :kind, :namespace, :name, :uid, NULL, :rank, NULL,
        kind_name(:kind) || ' ' || :name || iif(:namespace IN ('', :claim_namespace), '', ' in namespace ' || :namespace)
            || ' names it in ' || :field || iif(:rank = 3, ' (found by search)', ''), NULL, FALSE);

-- name: snapshot_custom_object
INSERT INTO custom_object VALUES (:kind, :namespace, :name, :uid, :vendor, :members);

-- name: snapshot_claim_mark
INSERT INTO claim_mark
VALUES (:namespace, :name, coalesce(instr(name_stem(:name), '-'), 0) > 0, :key, substr(:value, 1, 254), :is_label, :vendor, :holds_alone);

-- name: snapshot_found_autoscaler
INSERT INTO autoscaler
VALUES (:namespace, :kind, :name, :uid, kind_name(:kind) || ' ' || :name || ' (found by search)', 'its range', :target_kind, :target, :replicas);

-- name: snapshot_annotated_range
INSERT INTO autoscaler
VALUES (:namespace, 'StatefulSet.apps', :name, :uid, 'whatever wrote the annotation ' || :key || ' (found by search)', :key,
        'StatefulSet', :name, :replicas);

-- name: snapshot_hub
INSERT INTO hub VALUES (:namespace, :problem, :inactive_after, coalesce(:missing_limit, 50));

-- name: snapshot_hub_user
INSERT INTO hub_user VALUES (:namespace, lower(:name), :escaped, :last_activity, :created, :running);

-- name: snapshot_skipped_file
INSERT INTO skipped_file VALUES (:path);

-- name: snapshot_usage
INSERT INTO usage VALUES (:namespace, :name, :seen_at, :measured_at, :used, :capacity)
ON CONFLICT DO UPDATE SET seen_at = max(seen_at, :seen_at), measured_at = max(measured_at, :measured_at),
                          used = coalesce(:used, used), capacity = max(capacity, :capacity);

-- name: snapshot_usage_read
INSERT INTO note SELECT 'Prometheus has no series about any PVC; check prometheus.selector' WHERE NOT EXISTS (SELECT 1 FROM usage);

-- name: snapshot_no_usage
DELETE FROM usage;
INSERT INTO search_coverage VALUES ('prometheus', '', :problem, NULL, TRUE);
INSERT INTO note VALUES ('nothing is deleted or purged unattended while Prometheus does not answer: ' || :problem);

-- name: snapshot_shortfall
INSERT OR IGNORE INTO shortfall VALUES (:namespace, :kind, :name, :wanted, :refusal, :since);
