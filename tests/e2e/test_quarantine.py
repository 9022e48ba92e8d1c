"""What happens to a volume after its claim was deleted: the purge, and `restore`."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from support.cluster import DRIVER, claim_spec, rule, wait_for
from support.product import ROOT

CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"
RECORD, RELEASED_AT = "stranded/quarantine", "stranded/released-at"
OWNER = "Notebook.kubeflow.org/lab"
EFS = "efs.csi.aws.com"
KEEP = {"stranded/keep": "true"}


class Site:
    """One namespace, and the program pointed at it."""

    def __init__(self, stranded, ns):
        self.stranded, self.ns, self.api = stranded, ns, ns.api

    def clean(self, *targets, quarantine="0s", db="state.db", **volumes):
        policy = {"volumes": {"minAge": "0s", "quarantine": quarantine, **volumes}}
        return self.stranded.json(
            "clean", "--apply", "-n", self.ns.name, *targets,
            "--config", self.stranded.write("policy.yaml", policy), "--db", db,
        )["actions"]

    def quarantine(self, *claims):
        """Deletes the claims by name, and gives their volumes' names once those are Released."""
        volumes = [self.ns.get(CLAIM, claim)["spec"]["volumeName"] for claim in claims]
        actions = self.clean(*(f"pvc/{claim}" for claim in claims), quarantine="7d")
        assert done(actions, "delete-volume") == set(claims), actions
        self.wait_released(*volumes)
        return volumes

    def quarantined(self, claim="data", **options):
        self.ns.claim(claim, **options)
        return self.quarantine(claim)[0]

    def wait_released(self, *volumes):
        wait_for(lambda: all(
            self.api.get(VOLUME, volume)["status"]["phase"] == "Released" for volume in volumes
        ))

    def state(self, name):
        """The volume's reclaim policy, and whether it bears any mark of the quarantine."""
        volume = self.api.get(VOLUME, name)
        marks = [*volume["metadata"].get("annotations", {}), *volume["metadata"].get("labels", {})]
        return (volume["spec"]["persistentVolumeReclaimPolicy"],
                any(mark.startswith("stranded/") for mark in marks))

    def assert_held(self, actions, volume, held_by="may-be-wanted", reason=""):
        (purge,) = [a for a in actions if (a["action"], a["name"]) == ("purge-volume", volume)]
        assert purge["heldBy"] == held_by and reason in purge["reason"], purge
        assert self.state(volume) == ("Retain", True)
        return purge

    def assert_purged(self, actions, *volumes):
        assert done(actions, "purge-volume") == set(volumes), actions
        assert {self.state(volume) for volume in volumes} == {("Delete", False)}

    def restore(self, *args):
        (action,) = self.stranded.json("restore", *args)["actions"]
        return action["outcome"]

    def refusal(self, *args):
        return self.stranded.run("restore", *args, status=1).stderr

    def listed(self):
        entries = self.stranded.json("restore")["quarantine"]
        return {e["volume"]: e for e in entries if e["namespace"] == self.ns.name}

    def assert_restored(self, claim, volume, policy="Delete"):
        claim = self.ns.get(CLAIM, claim)
        assert (claim["status"]["phase"], claim["spec"]["volumeName"]) == ("Bound", volume)
        assert self.api.get(VOLUME, volume)["spec"]["claimRef"]["uid"] == claim["metadata"]["uid"]
        assert self.state(volume) == (policy, False)
        return claim

    def delete_namespace(self):
        self.api.delete("Namespace", self.ns.name)
        wait_for(lambda: not self.api.get("Namespace", self.ns.name), seconds=120)


def done(actions, name):
    return {a["name"] for a in actions if (a["action"], a["outcome"]) == (name, "done")}


def from_now(text):
    moment = datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")
    return moment - datetime.now(timezone.utc)


def days_from_now(text):
    return round(from_now(text) / timedelta(days=1))


@pytest.fixture
def site(stranded, control_plane, ns):
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())
    return Site(stranded, ns)


