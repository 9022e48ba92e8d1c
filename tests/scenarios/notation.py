"""Expands the scenarios' short notation to Kubernetes objects.

An entry is a mapping that starts with `Kind: name`. A custom kind is written `Kind.group`, unless
it is in ALIASES. A name is `name` (in namespace ml), `namespace/name`, or `/name` for a
cluster-scoped custom resource.

    Any kind     labels, annotations, finalizers, created, deleted, owner (`Kind name`),
                 uid (any word: another object of the same name)
    Workloads    mounts: [claim, claim:/mount/path]; `some.path.mounts` puts a pod spec anywhere;
                 requests, limits (of the one container), priority (a class's name)
    Claim        size, class, pending; it is otherwise Bound to a volume that `volume` adjusts
    Pod          state (see POD_STATES), or unschedulable: message; since;
                 resize (a condition's reason), actual (its container's real resources)
    StatefulSet  replicas, templates (default [data]), parallel, ready: [ordinals to add as Members]
                 size, class (of each template)
    Quota        hard, used (by default 0 for each key)
    Runtime      jobs: {name: a workload's fields}; ClusterRuntime likewise
    Member       a set's pod and its claims, born together; `claim` adjusts the claims
    HPA          target (`Kind name`), max
    Event        about (`Kind name`), since

Any other key is a path to set: `spec.volumes[].name: x`, where `[]` is a list's first element.
It must start with one of TOP_FIELDS, so that a misspelt key is not taken for a path.
`T`, `T+2h` and `T-1d12h` are times.
"""

import copy
import re
import uuid
from datetime import datetime, timedelta

