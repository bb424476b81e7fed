"""A session's activity: its tool calls and chat previews, which are private and expire.

A damaged line is skipped, since nothing is proven by one.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from handrail.core import clock, files, settings
from handrail.ledger import citations, envelope
from handrail.ledger.schema import Record
from handrail.ledger.writer import Ledger

if TYPE_CHECKING:
    from handrail.ledger.kinds.check_runs import TestCounts

KEPT_DAYS = 90


class ToolCallData(TypedDict):
    """Written with `Ledger.log("tool_call", …)`."""

    tool: str
    action: str
    paths: list[str]


class PastRunData(TypedDict):
    """A `past_run`: a test run that an imported transcript shows.

    Handrail did not see it and knows no tree for it, so it is no `check_run` and proves nothing.
    """

    cmd: str
    passed: bool
    tests: TestCounts | None


class ToolCall(NamedTuple):
    time: str
    action: str
    paths: list[str]


def session_files(ledger: Ledger) -> list[os.DirEntry[str]]:
    """One file per session, the most recently active first."""
    found = []
    for folder in ledger.folders():
        if os.path.isdir(activity := os.path.join(folder, "activity")):
            found += [entry for entry in os.scandir(activity) if entry.name.endswith(".jsonl")]
    return sorted(filter(_is_there, found), key=lambda e: e.stat().st_mtime_ns, reverse=True)


def files_of(ledger: Ledger, session: str) -> list[str]:
    """Where a session's activity may be: in this workspace, then in those used before `init`."""
    name = os.path.basename(ledger.activity_file(session))
    return [os.path.join(folder, "activity", name) for folder in ledger.folders()]


def _is_there(entry: os.DirEntry[str]) -> bool:
    """Another session may be expiring it. An entry remembers its first `stat`."""
    try:
        return entry.is_file() and bool(entry.stat())
    except OSError:
        return False


def expired(ledger: Ledger) -> list[str]:
    """The files of sessions long past."""
    oldest_ns = _oldest_ns(ledger)
    return [entry.path for entry in session_files(ledger) if entry.stat().st_mtime_ns < oldest_ns]


def has_expired(ledger: Ledger, path: str) -> bool:
    """False once the session has gone on, or the file has gone."""
    return os.path.exists(path) and os.stat(path).st_mtime_ns < _oldest_ns(ledger)


def _oldest_ns(ledger: Ledger) -> int:
    """A user may keep their text for longer."""
    wanted = settings.last_good(ledger.repo)[0].chat.max_age_days if ledger.repo else 0
    return (clock.now_ms() - max(KEPT_DAYS, wanted) * 86_400_000) * 1_000_000


def lines(path: str) -> list[bytes]:
    return (files.read_bytes(path) or b"").splitlines()


def parsed(line: bytes) -> Record | None:
    try:
        return envelope.parse(line)
    except ValueError:
        return None


def tool_call(line: bytes) -> ToolCall | None:
    record = parsed(line)
    if record is None or record["kind"] != "tool_call":
        return None
    data = record["data"]
    return ToolCall(record["time"], citations.text(data, "action"), citations.texts(data, "paths"))
