"""Other gits, other kinds of repository, older libraries and other systems."""

import os
import pty
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from handrail.cli import entry
from handrail.core import sqlite_support
from handrail.turns import head_moves
from tests.review.test_ci import FILES, FIXED, complete, judge
from tests.support import BIN, CACHE, Project
from tests.workspace.helpers import pack_files

ROOT = Path(__file__).parents[2]
TOOLS = CACHE / "tools"


def a_days_work(tmp_path, home):
    """Goals, turns, decisions, packs and CI, in whatever kind of repository git now makes."""
    shop, house = Project.create(tmp_path / "shop"), Project.create(tmp_path / "house")
    (home / ".gitconfig").write_text("[blame]\nignoreRevsFile = .git-blame-ignore-revs\n")
    house.commit(pack_files())
    shop.write(FILES | {"handrail.toml": 'workspace = "shop"\n'})
    shop.run("pack", "add", f"git+file://{house.root}", "--yes")
    shop.commit()
    shop.git("switch", "-qc", "feature")
    assert shop.repo.branch() == "feature"

    size, before = head_moves.reflog_size(shop.repo), shop.git("rev-parse", "HEAD")
    complete(shop, {"price.py": FIXED})
    after = shop.git("rev-parse", "HEAD")
    assert head_moves.since(shop.repo, size, "") == [(before, after, "commit")]
    assert after[:7] in shop.run("why", "price.py:2").out
    judge(shop, ok=True)

    shop.prompt("Break it")
    shop.write({"price.py": "broken"})
    shop.stop()
    shop.run("rewind", "last", "--yes")
    assert shop.read("price.py") == FIXED

    said = ("--question=totals?", "--chosen=cents", "--rejected=floats: drift")
    shop.run("record", "--kind=decision", "--id=d1", "--anchor=file:price.py:2", *said)
    (decision,) = shop.json("show", "--id=d1")["entries"]
    assert decision["code"][0]["state"] == "unchanged"
    assert f'"blob":"{shop.git("rev-parse", "HEAD:price.py")}"' in ledger_text(shop)
    shop.run("work", "new", "Rounding")
    assert "cents" in shop.run("recall", "totals").out
    shop.git("switch", "-q", "--detach")
    assert shop.repo.branch() is None
    return shop


def ledger_text(project):
    return "".join(path.read_text() for path in Path(project.ledger().folder).rglob("*.jsonl"))


@pytest.fixture
def setenv(monkeypatch):
    """For variables that a fork may inherit."""
    return monkeypatch.setenv


@pytest.mark.slow
def test_a_sha256_repository(tmp_path, home, setenv):
    setenv("GIT_DEFAULT_HASH", "sha256")

    assert a_days_work(tmp_path, home).repo.object_format() == "sha256"


@pytest.mark.tools
def test_a_repository_with_a_reftable(tmp_path, home, setenv):
    setenv("PATH", f"{TOOLS}/new-git/bin:{os.environ['PATH']}")
    setenv("GIT_DEFAULT_REF_FORMAT", "reftable")

    assert a_days_work(tmp_path, home).repo.has_reftable()


@pytest.mark.tools
def test_the_oldest_git_and_sqlite_that_we_name(tmp_path, home, monkeypatch):
    own = re.search(r"/\S*libsqlite3\S*", Path("/proc/self/maps").read_text())
    if not own:
        pytest.skip("this Python has its SQLite built in")
    # Python links to some newer functions that we never call, and the second library has those.
    monkeypatch.setenv("LD_PRELOAD", f"{TOOLS}/oldest-sqlite/lib/libsqlite3.so.0 {own[0]}")
    monkeypatch.setenv("PATH", f"{TOOLS}/oldest-git/bin:{os.environ['PATH']}")

    shop = a_days_work(tmp_path, home)

    asks = "import sqlite3; print(sqlite3.sqlite_version_info[:2])"
    assert shop.execute(sys.executable, "-c", asks).out.strip() == str(sqlite_support.OLDEST)
    assert shop.git("version").startswith("git version 2.31.")


