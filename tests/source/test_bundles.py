"""Support bundles, as their collectors write them."""

import pytest

from support.objects import claim, listing, namespace, notebook, pod, resource, scan
from support.pending import owned


def bundle(stranded, status=0, **files):
    for name, content in {"pods.json": listing([pod("ml/app"), namespace("ml")]),
                          "pvcs.json": listing([claim("ml/data")]), **files}.items():
        stranded.write(f"bundle/{name}", content)
    return stranded.json("scan", "--from", "bundle", status=status)


@pytest.mark.parametrize("text", ["- a: 1\n  a: 2\n", "- ***HIDDEN***: x\n"])
@pytest.mark.parametrize("kind, status, state", [
    ("labs.example.com", 0, "orphan"), ("notebooks.kubeflow.org", 3, "unknown")])
def test_a_redacted_file_costs_only_its_kind(stranded, text, kind, status, state):
    report = bundle(stranded, status, **{f"custom-resources/{kind}/ml.yaml": text})
    assert report.states() == {"ml/data": state} and kind in str(report["snapshot"]["notes"])


@pytest.mark.parametrize("name, failures, state", [
    ("pods", {"ml": "forbidden"}, "unknown"),
    ("statefulsets", {"ml": "timed out"}, "unknown"),
    ("pods", {"other": "forbidden"}, "orphan"),
    ("pods", {"***HIDDEN***": "forbidden"}, "unknown"),
    ("pods", {}, "orphan"),
    ("custom-resources/custom-resources", {"crdList": "forbidden"}, "unknown"),
    ("services", {"ml": "forbidden"}, "orphan"),
    ("custom-resources/custom-resources", {"notebooks.kubeflow.org": "forbidden"}, "unknown")])
def test_a_list_that_the_collector_failed_on_is_not_empty(stranded, name, failures, state):
    report = bundle(stranded, None, **{f"{name}-errors.json": failures})
    assert report.states() == {"ml/data": state}


@pytest.mark.parametrize("redacted", [
    pod("ml/user", "data-***HIDDEN***"),
    claim("ml/***HIDDEN***"),
    resource("apps/v1", "StatefulSet", "ml/db", spec={
        "replicas": 0, "volumeClaimTemplates": [{"metadata": {"name": "***HIDDEN***"}}]})])
def test_a_redacted_name_may_be_that_of_any_claim_in_its_namespace(stranded, redacted):
    report = bundle(stranded, None, **{"more.json": listing([redacted, claim("other/data")])})
    states = report.states()
    assert states.pop("other/data") == "orphan" and set(states.values()) == {"unknown"}


@pytest.mark.parametrize("token, items, errors", [
    ("null", [pod("ml/other")], 0), ("abc", [], 0), ("abc", [pod("ml/other")], 1)])
def test_a_page_token_counts_against_the_kinds_of_its_file(stranded, token, items, errors):
    page = {**listing(items), "metadata": {"continue": token}}
    assert len(bundle(stranded, 3 * errors, **{"page.json": page})["snapshot"]["errors"]) == errors


def test_a_kind_that_its_own_objects_show_is_not_taken_for_empty(stranded):
    workload = resource("apps/v1", "StatefulSet", "ml/lab", owned(notebook("ml/lab", "home")),
                        spec={"replicas": 0})
    assert scan(stranded, workload, claim("other/data"), status=None).states() == {
        "other/data": "unknown"}


def test_a_dump_that_lacks_a_kind_gets_advice_about_the_dump(stranded):
    bundle(stranded, **{"custom-resources/labs.example.com/ml.yaml": "- a: 1\n  a: 2\n"})
    table = stranded.run("scan", "--from", "bundle").stdout
    assert "Add what the dump lacks" in table and "--rbac" not in table


def test_a_packed_bundle_is_to_be_unpacked(stranded):
    stranded.write("bundle.tar.gz", "\x1f")
    assert "unpack it" in stranded.run("scan", "--from", "bundle.tar.gz", status=1).stderr


def test_unknown_claims_get_a_next_step_that_blames_no_missing_kind(stranded):
    bundle(stranded, **{"more.json": listing([pod("ml/user", "***HIDDEN***")])})
    advice = stranded.run("scan", "--from", "bundle").stdout.partition("NEXT")[2]
    assert "Some PVCs are unknown" in advice and "lacks" not in advice
