"""Objects that any tenant can create, each within the 1.5 MiB that etcd stores.

Each case lives in the namespace `odd`, and there names the claim `wanted`.
"""

from support.objects import claim, day, notebook, pod, pod_spec, resource, stuck_set

JUPYTER = "workspace.jupyter.org/v1alpha1"
ARGO = "argoproj.io/v1alpha1"
VOLUME = {"persistentVolumeClaim": {"claimName": "wanted"}}
LONGEST = ".".join(["a" * 63] * 4)[:251]
CONTROLS = "a\0b\x1b[2J\x9b\r\n"


def annotated(**annotations):
    return [pod("odd/web", "wanted", annotations=annotations),
            claim("odd/noted", annotations=annotations)]


def long_names():
    return [pod(f"odd/{LONGEST}-0", "wanted"), claim(f"odd/{LONGEST}-0"),
            notebook(f"odd/{LONGEST}-1", f"{LONGEST}-1"), claim(f"odd/{LONGEST}-1")]


def vast_claims():
    return [pod("odd/web", "wanted"), *(claim(f"odd/vast-{n}", "1e30") for n in range(3))]


def most_replicas():
    stateful_set, *members = stuck_set("odd/db")
    spec = stateful_set["spec"]
    spec.update(replicas=2**31 - 1, podManagementPolicy="Parallel")
    spec["template"]["spec"] = pod_spec("wanted")
    spec["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "1e30"}}
    spec["volumeClaimTemplates"][0]["spec"] = claim("odd/a", "1e30")["spec"]
    shifted = resource("apps/v1", "StatefulSet", "odd/late",
                       spec={**spec, "ordinals": {"start": 2**31 - 1}})
    hard = {"requests.cpu": "1", "requests.storage": "1Ti"}
    quota = resource("v1", "ResourceQuota", "odd/quota",
                     spec={"hard": hard}, status={"hard": hard, "used": hard})
    return [stateful_set, shifted, quota, *members]


def workflow(name="flow", kind="Workflow", **spec):
    return resource(ARGO, kind, f"odd/{name}", spec=spec)


def nested(depth):
    value = VOLUME
    for _ in range(depth):
        value = {"steps": value}
    return [workflow(**value)]


def workspaces(count, value, patterns, **template):
    requirements = [{"name": "SETTING", "regex": pattern} for pattern in patterns]
    spec = {"templateRef": {"name": "strict"}, "env": [{"name": "SETTING", "value": value}],
            "volumes": [{"persistentVolumeClaimName": "wanted"}]}
    return [
        resource(JUPYTER, "WorkspaceTemplate", "odd/strict",
                 spec={"envRequirements": requirements, **template}),
        *(resource(JUPYTER, "Workspace", f"odd/lab-{n}", spec=spec) for n in range(count)),
    ]


def numbered_claims(stem):
    return [pod("odd/web", "wanted"), *(claim(f"odd/{stem}-{n}") for n in range(200))]


def node_sets(name):
    """`name` is a format for the number of each."""
    entries = [{"name": name.format(n), "count": n} for n in range(40_000)]
    return [*numbered_claims("data-es-es-n"), resource(
        "elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "odd/es", spec={"nodeSets": entries})]


def claim_templates(name, api_version="apps/v1"):
    templates = [{"metadata": {"name": name.format(n)}} for n in range(30_000)]
    return [*numbered_claims("t-db"), resource(
        api_version, "StatefulSet", "odd/db", spec={"volumeClaimTemplates": templates})]


def event(about, **fields):
    return [pod("odd/web", "wanted"), resource(
        "v1", "Event", "odd/event", involvedObject=about, type="Warning", **fields)]


def copy_of_any_namespace():
    source = {"pvc": {"name": "spare", "namespace": "*"}}
    return [pod("odd/web", "wanted"),
            resource("cdi.kubevirt.io/v1beta1", "DataSource", "odd/copy", spec={"source": source})]


def mistyped(path, value):
    lab = notebook("odd/lab", "wanted")
    *parents, last = path.split(".")
    part = lab
    for key in parents:
        part = part[int(key) if key.isdigit() else key]
    part[last] = value
    return [lab]


def long_container_name():
    lab = notebook("odd/lab", "wanted")
    lab["metadata"]["annotations"] = {}
    lab["spec"]["template"]["spec"]["containers"][0].update(name="a" * 1_400_000, resources={
        "requests": {f"example.com/r{n}": "1" for n in range(100)}})
    hard = {"requests.cpu": "1", "limits.memory": "1Gi"}
    return [lab, resource("v1", "ResourceQuota", "odd/quota", spec={"hard": hard})]


def many_owners():
    owners = [{"apiVersion": "v1", "kind": "Pod", "uid": f"{n}"} for n in range(20_000)]
    return [resource(JUPYTER, "Workspace", "odd/lab", {"ownerReferences": owners},
                     spec={"volumes": [{"persistentVolumeClaimName": "wanted"}] * 900}),
            claim("odd/owned", ownerReferences=owners)]


CASES = {
    "long-container-name": long_container_name,
    "many-owners": many_owners,
    "control-characters": lambda: annotated(
        **dict.fromkeys(["note", "stranded/contact", "stranded/former-owner"], CONTROLS)),
    "large-annotation": lambda: annotated(**{"stranded/contact": "\0" * 250_000}),
    "many-annotations": lambda: annotated(**{f"k{n}": "v" for n in range(35_000)}),
    "long-names": long_names,
    "vast-claims": vast_claims,
    "most-replicas": most_replicas,
    "spec-is-a-list": lambda: mistyped("spec", [1]),
    "volumes-is-a-mapping": lambda: mistyped("spec.template.spec.volumes", VOLUME),
    "claim-name-is-a-number": lambda: mistyped(
        "spec.template.spec.volumes.0.persistentVolumeClaim.claimName", 7),
    "containers-is-text": lambda: mistyped("spec.template.spec.containers", day(0)),
    "status-is-a-vast-number": lambda: mistyped("status", 1e308),
    "nested-150": lambda: nested(150),
    "nested-900": lambda: nested(900),
    "many-values": lambda: [workflow(volumes=[VOLUME], filler=[{}] * 500_000)],
    "many-claim-names": lambda: [workflow(volumes=[VOLUME] + [
        {"persistentVolumeClaim": {"claimName": f"c{n}"}} for n in range(28_000)])],
    "many-node-sets": lambda: node_sets("n{}"),
    "repeated-node-sets": lambda: node_sets("n"),
    "many-claim-templates": lambda: claim_templates("t{}"),
    "repeated-claim-templates": lambda: claim_templates("t"),
    "repeated-kruise-templates": lambda: claim_templates("t", "apps.kruise.io/v1beta1"),
    "event-about-a-neighbour": lambda: event(
        {"kind": "Pod", "namespace": "ml", "name": "pg-1"}, reason="TriggeredScaleUp"),
    "event-of-the-year-10000": lambda: event(
        {"kind": "Pod", "name": "web"}, firstTimestamp="10000-01-01T09:59:59Z"),
    "copy-of-any-namespace": copy_of_any_namespace,
    "backtracking-patterns": lambda: workspaces(20, "a" * 60 + "!", ["^(a+)+$"] * 100),
    "quadratic-pattern": lambda: workspaces(20, "a" * 60_000, ["a*[bc]"]),
    "vast-patterns": lambda: workspaces(20, "a", ["(a|b){999}"] * 1_400),
    "template-of-many-claims": lambda: workspaces(200, "a", [], defaultVolumes=[
        {"persistentVolumeClaimName": f"c{n}"} for n in range(35_000)]),
    "large-template": lambda: workspaces(
        20, "a", [], defaultResources={"requests": {f"r{n}": "1" for n in range(100_000)}}),
}
