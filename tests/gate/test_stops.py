"""`clean --apply` when it is told to stop, or its machine fails it: the journal stays right."""

import json
import os
import resource
import signal
import subprocess

import pytest

from support.cluster import wait_for
from support.relay import HangUp, Relay
from support.stage import Stage, outcomes


@pytest.fixture
def stage(cluster, tmp_path):
    stage = Stage(cluster, tmp_path)
    stage.orphan()
    return stage


def log(stage):
    return stage.product.home / "messages"


def disturbed(stage, method, disturb, stdout=subprocess.PIPE, **popen):
    """Calls `disturb` with the process, once its first request with that method went through."""
    def after(request):
        if request is next((r for r in relay.requests if r.method == method), None):
            disturb(process)

    with Relay(stage.control_plane, after=after) as relay, open(log(stage), "w") as messages:
        process = stage.product.start(
            *stage.command("pvc/data", "pvc/more"), "-o", "json", text=True,
            env=relay.environment(stage.product), stdout=stdout, stderr=messages, **popen)
        output, _ = process.communicate(timeout=300)
    return process.returncode, output, log(stage).read_text()


def journal(stage):
    return outcomes(stage.product.json("history", "--db", "state.db"), "delete-volume")[::-1]


def terminate(stage, process):
    process.terminate()
    wait_for(lambda: "SIGTERM: stopping" in log(stage).read_text())


@pytest.mark.parametrize("method, outcome", [("PATCH", "skipped"), ("DELETE", "done")])
def test_sigterm_ends_the_action_in_hand_and_begins_no_other(stage, method, outcome):
    stage.ns.claim("more")
    status, output, messages = disturbed(stage, method, lambda process: terminate(stage, process))
    assert status == -signal.SIGTERM and "was not begun" in messages
    assert outcomes(json.loads(output), "delete-volume") == [outcome, "planned"]
    assert journal(stage) == [outcome]
    if outcome == "done":
        stage.assert_quarantined()
        assert stage.events("ClaimDeleted")
    else:
        stage.assert_bound()
    assert outcomes(stage.apply("pvc/more"), "delete-volume") == ["done"]


def test_a_second_sigterm_does_not_wait_for_the_answer(stage):
    def terminate_twice(process):
        terminate(stage, process)
        process.terminate()
        process.wait(60)
        raise HangUp

    status, output, messages = disturbed(stage, "DELETE", terminate_twice)
    assert (status, output) == (-signal.SIGTERM, "")
    assert journal(stage) == ["intended"]
    stage.assert_quarantined()
    stage.apply()
    assert journal(stage) == ["done"]


def test_nothing_is_changed_once_the_journal_has_no_room(stage):
    def fill_disk(process):
        # Small answers still fit their temporary files.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))

    stage.ns.claim("more")
    status, output, messages = disturbed(
        stage, "DELETE", fill_disk,
        preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    assert (status, output) == (1, "")
    assert 'state.db: delete-volume of data ended as "done"' in messages and "room" in messages
    assert "deletionTimestamp" not in stage.ns.get("PersistentVolumeClaim", "more")["metadata"]
    stage.assert_quarantined()
    assert outcomes(stage.apply("pvc/more"), "delete-volume") == ["done"]
    assert journal(stage) == ["done", "done"]


def test_a_reader_that_went_away_is_told_where_the_actions_are(stage):
    reading, writing = os.pipe()
    status, _, messages = disturbed(stage, "DELETE", lambda _: os.close(reading), stdout=writing)
    os.close(writing)
    assert status == 1 and "Broken pipe; stranded history lists what was done" in messages
    assert journal(stage) == ["done"]


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_a_write_whose_connection_is_lost_is_not_sent_again(stage, method):
    def hang_up(request):
        if request.method == method:
            raise HangUp

    with Relay(stage.control_plane, after=hang_up) as relay:
        report = stage.product.json(*stage.command("pvc/data"),
                                    env=relay.environment(stage.product), status=1)
    sent = [(request.path, request.body) for request in relay.requests if request.method == method]
    assert sent and len(sent) == len(set(sent))
    assert "connection was lost" in json.dumps(report["actions"])
