"""The kustomizations and the chart agree with the catalogue, and with each other."""

import json
import re
import subprocess

import jsonschema
import pytest
import yaml

from support import manifests, objects
from support.manifests import (
    CRONJOB, FOLDERS, VERSION, chart, grants, helm, kustomize, only, pod_spec,
)
from support.product import ROOT

LABS = {"group": "labs.example.com", "resource": "labs"}


@pytest.fixture(scope="module")
def plain():
    return {mode: kustomize(mode) for mode in FOLDERS}


@pytest.mark.parametrize("mode", ["report", "dry-run"])
def test_reading_modes_may_list_the_catalogue_and_nothing_else(plain, mode):
    kinds = {(group, resource) for (group, _), resource in manifests.BUILT_IN.items()}
    kinds |= {(e["group"], manifests.resource_of(e)) for e in manifests.custom_kinds()}
    assert grants(plain[mode]) == {("list", *kind) for kind in kinds | manifests.EVIDENCE}
    assert not {"secrets", "configmaps"} & {resource for _, resource in kinds}


def test_apply_may_patch_only_the_operators_that_it_reverts(plain):
    added = grants(plain["apply"]) - grants(plain["report"])
    assert {grant for grant in added if grant[1] not in ("", "apps")} == {
        (verb, entry["group"], manifests.resource_of(entry))
        for entry in manifests.custom_kinds() for verb in ("get", "patch")
        if any(rule.get("revert") for rule in entry.get("statefulSets", []))
    }


@pytest.mark.parametrize("mode, words", [
    ("report", ["scan"]), ("dry-run", ["clean"]), ("apply", ["clean", "--apply"]),
])
def test_chart_is_the_kustomization(plain, tmp_path, mode, words):
    def essence(rendered):
        spec = only(rendered, "CronJob")["spec"]
        job = spec["jobTemplate"]["spec"]
        pod = pod_spec(rendered)
        (container,) = pod["containers"]
        return (
            {**spec, "jobTemplate": None}, {**job, "template": None}, {**pod, "containers": None},
            {"imagePullPolicy": "IfNotPresent", **container},
            only(rendered, "PersistentVolumeClaim")["spec"], grants(rendered),
        )

    rendered = chart(tmp_path, mode=mode)
    assert essence(rendered) == essence(plain[mode])
    assert [a for a in pod_spec(rendered)["containers"][0]["args"] if "=" not in a] == words
    for item in rendered + plain[mode]:
        assert item["metadata"]["labels"]["app.kubernetes.io/name"] == "stranded"
    lint = helm(tmp_path, "lint", "--strict", mode=mode)
    assert lint.returncode == 0, lint.stdout


