"""Whatever owns a pod that cannot run, it is reported once, and `why` explains it."""

import pytest

from support.objects import claim, cluster, day, notebook, resource, scan, stuck_set
from support.pending import (asking, creating, deployment, event, owned, running, waiting)

MULTI_ATTACH = 'Multi-Attach error for volume "pv-ml-data" Volume is already used by pod(s) web-1-a'


def why(stranded, asked, *objects):
    return stranded.json("why", "-n", "ml", asked, "--now", day(0),
                         "--from", stranded.write("dump.json", cluster(*objects)))


def only(report, rule):
    (finding,) = [f for f in report["findings"] if f["severity"] != "info"]
    assert finding["rule"] == rule
    return finding


def started(name="lab", home="home"):
    made = notebook(f"ml/{name}", home)
    del made["metadata"]["annotations"]["kubeflow-resource-stopped"]
    return made, resource("apps/v1", "StatefulSet", f"ml/{name}", owned(made),
                          spec={"replicas": 1, "template": made["spec"]["template"]})


def test_pods_are_reported_once_at_their_topmost_owner(stranded):
    kafka = resource("kafka.strimzi.io/v1beta2", "Kafka", "ml/bus")
    pods = resource("core.strimzi.io/v1beta2", "StrimziPodSet", "ml/bus-kafka", owned(kafka))
    objects = [kafka, pods, *(waiting(f"bus-{n}", metadata=owned(pods)) for n in (1, 2))]
    finding = only(scan(stranded, *objects), "stuck-pods")
    assert (finding["kind"], finding["cause"]) == ("Kafka", "insufficient-resources")
    assert only(why(stranded, "kafka/bus", *objects), "stuck-pods")
    assert scan(stranded, *objects, policy={"scaleOuts": {"stuckAfter": "2d"}})["findings"] == []


def test_a_hubs_server_is_a_workspace(stranded):
    server = waiting("jupyter-ann", metadata={"labels": {"component": "singleuser-server"}})
    assert only(scan(stranded, server), "blocked-workspace")["name"] == "jupyter-ann"


def test_replicas_that_share_a_disk_are_a_stuck_scale_out(stranded):
    spec = asking("1", "data")
    web, replica_set = deployment(2, spec)
    late = creating("web-1-b", spec, owned(replica_set))
    objects = [web, replica_set, claim("ml/data"), late,
               running("web-1-a", "a", spec, owned(replica_set)),
               event(late, "FailedAttachVolume", MULTI_ATTACH)]
    for report in scan(stranded, *objects), why(stranded, "deploy/web", *objects):
        advice = only(report, "stuck-scale-out")["advice"]
        assert "ReadWriteMany" in advice and "--replicas=1" in advice and "stop" not in advice


def test_an_attachment_that_came_after_all_is_not_blamed(stranded):
    pod = creating("app", asking("1", "data"))
    answer = why(stranded, "pod/app", claim("ml/data"), pod,
                 event(pod, "FailedAttachVolume", MULTI_ATTACH, last=-0.5),
                 event(pod, "FailedCreatePodSandBox", "no address is left"))
    assert "no address is left" in answer["findings"][0]["message"]


def test_a_full_queue_is_named(stranded):
    group = resource("scheduling.volcano.sh/v1beta1", "PodGroup", "ml/gang", spec={"queue": "lab"})
    pod = waiting("app", asking(schedulerName="volcano"),
                  {"annotations": {"scheduling.k8s.io/group-name": "gang"}},
                  "pod group is not ready")
    finding = only(scan(stranded, group, pod, event(
        group, "Unschedulable", "queue resource quota insufficient", kind="Normal")), "stuck-pods")
    assert finding["cause"] == "queued" and "lab: queue resource quota" in finding["message"]


@pytest.mark.parametrize("admitted, words", [(True, "has not let it start"), (False, "no JobSet")])
def test_a_train_job_without_pods_is_not_healthy(stranded, admitted, words):
    job = resource("trainer.kubeflow.org/v1alpha1", "TrainJob", "ml/train",
                   spec={"suspend": admitted})
    place = resource("kueue.x-k8s.io/v1beta1", "Workload", "ml/train-1", owned(job),
                     spec={"queueName": "q"},
                     status={"conditions": [{"type": "Admitted", "status": "True"}]})
    answer = why(stranded, "trainjob/train", job, *[place] * admitted)
    assert answer["healthy"] is False and words in answer["findings"][0]["message"]


def test_a_webhook_that_is_down_is_named(stranded):
    lab, workload = started()
    said = ('create Pod lab-0 in StatefulSet lab failed error: Internal error occurred: failed '
            'calling webhook "defaults.example.com": failed to call webhook: i/o timeout')
    finding = only(scan(stranded, lab, workload, claim("ml/home"),
                        event(workload, "FailedCreate", said)), "blocked-workspace")
    assert finding["cause"] == "webhook" and "defaults.example.com" in finding["advice"]


def test_a_claim_that_cannot_grow(stranded):
    data = claim("ml/data")
    data["spec"]["resources"]["requests"]["storage"] = "5Gi"
    objects = [data, running("app", "a", asking("1", "data")),
               event(data, "VolumeResizeFailed", "it is attached")]
    assert "from 1 GiB to 5 GiB" in only(scan(stranded, *objects), "stuck-expansion")["message"]
    assert why(stranded, "pvc/data", *objects)["healthy"] is False