EPOCH = datetime(2026, 3, 1)
HOME_NAMESPACE = "ml"
LONG_AGO = "T-30d"
ALIASES = {
    "Claim": "PersistentVolumeClaim",
    "Volume": "PersistentVolume",
    "HPA": "HorizontalPodAutoscaler",
    "Quota": "ResourceQuota",
    "Notebook": "Notebook.kubeflow.org",
    "JupyterWorkspace": "Workspace.workspace.jupyter.org",
    "Template": "WorkspaceTemplate.workspace.jupyter.org",
    "TrainJob": "TrainJob.trainer.kubeflow.org",
    "Runtime": "TrainingRuntime.trainer.kubeflow.org",
    "ClusterRuntime": "ClusterTrainingRuntime.trainer.kubeflow.org",
}
API_VERSIONS = {
    **dict.fromkeys(["Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"], "apps/v1"),
    **dict.fromkeys(["Job", "CronJob"], "batch/v1"),
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "StorageClass": "storage.k8s.io/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
}
CLUSTER_SCOPED = {"Namespace", "PersistentVolume", "StorageClass", "PriorityClass"}
POD_SPECS = {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"}
POD_FIELDS = {
    "requests": "containers[].resources.requests",
    "limits": "containers[].resources.limits",
    "priority": "priorityClassName",
}
METADATA = {
    "labels": "labels",
    "annotations": "annotations",
    "finalizers": "finalizers",
    "created": "creationTimestamp",
    "deleted": "deletionTimestamp",
}
TOP_FIELDS = {
    "metadata", "spec", "status", "template",
    "type", "reason", "message", "eventTime", "firstTimestamp", "lastTimestamp", "series",
    "value", "globalDefault", "parameters", "provisioner", "volumeBindingMode",
}
# Phase, whether it has a node, whether it is Ready.
POD_STATES = {
    "ready": ("Running", True, True),
    "starting": ("Running", True, False),
    "pulling": ("Pending", True, False),
    "succeeded": ("Succeeded", True, False),
    "failed": ("Failed", True, False),
    "lost": ("Unknown", True, False),
    "gated": ("Pending", False, False),
    "unplaced": ("Pending", False, False),
}
DURATION = r"(?:\d+[dhms])+"


def seconds(duration):
    assert re.fullmatch(DURATION, duration), duration
    units = {"d": 86400, "h": 3600, "m": 60, "s": 1}
    return sum(int(count) * units[unit] for count, unit in re.findall(r"(\d+)(\w)", duration))


def with_times(value):
    """A copy of `value` in which each `T+…` is an RFC 3339 time."""
    if isinstance(value, dict):
        return {key: with_times(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_times(item) for item in value]
    match = isinstance(value, str) and re.fullmatch(f"T(?:([+-])({DURATION}))?", value)
    if not match:
        return value
    offset = seconds(match[2] or "0s") * (-1 if match[1] == "-" else 1)
    return (EPOCH + timedelta(seconds=offset)).isoformat() + "Z"


def kind_of(entry):
    """The first key; but YAML puts merged keys first, so a capital letter takes precedence."""
    return min(entry, key=lambda key: not key[0].isupper())


def identify(kind, name, namespace=HOME_NAMESPACE):
    """The (kind, namespace, name) under which a Cluster files an object."""
    kind = ALIASES.get(kind, kind)
    if "/" in name:
        namespace, name = name.split("/")
    return kind, "" if kind in CLUSTER_SCOPED else namespace, name


def reference(key, life=""):
    kind, _, group = key[0].partition(".")
    return {
        "apiVersion": f"{group}/v1" if group else API_VERSIONS.get(kind, "v1"),
        "kind": kind,
        "name": key[2],
        "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, "/".join([*key, life]))),
    }


def references(fields, namespace):
    """The keys of the objects that an entry names in the short notation."""
    for field, value in fields.items():
        if field in ("owner", "target", "about"):
            yield identify(*value.split(), namespace)
        elif field.rpartition(".")[2] == "mounts":
            yield from (identify("Claim", mount.partition(":")[0], namespace) for mount in value)


def put(node, path, value):
    *parents, last = path.split(".")
    for part in parents:
        if part.endswith("[]"):
            node = node.setdefault(part[:-2], [{}])[0]
        else:
            node = node.setdefault(part, {})
    if last == "mounts":
        node.update(pod_spec(value))
    else:
        node[last] = value


def pod_spec(mounts):
    container = {"name": "main", "image": "example.invalid/app:1", "volumeMounts": []}
    volumes = []
    for index, mount in enumerate(mounts):
        claim, _, path = mount.partition(":")
        name = f"v{index}"
        volumes.append({"name": name, "persistentVolumeClaim": {"claimName": claim}})
        container["volumeMounts"].append({"name": name, "mountPath": path or f"/mnt/{name}"})
    return {"containers": [container], "volumes": volumes}


def take_pod_spec(fields):
    spec = pod_spec(fields.pop("mounts", []))
    for short in POD_FIELDS.keys() & fields.keys():
        put(spec, POD_FIELDS[short], fields.pop(short))
    return spec


def replicated_job(name, fields):
    job = {"name": name}
    put(job, "template.spec.template.spec", take_pod_spec(fields))
    for path, value in fields.items():
        put(job, path, value)
    return job


class Cluster:
    """The objects that exist at one step. It starts with a pod, or no dump would prove anything."""

    def __init__(self):
        self.objects = {}
        self.volume_of = {}
        # The keys of every object that was ever added, and of every one that those refer to.
        self.declared, self.referred = set(), set()
        self.add({"Pod": "kube-system/dns"})

    def dump(self):
        for namespace in sorted({key[1] for key in self.objects} - {""}):
            if identify("Namespace", namespace) not in self.objects:
                self.add({"Namespace": namespace})
        items = with_times([*self.objects.values(), *self.volume_of.values()])
        return {"apiVersion": "v1", "kind": "List", "items": items}

    def claims(self):
        return {f"{ns}/{name}" for kind, ns, name in self.objects if kind == ALIASES["Claim"]}

    def remove(self, text):
        key = identify(*text.split())
        del self.objects[key]
        self.volume_of.pop(key, None)

    def add(self, entry):
        """Replaces any object of the same kind and name."""
        fields = copy.deepcopy(entry)
        kind = kind_of(entry)
        key = identify(kind, fields.pop(kind))
        if kind == "Member":
            self.add_member(key, fields)
        else:
            self.objects[key] = self.build(key, fields)

    def build(self, key, fields):
        kind, namespace, _ = key
        self.declared.add(key)
        self.referred.update(references(fields, namespace or HOME_NAMESPACE))
        item = reference(key, fields.pop("uid", ""))
        metadata = {"name": item.pop("name"), "uid": item.pop("uid"), "creationTimestamp": LONG_AGO}
        metadata.update({METADATA[f]: fields.pop(f) for f in METADATA if f in fields})
        if namespace:
            metadata["namespace"] = namespace
        if "owner" in fields:
            owner = reference(identify(*fields.pop("owner").split(), namespace))
            metadata["ownerReferences"] = [dict(owner, controller=True)]
        item["metadata"] = metadata
        if fields.keys() & {"mounts", *POD_FIELDS} or kind in ("Pod", "StatefulSet"):
            put(item, POD_SPECS.get(kind, "spec.template.spec"), take_pod_spec(fields))
        shape = {
            "PersistentVolumeClaim": self.shape_claim,
            "PersistentVolume": self.shape_volume,
            "Pod": self.shape_pod,
            "StatefulSet": self.shape_set,
            "HorizontalPodAutoscaler": self.shape_autoscaler,
            "Event": self.shape_event,
            "ResourceQuota": self.shape_quota,
            ALIASES["Runtime"]: self.shape_runtime,
            ALIASES["ClusterRuntime"]: self.shape_runtime,
        }.get(kind)
        if shape:
            shape(key, item, fields)
        for path, value in fields.items():
            assert path.partition(".")[0] in TOP_FIELDS, f"unknown key {path} in {kind} {key[2]}"
            put(item, path, value)
        return item

    def shape_claim(self, key, claim, fields):
        metadata = claim["metadata"]
        size, storage_class = fields.pop("size", "10Gi"), fields.pop("class", "standard")
        claim["spec"] = {
            "resources": {"requests": {"storage": size}},
            "storageClassName": storage_class,
        }
        claim["status"] = {"phase": "Pending"}
        self.volume_of.pop(key, None)
        if fields.pop("pending", False):
            return
        volume = {
            "created": metadata["creationTimestamp"],
            "size": size,
            "spec.storageClassName": storage_class,
            "spec.claimRef": {"namespace": key[1], "name": key[2], "uid": metadata["uid"]},
            **fields.pop("volume", {}),
        }
        name = volume.pop("name", f"pvc-{metadata['uid']}")
        self.volume_of[key] = self.build(identify("Volume", name), volume)
        metadata.setdefault("annotations", {})["pv.kubernetes.io/bind-completed"] = "yes"
        claim["spec"]["volumeName"] = name
        claim["status"] = {"phase": "Bound", "capacity": {"storage": size}}

    def shape_volume(self, key, volume, fields):
        volume["spec"] = {
            "capacity": {"storage": fields.pop("size", "10Gi")},
            "csi": {"driver": "disks.example.com", "volumeHandle": key[2]},
            "persistentVolumeReclaimPolicy": "Delete",
            "storageClassName": "standard",
        }
        volume["status"] = {"phase": "Bound"}

    def shape_pod(self, key, pod, fields):
        message = fields.pop("unschedulable", None)
        state = fields.pop("state", "unplaced" if message else "ready")
        since = fields.pop("since", pod["metadata"]["creationTimestamp"])
        phase, scheduled, ready = POD_STATES[state]
        conditions = []
        if scheduled:
            pod["spec"]["nodeName"] = "node-1"
            conditions = [
                {"type": "PodScheduled", "status": "True"},
                {"type": "Ready", "status": str(ready)},
            ]
        elif message or state == "gated":
            conditions = [{
                "type": "PodScheduled",
                "status": "False",
                "reason": "Unschedulable" if message else "SchedulingGated",
                "message": message or "Scheduling is blocked due to non-empty scheduling gates",
            }]
        if state == "gated":
            pod["spec"]["schedulingGates"] = [{"name": "example.com/admission"}]
        pod["status"] = {"phase": phase}
        if "resize" in fields:
            reason = fields.pop("resize")
            condition = "PodResizeInProgress" if reason == "Error" else "PodResizePending"
            conditions.append({"type": condition, "status": "True", "reason": reason})
        if "actual" in fields:
            status = {"name": "main", "resources": fields.pop("actual")}
            pod["status"]["containerStatuses"] = [status]
        if conditions:
            pod["status"]["conditions"] = [dict(c, lastTransitionTime=since) for c in conditions]

    def shape_set(self, key, stateful_set, fields):
        templates = fields.pop("templates", ["data"])
        stateful_set["spec"].update(
            replicas=fields.pop("replicas", 1),
            podManagementPolicy="Parallel" if fields.pop("parallel", False) else "OrderedReady",
            volumeClaimTemplates=[{"metadata": {"name": name}} for name in templates],
        )
        if "size" in fields:
            spec = {"resources": {"requests": {"storage": fields.pop("size")}},
                    "storageClassName": fields.pop("class", "standard")}
            for template in stateful_set["spec"]["volumeClaimTemplates"]:
                template["spec"] = spec
        stateful_set["status"] = {"currentRevision": "r1", "updateRevision": "r1"}
        self.objects[key] = stateful_set
        for ordinal in fields.pop("ready", []):
            self.add({"Member": f"{key[1]}/{key[2]}-{ordinal}"})

    def add_member(self, key, fields):
        _, namespace, name = key
        set_name = name.rpartition("-")[0]
        templates = self.objects["StatefulSet", namespace, set_name]["spec"]["volumeClaimTemplates"]
        claims = [f"{template['metadata']['name']}-{name}" for template in templates]
        claim_fields = {"created": fields.get("created", LONG_AGO), **fields.pop("claim", {})}
        for claim in claims:
            self.add({"Claim": f"{namespace}/{claim}", **claim_fields})
        self.add({
            "Pod": f"{namespace}/{name}",
            "owner": f"StatefulSet {set_name}",
            "labels": {"controller-revision-hash": fields.pop("revision", "r1")},
            "mounts": claims,
            **fields,
        })

    def shape_autoscaler(self, key, autoscaler, fields):
        target = reference(identify(*fields.pop("target").split(), key[1]))
        del target["uid"]
        autoscaler["spec"] = {"scaleTargetRef": target, "maxReplicas": fields.pop("max")}

    def shape_quota(self, key, quota, fields):
        hard = fields.pop("hard")
        quota["spec"] = {"hard": hard}
        quota["status"] = {"hard": hard, "used": fields.pop("used", dict.fromkeys(hard, "0"))}

    def shape_runtime(self, key, runtime, fields):
        if "jobs" in fields:
            jobs = [replicated_job(*job) for job in fields.pop("jobs").items()]
            put(runtime, "spec.template.spec.replicatedJobs", jobs)

    def shape_event(self, key, event, fields):
        about = identify(*fields.pop("about").split(), key[1])
        since = fields.pop("since", "T-1h")
        event["metadata"]["creationTimestamp"] = since
        event.update(
            involvedObject=dict(reference(about), namespace=about[1]),
            type="Warning", reason="FailedCreate", firstTimestamp=since, lastTimestamp="T-1m",
        )
