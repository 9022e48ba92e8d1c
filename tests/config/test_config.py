"""The configuration file: what each key does, and how mistakes are named."""

import re

import pytest

from support.objects import (
    claim, day, notebook, opted_in, refusal, resource, scan, scan_arguments, stuck_set,
)

DEFAULTS = """\
namespaces:
  include: ["*"]
  exclude: []
clean:
  namespaces: []
volumes:
  minAge: 15m
  grace: 14d
  neverBoundGrace: 1h
  maxGap: 26h
  notice: 3d
  quarantine: 7d
  delete: [workspace]
  pricePerGiBMonth: {}
scaleOuts:
  stuckAfter: 15m
  revert: true
resizes:
  stuckAfter: 15m
  revert: false
limits:
  volumes: 20
  storage: 1Ti
  reverts: 3
search:
  ignore: []
history:
  keep: 90d
notify: {}
platforms: []
"""
KEYS = [
    (number, re.match(r" *(\w+)", line)[1]) for number, line in enumerate(DEFAULTS.splitlines(), 1)
]
HOUR = 1 / 24
OLD = claim("ml/old", "10Gi")
WORKSPACE = claim("ml/home", labels={"workspace.jupyter.org/workspace-name": "lab"})


def complaint(stranded, policy, line):
    call = scan_arguments(stranded, OLD, policy=policy)
    message = refusal(stranded, *call, "--db", "state.db", status=2)
    assert re.search(rf"policy\.yaml\W+(line )?{line}\b", message), message
    assert not (stranded.home / "state.db").exists()
    return message


@pytest.mark.parametrize("policy", [DEFAULTS, "", "# all defaults\n", "---\n", "volumes:\n"])
def test_the_defaults_change_nothing(stranded, policy):
    objects = [OLD, WORKSPACE, *stuck_set("db/pg")]
    without = stranded.json(*scan_arguments(stranded, *objects))
    assert stranded.json(*scan_arguments(stranded, *objects, policy=policy)) == without


def test_keys_that_only_steer_actions_leave_a_scan_alone(stranded):
    policy = {
        "clean": {"namespaces": ["ml-*"]},
        "volumes": {"quarantine": "0s"},
        "scaleOuts": {"revert": False},
        "resizes": {"stuckAfter": "1h", "revert": True},
        "limits": {"volumes": 0, "storage": "500Gi", "reverts": 1},
        "notify": {"webhookUrlFile": "hook-url", "pushgateway": "http://127.0.0.1:1"},
    }
    report = scan(stranded, OLD, policy=policy)
    assert (report.states(), report["actions"]) == ({"ml/old": "orphan"}, [])


@pytest.mark.parametrize("namespaces, scanned", [
    ({"include": ["team-*"]}, ["team-a", "team-b"]),
    ({"exclude": ["team-?"]}, ["web"]),
    ({"include": ["team-*", "web"], "exclude": ["*-b"]}, ["team-a", "web"]),
])
def test_namespace_globs(stranded, namespaces, scanned):
    claims = [claim(f"{name}/data") for name in ["team-a", "team-b", "web"]]
    report = scan(stranded, *claims, policy={"namespaces": namespaces})
    assert [volume["namespace"] for volume in report["volumes"]] == scanned


@pytest.mark.parametrize("min_age, state", [("2h", "held"), ("59m", "orphan"), (0, "orphan")])
def test_min_age(stranded, min_age, state):
    young = claim("ml/young", creationTimestamp=day(-HOUR))
    report = scan(stranded, young, policy={"volumes": {"minAge": min_age}})
    assert report.states() == {"ml/young": state}


@pytest.mark.parametrize("volumes, bound, due", [
    ({}, True, None),
    ({"delete": ["other"]}, True, day(14)),
    ({"delete": ["other"], "grace": "1w"}, True, day(7)),
    ({"delete": ["other"], "grace": "1d", "notice": "2d12h"}, True, day(2.5)),
    ({"delete": ["other"], "neverBoundGrace": "6h"}, False, day(0.25)),
])
def test_when_a_volume_falls_due(stranded, volumes, bound, due):
    report = scan(stranded, opted_in("ml"), claim("ml/old", bound=bound),
                  policy={"volumes": volumes})
    assert report.volume("ml/old")["dueAt"] == due


@pytest.mark.parametrize("max_gap, idle_days", [("26h", 0), ("3d", 2)])
def test_max_gap(stranded, max_gap, idle_days):
    policy = {"volumes": {"maxGap": max_gap}}
    scan(stranded, OLD, policy=policy)
    report = scan(stranded, OLD, on=2, policy=policy)
    assert report.volume("ml/old")["idleSeconds"] == idle_days * 86400


@pytest.mark.parametrize("prices, costs", [
    ({}, [None, None]),
    ({"fast.ssd": 0.25}, [1, None]),
    ({"fast.ssd": 0, "default": 2}, [0, 20]),
])
def test_prices_by_storage_class(stranded, prices, costs):
    fast = claim("ml/fast", "4Gi", storage_class="fast.ssd")
    report = scan(stranded, fast, OLD, policy={"volumes": {"pricePerGiBMonth": prices}})
    assert [report.volume(name)["monthlyCost"] for name in ["ml/fast", "ml/old"]] == costs


@pytest.mark.parametrize("stuck_after, count", [("1h", 1), ("61m", 0)])
def test_stuck_after(stranded, stuck_after, count):
    objects = stuck_set("db/pg", since=day(-HOUR))
    report = scan(stranded, *objects, policy={"scaleOuts": {"stuckAfter": stuck_after}})
    assert len(report.findings("stuck-scale-out")) == count


