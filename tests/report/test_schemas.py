"""The JSON of each command follows its schema. See also notify/test_notices.py."""

import json

import pytest
from jsonschema import Draft202012Validator

from support.objects import claim, pod, scan, scan_arguments, stuck_set
from support.product import ROOT
from support.samples import CLAIMS, DB, story, without_pods
from support.schemas import valid_json, validator


@pytest.mark.parametrize("name", ["report", "explain", "history", "doctor", "restore"])
def test_a_schema_is_sound_and_refuses_another_document(name):
    schema = json.loads((ROOT / f"reports/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    assert not validator(name).is_valid({"schemaVersion": 1})


def test_scan_report_clean_and_check(stranded):
    _, *source = scan_arguments(stranded, *CLAIMS, *stuck_set("db/pg"))
    assert len(valid_json(stranded, "scan", *source, *DB)["volumes"]) == 6
    assert valid_json(stranded, "report", *DB, "-n", "ml")["snapshot"]["namespaces"] == ["ml"]
    assert valid_json(stranded, "clean", *source)["actions"]
    checked = valid_json(stranded, "check", *source, "-f", stranded.write("new.json", pod("ml/a")))
    assert [item["name"] for item in checked["snapshot"]["checked"]] == ["a"]
    assert valid_json(stranded, *without_pods(stranded, *CLAIMS), status=3)["snapshot"]["errors"]


def test_explain_and_history(stranded):
    story(stranded)
    living = valid_json(stranded, "explain", "ml/home", *DB)
    assert [step["state"] for step in living["timeline"]] == ["held", "orphan"]
    living["volume"]["state"] = "lost"
    assert not validator("explain").is_valid(living), "the shared definitions count"

    smaller = stuck_set("db/pg")[0]
    smaller["spec"]["replicas"] = 0
    scan(stranded, claim("ml/new"), smaller, on=2)
    gone = valid_json(stranded, "explain", "ml/home", *DB)
    assert (gone["volume"], gone["timeline"][-1]["state"]) == (None, "gone")
    snapshots = valid_json(stranded, "history", *DB)["snapshots"]
    assert {change["change"] for snapshot in snapshots for change in snapshot["changes"]} == {
        "appeared", "changed", "gone", "scaled", "found", "resolved",
    }


def test_a_doctor_that_cannot_connect(stranded):
    diagnosis = valid_json(stranded, "doctor", "--kubeconfig", "missing", status=1)
    assert [check["status"] for check in diagnosis["checks"]] == ["ok", "failed"]
