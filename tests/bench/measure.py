"""Times one run of a program."""

import json
import statistics
import subprocess
from collections import namedtuple

from support.product import RELEASE

Run = namedtuple("Run", "seconds mebibytes")


def measure(folder, *command, status=0):
    """Through GNU time, as a child's peak would otherwise include Python's. Writes FOLDER/out."""
    with open(folder / "out", "wb") as out:
        done = subprocess.run(["time", "-qf", "%e %M", "-o", folder / "usage", *command],
                              stdout=out, stderr=subprocess.PIPE)
    assert done.returncode in ([0, 1] if status is None else [status]), done.stderr
    seconds, kibibytes = map(float, (folder / "usage").read_text().split())
    return Run(seconds, kibibytes / 1024)


def scan(folder, *flags, claims, output="json", database=None):
    """Into a new database unless one is given. A run that missed a claim does not count."""
    if not database:
        database = folder / "new.db"
        database.unlink(missing_ok=True)
    run = measure(folder, RELEASE, "scan", "-o", output, "--db", database, *flags)
    if output == "json":
        assert len(json.loads((folder / "out").read_bytes())["volumes"]) == claims
    return run


def median(runs):
    return Run(*map(statistics.median, zip(*runs)))


def show(work, run, remark=""):
    memory = f"{run.mebibytes:7.1f} MiB" if run.mebibytes else ""
    print(f"  {work:<52}{run.seconds:7.2f} s {memory:11}  {remark}".rstrip(), flush=True)
