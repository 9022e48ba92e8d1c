"""An opted-in namespace, and `clean` with every waiting time at zero."""

import pytest

from support.cleaning import AT_ONCE
from support.site import shorten_quarantines


@pytest.fixture
def ns(cluster):
    return cluster.namespace(labels={"stranded/clean": "enabled"})


@pytest.fixture
def clean(stranded, control_plane, ns):
    """Runs `clean` in one namespace. Other keywords are keys of the section `volumes`."""
    stranded.env["KUBECONFIG"] = str(control_plane.kubeconfig())

    def run(*args, apply=True, space=ns, limits=None, status=0, **volumes):
        if "quarantine" in volumes:
            shorten_quarantines(space, volumes["quarantine"])
        config = {
            "volumes": {**AT_ONCE, **volumes}, "limits": limits or {},
            "scaleOuts": {"stuckAfter": "0s"},
        }
        return stranded.json(
            "clean", *(["--apply"] if apply else []), "-n", space.name, *args,
            "--config", stranded.write("config.yaml", config), status=status,
        )

    return run


@pytest.fixture
def writes(control_plane):
    """The program's writes since the test began."""
    seen = len(control_plane.audit_log())
    return lambda: [
        (request["verb"], request["objectRef"]["resource"], request["objectRef"].get("name"))
        for request in control_plane.audit_log()[seen:] if request["verb"] not in ("get", "list")
    ]
