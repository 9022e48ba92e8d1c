"""The snapshot database: growth, pruning, what it refuses, and what it promises to keep."""

import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import pytest

from support.chat import Chat
from support.objects import (
    GIB, claim, day, namespace, notebook, pod, quarantined, refusal, scan, scan_arguments,
    stuck_set,
)
from support.product import EXHAUSTIVE, RELEASE, ROOT, Product

DB = ["--db", "state.db"]
HOME = claim("ml/home", "10Gi")
LAB = notebook("ml/lab", "home")
DAY_SECONDS = 86400


@pytest.fixture
def database(stranded):
    return stranded.home / "state.db"


def query(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def snapshot_times(stranded):
    return [s["takenAt"] for s in stranded.json("history", *DB, "--limit", 1000)["snapshots"]]


def test_many_scans_of_1000_claims_add_under_5_percent(tmp_path, database):
    stranded = Product(tmp_path, RELEASE)
    objects = stuck_set("db/pg")
    for number in range(998):
        name = f"data-{number}"
        reference = f"team-{number % 50}/{name}"
        holders = [[], [pod(reference, name)], [notebook(reference, name)]]
        objects += [claim(reference), *holders[number % 3]]
    *call, _ = scan_arguments(stranded, *objects)
    stranded.run(*call, day(0), *DB)
    first_size = database.stat().st_size
    scans = 100 if EXHAUSTIVE else 12
    for hour in range(1, scans + 1):
        stranded.run(*call, day(hour / 24), *DB)
    print(f"{first_size} bytes grew to {database.stat().st_size}")
    assert len(snapshot_times(stranded)) == scans + 1
    assert database.stat().st_size < first_size * 1.05


def test_pruning_drops_old_snapshots_and_what_only_they_saw(stranded, database):
    policy = {"history": {"keep": "60h"}}
    first = scan(stranded, HOME, claim("ml/short-lived"), policy=policy)
    for number in range(1, 6):
        scan(stranded, HOME, on=number, policy=policy)
    assert snapshot_times(stranded) == [day(5), day(4), day(3)]
    refusal(stranded, "report", *DB, "--snapshot", first["snapshot"]["id"], status=1)
    with closing(sqlite3.connect(database)) as connection:
        content = "".join(connection.iterdump())
    assert "ml/home" in content and "short-lived" not in content


def test_pruning_keeps_what_is_known_of_living_claims(stranded):
    policy = {"history": {"keep": "1d"}}
    claims = [HOME, claim("ml/weekly")]
    scan(stranded, *claims, LAB, pod("ml/run", "weekly"), policy=policy)
    for number in range(1, 6):
        report = scan(stranded, *claims, on=number, policy=policy)
    assert report.volume("ml/home").items() >= {
        "class": "workspace", "formerOwner": {"kind": "Notebook", "name": "lab"},
        "contact": "user1@example.com", "idleSeconds": 4 * DAY_SECONDS,
    }.items()
    weekly = report.volume("ml/weekly")
    assert weekly["seenMounted"] and weekly["onlyByName"]


def from_a_newer_release(database):
    query(database, "PRAGMA user_version = 1000")


def from_another_program(database):
    database.unlink()
    query(database, "CREATE TABLE recipes (name)")


def not_sqlite(database):
    database.write_text("These are somebody's notes.\n" * 100)


def cut_short(database):
    database.write_bytes(database.read_bytes()[:6000])


def overwritten_after_the_first_page(database):
    content = database.read_bytes()
    database.write_bytes(content[:4096].ljust(len(content), b"\xa5"))


def without_a_column(database):
    query(database, "ALTER TABLE watch DROP COLUMN until")


@pytest.mark.parametrize("spoil, mention", [
    (from_a_newer_release, "newer"), (from_another_program, "stranded"), (not_sqlite, "database"),
    (cut_short, "database"), (overwritten_after_the_first_page, "database"),
    (without_a_column, "damaged (it lacks watch.until)"),
])
def test_an_unusable_database_is_refused_untouched(stranded, database, spoil, mention):
    scan(stranded, HOME)
    spoil(database)
    before = database.read_bytes()
    readers = [["report"], ["history"], ["explain", "ml/home"]]
    for call in [scan_arguments(stranded, HOME, on=1), *readers]:
        message = refusal(stranded, *call, *DB, status=1).removeprefix("stranded: ")
        assert "state.db" in message and mention in message
    assert database.read_bytes() == before
    assert list(stranded.home.glob("state.db*")) == [database]


@pytest.mark.parametrize("objects, on, status, mention", [
    ([namespace("kube-system", uid="elsewhere")], 2, 1, "cluster"),
    ([], 0, 2, "--now"),
], ids=["another-cluster", "back-in-time"])
def test_a_scan_that_does_not_belong_is_refused(stranded, database, objects, on, status, mention):
    scan(stranded, HOME, on=1)
    before = database.read_bytes()
    call = scan_arguments(stranded, HOME, *objects, on=on)
    assert mention in refusal(stranded, *call, *DB, status=status)
    assert database.read_bytes() == before


def test_a_place_that_cannot_hold_a_database_is_named(stranded):
    call = scan_arguments(stranded, HOME)
    assert "dump.json/state.db" in refusal(stranded, *call, "--db", "dump.json/state.db", status=1)


def test_runs_at_once_each_store_a_whole_snapshot(stranded, database):
    claims = [claim(f"ml/data-{number}") for number in range(200)]
    call = [*scan_arguments(stranded, *claims), *DB, "-o", "json"]
    runs = [stranded.start(*call, stdout=subprocess.PIPE) for _ in range(6)]
    with ThreadPoolExecutor(len(runs)) as pool:
        outputs = list(pool.map(lambda run: run.communicate(timeout=300)[0], runs))
    assert [run.returncode for run in runs] == [0] * 6
    reports = {report["snapshot"]["id"]: report for report in map(json.loads, outputs)}
    assert len(reports) == 6
    for number, report in reports.items():
        assert len(report["volumes"]) == 200
        assert stranded.json("report", *DB, "--snapshot", number) == report
    assert query(database, "PRAGMA integrity_check") == [("ok",)]


def test_a_narrow_scan_leaves_other_namespaces_as_they_were(stranded):
    objects = [HOME, LAB, claim("ml/spare"), claim("web/cache")]
    scan(stranded, *objects)
    assert scan(stranded, *objects, on=0.5, flags=["-n", "web"]).states() == {"web/cache": "orphan"}
    assert stranded.json("explain", "ml/home", *DB)["volume"]["state"] == "held"
    report = scan(stranded, *objects, on=1)
    assert report.volume("ml/spare")["idleSeconds"] == DAY_SECONDS
    assert [s["changes"] for s in stranded.json("history", *DB)["snapshots"][:2]] == [[], []]


def test_a_namespace_that_was_not_covered_gains_no_idle_time(stranded):
    objects = [claim("ml/spare"), claim("web/cache")]
    scan(stranded, *objects)
    scan(stranded, *objects, on=1, flags=["-n", "web"])
    report = scan(stranded, *objects, on=2)
    assert [volume["idleSeconds"] for volume in report["volumes"]] == [0, 2 * DAY_SECONDS]


def test_a_claim_made_again_starts_a_new_history(stranded):
    scan(stranded, HOME, LAB)
    scan(stranded, HOME, on=1)
    volume = scan(stranded, claim("ml/home", uid="second"), on=2).volume("ml/home")
    assert (volume["formerOwner"], volume["idleSeconds"]) == (None, 0)


def test_an_old_snapshot_keeps_its_own_policy(stranded):
    def policy(grace, price):
        prices = {"default": price}
        return {"volumes": {"grace": grace, "delete": ["other"], "pricePerGiBMonth": prices},
                "clean": {"namespaces": ["*"]}}

    first = scan(stranded, HOME, policy=policy("10d", 1))
    second = scan(stranded, HOME, on=1, policy=policy("20d", 2))
    terms = [(v["dueAt"], v["monthlyCost"]) for v in first["volumes"] + second["volumes"]]
    assert terms == [(day(10), 10), (day(20), 20)]
    assert stranded.json("report", *DB, "--snapshot", first["snapshot"]["id"]) == first


def test_views_answer_in_plain_sql(stranded, database):
    scan(stranded, HOME, LAB, claim("ml/gone"))
    scan(stranded, HOME, on=1)
    assert query(database, "SELECT namespace, name, state, class, bytes FROM current_volumes") == [
        ("ml", "home", "orphan", "workspace", 10 * GIB),
    ]
    assert query(database, "SELECT rule, name FROM current_findings") == [("orphan-volume", "home")]
    states = query(database, "SELECT state FROM volume_history WHERE name = 'home' ORDER BY state")
    assert states == [("held",), ("orphan",)]
    assert query(database, "SELECT count(*) FROM snapshots") == [(2,)]


def load_fixture(database, number):
    script = (ROOT / f"tests/fixtures/database-format-{number}.sql").read_text()
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)
    return database.read_bytes()


