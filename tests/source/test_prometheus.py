"""Real use, from a real Prometheus."""

import subprocess
import time
import urllib.request

import pytest

from support.cluster import wait_for
from support.control_plane import free_ports
from support.objects import GIB, claim, cluster, namespace, notebook, pod

NOW = int(time.time()) // 3600 * 3600 - 1800
HOUR, DAY = 3600, 86400
# Name: hours ago, GiB used, GiB of capacity. Each PVC has 100 GiB.
MEASURED = {"roomy": (0, 5, 98), "full": (0, 97, 98), "nfs": (0, 9000, 9001),
            "brief": (73.2, 7, 98), "fresh": (0.2, 6, 98), "reborn": (200, 8, 98),
            "moved": (0, 50, 98)}


def at(seconds):
    return time.strftime("%FT%TZ", time.gmtime(seconds))


def samples():
    def series(metric, value, ago, **labels):
        words = ",".join(f'{key}="{text}"' for key, text in {"cluster": "a", **labels}.items())
        return [f"{metric}{{{words}}} {value} {NOW - int(ago * HOUR) - back}" for back in (120, 60)]

    for place, metric in enumerate(["used", "capacity"]):
        for name, (ago, *figures) in MEASURED.items():
            space = ({"namespace": "monitoring", "exported_namespace": "ml"} if name == "moved"
                     else {"namespace": "ml"})
            yield from series(f"kubelet_volume_stats_{metric}_bytes", figures[place] * GIB, ago,
                              persistentvolumeclaim=name, **space)
        yield from series(f"kubelet_volume_stats_{metric}_bytes", GIB, 0, cluster="b",
                          namespace="ml", persistentvolumeclaim="silent")
    for name in "local", "silent":
        yield from series("kube_pod_spec_volumes_persistentvolumeclaims_info", 1, 24,
                          namespace="ml", pod=name, persistentvolumeclaim=name)
    for name in "local", "silent":
        yield from series("kube_pod_status_phase", int(name == "local"), 24, namespace="ml",
                          pod=name, phase="Running")


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    (folder / "samples").write_text("\n".join([*samples(), "# EOF\n"]))
    (folder / "prometheus.yml").write_text("{}")
    subprocess.run("promtool tsdb create-blocks-from openmetrics samples data".split(), cwd=folder,
                   check=True, capture_output=True)
    address = f"127.0.0.1:{free_ports(1)[0]}"

    def is_ready():
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return direct.open(f"http://{address}/-/ready").status == 200
        except OSError:
            return False

    with subprocess.Popen(["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                           f"--web.listen-address={address}"], cwd=folder,
                          stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(is_ready)
            yield f"http://{address}/"
        finally:
            server.kill()


def run(stranded, url, *words, now=NOW):
    claims = [claim(f"ml/{name}", "100Gi",
                    creationTimestamp=at(NOW - (2 if name == "reborn" else 99) * DAY))
              for name in [*MEASURED, "local", "silent"]]
    stranded.write("dump.json", cluster(
        namespace("ml", labels={"stranded/clean": "enabled"}), *claims, notebook("ml/lab", "full"),
        pod("ml/app", "roomy", "nfs", "moved", "full")))
    stranded.write("policy.yaml", {"volumes": {"delete": ["other"]}, "prometheus": {
        "url": url, "selector": 'cluster="a"', "headers": {"X-Scope-OrgID": "tenant-secret"},
        "tokenFile": str(stranded.write("token", "token-secret\n"))}})
    return stranded.json(*words, "--from", "dump.json", "--now", at(now), "--config", "policy.yaml",
                         "--db", "state.db")


def test_the_first_scan_knows_bytes_and_last_use(stranded, prometheus):
    report = run(stranded, prometheus, "scan")
    assert {v["name"]: v["usedBytes"] // GIB for v in report["volumes"] if v["usedBytes"]} == {
        "roomy": 5, "full": 97, "brief": 7, "fresh": 6, "moved": 50}
    assert {v["name"]: v["lastUsedAt"] for v in report["volumes"] if v["state"] == "orphan"} == {
        "brief": at(NOW - 73 * HOUR + 1800), "local": at(NOW - DAY + 1800), "fresh": at(NOW),
        "reborn": None, "silent": None}
    assert [f["name"] for f in report.findings("oversized-volume")] == ["roomy"]
    assert report["summary"]["storage"]["oversized"]["bytes"] == 95 * GIB
    assert [f["name"] for f in report.findings("full-volume")] == ["full"]
    assert b"-secret" not in (stranded.home / "state.db").read_bytes()
    assert run(stranded, prometheus, "why", "-n", "ml", "notebook/lab").findings("full-volume")


def test_a_mount_between_two_scans_starts_the_grace_over(stranded, prometheus):
    run(stranded, prometheus, "scan", now=NOW - 5 * HOUR)
    report = run(stranded, prometheus, "scan")
    assert [report.volume(f"ml/{name}")["idleSeconds"] for name in ("fresh", "silent")] == [
        0, 5 * HOUR]


def test_deletions_wait_while_it_does_not_answer(stranded, prometheus):
    report = run(stranded, prometheus + "nothing", "scan")
    assert {(v["dueAt"], v["heldBy"]) for v in report["volumes"] if v["state"] == "orphan"} == {
        (None, "unsearched")}
    assert any("Prometheus does not answer" in note for note in report["snapshot"]["notes"])
