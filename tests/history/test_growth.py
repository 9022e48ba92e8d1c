"""The database stays small, and a full disk does not end the job for good."""

import sqlite3
from contextlib import closing

from support.objects import claim, notebook, resource, scan
from support.product import RELEASE, Product
from support.samples import DB, stored
from support.shapes import busy, sets_of_an_operator


def rows(stranded, sql):
    with closing(sqlite3.connect(stranded.home / "state.db")) as connection:
        return connection.execute(sql).fetchall()


def passing_claims(number):
    return [claim(f"ml/{'long-' * 30}{number}-{each}") for each in range(100)]


def test_jobs_and_their_pods_leave_no_trace(stranded):
    for number in range(3):
        scan(stranded, *busy(number, cron_jobs=20), on=number / 96)
    assert rows(stranded, "SELECT name FROM object WHERE name LIKE 'task%'") == []
    size = (stranded.home / "state.db").stat().st_size
    assert f"stranded_database_bytes {size}\n" in stored(stranded, "prometheus")


def test_max_size_drops_the_oldest_snapshots_and_no_reason_to_wait(stranded):
    policy = {"history": {"maxSize": "700Ki"}, "volumes": {"purgeRetained": True},
              "clean": {"namespaces": ["ml"]}}
    kept = claim("ml/kept", annotations={"stranded/keep": "true"})
    volume = resource("v1", "PersistentVolume", "left", status={"phase": "Released"}, spec={
        "claimRef": kept["metadata"], "persistentVolumeReclaimPolicy": "Retain"})
    scan(stranded, claim("ml/home"), notebook("ml/lab", "home"), kept, policy=policy)
    for number in range(1, 7):
        report = scan(stranded, claim("ml/home"), volume, *passing_claims(number), on=number,
                      policy=policy)
    ids = [snapshot["id"] for snapshot in stranded.json("history", *DB)["snapshots"]]
    assert 1 < len(ids) < 5 and ids == list(range(7, 7 - len(ids), -1))
    assert (stranded.home / "state.db").stat().st_size < 1.5 * (700 << 10)
    home = report.volume("ml/home")
    assert (home["idleSeconds"], home["contact"]) == (5 * 86400, "user1@example.com")
    (plan,) = [action for action in stranded.json(
        "clean", "--from", "dump.json", "--config", "policy.yaml", *DB)["actions"]
        if action["name"] == "left"]
    assert plan["heldBy"] == "only-by-name"


def test_a_statement_whose_journal_needs_a_file_does_not_find_the_disk_full(tmp_path):
    objects = [item for number in range(4000) for item in sets_of_an_operator(number)]
    assert scan(Product(tmp_path, RELEASE), *objects)["summary"]["stuckSets"] == 4000
