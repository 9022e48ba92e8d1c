"""Verdicts on claims, as the real controllers leave them."""

import time

import pytest

GIB = 2**30


def test_stopped_notebook_holds_its_home(ns, scan):
    ns.claim("lab-home")
    ns.claim("forgotten")
    ns.notebook("lab", "lab-home", **{"kubeflow-resource-stopped": "2026-03-01T08:00:00Z"})
    report = scan()
    home = report.volume(ns / "lab-home")
    assert (home["state"], home["class"]) == ("held", "workspace")
    assert "Notebook" in home["reason"]
    assert [f["name"] for f in report.findings("orphan-volume", namespace=ns.name)] == ["forgotten"]


def test_deleted_notebook_leaves_an_orphan_workspace(ns, scan, stranded):
    ns.claim("home", "10Gi")
    ns.notebook("thesis", "home", **{"notebooks.kubeflow.org/creator": "user1@example.com"})
    scan()
    ns.delete("Notebook", "thesis")
    report = scan()
    home = report.volume(ns / "home")
    assert (home["state"], home["class"], home["bytes"]) == ("orphan", "workspace", 10 * GIB)
    assert home["formerOwner"] == {"kind": "Notebook", "name": "thesis"}
    assert home["contact"] == "user1@example.com"
    assert (home["seenMounted"], home["neverBound"]) == (False, False)
    assert (home["dueAt"], home["heldBy"]) == (None, "opt-in")
    assert report.findings("orphan-volume", namespace=ns.name, name="home")
    timeline = stranded.json("explain", ns / "home")["timeline"]
    assert [entry["state"] for entry in timeline] == ["held", "orphan"]


@pytest.mark.parametrize("suspend", [False, True])
def test_cron_job_holds_its_claim_between_runs(ns, scan, suspend):
    ns.claim("exports")
    job = {"spec": {"template": {"spec": ns.pod_spec("exports", restartPolicy="Never")}}}
    # Daily, and twelve hours from now.
    schedule = f"0 {(time.gmtime().tm_hour + 12) % 24} * * *"
    ns.create("CronJob", "nightly", spec={
        "schedule": schedule, "timeZone": "Etc/UTC", "suspend": suspend, "jobTemplate": job,
    })
    volume = scan().volume(ns / "exports")
    assert volume["state"] == "held"
    assert "CronJob" in volume["reason"] and "nightly" in volume["reason"]


@pytest.mark.parametrize("kind, status, state", [("Render", 0, "held"), ("Rendre", 3, "unknown")])
def test_platform_entry_must_resolve(ns, scan, kind, status, state):
    ns.claim("frames")
    ns.create("Render", "trailer", spec={"output": "frames"})
    entry = {"group": "studio.example.com", "kind": kind, "claims": [{"path": "spec.output"}]}
    report = scan(platforms=[entry], status=status)
    assert report.volume(ns / "frames")["state"] == state
    assert report["snapshot"]["complete"] == (status == 0)
    assert any(kind in error for error in report["snapshot"]["errors"]) == (status == 3)


def test_jupyterhub_home_is_known_by_its_labels(ns, scan):
    ns.claim("jupyter-user1-disk", labels={"component": "singleuser-storage"})
    ns.claim("claim-user2")
    report = scan()
    assert report.volume(ns / "jupyter-user1-disk")["state"] == "protected"
    assert report.volume(ns / "claim-user2")["state"] == "orphan"


def test_long_idle_jupyterhub_home_names_its_user(ns, scan):
    ns.claim(
        "home-7", labels={"component": "singleuser-storage"},
        annotations={"hub.jupyter.org/username": "user1@example.com"},
    )
    assert not scan().findings("idle-volume", namespace=ns.name)
    time.sleep(2)
    report = scan(volumes={"grace": "1s"})
    assert report.volume(ns / "home-7")["state"] == "protected"
    (finding,) = report.findings("idle-volume", namespace=ns.name, name="home-7", severity="info")
    assert "user1@example.com" in finding["message"]


def test_claim_is_held_in_the_gap_between_two_pods(ns, scan):
    ns.stateful_set("db", 2)
    ns.wait_ready("db", 2)
    # The quota keeps the gap open.
    ns.quota("no-pods", {"pods": "0"})
    ns.delete("Pod", "db-1")
    ns.wait_event("db", "exceeded quota")
    report = scan()
    assert report.volume(ns / "data-db-0")["state"] == "in-use"
    assert report.volume(ns / "data-db-1")["state"] == "held"


def test_claims_outlive_scale_in_and_their_set(ns, scan):
    def verdicts():
        volumes = map(scan().volume, (ns / "data-db-0", ns / "data-db-1"))
        return [(volume["state"], volume["class"], volume["seenMounted"]) for volume in volumes]

    ns.stateful_set("db", 2)
    ns.wait_ready("db", 2)
    assert verdicts() == [("in-use", "statefulset", True)] * 2
    ns.scale("db", 1)
    ns.wait_gone("Pod", "db-1")
    assert verdicts() == [("in-use", "statefulset", True), ("leftover", "statefulset", True)]
    ns.delete("StatefulSet", "db")
    ns.wait_gone("Pod", "db-0")
    assert verdicts() == [("orphan", "statefulset", True)] * 2


def test_finalizer_of_a_removed_operator_is_named_and_stays(ns, scan):
    finalizers = ["backup.example.com/last-copy"]
    ns.claim("ledger", finalizers=finalizers)
    ns.delete("PersistentVolumeClaim", "ledger")

    def remaining():
        return ns.get("PersistentVolumeClaim", "ledger")["metadata"]["finalizers"]

    ns.wait(lambda: remaining() == finalizers)
    report = scan()
    assert report.volume(ns / "ledger")["state"] == "terminating"
    (finding,) = report.findings("stuck-terminating", namespace=ns.name, name="ledger")
    assert finalizers[0] in finding["message"]
    assert remaining() == finalizers


def test_pod_that_blocks_a_deleted_claim_is_named(ns, scan):
    ns.claim("ledger")
    ns.create("Pod", "auditor", spec=ns.pod_spec("ledger"))
    ns.wait_running("auditor")
    ns.delete("PersistentVolumeClaim", "ledger")
    (finding,) = scan().findings("stuck-terminating", namespace=ns.name, name="ledger")
    assert "auditor" in finding["message"]


def test_retained_volume_is_reported_once_released(ns, scan):
    volume = ns.claim("archive", storage_class="retained")["spec"]["volumeName"]
    assert not scan().findings("released-volume", name=volume)
    ns.delete("PersistentVolumeClaim", "archive")
    ns.wait(lambda: ns.api.get("PersistentVolume", volume)["status"]["phase"] == "Released")
    (finding,) = scan().findings("released-volume", name=volume)
    assert (finding["kind"], finding["namespace"]) == ("PersistentVolume", None)
    assert "archive" in finding["message"]
