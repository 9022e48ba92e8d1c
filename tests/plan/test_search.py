"""A kind that the catalogue has never heard of holds its claims, also while it cannot be listed."""

import pytest

from support.cluster import rule, wait_for
from support.relay import Relay
from support.site import CLAIM, done

KIND, GROUP = "Simulation", "physics.example.org"
ID = f"{KIND}.{GROUP}"
AT_ONCE = {"minAge": "0s", "grace": "0s", "notice": "0s", "delete": ["other"], "quarantine": "7d"}
KNOWN_GROUPS = ("", "apps", "batch", "autoscaling", "storage.k8s.io", "scheduling.k8s.io",
                "kubeflow.org", "trainer.kubeflow.org", "apps.nebula-graph.io",
                "workspace.jupyter.org", "studio.example.com", "tensorboard.kubeflow.org",
                "apiextensions.k8s.io")


@pytest.fixture(scope="module", autouse=True)
def operator(cluster):
    cluster.install(KIND, f"{GROUP}/v1")
    cluster.install("Greeting", "cards.example.org/v1", schema={
        "type": "object", "properties": {"spec": {
            "type": "object", "properties": {"words": {"type": "string"}}}}})
    wait_for(lambda: cluster.publishes_schema("cards.example.org/v1"))
    yield
    for kind in KIND, "Greeting":
        cluster.uninstall(kind)


@pytest.fixture
def ns(cluster):
    return cluster.namespace(labels={"stranded/clean": "enabled"})


@pytest.fixture
def blind(cluster):
    """The flags of an account that may do anything, except in the two groups above."""
    return "--kubeconfig", cluster.kubeconfig(*(rule("*", "*", group) for group in KNOWN_GROUPS))


def run(site, *args, ignore=(), env=None, **volumes):
    policy = {"volumes": {**AT_ONCE, **volumes}, "search": {"ignore": ignore}}
    return site.stranded.json(*args, "-n", site.ns.name, "--db", "state.db",
                              "--config", site.stranded.write("policy.yaml", policy), env=env)


def held_by(report, name):
    return {action["heldBy"] for action in report["actions"] if action["name"] == name}


def simulate(ns, claim):
    ns.create(KIND, "run", spec={"suspend": True, "workers": [{"scratch": {"claimName": claim}}]})


def test_its_claim_is_held_and_then_kept_while_the_kind_cannot_be_listed(site, ns, blind):
    for name in "mesh", "spare":
        ns.claim(name)
    simulate(ns, "mesh")
    mesh = run(site, "scan").volume(ns / "mesh")
    assert mesh["state"] == "held"
    assert "Simulation run names it in spec.workers[0].scratch.claimName" in mesh["reason"]
    assert "found by search" in mesh["reason"]

    (site.stranded.home / "state.db").unlink()
    report = run(site, "clean", "--apply", *blind)
    assert held_by(report, "mesh") == held_by(report, "spare") == {"unsearched"}
    assert report["snapshot"]["errors"] == []
    (note,) = [note for note in report["snapshot"]["notes"] if ID in note]
    assert "Greeting" not in note

    assert done(run(site, "clean", "--apply")["actions"], "delete-volume") == {"spare"}
    assert ns.get(CLAIM, "mesh")


def test_a_kind_that_is_vouched_for_or_has_no_field_for_a_claim_holds_nothing_back(site, ns, blind):
    ns.claim("spare")
    report = run(site, "clean", "--apply", *blind, ignore=[f"*.{GROUP}"])
    assert done(report["actions"], "delete-volume") == {"spare"}


def test_a_holder_whose_kind_is_no_longer_searched_is_not_called_deleted(site, ns):
    ns.claim("mesh")
    simulate(ns, "mesh")
    assert run(site, "scan").volume(ns / "mesh")["state"] == "held"
    mesh = run(site, "scan", ignore=[ID]).volume(ns / "mesh")
    assert mesh["reason"].startswith("Simulation run is no longer seen")


def test_a_named_claim_goes_with_a_warning_and_its_volume_stays(site, ns, blind):
    volume = ns.claim("spare")["spec"]["volumeName"]
    policy = site.stranded.write("policy.yaml", {"volumes": AT_ONCE})
    named = site.stranded.run("clean", "--apply", "-n", ns.name, "pvc/spare", "--config", policy,
                              "--db", "state.db", *blind)
    assert f"warning: {ns / 'spare'}" in named.stderr
    site.wait_released(volume)
    site.assert_held(run(site, "clean", "--apply", *blind, quarantine="0s")["actions"], volume,
                     "unsearched")
    assert done(run(site, "clean", "--apply")["actions"], "start-quarantine") == {volume}
    site.assert_purged(site.clean(), volume)


def test_an_object_that_names_the_old_claim_holds_back_the_purge(site, ns):
    volume = site.quarantined("mesh")
    simulate(ns, "mesh")
    site.assert_held(site.clean(), volume, reason="Simulation run")


def test_the_second_look_searches_too(site, ns, control_plane):
    def before(request):
        if request.route.endswith("/mesh") and not ns.get(KIND, "run"):
            simulate(ns, "mesh")

    ns.claim("mesh")
    with Relay(control_plane, before) as relay:
        report = run(site, "clean", "--apply", "pvc/mesh", env=relay.environment(site.stranded))
    assert "re-check" in held_by(report, "mesh") and ns.get(CLAIM, "mesh")


def test_doctor_names_the_kinds_and_prints_rules_for_just_those(site, control_plane, blind):
    def complaints():
        checks = site.stranded.json("doctor", *blind)["checks"]
        return [check["message"] for check in checks if check["name"] == "search"]

    (message,) = complaints()
    assert message.index(ID) < message.index("no field for a PVC") < message.index("Greeting")
    advice = site.stranded.run("doctor", "--rbac", "scan", *blind).stdout
    assert GROUP in advice and "*" not in advice and "secrets" not in advice
    control_plane.kubectl("apply", "-f", site.stranded.write("rbac.yaml", advice))
    wait_for(lambda: not complaints(), seconds=20)


def test_secrets_and_config_maps_are_never_asked_for(site, control_plane):
    seen = len(control_plane.audit_log())
    run(site, "scan")
    asked = {request.get("objectRef", {}).get("resource")
             for request in control_plane.audit_log()[seen:]}
    assert "simulations" in asked
    assert not asked & {"secrets", "configmaps", "endpoints", "endpointslices", "leases"}
