"""The commands of docs/recipes.md, as they are written, on a cluster of their own."""

import csv
import os
import re
import shlex
import subprocess

from support.cluster import Cluster, Namespace
from support.control_plane import ControlPlane
from support.product import RELEASE, ROOT

PVC = "PersistentVolumeClaim"
# A test cannot wait for a PVC to be 15 minutes old.
IMPATIENT = """#!/bin/sh
case $1 in scan | clean) set -- "$@" --config young.yaml ;; esac
exec {} "$@"
"""


def test_each_recipe_does_what_it_says(real_programs, tmp_path):
    def shell(script):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=env,
                              capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def follow():
        return shell("".join(re.findall(r"```sh\n(.*?)```", next(recipes), re.S)))

    recipes = iter((ROOT / "docs/recipes.md").read_text().split("\n## ")[1:])
    (tmp_path / "young.yaml").write_text("volumes: {minAge: 0s}")
    (tmp_path / "stranded").write_text(IMPATIENT.format(shlex.quote(str(RELEASE))))
    (tmp_path / "stranded").chmod(0o755)
    (tmp_path / "kubectl").symlink_to(real_programs["kubectl"])
    with ControlPlane() as plane:
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": tmp_path,
               "KUBECONFIG": plane.kubeconfig()}
        cluster = Cluster(plane)
        research, course = (Namespace(cluster, name, {}) for name in ("research", "class-2026"))
        research.claim("churn-workspace", annotations={"stranded/contact": "ada@example.com"})
        old = research.claim("old-workspace")["spec"]["volumeName"]
        course.claim("homework")
        research.stateful_set("db", 1, None)
        research.wait_ready("db", 1)

        assert "research/churn-workspace: orphan" in follow()
        assert "THE NEXT 60 DAYS" in follow()
        assert "cronjob.batch/stranded created" in follow()
        assert "can safely be deleted after" in follow()
        assert "warn-volume research/churn-workspace: done" in follow()
        shell("stranded clean --apply -n research pvc/old-workspace")
        follow()
        assert research.get(PVC, "old-workspace")["spec"]["volumeName"] == old
        assert "research/db: healthy" in follow()
        follow()
        audit = csv.DictReader((tmp_path / "actions.csv").open())
        assert [row["named"] for row in audit if row["action"] == "restore-volume"] == ["true"]
        assert "intact" in follow() and next(recipes, None) is None
