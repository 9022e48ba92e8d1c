"""Reverts on a real control plane. The tests stand in for the operators."""

import json
import shlex
import threading
from datetime import datetime, timezone

import pytest

from support.cluster import wait_for
from support.webhook import webhook

NEBULA_WEBHOOK = "nebulaclustervalidating.nebula-graph.io"
NEBULA_DENIAL = "spec.storaged: Forbidden: field is immutable while in ScaleOut phase"
SCALE = [("patch", "statefulsets/db/scale?dryRun=All"), ("patch", "statefulsets/db/scale")]
EVENT = ("create", "events")


@pytest.fixture
def ns(cluster):
    return cluster.namespace(labels={"stranded/clean": "enabled"})


@pytest.fixture
def clean(stranded, control_plane, ns):
    """Runs `clean` in the namespace; the report's `writes` are from the server's audit log."""
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())

    def run(*args, resizes=None, **sections):
        config = stranded.write("clean.yaml", {
            "scaleOuts": {"stuckAfter": "0s"}, "resizes": {"stuckAfter": "0s", **(resizes or {})},
            **sections,
        })
        seen = len(control_plane.audit_log())
        report = stranded.json("clean", "--config", config, "-n", ns.name, *args)
        report.writes = [
            (entry["verb"], entry["requestURI"].partition(f"/namespaces/{ns.name}/")[2])
            for entry in control_plane.audit_log()[seen:] if entry["verb"] not in ("get", "list")
        ]
        return report

    return run


def only_action(report, outcome, held_by=None):
    (action,) = report["actions"]
    assert (action["outcome"], action.get("heldBy")) == (outcome, held_by), action["reason"]
    assert outcome not in ("planned", "skipped") or report.writes == []
    return action


def replicas(ns, name="db"):
    return ns.get("StatefulSet", name)["spec"]["replicas"]


def own_events(ns):
    return [e for e in ns.list("Event") if e["source"].get("component") == "stranded"]


def revert_notes(report):
    return [note for note in report["snapshot"]["notes"] if "the revert of" in note]


def journal(stranded):
    return [(a["outcome"], a.get("effect")) for a in stranded.json("history")["actions"]]


def now():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def start(ns, name="db", count=2, cpu="2", owner=None, storage_class="on-demand", **spec):
    ns.stateful_set(name, count, storage_class, ns.pod_spec(cpu=cpu), **spec)
    if owner:
        ns.patch("StatefulSet", name, metadata={"ownerReferences": [{
            "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
            "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
        }]})
    ns.wait_ready(name, count)


def overgrow(ns, name="db", count=3):
    ns.scale(name, count)
    ns.wait_unschedulable(f"{name}-{count - 1}", "Insufficient cpu")


def run_by_hand(control_plane, command):
    program, *args = shlex.split(command)
    assert program == "kubectl"
    control_plane.kubectl(*args)


def test_plain_set_goes_back_once(ns, clean, stranded, control_plane):
    start(ns, storage_class="immediate")
    assert clean()["actions"] == []
    overgrow(ns)
    members = {pod["metadata"]["uid"] for pod in ns.list("Pod") if "nodeName" in pod["spec"]}
    planned = only_action(clean(), "planned")

    report = clean("--apply")
    assert only_action(report, "done")["reason"] == planned["reason"]
    assert (planned["action"], planned["name"]) == ("revert-scale-out", "db")
    assert report.writes == [*SCALE, EVENT]
    assert replicas(ns) == 2
    described = control_plane.kubectl("describe", "statefulset", "db", "-n", ns.name)
    assert "ScaleOutReverted" in described and "from 3 back to 2" in described

    ns.wait_gone("Pod", "db-2")
    (note,) = revert_notes(clean())
    assert ns / "db" in note and note.endswith("took effect")
    assert journal(stranded) == [("done", "took effect")]
    assert {pod["metadata"]["uid"] for pod in ns.list("Pod")} == members
    assert len(ns.list("PersistentVolumeClaim")) == 3


