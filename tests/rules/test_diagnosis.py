"""Why something cannot run, as `scan` and `check` say it and as the real server confirms it."""

import json
from datetime import datetime, timezone

import pytest

from support.api import ApiError
from support.cluster import rule

CREATOR = "user1@example.com"
IMAGE = "example.invalid/app:1"


def start_notebook(ns, name, pod):
    """Makes a Notebook and, as its controller would, the StatefulSet that runs it."""
    notebook = ns.create(
        "Notebook", name, spec={"template": {"spec": pod}},
        metadata={"annotations": {"notebooks.kubeflow.org/creator": CREATOR}},
    )
    owner = {"apiVersion": notebook["apiVersion"], "kind": "Notebook", "name": name,
             "uid": notebook["metadata"]["uid"], "controller": True}
    labels = {"statefulset": name, "notebook-name": name}
    ns.create("StatefulSet", name, metadata={"ownerReferences": [owner]}, spec={
        "replicas": 1,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    })


def findings_in(report, ns):
    return [finding for finding in report["findings"] if finding["namespace"] == ns.name]


def cpu_excess(requested, used):
    return [{"quota": "team", "resource": "cpu", "requested": requested, "used": used, "hard": "8"}]


def test_notebook_over_quota_from_blocked_to_orphan(ns, scan, stranded):
    ns.quota("team", {"cpu": "8"})
    ns.claim("home")
    start_notebook(ns, "thesis", ns.pod_spec("home", cpu="12", mount="/home/jovyan"))
    ns.wait_event("thesis", "exceeded quota")

    def assert_blocked(report):
        (finding,) = findings_in(report, ns)
        assert (finding["rule"], finding["kind"], finding["name"], finding["cause"]) == (
            "blocked-workspace", "Notebook", "thesis", "quota-exceeded"
        )
        assert finding["details"]["exceeded"] == cpu_excess("12", "0")
        assert finding["details"]["claims"] == ["home"]
        assert report.volume(ns / "home")["state"] == "held"
        assert report["summary"]["blockedWorkspaces"] == 1

    assert_blocked(scan("-n", ns.name))

    # The controller keeps trying, so a new Event can arrive during the scan.
    def scan_without_events():
        ns.delete("Event", None)
        report = scan("-n", ns.name, "--db", "fresh.db")
        return not ns.list("Event") and report

    assert_blocked(ns.wait(scan_without_events))

    ns.delete("Notebook", "thesis")
    ns.wait_gone("StatefulSet", "thesis")
    report = scan("-n", ns.name)
    home = report.volume(ns / "home")
    assert (home["state"], home["class"], home["contact"]) == ("orphan", "workspace", CREATOR)
    assert not report.findings("blocked-workspace")
    assert "quota-exceeded" in home["blockedBy"]
    told = " ".join(stranded.run("explain", ns / "home").stdout.split())
    for text in (home["reason"], told):
        assert all(part in text for part in ("Notebook thesis", "quota", "never seen mounted"))
    assert CREATOR in told and "12" in home["blockedBy"] and home["blockedBy"] in told


def test_quota_needs_requests_until_a_limit_range_gives_them(ns, scan):
    ns.quota("team", {"cpu": "8", "memory": "8Gi"})
    start_notebook(ns, "lab", ns.pod_spec(cpu=None))
    ns.wait_event("lab", "must specify")
    (finding,) = findings_in(scan("-n", ns.name), ns)
    assert (finding["rule"], finding["cause"]) == ("blocked-workspace", "quota-needs-requests")
    assert sorted(finding["details"]["unspecified"], key=lambda entry: entry["resource"]) == [
        {"quota": "team", "resource": name, "containers": ["main"]} for name in ("cpu", "memory")
    ]
    assert not finding["details"].get("exceeded")

    ns.create("LimitRange", "defaults", spec={
        "limits": [{"type": "Container", "defaultRequest": {"cpu": "9", "memory": "1Gi"}}],
    })
    ns.wait_event("lab", "exceeded quota")
    (finding,) = findings_in(scan("-n", ns.name), ns)
    assert finding["cause"] == "quota-exceeded"
    assert finding["details"]["exceeded"] == cpu_excess("9", "0")


