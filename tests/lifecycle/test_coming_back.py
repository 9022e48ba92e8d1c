"""Data that is asked for comes back, and `why` says where it is."""

import pytest

from support.cluster import claim_spec
from support.hub import Hub
from support.objects import day
from support.site import CLAIM, VOLUME, done


def why(site, word):
    (finding,) = site.stranded.json("why", "-n", site.ns.name, word)["findings"]
    assert "its data is in quarantine" in finding["message"]
    return finding["advice"]


def test_a_pod_that_waits_gets_the_newest_volume_of_that_name(site, ns):
    older = site.quarantined()
    ns.claim("data")
    site.stranded.run("scan", "-n", ns.name)
    (volume,) = site.quarantine("data")
    record = site.api.get(VOLUME, older)["metadata"]["annotations"]["stranded/quarantine"]
    site.api.patch(VOLUME, older, metadata={"annotations": {
        "stranded/quarantine": record.replace('"at":"20', '"at":"19')}})
    ns.notebook("lab", "data")
    assert "Once a pod asks" in why(site, "pvc/data") == why(site, "notebook/lab")
    ns.create("Pod", "lab-0", spec=ns.pod_spec("data"))
    assert "next stranded clean --apply restores it" in why(site, "pod/lab-0")
    assert done(site.clean(), "restore-volume") == {"data"}
    site.assert_restored("data", volume)
    ns.wait_running("lab-0")
    assert site.state(older) == ("Retain", True)


def test_why_explains_a_request(site, ns):
    volume = site.quarantined()
    ns.create(CLAIM, "back", spec={**claim_spec(), "volumeName": volume})
    assert why(site, "pvc/back").endswith(f"restore {ns / 'back'} --volume {volume}")


def test_a_pod_in_a_namespace_that_was_made_again_gets_nothing(site, ns):
    volume = site.quarantined()
    site.delete_namespace()
    site.api.create("Namespace", ns.name)
    ns.wait(lambda: ns.get("ServiceAccount", "default"))
    ns.create("Pod", "app", spec=ns.pod_spec("data"))
    site.assert_held(site.clean(), volume)
    assert not ns.get(CLAIM, "data") and "only an administrator" in why(site, "pod/app")


@pytest.mark.parametrize("purged", [False, True])
def test_a_user_who_is_back_gets_the_data_or_an_empty_claim(site, ns, tmp_path_factory, purged):
    def clean(*words):
        policy = {"clean": {"namespaces": [ns.name]},
                  "jupyterhub": hub.settings(site.stranded, ns.name, inactiveAfter="0s"),
                  "volumes": {"minAge": "0s", "grace": "0s", "notice": "0s"}}
        return site.stranded.json(*words or ["clean"], "--apply", "-n", ns.name, "--db", "state.db",
                                  "--config", site.stranded.write("policy.yaml", policy))["actions"]

    marks = {"labels": {"component": "singleuser-storage"},
             "annotations": {"hub.jupyter.org/username": "bo"}}
    volume = ns.claim("claim-bo", size="3Gi", **marks)["spec"]["volumeName"]
    with Hub(tmp_path_factory.mktemp("hub")) as hub:
        hub.has(ada=None, bo=day(-400))
        assert done(clean(), "delete-volume") == {"claim-bo"}
        site.wait_released(volume)
        if purged:
            clean("purge", "claim-bo")
            ns.wait(lambda: not site.api.get(VOLUME, volume))
            assert clean() == clean() == []
        hub.has(ada=None, bo=day(9999))
        assert done(clean(), "replace-volume" if purged else "restore-volume") == {"claim-bo"}
        ns.wait_bound("claim-bo")
        assert clean() == []
    claim = ns.get(CLAIM, "claim-bo")
    assert (claim["spec"]["volumeName"] != volume) == purged
    assert claim["spec"]["resources"]["requests"] == {"storage": "3Gi"}
    assert claim["metadata"]["labels"] == marks["labels"]
    ns.wait_event("claim-bo", "its data is gone" if purged else "Restored")
