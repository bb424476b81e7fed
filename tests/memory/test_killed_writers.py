"""Each writer is killed at each of its write steps in turn, and what it leaves is looked at."""

import itertools
import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest

from tests import forks
from tests.memory.decisions.journal import handrail as run

OWNER = ("--first-user-msg", "hello")
STEPS = ("write", "replace", "unlink", "fsync")


def dying_at(step):
    """The process ends before its write step of that number. A write gets half-way."""
    steps = itertools.count()

    def mortal(name, real):
        def call(*args, **options):
            if next(steps) == step:
                if name == "write":
                    real(args[0], args[1][: len(args[1]) // 2])
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*args, **options)

        return call

    for name in STEPS:
        setattr(os, name, mortal(name, getattr(os, name)))


@pytest.fixture
def each_death(project, home, tmp_path, monkeypatch):
    """Yields after each death, and then puts the project and the ledger back."""
    monkeypatch.chdir(project.root)

    def deaths(*args, stdin=""):
        saved = {
            place: shutil.copytree(place, tmp_path / f"saved-{place.name}")
            for place in (project.root, home)
        }
        for step in itertools.count():
            argv = ["handrail", *args]
            status, _, _ = forks.start(project.root, argv, stdin, partial(dying_at, step))()
            if status != -signal.SIGKILL:
                assert (status, step > 0) == (0, True)
                return
            yield
            for place, copy in saved.items():
                shutil.rmtree(place)
                shutil.copytree(copy, place)
            os.chdir(project.root)

    return deaths


def holding(text, *folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ("new", "Second"),
        ("status", "paused"),
        ("visibility", "team_shared"),
        ("entry", "doc", "--title", "More", "--from", "step"),
        ("move", "notes", "renamed"),
    ],
    ids=lambda command: command[0],
)
def test_the_work_journal_stays_whole(project, each_death, command):
    project.write({"text.md": "Some words that say something.\n"})
    run("work", "new", "First")
    run("work", "entry", "doc", "--title", "Notes", "--file", "text.md")
    run("work", "entry", "status", "--title", "Step", "--file", "text.md", "--references", "notes")

    for _ in each_death("work", *command, stdin="More words."):
        run("work", "reconcile", "--all")
        run("work", "audit", "--all")
        assert len(run("work", "list", "first", "--json").json["entries"]) >= 2
        run("work", "entry", "status", "--title", "Next", "--file", "text.md")
        assert list(project.root.glob(".journal/**/*.tmp")) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ("append", *OWNER, "--type=user", "--text=more"),
        ("adopt", "--first-user-msg", "other"),
        ("prepend", "--entries-json", '[{"t": "user"}]'),
    ],
    ids=lambda command: command[0],
)
def test_the_chat_log_loses_nothing_and_shows_git_nothing(project, each_death, command):
    run("chat", "init", *OWNER)
    run("chat", "append", *OWNER, "--type=user", "--text=zebra")

    for _ in each_death("chat", *command):
        run("chat", "append", "--type=user", "--text=after")
        texts = [entry.get("text") for entry in run("chat", "read", "--all").json]
        assert ("zebra" in texts, texts[-1]) == (True, "after")
        assert project.git("status", "--porcelain") == ""
        run("chat", "clear")
        assert holding("zebra", project.root) == []


@pytest.mark.slow
def test_a_killed_compaction_revives_nothing_and_the_next_one_finishes(home, each_death):
    for id in ("kept", "erased", "other"):
        run("record", "--kind=decision", f"--id={id}", f"--question=about-{id}")
    run("invalidate", "kept", "--reason=wrong")
    run("ledger", "tombstone", "erased", "--reason=a mistake")

    for _ in each_death("ledger", "compact", "--apply"):
        outcomes = {entry["id"]: entry["outcome"] for entry in run("show").json["entries"]}
        assert (outcomes["kept"], outcomes["other"]) == ("invalidated", "unknown")
        assert "erased" not in outcomes
        run("ledger", "compact", "--apply")
        assert holding("about-erased", home) == []


def test_a_killed_record_swallows_no_later_one(each_death):
    run("record", "--kind=decision", "--id=before")
    for _ in each_death("record", "--kind=decision", "--subject=README.md"):
        run("record", "--kind=decision", "--id=after")
        run("ledger", "repair")
        assert {"before", "after"} <= {entry["id"] for entry in run("show").json["entries"]}


def test_what_is_remembered_is_for_its_owner_only(project, home):
    project.run("work", "new", "First")
    project.run("record", "--kind=decision", "--subject=README.md", "--question=why")
    project.run("chat", "init", *OWNER)
    project.start()
    project.prompt("hello")
    project.before_write("README.md")
    project.run("recall", "hello")

    state = [*home.glob(".agents/**/*"), *project.root.glob(".agent-chat-history*")]
    state += project.root.glob(".git/handrail/**/*")
    assert {path.suffix for path in state} >= {".jsonl", ".sqlite", ".json"}
    assert [p for p in state if p.stat().st_mode & 0o077 and "objects" not in p.parts] == []
