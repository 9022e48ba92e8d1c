"""A purge needs a whole quarantine in which nothing wanted the volume, as far as any run saw."""

import json
import shlex

import pytest

from support.cluster import claim_spec, rule, wait_for
from support.relay import Relay
from support.site import CLAIM, VOLUME, days_from_now, done, let_pass

RECORD, RELEASED_AT = "stranded/quarantine", "stranded/released-at"
GROUPS = ("apps", "batch", "autoscaling", "storage.k8s.io", "scheduling.k8s.io", "kubeflow.org",
          "trainer.kubeflow.org", "apps.nebula-graph.io", "workspace.jupyter.org")


def marks(site, volume):
    return site.api.get(VOLUME, volume)["metadata"]["annotations"]


def overdue(site, claim="data"):
    """A volume whose quarantine began years ago."""
    volume = site.quarantined(claim)
    record = {**json.loads(marks(site, volume)[RECORD]), "at": "2020-01-01T00:00:00Z"}
    site.api.patch(VOLUME, volume, metadata={"annotations": {
        RECORD: json.dumps(record), RELEASED_AT: "2020-01-02T00:00:00Z",
    }})
    return volume


def assert_starts_again(site, volume, **options):
    actions = site.clean(quarantine="7d", **options)
    assert done(actions, "start-quarantine") == {volume}
    assert days_from_now(site.assert_held(actions, volume, "quarantine")["dueAt"]) == 7
    again = site.clean(quarantine="7d", **options)
    assert [action["outcome"] for action in again] == ["skipped"]
    assert days_from_now(site.listed()[volume]["purgeAt"]) == 7


def follow_advice(control_plane, reason):
    control_plane.kubectl(*shlex.split(reason.rpartition("kubectl ")[2]))


def take_name(ns):
    ns.claim("data", storage_class="on-demand")


def free_name(ns):
    ns.delete(CLAIM, "data")
    wait_for(lambda: not ns.get(CLAIM, "data"))


