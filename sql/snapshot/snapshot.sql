-- Writes what a scan lists into the working database.

-- name: snapshot_begin_list
SAVEPOINT list;

-- name: snapshot_discard_list
ROLLBACK TO list;

-- name: snapshot_end_list
RELEASE list;

-- name: snapshot_object
INSERT INTO scanned (kind, namespace, name, uid, stem, ordinal, facts, spec, controller_kind, controller)
VALUES (:kind, :namespace, :name, :uid, :stem, :ordinal, :facts, :spec, :controller_kind, :controller);

-- name: snapshot_priority_class_reference
INSERT INTO priority_class_reference VALUES (:kind, :namespace, :name, :class);

-- name: snapshot_claim_reference
INSERT INTO claim_reference
VALUES (:claim_namespace, :claim, :numbered, :kind, :namespace, :name, :uid, :creator, :rank, :pod, :why, NULL);

-- name: snapshot_volume_request
INSERT INTO volume_request VALUES (:volume, :namespace || '/' || :name, :uid);

-- name: snapshot_template_reference
INSERT INTO template_reference
VALUES (:kind, :namespace, :name, :uid, :creator, :who, :used_kind, :used_namespace, :used);

-- name: snapshot_scaler
INSERT INTO scaler
VALUES (:namespace, :set_name, :numbered, :kind, :name, :uid, :creator, :who, :field, :replicas, :autoscaler,
        :pointer, nullif(:revert, 0));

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
INSERT INTO search_coverage VALUES (:kind, :namespace, :error, :may_name_claim);
