"""SIGKILL before and after each write of each action: the data is safe, and the next run tidies up.

A story arranges a namespace, yields the command to kill, and then does and checks what follows.
"""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support.cluster import claim_spec, wait_for
from support.product import EXHAUSTIVE, RELEASE
from support.relay import HangUp, Relay
from support.site import Site
from support.stage import CLAIM, Stage, annotations, outcomes


def run(stage, command, kill_at=None, guarded=True):
    """Gives the writes that the command began. `kill_at` is ("before" or "after", their count)."""
    def hook(side):
        def call(request):
            if request.writes and guarded and stage.volume_name:
                stage.assert_safe()
            if request.writes and (side, len(relay.writes())) == kill_at:
                process.kill()
                raise HangUp
        return call

    with Relay(stage.control_plane, hook("before"), hook("after")) as relay:
        process = stage.product.start(
            *command, env=relay.environment(stage.product),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        )
        output, _ = process.communicate(timeout=300)
    # A restore makes one write less when the controller binds the claim without being nudged.
    sent = b"".join(write.body or b"" for write in relay.writes())
    unnudged = b"VolumeRestored" in sent and b"stranded/restored-at" not in sent
    killed = kill_at and not (unnudged and len(relay.writes()) == kill_at[1] - 1)
    assert process.returncode == (-signal.SIGKILL if killed else 0), output
    if guarded and stage.volume_name:
        stage.assert_safe()
    return relay.writes()


def journal(stage, action):
    return outcomes(stage.product.json("history", "--db", "state.db"), action)


def await_deletion(stage):
    """If the claim was deleted, lets the controllers finish that."""
    claim = stage.claim()
    if not claim or "deletionTimestamp" in claim["metadata"]:
        stage.wait_released()
        return True


def warn(stage):
    stage.orphan()
    command = stage.command(notice="1h")
    yield command
    run(stage, command)
    mark = annotations(stage.claim())["stranded/delete-after"]
    assert any(mark in event["message"] for event in stage.events("DeletionScheduled"))
    assert run(stage, command) == []
    stage.assert_bound()


def warn_and_delete(stage):
    stage.orphan()
    yield stage.command()
    await_deletion(stage)
    run(stage, stage.command())
    stage.assert_quarantined()
    assert journal(stage, "delete-volume").count("done") == 1


def delete_by_name(stage):
    """The next run has lost the database and may not delete, so it undoes what is half done."""
    stage.orphan()
    yield stage.command("pvc/data", opted_in=False)
    deleted = await_deletion(stage)
    run(stage, stage.command(db="new.db", opted_in=False))
    if deleted:
        stage.assert_quarantined()
        assert "stranded/released-at" in annotations(stage.volume())
    else:
        stage.assert_bound()


def apply_plan(stage):
    """Running it again finishes the plan, and still leaves what the plan did not have."""
    stage.orphan()
    command = stage.command()
    plan = stage.product.json(*(word for word in command if word != "--apply"))
    stage.ns.claim("unreviewed")
    command += ["--plan", stage.product.write("plan.json", plan)]
    yield command
    await_deletion(stage)
    run(stage, command)
    stage.assert_quarantined()
    assert journal(stage, "delete-volume").count("done") == 1
    unreviewed = stage.ns.get(CLAIM, "unreviewed")
    assert "deletionTimestamp" not in unreviewed["metadata"]
    assert "stranded/delete-after" not in annotations(unreviewed)


def delete_from_file(stage):
    """The next run deletes nothing, so each claim ends up in quarantine or as it began."""
    site = Site(stage.product, stage.ns)
    stage.orphan()
    volumes = {"data": stage.volume_name, "more": stage.ns.claim("more")["spec"]["volumeName"]}
    yield stage.command("-f", stage.product.write("names", "data\nmore\n"), opted_in=False)
    kept = {claim["metadata"]["name"] for claim in stage.ns.list(CLAIM)
            if "deletionTimestamp" not in claim["metadata"]}
    site.wait_released(*(volumes[name] for name in volumes.keys() - kept))
    run(stage, stage.command(opted_in=False))
    for name, volume in volumes.items():
        assert site.state(volume) == (("Delete", False) if name in kept else ("Retain", True))
    assert journal(stage, "delete-volume").count("done") == len(volumes) - len(kept)


def cancel_quarantine(stage):
    stage.orphan()
    run(stage, stage.command("pvc/data"), ("after", 1))
    assert stage.protection() == ("Retain", "Delete")
    yield stage.command(opted_in=False)
    run(stage, stage.command(opted_in=False))
    stage.assert_bound()


def hold_quarantine(stage):
    stage.deleted()
    stage.ns.notebook("lab", "data")
    yield stage.command()
    stage.ns.delete("Notebook", "lab")
    assert outcomes(stage.apply(), "start-quarantine") == ["done"]
    stage.assert_quarantined()


def start_quarantine(stage):
    stage.deleted()
    stage.ns.api.patch("PersistentVolume", stage.volume_name,
                       metadata={"annotations": {"stranded/released-at": None}})
    yield stage.command()
    began = annotations(stage.volume()).get("stranded/released-at")
    assert bool(run(stage, stage.command())) == (began is None)
    assert began in (None, annotations(stage.volume())["stranded/released-at"])
    stage.assert_quarantined()


