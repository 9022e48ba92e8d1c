"""Makes reports/example.html and its picture, from an invented month: `make example`."""

import os
import random
import subprocess
import tempfile

from support.objects import (
    GIB, claim, day, namespace, notebook, resource, scan_arguments, stuck_set,
)
from support.product import RELEASE, ROOT, Product

DAYS = 30
TEAMS = ("vision", "speech", "forecast")
TOPICS = ("churn thesis baseline sweep ablation demo labels tuning audit survey ranking pilot "
          "embeddings drift backfill triage").split()
POLICY = {"volumes": {"pricePerGiBMonth": {"default": 0.17}}, "clean": {"namespaces": ["*"]}}


def cluster_on(today):
    dice = random.Random(4)
    objects, used = [], dict.fromkeys(TEAMS, 0)
    for number, topic in enumerate(TOPICS):
        team, size = dice.choice(TEAMS), dice.choice([10, 20, 50, 100, 200])
        home = claim(f"{team}/{topic}-workspace", f"{size}Gi", "ssd")
        used[team] += size
        objects += [home, resource(
            "v1", "PersistentVolume", home["spec"]["volumeName"], status={"phase": "Bound"},
            spec={"claimRef": home["metadata"], "persistentVolumeReclaimPolicy": "Delete"},
        )]
        if today < dice.randint(2, 2 * DAYS):
            owner = f"user{number % 6 + 1}@example.com"
            objects.append(notebook(f"{team}/{topic}", f"{topic}-workspace", owner))
    for team in TEAMS:
        hard = {"requests.storage": "600Gi"}
        objects += [
            namespace(team, labels={"stranded/clean": "enabled"}),
            resource("v1", "ResourceQuota", f"{team}/storage", spec={"hard": hard},
                     status={"hard": hard, "used": {"requests.storage": str(used[team] * GIB)}}),
        ]
    return objects + (stuck_set("shop/orders", since=day(DAYS - 0.125)) if today == DAYS else [])


def main():
    page = ROOT / "reports/example.html"
    with tempfile.TemporaryDirectory() as folder:
        stranded = Product(folder, RELEASE)
        for today in range(DAYS + 1):
            _, *flags = scan_arguments(stranded, *cluster_on(today), on=today, policy=POLICY)
            done = stranded.run("clean", *flags, "--db", "state.db", "-o", "html")
        page.write_text(done.stdout)
        subprocess.run([
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={folder}/browser",
            "--hide-scrollbars", "--window-size=1320,1040", f"--screenshot={ROOT}/docs/report.png",
            page.as_uri(),
        ], check=True, capture_output=True)


if __name__ == "__main__":
    main()
