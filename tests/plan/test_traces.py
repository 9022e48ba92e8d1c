"""Use that names no PVC, and traces, from the first scan to the purge."""

import shlex

import pytest

from support import manifests
from support.cluster import claim_spec, rule
from support.site import CLAIM, VOLUME, done, let_pass
from support.stage import now

AT_ONCE = {"grace": "0s", "notice": "0s", "delete": ["other", "workspace"], "quarantine": "7d"}
KINDS = {"Export": ("files.example.org/v1", "Namespaced"),
         "Mirror": ("files.example.org/v1", "Cluster"),
         "VolumeSnapshotContent": ("snapshot.storage.k8s.io/v1", "Cluster")}


@pytest.fixture(scope="module", autouse=True)
def kinds(cluster):
    for kind, (version, scope) in KINDS.items():
        cluster.install(kind, version, scope)
    yield
    for kind in KINDS:
        cluster.uninstall(kind)


@pytest.fixture
def ns(cluster):
    return cluster.namespace(labels={"stranded/clean": "enabled"})


def run(site, *args, **volumes):
    policy = site.stranded.write("policy.yaml", {"volumes": {"minAge": "0s", **AT_ONCE, **volumes}})
    return site.stranded.json(*args, "-n", site.ns.name, "--db", "state.db", "--config", policy)


def kept(site, claim="data"):
    """Its verdict, after a run that would have deleted it."""
    report = run(site, "clean", "--apply")
    assert "deletionTimestamp" not in site.ns.get(CLAIM, claim)["metadata"]
    return report.volume(site.ns / claim)


def folder_claim(ns, name):
    volume = f"{ns.name}-{name}"
    ns.api.create(VOLUME, volume, spec={
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "persistentVolumeReclaimPolicy": "Delete",
        "nfs": {"server": "filer.invalid", "path": f"/exports/{ns.name}/{name}"}})
    ns.create(CLAIM, name, spec={**claim_spec("1Gi", ""), "volumeName": volume})
    ns.wait_bound(name)
    return volume


def mount(ns, name, path):
    spec = ns.pod_spec(volumes=[{"name": "v", "nfs": {"server": "filer.invalid", "path": path}}])
    ns.create("Pod", name, spec=spec)
    ns.wait_running(name)


def attach_event(ns, volume):
    ns.create("Event", f"short.{now().lower().replace(':', '')}", reason="SuccessfulAttachVolume",
              type="Normal", lastTimestamp=now(),
              involvedObject={"kind": "Pod", "namespace": ns.name, "name": "short"},
              message=f'AttachVolume.Attach succeeded for volume "{volume}" ')


def test_a_pod_elsewhere_that_mounts_the_folder_uses_it(site, ns, cluster):
    other = cluster.namespace()
    gone, _ = folder_claim(ns, "gone"), folder_claim(ns, "data")
    mount(other, "agent", f"/exports/{ns.name}")
    mount(other, "reader", f"/exports/{ns.name}/data/2026")
    assert kept(site)["state"] == "in-use"
    site.wait_released(gone)
    mount(other, "late", f"/exports/{ns.name}/gone")
    site.assert_held(site.clean(), gone, reason=f"Pod late in namespace {other.name}")


def test_a_volume_that_is_still_attached_stays(site, ns):
    def attach(volume):
        site.api.create("VolumeAttachment", f"csi-{volume[4:]}", spec={
            "attacher": "disks.example.com", "nodeName": ns.name,
            "source": {"persistentVolumeName": volume}})
        site.api.patch("VolumeAttachment", f"csi-{volume[4:]}/status", status={"attached": True})

    old = site.quarantined("old")
    for volume in old, ns.claim("data")["spec"]["volumeName"]:
        attach(volume)
    assert f"attached to node {ns.name}" in kept(site)["reason"]
    assert not done(site.clean("pvc/data"), "delete-volume")
    site.assert_held(site.clean(), old, reason=f"attached to node {ns.name}")


def test_the_event_of_a_short_pod_starts_the_grace_over(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    before = run(site, "scan").volume(ns / "data")
    let_pass(2)
    attach_event(ns, volume)
    after = run(site, "clean", "--apply", grace="2s").volume(ns / "data")
    assert after["idleSince"] == after["lastUsedAt"] > before["idleSince"]
    assert ns.get(CLAIM, "data")


def test_the_event_of_a_pod_that_found_no_claim_stops_the_quarantine_once(site, ns):
    volume = site.quarantined("data")
    ns.create("Pod", "short", spec=ns.pod_spec("data"))
    ns.wait_event("short", '"data" not found')
    ns.delete("Pod", "short")
    let_pass(1)
    site.assert_held(site.clean(), volume, reason="Pod short asked for it")
    assert done(site.clean(quarantine="7d"), "start-quarantine") == {volume}
    assert not done(site.clean(quarantine="7d"), "hold-quarantine")


def test_an_argument_or_a_variable_is_a_trace_that_is_never_stored(site, ns):
    for name in "data", "logs", "name":
        ns.claim(name)
    spec = {**ns.pod_spec(), "restartPolicy": "Never"}
    spec["containers"][0].update(args=["--conf", 'x="hunter2"\nvolume.options.claimName=data'],
                                 env=[{"name": "INTO", "value": "logs"}])
    ns.create("CronJob", "spark", spec={
        "schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": {"spec": spec}}}})
    assert "containers[0].args" in kept(site)["onlyByName"]
    assert [c["metadata"]["name"] for c in ns.list(CLAIM)
            if "deletionTimestamp" not in c["metadata"]] == ["data", "logs"]
    shown = site.stranded.run("explain", ns / "logs", "--db", "state.db").stdout
    assert "Traces" in shown and "CronJob spark" in shown
    assert b"hunter2" not in (site.stranded.home / "state.db").read_bytes()


