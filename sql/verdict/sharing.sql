-- Which PersistentVolumes reach the same data. src/snapshot/facts.h explains the keys and their roles.

-- name: sharing_gathered
SELECT 1 FROM storage_key LIMIT 1;

-- name: sharing_gather
INSERT OR IGNORE INTO storage_key
SELECT role.key, item.value, name, EXISTS (SELECT 1 FROM json_each(storage) WHERE key = 'provisioned'), storage_root
FROM (SELECT name, storage, storage_root FROM pv UNION ALL SELECT name, storage, FALSE FROM minor WHERE kind = 'StorageClass.storage.k8s.io'),
     json_each(storage) AS role, json_each(role.value) AS item
WHERE role.type = 'array';

-- This row says that the table has been filled, even if no volume has a key.
INSERT INTO storage_key VALUES ('', '', '', FALSE, FALSE);

-- What a provisioner gives to more than one volume identifies none.
DELETE FROM storage_key WHERE role = 'values' AND key IN (
    SELECT key FROM storage_key WHERE role = 'settings'
    UNION ALL
    SELECT key FROM storage_key WHERE role = 'values' AND provisioned GROUP BY key HAVING count(*) > 1);

-- name: sharing_other
-- A volume that no mark can excuse comes first, so that the advice to mark a root is never in vain.
WITH RECURSIVE
pair (own_role, other_role, guessed, nests) AS (VALUES
    ('places', 'places', 0, 1), ('places', 'weak', 0, 1), ('weak', 'places', 0, 1),
    ('names', 'names', 1, 1), ('names', 'values', 1, 1), ('values', 'names', 1, 1), ('values', 'values', 1, 1),
    ('names', 'mentions', 1, 0), ('values', 'mentions', 1, 0), ('mentions', 'names', 1, 0), ('mentions', 'values', 1, 0)),
-- Each key to look for. `around` is true when the other volume would contain this one.
wanted (role, key, guessed, nests, around, provisioned) AS (
    SELECT other_role, own.key, guessed, nests, own_role = 'mentions', own.provisioned
    FROM pv CROSS JOIN pair CROSS JOIN json_each(storage, '$.' || own_role) AS item
    CROSS JOIN storage_key AS own ON (own.role, own.key, own.volume) = (own_role, item.value, :volume)
    WHERE name = :volume
    UNION ALL
    SELECT role, substr(key, 1, length(key) - 8), guessed, nests, 1, provisioned FROM wanted
    WHERE nests AND length(key) > 8)
SELECT volume, around, guessed FROM (
    SELECT around, guessed, (
        SELECT volume FROM storage_key AS other
        WHERE other.role = wanted.role AND other.key BETWEEN wanted.key AND wanted.key || iif(nests AND NOT around, '~', '')
          AND other.volume <> :volume AND NOT (around AND other.root)
          AND NOT (guessed AND wanted.provisioned AND other.provisioned)) AS volume
    FROM wanted)
WHERE volume IS NOT NULL ORDER BY around, guessed, volume LIMIT 1;
