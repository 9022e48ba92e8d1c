"""Scans of a server that misbehaves: what arrives late, twice or in part must never mislead."""

import contextlib
import json
import os
import pty
import signal
import sqlite3
import subprocess
import threading
import time

import pytest

from support.fake_server import TOKEN, Answer, FakeServer, failure, list_of, make_certificate
from support.product import RELEASE, Product

PODS = "/api/v1/pods"
CLAIMS = "/api/v1/persistentvolumeclaims"
NOTEBOOKS = "/apis/kubeflow.org/v1/notebooks"
TRUTH = {"ml/mounted": "in-use", "ml/home": "held", "ml/spare": "orphan"}
WITHOUT_PODS = {"ml/mounted": "unknown", "ml/home": "held", "ml/spare": "unknown"}
WITHOUT_NOTEBOOKS = {"ml/mounted": "in-use", "ml/home": "unknown", "ml/spare": "unknown"}


def metadata(name):
    return {"name": name, "namespace": "ml", "uid": f"uid-{name}",
            "creationTimestamp": "2020-01-01T00:00:00Z"}


def claim(name):
    return {"metadata": metadata(name), "status": {"phase": "Bound"},
            "spec": {"volumeName": f"pv-{name}", "resources": {"requests": {"storage": "1Gi"}}}}


def mounting(claims):
    return {"containers": [{"name": "main"}],
            "volumes": [{"name": c, "persistentVolumeClaim": {"claimName": c}} for c in claims]}


def pod(name, *claims):
    return {"metadata": metadata(name), "spec": {"nodeName": "node-1", **mounting(claims)},
            "status": {"phase": "Running"}}


def notebook(name, *claims):
    return {"metadata": metadata(name), "spec": {"template": {"spec": mounting(claims)}}}


def populate(server):
    """Each holder is on the second page of its list, so a list that stops early loses it."""
    server.add("v1", "Namespace", {"metadata": {"name": "ml", "uid": "uid-ml"}})
    server.add("v1", "PersistentVolumeClaim", claim("mounted"), claim("home"), claim("spare"))
    server.add("v1", "Pod", pod("p1"), pod("p2"), pod("p3", "mounted"))
    server.add("kubeflow.org/v1", "Notebook", notebook("a"), notebook("b"), notebook("c", "home"))


def ghost_pods(following=""):
    """A page that would turn ml/spare in-use, if it were believed."""
    return list_of("v1", "Pod", [pod("ghost", "spare"), pod("p1")], following)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def server(stranded, certificate):
    with FakeServer(certificate) as fake:
        populate(fake)
        stranded.write(".kube/config", fake.kubeconfig())
        yield fake
    assert {request.method for request in fake.requests} <= {"GET"}


def assert_true_scan(stranded, *args, **options):
    report = stranded.json("scan", *args, **options)
    assert report.states() == TRUTH
    assert (report["snapshot"]["complete"], report["snapshot"]["errors"]) == (True, [])
    return report


def assert_incomplete_scan(stranded, states, missing, *args):
    """Returns the one error that names `missing`."""
    report = stranded.json("scan", *args, status=3)
    assert report.states() == states
    assert report["snapshot"]["complete"] is False
    assert not report.findings("orphan-volume")
    (error,) = [error for error in report["snapshot"]["errors"] if missing in error.lower()]
    return error


def test_a_scan_sends_paged_reads_under_its_own_name(stranded, server):
    assert_true_scan(stranded)
    assert {request.method for request in server.requests} == {"GET"}
    assert all(r.headers["User-Agent"].startswith("stranded/") for r in server.requests)
    assert [request.query for request in server.asked(PODS)] == [
        {"limit": "500"}, {"limit": "500", "continue": "page-2"}]


