"""`check` must answer as a real API server answers a dry-run create. Run with -s for figures."""

import json
import re
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.api import ApiError
from support.cluster import wait_for
from support.combinations import (
    CLAIM, FEATURES, OVERHEADS, POD, PRIORITY_CLASSES, STORAGE_CLASSES, Combination, Generator,
    combinations, value,
)
from support.control_plane import ControlPlane
from support.objects import listing

SEED = 1
PER_FEATURE = 30
pytestmark = pytest.mark.slow
DUMPED = ("Namespace", POD, CLAIM, "ResourceQuota", "LimitRange", "PriorityClass", "StorageClass",
          "RuntimeClass")
CONSTRAINTS = {
    "min": r"minimum (\S+) usage per (\w+)",
    "max": r"maximum (\S+) usage per (\w+)",
    "maxLimitRequestRatio": r"([\w-]+) max limit to request ratio per (\w+)",
}
# `refusal` is the server's message, or None if it admits the object.
Trial = namedtuple("Trial", "feature case refusal")


def in_parallel(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def dry_run(api, case):
    def answer():
        try:
            api.create(case.kind, "new", case.namespace, query={"dryRun": "All"}, spec=case.spec)
            return [None]
        except ApiError as error:
            if error.status not in (403, 422):
                raise
            message = json.loads(str(error).partition(": ")[2])["message"]
            return "status unknown" not in message and [message]
    return wait_for(answer)[0]


def install_classes(api):
    api.versions["RuntimeClass"] = "node.k8s.io/v1"
    for name, overhead in OVERHEADS.items():
        api.create("RuntimeClass", name, handler=name, overhead={"podFixed": overhead})
    for index, name in enumerate(PRIORITY_CLASSES):
        api.create("PriorityClass", name, value=index, globalDefault=index == 0)
    for index, name in enumerate(STORAGE_CLASSES):
        default = {"storageclass.kubernetes.io/is-default-class": str(index == 0).lower()}
        api.create(
            "StorageClass", name, metadata={"annotations": default},
            provisioner="disks.example.com", volumeBindingMode="WaitForFirstConsumer",
        )


def arrange(api, cases):
    """Objects come before the rules, which might refuse them."""
    def add_objects(case):
        wait_for(lambda: api.get("ServiceAccount", "default", case.namespace))
        # Gated pods are charged, and cost the scheduler nothing.
        gates = {"schedulingGates": [{"name": "example.com/hold"}]} if case.kind == POD else {}
        for index, spec in enumerate(case.existing):
            api.create(case.kind, f"old-{index}", case.namespace, spec={**spec, **gates})

    def add_rules(case):
        for index, limits in enumerate(case.limit_ranges):
            api.create("LimitRange", f"range-{index}", case.namespace, spec={"limits": limits})
        for index, spec in enumerate(case.quotas):
            api.create("ResourceQuota", f"quota-{index}", case.namespace, spec=spec)

    in_parallel(lambda case: api.create("Namespace", case.namespace), cases)
    in_parallel(add_objects, cases)
    in_parallel(add_rules, cases)
    wait_for(lambda: all(quota["status"].get("hard") for quota in api.list("ResourceQuota")))


def await_admission_caches(api):
    """The caches follow writes in order: once they enforce a later rule, they have the others."""
    case = Combination(CLAIM, Generator(SEED).claim(), [], namespace="default")
    # With an empty cache for a namespace the server reads it directly, which would prove nothing.
    for kind, lenient, strict, words in (
        ("ResourceQuota", {"hard": {"requests.storage": "1Pi"}},
         {"hard": {"requests.storage": "1"}}, "exceeded quota"),
        ("LimitRange", {"limits": [{"type": CLAIM, "max": {"storage": "2"}}]},
         {"limits": [{"type": CLAIM, "max": {"storage": "1"}}]}, "is 1,"),
    ):
        api.create(kind, "last", "default", spec=lenient)
        dry_run(api, case)
        api.patch(kind, "last", "default", spec=strict)
        wait_for(lambda: words in (dry_run(api, case) or ""))


class Oracle:
    """The server's answers, and a dump of the cluster that gave them."""

    def __init__(self, control_plane):
        api = control_plane.api
        install_classes(api)
        control_plane.start_controllers()
        features, cases, twins = zip(*combinations(SEED, PER_FEATURE))
        arrange(api, list({case.namespace: case for case in cases + twins}.values()))
        await_admission_caches(api)
        self.trials, self.twins = (
            list(map(Trial, features, group, in_parallel(lambda case: dry_run(api, case), group)))
            for group in (cases, twins)
        )
        self.kubeconfig = control_plane.kubeconfig()
        self.dump = listing(
            {**item, "apiVersion": api.versions[kind], "kind": kind}
            for kind in DUMPED for item in api.list(kind)
        )


@pytest.fixture(scope="module")
def oracle(real_programs):
    """On a control plane of its own: its default classes and its many namespaces would reach
    every other test."""
    with ControlPlane() as control_plane:
        yield Oracle(control_plane)


def amounts(text):
    return {key: value(amount) for key, amount in (pair.split("=") for pair in text.split(","))}


def read_refusal(message):
    """Gives (list in the details, cause, quota, obstacles) for the server's first obstacle."""
    if found := re.search(
        r"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S+)", message
    ):
        requested, used, hard = map(amounts, found.groups()[1:])
        obstacles = {(key, requested[key], used[key], hard[key]) for key in requested}
        return "exceeded", "quota-exceeded", found[1], obstacles
    if found := re.search(r"failed quota: (\S+): must specify (.*)", message):
        pairs = (part.split(" for: ") for part in found[2].split("; "))
        obstacles = {(key, name) for key, names in pairs for name in names.split(",")}
        return "unspecified", "quota-needs-requests", found[1], obstacles
    if " is invalid: " in message:
        return "invalid", None, None, set(re.findall(r"\b(cpu|memory)\b", message))
    obstacles = {
        (constraint, *match) for constraint, pattern in CONSTRAINTS.items()
        for match in re.findall(pattern, message)
    }
    assert obstacles, f"the server refused for a reason outside this test: {message}"
    return "outOfRange", "limit-range", None, obstacles


def agrees(refusal, findings):
    if refusal is None or [finding["rule"] for finding in findings] != ["would-be-refused"]:
        return refusal is None and not findings
    kind, cause, quota, theirs = read_refusal(refusal)
    ours = [o for o in findings[0]["details"].get(kind, []) if o.get("quota") == quota]
    if kind == "invalid":
        # Not every message of the validator names its resource, and the cause is a LimitRange's
        # only if a default made the pod invalid.
        named = {o["resource"] for o in ours}
        return named and theirs <= named and findings[0]["cause"] in ("limit-range", "unknown")
    if findings[0]["cause"] != cause:
        return False
    if kind == "exceeded":
        return theirs == {
            (o["resource"], *(value(o[key]) for key in ("requested", "used", "hard"))) for o in ours
        }
    if kind == "unspecified":
        return theirs == {(o["resource"], name) for o in ours for name in o["containers"]}
    # The server does not say which LimitRange it met first.
    return theirs in (
        {(o["constraint"], o["resource"], o["type"]) for o in ours if o["limitRange"] == name}
        for name in {o["limitRange"] for o in ours}
    )


def compare(stranded, trials, *source):
    manifests = stranded.write("new.json", listing(trial.case.manifest() for trial in trials))
    status = 4 if any(trial.refusal for trial in trials) else 0
    report = stranded.json("check", "-f", manifests, *source, status=status)
    assert len(report["snapshot"]["checked"]) == len(trials)
    wrong = []
    for _, case, refusal in trials:
        findings = [
            finding for rule in ("would-be-refused", "admission-unknown")
            for finding in report.findings(rule, namespace=case.namespace)
        ]
        if not agrees(refusal, findings):
            ours = [(finding["cause"], finding["message"]) for finding in findings]
            wrong.append(f"{case.namespace}\n  server: {refusal}\n  check: {ours}\n  {case}")
    assert not wrong, f"{len(wrong)} of {len(trials)} differ:\n" + "\n".join(wrong)


@pytest.mark.parametrize("group", ["trials", "twins"])
def test_check_of_a_dump_answers_as_the_server(stranded, oracle, group):
    compare(stranded, getattr(oracle, group), "--from", stranded.write("dump.json", oracle.dump))


def test_live_check_answers_as_the_server(stranded, oracle):
    compare(stranded, oracle.trials[::PER_FEATURE], "--kubeconfig", oracle.kubeconfig)


def test_both_answers_and_every_cause_are_well_represented(oracle):
    total = len(oracle.trials)
    answers = Counter(
        read_refusal(refusal)[0] if refusal else "admitted" for *_, refusal in oracle.trials
    )
    in_use = {
        item["metadata"]["namespace"] for item in oracle.dump["items"]
        if item["kind"] == "ResourceQuota"
        and any(map(value, item["status"].get("used", {}).values()))
    }
    used = sum(trial.case.namespace in in_use for trial in oracle.trials)
    print(f"\n{total} combinations, {used} with quota in use: {dict(answers)}")
    assert total >= 300 and used >= total / 3
    assert 0.3 <= answers["admitted"] / total <= 0.7
    assert min(answers[kind] for kind in ("exceeded", "unspecified", "outOfRange")) >= 10


@pytest.mark.parametrize("feature", FEATURES)
def test_feature_decides_at_least_ten(oracle, feature):
    """It decides where the server admits exactly one of a combination and its twin."""
    decided = sum(
        (trial.refusal is None) != (twin.refusal is None)
        for trial, twin in zip(oracle.trials, oracle.twins) if trial.feature == feature
    )
    print(f"\n{feature} decides {decided} of {PER_FEATURE}")
    assert decided >= 10
