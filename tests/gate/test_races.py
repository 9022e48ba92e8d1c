"""The cluster changes, or another run gets in, between a plan and its write."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.cluster import claim_spec, wait_for
from support.relay import HangUp, Relay
from support.stage import CLAIM, Stage, outcomes

MONTH = 30 * 86400
MANY = 11
# Moments of a run: just before the first request with this method and this in its path.
CLAIM_READ = "GET", "/persistentvolumeclaims/data"
CLAIM_PATCH = "PATCH", "/persistentvolumeclaims/data"
CLAIM_DELETE = "DELETE", "/persistentvolumeclaims/data"
VOLUME_READ = "GET", "/persistentvolumes/"
VOLUME_PATCH = "PATCH", "/persistentvolumes/"
SET_READ = "GET", "/statefulsets/db"
DRY_RUN = "PATCH", "/scale?dryRun=All"
SCALE = "PATCH", "/scale$"
POD_READ = "GET", "/pods/app"
RESIZE = "PATCH", "/resize"


def label(value):
    return " ".join(value) if isinstance(value, tuple) else None


@pytest.fixture
def stage(cluster, tmp_path):
    return Stage(cluster, tmp_path)


def at(request, moment):
    """A "$" stands for the end of the path."""
    return request.method == moment[0] and moment[1] in request.path + "$"


def answers(relay, moment):
    return [request.status for request in relay.requests if at(request, moment)]


@contextmanager
def interrupting(stage, moment, change):
    """A relay that calls `change` once, at that moment."""
    pending = [change]

    def before(request):
        if pending and at(request, moment):
            pending.pop()(stage)

    with Relay(stage.control_plane, before) as relay:
        yield relay
    assert not pending, f"the run never came to {moment}"


def mount(stage):
    stage.ns.create("Pod", "user", spec=stage.ns.pod_spec("data"))


def name_in_notebook(stage):
    stage.ns.notebook("lab", "data")


def keep(stage):
    stage.ns.patch(CLAIM, "data", metadata={"annotations": {"stranded/keep": "true"}})


def make_claim(stage):
    stage.ns.create(CLAIM, "data", spec=claim_spec())


def recreate(stage):
    stage.ns.delete(CLAIM, "data")
    wait_for(lambda: not stage.claim())
    make_claim(stage)


@pytest.mark.parametrize("moment, change, targets", [
    *((moment, change, []) for moment in (CLAIM_READ, VOLUME_PATCH)
      for change in (mount, name_in_notebook, keep)),
    (CLAIM_READ, mount, ["pvc/data"]),
    (VOLUME_PATCH, name_in_notebook, ["pvc/data"]),
    (CLAIM_DELETE, keep, []),
], ids=label)
def test_claim_that_is_wanted_again_stays(stage, moment, change, targets):
    stage.orphan()
    with interrupting(stage, moment, change) as relay:
        report = stage.apply(*targets, relay=relay)
    (deletion,) = [entry for entry in report["actions"] if entry["action"] == "delete-volume"]
    assert (deletion["outcome"], deletion["heldBy"]) == ("skipped", "re-check")
    assert answers(relay, CLAIM_DELETE) == ([409] if moment == CLAIM_DELETE else [])
    assert bool(relay.writes()) == (moment != CLAIM_READ)
    stage.assert_bound()


def many_orphans(stage):
    """Enough to go together. Gives the names of those that come before "data"."""
    names = [f"a{number}" for number in range(MANY - 1)]
    for name in names:
        stage.ns.create(CLAIM, name, spec=claim_spec())
    stage.orphan()
    wait_for(lambda: all(claim["status"]["phase"] == "Bound" for claim in stage.ns.list(CLAIM)))
    return names


def deletions(report):
    return {entry["name"]: entry["outcome"] for entry in report["actions"]
            if entry["action"] == "delete-volume"}


def take_retain_back(stage):
    stage.ns.api.patch("PersistentVolume", stage.volume_name,
                       spec={"persistentVolumeReclaimPolicy": "Delete"})


@pytest.mark.parametrize("change", [mount, name_in_notebook, keep, take_retain_back])
def test_of_claims_that_go_together_only_the_one_that_is_wanted_again_stays(stage, change):
    def after(request):
        if at(request, VOLUME_PATCH) and answers(relay, VOLUME_PATCH) == [200] * MANY and pending:
            pending.pop()(stage)

    pending = [change]
    others = many_orphans(stage)
    with Relay(stage.control_plane, after=after) as relay:
        report = stage.apply(relay=relay)
    assert not pending
    assert deletions(report) == {**dict.fromkeys(others, "done"), "data": "skipped"}
    stage.assert_bound()


def test_claims_that_go_together_share_a_look_and_do_not_wait_for_each_other(stage):
    def before(request):
        if request.method == "DELETE":
            all_sent.wait(30)

    all_sent = threading.Barrier(MANY)
    many_orphans(stage)
    with Relay(stage.control_plane, before) as relay:
        assert outcomes(stage.apply(relay=relay), "delete-volume") == ["done"] * MANY
    moments = {"safe": VOLUME_PATCH, "look": ("GET", f"/{stage.ns.name}/pods?"),
               "read": VOLUME_READ, "delete": ("DELETE", "/")}
    order = [name for request in relay.requests for name, moment in moments.items()
             if at(request, moment)]
    wanted = ["safe", "look", *["read"] * MANY, *["delete"] * MANY]
    assert order[:order.index("delete") + MANY][-len(wanted):] == wanted


@pytest.mark.parametrize("change", [mount, take_retain_back])
def test_a_slow_answer_about_one_claim_leaves_no_other_with_an_old_check(stage, change):
    def after(request):
        if at(request, VOLUME_READ) and answers(relay, VOLUME_READ) == [200] * 2 * MANY and pending:
            pending.pop()(stage)
            time.sleep(1.5)

    pending = [change]
    others = many_orphans(stage)
    with Relay(stage.control_plane, after=after) as relay:
        report = stage.apply(relay=relay)
    assert deletions(report) == {**dict.fromkeys(others, "done"), "data": "skipped"}
    stage.assert_bound()


def test_a_killed_run_leaves_no_intent_for_a_claim_that_it_had_not_touched(stage):
    def after(request):
        if at(request, VOLUME_PATCH):
            process.kill()

    many_orphans(stage)
    with Relay(stage.control_plane, after=after) as relay:
        process = stage.product.start(*stage.command(), env=relay.environment(stage.product))
        process.wait(300)
    journal = stage.product.json("history", "--db", "state.db")
    assert outcomes(journal, "delete-volume") == ["intended"]


def test_of_a_few_claims_each_has_a_look_of_its_own(stage):
    stage.ns.claim("a")
    stage.orphan()
    with interrupting(stage, ("DELETE", "/persistentvolumeclaims/a"), mount) as relay:
        assert deletions(stage.apply(relay=relay)) == {"a": "done", "data": "skipped"}
    stage.assert_bound()


@pytest.mark.parametrize("moment, count", [(VOLUME_PATCH, 3), (VOLUME_READ, 2 * MANY)], ids=label)
def test_sigterm_undoes_all_the_claims_that_were_going_together(stage, moment, count):
    def after(request):
        if at(request, moment) and answers(relay, moment) == [200] * count and pending:
            pending.pop()
            process.terminate()

    pending = [True]
    many_orphans(stage)
    with Relay(stage.control_plane, after=after) as relay:
        process = stage.product.start(*stage.command(), "-o", "json", stdout=subprocess.PIPE,
                                      env=relay.environment(stage.product))
        report = json.loads(process.communicate(timeout=300)[0])
    assert outcomes(report, "delete-volume") == ["skipped"] * MANY
    for claim in stage.ns.list(CLAIM):
        stage.volume_name = claim["spec"]["volumeName"]
        assert stage.protection() == ("Delete", None)
        assert "deletionTimestamp" not in claim["metadata"]


def test_claim_stays_if_retain_is_taken_back_during_the_second_look(stage):
    def before(request):
        if answers(relay, VOLUME_PATCH) and "/pods?" in request.path:
            take_retain_back(stage)

    stage.orphan()
    with Relay(stage.control_plane, before) as relay:
        assert outcomes(stage.apply("pvc/data", relay=relay), "delete-volume") == ["skipped"]
    stage.assert_bound()


@pytest.mark.parametrize("moment, policies", [
    (CLAIM_READ, ("Delete", None)),
    (VOLUME_PATCH, ("Delete", None)),
    # Whoever deleted it, a volume that is Released keeps the quarantine that it has.
    (CLAIM_DELETE, ("Retain", "Delete")),
], ids=["read", "patch", "delete"])
def test_new_claim_of_the_same_name_stays(stage, moment, policies):
    def change(stage):
        recreate(stage)
        stage.wait_released()

    stage.orphan()
    with interrupting(stage, moment, change) as relay:
        assert outcomes(stage.apply("pvc/data", relay=relay), "delete-volume") == ["skipped"]
    metadata = stage.claim()["metadata"]
    assert metadata["uid"] != stage.uid and "deletionTimestamp" not in metadata
    assert not any(key.startswith("stranded/") for key in metadata.get("annotations", {}))
    assert stage.protection() == policies


def schedule(stage):
    room = {"cpu": "8"}
    stage.ns.api.patch(
        "Node", f"{stage.ns.name}/status", status={"capacity": room, "allocatable": room}
    )
    wait_for(lambda: stage.ns.get("Pod", "db-1")["spec"].get("nodeName"))


def scale_further(stage):
    stage.ns.scale("db", 3)


@pytest.mark.parametrize("moment, change, count", [
    (SET_READ, schedule, 2), (DRY_RUN, schedule, 2),
    (SET_READ, scale_further, 3), (DRY_RUN, scale_further, 3), (SCALE, scale_further, 3),
], ids=label)
def test_scale_out_that_changed_is_not_reverted(stage, moment, change, count):
    stage.stuck_set()
    with interrupting(stage, moment, change) as relay:
        assert outcomes(stage.apply(relay=relay), "revert-scale-out") == ["skipped"]
    assert answers(relay, SCALE) == ([409] if moment == SCALE else [])
    assert (stage.replicas(), stage.events("ScaleOutReverted")) == (count, [])


@pytest.mark.parametrize("moment", [POD_READ, RESIZE], ids=label)
def test_resize_that_changed_is_not_reverted(stage, moment):
    stage.stuck_resize()
    with interrupting(stage, moment, lambda _: stage.resize("2")) as relay:
        assert outcomes(stage.apply(relay=relay), "revert-resize") == ["skipped"]
    assert stage.cpu() == "2"


def keep_volume(stage):
    stage.ns.api.patch(
        "PersistentVolume", stage.volume_name, metadata={"annotations": {"stranded/keep": "true"}}
    )


def restore(stage):
    stage.product.run("restore", stage.ns / "data")


@pytest.mark.parametrize("moment, change", [
    (VOLUME_READ, name_in_notebook), (VOLUME_READ, make_claim),
    (VOLUME_PATCH, keep_volume), (VOLUME_PATCH, restore),
], ids=label)
def test_volume_that_is_wanted_again_is_not_purged(stage, moment, change):
    stage.deleted()
    with interrupting(stage, moment, change) as relay:
        report = stage.apply(relay=relay, quarantine="0s")
    assert outcomes(report, "purge-volume") == ["skipped"]
    assert not [write for write in relay.writes() if write.status == 200
                and b"persistentVolumeReclaimPolicy" in write.body]
    stage.assert_safe()


def has_ended_or_opened(process, path):
    with suppress(FileNotFoundError):
        return process.poll() is not None or any(
            descriptor.resolve() == path.resolve()
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir()
        )


def test_second_run_on_one_database_waits_and_finds_nothing_to_do(stage):
    stage.stuck_set()
    stage.orphan()
    started = []

    def start_second(stage):
        started.append(stage.product.start(
            *stage.command(), "-o", "json", env=other.environment(stage.product),
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        ))
        wait_for(lambda: has_ended_or_opened(started[0], stage.product.home / "state.db"))

    with Relay(stage.control_plane) as other:
        with interrupting(stage, CLAIM_PATCH, start_second) as relay:
            first = stage.apply(relay=relay)
        output, complaint = started[0].communicate(timeout=300)
    # On a slow machine it tires of waiting.
    if started[0].returncode:
        assert started[0].returncode == 1 and "another run is using it" in complaint
    second = json.loads(output or '{"actions": []}')
    for action in ("warn-volume", "delete-volume", "revert-scale-out"):
        assert (outcomes(first, action), outcomes(second, action)) == (["done"], [])
    assert [answers(other, moment) for moment in (CLAIM_PATCH, CLAIM_DELETE, SCALE)] == [[]] * 3
    stage.assert_quarantined()


@pytest.mark.parametrize("moment, action, event", [
    (CLAIM_READ, "delete-volume", "ClaimDeleted"),
    (VOLUME_PATCH, "delete-volume", "ClaimDeleted"),
    (CLAIM_DELETE, "delete-volume", "ClaimDeleted"),
    (DRY_RUN, "revert-scale-out", "ScaleOutReverted"),
    (SCALE, "revert-scale-out", "ScaleOutReverted"),
], ids=label)
def test_run_overtaken_by_one_on_another_database_does_not_act(stage, moment, action, event):
    def overtake(stage):
        assert outcomes(stage.apply(db="other.db"), action) == ["done"]

    if action == "delete-volume":
        stage.orphan()
    else:
        stage.stuck_set(["state.db", "other.db"])
    with interrupting(stage, moment, overtake) as relay:
        assert outcomes(stage.apply(relay=relay), action) == ["skipped"]
    assert 200 not in answers(relay, CLAIM_DELETE) + answers(relay, SCALE)
    assert len(stage.events(event)) == 1
    if action == "delete-volume":
        stage.assert_quarantined()
    else:
        assert stage.replicas() == 1


def cancel_from_another_database(stage, relay=None):
    report = stage.apply(db="other.db", opted_in=False, relay=relay)
    return outcomes(report, "cancel-quarantine")


def test_cancelled_quarantine_makes_the_delete_fail(stage):
    def cancel(stage):
        assert cancel_from_another_database(stage) == ["done"]
        stage.assert_bound()

    stage.orphan()
    with interrupting(stage, CLAIM_DELETE, cancel) as relay:
        assert outcomes(stage.apply("pvc/data", relay=relay), "delete-volume") == ["skipped"]
    assert answers(relay, CLAIM_DELETE) == [409]
    stage.assert_bound()


@pytest.mark.parametrize("moment", [CLAIM_PATCH, VOLUME_PATCH], ids=label)
def test_deletion_makes_the_cancelling_of_its_quarantine_fail(stage, moment):
    def delete(stage):
        assert outcomes(stage.apply("pvc/data"), "delete-volume") == ["done"]

    def leave_half_done(_):
        process.kill()
        raise HangUp

    stage.orphan()
    with interrupting(stage, CLAIM_DELETE, leave_half_done) as relay:
        process = stage.product.start(
            *stage.command("pvc/data"), env=relay.environment(stage.product)
        )
        process.wait(300)
    with interrupting(stage, moment, delete) as relay:
        assert cancel_from_another_database(stage, relay) == ["skipped"]
    stage.assert_quarantined()


@pytest.mark.parametrize("skew, complaint", [
    (MONTH, "behind the server's"), (-MONTH, "ahead of the server's"),
    (420, "behind the server's"), (None, "no Date header"),
])
def test_clock_that_disagrees_with_the_server_stops_every_write(stage, skew, complaint):
    stage.orphan()
    with Relay(stage.control_plane, skew=skew) as relay:
        env = relay.environment(stage.product)
        for targets in [], ["pvc/data"]:
            done = stage.product.run(*stage.command(*targets), env=env, status=1)
            assert complaint in done.stderr
        assert relay.writes() == []
        relay.skew = 120
        assert outcomes(stage.apply(relay=relay), "delete-volume") == ["done"]


def test_clock_that_disagrees_with_the_server_stops_a_restore(stage):
    stage.deleted()
    with Relay(stage.control_plane, skew=MONTH) as relay:
        env = relay.environment(stage.product)
        done = stage.product.run("restore", stage.ns / "data", env=env, status=1)
    assert "refusing to act" in done.stderr and relay.writes() == []


def test_clock_that_jumps_during_a_run_stops_the_next_action(stage):
    stage.orphan()
    with interrupting(stage, CLAIM_PATCH, lambda _: setattr(relay, "skew", -MONTH)) as relay:
        done = stage.product.run(*stage.command(), env=relay.environment(stage.product), status=1)
    assert "refusing to act" in done.stderr
    assert answers(relay, VOLUME_PATCH) + answers(relay, CLAIM_DELETE) == []
    stage.assert_bound()