def test_platforms_add_to_the_catalogue(stranded):
    policy = "platforms:\n- {group: example.com, kind: Lab, claims: [{path: spec.disk}]}"
    lab = resource("example.com/v1", "Lab", "ml/lab", spec={"disk": "old"})
    objects = [OLD, lab, claim("ml/home"), notebook("ml/lab", "home"), claim("ml/spare")]
    assert scan(stranded, *objects, policy=policy).states() == {
        "ml/old": "held", "ml/home": "held", "ml/spare": "orphan",
    }


@pytest.mark.parametrize("line, key", KEYS)
def test_a_misspelt_key_gets_the_nearest(stranded, line, key):
    lines = DEFAULTS.splitlines()
    wrong = key[:2] + key[3:]
    lines[line - 1] = lines[line - 1].replace(key, wrong, 1)
    message = complaint(stranded, "\n".join(lines), line)
    assert wrong in message and key in message


@pytest.mark.parametrize("section, key, value", [
    ("namespaces", "include", "ml"),
    ("namespaces", "exclude", "[[a]]"),
    ("clean", "namespaces", "{a: b}"),
    ("volumes", "minAge", "15"),
    ("volumes", "grace", "-1d"),
    ("volumes", "grace", "2 weeks"),
    ("volumes", "neverBoundGrace", "1.5h"),
    ("volumes", "maxGap", "true"),
    ("volumes", "notice", "1M"),
    ("volumes", "quarantine", "99999999999999999999d"),
    ("volumes", "delete", "[workspaces]"),
    ("volumes", "delete", "workspace"),
    ("volumes", "pricePerGiBMonth", "0.1"),
    ("volumes", "pricePerGiBMonth", "{default: -1}"),
    ("volumes", "pricePerGiBMonth", "{default: $1}"),
    ("scaleOuts", "stuckAfter", "[1m]"),
    ("scaleOuts", "revert", "maybe"),
    ("resizes", "stuckAfter", "''"),
    ("resizes", "revert", "2"),
    ("limits", "volumes", "-1"),
    ("limits", "volumes", "2.5"),
    ("limits", "storage", "1TB"),
    ("limits", "storage", "-1Gi"),
    ("limits", "reverts", "many"),
    ("history", "keep", "forever"),
    ("notify", "webhookUrlFile", "[a]"),
    ("notify", "pushgateway", "{a: b}"),
])
def test_a_bad_value_is_named(stranded, section, key, value):
    assert key in complaint(stranded, f"# policy\n{section}:\n  {key}: {value}\n", line=3)


@pytest.mark.parametrize("entry, mention", [
    ("Lab", "platforms"),
    ("{group: example.com, claims: [{path: spec.disk}]}", "kind"),
    ("{group: example.com, kind: Lab, claim: [{path: spec.disk}]}", "claims"),
    ("{group: example.com, kind: Lab, claims: [{paht: spec.disk}]}", "path"),
    ("{group: example.com, kind: Lab, claims: spec.disk}", "claims"),
    ("{group: example.com, kind: Lab, claims: [{}]}", "path"),
    ("{group: example.com, kind: Lab, claims: [{path: 'spec.disks[*].name'}]}", "path"),
    ("{group: example.com, kind: Lab, claims: [{template: '{nmae}-home'}]}", "template"),
    ("{group: example.com, kind: Lab, scope: Global}", "scope"),
    ("{group: example.com/v1, kind: Lab, claims: [{path: spec.disk}]}", "group"),
    ("{kind: Secret, claims: [{path: data.disk}]}", "Secret"),
    ("{group: '', kind: ConfigMap, claims: [{path: data.disk}]}", "ConfigMap"),
    ("{protects: [{labels: [keep]}]}", "labels"),
])
def test_a_bad_platform_is_named(stranded, entry, mention):
    assert mention in complaint(stranded, f"# policy\nplatforms:\n  - {entry}\n", line=3)


@pytest.mark.parametrize("policy, mention", [
    ("# policy\ngrace: 1d\n", "volumes"),
    ("notify:\n  webhookUrl: x\n", "webhookUrlFile"),
    ("# policy\nvolumes: 14d\n", "volumes"),
    ("volumes: {grace: 1d}\nvolumes: {notice: 1d}\n", "twice"),
    ("volumes:\n\tgrace: 1d\n", "YAML"),
    ("namespaces:\n  include: [*-dev]\n", "quotes"),
    ("# policy\n- volumes\n", "key"),
    ("volumes: {}\n--- {limits: {}}\n", "document"),
])
def test_a_malformed_file_is_named(stranded, policy, mention):
    assert mention in complaint(stranded, policy, line=2)


@pytest.mark.parametrize("path", ["absent.yaml", "."])
def test_an_unreadable_file_is_named(stranded, path):
    call = scan_arguments(stranded, OLD)
    assert f"{path}: " in refusal(stranded, *call, "--config", path, status=2)


WEEK = "volumes:\n  grace: 7d\n  delete:\n    - other\n"


@pytest.mark.parametrize("policy", [
    WEEK.replace("\n", "\r\n"),
    WEEK.encode("utf-8-sig"),
    WEEK.replace("\n", "\r\n").encode("utf-16"),
    "# für später\n---\n" + WEEK.replace("\n", "  # note\n\n"),
    "history: {keep: &week 7d}\nvolumes: {grace: *week, delete: [other]}",
    "volumes: {<<: {grace: 1d, delete: [other]}, grace: '7d'}",
    '{"volumes": {"grace": "168h", "delete": ["other"]}}',
    f"---\n---\n{WEEK}---\n",
], ids=["crlf", "bom", "utf-16", "comments", "anchor", "merge", "json", "empty-documents"])
def test_any_way_to_save_the_file(stranded, policy):
    assert scan(stranded, opted_in("ml"), OLD, policy=policy).volume("ml/old")["dueAt"] == day(7)
