"""Small Kubernetes objects for dumps, and a way to scan them at a chosen time."""

import json
from datetime import datetime, timedelta, timezone

GIB = 1 << 30
FIRST_SCAN = datetime(2026, 3, 1, tzinfo=timezone.utc)


def day(number):
    """The time `number` days after the first scan."""
    return (FIRST_SCAN + timedelta(days=number)).strftime("%Y-%m-%dT%H:%M:%SZ")


def resource(api_version, kind, reference, metadata=None, **body):
    namespace_name, _, name = reference.rpartition("/")
    identity = {"name": name, "uid": f"{kind}/{reference}", "creationTimestamp": day(-30)}
    if namespace_name:
        identity["namespace"] = namespace_name
    identity.update(metadata or {})
    return {"apiVersion": api_version, "kind": kind, "metadata": identity, **body}


def namespace(name, **metadata):
    return resource("v1", "Namespace", name, metadata, status={"phase": "Active"})


def opted_in(name):
    return namespace(name, labels={"stranded/clean": "enabled"})


def claim(reference, size="1Gi", storage_class="standard", bound=True, **metadata):
    spec = {"storageClassName": storage_class, "resources": {"requests": {"storage": size}}}
    status = {"phase": "Pending"}
    if bound:
        spec["volumeName"] = "pv-" + reference.replace("/", "-")
        status = {"phase": "Bound", "capacity": {"storage": size}}
    return resource("v1", "PersistentVolumeClaim", reference, metadata, spec=spec, status=status)


def pod_spec(*claims):
    return {
        "containers": [{"name": "main", "image": "example.com/app"}],
        "volumes": [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims],
    }


def pod(reference, *claims, **metadata):
    return resource(
        "v1", "Pod", reference, metadata, spec={**pod_spec(*claims), "nodeName": "node-1"},
        status={"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    )


def notebook(reference, home, creator="user1@example.com"):
    spec = pod_spec(home)
    spec["containers"][0]["volumeMounts"] = [{"name": home, "mountPath": "/home/jovyan"}]
    annotations = {"notebooks.kubeflow.org/creator": creator, "kubeflow-resource-stopped": day(-1)}
    return resource(
        "kubeflow.org/v1", "Notebook", reference, {"annotations": annotations},
        spec={"template": {"spec": spec}},
    )


def stuck_set(reference, since=day(-1), message="0/3 nodes are available: 3 Insufficient cpu."):
    """A StatefulSet that went from 1 to 2, with its pods and claims; the new pod fits no node."""
    prefix, name = reference.split("/")
    stateful_set = resource("apps/v1", "StatefulSet", reference, spec={
        "replicas": 2,
        "template": {"spec": pod_spec()},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
    }, status={"replicas": 2, "readyReplicas": 1})
    owners = [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "controller": True,
               "uid": stateful_set["metadata"]["uid"]}]
    pending = pod(f"{reference}-1", f"data-{name}-1", ownerReferences=owners)
    pending["metadata"]["creationTimestamp"] = since
    del pending["spec"]["nodeName"]
    pending["status"] = {"phase": "Pending", "conditions": [{
        "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message,
        "lastTransitionTime": since,
    }]}
    return [
        stateful_set, pod(f"{reference}-0", f"data-{name}-0", ownerReferences=owners), pending,
        claim(f"{prefix}/data-{name}-0"),
        claim(f"{prefix}/data-{name}-1", bound=False, creationTimestamp=since),
    ]


def listing(items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List", "metadata": {}}


def cluster(*objects):
    """A whole dump: `objects`, their namespaces, and the pod without which it proves nothing."""
    items = [*objects, pod("kube-system/dns")]
    wanted = {item["metadata"].get("namespace") for item in items} - {None}
    given = {item["metadata"]["name"] for item in items if item["kind"] == "Namespace"}
    return listing([*map(namespace, sorted(wanted - given)), *items])


def scan_arguments(stranded, *objects, on=0, policy=None):
    """The command line that scans `objects` on the given day."""
    arguments = ["scan", "--from", stranded.write("dump.json", cluster(*objects)).name]
    if policy is not None:
        arguments += ["--config", stranded.write("policy.yaml", policy).name]
    return [*arguments, "--now", day(on)]


def scan(stranded, *objects, flags=(), status=0, **options):
    """Scans into the database `state.db`, and gives the report."""
    arguments = scan_arguments(stranded, *objects, **options)
    return stranded.json(*arguments, "--db", "state.db", *flags, status=status)


def refusal(stranded, *arguments, status, **options):
    """The one line with which the program must turn this call down."""
    done = stranded.run(*arguments, status=status, **options)
    assert done.stdout == ""
    assert done.stderr.startswith("stranded: ") and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def quarantined(reference, released_on=-20):
    """The Released volume of that deleted claim."""
    namespace_name, name = reference.split("/")
    identity = {"namespace": namespace_name, "name": name, "uid": f"deleted/{reference}"}
    record = {"format": 1, "at": day(released_on), "reclaimPolicy": "Delete", **identity}
    marks = {"stranded/quarantine": json.dumps(record), "stranded/released-at": day(released_on)}
    return resource("v1", "PersistentVolume", f"old-{name}", {"annotations": marks}, spec={
        "claimRef": identity, "persistentVolumeReclaimPolicy": "Retain",
        "capacity": {"storage": "1Gi"},
    }, status={"phase": "Released"})
