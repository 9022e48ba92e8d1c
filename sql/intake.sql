-- What one scan saw. These tables are in the run's private database.

-- name: intake_create
PRAGMA cache_size = -16000;

CREATE TABLE seen (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    stem TEXT, -- a name that ends in an ordinal, without it
    ordinal INTEGER,
    facts TEXT NOT NULL,
    aside TEXT, -- see aside.h
    controller_kind TEXT,
    controller TEXT,
    UNIQUE (kind, namespace, name) ON CONFLICT REPLACE
);
CREATE INDEX seen_member ON seen (kind, namespace, stem, ordinal) WHERE stem IS NOT NULL;

-- An object names a claim.
CREATE TABLE naming (
    namespace TEXT NOT NULL, -- the claim's; '*' for any, '' for that of whoever uses the object
    claim TEXT NOT NULL,
    numbered INTEGER NOT NULL, -- `claim` is a stem, and any ordinal matches
    kind TEXT NOT NULL,
    holder_namespace TEXT NOT NULL,
    holder TEXT NOT NULL,
    uid TEXT NOT NULL,
    creator TEXT,
    rank INTEGER NOT NULL, -- enum holder_rank
    pod TEXT, -- for a pod: JSON {running, controlled, scheduled, leaving}
    why TEXT NOT NULL,
    through TEXT -- the kind of the object, such as a runtime, that names the claim for the holder
);

-- A claim of any namespace, in the scope or not, names a volume.
CREATE TABLE volume_request (volume TEXT NOT NULL, claim TEXT NOT NULL, uid TEXT NOT NULL);
CREATE INDEX volume_request_for ON volume_request (volume);

-- The struct purge_verdict of each quarantined volume in the scope.
CREATE TABLE purge (volume TEXT PRIMARY KEY, stance INTEGER, reason TEXT, holds TEXT, void_through INTEGER);

-- An object uses another, such as a runtime, whose claims it then holds.
CREATE TABLE usage (
    kind TEXT NOT NULL,
    holder_namespace TEXT NOT NULL,
    holder TEXT NOT NULL,
    uid TEXT NOT NULL,
    creator TEXT,
    who TEXT NOT NULL,
    used_kind TEXT NOT NULL,
    used_namespace TEXT NOT NULL,
    used TEXT NOT NULL
);

-- An object sets the replica count of a StatefulSet.
CREATE TABLE driver (
    namespace TEXT NOT NULL,
    set_name TEXT NOT NULL,
    numbered INTEGER NOT NULL,
    kind TEXT NOT NULL,
    holder TEXT NOT NULL,
    uid TEXT NOT NULL,
    creator TEXT,
    who TEXT NOT NULL,
    field TEXT NOT NULL,
    replicas INTEGER,
    autoscaler INTEGER NOT NULL,
    pointer TEXT, -- JSON Pointer to the count
    revert INTEGER
);

-- A holder that could not be understood.
CREATE TABLE doubt (kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, why TEXT NOT NULL);

CREATE TABLE home_name (namespace TEXT NOT NULL, pattern TEXT NOT NULL, UNIQUE (namespace, pattern));

-- A pod template names a PriorityClass.
CREATE TABLE template_class (kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, class TEXT NOT NULL);

-- The objects of `check`, each with the one that it would replace, and what admission would say.
CREATE TABLE proposed (kind TEXT, namespace TEXT, name TEXT, old_facts TEXT, old_aside TEXT, UNIQUE (kind, namespace, name));
CREATE TABLE outcome (rule TEXT, kind TEXT, namespace TEXT, name TEXT, uid TEXT, outcome TEXT);

-- The plan of `clean`, or the journal's part in a stored snapshot.
CREATE TABLE shown_action (
    id INTEGER PRIMARY KEY, at INTEGER, snapshot INTEGER, action TEXT, kind TEXT, namespace TEXT, name TEXT, uid TEXT,
    outcome TEXT, reason TEXT, held_by TEXT, due_at INTEGER, details TEXT, effect TEXT
);
CREATE INDEX shown_action_on ON shown_action (uid);

-- Events are hints that expire, so they are never kept.
CREATE TABLE event (
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT,
    reason TEXT,
    message TEXT,
    first_at INTEGER,
    last_at INTEGER
);
CREATE INDEX event_about ON event (namespace, name, kind);

CREATE TABLE coverage (
    topic TEXT NOT NULL, -- a kind, or a rule that was skipped
    namespace TEXT NOT NULL, -- '' for all; '*' for those that -n did not name
    status TEXT NOT NULL, -- listed, absent, not-in-dump, failed or skipped
    error TEXT,
    required INTEGER NOT NULL DEFAULT 0, -- its failure makes the scan incomplete
    blinds TEXT -- where its failure makes unheld claims unknown; '' for everywhere
);
CREATE INDEX coverage_of ON coverage (topic, namespace);
CREATE VIEW gap AS SELECT * FROM coverage WHERE status IN ('failed', 'skipped');

-- name: intake_begin_list
SAVEPOINT list;

-- name: intake_discard_list
ROLLBACK TO list;

-- name: intake_end_list
RELEASE list;

-- name: intake_seen
INSERT INTO seen (kind, namespace, name, uid, stem, ordinal, facts, aside, controller_kind, controller)
VALUES (:kind, :namespace, :name, :uid, :stem, :ordinal, :facts, :aside, :controller_kind, :controller);

-- name: intake_template_class
INSERT INTO template_class VALUES (:kind, :holder_namespace, :holder, :name);

-- name: intake_naming
INSERT INTO naming
VALUES (:namespace, :name, :numbered, :kind, :holder_namespace, :holder, :uid, :creator, :rank,
        :pod, :why, NULL);

-- name: intake_volume_request
INSERT INTO volume_request VALUES (:volume, :holder_namespace || '/' || :holder, :uid);

-- name: intake_usage
INSERT INTO usage
VALUES (:kind, :holder_namespace, :holder, :uid, :creator, :who, :used_kind, :namespace, :name);

-- name: intake_driver
INSERT INTO driver
VALUES (:holder_namespace, :name, :numbered, :kind, :holder, :uid, :creator, :who, :field,
        :replicas, :autoscaler IS NOT NULL, :pointer, :revert);

-- name: intake_doubt
INSERT INTO doubt VALUES (:kind, :holder_namespace, :holder, :why);

-- name: intake_home_names
INSERT OR IGNORE INTO home_name SELECT :name, value FROM json_each(:facts, '$.homeNames');

-- name: intake_event
INSERT INTO event VALUES (:kind, :namespace, :name, :uid, :reason, :message, :first_at, :last_at);

-- name: intake_coverage
INSERT INTO coverage VALUES (:topic, :namespace, :status, :error, :required, :blinds);
