"""Runs each cmocka test of tests/*/test_*.c in a process of its own."""

import re
import subprocess

import pytest

from support.product import ROOT, SANITIZERS

UNITS = [
    (f"{source.parent.name}/{source.stem}", name)
    for source in sorted(ROOT.glob("tests/*/test_*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize("program, name", UNITS)
def test_unit(program, name, tmp_path):
    done = subprocess.run(
        [ROOT / "build/checked/unit" / program], env={**SANITIZERS, "UNIT_TEST": name},
        cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300,
    )
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output
    assert f"[       OK ] {name}\n" in output, "it is missing from the program's main"
