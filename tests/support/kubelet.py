"""A stand-in for the kubelet that really runs a pod, in the image's file system, with its log."""

import base64
import json
import os
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from support.cluster import Namespace

# The kubelet rotates a log at this size.
LOG_LIMIT = 10 << 20


def expand(argument, env):
    """As the kubelet does: $$ is $, and $(NAME) is that variable if there is one."""
    return re.sub(
        r"\$\$|\$\((.*?)\)", lambda m: "$" if m[0] == "$$" else env.get(m[1], m[0]), argument
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class Installation(Namespace):
    """A namespace that the manifests made. Its pods run only when a test says so."""

    def __init__(self, cluster, name):
        self.api = cluster.api
        self.name = name

    def _run_pods(self):
        pass

    def scheduled(self, label, value):
        """Waits for the pod with this label that has a node and has not run."""
        return self.wait(lambda: next((
            pod for pod in self.list("Pod")
            if pod["metadata"]["labels"].get(label) == value and "nodeName" in pod["spec"]
            and pod["status"]["phase"] == "Pending" and "deletionTimestamp" not in pod["metadata"]
        ), None))


class Kubelet:
    """As a context manager, serves the logs that the API server asks for."""

    def __init__(self, control_plane, image, folder):
        self.control_plane = control_plane
        self.api = control_plane.api
        self.api.versions.update(ConfigMap="v1", Secret="v1")
        self.image = image
        self.folder = folder
        self.logs = {}

    def __enter__(self):
        logs = self.logs

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(logs[urlsplit(self.path).path].encode()[-LOG_LIMIT:])

            def log_message(self, *_):
                pass

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.control_plane.ca, self.control_plane.ca.with_suffix(".key"))
        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def storage(self, namespace, claim):
        """Where the claim's files are while no pod has them."""
        return self.folder / f"{namespace}.{claim}"

    def run(self, pod):
        """Runs it to its end, records that in its status, and gives the finished process."""
        metadata, spec = pod["metadata"], pod["spec"]
        (container,) = spec["containers"]
        security = spec["securityContext"]
        assert "command" not in container and security["fsGroup"] == security["runAsGroup"]
        root = self.image.unpack(self.folder / metadata["uid"])
        # The image's own /tmp is read-only in a pod.
        (root / "tmp").rmdir()
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        lent = {}
        for mount in container["volumeMounts"]:
            path, volume = root / mount["mountPath"].lstrip("/"), volumes[mount["name"]]
            path.mkdir(parents=True)
            if "persistentVolumeClaim" in volume:
                claim = volume["persistentVolumeClaim"]["claimName"]
                lent[path] = self.storage(metadata["namespace"], claim)
                if lent[path].exists():
                    lent[path].rename(path)
            if (path in lent or "emptyDir" in volume) and not mount.get("readOnly"):
                os.chown(path, 0, security["fsGroup"])
                path.chmod(0o2775)
            for name, content in self._files(pod, volume).items():
                write(path / name, content)

        server = urlsplit(self.control_plane.server)
        env = {
            "KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port),
            "HOME": "/tmp", **{item["name"]: item.get("value", "")
                               for item in container.get("env", [])},
        }
        done = self.image.run(
            root, [expand(argument, env) for argument in container["args"]],
            f"{security['runAsUser']}:{security['runAsGroup']}", env,
        )
        for path, home in lent.items():
            path.rename(home)
        self.finish(pod, done.returncode, done.stdout)
        return done

    def finish(self, pod, status, log, reason=None):
        name = "{namespace}/{name}".format(**pod["metadata"])
        self.logs[f"/containerLogs/{name}/{pod['spec']['containers'][0]['name']}"] = log
        self.api.patch("Node", f"{pod['spec']['nodeName']}/status", status={
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server.server_port}},
        })
        self.report(pod, "Failed" if status else "Succeeded", terminated={
            "exitCode": status, "reason": reason or ("Error" if status else "Completed"),
        })

    def report(self, pod, phase, **state):
        metadata, (container,) = pod["metadata"], pod["spec"]["containers"]
        self.api.patch("Pod", f"{metadata['name']}/status", metadata["namespace"], status={
            "phase": phase,
            "containerStatuses": [{
                "name": container["name"], "image": container["image"], "imageID": "",
                "ready": False, "restartCount": 0, "state": state,
            }],
        })

    def _files(self, pod, volume):
        namespace = pod["metadata"]["namespace"]
        if "configMap" in volume:
            found = self.api.get("ConfigMap", volume["configMap"]["name"], namespace)
            return {**{k: text.encode() for k, text in found.get("data", {}).items()},
                    **{k: base64.b64decode(v) for k, v in found.get("binaryData", {}).items()}}
        if volume.get("name") == "input":
            return {name: content for source in volume["projected"]["sources"]
                    for name, content in self._files(pod, source).items()}
        if "secret" in volume:
            secret = self.api.get("Secret", volume["secret"]["secretName"], namespace)
            assert secret or volume["secret"]["optional"]
            return {k: base64.b64decode(v) for k, v in (secret or {}).get("data", {}).items()}
        if "projected" in volume:
            account = pod["spec"]["serviceAccountName"]
            bound = {"kind": "Pod", "apiVersion": "v1", "name": pod["metadata"]["name"]}
            answer = self.api.request(
                "POST", self.api.path("ServiceAccount", f"{account}/token", namespace),
                {"spec": {"boundObjectRef": bound}},
            )
            authority = self.api.get("ConfigMap", "kube-root-ca.crt", namespace)
            return {
                "token": json.loads(answer)["status"]["token"].encode(),
                "ca.crt": authority["data"]["ca.crt"].encode(), "namespace": namespace.encode(),
            }
        return {}
