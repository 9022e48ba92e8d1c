"""The four totals, their groups and filters, and what must not pass for an all-clear."""

import csv
import io

import pytest

from support.objects import (
    GIB, claim, day, namespace, notebook, quarantined, refusal, resource, scan,
)
from support.samples import DB, stored
from support.schemas import valid_json

POLICY = {"volumes": {"grace": "0s", "pricePerGiBMonth": {"ssd": 0.5}},
          "contacts": {"keys": ["example.com/owner"]}}
OBJECTS = [
    namespace("ml", labels={"team": "research"}, annotations={"owner": "lead@example.com"}),
    claim("ml/a", "10Gi", "ssd", annotations={"example.com/owner": "li@example.com"}),
    claim("ml/b", "20Gi", labels={"team": "vision", "example.com/owner": "ali"}),
    claim("web/home", "40Gi"), notebook("web/lab", "home", "li@example.com"),
    resource("v1", "PersistentVolume", "left", status={"phase": "Released"}, spec={
        "claimRef": {"namespace": "ml", "name": "gone", "uid": "u"}, "storageClassName": "ssd",
        "persistentVolumeReclaimPolicy": "Retain", "capacity": {"storage": "100Gi"}}),
    quarantined("web/old", released_on=0),
]


@pytest.fixture
def report(stranded):
    scan(stranded, *OBJECTS, policy=POLICY)
    scan(stranded, *OBJECTS, policy=POLICY, on=1)
    return lambda *flags: valid_json(stranded, "report", *DB, *flags)


def sizes(totals):
    return [totals[name]["bytes"] / GIB for name in ("stranded", "idle", "released", "quarantined")]


def test_each_format_has_all_four(stranded, report):
    storage = report()["summary"]["storage"]
    assert sizes(storage) == [30, 40, 100, 1]
    assert storage["stranded"] == {
        "volumes": 2, "bytes": 30 * GIB, "monthlyCost": 5, "pricedVolumes": 1}
    assert storage["idle"]["monthlyCost"] is None
    for output in "table", "markdown":
        text = " ".join(stored(stranded, output).replace("\\", "").split())
        for words in ("30 GiB stranded", "5.00 a month for the 1 with a price", "40 GiB idle",
                      "100 GiB released (50.00 a month)", "1 GiB quarantined"):
            assert words in text
    assert f'stranded_storage_bytes{{category="idle"}} {40 * GIB}' in stored(stranded, "prometheus")


def test_what_was_not_listed_is_not_zero(stranded):
    storage = scan(stranded, claim("ml/a"))["summary"]["storage"]
    assert storage["released"]["bytes"] is None and storage["stranded"]["bytes"] == GIB
    assert "released unknown" in " ".join(stored(stranded, "table").split())
    assert 'category="released"' not in stored(stranded, "prometheus")


@pytest.mark.parametrize("by, expected", [
    ("namespace", {"ml": [30, 0, 100, 0], "web": [0, 40, 0, 1]}),
    ("storage-class", {"ssd": [10, 0, 100, 0], "standard": [20, 40, 0, 0], None: [0, 0, 0, 1]}),
    ("contact", {"lead@example.com": [0, 0, 100, 0], "li@example.com": [10, 40, 0, 0],
                 "ali": [20, 0, 0, 0], None: [0, 0, 0, 1]}),
    ("label:team", {"research": [10, 0, 100, 0], None: [0, 40, 0, 1], "vision": [20, 0, 0, 0]}),
])
def test_groups_come_largest_first(stranded, report, by, expected):
    groups = report("--by", by)["groups"]
    assert [(group["key"], sizes(group)) for group in groups] == list(expected.items())
    rows = list(csv.DictReader(io.StringIO(stored(stranded, "csv", "--by", by))))
    assert [(row["key"] or None, int(row["idleBytes"]) / GIB) for row in rows] == [
        (key, values[1]) for key, values in expected.items()]
    for output in "table", "markdown":
        assert next(iter(expected)) in stored(stranded, output, "--by", by).replace("\\", "")


@pytest.mark.parametrize("flags, claims, totals", [
    ("--contact li@example.com", ["a", "home"], [10, 40, 0, 0]),
    ("--contact li", [], [0, 0, 0, 0]),
    ("--state orphan", ["a", "b"], [30, 0, 0, 0]),
    ("--state released", [], [0, 0, 100, 0]),
    ("--min-size 20Gi", ["b", "home"], [20, 40, 100, 0]),
    ("--min-size 20Gi --state idle", ["home"], [0, 40, 0, 0]),
])
def test_filters_match_exactly(report, flags, claims, totals):
    found = report(*flags.split())
    assert [volume["name"] for volume in found["volumes"]] == claims
    assert sizes(found["summary"]["storage"]) == totals


@pytest.mark.parametrize("flags", ["--by owner", "--by label:", "--state lost", "--min-size big"])
def test_a_value_that_means_nothing_is_refused(stranded, flags):
    assert flags.split()[0] in refusal(stranded, "report", *flags.split(), status=2)


def test_the_table_has_contact_last_use_cost_and_the_helm_release(stranded):
    marks = {"meta.helm.sh/release-name": "shop"}
    home = claim("ml/home", "10Gi", "ssd", annotations=marks)
    scan(stranded, home, notebook("ml/lab", "home"), policy=POLICY)
    scan(stranded, home, policy=POLICY, on=1)
    text = " ".join(stored(stranded, "table").split())
    assert f"contact user1@example.com; last used {day(-1)[:10]}; 5.00 a month" in text
    assert "Helm release shop" in text


def test_a_report_of_a_namespace_takes_the_newest_scan_that_covered_it(stranded):
    objects = claim("ml/a"), claim("web/b")
    scan(stranded, *objects, flags=["-n", "ml"])
    assert "no scan covers web" in refusal(stranded, "report", *DB, "-n", "web", status=1)
    scan(stranded, *objects, flags=["-n", "web"], on=1)
    assert stranded.json("report", *DB, "-n", "ml").states() == {"ml/a": "orphan"}


def test_someone_who_scans_weekly_is_told_why_nothing_ages(stranded):
    for on, told in (0, False), (1, False), (8, True):
        notes = scan(stranded, claim("ml/a"), on=on)["snapshot"]["notes"]
        assert any("maxGap" in note for note in notes) == told
