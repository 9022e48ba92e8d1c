"""How much of a university's waste is shown and reached."""

import json
import shlex

from support import university
from support.clock import clock_at
from support.site import CLAIM, VOLUME
from support.snapshotter import SNAPSHOT
from support.university import LEAVER, PINNED, UNDATED, WANTED, WASTE

POLICY = {"dormantAfter": "180d", "archive": "365d", "delete": ["workspace", "other"],
          "grace": "14d"}


def test_all_waste_that_no_pod_pins_is_reached_and_nothing_wanted_is_due(job, ns, storage):
    university.stage(job)
    first = job.run("scan", grace="14d")
    assert {f["name"] for f in first["findings"] if f["kind"] != VOLUME} == {
        *WASTE, *PINNED, "before"}
    whole = job.stranded.json("scan", "--db", "all.db", env=clock_at(job.now + 15 * 86400),
                              status=None)
    (available,) = whole.findings("available-volume", name=ns.name)

    job.run("retire", "--apply", "deploy/parked", **POLICY)
    job.run("retire", "--apply", "--contacts", job.stranded.write("left", LEAVER), **POLICY)
    job.run("clean", "--apply", "volumesnapshot/before", **POLICY)
    job.api.patch(VOLUME, ns.name, **json.loads(shlex.split(available["advice"])[-1]))
    job.wait_released(ns.name)
    assert job.does("clean", "--apply", "-n", "default", f"pv/{ns.name}") == ["quarantine-volume"]
    for _ in range(16):
        report = job.run(days=1, **POLICY)
        assert not any(report.volume(ns / name)["dueAt"] for name in {*WANTED, *PINNED})
    assert {claim["metadata"]["name"] for claim in ns.list(CLAIM)} == {*WANTED, *PINNED}
    assert len(storage.snapshots) == len({*WASTE, *UNDATED}) and not ns.list(SNAPSHOT)
    job.api.delete(VOLUME, ns.name)
