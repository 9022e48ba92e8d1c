"""The claims of a JupyterHub's users, against a real Hub."""

import pytest

from support.control_plane import free_ports
from support.hub import Hub
from support.objects import claim, day, pod, scan
from support.relay import Relay
from support.site import CLAIM, done, shorten_quarantines

USER = "hub.jupyter.org/username"
SINGLEUSER = {"component": "singleuser-storage"}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub")) as running:
        yield running


def home(user, name=None, **labels):
    return claim(f"jhub/claim-{name or user}", labels={**SINGLEUSER, **labels},
                 annotations={USER: user})


def labelled(label):
    return claim(f"jhub/claim-{label}", labels={**SINGLEUSER, USER: label})


def judge(stranded, hub, *objects, on=0, **settings):
    policy = {"jupyterhub": hub.settings(stranded, "jhub", **settings),
              "clean": {"namespaces": ["jhub"]}}
    return scan(stranded, *objects, on=on, policy=policy)


def orphans(report):
    return {name.partition("/")[2] for name, state in report.states().items() if state == "orphan"}


def test_a_claim_is_an_orphan_once_its_user_is_gone_or_inactive(stranded, hub):
    hub.has(**{"ada": day(-1), "bo": day(-400), "cy@example.org": day(-1), "new": None,
               "di.e": day(-1)})
    objects = [
        home("ada"), home("ada", "ada--gpu"), home("bo"), home("Cy@example.org", "cy-40example"),
        home("new"), labelled("di-2ee"), labelled("e-x---1a2b3c4d"), home("gone"),
        home("gone", "gone--kept", **{"stranded/keep": "true"}), home("gone", "gone--used"),
        home("gone", "gone--coder", **{"com.coder.resource": "true"}), home("gone", "shared"),
        pod("jhub/jupyter-gone", "claim-gone--used"), claim("jhub/bare", labels=SINGLEUSER),
        claim("other/claim-gone", annotations={USER: "gone"}),
    ]
    report = judge(stranded, hub, *objects)
    assert orphans(report) == {"claim-gone", "claim-shared"}
    gone = report.volume("jhub/claim-gone")
    assert (gone["class"], gone["dueAt"]) == ("workspace", None)
    assert "renamed" in gone["onlyByName"]
    assert "no longer has the user gone" in gone["reason"]
    assert "may share it" in report.volume("jhub/claim-shared")["onlyByName"]
    assert report.volume("jhub/claim-bo")["lastUsedAt"] == day(-400)

    objects = [item for item in objects if item["kind"] != "Pod"]
    report = judge(stranded, hub, *objects, on=1, inactiveAfter="180d")
    assert orphans(report) == {"claim-gone", "claim-shared", "claim-gone--used", "claim-bo"}
    assert {v["name"] for v in report["volumes"] if v["dueAt"]} == {"claim-bo"}
    assert b"reader-token" not in (stranded.home / "state.db").read_bytes()


@pytest.mark.parametrize("settings, note", [
    ({"token": "one-group"}, "lacks the scope list:users"),
    ({"token": "names-only", "inactiveAfter": "1d"}, "lacks the scope read:users:activity"),
    ({"token": "activity-only", "inactiveAfter": "1d"}, "read:users, and the scope read:servers"),
    ({"token": "wrong"}, "HTTP 403"),
    ({"token": "\ufeffreader"}, "byte-order mark"),
    ({"tokenFile": "missing"}, "No such file"),
    ({"url": None}, "connect"),
])
def test_an_answer_that_may_not_be_whole_protects_every_claim(stranded, hub, settings, note):
    hub.has(ada=day(-9), bo=day(-9))
    objects = [home("ada"), home("bo"), home("gone")]
    assert orphans(judge(stranded, hub, *objects)) == {"claim-gone"}
    if "url" in settings:
        settings = {"url": f"http://127.0.0.1:{free_ports(1)[0]}"}
    report = judge(stranded, hub, *objects, on=1, **settings)
    assert set(report.states().values()) == {"protected"}
    assert any("jhub stay protected" in text and note in text
               for text in report["snapshot"]["notes"]), report["snapshot"]["notes"]


