"""A validating admission webhook on loopback, which a real API server calls."""

import base64
import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.cluster import wait_for

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        self.server.reviews.append(request)
        review["response"] = {"uid": request["uid"], "allowed": not self.server.denial}
        if self.server.denial:
            review["response"]["status"] = {"code": 422, "message": self.server.denial}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def webhook(name, ns, kind, probe, folder):
    """Reviews updates of `kind` in this namespace alone; `probe` names an object of that kind.

    Gives the server: `reviews` holds what it was asked, and it denies while `denial` is a text.
    """
    certificate, key = folder / "webhook.crt", folder / "webhook.key"
    subprocess.run([
        "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-days", "2", "-subj", "/CN=webhook", "-addext", "subjectAltName=IP:127.0.0.1",
        "-keyout", key, "-out", certificate,
    ], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    *group, version, resource = ns.api.path(kind).split("/")[2:]

    def in_force():
        ns.api.request("PATCH", ns.api.path(kind, probe, ns.name, dryRun="All"), {"metadata": {}})
        return server.reviews

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.reviews, server.denial = [], None
        ns.api.request("POST", CONFIGURATIONS, {"metadata": {"name": ns.name}, "webhooks": [{
            "name": name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
            "rules": [{"operations": ["UPDATE"], "apiGroups": group or [""],
                       "apiVersions": [version], "resources": [resource]}],
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}/",
                "caBundle": base64.b64encode(certificate.read_bytes()).decode(),
            },
        }]})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            wait_for(in_force)
            server.reviews.clear()
            yield server
        finally:
            server.shutdown()
            ns.api.request("DELETE", f"{CONFIGURATIONS}/{ns.name}")
