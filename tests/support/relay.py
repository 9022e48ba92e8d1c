"""Stands between the program and a real API server, so that a test can act between two requests."""

import http.client
import ssl
import threading
import time
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class HangUp(Exception):
    """Raised by a hook: the request, or its answer, goes no further."""


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    status: int = None

    @property
    def writes(self):
        return self.method != "GET"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.upstream = http.client.HTTPSConnection(
            self.server.address, context=self.server.context, timeout=120
        )
        try:
            super().handle()
        except (HangUp, ConnectionError):
            pass
        except BaseException as error:
            self.server.errors.append(error)
        finally:
            self.upstream.close()

    def forward(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, body)
        relay.requests.append(request)
        relay.before(request)
        headers = {key: self.headers[key] for key in ("Accept", "Content-Type", "User-Agent")
                   if key in self.headers}
        headers["Authorization"] = f"Bearer {relay.token}"
        self.upstream.request(self.command, self.path, body or None, headers)
        response = self.upstream.getresponse()
        answer = response.read()
        request.status = response.status
        relay.after(request)
        self.send_response_only(response.status)
        if relay.skew is not None:
            self.send_header("Date", formatdate(time.time() + relay.skew, usegmt=True))
        self.send_header("Content-Type", response.getheader("Content-Type", "text/plain"))
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward


class Relay(ThreadingHTTPServer):
    """As a context manager, serves plain HTTP on loopback and passes requests on as the admin.

    `before` and `after` are called with each Request while the client waits; what they raise
    is raised again on leaving. `skew` is added to the Date header, in seconds; None omits it.
    """

    def __init__(self, control_plane, before=None, after=None, skew=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = urlsplit(control_plane.server).netloc
        self.context = ssl.create_default_context(cafile=control_plane.ca)
        self.token = control_plane.tokens["admin"]
        self.before = before or (lambda request: None)
        self.after = after or (lambda request: None)
        self.skew = skew
        self.requests = []
        self.errors = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def writes(self):
        return [request for request in self.requests if request.writes]

    def environment(self, product):
        """The `env` with which the product talks to this relay."""
        return {"KUBECONFIG": str(product.write(f"relay-{self.server_port}", {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [
                {"name": "test", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}},
            ],
            "users": [{"name": "test", "user": {}}],
        }))}