def test_an_older_git_is_named_in_one_line(project, tmp_path, monkeypatch):
    old = tmp_path / "git"
    old.write_text('#!/bin/sh\n[ "$3" = version ] && echo git version 2.27.0 || exit 129\n')
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    line = "Handrail needs git 2.31 or later, and this is 2.27.0."

    assert project.run("check", code=1).err.startswith(line)
    assert [one["detail"] for one in project.json("doctor", code=1)["findings"]] == [line]


def test_a_python_without_sqlite_is_named_in_one_line(project, tmp_path):
    (tmp_path / "_sqlite3.py").write_text("raise ModuleNotFoundError(name='_sqlite3')")

    said = project.run("recall", "cents", code=1, env={"PYTHONPATH": str(tmp_path)}).err

    assert said.startswith(
        "Handrail needs SQLite 3.25 or later with FTS5 and JSON, and its Python has none."
    )


def test_what_sqlite_lacks_is_named(monkeypatch):
    assert sqlite_support.lack() is None
    monkeypatch.setitem(sqlite_support._PROBES, "FTS5", "CREATE VIRTUAL TABLE t USING absent (a)")
    assert "has one without FTS5" in sqlite_support.lack().message
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    assert "has 3.22.0" in sqlite_support.lack().message


def test_windows_gets_one_line(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")

    with pytest.raises(SystemExit, match="On Windows, use it inside WSL"):
        entry.main()


@pytest.mark.parametrize("command", ["doctor", "no-such-command"])
def test_no_color_is_honoured_in_a_terminal(project, command):
    def shown(**env):
        terminal, child = pty.openpty()
        with subprocess.Popen(
            [BIN / "handrail", command],
            cwd=project.root,
            env=os.environ | env,
            stdout=child,
            stderr=child,
        ):
            text = os.read(terminal, 10_000)
        os.close(child)
        os.close(terminal)
        return text

    assert b"\x1b[" in shown(NO_COLOR="")
    assert b"\x1b[" not in shown(NO_COLOR="1")


COMPILED = {
    "aarch64-apple-darwin": [],
    "x86_64-apple-darwin": [],
    "x86_64-unknown-linux-musl": ["google-re2"],
    "aarch64-unknown-linux-musl": [
        "google-re2",
        "tree-sitter",
        "tree-sitter-java",
        "tree-sitter-typescript",
    ],
}
"""The dependencies that publish no wheel for a platform, as the manual lists them."""
INSTALLERS_ENVIRONMENT = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}


@pytest.mark.tools
@pytest.mark.parametrize("platform", COMPILED)
def test_what_an_installer_picks_has_wheels(platform):
    uv = shutil.which("uv", path=INSTALLERS_ENVIRONMENT["PATH"]) or ROOT / ".dev/bin/uv"

    def resolve(python, source, *options, pins=""):
        command = [uv, "pip", "compile", "-q", "--no-header", "--no-annotate", source, *options]
        command += [
            "--python",
            sys.executable,
            "--python-version",
            python,
            "--python-platform",
            platform,
        ]
        return subprocess.run(
            command,
            input=pins,
            env=INSTALLERS_ENVIRONMENT,
            capture_output=True,
            text=True,
            check=False,
        )

    for python in ("3.11", "3.12", "3.13", "3.14"):
        # Installers take the newest release, even where an older one would need no compiler.
        picked = resolve(python, ROOT / "pyproject.toml")
        assert "google-re2==" in picked.stdout, picked.stderr
        pins = [
            pin for pin in picked.stdout.split() if pin.partition("==")[0] not in COMPILED[platform]
        ]
        wheels = resolve(python, "-", "--no-deps", "--only-binary", ":all:", pins="\n".join(pins))
        assert wheels.returncode == 0, wheels.stderr
