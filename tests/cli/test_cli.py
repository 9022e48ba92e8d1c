"""The command line: help, wrong calls, exit statuses, and the commands that read a database."""

import json
import os
import re
import subprocess

import jsonschema
import pytest

from support.objects import (
    GIB, claim, day, listing, notebook, pod, refusal, resource, scan, scan_arguments, stuck_set,
)
from support.product import ROOT, Product

COMMANDS = ["scan", "report", "explain", "history", "clean", "restore"]
DB = ["--db", "state.db"]
HOME = claim("ml/home", "10Gi")
SCHEMA = json.loads((ROOT / "reports/report.schema.json").read_text())


@pytest.fixture
def two_scans(stranded):
    """A Notebook, and a day later only its volume."""
    other = claim("web/cache")
    return [
        scan(stranded, HOME, other, notebook("ml/lab", "home")),
        scan(stranded, HOME, other, on=1),
    ]


def test_help_names_every_command(stranded):
    done = stranded.run("--help")
    assert set(COMMANDS) <= set(done.stdout.split())
    assert done.stderr == ""


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_whose_examples_use_its_flags(stranded, command):
    text = stranded.run(command, "--help", env={"COLUMNS": "80"}).stdout
    examples = re.findall(rf"stranded {command}\b[^|#\n]*", text.partition("Example")[2])
    assert examples
    described = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert set(re.findall(r"--[\w-]+", " ".join(examples))) <= set(described)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("call, mention", [
    ("scna", "scan"),
    ("scan --from dump.json --frobnicate", "--frobnicate"),
    ("scan --from", "--from"),
    ("scan --from dump.json extra", "extra"),
    ("scan --from dump.json -o xml", "xml"),
    ("scan --from dump.json --fail-on sometimes", "warning"),
    ("scan --from dump.json --now yesterday", "yesterday"),
    ("scan --from dump.json --request-timeout soon", "soon"),
    ("scan --from dump.json --apply", "--apply"),
    ("scan --from dump.json --snapshot 1", "--snapshot"),
    ("scan --from dump.json -n ../ml", "../ml"),
    ("scan --now 2026-03-01T00:00:00Z", "--from"),
    ("report --snapshot latest-but-one", "--snapshot"),
    ("history --limit -1", "--limit"),
    ("explain", "PVC"),
    ("explain home", "PVC"),
    ("explain ml/home ml/other", "ml/other"),
    ("clean --apply --from dump.json", "--from"),
    ("clean --apply --dry-run", "--dry-run"),
    ("clean --apply --now 2026-03-01T00:00:00Z", "--now"),
    ("clean --apply pvc/home", "one -n"),
    ("clean --apply -A pvc/home", "one -n"),
    ("clean --apply -n ml -n web pvc/home", "one -n"),
    ("clean --apply -n ml home", "pvc/NAME"),
    ("clean --apply -n ml pvc/", "pvc/NAME"),
    ("clean --apply -n ml pvc/../home", "pvc/../home"),
    ("clean --apply -n ml pvc/home job/web", "job/web"),
    ("restore home", "NAMESPACE/PVC"),
    ("restore -n web ml/home", "NAMESPACE/PVC"),
    ("restore ml/home ml/other", "ml/other"),
    ("restore --as copy", "--as"),
    ("restore ml/home --as ../copy", "../copy"),
    ("restore ml/home --volume ../pv", "../pv"),
    ("restore ml/home --dry-run", "--dry-run"),
    ("restore ml/home --from dump.json", "--from"),
])
def test_wrong_call(stranded, call, mention):
    scan_arguments(stranded, HOME)
    assert mention in refusal(stranded, *DB, *call.split(), status=2)
    assert not (stranded.home / "state.db").exists()


def test_no_command_is_a_wrong_call(stranded):
    assert re.search("--help|Usage", stranded.run(status=2).stderr)


