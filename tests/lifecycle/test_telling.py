"""Who is told, how often, and what waits for it."""

from support.site import CLAIM, VOLUME
from support.stage import annotations

ADA, BOB, HELP = "ada@example.com", "bob@example.com", "help@example.com"
WARN, DELETE, PURGE = "warn-volume", "delete-volume", "purge-volume"
OWED = "stranded/mail-owed"


def of(contact):
    return {"annotations": {"stranded/contact": contact}}


def test_no_purge_before_the_owner_was_told_by_any_run(job, ns, mailbox):
    volume = ns.claim("data", **of(ADA))["spec"]["volumeName"]
    mailbox.refused.add(ADA)
    job.run("clean", "--apply", "pvc/data", db="laptop.db")
    job.wait_released(volume)
    assert job.days_until(PURGE, limit=9) is None
    unable = job.skipped(job.run(sections={"notify": {}}), PURGE)
    assert unable["heldBy"] == "notice" and "cannot send" in unable["reason"]
    mailbox.refused.clear()
    job.run()
    letter = mailbox.take()[ADA]
    assert job.listed()[volume]["purgeAt"] in letter and f'"volumeName": "{volume}"' in letter
    assert OWED not in annotations(job.api.get(VOLUME, volume))
    assert job.days_until(PURGE, db="laptop.db") == 2 and mailbox.take() == {}


def test_a_laptop_with_no_mail_leaves_it_to_the_job(job, ns, mailbox):
    volume = ns.claim("data", **of(ADA))["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/data", db="laptop.db", sections={"notify": {}})
    job.wait_released(volume)
    assert job.days_until(PURGE) == 7 and ns / "data" in mailbox.take()[ADA]


def test_switching_on_again_mails_the_new_date(job, mailbox):
    volume = job.deleted(claim=of(ADA))
    mailbox.letters.clear()
    job.run(days=30)
    job.run(days=1)
    assert job.listed()[volume]["purgeAt"] in mailbox.take()[ADA]


def test_a_warning_binds_the_quarantine_that_it_promised(job, ns, mailbox):
    ns.claim("data", **of(ADA))
    job.run(quarantine="12d")
    assert "at least 12d" in mailbox.take()[ADA]
    assert job.days_until(DELETE) == 2 and job.days_until(PURGE) == 12


def test_a_refused_address_starves_nobody(job, ns, mailbox):
    job.settings["limits"] = {"volumes": 2}
    mailbox.dead = {f"left{number}@example.com" for number in range(4)}
    for number, contact in enumerate([*mailbox.dead, ADA]):
        ns.claim(f"data{number}", **of(contact))
    for _ in range(4):
        report = job.run(days=0.01)
    assert list(mailbox.take()) == [ADA] and len(mailbox.tried) == 5
    assert "refuses" in report.volume(ns / "data0")["onlyByName"]
    assert job.days_until(DELETE) == 2 and job.days_until(DELETE, limit=3) is None

    job.settings["notify"]["mail"]["fallback"] = HELP
    mailbox.letters.clear()
    job.run()
    assert [letter["To"] for letter in mailbox.letters] == [HELP] * 4
    assert job.days_until(DELETE) == 2


def test_neither_a_stripped_warning_nor_a_laptop_causes_a_mail_on_every_run(job, ns, mailbox):
    ns.claim("synced", **of(ADA))
    ns.claim("plain", **of(BOB))
    for _ in range(5):
        job.run(days=0.1)
        job.run(db="laptop.db", minAge="300d")
        job.run(db="weekly.db", maxGap="1h")
        ns.patch(CLAIM, "synced", metadata={"annotations": {"stranded/delete-after": None}})
    told = [letter["To"] for letter in mailbox.letters]
    assert told.count(BOB) == 2 and told.count(ADA) <= 4
    assert "removes its warning" in job.run().volume(ns / "synced")["onlyByName"]


def test_what_a_warning_promised_binds_another_database(job, ns, mailbox):
    ns.claim("data", **of(ADA))
    job.run(quarantine="12d")
    job.run("clean", "--apply", "pvc/data", db="laptop.db")
    assert job.days_until(PURGE, db="laptop.db") >= 12


def test_a_mail_that_the_job_could_not_send_binds_a_laptop_that_cannot_mail(job, ns, mailbox):
    mute = {"db": "laptop.db", "sections": {"notify": {}}}
    volume = ns.claim("data", **of(ADA))["spec"]["volumeName"]
    job.run("clean", "--apply", "pvc/data", **mute)
    job.wait_released(volume)
    mailbox.refused.add(ADA)
    job.run()
    assert job.days_until(PURGE, limit=9, **mute) is None


def test_an_earlier_mail_does_not_settle_a_new_debt(job, mailbox):
    volume = job.ns.claim("data", **of(ADA))["spec"]["volumeName"]
    assert job.days_until(DELETE) == 3
    job.wait_released(volume)
    mailbox.letters.clear()
    job.run(days=30, db="laptop.db", sections={"notify": {}})
    job.run()
    assert job.listed()[volume]["purgeAt"] in mailbox.take()[ADA]
