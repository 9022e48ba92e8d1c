"""Every way to log in, each checked against the identity that the API server saw."""

import base64
import json
import shutil
import sys
from urllib.parse import urlsplit

import pytest
import yaml

from support.cluster import rule, wait_for
from support.control_plane import AUDIT_POLICY, ControlPlane
from support.fake_server import FakeServer, kubeconfig, make_certificate
from support.tunnel import Tunnel

EXEC_V1 = "client.authentication.k8s.io/v1"
WRONG_TOKEN = "a-token-that-nobody-issued"
# Logs how it was called, then prints the next of its statuses; the last one repeats.
PLUGIN = f"""#!{sys.executable}
import json, os, pathlib, sys
folder = pathlib.Path(__file__).parent
with open(folder / "calls", "a") as calls:
    print(json.dumps(dict(args=sys.argv[1:], env=dict(os.environ))), file=calls)
statuses = json.loads((folder / "statuses").read_text())
(folder / "statuses").write_text(json.dumps(statuses[1:] or statuses))
version = json.loads(os.environ["KUBERNETES_EXEC_INFO"])["apiVersion"]
print(json.dumps(dict(apiVersion=version, kind="ExecCredential", status=statuses[0])))
"""


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def product_requests(control_plane):
    return [e for e in control_plane.audit_log() if e["userAgent"].startswith("stranded/")]


class Login:
    """Scans one namespace of the real cluster, and makes sure that no credential shows."""

    def __init__(self, stranded, control_plane, client_files):
        self.stranded = stranded
        self.control_plane = control_plane
        self.token = control_plane.tokens["admin"]
        self.certificate, self.key = client_files
        self.secrets = [
            self.token, WRONG_TOKEN, encoded(self.key)[40:100], self.key.read_text().split("\n")[1]]

    def config(self, user=None, name="test", **cluster):
        """The admin's kubeconfig; a cluster key that is None is left out."""
        cluster = {"server": self.control_plane.server,
                   "certificate-authority": str(self.control_plane.ca), **cluster}
        cluster = {key: value for key, value in cluster.items() if value is not None}
        return kubeconfig(cluster, user or {"token": self.token}, name)

    def succeeds(self, config, *args, user="admin", env=None):
        """Returns the report's `snapshot`."""
        earlier = len(product_requests(self.control_plane))
        snapshot = json.loads(self._scan(config, args, env, 0).stdout)["snapshot"]
        requests = product_requests(self.control_plane)[earlier:]
        # A request that got 401 is logged with no user.
        assert {request["user"].get("username") for request in requests} - {None} == {user}
        return snapshot

    def fails(self, config):
        """Returns the message."""
        done = self._scan(config, (), None, 1)
        assert done.stderr.startswith("stranded: ") and done.stderr.count("\n") == 1
        assert not (self.stranded.home / ".local").exists()
        return done.stderr

    def plugin(self, *statuses, **settings):
        """A user whose exec plugin sits beside the kubeconfig."""
        self.stranded.write(".kube/plugin", PLUGIN).chmod(0o755)
        self.stranded.write(".kube/statuses", statuses)
        return {"exec": {
            "apiVersion": EXEC_V1, "command": "./plugin", "interactiveMode": "Never", **settings}}

    def plugin_calls(self):
        calls = self.stranded.home / ".kube/calls"
        return list(map(json.loads, calls.read_text().splitlines())) if calls.exists() else []

    def _scan(self, config, args, env, status):
        if config is not None:
            self.stranded.write(".kube/config", config)
        done = self.stranded.run(
            "scan", "-n", "default", "-o", "json", *args, env=env, status=status)
        stored = [path for path in self.stranded.home.glob(".local/**/*") if path.is_file()]
        assert stored or status
        left = "".join([done.stdout, done.stderr, *(p.read_text("latin-1") for p in stored)])
        assert [secret for secret in self.secrets if secret in left] == []
        return done


@pytest.fixture(scope="module")
def client_files(control_plane):
    return control_plane.client_certificate("user1@example.com")


@pytest.fixture
def login(stranded, control_plane, client_files):
    return Login(stranded, control_plane, client_files)


