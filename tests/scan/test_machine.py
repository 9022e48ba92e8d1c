"""Faults of the machine: a clear message, no half snapshot, no history lost, a normal next run."""

import json
import os
import random
import shutil
import re
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager

import pytest

from support.clock import short_waits
from support.fake_server import Answer, FakeServer
from support.objects import claim, day, notebook, pod, refusal, scan_arguments
from support.product import CHECKED, RELEASE, Product, Report

PAGE = 4096
PODS = "/api/v1/pods"
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
# The folder `disk` becomes a file system with so many bytes free, for one run.
ON_A_SMALL_DISK = """
mv disk kept && mkdir disk && mount -t tmpfs tmpfs disk && cp -a kept/. disk
size=$(($(du -s -B1 disk | cut -f1) + {room}))
mount --options-mode ignore -o remount,size=$size,{mode} disk
{program} "$@" || status=$?
rm -r kept && cp -a disk kept && umount disk && rmdir disk && mv kept disk
exit ${{status:-0}}
"""


def objects(on):
    """Each day other claims are in use, so that every scan has much to store."""
    claims = [claim(f"ml/data-{number}") for number in range(150)]
    pods = [pod(f"ml/job-{number}", f"data-{number}") for number in range(on, 150, 3)]
    return [*claims, *pods, claim("ml/home"), notebook("ml/lab", "home")]


