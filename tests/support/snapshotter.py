"""Stands in for a CSI driver with its provisioner, snapshotter and snapshot controller.

It works in one namespace and any that it is told of, and keeps what is on each disk and snapshot.
"""

import threading
import time
from contextlib import contextmanager, suppress

from support.api import ApiError
from support.cluster import DRIVER

API = "snapshot.storage.k8s.io/v1"
SNAPSHOT, CONTENT, CLASS = "VolumeSnapshot", "VolumeSnapshotContent", "VolumeSnapshotClass"
CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"
PREFIX = "snapshot.storage.kubernetes.io/"
SOURCE, BOUND = PREFIX + "pvc-as-source-protection", PREFIX + "volumesnapshot-as-source-protection"
KEPT = PREFIX + "volumesnapshotcontent-bound-protection"
BEING_DELETED = PREFIX + "volumesnapshot-being-deleted"
GIB = 1 << 30


@contextmanager
def snapshot_kinds(cluster):
    for kind in SNAPSHOT, CONTENT, CLASS:
        cluster.install(kind, API, "Namespaced" if kind == SNAPSHOT else "Cluster")
    try:
        yield
    finally:
        for kind in SNAPSHOT, CONTENT, CLASS:
            for item in cluster.api.list(kind):
                meta = item["metadata"]
                cluster.api.patch(kind, meta["name"], meta.get("namespace"),
                                  metadata={"finalizers": None})
            cluster.uninstall(kind)


def is_deleted(item):
    return "deletionTimestamp" in item["metadata"]


def size_of(spec):
    text = str(spec["resources"]["requests"]["storage"])
    return int(text[:-2]) * GIB if text.endswith("Gi") else int(text)


