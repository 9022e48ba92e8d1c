"""The Prometheus format and the alert rules, with promtool and a real Pushgateway."""

import http.client
import json
import re
import subprocess
from contextlib import closing, suppress

import pytest

from support.chat import Chat
from support.cluster import wait_for
from support.control_plane import free_ports
from support.debian import debian_program
from support.objects import FIRST_SCAN, GIB, claim, scan, scan_arguments, stuck_set
from support.product import ROOT
from support.samples import CLAIMS, DB, DEFUSED, HOSTILE, PRICES, stored, story, without_pods

ALERTS = ROOT / "reports/alerts.yaml"


@pytest.fixture(scope="module")
def promtool():
    program = debian_program("promtool", "promtool", "prometheus")

    def run(*arguments, text=""):
        done = subprocess.run([program, *arguments], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


class Gateway:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def text(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as link, suppress(OSError):
            link.request("GET", "/metrics")
            return link.getresponse().read().decode()


@pytest.fixture
def gateway():
    program = debian_program("prometheus-pushgateway", "prometheus-pushgateway")
    gateway = Gateway(*free_ports(1))
    flags = [f"--web.listen-address=127.0.0.1:{gateway.port}", "--persistence.file="]
    with subprocess.Popen([program, *flags]) as process:
        try:
            wait_for(gateway.text)
            yield gateway
        finally:
            process.kill()


def series(text, metric, *keys):
    """The metric's values, by those of its labels."""
    found = {}
    for labels, value in re.findall(rf"^stranded_{metric}({{.*}})? (\S+)$", text, re.MULTILINE):
        labels = dict(re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels))
        found[" ".join(re.sub(r"\\(.)", r"\1", labels.get(key, "")) for key in keys)] = float(value)
    return found


def test_the_alert_rules_pass_their_unit_tests(promtool):
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", ROOT / "tests/report/alerts_test.yaml")


def test_the_metrics_hold_the_result(stranded, promtool):
    story(stranded)
    text = stored(stranded, "prometheus")
    promtool("check", "metrics", text=text)
    start = FIRST_SCAN.timestamp()
    assert series(text, "scan_complete") == {"": 1}
    assert series(text, "scan_timestamp_seconds") == {"": start + 86400}
    assert series(text, "volume_bytes", "namespace", "state", "class") == {
        "db in-use statefulset": 2 * GIB, "ml orphan other": 2 * GIB,
        "ml orphan workspace": 10 * GIB, "web in-use other": 9 * GIB, "web orphan other": 100 * GIB,
    }
    assert series(text, "volumes", "namespace", "state")["db in-use"] == 2
    assert series(text, "volume_monthly_cost", "namespace", "state")["web orphan"] == 10
    assert series(text, "findings", "namespace", "rule") == {
        "db stuck-scale-out": 1, "ml orphan-volume": 2, "web orphan-volume": 1,
    }
    assert series(text, "finding_since_timestamp_seconds", "namespace", "name", "cause") == {
        "db pg insufficient-resources": start - 86400,
    }


def test_the_metrics_count_a_plan(stranded, promtool):
    _, *source = scan_arguments(stranded, *CLAIMS)
    text = stranded.run("clean", *source, "-o", "prometheus").stdout
    promtool("check", "metrics", text=text)
    assert series(text, "actions", "action", "outcome") == {"delete-volume skipped": 3}


def test_a_pushgateway_takes_the_push_and_drops_what_is_gone(stranded, gateway):
    policy = {**PRICES, "notify": {"pushgateway": gateway.url + "/"}}
    scan(stranded, *CLAIMS, *stuck_set("db/pg"), policy=policy)
    since = "finding_since_timestamp_seconds"
    assert list(series(gateway.text(), since, "job", "name")) == ["stranded pg"]
    assert series(gateway.text(), "findings", "namespace") == {"db": 1, "ml": 2, "web": 1}

    scan(stranded, *CLAIMS[2:], on=1, policy=policy)
    assert series(gateway.text(), since) == {}
    assert series(gateway.text(), "findings", "namespace") == {"web": 1}

    stranded.run("report", *DB, "--snapshot", 1, "--config", "policy.yaml")
    assert series(gateway.text(), since) == {}, "an old result is not pushed"
    stranded.run(*without_pods(stranded, *CLAIMS, on=2, policy=policy), *DB, status=3)
    assert series(gateway.text(), "scan_complete") == {"": 0}


def test_each_scope_and_each_named_group_keeps_its_own_series(stranded, gateway):
    scan(stranded, *CLAIMS, policy={"notify": {"pushgateway": gateway.url}})
    scan(stranded, *CLAIMS, policy={"notify": {"pushgateway": gateway.url}}, flags=["-n", "ml"])
    scan(stranded, *CLAIMS[2:], policy={"notify": {"pushgateway": f"{gateway.url}/metrics/job/b"}})
    assert set(series(gateway.text(), "findings", "job", "scope", "namespace")) == {
        "stranded  ml", "stranded  web", "stranded ml ml", "b  web",
    }


def test_the_rules_ask_only_for_metrics_that_are_pushed(stranded, gateway):
    with Chat() as chat:
        chat.statuses = [500]
        policy = {"notify": {"pushgateway": gateway.url, **chat.settings(stranded)}}
        for failed in 1, 0:
            scan(stranded, *CLAIMS, *stuck_set("db/pg"), policy=policy)
            assert series(gateway.text(), "webhook_failed") == {"": failed}
    asked = set(re.findall(r"\bstranded_(\w+)", ALERTS.read_text()))
    assert asked and [metric for metric in asked if not series(gateway.text(), metric)] == []


def test_hostile_text_stays_in_its_label(stranded, gateway, promtool):
    name = HOSTILE.replace("/", "")
    scan(stranded, *stuck_set(f"db/{name}"), policy={"notify": {"pushgateway": gateway.url}})
    promtool("check", "metrics", text=stored(stranded, "prometheus"))
    pushed = series(gateway.text(), "finding_since_timestamp_seconds", "name")
    assert list(pushed) == [DEFUSED.replace("/", "")]


def test_a_refused_push_is_reported_without_its_password(stranded, gateway):
    url = gateway.url.replace("//", "//user:hunter2@") + "/wrong"
    call = scan_arguments(stranded, *CLAIMS, policy={"notify": {"pushgateway": url}})
    done = stranded.run(*call, *DB, "-o", "json")
    for text in done.stdout, done.stderr:
        assert "Pushgateway did not get the metrics" in text and "HTTP 404" in text
        assert "hunter2" not in text
    assert b"hunter2" not in (stranded.home / "state.db").read_bytes()


def test_the_cluster_label_is_off_by_default_and_has_a_group_of_its_own(stranded, gateway):
    for cluster in {"name": "old"}, *({"name": n, "metricLabel": True} for n in ("a/1", "b")):
        scan(stranded, *CLAIMS, policy={"cluster": cluster, "notify": {"pushgateway": gateway.url}})
    assert set(series(gateway.text(), "scan_complete", "cluster")) == {"", "a/1", "b"}


@pytest.mark.parametrize("names, chosen, share", [("a", ".*", 1), ("ab", ".*", 2), ("ab", "b", 1)])
def test_each_query_of_the_dashboard_has_an_answer(stranded, promtool, names, chosen, share):
    samples = []
    for name in names:
        _, *source = scan_arguments(
            stranded, *CLAIMS, *stuck_set("db/pg"), claim("ml/spare", "0", bound=False), policy={
                "cluster": {"name": name, "metricLabel": len(names) > 1},
                "volumes": {**PRICES["volumes"], "neverBoundGrace": "0s", "delete": ["other"]},
                "clean": {"namespaces": ["ml"]}})
        text = stranded.run("clean", *source, "-o", "prometheus").stdout
        promtool("check", "metrics", text=text)
        samples += [line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    panels = json.loads((ROOT / "reports/dashboard.json").read_text())["panels"]
    queries = [panel["targets"][0]["expr"].replace("$cluster", chosen) for panel in panels]
    answers = {f"count({query}) > bool 0": 1 for query in queries}
    answers[f"sum({queries[2]})"] = share * 112 * GIB
    promtool("test", "rules", stranded.write("dashboard.json", {"tests": [{
        "interval": "1m",
        "input_series": [{"series": name, "values": value} for name, value in samples],
        "promql_expr_test": [{"expr": query, "exp_samples": [{"labels": "{}", "value": value}]}
                             for query, value in answers.items()],
    }]}))
