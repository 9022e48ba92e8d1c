"""When a claim was last used, and the mark by which a platform's claim is given up."""

from support.objects import claim, day, notebook, opted_in, pod, resource, scan


def stopped(name, on):
    item = notebook(f"ml/{name}", name)
    item["metadata"]["annotations"]["kubeflow-resource-stopped"] = day(on)
    return [item, claim(f"ml/{name}")]


def test_the_first_scan_ranks_idle_volumes_by_the_platforms_dates(stranded):
    paused = resource("kubeflow.org/v1beta1", "Workspace", "ml/paused", spec={
        "paused": True, "podTemplate": {"volumes": {"home": "paused"}},
    }, status={"pauseTime": 1767225600000})
    report = scan(stranded, *stopped("friday", -2), *stopped("month", -30), *stopped("year", -400),
                  *stopped("future", 9), paused, claim("ml/paused"))
    assert {v["name"]: v["lastUsedAt"] for v in report["volumes"]} == {
        "friday": day(-2), "month": day(-30), "year": day(-400), "future": None,
        "paused": "2026-01-01T00:00:00Z"}
    idle = report.findings("idle-volume")
    assert [finding["name"] for finding in idle] == ["year", "paused", "month"]
    assert idle[0]["advice"].endswith("stranded retire -n ml pvc/year")

    # The date outlives the notebook, and counts for no deletion.
    year = scan(stranded, opted_in("ml"), claim("ml/year"), on=1).volume("ml/year")
    assert (year["lastUsedAt"], year["idleSeconds"], year["dueAt"]) == (day(-400), 0, day(15))


def test_what_a_scan_saw_wins_over_an_older_date(stranded):
    for on in 0, 1:
        report = scan(stranded, *stopped("lab", -400), pod("ml/lab-0", "lab"), on=on)
        assert report.volume("ml/lab")["lastUsedAt"] == day(on)
    for on in 2, 3:
        report = scan(stranded, *stopped("lab", -400), on=on)
        assert report.volume("ml/lab")["lastUsedAt"] == day(1)
        assert not report.findings("idle-volume")


def test_abandoned_lifts_the_platforms_protection_and_nothing_else(stranded):
    def coder(name, value="true", **marks):
        return claim(f"ml/{name}", labels={"com.coder.resource": "true"},
                     annotations={"stranded/abandoned": value, **marks})

    report = scan(stranded, coder("left"), coder("no", "false"), coder("held"),
                  notebook("ml/lab", "held"), coder("kept", **{"stranded/keep": "true"}))
    assert report.states() == {
        "ml/left": "orphan", "ml/no": "protected", "ml/held": "held", "ml/kept": "protected"}
    scan(stranded, coder("left"), pod("ml/back", "left"), on=1)
    assert scan(stranded, coder("left"), on=2).states() == {"ml/left": "protected"}
