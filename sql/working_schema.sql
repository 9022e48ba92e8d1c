-- The working database: what one run knows. It is a private temporary file, and the history
-- (sql/migrations) is attached to it. The tables come in the order in which a run fills them.
--
-- A column `kind` holds a kind's id, such as 'StatefulSet.apps'. Tables that mirror the history or
-- the Events hold its bare name, as reports print it. '' is the namespace of a cluster-scoped object.
--
-- These tables have no statistics, so the queries guide SQLite's planner. CROSS JOIN keeps the order
-- of a join: the left side is read once, and the right through an index. MATERIALIZED parses JSON
-- once and not for each joined row. A unary + keeps a term from choosing a worse index.

-- name: working_schema
PRAGMA cache_size = -16000;

---- snapshot

-- Each object that was listed, reduced to its facts. A Namespace is in itself.
CREATE TABLE scanned (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, uid TEXT NOT NULL,
    stem TEXT, ordinal INTEGER, -- of a name such as db-3
    facts TEXT NOT NULL,
    spec TEXT, -- what admission needs of it, or the names of a volume's storage; this never reaches the history
    controller_kind TEXT, controller TEXT,
    version TEXT, -- its resourceVersion
    UNIQUE (kind, namespace, name) ON CONFLICT REPLACE
);
CREATE INDEX scanned_member ON scanned (kind, namespace, stem, ordinal) WHERE stem IS NOT NULL;

-- An object names a claim.
CREATE TABLE claim_reference (
    namespace TEXT NOT NULL, -- the claim's; '*' for any, '' for that of whoever uses the object
    claim TEXT NOT NULL,
    numbered INTEGER NOT NULL, -- `claim` is a stem, and any ordinal matches
    kind TEXT NOT NULL, holder_namespace TEXT NOT NULL, holder TEXT NOT NULL, uid TEXT NOT NULL, creator TEXT,
    rank INTEGER NOT NULL, -- enum holder_rank
    pod TEXT, -- struct pod_use
    why TEXT NOT NULL,
    through TEXT, -- the kind of the template that names the claim for the holder
    guess INTEGER NOT NULL -- it rests on a mark of the claim's
);

-- A pod, or a template of one, mounts storage through no claim. src/snapshot/facts.h explains the key.
CREATE TABLE inline_mount (
    key TEXT NOT NULL,
    claim TEXT, through TEXT, -- for a folder of a claim: its name, while `key` is the folder, and then its volume
    running INTEGER NOT NULL,
    kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, uid TEXT NOT NULL, rank INTEGER NOT NULL, pod TEXT,
    who TEXT NOT NULL
);

-- What holds a volume, whatever its claim: an attachment, or such a mount.
CREATE TABLE volume_use (volume TEXT NOT NULL, kind TEXT, name TEXT, uid TEXT, rank INTEGER, pod TEXT, why TEXT NOT NULL);
CREATE INDEX volume_use_of ON volume_use (volume);

-- An Event shows that a pod used a volume, or asked for a claim.
CREATE TABLE past_use (namespace TEXT NOT NULL, claim TEXT, volume TEXT, at INTEGER NOT NULL, why TEXT NOT NULL);
CREATE INDEX past_use_of_claim ON past_use (claim);
CREATE INDEX past_use_of_volume ON past_use (volume);

-- An object that is stopped, scaled to zero or finished. With `has_date`, its row in last_use says since when.
CREATE TABLE dormant (
    uid TEXT PRIMARY KEY, kind TEXT, namespace TEXT, name TEXT, owner TEXT, created INTEGER, finished INTEGER, has_date INTEGER,
    generation INTEGER
) WITHOUT ROWID;

-- For the scheduler's arithmetic: struct node_facts, and struct occupant for each pod of any namespace that has a node.
CREATE TABLE node (name TEXT PRIMARY KEY, labels TEXT, allocatable TEXT, taints TEXT, autoscaled INTEGER);
CREATE TABLE node_coverage (whole INTEGER, problem TEXT);
CREATE TABLE occupant (
    namespace TEXT, name TEXT, node TEXT, requests TEXT, labels TEXT, ports TEXT, shuns TEXT, priority INTEGER, leaving INTEGER
);

