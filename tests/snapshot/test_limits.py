"""Past a stated limit comes a clear refusal, under a cap on memory and on CPU time."""

import pytest

from support.fake_server import Answer, FakeServer, make_certificate
from support.objects import claim, refusal, scan_arguments
from support.product import capped

SIZE, DEPTH = "16 MiB or a million values", "10,000 levels"
POD = '"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "a"}'
ALIAS_BOMB = "x0: &x0 text\n" + "".join(
    f"x{level + 1}: &x{level + 1} [{', '.join([f'*x{level}'] * 10)}]\n" for level in range(12)
)
# Each is JSON and YAML alike.
OBJECTS = {
    "long-text": (lambda: f'{{{POD}, "a": "{"x" * (100 << 20)}"}}', SIZE),
    "long-key": (lambda: f'{{"{"x" * (100 << 20)}": 1}}', SIZE),
    "long-number": (lambda: f'{{{POD}, "a": {"1" * (100 << 20)}}}', SIZE),
    "many-values": (lambda: f'{{{POD}, "a": [{"0," * 8_000_000}0]}}', SIZE),
    "many-members": (
        lambda: "{" + "".join(f'"k{n}": "{"x" * 1000}", ' for n in range(99_999)) + POD, SIZE),
    "nesting": (lambda: f'{{{POD}, "a": {"[" * 20_000_000}', DEPTH),
}
YAML_ONLY = {
    "alias-bomb": (lambda: ALIAS_BOMB, SIZE),
    "merge-bomb": (lambda: "a: &a {%s}\nb: [%s]" % (
        ", ".join(f"k{n}: 1" for n in range(10_000)), "{<<: *a}, " * 100_000), SIZE),
}


@pytest.fixture
def stranded(tmp_path):
    return capped(tmp_path, 160)


@pytest.mark.parametrize("start", ["", "---\n"], ids=["json", "yaml"])
@pytest.mark.parametrize("case", OBJECTS)
def test_an_object_in_a_dump(stranded, case, start):
    content, limit = OBJECTS[case]
    call = ["scan", "--from", "-", "--db", "state.db"]
    assert limit in refusal(stranded, *call, stdin=(start + content()).encode(), status=1)
    assert not list(stranded.home.iterdir())


@pytest.mark.parametrize("flag, status", [("--from", 1), ("--config", 2), ("--kubeconfig", 1)])
@pytest.mark.parametrize("case", [*YAML_ONLY, "long-text", "nesting"])
def test_any_yaml_file(stranded, case, flag, status):
    content, limit = {**OBJECTS, **YAML_ONLY}[case]
    message = refusal(stranded, "scan", flag, "/dev/stdin", stdin=f"---\n{content()}".encode(),
                      status=status)
    assert limit in message and "/dev/stdin" in message


def test_anchors_that_pile_up_over_a_list(stranded):
    items = "".join(f'- {{{POD}, a: &a{n} {"x" * 100_000}}}\n' for n in range(2000))
    assert "anchors" in refusal(stranded, "scan", "--from", "-", stdin=items.encode(), status=1)


def test_an_object_just_under_the_limits_is_read(stranded):
    large = claim("ml/large", annotations={"a": "x" * (13 << 20)})
    large["spec"]["many"] = [0] * 900_000
    assert stranded.json(*scan_arguments(stranded, large)).states() == {"ml/large": "orphan"}


def test_an_object_from_the_server(stranded):
    with FakeServer() as server:
        server.add("v1", "PersistentVolumeClaim", claim("ml/data"))
        page = f'{{"kind": "PodList", "items": [{{{POD}, "a": "{"x" * (17 << 20)}"}}]}}'
        server.script("/api/v1/pods", Answer(page.encode()), forever=True)
        stranded.write(".kube/config", server.kubeconfig())
        report = stranded.json("scan", status=3)
    assert report.states() == {"ml/data": "unknown"} and SIZE in report["snapshot"]["errors"][0]


@pytest.mark.parametrize("user", [
    {"tokenFile": "/dev/zero"},
    {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never",
              "command": "sh", "args": ["-c", "exec yes 2>/dev/null"]}},
], ids=["token-file", "exec-plugin"])
def test_a_credential_that_never_ends(stranded, user):
    with FakeServer(make_certificate(stranded.home / "tls")) as server:
        stranded.write(".kube/config", server.kubeconfig(user))
        assert "1 MiB" in refusal(stranded, "scan", status=1)
