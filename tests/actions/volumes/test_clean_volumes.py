"""Claims are warned, quarantined, restored and purged on a real control plane."""

import json

import pytest

from support.api import ApiError
from support.cleaning import (
    AT_ONCE, DELETED, MARK, WARNED, annotate, events, mark, names, reason, steps,
)
from support.cluster import claim_spec, rule, wait_for
from support.relay import Relay
from support.site import let_pass
from support.stage import annotations

PVC, PV = "PersistentVolumeClaim", "PersistentVolume"


def bound(ns, claim, *args, **metadata):
    """Makes a claim and gives the name of its volume."""
    return ns.claim(claim, *args, **metadata)["spec"]["volumeName"]


def policy(ns, volume):
    return ns.api.get(PV, volume)["spec"]["persistentVolumeReclaimPolicy"]


def wait_released(ns, volume):
    ns.wait(lambda: ns.api.get(PV, volume)["status"]["phase"] == "Released")


def mount(ns, claim):
    ns.create("Pod", "run", spec=ns.pod_spec(claim))
    ns.wait_running("run")


@pytest.fixture
def quarantined(ns, clean, stranded):
    """A Notebook that a quota blocked was deleted, and so was its claim. Gives the volume."""
    ns.quota("profile", {"requests.cpu": "500m", "requests.storage": "10Gi"})
    volume = bound(ns, "home", "10Gi")
    ns.notebook("lab", "home", **{"notebooks.kubeflow.org/creator": "user1@example.com"})
    # As the Notebook controller would.
    ns.stateful_set("lab", 1, None, ns.pod_spec("home", mount="/home/jovyan"))
    ns.wait_event("lab", "exceeded quota")
    settings = {"notice": "2s", "delete": ["workspace"]}
    report = clean(**settings)
    assert (report.volume(ns / "home")["state"], report["actions"]) == ("held", [])
    assert report.findings("blocked-workspace", name="lab", cause="quota-exceeded")
    with pytest.raises(ApiError, match="exceeded quota"):
        ns.create(PVC, "next", spec=claim_spec())

    ns.delete("Notebook", "lab")
    ns.delete("StatefulSet", "lab")
    report = clean(**settings)
    assert steps(report, "home") == WARNED
    assert mark(ns, "home") == report["actions"][-1]["dueAt"]
    assert "user1@example.com" in report["actions"][0]["reason"]
    (warning,) = events(ns, "home", "DeletionScheduled")
    assert warning["type"] == "Warning"
    assert mark(ns, "home") in warning["message"] and "stranded/keep=true" in warning["message"]
    assert policy(ns, volume) == "Delete"

    let_pass(2)
    assert steps(clean(**settings), "home") == [("delete-volume", "done")]
    wait_released(ns, volume)
    ns.wait(lambda: ns.get("ResourceQuota", "profile")["status"]["used"]["requests.storage"] == "0")
    assert (ns.get(PVC, "home"), policy(ns, volume)) == (None, "Retain")
    assert f"stranded restore {ns / 'home'}" in events(ns, "home", "ClaimDeleted")[0]["message"]
    return volume


def test_restore_needs_no_database(ns, quarantined, clean, stranded):
    elsewhere = {"HOME": str(stranded.home / "empty")}
    assert quarantined in json.dumps(stranded.json("restore", env=elsewhere)["quarantine"])
    stranded.run("restore", ns / "home", env=elsewhere)
    claim, volume = ns.get(PVC, "home"), ns.api.get(PV, quarantined)
    assert (claim["status"]["phase"], claim["spec"]["volumeName"]) == ("Bound", quarantined)
    assert policy(ns, quarantined) == "Delete"
    assert "stranded/" not in json.dumps([annotations(volume), volume["metadata"].get("labels")])
    report = clean(quarantine="0s")
    assert (report.volume(ns / "home")["state"], report["actions"]) == ("protected", [])


def test_volume_left_alone_is_purged_and_the_journal_tells(ns, quarantined, clean, stranded):
    assert steps(clean(quarantine="1h"), quarantined) == [("purge-volume", "quarantine")]
    assert policy(ns, quarantined) == "Retain"
    let_pass(2)
    assert steps(clean(quarantine="2s"), quarantined) == [("purge-volume", "done")]
    ns.wait(lambda: not ns.api.get(PV, quarantined))
    assert clean()["snapshot"]["notes"] == []

    journal = ["warn-volume", "delete-volume", "start-quarantine", "purge-volume"]
    for command, order in ((["history"], -1), (["explain", ns / "home"], 1)):
        actions = stranded.json(*command)["actions"][::order]
        assert [(a["action"], a["outcome"]) for a in actions] == [(a, "done") for a in journal]
        text = stranded.run(*command).stdout
        assert all(action in text for action in journal)


