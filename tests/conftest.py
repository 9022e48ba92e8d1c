import os
import zlib

import pytest

from support.cluster import Cluster
from support.control_plane import PACKAGES, PROGRAMS, ControlPlane, conda_programs
from support.product import EXHAUSTIVE, RELEASE, SEED, Product
from support.site import Site

pytest.register_assert_rewrite("scenarios.runner")

# Everything in a test is seconds old.
IMPATIENT = {"volumes": {"minAge": "0s"}, "scaleOuts": {"stuckAfter": "0s"}}


@pytest.fixture(autouse=True)
def sanitizers_for_a_sample(request, monkeypatch):
    """They make a run four times as long, so they watch a sample of the tests."""
    one_in = 20 if request.node.get_closest_marker("e2e") else 8
    if zlib.crc32(request.node.name.encode(), SEED) % one_in and not EXHAUSTIVE:
        monkeypatch.setattr(Product, "usual", RELEASE)


@pytest.fixture
def stranded(tmp_path):
    return Product(tmp_path)


@pytest.fixture(scope="session")
def real_programs():
    """Every fixture that starts a control plane asks for this one, which marks its tests `e2e`."""
    return conda_programs("control-plane", PROGRAMS, PACKAGES)


@pytest.fixture(scope="session")
def cluster(real_programs):
    """One control plane serves the whole session; each test works in namespaces of its own."""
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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that need a control plane, before `-m` selects, and runs their files last.

    A worker keeps its control plane to the end, and even an idle one slows the other tests.
    """
    items[:] = [item for item in items if EXHAUSTIVE or not item.get_closest_marker("slow")]
    real = [item for item in items if "real_programs" in item.fixturenames]
    for item in real:
        item.add_marker(pytest.mark.e2e)
    late = {item.path for item in real}
    items.sort(key=lambda item: (item.path in late, item.path.name))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing: {report.longrepr[-1]}"


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    ending = f", {skipped} skipped" if skipped else ""
    print(f"SEED={SEED:x}")
    print(f"{passed} passed, {failed + errors} failed{ending}")
