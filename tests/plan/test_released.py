"""Released volumes whose policy is Retain, and the end of a quarantine by name."""

import pytest

from support.cluster import claim_spec
from support.relay import Relay
from support.site import CLAIM, VOLUME, done, let_pass
from support.stage import annotations

OPTED_IN = {"metadata": {"labels": {"stranded/clean": "enabled"}}}
AT_ONCE = {"purgeRetained": True, "grace": "0s", "notice": "0s", "delete": ["other"]}


def only(actions):
    (action,) = actions
    return action


def purge(site, *args, **options):
    return site.clean(*args, command=("purge", "--apply"), quarantine="7d", **options)


def test_a_named_volume_is_quarantined_and_then_purged(site, ns):
    volume = site.released()
    assert site.clean() == []
    planned = only(site.stranded.json("clean", f"pv/{volume}")["actions"])
    assert planned["outcome"] == "planned" and "overrides its policy Retain" in planned["reason"]
    assert site.state(volume) == ("Retain", False)
    assert "not in quarantine" in only(purge(site, f"pv/{volume}"))["reason"]

    assert done(site.clean(f"pv/{volume}", quarantine="7d"), "quarantine-volume") == {volume}
    assert site.listed()[volume]["purgeAt"]
    site.assert_held(site.clean(quarantine="7d"), volume, "quarantine")
    ns.notebook("lab", "data")
    site.assert_held(site.clean(db="new.db"), volume, reason="Notebook lab")
    ns.delete("Notebook", "lab")
    site.assert_purged(site.clean(db="new.db"), volume)
    ns.wait(lambda: not site.api.get(VOLUME, volume))


def test_only_a_released_volume_that_a_provisioner_would_delete_can_be_named(site, ns):
    by_hand = site.released("by-hand", seen=True)
    site.api.patch(VOLUME, by_hand, metadata={"annotations": None})
    bound = ns.claim("bound", storage_class="retained")["spec"]["volumeName"]
    actions = {a["name"]: a for a in site.clean(f"pv/{by_hand}", f"pv/{bound}")}
    assert "made by hand" in actions[by_hand]["reason"] and "Bound" in actions[bound]["reason"]
    assert site.state(bound) == ("Retain", False)
    site.api.patch("Namespace", ns.name, **OPTED_IN)
    assert only(a for a in site.clean(**AT_ONCE) if a["name"] == by_hand)["heldBy"] == "quarantine"
    assert site.state(by_hand) == ("Retain", False)


def test_a_new_claim_of_the_old_name_objects_until_that_is_ignored(site, ns):
    volume = site.released()
    ns.claim("data")
    ns.notebook("lab", "data")
    held = only(site.clean(f"pv/{volume}"))
    assert held["heldBy"] == "may-be-wanted"
    assert held["reason"].endswith(f"pv {volume} stranded/ignore-holds=old-name")
    site.api.patch(VOLUME, volume, metadata={"annotations": {"stranded/ignore-holds": "old-name"}})
    assert done(site.clean(f"pv/{volume}"), "quarantine-volume") == {volume}
    site.assert_purged(site.clean(), volume)


def test_unattended_it_takes_the_opt_in_the_grace_and_the_notice(site, ns):
    volume, kept = site.released(seen=True), site.released("kept", seen=True)
    assert {a["heldBy"] for a in site.clean(**AT_ONCE)} == {"opt-in"}
    site.api.patch("Namespace", ns.name, **OPTED_IN)
    assert {a["heldBy"] for a in site.clean(**{**AT_ONCE, "grace": "1h"})} == {"grace"}
    warning = site.clean(**{**AT_ONCE, "notice": "1h"})
    assert done(warning, "warn-volume") == {volume, kept} and not done(warning, "quarantine-volume")
    assert {a["heldBy"] for a in site.clean(**{**AT_ONCE, "notice": "1h"})} == {"notice"}

    site.api.patch(VOLUME, kept, metadata={"annotations": {"stranded/keep": "true"}})
    short = {**AT_ONCE, "notice": "1s", "quarantine": "7d"}
    actions = site.clean(**short)
    assert (done(actions, "unwarn-volume"), done(actions, "warn-volume")) == ({kept}, {volume})
    let_pass(2)
    assert done(site.clean(**short), "quarantine-volume") == {volume}
    assert "stranded/delete-after" not in annotations(site.api.get(VOLUME, volume))
    site.assert_held(site.clean(), volume, "configuration", "purgeRetained")
    site.assert_purged(site.clean(**AT_ONCE), volume)


@pytest.mark.parametrize("named", [True, False])
def test_our_own_retained_volume_can_go_too(site, ns, named):
    volume = site.quarantined(storage_class="retained")
    site.assert_held(site.clean(), volume, reason="was Retain")
    site.assert_held(purge(site, "data"), volume, reason="was Retain")
    site.api.patch("Namespace", ns.name, **OPTED_IN)
    if named:
        site.clean(f"pv/{volume}")
    site.assert_purged(site.clean(**({} if named else AT_ONCE)), volume)


def test_purge_overrides_the_wait_and_no_objection(site, ns, control_plane):
    volume = site.quarantined()
    assert only(site.stranded.json("purge", ns / "data")["actions"])["outcome"] == "planned"

    def before(request):
        if request.route.endswith(volume) and not ns.get("Notebook", "lab"):
            ns.notebook("lab", "data")

    with Relay(control_plane, before) as relay:
        late = purge(site, ns / "data", env=relay.environment(site.stranded))
    site.assert_held(late, volume, "re-check", "Notebook lab")
    site.assert_held(purge(site, f"pv/{volume}"), volume, reason="Notebook lab")
    ns.delete("Notebook", "lab")
    site.assert_purged(purge(site, ns / "data"), volume)


def test_purge_does_not_choose_between_two_volumes_of_one_claim(site, ns):
    volumes = [site.quarantined(), site.quarantined()]
    message = site.stranded.run("purge", "--apply", ns / "data", status=1).stderr
    assert all(f"pv/{volume}" in message for volume in volumes)
    assert {site.state(volume) for volume in volumes} == {("Retain", True)}


def test_any_released_volume_is_bound_to_a_new_claim_in_any_namespace(site, ns, cluster):
    volume, ours = site.released(), site.quarantined("ours")
    assert site.restore(ns / "again", "--volume", volume) == "done"
    site.assert_restored("again", volume, "Retain")
    assert site.restore(ns / "again", "--volume", volume) == "skipped"
    assert "is Bound" in site.refusal(ns / "third", "--volume", volume)
    site.ns = cluster.namespace()
    assert site.restore(site.ns / "moved", "--volume", ours) == "done"
    site.assert_restored("moved", ours)


def test_a_claim_that_waits_for_the_volume_is_told_how_to_get_it(site, ns, scan):
    volume = site.released()
    ns.create(CLAIM, "media", spec={**claim_spec(storage_class="retained"), "volumeName": volume})
    report = scan("-n", ns.name)
    (of_volume,), (of_claim,) = map(report.findings, ("released-volume", "orphan-volume"))
    assert f"Pending PVC {ns / 'media'} asks for it" in of_volume["message"]
    for finding in of_volume, of_claim:
        assert "delet" not in finding["advice"] and "clean" not in finding["advice"]
    assert only(site.clean(f"pv/{volume}"))["heldBy"] == "may-be-wanted"
    command = of_claim["advice"].partition("stranded restore ")[2]
    assert of_volume["advice"].endswith(command) and site.restore(*command.split()) == "done"
    site.assert_restored("media", volume, "Retain")
