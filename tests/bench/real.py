"""A large cluster on a real API server, and the two yardsticks: the bare fetch, and kubectl."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from bench.measure import measure
from support.cluster import claim_spec

NAMESPACES, SETS_EACH, REPLICAS = 500, 4, 5
PODS = NAMESPACES * SETS_EACH * REPLICAS
CORE_KINDS = ("Namespace", "PersistentVolumeClaim", "Pod", "StatefulSet", "ResourceQuota")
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


def load(api):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: load_namespace(api, f"team-{n}"), range(NAMESPACES)))


def samples(api):
    """One object of each kind as the server gives it: the mould for generated clusters."""
    return {
        "Namespace": api.get("Namespace", "team-0"),
        "StatefulSet": api.get("StatefulSet", "db0", "team-0"),
        "Pod": api.get("Pod", "db0-0", "team-0"),
        "PersistentVolumeClaim": api.get("PersistentVolumeClaim", "data-db0-0", "team-0"),
    }


def fetch(api, kind):
    """Pages through a kind, parsing only each page's head; returns the bytes received."""
    received, token = 0, ""
    while True:
        page = api.request("GET", api.path(kind, limit=500, **{"continue": token}))
        received += len(page)
        token = json.loads(page[:page.index(b',"items":')] + b"}")["metadata"].get("continue")
        if not token:
            return received


def time_floor(api):
    """Seconds, and the bytes received."""
    start = time.monotonic()
    received = sum(fetch(api, kind) for kind in CORE_KINDS)
    return time.monotonic() - start, received


def time_kubectl(control_plane):
    pipe = ('"$0" --kubeconfig "$1" --cache-dir "$2" get ns,pvc,pods,sts,quota -A -o json '
            '| jq ".items | length"')
    return measure(
        control_plane.folder, "sh", "-c", pipe, control_plane.programs["kubectl"],
        control_plane.kubeconfig(), control_plane.folder / "kubectl",
    )
