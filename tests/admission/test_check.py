"""`check -f` against a dump. Objects are written as in scenarios/notation.py."""

import copy
import json
import random

import pytest
import yaml

from scenarios.notation import CLUSTER_SCOPED, Cluster, with_times
from scenarios.runner import SCENARIOS, cut_short, matches, report_schema, steps_of
from support.objects import listing, refusal

CPUS = '{Quota: q, hard: {cpu: "8"}}'
HALF_USED = '{Quota: q, hard: {cpu: "8"}, used: {cpu: "4"}}'
STORAGE = "{Quota: q, hard: {requests.storage: 25Gi}, used: {requests.storage: 10Gi}}"
RUNTIME = """{ClusterRuntime: /torch, spec.mlPolicy.numNodes: 2, jobs: {node: {
    requests: {cpu: "3"}, "template.spec.template.spec.containers[].name": node,
    template.metadata.labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}}}"""
TRAIN_JOB = "TrainJob: t, spec.runtimeRef.name: torch"
RUNNING_SET = """{StatefulSet: db, size: 10Gi, requests: {cpu: "4"}},
    {Member: db-0, requests: {cpu: "4"}}"""


def over(rule, requested, **numbers):
    exceeded = [{"requested": requested, **numbers}]
    return [{"rule": rule, "cause": "quota-exceeded", "details": {"exceeded": exceeded}}]


def cluster_of(text):
    cluster = Cluster()
    for entry in yaml.safe_load(f"[{text}]"):
        cluster.add(entry)
    return cluster


def manifests(text):
    items = with_times(list(cluster_of(text).objects.values())[1:])
    for item in items:
        item.pop("status", None)
        del item["metadata"]["uid"], item["metadata"]["creationTimestamp"]
    return items


def arguments(stranded, existing, proposed, failed=()):
    stranded.write("dump.json", cut_short(cluster_of(existing).dump(), failed))
    stranded.write("new.yaml", yaml.safe_dump_all(manifests(proposed)))
    return ["check", "-f", "new.yaml", "--from", "dump.json"]


