"""The HTML report in headless Chromium."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.cluster import wait_for
from support.objects import claim, day, notebook, pod, resource, scan, scan_arguments, stuck_set
from support.product import RELEASE, Product
from support.samples import (
    CLAIMS, DB, HOSTILE, PRICES, hostile_story, stored, story, without_pods,
)

HARD = {"requests.storage": "40Gi", "persistentvolumeclaims": "10", "cpu": "8"}
QUOTA = resource("v1", "ResourceQuota", "ml/team", spec={"hard": HARD}, status={
    "hard": HARD, "used": {"requests.storage": "20Gi", "persistentvolumeclaims": "3", "cpu": "2"},
})


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    stranded = Product(tmp_path_factory.mktemp("sample"))
    story(stranded, QUOTA)
    return stored(stranded, "html")


def test_totals_come_first_then_what_is_stuck_the_chart_volumes_quotas_and_actions(page, sample):
    page.show(sample)
    sections = ["#totals", "#problems", "#trend", "#volumes", "#quotas", "#actions"]
    assert all(page.find(section).is_displayed() for section in sections)
    assert sorted(sections, key=lambda section: page.find(section).rect["y"]) == sections
    totals = page.texts("#totals")[0]
    for figure in ("112 GiB stranded in 3 volumes", "11.20 a month", "1 StatefulSet stuck",
                   "0 GiB idle", "? released: not known"):
        assert figure in totals
    assert not page.find("#alarm").is_displayed()
    (finding,) = page.texts("#problems article")
    for part in "db/pg", "insufficient resources", "3 Insufficient cpu", "--replicas=1":
        assert part in finding


def test_a_volume_shows_owner_size_cost_due_date_and_evidence(page, sample):
    page.show(sample)
    page.search("ml/home")
    cells = [page.column("volumes", label) for label in ("Owner", "Size", "A month", "Due")]
    assert cells == [["user1@example.com Notebook lab"], ["10 GiB"], ["1.00"], [day(15)[:10]]]
    assert "Notebook lab was deleted" in page.column("volumes", "Evidence")[0]
    page.find("#volumes summary").click()
    assert "stranded explain ml/home" in page.column("volumes", "Evidence")[0]


def test_sorting(page, sample):
    page.show(sample)
    sizes = ["100 GiB", "10 GiB", "9 GiB", "2 GiB", "1 GiB", "1 GiB"]
    assert page.column("volumes", "Size") == sizes
    page.sort("Size")
    assert page.column("volumes", "Size") == sizes[::-1]
    page.sort("PVC")
    assert page.claims() == [
        "db/data-pg-0", "db/data-pg-1", "ml/home", "ml/scratch", "web/cache", "web/site",
    ]
    for direction in "ascending", "descending":
        page.sort("Due")
        assert page.claims()[0] == "ml/home", "what has no date comes last"
        assert page.texts(f"#volumes th[aria-sort={direction}]") == ["Due"]


def test_filtering(page, sample):
    page.show(sample)
    page.search("USER1 lab")
    assert page.claims() == ["ml/home"]
    page.search("web/")
    assert page.claims() == ["web/cache", "web/site"]
    page.choose("#state", "in-use")
    assert page.claims() == ["web/site"]
    page.search("")
    page.choose("#state", "stranded")
    page.choose("#class", "other")
    assert page.claims() == ["web/cache", "ml/scratch"]
    assert "2 PVCs, 102 GiB" in page.texts("#volumes")[0]
    page.search("(nothing")
    assert page.claims() == []


def test_quotas_show_the_share_of_the_orphans(page, sample):
    page.show(sample)
    columns = [page.column("quotas", label) for label in ("Resource", "Used", "Stranded")]
    assert list(zip(*columns)) == [
        ("requests.storage", "20 GiB of 40 GiB", "12 GiB (30%)"),
        ("persistentvolumeclaims", "3 of 10", "2 (20%)"),
        ("cpu", "2 of 8", ""),
    ]
    shares = page.each("#quotas .bar .stranded", "node.offsetWidth / node.parentNode.offsetWidth")
    assert shares == pytest.approx([0.3, 0.2, 0], abs=0.01)
    page.search("cpu", "#quotas input")
    assert page.column("quotas", "Resource") == ["cpu"]


def test_the_trend_follows_complete_scans(page, stranded):
    first, second = claim("ml/first", "10Gi"), claim("ml/second", "30Gi")
    scan(stranded, first)
    page.show(stored(stranded, "html"))
    assert not page.find("#trend svg").is_displayed()
    scan(stranded, first, second, on=1)
    stranded.run(*without_pods(stranded, first, second, on=2), *DB, status=3)
    scan(stranded, second, on=4)
    page.show(stored(stranded, "html"))
    (curve,) = page.each("#trend .curve", "node.getAttribute('d')")
    (x0, y0), (x1, y1), (x2, y2) = [map(float, point.split()) for point in curve[1:].split("L")]
    assert (x1 - x0) / (x2 - x0) == pytest.approx(1 / 4)
    assert y1 < y0 and (y0 - y1) / (y0 - y2) == pytest.approx((40 - 10) / (30 - 10))
    assert "2026-03-05 00:00 UTC: 30 GiB in 1 volume" in page.texts("#trend")[0]
    page.show(stored(stranded, "html", "--snapshot", 2))
    assert "2026-03-02 00:00 UTC: 40 GiB in 2 volumes" in page.texts("#trend")[0]


def test_the_trend_has_no_false_dip(page, stranded):
    claims = [claim("ml/first", "10Gi"), claim("web/second", "30Gi")]
    odd = notebook("web/odd", "other")
    odd["spec"]["template"]["spec"]["volumes"] = "none"
    scan(stranded, *claims, flags=["-n", "ml"])
    for number, extra in enumerate([[], [odd], []], 1):
        scan(stranded, *claims, *extra, on=number)
    page.show(stored(stranded, "html"))
    (curve,) = page.each("#trend .curve", "node.getAttribute('d')")
    heights = [point.split()[1] for point in curve[1:].split("L")]
    assert len(heights) == 3 and len(set(heights)) == 1


def test_the_actions_of_a_plan(page, stranded):
    volumes = {"neverBoundGrace": "0s", "delete": ["other"]}
    policy = {"clean": {"namespaces": ["ml"]}, "volumes": volumes}
    claims = claim("ml/spare", bound=False), claim("web/cache")
    _, *source = scan_arguments(stranded, *claims, policy=policy)
    page.show(stranded.run("clean", *source, "-o", "html").stdout)
    columns = [page.column("actions", label) for label in ("Object", "Action", "Outcome")]
    assert sorted(zip(*columns)) == [
        ("ml/spare", "delete volume", "planned"),
        ("web/cache", "delete volume", "skipped its namespace has not opted in"),
    ]
    assert page.texts("#banners p") == [
        "This is a dry run: nothing was changed. It would delete 1 PVC (1 GiB)."]
    assert dict(zip(page.claims(), page.column("volumes", "Due"))) == {
        "ml/spare": f"{day(0)[:10]} by this plan", "web/cache": "its namespace has not opted in"}
    assert columns[2][0] == "planned"


def test_the_command_that_keeps_a_claim_can_be_copied_with_the_keyboard(page, sample):
    page.show(sample)
    page.search("ml/home")
    page.each("#volumes .command button", "node.focus()")
    page.browser.switch_to.active_element.send_keys(Keys.ENTER)
    wait_for(lambda: "Copied" in page.texts("#volumes .command button"))
    page.search(Keys.CONTROL + "v")
    assert page.each("#search", "node.value") == [
        "kubectl -n ml annotate pvc home --overwrite stranded/keep=true"]


def test_a_selection_is_exact_in_the_url_and_exports_for_clean(page, stranded, tmp_path):
    claims = [claim(f"{place}/{name}", annotations={"stranded/contact": f"{name}@example.com"})
              for place in ("ml", "html") for name in ("li", "ali")]
    _, *source = scan_arguments(stranded, *claims, policy=PRICES)
    html = stranded.run("scan", *source, "-o", "html").stdout
    page.show(html)
    page.choose("#contact", "li@example.com")
    assert sorted(page.claims()) == ["html/li", "ml/li"]
    assert "2 PVCs, 2 GiB, 0.20 a month" in page.texts("#volumes")[0]
    page.choose("#namespace", "ml")
    link = page.browser.current_url
    page.browser.back()
    wait_for(lambda: len(page.claims()) == 2)
    assert page.each("#namespace", "node.value") == [""]
    page.show(html, fragment=link[link.index("#"):])
    assert page.claims() == ["ml/li"]
    page.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find("#export").click()
    wait_for((tmp_path / "stranded.csv").exists)
    (action,) = stranded.json("clean", *source, "-f", "stranded.csv")["actions"]
    assert (action["namespace"], action["name"]) == ("ml", "li")


def test_a_claim_with_no_due_date_says_why(page, sample):
    page.show(sample)
    page.search("web/cache")
    assert page.column("volumes", "Due") == ["this class of PVC is not deleted"]


def test_a_revert_command_comes_with_its_obstacle(page, stranded):
    objects = stuck_set("db/pg")
    objects[0]["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/name": "databases"}
    (finding,) = scan(stranded, *objects).findings("stuck-scale-out")
    page.show(stored(stranded, "html"))
    assert page.texts("#problems .obstacle") == [
        f"Before you revert: {finding['details']['revertObstacle']}"]
    assert page.texts("#problems .command button") == ["Copy"]


def test_sections_are_linked_and_the_chart_of_owners_selects(page, sample):
    page.show(sample)
    assert page.texts("#owners .owner-row") == [
        "No known owner 102 GiB", "user1@example.com 10 GiB"]
    page.each("#owners button", "node.focus()")
    page.browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert page.claims() == ["ml/home"]
    page.find("nav a[href='#quotas']").send_keys(Keys.ENTER)
    assert page.browser.switch_to.active_element == page.find("#quotas h2")
    assert page.claims() == ["ml/home"]


def test_a_narrowed_scan_and_a_missing_namespace_say_so(page, stranded):
    call = scan_arguments(stranded, *CLAIMS)
    page.show(stranded.run(*call, "-n", "typo", "-o", "html").stdout)
    assert page.texts("#banners p") == [
        "This is not the whole cluster: it covers only typo.", "The namespace typo was not found."]


def test_a_print_has_every_row(page, stranded):
    call = scan_arguments(stranded, *(claim(f"ml/data-{n}") for n in range(60)))
    page.show(stranded.run(*call, "-o", "html").stdout)
    assert len(page.claims()) == 25
    page.browser.execute_cdp_cmd("Page.printToPDF", {})
    assert len(page.claims()) == 60


def test_an_incomplete_scan_stays_in_sight(page, stranded):
    call = without_pods(stranded, *CLAIMS)
    page.show(stranded.run(*call, "-o", "html", status=3).stdout, width=360)
    assert "INCOMPLETE" in page.browser.title and "incomplete" in page.find("#alarm").text
    assert stranded.json(*call, status=3)["snapshot"]["errors"][0] in page.texts("#gaps li")
    assert page.browser.execute_script("scrollTo(0, 1e6); return scrollY") > 0
    assert page.each("#alarm", "node.getBoundingClientRect().top") == [0]


def test_no_width_scrolls_sideways(page, stranded):
    long = "x" * 60
    story(stranded, QUOTA, claim(f"{long}/{long * 4}"), *stuck_set(f"{long}/{long}"), creator=long)
    source = ["--from", "dump.json", "--config", "policy.yaml", "--now", day(1)]
    html = stranded.run("clean", *source, *DB, "-o", "html").stdout
    for width in 320, 600, 920, 1280:
        page.show(html, width=width)
        assert page.overflow() == 0, width


def luminance(colour):
    """As WCAG defines it."""
    parts = [int(part) / 255 for part in colour.strip("rgb()").split(",")]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(page, sample, scheme):
    page.show(sample, scheme=scheme)
    for ground in page.each("body, table", "getComputedStyle(node).backgroundColor"):
        assert (luminance(ground) > 0.5) == (scheme == "light")
        for colour in set(page.each("main *", "getComputedStyle(node).color")):
            low, high = sorted(map(luminance, (ground, colour)))
            assert (high + 0.05) / (low + 0.05) >= 4.5, (colour, ground)


def test_hostile_text_stays_text(page, stranded):
    hostile_story(stranded)
    page.show(stored(stranded, "html"))
    assert page.each("img", "1") == [] and len(page.each("script", "1")) == 2
    visible = HOSTILE.partition("\x1b")[0]
    assert visible in page.texts("#problems")[0]
    page.search("<img")
    assert page.claims() == ["ml/home"]
    assert page.column("volumes", "Owner")[0].startswith(visible)
    assert "\u202e" not in page.texts("main")[0], "it would turn the words after it around"


def test_10000_claims(page, tmp_path):
    stranded = Product(tmp_path, RELEASE)
    claims = [claim(f"team-{n % 100}/data-{n}", f"{n + 1}Mi") for n in range(10000)]
    call = scan_arguments(stranded, *claims, pod("team-0/job", "data-0"))
    page.show(stranded.run(*call, "-o", "html").stdout)
    assert "stranded in 9,999 volumes" in page.texts("#totals")[0]
    assert (page.claims()[0], len(page.claims())) == ("team-99/data-9999", 25)
    page.find("#volumes .foot button").click()
    assert len(set(page.claims())) == 50
    page.choose("#state", "")
    page.sort("PVC")
    assert page.claims()[:3] == ["team-0/data-0", "team-0/data-100", "team-0/data-200"]
    page.search("data-4321")
    assert page.claims() == ["team-21/data-4321"]
    assert len(page.each("*", "1")) < 1000