def test_a_database_of_format_1_still_works(stranded, database):
    """
    The fixture stands for users' files: never regenerate it, add one for each later format.
    It holds `scan(stranded, HOME, LAB, *stuck_set("db/pg"))` and, a day later, the same without
    LAB; saved with sqlite3's `.dump`, plus the two pragmas that `.dump` leaves out.
    """
    before = load_fixture(database, 1)
    assert stranded.json("report", *DB, "--snapshot", 1).volume("ml/home")["state"] == "held"
    stored = stranded.json("report", *DB)
    assert stored.findings("orphan-volume", name="home")
    assert stored.findings("stuck-scale-out", name="pg")[0]["details"]["revertTo"] == 1
    assert snapshot_times(stranded) == [day(1), day(0)]
    for call in ["history"], ["explain", "ml/home"]:
        assert stranded.json(*call, *DB)["actions"] == []
    assert database.read_bytes() == before

    report = scan(stranded, HOME, *stuck_set("db/pg"), on=2)
    assert report["snapshot"]["observedSince"] == day(0)
    assert report.volume("ml/home").items() >= {
        "class": "workspace", "contact": "user1@example.com", "idleSeconds": DAY_SECONDS,
    }.items()
    assert query(database, "PRAGMA user_version") == [(7,)]
    assert query(database, "SELECT name FROM object WHERE name IN ('lab', 'dns')") == []
    assert query(database, "SELECT * FROM actions") == []
    assert stranded.json("report", *DB, "--snapshot", 2) == stored


