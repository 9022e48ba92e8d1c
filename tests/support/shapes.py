"""Clusters in which two numbers grow together, and a busy one, for tests and for the benchmark."""

from support.objects import (
    claim, day, namespace, notebook, pod, quarantined, resource, stuck_set,
)

AT_ONCE = {
    "clean": {"namespaces": ["*"]},
    "volumes": {"grace": "0s", "delete": ["other"]},
    "limits": {"volumes": 1_000_000, "storage": "1Ei", "reverts": 1_000_000},
}


def bound(reference, size="1Gi", **metadata):
    """A claim and its volume."""
    made = claim(reference, size, **metadata)
    identity = {key: made["metadata"][key] for key in ("namespace", "name", "uid")}
    return [made, resource(
        "v1", "PersistentVolume", made["spec"]["volumeName"], status={"phase": "Bound"},
        spec={"claimRef": identity, "persistentVolumeReclaimPolicy": "Delete",
              "capacity": {"storage": size}})]


def quota(reference, **hard):
    return resource("v1", "ResourceQuota", reference, spec={"hard": hard},
                    status={"hard": hard, "used": hard})


def on_nfs(volume, path):
    volume["spec"]["nfs"] = {"server": "files.example.com", "path": path}
    return volume


def nfs_volumes(n):
    return [on_nfs(quarantined(f"ml/old{n}"), f"/export/old{n}"),
            on_nfs(bound(f"ml/new{n}")[1], f"/export/new{n}")]


def one_nfs_share(n):
    return [on_nfs(quarantined(f"ml/old{n}"), f"/export/old{n}"),
            on_nfs(bound(f"ml/new{n}")[1], "/export")]


def empty_set(name, **metadata):
    return resource("apps/v1", "StatefulSet", f"ml/{name}", metadata, spec={
        "replicas": 0, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]})


def sets_of_an_operator(n):
    operator = resource("monitoring.coreos.com/v1", "Prometheus", "ml/main", spec={"replicas": 2})
    return stuck_set(f"ml/prometheus-main-shard-{n}") + [operator] * (n == 0)


def blocked_notebooks(n):
    lab = notebook(f"ml/lab{n}", f"home{n}")
    lab["metadata"]["annotations"] = {}
    scratch = {"volumeClaimTemplate": claim("ml/scratch", bound=False)}
    lab["spec"]["template"]["spec"]["volumes"].append({"name": "scratch", "ephemeral": scratch})
    full = quota("ml/full", persistentvolumeclaims="1")
    return [lab, claim(f"ml/lost{n}"), *[full] * (n == 0)]


def quotas_and_stuck_sets(n):
    stateful_set, first, _, first_claim, _ = stuck_set(f"ml/db{n}")
    return [stateful_set, first, first_claim, quota(f"ml/quota{n}", pods="1")]


def autoscalers(n):
    target = {"scaleTargetRef": {"kind": "StatefulSet", "name": f"db{n}"}, "maxReplicas": 3}
    return [resource("autoscaling/v2", "HorizontalPodAutoscaler", f"ml/db{n}", spec=target),
            claim(f"ml/data-db{n}-0"), empty_set(f"db{n}")]


# Each gives the objects that one more unit of size adds.
PAIRS = {
    "quarantined NFS volumes, live volumes": nfs_volumes,
    "the same, all inside each live one": one_nfs_share,
    "quarantined volumes, sets": lambda n: [quarantined(f"ml/data-x{n}-0"), empty_set(f"db{n}")],
    "the sets of one operator": sets_of_an_operator,
    "blocked notebooks, orphans": blocked_notebooks,
    "quotas, stuck sets": quotas_and_stuck_sets,
    "autoscalers, claims": autoscalers,
    "the plan under high limits": lambda n: bound(f"ml/lost{n}"),
}


def busy(scan_number, cron_jobs=500):
    """Each CronJob has its last three Jobs with their pods, and they move the quotas."""
    objects = [namespace("batch"), claim("batch/kept"), claim("batch/used"),
               pod("batch/server", "used"), quota("batch/team", pods=str(scan_number % 7))]
    for number in range(cron_jobs):
        objects.append(resource("batch/v1", "CronJob", f"batch/task{number}", spec={}))
        for run in range(scan_number, scan_number + 3):
            name, born = f"batch/task{number}-{run}", {"creationTimestamp": day((run - 3) / 96)}
            objects += [resource("batch/v1", "Job", name, born, spec={}), pod(f"{name}-x", **born)]
    return objects