@pytest.mark.parametrize("call", [
    "-o json --from dump.json -n ml scan",
    "scan --from=dump.json --namespace=ml --output=json",
    "-nml scan -ojson --from dump.json",
    "scan --from dump.json -n=ml -o=json",
])
def test_flags_are_spelt_as_for_kubectl(stranded, call):
    scan_arguments(stranded, HOME, claim("web/cache"))
    report = json.loads(stranded.run(*call.split()).stdout)
    assert [volume["name"] for volume in report["volumes"]] == ["home"]


def test_namespace_flag_repeats(stranded):
    report = scan(stranded, claim("a/x"), claim("b/x"), claim("c/x"), flags=["-n", "a", "-n", "c"])
    assert report.states() == {"a/x": "orphan", "c/x": "orphan"}


def test_exit_statuses_rank_2_1_3_4(stranded):
    released = resource("v1", "PersistentVolume", "pv-1", status={"phase": "Released"})
    stranded.write("no-pods.json", listing([HOME, released]))
    stranded.write("pods.json", pod("ml/web"))
    stranded.write("broken.json", '{"items": [')
    stranded.write("policy.yaml", "volumez: {}")
    call = ["scan", "--fail-on", "info", "--now", day(0), "--from", "no-pods.json"]
    stranded.run(*call, "--from", "pods.json", status=4)
    assert stranded.json(*call, status=3).findings("released-volume")
    stranded.run(*call, "--from", "broken.json", status=1)
    stranded.run(*call, "--from", "broken.json", "--config", "policy.yaml", status=2)


def evicted_member():
    *rest, _ = stuck_set("db/pg")
    return [*rest, claim("db/data-pg-1")]


@pytest.mark.parametrize("objects, failing_levels", [
    ([HOME, pod("ml/web", "home")], []),
    ([HOME, notebook("ml/lab", "home")], ["info"]),
    ([HOME], ["info", "warning"]),
    (evicted_member(), ["info", "warning", "critical"]),
], ids=["nothing", "idle", "orphan", "stuck-replica"])
def test_fail_on(stranded, objects, failing_levels):
    scan(stranded, *objects)
    for level in ["info", "warning", "critical"]:
        status = 4 if level in failing_levels else 0
        scan(stranded, *objects, on=15, flags=["--fail-on", level], status=status)
        stranded.run("report", *DB, "--fail-on", level, status=status)


def test_json_follows_the_schema(stranded):
    policy = "volumes: {pricePerGiBMonth: {default: 1}}"
    report = scan(stranded, HOME, *stuck_set("db/pg"), policy=policy)
    jsonschema.validate(report, SCHEMA)
    assert {f["rule"] for f in report["findings"]} == {"orphan-volume", "stuck-scale-out"}
    assert report["summary"].items() >= {
        "volumes": 3, "strandedVolumes": 1, "strandedBytes": 10 * GIB, "strandedMonthlyCost": 10,
        "stuckSets": 1,
    }.items()


def test_a_plan_follows_the_schema(stranded):
    objects = [HOME, claim("ml/empty", bound=False), claim("web/cache"), *stuck_set("db/pg")]
    policy = {"clean": {"namespaces": ["ml"]}, "volumes": {"delete": ["other"]}}
    _, *source = scan_arguments(stranded, *objects, policy=policy)
    plan = stranded.json("clean", *source)
    jsonschema.validate(plan, SCHEMA)
    actions = {action["name"]: action for action in plan["actions"]}
    assert set(actions) == {"home", "empty", "cache", "pg"}
    assert actions["cache"].items() >= {"outcome": "skipped", "heldBy": "opt-in"}.items()
    assert set(actions["cache"]) == set(SCHEMA["$defs"]["action"]["properties"])


def test_a_dump_without_db_keeps_nothing(stranded):
    stranded.run(*scan_arguments(stranded, HOME), env={"TMPDIR": str(stranded.home)})
    assert os.listdir(stranded.home) == ["dump.json"]


