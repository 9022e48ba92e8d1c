"""Mail to owners, through a real SMTP server, and how they get a volume back by themselves."""

import json
import re
from datetime import date, timedelta

import pytest

from support.cluster import claim_spec, rule, wait_for
from support.fake_server import make_certificate
from support.mailbox import Mailbox
from support.objects import claim, refusal, scan_arguments
from support.schemas import valid_json
from support.site import CLAIM, done, let_pass

ADA, BOB = "ada@example.com", "bob@example.com"


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture
def clean(site, mailbox):
    def run(mode="--apply", mail=None, status=0, **volumes):
        policy = site.stranded.write("mail.yaml", {
            "clean": {"namespaces": [site.ns.name]}, "limits": {"volumes": 100},
            "volumes": {"minAge": "0s", "grace": "0s", "notice": "1s", "delete": ["other"],
                        **volumes},
            "notify": {"mail": mail or mailbox.settings()},
        })
        return valid_json(site.stranded, "clean", mode, "-n", site.ns.name, "--config", policy,
                          "--db", "state.db", status=status)

    return run


def owned(ns, name, contact=ADA):
    marks = {"annotations": {"stranded/contact": contact}, "labels": {"backup": "daily"}}
    return ns.claim(name, **marks)["spec"]["volumeName"]


def outcomes(report):
    return {message["to"]: message["outcome"] for message in report["mail"]["messages"]}


def test_an_owner_is_warned_told_and_gets_the_volume_back(site, ns, cluster, mailbox, clean):
    volume = owned(ns, "thesis")
    owned(ns, "scratch")
    owned(ns, "cache", BOB)
    ns.claim("nobodys")
    report = clean("--dry-run")
    assert outcomes(report) == {ADA: "planned", BOB: "planned"} and mailbox.take() == {}
    assert report["mail"]["withoutContact"] == [ns / "nobodys"]

    assert outcomes(clean()) == {ADA: "sent", BOB: "sent"}
    warnings = mailbox.take()
    assert ns / "scratch" in warnings[ADA] and "cache" not in warnings[ADA]
    assert ns.get(CLAIM, "thesis")["metadata"]["annotations"]["stranded/delete-after"][:10] \
        in warnings[ADA]
    owner = cluster.kubeconfig(rule("get create patch", "persistentvolumeclaims", ""),
                               namespace=ns.name)
    (keep,) = re.findall(r"kubectl (.* pvc scratch .*)", warnings[ADA])
    cluster.control_plane.kubectl(*keep.split(), "--kubeconfig", owner)

    let_pass(2)
    report = clean()
    assert done(report["actions"], "delete-volume") == {"thesis", "cache", "nobodys"}
    assert report["summary"]["storage"]["quarantined"]["volumes"] == 3
    assert report["summary"]["storage"]["stranded"]["volumes"] == 0
    told = mailbox.take()
    assert set(told) == {ADA, BOB} and "scratch" not in told[ADA]
    site.wait_released(volume)
    assert outcomes(clean()) == {} and mailbox.take() == {}

    (manifest,) = re.findall(r"<<'END'\n(.*?)\nEND", told[ADA], re.DOTALL)
    (event,) = [e for e in ns.list("Event")
                if (e["reason"], e["involvedObject"]["name"]) == ("ClaimDeleted", "thesis")]
    assert json.loads(event["message"][event["message"].index("{"):]) == json.loads(manifest)
    cluster.control_plane.kubectl("create", "-f", site.stranded.write("back.json", manifest),
                                  "--validate=false", "--kubeconfig", owner)
    assert done(clean()["actions"], "restore-volume") == {"thesis"}
    restored = site.assert_restored("thesis", volume)
    assert restored["metadata"]["annotations"]["stranded/contact"] == ADA
    assert restored["metadata"]["labels"] == {"backup": "daily"}
    assert clean().volume(ns / "thesis")["state"] == "protected"


def test_the_notice_waits_for_the_server_to_take_the_message(ns, mailbox, clean):
    owned(ns, "thesis")
    owned(ns, "cache", BOB)
    mailbox.refused.add(ADA)
    assert outcomes(clean()) == {ADA: "failed", BOB: "sent"}
    let_pass(2)
    report = clean()
    assert done(report["actions"], "delete-volume") == {"cache"}
    assert any(ADA in note and "450" in note for note in report["snapshot"]["notes"])
    mailbox.refused.clear()
    report = clean()
    assert outcomes(report) == {ADA: "sent"} and not done(report["actions"], "delete-volume")
    let_pass(2)
    assert done(clean()["actions"], "delete-volume") == {"thesis"}


def test_a_warning_that_never_arrived_is_not_served_by_losing_the_address(ns, mailbox, clean):
    owned(ns, "thesis")
    mailbox.refused.add(ADA)
    clean()
    let_pass(2)
    ns.patch(CLAIM, "thesis", metadata={"annotations": {"stranded/contact": f"Ada <{ADA}>"}})
    actions = clean()["actions"]
    assert (done(actions, "warn-volume"), done(actions, "delete-volume")) == ({"thesis"}, set())
    clean(notice="1h")
    assert clean(notice="1h")["mail"]["withoutContact"] == [ns / "thesis"]


def test_the_owner_of_a_released_volume_is_remembered(site, ns, mailbox, clean):
    claimed = ns.claim("old", storage_class="retained", annotations={"stranded/contact": ADA})
    clean("--dry-run")
    ns.delete(CLAIM, "old")
    site.wait_released(claimed["spec"]["volumeName"])
    clean(purgeRetained=True)
    assert ns / "old" in mailbox.take()[ADA]


