"""The commands of docs/walkthrough.md, as they are written, on a cluster of their own."""

import re
import shlex
import shutil
import subprocess

from support.cluster import Cluster
from support.control_plane import ControlPlane
from support.deployment import Deployment
from support.image import Image
from support.kubelet import Kubelet
from support.product import RELEASE, ROOT

PVC, PV = "PersistentVolumeClaim", "PersistentVolume"
# A test cannot wait for a PVC to be 15 minutes old.
IMPATIENT = """#!/bin/sh
case $1 in scan | clean | purge) set -- "$@" --config "$HOME/young.yaml" ;; esac
exec {} "$@"
"""


def follow(site, step, namespace):
    """Runs one step's commands while playing the kubelet, and gives their output."""
    blocks = re.findall(r"```sh\n(.*?)```", step, re.S)
    # The image is built by the same script, but there is no registry to push it to.
    script = "".join(block for block in blocks if "buildah push" not in block)
    script = re.sub(r"(minAge|grace|notice): \w+", r"\1: 0s", script.replace("research", namespace))
    env = {"PATH": f"{site.home}/bin:{site.path}", "HOME": site.home, "KUBECONFIG": site.kubeconfig}
    output = site.home / "output"
    with output.open("w") as file, subprocess.Popen(
            ["sh", "-e", "-c", script], cwd=site.home, env=env, stdin=subprocess.DEVNULL,
            stdout=file, stderr=file) as shell:
        def finished():
            for pod in site.ns.list("Pod"):
                if pod["spec"].get("nodeName") and pod["status"]["phase"] == "Pending":
                    site.kubelet.run(pod)
            return shell.poll() is not None

        try:
            site.ns.wait(finished)
        finally:
            shell.kill()
    assert shell.returncode == 0, output.read_text()
    return output.read_text()


def test_from_the_first_scan_to_unattended_cleaning(real_programs, tmp_path):
    steps = re.split(r"^## \d", (ROOT / "docs/walkthrough.md").read_text(), flags=re.M)[1:]
    scan, delete, restore, purge, install, dry_run, unattended = steps
    shutil.copytree(ROOT / "cronjob", tmp_path / "cronjob")
    (tmp_path / "young.yaml").write_text("volumes: {minAge: 0s}")
    for folder in "bin", "image":
        (tmp_path / folder).mkdir()
    (tmp_path / "bin/stranded").write_text(IMPATIENT.format(shlex.quote(str(RELEASE))))
    (tmp_path / "bin/stranded").chmod(0o755)
    with ControlPlane() as plane, Kubelet(plane, Image(tmp_path / "image"), tmp_path) as kubelet:
        cluster = Cluster(plane)
        cluster.api.patch("StorageClass", "immediate", metadata={
            "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}})
        site, ns = Deployment(cluster, kubelet, tmp_path), cluster.namespace()
        volumes = {name: ns.claim(name)["spec"]["volumeName"]
                   for name in ("churn-workspace", "old-workspace", "datasets")}

        assert f"{ns / 'churn-workspace'}: orphan" in follow(site, scan, ns.name)
        follow(site, delete, ns.name)
        ns.wait(lambda: [claim["metadata"]["name"] for claim in ns.list(PVC)] == ["datasets"])
        follow(site, restore, ns.name)
        assert ns.get(PVC, "churn-workspace")["spec"]["volumeName"] == volumes["churn-workspace"]
        follow(site, purge, ns.name)
        ns.wait(lambda: not ns.api.get(PV, volumes["old-workspace"]))

        volume = ns.claim("lab")["spec"]["volumeName"]
        ns.patch(PVC, "lab", metadata={"annotations": {"stranded/class": "workspace"}})
        assert "Scan " in follow(site, install, ns.name)
        assert '"lab"' in (tmp_path / "report.html").read_text()
        assert f"delete-volume {ns / 'lab'}: planned" in follow(site, dry_run, ns.name)
        assert "deletionTimestamp" not in ns.get(PVC, "lab")["metadata"]
        assert "delete-volume" in follow(site, unattended, ns.name)
        ns.wait_gone(PVC, "lab")
        assert ns.api.get(PV, volume)["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
        assert ns.get(PVC, "datasets") and ns.get(PVC, "churn-workspace")
        site.await_rights("report")
