"""A list that the server refuses is never taken for an empty one."""

import pytest

from support.cluster import rule

# Each of these is all that holds the claim of the same name.
HOLDING = [
    "pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs",
    "notebooks", "clustertrainingruntimes",
]


@pytest.fixture(scope="module")
def held(cluster):
    """A namespace with a claim for each of HOLDING, one in an HPA's range, and an orphan."""
    ns = cluster.namespace()
    for name in (*HOLDING, "data-scaled-1", "orphan"):
        ns.claim(name)

    def template(claim, **pod):
        return {"metadata": {"labels": {"app": claim}}, "spec": ns.pod_spec(claim, **pod)}

    def workload(claim, **pod):
        return {"selector": {"matchLabels": {"app": claim}}, "template": template(claim, **pod)}

    def job(claim):
        return {"suspend": True, "template": template(claim, restartPolicy="Never")}

    ns.create("Pod", "a", spec=ns.pod_spec("pods"))
    # Paused, so that it makes no ReplicaSet.
    ns.create("Deployment", "b", spec={"paused": True, **workload("deployments")})
    ns.create("ReplicaSet", "c", spec={"replicas": 0, **workload("replicasets")})
    ns.create("StatefulSet", "d", spec={"replicas": 0, **workload("statefulsets")})
    ns.create("DaemonSet", "e", spec=workload("daemonsets", nodeSelector={"pool": "none"}))
    ns.create("Job", "f", spec=job("jobs"))
    ns.create("CronJob", "g", spec={
        "schedule": "@daily", "suspend": True, "jobTemplate": {"spec": job("cronjobs")},
    })
    ns.notebook("h", "notebooks")
    step = {"name": "node", "template": {"spec": job("clustertrainingruntimes")}}
    cluster.api.create(
        "ClusterTrainingRuntime", ns.name, spec={"template": {"spec": {"replicatedJobs": [step]}}}
    )
    ns.create("TrainJob", "i", spec={"runtimeRef": {"name": ns.name}})
    ns.stateful_set("scaled", 1)
    ns.create("HorizontalPodAutoscaler", "j", spec={
        "maxReplicas": 2,
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "scaled"},
    })
    ns.wait_ready("scaled", 1)
    return ns


@pytest.fixture(scope="module")
def lacking(cluster):
    """Makes a kubeconfig that may list every resource but one."""
    names = cluster.control_plane.kubectl("api-resources", "--verbs=list", "-o", "name").split()
    resources = {name.partition(".")[0] for name in names}
    return lambda resource: cluster.kubeconfig(rule("list", " ".join(resources - {resource})))


def states(report, ns):
    return {v["name"]: v["state"] for v in report["volumes"] if v["namespace"] == ns.name}


def test_list_alone_is_enough(cluster, held, scan):
    report = scan(kubeconfig=cluster.kubeconfig(rule("list", "*")))
    assert (report["snapshot"]["complete"], report["snapshot"]["errors"]) == (True, [])
    assert states(report, held) == {
        **dict.fromkeys(HOLDING, "held"),
        "pods": "in-use", "data-scaled-0": "in-use", "data-scaled-1": "held", "orphan": "orphan",
    }


@pytest.mark.parametrize("resource", HOLDING)
def test_refused_holder_makes_no_orphan(held, lacking, scan, resource):
    report = scan(kubeconfig=lacking(resource), status=3)
    (error,) = report["snapshot"]["errors"]
    assert resource in error
    assert not report["snapshot"]["complete"]
    found = states(report, held)
    assert (found[resource], found["orphan"]) == ("unknown", "unknown")
    assert {found[other] for other in HOLDING if other != resource} <= {"held", "in-use"}
    assert not {"orphan", "leftover"} & set(found.values())
    assert not report.findings("orphan-volume", namespace=held.name)


def test_refused_autoscalers_make_no_leftover(held, lacking, scan):
    report = scan(kubeconfig=lacking("horizontalpodautoscalers"), status=3)
    assert report.volume(held / "data-scaled-1")["state"] == "unknown"


def test_refused_pods_make_no_stuck_set(held, lacking, scan):
    report = scan(kubeconfig=lacking("pods"), status=3)
    assert not report.findings("stuck-replica") + report.findings("stuck-scale-out")


def test_refusal_is_logged_once_with_the_rule_to_add(lacking, stranded):
    log = stranded.run("scan", "--kubeconfig", lacking("cronjobs"), status=3).stderr
    (line,) = [line for line in log.splitlines() if "cronjobs" in line]
    assert all(word in line for word in ("apiGroups", "batch", "verbs", "list"))


@pytest.mark.parametrize("resource", ["events", "storageclasses", "priorityclasses", "profiles"])
def test_refused_optional_kind_changes_no_verdict(held, lacking, scan, resource):
    report = scan(kubeconfig=lacking(resource))
    errors = report["snapshot"]["errors"]
    assert report["snapshot"]["complete"]
    assert errors and all(resource in error for error in errors)
    assert states(report, held) == states(scan(), held)


def test_tenant_scans_its_own_namespace(cluster, ns, held, scan, stranded):
    ns.claim("home")
    ns.claim("forgotten")
    ns.notebook("lab", "home")
    before = scan("--db", "shared.db").volume(held / "orphan")

    tenant = cluster.kubeconfig(rule("get list", "*"), namespace=ns.name)
    report = scan("--db", "shared.db", "-n", ns.name, kubeconfig=tenant)
    assert report.states() == {ns / "home": "held", ns / "forgotten": "orphan"}
    assert report.volume(ns / "forgotten")["neverBound"] in (None, False)
    assert any("persistentvolumes" in error for error in report["snapshot"]["errors"])

    # What the tenant could not see has neither gone nor come back.
    assert scan("--db", "shared.db").volume(held / "orphan")["idleSince"] == before["idleSince"]
    later = stranded.json("history", "--db", "shared.db")["snapshots"][:-1]
    assert len(later) == 2
    assert [c for s in later for c in s["changes"] if c["namespace"] == held.name] == []


def test_tenant_cannot_rule_out_a_cluster_runtime(cluster, held, scan):
    tenant = cluster.kubeconfig(rule("get list", "*"), namespace=held.name)
    found = states(scan("-n", held.name, kubeconfig=tenant, status=3), held)
    assert (found["clustertrainingruntimes"], found["notebooks"]) == ("unknown", "held")
