"""A real JupyterHub on loopback, with no proxy and no servers."""

import json
import sqlite3
import subprocess
import urllib.request
from contextlib import closing

from support.cluster import wait_for
from support.control_plane import conda_programs, free_ports

SCOPES = {
    "admin": ["admin:users", "admin:groups"],
    "reader": ["list:users", "read:users", "read:servers"],
    "activity-only": ["list:users", "read:users:activity"],
    "names-only": ["list:users"],
    "one-group": ["list:users!group=staff", "read:users:activity!group=staff"],
}
CONFIG = """
from jupyterhub.proxy import Proxy

class NoProxy(Proxy):
    should_start = False
    async def get_all_routes(self): return {{}}
    async def add_route(self, *args): pass
    async def delete_route(self, *args): pass

c.JupyterHub.proxy_class = NoProxy
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.hub_bind_url = "{url}"
c.JupyterHub.api_page_default_limit = c.JupyterHub.api_page_max_limit = 2
c.JupyterHub.services = [{{"name": name, "api_token": name + "-token"}} for name in {scopes}]
c.JupyterHub.load_roles = [
    {{"name": "role-" + name, "scopes": scopes, "services": [name]}}
    for name, scopes in {scopes}.items()]
"""


class Hub:
    """Each key of SCOPES, followed by "-token", is a token. A page has two users."""

    def __init__(self, folder):
        self.folder = folder
        self.url = f"http://127.0.0.1:{free_ports(1)[0]}"

    def __enter__(self):
        (program,) = conda_programs("jupyterhub", ["jupyterhub"], ["jupyterhub-base"]).values()
        (self.folder / "jupyterhub_config.py").write_text(
            CONFIG.format(url=self.url, scopes=SCOPES))
        with open(self.folder / "hub.log", "wb") as log:
            self.process = subprocess.Popen([program], cwd=self.folder, stdout=log, stderr=log)
        wait_for(self.answers, seconds=120)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def answers(self):
        assert self.process.poll() is None, (self.folder / "hub.log").read_text()
        try:
            return self.request("GET", "")
        except OSError:
            return False

    def request(self, method, path, body=None):
        request = urllib.request.Request(
            f"{self.url}/hub/api{path}", body and json.dumps(body).encode(), method=method,
            headers={"Authorization": "token admin-token"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.loads(answer.read() or "{}")

    def has(self, **users):
        """Makes these its only users, each with the time of their last activity."""
        while page := self.request("GET", "/users"):
            for user in page:
                self.request("DELETE", f"/users/{user['name']}")
        if users:
            self.request("POST", "/users", {"usernames": list(users)})
        with closing(sqlite3.connect(self.folder / "jupyterhub.sqlite")) as db, db:
            db.executemany("UPDATE users SET last_activity = ? WHERE name = ?", [
                (at and at.replace("T", " ").replace("Z", ".000000"), name)
                for name, at in users.items()])

    def settings(self, stranded, namespace, token="reader", **more):
        file = stranded.write("hub-token", f"{token}-token\n")
        return [{"namespace": namespace, "url": self.url, "tokenFile": str(file), **more}]
