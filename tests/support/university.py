"""A university's namespace, with each kind of waste, and wanted data that looks like it."""

from datetime import datetime, timezone

from support.cluster import DRIVER, wait_for
from support.snapshotter import SNAPSHOT

LEAVER = "leaver@example.com"
# Sizes in GiB.
WASTE = {"orphan": 10, "old-home": 20, "old-data": 30, "mixed-home": 40, "leaver-home": 50,
         "pipeline": 60}
UNDATED, PINNED = {"parked": 70}, {"pinned": 80}
WANTED = {"last-week": 1, "live": 2, "leaver-live": 3, "nightly": 4}


def stage(job):
    """It has also the VolumeSnapshot "before", and an Available volume named as the namespace."""
    ns = job.ns

    def ago(days):
        return datetime.fromtimestamp(job.now - days * 86400, timezone.utc).strftime("%FT%TZ")

    def notebook(name, days, *claims, creator="ada@example.com"):
        marks = {"notebooks.kubeflow.org/creator": creator,
                 **({"kubeflow-resource-stopped": ago(days)} if days else {})}
        ns.create("Notebook", name, metadata={"annotations": marks},
                  spec={"template": {"spec": ns.pod_spec(*claims, mount="/home/jovyan")}})

    def template(claim, **fields):
        return {"metadata": {"labels": {"app": claim}}, "spec": ns.pod_spec(claim, **fields)}

    for name, size in {**WASTE, **UNDATED, **PINNED, **WANTED}.items():
        ns.claim(name, f"{size}Gi")
    notebook("old", 300, "old-home", "old-data")
    notebook("mixed", 300, "mixed-home", "live")
    notebook("recent", 7, "last-week")
    notebook("left", 60, "leaver-home", creator=LEAVER)
    notebook("forgotten", None, "leaver-live", creator=LEAVER)
    for claim in "live", "leaver-live":
        ns.create("Pod", claim, spec=ns.pod_spec(claim))
    ns.create("Render", "run", spec={"claimName": "pipeline"},
              status={"phase": "Succeeded", "finishedAt": ago(200)})
    ns.create("Pod", "step", spec=ns.pod_spec("pinned", nodeName=ns.name))
    ns.patch("Pod", "step/status", status={"phase": "Succeeded", "conditions": [
        {"type": "Ready", "status": "False", "lastTransitionTime": ago(200)}]})
    ns.create("Deployment", "parked", spec={
        "replicas": 0, "selector": {"matchLabels": {"app": "parked"}},
        "template": template("parked")})
    ns.create("CronJob", "nightly", spec={"schedule": "@yearly", "jobTemplate": {
        "spec": {"template": template("nightly", restartPolicy="Never")}}})
    ns.claim("gone")
    ns.create(SNAPSHOT, "before", spec={"volumeSnapshotClassName": "archive",
                                        "source": {"persistentVolumeClaimName": "gone"}})
    wait_for(lambda: ns.get(SNAPSHOT, "before").get("status", {}).get("readyToUse"))
    ns.delete("PersistentVolumeClaim", "gone")
    ns.wait_gone("PersistentVolumeClaim", "gone")
    job.api.create("PersistentVolume", ns.name, spec={
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "90Gi"}, "storageClassName": "ci",
        "csi": {"driver": DRIVER, "volumeHandle": ns.name},
    }, metadata={"annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}})
    job.now += 60
