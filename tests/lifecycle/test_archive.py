"""A deleted PVC's snapshot: taken first, kept as promised, and brought back."""

import json
import re

import pytest

from support.clock import clock_at
from support.cluster import DRIVER, rule, wait_for
from support.objects import day
from support.product import ROOT
from support.site import CLAIM
from support.snapshotter import CONTENT, SNAPSHOT, SOURCE

ADA = "ada@example.com"
YEAR = {"archive": "365d"}
ARCHIVE, DELETE, EXPIRE = "archive-volume", "delete-volume", "expire-archive"


def archived(job, storage, name="data", **claim):
    """The content of a claim that was named, and whose volume has been purged."""
    volume = job.ns.get(CLAIM, name) or job.ns.claim(name, **claim)
    volume = volume["spec"]["volumeName"]
    storage.write(name, "thesis")
    assert job.does("clean", "--apply", f"pvc/{name}", **YEAR)[:2] == [ARCHIVE, DELETE]
    job.wait_released(volume)
    job.run()
    assert "purge-volume" in job.does(days=7.1)
    wait_for(lambda: volume not in storage.disks and not job.ns.list(SNAPSHOT))
    return storage.contents()[-1]["metadata"]["name"]


def restore(job, *words, status=0):
    return job.stranded.run("restore", *words, status=status, env=clock_at(job.now))


def assert_back(storage, name, ns=None):
    (ns or storage.ns).wait_bound(name)
    assert storage.data_of(name, ns) == "thesis"
    wait_for(lambda: len(storage.contents()) == 1 and not (ns or storage.ns).list(SNAPSHOT))
    assert list(storage.snapshots.values()) == ["thesis"]


def test_a_stopped_notebook_goes_and_comes_back_when_it_is_started(job, ns, storage, mailbox):
    policy = {**YEAR, "dormantAfter": "180d", "delete": ["workspace"]}
    volume = ns.claim("home")["spec"]["volumeName"]
    storage.write("home", "thesis")
    ns.notebook("lab", "home", **{"kubeflow-resource-stopped": day(-400),
                                  "notebooks.kubeflow.org/creator": ADA})
    assert job.does(**policy) == ["warn-volume"]
    assert re.search("at least 365d(.|\n)*If you start it", mailbox.take()[ADA])
    assert job.days_until(DELETE, **policy) == 2 and ns.get("Notebook", "lab")
    assert "Just start your notebook" in mailbox.take()[ADA]
    job.wait_released(volume)
    assert job.days_until("purge-volume", **policy) in (7, 8)
    wait_for(lambda: volume not in storage.disks)
    report = job.run(days=100, **policy)
    assert report["summary"]["storage"]["archived"]["volumes"] == 1 and report["actions"] == []
    assert "is archived" in job.run("why", "notebook/lab")["findings"][0]["message"]

    ns.patch("Notebook", "lab", metadata={"annotations": {"kubeflow-resource-stopped": None}})
    ns.create("Pod", "lab-0", spec=ns.pod_spec("home"))
    assert job.does(**policy) == ["restore-volume"]
    assert_back(storage, "home")
    ns.wait_running("lab-0")
    assert job.does(**policy) == [] and mailbox.take() == {}
    job.run(days=255, **policy)
    assert job.days_until(EXPIRE, **policy) and mailbox.take() == {}
    wait_for(lambda: not storage.snapshots)
    assert storage.data_of("home") == "thesis"


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_it_outlives_its_namespace_and_goes_only_where_it_is_sent(
        job, ns, storage, cluster, policy):
    storage.choose_class(policy)
    content = archived(job, storage)
    job.delete_namespace()
    job.api.create("Namespace", ns.name)
    wait_for(lambda: ns.get("ServiceAccount", "default"))
    ns.create("Pod", "app", spec=ns.pod_spec("data"))
    assert job.does(db="new.db") == []
    assert "made again" in restore(job, ns / "data", status=1).stderr
    other = cluster.namespace()
    storage.adopt(other)
    restore(job, other / "moved", "--volume", content)
    assert_back(storage, "moved", other)


def test_restore_under_another_name_and_again(job, ns, storage):
    archived(job, storage)
    ns.claim("data")
    assert "--as" in restore(job, ns / "data", status=1).stderr
    restore(job, ns / "data", "--as", "old")
    assert_back(storage, "old")
    assert "already" in restore(job, ns / "data", "--as", "old").stdout