def test_gpu_quota_works_only_with_the_advised_key(ns, scan):
    pod = ns.pod_spec()
    pod["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": "1"}
    ns.quota("team", {"pods": "5", "nvidia.com/gpu": "0"})
    ns.create("Pod", "admitted", spec=pod, query={"dryRun": "All"})
    (finding,) = findings_in(scan("-n", ns.name), ns)
    assert (finding["rule"], finding["severity"]) == ("ineffective-quota", "warning")
    (key,) = finding["details"]["keys"]
    assert key == {"key": "nvidia.com/gpu", "value": "0", "add": "requests.nvidia.com/gpu"}

    ns.patch("ResourceQuota", "team", spec={"hard": {key["key"]: None, key["add"]: key["value"]}})
    ns.wait(lambda: key["add"] in ns.get("ResourceQuota", "team")["status"]["used"])
    with pytest.raises(ApiError, match="exceeded quota"):
        ns.create("Pod", "refused", spec=pod)
    assert findings_in(scan("-n", ns.name), ns) == []


@pytest.fixture
def runtime(cluster, ns):
    """Its first job names a system class, and its second a class that does not exist."""
    jobs = [
        {"name": name, "template": {"spec": {"template": {
            "spec": ns.pod_spec(priorityClassName=priority),
        }}}}
        for name, priority in (("launcher", "system-cluster-critical"), ("node", "absent"))
    ]
    cluster.api.create(
        "ClusterTrainingRuntime", ns.name, spec={"template": {"spec": {"replicatedJobs": jobs}}}
    )
    yield ns.name
    cluster.api.delete("ClusterTrainingRuntime", ns.name)


def test_system_class_does_not_end_the_check(runtime, scan):
    (finding,) = scan().findings("missing-priority-class", name=runtime)
    assert finding["kind"] == "ClusterTrainingRuntime"
    assert finding["details"]["classes"] == ["absent"]


def test_refused_priority_classes_are_named_with_the_rule(cluster, runtime, stranded):
    groups = {version.rpartition("/")[0] for version in cluster.api.versions.values()}
    login = cluster.kubeconfig(*(rule("list", "*", g) for g in groups - {"scheduling.k8s.io"}))
    seen = len(cluster.control_plane.audit_log())
    done = stranded.run("scan", "--kubeconfig", login, "-o", "json")
    (line,) = [line for line in done.stderr.splitlines() if "priorityclasses" in line]
    assert all(word in line for word in ("apiGroups", "scheduling.k8s.io", "verbs", "list"))
    asked = cluster.control_plane.audit_log()[seen:]
    assert sum("/priorityclasses" in request["requestURI"] for request in asked) == 1
    assert "missing-priority-class" not in {f["rule"] for f in json.loads(done.stdout)["findings"]}


def test_one_finding_lists_every_template_violation(ns, scan):
    ns.create("WorkspaceTemplate", "small", spec={
        "defaultImage": IMAGE, "allowedImages": [IMAGE],
        "resourceBounds": {"resources": {"nvidia.com/gpu": {"min": "0", "max": "1"}}},
    })
    for name, image, gpus in (("within", IMAGE, "1"), ("outside", "example.invalid/own:2", "2")):
        ns.create("Workspace", name, spec={
            "templateRef": {"name": "small"}, "image": image, "desiredStatus": "Running",
            "resources": {"limits": {"nvidia.com/gpu": gpus}},
        })
    (finding,) = findings_in(scan("-n", ns.name), ns)
    assert (finding["rule"], finding["name"]) == ("template-violation", "outside")
    assert finding["details"] == {"template": ns / "small", "violations": [
        {"field": "spec.image", "value": "example.invalid/own:2", "bound": f"one of: {IMAGE}"},
        {"field": "spec.resources.limits.nvidia.com/gpu", "value": "2", "bound": "at most 1"},
    ]}


BEFORE = {"requests": {"cpu": "1"}}


def resize(cluster, ns, patch):
    cluster.control_plane.kubectl(
        "patch", "pod", "app", "-n", ns.name, "--subresource", "resize", "-p", json.dumps(patch)
    )


