"""A login that cannot work gives one clear message, leaks nothing and spares the database."""

import base64
import json
import socket

import pytest

from support.fake_server import TOKEN, FakeServer, make_certificate
from support.product import Product

EXEC_V1 = "client.authentication.k8s.io/v1"
ENCODED_TOKEN = base64.b64encode(TOKEN.encode()).decode()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def server(certificate):
    """It would accept the login, so only the flaw under test can be what stops a scan."""
    with FakeServer(certificate) as fake:
        yield fake


@pytest.fixture(scope="module")
def database(tmp_path_factory, certificate):
    stranded = Product(tmp_path_factory.mktemp("earlier"))
    with FakeServer(certificate) as fake:
        stranded.write(".kube/config", fake.kubeconfig())
        stranded.run("scan", "--db", "state.db")
    return (stranded.home / "state.db").read_bytes()


@pytest.fixture
def refused(stranded, server, database):
    """Scans with this kubeconfig, and checks that the message has each of `words`."""
    def check(config, words, *args, env=None):
        if config is not None:
            stranded.write(".kube/config", config)
        path = stranded.write("state.db", database)
        done = stranded.run("scan", "--db", path, *args, status=1, env=env)
        assert done.stdout == ""
        assert done.stderr.startswith("stranded: ") and done.stderr.count("\n") == 1
        # The folder is named after the test, so it could supply a word by accident.
        message = done.stderr.replace(str(stranded.home), "")
        assert [word for word in words if word not in message] == [], message
        assert TOKEN not in message and ENCODED_TOKEN not in message
        assert path.read_bytes() == database
        assert server.requests == []
    return check


@pytest.mark.parametrize("args, env, words", [
    ([], {}, ["kubeconfig"]),
    (["--kubeconfig", "absent.yaml"], {}, ["absent.yaml", "No such file"]),
    (["--kubeconfig", "/"], {}, ["directory"]),
    ([], {"KUBECONFIG": "absent.yaml:gone.yaml"}, ["absent.yaml"]),
], ids=["none-at-all", "flag", "folder", "variable"])
def test_missing_file(refused, args, env, words):
    refused(None, words, *args, env=env)


def test_a_missing_file_does_not_fall_back_to_another_cluster(refused, server):
    refused(server.kubeconfig(), ["absent.yaml"], "--kubeconfig", "absent.yaml")
    refused(server.kubeconfig(), ["absent.yaml"], env={"KUBECONFIG": "absent.yaml"})


def test_a_refusal_creates_no_database(stranded):
    stranded.run("scan", "--db", "state.db", status=1)
    stranded.run("scan", status=1)
    assert list(stranded.home.iterdir()) == []


@pytest.mark.parametrize("text, words", [
    (f"users:\n- user: {{token: {TOKEN}\n  name: [\n", [".kube/config", "line"]),
    (f"{TOKEN}\n", [".kube/config"]),
    (b"\xff\x00\x01binary", [".kube/config"]),
    ("", ["context"]),
], ids=["broken", "scalar", "binary", "empty"])
def test_not_a_kubeconfig(refused, text, words):
    refused(text, words)


def context(**names):
    return {"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", **names}}]}


@pytest.mark.parametrize("changes, args, words", [
    ({}, ["--context", "staging"], ["context", "staging"]),
    ({"current-context": "staging"}, [], ["context", "staging"]),
    ({"current-context": ""}, [], ["--context"]),
    (context(cluster="staging"), [], ["cluster", "staging"]),
    (context(user="deployer"), [], ["user", "deployer"]),
    ({"clusters": {"test": "a mapping"}}, [], ["cluster"]),
], ids=["flag", "current", "none-current", "cluster", "user", "mistyped-list"])
def test_unknown_name(refused, server, changes, args, words):
    refused({**server.kubeconfig(), **changes}, words, *args)


@pytest.mark.parametrize("cluster, words", [
    ({"server": ""}, ["server"]),
    ({"certificate-authority-data": ENCODED_TOKEN}, ["certificate-authority-data", "both"]),
    ({"insecure-skip-tls-verify": True}, ["certificate-authority", "insecure-skip-tls-verify"]),
    ({"certificate-authority": "absent.crt"}, ["absent.crt"]),
    ({"certificate-authority": None, "certificate-authority-data": "not*base64"},
     ["certificate-authority-data", "base64"]),
    ({"certificate-authority": None, "certificate-authority-data": ENCODED_TOKEN}, ["certificate"]),
], ids=["no-server", "ca-twice", "ca-and-insecure", "ca-missing", "ca-base64", "ca-not-pem"])
def test_bad_cluster(refused, server, cluster, words):
    refused(server.kubeconfig(**cluster), words)


def test_a_server_must_speak_http(refused, server, stranded):
    stranded.write("files/apis", server.groups())
    refused(server.kubeconfig(server=f"file://{stranded.home}/files"), ["server", "https://"])


