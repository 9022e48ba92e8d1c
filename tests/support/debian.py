"""Programs from Debian packages that are unpacked, since installing them would start a service."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def debian_program(program, *packages):
    """From PATH, else from the first of the packages that has it; else the test is skipped."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stranded/debian"
    cache.mkdir(parents=True, exist_ok=True)

    def find():
        return shutil.which(program) or shutil.which(program, path=cache)

    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for package in packages:
            if not find() and shutil.which("apt-get"):
                unpack(package, program, cache)
    return find() or pytest.skip(f"put {program} on PATH, or run `apt-get update`")


def unpack(package, program, cache):
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True)
        for archive in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "-x", archive, folder], check=True)
        for path in Path(folder).glob(f"usr/bin/{program}"):
            path.rename(cache / program)
