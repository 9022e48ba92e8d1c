"""Claim names are ambiguous: data-db-1-0 could be of set db-1, or template data-db and set 1."""

import random
import re

import pytest

from scenarios.notation import Cluster, with_times

WORDS = ["a", "db", "data", "0", "1", "10", "a1"]
NOT_ORDINALS = ["", "x", "1x", "01", "00", "1.0", "0x1", "1e1"]


def random_name(rng):
    return "-".join(rng.choices(WORDS, k=rng.randint(1, 3)))


def random_set(rng):
    return {
        "replicas": rng.choice([0, 1, 2, 3, 11]),
        "spec.ordinals.start": rng.choice([0, 0, 1, 9]),
        "templates": sorted({random_name(rng) for _ in range(2)}),
    }


def claims_near(rng, name, fields):
    start = fields["spec.ordinals.start"]
    end = start + fields["replicas"]
    ordinals = [0, max(start - 1, 0), start, max(end - 1, 0), end, 2147483646]
    for template in fields["templates"]:
        for ordinal in ordinals + rng.sample(NOT_ORDINALS, 2):
            yield f"{template}-{name}-{ordinal}".rstrip("-")
        yield f"x{template}-{name}-0"
        yield f"{template}-{name}x-0"
        yield f"{template}-{name}-0-0"


def model(claim, sets):
    """The state and class. Of several sets that could have made a claim, any may hold it."""
    wanted = []
    for name, fields in sets.items():
        for template in fields["templates"]:
            if match := re.fullmatch(f"{template}-{name}-(0|[1-9][0-9]*)", claim):
                index = int(match[1]) - fields["spec.ordinals.start"]
                wanted.append(fields["replicas"] == 0 or 0 <= index < fields["replicas"])
    if not wanted:
        return "orphan", "other"
    return "held" if any(wanted) else "leftover", "statefulset"


@pytest.mark.parametrize("seed", range(8))
def test_verdicts_agree_with_the_model(stranded, seed):
    rng = random.Random(seed)
    sets = {random_name(rng): random_set(rng) for _ in range(25)}
    cluster = Cluster()
    expected = {}
    for name, fields in sets.items():
        cluster.add({"StatefulSet": name, **fields})
        for claim in claims_near(rng, name, fields):
            cluster.add({"Claim": claim})
            expected[claim] = model(claim, sets)

    dump = stranded.write("dump.json", cluster.dump())
    report = stranded.json("scan", "--from", dump, "--now", with_times("T"))

    assert {state for state, _ in expected.values()} == {"held", "leftover", "orphan"}
    assert {v["name"]: (v["state"], v["class"]) for v in report["volumes"]} == expected
