"""Seeded combinations of quotas, LimitRanges and one new pod or claim.

Each is built around one feature and has a twin that lacks only that. The arithmetic here merely
aims bounds at the interesting values; what is admitted is for the API server to say.
"""

import random
import re
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction

POD, CLAIM = "Pod", "PersistentVolumeClaim"
GPU = "nvidia.com/gpu"
MILLI = Fraction(1, 1000)
SUFFIXES = {
    "": 1, "m": MILLI, "e-3": MILLI, "e3": 10**3, "k": 10**3, "M": 10**6, "G": 10**9,
    "T": 10**12, "P": 10**15, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50,
}
STEPS = {"cpu": 50 * MILLI, "memory": 2**26, "ephemeral-storage": 10**8, "storage": 2**29}
# The first of each is the cluster's default.
STORAGE_CLASSES = ("standard", "fast", "cold")
PRIORITY_CLASSES = ("normal", "high", "low")
OVERHEADS = {"vm": {"cpu": "250m", "memory": "120Mi"}, "sandbox": {"cpu": "1m", "memory": "1M"}}
SCOPES = ("Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
          "CrossNamespacePodAffinity")


def value(quantity):
    number, suffix = re.fullmatch(r"([\d.]+)(.*)", quantity).groups()
    scale = SUFFIXES.get(suffix) or Fraction(10) ** int(suffix[1:])
    return Fraction(number) * scale


def rough_charge(spec, key):
    """About what a quota would count under this key, with no LimitRange."""
    section = "limits" if key.startswith("limits.") else "requests"
    resource = key.removeprefix(f"{section}.")

    def amount(holder):
        given = holder.get("resources", {})
        return value({**given.get("limits", {}), **given.get(section, {})}.get(resource, "0"))

    sidecars = peak = 0
    for container in spec.get("initContainers", []):
        peak = max(peak, sidecars + amount(container))
        sidecars += amount(container) if "restartPolicy" in container else 0
    total = amount(spec) or max(peak, sidecars + sum(map(amount, spec.get("containers", []))))
    return total + value(spec.get("overhead", {}).get(resource, "0"))


@dataclass
class Combination:
    kind: str
    spec: dict
    existing: list
    quotas: list = field(default_factory=list)
    limit_ranges: list = field(default_factory=list)
    namespace: str = ""

    def surroundings(self):
        return self.existing, self.quotas, self.limit_ranges

    def manifest(self):
        metadata = {"name": "new", "namespace": self.namespace}
        return {"apiVersion": "v1", "kind": self.kind, "metadata": metadata, "spec": self.spec}


