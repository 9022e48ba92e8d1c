-- The holders that marks on a claim lead to. They join claim_reference with RANK_FOUND, like those that name a claim.

-- name: search_by_marks
-- An operator may take its StatefulSet away while it is suspended. A living set speaks for its own claims.
-- A set is named after its object. And one that states no count is not suspended while pods run on the claim's siblings.
INSERT INTO guess
SELECT m.namespace, m.claim, o.kind, o.name, o.uid, o.vendor,
       NOT instr(m.claim, o.name) OR o.members = 0 AND EXISTS (
           SELECT 1 FROM pod_reference AS r
           WHERE r.claim BETWEEN name_stem(m.claim) || '-0' AND name_stem(m.claim) || '-:' AND +r.namespace = m.namespace
             AND r.running),
       kind_name(o.kind) || ' ' || o.name || ' is named by its label ' || min(m.key) || ', and may bring its StatefulSet back'
FROM claim_mark AS m
CROSS JOIN custom_object AS o ON (o.namespace, o.name) = (m.namespace, m.value)
WHERE m.of_a_set AND (m.is_label OR m.vendor = o.vendor)
  AND (o.members = 0 OR CAST(substr(m.claim, length(name_stem(m.claim)) + 2) AS INTEGER) < o.members)
  AND NOT EXISTS (SELECT 1 FROM json_each(name_tails(name_stem(m.claim))) AS tail
                  CROSS JOIN stateful_set AS s ON (s.namespace, s.name) = (m.namespace, tail.value),
                             json_each(s.templates) AS template
                  WHERE template.value || '-' || s.name = name_stem(m.claim))
GROUP BY m.namespace, m.claim, o.uid;

-- An operator's own mark names one of its objects, in its value or in its key.
INSERT INTO guess
SELECT m.namespace, m.claim, o.kind, o.name, o.uid, o.vendor, FALSE,
       kind_name(o.kind) || ' ' || o.name || ' is named by its ' || iif(m.is_label, 'label ', 'annotation ') || min(m.key)
FROM claim_mark AS m
CROSS JOIN custom_object AS o
        ON o.namespace = m.namespace AND o.name IN (m.value, substr(m.key, instr(m.key, '/') + 1)) OR o.uid = m.value
WHERE NOT m.of_a_set AND m.vendor = +o.vendor AND +o.namespace = m.namespace
GROUP BY m.namespace, m.claim, o.uid;

-- Or it names none, and the operator has an object in the namespace. A mark that seems to name an object
-- which is gone rules that out: its value is part of the claim's name, or its key has the kind's name.
INSERT INTO present SELECT namespace, kind, vendor, min(name), uid, lower(kind_name(kind)) FROM custom_object GROUP BY 1, 2;
INSERT INTO guess
SELECT m.namespace, m.claim, o.kind, o.name, o.uid, o.vendor, FALSE,
       kind_name(o.kind) || ' ' || o.name || ' belongs to the operator that marked it with ' || min(m.key)
FROM claim_mark AS m
CROSS JOIN present AS o ON o.rowid = (
    SELECT p.rowid FROM present AS p
    WHERE (p.namespace, p.vendor) = (m.namespace, m.vendor)
      AND NOT EXISTS (SELECT 1 FROM claim_reference AS r WHERE (r.claim, r.namespace, r.kind) = (m.claim, m.namespace, p.kind))
      AND NOT EXISTS (SELECT 1 FROM guess AS g WHERE (g.claim, g.namespace, g.kind) = (m.claim, m.namespace, p.kind))
      AND NOT EXISTS (SELECT 1 FROM claim_mark AS other
                      WHERE (other.namespace, other.vendor, other.claim) = (m.namespace, m.vendor, m.claim)
                        AND (other.value <> '' AND instr('-' || m.claim || '-', '-' || other.value || '-')
                             OR instr(lower(other.key), p.word || 's.') = 1
                             OR instr(lower(substr(other.key, instr(other.key, '/'))), p.word)
                             OR instr(p.word, lower(substr(other.key, instr(other.key, '/') + 1))))))
WHERE m.holds_alone AND NOT m.of_a_set AND m.vendor IS NOT NULL
GROUP BY m.namespace, m.claim;

-- A claim that was made for one run has the marks of the run and of its pipeline. Once the run is gone, the others tell little.
WITH known AS MATERIALIZED (
    SELECT DISTINCT kind, lower(kind_name(kind)) AS word, lower(kind_name(kind)) || ending AS label
    FROM (SELECT '' AS ending UNION ALL SELECT 'name'), (
        SELECT topic AS kind FROM coverage WHERE status <> 'failed' UNION SELECT kind FROM search_coverage WHERE error IS NULL
        UNION SELECT kind FROM custom_object))
UPDATE guess AS g SET weak = TRUE
WHERE EXISTS (
    SELECT 1 FROM claim_mark AS m
    CROSS JOIN known AS k ON k.label = replace(lower(substr(m.key, instr(m.key, '/') + 1)), '-', '')
    WHERE (m.namespace, m.vendor, m.claim) = (g.namespace, g.vendor, g.claim) AND m.is_label AND k.kind GLOB '*.' || m.vendor
      AND k.word NOT GLOB '*backup*' AND k.word NOT GLOB '*restore*' AND k.word NOT GLOB '*snapshot*'
      AND NOT EXISTS (SELECT 1 FROM custom_object AS o WHERE o.namespace IN (m.namespace, '') AND (o.name, o.kind) = (m.value, k.kind))
      AND NOT EXISTS (SELECT 1 FROM scanned AS o WHERE o.namespace IN (m.namespace, '') AND (o.name, o.kind) = (m.value, k.kind)));

INSERT INTO claim_reference
SELECT namespace, claim, FALSE, kind, namespace, name, uid, NULL, 3, NULL,
       why || ' (found by search; this is a guess, which stranded/abandoned: "true" on the PVC lifts)', NULL, TRUE
FROM guess WHERE NOT weak;

INSERT OR IGNORE INTO trace
SELECT s.uid, g.uid, 'mark', NULL, NULL, FALSE, TRUE, g.why || ' (a guess)'
FROM guess AS g CROSS JOIN sought AS s ON (s.name, s.namespace) = (g.claim, g.namespace) WHERE g.weak;

-- name: search_discount_backups
-- Finished backup Jobs that between them mounted every bound claim of a namespace chose none of them.
WITH backup AS MATERIALIZED (
    SELECT namespace, name, uid, created FROM minor WHERE kind = 'Job.batch' AND finished_backup),
part AS MATERIALIZED (
    SELECT namespace, uid FROM backup
    UNION ALL
    SELECT pod.namespace, pod.uid FROM backup
    CROSS JOIN pod ON (pod.namespace, pod.parent, pod.parent_kind) = (backup.namespace, backup.name, 'Job.batch')
    WHERE pod.phase IN ('Succeeded', 'Failed')),
swept AS MATERIALIZED (
    SELECT namespace FROM (SELECT namespace, max(created) AS latest FROM backup GROUP BY 1) AS b
    WHERE NOT EXISTS (SELECT 1 FROM pvc AS claim
                      WHERE claim.namespace = b.namespace AND NOT unbound AND created <= latest
                        AND NOT EXISTS (SELECT 1 FROM hold WHERE hold.claim = claim.id AND hold.uid IN (SELECT uid FROM backup))))
UPDATE hold SET rank = 7 WHERE EXISTS (SELECT 1 FROM swept) AND uid IN (SELECT uid FROM part WHERE namespace IN swept);