def test_only_the_orphan_of_two_namesakes_is_touched(cluster, ns, clean, stranded, writes):
    other = cluster.namespace(labels={"stranded/clean": "enabled"})
    volume = bound(ns, "data")
    kept = other.claim("data")
    other.notebook("lab", "data")
    both = {"volumes": AT_ONCE, "namespaces": {"include": [ns.name, other.name]}}
    report = stranded.json("clean", "--apply", "--config", stranded.write("both.yaml", both))
    assert report.volume(other / "data")["state"] == "held"
    assert {a["namespace"] for a in report["actions"] if a["kind"] == PVC} == {ns.name}
    wait_released(ns, volume)
    assert other.get(PVC, "data")["metadata"]["uid"] == kept["metadata"]["uid"]
    assert mark(other, "data") is None
    assert {name for _, kind, name in writes() if kind == "persistentvolumes"} == {volume}


def test_idle_time_counts_from_the_unmount(ns, clean):
    ns.claim("old")
    ns.claim("idle")
    ns.notebook("lab", "old")
    mount(ns, "old")
    clean(grace="2s")
    let_pass(2)
    ns.delete("Notebook", "lab")
    ns.delete("Pod", "run")
    report = clean(grace="2s")
    assert (steps(report, "old"), steps(report, "idle")) == ([("delete-volume", "grace")], DELETED)


def test_reinstall_adopts_a_claim_and_protection_removes_a_mark(ns, clean):
    ns.claim("notes")
    ns.stateful_set("db", 1)
    ns.wait_ready("db", 1)
    clean(notice="1h")
    assert mark(ns, "notes")
    annotate(ns, "notes", "stranded/keep", "true")
    ns.delete("StatefulSet", "db")
    ns.wait_gone("Pod", "db-0")
    report = clean()
    assert report.volume(ns / "data-db-0")["state"] == "orphan"
    assert steps(report, "data-db-0") == [("delete-volume", "class")]
    assert (steps(report, "notes"), mark(ns, "notes")) == ([("unwarn-volume", "done")], None)

    assert steps(clean(delete=["statefulset"], notice="1h"), "data-db-0") == WARNED
    ns.stateful_set("db", 1)
    report = clean(delete=["statefulset"])
    assert report.volume(ns / "data-db-0")["state"] in ("held", "in-use")
    assert steps(report, "data-db-0") == [("unwarn-volume", "done")]
    assert mark(ns, "data-db-0") is None


def test_claim_stays_if_its_volume_cannot_be_quarantined(ns, clean, writes):
    stand_in = {"labels": {"vcluster.loft.sh/fake-pv": "true"}}
    ns.api.patch(PV, bound(ns, "virtual"), metadata=stand_in)
    ns.api.delete(PV, bound(ns, "doomed"))
    for report in (clean(), clean("pvc/virtual", "pvc/doomed")):
        for claim, why in (("virtual", "virtual cluster"), ("doomed", "being deleted")):
            assert steps(report, claim) == [("delete-volume", "quarantine")]
            assert why in reason(report, claim)
    assert writes() == []


def test_reason_to_go_only_by_name_outlives_the_database(ns, clean):
    ns.claim("cache")
    mount(ns, "cache")
    clean()
    ns.delete("Pod", "run")
    report = clean()
    assert report.volume(ns / "cache")["state"] == "orphan"
    assert steps(report, "cache") == [("delete-volume", "only-by-name"), ("mark-volume", "done")]
    fresh = clean("--db", "fresh.db")
    assert steps(fresh, "cache") == [("delete-volume", "only-by-name")]
    assert annotations(ns.get(PVC, "cache"))["stranded/only-by-name"] in reason(fresh, "cache")
    assert steps(clean("pvc/cache"), "cache") == [("delete-volume", "done")]


def test_claim_that_another_tool_keeps_goes_only_by_name(ns, clean):
    keep = {
        "helm": {"helm.sh/resource-policy": "keep"},
        "argo-delete": {"argocd.argoproj.io/sync-options": "Delete=false"},
        "argo-prune": {"argocd.argoproj.io/sync-options": "Validate=false,Prune=false"},
    }
    for claim, marks in keep.items():
        ns.claim(claim, annotations=marks)
    report = clean()
    assert [steps(report, claim)[0] for claim in keep] == [("delete-volume", "only-by-name")] * 3
    assert names(clean("pvc/helm"), "delete-volume") == ["helm"]


