"""No namespace can use up the limits of the others."""

import pytest

from support.objects import claim, scan_arguments
from support.shapes import bound
from support.site import CLAIM

WARNED = ("warn-volume", "done")
POLICY = {"clean": {"namespaces": ["*"]},
          "volumes": {"grace": "0s", "neverBoundGrace": "0s", "delete": ["other"]}}


def planned(stranded, *objects, on=0, **limits):
    _, *source = scan_arguments(stranded, *objects, on=on, policy={**POLICY, "limits": limits})
    actions = stranded.json("clean", *source, "--db", "state.db")["actions"]
    return [f"{a['namespace']}/{a['name']}" for a in actions if a["outcome"] == "planned"]


def test_an_orphan_that_fills_the_limit_waits_for_the_others(stranded):
    vast = bound("a/vast", "1Ti")
    assert planned(stranded, *vast) == ["a/vast"]
    assert planned(stranded, *vast, *bound("b/small"), on=1) == ["b/small"]


def test_namespaces_take_turns(stranded):
    crowd = [item for number in range(10) for item in bound(f"a/old{number}")]
    planned(stranded, *crowd)
    newer = [*bound("b/one"), *bound("b/two"), *bound("c/one")]
    assert planned(stranded, *crowd, *newer, on=1, volumes=5) == [
        "a/old0", "a/old1", "b/one", "b/two", "c/one"]


def test_a_claim_that_was_never_bound_spends_no_storage(stranded):
    empty = [claim(f"a/empty{number}", "2Ti", bound=False) for number in range(2)]
    assert planned(stranded, *empty, *bound("b/full", "1Ti")) == ["a/empty0", "a/empty1", "b/full"]


def warn(site, *spaces, policies=(), **limits):
    policy = {**POLICY, "limits": limits, "volumes": {**POLICY["volumes"], "minAge": "0s"},
              "policies": policies,
              "namespaces": {"include": [space.name for space in spaces]}}
    config = site.stranded.write("policy.yaml", policy)
    report = site.stranded.json("clean", "--apply", "--config", config)
    return [a["name"] for a in report["actions"] if (a["action"], a["outcome"]) == WARNED]


def test_a_warning_that_is_removed_loses_its_place(site, cluster, ns):
    other = cluster.namespace()
    ns.claim("stubborn", "5Gi")
    other.claim("larger", "6Gi")
    assert warn(site, ns, other, storage="10Gi") == ["stubborn"]
    ns.patch(CLAIM, "stubborn", metadata={"annotations": {"stranded/delete-after": None}})
    assert warn(site, ns, other, storage="10Gi") == ["larger"]


def test_warnings_that_stand_count_before_new_ones(site, cluster, ns):
    other = cluster.namespace()
    ns.claim("first"), ns.claim("second")
    assert len(warn(site, ns, other, volumes=2)) == 2
    other.claim("third")
    assert warn(site, ns, other, volumes=2) == []


def notice_in(space, notice):
    return [{"name": "own", "match": {"namespaces": [space.name]}, "volumes": {"notice": notice}}]


def test_a_notice_that_restarts_waits_for_warnings_that_stand(site, cluster, ns):
    other = cluster.namespace()
    ns.claim("a-restarts"), other.claim("b-stands", "2Gi")
    assert len(warn(site, ns, other, volumes=2)) == 2
    assert warn(site, ns, other, volumes=1, policies=notice_in(ns, "73h")) == []
    assert "stranded/delete-after" in other.get(CLAIM, "b-stands")["metadata"]["annotations"]


@pytest.mark.parametrize("edited, next_warned", [(False, "b"), (True, "new")])
def test_a_warning_that_the_limits_withdrew_keeps_its_place(site, cluster, ns, edited, next_warned):
    other = cluster.namespace()
    ns.claim("a"), ns.claim("b")
    assert warn(site, ns, other, volumes=2) == ["a", "b"]
    other.claim("new")
    if edited:
        ns.patch(CLAIM, "b",
                 metadata={"annotations": {"stranded/delete-after": "2020-01-01T00:00:00Z"}})
    restarted = notice_in(ns, "71h")
    assert warn(site, ns, other, volumes=1, policies=restarted) == ["a"]
    assert "stranded/delete-after" not in ns.get(CLAIM, "b")["metadata"]["annotations"]
    assert warn(site, ns, other, volumes=2, policies=restarted) == [next_warned]