-- The struct wish of a pod with no node, or of a workload; or the terms of a volume or a storage class.
CREATE TABLE wish (kind TEXT, namespace TEXT, name TEXT, body TEXT, PRIMARY KEY (kind, namespace, name));

-- What Prometheus has of each claim's name.
CREATE TABLE usage (
    namespace TEXT, name TEXT, seen_at INTEGER, measured_at INTEGER, used INTEGER, capacity INTEGER, PRIMARY KEY (namespace, name)
) WITHOUT ROWID;
CREATE INDEX usage_alike ON usage (capacity, used);

-- The pods that are not Ready, or have restarted.
CREATE TABLE unwell (namespace TEXT, name TEXT, PRIMARY KEY (namespace, name)) WITHOUT ROWID;

-- The owner of anything but a pod. Its kinds are bare names.
CREATE TABLE ownership (namespace TEXT, kind TEXT, name TEXT, owner_kind TEXT, owner TEXT, PRIMARY KEY (namespace, kind, name)) WITHOUT ROWID;

-- A workload of any kind that has made fewer pods than it wants. Its kind is a bare name.
CREATE TABLE shortfall (
    namespace TEXT, kind TEXT, name TEXT, wanted INTEGER, refusal TEXT, since INTEGER, PRIMARY KEY (namespace, kind, name)
) WITHOUT ROWID;

-- An object that stands in a batch queue for its owner.
CREATE TABLE queued (kind TEXT, namespace TEXT, name TEXT, uid TEXT, owner TEXT, queue TEXT, admitted INTEGER, message TEXT, since INTEGER);
CREATE INDEX queued_named ON queued (namespace, name);

-- A claim is to be made from a VolumeSnapshot.
CREATE TABLE snapshot_use (namespace TEXT, name TEXT, why TEXT);
CREATE INDEX snapshot_use_of ON snapshot_use (namespace, name);

