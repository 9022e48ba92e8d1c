"""An allocation that fails, in any library, ends the run or changes nothing about its result."""

import contextlib
import random
import re
import shutil
import sqlite3
from collections import namedtuple

from support.fake_server import Answer, FakeServer, make_certificate
from support.objects import claim, day, namespace, pod
from support.product import EXHAUSTIVE, RELEASE, ROOT, SEED, Product

SHIM = ROOT / "build/failing_malloc.so"
# The accent comes out right only if the locale was loaded.
CLAIMS = [claim("ml/mounted"), claim("ml/spàre"), claim("other/excluded")]
TIMES = r"\d{4}-\d\d-\d\dT[\d:]{8}Z|\b\d{10}\b"

Outcome = namedtuple("Outcome", "status errors output rows")


class Scans:
    """One scan, run again and again with no database to begin with."""

    def __init__(self, home, *arguments):
        # AddressSanitizer has a malloc of its own.
        self.product = Product(home, RELEASE)
        self.product.write("policy.yaml", "namespaces: {exclude: ['oth*']}\n")
        self.arguments = ["scan", *arguments, "--config", "policy.yaml", "--db", "out/state.db"]
        self.out = home / "out"

    def run(self, failing):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        # A fork lacks some libraries, so it cannot look a symbol up.
        binding = {"LD_BIND_NOW": "1"} if failing == "each" else {}
        done = self.product.run(*self.arguments, status=None, env={
            "LD_PRELOAD": str(SHIM), "FAIL_ALLOCATION": str(failing), **binding})
        with contextlib.closing(sqlite3.connect(self.out / "state.db")) as db:
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            rows = [re.sub(TIMES, "", repr((table, row)))
                    for (table,) in tables for row in db.execute(f'SELECT * FROM "{table}"')]
        return Outcome(done.returncode, done.stderr, re.sub(TIMES, "", done.stdout), rows)

    def survey(self, how):
        """Gives the number of allocations, and those whose failure did not end a fork at once."""
        self.sound = self.run(how)
        assert self.sound.status == 0, self.sound.errors
        assert "2 PVCs: 1 in-use, 1 orphan" in self.sound.output
        assert "ml/spàre" in self.sound.output
        *went_on, count = map(int, re.findall(r"\d+", self.sound.errors))
        return count, went_on

    def check(self, number):
        """Gives whether the failure of that allocation ended the run."""
        found = self.run(number)
        where = f"FAIL_ALLOCATION={number}"
        if found.status == 0:
            assert found == self.sound._replace(errors=""), where
            return False
        assert (found.status, found.errors) == (1, "stranded: out of memory\n"), where
        assert found.rows == self.sound.rows or (found.rows, found.output) == ([], ""), where
        return True

    def check_sample(self, count, size):
        numbers = random.Random(SEED).sample(range(1, count + 1), size)
        assert sum(map(self.check, numbers)) > size / 2


def dump_scans(home):
    scans = Scans(home, "--from", "dumps", "--now", day(0))
    scans.product.write("dumps/claims.json", {
        "apiVersion": "v1", "items": [namespace("ml"), *CLAIMS], "kind": "List"})
    # Items that come before their list's kind go through a temporary file.
    untyped = [{key: item[key] for key in ("metadata", "spec", "status")}
               for item in (pod("ml/idle"), pod("ml/web", "mounted", labels={"long": "x" * 500}))]
    scans.product.write("dumps/pods.yaml", f"apiVersion: v1\nitems: {untyped}\nkind: PodList\n")
    return scans


def test_the_allocations_of_a_scan_of_dumps(tmp_path):
    scans = dump_scans(tmp_path)
    count, went_on = scans.survey("each" if EXHAUSTIVE else "count")
    assert len(went_on) < count / 10
    for number in went_on:
        scans.check(number)
    scans.check_sample(count, 100)


def test_a_sample_of_the_allocations_of_a_scan_over_https(tmp_path):
    with FakeServer(make_certificate(tmp_path / "tls")) as server:
        server.default = Answer(gzip=True)
        server.add("v1", "Namespace", namespace("ml"))
        server.add("v1", "PersistentVolumeClaim", *CLAIMS)
        server.add("v1", "Pod", pod("ml/a"), pod("ml/b"), pod("ml/web", "mounted"))
        scans = Scans(tmp_path)
        scans.product.write(".kube/config", server.kubeconfig())
        count, _ = scans.survey("count")
        scans.check_sample(count, 100 if EXHAUSTIVE else 30)
