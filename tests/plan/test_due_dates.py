"""A claim has one due date, whichever report or action shows it."""

from support.objects import claim, day, scan_arguments

POLICY = {"clean": {"namespaces": ["ml"]}, "limits": {"volumes": 2},
          "volumes": {"delete": ["other"], "grace": "2d", "notice": "1d"}}


def test_the_plan_and_the_report_give_a_claim_the_same_date(stranded):
    claims = [claim(f"ml/plain-{name}", bound=False) for name in "abcde"]
    for on in 0, 1:
        _, *arguments = scan_arguments(stranded, *claims, on=on, policy=POLICY)
        report = stranded.json("clean", *arguments, "--db", "state.db")
        due = {volume["name"]: volume["dueAt"] for volume in report["volumes"]}
        held = {action["name"]: action["dueAt"] for action in report["actions"] if action["heldBy"]}
        assert len(held) == (3 if on else 5) and held.items() <= due.items()
    assert {action["heldBy"] for action in report["actions"]} == {None, "limits"}
    assert set(due.values()) == {day(1)}


def test_a_later_date_that_another_run_wrote_is_the_due_date(stranded):
    marked = claim("ml/marked", annotations={"stranded/delete-after": day(9)})
    report = stranded.json(*scan_arguments(stranded, marked, policy=POLICY))
    assert report.volume("ml/marked")["dueAt"] == day(9)
