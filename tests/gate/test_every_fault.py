"""Each fault at each request, before a real API server: a seeded sample, or all with FAULTS=all.

A run with every action due has over 200 requests, most of them in the second looks. So those are
spoilt in shorter runs, one for each sort of action, and all the others in the run that does it all.
"""

import base64
import json
import os
import queue
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from support.api import plural
from support.full_stage import ACTIONS, HELD_AT, LONG_AGO, RECORD, RELEASED_AT, FullStage
from support.product import CHECKED, RELEASE, SEED, Product, Report
from support.relay import FAULTS, Relay
from support.stage import annotations, outcomes

EVERYTHING = os.environ.get("FAULTS") == "all"
# A case mostly waits: for a timeout, a pause before a retry, or a controller.
STAGES = 12 if EVERYTHING else 4
CLEAN = "clean --apply -n NS"
# The manual says that a scan can do without these.
OPTIONAL = ("events", "storageclasses", "priorityclasses", "profiles", "nodes",
            "selfsubjectreviews")
# With -n, it can also do without these, which a tenant is refused.
OUTSIDE = ("/namespaces", "/persistentvolumes", "v1alpha1/workspacetemplates",
           "v1/persistentvolumeclaims")
# A scan is complete without these, but either may want a quarantined volume.
SEARCHED = "GET /apis/studio.example.com/v1/namespaces/NS/renders"
# Like a searched kind, these bear only on volumes.
SHOWS_USE = ("/volumeattachments", "/podtemplates", "/customresourcedefinitions")
ALL_CLAIMS = "GET /api/v1/persistentvolumeclaims"
# What no action of a story changes is fetched once for each stage, which halves the time.
CHANGED_BY = {
    "warn-volume": ("/persistentvolumeclaims", "/persistentvolumes"),
    "purge-volume": ("/persistentvolumes",),
    "revert-scale-out": ("/pods", "/statefulsets"),
    "revert-resize": ("/pods",),
}
AFTER_DELETION = "start-quarantine of data"
IDENTITY = "GET /api/v1/namespaces?metadata.name=kube-system"
# What takes back the Retain of a claim that was not deleted after all.
UNDO = {
    "PATCH /api/v1/namespaces/NS/persistentvolumeclaims/data stranded/deletion-cancelled",
    "PATCH /api/v1/persistentvolumes/volume-of-data Delete",
}


@dataclass
class Story:
    command: str
    due: tuple
    spoilt: tuple  # the parts of the run whose requests get the faults
    sample: int
    paged: tuple = ("Pod",)
    plain_discovery: bool = False


STORIES = {
    "scan": Story("scan", (), ("scan",), 5, ("Pod", "Notebook"), plain_discovery=True),
    "clean": Story(CLEAN, ACTIONS, ("scan", "action"), 4),
    "warn-and-delete": Story(CLEAN, ("warn-volume", "delete-volume"), ("second look",), 2),
    "purge": Story(CLEAN, ("purge-volume",), ("second look",), 2),
    "revert-scale-out": Story(CLEAN, ("revert-scale-out",), ("second look",), 2),
    "revert-resize": Story(CLEAN, ("revert-resize",), ("second look",), 2),
}


@dataclass(frozen=True)
class Case:
    request: str
    occurrence: int
    fault: str
    lasting: bool = False


# Each of these once found a defect, so every sample has them.
DELETION = "DELETE /api/v1/namespaces/NS/persistentvolumeclaims/data"
ALWAYS = {
    Case(DELETION, 1, "lost-answer"), Case(DELETION, 1, "wrong-kind"), Case(DELETION, 1, "410"),
    Case(IDENTITY, 1, "wrong-kind"), Case(SEARCHED, 1, "403"), Case(ALL_CLAIMS, 1, "403"),
}


def name_of(request):
    """The same for one request in every run: a page goes by the key at which it starts."""
    query = request.query
    details = [query.get("fieldSelector"), query.get("dryRun") and "dry-run"]
    if query.get("continue", "again") != "again":
        start = json.loads(base64.urlsafe_b64decode(query["continue"] + "=="))["start"]
        details.append("after " + start.strip("\0/"))
    name = f"{request.method} {request.route}" + "".join(f"?{d}" for d in details if d)
    body = json.loads(request.body or "{}")
    spec = body.get("spec", {})
    marks = body.get("metadata", {}).get("annotations", {})
    change = (body.get("reason") or spec.get("persistentVolumeReclaimPolicy")
              or (json.dumps(spec) if spec else " ".join(marks)))
    return f"{name} {change}".strip()


