"""What `make release` has put in build/dist: `make test-release`."""

import hashlib
import json
import shutil
import subprocess
import tarfile

import pytest
import yaml

from support.control_plane import ControlPlane
from support.manifests import VERSION, tool
from support.objects import claim, cluster
from support.product import ROOT

DIST = ROOT / "build/dist"


@pytest.fixture(scope="module")
def plane(real_programs):
    with ControlPlane() as control_plane:
        yield control_plane


@pytest.mark.parametrize("arch, emulator", [("amd64", []), ("arm64", ["qemu-aarch64"])])
def test_the_program_needs_no_library(plane, tmp_path, arch, emulator):
    def run(*words):
        start = [*emulator, "./stranded"] if emulator else [
            "unshare", "--map-root-user", "--root=.", "/stranded"]
        done = subprocess.run([*start, *words], cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    root = tmp_path / "root"
    (root / "tmp").mkdir(parents=True)
    with tarfile.open(DIST / f"stranded-{VERSION}-linux-{arch}.tar.gz") as archive:
        archive.extract("stranded", root)
        assert {"licences/libcurl4-openssl-dev", "cronjob/ask"} <= set(archive.getnames())
    (root / "dump.json").write_text(json.dumps(cluster(claim("ml/data"))))
    (root / "list").write_text("# \U0001f5d1\nml/data\n", encoding="utf-16")
    shutil.copy(plane.ca, root / "ca.crt")
    (root / "kubeconfig").write_text(
        plane.kubeconfig().read_text().replace(str(plane.ca), "ca.crt"))
    assert run("--version").startswith(f"stranded {VERSION} (commit ")
    assert "delete-volume ml/data" in run("clean", "--from", "dump.json", "-f", "list")
    assert json.loads(run("scan", "--kubeconfig", "kubeconfig", "--db", "state.db",
                          "-o", "json"))["snapshot"]["complete"]


def test_the_rest_of_the_folder_agrees():
    subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd=DIST, check=True)
    for platform in yaml.safe_load((DIST / "stranded.yaml").read_text())["spec"]["platforms"]:
        archive = DIST / platform["uri"].rpartition("/")[2]
        assert hashlib.sha256(archive.read_bytes()).hexdigest() == platform["sha256"]
    rendered = subprocess.check_output([tool("helm"), "template", DIST / f"stranded-{VERSION}.tgz"])
    assert f"stranded:{VERSION}".encode() in rendered
    with tarfile.open(DIST / f"stranded-{VERSION}-image.tar") as image:
        (index,) = json.load(image.extractfile("index.json"))["manifests"]
        images = json.load(image.extractfile("blobs/" + index["digest"].replace(":", "/")))
    assert sorted(m["platform"]["architecture"] for m in images["manifests"]) == ["amd64", "arm64"]
