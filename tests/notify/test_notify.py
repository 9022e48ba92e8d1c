"""What the webhook is told of findings. Warnings and actions are in test_notices.py."""

import json
import re
import subprocess

import pytest

from support.chat import SECRET, Chat, headlines
from support.objects import claim, day, notebook, pod, scan, scan_arguments, stuck_set
from support.product import ROOT
from support.samples import DB, DEFUSED, HOSTILE, without_pods

HOME = claim("ml/home", "10Gi")
ORPHAN = "orphan-volume `PersistentVolumeClaim ml/home`"
STUCK = "stuck-scale-out (insufficient-resources) `StatefulSet db/pg`"


@pytest.fixture
def chat():
    with Chat() as server:
        yield server


@pytest.fixture
def policy(stranded, chat):
    return {"notify": chat.settings(stranded)}


@pytest.fixture
def news(stranded, chat, policy):
    """Scans, and gives what the webhook heard."""
    def run(*objects, **options):
        scan(stranded, *objects, policy=policy, **options)
        return chat.news()

    return run


def test_a_message_has_the_totals_the_contact_and_the_evidence(stranded, chat, policy):
    scan(stranded, HOME, notebook("ml/lab", "home"), policy=policy)
    assert chat.messages == []
    report = scan(stranded, HOME, *stuck_set("db/pg"), on=1, policy=policy)
    (message,) = chat.messages
    assert message == {"unfurl_links": False, "unfurl_media": False, "text": "\n".join([
        f"stranded on `{report['snapshot']['cluster']}`: "
        "10 GiB stranded in 1 volume; 1 StatefulSet stuck; "
        "0 GiB idle, released unknown, quarantined unknown",
        f"• {STUCK}",
        f"    `{report.findings('stuck-scale-out')[0]['message']}`",
        f"• {ORPHAN}, contact `user1@example.com`",
        f"    `{report.findings('orphan-volume')[0]['message']}`",
    ])}


def test_each_finding_is_told_once(news, chat):
    assert news(HOME) == [ORPHAN]
    assert news(HOME, *stuck_set("db/pg"), on=1) == [STUCK]
    assert news(HOME, *stuck_set("db/pg", message="0/9 nodes: 9 Insufficient cpu."), on=2) == []


def test_a_finding_that_recurs_is_told_again(news):
    assert news(HOME, *stuck_set("db/pg")) == [STUCK, ORPHAN]
    assert news(HOME, pod("ml/job", "home"), on=1) == []
    assert news(HOME, *stuck_set("db/pg"), on=2) == [STUCK, ORPHAN]


def test_a_scale_out_is_told_only_once_it_counts_as_stuck(news):
    objects = stuck_set("db/pg", since=day(0))
    assert news(*objects) == []
    assert news(*objects, on=1) == [STUCK]


def test_an_incomplete_scan_is_told_once_and_repeats_nothing(stranded, news, chat, policy):
    objects = [HOME, *stuck_set("db/pg")]
    assert news(*objects) == [STUCK, ORPHAN]
    for number in 1, 2:
        stranded.run(*without_pods(stranded, *objects, on=number, policy=policy), *DB, status=3)
    assert chat.news() == ["the scan is incomplete, so nothing is cleaned"]
    assert news(*objects, on=3) == []


def test_an_incomplete_scan_makes_no_news_of_a_quarantined_volume(stranded, news, chat, policy):
    volume = json.loads((ROOT / "tests/fixtures/quarantine-1.json").read_text())
    assert news(volume) == []
    report = stranded.json(*without_pods(stranded, volume, on=1, policy=policy), *DB, status=3)
    assert report.findings("released-volume", severity="warning")
    assert chat.news() == ["the scan is incomplete, so nothing is cleaned"]


def test_an_orphan_that_was_unknown_for_a_time_is_not_told_again(stranded, news):
    odd = notebook("ml/odd", "other")
    odd["spec"]["template"]["spec"]["volumes"] = "none"
    assert news(HOME) == [ORPHAN]
    assert news(HOME, odd, on=1) == []
    assert stranded.json("report", *DB).states() == {"ml/home": "unknown"}
    assert news(HOME, on=2) == []


def test_the_cluster_can_be_given_a_name(stranded, chat, policy):
    scan(stranded, HOME, policy={**policy, "cluster": {"name": "production"}})
    assert chat.texts()[0].startswith("stranded on `production`: ")


def test_a_narrow_scan_neither_tells_nor_forgets_the_rest(news):
    objects = [HOME, *stuck_set("db/pg")]
    assert news(*objects, flags=["-n", "ml"]) == [ORPHAN]
    assert news(*objects, on=1, flags=["-n", "db"]) == [STUCK]
    assert news(*objects, on=2) == []


def test_reading_a_result_tells_nothing(stranded, chat, policy):
    scan(stranded, HOME)
    config = ["--config", stranded.write("policy.yaml", policy)]
    for call in ["report"], ["history"], ["explain", "ml/home"]:
        stranded.run(*call, *DB, *config)
    assert chat.messages == []