@pytest.fixture
def snapshots(cluster):
    api, group = cluster.api, "snapshot.storage.k8s.io"
    name = f"volumesnapshots.{group}"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    api.create(
        "CustomResourceDefinition", name,
        metadata={"annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}},
        spec={
            "group": group, "scope": "Namespaced",
            "names": {"kind": "VolumeSnapshot", "plural": "volumesnapshots"},
            "versions": [{"name": "v1", "served": True, "storage": True,
                          "schema": {"openAPIV3Schema": schema}}],
        },
    )
    api.versions["VolumeSnapshot"] = f"{group}/v1"
    wait_for(lambda: api.get("VolumeSnapshot", None))
    wait_for(lambda: group in api.request("GET", "/apis").decode())
    yield
    api.delete("CustomResourceDefinition", name)
    wait_for(lambda: not api.get("CustomResourceDefinition", name))


def test_a_notebook_made_again_holds_the_purge_and_restore_as_gives_the_data(site, ns, scan):
    volume = site.quarantined("home")
    ns.notebook("lab", "home")
    empty = ns.claim("home")
    site.assert_held(site.clean(), volume, reason="restore --as")
    (finding,) = scan("-n", ns.name).findings("released-volume", name=volume)
    assert "restore --as" in finding["message"]

    assert "--as" in site.refusal(ns / "home")
    assert site.state(volume) == ("Retain", True)
    assert site.restore(ns / "home", "--as", "recovered") == "done"
    site.assert_restored("recovered", volume)
    assert site.restore(ns / "home", "--as", "recovered") == "skipped"
    after = ns.get(CLAIM, "home")
    assert (after["metadata"]["uid"], after["spec"]) == (empty["metadata"]["uid"], empty["spec"])


def test_the_quarantine_starts_when_the_volume_is_released(site, ns):
    # The finalizer keeps the claim Terminating, as a pod that started at the last moment would.
    claim = ns.claim("data", finalizers=["example.com/late"])
    volume = claim["spec"]["volumeName"]
    assert done(site.clean("pvc/data"), "delete-volume") == {"data"}
    annotations = site.api.get(VOLUME, volume)["metadata"]["annotations"]
    record = {**json.loads(annotations[RECORD]), "at": "2020-01-01T00:00:00Z"}
    site.api.patch(VOLUME, volume, metadata={"annotations": {RECORD: json.dumps(record)}})

    site.assert_held(site.clean(), volume, "quarantine", "Released")
    assert RELEASED_AT not in site.api.get(VOLUME, volume)["metadata"]["annotations"]
    assert "terminating" in site.refusal(ns / "data")

    ns.patch(CLAIM, "data", metadata={"finalizers": None})
    site.wait_released(volume)
    actions = site.clean(quarantine="7d")
    assert done(actions, "start-quarantine") == {volume}
    assert days_from_now(site.assert_held(actions, volume, "quarantine")["dueAt"]) == 7


def test_whatever_names_the_old_claim_holds_its_purge_until_it_goes(site, ns, snapshots):
    claims = ["home", "mounted", "data-db-0", "source", "taken", "unwanted"]
    for claim in claims:
        ns.claim(claim)
    # A finished snapshot does not hold the claim, only the purge.
    ns.create("VolumeSnapshot", "nightly", status={"readyToUse": True},
              spec={"source": {"persistentVolumeClaimName": "source"}})
    *volumes, unwanted = site.quarantine(*claims)
    ns.notebook("lab", "home")
    ns.create("Pod", "reader", spec=ns.pod_spec("mounted"))
    ns.stateful_set("db", 0)
    ns.claim("taken", storage_class="on-demand")
    holders = [("Notebook", "lab"), ("Pod", "reader"), ("StatefulSet", "db"),
               ("VolumeSnapshot", "nightly"), (CLAIM, "taken")]

    actions = site.clean()
    site.assert_purged(actions, unwanted)
    for volume, (kind, name) in zip(volumes, holders):
        site.assert_held(actions, volume, reason="the old name" if kind == CLAIM else name)
        ns.delete(kind, name)
    wait_for(lambda: not any(ns.get(*holder) for holder in holders))
    site.assert_purged(site.clean(), *volumes)


@pytest.mark.parametrize("kind, place", [(VOLUME, "annotations"), ("Namespace", "labels")])
def test_keep_holds_the_purge_until_it_is_removed(site, ns, kind, place):
    volume = site.quarantined()
    name = volume if kind == VOLUME else ns.name
    site.api.patch(kind, name, metadata={place: KEEP})
    site.assert_held(site.clean(), volume, reason="marked to be kept")
    site.api.patch(kind, name, metadata={place: dict.fromkeys(KEEP)})
    site.assert_purged(site.clean(), volume)


def csi(handle, driver=DRIVER, **attributes):
    return {"csi": {"driver": driver, "volumeHandle": handle, "volumeAttributes": attributes}}


def nfs(path, server="files.example.invalid"):
    return {"nfs": {"server": server, "path": path}}


def host(path):
    return {"hostPath": {"path": path}}


def local(path):
    term = {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}
    return {"local": {"path": path}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}


SHARING = {
    "handle": (csi("disk-1"), csi("disk-1")),
    "nfs-same": (nfs("/a"), nfs("/a/")),
    "nfs-inside": (nfs("/b/data"), nfs("/b")),
    "nfs-around": (nfs("/c"), nfs("/c/data")),
    "nfs-driver": (csi("d", server="files.example.invalid", share="/d", subDir="x"), nfs("/d")),
    "nfs-handle": (csi("k", server="files.example.invalid", share="/k"), csi("k")),
    "in-tree": (csi("vol-1", "ebs.csi.aws.com"),
                {"awsElasticBlockStore": {"volumeID": "aws://zone-a/vol-1"}}),
    "efs": (csi("fs-1::fsap-1", EFS), csi("fs-1:/a", EFS)),
    "azure-file": (csi("group#account#files", "file.csi.azure.com"),
                   {"azureFile": {"secretName": "key", "shareName": "files"}}),
    "local": (local("/mnt/e"), local("/mnt/e/data")),
    "host": (host("/mnt/f/data"), host("/mnt/f")),
    "host-local": (host("/mnt/g"), local("/mnt/g")),
}
APART = {
    "other-handle": (csi("disk-2"), csi("disk-22")),
    "other-driver": (csi("disk-3"), csi("disk-3", "other.example.com")),
    "access-points": (csi("fs-2::fsap-1", EFS), csi("fs-2::fsap-2", EFS)),
    "other-server": (nfs("/h"), nfs("/h", "other.example.invalid")),
    "nfs-prefix": (nfs("/i/data"), nfs("/i/data2")),
    "local-prefix": (local("/mnt/j2"), host("/mnt/j")),
}


def test_shared_storage_holds_the_purge(site, ns):
    pairs = {**SHARING, **APART}
    for name, (own, other) in pairs.items():
        volume = f"{ns.name}-{name}"
        common = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
        site.api.create(VOLUME, f"{volume}-twin", spec={
            **common, **other, "storageClassName": "spare",
        })
        site.api.create(
            VOLUME, volume, metadata={"annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}},
            spec={**common, **own, "persistentVolumeReclaimPolicy": "Delete"},
        )
        ns.create(CLAIM, name, spec={**claim_spec(storage_class=""), "volumeName": volume})
    wait_for(lambda: all(claim["status"]["phase"] == "Bound" for claim in ns.list(CLAIM)))
    site.quarantine(*pairs)
    actions = site.clean()
    for name in SHARING:
        site.assert_held(actions, f"{ns.name}-{name}", reason=f"{ns.name}-{name}-twin shares")
    site.assert_purged(actions, *(f"{ns.name}-{name}" for name in APART))


def test_a_volume_that_was_retain_is_never_purged(site, ns):
    volume = site.quarantined(storage_class="retained")
    site.assert_held(site.clean(), volume, reason="was Retain")
    assert site.listed()[volume]["purgeAt"] is None
    assert site.restore(ns / "data") == "done"
    site.assert_restored("data", volume, "Retain")


def test_a_lost_database_does_not_move_the_purge(site):
    volume = site.quarantined()
    due = site.assert_held(site.clean(quarantine="7d", db="a.db"), volume, "quarantine")["dueAt"]
    assert days_from_now(due) == 7
    # Timestamps are whole seconds; a quarantine that began again must show.
    wait_for(lambda: from_now(due) < timedelta(days=7, seconds=-1))
    actions = site.clean(quarantine="7d", db="b.db")
    assert site.assert_held(actions, volume, "quarantine")["dueAt"] == due
    site.assert_purged(site.clean(quarantine="1s", db="c.db"), volume)


def test_a_run_with_no_configuration_keeps_a_longer_quarantine(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    site.clean("pvc/data", quarantine="30d")
    site.wait_released(volume)
    actions = site.stranded.json("clean", "--apply", "-n", ns.name)["actions"]
    assert days_from_now(site.assert_held(actions, volume, "quarantine")["dueAt"]) == 30
    assert days_from_now(site.listed()[volume]["purgeAt"]) == 30


def test_the_list_gives_the_date_of_a_shorter_quarantine(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    site.clean("pvc/data", quarantine="2d")
    site.wait_released(volume)
    assert "starts with the next" in site.stranded.run("restore", "-n", ns.name).stdout
    site.clean(quarantine="2d")
    assert days_from_now(site.listed()[volume]["purgeAt"]) == 2


def test_a_claim_that_asks_for_the_volume_holds_the_purge(site, ns):
    volume = site.quarantined()
    ns.create(CLAIM, "by-hand", spec={**claim_spec(), "volumeName": volume})
    site.assert_held(site.clean(), volume, reason="by-hand asks for")


def test_a_failed_restore_does_not_explain_a_vanished_volume(site, ns):
    volume = site.quarantined()
    ns.quota("none", {"persistentvolumeclaims": "0"})
    site.refusal(ns / "data", "--db", "state.db")
    site.api.delete(VOLUME, volume)
    wait_for(lambda: not site.api.get(VOLUME, volume))
    site.clean(quarantine="7d")
    deletion = site.stranded.json("history", "--db", "state.db")["actions"][-1]
    assert deletion["effect"] == "the volume vanished"


@pytest.mark.parametrize("name", ["a..b", "a-", "a.-b", ""])
def test_a_name_that_the_server_would_refuse_begins_no_restore(stranded, name):
    assert "--as" in stranded.run("restore", "ml/data", "--as", name, status=2).stderr


def test_a_volume_that_was_restored_and_then_deleted_did_not_vanish(site, ns):
    volume = site.quarantined()
    assert site.restore(ns / "data", "--db", "state.db") == "done"
    ns.delete(CLAIM, "data")
    ns.wait(lambda: not site.api.get(VOLUME, volume))
    site.clean(quarantine="7d")
    effects = [a["effect"] for a in site.stranded.json("history", "--db", "state.db")["actions"]]
    assert effects == [None, "the volume is gone"]


def test_a_deleted_namespace_stops_a_restore_but_not_the_purge(site, ns):
    kept, purged = site.quarantined("kept"), site.quarantined("purged")
    site.api.patch(VOLUME, kept, metadata={"annotations": KEEP})
    site.delete_namespace()
    assert "is gone" in site.refusal(ns / "kept")
    site.assert_purged(site.clean(db="empty.db"), purged)

    site.api.patch(VOLUME, kept, metadata={"annotations": dict.fromkeys(KEEP)})
    site.api.create("Namespace", ns.name)
    assert f"--volume {kept}" in site.refusal(ns / "kept")
    assert (ns.list(CLAIM), site.state(kept)) == ([], ("Retain", True))
    assert site.restore(ns / "kept", "--volume", kept) == "done"
    site.assert_restored("kept", kept)


@pytest.mark.parametrize("marks", [{}, {"stranded/restoring": "data"}], ids=["plain", "restoring"])
def test_another_claim_voids_the_record(site, ns, marks):
    volume = site.quarantined()
    site.api.patch(VOLUME, volume, metadata={"annotations": marks})
    site.clean(quarantine="7d")
    heir = ns.create(CLAIM, "heir", spec={**claim_spec(), "volumeName": volume})["metadata"]
    site.api.patch(VOLUME, volume, spec={"claimRef": {"name": "heir", "uid": heir["uid"]}})
    ns.wait_bound("heir")
    # Released again, it looks like the quarantined volume in all but the claim's UID.
    ns.delete(CLAIM, "heir")
    site.wait_released(volume)
    assert site.listed() == {}
    assert "no such volume" in site.refusal(ns / "data")
    actions = site.clean()
    assert [(a["action"], a["outcome"]) for a in actions] == [("void-quarantine", "done")]
    assert site.state(volume) == ("Retain", False)


def test_restore_gives_the_claim_its_class_its_owner_and_a_month(site, ns, scan):
    ns.claim("home", "2Gi", labels={"team": "vision"})
    ns.notebook("lab", "home")
    scan("-n", ns.name, "--db", "state.db")
    ns.delete("Notebook", "lab")
    (volume,) = site.quarantine("home")
    site.clean(quarantine="7d")
    (site.stranded.home / "state.db").unlink()

    entry = site.listed()[volume]
    assert (entry["name"], entry["bytes"], entry["formerOwner"]) == ("home", 2 << 30, OWNER)
    assert days_from_now(entry["purgeAt"]) == 7
    assert volume in site.stranded.run("restore").stdout

    assert site.restore(ns / "home") == "done"
    metadata = site.assert_restored("home", volume)["metadata"]
    marks = metadata["annotations"]
    assert (marks["stranded/class"], marks["stranded/former-owner"]) == ("workspace", OWNER)
    assert days_from_now(marks["stranded/keep-until"]) == 30
    assert metadata["labels"] == {"team": "vision"}
    assert "VolumeRestored" in [event["reason"] for event in ns.list("Event")]
    assert site.listed() == {}
    judged = scan("-n", ns.name, "--db", "empty.db").volume(ns / "home")
    assert (judged["state"], judged["class"]) == ("protected", "workspace")

    assert site.restore(ns / "home") == "skipped"
    assert site.assert_restored("home", volume)["metadata"]["uid"] == metadata["uid"]


def test_two_volumes_of_one_claim_need_a_choice(site, ns):
    first, second = site.quarantined(), site.quarantined()
    assert set(site.listed()) == {first, second}
    refusal = site.refusal(ns / "data")
    assert all(word in refusal for word in ("--volume", first, second))
    assert "no such volume" in site.refusal(ns / "other", "--volume", first)
    assert ns.list(CLAIM) == []

    assert site.restore(ns / "data", "--volume", second) == "done"
    assert "--as" in site.refusal("--volume", first)
    assert site.restore("--volume", first, "--as", "older") == "done"
    site.assert_restored("data", second)
    site.assert_restored("older", first)
    assert site.restore("--volume", first, "--as", "older") == "skipped"


def test_a_restore_into_a_full_quota_is_safe_and_can_be_run_again(site, ns):
    volume = site.quarantined(size="2Gi")
    site.clean(quarantine="7d")
    ns.quota("storage", {"requests.storage": "1Gi"})
    assert "exceeded quota" in site.refusal(ns / "data", "--db", "state.db")
    last = site.stranded.json("history", "--db", "state.db")["actions"][0]
    assert (last["action"], last["outcome"]) == ("restore-volume", "failed")
    site.assert_held(site.clean(), volume, reason="restore")
    assert (ns.list(CLAIM), site.listed()[volume]["phase"]) == ([], "Released")

    ns.patch("ResourceQuota", "storage", spec={"hard": {"requests.storage": "2Gi"}})
    wait_for(lambda: "2Gi" in ns.get("ResourceQuota", "storage")["status"]["hard"].values())
    assert site.restore(ns / "data") == "done"
    site.assert_restored("data", volume)


def test_a_record_of_format_1_can_be_restored(site):
    """The fixture is what the first release wrote. Later ones must read it: never regenerate it."""
    saved = json.loads((ROOT / "tests/fixtures/quarantine-1.json").read_text())
    volume = saved["metadata"]["name"]
    assert json.loads(saved["metadata"]["annotations"][RECORD])["format"] == 1
    site.ns.name = saved["spec"]["claimRef"]["namespace"]
    site.api.create("Namespace", site.ns.name)
    metadata = {key: saved["metadata"][key] for key in ("annotations", "labels")}
    site.api.create(VOLUME, volume, metadata=metadata, spec=saved["spec"])
    site.wait_released(volume)

    assert site.listed()[volume]["formerOwner"] == OWNER
    assert site.restore(site.ns / "home", "--volume", volume) == "done"
    claim = site.assert_restored("home", volume)
    assert claim["spec"]["resources"]["requests"] == {"storage": "2Gi"}
    assert claim["metadata"]["labels"] == {"team": "vision"}
    assert claim["metadata"]["annotations"]["stranded/class"] == "workspace"


def test_the_rights_that_doctor_prints_are_enough(site, ns, cluster, control_plane):
    stranded = site.stranded
    stranded.env["KUBECONFIG"] = str(cluster.kubeconfig(rule("list", "pods", "")))
    for purpose in ("scan", "clean"):
        advice = stranded.run("doctor", "--rbac", purpose).stdout
        control_plane.kubectl("apply", "-f", stranded.write("rbac.yaml", advice))
    wait_for(lambda: not any(stranded.json("doctor", status=None)["rbac"].values()))
    site.api.patch("Namespace", ns.name, metadata={"labels": {"stranded/clean": "enabled"}})
    wanted, unwanted = (ns.claim(name)["spec"]["volumeName"] for name in ("wanted", "unwanted"))
    seen = len(control_plane.audit_log())

    actions = site.clean(quarantine="7d", grace="0s", notice="0s", delete=["other"])
    assert done(actions, "warn-volume") == done(actions, "delete-volume") == {"wanted", "unwanted"}
    site.wait_released(wanted, unwanted)
    assert site.restore(ns / "wanted") == "done"
    site.assert_restored("wanted", wanted)
    site.assert_purged(site.clean(), unwanted)
    assert [
        request["requestURI"] for request in control_plane.audit_log()[seen:]
        if request.get("responseStatus", {}).get("code") == 403
    ] == []
