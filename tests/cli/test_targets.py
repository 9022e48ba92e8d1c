"""What `clean -f` makes of a file. A dump gives the same plan as a cluster."""

import csv
import io

import pytest

from support.objects import claim, cluster, day, pod, quarantined, refusal, resource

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
    stranded.write("f", "namespace,name,uid\nml,a,\nml,b,another\nweb,unamed,\nml,old,\nml,used,\n")
    done = stranded.run(*clean, "-f", "f", status=1)
    assert "ml/b has another uid" in done.stderr
    assert "web/unamed does not exist; did you mean web/unnamed?" in done.stderr
    assert "ml/old was deleted already" in done.stderr and "ml/used" not in done.stderr
    assert planned(stranded.json(*clean, "-f", "f", status=1)) == {"ml/a"}
    assert "did you mean old-old?" in stranded.run(*clean, "pv/old-olf", status=1).stderr
    assert "did you mean ml/old?" in stranded.run("purge", *clean[1:], "ml/odl", status=1).stderr


def test_a_row_that_was_not_stranded_when_it_was_reviewed_is_skipped(stranded, clean):
    stranded.write("f", "namespace,name,state\nml,a,in-use\nml,b,orphan\n")
    assert planned(stranded.json(*clean, "-f", "f")) == {"ml/b"}


def test_a_file_cannot_reach_beyond_the_namespaces_that_are_named(stranded, clean):
    stranded.write("f", "a\npvc/b\n")
    assert planned(stranded.json(*clean, "-f", "f", "-n", "ml")) == {"ml/a", "ml/b"}
    stranded.write("f", "web/a\n")
    assert "outside" in refusal(stranded, *clean, "-f", "f", "-n", "ml", status=2)
