"""Weeks of random events, drawn from the commit, against every promise of the life cycle."""

import json
import random
import re
from datetime import datetime

from support.cluster import claim_spec, rule, wait_for
from support.product import EXHAUSTIVE, SEED
from support.site import CLAIM, RECORD, VOLUME
from support.stage import annotations

DAY = 86400
DEAD = "left@example.com"
# Each comes at least once. An event lasts for one run, or does its harm before one.
EVENTS = ["opt_out", "class_off", "suspend", "failed_list", "longer", "shorter", "laptop",
          "lose_database", "mail_down", "clock_ahead", "make_again", "ask", "delete_volume",
          "strip", "borrow", "put_back"]


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


class Home:
    """One claim and its volume, with what its owner has been promised."""

    def __init__(self, ns, name, contact, **options):
        self.name, self.contact = name, contact
        self.volume = ns.claim(name, annotations={"stranded/contact": contact},
                               **options)["spec"]["volumeName"]
        self.promised, self.told, self.fate = 0, False, None


class World:
    def __init__(self, job, cluster, mailbox, dice):
        self.job, self.ns, self.api, self.mailbox, self.dice = job, job.ns, job.api, mailbox, dice
        self.admin = job.relay.token
        self.blind = cluster.token(rule("get list", "persistentvolumes namespaces"))
        self.homes, self.log, self.database, self.spares = [], [], "job.db", 0
        mailbox.dead.add(DEAD)
        job.settings["limits"] = {"volumes": 100}
        self.undeliverable = Home(self.ns, "leaver", DEAD)
        self.retained = Home(self.ns, "kept", "kept@example.com", storage_class="retained")
        self.ns.patch(CLAIM, "kept", metadata={"annotations": {"helm.sh/resource-policy": "keep"}})
        job.run("scan")
        self.ns.delete(CLAIM, "kept")

    def add_home(self):
        number = len(self.homes)
        self.homes.append(Home(self.ns, f"home{number}", f"owner{number}@example.com"))

    def living(self):
        return [home for home in self.homes if not home.fate]

    def pick(self, quarantined):
        homes = [home for home in self.living() if quarantined == (
            self.api.get(VOLUME, home.volume)["status"]["phase"] == "Released")]
        return self.dice.choice(homes) if homes else None

    def prepare(self, event):
        """Stages the event, and gives the options of the run that follows it."""
        self.job.opt_in(event != "opt_out")
        self.job.relay.token = self.blind if event == "failed_list" else self.admin
        self.mailbox.refused = {home.contact for home in self.homes if event == "mail_down"}
        if event == "lose_database":
            self.database = f"job-{len(self.log)}.db"
        if hasattr(self, event or "") and (
                home := self.pick(event in ("make_again", "ask", "delete_volume"))):
            getattr(self, event)(home)
        usual = {"days": 1, "purgeRetained": True, "delete": ["other", "workspace"]}
        return {**usual, "db": self.database, **{
            "class_off": {"delete": []}, "suspend": {"days": 20}, "failed_list": {"status": 3},
            "longer": {"quarantine": "9d"}, "shorter": {"quarantine": "0s"},
            "laptop": {"db": "laptop.db", "quarantine": "1d"},
        }.get(event, {})}

    def clock_ahead(self, _home):
        self.job.run("scan", days=30, db=self.database)
        self.job.now -= 30 * DAY

    def make_again(self, home):
        backup = self.api.get(VOLUME, home.volume)
        self.delete_volume(home)
        self.api.create(VOLUME, home.volume, spec=backup["spec"], metadata={
            key: backup["metadata"][key] for key in ("annotations", "labels")})
        home.fate = "made again"

    def delete_volume(self, home):
        self.api.delete(VOLUME, home.volume)
        wait_for(lambda: not self.api.get(VOLUME, home.volume))
        home.fate = "deleted"

    def ask(self, home):
        self.ns.create("Pod", home.name, spec=self.ns.pod_spec(home.name, cpu=None))
        home.fate = "asked for"

    def strip(self, home):
        self.ns.patch(CLAIM, home.name, metadata={"annotations": {"stranded/delete-after": None}})

    def borrow(self, home):
        self.ns.notebook("guest", home.name,
                         **{"notebooks.kubeflow.org/creator": "guest@example.com"})
        self.job.run("scan", db=self.database)
        self.ns.delete("Notebook", "guest")

    def put_back(self, _home):
        if not self.ns.get(CLAIM, "spare"):
            self.ns.create(CLAIM, "spare", spec=claim_spec(storage_class="on-demand"))

    def read_mail(self):
        letters, self.mailbox.letters = self.mailbox.letters, []
        assert len({letter["To"] for letter in letters}) == len(letters)
        for letter in letters:
            text = letter.get_content()
            (home,) = [home for home in self.homes if home.contact == letter["To"]]
            assert set(re.findall(r"PVC \S+/(\S+) ", text)) == {home.name}
            home.told |= f'"volumeName": "{home.volume}"' in text
            for date in re.findall(r"kept until at least (\S+)\.", text):
                home.promised = max(home.promised, seconds(date))

    def check_home(self, home, event):
        volume = self.api.get(VOLUME, home.volume)
        marks = annotations(volume)
        if RECORD in marks and "stranded/released-at" in marks:
            record = json.loads(marks[RECORD])
            home.promised = max(home.promised, seconds(marks["stranded/released-at"])
                                + record["seconds"] + record.get("pausedSeconds", 0))
        if not self.ns.get(CLAIM, home.name) and RECORD not in marks:
            assert home.told and 0 < home.promised <= self.job.now
            assert event not in ("opt_out", "class_off", "failed_list", "suspend")
            home.fate = "purged"

    def run(self, event):
        options = self.prepare(event)
        report = self.job.run(**options)
        done = [a for a in report["actions"] if a["outcome"] == "done"]
        self.log.append((event, [(a["action"], a["name"]) for a in done]))
        for action in done:
            if action["action"] == "delete-volume":
                assert event not in ("opt_out", "class_off", "failed_list", "suspend")
                wait_for(lambda: not self.ns.get(CLAIM, action["name"]))
                self.spares += action["name"] == "spare"
        self.read_mail()
        for home in self.living():
            self.check_home(home, event)
        # No provisioner runs, so nothing has gone.
        assert not (report["summary"]["freed"] or {}).get("volumes")
        return report


