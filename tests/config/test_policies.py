"""More than one policy, and rules that are switched off."""

import json

import pytest

from support.objects import (
    claim, day, namespace, notebook, pod, quarantined, refusal, scan, scan_arguments, stuck_set,
)
from support.relay import Relay
from support.site import CLAIM

POLICY = {
    "volumes": {"delete": ["other"], "grace": "10d", "pricePerGiBMonth": {"default": 1}},
    "policies": [
        {"name": "fast", "match": {"namespaces": ["class-*"], "storageClasses": ["ssd"]},
         "volumes": {"pricePerGiBMonth": {"ssd": 3}, "grace": "5d"}},
        {"name": "students", "match": {"namespaces": ["class-*"]},
         "volumes": {"grace": "4d", "notice": "1d"}, "scaleOuts": {"stuckAfter": "1h"}},
        {"name": "production", "match": {"namespaceLabels": {"tier": "prod*"}},
         "volumes": {"delete": [], "quarantine": "30d"}, "scaleOuts": {"revert": "no"}},
        {"name": "scratch", "match": {"labels": {"scratch": True}}, "volumes": {"grace": "3d"}},
    ],
    "scaleOuts": {"stuckAfter": "2d"},
    "clean": {"namespaces": ["*"]},
}
SHOP = namespace("shop", labels={"tier": "production"})


def test_the_first_policy_that_matches_overrides_the_top_level(stranded):
    crowd = {f"label-{number}": "x" for number in range(200)}
    report = scan(
        stranded, SHOP, claim("class-a/ssd", storage_class="ssd"), claim("class-a/home"),
        claim("shop/data", labels={"scratch": "true"}), claim("ml/plain"),
        claim("ml/tmp", labels={**crowd, "scratch": "true"}), policy=POLICY)
    assert {v["name"]: (v["policy"], v["dueAt"], v["monthlyCost"]) for v in report["volumes"]} == {
        "ssd": ("fast", day(5), 3), "home": ("students", day(4), 1), "plain": (None, day(10), 1),
        "data": ("production", None, 1), "tmp": ("scratch", day(3), 1),
    }
    assert stranded.json("report", "--db", "state.db") == report
    assert "students" in stranded.run("explain", "class-a/home", "--db", "state.db").stdout


def test_a_set_has_its_policy_too(stranded):
    objects = [SHOP, *stuck_set("class-a/db"), *stuck_set("ml/db"), *stuck_set("shop/db", day(-3))]
    report = stranded.json("clean", *scan_arguments(stranded, *objects, policy=POLICY)[1:])
    assert {f["namespace"]: f["policy"] for f in report.findings("stuck-scale-out")} == {
        "class-a": "students", "shop": "production"}
    assert {a["namespace"]: a["heldBy"] for a in report["actions"]} == {
        "class-a": "only-by-name", "shop": "configuration"}


@pytest.mark.parametrize("recorded, labelled, days", [
    ("production", False, 30), ("renamed", False, 25), (None, True, 30), (None, False, 25),
])
def test_losing_a_label_or_a_policy_never_shortens_a_quarantine(stranded, recorded, labelled, days):
    volume = quarantined("shop/data", released_on=0)
    marks = volume["metadata"]["annotations"]
    marks["stranded/quarantine"] = json.dumps(
        {**json.loads(marks["stranded/quarantine"]), "policy": recorded, "seconds": 25 * 86400})
    policy = {**POLICY, "volumes": {"quarantine": "1d"}}
    report = scan(stranded, volume, SHOP if labelled else namespace("shop"), policy=policy)
    assert report.findings("released-volume")[0]["details"]["purgeAt"] == day(days)


def test_a_policy_whose_labels_cannot_be_known_keeps_a_retained_volume(stranded):
    volume = quarantined("ml/data")
    volume["metadata"]["annotations"] = {"pv.kubernetes.io/provisioned-by": "disks.example.com"}
    careful = {"name": "db", "match": {"labels": {"app": "db"}},
               "volumes": {"purgeRetained": False}}
    for policies, count in ([], 1), ([careful], 0):
        policy = {"volumes": {"purgeRetained": True}, "policies": policies}
        arguments = scan_arguments(stranded, volume, namespace("ml"), policy=policy)
        assert len(stranded.json("clean", *arguments[1:])["actions"]) == count


@pytest.mark.parametrize("marks, held_by", [
    ({}, "grace"), ({"stranded/keep": "true"}, "only-by-name")])
def test_a_volume_whose_claim_was_protected_goes_only_by_name(stranded, marks, held_by):
    volume = quarantined("ml/data")
    volume["metadata"]["annotations"] = {"pv.kubernetes.io/provisioned-by": "disks.example.com"}
    scan(stranded, claim("ml/data", uid="deleted/ml/data", labels=marks), pod("ml/app", "data"),
         notebook("ml/lab", "data"))
    policy = {"volumes": {"purgeRetained": True, "delete": ["workspace", "other"]},
              "clean": {"namespaces": ["ml"]}, "history": {"keep": "1h"}}
    for on in 1, 2, 3:
        arguments = scan_arguments(stranded, volume, namespace("ml"), policy=policy, on=on)
        (action,) = stranded.json("clean", *arguments[1:], "--db", "state.db")["actions"]
        assert action["heldBy"] == held_by


