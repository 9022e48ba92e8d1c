"""The database stays small, and a full disk does not end the job for good."""

import sqlite3
from contextlib import closing

import pytest

from support.objects import claim, day, notebook, resource, scan, stuck_set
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
        # Its claim's snapshot is pruned before a scan sees it Released.
        volume["status"]["phase"] = "Released" if number == 6 else "Bound"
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


def test_pruning_does_not_let_an_old_event_date_a_new_scale_out(stranded):
    stateful_set, first, _, first_claim, _ = stuck_set("ml/db")
    for replicas, minute in (1, 50), (2, 55), (2, 62):
        stateful_set["spec"]["replicas"] = replicas
        event = resource(
            "v1", "Event", "ml/refused", reason="FailedCreate", type="Warning",
            involvedObject={"kind": "StatefulSet", **stateful_set["metadata"]},
            firstTimestamp=day(0), lastTimestamp=day(minute / 1440),
            message='create Pod db-1 in StatefulSet db failed error: exceeded quota: pods')
        objects = stateful_set, first, first_claim, event
        report = scan(stranded, *objects, on=minute / 1440, policy={"history": {"maxSize": "1"}})
        assert report["findings"] == []
    assert scan(stranded, *objects, on=70 / 1440).findings("stuck-scale-out")


def test_one_claim_adds_little_however_large_it_is(stranded):
    owners = [{"apiVersion": "a.io/v1", "kind": "K" * 900, "name": "n" * 900, "uid": f"{n:0900}"}
              for n in range(500)]
    report = scan(stranded, claim("ml/vast", ownerReferences=owners), claim("web/spare"))
    assert report.states() == {"ml/vast": "held", "web/spare": "orphan"}
    assert rows(stranded, "SELECT max(length(facts)) < 65536 FROM object") == [(1,)]


@pytest.mark.slow
def test_a_statement_whose_journal_needs_a_file_does_not_find_the_disk_full(tmp_path):
    objects = [item for number in range(4000) for item in sets_of_an_operator(number)]
    assert scan(Product(tmp_path, RELEASE), *objects)["summary"]["stuckSets"] == 4000
