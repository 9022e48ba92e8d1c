"""What a finding says of the nodes that come nearest, and what `check` says beforehand."""

import pytest

from support.cluster import rule
from support.objects import claim, cluster, day, resource, scan
from support.pending import asking, deployment, event, node, owned, running, waiting

FULL = [node("a"), node("b"), running("x", "a", asking("3")), running("y", "b", asking("2500m"))]
TAINT = [{"key": "gpu", "effect": "NoSchedule"}]
APP = {"labels": {"app": "db"}}
SHUNS = {"requiredDuringSchedulingIgnoredDuringExecution": [
    {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "kubernetes.io/hostname"}]}
PORT = {"containers": [{"name": "main", "ports": [{"hostPort": 80, "containerPort": 80}]}]}


def tied_to(name):
    terms = [{"matchExpressions": [
        {"key": "kubernetes.io/hostname", "operator": "In", "values": [name]}]}]
    return [claim("ml/data"), resource("v1", "PersistentVolume", "pv-ml-data", spec={
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}, status={"phase": "Bound"})]


@pytest.mark.parametrize("spec, objects, cause, words", [
    (asking(), FULL, "insufficient-resources",
     "the 2 nodes that it may use have at most 1.5 of the 2 CPUs that it needs"),
    (asking("2", "data"), [node("a"), *tied_to("c")], "storage",
     "its volume is tied to c, which no longer exists"),
    (asking("2", "data"), [node("a", "1"), node("c", unschedulable=True), *tied_to("c")],
     "scheduling-constraints", "the one node that it may use, c, is cordoned"),
    (asking(), [node("a", taints=TAINT)], "scheduling-constraints", "does not tolerate: gpu"),
    (asking(nodeSelector={"pool": "x"}), FULL, "scheduling-constraints", "no node matches"),
    (PORT, [node("a"), running("x", "a", PORT)], "scheduling-constraints", "host port 80 is taken"),
    (asking(affinity={"podAntiAffinity": SHUNS}), [node("a"), running("x", "a", metadata=APP)],
     "scheduling-constraints", "anti-affinity"),
    (asking(priority=9), FULL, "insufficient-resources", "could preempt"),
    (asking(), [node("a", "1", {"karpenter.sh/nodepool": "p"})], "insufficient-resources",
     "an autoscaler, which may add one"),
])
def test_the_nearest_miss_is_named(stranded, spec, objects, cause, words):
    (finding,) = scan(stranded, waiting("app", spec), *objects).findings("stuck-pods")
    assert finding["cause"] == cause and words in finding["message"]


@pytest.mark.parametrize("reason, kind, message", [
    ("NotTriggerScaleUp", "Normal", "pod didn't trigger scale-up: 1 max node group size reached"),
    ("FailedScheduling", "Warning", "Failed to schedule pod, all available instance types exceed "
                                    "limits for nodepool"),
])
def test_an_autoscalers_refusal_is_quoted(stranded, reason, kind, message):
    pod = waiting("app")
    report = scan(stranded, pod, event(pod, reason, message, kind=kind))
    assert message in report.findings("stuck-pods")[0]["message"]


@pytest.mark.parametrize("fields, rule_id, fits", [
    ({}, "would-not-fit", 2), ({"schedulerName": "volcano"}, "admission-unknown", None),
    ({"resourceClaims": [{"name": "gpu"}]}, "admission-unknown", None),
])
def test_check_answers_only_for_the_default_scheduler(stranded, fields, rule_id, fits):
    spec = asking(**fields)
    web, replica_set = deployment(1, spec)
    dump = stranded.write("dump.json", cluster(
        node("a"), web, replica_set, running("web-1-a", "a", spec, owned(replica_set))))
    (finding,) = stranded.json("check", "-n", "ml", "deploy/web", "--replicas", "5", "--from", dump,
                               "--now", day(0), status=4 if fits else None)["findings"]
    assert (finding["rule"], finding["details"].get("fits")) == (rule_id, fits)


def test_check_counts_nodes_and_quotas(ns, scan, stranded):
    def fits(*words, status=4):
        findings = stranded.json("check", "-n", ns.name, *words, status=status)["findings"]
        return [(f["cause"], f["details"]["fits"]) for f in findings
                if f["rule"] == "would-not-fit"]

    ns.create("NebulaCluster", "graph", spec={"storaged": {"replicas": 1}})
    ns.stateful_set("graph-storaged", 1, "on-demand")
    ns.wait_ready("graph-storaged", 1)
    edited = stranded.write("graph.yaml", {
        "apiVersion": "apps.nebula-graph.io/v1alpha1", "kind": "NebulaCluster",
        "metadata": {"name": "graph"}, "spec": {"storaged": {"replicas": 9}}})
    assert fits("sts/graph-storaged", "--replicas", "4", status=0) == []
    assert fits("sts/graph-storaged", "--replicas", "9") == [("insufficient-resources", 4)]
    assert fits("-f", edited) == [("insufficient-resources", 4)]
    larger = stranded.write("larger.yaml", edited.read_text().replace(
        '"replicas": 9', '"replicas": 2, "resources": {"requests": {"cpu": "3"}}'))
    answer = stranded.json("check", "-n", ns.name, "-f", larger, status=4)
    assert answer.findings("admission-unknown")
    ns.quota("team", {"requests.storage": "3Gi"})
    assert fits("sts/graph-storaged", "--replicas", "9") == [("quota-exceeded", 3)]


def test_nodes_are_listed_only_when_needed_and_allowed(cluster, control_plane, ns, scan):
    ns.stateful_set("db", 1, None, ns.pod_spec(cpu="3"))
    ns.wait_ready("db", 1)
    seen = len(control_plane.audit_log())
    scan("-n", ns.name)
    assert not [r for r in control_plane.audit_log()[seen:] if "/v1/nodes" in r["requestURI"]]
    ns.scale("db", 3)
    ns.wait_unschedulable("db-1", "Insufficient cpu")
    assert scan("-n", ns.name).findings("stuck-scale-out")[0]["details"]["fits"] == 1
    blind = cluster.kubeconfig(rule("get list", "*"), namespace=ns.name)
    report = scan("-n", ns.name, kubeconfig=blind, status=None)
    (finding,) = report.findings("stuck-scale-out")
    assert "Insufficient cpu" in finding["message"] and "fits" not in finding["details"]
    assert any("nodes cannot be listed" in note for note in report["snapshot"]["notes"])
