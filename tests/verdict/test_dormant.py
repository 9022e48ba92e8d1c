"""Which holders are dormant, and when a PVC is left to them all the same."""

import pytest

from support.objects import claim, day, namespace, notebook, pod, pod_spec, resource, scan
from support.pending import owned

POLICY = {"volumes": {"dormantAfter": "180d", "delete": ["workspace", "other"]}}
SPACE = namespace("ml", labels={"stranded/clean": "enabled"})
TEMPLATE = {"template": {"spec": pod_spec("data")}}
DONE = {"completionTime": day(-200), "conditions": [{"type": "Complete", "status": "True"}]}


def stopped(name="lab", home="data", on=-200, *more):
    made = notebook(f"ml/{name}", home)
    made["metadata"]["annotations"]["kubeflow-resource-stopped"] = day(on)
    made["spec"]["template"]["spec"]["volumes"] += pod_spec(*more)["volumes"]
    return made


def owner(item):
    return owned(item)["ownerReferences"]


def workflow(**status):
    return resource("argoproj.io/v1alpha1", "Workflow", "ml/run", spec=pod_spec("data"),
                    status=status)


def cron(suspend):
    return resource("batch/v1", "CronJob", "ml/nightly", status={"lastSuccessfulTime": day(-300)},
                    spec={"schedule": "@yearly", "suspend": suspend,
                          "jobTemplate": {"spec": TEMPLATE}})


ZERO = resource("apps/v1", "Deployment", "ml/app", spec={"replicas": 0, **TEMPLATE})
JOB = resource("batch/v1", "Job", "ml/once", spec=TEMPLATE, status=DONE)
AUTOSCALER = resource("autoscaling/v2", "HorizontalPodAutoscaler", "ml/app",
                      spec={"scaleTargetRef": {"kind": "Deployment", "name": "app"}})
NOTEBOOKS_SET = resource("apps/v1", "StatefulSet", "ml/lab", {"ownerReferences": owner(stopped())},
                         spec={"replicas": 0, **TEMPLATE})


@pytest.mark.parametrize("holders, due_on", [
    ([stopped()], 0), ([stopped(), NOTEBOOKS_SET], 0), ([JOB], 0),
    ([workflow(phase="Error", finishedAt=day(-200))], 0),
    ([stopped(on=-7)], 181), ([stopped(), stopped("other", on=-7)], 181),
    ([ZERO], 181), ([cron(True)], 181),
    ([cron(False)], None), ([ZERO, AUTOSCALER], None), ([workflow(phase="Failed")], None),
    ([stopped(), workflow(phase="Running")], None), ([stopped(), pod("ml/p", "data")], None),
])
def test_all_holders_must_have_lain_that_long(stranded, holders, due_on):
    for on in 0, 181:
        volume = scan(stranded, SPACE, claim("ml/data"), *holders, on=on,
                      policy=POLICY).volume("ml/data")
        assert volume["state"] in ("held", "in-use")
        assert bool(volume["dueAt"]) == (due_on is not None and on >= due_on)
    assert not scan(stranded, SPACE, claim("ml/data"), *holders, on=182).volume("ml/data")["dueAt"]


FINISHED_POD = {**pod("ml/once-x", "data", ownerReferences=owner(JOB)), "status": {
    "phase": "Succeeded",
    "containerStatuses": [{"state": {"terminated": {"finishedAt": day(-200)}}}]}}
SET = resource("apps/v1", "StatefulSet", "ml/db", spec={
    "replicas": 0, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]})


@pytest.mark.parametrize("item, holders, advice", [
    (claim("ml/data"), [JOB, FINISHED_POD], "kubectl -n ml delete Job.batch once"),
    (claim("ml/data-db-0"), [SET], "StatefulSet db would make an empty PVC"),
    (claim("ml/data", ownerReferences=owner(stopped())), [stopped()], "gets no quarantine"),
    (claim("ml/data", labels={"kustomize.toolkit.fluxcd.io/name": "a"}), [JOB], "Flux would make"),
    (claim("ml/data", annotations={"meta.helm.sh/release-name": "a"}), [JOB], "Helm release a"),
    (claim("ml/data", annotations={"stranded/keep": "true"}), [JOB], "stranded/keep"),
])
def test_what_would_hang_or_come_back_empty_gets_advice(stranded, item, holders, advice):
    for on in 0, 181:
        report = scan(stranded, SPACE, item, *holders, on=on, policy=POLICY)
    assert report["volumes"][0]["stage"] == "wanted"
    assert advice in report.findings("idle-volume")[0]["advice"]


def test_data_volumes_go_with_a_home_that_goes(stranded):
    report = scan(
        stranded, SPACE, *map(claim, ["ml/home", "ml/data", "ml/live", "ml/beside"]),
        claim("ml/kept", annotations={"stranded/keep": "true"}), pod("ml/app", "live"),
        stopped("lab", "home", -200, "data", "live"), stopped("other", "kept", -200, "beside"),
        policy={"volumes": {"dormantAfter": "180d"}})
    assert {v["name"] for v in report["volumes"] if v["dueAt"]} == {"home", "data"}


def test_the_first_scan_dates_a_finished_run(stranded):
    report = scan(stranded, claim("ml/data"), JOB, FINISHED_POD)
    assert report.findings("idle-volume")[0]["since"] == day(-200)


def test_only_provisioned_volumes_that_stay_available_are_waste(stranded):
    def volume(name, since, provisioner="disk.example.com"):
        return resource("v1", "PersistentVolume", name,
                        {"annotations": {"pv.kubernetes.io/provisioned-by": provisioner}},
                        spec={"capacity": {"storage": "1Gi"}},
                        status={"phase": "Available", "lastPhaseTransitionTime": day(since)})

    report = scan(stranded, claim("ml/data"), volume("old", -20), volume("new", -1),
                  volume("pool", -20, "kubernetes.io/no-provisioner"))
    assert [finding["name"] for finding in report.findings("available-volume")] == ["old"]
    assert report["summary"]["storage"]["available"]["bytes"] == 1 << 30