def test_runs_are_bounded(plain):
    spec = only(plain["report"], "CronJob")["spec"]
    assert (spec["schedule"], spec["concurrencyPolicy"]) == ("*/15 * * * *", "Forbid")
    job = spec["jobTemplate"]["spec"]
    assert job["template"]["spec"]["activeDeadlineSeconds"] < job["activeDeadlineSeconds"] < 15 * 60
    (container,) = pod_spec(plain["report"])["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert [set(part) for part in container["resources"].values()] == [{"cpu", "memory"}] * 2


def test_versions_agree_and_no_registry_is_named(plain, stranded):
    assert pod_spec(plain["report"])["containers"][0]["image"] == f"stranded:{VERSION}"
    assert re.fullmatch(rf"stranded {VERSION} \(commit \w+\)\n", stranded.run("--version").stdout)


@pytest.mark.parametrize("mode", ["report", "dry-run", "apply"])
def test_the_program_prints_the_kustomization(plain, stranded, mode):
    def by_name(objects):
        return {(item["kind"], item["metadata"]["name"]): item for item in objects}

    call = "manifests", "--mode", mode, "--image", f"stranded:{VERSION}"
    stranded.run(*call, status=2 if mode == "apply" else 0)
    printed = stranded.run(*call, "--config", CRONJOB / "base/policy.yaml").stdout
    assert by_name(json.loads(printed)["items"]) == by_name(plain[mode]) and ".0," not in printed


def test_the_printed_manifests_carry_the_policy_and_its_rights(stranded):
    policy = stranded.write("policy.yaml", "volumes: {archive: 30d}\n")
    items = json.loads(stranded.run("manifests", "--mode=apply", "--image=a", "--config",
                                    policy).stdout)["items"]
    assert only(items, "ConfigMap")["data"] == {"policy.yaml": policy.read_text()}
    assert all(item.get("subjects") for item in items if item["kind"] == "ClusterRoleBinding")


def test_the_chart_binds_its_claim_and_takes_extra_rules(tmp_path):
    extra = {"apiGroups": ["labs.example.com"], "resources": ["labs"], "verbs": ["list"]}
    rendered = chart(tmp_path, rbac={"extraRules": [extra]})
    assert extra in only(rendered, "ClusterRole")["rules"]
    (volume,) = only(rendered, "Job")["spec"]["template"]["spec"]["volumes"]
    assert volume["persistentVolumeClaim"] == {"claimName": "stranded"}


@pytest.mark.parametrize("mode, verbs", [("dry-run", "list"), ("apply", "list get patch")])
def test_a_platform_gets_its_rules(plain, tmp_path, mode, verbs):
    wanted = grants(plain[mode]) | {(verb, *LABS.values()) for verb in verbs.split()}
    assert grants(kustomize(mode, manifests.copy_with_examples(tmp_path / "copy"))) == wanted
    reverted = chart(tmp_path, mode=mode, platformResources=[{**LABS, "revert": True}])
    assert grants(reverted) == wanted
    listed = grants(chart(tmp_path, mode=mode, platformResources=[LABS]))
    assert listed - grants(plain[mode]) == {("list", *LABS.values())}


def test_examples_in_the_policy_are_valid(stranded):
    text = re.sub(r"(?m)^#(?=\w|  )", "", (CRONJOB / "base/policy.yaml").read_text())
    policy = yaml.safe_load(text)
    assert set(policy["notify"]) == {"pushgateway", "webhookUrlFile"}
    # A scan would send to the example's address.
    del policy["notify"]
    report = objects.scan(stranded, objects.claim("ml/data"), policy=policy)
    assert report.volume("ml/data")["monthlyCost"] == pytest.approx(0.08)


def test_chart_values_reach_the_pod(tmp_path):
    placed = {
        "nodeSelector": {"pool": "system"}, "tolerations": [{"operator": "Exists"}],
        "imagePullSecrets": [{"name": "pull"}], "priorityClassName": "low",
        "affinity": {"nodeAffinity": {}},
    }
    policy = {"namespaces": {"exclude": ["*-test"]}, "limits": {"volumes": 5}}
    env = [{"name": "NO_PROXY", "value": "*"}]
    rendered = chart(
        tmp_path, **placed, policy=policy, env=env, extraArgs=["--report-keep=30"], suspend=True,
        image={"repository": "registry.example.com/stranded", "tag": "7"},
        storage={"existingClaim": "mine"}, podLabels={"team": "ops"}, podAnnotations={"a": "b"},
        podSecurityContext=dict.fromkeys(["runAsUser", "runAsGroup", "fsGroup"]),
    )
    pod = pod_spec(rendered)
    (container,) = pod["containers"]
    assert placed.items() <= pod.items()
    assert (container["image"], container["env"]) == ("registry.example.com/stranded:7", env)
    assert container["args"][-1] == "--report-keep=30"
    assert set(pod["securityContext"]) == {"runAsNonRoot", "fsGroupChangePolicy", "seccompProfile"}
    assert pod["volumes"][0]["persistentVolumeClaim"] == {"claimName": "mine"}
    assert "PersistentVolumeClaim" not in [item["kind"] for item in rendered]
    assert yaml.safe_load(only(rendered, "ConfigMap")["data"]["policy.yaml"]) == policy
    spec = only(rendered, "CronJob")["spec"]
    metadata = spec["jobTemplate"]["spec"]["template"]["metadata"]
    assert (metadata["labels"]["team"], metadata["annotations"]) == ("ops", {"a": "b"})
    assert spec["suspend"] is True


def test_chart_has_the_values_that_platform_teams_expect(tmp_path):
    digest, mount = "sha256:" + "0" * 64, {"name": "ca", "mountPath": "/ca"}
    rendered = chart(
        tmp_path, image={"digest": digest}, timeZone="Europe/Berlin", rbac={"create": False},
        extraVolumes=[{"name": "ca", "emptyDir": {}}], extraVolumeMounts=[mount],
        commonLabels={"team": "ops", "app.kubernetes.io/name": "other"},
        storage={"annotations": {"backup": "daily"}})
    pod = pod_spec(rendered)
    (container,) = pod["containers"]
    assert (container["image"], container["volumeMounts"][-1]) == (f"stranded@{digest}", mount)
    assert pod["volumes"][-1]["name"] == "ca"
    assert only(rendered, "CronJob")["spec"]["timeZone"] == "Europe/Berlin"
    assert only(rendered, "PersistentVolumeClaim")["metadata"]["annotations"] == {
        "backup": "daily", "helm.sh/resource-policy": "keep"}
    assert not [item for item in rendered if item["kind"].startswith("ClusterRole")]
    for item in rendered:
        labels = item["metadata"]["labels"]
        assert (labels["team"], labels["app.kubernetes.io/name"]) == ("ops", "stranded")


def test_the_charts_schema_is_the_programs_and_takes_the_manuals_examples(stranded):
    schema = json.loads(stranded.run("schema").stdout)
    shipped = json.loads((CRONJOB / "chart/values.schema.json").read_text())
    assert shipped["properties"]["policy"] == schema, "run make schema"
    pages = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    examples = [yaml.safe_load(text) for text in re.findall(r"```yaml\n(.*?)```", pages, re.S)]
    policies = [example for example in examples if set(example) <= set(schema["properties"])]
    assert len(policies) > 10
    for policy in *policies, yaml.safe_load((ROOT / "src/config/defaults.yaml").read_text()):
        jsonschema.validate(policy, schema)


@pytest.mark.parametrize("key, value", [
    ("policy", {"volumes": {"garce": "14d"}}),
    ("policy", {"volumes": {"grace": "2 weeks"}}),
    ("policy", {"volumes": {"delete": ["all"]}}),
    ("policy", {"policies": [{"name": "all", "match": {}}]}),
    ("mode", "clean"),
    ("shedule", "@daily"),
    ("extraArgs", ["--apply"]),
    ("platformResources", [{"group": "", "resource": "secrets"}]),
    ("platformResources", [{"group": "", "resource": "*"}]),
])
def test_chart_refuses_a_wrong_value(tmp_path, key, value):
    done = helm(tmp_path, "template", "stranded", **{key: value})
    assert done.returncode and key in done.stderr and "schema" in done.stderr


@pytest.mark.parametrize("args, words", [
    ([], "Usage"),
    (["scan"], "unknown command scan"),
    (["clean", "--plan", "absent.json"], "cannot read absent.json"),
    (["--wait", "5", "report"], "unknown option --wait"),
    (["--context"], "needs a value"),
    (["--timeout=5m", "report"], "number of seconds"),
    (["explain", "ml/a\nb"], "control character"),
])
def test_ask_refuses_a_wrong_call_before_it_needs_kubectl(tmp_path, args, words):
    (tmp_path / "cat").symlink_to("/bin/cat")
    done = subprocess.run(
        [CRONJOB / "ask", *args], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_only_those_who_archive_get_the_rights_to_snapshots(plain, tmp_path):
    rights = {(verb, "snapshot.storage.k8s.io", resource)
              for verb in ("get", "create", "patch", "delete")
              for resource in ("volumesnapshots", "volumesnapshotcontents")}
    entry = {"name": "homes", "match": {"namespaces": ["a"]}, "volumes": {"archive": "365d"}}
    for values, added in [
        ({"policy": {"volumes": {"archive": "365d"}}}, rights),
        ({"policy": {"policies": [entry]}}, rights), ({"rbac": {"snapshots": True}}, rights),
        ({"policy": {"volumes": {"archive": "never"}}}, set()),
    ]:
        assert grants(chart(tmp_path, mode="apply", **values)) == grants(plain["apply"]) | added
        assert grants(chart(tmp_path, mode="dry-run", **values)) == grants(plain["dry-run"])
    assert grants(kustomize("archive")) == grants(plain["apply"]) | rights
