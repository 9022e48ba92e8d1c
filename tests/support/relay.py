"""Stands between the program and a real API server, to act between two requests or to spoil one."""

import http.client
import json
import socket
import ssl
import struct
import threading
import time
from dataclasses import dataclass, replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class HangUp(Exception):
    """Raised by a hook: the request, or its answer, goes no further."""


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    accept: str
    status: int = None  # the real server's; None if it was not asked

    @property
    def writes(self):
        return self.method != "GET" and not self.route.endswith("/selfsubjectreviews")

    @property
    def route(self):
        return urlsplit(self.path).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))


@dataclass
class Answer:
    status: int
    body: bytes
    content_type: str = "application/json"
    cut: bool = False  # the connection closes shortly before the end of the body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except (HangUp, ConnectionError):
            pass
        except BaseException as error:
            self.server.errors.append(error)

    def ask_server(self, request):
        headers = {key: self.headers[key] for key in ("Content-Type", "User-Agent")
                   if key in self.headers}
        headers.update(Accept=request.accept, Authorization=f"Bearer {self.server.token}")
        upstream = self.server.connection()
        upstream.request(request.method, request.path, request.body or None, headers)
        response = upstream.getresponse()
        body = response.read()
        self.server.idle.append(upstream)
        request.status = response.status
        return Answer(response.status, body, response.getheader("Content-Type", "text/plain"))

    def forward(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, body, self.headers.get("Accept", "*/*"))
        relay.requests.append(request)
        relay.before(request)
        answer = relay.answer(self, request)
        relay.after(request)
        self.send_response_only(answer.status)
        if relay.skew is not None:
            self.send_header("Date", formatdate(relay.clock() + relay.skew, usegmt=True))
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        # Losing only the tail leaves whole items for a careless reader to keep.
        self.wfile.write(answer.body[:-20] if answer.cut else answer.body)
        if answer.cut:
            raise HangUp

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward


def refusal(code, reason):
    return lambda handler, request: Answer(code, json.dumps({
        "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "reason": reason, "message": "injected", "code": code,
    }).encode())


def reset(handler, request):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    raise HangUp


def stall(handler, request):
    """Says nothing until the client gives up."""
    handler.rfile.read()
    raise HangUp


def wrong_kind(handler, request):
    """What a careless reader would take for an empty list, or for the object that it named."""
    metadata = {"name": request.route.rpartition("/")[2], "uid": "other", "resourceVersion": "1"}
    body = {"kind": "ConfigMapList", "metadata": {}, "items": []} if (
        request.query and not request.writes) else {"kind": "ConfigMap", "metadata": metadata}
    return Answer(200, json.dumps({"apiVersion": "v1", **body}).encode())


def lost_answer(handler, request):
    handler.ask_server(request)
    raise HangUp


def endless_list(handler, request):
    first_page = {key: value for key, value in request.query.items() if key != "continue"}
    request.path = f"{request.route}?{urlencode(first_page)}"
    page = json.loads(handler.ask_server(request).body)
    page["metadata"]["continue"] = "again"
    return Answer(200, json.dumps(page).encode())


# Each can be a Relay's `answer`.
FAULTS = {
    "401": refusal(401, "Unauthorized"),
    "403": refusal(403, "Forbidden"),
    "404": refusal(404, "NotFound"),
    "410": refusal(410, "Expired"),
    "429": refusal(429, "TooManyRequests"),
    "500": refusal(500, "InternalError"),
    "503": refusal(503, "ServiceUnavailable"),
    "reset": reset,
    "stall": stall,
    "cut": lambda handler, request: replace(handler.ask_server(request), cut=True),
    "html": lambda handler, request: Answer(200, b"<html><body>Sign in</body></html>", "text/html"),
    "wrong-kind": wrong_kind,
    "lost-answer": lost_answer,
    "endless-list": endless_list,
}


class Relay(ThreadingHTTPServer):
    """As a context manager, serves plain HTTP on loopback and passes requests on as the admin.

    `before` and `after` are called with each Request while the client waits; what they raise
    is raised again on leaving. Between them, `answer` gets the Handler and the Request, and
    gives the Answer. The Date header is `clock()` plus `skew`, in seconds; None omits it.
    """

    request_queue_size = 64  # a scan opens its connections all at once

    def __init__(self, control_plane, before=None, after=None, skew=0, answer=Handler.ask_server):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = urlsplit(control_plane.server).netloc
        self.context = ssl.create_default_context(cafile=control_plane.ca)
        self.token = control_plane.tokens["admin"]
        self.before = before or (lambda request: None)
        self.after = after or (lambda request: None)
        self.answer = answer
        self.clock = time.time
        self.skew = skew
        self.requests = []
        self.errors = []
        self.idle = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for connection in self.idle:
            connection.close()
        if self.errors:
            raise self.errors[0]

    def connection(self):
        """The client makes a new one for each write, and a TLS handshake for each would be slow."""
        try:
            return self.idle.pop()
        except IndexError:
            return http.client.HTTPSConnection(self.address, context=self.context, timeout=120)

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
