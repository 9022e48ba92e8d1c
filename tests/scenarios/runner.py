"""Runs tests/scenarios/*.yaml: each step is a dated scan of a dump, into one database.

A scenario has a `name`, perhaps a `config`, and `steps`; or it is its own single step. If an object
refers to one that no step declares, the scenario lists that `Kind name` in `missing`. A step has:

    at        its time, after T
    add       objects (see scenarios/notation.py); those of earlier steps remain
    bound     names of plain claims to add: old, and Bound
    remove    `Kind name` of objects that are gone
    failed    kinds whose list is cut short in this step; config: the policy from now on
    flags     more arguments for `scan` and `report`; status: the exit status
    claims    name: `state`, `state/class` or fields
    findings  all findings but those of orphans and leftovers; `volumeFindings` has those
    blameless `Kind name` of objects whose name must be in no finding
    secret    text that must be in neither the report nor the database
    snapshot, summary

Expectations name only the fields that matter. `~a & b` are regular expressions to search for,
`absent` a missing field, `2h` a number of seconds, and `0s..2h` a range of them.
An object that was not declared, or a key that is not known, fails the scenario.
"""

import functools
import json
import re

import jsonschema
import pytest
import yaml

from scenarios.notation import (
    ALIASES, API_VERSIONS, CLUSTER_SCOPED, DURATION, Cluster, identify, reference, seconds,
    with_times,
)
from support.product import RELEASE, ROOT, Product

STEP_KEYS = {"at", "add", "remove", "flags", "status", "claims", "findings", "volumeFindings",
             "snapshot", "summary", "failed", "config", "secret", "bound", "blameless"}
# Otherwise no claim would have a due date.
OPTED_IN = {"clean": {"namespaces": ["*"]}}
SCENARIO_KEYS = {"name", "config", "missing"}
KINDS = {"Pod", "Event", "LimitRange", *ALIASES.values(), *API_VERSIONS, *CLUSTER_SCOPED}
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


@functools.cache
def report_keys():
    """Every key that the schema names, at any depth."""
    def keys(node):
        if isinstance(node, dict):
            yield from [*node.get("properties", ()), *node.get("required", ())]
            for child in node.values():
                yield from keys(child)

    return set(keys(report_schema().schema))


def steps_of(scenario):
    own = {key: value for key, value in scenario.items() if key not in SCENARIO_KEYS}
    steps = own.pop("steps") if set(own) == {"steps"} else [own]
    unknown = {key for step in steps for key in step} - STEP_KEYS
    assert not unknown, f"unknown key {min(unknown)}"
    return steps


def matches(expected, actual):
    if isinstance(expected, dict):
        if not isinstance(actual, dict):
            return False
        # A misspelt key would be absent, too.
        unknown = expected.keys() - actual.keys() - report_keys()
        assert not unknown, f"unknown key {min(unknown)} in {expected}; reported {actual}"
        return all(matches(value, actual.get(key, "absent")) for key, value in expected.items())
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
            fields = dict(zip(("state", "class"), fields.split("/", 1)))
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


def apply(step, cluster):
    for text in step.get("remove", []):
        assert identify(*text.split()) in cluster.objects, f"undeclared {text}"
        cluster.remove(text)
    for entry in step.get("add", []):
        cluster.add(entry)
    for name in step.get("bound", []):
        assert identify("Claim", name) not in cluster.objects, f"Claim {name} is declared twice"
        cluster.add({"Claim": name})


def check_names(step, cluster):
    """Whatever a step's expectations and flags name must have been declared by then."""
    for text in [*(f"Claim {name}" for name in step.get("claims", {})), *step.get("blameless", [])]:
        assert identify(*text.split()) in cluster.objects, f"undeclared {text}"
    kinds, namespaces, names = map(set, zip(*cluster.declared))
    for finding in step.get("findings", []) + step.get("volumeFindings", []):
        assert "name" not in finding or finding["name"] in names, f"undeclared {finding['name']}"
    for kind in step.get("failed", []):
        assert ALIASES.get(kind, kind) in KINDS | kinds, f"undeclared {kind}"
    flags = step.get("flags", [])
    for flag, value in zip(flags, flags[1:]):
        if flag in ("-n", "--namespace"):
            declared = value in namespaces or identify("Namespace", value) in cluster.declared
            assert declared, f"undeclared Namespace {value}"


def check_references(scenario, cluster):
    missing = {identify(*text.split()) for text in scenario.get("missing", [])}
    dangling = cluster.referred - cluster.declared
    assert dangling <= missing, f"undeclared {sorted(dangling - missing)}"
    assert missing <= dangling, f"not missing, or never referred to: {sorted(missing - dangling)}"


def run(stranded, scenario):
    cluster = Cluster()
    config = stranded.write("policy.yaml", {**OPTED_IN, **scenario.get("config", {})})
    for step in steps_of(scenario):
        if "config" in step:
            stranded.write("policy.yaml", {**OPTED_IN, **step["config"]})
        apply(step, cluster)
        check_names(step, cluster)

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
        for text in step.get("blameless", []):
            name = identify(*text.split())[2]
            assert name not in json.dumps(report["findings"]), f"a finding names {text}"
        if "secret" in step:
            assert step["secret"] in dump.read_text() and step["secret"] not in json.dumps(report)
            stored = b"".join(path.read_bytes() for path in stranded.home.glob("history.db*"))
            assert stored and step["secret"].encode() not in stored
        assert Product(stranded.home, RELEASE).json("report", *flags, status=status) == report
    check_references(scenario, cluster)
