"""StatefulSets that the real controller and scheduler cannot complete."""

import time

import pytest

from support.cluster import DRIVER


def stuck(report, ns):
    """Rule, cause and revertTo of each finding on the namespace's sets."""
    return [
        (finding["rule"], finding["cause"], finding["details"].get("revertTo"))
        for finding in report["findings"]
        if (finding["kind"], finding["namespace"]) == ("StatefulSet", ns.name)
    ]


def start(ns, replicas, storage_class="immediate", cpu="1", **spec):
    ns.stateful_set("db", replicas, storage_class, ns.pod_spec(cpu=cpu), **spec)
    ns.wait_ready("db", replicas)


@pytest.mark.parametrize("storage_class, policy, top_pod", [
    ("immediate", "OrderedReady", "db-2"),
    ("on-demand", "Parallel", "db-3"),
    (None, "OrderedReady", "db-2"),
])
def test_scaled_past_the_cpu(ns, scan, storage_class, policy, top_pod):
    start(ns, 2, storage_class, cpu="2", podManagementPolicy=policy)
    ns.scale("db", 4)
    for pod in ("db-2", top_pod):
        ns.wait_unschedulable(pod, "Insufficient cpu")
    report = scan()
    assert stuck(report, ns) == [("stuck-scale-out", "insufficient-resources", 2)]
    (finding,) = report.findings("stuck-scale-out", namespace=ns.name, name="db")
    assert finding["details"]["replicas"] == 4
    assert stuck(scan(scaleOuts={"stuckAfter": "1h"}), ns) == []


def test_members_that_started_are_not_reverted(ns, scan):
    start(ns, 1, cpu="2")
    scan()
    ns.scale("db", 4)
    ns.wait_unschedulable("db-2", "Insufficient cpu")
    assert stuck(scan(), ns) == [("stuck-scale-out", "insufficient-resources", 2)]


def test_set_that_never_ran_has_nothing_to_revert_to(ns, scan):
    ns.stateful_set("db", 2, "on-demand", ns.pod_spec(cpu="5"))
    ns.wait_unschedulable("db-0", "Insufficient cpu")
    assert stuck(scan(), ns) == [("stuck-scale-out", "insufficient-resources", None)]


@pytest.mark.parametrize("storage_class, hard", [
    ("on-demand", {"requests.cpu": "2"}),
    (None, {"requests.cpu": "2"}),
    ("immediate", {"requests.storage": "2Gi"}),
], ids=["unbound claim", "no claim templates", "claim refused"])
def test_scaled_past_the_quota(ns, scan, storage_class, hard):
    ns.quota("budget", hard)
    start(ns, 2, storage_class)
    ns.scale("db", 4)
    ns.wait_event("db", "exceeded quota")
    assert stuck(scan(), ns) == [("stuck-scale-out", "quota-exceeded", 2)]


def test_only_history_shows_that_a_bound_claim_without_a_pod_never_ran(ns, scan):
    start(ns, 2)
    ns.quota("budget", {"requests.cpu": "2"})
    assert stuck(scan(), ns) == []
    ns.scale("db", 3)
    ns.wait_event("db", "exceeded quota")
    ns.wait_bound("data-db-2")
    assert stuck(scan(), ns) == [("stuck-scale-out", "quota-exceeded", 2)]
    assert stuck(scan("--db", "new.db"), ns) == [("stuck-replica", "quota-exceeded", None)]


def test_attach_limit_is_a_scheduling_problem(ns, scan):
    driver = {"name": DRIVER, "nodeID": ns.name, "allocatable": {"count": 1}}
    ns.api.create("CSINode", ns.name, spec={"drivers": [driver]})
    start(ns, 1)
    ns.scale("db", 2)
    ns.wait_unschedulable("db-1", "max volume count")
    report = scan()
    assert stuck(report, ns) == [("stuck-scale-out", "scheduling-constraints", 1)]
    assert report.volume(ns / "data-db-1")["state"] == "in-use"


def test_failing_provisioner_is_a_storage_problem(ns, scan):
    ns.claim("data-db-0")
    start(ns, 1, "broken")
    ns.scale("db", 2)
    ns.wait_unschedulable("db-1", "unbound immediate")
    report = scan()
    assert stuck(report, ns) == [("stuck-scale-out", "storage", 1)]
    assert report.volume(ns / "data-db-1")["state"] == "in-use"


def test_member_that_waits_its_turn_is_not_the_one_that_is_named(ns, scan):
    start(ns, 1)
    scan()
    ns.unready.add("db-1")
    ns.scale("db", 3)
    ns.wait_running("db-1")
    report = scan()
    assert report.volume(ns / "data-db-1")["state"] == "in-use"
    assert not ns.get("Pod", "db-2")
    (finding,) = report.findings("stuck-replica", namespace=ns.name, cause="not-ready")
    assert "db-1" in finding["message"] and finding["severity"] == "warning"
    assert stuck(scan(scaleOuts={"stuckAfter": "15m"}), ns) == []


@pytest.mark.parametrize("evidence", ["claim", "history"])
def test_evicted_member_is_a_stuck_replica(ns, scan, evidence):
    if evidence == "claim":
        start(ns, 2)
        # A pod made within two seconds of its claim would pass for the claim's first.
        time.sleep(3)
    else:
        start(ns, 2, storage_class=None)
        scan()
    ns.cordon()
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "db-1"}}
    ns.api.request("POST", ns.api.path("Pod", "db-1/eviction", ns.name), eviction)
    ns.wait_unschedulable("db-1", "unschedulable")
    report = scan()
    assert stuck(report, ns) == [("stuck-replica", "scheduling-constraints", None)]
    assert report.findings("stuck-replica", namespace=ns.name, severity="critical")