def purge(stage):
    stage.deleted()
    run(stage, stage.command())
    stage.assert_quarantined()
    command = stage.command(quarantine="0s")
    yield command
    assert stage.protection() in [("Retain", "Delete"), ("Delete", None)]
    run(stage, command, guarded=False)
    assert stage.protection() == ("Delete", None)
    assert journal(stage, "purge-volume").count("done") == 1


def purge_early(stage):
    stage.deleted()
    command = ["purge", "--apply", "--db", "state.db", "-n", stage.ns.name, "data"]
    yield command
    if stage.protection() == ("Retain", "Delete"):
        run(stage, command, guarded=False)
    run(stage, stage.command(), guarded=False)
    assert stage.protection() == ("Delete", None)
    assert journal(stage, "purge-volume").count("done") == 1


def quarantine_released(stage):
    """Its warning too."""
    site = Site(stage.product, stage.ns)
    volume = site.released(seen=True)
    command = stage.command(purgeRetained=True)
    yield command
    assert site.state(volume)[0] == "Retain"
    run(stage, command)
    assert site.state(volume) == ("Retain", True) and site.listed()[volume]["purgeAt"]
    assert journal(stage, "quarantine-volume").count("done") == 1


def restore_released(stage):
    site = Site(stage.product, stage.ns)
    volume = site.released()
    command = ["restore", stage.ns / "again", "--volume", volume]
    yield command
    run(stage, stage.command(purgeRetained=site.state(volume)[1], quarantine="0s"))
    run(stage, command)
    site.assert_restored("again", volume, "Retain")


def revert_scale_out(stage):
    stage.stuck_set()
    yield stage.command()
    reverted = stage.replicas() == 1
    assert bool(run(stage, stage.command())) != reverted
    assert stage.replicas() == 1
    assert journal(stage, "revert-scale-out").count("done") == 1


def revert_resize(stage):
    stage.stuck_resize()
    yield stage.command()
    reverted = stage.cpu() == "1"
    if reverted:
        # As its kubelet would.
        stage.set_resize_conditions(None)
    assert bool(run(stage, stage.command())) != reverted
    assert stage.cpu() == "1"
    assert journal(stage, "revert-resize").count("done") == 1


def restore(stage):
    stage.deleted()
    command = ["restore", stage.ns / "data"]
    yield command
    run(stage, command)
    stage.assert_bound()
    assert "stranded/keep-until" in annotations(stage.claim())


def restore_then_clean(stage):
    """Once a restore has written anything, not even a quarantine that is over costs the data."""
    stage.deleted()
    command = ["restore", stage.ns / "data"]
    yield command
    begun = stage.claim() or "stranded/restoring" in annotations(stage.volume())
    made = stage.claim()
    run(stage, stage.command(quarantine="0s" if begun else "1h"))
    if not made:
        assert stage.protection() == ("Retain", "Delete")
        run(stage, command)
    stage.assert_bound()


def restore_for_owner(stage):
    """The quarantine is over, so only the owner's claim stands between the data and the purge."""
    stage.deleted()
    stage.ns.create(CLAIM, "data", spec={**claim_spec(), "volumeName": stage.volume_name})
    command = stage.command(quarantine="0s")
    yield command
    run(stage, command)
    wait_for(lambda: stage.claim()["status"]["phase"] == "Bound")
    run(stage, command)
    stage.assert_bound()
    assert "stranded/keep-until" in annotations(stage.claim())


@pytest.mark.parametrize("story", [
    warn_and_delete, cancel_quarantine, purge, revert_scale_out, restore, quarantine_released,
    restore_for_owner,
    *(pytest.param(story, marks=pytest.mark.slow) for story in (
        warn, delete_by_name, start_quarantine, hold_quarantine, revert_resize, restore_then_clean,
        restore_released, purge_early, apply_plan, delete_from_file)),
])
def test_next_run_finishes_or_undoes_a_killed_one(cluster, tmp_path, record_property, story):
    def play(kill_at):
        # The sanitizers report little of a process that is killed, and there are many runs.
        stage = Stage(cluster, tmp_path, RELEASE)
        with contextmanager(story)(stage) as command:
            return run(stage, command, kill_at, guarded=story not in (purge, purge_early))

    # A write that lost to a controller's, and was sent again, is not one that every run makes.
    writes = [write for write in play(None) if write.status != 409]
    assert writes[-1].path.endswith("/events") and len(writes) > 1
    points = [(side, n + 1) for n in range(len(writes)) for side in ("before", "after")]
    if not EXHAUSTIVE:
        # Before a write, the cluster is as after the previous one; the last is only an Event.
        points = points[:1] + points[1:-1:2]
    record_property("kill_points", len(points))
    with ThreadPoolExecutor(4) as pool:
        plays = {point: pool.submit(play, point) for point in points}
    for (side, number), played in plays.items():
        if played.exception():
            write = writes[number - 1]
            raise AssertionError(
                f"killed {side} write {number}, {write.method} {write.path}"
            ) from played.exception()
