"""One run that deletes many named claims, on a control plane with its controllers."""

import json
import time

from bench.measure import measure, show
from support.cluster import Cluster, claim_spec
from support.control_plane import ControlPlane
from support.product import RELEASE

CLAIMS, NAMESPACES = 500, 5


def many_claims(folder):
    with ControlPlane() as control_plane:
        cluster = Cluster(control_plane)
        spaces = [cluster.namespace() for _ in range(NAMESPACES)]
        claims = [(ns, f"claim-{n}") for ns in spaces for n in range(CLAIMS // NAMESPACES)]
        for ns, name in claims:
            ns.create("PersistentVolumeClaim", name, spec=claim_spec())
        for ns in spaces:
            ns.wait(lambda: all(claim["status"]["phase"] == "Bound"
                                for claim in ns.list("PersistentVolumeClaim")))
        (folder / "names").write_text("".join(f"{ns / name}\n" for ns, name in claims))
        (folder / "policy.yaml").write_text("volumes: {minAge: 0s}")
        run = measure(folder, RELEASE, "clean", "--apply", "-f", folder / "names", "-o", "json",
                      "--config", folder / "policy.yaml", "--db", folder / "named.db",
                      "--kubeconfig", control_plane.kubeconfig())
    actions = json.loads((folder / "out").read_text())["actions"]
    assert sum(action["outcome"] == "done" for action in actions) == 2 * CLAIMS
    show(f"clean --apply -f, with {CLAIMS} claims", run)


def requests_per_action(folder, count=20):
    """What `clean --apply` sends beyond its dry run, for each claim of one namespace."""
    with ControlPlane() as control_plane:
        ns = Cluster(control_plane).namespace(labels={"stranded/clean": "enabled"})
        for number in range(count):
            ns.claim(f"claim-{number}")

        def requests(*flags):
            volumes = {"minAge": "0s", "grace": "0s", "notice": "30s", "delete": ["other"]}
            (folder / "policy.yaml").write_text(json.dumps({"volumes": volumes}))
            before = len(control_plane.audit_log())
            measure(folder, RELEASE, "clean", *flags, "--config", folder / "policy.yaml",
                    "--db", folder / "counted.db", "--kubeconfig", control_plane.kubeconfig())
            return len(control_plane.audit_log()) - before

        scan = requests()
        for action in "warning", "deletion":
            print(f"  a {action} takes {(requests('--apply') - scan) / count:.1f} requests")
            time.sleep(30)
        assert all("deletionTimestamp" in claim["metadata"]
                   for claim in ns.list("PersistentVolumeClaim"))
