"""What holds up the purge of a quarantined volume, and when it comes."""

import json
from datetime import timedelta

import pytest

from support.cluster import claim_spec, wait_for
from support.site import CLAIM, VOLUME, days_from_now, done, from_now

RECORD, RELEASED_AT = "stranded/quarantine", "stranded/released-at"
KEEP = {"stranded/keep": "true"}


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
    ns.create("Job", "reader", spec={"suspend": True, "template": {
        "spec": {**ns.pod_spec("mounted"), "restartPolicy": "Never"}}})
    ns.stateful_set("db", 0)
    ns.claim("taken", storage_class="on-demand")
    holders = [("Notebook", "lab"), ("Job", "reader"), ("StatefulSet", "db"),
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


def test_a_volume_that_was_retain_is_never_purged(site, ns):
    volume = site.quarantined(storage_class="retained")
    site.assert_held(site.clean(), volume, reason="was Retain")
    assert site.listed()[volume]["purgeAt"] is None
    assert site.restore(ns / "data") == "done"
    site.assert_restored("data", volume, "Retain")


def test_a_lost_database_does_not_move_the_purge(site):
    volume = site.quarantined()
    site.clean(quarantine="7d")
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
    volume = ns.claim("data", finalizers=["example.com/late"])["spec"]["volumeName"]
    site.clean("pvc/data", quarantine="2d")
    ns.patch(CLAIM, "data", metadata={"finalizers": None})
    site.wait_released(volume)
    assert "starts with the next" in site.stranded.run("restore", "-n", ns.name).stdout
    site.clean(quarantine="2d")
    assert days_from_now(site.listed()[volume]["purgeAt"]) == 2


def test_a_claim_that_asks_for_the_volume_holds_the_purge(site, ns):
    volume = site.quarantined()
    # One that cannot be given the volume, or this run would restore it.
    ns.create(CLAIM, "by-hand", spec={**claim_spec(), "volumeName": volume, "volumeMode": "Block"})
    site.assert_held(site.clean(), volume, reason="by-hand asks for")


def test_explain_and_the_totals_follow_the_actions_of_their_own_run(site, ns):
    def explained():
        return site.stranded.json("explain", ns / "data", "--db", "state.db")["next"]

    volume = site.quarantined(size="5Gi")
    assert f"stranded restore {ns / 'data'}" in explained()
    site.clean()
    assert "purged" in explained()
    ns.wait(lambda: not site.api.get(VOLUME, volume))
    site.clean()
    assert "is gone" in explained()
    summary = site.stranded.json("report", "--db", "state.db")["summary"]
    assert (summary["freed"]["bytes"], summary["storage"]["quarantined"]["bytes"]) == (5 << 30, 0)
