"""The first screen, the filters, and dates that will come true."""

from collections import Counter

import pytest

from support.objects import claim, day, namespace, notebook, quarantined, scan, scan_arguments

OPTED_IN = namespace("ml", labels={"stranded/clean": "enabled"})
POLICY = {"volumes": {"delete": ["other"]}}
MANY = [claim(f"ml/data-{number}") for number in range(64)]


def test_dates_follow_the_limits_and_the_opt_in(stranded):
    report = scan(stranded, OPTED_IN, *MANY, claim("other/data"), policy=POLICY)
    assert Counter((v["dueAt"], v["heldBy"]) for v in report["volumes"]) == {
        (day(14), None): 20, (day(15), None): 20, (day(16), None): 20, (day(17), None): 4,
        (None, "opt-in"): 1}
    assert {(part["outlook"], part["volumes"]) for part in report["summary"]["waste"]} == {
        ("policy", 64), ("person", 1)}


def test_shared_advice_is_printed_once_and_groups_stand_alone(stranded):
    homes = [item for name in "abc" for item in (claim(f"ml/{name}"), notebook(f"ml/{name}", name))]
    call = scan_arguments(stranded, *homes, *MANY, quarantined("ml/old"), on=30)
    table = stranded.run(*call).stdout
    assert table.count("idle-volume:") == 3 and table.count("stranded retire") == 1
    summary = stranded.run(*call, "--summary").stdout
    assert table.startswith(summary) and len(summary.splitlines()) <= 24
    assert "data-1" not in stranded.run(*call, "--by", "namespace").stdout


@pytest.mark.parametrize("output", ["table", "json", "html", "csv", "markdown", "prometheus"])
@pytest.mark.parametrize("objects, policy, words", [
    (MANY[:1], {"namespaces": {"exclude": ["ml"]}}, "namespaces.exclude leaves out ml"),
    (MANY[:1], {"namespaces": {"include": ["x"]}}, "namespaces.include limits"),
    (MANY[:1], {"rules": {"disable": ["stuck-pods"]}}, "rules.disable hides stuck-pods"),
    ([], {}, "the dump has no PVC"),
])
def test_every_format_says_what_is_left_out(stranded, output, objects, policy, words):
    done = stranded.run(*scan_arguments(stranded, *objects, policy=policy), "-o", output)
    assert words in (done.stderr if output == "csv" else done.stdout)
