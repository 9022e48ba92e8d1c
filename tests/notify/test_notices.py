"""What the webhook hears of a real cleanup, and the JSON of the commands that need a cluster."""

import json

import pytest

from support.chat import SECRET, Chat, headlines
from support.cluster import rule
from support.schemas import valid_json
from support.stage import Stage, outcomes

DB = ["--db", "state.db"]


@pytest.fixture
def stage(cluster, tmp_path):
    return Stage(cluster, tmp_path)


@pytest.fixture
def chat():
    with Chat() as server:
        yield server


@pytest.fixture
def clean(stage, chat):
    def run(mode="--apply", **volumes):
        command, _, _, config, *rest = stage.command(**volumes)
        policy = {**json.loads(config.read_text()), "notify": chat.settings(stage.product)}
        config.write_text(json.dumps(policy))
        return valid_json(stage.product, command, mode, "--config", config, *rest)

    return run


def test_a_warning_and_each_action_are_told_once(stage, chat, clean):
    stage.ns.claim("data", annotations={"stranded/contact": "user1@example.com"})
    subject = f"`PersistentVolumeClaim {stage.ns / 'data'}`"
    contact = ", contact `user1@example.com`"
    assert outcomes(clean("--dry-run", notice="3d"), "warn-volume") == ["planned"]
    assert chat.news() == [f"orphan-volume {subject}{contact}"]

    chat.statuses = [503]
    assert outcomes(clean(notice="3d"), "warn-volume") == ["done"]
    assert chat.news() == []
    assert outcomes(clean(notice="3d"), "warn-volume") == []
    (text,) = chat.texts()
    assert headlines([text]) == [f"warn-volume done {subject}{contact}"]
    assert stage.claim()["metadata"]["annotations"]["stranded/delete-after"] in text
    assert f"`kubectl -n {stage.ns.name} annotate pvc data stranded/keep=true`" in text
    clean(notice="3d")
    assert chat.news() == []

    stage.volume_name = stage.claim()["spec"]["volumeName"]
    assert outcomes(clean(), "delete-volume") == ["done"]
    assert chat.news().count(f"delete-volume done {subject}{contact}") == 1
    stage.wait_released()
    stage.product.run("restore", stage.ns / "data", *DB)
    clean()
    assert chat.news() == [f"restore-volume done {subject}"]
    clean()
    assert chat.news() == []
    assert SECRET.encode() not in (stage.product.home / "state.db").read_bytes()


def test_a_revert_is_told_with_its_finding(stage, chat, clean):
    stage.stuck_set()
    assert outcomes(clean(), "revert-scale-out") == ["done"]
    subject = f"`StatefulSet {stage.ns / 'db'}`"
    assert chat.news() == [
        f"revert-scale-out done {subject}", f"stuck-scale-out (insufficient-resources) {subject}",
    ]


def test_restore_explain_and_history_follow_their_schemas(stage):
    stage.deleted()
    stranded, claim = stage.product, stage.ns / "data"
    (entry,) = valid_json(stranded, "restore", "-n", stage.ns.name)["quarantine"]
    assert (entry["name"], entry["volume"]) == ("data", stage.volume_name)
    for outcome in "done", "skipped":
        assert outcomes(valid_json(stranded, "restore", claim, *DB), "restore-volume") == [outcome]
    for call in ["explain", claim], ["history"]:
        assert outcomes(valid_json(stranded, *call, *DB), "delete-volume") == ["done"]


def test_doctor_follows_its_schema(stage, cluster):
    assert valid_json(stage.product, "doctor")["user"] == "admin"
    narrow = ["--kubeconfig", cluster.kubeconfig(rule("list", "pods")), "-n", stage.ns.name]
    diagnosis = valid_json(stage.product, "doctor", *narrow, status=3)
    assert {need["allowed"] for need in diagnosis["permissions"]} == {True, False}
