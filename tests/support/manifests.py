"""Renders what is in cronjob/, and says what the catalogue needs of it."""

import json
import re
import shutil
import subprocess

import yaml

from support.control_plane import PACKAGES, PROGRAMS, conda_programs
from support.product import ROOT

CRONJOB = ROOT / "cronjob"
VERSION = yaml.safe_load((CRONJOB / "chart/Chart.yaml").read_text())["version"]
FOLDERS = {"report": ".", "dry-run": "dry-run", "apply": "apply"}
CATALOGUE = yaml.safe_load((ROOT / "src/config/catalogue.yaml").read_text())
BUILT_IN = {
    (group, kind): resource for kind, group, resource in re.findall(
        r'BUILT_IN\("(\w+)", "(.*?)", "\w+", "(\w+)"\)', (ROOT / "src/config/kinds.c").read_text())
}


# The search reads these in every cluster that has them.
EVIDENCE = {("storage.k8s.io", "volumeattachments"), ("", "podtemplates"),
            ("apiextensions.k8s.io", "customresourcedefinitions")}
SNAPSHOT_KINDS = [{"group": "snapshot.storage.k8s.io", "kind": kind, "scope": "Cluster"}
                  for kind in ("VolumeSnapshotContent", "VolumeSnapshotClass")]


def resource_of(entry):
    kind = entry["kind"].lower()
    plural = kind + ("es" if kind.endswith(("s", "ch")) else "s")
    return BUILT_IN.get((entry.get("group", ""), entry["kind"]), plural)


def custom_kinds():
    return [e for e in [*CATALOGUE, *SNAPSHOT_KINDS]
            if "kind" in e and (e.get("group", ""), e["kind"]) not in BUILT_IN]


def tool(name):
    if name == "helm":
        return conda_programs("helm", ("helm",), ("kubernetes-helm",))[name]
    return conda_programs("control-plane", PROGRAMS, PACKAGES)[name]


def kustomize(mode, folder=CRONJOB):
    done = subprocess.run(
        [tool("kubectl"), "kustomize", folder / FOLDERS.get(mode, mode)],
        capture_output=True, text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return list(yaml.safe_load_all(done.stdout))


def copy_with_examples(target):
    """A copy of cronjob/ in which the kustomizations' commented examples are turned on."""
    shutil.copytree(CRONJOB, target)
    for path in target.glob("*/kustomization.yaml"):
        path.write_text(re.sub(r"(?m)^#(?=\w|  )", "", path.read_text()))
    return target


def helm(home, *args, **values):
    """Runs helm on the chart, with these values."""
    return subprocess.run(
        [tool("helm"), *map(str, args), CRONJOB / "chart", "--values=-"], env={"HOME": str(home)},
        input=json.dumps(values), capture_output=True, text=True,
    )


def chart(home, **values):
    done = helm(home, "template", "--namespace=stranded", "stranded", **values)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.safe_load_all(done.stdout)))


def only(objects, kind):
    (found,) = [item for item in objects if item["kind"] == kind]
    return found


def pod_spec(objects):
    return only(objects, "CronJob")["spec"]["jobTemplate"]["spec"]["template"]["spec"]


def grants(objects):
    """Each (verb, group, resource) that these objects give to the CronJob's account."""
    account = {
        "kind": "ServiceAccount", "name": pod_spec(objects)["serviceAccountName"],
        "namespace": only(objects, "CronJob")["metadata"]["namespace"],
    }
    rules = {item["metadata"]["name"]: item["rules"] for item in objects if "rules" in item}
    bindings = [item for item in objects if item.get("subjects")]
    assert all(binding["subjects"] == [account] for binding in bindings)
    return {
        (verb, group, resource)
        for binding in bindings for rule in rules[binding["roleRef"]["name"]]
        for verb in rule["verbs"] for group in rule["apiGroups"] for resource in rule["resources"]
    }
