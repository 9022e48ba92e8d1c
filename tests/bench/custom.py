"""What the search of custom resources adds to a scan: many kinds far away, and many objects."""

import json
import time

from bench.measure import median, scan, show
from support.fake_server import Answer, FakeServer, list_of

ROUND_TRIP, KINDS, GROUPS = 0.05, 300, 30


def scan_of(server, folder):
    (folder / "kubeconfig").write_text(json.dumps(server.kubeconfig()))
    return median([scan(folder, "--kubeconfig", folder / "kubeconfig", claims=0) for _ in range(3)])


def gadget(number):
    """About 10 kB."""
    steps = [{"name": f"step-{step}", "image": "example.invalid/app:1", "args": ["run"] * 8,
              "volume": {"claimName": f"data-{number}"}} for step in range(60)]
    return {"metadata": {"name": f"g{number}", "namespace": "ml", "uid": f"uid-{number}"},
            "spec": {"steps": steps}}


def many_kinds(folder):
    with FakeServer() as server:
        server.default = Answer(before=lambda: time.sleep(ROUND_TRIP))
        server.page_size = 500
        without = scan_of(server, folder)
        for number in range(KINDS):
            server.add(f"g{number % GROUPS}.example.com/v1", f"Gadget{number}",
                       *[gadget(number)] * (number % 10 == 0))
        run = scan_of(server, folder)
    show("an empty cluster, 50 ms away", without)
    show(f"with {KINDS} more kinds", run, f"adds {run.seconds - without.seconds:.2f} s")


def many_objects(folder):
    runs = []
    for count in 2_000, 20_000:
        pages = {str(start): json.dumps(list_of(
            "example.com/v1", "Gadget", [gadget(start + n) for n in range(500)],
            str(start + 500) if start + 500 < count else "")).encode()
            for start in range(0, count, 500)}
        with FakeServer() as server:
            server.add("example.com/v1", "Gadget")
            true_page = server.page
            server.page = lambda version, kind, query: (
                Answer(pages[query.get("continue", "0")]) if kind == "Gadget"
                else true_page(version, kind, query))
            runs.append(scan_of(server, folder))
    show("2,000 custom objects of 10 kB", runs[0])
    show("ten times that", runs[1], f"{runs[1].seconds / runs[0].seconds:.1f} times as long")
