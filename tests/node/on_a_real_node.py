"""`make test-node`. The file's name keeps it out of `make test`."""

import json
import re
import time

import pytest

from node.guest import SERVICES, Guest, RealNamespace
from support import manifests
from support.cluster import Cluster
from support.control_plane import ControlPlane
from support.deployment import Deployment
from support.image import Image
from support.product import RELEASE, Product

CLAIM = "PersistentVolumeClaim"
AT_ONCE = {
    "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s", "delete": ["other"]},
    "scaleOuts": {"stuckAfter": "0s", "revertDeployments": True},
    "resizes": {"stuckAfter": "0s"}, "search": {"ignore": ["*.example.com"]},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    (name,) = set(re.findall(r'"image": "(.*?)"', json.dumps(manifests.kustomize("apply"))))
    with ControlPlane(SERVICES) as plane:
        cluster = Cluster(plane)
        default = {"storageclass.kubernetes.io/is-default-class": "true"}
        cluster.api.patch("StorageClass", "immediate", metadata={"annotations": default})
        with Guest(plane, Image(folder), name, folder):
            site = Deployment(cluster, None, folder)
            site.install("apply", AT_ONCE)
            site.ns = RealNamespace(cluster, "stranded")
            site.ns.patch("CronJob", "stranded", spec={"suspend": True})
            yield site


def run_to_end(site, ns, pod):
    ns.wait(lambda: ns.get("Pod", pod)["status"]["phase"] in ("Succeeded", "Failed"))
    log = site.kubectl("logs", "-n", ns.name, pod)
    assert ns.get("Pod", pod)["status"]["phase"] == "Succeeded", log
    ns.delete("Pod", pod)
    return log


def run_job(site):
    job = f"run-{next(site.cluster.numbers)}"
    site.kubectl("create", "job", job, "-n", "stranded", "--from=cronjob/stranded")
    pod = site.ns.wait(lambda: next((pod["metadata"]["name"] for pod in site.ns.list("Pod")
                                     if pod["metadata"]["labels"].get("job-name") == job), None))
    return run_to_end(site, site.ns, pod)


def ask(site, *args):
    with site.start_asking(*args) as script:
        out, err = script.communicate(timeout=400)
    assert script.returncode == 0, err
    return out


def test_a_file_outlives_its_claim_and_scale_outs_are_reverted(site):
    ns = RealNamespace(site.cluster, "team", labels={"stranded/clean": "enabled"})

    def checksum(name, script):
        spec = ns.pod_spec("data", script=f"{script}sha256sum /data/file")
        ns.create("Pod", name, spec={**spec, "restartPolicy": "Never"})
        return run_to_end(site, ns, name)

    volumes = {name: ns.claim(name)["spec"]["volumeName"] for name in ("data", "junk")}
    written = checksum("writer", "head -c 1000000 /dev/urandom > /data/file && ")
    ns.stateful_set("db", 1, None, pod=ns.pod_spec(cpu="400m"))
    ns.create("Deployment", "web", spec={"selector": {"matchLabels": {"app": "web"}}, "template": {
        "metadata": {"labels": {"app": "web"}}, "spec": ns.pod_spec(cpu="400m")}})
    ns.wait_ready("db", 1)
    ns.wait(lambda: ns.get("Deployment", "web")["status"].get("availableReplicas"))
    running = {pod["metadata"]["uid"] for pod in ns.list("Pod")}
    assert "2 PVCs deleted" in run_job(site)
    ns.wait_gone(CLAIM, "data")
    assert "done" in ask(site, "restore", ns / "data")
    assert re.match("[0-9a-f]{64} ", written) and checksum("reader", "") == written

    ns.scale("db", 2)
    ns.patch("Deployment", "web/scale", spec={"replicas": 2})
    ns.wait(lambda: str(ns.list("Pod")).count("Insufficient cpu") == 2)
    site.install("apply", {**AT_ONCE, "volumes": {**AT_ONCE["volumes"], "quarantine": "0s"}})
    log = run_job(site)
    assert f"purge-volume {volumes['junk']}: done" in log, log
    ns.wait(lambda: not ns.api.get("PersistentVolume", volumes["junk"]))
    ns.wait(lambda: {pod["metadata"]["uid"] for pod in ns.list("Pod")} == running)
    ns.delete("StatefulSet", "db")
    ns.delete("Deployment", "web")


def test_the_diagnoses_on_a_real_kubelets_words(site, tmp_path):
    ns = RealNamespace(site.cluster, "broken")
    product = Product(tmp_path, RELEASE)
    product.env["KUBECONFIG"] = str(site.kubeconfig)
    policy = product.write("policy.yaml", AT_ONCE)

    def findings():
        report = product.json("scan", "-n", ns.name, "--config", policy)
        return {finding["name"]: finding for finding in report["findings"]}

    failing_init = [{"name": "setup", "image": ns.image, "command": ["false"]}]
    missing = [{"name": "settings", "configMap": {"name": "settings"}}]
    cases = {
        "memory": (ns.pod_spec(script="tail /dev/zero", resources={"limits": {"memory": "24Mi"}}),
                   "crash-loop", "OOMKilled"),
        "init": ({**ns.pod_spec(), "initContainers": failing_init}, "crash-loop", "init container"),
        "image": (ns.pod_spec(image="localhost/missing:1"), "image-pull", "missing:1"),
        "secret": (ns.pod_spec(envFrom=[{"secretRef": {"name": "login"}}]),
                   "missing-config", 'secret "login"'),
        "map": ({**ns.pod_spec(volumeMounts=[{"name": "settings", "mountPath": "/settings"}]),
                 "volumes": missing}, "missing-config", 'configmap "settings"'),
        "quorum": (ns.pod_spec(readinessProbe={"tcpSocket": {"port": 9}}),
                   "not-ready", "Readiness probe failed"),
        "stale": (ns.pod_spec(cpu="64"), "insufficient-resources", "old revision"),
    }
    for name, (pod, _, _) in cases.items():
        ns.stateful_set(name, 2 if name == "quorum" else 1, None, pod=pod)
    ns.create("Pod", "resized", spec=ns.pod_spec(cpu="10m"))
    ns.wait_running("resized")
    ns.wait_unschedulable("stale-0", "Insufficient cpu")
    ns.patch("StatefulSet", "stale", spec={"template": {"spec": ns.pod_spec(cpu="10m")}})
    site.kubectl("patch", "pod", "resized", "-n", ns.name, "--subresource=resize", "-p", json.dumps(
        {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "64"}}}]}}))

    expected = {**{name: case[1:] for name, case in cases.items()},
                "resized": ("insufficient-resources", "Infeasible")}

    def wrong():
        found = findings()
        return {name: found.get(name) for name, (cause, words) in expected.items()
                if name not in found or found[name]["cause"] != cause
                or words not in found[name]["message"]}

    # Until its third restart, a container that is Ready again counts as recovered.
    ns.wait(lambda: any(container["restartCount"] >= 3 for container in
                        ns.get("Pod", "memory-0")["status"].get("containerStatuses", [])))
    deadline = time.monotonic() + ns.patience
    while wrong() and time.monotonic() < deadline:
        time.sleep(5)
    # They stay, whatever the containers are doing at the moment of a scan.
    for _ in range(20):
        assert wrong() == {}
        time.sleep(2)

    command = findings()["stale"]["advice"].partition("Run: kubectl ")[2]
    site.kubectl(*command.split())
    ns.wait_ready("stale", 1)
    assert product.json("why", "-n", ns.name, "sts/stale")["healthy"]