def test_most_users_missing_at_once_is_no_evidence(stranded, hub):
    objects = [home(name) for name in "abcde"]
    for number, (users, expected, settings) in enumerate([
        ("e", "", {}), ("abcde", "", {}), ("cde", "ab", {}), ("de", "abc", {}), ("x", "", {}),
        ("", "", {"missingLimit": 100}), ("x", "abcde", {"missingLimit": 100}), ("x", "abcde", {}),
    ]):
        hub.has(**dict.fromkeys(users))
        report = judge(stranded, hub, *objects, on=number, **settings)
        assert orphans(report) == {f"claim-{name}" for name in expected}, number
        noted = any("stay protected" in note for note in report["snapshot"]["notes"])
        assert noted == (not expected and users != "abcde"), number


def test_a_missing_users_claim_is_due_once_its_last_known_use_is_old(stranded, hub):
    def due(on, *more):
        report = judge(stranded, hub, *map(home, "abcde"), home("unseen"), *more, on=on,
                       inactiveAfter="30d", missingLimit=100)
        return {v["name"].removeprefix("claim-") for v in report["volumes"] if v["dueAt"]}

    hub.has(a=day(0), b=day(-20), c=day(-10), d=day(-29), e=day(-90))
    assert due(0, pod("jhub/jupyter-e", "claim-e")) == set()
    # The Hub loses its database; d is renamed, and goes on with the old claim.
    hub.has(a=None, dee=None, e=day(-90))
    assert due(1, pod("jhub/jupyter-d", "claim-d")) == set()
    assert due(10) == {"b"}
    assert due(29) == {"b", "c"}
    assert due(30) == {"b", "c", "e", "unseen"}


def test_a_user_who_never_logged_in_counts_from_when_they_were_added(stranded, hub):
    hub.has(new=None)
    assert orphans(judge(stranded, hub, home("new"), inactiveAfter="30d")) == set()
    assert orphans(judge(stranded, hub, home("new"), inactiveAfter="30d", on=36500)) == {
        "claim-new"}


@pytest.mark.parametrize("token, more, status, text", [
    ("reader", {}, "ok", "every scope"),
    ("activity-only", {}, "warning", "read:users, read:servers"),
    ("activity-only", {"inactiveAfter": "1d"}, "warning", "stay protected"),
])
def test_doctor_checks_the_scopes(site, hub, token, more, status, text):
    policy = {"jupyterhub": hub.settings(site.stranded, "jhub", token, **more)}
    checks = site.stranded.json("doctor", "--config", site.stranded.write("p", policy))["checks"]
    (check,) = [check for check in checks if check["name"] == "jupyterhub"]
    assert check["status"] == status and text in check["message"]


def test_a_letter_of_the_users_name_does_not_make_a_claim_theirs(stranded, hub):
    hub.has(ada=None)
    report = judge(stranded, hub, *(home("A.smith", name) for name in (
        "shared-data", "-41-2esmith", "a-smith---1a2b3c4d")), home("ada"))
    assert [v["name"] for v in report["volumes"] if "share" in (v["onlyByName"] or "")] == [
        "claim-shared-data"]


def test_the_usual_way_which_a_user_who_comes_back_stops(site, ns, hub, control_plane):
    def clean(hubs=True, env=None, **volumes):
        policy = {"clean": {"namespaces": [ns.name]},
                  "jupyterhub": hub.settings(site.stranded, ns.name, inactiveAfter="0s") * hubs,
                  "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s", **volumes}}
        return site.stranded.json("clean", "--apply", "-n", ns.name, "--db", "state.db", "--config",
                                  site.stranded.write("policy.yaml", policy), env=env)["actions"]

    def come_back(request):
        if request.method == "PATCH" and request.route.endswith(volume):
            hub.has(ada=None, bo=day(9999))

    volume = ns.claim("claim-bo", labels=SINGLEUSER, annotations={USER: "bo"})["spec"]["volumeName"]
    hub.has(ada=None)
    with Relay(control_plane, come_back) as relay:
        assert not done(clean(env=relay.environment(site.stranded)), "delete-volume")
    assert done(clean(), "unwarn-volume") == {"claim-bo"} and ns.get(CLAIM, "claim-bo")

    hub.has(ada=None)
    assert done(clean(), "delete-volume") == {"claim-bo"}
    site.wait_released(volume)
    shorten_quarantines(ns, "0s")
    site.assert_held(clean(hubs=False, quarantine="0s"), volume, reason="not in this run's")
    site.assert_purged(clean(quarantine="0s"), volume)
