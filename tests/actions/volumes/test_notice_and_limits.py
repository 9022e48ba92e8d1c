"""When a claim's turn comes: the notice period and the daily limits, on a real control plane."""

import pytest

from support.cleaning import DELETED, MARK, WARNED, annotate, events, mark, names, reason, steps
from support.site import let_pass
from support.webhook import webhook

PVC = "PersistentVolumeClaim"


def test_second_database_leaves_a_warning_and_serves_its_own_notice(ns, clean):
    ns.claim("data")
    clean(notice="1h")
    first = mark(ns, "data")
    for settings in {"grace": "14d"}, {"delete": ["workspace"]}:
        assert names(clean("--db", "laptop.db", **settings), "unwarn-volume") == []
    report = clean("--db", "laptop.db", notice="2h")
    assert steps(report, "data") == WARNED and report["actions"][-1]["dueAt"] > first
    assert (mark(ns, "data"), len(events(ns, "data", "DeletionScheduled"))) == (first, 2)
    assert steps(clean(notice="1h"), "data") == WARNED[1:]
    assert steps(clean("--db", "laptop.db", notice="2h"), "data") == WARNED[1:]


def test_second_database_does_not_delete_before_the_date_that_the_owner_was_told(ns, clean):
    ns.claim("data")
    clean(notice="1h")
    for expected in WARNED, WARNED[1:]:
        report = clean("--db", "laptop.db")
        assert steps(report, "data") == expected
        assert report["actions"][-1]["dueAt"] == mark(ns, "data")
    assert report.volume(ns / "data")["dueAt"] == mark(ns, "data")


def test_two_databases_that_take_turns_slowly_still_delete(ns, clean):
    ns.claim("data")
    for db in "cronjob.db", "laptop.db":
        assert steps(clean("--db", db, notice="1s"), "data") == WARNED
        let_pass(2)
    assert steps(clean("--db", "cronjob.db", notice="1s"), "data") == [("delete-volume", "done")]


@pytest.mark.parametrize("forged", ["9999-01-01T00:00:00Z", "soon"])
def test_implausible_mark_is_replaced(ns, clean, forged):
    ns.claim("data", annotations={MARK: forged})
    assert steps(clean(), "data") == DELETED


def test_never_bound_claim_goes_without_notice(ns, clean, writes):
    ns.claim("empty", storage_class="on-demand")
    assert steps(clean(neverBoundGrace="1h"), "empty") == [("delete-volume", "grace")]
    assert steps(clean(delete=["workspace"]), "empty") == [("delete-volume", "class")]
    assert steps(clean(grace="14d", notice="3d"), "empty") == [("delete-volume", "done")]
    ns.wait_gone(PVC, "empty")
    assert [write[:2] for write in writes()] == [
        ("delete", "persistentvolumeclaims"), ("create", "events")
    ]


@pytest.mark.parametrize("limits", [{"volumes": 2}, {"storage": "5Gi"}], ids=["count", "size"])
def test_limits_take_the_longest_idle_and_hold_across_runs(ns, clean, limits):
    ns.claim("z-oldest", "2Gi")
    clean(grace="1h")
    let_pass(1)
    for claim in ("a", "b"):
        ns.claim(claim, "2Gi")
    for expected in (["z-oldest", "a"], []):
        assert names(clean(notice="1h", limits=limits), "warn-volume") == expected
    assert mark(ns, "b") is None
    for expected in (["z-oldest", "a"], []):
        report = clean(limits=limits)
        assert names(report, "delete-volume") == expected
        assert steps(report, "b") == [("delete-volume", "limits")]


def test_claim_larger_than_the_limit_blocks_no_other(ns, clean):
    ns.claim("huge", "6Gi")
    ns.claim("small", "5Gi")
    report = clean(limits={"storage": "5Gi"})
    assert steps(report, "huge") == [("delete-volume", "limits")]
    assert steps(report, "small") == DELETED


def test_missing_changed_or_forged_mark_restarts_the_notice(ns, clean):
    past = "2020-01-01T00:00:00Z"
    for claim in ("untouched", "missing", "changed"):
        ns.claim(claim)
    clean(notice="2s")
    annotate(ns, "missing", MARK, None)
    annotate(ns, "changed", MARK, past)
    ns.claim("forged", annotations={MARK: mark(ns, "untouched")})
    # A date that another run wrote is replaced only once it has passed.
    let_pass(3)
    report = clean(notice="2s")
    assert steps(report, "untouched") == [("delete-volume", "done")]
    for claim in ("missing", "changed", "forged"):
        assert steps(report, claim) == WARNED
        assert mark(ns, claim) > report["snapshot"]["takenAt"]


def test_mark_that_is_put_back_does_not_revive_its_warning(ns, clean):
    ns.claim("data")
    clean(notice="2s")
    first = mark(ns, "data")
    let_pass(1)
    annotate(ns, "data", MARK, None)
    assert steps(clean(notice="2s"), "data") == WARNED
    annotate(ns, "data", MARK, first)
    let_pass(1)
    assert steps(clean(notice="2s"), "data") == WARNED


def test_claim_whose_change_is_denied_takes_no_place_in_the_limits(ns, clean, tmp_path):
    ns.claim("a")
    ns.claim("b")
    with webhook("guard.example.com", ns, PVC, "a", tmp_path) as server:
        server.denial = "hands off"
        assert steps(clean(limits={"volumes": 1}), "a")[0] == ("warn-volume", "refused")
    report = clean(limits={"volumes": 1})
    assert steps(report, "a") == [("delete-volume", "refused-before")]
    assert "hands off" in reason(report, "a")
    assert steps(report, "b") == DELETED


@pytest.mark.parametrize("flags, max_gap", [([], "1s"), (["--db", "fresh.db"], "1h")],
                         ids=["gap", "lost database"])
def test_lapse_in_observation_restarts_the_notice(ns, clean, flags, max_gap):
    ns.claim("data")
    clean(notice="2s", maxGap=max_gap)
    first = mark(ns, "data")
    let_pass(3)
    assert steps(clean(*flags, notice="2s", maxGap=max_gap), "data") == WARNED
    assert mark(ns, "data") > first
