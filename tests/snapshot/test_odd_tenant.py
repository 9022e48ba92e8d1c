"""The real server takes a tenant's odd objects, and a scan of them goes as any other."""

from support.cluster import claim_spec
from support.odd import CONTROLS, LONGEST

SECRET = "do-not-store-this"


def test_odd_objects_leave_the_neighbour_alone(cluster, ns, scan, stranded):
    neighbour = cluster.namespace()
    for space, name in (neighbour, "spare"), (ns, "home"), (ns, "maybe"):
        space.claim(name)
    ns.claim("noted", annotations={"stranded/contact": CONTROLS, "note": "\0" * 250_000})
    for name in "vast", f"{LONGEST}-0":
        ns.create("PersistentVolumeClaim", name, spec=claim_spec("1e30", "broken"))
    spec = ns.pod_spec("home", cpu="100")
    spec["containers"][0]["env"] = [{"name": "PASSWORD", "value": SECRET}]
    # No set of 2^31-1 replicas here, for which the real controller takes 16 GB; dumps have one.
    deep = {}
    for _ in range(150):
        deep = {"a": deep}
    applied = {"kubectl.kubernetes.io/last-applied-configuration": SECRET}
    ns.create("Notebook", "deep", metadata={"annotations": applied},
              spec={"a": deep, "many": [{}] * 100_000, "template": {"spec": spec}})
    flags = ["-n", ns.name, "-n", neighbour.name, "--db", "state.db"]

    report = scan(*flags)
    expected = {neighbour / "spare": "orphan",
                **{ns / name: "orphan" for name in ("maybe", "noted", "vast", f"{LONGEST}-0")}}
    assert report.states().items() >= expected.items()
    assert report.volume(ns / "home")["state"] == "held"
    assert report["summary"]["strandedBytes"] == 2**63 - 1
    assert report.volume(ns / "noted")["contact"].isprintable()

    ns.create("Notebook", "mistyped", spec={"template": {"spec": {"volumes": "maybe"}}})
    states = scan(*flags).states()
    assert (states[ns / "maybe"], states[neighbour / "spare"]) == ("unknown", "orphan")
    assert SECRET.encode() not in (stranded.home / "state.db").read_bytes()
    # Other tests scan the whole cluster.
    ns.api.delete("Namespace", ns.name)