def test_a_claim_that_comes_under_another_policy_in_mid_run_stays(site, ns, control_plane):
    ns.claim("data")
    policy = {**POLICY, "clean": {"namespaces": [ns.name]},
              "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s", "delete": ["other"]}}

    def before(request):
        if request.route.endswith("/data"):
            site.api.patch("Namespace", ns.name, metadata={"labels": {"tier": "prod"}})

    with Relay(control_plane, before) as relay:
        report = site.stranded.json(
            "clean", "--apply", "-n", ns.name, "--config", site.stranded.write("p.yaml", policy),
            env=relay.environment(site.stranded))
    assert "another policy" in report["actions"][0]["reason"] and ns.get(CLAIM, "data")


def test_a_disabled_rule_gives_no_finding_and_changes_no_verdict(stranded):
    objects = [claim("ml/data"), quarantined("ml/data"), *stuck_set("ml/db")]
    policy = {"rules": {"disable": ["orphan-volume", "released-volume"]}}
    report = stranded.json("clean", *scan_arguments(stranded, *objects, policy=policy)[1:])
    assert {finding["rule"] for finding in report["findings"]} == {"stuck-scale-out"}
    assert report.states()["ml/data"] == "orphan"
    assert [a["heldBy"] for a in report["actions"] if a["action"] == "purge-volume"] == [
        "may-be-wanted"]


@pytest.mark.parametrize("text, complaint", [
    ("rules: {disable: [idle-volumes]}", "did you mean idle-volume?"),
    ("policies: [{name: a}]", "needs the key match"),
    ("policies:\n- name: a\n  match:\n    namespaces:\n", "not empty"),
    ("policies: [{name: a, match: {namespaces: [a]}, volumes: {maxGap: 1h}}]", "unknown key"),
    ("policies: [&a {name: a, match: {namespaces: [a]}}, *a]", "has the same name"),
    ("jupyterhub: [{namespace: a, url: 'http://me:hunter2@hub', tokenFile: f}]", "no password"),
])
def test_a_slip_in_the_configuration_is_named(stranded, text, complaint):
    message = refusal(stranded, "scan", "--config", stranded.write("p.yaml", text), status=2)
    assert complaint in message and "hunter2" not in message


@pytest.mark.parametrize("text, advice", [
    ('clean: {namespaces: ["*", "!prod"]}', "exclude: [prod]"),
    ('namespaces: {exclude: ["^prod"]}', "regular expression"),
    ('namespaces: {exclude: ["prod-"]}', "a namespace"),
    ('namespaces: {exclude: ["[prod"]}', "a namespace"),
    ('namespaces: {exclude: ["[_]*"]}', "a namespace"),
    ('policies: [{name: p, match: {labels: {tier: "a|b"}}}]', "two entries"),
    ('policies: [{name: p, match: {namespaceLabels: {tier: "!dev"}}}]', "negated"),
    ('policies: [{name: p, match: {labels: {"tier*": a}}}]', "whole keys"),
    ('policies: [{name: p, match: {storageClasses: [Gold]}}]', "lower case"),
    ('platforms: [{protects: [{name: "^db-.*$"}]}]', "regular expression"),
    ('platforms: [{protects: [{labels: {a: "x, y"}}]}]', "a label can have"),
    ('platforms: [{keepMarks: [{label: a, value: "x y"}]}]', "a label can contain"),
])
def test_a_pattern_that_can_match_nothing_is_refused(stranded, text, advice):
    assert advice in refusal(stranded, *scan_arguments(stranded, policy=text), status=2)


def test_an_unquoted_label_value_is_the_text_that_was_typed(stranded):
    policy = ("policies: [{name: p, match: {labels: {v: 1.10}, namespaces: ['[!x]*']}}]\n"
              "volumes: {pricePerGiBMonth: {default: 0.10}}")
    report = scan(stranded, claim("ml/a", labels={"v": "1.10"}), claim("ml/b", labels={"v": "1.1"}),
                  policy=policy)
    assert [(v["policy"], v["monthlyCost"]) for v in report["volumes"]] == [("p", 0.1), (None, 0.1)]


def test_an_entry_that_applies_to_nothing_gets_a_note(stranded):
    def idle(*flags):
        report = scan(stranded, claim("class-a/home"), *stuck_set("shop/db"), SHOP, policy=POLICY,
                      flags=flags)
        return {note.split()[2] for note in report["snapshot"]["notes"] if "applies to no" in note}

    assert idle() == {"fast", "scratch"}
    assert idle("-n", "shop") == set()


@pytest.mark.parametrize("labels", [{"tier": "Production"}, {"Tier": "production"}])
def test_an_entry_that_misses_only_by_letter_case_holds_deletions_back(stranded, labels):
    report = scan(stranded, namespace("shop", labels=labels), claim("shop/data"), claim("ml/data"),
                  policy=POLICY)
    assert "policy production" in report.volume("shop/data")["onlyByName"]
    assert [v["dueAt"] for v in report["volumes"]] == [day(10), None]
    assert any("shop" in note and "letter case" in note for note in report["snapshot"]["notes"])
