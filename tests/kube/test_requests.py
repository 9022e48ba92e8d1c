"""What the API server's audit log shows of a scan."""

import pytest

PAGE = 500


@pytest.fixture
def requests(control_plane):
    """Each call returns the requests made since the one before."""
    seen = len(control_plane.audit_log())

    def since():
        nonlocal seen
        new = control_plane.audit_log()[seen:]
        seen += len(new)
        return new

    return since


def resources(requests):
    return {request["objectRef"]["resource"] for request in requests if "objectRef" in request}


def test_only_reads_and_never_secrets(cluster, scan, stranded, requests):
    # Everything here invites a cleanup, and the admin could carry it out.
    ns = cluster.namespace(labels={"stranded/clean": "enabled"})
    ns.claim("home")
    ns.notebook("lab", "home")
    scan()
    ns.delete("Notebook", "lab")
    report = scan("-n", ns.name, volumes={"grace": "0s", "notice": "0s"})
    assert report.volume(ns / "home")["state"] == "orphan"
    for command in (["report"], ["history"], ["explain", ns / "home"]):
        stranded.run(*command)
    made = requests()
    assert {request["verb"] for request in made} == {"get", "list"}
    assert resources(made) >= {"persistentvolumeclaims", "pods", "statefulsets", "notebooks"}
    assert not resources(made) & {"secrets", "configmaps"}
    assert all(request["userAgent"].startswith("stranded/") for request in made)


def test_report_from_a_named_database_needs_no_cluster(scan, stranded, requests):
    scanned = scan("--db", "kept.db")
    assert requests()
    assert stranded.json("report", "--db", "kept.db") == scanned
    assert not requests()


def test_requests_do_not_grow_with_namespaces(cluster, scan, requests):
    def lists_started():
        report = scan()
        return report, len([r for r in requests() if "continue=" not in r["requestURI"]])

    _, before = lists_started()
    added = [cluster.namespace() for _ in range(5)]
    for ns in added:
        ns.claim("data")
    report, after = lists_started()
    assert [report.volume(ns / "data")["state"] for ns in added] == ["orphan"] * 5
    assert after == before


# The server lays out pages of built-in and of custom kinds differently.
@pytest.mark.parametrize("kind, resource, state", [
    ("Pod", "pods", "in-use"), ("Notebook", "notebooks", "held"),
])
@pytest.mark.slow
def test_holder_past_the_first_page_counts(ns, scan, requests, kind, resource, state):
    ns.claim("last")
    for index in range(PAGE + 1):
        # Gated, so that the scheduler has nothing to do.
        pod = ns.pod_spec("last" if index == PAGE else "other", schedulingGates=[{"name": "a"}])
        ns.create(kind, f"n{index:03}", spec=pod if kind == "Pod" else {"template": {"spec": pod}})
    report = scan()
    ns.delete(kind, None)
    assert report.volume(ns / "last")["state"] == state
    assert resource in resources(r for r in requests() if "continue=" in r["requestURI"])