def test_a_database_of_format_2_still_works(stranded, database):
    """
    The fixture holds three runs on a real control plane, saved like that of format 1: `clean
    --apply` warned the orphans `home` and `old`; `old` was deleted by name, and then restored.
    """
    before = load_fixture(database, 2)
    journal = [("warn-volume", "home"), ("warn-volume", "old"), ("delete-volume", "old"),
               ("restore-volume", "old")]
    schema = json.loads((ROOT / "reports/report.schema.json").read_text())

    def done(*call):
        actions = stranded.json(*call, *DB)["actions"]
        for action in actions:
            jsonschema.validate(action, {"$defs": schema["$defs"], "$ref": "#/$defs/action"})
        return [(a["action"], a["name"]) for a in actions if a["outcome"] == "done" and a["at"]]

    assert done("history") == journal[::-1]
    assert done("explain", "ml/old") == journal[1:]
    assert done("report", "--snapshot", 1) == journal[:2]
    assert query(database, "SELECT action, name FROM actions") == journal
    assert database.read_bytes() == before

    ((uid,),) = query(database, "SELECT uid FROM cluster")
    scan(stranded, HOME, namespace("kube-system", uid=uid), on=400)
    assert query(database, "SELECT action, name FROM actions") == journal


def test_a_database_of_format_3_still_works(stranded, database):
    """
    The fixture holds the two scans of format 1's, made with a webhook, which was told of the
    stuck scale-out and of the orphan. A later release must not tell either again.
    """
    before = load_fixture(database, 3)
    told = query(database, "SELECT json_extract(topic, '$[0]') FROM told ORDER BY 1")
    assert told == [("orphan-volume",), ("stuck-scale-out",)]
    assert stranded.json("report", *DB).volume("ml/home")["contact"] == "user1@example.com"
    assert snapshot_times(stranded) == [day(1), day(0)]
    assert database.read_bytes() == before

    with Chat() as chat:
        policy = {"notify": chat.settings(stranded)}
        report = scan(stranded, HOME, claim("ml/new"), *stuck_set("db/pg"), on=2, policy=policy)
    assert chat.news() == ["orphan-volume `PersistentVolumeClaim ml/new`"]
    assert report.volume("ml/home")["idleSeconds"] == DAY_SECONDS


