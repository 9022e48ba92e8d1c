"""Nodes, and pods that wait for them, for dumps."""

from support.objects import day, resource

NO_CPU = "0/3 nodes are available: 3 Insufficient cpu."


def node(name, cpu="4", labels=None, **spec):
    room = {"cpu": cpu, "memory": "16Gi", "pods": "110"}
    return resource("v1", "Node", name,
                    {"labels": {"kubernetes.io/hostname": name, **(labels or {})}},
                    spec=spec, status={"allocatable": room})


def owned(owner, **metadata):
    return {"ownerReferences": [{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}], **metadata}


def asking(cpu="2", *claims, **fields):
    return {"containers": [{"name": "main", "image": "example.com/app",
                            "resources": {"requests": {"cpu": cpu}}}],
            "volumes": [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims],
            **fields}


def waiting(name, spec=None, metadata=None, message=NO_CPU):
    return resource("v1", "Pod", f"ml/{name}", metadata, spec=spec or asking(), status={
        "phase": "Pending", "conditions": [{
            "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
            "message": message, "lastTransitionTime": day(-1)}]})


def running(name, on, spec=None, metadata=None):
    return resource("v1", "Pod", f"ml/{name}", metadata, status={
        "phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
    }, spec={**(spec or asking()), "nodeName": on})


def creating(name, spec, metadata=None):
    pod = running(name, "b", spec, metadata)
    pod["status"] = {
        "phase": "Pending",
        "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": day(-1)}],
        "containerStatuses": [{"name": "main",
                               "state": {"waiting": {"reason": "ContainerCreating"}}}]}
    return pod


def event(about, reason, message, last=-0.001, kind="Warning"):
    identity = {"kind": about["kind"], **{key: about["metadata"][key]
                                          for key in ("namespace", "name", "uid")}}
    return resource("v1", "Event", f"ml/{identity['name']}.{reason}", involvedObject=identity,
                    type=kind, reason=reason, message=message, firstTimestamp=day(-1),
                    lastTimestamp=day(last))


def deployment(replicas, spec):
    """With its ReplicaSet."""
    body = {"replicas": replicas, "template": {"spec": spec}}
    made = resource("apps/v1", "Deployment", "ml/web", spec=body)
    return made, resource("apps/v1", "ReplicaSet", "ml/web-1", owned(made), spec=body)
