"""Measures what docs/performance.md states: `make bench`. It takes 10 to 30 minutes."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from bench import custom, growth, history, named, nodes, real
from bench.generated import Cluster
from bench.measure import median, scan, show
from support import odd
from support.control_plane import ControlPlane, ProgramsMissing
from support.objects import cluster

RUNS = 21
FORMATS = ("table", "json", "html", "csv", "markdown", "prometheus")


def on_real_server(control_plane, folder):
    def scan_into(database=None):
        return scan(folder, "--kubeconfig", control_plane.kubeconfig(), claims=real.PODS,
                    database=database)

    scan_into(folder / "aged.db")
    history.age(folder / "aged.db")
    floors, fresh, aged = [], [], []
    # In turns, so that a busy moment of the machine falls on all three.
    for _ in range(RUNS):
        seconds, received = real.time_floor(control_plane.api)
        floors.append((seconds, 0))
        fresh.append(scan_into())
        aged.append(scan_into(shutil.copy(folder / "aged.db", folder / "copy.db")))
    floor, fresh, aged = map(median, (floors, fresh, aged))
    show(f"the floor ({received / 1e6:.0f} MB)", floor)
    show("scan, new database", fresh, f"{fresh.seconds / floor.seconds:.2f} times the floor")
    sizes = [(folder / name).stat().st_size / 1e6 for name in ("new.db", "copy.db")]
    show("scan, after 90 days", aged, f"{aged.seconds / fresh.seconds - 1:+.0%}; the database "
         f"has grown from {sizes[0]:.0f} to {sizes[1]:.0f} MB")
    show("kubectl and jq, once", real.time_kubectl(control_plane))


def scan_served(cluster, folder, *flags, runs=1, **options):
    """Also gives the number of requests of one run."""
    with cluster.served() as server:
        (folder / "kubeconfig").write_text(json.dumps(server.kubeconfig()))
        claims = cluster.counts["PersistentVolumeClaim"]
        run = median([
            scan(folder, "--kubeconfig", folder / "kubeconfig", *flags, claims=claims, **options)
            for _ in range(runs)
        ])
        return run, len(server.requests) // runs


def on_generated_pages(samples, folder):
    for spread, small, large in ("over namespaces", 150, 1500), ("in one namespace", 1, 1):
        base, asked = scan_served(Cluster(samples, 15_000, 5_000, small), folder, runs=3)
        show(f"15,000 pods, 5,000 claims, {spread}", base, f"{asked} requests")
        run, asked = scan_served(Cluster(samples, 150_000, 50_000, large), folder, runs=3)
        show("ten times that", run,
             f"{asked} requests; {run.seconds / base.seconds:.1f} times as long")
    largest = Cluster(samples, 150_000, 50_000, 1500)
    for output in FORMATS:
        show(f"150,000 pods, 50,000 claims, -o {output}",
             scan_served(largest, folder, output=output)[0])
    run, _ = scan_served(largest, folder, "--report-dir", folder / "reports")
    size = sum(path.stat().st_size for path in folder.glob("reports/latest.*"))
    database = (folder / "new.db").stat().st_size
    show("the same with --report-dir", run,
         f"a report is {size / 1e6:.0f} MB, the database {database / 1e6:.0f} MB")


def on_dumps(samples, folder):
    for name, pods in ("dump.json", 32_000), ("dump.yaml", 70_000):
        dump = folder / name
        Cluster(samples, pods, pods // 3, 500).write_dump(dump)
        show(f"{name}, {dump.stat().st_size / 1e9:.2f} GB",
             scan(folder, "--from", dump, claims=pods // 3))
        dump.unlink()


def on_odd_objects(folder):
    for name, objects in odd.CASES.items():
        dump = cluster(*objects())
        (folder / "odd.json").write_text(json.dumps(dump))
        claims = sum(item["kind"] == "PersistentVolumeClaim" for item in dump["items"])
        show(name, scan(folder, "--from", folder / "odd.json", claims=claims))


def main(folder):
    with ControlPlane() as control_plane:
        print(f"A real API server, with {real.NAMESPACES} namespaces and {real.PODS} pods and "
              f"claims; medians of {RUNS} runs. Loading it takes minutes.", flush=True)
        real.load(control_plane.api)
        on_real_server(control_plane, folder)
        samples = real.samples(control_plane.api)
    named.many_claims(folder)
    named.requests_per_action(folder)
    print("Generated pages:")
    on_generated_pages(samples, folder)
    nodes.pending_pods(samples, folder, scan_served)
    print("Custom resources:")
    custom.many_kinds(folder)
    custom.many_objects(folder)
    print("Two numbers that grow together:")
    growth.pairs(folder)
    growth.costs(folder)
    growth.long_plans(folder)
    growth.forecast(folder)
    print("500 CronJobs, and a scan every 15 minutes:")
    growth.churn(folder)
    print("Dumps:")
    on_dumps(samples, folder)
    print("Odd objects:")
    on_odd_objects(folder)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="stranded-bench-") as temporary:
            main(Path(temporary))
    except ProgramsMissing as missing:
        sys.exit(f"The benchmark needs a control plane: {missing}")
