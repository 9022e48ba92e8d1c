"""The scenarios of tests/scenarios, and that a slip in one cannot make it pass."""

import pytest
import yaml

from scenarios.notation import identify, kind_of, reference
from scenarios.runner import SCENARIOS, run, steps_of
from support.product import ROOT


@pytest.mark.parametrize("scenario", [pytest.param(s, id=name) for name, s in SCENARIOS])
def test_scenario(stranded, scenario):
    run(stranded, scenario)


def test_every_catalogued_kind_has_a_scenario():
    catalogue = yaml.safe_load((ROOT / "src/config/catalogue.yaml").read_text())
    catalogued = {(entry.get("group", ""), entry["kind"]) for entry in catalogue if "kind" in entry}
    for _, scenario in SCENARIOS:
        for entry in (entry for step in steps_of(scenario) for entry in step.get("add", [])):
            named = reference(identify(kind_of(entry), "any"))
            catalogued.discard((named["apiVersion"].rpartition("/")[0], named["kind"]))
    assert catalogued == set()


STUCK = """add: [{StatefulSet: db, replicas: 2, ready: [0]}, {Pod: bystander},
    {Member: db-1, created: T-1h, unschedulable: 1 Insufficient cpu.}]"""
# A scenario with a gap, what makes it pass, a slip in its place, and the complaint about that.
SLIPS = {
    "a claim": ("bound: [home], claims: {%s: orphan}", "home", "hoem", "undeclared"),
    "a claim's namespace": ("bound: [a/x], claims: {%s/x: orphan}", "a", "b", "undeclared"),
    "a claim with no due date": ("bound: [home], claims: {%s: {dueAt: null}}",
                                 "home", "hoem", "undeclared"),
    "a claim that was removed": ("""steps: [{bound: [a, b]},
        {at: 1h, remove: [Claim a], claims: {%s: orphan}}]""", "b", "a", "undeclared"),
    "a claim declared twice": ("add: [{Claim: a}], bound: [%s]", "b", "a", "twice"),
    "a former owner": ("""steps: [{add: [{Notebook: lab, mounts: [a]}], bound: [a]},
        {at: 1h, remove: [Notebook lab], claims: {a: {formerOwner: {name: %s}}}}]""",
                       "lab", "lba", "expected"),
    "a finding": (STUCK + ", findings: [{name: %s}]", "db", "bd", "undeclared"),
    "a volume's finding": ("bound: [home], volumeFindings: [{name: %s}]",
                           "home", "hoem", "undeclared"),
    "a blameless object": (STUCK + ", blameless: [Pod %s]", "bystander", "bistander", "undeclared"),
    "an object that is blamed": (STUCK + ", blameless: [Pod %s]",
                                 "bystander", "db-1", "a finding names"),
    "a removal": ("steps: [{bound: [a]}, {at: 1h, remove: [Claim %s]}]", "a", "b", "undeclared"),
    "no finding, for a mount": ("add: [{Pod: p, mounts: [%s]}], bound: [home], findings: []",
                                "home", "hoem", "undeclared"),
    "no finding, for an owner": ("add: [{Job: j}, {Pod: p, owner: Job %s}], findings: []",
                                 "j", "k", "undeclared"),
    "no finding, for an event": ("add: [{Pod: p}, {Event: e, about: Pod %s}], findings: []",
                                 "p", "q", "undeclared"),
    "no finding, for a target": ("""add: [{Deployment: d},
        {HPA: h, target: Deployment %s, max: 2}], findings: []""", "d", "e", "undeclared"),
    "no finding, in a namespace": ("bound: [a/x], flags: [-n, %s], findings: []",
                                   "a", "b", "undeclared"),
    "no finding, for a failed list": ("failed: [%s], status: 3, findings: []",
                                      "Volume", "Volmue", "undeclared"),
    "a missing object": ("add: [{Pod: p, mounts: [a]}], missing: [Claim a%s]",
                         "", ", Claim b", "never referred to"),
    "an absent field": (STUCK + ", findings: [{details: {%s: absent}}]",
                        "exceeded", "exceded", "unknown key"),
    "a field without a word": ("bound: [a], claims: {a: {%s: '~^(?!.*pod)'}}",
                               "onlyByName", "onlyByNmae", "unknown key"),
    "a key of the summary": ("summary: {%s: 0}", "volumes", "volmues", "unknown key"),
    "a key of a scenario": ("%s: {}, steps: [{at: 1h}]", "config", "confg", "unknown key"),
    "a key of a single step": ("%s: []", "findings", "finding", "unknown key"),
    "a key of a later step": ("steps: [{}, {at: 1h, %s: {}}]", "claims", "claim", "unknown key"),
    "a key of an object": ("add: [{StatefulSet: db, %s: 0}]", "replicas", "replica", "unknown key"),
}


@pytest.mark.parametrize("text, right, wrong, complaint", SLIPS.values(), ids=SLIPS)
def test_a_slip_fails_the_scenario(stranded, text, right, wrong, complaint):
    run(stranded, yaml.safe_load(f"{{{text % right}}}"))
    for path in stranded.home.glob("history.db*"):
        path.unlink()
    with pytest.raises((AssertionError, pytest.fail.Exception), match=complaint):
        run(stranded, yaml.safe_load(f"{{{text % wrong}}}"))