def test_a_class_that_waits_for_a_pod_keeps_the_snapshot_until_then(job, ns, storage):
    ns.claim("data", storage_class="on-demand")
    ns.create("Pod", "first", spec=ns.pod_spec("data"))
    ns.wait_running("first")
    ns.delete("Pod", "first")
    archived(job, storage)
    assert "not Bound yet" in restore(job, ns / "data").stdout
    assert "finish-restore" not in job.does() and len(ns.list(SNAPSHOT)) == 1
    ns.create("Pod", "second", spec=ns.pod_spec("data"))
    ns.wait_running("second")
    assert job.does() == ["finish-restore"]
    assert_back(storage, "data")


def test_the_manifest_in_the_first_mail_still_works(job, ns, storage, mailbox):
    archived(job, storage, annotations={"stranded/contact": ADA})
    manifest = json.loads(re.search("(?s)<<'END'\n(.*)\nEND", mailbox.take()[ADA])[1])
    ns.create(CLAIM, "data", spec=manifest["spec"])
    assert job.does() == ["restore-volume"]
    assert_back(storage, "data")


def test_expiry_needs_its_date_a_reminder_and_no_objection(job, ns, storage, mailbox):
    content = archived(job, storage, annotations={"stranded/contact": ADA})
    mailbox.take()
    assert job.does(days=300, archive="1d", db="laptop.db") == []
    assert job.does(archive="400d") == ["extend-quarantine"]
    assert job.does(days=80) == [] and job.does(days=7) == ["start-quarantine"]
    mailbox.refused.add(ADA)
    assert job.days_until(EXPIRE, limit=9) is None
    mailbox.refused.clear()
    job.run()
    assert "about to expire" in mailbox.take()[ADA]
    ns.notebook("lab", "data")
    assert job.skipped(job.run(days=3), EXPIRE)["heldBy"] == "may-be-wanted"
    ns.delete("Notebook", "lab")
    assert job.days_until(EXPIRE) == 8
    wait_for(lambda: not job.api.get(CONTENT, content))
    report = job.run()
    assert storage.snapshots == {} and report["findings"] == []


def test_purge_erases_the_volume_and_its_archive(job, ns, storage):
    volume = ns.claim("data")["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/data", **YEAR)
    job.wait_released(volume)
    wait_for(lambda: not ns.list(SNAPSHOT))
    assert sorted(job.does("purge", "--apply", "data")) == [EXPIRE, "purge-volume"]
    wait_for(lambda: not storage.disks and not storage.snapshots)


def test_a_restore_from_quarantine_takes_the_volume_and_leaves_the_archive(job, ns, storage):
    volume = ns.claim("data")["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/data", **YEAR)
    job.wait_released(volume)
    restore(job, ns / "data")
    job.assert_restored("data", volume)
    assert job.does() == ["supersede-archive"] and job.does() == []


@pytest.mark.parametrize("options, reason", [
    ({"chosen": "false"}, "stranded/archive"), ({"driver": "other.example.com"}, DRIVER),
    ({"parameters": {"type": "local"}}, "destroy"),
])
def test_with_no_class_to_trust_nobody_is_even_warned(job, ns, storage, options, reason):
    job.settings["platforms"] = [
        {"snapshotDrivers": [{"driver": DRIVER, "type": "local", "fate": "destroyed"}]}]
    storage.choose_class(**options)
    ns.claim("data")
    for words in [], ["clean", "--apply", "pvc/data"]:
        (action,) = job.run(*words, **YEAR)["actions"]
        assert action["heldBy"] == "archive" and reason in action["reason"]
    checks = job.run("doctor", **YEAR)["checks"]
    assert any("immediate cannot be archived" in check["message"] and reason in check["message"]
               and check["status"] == "warning" for check in checks)


@pytest.mark.parametrize("fault, policy", [
    ("no controller", "Delete"), ("no sidecar", "Retain"), ("the pool is full", "Retain")])
