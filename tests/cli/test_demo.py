"""`make demo` shows what the README promises."""

import subprocess

from support.product import ROOT


def run_demo(stranded):
    done = subprocess.run(
        ["docs/demo/run", stranded.program, stranded.home / "demo.db"],
        cwd=ROOT, env=stranded.env, capture_output=True, text=True, timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def outputs(stranded):
    """What each command printed, as one line."""
    _, *parts = run_demo(stranded).split("\n$ ")
    return [" ".join(part.partition("\n")[2].split()) for part in parts]


def test_demo_prints_the_orphan_the_stopped_notebook_and_the_stuck_set(stranded):
    scan, orphan, stopped, _ = outputs(stranded)
    for text in ("200", "churn-workspace", "orders", "Insufficient cpu"):
        assert text in scan
    for text in ("orphan", "Notebook churn", "user1@example.com"):
        assert text in orphan
    for text in ("held", "Notebook thesis", "stopped"):
        assert text in stopped


def test_demo_plans_the_revert_and_holds_the_young_orphan_back(stranded):
    planned, held = outputs(stranded)[-1].split("SKIPPED")
    assert "Dry run: 1 action planned" in planned and "revert-scale-out shop/orders" in planned
    for text in ("delete-volume research/churn-workspace", "grace", "2026-03-16"):
        assert text in held
    assert "thesis" not in planned + held


def test_demo_stores_the_right_verdicts(stranded):
    run_demo(stranded)
    report = stranded.json("report", "--db", "demo.db")

    orphan = report.volume("research/churn-workspace")
    assert (orphan["state"], orphan["class"]) == ("orphan", "workspace")
    assert orphan["dueAt"] == "2026-03-16T15:00:00Z"
    assert round(orphan["monthlyCost"], 2) == 34
    assert report.volume("research/thesis-workspace")["state"] == "held"
    (stuck,) = report.findings("stuck-scale-out", name="orders", cause="insufficient-resources")
    assert stuck["details"]["revertTo"] == 2
    assert len(report["findings"]) == 2


def test_demo_can_be_run_again(stranded):
    assert run_demo(stranded) == run_demo(stranded)


def test_the_readme_quotes_the_demo(stranded):
    quoted = (ROOT / "README.md").read_text().partition("```text\n")[2].partition("```")[0]
    scan = outputs(stranded)[0]
    assert quoted and all(" ".join(line.split()) in scan for line in quoted.splitlines())