class Generator(random.Random):
    """Each method named in FEATURES gives a combination and its twin."""

    def chance(self, percent):
        return self.randrange(100) < percent

    def spell(self, amount):
        """Any exact way to write the amount."""
        forms = []
        for suffix, scale in SUFFIXES.items():
            thousandths = Fraction(amount) * 1000 / scale
            if thousandths.denominator == 1:
                whole, part = divmod(int(thousandths), 1000)
                forms.append(f"{whole}.{part:03}".rstrip("0").rstrip(".") + suffix)
        return self.choice(forms)

    def steps(self, resource, low, high):
        return self.spell(STEPS[resource] * self.randint(low, high))

    def resources(self, low=1, high=8, omit=3):
        given = {"requests": {}, "limits": {}}
        for resource in ("cpu", "memory", "ephemeral-storage")[:2 + self.chance(20)]:
            request = self.randint(low, high)
            for section, steps in (("requests", request), ("limits", request + self.randint(0, 4))):
                if not self.chance(omit):
                    given[section][resource] = self.spell(STEPS[resource] * steps)
        return given

    def container(self, resources, **fields):
        name = f"c{self.getrandbits(32):x}"
        return {"name": name, "image": "example.invalid/app:1", "resources": resources, **fields}

    def add_init(self, spec):
        inits = spec.setdefault("initContainers", [])
        inits.insert(self.randint(0, len(inits)), self.container(self.resources(8, 30)))

    def add_sidecar(self, spec):
        inits = spec.setdefault("initContainers", [])
        sidecar = self.container(self.resources(), restartPolicy="Always")
        inits.insert(self.randint(0, len(inits)), sidecar)

    def add_overhead(self, spec):
        name = self.choice(list(OVERHEADS))
        spec.update(runtimeClassName=name, overhead=OVERHEADS[name])

    def add_pod_level(self, spec):
        sections = self.choice([["requests"], ["limits"], ["requests", "limits"]])
        resources = self.choice([["cpu"], ["memory"], ["cpu", "memory"], ["cpu", "memory"]])
        ranges = {"requests": (40, 60), "limits": (60, 80)}
        spec["resources"] = {s: {r: self.steps(r, *ranges[s]) for r in resources} for s in sections}
        if self.chance(30):
            spec["containers"][0]["resources"] = {}

    def pod(self, omit=3, extras=15):
        count = self.randint(1, 2)
        spec = {"containers": [self.container(self.resources(omit=omit)) for _ in range(count)]}
        for add in (self.add_init, self.add_sidecar, self.add_overhead, self.add_pod_level):
            if self.chance(extras):
                add(spec)
        if self.chance(40):
            spec["activeDeadlineSeconds"] = 3600
        if self.chance(60):
            spec["priorityClassName"] = self.choice(PRIORITY_CLASSES)
        if self.chance(25):
            term = {"topologyKey": "zone", **self.choice(
                [{}, {"namespaces": ["other"]}, {"namespaceSelector": {}}]
            )}
            spec["affinity"] = {self.choice(["podAffinity", "podAntiAffinity"]): {
                "requiredDuringSchedulingIgnoredDuringExecution": [term],
            }}
        return spec

    def claim(self):
        size = {"requests": {"storage": self.steps("storage", 1, 20)}}
        named = {"storageClassName": self.choice(STORAGE_CLASSES)} if self.chance(75) else {}
        return {"accessModes": ["ReadWriteOnce"], "resources": size, **named}

    def start(self, kind=POD, **options):
        """Often with objects that use quota already, and a quota that has no part in the twin."""
        existing = [
            self.pod(omit=0, extras=0) if kind == POD else self.claim()
            for _ in range(self.choice([0, 1, 1, 2]))
        ]
        case = Combination(kind, self.pod(**options) if kind == POD else self.claim(), existing)
        if self.chance(35):
            keys = ["cpu", "requests.memory", "limits.cpu", "limits.memory", "ephemeral-storage"]
            keys = self.sample(keys, 3) if kind == POD else ["requests.storage"]
            factor = self.choice([0, 1, 10, 10, 10, 10])
            case.quotas.append({"hard": {
                key: self.spell(self.used(case, key) + factor * rough_charge(case.spec, key))
                for key in keys
            }})
        if self.chance(20):
            case.limit_ranges.append([{"type": kind, "max": {
                resource: self.steps(resource, 15, 200)
                for resource in (["cpu", "memory"] if kind == POD else ["storage"])
            }}])
        return case

    def used(self, case, key):
        return sum(rough_charge(spec, key) for spec in case.existing)

    def compute_keys(self):
        keys = ["cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"]
        return self.sample(keys, self.randint(1, 3))

    def tight(self, case, keys, admit=35):
        """Room for exactly the new object, or for a thousandth less under some keys."""
        short = [] if self.chance(admit) else self.sample(keys, self.randint(1, len(keys)))
        return {"hard": {key: self.spell(max(
            0, self.used(case, key) + rough_charge(case.spec, key) - MILLI * (key in short)
        )) for key in keys}}

    def with_quota(self, case, quota, twin_quota=None):
        twin = deepcopy(case)
        case.quotas.append(quota)
        twin.quotas += [twin_quota] if twin_quota else []
        return case, twin

    def with_limit(self, case, item):
        twin = deepcopy(case)
        case.limit_ranges.append([item])
        return case, twin

    def with_addition(self, add):
        case = self.start(extras=10)
        plain = deepcopy(case.spec)
        add(case.spec)
        for _ in range(3):
            keys = self.compute_keys()
            if all(rough_charge(case.spec, key) != rough_charge(plain, key) for key in keys):
                break
        case.quotas.append(self.tight(case, keys, admit=30))
        twin = deepcopy(case)
        twin.spec = plain
        return case, twin

    def exact_quantities(self):
        """The twin's bound differs by a thousandth, at sizes where a double would lose that."""
        case = self.start(self.choice([POD, CLAIM]))
        key = self.choice(self.compute_keys()) if case.kind == POD else "requests.storage"
        if case.kind == CLAIM:
            size = self.choice([2**53 + 1, 10**15 + 1, 3 * 2**39, 1100 * 10**6])
            case.spec["resources"]["requests"]["storage"] = self.spell(size)
        pair = [self.tight(case, [key], admit) for admit in self.sample([0, 100], 2)]
        return self.with_quota(case, *pair)

    def init_containers(self):
        return self.with_addition(self.add_init)

    def sidecars(self):
        """The twin runs the same container as an ordinary init container."""
        case, twin = self.with_addition(self.add_sidecar)
        twin.spec = deepcopy(case.spec)
        for container in twin.spec["initContainers"]:
            container.pop("restartPolicy", None)
        return case, twin

    def overhead(self):
        case, twin = self.with_addition(self.add_overhead)
        for name in ("overhead", "runtimeClassName"):
            twin.spec.pop(name, None)
        return case, twin

    def pod_level_resources(self):
        case, twin = self.with_addition(self.add_pod_level)
        twin.spec.pop("resources", None)
        return case, twin

    def limit_range_defaults(self):
        case = self.start(omit=self.choice([50, 100, 100]))
        limits = {r: self.steps(r, 6, 12) for r in ("cpu", "memory")}
        item = {"type": "Container", "default": limits}
        if self.chance(50):
            item["defaultRequest"] = {r: self.steps(r, 1, 6) for r in ("cpu", "memory")}
        case.quotas.append({"hard": {
            key: self.spell(
                self.used(case, key) + STEPS[key.rpartition(".")[2]] * self.randint(8, 70)
            ) for key in self.compute_keys()
        }})
        return self.with_limit(case, item)

    def bounded(self, constraint, section, pick, step):
        kind = self.choice(["Container", "Container", POD, CLAIM])
        case = self.start(CLAIM if kind == CLAIM else POD)
        parts = [case.spec]
        if kind == "Container":
            containers = case.spec["containers"] + case.spec.get("initContainers", [])
            parts = [{"containers": [container]} for container in containers]
        section = "requests" if kind == CLAIM else section
        bounds = {}
        for resource in ["storage"] if kind == CLAIM else ["cpu", "memory"]:
            amount = pick(rough_charge(part, f"{section}.{resource}") for part in parts)
            off = step * (MILLI if resource == "cpu" else 1) * self.chance(55)
            bounds[resource] = self.spell((amount or STEPS[resource]) + off)
        return self.with_limit(case, {"type": kind, constraint: bounds})

    def minimums(self):
        return self.bounded("min", "requests", min, 1)

    def maximums(self):
        return self.bounded("max", "limits", max, -1)

    def ratios(self):
        ratios = {r: self.choice(["1", "1.2", "1500m", "2", "3"]) for r in ("cpu", "memory")}
        item = {"type": self.choice(["Container", POD]), "maxLimitRequestRatio": ratios}
        return self.with_limit(self.start(), item)

    def extended_resources(self):
        case = self.start()
        name = self.choice([GPU, "example.com/fpga"])
        plain = deepcopy(case.spec)
        for spec in (case.spec, *case.existing):
            for container in spec["containers"] + spec.get("initContainers", []):
                container["resources"].setdefault("limits", {})[name] = str(self.randint(1, 3))
        # Kubernetes accepts all three keys, and enforces only the first.
        key = self.choice([f"requests.{name}"] * 6 + [f"limits.{name}", name])
        hard = self.used(case, key) + rough_charge(case.spec, key) - self.chance(80)
        case.quotas.append({"hard": {key: str(hard)}})
        twin = deepcopy(case)
        twin.spec = plain
        return case, twin

    def per_class_storage_keys(self):
        case = self.start(CLAIM)
        own = case.spec.get("storageClassName", STORAGE_CLASSES[0])
        name = own if self.chance(85) else self.choice(STORAGE_CLASSES)
        peers = [s for s in case.existing if s.get("storageClassName", STORAGE_CLASSES[0]) == name]
        size = sum(rough_charge(spec, "requests.storage") for spec in (case.spec, *peers))
        hard = {
            "requests.storage": self.spell(size - self.chance(65)),
            "persistentvolumeclaims": str(len(peers) + self.chance(40)),
        }
        keys = self.sample(list(hard), self.randint(1, 2))
        return self.with_quota(case, {"hard": {
            f"{name}.storageclass.storage.k8s.io/{key}": hard[key] for key in keys
        }})

    def object_counts(self):
        case = self.start(self.choice([POD, CLAIM]))
        name = f"{case.kind.lower()}s"
        keys = self.sample([name, f"count/{name}"], self.randint(1, 2))
        hard = {key: str(len(case.existing) + self.chance(40)) for key in keys}
        return self.with_quota(case, {"hard": hard})

    def scoped(self, scoping, only_pods):
        """The twin has the same quota, for every pod."""
        case = self.start(omit=self.choice([3, 3, 100]))
        keys = ["pods"] + ([] if only_pods or self.chance(50) else self.compute_keys())
        quota = {"hard": {key: self.choice("0001") for key in keys}}
        return self.with_quota(case, {**quota, **scoping}, quota)

    def scopes(self):
        scopes = [self.choice(group) for group in (SCOPES[:2], SCOPES[2:4], SCOPES[4:])]
        scopes = self.sample(scopes, self.randint(1, 2))
        return self.scoped({"scopes": scopes}, "BestEffort" in scopes)

    def scope_selectors(self):
        operator = self.choice(["In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"])
        terms = [{"scopeName": "PriorityClass", "operator": operator}]
        if operator.endswith("In"):
            terms[0]["values"] = self.sample(PRIORITY_CLASSES, self.randint(1, 2))
        if self.chance(35):
            terms.append({"scopeName": self.choice(SCOPES), "operator": "Exists"})
        only_pods = terms[-1]["scopeName"] == "BestEffort"
        return self.scoped({"scopeSelector": {"matchExpressions": terms}}, only_pods)


FEATURES = (
    "exact_quantities", "init_containers", "sidecars", "overhead", "pod_level_resources",
    "limit_range_defaults", "minimums", "maximums", "ratios", "extended_resources",
    "per_class_storage_keys", "object_counts", "scopes", "scope_selectors",
)


def combinations(seed, per_feature):
    """Gives (feature, combination, twin). A twin that differs only in its object shares the
    combination's namespace."""
    for feature in FEATURES:
        for number in range(per_feature):
            case, twin = getattr(Generator(f"{seed}/{feature}/{number}"), feature)()
            case.namespace = f"{feature.replace('_', '-')}-{number}"
            same = case.surroundings() == twin.surroundings()
            twin.namespace = case.namespace if same else f"{case.namespace}-twin"
            yield feature, case, twin