def test_a_label_named_like_a_pods_field_chooses_the_policy(ns, clean):
    start(ns, storage_class=None)
    ns.patch("StatefulSet", "db", metadata={"labels": {"env": "prod"}})
    policies = [
        {"name": "prod", "match": {"labels": {"env": "prod"}}, "scaleOuts": {"revert": "no"}}]
    clean(policies=policies)
    overgrow(ns)
    only_action(clean("--apply", policies=policies), "skipped", "configuration")
    assert replicas(ns) == 3


def test_scaled_out_again_within_a_day_is_left_alone(ns, clean):
    start(ns, storage_class=None)
    clean()
    overgrow(ns)
    only_action(clean("--apply"), "done")
    ns.wait_gone("Pod", "db-2")
    overgrow(ns)
    report = clean("--apply")
    assert "--replicas=2" in only_action(report, "skipped", "reverted-before")["reason"]
    assert revert_notes(report)[0].endswith("was undone")
    assert replicas(ns) == 3


def test_limit_counts_the_reverts_of_earlier_runs(ns, clean):
    for name in ("a", "b"):
        start(ns, name, 1)
    clean()
    overgrow(ns, "a", 2)
    only_action(clean("--apply", limits={"reverts": 1}), "done")
    overgrow(ns, "b", 2)
    only_action(clean("--apply", limits={"reverts": 1}), "skipped", "limits")
    only_action(clean("--apply", limits={"reverts": 2}), "done")
    assert (replicas(ns, "a"), replicas(ns, "b")) == (1, 1)


def test_named_set_goes_back_on_the_first_day(ns, clean):
    ns.api.patch("Namespace", ns.name, metadata={"labels": None})
    for name in ("db", "other"):
        start(ns, name, 1)
    for name in ("db", "other"):
        overgrow(ns, name, 2)
    report = clean("--apply")
    assert ([a["heldBy"] for a in report["actions"]], report.writes) == (["opt-in"] * 2, [])
    only_action(clean("sts/db"), "planned")
    report = clean("--apply", "sts/db", limits={"reverts": 0})
    only_action(report, "done")
    assert report.writes == [*SCALE, EVENT]
    assert (replicas(ns), replicas(ns, "other")) == (1, 2)


@pytest.fixture
def nebula(ns, clean):
    """Storaged was seen at 9, and has no room for its tenth member. Gives the spec at 9."""
    spec = {"graphd": {"replicas": 2}, "metad": {"replicas": 3},
            "storaged": {"replicas": 9, "image": "example.invalid/storaged"}}
    owner = ns.create("NebulaCluster", "graph", spec=spec)
    start(ns, "graph-storaged", 9, "420m", owner, podManagementPolicy="Parallel")
    assert clean()["actions"] == []
    ns.patch("NebulaCluster", "graph", spec={"storaged": {"replicas": 10}})
    overgrow(ns, "graph-storaged", 10)
    return spec


def begin_scale_in(ns):
    """As nebula-operator does. With only Pending members to remove, it never gets further."""
    wait_for(lambda: ns.get("NebulaCluster", "graph")["spec"]["storaged"]["replicas"] == 9)
    ns.patch("NebulaCluster", "graph", status={"storaged": {"phase": "ScaleIn"}})


def test_nebula_storaged_is_lowered_after_its_cluster(ns, clean, stranded, nebula):
    operator = threading.Thread(target=begin_scale_in, args=[ns])
    operator.start()
    report = clean("--apply")
    operator.join()
    reason = only_action(report, "done")["reason"]
    assert "from 10 back to 9" in reason and "DROP HOSTS" in reason and "PVCs" in reason
    assert report.writes == [
        ("patch", "nebulaclusters/graph?dryRun=All"), ("patch", "nebulaclusters/graph"),
        ("patch", "statefulsets/graph-storaged/scale"), EVENT,
    ]
    assert ns.get("NebulaCluster", "graph")["spec"] == nebula
    assert replicas(ns, "graph-storaged") == 9

    ns.wait_gone("Pod", "graph-storaged-9")
    report = clean("--apply")
    assert (report.findings("stuck-scale-out"), report.writes) == ([], [])
    assert journal(stranded) == [("done", "took effect")]


