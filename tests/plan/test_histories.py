"""Weeks of seeded random history, with `clean --apply` held to a model of what may go when."""

import random
import time
from collections import Counter

import pytest

from support.clock import clock_at
from support.cluster import claim_spec, rule, wait_for
from support.objects import refusal
from support.product import EXHAUSTIVE, RELEASE, SEED, Product
from support.relay import Relay

HOUR = 3600
GRACE, NOTICE, MAX_GAP, QUARANTINE = (hours * HOUR for hours in (72, 36, 26, 48))
CLAIMS, RANDOM_RUNS, CALM_RUNS = 30, 34, 6
PVC = "PersistentVolumeClaim"
CORE = ("events limitranges namespaces nodes persistentvolumeclaims persistentvolumes pods "
        "replicationcontrollers resourcequotas").split()


@pytest.fixture
def relay(control_plane):
    with Relay(control_plane) as server:
        yield server


@pytest.fixture
def stranded(tmp_path, ns):
    """The release build, because the sanitizers do not let a library be loaded before theirs."""
    product = Product(tmp_path, RELEASE)
    product.write("policy.yaml", {
        "clean": {"namespaces": [ns.name]},
        "limits": {"volumes": 1000},
        "volumes": {
            "minAge": "0s", "grace": f"{GRACE}s", "notice": f"{NOTICE}s", "maxGap": f"{MAX_GAP}s",
            "quarantine": f"{QUARANTINE}s", "delete": ["workspace", "other"],
        },
    })
    return product


def token_without(cluster, resource):
    """May write as an administrator does, but cannot list this resource."""
    groups = {version.rpartition("/")[0] for version in cluster.api.versions.values()}
    others = sorted(groups - {"", "kubeflow.org"})
    return cluster.token(
        rule("get create patch delete", "*"),
        *(rule("list", "*", group) for group in others),
        rule("list", " ".join({*CORE, "notebooks", "profiles"} - {resource})),
    )


class Story:
    """One claim with its Notebook and pod, and what the scans can know of them."""

    MOVES = {
        "no claim": ["make_claim"],
        "no notebook": ["make_notebook", "make_notebook", "make_claim"],
        "unmounted": ["mount", "stop", "delete_notebook", "delete_notebook"],
        "mounted": ["unmount", "stop", "delete_notebook"],
    }

    def __init__(self, ns, name, dice):
        self.ns, self.name, self.dice = ns, name, dice
        self.restlessness = dice.choice([0.1, 0.25, 0.5])
        self.state = "no claim"
        self.log = []
        self.make_claim()
        self.make_notebook()

    def move(self):
        if self.dice.random() < self.restlessness:
            self.log.append(self.dice.choice(self.MOVES[self.state]))
            getattr(self, self.log[-1])()

    def make_claim(self):
        if self.state != "no claim":
            self.ns.delete(PVC, self.name)
            self.ns.wait_gone(PVC, self.name)
        self.ns.create(PVC, self.name, spec=claim_spec())
        self.state = "no notebook"
        self.idle = self.warned_at = None

    def make_notebook(self):
        self.ns.notebook(self.name, self.name)
        self.state = "unmounted"

    def mount(self):
        self.ns.create("Pod", self.name, spec=self.ns.pod_spec(self.name, cpu=None))
        self.state = "mounted"

    def unmount(self):
        if self.state == "mounted":
            self.ns.delete("Pod", self.name)
        self.state = "unmounted"

    def stop(self):
        self.unmount()
        stopped = {"kubeflow-resource-stopped": "2026-01-01T00:00:00Z"}
        self.ns.patch("Notebook", self.name, metadata={"annotations": stopped})

    def delete_notebook(self):
        self.unmount()
        self.ns.delete("Notebook", self.name)
        self.state = "no notebook"

    def observe(self, now, elapsed, unlisted):
        """The model: the actions due in a run `elapsed` seconds after the last complete one."""
        holders = {"mounted": {"pods", "notebooks"}, "unmounted": {"notebooks"}}
        if holders.get(self.state, set()) - {unlisted}:
            self.idle = self.warned_at = None
        if unlisted or self.state != "no notebook":
            return []
        if self.idle is None:
            self.idle = 0
        elif elapsed <= MAX_GAP:
            self.idle += elapsed
        else:
            self.warned_at = None
        if self.warned_at is None and GRACE - self.idle <= NOTICE:
            self.warned_at = now
            return ["warn-volume"]
        if self.idle >= GRACE and now - self.warned_at >= NOTICE:
            self.state = "no claim"
            return ["delete-volume"]
        return []


def schedule(dice):
    """For each run: the seconds since the one before, and the list that it is denied."""
    usual = [HOUR, 12 * HOUR, 12 * HOUR - 1, 12 * HOUR, 24 * HOUR, 24 * HOUR, MAX_GAP]
    runs = [(MAX_GAP + 1, None), (30 * 24 * HOUR, None)]
    runs += [(dice.choice([HOUR, 12 * HOUR]), resource)
             for resource in ("pods", "notebooks", "persistentvolumeclaims") * 2]
    runs += [(dice.choice(usual), None) for _ in range(RANDOM_RUNS - len(runs))]
    dice.shuffle(runs)
    return runs + [(24 * HOUR, None)] * CALM_RUNS


