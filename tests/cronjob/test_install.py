"""The package, the archive and a clone each give a program that needs nothing of the checkout."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest

from support.manifests import tool
from support.objects import scan_arguments
from support.product import ROOT, Product
from support.samples import CLAIMS

COMMANDS = "scan report explain history check doctor clean restore completion manual".split()
# With no variable of the make that may have started the tests.
ENV = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
MAKE = ["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0"]


def run(*command, cwd=None, **env):
    done = subprocess.run(command, cwd=cwd, env={**ENV, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with a prefix for each way to install. The sources are gone by then."""
    folder = tmp_path_factory.mktemp("installed")
    work = folder / "work"
    # A repository of its own, so that changes that are not committed are tested too.
    origin, clone = work / "origin", work / "clone"
    shutil.copytree(ROOT, origin, symlinks=True, ignore=shutil.ignore_patterns(".git", "build"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ["init"], ["add", "."], ["commit", "-m", "Test"]:
        run(*git, *step, cwd=origin)
    run("git", "clone", origin.as_uri(), clone)
    run(*MAKE, "install", f"PREFIX={folder}/clone/usr", cwd=clone)

    run("make", "-s", "deb", cwd=clone, DEB_BUILD_OPTIONS=f"noopt parallel={os.cpu_count()}")
    (package,) = clone.glob("build/stranded_*.deb")
    run("dpkg", "-x", package.rename(folder / "stranded.deb"), folder / "package")

    # The package is built from the archive of `make dist`, which need not be compiled again.
    (source,) = clone.glob("build/deb/stranded-*")
    run(*MAKE, "install", f"DESTDIR={folder}/archive", "PREFIX=/usr", cwd=source)
    shutil.rmtree(work)
    return folder


@pytest.fixture(params=["package", "archive", "clone"])
def prefix(installed, request):
    return installed / request.param / "usr"


def test_it_scans_a_dump(prefix, tmp_path):
    stranded = Product(tmp_path, prefix / "bin/stranded")
    report = stranded.json(*scan_arguments(stranded, *CLAIMS), "--report-dir", "out")
    assert report.states() == {
        "ml/home": "orphan", "ml/scratch": "orphan", "web/cache": "orphan", "web/site": "in-use",
    }
    assert (ROOT / "reports/report.js").read_text() in (tmp_path / "out/latest.html").read_text()


def test_it_is_a_kubectl_plugin(prefix, tmp_path):
    kubectl = Product(tmp_path, tool("kubectl"))
    kubectl.env["PATH"] = str(prefix / "bin")
    report = kubectl.json("stranded", *scan_arguments(kubectl, *CLAIMS), "-n", "web")
    assert report.states() == {"web/cache": "orphan", "web/site": "in-use"}


def test_the_man_page_has_every_command_and_flag(prefix):
    page = run("man", "--warnings", "stranded", MANPATH=str(prefix / "share/man"), MANWIDTH="80")
    assert page.stderr == ""
    for command in COMMANDS:
        assert re.search(rf"^ +{command}\b", page.stdout, re.MULTILINE)
        for flag in re.findall(r"--[a-z-]+", run(prefix / "bin/stranded", command, "-h").stdout):
            assert flag in page.stdout


def test_the_package_names_its_libraries_and_belongs_to_root(installed):
    package = installed / "stranded.deb"
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    for library in "libcurl", "libjansson", "libsqlite3", "libyaml", "libpcre2":
        assert library in depends
    version = run("dpkg-deb", "--field", package, "Version").stdout.strip()
    assert version in run(installed / "package/usr/bin/stranded", "--version").stdout.split()
    entries = run("dpkg-deb", "--contents", package).stdout.splitlines()
    assert {tuple(entry.split()[:2]) for entry in entries} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")
    }


def test_lintian_has_no_error_or_warning(installed):
    run("lintian", "--fail-on", "error,warning", installed / "stranded.deb")


# What is typed before the Tab key, and the line after it.
COMPLETIONS = {
    "stranded ex": "stranded explain",
    "stranded clean --app": "stranded clean --apply",
    "stranded scan --app": "stranded scan --app",
    "stranded scan -o mar": "stranded scan -o markdown",
    "stranded scan --output=mar": "stranded scan --output=markdown",
    "stranded scan --fail-on c": "stranded scan --fail-on critical",
    "stranded scan --from du": "stranded scan --from dump.json",
    "stranded scan --from=du": "stranded scan --from=dump.json",
    "stranded completion z": "stranded completion zsh",
}


def complete(shell, setup, folder):
    """Types each line and Tab into a real shell, and then has it echo the line."""
    (folder / "dump.json").touch()
    (folder / "setup").write_text(setup)
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["timeout", "--foreground", "-sKILL", "120", *shell], stdin=theirs, stdout=theirs,
        stderr=theirs, cwd=folder, env={**ENV, "HOME": str(folder), "TERM": "dumb"},
        start_new_session=True,
    )
    os.close(theirs)
    keys = "".join(f"{typed}\t\x01echo >>lines \n" for typed in COMPLETIONS)
    # Linux ends a terminal's output with EIO.
    with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):
        terminal.write(f"source ./setup\n{keys}exit\n".encode())
        while terminal.read(4096):
            pass
    assert process.wait() == 0
    return dict(zip(COMPLETIONS, (folder / "lines").read_text().splitlines()))


def test_bash_completes(installed, tmp_path):
    setup = f"source {installed}/package/usr/share/bash-completion/completions/stranded"
    assert complete(["bash", "--norc", "-i"], setup, tmp_path) == COMPLETIONS


def test_zsh_completes(installed, tmp_path):
    assert (installed / "clone/usr/share/zsh/site-functions/_stranded").exists()
    setup = (f"fpath=({installed}/package/usr/share/zsh/vendor-completions $fpath)\n"
             "bindkey -e; autoload compinit; compinit -u -D")
    assert complete(["zsh", "-f", "-i"], setup, tmp_path) == COMPLETIONS
