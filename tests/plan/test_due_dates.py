"""A claim has one due date, whichever report or action shows it."""

import pytest

from support.objects import claim, day, quarantined, resource, scan_arguments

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
    assert sorted(due.values()) == [day(1), day(1), day(2), day(2), day(3)]


def test_a_later_date_that_another_run_wrote_is_the_due_date(stranded):
    marked = claim("ml/marked", annotations={"stranded/delete-after": day(9)})
    report = stranded.json(*scan_arguments(stranded, marked, policy=POLICY))
    assert report.volume("ml/marked")["dueAt"] == day(9)


@pytest.mark.parametrize("provisioner, parameters, handle, kept", [
    ("x", {}, "nas#e#data##", False), ("x", {}, "nas#e#data##retain", True),
    ("x", {"archiveOnDelete": "true"}, "h", True), ("x", {"onDelete": "archive"}, "h", True),
    ("x/nfs-subdir-external-provisioner", {}, "h", True),
    ("x/nfs-subdir-external-provisioner", {"archiveOnDelete": "false"}, "h", False),
])
def test_a_purge_frees_nothing_if_the_folder_stays(stranded, provisioner, parameters, handle, kept):
    volume = quarantined("ml/data")
    volume["spec"].update(storageClassName="nas", csi={"driver": "x", "volumeHandle": handle})
    class_ = resource("storage.k8s.io/v1", "StorageClass", "nas", provisioner=provisioner,
                      parameters=parameters)
    _, *source = scan_arguments(stranded, volume, class_, claim("ml/other"))
    shown = " ".join(stranded.run("clean", *source).stdout.split())
    assert ("destroys the data" not in shown) == ("would be purged: 0 " in shown) == kept
