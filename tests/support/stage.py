"""A namespace in which one action is due, for tests that disturb the run which carries it out."""

import json
from datetime import datetime, timezone

from support.cluster import wait_for
from support.product import Product
from support.site import shorten_quarantines

CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"


def now():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def annotations(item):
    return item["metadata"].get("annotations", {})


def outcomes(report, action):
    return [entry["outcome"] for entry in report["actions"] if entry["action"] == action]


class Stage:
    """Has at most one claim "data" to delete, one StatefulSet "db" and one pod "app" to revert."""

    def __init__(self, cluster, home, program=None):
        self.control_plane = cluster.control_plane
        self.ns = cluster.namespace()
        self.product = Product(home / self.ns.name, program)
        self.product.home.mkdir()
        self.product.env["KUBECONFIG"] = str(self.control_plane.kubeconfig())
        self.volume_name = None

    def command(self, *targets, db="state.db", opted_in=True, **volumes):
        """By default a claim is warned and deleted in one run, and then stays in quarantine."""
        if "quarantine" in volumes:
            shorten_quarantines(self.ns, volumes["quarantine"])
        config = self.product.write(f"{db}.yaml", {
            "clean": {"namespaces": [self.ns.name] if opted_in else []},
            "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s", "delete": ["other"],
                        **volumes},
            "scaleOuts": {"stuckAfter": "0s"},
            "resizes": {"stuckAfter": "0s", "revert": True},
        })
        return ["clean", "--apply", "--config", config, "--db", db, "-n", self.ns.name, *targets]

    def apply(self, *targets, relay=None, **options):
        env = relay and relay.environment(self.product)
        return self.product.json(*self.command(*targets, **options), env=env)

    def claim(self):
        return self.ns.get(CLAIM, "data")

    def volume(self):
        return self.ns.api.get(VOLUME, self.volume_name)

    def replicas(self):
        return self.ns.get("StatefulSet", "db")["spec"]["replicas"]

    def events(self, reason):
        return [event for event in self.ns.list("Event") if event["reason"] == reason]

    def orphan(self):
        self.volume_name = self.ns.claim("data")["spec"]["volumeName"]
        self.uid = self.claim()["metadata"]["uid"]

    def deleted(self):
        self.orphan()
        report = self.apply("pvc/data")
        assert [action["outcome"] for action in report["actions"]] == ["done", "done"]
        self.wait_released()

    def wait_released(self):
        wait_for(lambda: self.volume()["status"]["phase"] == "Released")

    def stuck_set(self, databases=("state.db",)):
        """From 1 to 2, where the node has room for one; each database has seen it at 1."""
        self.ns.stateful_set("db", 1, None, pod=self.ns.pod_spec(cpu="3"))
        self.ns.wait_ready("db", 1)
        for db in databases:
            assert self.apply(db=db)["actions"] == []
        self.ns.scale("db", 2)
        self.ns.wait_unschedulable("db-1", "Insufficient cpu")
        wait_for(lambda: self.ns.get("StatefulSet", "db")["status"]["replicas"] == 2)

    def stuck_resize(self):
        """From 1 CPU to 3, answered as by a node that has no room."""
        pod = self.ns.create("Pod", "app", spec=self.ns.pod_spec())
        self.ns.wait_running("app")
        (main,) = pod["spec"]["containers"]
        self.ns.patch("Pod", "app/status", status={"containerStatuses": [{
            "name": "main", "image": main["image"], "imageID": "", "ready": True, "restartCount": 0,
            "state": {"running": {"startedAt": now()}}, "resources": main["resources"],
        }]})
        self.refuse_resize()

    def refuse_resize(self):
        self.resize("3")
        self.set_resize_conditions([{
            "type": "PodResizePending", "status": "True", "reason": "Infeasible",
            "message": "Node didn't have enough capacity: cpu", "lastTransitionTime": now(),
        }])

    def set_resize_conditions(self, conditions):
        self.ns.patch("Pod", "app/status", status={"conditions": conditions})

    def resize(self, cpu):
        (main,) = self.ns.get("Pod", "app")["spec"]["containers"]
        main["resources"]["requests"]["cpu"] = cpu
        self.ns.patch("Pod", "app/resize", spec={"containers": [main]})

    def cpu(self):
        return self.ns.get("Pod", "app")["spec"]["containers"][0]["resources"]["requests"]["cpu"]

    def protection(self):
        """The volume's reclaim policy, and the one that its quarantine record would give back."""
        volume = self.volume()
        record = json.loads(volume["metadata"]["annotations"].get("stranded/quarantine", "{}"))
        assert bool(record) == ("stranded/quarantined" in volume["metadata"].get("labels", {}))
        return volume["spec"]["persistentVolumeReclaimPolicy"], record.get("reclaimPolicy")

    def assert_safe(self):
        """Stricter than "not Released with Delete", which would show only a moment later."""
        if self.protection() != ("Retain", "Delete"):
            self.assert_bound()

    def assert_bound(self):
        """To a claim that is not going, with the policy that it began with, and with no record."""
        claim, volume = self.claim(), self.volume()
        assert claim and "deletionTimestamp" not in claim["metadata"]
        assert volume["spec"]["claimRef"]["uid"] == claim["metadata"]["uid"]
        assert (volume["status"]["phase"], self.protection()) == ("Bound", ("Delete", None))

    def assert_quarantined(self):
        self.wait_released()
        assert (self.claim(), self.protection()) == (None, ("Retain", "Delete"))