@pytest.mark.parametrize("kind", ["Export", "Mirror"])
def test_a_resource_elsewhere_holds_it(site, ns, cluster, kind):
    ns.claim("data")
    place = cluster.namespace().name if kind == "Export" else None
    site.api.create(kind, ns.name, place, spec={"namespace": ns.name, "claimName": "data"})
    assert run(site, "scan").volume(ns / "data")["state"] == kept(site)["state"] == "held"


def test_only_a_trace_that_came_after_the_deletion_holds_the_purge(site, ns, control_plane):
    uid = ns.claim("data")["metadata"]["uid"]
    ns.create("Export", "early", spec={"disk": "data"})
    assert kept(site)["traces"] == ["Export early has its name in spec.disk"]
    (volume,) = site.quarantine("data")
    site.assert_held(site.clean(quarantine="7d", db="new.db"), volume, "quarantine")
    site.api.create("Mirror", f"late-{ns.name}", spec={"from": uid})
    held = site.assert_held(site.clean(), volume, reason=f"Mirror late-{ns.name} has its UID")
    control_plane.kubectl(*shlex.split(held["reason"].rpartition("kubectl ")[2]))
    site.assert_purged(site.clean(), volume)


def test_a_snapshot_that_names_no_claim_holds_only_the_purge(site, ns):
    volume = ns.claim("data")["spec"]["volumeName"]
    site.api.create("VolumeSnapshotContent", ns.name, spec={"source": {"volumeHandle": volume}})
    assert done(run(site, "clean", "--apply")["actions"], "delete-volume") == {"data"}
    site.wait_released(volume)
    site.assert_held(site.clean(), volume, reason="is a snapshot of it")
    site.api.delete("VolumeSnapshotContent", ns.name)
    site.assert_purged(site.clean(delete=["other"]), volume)


def test_a_released_volume_with_a_trace_goes_only_by_name(site, ns):
    volume = site.released()
    ns.create("Export", "share", spec={"volume": volume})
    (action,) = run(site, "clean", "--apply", purgeRetained=True)["actions"]
    assert action["heldBy"] == "only-by-name" and "Export share" in action["reason"]
    (action,) = site.clean(f"pv/{volume}")
    assert action["outcome"] == "done" and "Export share" in action["overrides"]
    site.assert_purged(site.clean(), volume)


def test_an_object_that_was_overruled_holds_the_purge_with_a_new_trace(site, ns):
    ns.claim("data")
    ns.create("Export", "share", spec={"disk": "data"})
    (volume,) = site.quarantine("data")
    ns.patch("Export", "share", spec={"volume": volume})
    site.assert_held(site.clean(), volume, reason="in spec.volume")


@pytest.mark.parametrize("key", ["claimName", "disk"])
def test_a_kind_that_was_installed_again_between_two_scans(site, ns, cluster, key):
    volume = site.quarantined("old")
    ns.claim("data")
    for name in "data", "old":
        ns.create("Export", name, spec={key: name})
    assert kept(site)["dueAt"] is None
    let_pass(2)
    cluster.uninstall("Export")
    cluster.install("Export", *KINDS["Export"])
    assert "Export.files.example.org, was uninstalled and installed" in kept(site)["onlyByName"]
    site.assert_held(site.clean(), volume, reason="may have lost its objects")


@pytest.mark.parametrize("lacking", [
    "volumeattachments", "customresourcedefinitions", "volumesnapshotcontents", "mirrors", "events",
    "podtemplates"])
def test_a_job_that_lacks_one_permission_says_so_and_deletes_nothing(site, ns, cluster, lacking):
    ns.claim("data")
    grants = manifests.grants(manifests.kustomize("apply"))
    grants |= {("list", "*", resource) for resource in ("exports", "mirrors", "renders")}
    login = cluster.kubeconfig(*(rule(verb, resource, group) for verb, group, resource in grants
                                 if (verb, resource) != ("list", lacking)))
    report = run(site, "clean", "--apply", "--kubeconfig", login)
    assert {action["heldBy"] for action in report["actions"]} == {"unsearched"}
    (note,) = [note for note in report["snapshot"]["notes"] if "cannot be searched" in note]
    assert f'resources: ["{lacking}"], verbs: ["list"]' in note and note.count("apiGroups") == 1
