"""What the compiler cannot check in sql/: that each stored key and each query's name is real."""

import re

from support.product import ROOT

SQL = {path: path.read_text() for path in (ROOT / "sql").rglob("*.sql")}
SOURCE = "\n".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))


def written_keys():
    """The members of every layout in camelCase, and the keys that C or SQL spells out."""
    members = re.findall(r"\b(?:MEMBER|NONZERO|ENUM|PARTS?)\((\w+)", SOURCE)
    camel = {re.sub(r"_(\w)", lambda match: match[1].upper(), member) for member in members}
    written = set(re.findall(r"'\$\.(\w+)', [:$]", "\n".join(SQL.values())))
    return camel | written | set(re.findall(r'"(\w+)"', SOURCE))


def unknown_keys(sql):
    paths = re.findall(r"'\$\.([\w.]+)", sql)
    return {key for path in paths for key in path.split(".") if key} - written_keys()


def test_queries_read_only_keys_that_something_writes():
    assert unknown_keys("json_extract(facts, '$.claim.nmae')") == {"nmae"}
    assert {path.name: keys for path, sql in SQL.items() if (keys := unknown_keys(sql))} == {}


def test_every_query_is_used():
    names = re.findall(r"^-- name: (\w+)", "\n".join(SQL.values()), re.MULTILINE)
    assert len(names) > 50
    assert [name for name in names if not re.search(rf"\bsql_{name}\b", SOURCE)] == []


def test_only_the_schemas_create_tables():
    creating = {path.name for path, sql in SQL.items()
                if "CREATE " in sql and path.parent.name != "migrations"}
    assert creating == {"working_schema.sql"}


def test_queries_name_only_kinds_that_exist():
    kinds = re.findall(r'(?:BUILT_IN|CUSTOM)\("(\w+)", "(.*?)"', SOURCE)
    known = {name for name, _ in kinds} | {f"{name}.{group}" for name, group in kinds}
    named = set(re.findall(r"'([A-Z][a-z]\w*(?:\.[a-z][\w.]*)?)'", "\n".join(SQL.values())))
    assert "PersistentVolumeClaim" in named
    assert named - known == {"Bound", "Failed", "Released", "Succeeded", "TriggeredScaleUp",
                             "Nominated", "Retain"}


def test_every_rule_and_action_is_in_its_list():
    for kind in "rule", "action_type":
        defined = set(re.findall(rf"^const struct {kind} (\w+) =", SOURCE, re.MULTILINE))
        assert len(defined) > 10 and defined <= set(re.findall(r"\bX\((\w+)\)", SOURCE))
