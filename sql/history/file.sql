-- The history as a file, which is attached as `history`.

-- name: file_attach
ATTACH :path AS history;
-- Some builds overwrite each page that they free, which a full disk has no room to journal.
PRAGMA history.secure_delete = FAST;

-- name: file_begin_reading
BEGIN;

-- name: file_begin_writing
BEGIN IMMEDIATE;

-- name: file_commit
COMMIT;

-- name: file_detach
DETACH history;

-- name: file_application
PRAGMA history.application_id;

-- name: file_format
PRAGMA history.user_version;

-- name: file_table_count
SELECT count(*) AS tables FROM history.sqlite_schema;

-- name: file_health
PRAGMA history.quick_check(1);

-- name: file_page_size
PRAGMA history.page_size;

-- name: file_documents
-- A long value goes on in pages of its own, whose content quick_check cannot judge.
SELECT count(*) AS broken FROM document WHERE NOT json_valid(body);

-- name: file_snapshot_count
SELECT count(*) AS snapshots FROM snapshot;

-- name: file_cluster
SELECT uid, server FROM cluster;

-- name: file_claim_cluster
INSERT INTO cluster VALUES (1, :uid, :server)
ON CONFLICT DO UPDATE SET uid = coalesce(:uid, uid), server = coalesce(:server, server);

-- name: file_keep_lock
PRAGMA history.locking_mode = EXCLUSIVE;

-- name: file_columns
SELECT json_group_array(t.name || '.' || c.name) AS columns
FROM history.sqlite_schema AS t, pragma_table_info(t.name, 'history') AS c WHERE t.type = 'table';

-- name: file_copy
VACUUM history INTO :path;
