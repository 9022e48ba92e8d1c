"""Builds the image as `make image` does, and runs programs in its file system."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.product import ROOT


class Image:
    """`root` is the unpacked image and `config` its settings. All of it is kept in `folder`."""

    def __init__(self, folder, **env):
        if os.geteuid() != 0 or not shutil.which("buildah"):
            pytest.skip("THE IMAGE IS NOT TESTED: that needs root and buildah")
        storage = folder / "storage.conf"
        storage.write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/graph"\nrunroot = "{folder}/run"\n'
        )
        self.env = {"PATH": os.environ["PATH"], "CONTAINERS_STORAGE_CONF": str(storage), **env}
        self._call(ROOT / "cronjob/build-image", "localhost/stranded:test")
        container = self._call("buildah", "from", "--pull-never", "localhost/stranded:test")
        self.root = Path(self._call("buildah", "mount", container))
        self.config = json.loads(self._call("buildah", "inspect", container))["OCIv1"]["config"]

    def save(self, archive, name, image="localhost/stranded:test"):
        self._call("buildah", "push", "--quiet", image, f"docker-archive:{archive}:{name}")

    def save_other(self, archive, name, root, *entrypoint):
        """Another image, of the files under `root`."""
        container = self._call("buildah", "from", "scratch")
        self._call("buildah", "copy", container, root, "/")
        self._call("buildah", "config", "--entrypoint", json.dumps(entrypoint), container)
        self.save(archive, name, self._call("buildah", "commit", "--quiet", container))

    def unpack(self, target):
        """The copy belongs to root, so to the image's user it is read-only."""
        self._call("cp", "-al", self.root, target)
        return target

    def run(self, root, args, user=None, env=None):
        """Both streams come as one, as in a pod's log."""
        done = subprocess.run(
            [shutil.which("chroot", path=f"{os.defpath}:/usr/sbin"), "--groups=",
             f"--userspec={user or self.config['User']}", root, *self.config["Entrypoint"], *args],
            env={**dict(pair.split("=", 1) for pair in self.config["Env"]), **(env or {})},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120,
        )
        done.stdout = done.stdout.decode()
        return done

    def _call(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()
