"""One control plane serves the whole session; each test works in namespaces of its own."""

import pytest

from support.cluster import Cluster
from support.control_plane import ControlPlane
from support.site import Site

# Everything in a test is seconds old.
IMPATIENT = {"volumes": {"minAge": "0s"}, "scaleOuts": {"stuckAfter": "0s"}}


@pytest.fixture(scope="session")
def cluster():
    with ControlPlane() as control_plane:
        yield Cluster(control_plane)


@pytest.fixture(scope="session")
def control_plane(cluster):
    return cluster.control_plane


@pytest.fixture
def ns(cluster):
    return cluster.namespace()


@pytest.fixture
def site(stranded, control_plane, ns):
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())
    return Site(stranded, ns)


@pytest.fixture
def scan(stranded, control_plane):
    """Scans into the test's default database, as admin unless a kubeconfig is given.

    Other keywords are sections of the configuration. Later `stranded` calls reach the same cluster.
    """
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())

    def run(*args, kubeconfig=None, status=0, **sections):
        for name, keys in IMPATIENT.items():
            sections[name] = {**keys, **sections.get(name, {})}
        config = stranded.write("config.yaml", sections)
        login = ("--kubeconfig", kubeconfig) if kubeconfig else ()
        return stranded.json("scan", "--config", config, *login, *args, status=status)

    return run
