"""Earlier sessions, read from a harness's transcripts as the events that hooks would have seen.

Each harness's `history.py` has a `find` that meets `Finder`. Transcripts are only ever read.
"""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from handrail.core import repo
from handrail.harnesses.adapter import text
from handrail.harnesses.events import Event
from handrail.harnesses.model import blocks
from handrail.harnesses.readers import Reader

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

LONGEST_RECORD = 32 * 1024 * 1024


class Step(NamedTuple):
    """A `prompt`, a `before_tool`, an `after_tool`, or a `stop` for whatever the agent said."""

    time: int | None
    event: Event
    origin: str = ""
    """Of a prompt: what tells it from others, and stays the same in a fork's copy of it."""
    branch: str = ""


TOOL_USE = Step(None, Event("before_tool", ""))
"""The agent went on working, so what it said before was not its final word."""


@dataclass
class Skipped:
    torn: int = 0
    """Lines that are no JSON object, or are longer than `LONGEST_RECORD`."""
    unknown: int = 0
    unreadable: list[str] = field(default_factory=list)

    def add(self, other: Skipped) -> None:
        self.torn += other.torn
        self.unknown += other.unknown
        self.unreadable += other.unreadable


class Transcript(NamedTuple):
    harness: str
    session: str
    """As the harness's hooks name it."""
    source: str
    """Where it is. One session may have several."""
    started: int
    modified: int
    size: int
    steps: Callable[[Skipped], Iterator[Step]]


class Clone:
    """Which folders belong to a clone."""

    def __init__(self, here: repo.Repo) -> None:
        self.roots = [worktree.root for worktree in here.worktrees()]
        self._known: dict[str, repo.Repo | None] = {}

    def worktree_of(self, folder: str) -> repo.Repo | None:
        """A repository inside a worktree is another clone. A deleted folder is its parent's."""
        if folder not in self._known:
            found = None
            with suppress(ValueError, OSError):  # no folder can have such a name
                found = repo.find(os.path.realpath(folder)) if os.path.isabs(folder) else None
            self._known[folder] = found if found and found.root in self.roots else None
        return self._known[folder]


class Finder(Protocol):
    def __call__(self, clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
        """The sessions that people started in the clone. It reads no more than their headers."""


def files_in(reader: Reader | None, folder: str, pattern: str) -> list[str]:
    """`folder` is named from the home folder, and the harness's own variable may move it."""
    assert reader
    return sorted(glob.glob(os.path.join(glob.escape(reader.user_path(folder)), pattern)))


def in_file(
    harness: str,
    session: str,
    path: str,
    started: int | None,
    steps: Callable[[str, Skipped], Iterator[Step]],
) -> Iterator[Transcript]:
    """Nothing, if the session has no id or the harness has just deleted the file."""
    try:
        status = os.stat(path)
    except OSError:
        return
    if session.strip():
        modified, read = status.st_mtime_ns // 1_000_000, partial(steps, path)
        yield Transcript(
            harness, session, path, started or modified, modified, status.st_size, read
        )


def decode(data: bytes | str, skipped: Skipped) -> Payload:
    """Empty, and counted, when it is no JSON object."""
    try:
        try:
            value = msgspec.json.decode(data)
        except msgspec.DecodeError:
            value = json.loads(data)  # slower, but it takes the half of an emoji that a cut leaves
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict):
        return value
    skipped.torn += 1
    return {}


def records(path: str, skipped: Skipped) -> Iterator[Payload]:
    """The objects of a JSON-lines file, one at a time."""
    try:
        with open(path, "rb", buffering=1 << 17) as file:
            while line := file.readline(LONGEST_RECORD):
                if len(line) == LONGEST_RECORD:
                    skipped.torn += 1
                    while line and not line.endswith(b"\n"):
                        line = file.readline(1 << 20)
                elif not line.isspace() and (record := decode(line, skipped)):
                    yield record
    except OSError:
        skipped.unreadable.append(path)


def first_with(path: str, key: str, skipped: Skipped) -> Payload:
    """A file's header. Its torn lines are not counted yet, since it may be another project's."""
    return next((r for r in records(path, Skipped(unreadable=skipped.unreadable)) if key in r), {})


def time_of(record: Payload, key: str = "timestamp") -> int | None:
    """In milliseconds. Every harness writes the zone."""
    try:
        return round(datetime.fromisoformat(record[key]).timestamp() * 1000)
    except (KeyError, TypeError, ValueError):
        return None


def texts(content: object) -> list[str]:
    """The texts among a message's blocks."""
    return [said for block in blocks(content) if (said := text(block, "text"))]


def reply(time: int | None, message: str) -> Step:
    event = Event("stop", "")
    event.message = message
    return Step(time, event)
