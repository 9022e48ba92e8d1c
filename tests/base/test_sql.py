"""Rules for sql/ that no compiler checks. tests/record/test_queries.c prepares each query."""

import re

from support.product import ROOT

SQL = {path: path.read_text() for path in (ROOT / "sql").rglob("*.sql")}
SOURCE = "\n".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))


def test_queries_read_stored_records_only_through_views():
    probe = r"(?:json_extract|instr)\((?:\w+\.)?(?:facts|details|memory)"
    assert {path.parent.name for path in SQL if re.search(probe, SQL[path])} == {"migrations"}


def test_no_query_names_an_action():
    actions = set(re.findall(r'\.name = "(\w+-[\w-]+)"', SOURCE))
    assert "purge-volume" in actions
    assert [(path.name, action) for path, sql in SQL.items() for action in actions
            if f"'{action}'" in sql and path.parent.name != "migrations"] == []


def test_only_the_life_cycle_spells_a_mark():
    spelling = {path.parent.name for path in (ROOT / "src").rglob("*.[ch]")
                if re.search(r'"stranded/[\w-]+"', path.read_text())}
    assert spelling == {"lifecycle"}


def test_every_query_is_used():
    names = re.findall(r"^-- name: (\w+)", "\n".join(SQL.values()), re.MULTILINE)
    assert len(names) > 50
    assert [name for name in names if not re.search(rf"\bsql_{name}\b", SOURCE)] == []


def test_only_the_schemas_create_tables():
    creating = {path.name for path, sql in SQL.items()
                if "CREATE " in sql and path.parent.name != "migrations"}
    assert creating == {"working_schema.sql", "views.sql"}


def test_queries_name_only_kinds_that_exist():
    kinds = re.findall(r'(?:BUILT_IN|CUSTOM)\("(\w+)", "(.*?)"', SOURCE)
    known = {name for name, _ in kinds} | {f"{name}.{group}" for name, group in kinds}
    named = set(re.findall(r"'([A-Z][a-z]\w*(?:\.[a-z][\w.]*)?)'", "\n".join(SQL.values())))
    assert "PersistentVolumeClaim" in named
    assert named - known == {"Bound", "Failed", "Released", "Succeeded", "TriggeredScaleUp",
                             "Nominated", "Retain", "Delete", "VolumeFailedDelete", "Profile",
                             "FailedCreate", "FailedAttachVolume", "Pending"}


def test_every_rule_and_action_is_in_its_list():
    for kind in "rule", "action_type":
        defined = set(re.findall(rf"^const struct {kind} (\w+) =", SOURCE, re.MULTILINE))
        assert len(defined) > 10 and defined <= set(re.findall(r"\bX\((\w+)\)", SOURCE))