EXPIRED = failure(410, "Expired", "The continue token is too old", **{"continue": "page-2"})
HTML = Answer(b"<html><body>Sign in</body></html>", headers={"Content-Type": "text/html"})
FAULTS = {
    "cut": [Answer(ghost_pods(), fault="cut")],
    "cut-chunked": [Answer(ghost_pods(), fault="cut", framing="chunked")],
    "cut-unframed": [Answer(ghost_pods(), fault="cut", framing="close")],
    "cut-gzip": [Answer(ghost_pods(), fault="cut", gzip=True)],
    "cut-second-page": [Answer(), Answer(ghost_pods(), fault="cut")],
    "reset": [Answer(fault="reset")],
    "expired": [Answer(ghost_pods("page-2")), EXPIRED],
    "500": [failure(500, "InternalError", "etcdserver: leader changed")],
    "503": [Answer(b"service unavailable\n", 503)],
    "html": [HTML],
    "empty-body": [Answer(b"")],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_leaves_no_trace(stranded, server, fault):
    server.script(PODS, *FAULTS[fault])
    assert_true_scan(stranded)


@pytest.mark.parametrize("answers, most_requests, told", [
    pytest.param(FAULTS["cut"], 4, "", id="cut"),
    pytest.param(FAULTS["expired"], 6, "410", id="expired"),
    pytest.param(FAULTS["500"], 4, "leader changed", id="500"),
    pytest.param([Answer(b"Too many requests\n", 429, {"Retry-After": "0"})], 4, "429", id="429"),
    pytest.param([Answer(b"Too many requests\n", 429, {"Retry-After": "3600"})], 1, "429",
                 id="asked-to-wait-an-hour"),
    pytest.param([HTML], 3, "", id="html"),
    pytest.param([Answer(list_of("v1", "Service", []))], 3, "", id="list-of-another-kind"),
    pytest.param([Answer({"kind": "Status", "status": "Success"})], 3, "", id="not-a-list"),
    pytest.param([Answer({})], 3, "", id="empty-object"),
    pytest.param([Answer([])], 3, "", id="bare-array"),
    pytest.param([Answer(list_of("v1", "Pod", "none"))], 3, "", id="items-of-another-type"),
    pytest.param([Answer(ghost_pods("again"))], 6, "continue", id="repeated-token"),
    pytest.param([Answer(ghost_pods("a")), Answer(ghost_pods("b"))], 12, "continue",
                 id="cycle-of-tokens"),
    pytest.param([Answer(b"404 page not found\n", 404)], 1, "404", id="404"),
    pytest.param([Answer(b"", 302, {"Location": "/api/v1/events"})], 1, "302", id="redirect"),
])
def test_a_lasting_fault_ends_in_unknown(stranded, server, answers, most_requests, told):
    server.script(PODS, *answers, forever=True)
    assert told in assert_incomplete_scan(stranded, WITHOUT_PODS, "pods")
    assert len(server.asked(PODS)) <= most_requests


def test_an_expired_list_starts_again_and_forgets_its_first_page(stranded, server):
    deleted_since = list_of("v1", "PersistentVolumeClaim", [claim("gone"), claim("home")], "page-2")
    server.script(CLAIMS, Answer(deleted_since), EXPIRED)
    assert_true_scan(stranded)
    tokens = [request.query.get("continue") for request in server.asked(CLAIMS)]
    assert tokens == [None, "page-2", None, "page-2"]


def test_retry_after_is_honoured(stranded, server):
    server.script(PODS, Answer(b"Too many requests\n", 429, {"Retry-After": "2"}))
    assert_true_scan(stranded)
    refused, retried = server.asked(PODS)[:2]
    assert retried.at - refused.at >= 2


@pytest.mark.parametrize("silent_from", ["start", "body"])
def test_a_stalled_list_times_out(stranded, server, silent_from):
    stalls = {"start": Answer(before=server.stopping.wait),
              "body": Answer(ghost_pods(), fault="stall")}
    server.script(PODS, stalls[silent_from], forever=True)
    error = assert_incomplete_scan(stranded, WITHOUT_PODS, "pods", "--request-timeout", "1s")
    assert "time" in error.lower()
    assert len(server.asked(PODS)) == 2


def test_a_failed_optional_list_leaves_the_scan_complete(stranded, server):
    server.script("/apis/storage.k8s.io/v1/storageclasses", HTML, forever=True)
    report = stranded.json("scan")
    assert (report.states(), report["snapshot"]["complete"]) == (TRUTH, True)
    (error,) = report["snapshot"]["errors"]
    assert "storageclasses" in error


def test_an_error_from_the_server_cannot_drive_the_terminal(stranded, server):
    server.script(PODS, failure(400, "BadRequest", "odd\x1b[2J\x07text"), forever=True)
    done = stranded.run("scan", status=3)
    assert "odd" in done.stderr
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_a_continue_token_is_escaped(stranded, server):
    server.continue_prefix = "a+b/c=&limit=1#d %41?é"
    assert_true_scan(stranded)


@pytest.mark.parametrize("framing", ["length", "chunked"])
def test_gzip_is_asked_for_and_read(stranded, server, framing):
    server.default = Answer(gzip=True, framing=framing)
    assert_true_scan(stranded)
    assert all("gzip" in request.headers["Accept-Encoding"] for request in server.requests)


def test_null_items_are_an_empty_list(stranded, server):
    server.script("/apis/batch/v1/jobs", Answer(list_of("batch/v1", "Job", None)), forever=True)
    assert_true_scan(stranded)


def test_an_empty_page_does_not_end_a_list(stranded, server):
    server.script(PODS, Answer(list_of("v1", "Pod", [], "page-0")))
    assert_true_scan(stranded)


def test_a_token_that_follows_the_items_is_used(stranded, server):
    assert list(list_of("kubeflow.org/v1", "Notebook", []))[1:] == ["items", "kind", "metadata"]
    assert_true_scan(stranded)
    assert [r.query.get("continue") for r in server.asked(NOTEBOOKS)] == [None, "page-2"]


def test_items_that_precede_a_wrong_kind_never_count(stranded, server):
    wrong = list_of("kubeflow.org/v1", "Gadget", [notebook("ghost", "spare")])
    server.script(NOTEBOOKS, Answer(wrong), forever=True)
    assert_incomplete_scan(stranded, WITHOUT_NOTEBOOKS, "notebook")


def test_discovery_falls_back_to_the_group_list(stranded, server):
    server.aggregated_discovery = False
    assert_true_scan(stranded)
    assert "as=APIGroupDiscoveryList" in server.asked("/apis")[0].headers["Accept"]
    assert server.asked("/apis/kubeflow.org/v1")


def test_the_resources_of_another_group_are_not_believed(stranded, server):
    server.aggregated_discovery = False
    server.script("/apis/kubeflow.org/v1", Answer(server.resources("apps/v1")), forever=True)
    assert_incomplete_scan(stranded, WITHOUT_NOTEBOOKS, "notebook")


@pytest.mark.parametrize("aggregated", [True, False])
def test_a_dead_group_is_unknown_not_empty(stranded, server, aggregated):
    server.aggregated_discovery = aggregated
    server.stale.add("kubeflow.org/v1")
    assert_incomplete_scan(stranded, WITHOUT_NOTEBOOKS, "notebook")


@pytest.mark.parametrize("aggregated", [True, False])
def test_a_dead_group_that_holds_nothing_is_ignored(stranded, server, aggregated):
    server.aggregated_discovery = aggregated
    server.add("metrics.k8s.io/v1beta1", "PodMetric")
    server.stale.add("metrics.k8s.io/v1beta1")
    assert_true_scan(stranded)


@pytest.mark.parametrize("answer", [
    HTML, Answer({}), Answer({"kind": "APIGroupList"}),
    failure(403, "Forbidden", "forbidden"), failure(401, "Unauthorized", "no"),
], ids=["html", "empty-object", "no-groups", "403", "401"])
def test_without_discovery_there_is_no_scan(stranded, server, answer):
    server.script("/apis", answer, forever=True)
    done = stranded.run("scan", "--db", "state.db", status=1)
    assert done.stderr.startswith("stranded: ") and done.stderr.count("\n") == 1
    assert not (stranded.home / "state.db").exists()


@pytest.mark.parametrize("earlier_scans", [0, 1])
def test_a_killed_scan_leaves_no_half_snapshot(stranded, server, earlier_scans):
    for _ in range(earlier_scans):
        assert_true_scan(stranded, "--db", "state.db")
    reached = threading.Event()

    def hang():
        reached.set()
        server.stopping.wait()

    server.script(PODS, Answer(ghost_pods("page-2")), Answer(before=hang))
    with stranded.start("scan", "--db", "state.db") as scan:
        reached.wait(60)
        scan.kill()
    assert reached.is_set() and scan.returncode == -signal.SIGKILL
    if earlier_scans:
        assert stranded.json("report", "--db", "state.db").states() == TRUTH

    report = assert_true_scan(stranded, "--db", "state.db")
    assert report.volume("ml/spare")["seenMounted"] is False
    assert len(stranded.json("history", "--db", "state.db")["snapshots"]) == earlier_scans + 1
    with contextlib.closing(sqlite3.connect(stranded.home / "state.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("source", ["in-cluster", "tokenFile"])
def test_a_rotated_token_is_picked_up_in_mid_scan(stranded, server, source):
    token = stranded.write("account/token", TOKEN)
    stranded.write("account/ca.crt", server.certificate[0].read_bytes())
    if source == "in-cluster":
        (stranded.home / ".kube/config").unlink()
        stranded.env.update(
            KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=str(server.server_port),
            STRANDED_SERVICE_ACCOUNT_DIR=str(token.parent))
    else:
        stranded.write(".kube/config", server.kubeconfig({"tokenFile": str(token)}))

    def rotate():
        server.token = "rotated"
        stranded.write("account/next", "rotated").replace(token)

    server.script(PODS, Answer(before=rotate))
    assert_true_scan(stranded)
    assert server.requests[-1].headers["Authorization"] == "Bearer rotated"


def test_no_token_is_sent_in_the_clear(stranded):
    with FakeServer() as plain:
        populate(plain)
        stranded.write(".kube/config", plain.kubeconfig())
        assert_true_scan(stranded)
    assert {request.headers["Authorization"] for request in plain.requests} == {None}


def slow_down(server):
    """Progress only shows once a scan has taken a while."""
    server.script(PODS, Answer(before=lambda: time.sleep(1.2)))


def test_a_terminal_shows_progress(stranded, server):
    slow_down(server)
    screen, terminal = pty.openpty()
    shown = b""
    with stranded.start("scan", "-o", "json", env={"TERM": "xterm"},
                        stdout=subprocess.PIPE, stderr=terminal) as scan:
        os.close(terminal)
        # Linux ends a terminal's output with EIO.
        with open(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while data := output.read(4096):
                shown += data
        result = scan.stdout.read()
    assert scan.returncode == 0
    assert b"pod" in shown.lower() and b"\r" in shown.replace(b"\r\n", b"")
    assert result.startswith(b"{") and b"\r" not in result


def test_a_pipe_shows_no_progress(stranded, server):
    slow_down(server)
    done = stranded.run("scan", env={"TERM": "xterm"})
    assert done.stderr == ""
    assert not {"\r", "\x1b"} & set(done.stdout)


def test_a_page_that_is_too_large_is_asked_for_again_with_fewer_items(tmp_path):
    stranded = Product(tmp_path, RELEASE)
    # As the server escapes 1.4 MB of "<".
    heavy = b'{"metadata":{"name":"r","namespace":"odd"},"spec":{"args":["%s"]}}' % (
        b"\\u003c" * 1_400_000)

    def page(version, kind, query):
        if kind != "ReplicaSet":
            return true_page(version, kind, query)
        start = int(query.get("continue", 0))
        end = min(start + int(query["limit"]), 13)
        head = json.dumps(list_of(version, kind, [], str(end) if end < 13 else ""))
        return Answer(head[:-2].encode() + b",".join([heavy] * (end - start)) + b"]}")

    with FakeServer() as server:
        true_page, server.page = server.page, page
        server.add("v1", "PersistentVolumeClaim", claim("spare"))
        stranded.write(".kube/config", server.kubeconfig())
        assert stranded.json("scan").states() == {"ml/spare": "orphan"}
    limits = [int(request.query["limit"]) for request in server.asked("/apis/apps/v1/replicasets")]
    assert limits[:4] == [500, 20, 1, 2]