def test_one_run_deletes_a_claim_and_starts_its_quarantine(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    planned = site.clean("pvc/data", quarantine="7d", command=["clean"])
    actions = site.clean("pvc/data", quarantine="7d")
    assert [(a["action"], a["name"], a["outcome"]) for a in actions] == [
        ("delete-volume", "data", "done"), ("start-quarantine", volume, "done")]
    assert [a["action"] for a in planned] == [a["action"] for a in actions]
    assert days_from_now(site.listed()[volume]["purgeAt"]) == 7


def test_a_hold_that_lifts_starts_the_quarantine_again_without_the_database(site, ns):
    volume = overdue(site)
    take_name(ns)
    actions = site.clean(quarantine="7d")
    site.assert_held(actions, volume, reason="the old name")
    assert done(actions, "hold-quarantine") == {volume}
    assert not done(site.clean(quarantine="7d"), "hold-quarantine")
    assert site.listed()[volume]["purgeAt"] is None
    assert "stopped" in site.stranded.run("restore", "-n", ns.name).stdout
    free_name(ns)
    assert_starts_again(site, volume, db="new.db")
    let_pass(1)
    site.assert_purged(site.clean(quarantine="1s"), volume)


@pytest.mark.parametrize("command", [["scan"], ["clean"]], ids=["scan", "dry run"])
def test_a_hold_counts_though_the_run_that_saw_it_only_read(site, ns, command):
    volume = overdue(site)
    take_name(ns)
    site.clean(quarantine="7d", command=command)
    free_name(ns)
    assert_starts_again(site, volume)


def test_a_hold_that_only_the_second_look_saw_counts(site, ns, control_plane):
    def before(request):
        if request.route.endswith(volume) and not ns.get(CLAIM, "data"):
            take_name(ns)

    volume = overdue(site)
    with Relay(control_plane, before) as relay:
        actions = site.clean(quarantine="7d", env=relay.environment(site.stranded))
    site.assert_held(actions, volume, "re-check", "the old name")
    free_name(ns)
    assert_starts_again(site, volume, db="new.db")


def test_a_restore_that_finds_its_name_taken_starts_the_quarantine_again(site, ns):
    volume = overdue(site)
    take_name(ns)
    assert "--as" in site.refusal(ns / "data")
    free_name(ns)
    assert_starts_again(site, volume, db="new.db")


def test_a_restore_that_was_given_up_starts_the_quarantine_again(site, ns):
    volume = overdue(site)
    ns.quota("none", {"persistentvolumeclaims": "0"})
    assert "exceeded quota" in site.refusal(ns / "data")
    site.api.patch(VOLUME, volume, metadata={"annotations": {"stranded/restoring": None}})
    assert_starts_again(site, volume, db="new.db")


def test_a_restore_that_could_not_write_counts_through_the_journal(site, ns, cluster):
    volume = overdue(site)
    reader = cluster.kubeconfig(rule("get list", "*"))
    assert "403" in site.refusal(ns / "data", "--kubeconfig", reader, "--db", "state.db")
    assert_starts_again(site, volume)


def test_a_kind_that_is_no_longer_served_still_holds(site, ns, cluster, control_plane):
    cluster.install("Tensorboard", "tensorboard.kubeflow.org/v1alpha1")
    cluster.serve("Tensorboard", True)
    volume, free = overdue(site), site.quarantined("free")
    ns.create("Tensorboard", "board", spec={"logspath": "pvc://data/logs"})
    site.assert_held(site.clean(quarantine="7d"), volume, reason="board")
    cluster.serve("Tensorboard", False)
    actions = site.clean(db="new.db")
    site.assert_purged(actions, free)
    held = site.assert_held(actions, volume, reason="Tensorboard.tensorboard.kubeflow.org")
    follow_advice(control_plane, held["reason"])
    assert_starts_again(site, volume)
    site.api.delete("CustomResourceDefinition", "tensorboards.tensorboard.kubeflow.org")
    site.assert_purged(site.clean(), volume)


RENDER = {"group": "studio.example.com", "kind": "Render", "claims": [{"path": "spec.scratch"}]}
# A run without this entry still lists Notebooks, but does not look at that field.
NOTEBOOK = {"group": "kubeflow.org", "kind": "Notebook", "claims": [{"path": "spec.scratch"}]}


@pytest.mark.parametrize("entry", [RENDER, NOTEBOOK], ids=["own kind", "built-in kind"])
@pytest.mark.parametrize("command, db", [(["clean", "--apply"], "new.db"), (["scan"], "state.db")],
                         ids=["on the volume", "in the database"])
def test_a_run_without_the_entry_of_a_holder_purges_nothing(site, ns, entry, command, db):
    volume = overdue(site)
    ns.create(entry["kind"], "job", spec={"scratch": "data"})
    site.clean(quarantine="7d", platforms=[entry], command=command)
    site.assert_held(site.clean(db=db), volume, reason=f"{entry['kind']}.{entry['group']}")
    ns.delete(entry["kind"], "job")
    site.assert_purged(site.clean(platforms=[entry]), volume)


def test_a_kind_that_held_the_claim_in_its_life_is_remembered(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    ns.create("Render", "job", spec={"scratch": "data"})
    site.clean(platforms=[RENDER])
    ns.delete("Render", "job")
    assert done(site.clean("pvc/data", platforms=[RENDER]), "start-quarantine") == {volume}
    ns.create("Render", "job", spec={"scratch": "data"})
    site.assert_held(site.clean(db="new.db"), volume, reason="Render.studio.example.com")


def test_a_clone_that_was_there_at_the_deletion_keeps_the_quarantine_from_starting(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    ns.create(CLAIM, "copy", spec={**claim_spec(), "dataSource": {"kind": CLAIM, "name": "data"}})
    ns.wait_bound("copy")
    assert done(site.clean("pvc/data"), "hold-quarantine") == {volume}
    assert RELEASED_AT not in marks(site, volume)


@pytest.mark.parametrize("narrowing", ["-n", "exclude"])
def test_a_claim_outside_the_scope_holds_the_purge(site, ns, cluster, narrowing):
    volume = overdue(site)
    other = cluster.namespace()
    other.create(CLAIM, "heir", spec={**claim_spec(), "volumeName": volume})
    if narrowing == "-n":
        actions = site.clean()
    else:
        scope = {"namespaces": {"include": [ns.name, other.name], "exclude": [other.name]}}
        config = site.stranded.write("scope.yaml", scope)
        actions = site.stranded.json("clean", "--apply", "--config", config)["actions"]
    site.assert_held(actions, volume, reason=f"{other / 'heir'} asks for")


def test_the_second_look_of_a_purge_sees_every_namespace(site, ns, cluster, control_plane):
    def before(request):
        if request.route.endswith(volume) and not other.get(CLAIM, "heir"):
            other.create(CLAIM, "heir", spec={**claim_spec(), "volumeName": volume})

    volume, other = overdue(site), cluster.namespace()
    with Relay(control_plane, before) as relay:
        actions = site.clean(env=relay.environment(site.stranded))
    site.assert_held(actions, volume, "re-check", "heir asks for")


def test_a_run_that_cannot_list_all_claims_purges_nothing(site, ns, cluster):
    volume = overdue(site)
    login = cluster.kubeconfig(
        rule("get patch create", "*"), *(rule("list", "*", group) for group in GROUPS),
        rule("list", "events limitranges namespaces persistentvolumes pods resourcequotas "
                     "replicationcontrollers", ""))
    account = max(site.api.list("ServiceAccount", "accounts"),
                  key=lambda item: int(item["metadata"]["resourceVersion"]))["metadata"]["name"]
    ns.create("Role", "own", rules=[rule("list", "*")])
    ns.create("RoleBinding", "own", roleRef={"kind": "Role", "name": "own"},
              subjects=[{"kind": "ServiceAccount", "name": account, "namespace": "accounts"}])
    wait_for(lambda: site.stranded.run(
        "scan", "-n", ns.name, "--kubeconfig", login, status=None).returncode == 0)
    site.assert_held(site.clean("--kubeconfig", login), volume, reason="other namespaces")
    site.assert_purged(site.clean(), volume)


def test_a_run_in_the_namespace_of_the_claim_that_asks_counts(site, ns, cluster):
    volume, other = overdue(site), cluster.namespace()
    other.create(CLAIM, "heir", spec={**claim_spec(), "volumeName": volume})
    site.stranded.run("scan", "-n", other.name, "--db", "state.db")
    other.delete(CLAIM, "heir")
    wait_for(lambda: not other.get(CLAIM, "heir"))
    assert_starts_again(site, volume)


def test_a_holder_that_was_seen_while_the_claim_terminated_is_remembered(site, ns):
    volume = ns.claim("data", finalizers=["example.com/slow"])["spec"]["volumeName"]
    site.clean("pvc/data", platforms=[RENDER])
    ns.create("Render", "job", spec={"scratch": "data"})
    site.clean(platforms=[RENDER])
    ns.patch(CLAIM, "data", metadata={"finalizers": None})
    site.wait_released(volume)
    site.assert_held(site.clean(), volume, reason="Render.studio.example.com")


def test_naming_a_claim_does_not_forget_a_holder_that_is_out_of_sight(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    ns.create("Render", "job", spec={"scratch": "data"})
    site.clean(platforms=[RENDER])
    assert done(site.clean("pvc/data"), "hold-quarantine") == {volume}
    site.assert_held(site.clean(db="new.db"), volume, reason="Render.studio.example.com")


def test_a_hold_is_ignored_only_until_it_is_seen_again(site, ns):
    volume = overdue(site)
    site.api.patch(VOLUME, volume, metadata={"annotations": {
        "stranded/ignore-holds": "platforms:Render.studio.example.com"}})
    ns.create("Render", "job", spec={"scratch": "data"})
    site.assert_held(site.clean(platforms=[RENDER]), volume, reason="job")
    site.assert_held(site.clean(), volume, reason="Render.studio.example.com")


def test_the_report_names_the_way_out_for_two_volumes_on_one_store(site, ns, control_plane):
    for name in "ab":
        site.api.create(VOLUME, f"{ns.name}-{name}", spec={
            "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
            "storageClassName": "twins", "persistentVolumeReclaimPolicy": "Delete",
            "csi": {"driver": "disks.example.com", "volumeHandle": ns.name}})
        ns.create(CLAIM, name, spec={**claim_spec(storage_class="twins"),
                                     "volumeName": f"{ns.name}-{name}"})
        ns.wait_bound(name)
    volume, twin = site.quarantine("a", "b")
    held = site.assert_held(site.clean(), volume, reason=f"{twin} shares its storage")
    follow_advice(control_plane, held["reason"])
    assert done(site.clean(), "purge-volume") == {volume}


def test_a_database_that_knows_less_leaves_the_warning_of_one_that_knows_more(site, ns):
    site.api.patch("Namespace", ns.name, metadata={"labels": {
        "stranded/clean": "enabled", "app.kubernetes.io/part-of": "kubeflow-profile"}})
    ns.claim("workspace-exp-1")
    ns.notebook("exp-1", "workspace-exp-1")
    policy = {"grace": "0s", "notice": "1h", "delete": ["workspace", "other"]}
    site.clean(**policy)
    ns.delete("Notebook", "exp-1")
    assert done(site.clean(**policy), "warn-volume") == {"workspace-exp-1"}
    assert [(a["action"], a["heldBy"]) for a in site.clean(db="laptop.db", **policy)] == [
        ("delete-volume", "only-by-name")]


def go_back_in_time(site, saved):
    """The volume and the claims are as a backup of etcd had them."""
    name = saved["metadata"]["name"]
    site.api.patch(
        VOLUME, name, metadata={key: saved["metadata"][key] for key in ("annotations", "labels")},
        spec={key: saved["spec"][key] for key in ("claimRef", "persistentVolumeReclaimPolicy")})
    free_name(site.ns)
    site.wait_released(name)


@pytest.mark.parametrize("witness", ["journal", "scan"])
def test_a_restored_volume_is_not_purged_after_etcd_went_back(site, ns, control_plane, witness):
    volume = overdue(site)
    saved = site.api.get(VOLUME, volume)
    if witness == "journal":
        site.restore(ns / "data", "--db", "state.db")
    else:
        site.restore(ns / "data")
        site.clean(command=["scan"])
    go_back_in_time(site, saved)
    site.assert_held(site.clean(), volume, reason="backup")
    held = site.assert_held(site.clean(db="new.db"), volume, reason="backup")
    follow_advice(control_plane, held["reason"])
    assert_starts_again(site, volume)


def test_a_hold_is_not_forgotten_when_etcd_goes_back(site, ns):
    volume = overdue(site)
    saved = site.api.get(VOLUME, volume)
    take_name(ns)
    site.clean(quarantine="7d")
    saved["metadata"]["annotations"]["stranded/held-at"] = None
    go_back_in_time(site, saved)
    assert_starts_again(site, volume)


def test_a_volume_that_was_made_available_is_remembered_when_etcd_goes_back(site, ns):
    volume = overdue(site)
    saved = site.api.get(VOLUME, volume)
    site.api.patch(VOLUME, volume, spec={"claimRef": {"uid": None, "name": "mine"}})
    assert done(site.clean(quarantine="7d"), "hold-quarantine") == {volume}
    site.api.patch(VOLUME, volume, spec={"claimRef": saved["spec"]["claimRef"]}, metadata={
        "annotations": {**saved["metadata"]["annotations"], "stranded/held-at": None}})
    site.wait_released(volume)
    assert_starts_again(site, volume)


def test_a_volume_that_was_restored_and_deleted_again_is_purged(site, ns):
    volume = site.quarantined()
    site.restore(ns / "data", "--db", "state.db")
    ns.patch(CLAIM, "data", metadata={"annotations": {"stranded/keep-until": None}})
    assert site.quarantine("data") == [volume]
    site.assert_purged(site.clean(), volume)
