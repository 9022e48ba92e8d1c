"""--from: every shape that kubectl prints or people write, and dumps that are broken."""

import json

import pytest
import yaml

from support.objects import (
    GIB, claim, cluster, day, listing, namespace, notebook, pod, refusal, resource, scan, stuck_set,
)
from support.odd import workspaces

DUMP = cluster(
    claim("ml/used"), pod("ml/web", "used"), claim("ml/home"), notebook("ml/lab", "home"),
    claim("ml/spare", "5Gi"),
)
ITEMS = DUMP["items"]
STATES = {"ml/used": "in-use", "ml/home": "held", "ml/spare": "orphan"}
LARGEST = 2**63 - 1


def typed_lists(sort_keys):
    """As the API server sends them: the items of built-in kinds do not say what they are."""
    for kind, version in sorted({(item["kind"], item["apiVersion"]) for item in ITEMS}):
        items = [
            {key: item[key] for key in item.keys() - {"kind", "apiVersion"}}
            for item in ITEMS if item["kind"] == kind
        ]
        members = {"kind": f"{kind}List", "apiVersion": version, "metadata": {}, "items": items}
        yield dict(sorted(members.items())) if sort_keys else members


def as_json(documents):
    return "".join(json.dumps(document, indent=4) + "\n" for document in documents)


def as_yaml(documents):
    return yaml.safe_dump_all(documents, sort_keys=False)


def read(stranded, *sources, **options):
    flags = [word for source in sources for word in ("--from", source)]
    return stranded.json("scan", "--now", day(0), *flags, **options)


@pytest.mark.parametrize("encode", [as_json, as_yaml])
@pytest.mark.parametrize("documents", [
    [DUMP],
    ITEMS,
    ITEMS[::-1],
    [ITEMS],
    list(typed_lists(sort_keys=False)),
    list(typed_lists(sort_keys=True)),
    [listing(ITEMS[:3]), *ITEMS[3:], listing([]), {**listing([]), "items": None}],
    [DUMP, DUMP],
], ids=["list", "objects", "reversed", "array", "kind-first", "kind-last", "mixed", "twice"])
def test_every_shape_gives_one_result(stranded, encode, documents):
    plain = read(stranded, stranded.write("plain.json", DUMP))
    assert plain.states() == STATES
    for source in [stranded.write("shaped", encode(documents)), "-"]:
        shaped = read(stranded, source, stdin=encode(documents).encode())
        assert (shaped["volumes"], shaped["findings"]) == (plain["volumes"], plain["findings"])


@pytest.mark.parametrize("encode", [as_json, as_yaml])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dumps_redirected_on_windows(stranded, encode, encoding):
    content = encode([DUMP]).replace("\n", "\r\n").encode(encoding)
    assert read(stranded, stranded.write("dump.txt", content)).states() == STATES


def test_comments_anchors_and_empty_documents_change_nothing(stranded):
    shared = claim("ml/used")["spec"]
    items = [{**item, "spec": shared} if item["metadata"]["name"] in ("used", "home") else item
             for item in ITEMS]
    text = as_yaml([None, listing(items), None]).replace("\n", "  # note\n\n")
    assert "*id" in text
    assert read(stranded, stranded.write("dump.yaml", f"# Monday\n{text}")).states() == STATES


def test_keys_that_differ_only_in_a_nul_are_no_repeat(stranded):
    odd = pod("ml/odd", annotations={"a\0": "1", "a\ufffd": "2"})
    assert read(stranded, stranded.write("dump.yaml", as_yaml([DUMP, odd]))).states() == STATES


def test_a_folder_is_read_at_any_depth(stranded):
    stranded.write("dump/a.json", listing(ITEMS[:3]))
    stranded.write("dump/b.yaml", as_yaml(ITEMS[3:5]))
    stranded.write("dump/deep/er/c.yml", as_yaml(ITEMS[5:]))
    stranded.write("dump/logs.txt", "{ not a dump")
    assert read(stranded, "dump").states() == STATES


def test_sources_add_up(stranded):
    stranded.write("first.json", listing(ITEMS[:3]))
    stranded.write("more/second.yaml", as_yaml(ITEMS[3:5]))
    rest = as_json(ITEMS[5:]).encode()
    assert read(stranded, "first.json", "more", "-", stdin=rest).states() == STATES


def test_hand_written_objects_need_only_a_name(stranded):
    stranded.write("dump.yaml", """
        {apiVersion: v1, kind: List, items: [
          {apiVersion: v1, kind: Namespace, metadata: {name: default}},
          {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}},
          {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: b}},
          {apiVersion: v1, kind: Pod, metadata: {name: web},
           spec: {volumes: [{persistentVolumeClaim: {claimName: a}}]}}]}""")
    assert read(stranded, "dump.yaml").states() == {"default/a": "in-use", "default/b": "orphan"}


def test_missing_kinds_are_named_and_count_as_empty(stranded):
    snapshot = read(stranded, stranded.write("dump.json", DUMP))["snapshot"]
    assert (snapshot["complete"], snapshot["source"]) == (True, "dump")
    assert "cronjob" in " ".join(snapshot["notes"]).lower()


@pytest.mark.parametrize("documents", [
    [item for item in ITEMS if item["kind"] != "Pod"],
    [{**page, "metadata": {"continue": "more" * (page["kind"] == "PodList")}}
     for page in typed_lists(sort_keys=True)],
], ids=["no-pod", "first-page-of-pods"])
def test_without_all_pods_nothing_is_an_orphan(stranded, documents):
    report = read(stranded, stranded.write("dump.json", as_json(documents)), status=3)
    assert report["snapshot"]["complete"] is False
    assert report.volume("ml/spare")["state"] == "unknown"


