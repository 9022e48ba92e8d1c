"""Builds situations on a real control plane, standing in for its kubelets and its provisioner.

The stand-ins work only while a test waits, and only in that test's namespace. Between two
waits no pod starts and no volume appears, so what a scan sees is what the test arranged.
"""

import itertools
import json
import time
from datetime import datetime, timezone

from support.api import ApiError, plural

DRIVER = "disks.example.com"
# Name: binding mode, reclaim policy, provisioner. Nobody answers for "broken".
STORAGE_CLASSES = {
    "immediate": ("Immediate", "Delete", DRIVER),
    "on-demand": ("WaitForFirstConsumer", "Delete", DRIVER),
    "retained": ("Immediate", "Retain", DRIVER),
    "broken": ("Immediate", "Delete", "broken.example.com"),
}
CUSTOM_KINDS = {
    "Notebook": ("kubeflow.org/v1", "Namespaced"),
    "Profile": ("kubeflow.org/v1", "Cluster"),
    "TrainJob": ("trainer.kubeflow.org/v1alpha1", "Namespaced"),
    "ClusterTrainingRuntime": ("trainer.kubeflow.org/v1alpha1", "Cluster"),
    "NebulaCluster": ("apps.nebula-graph.io/v1alpha1", "Namespaced"),
    "Workspace": ("workspace.jupyter.org/v1alpha1", "Namespaced"),
    "WorkspaceTemplate": ("workspace.jupyter.org/v1alpha1", "Namespaced"),
    # Not in the catalogue: for tests of `platforms:`.
    "Render": ("studio.example.com/v1", "Namespaced"),
}


def wait_for(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not reached within {seconds} s"
        time.sleep(0.1)
    return value


def claim_spec(size="1Gi", storage_class="immediate"):
    return {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": size}},
    }


def rule(verbs, resources, group="*"):
    """An RBAC rule, from words separated by spaces."""
    return {"verbs": verbs.split(), "resources": resources.split(), "apiGroups": [group]}


class Cluster:
    """A whole control plane, with STORAGE_CLASSES and CUSTOM_KINDS installed."""

    def __init__(self, control_plane):
        self.control_plane = control_plane
        self.api = control_plane.api
        self.numbers = itertools.count(1)
        for name, (mode, policy, provisioner) in STORAGE_CLASSES.items():
            self.api.create(
                "StorageClass", name,
                volumeBindingMode=mode, reclaimPolicy=policy, provisioner=provisioner,
            )
        # Before the controllers start: they look for new kinds only twice a minute.
        for kind, (version, scope) in CUSTOM_KINDS.items():
            self.install(kind, version, scope)
        control_plane.start_controllers()
        self.api.create("Namespace", "accounts")

    def install(self, kind, api_version, scope="Namespaced", schema=None):
        """Adds a custom kind, which by default has no schema."""
        group, version = api_version.split("/")
        name = f"{plural(kind)}.{group}"
        schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        approval = {"annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}}
        self.api.create("CustomResourceDefinition", name, metadata=approval, spec={
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": [{
                "name": version, "served": True, "storage": True,
                "schema": {"openAPIV3Schema": schema},
            }],
        })
        self.api.versions[kind] = api_version
        wait_for(lambda: any(
            (condition["type"], condition["status"]) == ("Established", "True") for condition in
            self.api.get("CustomResourceDefinition", name)["status"]["conditions"] or []
        ))

    def uninstall(self, kind):
        name = f"{plural(kind)}.{self.api.versions[kind].partition('/')[0]}"
        self.api.delete("CustomResourceDefinition", name)
        wait_for(lambda: not self.api.get("CustomResourceDefinition", name))

    def publishes_schema(self, api_version):
        return f"apis/{api_version}" in json.loads(self.api.request("GET", "/openapi/v3"))["paths"]

    def serve(self, kind, served):
        """Turns a custom kind off or on; its objects stay stored."""
        name = f"{plural(kind)}.{self.api.versions[kind].partition('/')[0]}"
        (version,) = self.api.get("CustomResourceDefinition", name)["spec"]["versions"]
        self.api.patch("CustomResourceDefinition", name,
                       spec={"versions": [{**version, "served": served}]})
        wait_for(lambda: served == (self.api.get(kind, None) is not None))
        discovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
        wait_for(lambda: served == (
            f'"{kind}"'.encode() in self.api.request("GET", "/apis", accept=discovery)))

    def namespace(self, **metadata):
        return Namespace(self, f"team-{next(self.numbers)}", metadata)

    def token(self, *rules, namespace=None):
        """The token of a new service account with these rights, everywhere or in one namespace."""
        name = f"account-{next(self.numbers)}"
        role = "Role" if namespace else "ClusterRole"
        self.api.create("ServiceAccount", name, "accounts")
        self.api.create(role, name, namespace, rules=rules)
        self.api.create(
            f"{role}Binding", name, namespace, roleRef={"kind": role, "name": name},
            subjects=[{"kind": "ServiceAccount", "name": name, "namespace": "accounts"}],
        )
        review = {"spec": {
            "user": f"system:serviceaccount:accounts:{name}",
            "resourceAttributes": {
                "namespace": namespace, "verb": rules[0]["verbs"][0],
                "group": rules[0]["apiGroups"][0], "resource": rules[0]["resources"][0],
            },
        }}
        # The authorizer learns of a binding a moment after it is stored.
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        wait_for(lambda: self._post(reviews, review)["status"]["allowed"])
        path = self.api.path("ServiceAccount", f"{name}/token", "accounts")
        return self._post(path, {"spec": {}})["status"]["token"]

    def kubeconfig(self, *rules, namespace=None):
        return self.control_plane.kubeconfig(token=self.token(*rules, namespace=namespace))

    def _post(self, path, body):
        return json.loads(self.api.request("POST", path, body))


