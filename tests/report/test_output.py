"""The table: what comes first, how wide it gets, and what may reach a terminal."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios
import unicodedata

import pytest

from support.objects import claim, day, notebook, scan, scan_arguments, stuck_set

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
LONG = "a-rather-long-name-" * 3
CLUSTER = [claim("ml/home", "10Gi"), claim("ml/scratch", "2560Mi"), *stuck_set("db/pg")]
READERS = [["report"], ["explain", "ml/home"], ["history"]]


def on_terminal(stranded, *arguments, columns=80, env=None):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    run = stranded.start(*arguments, stdout=theirs, env={"TERM": "xterm", **(env or {})})
    os.close(theirs)
    output = b""
    # Linux ends a terminal's output with EIO.
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(4096):
            output += chunk
    assert run.wait() == 0
    return output.decode().replace("\r\n", "\n")


def too_wide(text, columns):
    """Commands and single words are exempt: broken over lines, they could not be pasted."""
    return [
        line for line in COLOUR.sub("", text).splitlines()
        if sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line) > columns
        and len(line.split()) > 1 and not line.lstrip().startswith(("kubectl ", "stranded "))
    ]


def test_the_table_opens_with_the_totals_and_says_what_to_do(stranded):
    text = stranded.run(*scan_arguments(stranded, *CLUSTER)).stdout
    opening = " ".join(text.splitlines()[:2])
    assert "12.5 GiB" in opening and re.search(r"\b1 (\w+ )?(is )?stuck", opening)
    assert text.index("home") < text.index("scratch"), "the largest comes first"
    assert "Insufficient cpu" in " ".join(text.split())
    assert "stranded explain" in text


def test_the_table_of_a_cleanup_also_tells_what_was_found(stranded):
    _, *flags = scan_arguments(stranded, *CLUSTER)
    text = " ".join(stranded.run("clean", *flags).stdout.split())
    assert "Insufficient cpu" in text and "ml/scratch orphan other 2.5 GiB" in text


def test_a_tidy_cluster_is_called_so(stranded):
    call = scan_arguments(stranded, claim("ml/home"), notebook("ml/lab", "home"))
    text = stranded.run(*call).stdout
    assert text.startswith("0 GiB stranded") and "Nothing to do" in text


def test_an_incomplete_scan_says_so_near_the_top(stranded):
    no_pods = stranded.write("dump.json", claim("ml/home"))
    text = stranded.run("scan", "--from", no_pods, status=3).stdout
    assert "incomplete" in " ".join(text.splitlines()[:5]).lower()


@pytest.mark.parametrize("columns", [60, 80])
@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_output_fits_the_terminal(stranded, command, columns):
    objects = [*CLUSTER, claim(f"{LONG}x/{LONG * 4}y"), *stuck_set(f"db/{LONG}z")]
    scan(stranded, *objects, notebook(f"ml/{LONG}lab", "home", creator="利用者 " * 20))
    scan(stranded, *objects, on=1, policy={"volumes": {"pricePerGiBMonth": {"default": 0.1}}})
    call = [*command, "--db", "state.db"]
    for text in [
        stranded.run(*call, env={"COLUMNS": str(columns)}).stdout,
        on_terminal(stranded, *call, columns=columns),
    ]:
        assert "home" in text
        assert too_wide(text, columns) == []


def test_colour_only_on_a_terminal(stranded):
    call = scan_arguments(stranded, *CLUSTER)
    assert COLOUR.search(on_terminal(stranded, *call))
    assert "\x1b" not in on_terminal(stranded, *call, env={"NO_COLOR": "1"})
    assert "\x1b" not in on_terminal(stranded, *call, "-o", "json")
    piped = stranded.run(*call, env={"TERM": "xterm"})
    assert not re.search("[\x1b\r]", piped.stdout + piped.stderr)


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_text_from_objects_stays_text(stranded, command):
    odd = "x\x1b[2J\x07\x9b\u202e%s%n\r\nFORGED"
    objects = [claim("ml/home"), *stuck_set("db/pg", message=f"Insufficient cpu {odd}")]
    scan(stranded, claim("ml/home"), notebook("ml/lab", "home", creator=odd))
    assert scan(stranded, *objects, on=1).volume("ml/home")["contact"].startswith("x")
    text = stranded.run(*command, "--db", "state.db", env={"COLUMNS": "1000"}).stdout
    assert "FORGED" in text
    assert all(line.isprintable() for line in text.split("\n"))
    assert not re.search(r"^\s*FORGED", text, re.MULTILINE)


def test_text_in_error_messages_stays_text(stranded):
    call = scan_arguments(stranded, policy={"a\x1b[2J\nb": 1})
    assert stranded.run(*call, status=2).stderr.removesuffix("\n").isprintable()


@pytest.mark.parametrize("output", ["table", "json"])
def test_a_closed_pipe_ends_quietly_and_loses_no_snapshot(stranded, output):
    reading, writing = os.pipe()
    os.close(reading)
    call = [*scan_arguments(stranded, *CLUSTER), "--db", "state.db", "-o", output]
    run = stranded.start(*call, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert run.communicate()[1] == b""
    assert run.returncode in (0, 1, -signal.SIGPIPE)
    assert stranded.json("report", "--db", "state.db")["snapshot"]["takenAt"] == day(0)


def test_a_full_disk_is_a_failure(stranded):
    call = scan_arguments(stranded, *CLUSTER)
    with open("/dev/full", "w") as full:
        run = stranded.start(*call, stdout=full, stderr=subprocess.PIPE)
    assert b"No space left" in run.communicate()[1]
    assert run.returncode == 1
