"""Labels and annotations that other tools put on a claim."""

import pytest

from support.cluster import wait_for
from support.site import CLAIM

FLUX, ARGO = "kustomize.toolkit.fluxcd.io/prune", "argocd.argoproj.io/sync-options"
CLICKHOUSE = "clickhouse.altinity.com/reclaimPolicy"
# Claim: where the mark is, its key, its value, and the value that the reason quotes.
KEEP_MARKS = {
    "helm": ("annotations", "helm.sh/resource-policy", "Keep", "keep"),
    "flux-label": ("labels", FLUX, "disabled", "disabled"),
    "flux-annotation": ("annotations", FLUX, "Disabled", "disabled"),
    "argo-delete": ("annotations", ARGO, "Validate=false, Delete=confirm", "Delete=confirm"),
    "argo-prune": ("annotations", ARGO, "Prune=confirm", "Prune=confirm"),
    "clickhouse": ("labels", CLICKHOUSE, "Retain", "Retain"),
    "flux-enabled": ("labels", FLUX, "enabled", None),
    "clickhouse-delete": ("labels", CLICKHOUSE, "Delete", None),
}
TRACKING = {
    "labels": [
        "app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "argocd.argoproj.io/instance",
        "kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace", "heritage",
        "release", "chart", "helm.sh/chart", "applyset.kubernetes.io/part-of", "kapp.k14s.io/app",
        "objectset.rio.cattle.io/hash", "tanka.dev/environment", "deploy.example.com/owner-uid",
    ],
    "annotations": [
        "argocd.argoproj.io/tracking-id", "meta.helm.sh/release-name",
        "config.k8s.io/owning-inventory", "configsync.gke.io/resource-id",
        "deploy.example.com/tracking-id",
    ],
}
STAYING = {
    "labels": {"team": "vision", "example.com/cost-centre": "42", FLUX: "disabled"},
    "annotations": {"note": "mine", ARGO: "Prune=false", "helm.sh/resource-policy": "keep"},
}


def test_a_keep_mark_makes_a_claim_go_only_by_name(ns, scan):
    for claim, (place, key, value, _) in KEEP_MARKS.items():
        ns.claim(claim, **{place: {key: value}})
    report = scan("-n", ns.name, volumes={"delete": ["other"]})
    assert {claim: report.volume(ns / claim)["onlyByName"] for claim in KEEP_MARKS} == {
        claim: quoted and f"it is marked {key}: {quoted}"
        for claim, (_, key, _, quoted) in KEEP_MARKS.items()
    }
    assert report.volume(ns / "clickhouse")["dueAt"] is None


def test_the_configuration_adds_keep_marks(ns, scan):
    ns.claim("tiered", labels={"example.com/tier": "gold"})
    ns.claim("held", annotations={"example.com/hold": ""})
    marks = [{"label": "example.com/tier", "value": "gold"}, {"annotation": "example.com/hold"}]
    report = scan("-n", ns.name, platforms=[{"keepMarks": marks}])
    assert report.volume(ns / "tiered")["onlyByName"] == "it is marked example.com/tier: gold"
    assert report.volume(ns / "held")["onlyByName"] == "it is marked example.com/hold"


@pytest.mark.parametrize("name", ["data", "copy"])
def test_only_a_new_name_drops_the_marks_of_ownership(site, ns, name):
    marks = {place: {**dict.fromkeys(TRACKING[place], "x"), **STAYING[place]} for place in STAYING}
    volume = site.quarantined(**marks)
    assert site.restore(ns / "data", "--as", name) == "done"
    metadata = site.assert_restored(name, volume)["metadata"]
    for place, given in marks.items():
        kept = {key: value for key, value in metadata[place].items() if key in given}
        assert kept == (given if name == "data" else STAYING[place])


def test_the_configuration_adds_marks_of_ownership(site, ns):
    volume = site.quarantined(labels={"example.com/stack": "a", "team": "vision"})
    config = site.stranded.write("own.yaml", {"platforms": [{"ownershipMarks": ["*/stack"]}]})
    assert site.restore(ns / "data", "--as", "copy", "--config", config) == "done"
    assert site.assert_restored("copy", volume)["metadata"]["labels"] == {"team": "vision"}


@pytest.mark.parametrize("name", ["data", "copy"])
def test_a_restored_claim_keeps_its_node(site, ns, name):
    ns.claim("data", storage_class="on-demand")
    ns.create("Pod", "first", spec=ns.pod_spec("data"))
    ns.wait_running("first")
    ns.delete("Pod", "first")
    wait_for(lambda: not ns.get("Pod", "first"))
    (volume,) = site.quarantine("data")
    assert site.restore(ns / "data", "--as", name) == "done"
    site.assert_restored(name, volume)
    annotations = ns.get(CLAIM, name)["metadata"]["annotations"]
    assert annotations.get("volume.kubernetes.io/selected-node") == ns.name
    ns.create("Pod", "second", spec=ns.pod_spec(name))
    ns.wait_running("second")
