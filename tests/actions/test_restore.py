"""`restore`, and what else can become of a quarantined volume."""

import json

import pytest

from support.cluster import claim_spec, rule, wait_for
from support.product import ROOT
from support.relay import Relay
from support.site import CLAIM, VOLUME, days_from_now, done

RECORD = "stranded/quarantine"
OWNER = "Notebook.kubeflow.org/lab"
KEEP = {"stranded/keep": "true"}


def test_a_volume_deleted_by_hand_after_a_failed_restore_did_not_vanish(site, ns):
    volume = site.quarantined()
    ns.quota("none", {"persistentvolumeclaims": "0"})
    site.refusal(ns / "data", "--db", "state.db")
    site.api.delete(VOLUME, volume)
    wait_for(lambda: not site.api.get(VOLUME, volume))
    site.clean(quarantine="7d")
    deletion = site.stranded.json("history", "--db", "state.db")["actions"][-1]
    assert deletion["effect"] == "the volume is gone"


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
    assert effects == [None, None, "the volume is gone"]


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
    assert "no such volume" in site.refusal(ns / "other")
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


@pytest.fixture
def format_1(site):
    """The fixture is what the first release wrote. Later ones must read it: never regenerate it."""
    saved = json.loads((ROOT / "tests/fixtures/quarantine-1.json").read_text())
    volume = saved["metadata"]["name"]
    assert json.loads(saved["metadata"]["annotations"][RECORD])["format"] == 1
    site.ns.name = saved["spec"]["claimRef"]["namespace"]
    site.api.create("Namespace", site.ns.name)
    metadata = {key: saved["metadata"][key] for key in ("annotations", "labels")}
    site.api.create(VOLUME, volume, metadata=metadata, spec=saved["spec"])
    site.wait_released(volume)
    yield volume
    site.api.delete(VOLUME, volume)
    site.delete_namespace()
    wait_for(lambda: not site.api.get(VOLUME, volume))


def test_a_record_of_format_1_is_purged_after_a_quarantine_of_this_very_volume(site, format_1):
    site.assert_held(site.clean(quarantine="1h"), format_1, "quarantine")
    site.assert_purged(site.clean(), format_1)


def test_a_record_of_format_1_can_be_restored(site, format_1):
    volume = format_1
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
    site.assert_purged(site.clean(delete=["other"]), unwanted)
    assert [
        request["requestURI"] for request in control_plane.audit_log()[seen:]
        if request.get("responseStatus", {}).get("code") == 403
    ] == []


@pytest.mark.parametrize("write", [1, 2])
def test_a_restore_goes_on_when_a_controller_writes_first(site, ns, control_plane, write):
    def before(request):
        patches = [r for r in relay.requests if r.method == "PATCH" and r.route.endswith(volume)]
        if len(patches) == write and patches[-1] is request:
            site.api.patch(VOLUME, volume, metadata={"annotations": {"touched": "yes"}})

    volume = site.quarantined()
    with Relay(control_plane, before) as relay:
        site.stranded.run("restore", ns / "data", env=relay.environment(site.stranded))
    assert 409 in [request.status for request in relay.writes()]
    site.assert_restored("data", volume)
