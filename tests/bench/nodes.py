"""What the scheduler's arithmetic adds to a scan of the largest cluster."""

import copy
import json

from bench.generated import PAGE, Cluster, compact
from bench.measure import show
from support.fake_server import Answer, list_of
from support.pending import node, waiting

NODES, PODS, PENDING = 5_000, 150_000, 1_000


class Crowded(Cluster):
    """Every node is full. The last member of each of the first `pending` sets has none."""

    def __init__(self, samples, pending):
        super().__init__(samples, PODS, PODS // 3, 1500)
        self.pending = pending
        unscheduled = copy.deepcopy(samples["Pod"])
        del unscheduled["spec"]["nodeName"]
        unscheduled["status"] = waiting("any")["status"]
        self.waiting = Cluster({**samples, "Pod": unscheduled}, PODS, 0, 1500)

    def texts(self, kind, dump, start=0, end=None):
        for number, text in enumerate(super().texts(kind, dump, start, end), start):
            if kind == "Pod" and number % 5 == 4 and number < 5 * self.pending:
                (text,) = self.waiting.texts(kind, dump, number, number + 1)
            yield text.replace('"nodeName":"node"', f'"nodeName":"node-{number % NODES}"')

    def page(self, version, kind, query):
        if kind != "Node":
            return super().page(version, kind, query)
        start = int(query.get("continue", 0))
        nodes = [node(f"node-{number}", "1") for number in range(start, start + PAGE)]
        following = str(start + PAGE) if start + PAGE < NODES else ""
        return Answer(compact(list_of(version, kind, nodes, following)).encode())


def pending_pods(samples, folder, scan_served):
    healthy, _ = scan_served(Crowded(samples, 0), folder, runs=3)
    stuck, _ = scan_served(Crowded(samples, PENDING), folder, runs=3)
    findings = json.loads((folder / "out").read_bytes())["findings"]
    assert sum("that it may use" in finding["message"] for finding in findings) == PENDING
    show("5,000 nodes and 150,000 pods", healthy)
    show("with 1,000 of them Pending", stuck,
         f"{stuck.seconds / healthy.seconds:.2f} times as long")