def test_claim_of_an_uninstalled_kind_goes_only_by_name(cluster, ns, clean):
    # A kind of the catalogue that no other test has.
    cluster.install("PVCViewer", "kubeflow.org/v1")
    ns.claim("weights")
    ns.create("PVCViewer", "browser", spec={"pvc": "weights"})
    wait_for(lambda: b"pvcviewers" in ns.api.request("GET", "/apis/kubeflow.org/v1"))
    assert clean().volume(ns / "weights")["state"] == "held"
    ns.api.delete("CustomResourceDefinition", "pvcviewers.kubeflow.org")
    wait_for(lambda: b"pvcviewers" not in ns.api.request("GET", "/apis/kubeflow.org/v1"))
    report = clean()
    assert steps(report, "weights") == [("delete-volume", "only-by-name"), ("mark-volume", "done")]
    assert "PVCViewer" in reason(report, "weights")


def vanish(ns, clean, stranded, control_plane):
    """Storage that ignores Retain takes the volume away with its claim."""
    def before(request):
        if request.route.endswith(volume) and any(r.method == "DELETE" for r in relay.requests):
            ns.api.delete(PV, volume)
            wait_for(lambda: not ns.api.get(PV, volume))

    volume = bound(ns, "first")
    with Relay(control_plane, before) as relay:
        clean("--kubeconfig", relay.environment(stranded)["KUBECONFIG"], "--db", "state.db")
    return volume


def test_vanished_volume_stops_the_cleanup_of_its_storage_class(ns, clean, stranded, control_plane):
    volume = vanish(ns, clean, stranded, control_plane)
    for claim in "second", "cache":
        ns.claim(claim)
    ns.claim("elsewhere", storage_class="retained")
    report = clean("--db", "state.db")
    assert any(f"{volume} vanished" in note for note in report["snapshot"]["notes"])
    assert steps(report, "second") == [("delete-volume", "only-by-name"), ("mark-volume", "done")]
    assert steps(report, "elsewhere") == DELETED
    assert steps(clean("--db", "fresh.db"), "second") == [("delete-volume", "only-by-name")]

    # A second reason is not hidden by the first, nor lifted with it.
    mount(ns, "cache")
    clean("--db", "state.db")
    ns.delete("Pod", "run")
    assert steps(clean("--db", "state.db"), "cache")[-1] == ("mark-volume", "done")
    advice = report.volume(ns / "second")["onlyByName"]
    control_plane.kubectl(*advice.rpartition("kubectl ")[2].split())
    try:
        report = clean("--db", "state.db")
        assert steps(report, "second") == DELETED
        assert steps(report, "cache") == [("delete-volume", "only-by-name")]
        assert steps(clean("--db", "fresh.db"), "cache") == [("delete-volume", "only-by-name")]
    finally:
        control_plane.kubectl("annotate", "storageclass", "immediate", "stranded/trust-retain-")


@pytest.mark.parametrize("way", ["by hand", "purged elsewhere", "released later"])
def test_volume_that_was_seen_released_did_not_vanish(ns, clean, stranded, way):
    volume = bound(ns, "first", finalizers=["example.com/late"] * (way == "released later"))
    clean()
    if way == "released later":
        ns.patch(PVC, "first", metadata={"finalizers": None})
        wait_for(lambda: ns.api.get(PV, volume)["status"]["phase"] == "Released")
        clean(apply=False)
    if way == "purged elsewhere":
        clean("--db", "laptop.db", quarantine="0s")
    else:
        ns.api.delete(PV, volume)
    ns.wait(lambda: not ns.api.get(PV, volume))
    ns.claim("second")
    report = clean()
    assert (report["snapshot"]["notes"], steps(report, "second")) == ([], DELETED)