@pytest.mark.parametrize("has_run", [False, True])
def test_a_scale_in_that_hangs_is_finished_unless_the_member_ran(ns, clean, nebula, has_run):
    ns.patch("NebulaCluster", "graph", spec={"storaged": {"replicas": 9}})
    begin_scale_in(ns)
    if has_run:
        ns.api.patch("Node", f"{ns.name}/status", status={"allocatable": {"cpu": "5"}})
        ns.wait_running("graph-storaged-9")
    clean("--apply")
    assert replicas(ns, "graph-storaged") == 10
    clean("--apply", "sts/graph-storaged")
    assert replicas(ns, "graph-storaged") == (10 if has_run else 9)


def test_nebula_webhook_denies_the_revert(ns, clean, stranded, control_plane, nebula, tmp_path):
    def apply(*targets):
        # With a limit of one, a denial that counted would hold back every later try.
        return clean("--apply", *targets, limits={"reverts": 1})

    dry_run = [("patch", "nebulaclusters/graph?dryRun=All")]
    quoted = f'admission webhook "{NEBULA_WEBHOOK}" denied the request: {NEBULA_DENIAL}'
    with webhook(NEBULA_WEBHOOK, ns, "NebulaCluster", "graph", tmp_path) as server:
        server.denial = NEBULA_DENIAL
        before = ns.get("NebulaCluster", "graph")
        report = apply()
        reason = only_action(report, "refused")["reason"]
        assert quoted in reason and "capacity" in reason
        assert report.writes == dry_run
        (review,) = server.reviews
        assert (review["dryRun"], review["object"]["spec"]) == (True, nebula)

        waiting = only_action(apply(), "skipped", "refused-before")
        assert quoted in waiting["reason"] and waiting["dueAt"] > now()
        assert len(server.reviews) == 1
        assert ns.get("NebulaCluster", "graph") == before
        assert (replicas(ns, "graph-storaged"), own_events(ns)) == (10, [])

        only_action(apply("sts/graph-storaged"), "refused")

        server.denial = None
        ns.patch("NebulaCluster", "graph", spec={"graphd": {"replicas": 3}})
        server.denial = NEBULA_DENIAL
        report = apply()
        only_action(report, "refused")
        assert report.writes == dry_run
        assert journal(stranded) == [("refused", None)] * 3

        server.denial = None
        first, *others = reason[reason.index("kubectl "):].split(" && ")
        run_by_hand(control_plane, first)
        begin_scale_in(ns)
        for command in others:
            run_by_hand(control_plane, command)
    assert replicas(ns, "graph-storaged") == 9
    assert ns.get("NebulaCluster", "graph")["spec"]["storaged"] == nebula["storaged"]


@pytest.fixture
def eck(cluster):
    cluster.install("Elasticsearch", "elasticsearch.k8s.elastic.co/v1")
    yield
    definition = "CustomResourceDefinition", "elasticsearchs.elasticsearch.k8s.elastic.co"
    cluster.api.delete(*definition)
    wait_for(lambda: not cluster.api.get(*definition))


def test_other_node_sets_of_an_elasticsearch_are_left_alone(ns, clean, eck):
    def spec(hot):
        return {"version": "8.15.0", "nodeSets": [
            {"name": "master", "count": 3, "config": {"node.roles": ["master"]}},
            {"name": "hot", "count": hot, "config": {"node.roles": ["data_hot"]}},
            {"name": "cold", "count": 3},
        ]}

    start(ns, "logs-es-hot", owner=ns.create("Elasticsearch", "logs", spec=spec(2)))
    clean()
    ns.patch("Elasticsearch", "logs", spec=spec(3))
    overgrow(ns, "logs-es-hot")
    only_action(clean("--apply"), "done")
    assert ns.get("Elasticsearch", "logs")["spec"] == spec(2)
    assert replicas(ns, "logs-es-hot") == 3