# What exists, what is proposed, and the findings.
CASES = {
    "exactly the quota": (CPUS, '{Notebook: n, requests: {cpu: "8"}}', []),
    "a thousandth more": (CPUS, "{Notebook: n, requests: {cpu: 8001m}}",
                          over("blocked-workspace", "8001m", used="0", hard="8")),
    "a stopped Notebook": (CPUS, """{Notebook: n, requests: {cpu: "9"},
        annotations: {kubeflow-resource-stopped: T}}""", []),
    "every replica": (CPUS, '{Deployment: d, spec.replicas: 3, requests: {cpu: "3"}}',
                      over("would-be-refused", "9")),
    "claim templates": (STORAGE, "{StatefulSet: s, replicas: 2, templates: [a, b], size: 4Gi}",
                        over("stuck-scale-out", "16Gi")),
    "a claim that the set adopts": (STORAGE + ", {Claim: data-s-0}",
                                    "{StatefulSet: s, replicas: 2, size: 10Gi}", []),
    "an ephemeral volume": (STORAGE, """{Pod: p, spec.volumes: [{name: v, ephemeral:
        {volumeClaimTemplate: {spec: {resources: {requests: {storage: 16Gi}}}}}}]}""",
                            over("would-be-refused", "16Gi")),
    "a Workspace's storage": (STORAGE, "{JupyterWorkspace: w, spec.storage.size: 16Gi}",
                              over("blocked-workspace", "16Gi")),
    "a template's default resources": (
        CPUS + ', {Template: t, spec.defaultResources.requests.cpu: "9"}',
        "{JupyterWorkspace: w, spec.templateRef.name: t}", over("blocked-workspace", "9")),
    "orphans to free": (STORAGE + ", {Claim: old}", "{Claim: c, size: 16Gi, pending: true}",
                        [{"details": {"orphansToFree": ["old"]}}]),
    "a claim grows to fit": (STORAGE + ", {Claim: c}", "{Claim: c, size: 25Gi}", []),
    "a claim grows too far": (STORAGE + ", {Claim: c}", "{Claim: c, size: 26Gi}",
                              over("would-be-refused", "16Gi")),
    "a set grows to fit": (f"{HALF_USED}, {RUNNING_SET}",
                           '{StatefulSet: db, replicas: 2, size: 10Gi, requests: {cpu: "4"}}', []),
    "a set grows too far": (f"{HALF_USED}, {RUNNING_SET}",
                            '{StatefulSet: db, replicas: 3, size: 10Gi, requests: {cpu: "4"}}',
                            over("stuck-scale-out", "8", used="4")),
    "a running Notebook grows": (
        HALF_USED + """, {Notebook: n, requests: {cpu: "4"}}, {StatefulSet: n, owner: Notebook n},
        {Pod: n-0, owner: StatefulSet n, requests: {cpu: "4"}}""",
        '{Notebook: n, requests: {cpu: "9"}}', over("blocked-workspace", "5")),
    "storage cannot shrink": (
        "{Template: t}, {JupyterWorkspace: w, spec.templateRef.name: t, spec.storage.size: 5Gi}",
        "{JupyterWorkspace: w, spec.templateRef.name: t, spec.storage.size: 4Gi}",
        [{"rule": "template-violation", "message": "~shrink & 4Gi & 5Gi"}]),
    "objects add up in each namespace, but for those refused": (
        CPUS, """{Pod: a, requests: {cpu: "5"}}, {Pod: other/b, requests: {cpu: "5"}},
        {Pod: c, requests: {cpu: "4"}}, {Pod: d, requests: {cpu: "3"}}""",
        over("would-be-refused", "4", used="5")),
    "a quota in the file": (HALF_USED, '{Quota: q, hard: {cpu: "5"}}, {Pod: p, requests: {cpu: 2}}',
                            over("would-be-refused", "2", used="4", hard="5")),
    "a TrainJob that fits": (f"{CPUS}, {RUNTIME}", f"{{{TRAIN_JOB}}}", []),
    "a TrainJob's nodes": (f"{CPUS}, {RUNTIME}", f"{{{TRAIN_JOB}, spec.trainer.numNodes: 3}}",
                           over("would-be-refused", "9")),
    "a TrainJob's resources, with its runtime in the file": (
        CPUS, f"{RUNTIME}, {{{TRAIN_JOB}, spec.trainer.resourcesPerNode.requests.cpu: 5}}",
        over("would-be-refused", "10")),
    "a TrainJob with no runtime": (CPUS + ", {ClusterRuntime: other, jobs: {a: {}}}",
                                   f"{{{TRAIN_JOB}}}",
                                   [{"rule": "would-be-refused", "message": "~torch"}]),
    "a runtime's class": ("{PriorityClass: high}", "{Runtime: r, jobs: {a: {priority: gone}}}",
                          [{"rule": "missing-priority-class"}, {"rule": "would-be-refused"}]),
    "a key that does nothing": (CPUS, '{Quota: g, hard: {nvidia.com/gpu: "0"}}',
                                [{"rule": "ineffective-quota", "name": "g"}]),
    "other objects' troubles": ('{Quota: g, hard: {nvidia.com/gpu: "0"}}, {Claim: old}',
                                "{Pod: p}", []),
}


@pytest.mark.parametrize("existing, proposed, expected", CASES.values(), ids=CASES)
def test_answer(stranded, existing, proposed, expected):
    report = stranded.json(*arguments(stranded, existing, proposed), status=4 if expected else 0)
    assert matches(expected, report["findings"]), report["findings"]
    report_schema().validate(report)
    assert report["volumes"] == []
    assert [item["name"] for item in report["snapshot"]["checked"]] == [
        item["metadata"]["name"] for item in manifests(proposed)
    ]
    assert sorted(path.name for path in stranded.home.iterdir()) == ["dump.json", "new.yaml"]


@pytest.mark.parametrize("existing, proposed, failed, why, severity", [
    (CPUS, "{Pod: p, requests: {cpu: plenty}}", [], "requests.cpu", "warning"),
    (CPUS, "{Workspace.kubeflow.org: w, spec.kind: gone}", [], "WorkspaceKind", "warning"),
    (CPUS + """, {LimitRange: a, spec.limits: [{type: Container, defaultRequest: {cpu: "1"}}]},
     {LimitRange: b, spec.limits: [{type: Container, defaultRequest: {cpu: "9"}}]}""",
     "{Pod: p}", [], "LimitRange", "info"),
    (CPUS, "{Pod: p}", ["Quota"], "ResourceQuota", "info"),
    (CPUS, "{Pod: p}", ["LimitRange"], "LimitRange", "info"),
    (RUNTIME, f"{{{TRAIN_JOB}}}", ["ClusterRuntime"], "runtime", "warning"),
], ids=["quantity", "kind", "defaults", "quotas", "ranges", "runtimes"])
def test_it_says_when_it_cannot_know(stranded, existing, proposed, failed, why, severity):
    call = arguments(stranded, existing, proposed, failed)
    status = 3 if failed else {"info": 0, "warning": 4}[severity]
    (finding,) = stranded.json(*call, status=status)["findings"]
    assert (finding["rule"], finding["severity"]) == ("admission-unknown", severity)
    assert why in finding["message"]