@pytest.mark.parametrize("encode", [
    json.dumps,
    lambda config: json.dumps(config, indent="\t"),
    yaml.safe_dump,
    lambda config: yaml.safe_dump(config).replace("\n", "\r\n"),
    lambda config: "\ufeff" + yaml.safe_dump(config),
    lambda config: "\ufeff" + json.dumps(config),
    lambda config: yaml.safe_dump(config).replace("\n", "\r\n").encode("utf-16"),
    lambda config: "name: &n test\n" + yaml.safe_dump(config).replace(": test", ": *n"),
    lambda config: f"---\n---\n{yaml.safe_dump(config)}---\n",
    lambda config: f"# comment\n---\n{yaml.safe_dump(config)}preferences: {{}}\nextensions: null\n",
], ids=["json", "json-with-tabs", "yaml", "crlf", "bom", "json-with-bom", "utf-16", "anchors",
        "empty-documents", "extra-keys"])
def test_a_token_in_any_encoding(login, encode):
    login.succeeds(encode(login.config()))


def test_a_rejected_token(login):
    assert "401" in login.fails(login.config({"token": WRONG_TOKEN}))


def test_files_are_merged_and_the_first_definition_wins_whole(login, stranded, control_plane):
    first = login.config(name="prod")
    second = login.config({"tokenFile": "absent", "as": "nobody"}, name="prod")
    second.update({"current-context": "other", "clusters": first.pop("clusters")})
    second["contexts"][0]["context"]["user"] = "absent"
    paths = ["", "absent", stranded.write("a.yaml", first), "", stranded.write("b.yaml", second)]
    snapshot = login.succeeds(None, env={"KUBECONFIG": ":".join(map(str, paths))})
    assert (snapshot["context"], snapshot["server"]) == ("prod", control_plane.server)
    table = stranded.run("report", env={"KUBECONFIG": "a.yaml:b.yaml"}).stdout
    assert "prod" in table and control_plane.server in table


def test_the_flag_beats_the_variable_which_beats_the_home_folder(login, stranded):
    for name in ("flag", "variable"):
        stranded.write(name, login.config(name=name))
    home, env = login.config(name="home"), {"KUBECONFIG": "variable"}
    assert login.succeeds(home, "--kubeconfig", "flag", env=env)["context"] == "flag"
    assert login.succeeds(home, env=env)["context"] == "variable"
    assert login.succeeds(home, env={"KUBECONFIG": ""})["context"] == "home"


def test_another_context_is_used_and_the_current_one_may_be_unusable(login, stranded):
    stranded.write("a.yaml", login.config({"auth-provider": {"name": "oidc"}}, name="old"))
    stranded.write("b.yaml", login.config(name="new"))
    snapshot = login.succeeds(None, "--context", "new", env={"KUBECONFIG": "a.yaml:b.yaml"})
    assert snapshot["context"] == "new"


def test_paths_are_relative_to_the_file_that_gives_them(login, stranded, control_plane):
    config = login.config({"tokenFile": "secret/token"}, **{"certificate-authority": "ca.crt"})
    stranded.write("users/config", {"users": config.pop("users")})
    stranded.write("users/secret/token", f"{login.token}\n")
    stranded.write("clusters/config", config)
    stranded.write("clusters/ca.crt", control_plane.ca.read_bytes())
    login.succeeds(None, env={"KUBECONFIG": "users/config:clusters/config"})


def test_a_token_file_beats_a_token(login, stranded):
    path = stranded.write("token", f"{login.token}\r\n")
    login.succeeds(login.config({"token": WRONG_TOKEN, "tokenFile": str(path)}))


def test_a_token_beats_a_plugin(login):
    login.succeeds(login.config({"token": login.token, **login.plugin({"token": WRONG_TOKEN})}))
    assert login.plugin_calls() == []