def test_scale_out_that_also_broke_the_template_stays(ns, clean):
    start(ns, cpu="1")
    clean()
    ns.patch("StatefulSet", "db", spec={"replicas": 3, "template": {"spec": ns.pod_spec(cpu="5")}})
    ns.wait_unschedulable("db-2", "Insufficient cpu")
    for targets in ([], ["sts/db"]):
        report = clean("--apply", *targets)
        assert "healthy member" in only_action(report, "skipped", "unsafe")["reason"]
    (finding,) = report.findings("stuck-scale-out")
    assert "rollout undo" in finding["advice"]
    assert replicas(ns) == 3


def test_no_revert_while_an_autoscaler_nominates_a_node(ns, clean):
    start(ns)
    clean()
    overgrow(ns)
    only_action(clean(), "planned")
    pod = ns.get("Pod", "db-2")["metadata"]
    ns.create(
        "Event", "nominated", type="Normal", reason="Nominated", count=40,
        message="Pod should schedule on: nodeclaim/default-x7k2p",
        firstTimestamp=now(), lastTimestamp=now(), source={"component": "karpenter"},
        involvedObject={"kind": "Pod", **{key: pod[key] for key in ("namespace", "name", "uid")}},
    )
    for targets in ([], ["sts/db"]):
        report = clean("--apply", *targets)
        assert "autoscaler" in only_action(report, "skipped", "unsafe")["reason"]
    assert "autoscaler" in report.findings("stuck-scale-out")[0]["message"]
    assert replicas(ns) == 3


def resources(ns):
    return ns.get("Pod", "app")["spec"]["containers"][0]["resources"]


def stick_resize(ns, control_plane, wanted):
    """Resizes a running pod, and answers as a full node would."""
    ns.create("Pod", "app", spec=ns.pod_spec(cpu="1"))
    ns.wait_running("app")
    ns.patch("Pod", "app/status", status={"containerStatuses": [{
        "name": "main", "image": "example.invalid/app:1", "imageID": "", "ready": True,
        "restartCount": 0, "state": {"running": {"startedAt": now()}}, "resources": resources(ns),
    }]})
    patch = json.dumps({"spec": {"containers": [{"name": "main", "resources": wanted}]}})
    control_plane.kubectl("patch", "pod/app", "-n", ns.name, "--subresource=resize", "-p", patch)
    ns.patch("Pod", "app/status", status={"conditions": [{
        "type": "PodResizePending", "status": "True", "reason": "Infeasible",
        "lastTransitionTime": now(),
    }]})


@pytest.mark.parametrize("targets, setting", [([], {"revert": True}), (["pod/app"], {})],
                         ids=["configured", "named"])
def test_resize_is_reverted_only_on_request(ns, clean, stranded, control_plane, targets, setting):
    stick_resize(ns, control_plane, {"requests": {"cpu": "6"}})
    assert "resizes.revert" in only_action(clean("--apply"), "skipped", "configuration")["reason"]

    report = clean("--apply", *targets, resizes=setting)
    assert only_action(report, "done")["action"] == "revert-resize"
    assert report.writes == [("patch", "pods/app/resize"), EVENT]
    assert resources(ns) == {"requests": {"cpu": "1"}}
    assert [event["reason"] for event in own_events(ns)] == ["ResizeReverted"]

    ns.patch("Pod", "app/status", status={"conditions": None})
    assert revert_notes(clean())[0].endswith("took effect")
    assert journal(stranded) == [("done", "took effect")]


def test_resize_that_added_a_limit_stays(ns, clean, control_plane):
    wanted = {"requests": {"cpu": "6"}, "limits": {"cpu": "8"}}
    stick_resize(ns, control_plane, wanted)
    for targets in ([], ["pod/app"]):
        report = clean("--apply", *targets, resizes={"revert": True})
        assert "cannot be removed" in only_action(report, "skipped", "unsafe")["reason"]
    assert "recreate the pod" in report.findings("stuck-resize")[0]["advice"]
    assert resources(ns) == wanted