def test_runs_at_once_tell_it_once(stranded, chat, policy):
    call = scan_arguments(stranded, HOME, policy=policy)
    runs = [stranded.start(*call, *DB, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert chat.news() == [ORPHAN]


def assert_secret_kept(stranded, *runs):
    files = [path for path in stranded.home.rglob("*") if path.is_file()]
    assert len(files) > 10
    holding = {path.name for path in files if SECRET.encode() in path.read_bytes()}
    assert holding <= {"webhook-url", "policy.yaml"}
    assert [run for run in runs if SECRET in run.stdout + run.stderr] == []


@pytest.mark.parametrize("status", [302, 404, 429, 500])
def test_a_failed_delivery_is_reported_and_tried_again(stranded, chat, policy, status):
    chat.statuses = [status]
    call = [*scan_arguments(stranded, HOME, policy=policy), *DB, "--report-dir", "out"]
    failed = stranded.run(*call)
    for text in failed.stderr, (stranded.home / "out/latest.md").read_text():
        assert f"the next run tries again: HTTP {status}" in text
    assert chat.news() == []
    retried = stranded.run(*call)
    assert (chat.news(), retried.stderr) == ([ORPHAN], "")
    assert_secret_kept(stranded, failed, retried, stranded.run(*call))
    assert chat.news() == []


@pytest.mark.parametrize("content, setting, mention", [
    ("{url}", "{url}", "must name a file"),
    ("{url}", f"hooks.example.invalid/{SECRET}", "No such file"),
    ("{url}\n{url}", "webhook-url", "one http or https URL"),
    ("\ufeff{url}", "webhook-url", "byte-order mark"),
    (f"http://127.0.0.1:port/{SECRET}", "webhook-url", "URL"),
])
def test_a_bad_url_is_reported_and_not_repeated(stranded, chat, content, setting, mention):
    stranded.write("webhook-url", content.format(url=chat.url))
    policy = {"notify": {"webhookUrlFile": setting.format(url=chat.url)}}
    done = stranded.run(*scan_arguments(stranded, HOME, policy=policy), *DB, "--report-dir", "out")
    assert mention in done.stderr and chat.messages == []
    assert_secret_kept(stranded, done)


@pytest.mark.parametrize("form", ['webhookUrlFile: ["{}"]', '"{}": yes', 'pushgateway: ["{}"]'])
def test_a_misplaced_url_is_not_repeated(stranded, chat, form):
    policy = f"notify:\n  {form.format(chat.url)}\n"
    done = stranded.run(*scan_arguments(stranded, HOME, policy=policy), status=2)
    assert "line 2" in done.stderr and SECRET not in done.stderr


def test_long_news_is_split_and_resumed_where_it_failed(stranded, chat, policy):
    claims = [claim(f"ml/data-{size}", f"{size}Gi") for size in range(60, 0, -1)]
    chat.statuses = [200, 500]
    scan(stranded, *claims[:50], policy=policy)
    (first,) = chat.texts()
    scan(stranded, *claims[:50], policy=policy)
    texts = [first, *chat.texts()]
    assert all(text.startswith("stranded on ") and len(text.encode()) <= 4000 for text in texts)
    assert headlines(texts) == [
        f"orphan-volume `PersistentVolumeClaim ml/data-{size}`" for size in range(60, 10, -1)
    ]


def test_a_flood_is_summed_up_and_not_told_later(stranded, chat, policy, news):
    claims = [claim(f"ml/data-{number}") for number in range(200)]
    scan(stranded, *claims, *stuck_set("db/pg"), policy=policy)
    texts = chat.texts()
    assert (len(headlines(texts)), headlines(texts)[0]) == (50, STUCK)
    assert texts[-1].endswith("\nand 151 more new findings; see the report")
    assert news(*claims, *stuck_set("db/pg"), on=1) == []


def test_hostile_text_stays_in_a_code_span(stranded, chat, policy):
    objects = [claim("ml/home", annotations={"stranded/contact": HOSTILE}),
               *stuck_set("db/pg", message=f"Insufficient cpu {HOSTILE}")]
    scan(stranded, *objects, policy=policy)
    (text,) = chat.texts()
    assert not re.search("[<>]", text)
    assert [line.isprintable() for line in text.split("\n")] == [True] * 5
    assert not re.search("[`@=|]|FORGED", re.sub("`[^`\n]+`", "", text))
    assert f"contact `{DEFUSED.translate(str.maketrans('`<>', chr(39) + '‹›'))}`" in text


def test_text_that_grows_when_escaped_still_fits(stranded, chat, policy):
    wide = "<" * 500
    scan(stranded, claim(f"ml/{wide}", annotations={"stranded/contact": wide}), policy=policy)
    (text,) = chat.texts()
    assert len(text.encode()) <= 4000 and "‹...`" in text