@pytest.mark.parametrize("delete", [["workspace"], ["workspace", "other"]], ids=str)
def test_lost_database_does_not_expose_the_claims_of_a_deleted_set(cluster, clean, delete):
    ns = cluster.namespace(labels={
        "stranded/clean": "enabled", "app.kubernetes.io/part-of": "kubeflow-profile"})
    ns.stateful_set("ci", 1, volumeClaimTemplates=[
        {"metadata": {"name": name}, "spec": claim_spec()} for name in ("workspace", "data")])
    ns.wait_ready("ci", 1)
    ns.claim("workspace-ada")
    clean(space=ns, delete=[])
    ns.delete("StatefulSet", "ci")
    ns.wait_gone("Pod", "ci-0")
    report = clean("--db", "fresh.db", space=ns, delete=delete)
    assert names(report, "delete-volume") == ["workspace-ada"]
    assert [report.volume(ns / c)["dueAt"] for c in ("workspace-ci-0", "data-ci-0")] == [None] * 2
    assert names(clean("pvc/workspace-ci-0", space=ns), "delete-volume") == ["workspace-ci-0"]


@pytest.mark.parametrize("note", ["a\0b", "x" * 140_000, '"\n\0é' * 8_000],
                         ids=["NUL", "long", "escapes"])
def test_odd_annotation_goes_through_delete_and_restore(ns, clean, stranded, note):
    volume = bound(ns, "data", annotations={"note": note})
    assert steps(clean(), "data") == DELETED
    stranded.run("restore", ns / "data")
    assert annotations(ns.get(PVC, "data"))["note"] == note
    assert policy(ns, volume) == "Delete"


def test_claim_too_large_for_a_record_is_held_before_any_write(ns, clean, writes):
    ns.claim("a-quotes", annotations={"note": '"' * 140_000})
    ns.claim("a-nuls", annotations={"note": "\0" * 50_000})
    ns.claim("a-labels", labels={f"key-{n}": "x" * 63 for n in range(4000)})
    ns.api.patch(PV, bound(ns, "a-volume"), metadata={"annotations": {"note": "x" * 262_000}})
    large = ["a-quotes", "a-nuls", "a-labels", "a-volume"]
    for report in clean(), clean(*(f"pvc/{claim}" for claim in large)):
        for claim in large:
            assert steps(report, claim) == [("delete-volume", "quarantine")]
            assert "annotations" in reason(report, claim)
    assert writes() == []
    ns.claim("small")
    assert steps(clean(limits={"volumes": 1}), "small") == DELETED


def test_name_stands_in_for_the_policy_but_not_for_verdict_or_quarantine(cluster, clean):
    ns = cluster.namespace()
    volume = bound(ns, "chosen", "5Gi")
    ns.claim("bystander")
    ns.claim("kept", annotations={"stranded/keep": "true"})
    ns.claim("home")
    ns.notebook("lab", "home")
    strict = {"space": ns, "grace": "14d", "notice": "3d", "delete": ["workspace"],
              "limits": {"volumes": 0, "storage": "1Gi"}}
    assert steps(clean("pvc/chosen", **strict), "chosen") == [("delete-volume", "done")]
    report = clean("pvc/kept", "pvc/home", "pvc/absent", status=1, **strict)
    assert [a["heldBy"] for a in report["actions"]] == ["verdict"] * 3
    wait_released(ns, volume)
    assert [claim["metadata"]["name"] for claim in ns.list(PVC)] == ["bystander", "home", "kept"]
    assert steps(clean(**strict), volume)[-1] == ("purge-volume", "quarantine")
    assert policy(ns, volume) == "Retain"
    # The purge needs no opt-in.
    assert steps(clean(quarantine="0s", **strict), volume) == [("purge-volume", "done")]
    assert policy(ns, volume) == "Delete"


def test_no_write_without_apply_a_complete_scan_and_an_opt_in(cluster, ns, clean, writes):
    other = cluster.namespace()
    for space in (ns, other):
        space.claim("data", annotations={MARK: "2020-01-01T00:00:00Z"})
    planned = [("warn-volume", "planned"), ("delete-volume", "planned")]
    assert steps(clean(apply=False), "data") == planned
    assert steps(clean("--dry-run", "pvc/data", apply=False), "data") == planned[1:]
    assert steps(clean(space=other), "data") == [("delete-volume", "opt-in")]
    # May write anything, but cannot list Notebooks.
    groups = ("", "apps", "batch", "autoscaling", "storage.k8s.io", "scheduling.k8s.io")
    login = cluster.kubeconfig(*(rule("*", "*", group) for group in groups))
    for targets in ([], ["pvc/data"]):
        report = clean("--kubeconfig", login, *targets, status=3)
        assert not report["snapshot"]["complete"]
    assert writes() == []
    assert steps(clean(), "data") == DELETED
    assert ("delete", "persistentvolumeclaims", "data") in writes()