@pytest.mark.parametrize("flags, namespace, status", [([], "default", 0), (["-n", "ml"], "ml", 4)])
def test_standard_input_and_the_default_namespace(stranded, flags, namespace, status):
    (pod,) = manifests('{Pod: p, requests: {cpu: "9"}}')
    del pod["metadata"]["namespace"]
    dump = stranded.write("dump.json", cluster_of(CPUS + ", {Namespace: default}").dump())
    report = stranded.json("check", "-f", "-", "--from", dump, *flags, status=status,
                           stdin=json.dumps(pod).encode())
    assert report["snapshot"]["checked"] == [{"kind": "Pod", "namespace": namespace, "name": "p"}]


def test_files_add_up_and_the_table_has_the_numbers(stranded):
    call = arguments(stranded, CPUS, '{Pod: first, requests: {cpu: "5"}}')
    call += ["-f", stranded.write("more.json", listing(manifests("{Pod: b, requests: {cpu: 4}}")))]
    assert "requested 4, used 5, hard 8" in " ".join(stranded.run(*call, status=4).stdout.split())
    stranded.run(*call, "--fail-on", "critical")


@pytest.mark.parametrize("proposed, flags, status, words", [
    ("{ConfigMap: c}, {Notebook.example.com: n}", [], 2, "new.yaml holds no object"),
    ("{Namespace: ml}", [], 2, "new.yaml holds no object"),
    ("{Pod: p}", ["-n", "other"], 2, "-n says other"),
    ("{Pod: p}", ["-n", "ml", "-n", "other"], 2, "one -n"),
    ("{Pod: p}", ["-f", "absent.yaml"], 1, "absent.yaml"),
    ("{Pod: p, metadata.name: 7}", [], 1, "metadata.name"),
])
def test_wrong_calls(stranded, proposed, flags, status, words):
    assert words in refusal(stranded, *arguments(stranded, CPUS, proposed), *flags, status=status)


def test_it_needs_a_file(stranded):
    dump = stranded.write("dump.json", Cluster().dump())
    assert "-f" in refusal(stranded, "check", "--from", dump, status=2)


def places(node):
    """Every (container, key) below a JSON value."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
    for key in keys:
        yield node, key
        yield from places(node[key])


def damaged(item, chance):
    item = copy.deepcopy(item)
    parent, key = chance.choice([(item, "spec"), *places(item.get("spec"))])
    parent[key] = chance.choice(
        [None, True, -1, 2 ** 63 - 1, 1.5, "", "1e99", "(", [], [None], [[]], {}, {"a": []}]
    )
    if chance.random() < 0.2:
        del parent[key]
    return item


def scenario_objects():
    """For each scenario with custom resources, all the objects that it adds."""
    topics = ("blocked_workspaces", "templates", "priority_classes", "notebooks", "platforms")
    for name, scenario in SCENARIOS:
        if name.startswith(topics):
            cluster = cluster_of(f"{CPUS}, {RUNTIME}, {{{TRAIN_JOB}, spec.trainer.numNodes: 3}}")
            for step in steps_of(scenario):
                for entry in step.get("add", []):
                    cluster.add(entry)
            yield with_times(list(cluster.objects.values()))


@pytest.mark.parametrize("seed", range(12))
def test_missing_and_mistyped_fields_never_crash_it(stranded, seed):
    chance = random.Random(seed)
    items, proposed = {}, []
    for number, objects in enumerate(scenario_objects()):
        for item in objects:
            custom = "." in item["apiVersion"] and item["kind"] not in CLUSTER_SCOPED
            item = damaged(item, chance) if custom else item
            metadata = item["metadata"]
            if metadata.get("namespace") == "ml":
                metadata.update(namespace=f"ml-{number}", uid=f"{metadata['uid']}-{number}")
            items[item["apiVersion"], item["kind"], metadata.get("namespace"),
                  metadata["name"]] = item
            if custom and "namespace" in metadata:
                proposed.append(damaged(item, chance))
    assert len(proposed) > 100
    dump = stranded.write("dump.json", listing(items.values()))
    for call in (["scan"], ["check", "-f", stranded.write("new.json", listing(proposed))]):
        report = stranded.json(*call, "--from", dump, status=None)
        report_schema().validate(report)
        assert report.findings("template-violation")
