"""How many replicas fit, before and after a scale-out, against what the real scheduler places."""

import time
from collections import Counter

import pytest

from support.cluster import wait_for
from support.control_plane import ControlPlane
from support.objects import listing
from support.product import RELEASE, SEED, Product
from support.seeded_clusters import Seeded

CLUSTERS = 500


def placed_once_settled(api, wanted):
    """Counts by namespace, once the scheduler has given its answer on every pod."""
    time.sleep(1)
    answers = [(pod["metadata"]["namespace"], "nodeName" in pod["spec"])
               for pod in api.list("Pod")
               if pod["metadata"]["labels"]["app"] == "new" and pod["status"].get("conditions")]
    return len(answers) == wanted and Counter(name for name, placed in answers if placed)


def fits(report, rule):
    return {f["namespace"]: f["details"].get("fits") for f in report.findings(rule, name="app")}


@pytest.mark.usefixtures("real_programs")
def test_fits_is_what_the_scheduler_places(tmp_path):
    stranded = Product(tmp_path, RELEASE)
    clusters = [Seeded(SEED + number) for number in range(CLUSTERS)]
    with ControlPlane() as control_plane:
        api = control_plane.api
        stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())
        deployments = [cluster.build(api) for cluster in clusters]
        control_plane.start_controllers()
        wait_for(lambda: all(claim["status"]["phase"] == "Bound"
                             for claim in api.list("PersistentVolumeClaim")))
        before = fits(stranded.json("check", "-f", stranded.write("all.json", listing(deployments)),
                                    status=4), "would-not-fit")
        for item in deployments:
            api.create("Deployment", "app", item["metadata"]["namespace"], spec=item["spec"])
        wanted = sum(cluster.replicas for cluster in clusters)
        placed = wait_for(lambda: placed_once_settled(api, wanted), 300)
        policy = stranded.write("policy.yaml", {"scaleOuts": {"stuckAfter": "0s"}})
        after = fits(stranded.json("scan", "--config", policy), "stuck-scale-out")

    assert CLUSTERS * 0.3 < len(before) < CLUSTERS * 0.95
    for when, said in ("before", before), ("after", after):
        wrong = {c.name: (said.get(c.name, c.replicas), placed[c.name]) for c in clusters
                 if said.get(c.name, c.replicas) != placed[c.name]}
        print(f"{when}: {len(said)} of {CLUSTERS} do not fit; said and placed differ in {wrong}")
        assert len(wrong) <= CLUSTERS / 100
