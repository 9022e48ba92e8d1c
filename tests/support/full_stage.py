"""A namespace with every sort of holder and every action due, which can be put back after a run."""

import json
import shutil
import sqlite3
from contextlib import closing

from support.cluster import claim_spec, wait_for
from support.stage import CLAIM, VOLUME, Stage, annotations, outcomes

LONG_AGO = "2020-01-01T00:00:00Z"
RECORD, RELEASED_AT = "stranded/quarantine", "stranded/released-at"
WARNING, HELD_AT = "stranded/delete-after", "stranded/held-at"
NO_HOLD = {HELD_AT: None, "stranded/held-by": None}
ACTIONS = ("warn-volume", "delete-volume", "revert-scale-out", "revert-resize", "purge-volume",
           "start-quarantine")


class FullStage(Stage):
    """Beside those of a Stage, it has the quarantined volumes of "old" and "recent".

    Each further claim has one holder and was never bound, so a run that lost sight of that
    holder would delete it at once.
    """

    def __init__(self, cluster, home, program):
        super().__init__(cluster, home, program)
        self.api = cluster.api
        self.volumes = {name: self.ns.claim(name)["spec"]["volumeName"]
                        for name in ("old", "recent", "data")}
        self.volume_name = self.volumes["data"]
        deletion = self.apply("pvc/old", "pvc/recent", db="other.db")
        assert outcomes(deletion, "delete-volume") == ["done", "done"]
        self.records = {name: json.loads(annotations(self.volume_of(name))[RECORD])
                        for name in ("old", "recent")}
        self.add_holders()
        self.ns.stateful_set("db", 1, None, pod=self.ns.pod_spec(cpu="3"))
        self.ns.wait_ready("db", 1)
        self.product.run("scan", "-n", self.ns.name, "--db", "first.db")
        # Each relay has another address.
        with closing(sqlite3.connect(self.product.home / "first.db")) as database, database:
            database.execute("UPDATE cluster SET server = NULL")
        self.stuck_resize()
        self.due = None
        self.disturbed = False
        self.answers = {}

    def held_claim(self, name):
        self.ns.create(CLAIM, name, spec=claim_spec(storage_class="on-demand"))
        return name

    def template(self, name, **fields):
        pod = self.ns.pod_spec(self.held_claim(name), cpu=None, **fields)
        return {"metadata": {"labels": {"app": name}}, "spec": pod}

    def add_holders(self):
        ns, nowhere = self.ns, {"nodeSelector": {"pool": "none"}}
        for kind in "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
            name = kind.lower()
            ns.create(kind, name, spec={
                "selector": {"matchLabels": {"app": name}},
                "template": self.template(name, **nowhere),
                **({} if kind == "DaemonSet" else {"replicas": 0}),
            })
        ns.create("ReplicationController", "rc",
                  spec={"replicas": 0, "template": self.template("rc")})
        ns.create("Job", "job",
                  spec={"suspend": True, "template": self.template("job", restartPolicy="Never")})
        ns.create("CronJob", "cron", spec={"suspend": True, "schedule": "@daily", "jobTemplate": {
            "spec": {"template": self.template("cron", restartPolicy="Never")},
        }})
        # Last in the list of pods, so that one which stops early loses them.
        for name in "user-1", "user-2":
            ns.create("Pod", name, spec=self.template(name, nodeName=ns.name)["spec"])
        for name in "lab-1", "lab-2", "lab-3":
            ns.notebook(name, self.held_claim(name), **{"kubeflow-resource-stopped": LONG_AGO})
        ns.create("Workspace", "space", spec={"desiredStatus": "Stopped", "volumes": [
            {"persistentVolumeClaimName": self.held_claim("space")},
        ]})
        ns.create("WorkspaceTemplate", "shape", spec={"defaultVolumes": [
            {"persistentVolumeClaimName": self.held_claim("shape")},
        ]})
        self.api.create("ClusterTrainingRuntime", ns.name, spec={"template": {"spec": {
            "replicatedJobs": [{"template": {"spec": {"template": self.template("runtime")}}}],
        }}})
        ns.create("TrainJob", "train", spec={
            "runtimeRef": {"name": ns.name}, "podTemplateOverrides": [self.template("train")],
        })
        ns.create("NebulaCluster", "graph", spec={"storaged": {"replicas": 1}})
        self.held_claim("storaged-data-graph-storaged-0")
        # Only the autoscaler reaches the second ordinal.
        ns.stateful_set("web", 1, "on-demand", pod=ns.pod_spec(cpu=None, nodeName=ns.name))
        self.held_claim("data-web-1")
        ns.create("HorizontalPodAutoscaler", "web", spec={"maxReplicas": 2, "scaleTargetRef": {
            "apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web",
        }})
        ns.wait_ready("web", 1)

    def volume_of(self, claim):
        return self.api.get(VOLUME, self.volumes[claim])

    def arguments(self, command):
        config = self.product.write("policy.yaml", {
            "namespaces": {"include": [self.ns.name]},
            "clean": {"namespaces": [self.ns.name]},
            "volumes": {
                "minAge": "0s", "grace": "0s", "neverBoundGrace": "0s",
                "notice": "0s" if "delete-volume" in self.due else "1h",
                "delete": ["other", "statefulset", "workspace"] * ("warn-volume" in self.due),
            },
            "scaleOuts": {"stuckAfter": "0s", "revert": "revert-scale-out" in self.due},
            "resizes": {"stuckAfter": "0s", "revert": "revert-resize" in self.due},
        })
        return [*command.replace("NS", self.ns.name).split(), "--config", config,
                "--db", "state.db"]

    def neutral(self, text):
        """Without the names that differ between two stages."""
        for claim, volume in self.volumes.items():
            text = text.replace(volume, f"volume-of-{claim}")
        return text.replace(self.ns.name, "NS")

    def carried_out(self):
        """The actions that the cluster shows as done."""
        claim = self.claim()
        deleted = not claim or "deletionTimestamp" in claim["metadata"]
        shown = {
            "warn-volume": deleted or WARNING in annotations(claim),
            "delete-volume": deleted,
            "revert-scale-out": self.replicas() == 1,
            "revert-resize": self.cpu() == "1",
            "purge-volume": RECORD not in annotations(self.volume_of("old")),
            "start-quarantine": "start-quarantine" in self.due
                                and RELEASED_AT in annotations(self.volume_of("recent")),
        }
        return {action for action in ACTIONS if shown[action]}

    def let_controllers_finish(self):
        done = self.carried_out()
        if "delete-volume" in done:
            self.wait_released()
        if "revert-scale-out" in done:
            wait_for(lambda: not self.ns.get("Pod", "db-1") and self.set_has(1))
        if "revert-resize" in done:
            self.set_resize_conditions(None)

    def prepare(self, due):
        """Makes these actions due, with a database that has seen only the beginning."""
        if due != self.due:
            self.answers.clear()
        if self.disturbed or due != self.due:
            self.due, self.disturbed = due, False
            self.let_controllers_finish()
            self.put_back_claim()
            self.put_in_quarantine("old", LONG_AGO if "purge-volume" in due else self.began("old"))
            self.put_in_quarantine(
                "recent", None if "start-quarantine" in due else self.began("recent"))
            self.put_back_stuck()
            self.ns.delete("Event", None)
        shutil.copy(self.product.home / "first.db", self.product.home / "state.db")

    def began(self, claim):
        return self.records[claim]["at"]

    def put_in_quarantine(self, claim, released_at):
        record = json.dumps({**self.records[claim], "at": LONG_AGO})
        self.api.patch(
            VOLUME, self.volumes[claim], spec={"persistentVolumeReclaimPolicy": "Retain"},
            metadata={"labels": {"stranded/quarantined": "true"},
                      "annotations": {RECORD: record, RELEASED_AT: released_at, **NO_HOLD}},
        )

    def put_back_claim(self):
        gone = not self.claim()
        self.api.patch(
            VOLUME, self.volume_name,
            metadata={"labels": None, "annotations": {RECORD: None, RELEASED_AT: None, **NO_HOLD}},
            spec={"persistentVolumeReclaimPolicy": "Delete",
                  **({"claimRef": {"uid": None, "resourceVersion": None}} if gone else {})},
        )
        if gone:
            self.ns.create(CLAIM, "data", spec={**claim_spec(), "volumeName": self.volume_name})
            wait_for(lambda: self.claim()["status"]["phase"] == "Bound")
        self.ns.patch(CLAIM, "data", metadata={"annotations": {WARNING: None}})

    def put_back_stuck(self):
        if self.cpu() == "1":
            self.refuse_resize()
        if self.replicas() == 1:
            self.ns.scale("db", 2)
            wait_for(lambda: self.set_has(2) and self.ns.get("Pod", "db-1")["status"].get(
                "conditions"))

    def set_has(self, replicas):
        stateful_set = self.ns.get("StatefulSet", "db")
        status = stateful_set["status"]
        return (status["replicas"] == status.get("currentReplicas") == replicas
                and status["observedGeneration"] == stateful_set["metadata"]["generation"])
