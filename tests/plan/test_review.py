"""Review, then apply: a saved plan, and a file of targets."""

import json
import os
import pty

from support.cluster import claim_spec
from support.objects import refusal
from support.relay import Relay
from support.site import CLAIM, done
from support.stage import Stage, outcomes

PRICED = {"volumes": {"minAge": "0s", "pricePerGiBMonth": {"default": 0.5}}}


def test_only_what_the_file_and_a_fresh_scan_both_plan_is_done(cluster, tmp_path):
    stage = Stage(cluster, tmp_path)
    ns = stage.ns
    for name in "approved", "struck", "kept", "remade", "gone":
        ns.claim(name)
    apply = stage.command()
    plan = stage.product.json(*(word for word in apply if word != "--apply"))
    plan["actions"] = [action for action in plan["actions"] if action["name"] != "struck"]
    # As PowerShell saves it.
    stage.product.write("plan.json", json.dumps(plan, indent=1).encode("utf-16"))
    ns.patch(CLAIM, "kept", metadata={"labels": {"stranded/keep": "true"}})
    for name in "remade", "gone":
        ns.delete(CLAIM, name)
        ns.wait_gone(CLAIM, name)
    for name in "remade", "new":
        ns.claim(name)

    run = stage.product.run(*apply, "--plan", "plan.json", "-o", "json")
    actions = json.loads(run.stdout)["actions"]
    assert done(actions, "delete-volume") == done(actions, "warn-volume") == {"approved"}
    left = ns.list(CLAIM)
    assert {claim["metadata"]["name"] for claim in left} == {"struck", "kept", "remade", "new"}
    assert "stranded/delete-after" not in json.dumps(left)
    for name, why in ("kept", "it is now protected"), ("remade", "made again"), ("gone", "is gone"):
        assert any(f"delete-volume {ns / name}: it no longer applies" in line and why in line
                   for line in run.stderr.splitlines()), run.stderr
    assert {a["heldBy"] for a in actions if a["name"] in ("struck", "new")} == {"plan"}


def test_a_plan_of_named_targets_is_applied_by_name_and_only_to_its_cluster(site, ns):
    ns.claim("data")
    config = ("--config", site.stranded.write("policy.yaml", PRICED))
    text = site.stranded.run("clean", *config, "-n", ns.name, "pvc/data", "-o", "json").stdout
    plan = json.loads(text)
    for change, complaint in ({"clusterUid": "other"}, "another cluster"), (
            {"source": "dump"}, "from a dump"):
        site.stranded.write("bad.json", {**plan, "snapshot": {**plan["snapshot"], **change}})
        assert complaint in refusal(site.stranded, "clean", "--apply", "--plan", "bad.json",
                                    status=2)
    for bad in text[:len(text) // 2], "", "[{}]", text + text:
        refusal(site.stranded, "clean", "--apply", "--plan", site.stranded.write("bad.json", bad),
                status=2)
    assert ns.get(CLAIM, "data")
    report = site.stranded.json("clean", "--apply", *config, "--plan", "-", stdin=text.encode())
    assert outcomes(report, "delete-volume") == ["done"] and not ns.get(CLAIM, "data")
    assert report["snapshot"]["namespaces"] == [ns.name]


def test_a_revert_to_another_count_than_was_reviewed_is_not_made(cluster, tmp_path):
    stage = Stage(cluster, tmp_path)
    stage.stuck_set()
    plan = stage.product.json(*(word for word in stage.command() if word != "--apply"))
    (revert,) = plan["actions"]
    for count, replicas in (0, 2), (revert["revertTo"], 1):
        stage.product.write("plan.json", {**plan, "actions": [{**revert, "revertTo": count}]})
        stage.apply("--plan", "plan.json")
        assert stage.replicas() == replicas


def test_many_claims_share_a_second_look_which_still_sees_a_mark(site, ns, cluster):
    other = cluster.namespace()
    names = [(space, f"data-{letter}") for space in (ns, other) for letter in "abcdefghijkl"]
    for space, name in names:
        space.create(CLAIM, name, spec=claim_spec())
    for space, name in names:
        space.wait_bound(name)
    site.stranded.write("names", "".join(f"{space / name}\n" for space, name in names))

    def before(request):
        if request.route.endswith(f"{ns.name}/persistentvolumeclaims/data-f"):
            ns.patch(CLAIM, "data-f", metadata={"labels": {"stranded/keep": "true"}})

    terminal, stderr = pty.openpty()
    with Relay(cluster.control_plane, before) as relay:
        process = site.stranded.start(
            "clean", "--apply", "-f", "names", "--config", site.stranded.write("p.yaml", PRICED),
            env=relay.environment(site.stranded), stdout=-1, stderr=stderr, text=True)
        os.set_blocking(terminal, False)
        table = process.communicate()[0]
        looks = sum(request.route == "/apis" for request in relay.requests) - 1
    assert process.returncode == 0, table
    assert b" of 48: " in os.read(terminal, 1 << 16)
    assert [claim["metadata"]["name"] for claim in ns.list(CLAIM) + other.list(CLAIM)
            if "deletionTimestamp" not in claim["metadata"]] == ["data-f"]
    assert table.splitlines()[-1].startswith("23 PVCs deleted: 23 GiB, 11.50 a month")
    assert looks < len(names)


def test_a_saved_plan_lapses_for_a_claim_that_was_used_or_marked_since(site, ns):
    names = "used", "marked", "idle"
    for name in names:
        ns.claim(name)
    flags = ["--config", site.stranded.write("policy.yaml", PRICED), "--db", "state.db"]
    site.stranded.write("plan.json", site.stranded.json(
        "clean", "-n", ns.name, *(f"pvc/{name}" for name in names), *flags))
    ns.notebook("lab", "used")
    site.stranded.run("scan", "-n", ns.name, *flags)
    ns.delete("Notebook", "lab")
    ns.patch(CLAIM, "marked", metadata={"annotations": {"helm.sh/resource-policy": "keep"}})
    actions = site.stranded.json("clean", "--apply", "--plan", "plan.json", *flags)["actions"]
    assert done(actions, "delete-volume") == {"idle"}
    reasons = {action["name"]: action["reason"] for action in actions}
    assert "after the file was made" in reasons["used"] and "only by name" in reasons["marked"]