class History:
    """A database with one snapshot; `call` adds the second, and `states` has both outcomes."""

    def __init__(self, home):
        self.product = Product(home, RELEASE)
        self.file = home / "disk/state.db"
        self.file.parent.mkdir()
        self.db = ["--db", "disk/state.db"]
        self.product.run(*scan_arguments(self.product, *objects(0)), *self.db)
        self.original, self.states = self.file.read_bytes(), {self.content(): "before"}
        self.call = [*scan_arguments(self.product, *objects(1), on=1), *self.db]
        self.report = self.product.json(*self.call)
        self.states[self.content()] = "after"
        self.put_back()

    def put_back(self):
        self.file.write_bytes(self.original)

    def content(self):
        with closing(sqlite3.connect(self.file)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return "\n".join(connection.iterdump())

    def state(self):
        """The program opens the file first, so that any recovery is its own."""
        self.product.run("history", *self.db)
        return self.states.get(self.content(), "half a snapshot")

    def assert_next_run_is_normal(self):
        assert self.state() == "before"
        assert self.product.json(*self.call) == self.report


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.fixture(scope="module")
def namespaces():
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("NOT TESTED ON A FULL DISK OR AS PROCESS 1: user namespaces are not allowed")


@pytest.fixture
def small_disk(tmp_path, namespaces):
    """Gives the program as it runs with `room` bytes free in the folder `disk`."""
    def make(room, mode="rw"):
        product = Product(tmp_path, tmp_path / "confined")
        product.write("inside", ON_A_SMALL_DISK.format(room=room, mode=mode, program=CHECKED))
        confined = f'#!/bin/sh\nexec {" ".join(UNSHARE[:4])} sh -e inside "$@"\n'
        product.write("confined", confined).chmod(0o755)
        return product

    return make


@pytest.fixture
def server(stranded):
    with FakeServer() as fake:
        fake.page_size = 500
        fake.add("v1", "Namespace", {"metadata": {"name": "ml", "uid": "uid-ml"}})
        fake.add("v1", "PersistentVolumeClaim", claim("ml/data"))
        fake.add("v1", "Pod", *(pod(f"ml/job-{number}", "data") for number in range(100)))
        stranded.write(".kube/config", fake.kubeconfig())
        yield fake


def test_the_disk_of_the_database_fills_at_any_point(history, small_disk):
    refused = 0
    for pages in 0, 1, 4, 10, 16, 24, 32, 40, 200:
        done = small_disk(pages * PAGE).run(*history.call, status=None)
        if done.returncode:
            refused += 1
            assert (done.returncode, done.stdout) == (1, "")
            assert "disk/state.db" in done.stderr and "disk is full" in done.stderr
            history.assert_next_run_is_normal()
        assert history.state() == "after"
        history.put_back()
    assert 4 < refused < 9


@pytest.mark.parametrize("flags, freed", [([], "old scan"),
                                          (["--report-dir", "disk/reports"], "archived report")])
def test_a_run_on_a_full_disk_makes_room_and_goes_on(tmp_path, small_disk, flags, freed):
    product, db = Product(tmp_path, RELEASE), ["--db", "disk/state.db", *flags]
    (tmp_path / "disk").mkdir()

    def call(number):
        passing = [claim(f"ml/{'long-' * 30}{number}-{each}") for each in range(60)]
        return [*scan_arguments(product, claim("ml/old"), *passing, on=number), *db]

    for number in range(8):
        product.run(*call(number))
    done = small_disk(0 if flags else 60 * PAGE).run(*call(8), "-o", "json")
    assert "is full" in done.stderr and freed in done.stderr
    assert Report(json.loads(done.stdout)).volume("ml/old")["idleSeconds"] == 8 * 86400


def test_a_full_temporary_folder_makes_a_scan_incomplete(stranded, server, small_disk):
    (stranded.home / "disk").mkdir()
    confined = small_disk(4 * PAGE)
    done = confined.run("scan", "-o", "json", env={"TMPDIR": "disk"}, status=3)
    assert "cannot list pods" in done.stderr and "temporary file" in done.stderr
    assert "No space left" in done.stderr
    assert [volume["state"] for volume in json.loads(done.stdout)["volumes"]] == ["unknown"]
    assert stranded.json("scan").states() == {"ml/data": "in-use"}


def test_a_temporary_database_that_finds_no_room_stores_nothing(stranded, small_disk):
    (stranded.home / "disk").mkdir()
    # Enough to outgrow SQLite's cache.
    many = [claim(f"ml/{'long-' * 45}{number}") for number in range(12_000)]
    call = [*scan_arguments(stranded, *many), "--db", "state.db"]
    message = refusal(small_disk(PAGE), *call, env={"TMPDIR": "disk"}, status=1)
    assert re.search("disk is full|No space left", message) and "$TMPDIR" in message
    assert not (stranded.home / "state.db").exists()


@pytest.mark.parametrize("room, mode, cause", [
    (0, "rw", "No space left"), (50 * PAGE, "rw", "No space left"), (PAGE, "ro", "Read-only"),
])
def test_a_report_folder_that_takes_nothing_keeps_whole_files(history, small_disk, room, mode,
                                                              cause):
    def content(file):
        return re.sub(rb"(?m)^stranded_database_bytes \d+", b"", file.read_bytes())

    home = history.product.home
    history.file = history.file.rename(home / "state.db")
    history.db[1] = history.call[-1] = "state.db"
    history.product.run("report", *history.db, "--report-dir", "disk")
    for archived in home.glob("disk/archive/report-*"):
        archived.unlink()
    done = small_disk(room, mode).run(*history.call, "--report-dir", "disk", "-o", "json", status=1)
    assert "disk/" in done.stderr and cause in done.stderr
    assert json.loads(done.stdout) == history.report and history.state() == "after"

    for number in 1, 2:
        history.product.run("report", *history.db, "--snapshot", number, "--report-dir", "whole")
    whole = {content(file) for file in home.glob("whole/archive/report-*")}
    left = [file for file in home.glob("disk/**/*") if file.is_file() and file.name != ".lock"]
    assert len(left) >= 5 and all(content(file) in whole for file in left)


def test_a_read_only_folder_can_be_read_and_not_scanned_into(history, small_disk):
    confined = small_disk(PAGE, "ro")
    for database in "disk/state.db", "disk/new.db":
        message = refusal(confined, *history.call[:-1], database, status=1)
        assert database in message and "be writable" in message
    assert confined.json("report", *history.db)["snapshot"]["takenAt"] == day(0)
    history.assert_next_run_is_normal()


def test_a_read_only_temporary_folder_is_named(stranded, server, small_disk):
    (stranded.home / "disk").mkdir()
    message = refusal(small_disk(PAGE, "ro"), "scan", env={"TMPDIR": "disk"}, status=1)
    assert "Read-only" in message and "TMPDIR" in message


@pytest.mark.parametrize("lock", [
    "BEGIN; SELECT * FROM snapshots", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE",
], ids=["reader", "writer", "exclusive"])
def test_a_lock_that_stays_ends_the_wait(history, lock):
    with closing(sqlite3.connect(history.file, isolation_level=None)) as other:
        other.executescript(lock)
        message = refusal(history.product, *history.call, env=short_waits(), status=1)
    assert "disk/state.db" in message and "another run is using it" in message
    history.assert_next_run_is_normal()


def damaged_copies(content):
    yield "a header of zeros", bytes(100) + content[100:]
    yield "a wrong page size", content[:16] + b"\x00\x03" + content[18:]
    for length in 1, 50, PAGE, len(content) // 2, len(content) - PAGE, len(content) - PAGE // 2:
        yield f"cut to {length} bytes", content[:length]
    for start in range(PAGE, len(content), PAGE):
        yield f"zeros at {start}", content[:start] + bytes(PAGE) + content[start + PAGE:]


def test_no_scan_writes_into_a_file_that_is_damaged_anywhere(history):
    for damage, content in damaged_copies(history.original):
        history.file.write_bytes(content)
        done = history.product.run(*history.call, status=None)
        assert (done.returncode, done.stdout) == (1, ""), damage
        assert "disk/state.db" in done.stderr and "restore a backup" in done.stderr, damage
        assert history.file.read_bytes() == content, damage
        assert list(history.file.parent.iterdir()) == [history.file], damage
    history.put_back()
    history.assert_next_run_is_normal()


def test_a_file_that_was_cut_to_nothing_is_not_reused_in_silence(history):
    history.file.write_bytes(b"")
    assert "disk/state.db is empty" in history.product.run(*history.call).stderr
    assert history.product.run(*history.call).stderr == ""


@pytest.mark.parametrize("output", ["table", "json", "html", "csv"])
def test_output_that_finds_no_room_loses_no_snapshot(history, output):
    with open("/dev/full", "w") as full:
        run = history.product.start(*history.call, "-o", output, stdout=full,
                                    stderr=subprocess.PIPE)
    assert run.communicate()[1] == b"stranded: writing the output: No space left on device\n"
    assert (run.returncode, history.state()) == (1, "after")


def test_a_closed_output_loses_no_snapshot(stranded, server):
    run = stranded.start("scan", "-o", "html", stderr=subprocess.PIPE,
                         preexec_fn=lambda: os.close(1))
    assert run.communicate()[1] == b"stranded: writing the output: Bad file descriptor\n"
    assert run.returncode == 1
    assert stranded.json("report").states() == {"ml/data": "in-use"}


@contextmanager
def stalled_scan(product, server, *arguments):
    reached = threading.Event()
    server.script(PODS, Answer(before=lambda: (reached.set(), server.stopping.wait())))
    with product.start(*arguments, "scan", stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                       text=True) as run:
        try:
            assert reached.wait(60)
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("number, first", [
    (signal.SIGTERM, False), (signal.SIGINT, False), (signal.SIGTERM, True),
], ids=["SIGTERM", "SIGINT", "process-1"])
def test_a_signal_ends_a_scan_that_waits(request, stranded, server, number, first):
    stranded.run("scan")
    if first:
        request.getfixturevalue("namespaces")
    product = Product(stranded.home, "env")
    # Whoever started the tests may ignore SIGINT.
    with stalled_scan(product, server, "--default-signal", *UNSHARE * first, CHECKED) as run:
        with open(f"/proc/{run.pid}/task/{run.pid}/children") as children:
            os.kill(int(children.read() or run.pid), number)
        output, message = run.communicate(timeout=50)
    assert (run.returncode, output) == (128 + number if first else -number, "")
    assert message.startswith(f"stranded: {number.name}: stopped") and message.count("\n") == 1
    assert stranded.json("scan").states() == {"ml/data": "in-use"}
    assert len(stranded.json("history")["snapshots"]) == 2


@pytest.mark.slow
def test_a_signal_at_any_moment_leaves_all_of_a_snapshot_or_none(history):
    journal = history.file.with_name("state.db-journal")

    def start(until_it_writes):
        run = history.product.start(*history.call, stdout=subprocess.DEVNULL,
                                    stderr=subprocess.DEVNULL)
        while until_it_writes and not journal.exists() and run.poll() is None:
            time.sleep(0.0002)
        return run, time.monotonic()

    dice, in_mid_write = random.Random(1), 0
    for until_it_writes in False, True:
        run, began = start(until_it_writes)
        run.wait()
        length = time.monotonic() - began
        for number in [signal.SIGKILL] * 12 + [signal.SIGTERM] * 4:
            history.put_back()
            run, _ = start(until_it_writes)
            time.sleep(dice.random() * length)
            run.send_signal(number)
            assert run.wait() in (0, -number)
            in_mid_write += journal.exists()
            if history.state() != "after":
                history.assert_next_run_is_normal()
        history.put_back()
    assert in_mid_write, "no signal came while a snapshot was being written"
