"""A small API server on loopback, for the faults that a real one will not produce on demand."""

import gzip
import itertools
import json
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Callable, Optional
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-that-must-stay-secret"
BUILT_IN = {
    "v1": "Namespace Node PersistentVolumeClaim PersistentVolume Pod ReplicationController "
          "ResourceQuota LimitRange Event",
    "apps/v1": "StatefulSet Deployment ReplicaSet DaemonSet",
    "batch/v1": "Job CronJob",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "storage.k8s.io/v1": "StorageClass",
    "scheduling.k8s.io/v1": "PriorityClass",
}


def make_certificate(folder, names="IP:127.0.0.1"):
    """A self-signed certificate and its key, as paths."""
    folder.mkdir(parents=True, exist_ok=True)
    certificate, key = folder / "tls.crt", folder / "tls.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
         "-nodes", "-days", "2", "-subj", "/CN=test", "-addext", f"subjectAltName={names}",
         "-out", certificate, "-keyout", key],
        check=True, capture_output=True,
    )
    return certificate, key


def kubeconfig(cluster, user, name="test"):
    """A kubeconfig whose one context, cluster and user all go by `name`."""
    return {
        "apiVersion": "v1", "kind": "Config", "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
    }


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    at: float


@dataclass
class Answer:
    body: object = None  # bytes, or a value to send as JSON; None is the true answer
    status: int = 200
    headers: dict = field(default_factory=dict)
    before: Optional[Callable] = None  # runs first: it may wait, or change the cluster
    midway: Optional[Callable] = None  # runs shortly before the end of the body
    gzip: bool = False
    # "cut" closes and "stall" goes silent shortly before the end of the body; "reset" sends nothing
    fault: Optional[str] = None
    framing: str = "length"  # or "chunked", or "close" for a body that ends with the connection


def failure(code, reason, message, **metadata):
    return Answer(status=code, body={
        "kind": "Status", "apiVersion": "v1", "metadata": metadata, "status": "Failure",
        "reason": reason, "message": message, "code": code,
    })


def plural(kind):
    return kind.lower() + ("es" if kind.endswith("s") else "s")


