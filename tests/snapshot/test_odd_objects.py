"""No tenant's object stops the scan, costs it much, or makes a claim look unheld."""

import pytest

from support.objects import GIB, claim, notebook, pod, scan, stuck_set
from support.odd import CASES, CONTROLS, workspaces
from support.product import capped
from support.samples import DB
from support.shapes import AT_ONCE, bound

NEIGHBOURS = [claim("ml/used"), pod("ml/web", "used"), claim("ml/home"), notebook("ml/lab", "home"),
              *bound("ml/spare", "5Gi"), *stuck_set("ml/pg")]
WANTED = claim("odd/wanted")
UNREADABLE = {"spec-is-a-list", "volumes-is-a-mapping", "claim-name-is-a-number", "nested-900"}


def of_neighbours(report):
    return [[entry for entry in report[key] if entry["namespace"] == "ml"]
            for key in ("volumes", "findings")]


@pytest.mark.parametrize("case", [pytest.param(case, marks=[pytest.mark.slow] * (number % 2))
                                  for number, case in enumerate(CASES)])
def test_the_neighbours_are_judged_as_without_it(stranded, tmp_path, case):
    objects = [*NEIGHBOURS, WANTED, *CASES[case]()]
    # The CronJob's limit is 256 MiB. Sanitizers cannot run under such a cap, so both builds run.
    release = capped(tmp_path / "release", 192 if case == "many-values" else 64)
    report = scan(release, *objects, flags=["--report-dir", "out"])
    assert scan(stranded, *objects)["volumes"] == report["volumes"]
    assert of_neighbours(report) == of_neighbours(scan(capped(tmp_path / "alone", 64), *NEIGHBOURS))
    assert report["snapshot"]["complete"]
    allowed = {"unknown"} if case in UNREADABLE else {"in-use", "held"}
    assert report.volume("odd/wanted")["state"] in allowed
    assert 5 * GIB <= report["summary"]["strandedBytes"] < 2**63

    assert (stranded.home / "state.db").stat().st_size < 2 << 20
    plan = release.json("clean", "--from", "dump.json", "-n", "ml", "-n", "odd", "--config",
                        release.write("policy.yaml", AT_ONCE))["actions"]
    assert ("spare", "planned") in [(action["name"], action["outcome"]) for action in plan]

    table = stranded.run("report", *DB).stdout
    assert "ml/spare" in table and not set(table) & set(CONTROLS) - set("ab[2J\n")


def test_a_template_of_too_many_claims_leaves_the_rest_unknown(stranded):
    volumes = [{"persistentVolumeClaimName": f"c{number}"} for number in range(201)]
    report = scan(stranded, claim("odd/c199"), claim("odd/c200"),
                  *workspaces(1, "a", [], defaultVolumes=volumes))
    assert report.states() == {"odd/c199": "held", "odd/c200": "unknown"}
    assert "more than 200 claims" in report.volume("odd/c200")["reason"]


def test_a_costly_pattern_spares_the_cheap_one_before_it(stranded):
    report = scan(stranded, *workspaces(1, "a" * 60 + "!", ["^b", "^(a+)+$"]))
    (finding,) = report.findings("template-violation")
    assert [each["bound"] for each in finding["details"]["violations"]] == ["a match for ^b"]


def test_check_says_that_a_template_is_too_large_to_read(stranded):
    template, workspace = workspaces(1, "a", [], description="a" * 70_000)
    stranded.write("cluster.json", template)
    report = stranded.json("check", "-f", stranded.write("lab.json", workspace),
                           "--from", "cluster.json", status=4)
    assert ["64 KiB" in finding["message"] for finding in report["findings"]] == [True]
