"""Each condition on a scale-out revert, beside the nearest situation in which one is planned."""

import pytest

from scenarios.notation import Cluster, with_times

NO_ROOM = "0/3 nodes are available: 3 Insufficient cpu."
SCALE = "kubectl -n ml scale statefulset db --replicas=2"
NEBULA = "NebulaCluster.apps.nebula-graph.io"
PROMETHEUS = "Prometheus.monitoring.coreos.com"
ARGO = {"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/StatefulSet:ml/db"}}
FLUX = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
HELM = {
    "labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "db"},
    "annotations": {"meta.helm.sh/release-name": "db"},
}
DELETES_CLAIMS = {"spec.persistentVolumeClaimRetentionPolicy.whenScaled": "Delete"}


def small(name="db", **fields):
    return [{"StatefulSet": name, "replicas": 2, "ready": [0, 1], **fields}]


def new_member(name="db", **fields):
    return {"Member": f"{name}-2", "created": "T+1h", "claim": {"pending": True}, **fields}


def stuck(name="db", since="T+1h", **fields):
    member = new_member(name, unschedulable=NO_ROOM, since=since)
    return [*small(name, replicas=3, **fields), member]


def event(about, reason, **fields):
    return {"Event": "e", "about": about, "reason": reason, "since": "T+1h",
            "lastTimestamp": "T+1h59m", **fields}


def patch_command(kind, pointer):
    operations = f'[{{"op":"replace","path":"{pointer}","value":2}}]'
    return f"kubectl -n ml patch {kind} x --type json -p '{operations}'"


@pytest.fixture
def plan(stranded):
    """Scans each list of objects in turn into a new database, and gives the last one's reverts."""
    def run(*steps, args=(), policy=None, opted_in=True):
        for path in stranded.home.glob("state.db*"):
            path.unlink()
        config = stranded.write("policy.yaml", policy or {})
        for number, entries in enumerate(steps, 1):
            cluster = Cluster()
            labels = {"stranded/clean": "enabled"} if opted_in else {}
            for entry in [{"Namespace": "ml", "labels": labels}, *entries]:
                cluster.add(entry)
            last = number == len(steps)
            report = stranded.json(
                *(["clean", *args] if last else ["scan"]), "--db", "state.db", "--config", config,
                "--from", stranded.write("dump.json", cluster.dump()),
                "--now", with_times("T+2h" if last else f"T+{number}m"),
            )
        return [action for action in report["actions"] if action["action"] == "revert-scale-out"]

    return run


def named(name="db"):
    return ["-n", "ml", f"sts/{name}"]


def assert_planned(actions):
    (action,) = actions
    assert action["outcome"] == "planned", action["reason"]
    assert action["reason"].startswith("from 3 back to 2: ")


def assert_held(actions, rule, reason, command=SCALE):
    (action,) = actions
    assert (action["outcome"], action["heldBy"]) == ("skipped", rule), action["reason"]
    assert reason in action["reason"]
    assert action["reason"].endswith(f"; by hand: {command}")