def list_path(version, kind):
    return f"/{'apis' if '/' in version else 'api'}/{version}/{plural(kind)}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def respond(self):
        url = urlsplit(self.path)
        request = Request(
            self.command, url.path, dict(parse_qsl(url.query)), self.headers, time.monotonic())
        answer = self.server.next_answer(request)
        if answer.before:
            answer.before()
        self.close_connection = bool(answer.fault) or answer.framing == "close"
        if answer.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        content = answer if answer.body is not None else self.server.true_answer(request)
        self.send(answer, content.status, content.body)
        if answer.fault == "stall":
            self.server.stopping.wait()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def send(self, answer, status, body):
        headers = {"Content-Type": "text/plain" if isinstance(body, bytes) else "application/json"}
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        if answer.gzip:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        if answer.framing == "length":
            headers["Content-Length"] = len(body)
        elif answer.framing == "chunked":
            headers["Transfer-Encoding"] = "chunked"
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        self.send_response(status)
        for name, value in {**headers, **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if answer.midway:
            self.wfile.write(body[:-100])
            answer.midway()
            body = body[-100:]
        # Losing only the tail leaves whole items for a careless reader to keep.
        self.wfile.write(body[:-20] if answer.fault else body)


class FakeServer(ThreadingHTTPServer):
    """Serves discovery and paged lists. With no certificate it speaks plain HTTP."""

    request_queue_size = 64  # a scan opens its connections all at once

    def __init__(self, certificate=None, prefix=""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.certificate, self.prefix = certificate, prefix
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}{prefix}"
        self.token = TOKEN if certificate else None
        self.page_size = 2
        self.continue_prefix = "page-"
        self.aggregated_discovery = True
        self.stale = set()
        self.requests = []
        self.stopping = threading.Event()
        self.scripts = {}
        self.default = Answer()
        self.kinds = {version: kinds.split() for version, kinds in BUILT_IN.items()}
        self.objects = {}
        self.add("v1", "Namespace", {"metadata": {"name": "kube-system", "uid": "cluster-uid"}})
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *details):
        # Clients that hang up are the point of this server.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(*details)

    def kubeconfig(self, user=None, **cluster):
        trust = {"certificate-authority": str(self.certificate[0])} if self.certificate else {}
        return kubeconfig({"server": self.url, **trust, **cluster}, user or {"token": TOKEN})

    def add(self, version, kind, *objects):
        """Adds objects, and installs their kind if it is new."""
        if kind not in self.kinds.setdefault(version, []):
            self.kinds[version].append(kind)
        self.objects.setdefault(list_path(version, kind), []).extend(objects)

    def script(self, path, *answers, forever=False):
        """The next requests for `path` get these answers, once or in a cycle."""
        self.scripts[path] = itertools.cycle(answers) if forever else iter(answers)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]

    def next_answer(self, request):
        self.requests.append(request)
        if self.token and request.headers["Authorization"] != f"Bearer {self.token}":
            return failure(401, "Unauthorized", "Unauthorized")
        return next(self.scripts.get(request.path, iter(())), self.default)

    def true_answer(self, request):
        path = request.path[len(self.prefix):] if request.path.startswith(self.prefix) else ""
        if path == "/apis":
            return Answer(self.groups())
        for version, kinds in self.kinds.items():
            if version in self.stale and path.startswith(f"/apis/{version}"):
                return Answer(b"service unavailable\n", 503)
            if path == f"/apis/{version}":
                return Answer(self.resources(version))
            for kind in kinds:
                if path == list_path(version, kind):
                    return self.page(version, kind, request.query)
        return Answer(b"404 page not found\n", 404)

    def groups(self):
        versions = [version for version in self.kinds if "/" in version]
        describe = self.aggregated_group if self.aggregated_discovery else self.plain_group
        groups = [describe(*version.split("/")) for version in versions]
        if self.aggregated_discovery:
            return {"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2",
                    "metadata": {}, "items": groups}
        return {"kind": "APIGroupList", "apiVersion": "v1", "groups": groups}

    def plain_group(self, group, version):
        entry = {"groupVersion": f"{group}/{version}", "version": version}
        return {"name": group, "versions": [entry], "preferredVersion": entry}

    def aggregated_group(self, group, version):
        entry = {"version": version, "freshness": "Stale"}
        if f"{group}/{version}" not in self.stale:
            entry.update(freshness="Current", resources=[
                {"resource": plural(kind), "singularResource": kind.lower(),
                 "responseKind": {"group": group, "version": version, "kind": kind},
                 "scope": "Cluster" if kind.endswith("Class") else "Namespaced",
                 "verbs": ["get", "list"]}
                for kind in self.kinds[f"{group}/{version}"]
            ])
        return {"metadata": {"name": group}, "versions": [entry]}

    def resources(self, version):
        # A subresource has its parent's kind, and nothing promises that it comes second.
        return {"kind": "APIResourceList", "groupVersion": version, "resources": [
            {"name": plural(kind) + suffix, "kind": kind, "verbs": verbs,
             "namespaced": not kind.endswith("Class")}
            for kind in self.kinds[version]
            for suffix, verbs in (("/status", ["get"]), ("", ["get", "list"]))
        ]}

    def page(self, version, kind, query):
        items = self.objects.get(list_path(version, kind), [])
        selected, _, name = query.get("fieldSelector", "").partition("=")
        if selected == "metadata.name":
            items = [item for item in items if item["metadata"]["name"] == name]
        token = query.get("continue", f"{self.continue_prefix}0")
        if not token.startswith(self.continue_prefix):
            return failure(400, "BadRequest", "continue key is not valid")
        start = int(token[len(self.continue_prefix):])
        end = start + self.page_size
        following = f"{self.continue_prefix}{end}" if end < len(items) else ""
        return Answer(list_of(version, kind, items[start:end], following))


def list_of(version, kind, items, following=""):
    """One page, with its keys in the order that a real server gives them."""
    if version in BUILT_IN:
        metadata = {"resourceVersion": "1", **({"continue": following} if following else {})}
        return {"kind": f"{kind}List", "apiVersion": version, "metadata": metadata, "items": items}
    return {
        "apiVersion": version,
        "items": [{"apiVersion": version, "kind": kind, **item} for item in items],
        "kind": f"{kind}List",
        "metadata": {"continue": following, "resourceVersion": "1"},
    }