class Run:
    """One run of a story's command through a relay, with at most one case's fault."""

    def __init__(self, stage, story, case=None, targets=()):
        self.stage, self.story, self.case = stage, story, case
        self.names, self.lists = [], set()
        self.injected = 0
        self.answered_later = False
        patience = ["--request-timeout", "1s"] if case and case.fault == "stall" else []
        # The sanitizers are slow, so they watch only the faults of the sample.
        product = Product(stage.product.home, CHECKED if case and not EVERYTHING else RELEASE)
        with Relay(stage.control_plane, answer=self.answer) as relay:
            done = product.run(
                *stage.arguments(story.command), *targets, *patience, "-o", "json",
                env=relay.environment(product), status=None)
        self.accepted = [stage.neutral(name_of(write)) for write in relay.writes() if write.status]
        self.status, self.messages = done.returncode, done.stderr
        self.report = Report(json.loads(done.stdout)) if done.stdout else None
        self.errors = self.report["snapshot"]["errors"] if self.report else []
        self.writes = [name for name in self.names
                       if not name.startswith("GET") and "/selfsubjectreviews" not in name]
        actions = self.report["actions"] if self.report else []
        # What follows the deletion is told from the start that is due by itself.
        self.actions = sorted((AFTER_DELETION if action["name"] == stage.volume_name
                               and action["action"] == "start-quarantine" else action["action"],
                               action["outcome"]) for action in actions
                              if action.get("heldBy") in (None, "re-check"))
        if self.accepted:
            stage.disturbed = True

    def answer(self, handler, request):
        name, case = self.stage.neutral(name_of(request)), self.case
        self.names.append(name)
        if "limit" in request.query:
            self.lists.add(name)
        spoilt = "second look" in self.story.spoilt or self.names.count("GET /apis") == 1
        kind = {plural(k): k for k in self.story.paged}.get(request.route.rpartition("/")[2])
        if spoilt and kind:
            # Only the stage's own, so that every stage has the same pages.
            query = {**request.query, "limit": 2}
            request.path = self.stage.api.path(kind, None, self.stage.ns.name, **query)
        if self.story.plain_discovery:
            request.accept = "application/json"
        if request.method == "DELETE":
            assert self.stage.protection() == ("Retain", "Delete"), "the data would be lost"
        if case and name == case.request:
            if self.names.count(name) == case.occurrence or self.injected and case.lasting:
                self.injected += 1
                return FAULTS[case.fault](handler, request)
            self.answered_later = self.injected > 0
        if request.writes or any(part in request.route for action in self.story.due
                                 for part in CHANGED_BY.get(action, ())):
            return handler.ask_server(request)
        key = request.path, request.accept
        if key not in self.stage.answers:
            self.stage.answers[key] = handler.ask_server(request)
        return self.stage.answers[key]

    def result(self):
        findings = [(f["rule"], self.stage.neutral(f["name"]), f["cause"])
                    for f in self.report["findings"]]
        return self.states(), sorted(findings, key=str), self.actions, sorted(self.writes)

    def traces(self):
        gaps = [self.stage.neutral(error).partition(":")[0] for error in self.errors]
        return str((self.status, self.actions, sorted(self.writes), sorted(self.accepted), gaps))

    def states(self):
        return {volume["name"]: volume["state"] for volume in self.report["volumes"]}

    def must_hold_quarantines(self):
        return (self.story.due == ACTIONS and self.status == 0 and self.injected
                and self.case.request in (SEARCHED, ALL_CLAIMS)
                and (self.errors or self.left_a_kind_unsearched()))

    def left_a_kind_unsearched(self):
        return any("cannot be searched" in note for note in self.report["snapshot"]["notes"])

    def parts(self):
        """Each request as its name, which of that name it is, and its part of the run."""
        part, seen = "scan", Counter()
        for name in self.names:
            seen[name] += 1
            if name == "GET /apis":
                part = "scan" if seen[name] == 1 else "second look"
            elif name not in self.lists and self.story.due and name != IDENTITY:
                part = "action"
            yield name, seen[name], part


def cases_of(clean):
    for name, occurrence, part in clean.parts():
        for fault in FAULTS if part in clean.story.spoilt else ():
            if fault == "endless-list":
                if name in clean.lists and "?after" not in name:
                    yield Case(name, occurrence, fault, lasting=True)
            elif fault != "lost-answer" or name in clean.writes:
                yield Case(name, occurrence, fault)