HARMLESS = {
    "nothing else": stuck(),
    "Helm release": stuck(**HELM),
    "deletes its never-bound claim": stuck(**DELETES_CLAIMS),
    "HPA of another set": [*stuck(), {"HPA": "h", "target": "StatefulSet web", "max": 5}],
    "HPA of a namesake": [*stuck(), {"HPA": "h", "target": "Deployment db", "max": 5}],
    "node for another pod": [*stuck(), event("Pod db-20", "TriggeredScaleUp", type="Normal")],
    "autoscaler gave up": [*stuck(), event("Pod db-2", "NotTriggerScaleUp", type="Normal")],
    "refused by a quota": [
        *small(replicas=3), {"Quota": "q", "hard": {"pods": "2"}, "used": {"pods": "2"}},
        event("StatefulSet db", "FailedCreate", message="exceeded quota: q"),
    ],
}
UNSAFE = {
    "remaining pod unready": ("Ready", [
        *stuck(parallel=True), {"Member": "db-0", "state": "starting"},
    ]),
    "remaining pod missing": ("Ready", stuck(parallel=True, ready=[1])),
    "remaining pod outdated": ("healthy member", [*stuck(), {"Member": "db-0", "revision": "r0"}]),
    "unknown cause": ("cause is not known", [
        *small(replicas=3), event("StatefulSet db", "FailedCreate", message="unsigned image"),
    ]),
    "gated": ("gated", [*small(replicas=3), new_member(state="gated")]),
    **{reason: ("adding a node", [*stuck(), event("Pod db-2", reason, type="Normal")])
       for reason in ("TriggeredScaleUp", "Nominated")},
    "HPA": ("owns the count", [*stuck(), {"HPA": "h", "target": "StatefulSet db", "max": 5}]),
    "Argo CD annotation": ("Argo CD", stuck(**ARGO)),
    "Argo CD label": ("Argo CD", stuck(labels={"app.kubernetes.io/instance": "shop"})),
    "Flux Kustomization": ("Flux", stuck(**FLUX)),
    "Flux HelmRelease": ("Flux", stuck(labels={"helm.toolkit.fluxcd.io/name": "db"})),
    "unknown owner": ("Vault main owns", stuck(owner="Vault.example.com main")),
    "unknown operator's label": ("vault-operator", stuck(
        labels={"app.kubernetes.io/managed-by": "vault-operator"},
    )),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_planned(plan, case):
    assert_planned(plan(small(), HARMLESS[case]))


@pytest.mark.parametrize("args", [[], named()], ids=["unattended", "named"])
@pytest.mark.parametrize("case", UNSAFE)
def test_unsafe(plan, case, args):
    reason, objects = UNSAFE[case]
    assert_held(plan(small(), objects, args=args), "unsafe", reason)


@pytest.mark.parametrize("history, options, rule, reason", [
    ([], {}, "only-by-name", "no earlier scan"),
    ([small(uid="earlier", ready=[])], {}, "only-by-name", "no earlier scan"),
    ([small()], {"opted_in": False}, "opt-in", "stranded/clean"),
    ([small()], {"policy": {"scaleOuts": {"revert": False}}}, "configuration", "scaleOuts.revert"),
    ([small()], {"policy": {"limits": {"reverts": 0}}}, "limits", "limits.reverts"),
], ids=["first day", "only a namesake was smaller", "opt-in", "switched off", "limit"])
def test_held_unless_named(plan, history, options, rule, reason):
    assert_held(plan(*history, stuck(), **options), rule, reason)
    assert_planned(plan(*history, stuck(), args=named(), **options))


def test_opt_in_by_configuration(plan):
    assert_planned(plan(small(), stuck(), opted_in=False, policy={"clean": {"namespaces": ["m*"]}}))


def test_snapshot_must_show_no_more_than_the_count_to_go_back_to(plan):
    assert_planned(plan(small(replicas=1, ready=[0]), stuck()))
    further = [*stuck(), *small(replicas=4)]
    assert_held(plan(small(replicas=3), further), "only-by-name", "no earlier scan")


def test_ordinal_that_was_seen_scheduled(plan):
    grown = small(replicas=3, ready=[0, 1, 2])
    assert_held(plan(grown, small(), stuck()), "unsafe", "scheduled")
    assert plan(small(), grown, stuck(), args=[]) == []


def test_events_cut_short(plan, stranded):
    def with_events(**metadata):
        events = {"apiVersion": "v1", "kind": "EventList", "metadata": metadata, "items": []}
        return plan(small(), stuck(), args=["--from", stranded.write("events.json", events)])

    assert_planned(with_events())
    assert_held(with_events(**{"continue": "more"}), "unsafe", "Events could not be read")


def test_bound_claim_without_a_pod(plan):
    def refused(**fields):
        return [*HARMLESS["refused by a quota"], *small(replicas=3, **fields),
                {"Claim": "data-db-2", "created": "T+1h"}]

    assert_held(plan(small(), refused()), "only-by-name", "bound PVC")
    assert_planned(plan(small(), refused(), args=named()))
    assert_held(plan(small(), refused(**DELETES_CLAIMS), args=named()), "unsafe", "may hold data")


def test_claim_older_than_its_pod_is_never_scaled_away(plan):
    def with_claim(created):
        claim = {"Claim": "data-db-2", "created": created}
        return plan(small(), [*stuck(**DELETES_CLAIMS), claim])

    assert_planned(with_claim("T+1h"))
    assert with_claim("T-9d") == []


def test_limit_lets_the_longest_stuck_go_first(plan):
    actions = plan(
        [*small("a"), *small("b")], [*stuck("a", since="T+1h30m"), *stuck("b")],
        policy={"limits": {"reverts": 1}},
    )
    assert [(a["name"], a["heldBy"]) for a in actions] == [("b", None), ("a", "limits")]


def operated(kind, name, path, count=3, **fields):
    """Two steps: the set that resource `x` drives is small, and then stuck."""
    return ([{kind: "x", path: 2}, *small(name, owner=f"{kind} x")],
            [{kind: "x", path: count, **fields}, *stuck(name, owner=f"{kind} x")])


@pytest.mark.parametrize("kind, name, path", [
    (NEBULA, "x-storaged", "spec.storaged.replicas"),
    (NEBULA, "x-graphd", "spec.graphd.replicas"),
    (PROMETHEUS, "prometheus-x", "spec.replicas"),
    ("Alertmanager.monitoring.coreos.com", "alertmanager-x", "spec.replicas"),
    ("postgresql.acid.zalan.do", "x", "spec.numberOfInstances"),
])
def test_planned_through_an_operator(plan, kind, name, path):
    assert_planned(plan(*operated(kind, name, path)))


@pytest.mark.parametrize("fields, reason", [
    (ARGO, "Argo CD"), (FLUX, "Flux"), ({"count": 4}, "asks for 4"), ({"count": 2}, "asks for 2"),
], ids=["Argo CD", "Flux", "higher count", "lower count"])
def test_held_by_the_operators_resource(plan, fields, reason):
    steps = operated(NEBULA, "x-graphd", "spec.graphd.replicas", **fields)
    command = patch_command(NEBULA, "/spec/graphd/replicas")
    for args in ([], named("x-graphd")):
        assert_held(plan(*steps, args=args), "unsafe", reason, command)


@pytest.mark.parametrize("kind, name, path", [
    ("RabbitmqCluster.rabbitmq.com", "x-server", "spec.replicas"),
    (NEBULA, "x-metad", "spec.metad.replicas"),
])
def test_operator_that_cannot_scale_in(plan, kind, name, path):
    command = patch_command(kind, "/" + path.replace(".", "/"))
    assert_held(plan(*operated(kind, name, path)), "unsafe", "not known to be safe", command)


def test_nebula_autoscaler_owns_only_graphd(plan):
    def with_autoscaler(part):
        before, after = operated(NEBULA, f"x-{part}", f"spec.{part}.replicas")
        return plan(before, [*after, {
            "NebulaAutoscaler.autoscaling.nebula-graph.io": "auto",
            "spec.nebulaClusterRef.name": "x", "spec.graphdPolicy.maxReplicas": 5,
        }])

    assert_planned(with_autoscaler("storaged"))
    command = patch_command(NEBULA, "/spec/graphd/replicas")
    assert_held(with_autoscaler("graphd"), "unsafe", "auto owns the count", command)


def test_every_shard_of_a_prometheus_must_be_fit(plan):
    shard, owner = "prometheus-x-shard-1", f"{PROMETHEUS} x"
    before, after = operated(PROMETHEUS, "prometheus-x", "spec.replicas", **{"spec.shards": 2})

    def with_shard(*objects):
        return plan([*before, *small(shard, owner=owner)], [*after, *objects])

    assert_planned(with_shard(*stuck(shard, owner=owner)))
    command = patch_command(PROMETHEUS, "/spec/replicas")
    grown = small(shard, replicas=3, ready=[0, 1, 2], owner=owner)
    assert_held(with_shard(*grown), "operator", shard, command)
    first, second = with_shard(
        *stuck(shard, owner=owner, parallel=True), {"Member": f"{shard}-0", "state": "starting"}
    )
    assert_held([first], "operator", shard, command)
    assert_held([second], "unsafe", "Ready", command)