def test_every_promise_holds_in_a_random_history(job, cluster, mailbox):
    dice = random.Random(SEED)
    world = World(job, cluster, mailbox, dice)
    events = (EVENTS + [None] * 6 + dice.sample(EVENTS, 6)) * (3 if EXHAUSTIVE else 1)
    dice.shuffle(events)
    try:
        for number, event in enumerate([None] * 4 + events):
            if number % 2 == 0:
                world.add_home()
            world.run(event)
        for _ in range(30):
            report = world.run(None)
            if not world.living():
                break
    finally:
        print(*world.log, sep="\n")

    left = [report.volume(job.ns / home.name) for home in world.living()]
    assert [v for v in left if "removes its warning" not in (v["onlyByName"] or "")] == []
    assert any(home.fate == "purged" for home in world.homes)
    for home in world.homes:
        if home.fate == "made again":
            assert job.state(home.volume) == ("Retain", True)
        elif home.fate == "asked for":
            job.assert_restored(home.name, home.volume)
    assert job.ns.get(CLAIM, "leaver") and job.state(world.retained.volume) == ("Retain", False)
    assert world.spares <= len({"laptop", *(n for n, (event, _) in enumerate(world.log)
                                            if event == "lose_database")}) + 1


def test_in_a_random_history_no_data_is_lost_before_its_archive_ends(job, ns, storage):
    dice, deleted_at, texts = random.Random(SEED), {}, {}
    for name in [f"home{number}" for number in range(5)]:
        ns.claim(name)
        ns.notebook(name, name, **{"kubeflow-resource-stopped": "2020-01-01T00:00:00Z"})
        storage.write(name, texts.setdefault(name, name))
    usual = {"dormantAfter": "1d", "archive": "12d", "quarantine": "2d", "notice": "1d",
             "delete": ["workspace"]}
    for number in range(55):
        calm = number >= 25
        storage.fault = "busy" if not calm and dice.random() < 0.15 else None
        name = dice.choice(sorted(texts))
        starts = not calm and dice.random() < 0.3 and not storage.fault
        if starts:
            ns.create("Pod", name, spec=ns.pod_spec(name, cpu=None))
        other = {} if calm else dice.choice([{}, {}, {"db": "laptop.db"}, {"archive": "13d"}])
        for action in job.run(days=1, **{**usual, **other})["actions"]:
            if (action["action"], action["outcome"]) == ("delete-volume", "done"):
                deleted_at[action["name"]] = job.now
                wait_for(lambda: not ns.get(CLAIM, action["name"]))
        if starts and job.now < deleted_at.pop(name, job.now) + 12 * DAY:
            ns.wait_bound(name)
            assert storage.data_of(name) == texts[name]
            texts[name] += "+"
            storage.write(name, texts[name])
        elif starts:
            del texts[name]
        if starts:
            ns.delete("Pod", name)
        for name, text in texts.items():
            if job.now < deleted_at.get(name, job.now) + 12 * DAY:
                assert text in (storage.snapshots if name in deleted_at else storage.disks).values()
    assert deleted_at
