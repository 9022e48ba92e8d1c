"""CSV, Markdown and JSON, and the folder of --report-dir."""

import csv
import html
import io
import json
import re
import resource
import signal
import subprocess

import pytest

from support.objects import GIB, claim, day, refusal, scan, scan_arguments
from support.samples import (
    CLAIMS, DB, DEFUSED, HOSTILE, hostile_story, stored, story, without_pods,
)

EXTENSIONS = {"json": "json", "html": "html", "csv": "csv", "markdown": "md", "prometheus": "prom"}


def records(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def tables(markdown):
    """For each heading, the rows of its table, with the cells still escaped."""
    found = {}
    for section in markdown.split("\n## ")[1:]:
        heading, *lines = section.split("\n")
        rows = [re.findall(r"\| ((?:\\.|[^\\|])*) (?=\|)", line) for line in lines if line]
        found[heading] = [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]
    return found


def test_csv_has_a_row_for_each_claim(stranded):
    report = story(stranded)
    text = stored(stranded, "csv")
    assert text.count("\r\n") == text.count("\n") == 7
    rows = {f"{row['namespace']}/{row['name']}": row for row in records(text)}
    assert {name: row["state"] for name, row in rows.items()} == report.states()
    assert rows["ml/home"] == {
        "namespace": "ml", "name": "home", "state": "orphan", "class": "workspace",
        "bytes": str(10 * GIB), "storageClass": "standard", "monthlyCost": "1",
        "contact": "user1@example.com", "formerOwner": "Notebook/lab", "createdAt": day(-30),
        "idleSince": day(1), "idleSeconds": "0", "dueAt": day(15), "seenMounted": "false",
        "neverBound": "false", "onlyByName": "", "reason": report.volume("ml/home")["reason"],
        "uid": "PersistentVolumeClaim/ml/home", "lastUsedAt": day(-1), "policy": "",
        "deletedAt": "", "stage": "grace", "kind": "PersistentVolumeClaim", "formerClaim": "",
        "usedBytes": "", "purgeAt": day(22), "heldBy": "",
    }
    assert [row["name"] for row in records(stored(stranded, "csv", "-n", "web"))] == [
        "cache", "site",
    ]


def test_csv_holds_no_formula(stranded):
    contacts = [HOSTILE, "+1", "-1", "@SUM(A1)", "\t=1+1", "a;=1+1"]
    scan(stranded, *(
        claim(f"ml/data-{number}", annotations={"stranded/contact": contact})
        for number, contact in enumerate(contacts)
    ))
    text = stored(stranded, "csv")
    assert [row["contact"] for row in records(text)] == [
        f"'{DEFUSED}", "'+1", "'-1", "'@SUM(A1)", "' =1+1", "a;=1+1",
    ]
    assert '"a;=1+1"' in text


def test_markdown_has_totals_findings_and_volumes(stranded):
    (finding,) = story(stranded).findings("stuck-scale-out")
    text = stored(stranded, "markdown")
    assert text.startswith("# 112 GiB stranded in 3 volumes (11.20 a month); 1 StatefulSet stuck;")
    assert tables(text)["Needs attention"] == [{
        "Severity": "warning", "Rule": "stuck-scale-out", "Object": "StatefulSet db/pg",
        "Cause": "insufficient-resources", "What": finding["message"], "Advice": finding["advice"],
    }]
    left = "the class is not in volumes.delete"
    assert [list(row.values())[:7] for row in tables(text)["Stranded volumes"]] == [
        ["web/cache", "orphan", "100 GiB", "10.00", "", "unused", left],
        ["ml/home", "orphan", "10 GiB", "1.00", "user1@example.com", "grace", day(15)],
        ["ml/scratch", "orphan", "2 GiB", "0.20", "", "unused", left],
    ]


def test_markdown_shows_a_plan(stranded):
    _, *source = scan_arguments(stranded, claim("ml/spare"))
    (action,) = stranded.json("clean", *source)["actions"]
    (row,) = tables(stranded.run("clean", *source, "-o", "markdown").stdout)["Actions"]
    assert list(row.values())[:4] == [action["action"], "ml/spare", "skipped", action["heldBy"]]


def test_markdown_opens_with_an_incomplete_scan(stranded):
    text = stranded.run(*without_pods(stranded, *CLAIMS), "-o", "markdown", status=3).stdout
    assert "INCOMPLETE" in text.split("\n")[0]
    assert list(tables(text))[0] == "Not checked"
    assert len(tables(text)["Unknown: these could not be checked, and are not deleted"]) == 4


def test_hostile_text_stays_text(stranded):
    # Only a dump that somebody wrote can have such a name.
    report = hostile_story(stranded, claim("ml/" + HOSTILE.replace("/", "")))
    assert report.volume("ml/home")["contact"] == DEFUSED
    assert report["summary"]["strandedVolumes"] == 4
    texts = {output: stored(stranded, output) for output in ["table", *EXTENSIONS]}
    for output, text in texts.items():
        assert all(line.isprintable() for line in re.split("\r?\n", text)), output
        assert not re.search("^FORGED", text, re.MULTILINE), output
    assert "<img" not in texts["html"] + texts["json"] + texts["markdown"]

    markdown = tables(texts["markdown"])
    for cell in markdown["Stranded volumes"][1]["Contact"], markdown["Needs attention"][0]["What"]:
        assert not re.search(r"[<>`*\[\]|]", re.sub(r"\\.", "", cell))
        assert DEFUSED.replace(" @", " @\u2060") in html.unescape(re.sub(r"\\(.)", r"\1", cell))


def archive(stranded):
    return sorted(path.name for path in stranded.home.glob("out/archive/[!.]*"))


def latest(stranded):
    return {path.name: path.read_bytes() for path in stranded.home.glob("out/latest.*")}


def test_report_dir_gets_every_format_and_saved_prints_it(stranded):
    story(stranded)
    call = scan_arguments(stranded, *CLAIMS, on=2)
    assert stranded.run(*call, *DB, "--report-dir", "out").stdout.startswith("112 GiB stranded")
    (stranded.home / "dump.json").unlink()
    expected = {output: stored(stranded, output) for output in EXTENSIONS}
    (stranded.home / "state.db").unlink()
    for output, extension in EXTENSIONS.items():
        for name in "latest", "archive/report-20260303T000000Z-3":
            saved = (stranded.home / f"out/{name}.{extension}").read_bytes()
            assert saved.decode() == expected[output]
        assert stranded.run("report", "--saved", "out", "-o", output).stdout == expected[output]
    assert len(list(stranded.home.glob("out/*"))) == 6


def test_a_saved_scan_that_was_incomplete_exits_3(stranded):
    stranded.run(*without_pods(stranded, *CLAIMS), "--report-dir", "out", status=3)
    assert ",unknown," in stranded.run("report", "--saved", "out", "-o", "csv", status=3).stdout


def test_the_umask_says_who_may_read_the_folder(stranded):
    call = [*scan_arguments(stranded, *CLAIMS), "--report-dir", "out"]
    assert stranded.start(*call, umask=0o027, stdout=subprocess.DEVNULL).wait() == 0
    modes = [(stranded.home / name).stat().st_mode & 0o777 for name in ("out", "out/latest.prom")]
    assert modes == [0o750, 0o640]


@pytest.mark.parametrize("flags, kept", [([], 10), (["--report-keep", 2], 2)])
def test_the_archive_keeps_the_newest_and_what_is_not_ours(stranded, flags, kept):
    foreign = ["notes.md", "report-20200101T000000Z-1.pdf"]
    for name in foreign:
        stranded.write(f"out/archive/{name}", "mine")
    # In one second, so that only their numbers order them.
    call = [*scan_arguments(stranded, *CLAIMS), *DB, "--report-dir", "out", *flags]
    for _ in range(11):
        stranded.run(*call)
    assert archive(stranded) == sorted(foreign + [
        f"report-20260301T000000Z-{number}.{extension}"
        for number in range(12 - kept, 12) for extension in EXTENSIONS.values()
    ])


@pytest.mark.parametrize("on_limit", [signal.SIG_DFL, signal.SIG_IGN], ids=["killed", "disk-full"])
def test_a_write_that_is_cut_short_leaves_whole_files(stranded, on_limit):
    story(stranded)
    stranded.run("report", *DB, "--snapshot", 1, "--report-dir", "out")
    before = latest(stranded), archive(stranded)

    def limit_files():
        signal.signal(signal.SIGXFSZ, on_limit)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    run = stranded.start("report", *DB, "--report-dir", "out", "--report-keep", 1,
                         preexec_fn=limit_files, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    _, complaint = run.communicate()
    if on_limit == signal.SIG_IGN:
        assert run.returncode == 1 and b"out/archive/report-" in complaint
    else:
        assert run.returncode == -signal.SIGXFSZ
    assert (latest(stranded), archive(stranded)) == before

    stranded.run("report", *DB, "--report-dir", "out")
    assert json.loads(latest(stranded)["latest.json"])["snapshot"]["id"] == 2
    assert len(list(stranded.home.glob("out/*"))) == 6, "no draft is left"


def test_runs_at_once_share_a_folder(stranded):
    story(stranded)
    runs = [
        stranded.start("report", *DB, "--report-dir", "out", stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert latest(stranded) == {
        f"latest.{extension}": stored(stranded, output).encode()
        for output, extension in EXTENSIONS.items()
    }


def test_a_folder_that_cannot_be_made_loses_no_result(stranded):
    call = scan_arguments(stranded, *CLAIMS)
    done = stranded.run(*call, *DB, "--report-dir", "dump.json/out", status=1)
    assert "dump.json/out" in done.stderr and done.stdout.startswith("112 GiB stranded")
    assert stranded.json("report", *DB)["summary"]["strandedVolumes"] == 3


@pytest.mark.parametrize("call, status, mention", [
    ("report --saved out -o html", 1, "no run with --report-dir"),
    ("report --saved out", 2, "-o json"),
    ("report --saved out -o csv -n ml", 2, "as it is"),
    ("report --report-keep 3", 2, "--report-dir"),
    ("report --report-dir out --report-keep 0", 2, "--report-keep"),
    ("history -o html", 2, "table or json"),
])
def test_a_wrong_call_is_explained(stranded, call, status, mention):
    assert mention in refusal(stranded, *call.split(), status=status)