class Snapshotter:
    """`fault` is None, "no controller", "no sidecar", or the text of an error."""

    def __init__(self, ns):
        self.ns, self.api, self.namespaces = ns, ns.api, [ns]
        self.disks, self.snapshots, self.fault, self.problem = {}, {}, None, None
        self.adopt(ns)
        self.done = threading.Event()
        self.thread = threading.Thread(target=self.work)

    def adopt(self, ns):
        ns._provision = ns._reclaim = lambda: None
        self.namespaces = [*{*self.namespaces, ns}]

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()
        assert not self.problem

    def choose_class(self, policy="Delete", driver=DRIVER, chosen="true", **fields):
        """There is one class for all tests, since any that is chosen would serve them all."""
        with suppress(ApiError):
            self.api.delete(CLASS, "archive")
        self.api.create(CLASS, "archive", driver=driver, deletionPolicy=policy, **fields,
                        metadata={"annotations": {"stranded/archive": chosen}})

    def contents(self):
        names = {ns.name for ns in self.namespaces}
        return [content for content in self.api.list(CONTENT)
                if content["spec"]["volumeSnapshotRef"]["namespace"] in names]

    def data_of(self, claim, ns=None):
        return self.disks[(ns or self.ns).get(CLAIM, claim)["spec"]["volumeName"]]

    def write(self, claim, text):
        self.disks[self.ns.get(CLAIM, claim)["spec"]["volumeName"]] = text

    def work(self):
        while not self.done.is_set():
            try:
                self.step()
            except ApiError as error:
                if error.status not in (403, 404, 409):
                    self.problem = error
            except Exception as error:
                self.problem = error
                raise
            time.sleep(0.1)

    def step(self):
        for ns in self.namespaces:
            for claim in ns.list(CLAIM):
                self.serve_claim(ns, claim)
            for snapshot in ns.list(SNAPSHOT) if self.fault != "no controller" else []:
                self.serve_snapshot(ns, snapshot)
        for content in self.contents() if self.fault != "no sidecar" else []:
            self.serve_content(content)
        for name in list(self.disks):
            volume = self.api.get(VOLUME, name)
            if volume and (volume["status"]["phase"], "Delete") == (
                    "Released", volume["spec"]["persistentVolumeReclaimPolicy"]):
                self.api.delete(VOLUME, name)
                del self.disks[name]

    def finalize(self, item, finalizer, wanted):
        meta = item["metadata"]
        others = [name for name in meta.get("finalizers", []) if name != finalizer]
        if wanted != (finalizer in meta.get("finalizers", [])):
            self.api.patch(item["kind"], meta["name"], meta.get("namespace"), metadata={
                "finalizers": others + [finalizer] * wanted,
                "resourceVersion": meta["resourceVersion"]})

    def serve_claim(self, ns, claim):
        meta, spec = claim["metadata"], claim["spec"]
        name, data = f"pvc-{meta['uid']}", ""
        if "volumeName" in spec or name in self.disks or not meta.get("annotations", {}).get(
                "volume.kubernetes.io/storage-provisioner"):
            return
        if "dataSource" in spec:
            snapshot = ns.get(SNAPSHOT, spec["dataSource"]["name"])
            if not snapshot or is_deleted(snapshot) or not snapshot.get("status", {}).get(
                    "readyToUse"):
                return
            status = self.api.get(CONTENT, snapshot["status"]["boundVolumeSnapshotContentName"])[
                "status"]
            if status["snapshotHandle"] not in self.snapshots or (
                    size_of(spec) < status["restoreSize"]):
                return
            data = self.snapshots[status["snapshotHandle"]]
        ns.provide(claim)
        self.disks[name] = data

    def serve_snapshot(self, ns, snapshot):
        meta, source = snapshot["metadata"], snapshot["spec"]["source"]
        name = source.get("volumeSnapshotContentName", f"snapcontent-{meta['uid']}")
        content = self.api.get(CONTENT, name)
        claim = ns.get(CLAIM, source.get("persistentVolumeClaimName", "none"))
        if is_deleted(snapshot):
            return self.end_snapshot(ns, snapshot, content, claim)
        self.finalize(snapshot, BOUND, True)
        if claim and not content:
            self.finalize(claim, SOURCE, True)
            chosen = self.api.get(CLASS, snapshot["spec"]["volumeSnapshotClassName"])
            self.api.create(CONTENT, name, metadata={"finalizers": [KEPT]}, spec={
                "driver": chosen["driver"], "deletionPolicy": chosen["deletionPolicy"],
                "volumeSnapshotClassName": chosen["metadata"]["name"],
                "source": {"volumeHandle": claim["spec"]["volumeName"]},
                "volumeSnapshotRef": {key: meta[key] for key in ("namespace", "name", "uid")}})
        elif content:
            self.report(ns, snapshot, content, claim)

    def report(self, ns, snapshot, content, claim):
        state = content.get("status", {})
        status = {"boundVolumeSnapshotContentName": content["metadata"]["name"],
                  "readyToUse": False, **{key: state[key] for key in
                                          ("readyToUse", "error", "restoreSize") if key in state}}
        if "volumeSnapshotContentName" in snapshot["spec"]["source"]:
            if "volumeHandle" in content["spec"]["source"]:
                status = {"readyToUse": False, "error": {"message": "dynamically provisioned"}}
            elif "uid" not in content["spec"]["volumeSnapshotRef"]:
                self.api.patch(CONTENT, content["metadata"]["name"],
                               spec={"volumeSnapshotRef": {"uid": snapshot["metadata"]["uid"]}})
        if status != snapshot.get("status"):
            ns.patch(SNAPSHOT, snapshot["metadata"]["name"], status={"error": None, **status})
        elif claim and status["readyToUse"]:
            self.finalize(claim, SOURCE, False)

    def end_snapshot(self, ns, snapshot, content, claim):
        if any(other["status"]["phase"] == "Pending" and snapshot["metadata"]["name"] == other[
                "spec"].get("dataSource", {}).get("name") for other in ns.list(CLAIM)):
            return
        if claim:
            self.finalize(claim, SOURCE, False)
        if content:
            self.api.patch(CONTENT, content["metadata"]["name"],
                           metadata={"annotations": {BEING_DELETED: "yes"}})
            if content["spec"]["deletionPolicy"] == "Delete":
                return self.api.delete(CONTENT, content["metadata"]["name"])
        self.finalize(snapshot, BOUND, False)

    def serve_content(self, content):
        meta, source = content["metadata"], content["spec"]["source"]
        handle = source.get("snapshotHandle", f"snap-{meta['uid']}")
        if is_deleted(content):
            if BEING_DELETED in meta.get("annotations", {}):
                if content["spec"]["deletionPolicy"] == "Delete":
                    self.snapshots.pop(handle, None)
                self.finalize(content, KEPT, False)
        elif not content.get("status", {}).get("readyToUse"):
            if not self.fault and "volumeHandle" in source:
                self.snapshots[handle] = self.disks[source["volumeHandle"]]
            ready = not self.fault and handle in self.snapshots
            self.api.patch(CONTENT, meta["name"], metadata={"finalizers": [KEPT]}, status={
                "readyToUse": ready, "snapshotHandle": handle, "restoreSize": GIB,
                "error": None if ready else {"message": self.fault or "no such snapshot"}})
