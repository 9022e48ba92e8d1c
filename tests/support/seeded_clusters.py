"""Small random clusters on one control plane: a pool of nodes, its pods, and a Deployment."""

import random

from support.cluster import DRIVER

GPU = "example.com/gpu"


class Seeded:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.name = f"seed-{seed:x}"
        # Keys of its own keep the other pools out of its topology.
        self.zone, self.host = f"{self.name}/zone", f"{self.name}/host"
        self.nodes = [f"{self.name}-{number}" for number in range(self.chance.randint(2, 6))]
        self.replicas = self.chance.randint(2, 12)

    def often(self, share):
        return self.chance.random() < share

    def pick(self, *choices):
        return self.chance.choice(choices)

    def build(self, api):
        """Makes all but the Deployment, and gives that."""
        api.create("Namespace", self.name)
        api.create("ServiceAccount", "runner", self.name)
        for node in self.nodes:
            self._add_node(api, node)
            for number in range(self.pick(0, 0, 1, 2)):
                self._add_neighbour(api, node, f"{node}-pod-{number}")
        spec = self._constrained()
        if self.often(0.2):
            spec["volumes"] = [self._add_volume(api)]
        return {"apiVersion": "apps/v1", "kind": "Deployment",
                "metadata": {"name": "app", "namespace": self.name},
                "spec": {"replicas": self.replicas, "selector": {"matchLabels": {"app": "new"}},
                         "template": {"metadata": {"labels": {"app": "new"}}, "spec": spec}}}

    def _add_node(self, api, node):
        room = {"cpu": self.pick("2", "3500m", "4", "8"), "memory": self.pick("4Gi", "8G", "16Gi"),
                "pods": self.pick("3", "110", "110"), GPU: self.pick("0", "1", "4")}
        labels = {"pool": self.name, self.host: node, "disk": self.pick("ssd", "ssd", "hdd"),
                  "cores": self.pick("2", "16")}
        if self.often(0.9):
            labels[self.zone] = self.pick("a", "b", "c")
        api.create("Node", node, metadata={"labels": labels}, status={
            "capacity": room, "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}]})
        effect = self.pick("NoSchedule", "NoExecute", "PreferNoSchedule")
        taints = [{"key": "team", "value": self.pick("x", "y"), "effect": effect}] * self.often(0.2)
        # The controller that would add this taint does not run here.
        cordon = [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]
        cordoned = self.often(0.08)
        api.patch("Node", node, spec={"taints": taints + cordon * cordoned,
                                      "unschedulable": cordoned})

    def _pod(self):
        requests = {"cpu": self.pick("100m", "500m", "1", "1500m"),
                    "memory": self.pick("128Mi", "1Gi", "1500M", "3Gi")}
        container = {"name": "main", "image": "example.invalid/app:1",
                     "resources": {"requests": requests}}
        if self.often(0.15):
            container["resources"]["limits"] = {GPU: "1"}
        if self.often(0.15):
            container["ports"] = [{"containerPort": 80, "hostPort": self.pick(80, 81),
                                   "protocol": self.pick("TCP", "TCP", "UDP")}]
        spec = {"serviceAccountName": "runner", "containers": [container]}
        if self.often(0.2):
            spec["initContainers"] = [{
                "name": "first", "image": container["image"],
                "restartPolicy": self.pick(None, "Always"),
                "resources": {"limits": {"cpu": self.pick("250m", "2")}}}]
        return spec

    def _term(self, *apps):
        return {"requiredDuringSchedulingIgnoredDuringExecution": [{
            "labelSelector": {"matchExpressions": [
                {"key": "app", "operator": "In", "values": [self.pick(*apps)]}]},
            "topologyKey": self.pick(self.zone, self.host)}]}

    def _add_neighbour(self, api, node, name):
        spec = {**self._pod(), "nodeName": node}
        if self.often(0.08):
            spec["affinity"] = {"podAntiAffinity": self._term("new", "db")}
        api.create("Pod", name, self.name, spec=spec,
                   metadata={"labels": {"app": self.pick("db", "cache")}})
        if self.often(0.1):
            api.patch("Pod", f"{name}/status", self.name, status={"phase": "Succeeded"})

    def _constrained(self):
        spec = {**self._pod(), "nodeSelector": {"pool": self.name}, "affinity": {}}
        if self.often(0.3):
            spec["tolerations"] = [self.pick(
                {"operator": "Exists"}, {"key": "team", "value": "x"},
                {"key": "team", "operator": "Exists", "effect": "NoSchedule"})]
        if self.often(0.3):
            terms = [{"matchExpressions": [self.pick(
                {"key": "disk", "operator": "In", "values": ["ssd"]},
                {"key": self.zone, "operator": "NotIn", "values": ["a"]},
                {"key": self.zone, "operator": "Exists"},
                {"key": "cores", "operator": "Gt", "values": ["4"]})]}
                for _ in range(self.pick(1, 2))]
            spec["affinity"]["nodeAffinity"] = {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        if self.often(0.25):
            spec["affinity"]["podAntiAffinity"] = self._term("new", "new", "db")
        if self.often(0.15):
            spec["affinity"]["podAffinity"] = self._term("db", "db", "cache", "cache", "new")
        if self.often(0.3):
            spec["topologySpreadConstraints"] = [{
                "maxSkew": self.pick(1, 1, 2), "topologyKey": self.pick(self.zone, self.host),
                "whenUnsatisfiable": "DoNotSchedule", "minDomains": self.pick(None, None, 3),
                "nodeTaintsPolicy": self.pick(None, "Honor"),
                "nodeAffinityPolicy": self.pick(None, None, "Ignore"),
                "labelSelector": {"matchLabels": {"app": "new"}}}]
        return spec

    def _add_volume(self, api):
        key, value = self.pick((self.zone, self.pick("a", "b")), (self.host, self.nodes[0]))
        shared = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        api.create("PersistentVolume", self.name, spec={
            **shared, "capacity": {"storage": "1Gi"},
            "csi": {"driver": DRIVER, "volumeHandle": self.name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
                {"key": key, "operator": "In", "values": [value]}]}]}}})
        api.create("PersistentVolumeClaim", "data", self.name, spec={
            **shared, "volumeName": self.name, "resources": {"requests": {"storage": "1Gi"}}})
        return {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
