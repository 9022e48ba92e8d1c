"""The tests' own client for the Kubernetes API."""

import http.client
import json
import ssl
import threading
from urllib.parse import urlencode, urlsplit

BUILT_IN = {
    "v1": "Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod "
          "ReplicationController ResourceQuota ServiceAccount",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "batch/v1": "CronJob Job",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "CSINode StorageClass VolumeAttachment",
    "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
}


class ApiError(Exception):
    def __init__(self, status, text):
        super().__init__(f"HTTP {status}: {text}")
        self.status = status


def plural(kind):
    return kind.lower() + ("es" if kind.endswith("s") else "s")


class Api:
    """Objects are addressed by kind, name and namespace; a kind's apiVersion is in `versions`."""

    def __init__(self, server, ca, token):
        self.address = urlsplit(server).netloc
        self.ca = ca
        self.token = token
        self.versions = {kind: v for v, kinds in BUILT_IN.items() for kind in kinds.split()}
        self.local = threading.local()

    def request(self, method, path, body=None, accept="*/*"):
        """The answer's bytes; any status but 2xx raises ApiError."""
        reused = hasattr(self.local, "connection")
        if not reused:
            context = ssl.create_default_context(cafile=self.ca)
            self.local.connection = http.client.HTTPSConnection(
                self.address, context=context, timeout=120
            )
        connection = self.local.connection
        form = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": f"application/{form}",
                   "Accept": accept}
        try:
            connection.request(method, path, body and json.dumps(body).encode(), headers)
            response = connection.getresponse()
            text = response.read()
        except (ConnectionError, ssl.SSLError):
            del self.local.connection
            connection.close()
            # The server closes connections that were idle for long.
            if reused:
                return self.request(method, path, body, accept)
            raise
        if response.status >= 300:
            raise ApiError(response.status, text.decode())
        return text

    def path(self, kind, name=None, namespace=None, **query):
        """`name` may end in a subresource, as in "db/scale"."""
        version = self.versions[kind]
        parts = [
            "/api" if version == "v1" else "/apis", version,
            namespace and f"namespaces/{namespace}", plural(kind), name,
        ]
        return "/".join(filter(None, parts)) + (f"?{urlencode(query)}" if query else "")

    def create(self, kind, name, namespace=None, metadata=None, query=None, **fields):
        body = {"apiVersion": self.versions[kind], "kind": kind, **fields}
        body["metadata"] = {"name": name, **(metadata or {})}
        path = self.path(kind, None, namespace, **(query or {}))
        return json.loads(self.request("POST", path, body))

    def get(self, kind, name, namespace=None):
        """None if there is no such object."""
        try:
            return json.loads(self.request("GET", self.path(kind, name, namespace)))
        except ApiError as error:
            if error.status != 404:
                raise

    def list(self, kind, namespace=None):
        return json.loads(self.request("GET", self.path(kind, None, namespace)))["items"]

    def patch(self, kind, name, namespace=None, **fields):
        return json.loads(self.request("PATCH", self.path(kind, name, namespace), fields))

    def delete(self, kind, name, namespace=None):
        """With no grace period, as no kubelet would confirm it; with no name, all of the kind."""
        self.request("DELETE", self.path(kind, name, namespace, gracePeriodSeconds=0))
