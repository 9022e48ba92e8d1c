import time

import pytest

from support.clock import clock_at
from support.mailbox import Mailbox
from support.product import RELEASE, Product
from support.relay import Relay
from support.schemas import valid_json
from support.site import Site
from support.snapshotter import Snapshotter, snapshot_kinds

DAY = 86400
USUAL = {"minAge": "0s", "grace": "0s", "notice": "2d", "quarantine": "7d", "delete": ["other"]}


class Job(Site):
    """A CronJob on a real control plane, with a clock that the test moves."""

    def __init__(self, stranded, ns, relay):
        super().__init__(stranded, ns)
        self.relay, self.now, self.settings = relay, int(time.time()), {}
        relay.clock = lambda: self.now
        stranded.env.update(relay.environment(stranded))
        self.opt_in(True)

    def opt_in(self, on):
        labels = {"stranded/clean": "enabled" if on else None}
        self.api.patch("Namespace", self.ns.name, metadata={"labels": labels})

    def run(self, *words, days=0, db="job.db", sections=None, status=0, **volumes):
        self.now += int(days * DAY)
        policy = {**self.settings, **(sections or {}), "volumes": {**USUAL, **volumes}}
        return valid_json(self.stranded, *(words or ("clean", "--apply")), "-n", self.ns.name,
                          "--config", self.stranded.write("job.yaml", policy), "--db", db,
                          env=clock_at(self.now), status=status)

    def does(self, *words, **options):
        report = self.run(*words, **options)
        return [action["action"] for action in report["actions"] if action["outcome"] == "done"]

    def days_until(self, action, limit=45, **options):
        """Runs daily, and gives the number of runs up to the one that does it."""
        return next((day for day in range(1, limit + 1)
                     if action in self.does(days=1, **options)), None)

    def deleted(self, name="data", claim=None, **options):
        """The volume of a claim that the job has just deleted."""
        volume = self.ns.claim(name, **(claim or {}))["spec"]["volumeName"]
        self.now = max(self.now, int(time.time()))
        assert self.days_until("delete-volume", **options) == 3
        self.wait_released(volume)
        self.run(**options)
        return volume

    def skipped(self, report, action):
        (found,) = [a for a in report["actions"] if a["action"] == action and a["heldBy"]]
        return found

    def finding(self, report, volume):
        (found,) = [finding for finding in report["findings"] if finding["name"] == volume]
        return found


@pytest.fixture
def job(tmp_path, ns, control_plane):
    with Relay(control_plane) as relay:
        yield Job(Product(tmp_path, RELEASE), ns, relay)


@pytest.fixture
def mailbox(job):
    with Mailbox() as server:
        job.settings["notify"] = {"mail": server.settings()}
        yield server


@pytest.fixture(scope="module")
def snapshot_api(cluster):
    with snapshot_kinds(cluster):
        yield


@pytest.fixture
def storage(snapshot_api, ns):
    with Snapshotter(ns) as snapshotter:
        snapshotter.choose_class()
        yield snapshotter
