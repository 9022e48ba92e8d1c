"""For tests of `clean`: a policy with no waiting, and readers of what a run did to a claim."""

from support.stage import CLAIM, annotations

MARK = "stranded/delete-after"
# Each claim is due the moment it is first seen, whatever its class.
AT_ONCE = {
    "minAge": "0s", "grace": "0s", "neverBoundGrace": "0s", "notice": "0s",
    "delete": ["workspace", "other"],
}
WARNED = [("warn-volume", "done"), ("delete-volume", "notice")]
DELETED = [("warn-volume", "done"), ("delete-volume", "done")]


def steps(report, name):
    """Each action on an object, with the rule that held it back or else its outcome."""
    return [
        (a["action"], a["heldBy"] or a["outcome"]) for a in report["actions"] if a["name"] == name
    ]


def names(report, action):
    return [a["name"] for a in report["actions"] if (a["action"], a["outcome"]) == (action, "done")]


def reason(report, name):
    return [a["reason"] for a in report["actions"] if a["name"] == name][-1]


def mark(ns, claim):
    return annotations(ns.get(CLAIM, claim)).get(MARK)


def annotate(ns, claim, key, value):
    ns.patch(CLAIM, claim, metadata={"annotations": {key: value}})


def events(ns, name, why):
    return [
        e for e in ns.list("Event") if (e["involvedObject"]["name"], e["reason"]) == (name, why)
    ]