def test_a_snapshot_that_fails_or_hangs_is_cleared_away(job, ns, storage, fault, policy):
    storage.choose_class(policy)
    storage.fault = fault
    ns.claim("data")
    now = {**YEAR, "notice": "0s"}
    assert job.skipped(job.run(**now), DELETE)["heldBy"] == "archive"
    assert job.run("scan", **now).volume(ns / "data")["stage"] == "archiving"
    if fault != "the pool is full":
        job.now += 20000
    (cleared,) = [a for a in job.run(days=0.8, **now)["actions"] if a["outcome"] == "refused"]
    assert "cleared away" in cleared["reason"]
    storage.fault = None
    wait_for(lambda: not ns.list(SNAPSHOT) and not storage.contents())
    assert SOURCE not in ns.get(CLAIM, "data")["metadata"]["finalizers"] and not storage.snapshots
    assert job.days_until(DELETE, **now) == 1


def test_a_quota_on_snapshots_keeps_the_claim(job, ns, storage):
    ns.claim("data")
    hard = {"count/volumesnapshots.snapshot.storage.k8s.io": "0"}
    ns.create("ResourceQuota", "none", spec={"hard": hard})
    ns.patch("ResourceQuota", "none/status", status={"hard": hard, "used": hard})
    first, second, _ = job.run("clean", "--apply", "pvc/data", **YEAR)["actions"]
    assert "exceeded quota" in first["reason"] and second["heldBy"] == "archive"


@pytest.mark.parametrize("seen", ["in use", "only by its Event"])
def test_use_after_the_snapshot_makes_it_void(job, ns, storage, seen):
    now = {**YEAR, "notice": "0s"}
    ns.claim("data")
    storage.fault = "slow"
    job.run(**now)
    storage.fault = None
    wait_for(lambda: storage.snapshots)
    storage.write("data", "thesis")
    if seen == "in use":
        ns.create("Pod", "app", spec=ns.pod_spec("data"))
        ns.create("Render", "app", spec={"claimName": "data"})
        assert "discard-snapshot" in job.does(days=0.1, **now)
        ns.delete("Pod", "app")
        ns.delete("Render", "app")
    else:
        job.api.create("Event", "attach", ns.name, reason="SuccessfulAttachVolume", type="Normal",
                       involvedObject={"kind": "Pod", "name": "app", "namespace": ns.name},
                       lastTimestamp=day(9999), message="AttachVolume.Attach succeeded for volume "
                       f'"{ns.get(CLAIM, "data")["spec"]["volumeName"]}"')
        job.run("scan", days=0.1, **now)
        ns.delete("Event", "attach")
    assert job.days_until(DELETE, **now)
    wait_for(lambda: list(storage.snapshots.values()) == ["thesis"])


def test_a_warning_binds_the_archive_that_it_promised(job, ns, storage):
    ns.claim("data")
    job.run(**YEAR)
    assert job.does("clean", "--apply", "pvc/data", db="laptop.db")[:2] == [ARCHIVE, DELETE]


def snapshot_of(ns, claim):
    ns.create(SNAPSHOT, "before", spec={"volumeSnapshotClassName": "archive",
                                        "source": {"persistentVolumeClaimName": claim}})
    wait_for(lambda: ns.get(SNAPSHOT, "before").get("status", {}).get("readyToUse")
             and SOURCE not in ns.get(CLAIM, claim)["metadata"]["finalizers"])


@pytest.mark.parametrize("chosen", ["true", "false"])
def test_a_users_snapshot_holds_the_purge_unless_it_outlives_the_volume(job, ns, storage, chosen):
    storage.choose_class(chosen=chosen)
    volume = ns.claim("data")["spec"]["volumeName"]
    snapshot_of(ns, "data")
    job.run("clean", "--apply", "pvc/data")
    job.wait_released(volume)
    assert bool(job.days_until("purge-volume", limit=9)) == (chosen == "true")