FORBIDDEN = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 403}
BROKEN = {
    "empty": (lambda: "", "dump.bad"),
    "comments": (lambda: "# nothing\n---\n", "dump.bad"),
    "cut-json": (lambda: as_json([DUMP])[:-200], "cut short"),
    "cut-yaml": (lambda: as_yaml([DUMP]).rpartition("kind: List")[0], "kind"),
    "trailing-text": (lambda: as_json([DUMP]) + "error: timed out\n", "line"),
    "bad-yaml": (lambda: as_yaml([DUMP]) + "a: [\n", "line"),
    "joined-yaml": (lambda: as_yaml([DUMP]) * 2, "---"),
    "table": (lambda: "NAME   STATUS\nspare  Bound\n", "dump.bad"),
    "status": (lambda: as_json([DUMP, FORBIDDEN]), "dump.bad"),
    "no-kind": (lambda: as_json([DUMP, {"metadata": {"name": "web"}}]), "kind"),
    "bad-time": (lambda: as_json([DUMP, claim("ml/a", creationTimestamp="once")]), "Timestamp"),
    "bad-namespace": (lambda: as_json([DUMP, claim("ML/a")]), "cannot be a namespace"),
    "misspelt-kind": (lambda: as_json([DUMP, resource("v1", "pod", "ml/a")]), "did you mean Pod"),
    "no-group": (lambda: as_json([DUMP, resource("v1", "Notebook", "ml/a")]), "kubeflow.org"),
    "binary": (lambda: bytes(range(256)), "dump.bad"),
    "json-comment": (lambda: "// Monday\n" + as_json([DUMP]), "no comments"),
    "inner-comment": (lambda: as_json([DUMP]).replace('"spec": {', '"spec": {//"'), "comments"),
    "json-with-dashes": (lambda: "---\n".join(as_json([item]) for item in ITEMS), "---"),
    "inner-bom": (lambda: "\ufeff".join(as_json([item]) for item in ITEMS), "byte-order mark"),
    "inner-bom-yaml": (lambda: "---\n\ufeff".join(as_yaml([item]) for item in ITEMS), "byte-order"),
    "from-a-web-page": (lambda: as_yaml([DUMP]).replace(": ", ":\xa0"), "no-break space"),
    "bare-utf-16": (lambda: as_json([DUMP]).encode("utf-16-le"), "UTF-16"),
    "emoji-after-bom": (lambda: "\ufeff" + as_json([{"a": "\U0001f600"}]), "byte-order mark"),
    "joined-utf-16": (lambda: as_json(ITEMS).encode("utf-16"), "byte-order mark"),
    "joined-after-bom": (lambda: as_json(ITEMS).encode("utf-8-sig"), "byte-order mark"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_dump_leaves_the_database_alone(stranded, name):
    content, mention = BROKEN[name]
    stranded.write("dump.bad", content())
    call = ["scan", "--from", "dump.bad", "--db", "state.db", "--now", day(1)]
    message = refusal(stranded, *call, status=1)
    assert "dump.bad" in message and mention in message
    assert not list(stranded.home.glob("state.db*"))

    scan(stranded, claim("ml/spare"))
    before = (stranded.home / "state.db").read_bytes()
    refusal(stranded, *call, status=1)
    assert (stranded.home / "state.db").read_bytes() == before


@pytest.mark.parametrize("source", ["absent.json", "no-dumps"])
def test_a_source_with_nothing_to_read_is_named(stranded, source):
    stranded.write("no-dumps/notes.txt", "hello")
    assert source in refusal(stranded, "scan", "--from", source, status=1)


@pytest.mark.parametrize("encode", [as_json, as_yaml])
def test_odd_sizes_saturate_or_are_unknown(stranded, encode):
    odd = [
        claim("ml/nul", annotations={"note": "a\0b"}),
        claim("ml/huge", "1e30"),
        claim("ml/vast", "8Ei"),
        claim("ml/garbled", "lots", labels=["a"]),
    ]
    report = read(stranded, stranded.write("dump", encode([listing(ITEMS + odd)])))
    assert report["snapshot"]["complete"]
    assert report.states().items() >= {**STATES, "ml/nul": "orphan"}.items()
    sizes = [report.volume(f"ml/{name}")["bytes"] for name in ["spare", "huge", "vast", "garbled"]]
    assert sizes == [5 * GIB, LARGEST, LARGEST, None]
    assert report["summary"]["strandedBytes"] == LARGEST


def test_no_secret_reaches_the_database(stranded):
    secret = "do-not-store-this"
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"env": secret})}
    web, lab = pod("ml/web", "used", annotations=applied), notebook("ml/lab", "home")
    stateful_set, *members = stuck_set("ml/pg")
    violating = workspaces(1, secret, ["^public$"])
    for spec in [web["spec"], *(each["spec"]["template"]["spec"] for each in [lab, stateful_set])]:
        spec["containers"][0].update(
            env=[{"name": "PASSWORD", "value": secret}], args=[secret], command=[secret]
        )
    report = scan(
        stranded, web, lab, stateful_set, *members, *violating,
        claim("ml/used", annotations=applied), claim("ml/home"),
        namespace("ml", annotations=applied),
        resource("v1", "Secret", "ml/login", stringData={"password": secret}),
        resource("v1", "ConfigMap", "ml/settings", data={"password": secret}),
    )
    stored = b"".join(path.read_bytes() for path in stranded.home.glob("state.db*"))
    assert b"user1@example.com" in stored and b"spec.env[SETTING]" in stored
    assert secret.encode() not in stored and secret not in json.dumps(report)
