"""A real Kubernetes control plane on loopback, without containers or a kubelet."""

import fcntl
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.api import Api, ApiError

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
PACKAGES = ("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd")
# All three may do anything. Only "admin" is audited, so that one is for the program under test.
USERS = ("admin", "harness", "controllers")
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [
        {"level": "None", "users": ["harness", "controllers", "system:apiserver"]},
        # Asking who one is changes nothing.
        {"level": "None", "resources": [{"group": "authentication.k8s.io"}]},
        {"level": "Metadata"},
    ],
}


class ProgramsMissing(pytest.skip.Exception):
    """Skips the test that needed them, with a loud message."""

    def __init__(self, reason):
        super().__init__(f"NOT TESTED, FOR A PROGRAM IS MISSING: {reason}")


def conda_programs(name, programs, packages):
    """Maps each program to its file: from PATH, else from a cache that micromamba fills."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stranded"
    cache.mkdir(parents=True, exist_ok=True)
    # Test processes run side by side, and one must not use what another is still installing.
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return find_or_install(cache / name, programs, packages)


def find_or_install(prefix, programs, packages):
    install = ["micromamba", "create", "-y", "-p", str(prefix), "-c", "conda-forge", *packages]

    def complete_set():
        # All from one place, so that their versions agree.
        for path in (None, str(prefix / "bin")):
            found = {name: shutil.which(name, path=path) for name in programs}
            if all(found.values()):
                return found

    if not complete_set() and shutil.which("micromamba"):
        done = subprocess.run(install, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            raise ProgramsMissing(f"`{' '.join(install)}` failed:\n{done.stdout[-1000:]}")
    if not complete_set():
        raise ProgramsMissing(
            f"put {', '.join(programs)} on PATH, or install micromamba "
            f"(https://mamba.readthedocs.io), and the next run does `{' '.join(install)}`"
        )
    return complete_set()


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class ControlPlane:
    """As a context manager, runs etcd and kube-apiserver; `start_controllers` adds the rest.

    `server` is the URL, `ca` the file that verifies it, `tokens` has one for each of USERS,
    and `api` is the tests' own client.
    """

    def __init__(self, service_range="127.1.0.0/24"):
        self.service_range = service_range
        self.programs = conda_programs("control-plane", PROGRAMS, PACKAGES)
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.processes = {}

    def __enter__(self):
        # etcd syncs every write, which is slow on a disk.
        memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        if memory and shutil.disk_usage(memory).free < 2**31:
            memory = None
        self.folder = Path(tempfile.mkdtemp(prefix="stranded-control-plane-", dir=memory))
        try:
            self._start_api_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def start_controllers(self):
        common = (
            f"--kubeconfig={self.kubeconfig(token=self.tokens['controllers'])}",
            "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500",
        )
        self._start("kube-scheduler", *common)
        self._start(
            "kube-controller-manager", *common, "--pvclaimbinder-sync-period=1s",
            f"--root-ca-file={self.ca}",
            # These two would evict every pod from nodes that send no heartbeat.
            "--controllers=*,-node-lifecycle-controller,-taint-eviction-controller",
        )
        self._await("/api/v1/namespaces/default/serviceaccounts/default")

    def kubeconfig(self, **user):
        """Writes a kubeconfig whose user has these fields (by default the admin's token)."""
        return self._write(f"kubeconfig-{secrets.token_hex(4)}", json.dumps({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{
                "name": "test",
                "cluster": {"server": self.server, "certificate-authority": str(self.ca)},
            }],
            "users": [{"name": "test", "user": user or {"token": self.tokens["admin"]}}],
        }))

    def client_certificate(self, user, group="system:masters"):
        """The files of a certificate that logs in as `user`, and of its key."""
        name = f"client-{secrets.token_hex(4)}"
        self._certificate(
            name, f"/CN={user}/O={group}", "-CA", "client-ca.crt", "-CAkey", "client-ca.key",
            "-addext", "basicConstraints=CA:FALSE", "-addext", "extendedKeyUsage=clientAuth",
        )
        return self.folder / f"{name}.crt", self.folder / f"{name}.key"

    def kubectl(self, *args):
        return subprocess.run(
            [self.programs["kubectl"], f"--kubeconfig={self._kubectl_config}",
             f"--cache-dir={self.folder}/kubectl", *map(str, args)],
            stdout=subprocess.PIPE, check=True, text=True,
        ).stdout

    def audit_log(self):
        """Every request so far but the harness's and the controllers'."""
        lines = (self.folder / "audit.log").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def _start_api_server(self):
        etcd, peer, self.server = (
            f"{scheme}://127.0.0.1:{port}"
            for scheme, port in zip(("http", "http", "https"), free_ports(3))
        )
        self.ca = self.folder / "apiserver.crt"
        self._certificate("client-ca", "/CN=client-ca")
        self._openssl("genrsa", "-out", "accounts.key", "2048")
        self._write("audit.json", json.dumps(AUDIT_POLICY))
        self._write("audit.log", "")
        self._write("tokens.csv", "".join(
            f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items()
        ))
        self._start(
            "etcd", "--data-dir=etcd-data", f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
        )
        self._start(
            "kube-apiserver", f"--etcd-servers={etcd}", "--cert-dir=.",
            "--bind-address=127.0.0.1", f"--secure-port={self.server.rpartition(':')[2]}",
            "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
            f"--service-cluster-ip-range={self.service_range}", "--authorization-mode=RBAC",
            "--token-auth-file=tokens.csv", "--client-ca-file=client-ca.crt",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://issuer.example.invalid",
            "--audit-policy-file=audit.json", "--audit-log-path=audit.log",
        )
        self.api = Api(self.server, self.ca, self.tokens["harness"])
        self._kubectl_config = self.kubeconfig(token=self.tokens["harness"])
        self._await("/readyz")
        self._await("/api/v1/namespaces/kube-system")

    def _start(self, name, *args):
        with open(self.folder / f"{name}.log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                [self.programs[name], *args], cwd=self.folder, env={"GOGC": "300"},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            )

    def _await(self, path):
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.api.request("GET", path)
            except (OSError, ApiError) as error:
                ended = [name for name, p in self.processes.items() if p.poll() is not None]
                if ended or time.monotonic() > deadline:
                    name = (ended or list(self.processes))[-1]
                    log = (self.folder / f"{name}.log").read_text()
                    raise RuntimeError(f"{name} did not start:\n{log[-3000:]}") from error
            time.sleep(0.1)

    def _certificate(self, name, subject, *args):
        self._openssl(
            "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-days", "2", "-subj", subject, "-keyout", f"{name}.key", "-out", f"{name}.crt", *args,
        )

    def _openssl(self, *args):
        subprocess.run(["openssl", *args], cwd=self.folder, check=True, capture_output=True)

    def _write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path
