"""No purge sooner than promised, whatever is switched, lost or copied meanwhile."""

import json

import pytest

from support.clock import clock_at
from support.cluster import claim_spec, rule, wait_for
from support.site import CLAIM, RECORD, VOLUME
from support.stage import annotations

WARN, DELETE, EXTEND, PURGE = "warn-volume", "delete-volume", "extend-quarantine", "purge-volume"


def test_each_stage_in_turn(job, ns):
    def stages(report):
        return [*(volume["stage"] for volume in report["volumes"]),
                *(f["details"]["stage"] for f in report.findings("released-volume"))]

    volume = ns.claim("data")["spec"]["volumeName"]
    assert stages(job.run(minAge="1h")) == ["wanted"]
    assert stages(job.run(delete=[])) == ["unused"]
    assert stages(job.run(grace="9d")) == ["grace"]
    assert stages(job.run()) == stages(job.run(days=1)) == ["warned"]
    assert stages(job.run(days=1)) == ["quarantined"]
    job.wait_released(volume)
    assert stages(job.run()) == [job.listed()[volume]["stage"]] == ["quarantined"]
    assert stages(job.run(delete=[])) == ["paused"]
    ns.notebook("lab", "data")
    assert stages(job.run()) == [job.listed()[volume]["stage"]] == ["held"]
    ns.delete("Notebook", "lab")
    job.run("purge", "--apply", "data")
    assert stages(job.run()) == ["purging"]


def test_a_shorter_policy_changes_nothing_and_a_longer_one_stands_on_the_volume(job):
    volume = job.deleted(quarantine="10d")
    date = job.listed()[volume]["purgeAt"]
    assert job.skipped(job.run(quarantine="0s", days=1), PURGE)["dueAt"] == date
    report = job.run(quarantine="20d")
    assert job.skipped(report, PURGE)["dueAt"] == job.listed()[volume]["purgeAt"] > date
    assert job.days_until(PURGE, db="laptop.db", quarantine="1d") == 19


@pytest.mark.parametrize("old", [False, True], ids=["with its uid", "without"])
def test_a_volume_that_is_made_again_from_its_backup(job, old):
    name = job.deleted()
    backup = job.api.get(VOLUME, name)
    marks = annotations(backup)
    if old:
        record = {**json.loads(marks[RECORD]), "volumeUid": None, "at": "2020-01-01T00:00:00Z"}
        marks.update({RECORD: json.dumps(record), "stranded/released-at": record["at"]})
    job.api.delete(VOLUME, name)
    wait_for(lambda: not job.api.get(VOLUME, name))
    job.api.create(VOLUME, name, spec=backup["spec"],
                   metadata={"annotations": marks, "labels": backup["metadata"]["labels"]})
    job.wait_released(name)
    job.now += 30 * 86400
    assert job.days_until(PURGE, limit=10, db="new.db") == (8 if old else None)


@pytest.mark.parametrize("switch", ["opt-in", "class", "suspension"])
def test_switching_off_pauses_and_switching_on_gives_a_new_notice(job, switch):
    volume = job.deleted()
    assert job.days_until(PURGE, limit=6) is None
    job.opt_in(switch != "opt-in")
    for _ in range(3 * (switch != "suspension")):
        report = job.run(days=1, delete=[] if switch == "class" else ["other"])
        assert job.skipped(report, PURGE)["heldBy"] == switch
        assert "paused" in job.finding(report, volume)["message"]
    job.opt_in(True)
    assert job.does(days=30 if switch == "suspension" else 1) == [EXTEND]
    assert job.days_until(PURGE) == (2 if switch == "suspension" else 3)


def test_what_was_named_is_not_switched_off_and_a_gone_namespace_has_not_opted_out(job, ns):
    unattended = job.deleted()
    named = ns.claim("named")["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/named")
    job.wait_released(named)
    job.opt_in(False)
    job.run()
    job.assert_purged(job.run(days=8)["actions"], named)
    job.delete_namespace()
    job.run()
    assert job.days_until(PURGE) == 7 and job.state(unattended) == ("Delete", False)


