"""Dumps agree with the cluster they came from; a database belongs to one cluster."""

from support.control_plane import ControlPlane

KINDS = (
    "namespaces,persistentvolumeclaims,persistentvolumes,pods,statefulsets,resourcequotas,"
    "storageclasses,events,notebooks"
)
VERDICT = ("uid", "state", "class", "bytes", "reason", "contact", "neverBound", "holders")


def verdicts(report, ns):
    volumes = {
        volume["name"]: {key: volume[key] for key in VERDICT}
        for volume in report["volumes"] if volume["namespace"] == ns.name
    }
    findings = [
        (finding["rule"], finding["name"], finding["cause"], finding["details"].get("revertTo"))
        for finding in report["findings"] if finding["namespace"] == ns.name
    ]
    return volumes, findings


def test_kubectl_dumps_give_the_verdicts_of_a_live_scan(cluster, control_plane, scan, stranded):
    ns = cluster.namespace(
        labels={"app.kubernetes.io/part-of": "kubeflow-profile"},
        annotations={"owner": "user1@example.com"},
    )
    # kubectl must quote, escape and fold these in YAML.
    ns.claim("kept", annotations={"stranded/keep": "true", "note": "größe: 1\n\t- " + "x y " * 60})
    for name in ("1e3", "old-workspace", "home", "data-db-5"):
        ns.claim(name, "1536Mi")
    ns.claim("never-bound", storage_class="on-demand")
    ns.notebook("lab", "home")
    ns.quota("budget", {"pods": "1"})
    ns.stateful_set("db", 2, "on-demand")
    ns.wait_event("db", "exceeded quota")

    volumes, findings = live = verdicts(scan(), ns)
    states = {volume["state"] for volume in volumes.values()}
    assert states == {"in-use", "held", "protected", "leftover", "orphan"}
    assert volumes["old-workspace"]["class"] == "workspace"
    assert ("stuck-scale-out", "db", "quota-exceeded", 1) in findings
    for form in ("json", "yaml"):
        dump = stranded.write(f"dump.{form}", control_plane.kubectl("get", KINDS, "-A", "-o", form))
        assert verdicts(scan("--from", dump), ns) == live, form


def test_database_of_another_cluster_is_refused_untouched(scan, stranded):
    database = stranded.home / "first.db"
    scan("--db", database)
    before = database.read_bytes()
    with ControlPlane() as other:
        login = ("--kubeconfig", other.kubeconfig())
        refused = stranded.run("scan", "--db", database, *login, status=1)
        # Without --db each cluster has a file of its own.
        scan()
        assert stranded.json("scan", *login)["snapshot"]["id"] == 1
    (message,) = refused.stderr.splitlines()
    assert "cluster" in message and "first.db" in message
    assert refused.stdout == ""
    assert database.read_bytes() == before