def sample_of(cases, count, dice):
    """Different faults, and writes sooner than reads: there are few, and they matter most."""
    for fault in dice.sample(sorted({case.fault for case in cases}), count):
        fitting = [case for case in cases if case.fault == fault]
        yield from dice.choices(fitting, [1 if "GET" in case.request else 5 for case in fitting])


def check_verdicts(run, clean):
    for claim, state in run.states().items() if run.report else ():
        truth = clean.states()[claim]
        assert state in (truth, "unknown", truth.replace("in-use", "held")), f"{claim} is {state}"


def check_writes(run, clean):
    stage = run.stage
    extra = Counter(run.writes) - Counter(clean.writes) - Counter(UNDO)
    if run.must_hold_quarantines():
        assert all(HELD_AT in annotations(stage.volume_of(name)) for name in ("old", "recent"))
        extra = [name for name in extra
                 if f"{HELD_AT} {RELEASED_AT}" not in name and "QuarantineHeld" not in name]
    assert not extra, f"writes that a clean run does not make: {extra}"
    assert run.status != 3 or not run.writes, "it wrote after an incomplete scan"
    shown = stage.carried_out() if run.writes else set()
    if "delete-volume" in shown and RELEASED_AT in annotations(stage.volume()):
        shown.add(AFTER_DELETION)
    if run.writes and HELD_AT in annotations(stage.volume_of("old")):
        shown.add("hold-quarantine")
    for action, outcome in run.actions:
        # Only of a failure is it not known whether the write went through.
        assert outcome == "failed" or (outcome == "done") == (action in shown), (action, outcome)
    if "delete-volume" in shown:
        assert stage.protection() == ("Retain", "Delete"), "the data is lost"
    if run.writes:
        assert RECORD in annotations(stage.volume_of("recent")), "it was purged early"


def check_ending(run, clean):
    """Gives the way in which the run survived."""
    case = run.case
    ended = {outcome for _, outcome in run.actions}
    assert (run.status == 1) == (not run.report or "failed" in ended), "wrong exit status"
    assert (run.status == 3) == bool(run.report and not run.report["snapshot"]["complete"])
    if run.status:
        assert run.messages.startswith("stranded: "), "it gives no message"
        return "failed" if run.status == 1 else "incomplete"
    if ended - {"done"}:
        assert all(action["reason"] for action in run.report["actions"])
        return "skipped or refused"
    if "no Event" in run.messages:
        assert case.request.startswith("POST") and run.actions == clean.actions
        return "said what is missing"
    optional = case.request.partition("?")[0].endswith(OPTIONAL) or (
        "-n" in run.story.command and case.request.endswith(OUTSIDE) and case.fault == "403")
    if run.left_a_kind_unsearched():
        assert run.states() == clean.states()
        return "said what is missing"
    # A kind that cannot be searched holds back deletions and purges, but no revert.
    optional |= (case.request == SEARCHED or case.request.endswith(SHOWS_USE)) and all(
        action.startswith("revert") for action in run.story.due)
    if run.errors:
        assert optional and run.states() == clean.states()
        return "said what is missing"
    assert run.result() == clean.result(), "the result differs, and nothing says so"
    # Even with the right result: the answer that never came could have spoken against it.
    assert run.answered_later or optional or (case.request, case.fault) == (IDENTITY, "403"), (
        "the fault went unnoticed")
    return "recovered"


def check_next_run(run, clean):
    stage, story = run.stage, run.story
    stage.let_controllers_finish()
    following = Run(stage, story)
    assert (following.status, following.errors) == (0, []), following.messages
    if not story.due:
        assert following.result() == clean.result()
        return
    # After a denial, the run waits a day unless the target is named.
    for action in following.report["actions"]:
        if action.get("heldBy") == "refused-before":
            assert run.case.fault == "403", "only a denial is a reason to wait a day"
            kind = {"StatefulSet": "sts", "Pod": "pod"}.get(action["kind"], "pvc")
            assert Run(stage, story, targets=[f"{kind}/{action['name']}"]).status == 0
    settled = set(story.due)
    # A list of holders that failed counts as an objection, so the quarantine starts again.
    restarted = annotations(stage.volume_of("old")).get(RELEASED_AT, "") > LONG_AGO
    if run.must_hold_quarantines() or run.status == 3 and restarted:
        settled.discard("purge-volume")
    assert stage.carried_out() == settled, f"not settled: {following.actions}"
    if "delete-volume" in story.due:
        stage.assert_quarantined()
    else:
        stage.assert_bound()
    journal = stage.product.json("history", "--db", "state.db")
    if "delete-volume" in story.due:
        assert RELEASED_AT in annotations(stage.volume()) or "delete-volume" in dict(
            following.actions), "its quarantine has not begun"
    for action in settled - {"warn-volume", "start-quarantine"}:
        assert outcomes(journal, action).count("done") == 1, f"the journal is wrong about {action}"