def test_the_first_run_after_a_new_opt_in_deletes_nothing(job, ns):
    ns.claim("data")
    assert job.does() == [WARN]
    job.opt_in(False)
    for _ in range(3):
        job.run("scan", days=1)
    job.opt_in(True)
    assert job.does() == [WARN] and job.days_until(DELETE) == 2


def test_a_list_that_fails_only_pauses(job, cluster):
    volume = job.deleted()
    admin, job.relay.token = job.relay.token, cluster.token(
        rule("get list", "persistentvolumes persistentvolumeclaims namespaces"))
    report = job.run(days=1, status=3)
    assert "paused" in job.finding(report, volume)["message"]
    job.relay.token = admin
    assert job.does(days=1) == [EXTEND] and job.days_until(PURGE) == 6


def test_freed_means_gone(job, ns):
    def storage(report):
        summary = report["summary"]
        return summary["freed"]["volumes"], summary["storage"]["released"]["volumes"]

    volume = job.deleted()
    assert storage(job.run("purge", "--apply", "data")) == (0, 1)
    job.api.create("Event", f"{volume}.1", "default", type="Warning", reason="VolumeFailedDelete",
                   involvedObject={"kind": VOLUME, "name": volume}, message="the disk is locked")
    report = job.run()
    assert storage(report) == (0, 1) and "disk is locked" in job.finding(report, volume)["message"]
    assert "may be destroying" in job.stranded.run(
        "restore", "--volume", volume, status=1, env=clock_at(job.now)).stderr
    assert not ns.get(CLAIM, "data")
    job.api.patch(VOLUME, volume, metadata={"finalizers": ["example.com/slow"]})
    job.api.delete(VOLUME, volume)
    assert "finalizer example.com/slow" in job.finding(job.run(), volume)["message"]
    job.api.patch(VOLUME, volume, metadata={"finalizers": None})
    report = job.run()
    assert storage(report) == (1, 0) and report["findings"] == []


@pytest.mark.parametrize("seen", [True, False], ids=["seen in quarantine", "at once"])
def test_a_volume_that_someone_deletes_is_reported_with_its_disk(job, ns, seen):
    volume = ns.claim("data")["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/data")
    job.wait_released(volume)
    if seen:
        job.run()
    job.api.delete(VOLUME, volume)
    wait_for(lambda: not job.api.get(VOLUME, volume))
    for days in 1, 20:
        (lost,) = job.run(days=days).findings("lost-volume", name=volume)
        assert lost["details"]["disk"] == volume and ns / "data" in lost["message"]
    assert job.run(days=11)["findings"] == []


def test_a_claim_that_is_put_back_is_deleted_once(job, ns):
    for _ in range(3):
        if not ns.get(CLAIM, "spare"):
            ns.create(CLAIM, "spare", spec=claim_spec(storage_class="on-demand"))
        report = job.run(neverBoundGrace="0s")
        wait_for(lambda: "deletionTimestamp" not in (ns.get(CLAIM, "spare") or {"metadata": {}})[
            "metadata"])
    assert "something made it again" in report.volume(ns / "spare")["onlyByName"]
    assert len(job.stranded.json("history", "--db", "job.db")["actions"]) == 1


def test_a_clock_that_is_ahead_harms_one_run(job, ns):
    volume = job.deleted("old")
    ns.claim("data")
    job.run("scan", days=30)
    job.now -= 30 * 86400
    assert job.days_until(DELETE, grace="4d") == 5
    assert job.days_until(PURGE) in (2, 3) and job.state(volume) == ("Delete", False)