def test_a_bound_volume_that_was_deleted(stranded):
    data = claim("ml/data")
    volume = resource("v1", "PersistentVolume", "pv-ml-data", {"deletionTimestamp": day(-9)}, spec={
        "claimRef": {key: data["metadata"][key] for key in ("namespace", "name", "uid")}},
        status={"phase": "Bound"})
    objects = [data, volume, running("app", "a", asking("1", "data"))]
    assert "pv-ml-data" in only(scan(stranded, *objects), "deleted-volume")["message"]
    assert why(stranded, "pvc/data", *objects)["healthy"] is False


def test_a_resize_of_the_pods_own_resources_can_go_back(stranded):
    pod = running("app", "a", asking("1", resources={"requests": {"cpu": "64"}}))
    pod["status"].update(resources={"requests": {"cpu": "2"}}, containerStatuses=[
        {"name": "main", "resources": {"requests": {"cpu": "1"}}}])
    pod["status"]["conditions"].append({"type": "PodResizePending", "status": "True",
                                        "reason": "Deferred", "lastTransitionTime": day(-1)})
    advice = only(scan(stranded, pod), "stuck-resize")["advice"]
    assert '{"spec":{"resources":{"requests":{"cpu":"2"}}}}' in advice


def test_a_claim_that_the_quota_refused_is_not_called_lost(stranded):
    lab, workload = started()
    room = {"requests.storage": "330Gi"}
    quota = resource("v1", "ResourceQuota", "ml/team", spec={"hard": room},
                     status={"hard": room, "used": room})
    pod = waiting("lab-0", asking("1", "home"), owned(workload),
                  '0/3 nodes are available: persistentvolumeclaim "home" not found.')
    unused = claim("ml/dataset", "300Gi"), claim("ml/small", "20Gi"), claim("ml/tiny", "1Gi")
    (finding,) = scan(stranded, lab, workload, pod, quota, *unused).findings("blocked-workspace")
    said = finding["message"] + finding["advice"]
    assert finding["cause"] == "quota-exceeded" and "330Gi" in said and "estore" not in said
    assert "small" in said and "dataset" not in said


def test_naming_a_set_skips_the_wait(stranded):
    dump = stranded.write("dump.json", cluster(*stuck_set("ml/db", since=day(-0.0007))))
    plan = "clean", "--from", dump, "--now", day(0), "-n", "ml"
    assert stranded.json(*plan)["actions"] == []
    assert [a["outcome"] for a in stranded.json(*plan, "sts/db")["actions"]] == ["planned"]


def test_a_broken_snapshot_that_pins_a_claim_is_named(stranded):
    data = claim("ml/data", deletionTimestamp=day(-2),
                 finalizers=["snapshot.storage.kubernetes.io/pvc-as-source-protection"])
    snapshot = resource("snapshot.storage.k8s.io/v1", "VolumeSnapshot", "ml/nightly",
                        spec={"source": {"persistentVolumeClaimName": "data"}},
                        status={"readyToUse": False})
    assert any("delete volumesnapshot nightly" in f["advice"]
               for f in scan(stranded, data, snapshot)["findings"])


@pytest.mark.parametrize("status, words", [
    ({"reason": "Evicted", "message": "The node was low on memory"}, "low on memory"),
    ({"containerStatuses": [{"name": "main", "state": {"terminated": {
        "reason": "OOMKilled", "exitCode": 137}}}]}, "memory limit"),
])
def test_a_pod_that_was_ended_says_by_what(stranded, status, words):
    pod = {**running("app", "a"), "status": {"phase": "Failed", **status}}
    (finding,) = why(stranded, "pod/app", pod)["findings"]
    assert words in finding["message"] + finding["advice"]


@pytest.mark.parametrize("refused", [True, False])
def test_an_owner_that_is_short_of_pods_is_not_healthy(stranded, refused):
    rollout = resource("argoproj.io/v1alpha1", "Rollout", "ml/app")
    failure = {"type": "ReplicaFailure", "status": str(refused), "reason": "FailedCreate",
               "message": "exceeded quota: team", "lastTransitionTime": day(-1)}
    replicas = resource("apps/v1", "ReplicaSet", "ml/app-1", owned(rollout),
                        spec={"replicas": 3, "template": {"spec": asking()}},
                        status={"replicas": 1, "conditions": [failure]})
    objects = [rollout, replicas, running("app-1-a", "a", metadata=owned(replicas))]
    assert why(stranded, "rollout/app", *objects)["healthy"] is False
    assert [f["kind"] for f in scan(stranded, *objects)["findings"]] == ["Rollout"] * refused


def test_a_fresh_trouble_hides_no_old_one(stranded):
    owner = resource("postgresql.cnpg.io/v1", "Cluster", "ml/pg")
    fresh = waiting("pg-1", metadata=owned(owner, creationTimestamp=day(-60)))
    fresh["status"]["conditions"][0]["lastTransitionTime"] = day(-0.001)
    report = scan(stranded, owner, fresh, waiting("pg-2", metadata=owned(owner)))
    assert "pg-2" in only(report, "stuck-pods")["message"]
