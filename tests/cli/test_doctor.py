"""What `doctor` says of real accounts and databases, and whether its advice works."""

import json
import socket
import sqlite3
from contextlib import closing

import pytest
import yaml

from support import objects
from support.cluster import rule, wait_for


@pytest.fixture
def admin(control_plane, stranded):
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())
    return stranded


def statuses(diagnosis):
    return {check["name"]: check["status"] for check in diagnosis["checks"]}


def message(diagnosis, name):
    (text,) = [check["message"] for check in diagnosis["checks"] if check["name"] == name]
    return text


def grant(control_plane, stranded, purpose, *flags):
    """Applies the RBAC that doctor prints, and gives the diagnosis once that has taken effect."""
    advice = stranded.run("doctor", "--rbac", purpose, *flags).stdout
    control_plane.kubectl("apply", "-f", stranded.write("rbac.yaml", advice))

    def cured():
        diagnosis = stranded.json("doctor", *flags, status=None)
        return statuses(diagnosis)[purpose] == "ok" and diagnosis

    return wait_for(cured, seconds=20)


def test_admin_lacks_nothing_and_changes_nothing(admin, control_plane):
    seen = len(control_plane.audit_log())
    diagnosis = admin.json("doctor")
    assert statuses(diagnosis) == dict.fromkeys(
        ["configuration", "connection", "identity", "platforms", "scan", "clean", "database"], "ok"
    )
    assert (diagnosis["user"], diagnosis["rbac"]) == ("admin", {"scan": "", "clean": ""})
    assert control_plane.server in message(diagnosis, "connection")
    assert "notebook" in " ".join(diagnosis["platforms"]).lower()
    assert {
        (request["verb"], request["objectRef"]["resource"])
        for request in control_plane.audit_log()[seen:] if request["verb"] not in ("get", "list")
    } == {("create", "selfsubjectaccessreviews")}
    assert list(admin.home.iterdir()) == []


def test_chart_values_have_every_rule_once_one_is_missing(cluster, control_plane, stranded):
    def values(kubeconfig):
        return yaml.safe_load(stranded.run("doctor", "--rbac", "values", "--kubeconfig", kubeconfig,
                                           status=None).stdout)

    rules = values(cluster.kubeconfig(rule("list", "pods")))["rbac"]["extraRules"]
    assert {"pods", "renders"} <= {each["resources"][0] for each in rules}
    assert values(control_plane.kubeconfig()) is None


def test_printed_rbac_closes_the_gaps(cluster, control_plane, stranded):
    login = ("--kubeconfig", cluster.kubeconfig(rule("list", "pods namespaces", "")))
    stranded.run("scan", *login, status=3)
    diagnosis = stranded.json("doctor", *login, status=3)
    assert diagnosis["user"].startswith("system:serviceaccount:accounts:")
    assert (statuses(diagnosis)["scan"], statuses(diagnosis)["clean"]) == ("failed", "warning")
    assert "list cronjobs.batch" in message(diagnosis, "scan")
    assert "list pods" not in message(diagnosis, "scan")
    assert diagnosis["rbac"]["scan"] in stranded.run("doctor", *login, status=3).stdout

    # The rights to scan must not bring the rights to clean.
    assert statuses(grant(control_plane, stranded, "scan", *login))["clean"] == "warning"
    stranded.run("doctor", *login)
    assert stranded.json("scan", *login)["snapshot"]["errors"] == []
    assert set(statuses(grant(control_plane, stranded, "clean", *login)).values()) == {"ok"}


def test_advice_for_a_second_account_leaves_the_first_alone(cluster, control_plane, stranded):
    logins = [
        ("--kubeconfig", cluster.kubeconfig(rule("list", resource)))
        for resource in ("pods", "cronjobs")
    ]
    for login in logins:
        grant(control_plane, stranded, "scan", *login)
    assert [statuses(stranded.json("doctor", *login))["scan"] for login in logins] == ["ok", "ok"]


def test_tenant_is_judged_in_its_own_namespace(cluster, ns, stranded):
    login = ("--kubeconfig", cluster.kubeconfig(rule("get list", "*"), namespace=ns.name))
    diagnosis = stranded.json("doctor", *login, "-n", ns.name)
    assert statuses(diagnosis)["scan"] == "warning"
    assert "list persistentvolumes" in message(diagnosis, "scan")
    assert "list pods" not in message(diagnosis, "scan")
    stranded.run("scan", *login, "-n", ns.name)
    assert "list pods" in message(stranded.json("doctor", *login, status=3), "scan")
    elsewhere = stranded.json("doctor", *login, "-n", "default", status=3)
    assert "list pods in default" in message(elsewhere, "scan")


def test_printed_rbac_keeps_a_tenant_in_its_namespace(cluster, control_plane, ns, stranded):
    login = ("--kubeconfig", cluster.kubeconfig(rule("list", "jobs"), namespace=ns.name))
    grant(control_plane, stranded, "scan", *login, "-n", ns.name)
    assert stranded.json("scan", *login, "-n", ns.name)["snapshot"]["errors"] == []
    assert "list pods" in message(stranded.json("doctor", *login, status=3), "scan")


def sound(stranded, path):
    stranded.run("scan", "-n", "default", "--db", path)


def foreign(stranded, path):
    dump = stranded.write("dump.json", objects.cluster())
    stranded.run("scan", "--from", dump, "--db", path)


def damaged(stranded, path):
    """Only in an index, so that the file still opens."""
    sound(stranded, path)
    with closing(sqlite3.connect(path)) as db:
        (size,) = db.execute("PRAGMA page_size").fetchone()
        last_index = "SELECT max(rootpage) FROM sqlite_schema WHERE type = 'index'"
        (page,) = db.execute(last_index).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def no_database(stranded, path):
    path.write_text("These are my notes.\n" * 100)


@pytest.mark.parametrize("make, status, words", [
    (sound, 0, ["with 1 scan"]),
    (foreign, 1, ["cluster"]),
    (damaged, 1, ["damaged", "malformed"]),
    (no_database, 1, ["not a database"]),
])
def test_database_is_examined_and_left_as_it_is(admin, make, status, words):
    path = admin.home / "state.db"
    make(admin, path)
    before = path.read_bytes()
    diagnosis = admin.json("doctor", "--db", path, status=status)
    failed = [name for name, result in statuses(diagnosis).items() if result != "ok"]
    assert failed == ["database"] * status
    said = message(diagnosis, "database")
    assert said.startswith(str(path)) and any(word in said[len(str(path)):] for word in words)
    assert path.read_bytes() == before


def test_unreachable_server_is_named(control_plane, stranded):
    # Bound but not listening: it refuses, and nobody else can take the port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        config = json.loads(control_plane.kubeconfig().read_text())
        config["clusters"][0]["cluster"]["server"] = f"https://{address}"
        login = ("--kubeconfig", stranded.write("kubeconfig", config))
        diagnosis = stranded.json("doctor", *login, status=1)
        assert stranded.run("doctor", *login, "--rbac", "scan", status=1).stdout == ""
    assert statuses(diagnosis)["connection"] == "failed"
    assert address in message(diagnosis, "connection")
    assert "scan" not in statuses(diagnosis)
