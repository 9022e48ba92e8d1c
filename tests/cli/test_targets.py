"""What `clean -f` makes of a file. A dump gives the same plan as a cluster."""

import csv
import io
import json

import pytest

from support.objects import claim, cluster, day, notebook, pod, quarantined, refusal, resource

NAMES = ["ml/a", "ml/b", "web/a", "web/unnamed"]
WANTED = {"ml/a", "ml/b", "web/a"}


@pytest.fixture
def clean(stranded):
    objects = [*(claim(name, bound=False) for name in NAMES), claim("ml/used"),
               pod("ml/app", "used"), quarantined("ml/old"),
               resource("v1", "Namespace", "ml", {"annotations": {"owner": 'Zoë; "Ж", ∬'}})]
    stranded.write("dump.json", cluster(*objects))
    return ["clean", "--from", "dump.json", "--now", day(0)]


def planned(report):
    return {f"{a['namespace']}/{a['name']}" for a in report["actions"] if a["outcome"] == "planned"}


@pytest.mark.parametrize("text", [
    "ml/a\nml/b\nweb/a\n",
    "\ufeffml/a\r\nml/b\r\nweb/a",
    "ml/a\rml/b\rweb/a\r",
    "# reviewed; by us, today\n\n  ml/a  \nml/b # asked, twice\n\tweb/a\nml/a\n",
    '"ml/a"\n"ml/b"\n"web/a"\n',
    "ml/a;;\nml/b;;\n;;\nweb/pvc/a;;\n",
])
def test_lines(stranded, clean, text):
    assert planned(stranded.json(*clean, "-f", "-", stdin=text.encode())) == WANTED


@pytest.mark.parametrize("separator, encoding, quoting, head", [
    (",", "utf-8", csv.QUOTE_MINIMAL, ""),
    (";", "utf-8-sig", csv.QUOTE_MINIMAL, ""),
    (";", "cp1252", csv.QUOTE_ALL, "sep=;\r\n"),
    ("\t", "utf-16", csv.QUOTE_MINIMAL, ""),
])
def test_our_report_after_a_spreadsheet(stranded, clean, separator, encoding, quoting, head):
    exported = stranded.run("scan", *clean[1:], "-o", "csv").stdout
    header, *rows = csv.reader(io.StringIO(exported))
    rows = [[title.upper() for title in header], [""] * len(header),
            *(row for row in rows if f"{row[0]}/{row[1]}" in WANTED)]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, quoting=quoting).writerows(
        ["two\nlines" if number > 1 else "" if number else "note", *row[::-1]]
        for number, row in enumerate(rows))
    stranded.write("saved.csv", (head + saved.getvalue()).encode(encoding, "replace"))
    assert planned(stranded.json(*clean, "-f", "saved.csv")) == WANTED


@pytest.mark.parametrize("text, complaint", [
    ("", "lists no PVC"),
    ("namespace,name,uid\n", "lists no PVC"),
    ("ml,a\n", "line 1: expected one NAMESPACE/NAME, or a header"),
    ("ml/a\nb\n", 'line 2: "b" has no namespace'),
    ("ml/a b\n", '"a b" cannot be the name'),
    ("name,namespace,name\na,ml,b\n", "two columns called name"),
    ("namespace,name\n,a\n", "line 2: the row has no namespace"),
    ('namespace,name\nml,"a', "cut short"),
    ('{"actions": []}', "--plan"),
    ("PK\3\4\0\0", "not plain text"),
])
def test_a_file_that_cannot_be_understood_plans_nothing(stranded, clean, text, complaint):
    assert complaint in refusal(stranded, *clean, "-f", stranded.write("f", text), status=2)


def test_what_does_not_exist_is_an_error_and_the_rest_goes_on(stranded, clean):
    stranded.write("f", "namespace,name\nml,a\nweb,unamed\nml,old\nml,used\n")
    stranded.write("g", "namespace,name,uid\nml,b,another\n")
    done = stranded.run(*clean, "-f", "f", "-f", "g", status=1)
    assert "ml/b has another uid" in done.stderr
    assert "web/unamed does not exist; did you mean web/unnamed?" in done.stderr
    assert "ml/old was deleted already" in done.stderr and "ml/used" not in done.stderr
    assert planned(stranded.json(*clean, "-f", "f", status=1)) == {"ml/a"}
    assert "did you mean old-old?" in stranded.run(*clean, "pv/old-olf", status=1).stderr
    assert "did you mean ml/old?" in stranded.run("purge", *clean[1:], "ml/odl", status=1).stderr