def test_a_request_cannot_get_round_the_quota(site, ns):
    volume = site.quarantined(size="100Gi")
    ns.create(CLAIM, "data", spec={**claim_spec("1Mi"), "volumeName": volume})
    (request,) = [action for action in site.clean() if action["action"] == "restore-volume"]
    assert request["outcome"] == "skipped" and "size" in request["reason"]
    assert site.state(volume) == ("Retain", True)


@pytest.mark.parametrize("copied", [
    {}, {"stranded/keep-until": "2099-01-01"},
    {"stranded/restored-from": "an-earlier-volume", "stranded/keep-until": "2020-01-01"},
])
def test_a_request_is_served_after_a_restore_that_was_only_begun(site, ns, copied):
    volume = site.quarantined()
    site.api.patch("PersistentVolume", volume,
                   metadata={"annotations": {"stranded/restoring": "data"}})
    ns.create(CLAIM, "data", metadata={"annotations": copied},
              spec={**claim_spec(), "volumeName": volume})
    site.clean()
    restored = ns.get(CLAIM, "data")
    assert restored["status"]["phase"] == "Bound" and site.state(volume) == ("Delete", False)
    marks = restored["metadata"]["annotations"]
    assert marks["stranded/restored-from"] == volume
    assert marks["stranded/keep-until"] >= max(str(date.today() + timedelta(29)),
                                               copied.get("stranded/keep-until", ""))


def test_a_request_does_not_overtake_a_restore_into_another_namespace(site, ns, cluster):
    volume = site.quarantined()
    other = cluster.namespace()
    site.api.patch("PersistentVolume", volume,
                   metadata={"annotations": {"stranded/restoring": other / "data"}})
    for namespace in ns, other:
        namespace.create(CLAIM, "data", spec={**claim_spec(), "volumeName": volume})
    site.assert_held(site.clean(), volume, reason="was begun")
    assert ns.get(CLAIM, "data")["status"]["phase"] == "Pending"


def test_credentials_log_in_and_are_never_shown(site, ns, clean):
    owned(ns, "thesis")
    with Mailbox(login=("job", "pass:word")) as guarded:
        def attempt(content):
            path = site.stranded.write("login", content)
            return clean(mail=guarded.settings(credentialsFile=str(path)), notice="1h")

        assert outcomes(attempt("job:guess-word\n")) == {ADA: "failed"}
        report = attempt("job:pass:word\r\n")
        assert outcomes(report) == {ADA: "sent"} and list(guarded.take()) == [ADA]
    assert b"-word" not in (site.stranded.home / "state.db").read_bytes()


def test_tls_verifies_the_server(ns, clean, tmp_path):
    owned(ns, "thesis")
    own, other = (make_certificate(tmp_path / name) for name in ("own", "other"))
    with Mailbox(certificate=own) as secure:
        for trusted, outcome in (other, "failed"), (own, "sent"):
            report = clean(mail=secure.settings(caFile=str(trusted[0])), notice="1h")
            assert outcomes(report) == {ADA: outcome}


def test_a_request_from_another_namespace_is_never_served(site, ns, cluster):
    volume = site.quarantined()
    other = cluster.namespace()
    other.create(CLAIM, "data", spec={**claim_spec(), "volumeName": volume})
    site.assert_held(site.clean(), volume, reason=other / "data")
    other.delete(CLAIM, "data")

    site.delete_namespace()
    site.api.create("Namespace", ns.name)
    ns.create(CLAIM, "data", spec={**claim_spec(), "volumeName": volume})
    site.assert_held(site.clean(), volume, reason=ns / "data")
    assert wait_for(lambda: ns.get(CLAIM, "data"))["status"]["phase"] == "Pending"


def test_only_one_plain_address_in_the_domains_is_mailed(stranded):
    contacts = [
        "ada@EXAMPLE.com", "eve@elsewhere.org", "eve@sub.example.com", "eve@example.com.evil.org",
        "a@example.com,b@example.com", "Eve <eve@example.com>", "eve%evil.org@example.com",
        "eve@example.com\r\nBcc: x@evil.org", "-oQ@example.com", "ada",
    ]
    objects = [claim(f"ml/c{number}", bound=False, annotations={"stranded/contact": contact})
               for number, contact in enumerate(contacts)]
    _, *source = scan_arguments(stranded, *objects, policy={
        "clean": {"namespaces": ["ml"]}, "volumes": {"neverBoundGrace": "0s", "delete": ["other"]},
        "notify": {"mail": {"url": "smtp://127.0.0.1:1", "from": "a@b.c",
                            "domains": ["example.com"]}},
    })
    report = valid_json(stranded, "clean", *source)
    assert outcomes(report) == {contacts[0]: "planned"}
    assert len(report["mail"]["withoutContact"]) == len(contacts) - 1
    assert "would be mailed" in stranded.run("clean", *source).stdout


@pytest.mark.parametrize("change, words", [
    ({"url": "https://example.com"}, "smtp://"), ({"url": "smtp://a:b@example.com"}, "password"),
    ({"from": "A <a@b.c>"}, "plain address"), ({"domains": []}, "domains"),
    ({"domains": ["*.example.com"]}, "whole domain"),
])
def test_bad_settings_are_refused(stranded, change, words):
    mail = {"url": "smtp://127.0.0.1:1", "from": "a@b.c", "domains": ["b.c"], **change}
    call = scan_arguments(stranded, policy={"notify": {"mail": mail}})
    assert words in refusal(stranded, *call, status=2)
