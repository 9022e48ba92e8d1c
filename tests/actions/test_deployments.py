"""Reverts of Deployments."""

from support.cluster import wait_for
from support.relay import Relay
from support.stage import Stage, outcomes


def deployment(ns, cpu="3"):
    labels = {"app": "web"}
    ns.create("Deployment", "web", spec={
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": ns.pod_spec(cpu=cpu)}})
    ns.wait(lambda: any(condition["reason"] == "NewReplicaSetAvailable" for condition in
                        ns.get("Deployment", "web")["status"].get("conditions", [])))


def pods(ns, phase):
    return {pod["metadata"]["name"] for pod in ns.list("Pod")
            if pod["status"]["phase"] == phase and pod["status"].get("conditions")}


def clean(stage, *targets, relay=None, **scale_outs):
    config = stage.product.write("policy.yaml", {
        "clean": {"namespaces": [stage.ns.name]}, "scaleOuts": {"stuckAfter": "0s", **scale_outs}})
    return stage.product.json("clean", "--apply", "-n", stage.ns.name, "--config", config,
                              "--db", "state.db", *targets,
                              env=relay and relay.environment(stage.product))


def test_a_deployment_goes_back_only_when_asked_and_keeps_its_running_pod(cluster, tmp_path):
    stage = Stage(cluster, tmp_path)
    ns = stage.ns
    deployment(ns)
    running = pods(ns, "Running")
    clean(stage)
    ns.patch("Deployment", "web/scale", spec={"replicas": 3})
    wait_for(lambda: len(pods(ns, "Pending")) == 2)
    assert [action["heldBy"] for action in clean(stage)["actions"]] == ["configuration"]
    assert outcomes(clean(stage, revertDeployments=True), "revert-scale-out") == ["done"]
    wait_for(lambda: not pods(ns, "Pending"))
    assert pods(ns, "Running") == running

    surge = {"template": {"metadata": {"annotations": {"version": "2"}}}}
    ns.patch("Deployment", "web", spec=surge)
    wait_for(lambda: pods(ns, "Pending"))
    report = clean(stage, "deploy/web")
    assert not report.findings("stuck-scale-out") and report.findings("stuck-pods")
    assert outcomes(report, "revert-scale-out") == ["skipped"]


def test_a_pod_that_gets_a_node_in_mid_run_is_not_taken_away(cluster, tmp_path):
    stage = Stage(cluster, tmp_path)
    ns = stage.ns
    deployment(ns, cpu="1")
    ns.quota("team", {"requests.cpu": "1"})
    ns.patch("Deployment", "web/scale", spec={"replicas": 2})
    wait_for(lambda: "ReplicaFailure" in str(ns.get("Deployment", "web")["status"]))

    def before(request):
        if "dryRun" in request.query:
            ns.delete("ResourceQuota", "team")
            ns.wait(lambda: len(pods(ns, "Running")) == 2)

    with Relay(cluster.control_plane, before) as relay:
        report = clean(stage, "deploy/web", relay=relay)
    assert report.findings("stuck-scale-out")[0]["cause"] == "quota-exceeded"
    assert [action["heldBy"] for action in report["actions"]] == ["re-check"]
    assert ns.get("Deployment", "web")["spec"]["replicas"] == 2