@pytest.mark.parametrize("undone", [False, True])
def test_an_old_snapshot_goes_by_name_after_a_quarantine(job, ns, storage, undone):
    ns.claim("data", annotations={"stranded/keep": "true"})
    snapshot_of(ns, "data")
    words = "clean", "--apply", "volumesnapshot/before"
    assert job.does(*words) == []
    report = job.run(days=91)
    assert report.findings("old-snapshot", name="before") and report["actions"] == []
    assert report["summary"]["storage"]["snapshots"].items() >= {
        "bytes": 1 << 30, "upperBound": True}.items()
    assert job.does(*words) == ["delete-snapshot"]
    wait_for(lambda: not ns.list(SNAPSHOT))
    assert job.days_until(EXPIRE, limit=6) is None and storage.snapshots
    if undone:
        restore(job, ns / "before")
        assert ns.get(SNAPSHOT, "before")["status"]["readyToUse"]
        wait_for(lambda: [c["spec"]["deletionPolicy"] for c in storage.contents()] == ["Delete"])
    assert job.days_until(EXPIRE, limit=3) == (None if undone else 1)
    wait_for(lambda: bool(storage.snapshots) == undone)


def test_a_retained_content_that_nothing_names_goes_by_name(job, ns, storage):
    storage.choose_class("Retain")
    ns.claim("data", annotations={"stranded/keep": "true"})
    snapshot_of(ns, "data")
    ns.delete(SNAPSHOT, "before")
    wait_for(lambda: not ns.list(SNAPSHOT))
    (finding,) = job.run(days=1).findings("old-snapshot")
    assert job.does("clean", "--apply", finding["advice"].split()[-1]) == ["delete-snapshot"]
    assert job.days_until(EXPIRE) == 7
    wait_for(lambda: not storage.snapshots and not storage.contents())


def test_an_archive_that_cannot_be_listed_is_not_taken_for_gone(job, ns, storage, cluster):
    archived(job, storage)
    job.relay.token = cluster.token(*(rule("*", "*", group) for group in {
        version.rpartition("/")[0] for version in job.api.versions.values()
    } - {"snapshot.storage.k8s.io"}), rule("list", "volumesnapshots"))
    report = job.run(days=1)
    assert report["summary"]["storage"]["archived"]["volumes"] is None
    assert report["findings"] == report["actions"] == []
    assert "cannot be listed" in restore(job).stderr


def test_an_archive_of_format_1_still_restores(job, ns, storage):
    """The fixture stands for users' archives: never make it again, add one for a later format."""
    text = (ROOT / "tests/fixtures/archive-1.json").read_text().replace("NAMESPACE", ns.name)
    content = json.loads(text)
    storage.snapshots[content["status"]["snapshotHandle"]] = "thesis"
    job.api.create(CONTENT, ns.name, **content)
    restore(job, ns / "data", "--volume", ns.name)
    assert_back(storage, "data")
    assert ns.get(CLAIM, "data")["metadata"]["labels"] == {"course": "physics"}


@pytest.mark.parametrize("purged", [True, False])
def test_a_look_inside_leaves_the_owner_a_way_back(job, ns, storage, purged):
    volume = ns.claim("data")["spec"]["volumeName"]
    storage.write("data", "thesis")
    if purged:
        archived(job, storage)
    else:
        job.run("clean", "--apply", "pvc/data", **YEAR)
        job.wait_released(volume)
    restore(job, ns / "data", "--as", "peek")
    ns.wait_bound("peek")
    assert "supersede-archive" not in job.does()
    ns.create("Pod", "app", spec=ns.pod_spec("data"))
    assert "restore-volume" in job.does()
    assert_back(storage, "data")


@pytest.mark.parametrize("laptop, gap", [(True, 0.1), (False, 3)])
def test_a_slow_snapshot_is_left_for_the_next_run(job, ns, storage, laptop, gap):
    policy = {**YEAR, "dormantAfter": "180d", "delete": ["workspace"], "maxGap": "10d"}
    ns.claim("home")
    ns.notebook("lab", "home", **{"kubeflow-resource-stopped": day(-400)})
    job.run(**policy)
    storage.fault = "slow"
    job.run(days=2.1, **policy)
    storage.fault = None
    wait_for(lambda: ns.list(SNAPSHOT)[0].get("status", {}).get("readyToUse"))
    if laptop:
        assert job.does(db="laptop.db") == []
    assert job.does(days=gap, **policy)[:2] == [ARCHIVE, DELETE]


def test_a_namespace_with_a_snapshot_is_not_safe_to_delete(job, ns, storage):
    ns.claim("data")
    snapshot_of(ns, "data")
    ns.delete(CLAIM, "data")
    assert "do not delete" in job.run("retire", f"ns/{ns.name}")["snapshot"]["notes"][-1]
