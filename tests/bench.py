"""Times a scan of a large cluster on a real API server: `make bench`."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from support.cluster import claim_spec
from support.control_plane import ControlPlane, ProgramsMissing
from support.product import RELEASE

NAMESPACES, SETS_EACH, REPLICAS = 500, 4, 5
PODS = NAMESPACES * SETS_EACH * REPLICAS
CORE_KINDS = ("Namespace", "PersistentVolumeClaim", "Pod", "StatefulSet", "ResourceQuota")
RUNS = 3
STARTED = "2026-01-01T00:00:00Z"


def container(name):
    """Sized so that a pod of two, with its status and managedFields, is about 9 kB."""
    room = {"cpu": "250m", "memory": "512Mi"}
    return {
        "name": name,
        "image": f"example.invalid/{name}:1",
        "env": [{"name": f"SETTING_{n}", "value": f"value-of-setting-{n}"} for n in range(13)],
        "ports": [{"name": name, "containerPort": 8000 + len(name)}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": name}},
        "resources": {"requests": room, "limits": room},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }


CONTAINERS = [container("main"), container("metrics")]
RUNNING = {
    "phase": "Running",
    "startTime": STARTED,
    "conditions": [
        {"type": name, "status": "True", "lastTransitionTime": STARTED}
        for name in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    ],
    "containerStatuses": [
        {"name": c["name"], "image": c["image"], "ready": True,
         "state": {"running": {"startedAt": STARTED}}}
        for c in CONTAINERS
    ],
}


def load_namespace(api, namespace):
    api.create("Namespace", namespace)
    api.create("ServiceAccount", "default", namespace)
    for name in (f"db{number}" for number in range(SETS_EACH)):
        labels = {"app": name}
        created = api.create("StatefulSet", name, namespace, spec={
            "replicas": REPLICAS,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": CONTAINERS}},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec()}],
        })
        owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name,
                 "uid": created["metadata"]["uid"], "controller": True}
        for pod in (f"{name}-{ordinal}" for ordinal in range(REPLICAS)):
            claim = f"data-{pod}"
            api.create("PersistentVolumeClaim", claim, namespace, spec=claim_spec())
            api.create("Pod", pod, namespace, {"labels": labels, "ownerReferences": [owner]}, spec={
                "nodeName": "node",
                "containers": CONTAINERS,
                "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}],
            })
            api.patch("Pod", f"{pod}/status", namespace, status=RUNNING)


def fetch(api, kind):
    """Pages through a kind, parsing only each page's head; returns the bytes received."""
    received, token = 0, ""
    while True:
        page = api.request("GET", api.path(kind, limit=500, **{"continue": token}))
        received += len(page)
        token = json.loads(page[:page.index(b',"items":')] + b"}")["metadata"].get("continue")
        if not token:
            return received


def time_fetch(api):
    start = time.monotonic()
    received = {kind: fetch(api, kind) for kind in CORE_KINDS}
    return time.monotonic() - start, sum(received.values()), received["Pod"]


def time_scan(control_plane, run):
    """Seconds and peak KiB, from GNU time: a child's peak would otherwise include Python's."""
    usage = control_plane.folder / "usage"
    output = subprocess.run(
        ["time", "-f", "%e %M", "-o", usage, RELEASE, "scan", "-o", "json",
         "--kubeconfig", control_plane.kubeconfig(), "--db", control_plane.folder / f"{run}.db"],
        stdout=subprocess.PIPE, check=True,
    ).stdout
    assert [volume["state"] for volume in json.loads(output)["volumes"]] == ["in-use"] * PODS
    return map(float, usage.read_text().split())


def medians(runs):
    return map(statistics.median, zip(*runs))


def main():
    with ControlPlane() as control_plane:
        api = control_plane.api
        print(f"Loading {NAMESPACES} namespaces, {NAMESPACES * SETS_EACH} StatefulSets, "
              f"{PODS} pods and {PODS} claims; this takes minutes.", flush=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: load_namespace(api, f"team-{n}"), range(NAMESPACES)))
        seconds, total, pods = medians(time_fetch(api) for _ in range(RUNS))
        print(f"Medians of {RUNS} runs, with pods of {pods / PODS / 1e3:.1f} kB:")
        print(f"  fetching the five core kinds ({total / 1e6:.0f} MB): {seconds:.1f} s")
        seconds, peak = medians(time_scan(control_plane, run) for run in range(RUNS))
        print(f"  stranded scan -o json, new database: {seconds:.1f} s, peak {peak / 1024:.1f} MiB")


if __name__ == "__main__":
    try:
        main()
    except ProgramsMissing as missing:
        sys.exit(f"The benchmark needs a control plane: {missing}")