@pytest.mark.parametrize("marks, volumes, db, held_by", [
    ({}, {}, "job.db", None),
    ({}, {"delete": []}, "job.db", "class"),
    ({"stranded/class": "statefulset"}, {}, "job.db", "class"),
    ({"helm.sh/resource-policy": "keep"}, {}, "job.db", "only-by-name"),
    ({"stranded/keep": "true"}, {}, "new.db", "only-by-name"),
])
def test_overriding_retain_obeys_the_rules_of_its_claim(job, ns, marks, volumes, db, held_by):
    volume = ns.claim("data", storage_class="retained", annotations=marks)["spec"]["volumeName"]
    job.run("scan")
    ns.delete(CLAIM, "data")
    job.wait_released(volume)
    report = job.run(db=db, purgeRetained=True, notice="0s", **volumes)
    last = report["actions"][-1]
    assert (last["action"], last["heldBy"]) == ("quarantine-volume", held_by)


def test_retain_stands_for_a_namespace_that_was_made_again(job, ns):
    volume = ns.claim("data", storage_class="retained")["spec"]["volumeName"]
    job.run("scan")
    job.delete_namespace()
    job.wait_released(volume)
    job.api.create("Namespace", ns.name)
    job.opt_in(True)
    held = job.skipped(job.run(purgeRetained=True, notice="0s"), "quarantine-volume")
    assert held["heldBy"] == "only-by-name" and "made again" in held["reason"]


def test_a_pause_stands_on_the_volume_for_a_run_whose_switch_is_on(job):
    volume = job.deleted()
    for _ in range(12):
        job.run(days=1, delete=[])
        assert PURGE not in job.does(db="laptop.db")
    assert job.state(volume) == ("Retain", True)


@pytest.mark.parametrize("stop", ["paused", "held"])
def test_a_longer_policy_reaches_a_quarantine_that_is_not_running(job, ns, stop):
    job.deleted()
    if stop == "held":
        ns.notebook("lab", "data")
    job.run(quarantine="12d", delete=[] if stop == "paused" else ["other"])
    if stop == "held":
        ns.delete("Notebook", "lab")
    assert job.days_until(PURGE, db="laptop.db") >= 12


def test_a_scan_does_not_promise_what_it_cannot_write(job):
    volume = job.deleted()
    message = job.finding(job.run("scan", quarantine="90d"), volume)["message"]
    assert f"the date on it is {job.listed()[volume]['purgeAt']}" in message


def test_a_new_database_on_each_run_still_purges(job):
    job.deleted()
    assert any(PURGE in job.does(days=1, db=f"{number}.db") for number in range(11))


def test_a_policy_that_matches_can_pause_what_a_gone_namespace_left(job):
    job.deleted()
    job.delete_namespace()
    job.settings["policies"] = [
        {"name": "freeze", "match": {"storageClasses": ["immediate"]}, "volumes": {"delete": []}}]
    assert job.days_until(PURGE, limit=10) is None


def test_an_old_sight_of_a_claim_does_not_override_retain(job, ns):
    volume = ns.claim("data", storage_class="retained")["spec"]["volumeName"]
    job.run("scan", db="laptop.db")
    job.now += 60 * 86400
    ns.delete(CLAIM, "data")
    job.wait_released(volume)
    job.api.patch(VOLUME, f"{volume}/status", status={
        "lastPhaseTransitionTime": job.run("scan")["snapshot"]["takenAt"]})
    report = job.run(db="laptop.db", purgeRetained=True, notice="0s")
    assert "shortly before" in job.skipped(report, "quarantine-volume")["reason"]


def test_a_paused_volume_that_someone_deletes_is_reported(job):
    volume = job.deleted()
    job.days_until(PURGE, limit=8, delete=[])
    job.api.delete(VOLUME, volume)
    wait_for(lambda: not job.api.get(VOLUME, volume))
    assert job.run(days=5).findings("lost-volume", name=volume)


def test_a_clock_that_is_behind_the_servers_undoes_no_grace(job, ns):
    ns.claim("data")
    for _ in range(4):
        job.run(days=1, grace="30d")
    job.stranded.run("scan", "-n", ns.name, "--db", "job.db", env=clock_at(job.now - 30 * 86400))
    assert job.run(grace="30d").volume(ns / "data")["idleSeconds"] == 3 * 86400
