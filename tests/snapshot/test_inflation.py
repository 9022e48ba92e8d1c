"""Each string, list and map of each kind that is read, in turn, is made as large as etcd allows."""

import copy
import json
import random

import pytest

from support import manifests
from support.objects import claim, day, notebook, pod_spec, resource, scan, stuck_set
from support.odd import workspaces
from support.product import EXHAUSTIVE, SEED, capped
from support.shapes import bound, quota

SIZE = 1_400_000
# The server checks these, so no tenant can inflate them.
VALIDATED = [("apiVersion",), ("kind",), *(
    ("metadata", key) for key in ("name", "namespace", "uid", "creationTimestamp"))]


def kinds():
    """One object of each kind, for the most part with something wrong for a rule to describe."""
    spec = pod_spec("wanted")
    spec["containers"][0]["resources"] = {"requests": {"cpu": "2", "example.com/gpu": "1"}}
    template = {"template": {"spec": {**spec, "priorityClassName": "absent"}}}
    marks = {"labels": {"app": "a"}, "annotations": {"stranded/contact": "a"},
             "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "u"}]}
    lab = notebook("odd/notes", "wanted")
    lab["metadata"].update(copy.deepcopy(marks))
    lab["spec"] = template
    limits = [{"type": "Container", "max": {"cpu": "1"}, "default": {"memory": "1Gi"}}]
    target = {"scaleTargetRef": {"kind": "StatefulSet", "name": "db"}, "maxReplicas": 3}
    objects = [
        claim("odd/wanted", **marks), lab, *stuck_set("odd/db"), *workspaces(1, "a", ["^b"]),
        quota("odd/quota", **{"requests.cpu": "1"}),
        resource("v1", "LimitRange", "odd/range", spec={"limits": limits}),
        resource("autoscaling/v2", "HorizontalPodAutoscaler", "odd/db", spec=target),
        resource("batch/v1", "CronJob", "odd/task", spec={"jobTemplate": {"spec": template}}),
        resource("batch/v1", "Job", "odd/task", spec=template),
        resource("v1", "ReplicationController", "odd/web", spec=template),
        *(resource("apps/v1", kind, "odd/web", marks, spec=template)
          for kind in ("Deployment", "ReplicaSet", "DaemonSet")),
        resource("v1", "Event", "odd/event", reason="FailedScheduling", message="a",
                 involvedObject={"kind": "Pod", "name": "db-1"}),
        resource("example.com/v1", "Gadget", "odd/other", marks, spec={"claims": ["wanted"]}),
    ]
    for entry in manifests.custom_kinds():
        for rule in entry.get("claims", []) + entry.get("statefulSets", []):
            made = resource(f"{entry['group']}/v1", entry["kind"], f"odd/made{len(objects)}")
            path = rule.get("podSpec") or rule.get("replicas") or rule.get("path")
            leaf = spec if "podSpec" in rule else 1 if "replicas" in rule else "wanted"
            if path and entry.get("scope") != "Cluster" and '["' not in path:
                whole = ".".join(filter(None, [rule.get("each"), path]))
                for key in reversed(whole.replace("**", "any").split(".")):
                    leaf = {key.removesuffix("[]"): [leaf] if key.endswith("[]") else leaf}
                objects.append({**leaf, **made})
    return json.loads(json.dumps(objects))


def places(value, path=()):
    if isinstance(value, (str, list, dict)) and path not in VALIDATED and path[-1:] != (
            "lastTransitionTime",):
        yield from [path] * (len(path) > 0)
        if not isinstance(value, str):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield from places(value[key], (*path, key))


def varied(item, number):
    if isinstance(item, dict):
        return {key: varied(value, number) for key, value in item.items()}
    return f"{item}{number}" if isinstance(item, str) and item[:1].isalpha() else item


def inflated(value):
    if isinstance(value, str):
        return value + "a" * SIZE
    first = next(iter(value.values() if isinstance(value, dict) else value), "a")
    count = SIZE // (len(json.dumps(first)) + 40)
    if isinstance(value, dict):
        return {**value, **{f"example.com/k{number}": first for number in range(count)}}
    return value + [varied(first, number) for number in range(count)]


OBJECTS = kinds()
PLACES = [(index, path) for index, item in enumerate(OBJECTS) for path in places(item)
          if "lastTransitionTime" not in path and path != ("status", "conditions")]
SAMPLE = random.Random(SEED).sample(PLACES, 25)


@pytest.mark.parametrize("index, path", PLACES if EXHAUSTIVE else SAMPLE, ids=lambda part: (
    OBJECTS[part]["kind"] if isinstance(part, int) else ".".join(map(str, part))))
def test_memory_and_the_database_stay_small(tmp_path, index, path):
    objects = copy.deepcopy(OBJECTS)
    parent = objects[index]
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = inflated(parent[path[-1]])
    stranded = capped(tmp_path, 96)
    report = scan(stranded, *objects, *bound("ml/spare"), on=1)
    assert report.volume("ml/spare")["idleSince"] == day(1)
    assert report.volume("odd/wanted")["state"] != "orphan"
    assert (tmp_path / "state.db").stat().st_size < 1 << 20
