"""A real kubelet, containerd and runc in QEMU, with no KVM and no network but loopback.

They run only in the guest: on the host they would take over its cgroups and mounts.
"""

import itertools
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from support.cluster import Namespace, wait_for
from support.control_plane import conda_programs, free_ports

SERVICES, API_ADDRESS, NODE = "10.0.2.96/28", "10.0.2.97", "localhost"
TOOLS = "localhost/tools:1"
PACKAGES = ("busybox-static", "containerd", "runc", "containernetworking-plugins", "libc6",
            "libseccomp2")
VOLUMES = 20


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Guest:
    """As a context manager, a Ready node that has the images `image_name` and TOOLS."""

    def __init__(self, plane, image, image_name, folder):
        self.plane, self.folder, self.root = plane, folder, folder / "root"
        (self.port,) = free_ports(1)
        self.unpack()
        self.configure()
        tools = folder / "tools"
        self.install_busybox(tools)
        image.save(self.root / "images/stranded.tar", image_name)
        image.save_other(self.root / "images/tools.tar", TOOLS, tools, "/bin/sleep", "86400")
        call("/usr/sbin/mke2fs", "-q", "-t", "ext4", "-d", self.root, folder / "disk", "3G")

    def unpack(self):
        kernel = call("apt-cache", "depends", "linux-image-cloud-amd64").split("Depends:")[1]
        call("apt-get", "download", kernel.split()[0], *PACKAGES, cwd=self.folder)
        for package in self.folder.glob("*.deb"):
            call("dpkg-deb", "-x", package, self.root)
        self.install_busybox(self.root)
        programs = conda_programs("kubelet", ["kubelet"], ["kubernetes-node=1.34.3"])
        shutil.copy(programs["kubelet"], self.root / "usr/bin")
        shutil.copy(Path(__file__).with_name("init"), self.root)
        for name in "proc sys dev run tmp images var/log etc/cni/net.d etc/containerd".split():
            (self.root / name).mkdir(parents=True, exist_ok=True)
        for number in range(VOLUMES):
            (self.root / f"volumes/{number}").mkdir(parents=True)

    def install_busybox(self, root):
        busybox = self.root / "bin/busybox"
        (root / "bin").mkdir(parents=True, exist_ok=True)
        if root != self.root:
            shutil.copy(busybox, root / "bin")
        for applet in set(call(busybox, "--list").split()) - {"busybox"}:
            (root / "bin" / applet).symlink_to("busybox")

    def configure(self):
        kubeconfig = self.plane.kubeconfig(token=self.plane.tokens["controllers"])
        login = json.loads(kubeconfig.read_text())
        login["clusters"][0]["cluster"] = {
            "server": f"https://{API_ADDRESS}", "certificate-authority": "/etc/ca.crt"}
        files = {
            "kubeconfig": json.dumps(login),
            "ca.crt": self.plane.ca.read_text(),
            "machine-id": "0" * 31 + "1", "resolv.conf": "", "hosts": "127.0.0.1 localhost\n",
            "passwd": "root:x:0:0::/:/bin/sh\n", "os-release": "PRETTY_NAME=test\n",
            "containerd/config.toml": f'''version = 2
                [plugins."io.containerd.grpc.v1.cri"]
                sandbox_image = "{TOOLS}"
                cni.bin_dir = "/usr/lib/cni"''',
            "cni/net.d/bridge.conf": json.dumps({
                "cniVersion": "0.4.0", "name": "pods", "type": "bridge", "bridge": "br0",
                "ipam": {"type": "host-local", "subnet": "10.0.2.0/24",
                         "rangeStart": "10.0.2.128", "rangeEnd": "10.0.2.250"}}),
            "kubelet.json": json.dumps({
                "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
                "port": self.port, "cgroupDriver": "cgroupfs", "makeIPTablesUtilChains": False,
                "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
                "authorization": {"mode": "AlwaysAllow"}, "runtimeRequestTimeout": "10m",
                "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock"}),
        }
        for name, text in files.items():
            (self.root / "etc" / name).write_text(text)

    def __enter__(self):
        forward = f"{self.root}/bin/busybox nc 127.0.0.1 {urlsplit(self.plane.server).port}"
        self.process = subprocess.Popen([
            "qemu-system-x86_64", "-accel", "tcg", "-m", "2048", "-nodefaults", "-no-reboot",
            "-display", "none", "-serial", f"file:{self.folder}/console.log",
            "-kernel", next(self.root.glob("boot/vmlinuz-*")),
            "-append", "root=/dev/nvme0n1 rw rootwait init=/init console=ttyS0 quiet panic=1 "
                       "mitigations=off",
            "-drive", f"file={self.folder}/disk,if=none,id=disk,format=raw,cache=unsafe",
            "-device", "nvme,drive=disk,serial=root",
            "-device", "virtio-net-pci,netdev=net,romfile=",
            "-netdev", f"user,id=net,restrict=on,guestfwd=tcp:{API_ADDRESS}:443-cmd:{forward},"
                       f"hostfwd=tcp:127.0.0.1:{self.port}-10.0.2.15:{self.port}",
        ], stdin=subprocess.DEVNULL)
        try:
            wait_for(self.is_ready, seconds=600)
        except BaseException:
            self.__exit__()
            raise
        # The controller that would take this taint off does not run.
        self.plane.api.patch("Node", NODE, spec={"taints": None})
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "console.log").read_text()[-3000:]
        node = self.plane.api.get("Node", NODE) or {}
        conditions = node.get("status", {}).get("conditions", [])
        return any((c["type"], c["status"]) == ("Ready", "True") for c in conditions)


class RealNamespace(Namespace):
    """Its pods run on the guest, and its volumes are folders there."""

    image = TOOLS
    patience = 400
    folders = itertools.count()

    def __init__(self, cluster, name, **metadata):
        self.api, self.name = cluster.api, name
        if not self.api.get("Namespace", name):
            self.api.create("Namespace", name, metadata=metadata)
        wait_for(lambda: self.get("ServiceAccount", "default"))

    def pod_spec(self, *claims, cpu=None, script=None, **container):
        spec = super().pod_spec(*claims, cpu=cpu, nodeSelector={}, terminationGracePeriodSeconds=0)
        command = {"command": ["sh", "-c", script]} if script else {}
        spec["containers"][0].update(container, **command)
        return spec

    def _storage(self, volume):
        on_the_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}
        return {"local": {"path": f"/volumes/{next(self.folders)}"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [
                    {"matchExpressions": [on_the_node]}]}}}

    def _run_pods(self):
        pass