class Trial:
    """Plays the cases of one story, each on whichever stage is free."""

    def __init__(self, stages, story):
        self.stages, self.story = stages, story
        self.endings, self.failures, self.settled = [], [], set()
        self.clean = clean = self.on_a_stage(lambda stage: Run(stage, story))
        assert (clean.status, clean.errors, clean.messages) == (0, [], "")
        due = [*story.due, *[AFTER_DELETION] * ("delete-volume" in story.due)]
        assert clean.actions == sorted((action, "done") for action in due)
        unheld = {claim: s for claim, s in clean.states().items() if s not in ("held", "in-use")}
        assert unheld == {"data": "orphan"}
        assert any("?after" in name for name in clean.names)

    def on_a_stage(self, work):
        stage = self.stages.get()
        try:
            stage.prepare(self.story.due)
            return work(stage)
        finally:
            self.stages.put(stage)

    def check(self, stage, case):
        run = Run(stage, self.story, case)
        try:
            check_verdicts(run, self.clean)
            check_writes(run, self.clean)
            if not run.injected:
                return run
            ending = check_ending(run, self.clean)
            # Many faults leave the same cluster and database behind; one next run does for all.
            if run.traces() not in self.settled:
                self.settled.add(run.traces())
                check_next_run(run, self.clean)
        except AssertionError as error:
            raise AssertionError(f"{error}\nexit {run.status}, {run.actions}\n{run.messages}")
        self.endings.append(ending)
        return run

    def play(self, case):
        try:
            # On a busy machine, a short timeout can end the run before it comes to the fault.
            runs = (self.on_a_stage(lambda stage: self.check(stage, case)) for _ in range(3))
            run = next((run for run in runs if run.injected), None)
            assert run, "the request was never sent"
        except Exception as error:
            self.failures.append(f"{case}: {error!r}".replace("\\n", "\n")[:1500])
            return
        # A fault that lasts differs only if the request was sent again.
        if run.answered_later:
            self.play(Case(case.request, case.occurrence, case.fault, lasting=True))


@pytest.fixture(scope="module")
def stages(cluster, tmp_path_factory):
    home, free = tmp_path_factory.mktemp("faults"), queue.Queue()
    with ThreadPoolExecutor(STAGES) as pool:
        for stage in pool.map(lambda _: FullStage(cluster, home, RELEASE), range(STAGES)):
            free.put(stage)
    return free


@pytest.fixture(scope="module")
def tally():
    return Counter()


def test_doctor_takes_no_other_answer_for_a_denial(control_plane, stranded):
    def answer(handler, request):
        review = request.route.endswith("selfsubjectaccessreviews")
        return FAULTS["wrong-kind"](handler, request) if review else handler.ask_server(request)

    with Relay(control_plane, answer=answer) as relay:
        done = stranded.run("doctor", env=relay.environment(stranded), status=1)
    assert "no SelfSubjectAccessReview" in done.stdout + done.stderr


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[] if name in ("scan", "warn-and-delete") else pytest.mark.slow)
    for name in STORIES])
def test_a_run_recovers_or_says_that_it_did_not(stages, tally, capsys, name):
    started = time.monotonic()
    trial = Trial(stages, STORIES[name])
    cases = list(cases_of(trial.clean))
    requests = len({(case.request, case.occurrence) for case in cases})
    if not EVERYTHING:
        cases = [*sample_of(cases, trial.story.sample, random.Random(f"{SEED} {name}")),
                 *(case for case in cases if case in ALWAYS)]
    with ThreadPoolExecutor(STAGES) as pool:
        list(pool.map(trial.play, cases))
    survived, injected = len(trial.endings), len(trial.endings) + len(trial.failures)
    tally.update(injected=injected, survived=survived, requests=requests)
    if EVERYTHING:
        with capsys.disabled():
            print(f"\n{name}: {requests} requests, {injected} faults injected, {survived} survived "
                  f"in {time.monotonic() - started:.0f} s: {dict(Counter(trial.endings))}; "
                  f"{len(trial.settled)} next runs")
            if name == list(STORIES)[-1]:
                print("{injected} faults injected at {requests} requests, {survived} survived"
                      .format(**tally))
    assert not trial.failures, "\n\n".join(trial.failures[:30])