class Namespace:
    """A namespace with a node of its own, of 4 CPUs, so that tests never compete for room."""

    image = "example.invalid/app:1"
    patience = 60

    def __init__(self, cluster, name, metadata):
        self.api = cluster.api
        self.name = name
        # Pods named here run but do not become Ready.
        self.unready = set()
        self.api.create("Namespace", name, metadata=metadata)
        room = {"cpu": "4", "memory": "16Gi", "pods": "110"}
        self.api.create("Node", name, metadata={"labels": {"pool": name}}, status={
            "capacity": room, "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
        })
        self.api.patch("Node", name, spec={"taints": None})
        wait_for(lambda: self.get("ServiceAccount", "default"))

    def __truediv__(self, claim):
        """`ns / "data"` is the claim's name in reports and on the command line."""
        return f"{self.name}/{claim}"

    def create(self, kind, name, **fields):
        return self.api.create(kind, name, self.name, **fields)

    def get(self, kind, name):
        return self.api.get(kind, name, self.name)

    def list(self, kind):
        return self.api.list(kind, self.name)

    def patch(self, kind, name, **fields):
        return self.api.patch(kind, name, self.name, **fields)

    def delete(self, kind, name):
        self.api.delete(kind, name, self.name)

    def pod_spec(self, *claims, cpu="1", mount="/data", **fields):
        """Runs on this namespace's node and mounts the claims, the first at `mount`."""
        return {
            "nodeSelector": {"pool": self.name},
            "containers": [{
                "name": "main",
                "image": self.image,
                "resources": {"requests": {"cpu": cpu}} if cpu else {},
                "volumeMounts": [
                    {"name": claim, "mountPath": f"{mount}/{claim}" if index else mount}
                    for index, claim in enumerate(claims)
                ],
            }],
            "volumes": [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims],
            **fields,
        }

    def claim(self, name, size="1Gi", storage_class="immediate", **metadata):
        """Makes a claim and, if its class binds at once, waits for that."""
        self.create(
            "PersistentVolumeClaim", name, metadata=metadata, spec=claim_spec(size, storage_class)
        )
        if storage_class in ("immediate", "retained"):
            self.wait_bound(name)
        return self.get("PersistentVolumeClaim", name)

    def stateful_set(self, name, replicas, storage_class="immediate", pod=None, **spec):
        """Its claims are data-NAME-ORDINAL; with no storage class it has none."""
        labels = {"app": name}
        templates = [{"metadata": {"name": "data"}, "spec": claim_spec("1Gi", storage_class)}]
        return self.create("StatefulSet", name, spec={
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod or self.pod_spec()},
            "volumeClaimTemplates": templates if storage_class else [],
            **spec,
        })

    def notebook(self, name, home, **annotations):
        pod = self.pod_spec(home, mount="/home/jovyan")
        return self.create(
            "Notebook", name,
            metadata={"annotations": annotations}, spec={"template": {"spec": pod}},
        )

    def quota(self, name, hard):
        self.create("ResourceQuota", name, spec={"hard": hard})
        # Until its usage is counted, a quota is not enforced as written.
        self.wait(lambda: self.get("ResourceQuota", name)["status"].get("used"))

    def scale(self, name, replicas):
        self.patch("StatefulSet", f"{name}/scale", spec={"replicas": replicas})

    def cordon(self):
        self.api.patch("Node", self.name, spec={"unschedulable": True})

    def wait(self, condition, reclaim=True):
        """Lets the stand-ins work until the condition is true, and returns its value.

        Reclaiming lists the volumes of every test so far, which the commonest waits can do without.
        """
        def step():
            try:
                self._provision()
                if reclaim:
                    self._reclaim()
                self._run_pods()
            except ApiError as error:
                # A controller changed the object first; the next step sees the result.
                if error.status not in (404, 409):
                    raise
            return condition()
        return wait_for(step, self.patience)

    def wait_status(self, kind, name, key, value):
        self.wait(lambda: self._status(kind, name).get(key) == value, reclaim=False)

    def wait_bound(self, claim):
        self.wait_status("PersistentVolumeClaim", claim, "phase", "Bound")

    def wait_running(self, pod):
        self.wait_status("Pod", pod, "phase", "Running")

    def wait_ready(self, stateful_set, count):
        self.wait_status("StatefulSet", stateful_set, "readyReplicas", count)

    def wait_gone(self, kind, name):
        self.wait(lambda: not self.get(kind, name))

    def wait_unschedulable(self, pod, text):
        began = time.monotonic()

        def is_said():
            # The scheduler can miss the binding of the pod's claim, and tries again for a node.
            if waited := int(time.monotonic() - began) // 10:
                self.api.patch("Node", self.name, metadata={"labels": {"waited": str(waited)}})
            return any(condition["type"] == "PodScheduled" and text in condition.get("message", "")
                       for condition in self._status("Pod", pod).get("conditions", []))

        self.wait(is_said, reclaim=False)

    def wait_event(self, name, text):
        self.wait(lambda: any(
            event["involvedObject"]["name"] == name and text in event["message"]
            for event in self.list("Event")
        ), reclaim=False)

    def _status(self, kind, name):
        return (self.get(kind, name) or {}).get("status", {})

    def _storage(self, volume):
        return {"csi": {"driver": DRIVER, "volumeHandle": volume}}

    def _provision(self):
        for claim in self.list("PersistentVolumeClaim"):
            metadata, spec = claim["metadata"], claim["spec"]
            name = f"pvc-{metadata['uid']}"
            # The volume controller sets this once the class's binding mode allows provisioning.
            asked = metadata.get("annotations", {}).get("volume.kubernetes.io/storage-provisioner")
            if asked == DRIVER and "volumeName" not in spec and not self.api.get(
                    "PersistentVolume", name):
                self.provide(claim)

    def provide(self, claim):
        metadata, spec = claim["metadata"], claim["spec"]
        name = f"pvc-{metadata['uid']}"
        self.api.create(
            "PersistentVolume", name,
            metadata={"annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}},
            spec={
                "accessModes": spec["accessModes"],
                "capacity": spec["resources"]["requests"],
                "storageClassName": spec["storageClassName"],
                "persistentVolumeReclaimPolicy": STORAGE_CLASSES[spec["storageClassName"]][1],
                "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
                **self._storage(name),
            },
        )

    def _reclaim(self):
        for volume in self.api.list("PersistentVolume"):
            spec = volume["spec"]
            if (spec.get("claimRef", {}).get("namespace") == self.name
                    and volume["status"].get("phase") == "Released"
                    and spec["persistentVolumeReclaimPolicy"] == "Delete"):
                self.api.delete("PersistentVolume", volume["metadata"]["name"])

    def _run_pods(self):
        for pod in self.list("Pod"):
            name, status = pod["metadata"]["name"], pod["status"]
            if "deletionTimestamp" in pod["metadata"]:
                self.delete("Pod", name)
            elif "nodeName" in pod["spec"] and status["phase"] == "Pending":
                now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
                ready = {"type": "Ready", "status": str(name not in self.unready)}
                self.patch("Pod", f"{name}/status", status={
                    "phase": "Running",
                    "startTime": now,
                    "conditions": [
                        *status.get("conditions", []), {**ready, "lastTransitionTime": now}
                    ],
                })
