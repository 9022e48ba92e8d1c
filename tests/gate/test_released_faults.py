"""Each fault at each request for a Released volume; a seeded sample, or all with FAULTS=all."""

import json
import os
import random

from support.product import SEED
from support.relay import FAULTS, Relay
from support.site import VOLUME
from support.stage import outcomes

DICE = random.Random(SEED)


def test_a_volume_keeps_retain_and_no_run_claims_what_it_did_not_do(site, ns, control_plane):
    volume = site.released()
    original = site.api.get(VOLUME, volume)["metadata"]["annotations"]
    cases = [(method, fault) for method in ("GET", "PATCH") for fault in FAULTS
             if fault != "endless-list" and (fault, method) != ("lost-answer", "GET")]
    if os.environ.get("FAULTS") != "all":
        cases = [("PATCH", "lost-answer"), *DICE.sample(cases, 3)]
    for method, fault in cases:
        def answer(handler, request):
            spoilt = request.method == method and request.route.endswith(volume)
            return FAULTS[fault](handler, request) if spoilt else handler.ask_server(request)

        with Relay(control_plane, answer=answer) as relay:
            done = site.stranded.run(
                "clean", "--apply", "-n", ns.name, f"pv/{volume}", "--request-timeout", "2s",
                "-o", "json", env=relay.environment(site.stranded), status=None)
            assert len([write for write in relay.writes() if write.method == "PATCH"]) <= 1
        (outcome,) = outcomes(json.loads(done.stdout), "quarantine-volume")
        policy, marked = site.state(volume)
        assert policy == "Retain" and outcome != "done", (method, fault)
        assert (done.returncode == 1) == (outcome == "failed"), (method, fault)
        assert outcome == "failed" or not marked, (method, fault)
        site.api.patch(VOLUME, volume, metadata={"labels": None, "annotations": None})
        site.api.patch(VOLUME, volume, metadata={"annotations": original})
