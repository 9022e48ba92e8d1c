"""Each write of an archive's life fails in turn, or is the last before a kill."""

import itertools
import random
import subprocess

import pytest

from support.clock import clock_at
from support.cluster import wait_for
from support.product import EXHAUSTIVE, SEED
from support.relay import HangUp, lost_answer, refusal
from support.site import CLAIM
from support.snapshotter import SNAPSHOT

FAULTS = {"refused": refusal(500, "InternalError"), "lost": lost_answer, "killed": None}
WRITES = {"archive": 7, "restore": 9, "expire": 2}
CASES = [(step, write, fault) for step, count in WRITES.items()
         for write, fault in itertools.product(range(count), FAULTS)]


def spoil(job, words, write, fault):
    """Runs the command, and says whether it came as far as that write."""
    config = job.stranded.write("faulty.yaml", {"volumes": {"minAge": "0s", "archive": "365d"}})
    writes, usual, hit = itertools.count(), job.relay.answer, []

    def answer(handler, request):
        if not request.writes or next(writes) != write:
            return usual(handler, request)
        hit.append(request)
        if FAULTS[fault]:
            return FAULTS[fault](handler, request)
        handler.ask_server(request)
        process.kill()
        raise HangUp

    job.relay.answer = answer
    process = job.stranded.start(*words, "-n", job.ns.name, "--config", config, "--db", "job.db",
                                 env=clock_at(job.now), stdout=subprocess.DEVNULL)
    process.wait()
    job.relay.answer = usual
    return bool(hit)


@pytest.mark.parametrize("step, write, fault", CASES if EXHAUSTIVE else sorted(
    random.Random(SEED).sample(CASES, 8)))
def test_the_data_survives_and_the_next_runs_finish(job, ns, storage, step, write, fault):
    def run(name, *words):
        assert name != step or spoil(job, words, write, fault)
        job.run(archive="365d")
        job.stranded.run(*words, "-n", ns.name, "--config", "job.yaml", "--db", "job.db",
                         env=clock_at(job.now), status=None)
        job.run(archive="365d")

    job.opt_in(False)
    volume = ns.claim("data")["spec"]["volumeName"]
    storage.write("data", "thesis")
    run("archive", "clean", "--apply", "pvc/data")
    job.wait_released(volume)
    assert job.days_until("purge-volume", limit=9)
    wait_for(lambda: not storage.disks and not ns.list(SNAPSHOT))
    assert list(storage.snapshots.values()) == ["thesis"]

    run("restore", "restore", "data")
    ns.wait_bound("data")
    job.run()
    wait_for(lambda: len(storage.contents()) == 1 and not ns.list(SNAPSHOT))
    assert storage.data_of("data") == "thesis" and list(storage.snapshots.values()) == ["thesis"]

    run("expire", "purge", "--apply", "data")
    wait_for(lambda: not storage.snapshots and not storage.contents())
    assert ns.get(CLAIM, "data") and storage.data_of("data") == "thesis"