@pytest.mark.parametrize("inline", [(), ("key",), ("certificate", "key")], ids="+".join)
def test_a_client_certificate(login, stranded, inline):
    user = {}
    for part, path in {"certificate": login.certificate, "key": login.key}.items():
        if part in inline:
            user[f"client-{part}-data"] = encoded(path)
        else:
            user[f"client-{part}"] = stranded.write(f".kube/{part}", path.read_bytes()).name
    login.succeeds(login.config(user), user="user1@example.com")


def test_a_plugin_gets_its_arguments_and_environment(login):
    user = login.plugin({"token": login.token}, args=["get-token", "two words", "$HOME;", ""],
                        env=[{"name": "PROFILE", "value": "a=b"}, {"name": "EMPTY", "value": ""}])
    login.succeeds(login.config(user), env={"PROFILE": "overridden", "REGION": "inherited"})
    (call,) = login.plugin_calls()
    assert call["args"] == user["exec"]["args"]
    assert [call["env"][name] for name in ("PROFILE", "EMPTY", "REGION")] == [
        "a=b", "", "inherited"]
    assert json.loads(call["env"]["KUBERNETES_EXEC_INFO"]) == {
        "apiVersion": EXEC_V1, "kind": "ExecCredential", "spec": {"interactive": False}}


def test_a_plugin_may_ask_about_the_cluster(login, control_plane):
    user = login.plugin({"token": login.token}, provideClusterInfo=True)
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "prod"}}
    login.succeeds(login.config(user, extensions=[extension]))
    (call,) = login.plugin_calls()
    cluster = json.loads(call["env"]["KUBERNETES_EXEC_INFO"])["spec"]["cluster"]
    assert cluster["server"] == control_plane.server
    authority = base64.b64decode(cluster["certificate-authority-data"], validate=True)
    assert authority.strip() == control_plane.ca.read_bytes().strip()
    assert cluster["config"] == {"audience": "prod"}


def test_a_beta_plugin_on_the_path_needs_no_interactive_mode(login, stranded):
    user = login.plugin({"token": login.token}, apiVersion=f"{EXEC_V1}beta1", command="plugin",
                        interactiveMode=None, args=None, env=None)
    login.succeeds(login.config(user), env={"PATH": str(stranded.home / ".kube")})


def test_a_plugin_may_give_a_certificate(login):
    user = login.plugin({"clientCertificateData": login.certificate.read_text(),
                         "clientKeyData": login.key.read_text()})
    login.succeeds(login.config(user), user="user1@example.com")


def test_a_plugin_is_run_again_only_once_its_token_has_expired(login):
    user = login.plugin({"token": login.token, "expirationTimestamp": "2001-01-01T00:00:00Z"},
                        {"token": login.token, "expirationTimestamp": "2201-01-01T00:00:00Z"})
    login.succeeds(login.config(user))
    assert len(login.plugin_calls()) == 2


@pytest.mark.parametrize("second", ["token", "certificate"])
def test_a_plugin_is_run_again_after_a_401(login, second):
    status, user = {
        "token": ({"token": login.token}, "admin"),
        "certificate": ({"clientCertificateData": login.certificate.read_text(),
                         "clientKeyData": login.key.read_text()}, "user1@example.com"),
    }[second]
    login.succeeds(login.config(login.plugin({"token": WRONG_TOKEN}, status)), user=user)
    assert len(login.plugin_calls()) == 2


def test_a_plugin_gets_only_one_more_try(login):
    assert "401" in login.fails(login.config(login.plugin({"token": WRONG_TOKEN})))
    assert len(login.plugin_calls()) == 2


def test_an_inline_certificate_authority(login, control_plane):
    wrapped = base64.encodebytes(control_plane.ca.read_bytes()).decode()
    login.succeeds(
        login.config(**{"certificate-authority": None, "certificate-authority-data": wrapped}))


@pytest.mark.parametrize("flaw", ["wrong-authority", "no-authority", "wrong-name"])
def test_a_server_that_cannot_be_verified_gets_no_request(login, control_plane, tmp_path, flaw):
    cluster = {
        "wrong-authority": {"certificate-authority": str(make_certificate(tmp_path / "tls")[0])},
        "no-authority": {"certificate-authority": None, "insecure-skip-tls-verify": False},
        "wrong-name": {"tls-server-name": "other.example.invalid"},
    }[flaw]
    earlier = product_requests(control_plane)
    assert "certificate" in login.fails(login.config(**cluster))
    assert product_requests(control_plane) == earlier


