"""Each command answers today as `snapshots/` says: its exit status, its text, its JSON's shape.

After a change that is meant, rewrite them and read the diff:

    PYTEST_REWRITE_SNAPSHOTS=1 ./dev run pytest tests/compat/test_snapshots.py
"""

import difflib
import os
import re
from pathlib import Path

import click
import pytest

from handrail.cli.app import root
from tests.compat import transcript
from tests.compat.stories import STORIES
from tests.slow import slow_except

SNAPSHOTS = Path(__file__).with_name("snapshots")
REWRITE = bool(os.environ.get("PYTEST_REWRITE_SNAPSHOTS"))
once_written = pytest.mark.skipif(REWRITE, reason="the snapshots are being rewritten")


QUICK = ("session", "remembering", "rewind", "failures")


@pytest.mark.parametrize("name", slow_except(STORIES, *QUICK))
def test_the_story_goes_as_recorded(name, tmp_path):
    file = SNAPSHOTS / f"{name}.txt"

    today = transcript.of(STORIES[name], tmp_path)

    if REWRITE:
        file.write_text(today, "utf-8")
    if (recorded := file.read_text("utf-8")) != today:
        lines = difflib.unified_diff(
            recorded.splitlines(True), today.splitlines(True), file.name, "today"
        )
        advice = "If that is meant, run this again with PYTEST_REWRITE_SNAPSHOTS=1."
        pytest.fail("".join(lines) + advice, pytrace=False)


def runnable(group, words=()):
    """Every leaf, hidden or not, and each group that also answers by itself."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command, path = group.get_command(context, name), (*words, name)
        if getattr(command, "invoke_without_command", True):
            yield " ".join(path)
        if isinstance(command, click.Group):
            yield from runnable(command, path)


@once_written
def test_every_command_has_a_snapshot():
    leaves = list(runnable(root))
    stories = (SNAPSHOTS / f"{name}.txt" for name in STORIES if name != "failures")
    held = "".join(file.read_text("utf-8") for file in stories)

    missing = [leaf for leaf in leaves if not re.search(rf"^\$ handrail {leaf}( |$)", held, re.M)]

    assert leaves and sorted(missing) == [], "Add each to a story in tests/compat/stories.py."


@once_written
def test_every_snapshot_has_a_story():
    assert {file.stem for file in SNAPSHOTS.iterdir()} == set(STORIES)
