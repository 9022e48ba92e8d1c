"""A person's decision, with notice."""

import pytest

from support.clock import clock_at
from support.cluster import wait_for
from support.objects import day
from support.site import CLAIM
from support.stage import annotations

ADA, BOB = "ada@example.com", "bob@example.com"
WARN, DELETE = "warn-volume", "delete-volume"


def stopped(ns, name, home, creator=ADA):
    ns.notebook(name, home, **{"kubeflow-resource-stopped": day(-400),
                               "notebooks.kubeflow.org/creator": creator})


@pytest.fixture
def home(job, ns):
    job.opt_in(False)
    volume = ns.claim("home")["spec"]["volumeName"]
    stopped(ns, "lab", "home")
    return volume


def retire(job, *words, **options):
    return job.run("retire", "--apply", *words, db="laptop.db", **options)


@pytest.mark.parametrize("words", ["pvc/home", "notebook/lab", "ns/NS", "-f list", "--contacts who",
                                   "-f report.csv"])
def test_any_later_run_carries_it_out(job, ns, home, words):
    job.stranded.write("list", ns / "home\n")
    job.stranded.write(
        "who", "\ufeff# leavers\r\nmailto:Ada@Example.com # left\r\n\r\nnobody@example.com\r\n")
    job.stranded.write("report.csv", job.stranded.run(
        "scan", "-n", ns.name, "-o", "csv", "--db", "laptop.db", env=clock_at(job.now)).stdout)
    words = words.replace("NS", ns.name).split()
    assert job.run("retire", *words)["actions"][0]["outcome"] == "planned"
    assert "stranded/retired" not in annotations(ns.get(CLAIM, "home"))
    report = retire(job, *words)
    (action,) = report["actions"]
    assert report.volume(ns / "home")["dueAt"] == action["dueAt"]
    assert (action["action"], action["outcome"]) == (WARN, "done")
    assert job.run(days=13.9, delete=[]).volume(ns / "home")["dueAt"] == action["dueAt"]
    assert job.days_until(DELETE, delete=[], db="other.db") == 1 and ns.get("Notebook", "lab")
    job.wait_released(home)
    assert job.days_until("purge-volume", delete=[]) in (7, 8)


def test_the_owner_is_mailed_even_if_the_laptop_cannot(job, ns, home, mailbox):
    retire(job, "pvc/home", "--notice", "5d", sections={"notify": {}})
    job.run()
    assert "retired" in mailbox.take()[ADA] and job.days_until(DELETE) == 5


@pytest.mark.parametrize("event", ["pod", "started", "stopped again", "kept", "unmarked"])
def test_any_use_cancels_it(job, ns, home, event):
    retire(job, "notebook/lab")
    if event == "pod":
        ns.create("Pod", "app", spec=ns.pod_spec("home"))
        job.run("scan", days=1)
        ns.delete("Pod", "app")
    elif event in ("kept", "unmarked"):
        ns.patch(CLAIM, "home", metadata={"annotations": {
            "stranded/keep": "true"} if event == "kept" else {"stranded/delete-after": None}})
    else:
        job.now += 86400
        date = None if event == "started" else job.run("scan")["snapshot"]["takenAt"]
        ns.patch("Notebook", "lab", metadata={"annotations": {"kubeflow-resource-stopped": date}})
    assert job.does(days=15) == ["unwarn-volume"] and job.does(days=15, db="new.db") == []
    assert "stranded/retired" not in annotations(ns.get(CLAIM, "home"))


def test_what_it_never_overrides(job, ns, home):
    for name in "shared", "running", "starting":
        ns.claim(name)
    ns.claim("kept", annotations={"stranded/keep": "true"})
    ns.claim("helm", annotations={"helm.sh/resource-policy": "keep"})
    stopped(ns, "mine", "shared")
    stopped(ns, "theirs", "shared", BOB)
    ns.notebook("starting", "starting")
    ns.create("Pod", "app", spec=ns.pod_spec("running"))
    report = retire(job, f"ns/{ns.name}")
    reasons = {a["name"]: a["reason"] for a in report["actions"] if a["heldBy"]}
    for name, text in {"shared": BOB, "running": "in-use", "starting": "not all of its holders",
                       "kept": "stranded/keep", "helm": "resource-policy"}.items():
        assert text in reasons.pop(name)
    assert not reasons and "do not delete namespace" in report["snapshot"]["notes"][-1]


def test_it_says_when_the_namespace_can_go(job, ns, home):
    date = retire(job, f"ns/{ns.name}")["actions"][0]["dueAt"]
    again = retire(job, f"ns/{ns.name}", "--notice", "1d")
    assert "retired already" in again["actions"][0]["reason"]
    assert f"safely be deleted after {date}" in again["snapshot"]["notes"][-1]


def test_a_copy_of_the_mark_retires_nothing(job, ns, home):
    retire(job, "pvc/home")
    ns.claim("copy", annotations={key: value for key, value in annotations(
        ns.get(CLAIM, "home")).items() if key.startswith("stranded/")})
    job.run(days=15)
    assert ns.get(CLAIM, "copy") and job.run().volume(ns / "copy")["stage"] == "unused"


@pytest.mark.parametrize("words, status", [
    ("", 2), ("home", 2), ("--contacts empty", 2), ("--contacts two", 2), ("notebook/none", 1)])
def test_a_call_that_names_nothing_changes_nothing(job, ns, words, status):
    ns.claim("orphan")
    job.stranded.write("empty", "# none\n")
    job.stranded.write("two", f"{ADA}, {BOB}\n")
    job.stranded.run("retire", "--apply", "-n", ns.name, *words.split(), status=status)
    assert "stranded/delete-after" not in annotations(ns.get(CLAIM, "orphan"))


def test_a_workload_that_was_woken_between_scans_cancels_it(job, ns):
    job.opt_in(False)
    ns.claim("data")
    ns.create("Deployment", "app", spec={
        "replicas": 0, "selector": {"matchLabels": {"app": "a"}},
        "template": {"metadata": {"labels": {"app": "a"}}, "spec": ns.pod_spec("data")}})
    wait_for(lambda: ns.get("Deployment", "app").get("status", {}).get("conditions"))
    job.run("retire", "--apply", "deploy/app", "--notice", "3d")
    ns.patch("Deployment", "app", spec={"replicas": 1})
    ns.patch("Deployment", "app", spec={"replicas": 0})
    ns.wait(lambda: not ns.list("Pod"))
    assert job.days_until(DELETE, limit=5) is None


def test_a_held_row_lapses_with_a_later_use(job, ns, home):
    report = job.stranded.run("scan", "-n", ns.name, "-o", "csv", env=clock_at(job.now)).stdout
    ns.patch("Notebook", "lab", metadata={"annotations": {"kubeflow-resource-stopped": day(-1)}})
    job.stranded.write("report.csv", report)
    assert "review it again" in job.run("retire", "-f", "report.csv")["actions"][0]["reason"]


def test_a_new_contact_cancels_it(job, ns, home):
    retire(job, "notebook/lab", "--notice", "3d")
    job.run()
    ns.patch(CLAIM, "home", metadata={"annotations": {"stranded/contact": BOB}})
    assert job.days_until(DELETE, limit=5) is None