@pytest.mark.parametrize("state", ["in-use", "keep", "in use", "", "orph"])
def test_only_a_row_that_says_orphan_or_leftover_goes(stranded, clean, state):
    stranded.write("f", f"namespace,name,State\u00a0\nml,a,orphan\nml,a,{state}\nml,b,Orphan\n")
    report = stranded.json(*clean, "-f", "f")
    assert planned(report) == {"ml/b"}
    assert f"the file has it as {state or 'nothing'}" in report["actions"][0]["reason"]


def test_no_cut_of_a_file_names_another_claim(stranded):
    stranded.write("dump.json", cluster(*(claim(f"ml/data-{n}", bound=False) for n in (1, 10))))
    call = ["clean", "--from", "dump.json", "--now", day(0)]
    export = stranded.run("scan", *call[1:], "-o", "csv").stdout.splitlines()
    for text in f"{export[0]}\n{export[2]}\n", "ml/data-10\n", "namespace,name\nml,data-10\n":
        for end in range(text.index("data-1"), min(text.index("data-1") + 20, len(text))):
            done = stranded.run(*call, "-f", "-", "-o", "json", stdin=text[:end].encode(),
                                status=None)
            assert not done.stdout or planned(json.loads(done.stdout)) <= {"ml/data-10"}
        assert planned(stranded.json(*call, "-f", "-", stdin=text.encode())) == {"ml/data-10"}


@pytest.mark.parametrize("text, cause", [
    ("namespace,name,state\nml,a\n", "line 2: the row has 2 of the 3 cells"),
    ("namespace,name,uid\nml,a,\n", "line 2: the row has no uid"),
    ("namespace,name,idleSince\nml,a,01/02/2026\n", 'line 2: idleSince is "01/02/2026"'),
])
def test_a_row_that_is_not_whole_is_an_error(stranded, clean, text, cause):
    assert cause in refusal(stranded, *clean, "-f", stranded.write("f", text), status=2)


def test_a_row_overrides_only_by_name_only_with_the_flag(stranded):
    kept = claim("ml/kept", bound=False, annotations={"helm.sh/resource-policy": "keep"})
    stranded.write("dump.json", cluster(kept, claim("ml/plain", bound=False)))
    source = ["--from", "dump.json", "--now", day(0)]
    stranded.write("f", stranded.run("scan", *source, "-o", "csv").stdout)
    report = stranded.json("clean", *source, "-f", "f")
    assert planned(report) == {"ml/plain"} and report["actions"][0]["heldBy"] == "only-by-name"
    for naming in ["-f", "f", "--override-only-by-name"], ["-n", "ml", "pvc/kept"]:
        action = stranded.json("clean", *source, *naming)["actions"][0]
        assert action["outcome"] == "planned"
        assert "resource-policy: keep" in action["overrides"] in action["reason"]

    # The database that made the file may know a reason that this one does not.
    stranded.write("f", "namespace,name,onlyByName\nml,plain,Pod x used it\n")
    assert not planned(stranded.json("clean", *source, "-f", "f"))


def test_a_claim_that_was_used_after_the_export_is_skipped(stranded):
    def run(command, on, *extra, more=(), db="state.db"):
        stranded.write("dump.json", cluster(
            claim("ml/again", bound=False), claim("ml/idle", bound=False), *more))
        return [command, "--from", "dump.json", "--now", day(on), "--db", db, *extra]

    stranded.write("f", stranded.run(*run("scan", 0, "-o", "csv")).stdout)
    stranded.run(*run("scan", 1, more=[notebook("ml/lab", "again")]))
    report = stranded.json(*run("clean", 2, "-f", "f"))
    assert planned(report) == {"ml/idle"}
    assert f"again at {day(1)}" in report["actions"][0]["reason"]
    assert len(planned(stranded.json(*run("clean", 2, "-f", "f", db="new.db")))) == 2


def test_a_file_cannot_reach_beyond_the_namespaces_that_are_named(stranded, clean):
    stranded.write("f", "a\npvc/b\n")
    assert planned(stranded.json(*clean, "-f", "f", "-n", "ml")) == {"ml/a", "ml/b"}
    stranded.write("f", "web/a\n")
    assert "outside" in refusal(stranded, *clean, "-f", "f", "-n", "ml", status=2)
