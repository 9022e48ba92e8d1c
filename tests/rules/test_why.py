"""`stranded why`."""

import pytest

from scenarios.notation import Cluster, with_times
from support.cluster import rule
from support.objects import refusal
from support.schemas import valid_json

FULL = {"created": "T-1m", "unschedulable": "0/1 nodes are available: 1 Insufficient cpu."}
NEBULA = "NebulaCluster.apps.nebula-graph.io"
OBJECTS = [
    {NEBULA: "graph", "spec.storaged.replicas": 2},
    {"StatefulSet": "graph-storaged", "owner": f"{NEBULA} graph", "replicas": 2, "ready": [0]},
    {"Member": "graph-storaged-1", **FULL, "claim": {"pending": True}},
    {"Deployment": "web"},
    {"ReplicaSet": "web-a", "owner": "Deployment web"},
    {"ReplicaSet": "web-b", "owner": "Deployment web"},
    {"Pod": "web-a-x", "owner": "ReplicaSet web-a"},
    {"Pod": "web-b-x", "owner": "ReplicaSet web-b", **FULL},
    {"StatefulSet": "fine", "ready": [0]},
    {"Notebook": "asleep", "annotations": {"kubeflow-resource-stopped": "T-1d"}},
    {"JupyterWorkspace": "lab"},
    {"Pod": "lab-x", "labels": {"workspace.jupyter.org/workspace-name": "lab"}, **FULL},
    {"Claim": "waiting", "pending": True},
    {"Event": "e", "about": "Claim waiting", "reason": "ProvisioningFailed", "message": "no room"},
]


@pytest.fixture
def dump(stranded):
    cluster = Cluster()
    for entry in OBJECTS:
        cluster.add(entry)
    dump = stranded.write("dump.json", cluster.dump())
    return "-n", "ml", "--from", dump, "--now", with_times("T")


@pytest.mark.parametrize("asked, chain, rule_id, words", [
    ("NebulaCluster/graph", "graph graph-storaged graph-storaged-1 data-graph-storaged-1",
     "stuck-scale-out", "Insufficient cpu"),
    ("po/graph-storaged-1", "graph-storaged-1 data-graph-storaged-1", "stuck-scale-out", "1 of 2"),
    ("deployments.apps/web", "web web-b web-b-x", "stuck-pods", "Insufficient cpu"),
    ("workspace/lab", "lab lab-x", "blocked-workspace", "Insufficient cpu"),
    ("pvc/waiting", "waiting", "not-running", "no room"),
])
def test_the_chain_leads_to_the_obstacle_at_once(stranded, dump, asked, chain, rule_id, words):
    answer = valid_json(stranded, "why", asked, *dump)
    assert [link["name"] for link in answer["chain"]] == chain.split()
    (finding,) = answer["findings"]
    assert (answer["healthy"], finding["rule"]) == (False, rule_id) and words in finding["message"]
    table = stranded.run("why", asked, *dump, "--fail-on", "warning", status=4).stdout
    assert all(name in table for name in chain.split()) and "->" in table


@pytest.mark.parametrize("asked", ["sts/fine", "pod/web-a-x", "pvc/data-fine-0"])
def test_a_healthy_object_is_said_to_be(stranded, dump, asked):
    assert stranded.run("why", asked, *dump).stdout.splitlines()[0].endswith(": healthy")


def test_a_slip_is_named(stranded, dump):
    assert "did you mean fine?" in refusal(stranded, "why", "sts/fien", *dump, status=1)
    assert "owns pods" in refusal(stranded, "why", "secret/fine", *dump, status=2)


def test_a_tenant_needs_only_their_own_rights_and_no_database(stranded, cluster, ns):
    ns.quota("team", {"requests.cpu": "1"})
    ns.stateful_set("db", 2, None)
    ns.wait_ready("db", 1)
    ns.wait(lambda: ns.get("ResourceQuota", "team")["status"]["used"]["requests.cpu"] == "1")
    own = cluster.kubeconfig(rule("get list", "*"), namespace=ns.name)
    (finding,) = stranded.json("why", "-n", ns.name, "sts/db", "--kubeconfig", own)["findings"]
    assert finding["details"]["exceeded"][0]["hard"] == "1"
    assert not list(stranded.home.rglob("*.db"))
    blind = cluster.kubeconfig(rule("list", "statefulsets"), namespace=ns.name)
    assert stranded.json("why", "-n", ns.name, "sts/db", "--kubeconfig", blind,
                         status=3)["healthy"] is not True


def test_what_is_stopped_is_not_called_healthy(stranded, dump):
    assert valid_json(stranded, "why", "notebook/asleep", *dump)["healthy"] is None