def test_report_repeats_any_scan(stranded, two_scans):
    first, second = two_scans
    assert first["volumes"] != second["volumes"]
    assert stranded.json("report", *DB) == second
    assert stranded.json("report", *DB, "--snapshot", first["snapshot"]["id"]) == first


def test_report_narrows_to_a_namespace(stranded, two_scans):
    report = stranded.json("report", *DB, "-n", "web")
    assert report.states() == {"web/cache": "orphan"}
    assert [f["name"] for f in report["findings"]] == ["cache"]
    assert report["summary"]["strandedBytes"] == GIB


def test_report_of_an_incomplete_scan_exits_3_again(stranded):
    stranded.run("scan", *DB, "--from", stranded.write("no-pods.json", HOME), status=3)
    assert stranded.json("report", *DB, status=3).states() == {"ml/home": "unknown"}


@pytest.mark.parametrize("call, mention", [
    ("report --snapshot 99", "99"),
    ("explain ml/nothing", "ml/nothing"),
    ("explain web/home", "home"),
])
def test_what_the_database_lacks_is_named(stranded, two_scans, call, mention):
    assert mention in refusal(stranded, *call.split(), *DB, status=1)


@pytest.mark.parametrize("call", ["report", "history", "explain ml/home"])
def test_reading_creates_no_database(stranded, call):
    assert "state.db" in refusal(stranded, *call.split(), *DB, status=1)
    assert os.listdir(stranded.home) == []


@pytest.mark.parametrize("target", [["ml/home"], ["-n", "ml", "home"]])
def test_explain_gives_the_timeline(stranded, two_scans, target):
    answer = stranded.json("explain", *target, *DB)
    assert answer["volume"] == two_scans[1].volume("ml/home")
    assert [(step["at"], step["state"]) for step in answer["timeline"]] == [
        (day(0), "held"), (day(1), "orphan"),
    ]
    assert answer["next"]


def test_explain_tells_people_who_why_and_when(stranded, two_scans):
    text = " ".join(stranded.run("explain", "ml/home", *DB).stdout.split())
    for part in ["orphan", "held", "Notebook lab", "user1@example.com", "10 GiB", "not opted in"]:
        assert part in text


def test_explain_reads_a_dump(stranded):
    _, *source = scan_arguments(stranded, HOME, notebook("ml/lab", "home"))
    (holder,) = stranded.json("explain", "ml/home", *source)["volume"]["holders"]
    assert "Notebook" in holder and "lab" in holder


def test_history_lists_changes_newest_first(stranded, two_scans):
    scan(stranded, HOME, claim("web/cache"), on=2)
    scan(stranded, HOME, on=3)
    history = stranded.json("history", *DB)
    assert [s["takenAt"] for s in history["snapshots"]] == [day(3), day(2), day(1), day(0)]
    changed = [{c["name"] for c in s["changes"]} for s in history["snapshots"]]
    assert changed[:2] == [{"cache"}, set()]
    assert "home" in changed[2] and "cache" not in changed[2]
    assert history["actions"] == []
    assert stranded.json("history", *DB, "--limit", 2)["snapshots"] == history["snapshots"][:2]
    assert "ml/home" in stranded.run("history", *DB).stdout


@pytest.mark.parametrize("settings, folder", [([], "usr/local"), (["PREFIX=/opt/x"], "opt/x")])
def test_install_gives_a_program_that_needs_no_checkout(tmp_path, settings, folder):
    stage = tmp_path / "staging area"
    subprocess.run(
        ["make", "-s", "--old-file=build/stranded", "install", f"DESTDIR={stage}", *settings],
        cwd=ROOT, env={"PATH": os.environ["PATH"]}, check=True,
    )
    installed = Product(tmp_path, stage / folder / "bin/stranded")
    assert scan(installed, HOME, notebook("ml/lab", "home")).states() == {"ml/home": "held"}
