"""The manifests, the image and cronjob/ask together, on a real control plane.

The CronJob scans and cleans a whole cluster, so these tests have one to themselves.
"""

import json
import os
import queue
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from support import manifests
from support.api import ApiError
from support.cluster import Cluster, wait_for
from support.control_plane import ControlPlane
from support.deployment import Deployment, install_catalogue
from support.image import Image
from support.kubelet import Kubelet
from support.product import Report

PVC, PV = "PersistentVolumeClaim", "PersistentVolume"
AT_ONCE = {
    "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s", "delete": ["other"]},
    "scaleOuts": {"stuckAfter": "0s"},
}
OPTED_IN = {"stranded/clean": "enabled"}


@pytest.fixture(scope="module")
def plane(real_programs):
    with ControlPlane() as plane:
        yield plane


@pytest.fixture(scope="module")
def image(plane, tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"), EXTRA_CA=str(plane.ca))


@pytest.fixture(scope="module")
def site(plane, image, tmp_path_factory):
    cluster = Cluster(plane)
    cluster.uninstall("Render")
    install_catalogue(cluster.api)
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    cluster.api.patch("StorageClass", "immediate", metadata={"annotations": default})
    home = tmp_path_factory.mktemp("site")
    with Kubelet(plane, image, home) as kubelet:
        site = Deployment(cluster, kubelet, home)
        site.team = cluster.namespace()
        site.team.claim("forgotten", "5Gi")
        yield site


@pytest.fixture(scope="module")
def scanned(site):
    """For tests that need any stored result."""
    site.install("report", AT_ONCE)
    site.run()
    return site


def outcomes(site, ns):
    return {
        (a["action"], a["name"]): a["outcome"] for a in site.latest()["actions"]
        if a["namespace"] == ns.name
    }


def test_image_is_small_and_holds_one_program(image):
    files = [path for path in image.root.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 30e6
    programs = [p.name for p in files if p.stat().st_mode & 0o111 and ".so" not in p.name]
    assert (programs, image.config["User"]) == (["stranded"], "65532:65532")
    bundle = (image.root / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert bundle.count("BEGIN CERTIFICATE") > 50
    assert (image.root / "usr/share/doc/libc6/copyright").exists()
    assert (image.root / "usr/lib/locale/C.utf8/LC_CTYPE").exists()


def answer_with_loopback(server):
    """Answers each DNS question for an IPv4 address with 127.0.0.1, until an empty packet."""
    while (packet := server.recvfrom(512))[0]:
        query, sender = packet
        question = query[12:query.index(0, 12) + 5]
        count = int(question[-3] == 1)
        record = bytes.fromhex("c00c 0001 0001 00000000 0004 7f000001") * count
        header = query[:2] + bytes.fromhex(f"8180 0001 000{count} 0000 0000")
        server.sendto(header + question + record, sender)


def test_image_resolves_names_and_trusts_its_authorities(plane, image, tmp_path):
    root = image.unpack(tmp_path / "root")
    config = json.loads(plane.kubeconfig().read_text())
    server = f"https://kubernetes.default.svc:{urlsplit(plane.server).port}"
    config["clusters"][0]["cluster"] = {"server": server}
    (root / "kubeconfig").write_text(json.dumps(config))
    # resolv.conf cannot name a port, so the address is what sets this server apart.
    address = ("127.53.{}.{}".format(*divmod(os.getpid() % 65536, 256)), 53)
    (root / "etc/resolv.conf").write_text(f"nameserver {address[0]}\n")
    with socket.socket(type=socket.SOCK_DGRAM) as dns:
        dns.bind(address)
        thread = threading.Thread(target=answer_with_loopback, args=(dns,), daemon=True)
        thread.start()
        done = image.run(root, ["restore", "--kubeconfig=/kubeconfig"])
        dns.sendto(b"", address)
        thread.join()
    assert done.returncode == 0, done.stdout


def test_scheduled_job_scans_everything_and_can_only_read(site):
    site.install("report")
    wait_for(lambda: site.ns.get("ServiceAccount", "default"))
    with pytest.raises(ApiError, match="violates PodSecurity.*restricted"):
        site.ns.create("Pod", "lax", spec=site.team.pod_spec())
    # With a run overdue, the controller need not wait for the quarter of an hour.
    site.ns.patch("CronJob", "stranded/status", status={"lastScheduleTime": "2020-01-01T00:00:00Z"})
    job = wait_for(lambda: site.ns.get("CronJob", "stranded")["status"].get("active"))[0]["name"]
    log = site.run(job)
    site.kubectl("wait", "-n", "stranded", "--for=condition=complete", f"job/{job}")
    assert site.kubectl("logs", "-n", "stranded", f"job/{job}") == log

    report = Report(site.latest())
    assert (report["snapshot"]["complete"], report["snapshot"]["errors"]) == (True, [])
    assert report.volume("stranded/stranded")["state"] in ("in-use", "protected")
    assert report.volume(site.team / "forgotten")
    assert {request["verb"] for request in site.requests} == {"get", "list"}
    assert {
        ("list", r["objectRef"].get("apiGroup", ""), r["objectRef"]["resource"])
        for r in site.requests if "objectRef" in r
    } == manifests.grants(manifests.kustomize("report")) - {("list", "", "nodes")}
    assert not site.may("list", "secrets") and not site.may("delete", "persistentvolumeclaims")


def test_roles_are_exactly_what_doctor_asks_for(site):
    site.install("apply")
    diagnosis = json.loads(site.ask("doctor", "-o", "json").stdout)
    assert diagnosis["user"] == site.user
    assert {check["status"] for check in diagnosis["checks"]} == {"ok"}
    asked = {(p["verb"], p["group"], p["resource"]) for p in diagnosis["permissions"]}
    assert asked == manifests.grants(manifests.kustomize("apply"))

    site.install("report")
    diagnosis = json.loads(site.ask("doctor", "-o", "json").stdout)
    assert {(p["purpose"], p["allowed"]) for p in diagnosis["permissions"]} == {
        ("scan", True), ("clean", False),
    }


@pytest.mark.slow
def test_dry_run_plans_and_apply_warns_deletes_reverts_restores_and_purges(site):
    ns = site.cluster.namespace(labels=OPTED_IN)
    volumes = {name: ns.claim(name)["spec"]["volumeName"] for name in ("junk", "wanted")}
    ns.stateful_set("db", 1, None, ns.pod_spec(cpu="3"))
    ns.wait_ready("db", 1)
    site.install("dry-run", AT_ONCE)
    site.run()
    ns.scale("db", 2)
    ns.wait_unschedulable("db-1", "Insufficient cpu")
    wait_for(lambda: ns.get("StatefulSet", "db")["status"]["replicas"] == 2)
    steps = [("revert-scale-out", "db")]
    steps += [(action, name) for action in ("warn-volume", "delete-volume") for name in volumes]
    site.run()
    assert outcomes(site, ns) == dict.fromkeys(steps, "planned")
    assert {request["verb"] for request in site.requests} == {"get", "list"}
    assert json.loads(site.ask("report", "-o", "json").stdout) == site.latest()

    site.install("apply", AT_ONCE)
    log = site.run()
    assert outcomes(site, ns) == dict.fromkeys(steps, "done")
    assert all(word in log for word in ("delete-volume", ns / "junk", "revert-scale-out"))
    assert ns.get("StatefulSet", "db")["spec"]["replicas"] == 1
    assert {"DeletionScheduled", "ClaimDeleted", "ScaleOutReverted"} <= {
        event["reason"] for event in ns.list("Event")
    }
    for volume in volumes.values():
        wait_for(lambda: ns.api.get(PV, volume)["status"]["phase"] == "Released")

    site.ask("restore", ns / "wanted")
    assert ns.get(PVC, "wanted")["spec"]["volumeName"] == volumes["wanted"]
    site.install("apply", {**AT_ONCE, "volumes": {**AT_ONCE["volumes"], "quarantine": "0s"}})
    site.run()
    site.run()
    ns.wait(lambda: not ns.api.get(PV, volumes["junk"]))
    assert ns.get(PVC, "wanted") and site.team.get(PVC, "forgotten")


def test_platform_without_its_rule_fails_the_job(site):
    render = {"name": "Studio", "group": "studio.example.com", "kind": "Render",
              "claims": [{"path": "spec.claim"}]}
    site.install("report", {"platforms": [render]})
    site.cluster.install("Render", "studio.example.com/v1")
    log = site.run(status=3)
    site.cluster.uninstall("Render")
    assert "renders" in log and not site.latest()["snapshot"]["complete"]


def test_webhook_url_comes_from_the_secret(site):
    posts = queue.Queue()

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put((self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(200)
            self.end_headers()

    site.team.claim("news")
    site.install("report", {**AT_ONCE, "notify": {"webhookUrlFile": "/etc/stranded-webhook/url"}})
    with HTTPServer(("127.0.0.1", 0), Chat) as chat:
        threading.Thread(target=chat.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{chat.server_port}/hooks/private"
        site.ns.create("Secret", "stranded-webhook", stringData={"url": url})
        log = site.run()
        chat.shutdown()
    path, text = posts.get_nowait()
    assert path == "/hooks/private" and "news" in text and "private" not in log


def test_ask_fetches_the_page_and_answers_from_the_database(scanned):
    saved = scanned.kubelet.storage("stranded", "stranded") / "reports/latest.html"
    page = scanned.ask("report")
    assert (page.stdout, page.stderr) == (saved.read_text(), "")
    # A log loses the CR of each CRLF, which would count as a cut.
    assert scanned.ask("report", "-o", "csv").stdout == saved.with_suffix(".csv").read_text()
    claim = scanned.team / "forgotten"
    explained = scanned.ask("explain", claim).stdout
    assert claim in explained and "orphan" in explained
    (snapshot,) = json.loads(scanned.ask("history", "--limit", "1", "-ojson").stdout)["snapshots"]
    assert snapshot["id"] == scanned.latest()["snapshot"]["id"]
    older = scanned.ask("report", "--snapshot=1", "-o", "json").stdout
    assert json.loads(older)["snapshot"]["id"] == 1


def test_ask_forecasts_diagnoses_and_checks_a_file(scanned):
    assert "THE NEXT 30 DAYS" in scanned.ask("forecast", "--days", "30").stdout
    assert "forgotten" in scanned.ask("why", "-n", scanned.team.name, "pvc/forgotten").stdout
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "new"},
           "spec": {**scanned.team.pod_spec(), "priorityClassName": "absent"}}
    (scanned.home / "pod.json").write_text(json.dumps(pod))
    answer = scanned.ask("check", "-n", scanned.team.name, "-f", "pod.json", status=4)
    assert "absent" in answer.stdout


@pytest.mark.slow
def test_ask_delivers_a_large_report_whole_or_fails(scanned):
    folder = scanned.kubelet.storage("stranded", "stranded")
    large = "".join(f"line {number}\n" for number in range(1_000_000))
    (folder / "reports/latest.md").write_text(large)
    assert scanned.ask("report", "-o", "markdown", pods=3).stdout == large
    assert not (folder / "answer").exists()
    for log in "the end of a report", "stranded-answer {name} 100\nits start":
        done = scanned.ask("report", status=1, kubelet=lambda pod: scanned.kubelet.finish(
            pod, 0, log.format(**pod["metadata"])))
        assert done.stdout == "" and "log" in done.stderr


def test_ask_makes_a_plan_and_applies_it(site):
    ns = site.cluster.namespace(labels=OPTED_IN)
    ns.claim("reviewed")
    site.install("apply", AT_ONCE)
    plan = site.ask("clean", "-n", ns.name, "-o", "json").stdout
    # More than one ConfigMap holds.
    (site.home / "plan.json").write_text(plan.replace("{", "{" + " " * 1_100_000, 1))
    ns.claim("later")
    site.ask("clean", "--apply", "--plan", "plan.json")
    assert ns.get(PVC, "later") and "deletionTimestamp" not in ns.get(PVC, "later")["metadata"]
    ns.wait_gone(PVC, "reviewed")
    (site.home / "names.txt").write_text(ns / "later", encoding="utf-16")
    site.ask("clean", "--apply", "-f", "names.txt")
    ns.wait_gone(PVC, "later")
    assert not [item for item in site.ns.list("ConfigMap") if "-ask-" in item["metadata"]["name"]]


def test_ask_keeps_arguments_as_text_and_errors_out_of_the_output(scanned):
    words = ['a "b" \\n\\', "$(HOME) $$ `id` *", "", "'], é %s"]
    done = scanned.ask("explain", *words, status=2)
    assert scanned.process.args[-len(words):] == words
    assert (done.stdout, done.stderr) == ("", scanned.process.stdout)


def test_ask_says_why_there_is_no_answer_and_removes_its_pod(scanned):
    site, kubelet = scanned, scanned.kubelet
    for fate, status, words in [
        (lambda pod: kubelet.report(pod, "Pending", waiting={"reason": "ImagePullBackOff"}),
         1, "could not start: ImagePullBackOff"),
        (lambda pod: kubelet.finish(pod, 137, "<html>", "OOMKilled"), 137, "OOMKilled"),
        (lambda pod: site.script.terminate(), 130, ""),
    ]:
        done = site.ask("report", status=status, kubelet=fate)
        assert done.stdout == "" and words in done.stderr
    for option, words in [("--cronjob=absent", "stranded/absent"), ("--timeout=1", "no answer")]:
        with site.start_asking(option, "report") as script:
            assert words in script.communicate()[1] and script.returncode == 1
    assert not [
        pod for pod in site.ns.list("Pod")
        if "-ask-" in pod["metadata"]["name"] and "deletionTimestamp" not in pod["metadata"]
    ]


def test_chart_installs_and_changes_its_mode(site):
    restricted = {f"pod-security.kubernetes.io/{key}": "restricted" for key in ("enforce", "warn")}
    site.cluster.api.create("Namespace", "ops", metadata={"labels": restricted})
    release = Deployment(site.cluster, site.kubelet, site.home, "ops", "audit")
    ns = site.cluster.namespace(labels=OPTED_IN)
    ns.claim("junk")
    policy = {**AT_ONCE, "namespaces": {"include": [ns.name]}}
    for mode, values, outcome in [
        ("report", {}, None),
        ("dry-run", {"policy": policy}, "planned"),
        ("apply", {"policy": policy}, "done"),
        ("report", {}, None),
    ]:
        done = manifests.helm(
            site.home, "upgrade", "--install", f"--kubeconfig={site.kubeconfig}", "-n", "ops",
            "audit", mode=mode, **values,
        )
        assert (done.returncode, done.stderr) == (0, "")
        release.await_rights(mode)
        release.run()
        assert outcomes(release, ns).get(("delete-volume", "junk")) == outcome
    options = ("--kubeconfig", site.kubeconfig, "--context=test", "-n", "ops", "--cronjob=audit")
    assert ns / "junk" in release.ask(*options, "history").stdout


def test_one_step_lets_the_job_search_an_operator_that_it_does_not_know(site):
    site.cluster.install("Render", "studio.example.com/v1")
    site.install("report")
    assert not site.may("list", "renders.studio.example.com")
    rules = site.home / "search.yaml"
    rules.write_text(site.ask("doctor", "--rbac", "scan").stdout)
    site.kubectl("apply", "-f", rules)
    wait_for(lambda: site.may("list", "renders.studio.example.com"))
    assert not site.may("list", "secrets")