-- When a holder failed.
CREATE TABLE failure (uid TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

-- Each CustomResourceDefinition. Its uid changes when it is installed again.
CREATE TABLE definition (api_group TEXT NOT NULL, name TEXT NOT NULL, uid TEXT NOT NULL, created INTEGER NOT NULL);
CREATE INDEX definition_of ON definition (api_group);

-- The claims, present or deleted, whose traces are looked for. `name` is NULL once another claim has it.
CREATE TABLE sought (id INTEGER PRIMARY KEY, uid TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT, volume TEXT, storage TEXT);
CREATE INDEX sought_named ON sought (name, namespace);
CREATE INDEX sought_in ON sought (namespace);

-- An object knows the data of a claim, by the uids of both.
CREATE TABLE trace (
    claim TEXT NOT NULL, uid TEXT NOT NULL,
    sign TEXT NOT NULL, -- name, uid, volume, storage or mark
    kind TEXT, owner TEXT, -- of that object
    of_snapshot INTEGER NOT NULL, -- it holds only the purge
    guess INTEGER NOT NULL, -- it rests on a mark of the claim's
    why TEXT NOT NULL,
    PRIMARY KEY (claim, uid, sign)
) WITHOUT ROWID;
-- A Job and its pods only repeat their CronJob.
CREATE VIEW first_trace AS
SELECT *, 'trace:' || uid || ':' || sign AS hold FROM trace AS t
WHERE of_snapshot OR NOT EXISTS (SELECT 1 FROM trace WHERE (claim, uid, sign) = (t.claim, t.owner, t.sign) AND owner IS NOT t.uid);

-- A claim of any namespace, in the scope or not, names a volume.
CREATE TABLE volume_request (volume TEXT NOT NULL, claim TEXT NOT NULL, uid TEXT NOT NULL);
CREATE INDEX volume_request_for ON volume_request (volume);

-- An object uses a template, such as a training runtime, whose claims it then holds.
CREATE TABLE template_reference (
    kind TEXT NOT NULL, holder_namespace TEXT NOT NULL, holder TEXT NOT NULL, uid TEXT NOT NULL, creator TEXT,
    who TEXT NOT NULL, -- the holder, in words
    used_kind TEXT NOT NULL, used_namespace TEXT NOT NULL, used TEXT NOT NULL
);

-- An operator's resource or an autoscaler sets the replica count of a StatefulSet.
CREATE TABLE scaler (
    namespace TEXT NOT NULL, set_name TEXT NOT NULL, numbered INTEGER NOT NULL,
    kind TEXT NOT NULL, holder TEXT NOT NULL, uid TEXT NOT NULL, creator TEXT, who TEXT NOT NULL,
    field TEXT NOT NULL, replicas INTEGER, autoscaler INTEGER NOT NULL,
    pointer TEXT, -- JSON Pointer to the count
    revert INTEGER, count_in_template INTEGER, scale_set_when TEXT, leaves TEXT, -- as the catalogue says
    demands TEXT -- what stands beside the count, and bears on a pod's node
);
CREATE TABLE replaced_scaler (namespace TEXT, set_name TEXT, demands TEXT);

-- What may scale its target up to `replicas`. The target is a StatefulSet, or the resource that owns one.
CREATE TABLE autoscaler (
    namespace TEXT, kind TEXT, name TEXT, uid TEXT, who TEXT, field TEXT,
    target_kind TEXT COLLATE NOCASE, target TEXT, replicas INTEGER
);
CREATE INDEX autoscaler_of ON autoscaler (namespace, target);

-- Each object that was searched. Nothing of it reaches the history but the holds that it explains.
CREATE TABLE custom_object (
    kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, uid TEXT NOT NULL,
    vendor TEXT NOT NULL, -- the last two labels of its group
    members INTEGER NOT NULL -- the largest count of replicas or the like in its spec; 0 for none
);

-- A label or annotation of a claim, or of the former claim of a quarantined volume, that may lead to such an object.
CREATE TABLE claim_mark (
    namespace TEXT NOT NULL, claim TEXT NOT NULL,
    of_a_set INTEGER NOT NULL, -- the claim's name is TEMPLATE-SET-ORDINAL
    key TEXT NOT NULL, value TEXT NOT NULL, is_label INTEGER NOT NULL,
    vendor TEXT, -- where the key is an operator's own
    holds_alone INTEGER NOT NULL -- it need not name an object
);

-- The dates that a platform writes on a holder. They never reach its facts, which they would churn.
CREATE TABLE last_use (uid TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (uid, at)) WITHOUT ROWID;

-- Each JupyterHub that was asked. Its users count only where it has no problem.
CREATE TABLE hub (namespace TEXT PRIMARY KEY, problem TEXT, inactive_after INTEGER, missing_limit INTEGER NOT NULL);
CREATE TABLE hub_user (
    namespace TEXT NOT NULL, name TEXT NOT NULL, -- in lower case
    escaped TEXT NOT NULL, -- as in the label
    last_activity INTEGER NOT NULL, created INTEGER NOT NULL, running INTEGER NOT NULL
);
CREATE INDEX hub_user_named ON hub_user (name);
CREATE INDEX hub_user_escaped ON hub_user (escaped);

-- A pod template names a PriorityClass.
CREATE TABLE priority_class_reference (kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, class TEXT NOT NULL);

-- An object that could hold a claim, and could not be understood.
CREATE TABLE unreadable_object (kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, why TEXT NOT NULL);

-- How a platform names the home volumes in a namespace.
CREATE TABLE home_name (namespace TEXT NOT NULL, pattern TEXT NOT NULL, UNIQUE (namespace, pattern));

-- Events are hints that expire, so they are never kept.
CREATE TABLE event (
    kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, uid TEXT,
    reason TEXT, message TEXT, first_at INTEGER, last_at INTEGER
);
CREATE INDEX event_about ON event (namespace, name, kind);

-- What came of each list, and which rules were skipped for lack of one.
CREATE TABLE coverage (
    topic TEXT NOT NULL, -- a kind or a rule
    namespace TEXT NOT NULL, -- '' for all; '*' for those that -n did not name
    status TEXT NOT NULL, -- listed, absent, not-in-dump, failed or skipped
    error TEXT,
    required INTEGER NOT NULL DEFAULT 0, -- its failure makes the scan incomplete
    hides_holders_in TEXT -- where its failure makes unheld claims unknown; '' for everywhere
);
CREATE INDEX coverage_of ON coverage (topic, namespace);
CREATE VIEW coverage_gap AS SELECT * FROM coverage WHERE status IN ('failed', 'skipped');
-- The kinds that a dump lacks. No finding may say that an object of one does not exist.
CREATE VIEW undumped AS SELECT topic FROM coverage WHERE status = 'not-in-dump';

-- The files in a dump's folders that hold no object.
CREATE TABLE skipped_file (path TEXT NOT NULL);

-- What came of each list of a kind that is searched. A kind '*.group' stands for a group that did not answer.
CREATE TABLE search_coverage (kind TEXT NOT NULL, namespace TEXT NOT NULL, error TEXT, rule TEXT, may_name_claim INTEGER NOT NULL);
CREATE INDEX search_coverage_failed ON search_coverage (namespace, may_name_claim) WHERE error IS NOT NULL;
CREATE VIEW failed_search AS SELECT * FROM search_coverage WHERE error IS NOT NULL;

-- The objects of `check`, each with the one that it would replace.
CREATE TABLE proposed (kind TEXT, namespace TEXT, name TEXT, old_facts TEXT, old_spec TEXT, old_wish TEXT, UNIQUE (kind, namespace, name));

---- history

-- What the queries need of each struct action_type.
CREATE TABLE action_type (
    name TEXT PRIMARY KEY ON CONFLICT IGNORE, leads_to TEXT, spends TEXT, ends_finding INTEGER, quiet INTEGER, settles INTEGER
) WITHOUT ROWID;

-- The journal's actions whose end is still open. Each action's own query fills the last two columns.
CREATE TABLE open_action (
    id INTEGER PRIMARY KEY, action TEXT, kind TEXT, namespace TEXT, name TEXT, uid TEXT, went_through INTEGER, effect TEXT
);

-- The former claims of Released volumes, whose past is not pruned.
CREATE TABLE released_claim (uid TEXT PRIMARY KEY, namespace TEXT NOT NULL) WITHOUT ROWID;

---- verdict

-- Each StatefulSet, with its range of ordinals. Its controller's kind is a bare name.
CREATE TABLE stateful_set (
    namespace TEXT, name TEXT, uid TEXT, facts TEXT, spec TEXT, start INTEGER, replicas INTEGER, end_ordinal INTEGER,
    stem TEXT, controller_kind TEXT, controller TEXT, templates TEXT, min_ready_seconds INTEGER, deleted INTEGER
);
CREATE INDEX stateful_set_named ON stateful_set (namespace, name);
CREATE INDEX stateful_set_owned ON stateful_set (namespace, controller);

-- Each row of scaler, once for each living set that it drives.
CREATE TABLE set_scaler AS SELECT set_name AS driven, * FROM scaler;
CREATE INDEX set_scaler_of ON set_scaler (namespace, driven);
CREATE INDEX set_scaler_count ON set_scaler (uid, pointer);

-- The claims that a living set's templates made, whether or not they are in its range.
CREATE TABLE set_claim (
    claim INTEGER, ordinal INTEGER, namespace TEXT, set_name TEXT, uid TEXT, start INTEGER, replicas INTEGER,
    end_ordinal INTEGER, controller TEXT
);
CREATE INDEX set_claim_of ON set_claim (claim);
CREATE INDEX set_claim_member ON set_claim (namespace, set_name, ordinal);

-- The claim templates of sets that earlier scans saw. No claim made after a set had gone is its own.
CREATE TABLE former_template (namespace TEXT, stem TEXT, gone_at INTEGER);
CREATE INDEX former_template_of ON former_template (namespace, stem);

-- The claims that a volume's claimRef names.
CREATE TABLE reservation (namespace TEXT, name TEXT);
CREATE INDEX reservation_of ON reservation (namespace, name);

-- Who holds each claim, by its id in scanned.
CREATE TABLE hold (
    claim INTEGER NOT NULL, rank INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, uid TEXT, creator TEXT,
    pod TEXT, why TEXT NOT NULL, guess INTEGER NOT NULL
);
CREATE INDEX hold_of_claim ON hold (claim, rank, why);
CREATE INDEX hold_by_platform ON hold (uid) WHERE rank < 2;

-- The failed lists of templates that something in a namespace uses.
CREATE TABLE unlisted_template (namespace TEXT, topic TEXT, gap_namespace TEXT);

-- Why a namespace, or '' for all, may have a holder that the scan did not see.
CREATE TABLE unknown_holder (namespace TEXT NOT NULL, why TEXT NOT NULL, was_listed INTEGER NOT NULL);
CREATE INDEX unknown_holder_in ON unknown_holder (namespace, why);

-- What a label or annotation of a claim suggests about who holds it. A weak guess is only a trace.
CREATE TABLE guess (namespace TEXT, claim TEXT, kind TEXT, name TEXT, uid TEXT, vendor TEXT, weak INTEGER, why TEXT);
CREATE INDEX guess_of ON guess (claim, namespace, kind);

-- One object of each custom kind in each namespace.
CREATE TABLE present (namespace TEXT, kind TEXT, vendor TEXT, name TEXT, uid TEXT, word TEXT);
CREATE INDEX present_of ON present (namespace, vendor);

-- What the verdicts have to say about the configuration.
CREATE TABLE note (text TEXT UNIQUE ON CONFLICT IGNORE);

-- The snapshot of each VolumeSnapshotContent. One that `outlives` its volume holds no purge.
CREATE TABLE snapshot_handle (content TEXT PRIMARY KEY, uid TEXT, disk TEXT, outlives INTEGER, own INTEGER) WITHOUT ROWID;
CREATE INDEX snapshot_handle_of ON snapshot_handle (disk);

-- The deleted claims whose volumes are in quarantine, or that have an archive.
CREATE TABLE recorded_claim (namespace TEXT, name TEXT, claim_uid TEXT, at INTEGER, volume TEXT, is_content INTEGER, restored INTEGER,
                             PRIMARY KEY (namespace, name, volume)) WITHOUT ROWID;

-- The journal's deletions, purges and restores.
CREATE TABLE volume_entry (
    pv TEXT, namespace TEXT, pvc TEXT, claim_uid TEXT, leads_to TEXT, outcome TEXT, attempted INTEGER, at INTEGER,
    recorded_at INTEGER, void_through INTEGER
);
CREATE INDEX volume_entry_of_volume ON volume_entry (pv);
CREATE INDEX volume_entry_of_claim ON volume_entry (namespace, pvc);

-- The volumes that went with their claim in spite of Retain.
CREATE TABLE vanished_volume (volume TEXT, storage_class TEXT);

-- This scan's struct claim for each claim, on its way into history.verdict.
CREATE TABLE new_verdict (
    namespace TEXT, name TEXT, uid TEXT, state TEXT, class TEXT, reason TEXT, bytes INTEGER,
    storage_class TEXT, created_at INTEGER, contact TEXT, never_bound INTEGER, only_by_name TEXT,
    idle_since INTEGER, unused_since INTEGER, holders TEXT, memory TEXT,
    UNIQUE (namespace, name)
);
CREATE INDEX new_verdict_stranded ON new_verdict (namespace, bytes DESC, name DESC) WHERE state IN ('orphan', 'leftover');

-- The keys by which volumes may reach the same data. It is filled when a purge first needs it.
CREATE TABLE storage_key (
    role TEXT NOT NULL, key TEXT NOT NULL,
    volume TEXT NOT NULL, -- for a setting, the StorageClass
    provisioned INTEGER NOT NULL, root INTEGER NOT NULL,
    PRIMARY KEY (role, key, volume)
) WITHOUT ROWID;

-- The uids of claims, and the names of namespaces, that earlier scans saw protected.
CREATE TABLE once_protected (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- The struct volume_verdict of each volume in the scope that is in quarantine, or Released with Retain.
CREATE TABLE volume_verdict (
    volume TEXT PRIMARY KEY, namespace TEXT, stance TEXT, reason TEXT, ends_in_command INTEGER, unsearched INTEGER,
    holds TEXT, only_by_name TEXT, void_through INTEGER, policy TEXT, period INTEGER, purges_retained INTEGER, opted_in INTEGER,
    class TEXT, class_is_left INTEGER, is_ours INTEGER, is_awaited INTEGER, keeps_data INTEGER,
    archive INTEGER, takes_dormant INTEGER, is_unreleased INTEGER,
    seen_at INTEGER, pause TEXT, earliest INTEGER, owes_notice INTEGER, told_at INTEGER, off_in INTEGER
);

---- rules

-- Each Deployment, with counts of its pods. Those that are ending or have ended do not count.
CREATE TABLE deployment (id INTEGER PRIMARY KEY, namespace TEXT, name TEXT, uid TEXT, replicas INTEGER, scheduled INTEGER, ready INTEGER);

-- Each pod that is not well, or object whose pods are refused, with its topmost owner. One that is `covered` has another rule's finding.
CREATE TABLE troubled (namespace TEXT, kind TEXT, name TEXT, top_kind TEXT, top TEXT, covered INTEGER);
CREATE INDEX troubled_under ON troubled (namespace, top_kind, top);

-- For `why`: the objects from the one that was asked about down to the obstacle.
CREATE TABLE chain (kind TEXT, name TEXT, state TEXT, runs INTEGER); -- it has a pod, or is a claim

-- The pods of each StatefulSet.
CREATE TABLE set_pod (
    namespace TEXT, set_name TEXT, set_uid TEXT, ordinal INTEGER, name TEXT, uid TEXT, facts TEXT,
    in_range INTEGER, scheduled INTEGER, available INTEGER
);
CREATE INDEX set_pod_member ON set_pod (namespace, set_name, ordinal);

-- The rules whose findings are about volumes.
CREATE TABLE volume_rule (rule TEXT PRIMARY KEY) WITHOUT ROWID;

-- What a workspace's operator made for it. The workspace's finding stands for these.
CREATE TABLE workspace_workload (kind TEXT, namespace TEXT, name TEXT);
CREATE INDEX workspace_workload_named ON workspace_workload (kind, namespace, name);

-- This scan's findings, on their way into history.finding.
CREATE TABLE new_finding (
    rule TEXT, kind TEXT, namespace TEXT, name TEXT, subject TEXT, pending INTEGER, severity TEXT,
    cause TEXT, message TEXT, advice TEXT, since INTEGER, details TEXT
);
CREATE INDEX new_finding_on ON new_finding (namespace, name, rule);

---- result: one stored snapshot, copied out so that a slow reader holds no lock

-- Its failed lists and skipped rules.
CREATE TABLE result_gap (topic TEXT, namespace TEXT);

-- Its claims, with what depends on the time and the policy.
CREATE TABLE result_claim (
    namespace TEXT, name TEXT, uid TEXT, state TEXT, class TEXT, reason TEXT, bytes INTEGER,
    storage_class TEXT, created_at INTEGER, contact TEXT, never_bound INTEGER, only_by_name TEXT,
    idle_since INTEGER, unused_since INTEGER, holders TEXT, memory TEXT,
    idle_seconds INTEGER, warned_at INTEGER, own_mark INTEGER, refused_at INTEGER, unmailed_mark TEXT, -- struct countdown
    mailed_mark TEXT, undeliverable INTEGER, stripped INTEGER,
    stage TEXT, by_name TEXT, earliest_at INTEGER, -- were it not for the limits and the opt-in
    warn_at INTEGER, due_at INTEGER, purge_at INTEGER, held_by TEXT, -- by the forecast, and why it lacks a date
    monthly_cost REAL, last_used_at INTEGER,
    deleted_at INTEGER -- by the run that took the snapshot
);
CREATE UNIQUE INDEX result_claim_named ON result_claim (namespace, name);

-- Its findings. Those of a PersistentVolume have no namespace.
CREATE TABLE result_finding (
    rule TEXT, severity TEXT, kind TEXT, namespace TEXT, name TEXT, cause TEXT, message TEXT, advice TEXT,
    since INTEGER, details TEXT,
    weight INTEGER, -- enum severity
    monthly_cost REAL,
    settled INTEGER -- the run that took the snapshot has dealt with it
);
CREATE INDEX result_finding_blocked ON result_finding (namespace) WHERE cause = 'quota-exceeded';

-- Each volume that counts toward a total, once. `name` is a claim's or a PersistentVolume's.
CREATE TABLE result_storage (
    total TEXT, -- enum total_name
    kind TEXT, namespace TEXT, name TEXT, contact TEXT, storage_class TEXT, bytes INTEGER, monthly_cost REAL,
    key TEXT, -- of its group
    stage TEXT, uid TEXT, claim TEXT, reason TEXT, advice TEXT, since INTEGER, purge_at INTEGER -- of anything but a claim
);
CREATE INDEX result_storage_named ON result_storage (kind, name, namespace);

-- The claims, and the volumes and archives that have none.
CREATE VIEW result_volume AS
SELECT stage, contact, bytes, monthly_cost, warn_at, due_at, purge_at, held_by FROM result_claim
UNION ALL SELECT stage, contact, bytes, monthly_cost, NULL, NULL, purge_at,
                 CASE WHEN purge_at OR stage = 'purging' THEN NULL WHEN stage IN ('grace', 'warned') THEN 'grace'
                      WHEN stage IN ('held', 'paused', 'restoring') THEN 'may-be-wanted' WHEN stage = 'quarantined' THEN 'quarantine'
                      ELSE 'configuration' END
          FROM result_storage WHERE stage IS NOT NULL;

-- For --by label:KEY: its value on each claim, volume and namespace.
CREATE TABLE result_label (kind TEXT, namespace TEXT, name TEXT, value TEXT, PRIMARY KEY (kind, name, namespace)) WITHOUT ROWID;

---- plan

-- What owners are to be told. A warning is known by its mark.
CREATE TABLE mail_item (
    address TEXT COLLATE NOCASE, kind TEXT, namespace TEXT, name TEXT, uid TEXT, mark TEXT, due_at INTEGER,
    details TEXT, -- struct action_details
    journal_id INTEGER,
    volume TEXT UNIQUE ON CONFLICT REPLACE, claim_uid TEXT, -- where the mail is owed on a volume
    sent_at INTEGER
);

---- report

-- For the page: what was stranded over time, the quotas, and what stranded claims are charged in them.
CREATE TABLE result_trend (id INTEGER, taken_at INTEGER, bytes, volumes INTEGER);
CREATE TABLE result_quota (namespace TEXT, name TEXT, facts TEXT);
CREATE TABLE result_charge (namespace TEXT, resource TEXT, amount REAL);
CREATE INDEX result_charge_of ON result_charge (namespace, resource);

-- For `history`: the newest snapshots, and what changed in each.
CREATE TABLE result_snapshot (id INTEGER, source TEXT, taken_at INTEGER, complete INTEGER, oldest INTEGER);
CREATE TABLE result_change (snapshot INTEGER, change TEXT, kind TEXT, namespace TEXT, name TEXT, message TEXT);
CREATE INDEX result_change_in ON result_change (snapshot, namespace, name);

---- notify

-- All that the webhook could be sent. A topic identifies a finding, an action or an incomplete scan.
CREATE TABLE notification (topic TEXT UNIQUE ON CONFLICT IGNORE, title, object, contact, message, is_finding, is_ready, keep_command);

-- Those of them that it has not been sent yet, in order.
CREATE TABLE pending_notification (
    id INTEGER, topic, title, object, contact, message, is_finding, is_ready, keep_command, finding_number, findings
);

-- name: working_indexes
-- These are made once the lists are in, which is faster than keeping them up row by row.
CREATE INDEX scanned_child ON scanned (namespace, controller, controller_kind) WHERE controller IS NOT NULL;
CREATE INDEX claim_reference_of ON claim_reference (claim, namespace);
CREATE INDEX claim_reference_by ON claim_reference (kind, holder_namespace, holder) WHERE rank < 2;
CREATE INDEX template_reference_by ON template_reference (kind, holder);
CREATE INDEX custom_object_named ON custom_object (namespace, name);
CREATE INDEX custom_object_uid ON custom_object (uid);
CREATE INDEX claim_mark_of ON claim_mark (namespace, vendor, claim) WHERE vendor IS NOT NULL;
CREATE INDEX inline_mount_of ON inline_mount (running, key);
CREATE INDEX scaler_of_set ON scaler (namespace, set_name);


-- name: placement_prepare
-- Only a scan with a pod that has no node needs these.
CREATE INDEX occupant_named ON occupant (namespace, name);
CREATE INDEX occupant_shunning ON occupant (namespace) WHERE shuns IS NOT NULL;
CREATE INDEX occupant_reaching ON occupant (name) WHERE instr(shuns, '"namespace');
CREATE INDEX occupant_on ON occupant (node, priority);
