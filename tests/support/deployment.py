"""A cluster in which the CronJob is installed, used as an administrator would use it."""

import json
import os
import shutil
import subprocess
import sys

from support import manifests
from support.cluster import wait_for
from support.kubelet import Installation


def install_catalogue(api):
    """Serves every kind of the catalogue, so that a rule missing for any of them shows."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    for entry in manifests.custom_kinds():
        resource = manifests.resource_of(entry)
        name = f"{resource}.{entry['group']}"
        if not api.get("CustomResourceDefinition", name):
            approval = {"annotations": {"api-approved.kubernetes.io": "unapproved, a test"}}
            api.create("CustomResourceDefinition", name, metadata=approval, spec={
                "group": entry["group"],
                "scope": entry.get("scope", "Namespaced"),
                "names": {"kind": entry["kind"], "plural": resource},
                "versions": [{
                    "name": "v1", "served": True, "storage": True,
                    "schema": {"openAPIV3Schema": schema},
                }],
            })


class Deployment:
    def __init__(self, cluster, kubelet, home, namespace="stranded", cronjob="stranded"):
        self.cluster = cluster
        self.kubelet = kubelet
        self.home = home
        self.ns = Installation(cluster, namespace)
        self.cronjob = cronjob
        self.user = f"system:serviceaccount:{namespace}:{cronjob}"
        plane = cluster.control_plane
        self.kubectl = plane.kubectl
        self.kubeconfig = plane.kubeconfig(token=plane.tokens["harness"])
        self.path = f"{os.path.dirname(plane.programs['kubectl'])}:{os.defpath}"

    def install(self, mode, policy=None):
        folder = manifests.CRONJOB
        if policy:
            folder = shutil.copytree(folder, self.home / "cronjob", dirs_exist_ok=True)
            (folder / "base/policy.yaml").write_text(json.dumps(policy))
        self.kubectl("apply", "--warnings-as-errors", "-k", folder / manifests.FOLDERS[mode])
        self.await_rights(mode)

    def await_rights(self, mode):
        wait_for(lambda: self.may("list", "pods")
                 and self.may("patch", "persistentvolumes") == (mode == "apply"), seconds=10)

    def may(self, verb, resource):
        resource, _, group = resource.partition(".")
        review = {"spec": {"user": self.user, "resourceAttributes": {
            "verb": verb, "resource": resource, "group": group}}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return json.loads(self.cluster.api.request("POST", path, review))["status"]["allowed"]

    def run(self, job=None, status=0):
        """Runs a Job's pod, by default that of a new Job, and gives its log.

        `requests` is then what the pod asked of the API server.
        """
        if not job:
            job = f"run-{next(self.cluster.numbers)}"
            self.kubectl("create", "job", job, "-n", self.ns.name, f"--from=cronjob/{self.cronjob}")
        pod = self.ns.scheduled("job-name", job)
        seen = len(self.cluster.control_plane.audit_log())
        done = self.kubelet.run(pod)
        assert done.returncode == status, done.stdout
        self.requests = [
            entry for entry in self.cluster.control_plane.audit_log()[seen:]
            if entry["user"]["username"] == self.user
        ]
        return done.stdout

    def latest(self):
        saved = self.kubelet.storage(self.ns.name, self.cronjob) / "reports/latest.json"
        return json.loads(saved.read_text())

    def start_asking(self, *args):
        return subprocess.Popen(
            [manifests.CRONJOB / "ask", *args], cwd=self.home,
            env={"PATH": self.path, "HOME": str(self.home), "KUBECONFIG": str(self.kubeconfig)},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        )

    def ask(self, *args, status=0, kubelet=None, pods=1):
        """Gives the finished script; `kubelet`, if given, gets its pod in place of running it.

        `script` is the script's process, and `process` the pod's.
        """
        with self.start_asking(*args) as script:
            try:
                self.script = script
                for _ in range(pods):
                    pod = self.ns.scheduled("app.kubernetes.io/component", "ask")
                    self.process = (kubelet or self.kubelet.run)(pod)
                out, err = script.communicate(timeout=60)
            except BaseException:
                script.kill()
                print(script.stderr.read(), file=sys.stderr)
                raise
        assert script.returncode == status, err
        left = self.ns.get("Pod", pod["metadata"]["name"])
        assert not left or "deletionTimestamp" in left["metadata"]
        return subprocess.CompletedProcess(args, status, out, err)
