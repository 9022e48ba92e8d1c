"""Ten times the size may take twelve times as long; a year of churn may cost a fifth more."""

import json
import shutil
import sqlite3
from contextlib import closing

from bench.measure import measure, median, show
from support import shapes
from support.objects import claim, cluster, day, quarantined, resource
from support.product import RELEASE

SMALL, SCANS_A_DAY = 400, 96


def pairs(folder):
    (folder / "policy.yaml").write_text(json.dumps(shapes.AT_ONCE))
    for name, unit in shapes.PAIRS.items():
        dumps = folder / "small.json", folder / "large.json"
        for dump, size in zip(dumps, (SMALL, 10 * SMALL)):
            objects = [item for number in range(size) for item in unit(number)]
            dump.write_text(json.dumps(cluster(*objects)))
        # In turns, so that a busy moment of the machine falls on both.
        turns = [[measure(folder, RELEASE, "clean", "--from", dump, "--now", day(0), "--config",
                          folder / "policy.yaml", "-o", "json") for dump in dumps]
                 for _ in range(5)]
        small, large = map(median, zip(*turns))
        show(name, large, f"{large.seconds / small.seconds:.1f} times as long as a tenth")


def scan_call(folder, number, database):
    (folder / "busy.json").write_text(json.dumps(cluster(*shapes.busy(number))))
    return (RELEASE, "scan", "--from", folder / "busy.json", "--now", day(number / SCANS_A_DAY),
            "--db", database, "-o", "json")


def add_snapshots(database, last):
    """Scans of this cluster add nothing else that lasts, as the second day's growth shows."""
    with closing(sqlite3.connect(database)) as connection, connection:
        ((newest, source, at, policy, coverage),) = connection.execute(
            "SELECT max(id), source, taken_at, policy, coverage FROM snapshot")
        connection.executemany("INSERT INTO snapshot VALUES (?, ?, ?, 1, ?, ?)", [
            (number, source, at + (number - newest) * 900, policy, coverage)
            for number in range(newest + 1, last + 1)])
        connection.execute("UPDATE watch SET until = ?", [at + (last - newest) * 900])


def churn(folder):
    young, old, sizes = folder / "young.db", folder / "old.db", []
    for number in range(2 * SCANS_A_DAY):
        measure(folder, *scan_call(folder, number, young))
        sizes.append(young.stat().st_size)
    print(f"  on day 2 the database grows by {(sizes[-1] - sizes[SCANS_A_DAY - 1]) / 1024:.0f} KiB")
    shutil.copy(young, old)
    add_snapshots(old, 365 * SCANS_A_DAY)
    measure(folder, *scan_call(folder, 365 * SCANS_A_DAY, old))
    times = {young: ([], []), old: ([], [])}
    for turn in range(1, 10):
        for database, days in (young, 2), (old, 365):
            scans, listings = times[database]
            scans.append(measure(folder, *scan_call(folder, days * SCANS_A_DAY + turn, database)))
            listings.append(measure(folder, "sh", "-c", 'for n in 1 2 3 4 5 6 7 8 9 10; do '
                                    '"$0" history --db "$1"; done', RELEASE, database))
    for work, early, late in zip(("a scan", "history, ten times"), times[young], times[old]):
        early, late = median(early), median(late)
        show(f"{work}, after a year", late, f"{late.seconds / early.seconds:.2f} times day 2")
    print(f"  the database then takes {old.stat().st_size / 1024:.0f} KiB")


def forecast(folder):
    """10,000 orphans in 100 namespaces."""
    claims = [item for number in range(10_000)
              for item in shapes.bound(f"team-{number % 100}/data-{number}")]
    (folder / "many.json").write_text(json.dumps(cluster(*claims)))
    (folder / "policy.yaml").write_text("{clean: {namespaces: ['*']}, volumes: {delete: [other]}}")
    dry_run, ahead = (
        median([measure(folder, RELEASE, *words, "--from", folder / "many.json", "--now", day(0),
                        "--config", folder / "policy.yaml", "-o", "json") for _ in range(3)])
        for words in (["clean"], ["forecast", "--days", "90"]))
    show("a forecast of 10,000 PVCs over 90 days", ahead,
         f"{ahead.seconds / dry_run.seconds:.1f} times a dry run")


def listed_again(folder, size):
    names = folder / f"list-{size}"
    names.write_text("".join(f"ml/old{n}\n" for n in range(size)))
    return [quarantined(f"ml/old{n}") for n in range(size)], {}, ["clean", "-f", names]


def marked_by_a_vendor(_, size):
    kinds = [resource("db.vendor.io/v1", f"Kind{n}", "ml/one", spec={}) for n in range(size // 100)]
    claims = [claim(f"ml/data{n}", labels={"vendor.io/managed": "true"}) for n in range(size)]
    return claims + kinds, {}, ["scan"]


def many_policies(_, size):
    entries = [{"name": f"p{n}", "match": {"namespaces": [f"team-{n}"]} if n % 2 else {
        "labels": {"team": f"t{n}"}}} for n in range(size // 2)]
    claims = [claim(f"team-{n % (size // 2)}/data{n}", labels={"team": f"t{n % size}"})
              for n in range(5 * size)]
    return claims, {"policies": entries}, ["scan"]


def costs(folder):
    def call(size):
        objects, policy, words = shape(folder, size)
        dump, config = folder / f"shape-{size}.json", folder / f"policy-{size}.yaml"
        dump.write_text(json.dumps(cluster(*objects)))
        config.write_text(json.dumps(policy))
        return RELEASE, *words, "--from", dump, "--config", config, "-o", "json"

    for shape in listed_again, marked_by_a_vendor, many_policies:
        calls = call(1_000), call(10_000)
        turns = [[measure(folder, *words, status=None) for words in calls] for _ in range(5)]
        small, large = map(median, zip(*turns))
        show(shape.__name__, large, f"{large.seconds / small.seconds:.1f} times as long as a tenth")


def long_plans(folder):
    """With no kubeconfig, the run ends once the plan is read."""
    runs = []
    for size in 5_000, 50_000:
        plan = {"snapshot": {"source": "cluster"}, "actions": [
            {"action": "delete-volume", "kind": "PersistentVolumeClaim", "namespace": "ml",
             "name": f"data{n}", "uid": f"uid-{n}", "named": True, "outcome": "planned"}
            for n in range(size)]}
        (folder / "plan.json").write_text(json.dumps(plan))
        runs.append(measure(folder, RELEASE, "clean", "--plan", folder / "plan.json",
                            "--kubeconfig", folder / "none", status=1))
    show("reading a plan of 50,000 named actions", runs[1],
         f"{runs[1].seconds / max(runs[0].seconds, 0.01):.1f} times as long as a tenth")
