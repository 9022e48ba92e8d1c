"""Runs the program as a user would, cut off from this machine's settings."""

import json
import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/stranded"
CHECKED = ROOT / "build/checked/stranded"
# `make test-all` sets this. Without it, the slowest checks take a sample.
EXHAUSTIVE = bool(os.environ.get("EXHAUSTIVE"))
# Samples and random histories differ from commit to commit. SEED=HEX repeats those of a failed run.
SEED = int(os.environ.get("SEED") or subprocess.run(
    ["git", "-C", ROOT, "rev-parse", "--short=6", "HEAD^{tree}"],
    capture_output=True, text=True,
).stdout.strip() or "1", 16)
SANITIZER_STATUS = 99
SANITIZERS = {
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:quarantine_size_mb=4:malloc_context_size=5",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
}


class Report(dict):
    """The JSON document of a scan or a report."""

    def volume(self, reference):
        namespace, name = reference.split("/")
        (found,) = [v for v in self["volumes"] if (v["namespace"], v["name"]) == (namespace, name)]
        return found

    def states(self):
        return {f"{v['namespace']}/{v['name']}": v["state"] for v in self["volumes"]}

    def findings(self, rule, **fields):
        wanted = dict(fields, rule=rule).items()
        return [f for f in self["findings"] if all(f[key] == value for key, value in wanted)]


class Product:
    """The program, with a home folder of its own."""

    usual = CHECKED

    def __init__(self, home, program=None):
        self.home = Path(home)
        self.program = program or self.usual
        self.limits = {}
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), **SANITIZERS}

    def start(self, *args, env=None, **popen):
        return subprocess.Popen(
            [self.program, *map(str, args)], env={**self.env, **(env or {})}, cwd=self.home, **popen
        )

    def run(self, *args, status=0, env=None, stdin=b""):
        """Fails the test unless the exit status is `status`; None takes any but a crash."""
        done = subprocess.run(
            [self.program, *map(str, args)], env={**self.env, **(env or {})}, cwd=self.home,
            input=stdin, capture_output=True, timeout=300,
            preexec_fn=self._set_limits if self.limits else None,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        allowed = range(5) if status is None else [status]
        assert done.returncode in allowed, f"exit {done.returncode}\n{done.stderr}\n{done.stdout}"
        return done

    def _set_limits(self):
        for which, amount in self.limits.items():
            resource.setrlimit(which, (amount, amount))

    def json(self, *args, **options):
        return Report(json.loads(self.run(*args, "-o", "json", **options).stdout))

    def write(self, name, content):
        """Saves text, bytes or (as JSON, which is also YAML) any other value."""
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


def capped(home, mebibytes):
    """The release build, which dies if it takes more memory than that, or seconds of CPU time."""
    product = Product(home, RELEASE)
    product.limits = {resource.RLIMIT_DATA: mebibytes << 20, resource.RLIMIT_CPU: 10}
    return product