def stuck_resize(cluster, ns, scan, part, resources):
    """Resizes the first container under `part`, answers as a full node would, and scans."""
    pod = ns.pod_spec()
    pod["initContainers"] = [
        {"name": "proxy", "image": IMAGE, "restartPolicy": "Always", "resources": BEFORE},
    ]
    ns.create("Pod", "app", spec=pod)
    ns.wait_running("app")
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")

    def running(name):
        return [{"name": name, "image": IMAGE, "imageID": "", "ready": True, "restartCount": 0,
                 "state": {"running": {"startedAt": now}}, "resources": BEFORE}]

    ns.patch("Pod", "app/status", status={
        "containerStatuses": running("main"), "initContainerStatuses": running("proxy"),
    })
    resize(cluster, ns, {"spec": {part: [{"name": pod[part][0]["name"], "resources": resources}]}})
    ns.patch("Pod", "app/status", status={"conditions": [{
        "type": "PodResizePending", "status": "True", "reason": "Infeasible",
        "message": "Node didn't have enough capacity: cpu", "lastTransitionTime": now,
    }]})
    (finding,) = findings_in(scan("-n", ns.name, resizes={"stuckAfter": "0s"}), ns)
    assert (finding["rule"], finding["details"]["state"]) == ("stuck-resize", "Infeasible")
    return finding


def test_resize_that_added_a_limit_cannot_be_reverted(cluster, ns, scan):
    wanted = {"requests": {"cpu": "6"}, "limits": {"cpu": "8"}}
    finding = stuck_resize(cluster, ns, scan, "containers", wanted)
    details = finding["details"]
    assert (details["revertible"], details.get("revertPatch")) == (False, None)
    assert "limit" in details["revertObstacle"] and "recreate the pod" in finding["advice"]
    pod = ns.get("Pod", "app")
    pod["spec"]["containers"][0]["resources"] = BEFORE
    with pytest.raises(ApiError, match="limits cannot be removed"):
        ns.api.request("PUT", ns.api.path("Pod", "app/resize", ns.name), pod)


@pytest.mark.parametrize("part", ["containers", "initContainers"])
def test_server_accepts_the_revert_patch(cluster, ns, scan, part):
    details = stuck_resize(cluster, ns, scan, part, {"requests": {"cpu": "6"}})["details"]
    assert details["revertible"]
    assert [(c["actual"], c["wanted"]) for c in details["changes"]] == [("1", "6")]
    resize(cluster, ns, details["revertPatch"])
    assert ns.get("Pod", "app")["spec"][part][0]["resources"] == BEFORE


@pytest.fixture
def check(control_plane, ns, stranded):
    """Checks a Notebook of so many CPUs under a quota of 8, and gives the findings."""
    ns.quota("team", {"cpu": "8"})
    ns.api.patch("Node", f"{ns.name}/status", status={"allocatable": {"cpu": "64"}})
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())

    def run(name, cpu, status=0):
        path = stranded.write("notebook.yaml", {
            "apiVersion": "kubeflow.org/v1", "kind": "Notebook", "metadata": {"name": name},
            "spec": {"template": {"spec": ns.pod_spec(cpu=cpu)}},
        })
        return stranded.json("check", "-f", path, "-n", ns.name, status=status)["findings"]

    return run


def test_check_is_exact_at_the_quota(check):
    assert check("lab", "8") == []
    (finding,) = check("lab", "8001m", status=4)
    assert (finding["rule"], finding["cause"]) == ("blocked-workspace", "quota-exceeded")
    assert finding["details"]["exceeded"] == cpu_excess("8001m", "0")


def test_check_charges_a_running_notebook_for_the_difference(check, ns):
    start_notebook(ns, "lab", ns.pod_spec(cpu="3"))
    ns.wait_ready("lab", 1)
    assert check("lab", "8") == check("other", "5") == []
    assert [f["cause"] for f in check("lab", "8001m", status=4)] == ["quota-exceeded"]
    (finding,) = check("other", "5001m", status=4)
    assert finding["details"]["exceeded"] == cpu_excess("5001m", "3")


def test_check_stores_nothing_and_only_reads(check, control_plane, ns, scan, stranded):
    def files():
        return {path: path.read_bytes() for path in stranded.home.rglob("*") if path.is_file()}

    seen = len(control_plane.audit_log())
    check("lab", "9", status=4)
    assert {request["verb"] for request in control_plane.audit_log()[seen:]} == {"get", "list"}
    assert [path.name for path in files()] == ["notebook.yaml"]
    assert ns.list("Notebook") == []

    scan("-n", ns.name)
    before = files()
    check("lab", "9", status=4)
    assert files() == before
