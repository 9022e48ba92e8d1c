"""Clusters larger than a real server here can hold, stamped out of one object of each kind."""

import json
import textwrap
from contextlib import contextmanager

import yaml

from bench.real import STARTED
from support.fake_server import Answer, FakeServer, list_of

REPLICAS, PAGE = 5, 500


class Cluster:
    """Sets of five pods. Each of the first `claims` pods has one, but every tenth is an orphan."""

    def __init__(self, samples, pods, claims, namespaces):
        self.samples, self.namespaces = samples, namespaces
        self.counts = {"Namespace": namespaces, "StatefulSet": pods // REPLICAS, "Pod": pods,
                       "PersistentVolumeClaim": claims}

    def texts(self, kind, dump, start=0, end=None):
        mould = dump(self.samples[kind])
        # A young claim is no orphan.
        mould = mould.replace(self.samples[kind]["metadata"]["creationTimestamp"], STARTED)
        set_uid = self.samples["StatefulSet"]["metadata"]["uid"]
        own_uid = self.samples[kind]["metadata"]["uid"]
        for number in range(self.counts[kind])[start:end]:
            member = kind in ("Pod", "PersistentVolumeClaim")
            group, ordinal = divmod(number, REPLICAS) if member else (number, 0)
            orphan = kind == "PersistentVolumeClaim" and number % 10 == 9
            yield (mould.replace(set_uid, f"set-{group:032}")
                   .replace(own_uid, f"{kind[:3]}-{number:032}")
                   .replace("team-0", f"team-{group % self.namespaces}")
                   .replace("db0-0", f"lost{number}" if orphan else f"db0-{ordinal}")
                   .replace("db0", f"db{group}"))

    def page(self, version, kind, query):
        start = 0 if "fieldSelector" in query else int(query.get("continue", 0))
        end = start + PAGE
        following = str(end) if end < self.counts.get(kind, 0) else ""
        items = self.texts(kind, compact, start, end) if kind in self.counts else []
        head = compact(list_of(version, kind, [], following)).removesuffix("]}")
        return Answer(f"{head}{','.join(items)}]}}".encode())

    @contextmanager
    def served(self):
        with FakeServer() as server:
            server.page = self.page
            yield server

    def write_dump(self, path):
        """As kubectl prints it: JSON or YAML, by the file's ending."""
        def as_json(item):
            return textwrap.indent(json.dumps(item, indent=4), " " * 8)

        def as_yaml(item):
            return yaml.safe_dump([item])

        head, dump, between, tail = {
            ".json": ('{"apiVersion": "v1", "items": [\n', as_json, ",\n", '], "kind": "List"}\n'),
            ".yaml": ("apiVersion: v1\nitems:\n", as_yaml, "", "kind: List\n"),
        }[path.suffix]
        with open(path, "w") as out:
            before = head
            for kind in self.counts:
                for text in self.texts(kind, dump):
                    out.write(before + text)
                    before = between
            out.write(tail)


def compact(item):
    return json.dumps(item, separators=(",", ":"))
