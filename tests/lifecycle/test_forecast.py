"""The forecast against real runs, and an administrator's first month."""

import csv
import io
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import datetime, timezone

from support import university
from support.clock import clock_at
from support.site import CLAIM, VOLUME
from support.university import WASTE

STEPS = {"warn-volume": "warned", "delete-volume": "deleted", "purge-volume": "purged"}
ADA = "ada@example.com"


def today(job):
    return datetime.fromtimestamp(job.now, timezone.utc).strftime("%F")


def text(job, *words):
    return job.stranded.run(*words, "-n", job.ns.name, "--db", "job.db", "--config", "job.yaml",
                            env=clock_at(job.now)).stdout


def rows(output):
    return list(csv.DictReader(io.StringIO(output)))


def test_real_runs_do_what_was_forecast(job, ns, cluster):
    other = cluster.namespace(labels={"stranded/clean": "enabled"})
    for space, sizes in (ns, [1, 4, 2, 3, 1]), (other, [2, 5, 1]):
        for number, size in enumerate(sizes):
            space.claim(f"data-{number}", f"{size}Gi")
    ns.claim("retained", storage_class="retained")
    ns.claim("huge", "50Gi")
    job.now += 86400 - job.now % 86400 + 3600
    job.settings["limits"] = {"volumes": 3, "storage": "6Gi"}
    policy = {"grace": "3d", "quarantine": "2d", "pricePerGiBMonth": {"default": 1}}
    forecast = job.run("forecast", "--days", "12", "-n", other.name, **policy)
    assert not (job.stranded.home / "job.db").exists()
    foreseen = {(day["date"], step, key): day[step][key] for day in forecast["days"]
                for step in STEPS.values() for key in ("volumes", "bytes") if day[step]["volumes"]}
    assert {(entry["heldBy"], entry["volumes"]) for entry in forecast["neverReached"]} == {
        ("limits", 1), ("configuration", 1)}

    due = {(v["namespace"], v["name"]): v["dueAt"][:10]
           for v in job.run("scan", "-n", other.name, **policy)["volumes"] if v["dueAt"]}
    done, deleted = Counter(), {}
    for _ in range(13):
        for action in job.run("clean", "--apply", "-n", other.name, **policy)["actions"]:
            if action["outcome"] == "done" and (step := STEPS.get(action["action"])):
                done.update({(today(job), step, "volumes"): 1,
                             (today(job), step, "bytes"): action["bytes"]})
                if step == "deleted":
                    deleted[action["namespace"], action["name"]] = today(job)
        job.now += 86400
    assert done == foreseen and deleted == due and len(set(due.values())) > 2


def test_an_owner_is_reminded_once_and_the_date_stands(job, ns, mailbox):
    job.settings["contacts"] = {"defaultDomain": "example.com"}
    job.settings["notify"]["mail"]["note"] = "Hilfe für alle:\n.\nhttps://help.example.com"
    ns.claim("data", annotations={"stranded/contact": "ada"})
    job.run(notice="4d")
    assert "Hilfe für alle:\n.\nhttps://help.example.com" in mailbox.take()[ADA]
    subjects = []
    for _ in range(7):
        assert job.does(days=0.5, notice="4d") == []
        subjects += [letter["Subject"] for letter in mailbox.letters]
        mailbox.take()
    assert subjects == ["Reminder: 1 unused volume will be deleted"]
    assert "delete-volume" in job.does(days=0.51, notice="4d")


def test_from_the_first_scan_to_the_auditors_file(job, ns, storage, mailbox):
    university.stage(job)
    job.run("scan", grace="14d", delete=["workspace"])
    screen = text(job, "scan", "--summary")
    assert len(screen.splitlines()) <= 24 and "NEEDS A PERSON" in screen and "idle" in screen
    assert {row["name"] for row in rows(text(job, "scan", "--idle-for", "180d", "-o", "csv"))} == {
        "old-home", "old-data", "mixed-home", "pipeline", "pinned"}

    policy = {"dormantAfter": "180d", "archive": "365d", "delete": ["workspace", "other"],
              "grace": "3d"}
    days = job.run("forecast", **policy)["days"]
    reached = sum(WASTE.values()) - WASTE["leaver-home"] << 30
    assert sum(day["deleted"]["bytes"] for day in days) == reached
    assert ADA in text(job, "forecast")
    for _ in range(5):
        job.run(days=1, **policy)
    job.run("retire", "--apply", "notebook/left", **policy)

    audit = rows(text(job, "history", "--actions", "--since", "2020-01-01", "-o", "csv"))
    deletions = [row for row in audit if row["action"] == "delete-volume"]
    assert sum(int(row["bytes"]) for row in deletions) == reached
    assert {(row["actor"], row["named"]) for row in deletions} == {("admin", "false")}
    assert all(row["mailedAt"] for row in deletions if row["contact"] == ADA)
    assert [row["named"] for row in audit if row["name"] == "leaver-home"] == ["true"]
    assert rows(text(job, "history", "--actions", "--since", "2200-01-01", "-o", "csv")) == []


def test_a_released_volume_is_a_row_that_clean_reads(job, ns):
    volume = ns.claim("kept", storage_class="retained")["spec"]["volumeName"]
    job.run("scan")
    ns.delete(CLAIM, "kept")
    job.wait_released(volume)
    job.now += 60
    job.run("scan")
    report = text(job, "scan", "--state", "released", "-o", "csv")
    assert [(r["kind"], r["name"], r["formerClaim"]) for r in rows(report)] == [
        (VOLUME, volume, ns / "kept")]
    for before, after in (",released,", ",keep,"), (ns / "kept", ns / "another"):
        edited = job.stranded.write("edited.csv", report.replace(before, after))
        assert job.does("clean", "--apply", "-f", edited) == []
    assert job.does("clean", "--apply", "-f", job.stranded.write("released.csv", report)) == [
        "quarantine-volume"]
    (row,) = rows(text(job, "scan", "--stage", "quarantined", "-o", "csv"))
    assert row["name"] == volume


def test_the_journal_explains_a_claim_whose_scans_are_pruned(job, ns):
    volume = job.deleted()
    job.days_until("purge-volume")
    ns.wait(lambda: not job.api.get(VOLUME, volume))
    job.run()
    with closing(sqlite3.connect(job.stranded.home / "job.db")) as database, database:
        database.execute("DELETE FROM verdict")
    assert "by admin" in text(job, "explain", "data")