@pytest.mark.parametrize("user, words", [
    ({"auth-provider": {"name": "gcp", "config": {"access-token": TOKEN}}}, ["auth-provider"]),
    ({"username": "admin", "password": TOKEN, "token": TOKEN}, ["username", "password"]),
    ({"tokenFile": "absent.token"}, ["absent.token"]),
    ({"client-certificate": "tls.crt"}, ["client-key"]),
    ({"client-certificate": "tls.crt", "client-key-data": f"{TOKEN}*"},
     ["client-key-data", "base64"]),
    ({"client-certificate": "tls.crt", "client-key-data": ENCODED_TOKEN}, ["client-key", "PEM"]),
    ({"client-certificate": "tls.crt", "client-key": "tls.crt"}, ["client certificate", "key"]),
    ({"token": f"{TOKEN}\r\nX-Extra: 1"}, ["token", "control character"]),
    ({"token": TOKEN, "as": "user1\nX-Extra: 1"}, ["control character"]),
    ({"token": TOKEN, "as": "user1", "as-groups": ["a\rb"]}, ["control character"]),
    # Skipping what cannot be read would scan as somebody else.
    ({"token": TOKEN, "as": ["user1"]}, ["user.as"]),
    ({"token": TOKEN, "as": "user1", "as-groups": "readers"}, ["as-groups"]),
], ids=["auth-provider", "password", "token-file-missing", "no-key", "key-base64", "key-not-pem",
        "not-a-key", "newline-in-token", "newline-in-as", "newline-in-group", "mistyped-as",
        "mistyped-groups"])
def test_bad_user(refused, server, stranded, user, words):
    stranded.write(".kube/tls.crt", server.certificate[0].read_bytes())
    refused(server.kubeconfig(user), words)


def test_a_token_file_of_two_lines(refused, server, stranded):
    stranded.write(".kube/token", f"{TOKEN}\nX-Extra: 1\n")
    refused(server.kubeconfig({"tokenFile": "token"}), ["token", "control character"])


def printing(**changes):
    credential = {"apiVersion": EXEC_V1, "kind": "ExecCredential", "status": {"token": TOKEN}}
    return f"printf %s '{json.dumps({**credential, **changes})}'"


@pytest.mark.parametrize("script, settings, words", [
    ("", {"command": "absent-plugin", "installHint": "Ask your admin\nfor the plugin."},
     ["absent-plugin", "Ask your admin", "for the plugin."]),
    ("", {"command": None}, ["command"]),
    (f"{printing()}; exit 7", {}, ["plugin", "7"]),
    (f"{printing()}; kill -TERM $$", {}, ["plugin"]),
    (printing(apiVersion=f"{EXEC_V1}beta1"), {}, ["plugin", EXEC_V1]),
    (printing(), {"interactiveMode": None}, ["interactiveMode"]),
    (printing(), {"interactiveMode": "Always"}, ["terminal"]),
    (printing(), {"apiVersion": f"{EXEC_V1}alpha1"}, ["apiVersion"]),
    (printing(status={}), {}, ["plugin", "token"]),
    (printing(status={"token": f"{TOKEN}\nX-Extra: 1"}), {}, ["token", "control character"]),
    (f"echo {TOKEN}", {}, ["plugin"]),
    (f"exec yes {TOKEN} 2>/dev/null", {}, ["plugin"]),
], ids=["missing", "no-command", "fails", "killed", "other-version", "no-interactive-mode",
        "needs-terminal", "retired-version", "no-credential", "newline-in-token", "not-json",
        "endless"])
def test_bad_exec_plugin(refused, server, stranded, script, settings, words):
    stranded.write(".kube/plugin", f"#!/bin/sh\n{script}\n").chmod(0o755)
    plugin = {"apiVersion": EXEC_V1, "command": "./plugin", "interactiveMode": "Never", **settings}
    refused(server.kubeconfig({"exec": plugin}), words)


@pytest.mark.parametrize("key, form", [
    ("server", "https://{address}"),
    ("server", "https://user1:{password}@{address}"),
    ("proxy-url", "http://user1:{password}@{address}"),
], ids=["server", "server-with-password", "proxy-with-password"])
def test_unreachable(refused, server, key, form):
    # Bound but not listening: connections are refused, and nothing else can take the port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = form.format(address=f"127.0.0.1:{closed.getsockname()[1]}", password=TOKEN)
        refused(server.kubeconfig(**{key: url}), ["127.0.0.1", "connect"])


def test_in_cluster_without_a_service_account(refused, server, stranded):
    refused(None, ["/account/"], env={
        "KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(server.server_port),
        "STRANDED_SERVICE_ACCOUNT_DIR": str(stranded.home / "account"),
    })


@pytest.mark.parametrize("text", ["", "apiVersion: v1\nkind: Config\nclusters: null\n"])
def test_in_a_pod_an_empty_kubeconfig_falls_back_to_the_service_account(server, stranded, text):
    stranded.write("account/token", TOKEN)
    stranded.write("account/ca.crt", server.certificate[0].read_bytes())
    report = stranded.json("scan", "--kubeconfig", stranded.write("empty", text), env={
        "KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(server.server_port),
        "STRANDED_SERVICE_ACCOUNT_DIR": str(stranded.home / "account"),
    })
    assert report["snapshot"]["cluster"] == "in-cluster"
