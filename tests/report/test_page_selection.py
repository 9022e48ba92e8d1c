"""Choosing volumes and actions on the page, and what it says at its top."""

import csv

import pytest

from support.cluster import wait_for
from support.objects import claim, day, namespace, quarantined, resource, scan_arguments, stuck_set
from support.shapes import bound

ADA = "ada@example.com"
OPTED_IN = namespace("ml", labels={"stranded/clean": "enabled"})
POLICY = {"volumes": {"delete": ["other"], "grace": "3d", "pricePerGiBMonth": {"default": 1}}}
NO_PODS = {"pods": "0"}
OBJECTS = [
    OPTED_IN, quarantined("ml/thesis"), claim("lab/other"), *stuck_set("ml/db"),
    *bound("ml/data-1", "2Gi", annotations={"stranded/contact": ADA}),
    *bound("ml/data-10", "3Gi"),
    resource("v1", "ResourceQuota", "lab/closed", spec={"hard": NO_PODS},
             status={"hard": NO_PODS, "used": NO_PODS}),
    resource("apps/v1", "StatefulSet", "lab/web", spec={"replicas": 1, "template": {"spec": {
        "containers": [{"name": "main"}]}}}),
]


@pytest.fixture
def show(page, stranded):
    def run(*flags, command="scan", policy=None, fragment=""):
        _, *call = scan_arguments(stranded, *OBJECTS, policy={
            **POLICY, "scaleOuts": {"stuckAfter": "0s"}, **(policy or {})})
        page.show(stranded.run(command, *call, "-o", "html", *flags).stdout, fragment=fragment)
        return page

    return run


def test_ticked_volumes_are_summed_and_exported(show, tmp_path):
    shown = show()
    shown.browser.execute_cdp_cmd("Page.setDownloadBehavior",
                                  {"behavior": "allow", "downloadPath": str(tmp_path)})
    shown.search("data-1")
    shown.find("input[aria-label='Tick ml/data-1']").click()
    assert shown.texts("#ticked") == ["1 ticked: 2 GiB, 2.00 a month"]
    shown.find("#export").click()
    wait_for((tmp_path / "stranded.csv").exists)
    with open(tmp_path / "stranded.csv", encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["data-1"]
    assert "--overwrite stranded/keep" in shown.texts("#volumes tbody")[0]


def test_the_top_says_what_is_left_out_and_what_would_change(show):
    narrow = show(policy={"namespaces": {"include": ["none"]}})
    assert "namespaces.include" in narrow.texts("#banners")[0]
    assert "Nothing is stuck" not in narrow.texts("#problems")[0]
    assert "warn the owners of 2 volumes" in show(command="clean").texts("#banners")[0]


def test_a_quarantined_volume_is_found_by_its_old_name(show):
    shown = show()
    shown.search("ml/thesis")
    assert "stranded restore ml/thesis" in shown.column("volumes", "Evidence")[0]


def test_an_owners_bar_and_a_link_open_their_selection(show):
    shown = show()
    *_, total, unit = shown.texts(".owner-row")[0].split()
    shown.find(".owner-row button").click()
    assert shown.texts("#volumes .foot")[0].endswith(f"{total} {unit} of waste")
    linked = show(fragment=f"#contact={ADA}&state=")
    assert linked.claims() == ["ml/data-1"]
    assert linked.each("#volumes", "node.getBoundingClientRect().top")[0] < 400


def test_one_contacts_page_has_nothing_of_others(show):
    html = show("--contact", ADA).path.read_text()
    assert "data-1" in html and not any(word in html for word in ("closed", "data-10", "thesis"))


def test_actions_are_counted_and_a_quota_says_what_it_blocks(show):
    shown = show(command="clean")
    assert "warn volume: planned (2)" in shown.texts("#actions option")
    shown.choose("#actions select", "warn volume: planned")
    assert shown.column("actions", "Action") == ["warn volume"] * 2
    assert shown.column("quotas", "Blocks") == ["StatefulSet web"]


def test_the_forecast_is_a_chart(show):
    labels = show().each("#forecast .days button", "node.ariaLabel")
    assert len(labels) == 31 and labels[3].startswith(f"{day(3)[:10]}: 0 warned (0 GiB), 2 deleted")