def test_verification_can_be_switched_off(login):
    login.succeeds(
        login.config(**{"certificate-authority": None, "insecure-skip-tls-verify": True}))


def test_tls_server_name_replaces_the_verified_name(stranded, tmp_path):
    # The real server's certificate covers its address, so it would pass without the setting.
    certificate = make_certificate(tmp_path / "tls", "DNS:api.example.invalid")
    named = {"tls-server-name": "api.example.invalid"}
    with FakeServer(certificate) as server, Tunnel(server.server_port) as tunnel:
        stranded.write(".kube/config", server.kubeconfig())
        assert "certificate" in stranded.run("scan", status=1).stderr
        for route in ({}, {"proxy-url": tunnel.url}):
            stranded.write(".kube/config", server.kubeconfig(**named, **route))
            assert stranded.json("scan")["snapshot"]["server"] == server.url
    assert set(tunnel.targets) == {tunnel.destination}
    assert {request.headers["Host"] for request in server.requests} == {tunnel.destination}


@pytest.mark.parametrize("ending", ["", "/"])
def test_a_path_in_the_server_prefixes_every_request(stranded, tmp_path, ending):
    with FakeServer(make_certificate(tmp_path / "tls"), prefix="/clusters/prod") as server:
        stranded.write(".kube/config", server.kubeconfig(server=server.url + ending))
        assert stranded.json("scan")["snapshot"]["complete"]
    assert all(request.path.startswith("/clusters/prod/api") for request in server.requests)


@pytest.fixture
def tunnel(control_plane):
    with Tunnel(urlsplit(control_plane.server).port) as proxy:
        yield proxy


def test_proxy_url_is_always_used(login, tunnel):
    url = tunnel.url.replace("//", f"//user1:{WRONG_TOKEN}@")
    login.succeeds(login.config(**{"proxy-url": url}), env={"NO_PROXY": "*", "no_proxy": "*"})
    assert set(tunnel.targets) == {tunnel.destination}
    assert set(tunnel.logins) == {
        "Basic " + base64.b64encode(f"user1:{WRONG_TOKEN}".encode()).decode()}


def test_proxy_variables_are_not_used_for_loopback(login, tunnel):
    names = ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")
    login.succeeds(login.config(), env=dict.fromkeys(names, tunnel.url))
    assert tunnel.targets == []


@pytest.mark.usefixtures("control_plane")
def test_impersonation_reaches_the_audit_log(stranded, monkeypatch):
    # The shared server logs a request on arrival, before impersonation is applied.
    monkeypatch.setitem(AUDIT_POLICY, "omitStages", ["RequestReceived"])
    with ControlPlane() as plane:
        config = plane.kubeconfig(token=plane.tokens["admin"], **{
            "as": "user2@example.com", "as-uid": "1234", "as-groups": ["team", "system:masters"],
            "as-user-extra": {"example.com/reason": ["audit", "cost"]},
        })
        stranded.run("scan", "--kubeconfig", config)
        requests = wait_for(lambda: product_requests(plane))
    for request in requests:
        assert request["user"]["username"] == "admin"
        assert request["impersonatedUser"] == {
            "username": "user2@example.com", "uid": "1234",
            "groups": ["team", "system:masters", "system:authenticated"],
            "extra": {"example.com/reason": ["audit", "cost"]},
        }


def test_in_cluster_credentials_come_last(login, stranded, cluster, control_plane):
    token = cluster.token(rule("get list", "*"))
    login.secrets.append(token)
    folder = stranded.write("account/token", token).parent
    shutil.copy(control_plane.ca, folder / "ca.crt")
    env = {
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(urlsplit(control_plane.server).port),
        "STRANDED_SERVICE_ACCOUNT_DIR": str(folder),
    }
    account = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["sub"]
    assert login.succeeds(None, user=account, env=env)["server"] == control_plane.server
    login.succeeds(login.config(), user="admin", env=env)