@pytest.mark.parametrize("number", ["3-quarantine", 4, 5, 6, 7])
def test_a_hold_that_an_earlier_release_saw_still_counts(stranded, database, number):
    """
    Each fixture holds one scan of the quarantined volumes of `ml/held` and `ml/free`, while a
    Notebook named the first.
    """
    before = load_fixture(database, number)
    (held,) = stranded.json("report", *DB).findings("released-volume", name="old-held")
    assert "Notebook lab" in held["details"]["purgeObstacle"]
    assert database.read_bytes() == before

    elsewhere = notebook("other/lab", "home")
    report = scan(stranded, quarantined("ml/held"), quarantined("ml/free"), elsewhere, on=1)
    assert {f["name"]: f["details"].get("purgeAt") for f in report.findings("released-volume")} == {
        "old-held": None, "old-free": day(-13)}


def test_a_failed_restore_that_an_earlier_release_journalled_counts(stranded, database):
    load_fixture(database, 6)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "INSERT INTO journal (at, action, kind, namespace, name, uid, outcome, reason, details)"
            " SELECT max(taken_at), 'restore-volume', '', 'ml', 'free', '', 'failed', '',"
            " json_object('volume', 'old-free') FROM snapshot")
    report = scan(stranded, quarantined("ml/free"), notebook("other/lab", "home"), on=1)
    assert "purgeAt" not in report.findings("released-volume")[0]["details"]


def test_an_upgrade_takes_back_the_alarm_for_a_volume_that_was_seen_released(stranded, database):
    load_fixture(database, 3)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executemany(
            "INSERT INTO journal (at, action, kind, namespace, name, uid, outcome, reason, details,"
            " effect) VALUES (0, ?, '', 'ml', ?, ?2, 'done', '', ?, ?)", [
                ("delete-volume", "a", '{"volume": "pv-a"}', "the volume vanished"),
                ("start-quarantine", "pv-a", "{}", None),
                ("delete-volume", "b", '{"volume": "pv-b"}', "the volume vanished"),
            ])
    scan(stranded, HOME, on=2)
    assert query(database, "SELECT effect FROM actions WHERE action = 'delete-volume'") == [
        ("the volume is gone",), ("the volume vanished",)]


def test_an_upgrade_keeps_a_copy_for_the_release_before(stranded):
    database = stranded.home / "state.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((ROOT / "tests/fixtures/database-format-6.sql").read_text())
    before = query(database, "SELECT * FROM snapshots")
    for on in 400, 401:
        scan(stranded, HOME, on=on)
    copy = stranded.home / "state.db.before-upgrade"
    assert query(copy, "PRAGMA user_version") == [(6,)] != query(database, "PRAGMA user_version")
    assert query(copy, "SELECT * FROM snapshots") == before
