"""Steps and checks for the tests of the quarantine and of `restore`."""

import json
import time
from datetime import datetime, timedelta, timezone

from support.cluster import wait_for

CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"
RECORD = "stranded/quarantine"


class Site:
    """One namespace, and the program pointed at it."""

    def __init__(self, stranded, ns):
        self.stranded, self.ns, self.api = stranded, ns, ns.api

    def clean(self, *targets, quarantine="0s", db="state.db", command=("clean", "--apply"),
              platforms=(), env=None, **volumes):
        """So that tests need not wait, `quarantine` also replaces what the records promise."""
        shorten_quarantines(self.ns, quarantine)
        policy = {"volumes": {"minAge": "0s", "quarantine": quarantine, **volumes},
                  "platforms": platforms}
        return self.stranded.json(
            *command, "-n", self.ns.name, *targets,
            "--config", self.stranded.write("policy.yaml", policy), "--db", db, env=env,
        )["actions"]

    def quarantine(self, *claims):
        """Deletes the claims by name, and gives their volumes' names once those are Released."""
        volumes = [self.ns.get(CLAIM, claim)["spec"]["volumeName"] for claim in claims]
        actions = self.clean(*(f"pvc/{claim}" for claim in claims), quarantine="7d")
        assert done(actions, "delete-volume") == set(claims), actions
        self.wait_released(*volumes)
        return volumes

    def quarantined(self, claim="data", **options):
        self.ns.claim(claim, **options)
        return self.quarantine(claim)[0]

    def released(self, claim="data", seen=False):
        """The volume of a claim with policy Retain, which its owner has deleted."""
        volume = self.ns.claim(claim, storage_class="retained")["spec"]["volumeName"]
        if seen:
            self.stranded.run("scan", "-n", self.ns.name, "--db", "state.db")
        self.ns.delete(CLAIM, claim)
        self.wait_released(volume)
        return volume

    def wait_released(self, *volumes):
        wait_for(lambda: all(
            self.api.get(VOLUME, volume)["status"]["phase"] == "Released" for volume in volumes
        ))

    def state(self, name):
        """The volume's reclaim policy, and whether it bears any mark of the quarantine."""
        volume = self.api.get(VOLUME, name)
        marks = [*volume["metadata"].get("annotations", {}), *volume["metadata"].get("labels", {})]
        return (volume["spec"]["persistentVolumeReclaimPolicy"],
                any(mark.startswith("stranded/") for mark in marks))

    def assert_held(self, actions, volume, held_by="may-be-wanted", reason=""):
        (purge,) = [a for a in actions if (a["action"], a["name"]) == ("purge-volume", volume)]
        assert purge["heldBy"] == held_by and reason in purge["reason"], purge
        assert self.state(volume) == ("Retain", True)
        return purge

    def assert_purged(self, actions, *volumes):
        assert done(actions, "purge-volume") == set(volumes), actions
        assert {self.state(volume) for volume in volumes} == {("Delete", False)}

    def restore(self, *args):
        (action,) = self.stranded.json("restore", *args)["actions"]
        return action["outcome"]

    def refusal(self, *args):
        return self.stranded.run("restore", *args, status=1).stderr

    def listed(self):
        entries = self.stranded.json("restore")["quarantine"]
        return {e["volume"]: e for e in entries if e["namespace"] == self.ns.name}

    def assert_restored(self, claim, volume, policy="Delete"):
        claim = self.ns.get(CLAIM, claim)
        assert (claim["status"]["phase"], claim["spec"]["volumeName"]) == ("Bound", volume)
        assert self.api.get(VOLUME, volume)["spec"]["claimRef"]["uid"] == claim["metadata"]["uid"]
        assert self.state(volume) == (policy, False)
        return claim

    def delete_namespace(self):
        self.api.delete("Namespace", self.ns.name)
        wait_for(lambda: not self.api.get("Namespace", self.ns.name), seconds=120)


def shorten_quarantines(ns, period):
    """As an administrator could, by editing each record. No configuration does this."""
    seconds = int(period[:-1]) * {"s": 1, "h": 3600, "d": 86400}[period[-1]]
    listed = ns.api.request("GET", "/api/v1/persistentvolumes?labelSelector=stranded/quarantined")
    for volume in json.loads(listed)["items"]:
        text = volume["metadata"].get("annotations", {}).get(RECORD, "")
        record = json.loads(text) if text.endswith("}") else {}
        if record.get("namespace") == ns.name and record.get("seconds", 0) > seconds:
            shorter = json.dumps({**record, "seconds": seconds, "pausedSeconds": 0})
            ns.api.patch(VOLUME, volume["metadata"]["name"],
                         metadata={"annotations": {RECORD: shorter}})


def done(actions, name):
    return {a["name"] for a in actions if (a["action"], a["outcome"]) == (name, "done")}


def let_pass(seconds):
    """Afterwards a clock that counts whole seconds has advanced by at least so many."""
    time.sleep(seconds + 0.05 - time.time() % 1)


def from_now(text):
    moment = datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")
    return moment - datetime.now(timezone.utc)


def days_from_now(text):
    return round(from_now(text) / timedelta(days=1))