def writes(control_plane, start):
    return [(entry["verb"], entry["requestURI"]) for entry in control_plane.audit_log()[start:]
            if entry["verb"] not in ("get", "list")]


def settled_claims(ns):
    """The claims by name, once all are bound and none is on its way out."""
    ns.wait(lambda: all(
        claim["status"]["phase"] == "Bound" and "deletionTimestamp" not in claim["metadata"]
        for claim in ns.list(PVC)
    ))
    return {claim["metadata"]["name"]: claim for claim in ns.list(PVC)}


@pytest.mark.parametrize("seed", [SEED, SEED + 1], ids=["first", "second"])
@pytest.mark.slow
def test_claims_go_exactly_when_grace_and_notice_were_observed(stranded, cluster, ns, relay, seed):
    dice = random.Random(seed)
    runs = schedule(dice)
    tokens = {name: token_without(cluster, name) for name in {name for _, name in runs} - {None}}
    stranded.env.update(relay.environment(stranded))
    stories = [Story(ns, f"home-{number}", dice) for number in range(CLAIMS)]
    now = last_complete = int(time.time())
    relay.clock = lambda: now
    deleted_at, tally = {}, Counter()

    for number, (step, unlisted) in enumerate(runs):
        for story in stories if number < RANDOM_RUNS else []:
            story.move()
        before = settled_claims(ns)
        now += step
        relay.token = tokens.get(unlisted, cluster.control_plane.tokens["admin"])
        audited = len(cluster.control_plane.audit_log()) if unlisted else None
        report = stranded.json("clean", "--apply", "-n", ns.name, "--config", "policy.yaml",
                               env=clock_at(now), status=3 if unlisted else 0)
        done = [(a["action"], a["name"]) for a in report["actions"] if a["outcome"] == "done"]
        tally.update(action for action, _ in done)
        after = settled_claims(ns)

        for story in stories:
            due = story.observe(now, now - last_complete, unlisted)
            story.log.append(f"run {number} after {step / HOUR:g}h without {unlisted}: {due}")
            context = "\n".join([story.name, *story.log])
            assert due == [action for action, name in done if name == story.name
                           and action in ("warn-volume", "delete-volume")], context
            assert (story.name in after) == (story.state != "no claim"), context
            if "delete-volume" in due:
                deleted_at[before[story.name]["spec"]["volumeName"]] = now
            elif story.name in after and not unlisted:
                marked = "stranded/delete-after" in after[story.name]["metadata"]["annotations"]
                assert marked == (story.warned_at is not None), context
        for name in [name for name, at in deleted_at.items() if now < at + QUARANTINE]:
            volume = cluster.api.get("PersistentVolume", name)
            assert volume["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
        if unlisted:
            assert writes(cluster.control_plane, audited) == []
        else:
            last_complete = now

    assert set(after) == {notebook["metadata"]["name"] for notebook in ns.list("Notebook")}
    # A seed whose history is dull would prove little.
    print(tally)
    assert tally["warn-volume"] > tally["delete-volume"] >= 10
    assert tally["unwarn-volume"] and tally["purge-volume"]


class Quarantine:
    """One deleted claim's volume, the holders that come and go, and who has seen them."""

    HOLDERS = ["namesake", "render", "render", "heir", "keep"]

    def __init__(self, ns, other, name):
        self.ns, self.other, self.name = ns, other, name
        self.volume = ns.claim(name)["spec"]["volumeName"]
        self.holder = self.deleted_at = None
        self.purged = False
        # Until when it was wanted, as far as the volume itself (None) or a database can know.
        self.wanted_until = {}
        self.witnesses = set()
        self.log = []

    def move(self, dice, served, chance):
        holder = self.holder or dice.choice(self.HOLDERS)
        if self.deleted_at and not self.purged and dice.random() < chance and (
                served or holder != "render"):
            getattr(self, holder)(not self.holder)
            self.holder = None if self.holder else holder
            self.witnesses = set()
            self.log.append(f"holder: {self.holder}")

    def toggle(self, ns, kind, comes, spec):
        if comes:
            ns.create(kind, self.name, spec=spec)
        else:
            ns.delete(kind, self.name)
            wait_for(lambda: not ns.get(kind, self.name))

    def namesake(self, comes):
        self.toggle(self.ns, PVC, comes, claim_spec(storage_class="on-demand"))

    def render(self, comes):
        self.toggle(self.ns, "Render", comes, {"scratch": self.name})

    def heir(self, comes):
        self.toggle(self.other, PVC, comes, {**claim_spec(), "volumeName": self.volume})

    def keep(self, comes):
        marks = {"annotations": {"stranded/keep": "true" if comes else None}}
        self.ns.api.patch("PersistentVolume", self.volume, metadata=marks)

    def observe(self, now, run):
        """A holder counts from the first run that could see it, for as long as it is there."""
        if self.holder and run.covers and (self.holder != "render" or run.sees_renders):
            self.witnesses |= {run.db, None} if run.writes else {run.db}
        self.wanted_until.update(dict.fromkeys(self.witnesses, now))
        self.log.append(f"{now}: {vars(run)}")


class Run:
    """How one run is started. The calm ones are the CronJob's own."""

    def __init__(self, dice, calm, losses):
        def draw(chance):
            return not calm and dice.random() < chance

        self.served, self.configured = not draw(0.1), not draw(0.25)
        self.reads_only, self.lost = draw(0.2), draw(0.15)
        self.scope = "all" if calm else dice.choice(["all", "-n", "-n", "exclude", "elsewhere"])
        self.db = "laptop.db" if draw(0.3) else f"cronjob-{losses + self.lost}.db"
        self.covers = self.scope != "elsewhere"
        self.sees_renders = self.served and self.configured
        self.complete = self.served or not self.configured
        self.writes = self.complete and not self.reads_only

    def start(self, stranded, ns, other, now):
        render = {"group": "studio.example.com", "kind": "Render",
                  "claims": [{"path": "spec.scratch"}]}
        config = stranded.write("run.yaml", {
            "namespaces": {"include": [ns.name, other.name],
                           "exclude": [other.name] * (self.scope == "exclude")},
            "volumes": {"quarantine": f"{QUARANTINE}s"}, "platforms": [render] * self.configured,
        })
        named = {"-n": ["-n", ns.name], "elsewhere": ["-n", other.name]}.get(self.scope, [])
        return stranded.json(
            *(["scan"] if self.reads_only else ["clean", "--apply"]), *named, "--config", config,
            "--db", self.db, env=clock_at(now), status=0 if self.complete else 3)


@pytest.mark.parametrize("number", range(2 if EXHAUSTIVE else 1))
def test_no_volume_is_purged_before_a_whole_quarantine_in_which_nothing_wanted_it(
        stranded, cluster, ns, relay, number):
    dice, other = random.Random(SEED + number), cluster.namespace()
    stranded.env.update(relay.environment(stranded))
    stories = [Quarantine(ns, other, f"data{number}") for number in range(12)]
    waiting, now = list(stories), int(time.time())
    relay.clock = lambda: now
    served, losses, tally = True, 0, Counter()

    for number in range(RANDOM_RUNS + CALM_RUNS):
        calm = number >= RANDOM_RUNS
        run = Run(dice, calm, losses)
        losses += run.lost
        if run.served != served:
            cluster.serve("Render", served := run.served)
        now += 24 * HOUR if calm else dice.choice([HOUR, 12 * HOUR, 24 * HOUR, QUARANTINE])
        if waiting and number % 2 == 0:
            story = waiting.pop()
            stranded.run("clean", "--apply", "-n", ns.name, f"pvc/{story.name}", "--config",
                         "policy.yaml", "--db", run.db, env=clock_at(now))
            story.deleted_at = now
        for story in stories:
            story.move(dice, served, bool(story.holder) if calm else 0.35)
        report = run.start(stranded, ns, other, now)
        tally.update(a["action"] for a in report["actions"] if a["outcome"] == "done")
        tally.update(lost=run.lost, unserved=not served, **{run.scope: 1, run.db[:6]: 1})

        for story in (story for story in stories if story.deleted_at and not story.purged):
            story.observe(now, run)
            volume = cluster.api.get("PersistentVolume", story.volume)
            story.purged = volume["spec"]["persistentVolumeReclaimPolicy"] != "Retain"
            if story.purged:
                wanted = [story.wanted_until.get(witness, 0) for witness in (None, run.db)]
                assert now >= max(story.deleted_at, *wanted) + QUARANTINE, "\n".join(story.log)

    assert [story.log for story in stories if not story.purged] == []
    # A seed whose history is dull would prove little.
    print(tally)
    assert tally["hold-quarantine"] and tally["laptop"]


def test_a_clock_that_is_a_month_ahead_writes_nothing(stranded, control_plane, ns):
    ns.claim("home")
    call = ["clean", "--apply", "-n", ns.name, "--config", "policy.yaml", "--db", "state.db",
            "--kubeconfig", control_plane.kubeconfig()]
    stranded.run(*call)
    database, audited = (stranded.home / "state.db").read_bytes(), len(control_plane.audit_log())
    for targets in [], ["pvc/home"]:
        wrong = clock_at(time.time() + 30 * 24 * HOUR)
        assert "ahead of" in refusal(stranded, *call, *targets, env=wrong, status=1)
    assert writes(control_plane, audited) == []
    assert (stranded.home / "state.db").read_bytes() == database

    stranded.run(*call, "pvc/home")
    ns.wait_gone(PVC, "home")
