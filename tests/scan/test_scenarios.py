"""Runs tests/scenarios/*.yaml: each step is a dated scan of a dump, into one database.

A scenario has a `name`, perhaps a `config`, and `steps`; or it is its own single step. A step has:

    at        its time, after T
    add       objects (see scenarios/notation.py); those of earlier steps remain
    remove    `Kind name` of objects that are gone
    failed    kinds whose list is cut short in this step; config: the policy from now on
    flags     more arguments for `scan` and `report`; status: the exit status
    claims    name: `state`, `state/class` or fields. One never added is made, old and Bound.
    findings  all findings but those of orphans and leftovers; `volumeFindings` has those
    secret    text that must be in neither the report nor the database
    snapshot, summary

Expectations name only the fields that matter. `~a & b` are regular expressions to search for,
`absent` a missing field, `2h` a number of seconds, and `0s..2h` a range of them.
"""

import functools
import json
import re

import jsonschema
import pytest
import yaml

from scenarios.notation import DURATION, Cluster, identify, kind_of, reference, seconds, with_times
from support.product import ROOT

STEP_KEYS = {"at", "add", "remove", "flags", "status", "claims", "findings", "volumeFindings",
             "snapshot", "summary", "failed", "config", "secret"}
VOLUME_RULES = {"orphan": "orphan-volume", "leftover": "leftover-volume"}
SCENARIOS = [
    (f"{path.stem}: {scenario['name']}", scenario)
    for path in sorted((ROOT / "tests/scenarios").glob("*.yaml"))
    for scenario in yaml.safe_load(path.read_text())
]


@functools.cache
def report_schema():
    schema = json.loads((ROOT / "reports/report.schema.json").read_text())
    return jsonschema.validators.validator_for(schema)(schema)


def steps_of(scenario):
    own = {key: value for key, value in scenario.items() if key not in ("name", "config")}
    steps = own.pop("steps") if set(own) == {"steps"} else [own]
    assert all(set(step) <= STEP_KEYS for step in steps), "a step has a misspelt key"
    return steps


def matches(expected, actual):
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            matches(value, actual.get(key, "absent")) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(
            map(matches, expected, actual)
        )
    if isinstance(expected, str) and expected.startswith("~"):
        text = "" if actual in (None, "absent") else str(actual)
        return all(re.search(pattern, text, re.I) for pattern in expected[1:].split(" & "))
    if isinstance(expected, str) and re.fullmatch(rf"{DURATION}(\.\.{DURATION})?", expected):
        bounds = [seconds(bound) for bound in expected.split("..")]
        # 500m is a quantity, too.
        return actual == expected or isinstance(actual, int) and bounds[0] <= actual <= bounds[-1]
    if isinstance(expected, float):
        return actual == pytest.approx(expected, abs=0.005)
    return expected == actual


def expected_claims(step):
    for name, fields in step.get("claims", {}).items():
        if isinstance(fields, str):
            fields = dict(zip(("state", "class"), fields.split("/")))
        yield "/".join(identify("Claim", name)[1:]), fields


def comparisons(step, report):
    """Yields what is compared, the expected value and the reported one."""
    for name, fields in expected_claims(step):
        yield name, fields, report.volume(name)
    for part in ("snapshot", "summary"):
        yield part, step.get(part, {}), report[part]
    findings = sorted(report["findings"], key=lambda f: (f["rule"], f["name"]))
    for key, of_volumes in (("findings", False), ("volumeFindings", True)):
        if key in step:
            found = [f for f in findings if (f["rule"] in VOLUME_RULES.values()) == of_volumes]
            yield key, step[key], found


def cut_short(dump, kinds):
    """The dump with, for each of `kinds`, an empty first page in place of its objects."""
    for kind in kinds:
        named = reference(identify(kind, "any"))
        dump["items"] = [item for item in dump["items"] if item["kind"] != named["kind"]]
        dump["items"].append({"apiVersion": named["apiVersion"], "kind": named["kind"] + "List",
                              "metadata": {"continue": "more"}, "items": []})
    return dump


def check_consistency(report):
    report_schema().validate(report)
    assert all(volume["reason"] for volume in report["volumes"])
    for state, rule in VOLUME_RULES.items():
        assert sorted(f"{f['namespace']}/{f['name']}" for f in report.findings(rule)) == sorted(
            name for name, found in report.states().items() if found == state
        )


@pytest.mark.parametrize("scenario", [pytest.param(s, id=name) for name, s in SCENARIOS])
def test_scenario(stranded, scenario):
    cluster = Cluster()
    config = stranded.write("policy.yaml", scenario.get("config", {}))
    for step in steps_of(scenario):
        if "config" in step:
            stranded.write("policy.yaml", step["config"])
        for text in step.get("remove", []):
            cluster.remove(text)
        for entry in step.get("add", []):
            cluster.add(entry)
        for name in dict(expected_claims(step)).keys() - cluster.claims():
            cluster.add({"Claim": name})

        at = "T+" + step.get("at", "0s")
        flags, status = ["--db", "history.db", *step.get("flags", [])], step.get("status", 0)
        dump = stranded.write("dump.json", cut_short(cluster.dump(), step.get("failed", [])))
        report = stranded.json(
            "scan", "--from", dump, "--now", with_times(at), "--config", config, *flags,
            status=status,
        )
        wrong = [
            f"at {at}, {what}:\n  expected {expected}\n  reported {actual}"
            for what, expected, actual in comparisons(with_times(step), report)
            if not matches(expected, actual)
        ]
        if wrong:
            pytest.fail("\n".join(wrong), pytrace=False)
        narrowed = "-n" in flags or "namespaces" in scenario.get("config", {})
        if not narrowed and "Claim" not in step.get("failed", []):
            assert set(report.states()) == cluster.claims()
        check_consistency(report)
        if "secret" in step:
            assert step["secret"] in dump.read_text() and step["secret"] not in json.dumps(report)
            stored = b"".join(path.read_bytes() for path in stranded.home.glob("history.db*"))
            assert stored and step["secret"].encode() not in stored
        assert stranded.json("report", *flags, status=status) == report


def test_every_catalogued_kind_has_a_scenario():
    catalogue = yaml.safe_load((ROOT / "src/config/catalogue.yaml").read_text())
    catalogued = {(entry.get("group", ""), entry["kind"]) for entry in catalogue if "kind" in entry}
    for _, scenario in SCENARIOS:
        for entry in (entry for step in steps_of(scenario) for entry in step.get("add", [])):
            named = reference(identify(kind_of(entry), "any"))
            catalogued.discard((named["apiVersion"].rpartition("/")[0], named["kind"]))
    assert catalogued == set()
