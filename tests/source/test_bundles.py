"""Folders as cluster-info dump, must-gather and support bundles make them, and what they lack."""

import pytest

from support.objects import claim, cluster, pod_spec, refusal, resource, scan, stuck_set

OTHER_FILES = {
    "cluster-info/cluster_version.json": '{"info": {"major": "1"}, "string": "v1.34.3"}',
    "cluster-resources/pods-errors.json": '["pods is forbidden"]',
    "cluster-resources/resources.json": '[{"kind": "APIResourceList", "apiVersion": "v1"}]',
    "cluster-resources/auth-cani-list/ml.json": "[]",
    "cluster-resources/custom-resources/none.json": "null",
    "etcd_info/alarm_list.json": "",
    "host_service_logs/notes.yaml": "just a line of text\n",
    "monitoring/alerts.json": '{"status": "success", "data": {"items": [{"name": "a"}]}}',
}


@pytest.fixture
def bundle(stranded):
    stranded.write("bundle/cluster-resources/all.json", cluster(claim("ml/spare")))
    for name, text in OTHER_FILES.items():
        stranded.write(f"bundle/{name}", text)


def test_files_with_no_object_are_skipped_and_named(stranded, bundle):
    report = stranded.json("scan", "--from", "bundle")
    assert report.states() == {"ml/spare": "orphan"}
    (note,) = [note for note in report["snapshot"]["notes"] if note.startswith("skipped")]
    assert [name for name in OTHER_FILES if name not in note] == []
    named = "bundle/cluster-info/cluster_version.json"
    assert "not a Kubernetes object" in refusal(stranded, "scan", "--from", named, status=1)


@pytest.mark.parametrize("text", [
    '{"status": "success", "data": {"res', "apiVersion: v1\nitems:\n- apiVersion: v1\n",
    '[{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}, {"metadata": {}}]',
])
def test_a_file_that_is_cut_off_or_half_typed_stays_an_error(stranded, bundle, text):
    stranded.write("bundle/odd.json", text)
    assert "odd.json" in refusal(stranded, "scan", "--from", "bundle", status=1)


@pytest.mark.parametrize("text", [
    "", "Error from server (Forbidden)", "apiVersion: v1\n", '[{"metadata": {"name": "web"}}]',
    '{"apiVersion": "v1", "kind": "Status", "status": "Failure"}',
])
@pytest.mark.parametrize("name", ["pods/ml.json", "ml/deployments.yaml"])
def test_a_file_that_should_hold_the_users_of_claims_is_not_skipped(stranded, bundle, name, text):
    stranded.write(f"bundle/{name}", "[]")
    stranded.run("scan", "--from", "bundle")
    stranded.write(f"bundle/{name}", text)
    assert name in refusal(stranded, "scan", "--from", "bundle", status=1)


def test_nothing_is_missing_because_its_kind_was_not_dumped(stranded):
    spec = {**pod_spec(), "priorityClassName": "system-node-critical"}
    owners = [{"apiVersion": "batch/v1", "kind": "Job", "name": "build", "uid": "u"}]
    report = scan(
        stranded, resource("apps/v1", "DaemonSet", "ml/agent", spec={"template": {"spec": spec}}),
        resource("workspace.jupyter.org/v1alpha1", "Workspace", "ml/lab",
                 spec={"templateRef": {"name": "standard"}}),
        claim("ml/owned", ownerReferences=owners))
    assert (report["findings"], report.states()) == ([], {"ml/owned": "held"})
    assert report["snapshot"]["notes"][0].count(",") < 10
    assert "PriorityClass, " in report["snapshot"]["notes"][0]


def test_without_claims_no_member_is_said_never_to_have_run(stranded):
    report = scan(stranded, *stuck_set("db/pg")[:3])
    assert [finding["rule"] for finding in report["findings"]] == ["stuck-replica"]


@pytest.mark.parametrize("proposal, words", [
    (resource("apps/v1", "StatefulSet", "ml/" + "a" * 57, spec={"template": {"spec": pod_spec()}}),
     "63 characters"),
    (resource("workspace.jupyter.org/v1alpha1", "Workspace", "ml/lab", spec={"templateRef": "a"}),
     "cannot be understood"),
    (resource("workspace.jupyter.org/v1alpha1", "Workspace", "ml/lab", spec={"storage": "5Gi"}),
     "cannot be understood"),
    (resource("workspace.jupyter.org/v1alpha1", "Workspace", "ml/lab", spec={"image": ["a"]}),
     "cannot be understood"),
    (resource("workspace.jupyter.org/v1alpha1", "Workspace", "ml/lab",
              spec={"templateRef": {"name": "a"}}), "could not be listed"),
    ({**resource("apps/v1", "StatefulSet", "ml/a", spec={"template": {"spec": pod_spec()}}),
      "metadata": {"generateName": "a" * 50}}, "55 characters"),
])
def test_check_passes_nothing_that_cannot_run_or_be_understood(stranded, proposal, words):
    report = stranded.json("check", "-f", stranded.write("new.json", proposal),
                           "--from", stranded.write("dump.json", cluster()), status=4)
    assert [words in finding["message"] for finding in report["findings"]] == [True]


def test_a_repeated_database_is_the_last_and_gets_a_warning(stranded):
    done = stranded.run("scan", "--from", stranded.write("dump.json", cluster()),
                        "--db", "first.db", "--db", "last.db")
    assert "--db is given more than once" in done.stderr
    assert [path.name for path in stranded.home.glob("*.db")] == ["last.db"]
